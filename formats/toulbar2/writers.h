/* The `write` of toulbar2's two formats. The tables hold logs. */
#ifndef PGMB_FORMATS_TOULBAR2_WRITERS_H
#define PGMB_FORMATS_TOULBAR2_WRITERS_H

#include "model/model.h"
#include "pgmbatch_format.h"

pgmb_status pgmb_write_wcsp(const pgmb_model *model, const pgmb_write_options *options,
                            pgmb_sink *sink, pgmb_error *err);
pgmb_status pgmb_write_cfn(const pgmb_model *model, const pgmb_write_options *options,
                           pgmb_sink *sink, pgmb_error *err);

#endif
