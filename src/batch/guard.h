/* Results never replace an input or a model, nor a model results. */
#ifndef PGMB_BATCH_GUARD_H
#define PGMB_BATCH_GUARD_H

#include "pgmbatch.h"

/* Fails if results written to `output` would replace one of the inputs or a
 * model. The output, and any input, may be NULL. */
pgmb_status pgmb_check_output(const char *output, char *const *inputs, size_t n_inputs,
                              pgmb_error *err);
/* Fails likewise if `output` holds results, which nothing but results may replace. */
pgmb_status pgmb_check_not_results(const char *output, pgmb_error *err);
/* The check of the inputs alone. */
pgmb_status pgmb_check_not_input(const char *output, char *const *inputs, size_t n_inputs,
                                 pgmb_error *err);

#endif
