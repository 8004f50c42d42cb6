/* Files that people take for models, and that no format here reads. */
#ifndef PGMB_FORMATS_COMMON_UNREAD_H
#define PGMB_FORMATS_COMMON_UNREAD_H

#include "pgmbatch_format.h"

/* For a source that failed to be read. If it is of such a kind, replaces the message by one that
 * names the kind and says what to do. */
void pgmb_explain_unread(const pgmb_source *source, pgmb_error *err);

#endif
