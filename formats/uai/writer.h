/* The `write` of the formats uai and lg. */
#ifndef PGMB_FORMATS_UAI_WRITER_H
#define PGMB_FORMATS_UAI_WRITER_H

#include "pgmbatch_format.h"

pgmb_status pgmb_write_uai(const pgmb_model *model, const pgmb_write_options *options,
                           pgmb_sink *sink, pgmb_error *err);
pgmb_status pgmb_write_sparse_uai(const pgmb_model *model, const pgmb_write_options *options,
                                  pgmb_sink *sink, pgmb_error *err);

#endif
