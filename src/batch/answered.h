/* Whether a file of results, in any of their formats, is worth keeping. */
#ifndef PGMB_BATCH_ANSWERED_H
#define PGMB_BATCH_ANSWERED_H

#include "results/writer.h"

/* Whether what the output is about to replace has a record with an answer. A file that cannot be
 * read to its end may have one. */
bool pgmb_output_has_answers(const pgmb_output *output);

/* For a run with no answer: fails, saying so, if it would replace such a file without --force. */
pgmb_status pgmb_spare_answers(const pgmb_output *output, pgmb_error *err);

#endif
