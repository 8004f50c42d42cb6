/* The `write` of the DIMACS formats. The first takes tables of values, and the others of logs. */
#ifndef PGMB_FORMATS_DIMACS_WRITERS_H
#define PGMB_FORMATS_DIMACS_WRITERS_H

#include "pgmbatch_format.h"

pgmb_status pgmb_write_cnf(const pgmb_model *model, const pgmb_write_options *options,
                           pgmb_sink *sink, pgmb_error *err);
pgmb_status pgmb_write_wcnf(const pgmb_model *model, const pgmb_write_options *options,
                            pgmb_sink *sink, pgmb_error *err);
pgmb_status pgmb_write_wcnf_2022(const pgmb_model *model, const pgmb_write_options *options,
                                 pgmb_sink *sink, pgmb_error *err);

#endif
