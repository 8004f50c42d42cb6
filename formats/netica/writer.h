/* The `write` of Netica's format. */
#ifndef PGMB_FORMATS_NETICA_WRITER_H
#define PGMB_FORMATS_NETICA_WRITER_H

#include "pgmbatch_format.h"

pgmb_status pgmb_write_netica(const pgmb_model *model, const pgmb_write_options *options,
                              pgmb_sink *sink, pgmb_error *err);

#endif
