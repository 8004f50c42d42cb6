/* What every engine checks and says about the samples of `grad`. */
#ifndef PGMB_INFER_ENGINES_EXACT_GRAD_H
#define PGMB_INFER_ENGINES_EXACT_GRAD_H

#include "infer/core/job.h"

/* Fails the job if the request has no samples. */
void pgmb_require_samples(pgmb_job *job);

/* Writes a sample's states, completed by the fixed ones (see pgmb_fixed_states), and returns
 * whether none is missing. Fails the job if the two disagree. */
bool pgmb_complete_sample(pgmb_job *job, const pgmb_model *model, const uint32_t *fixed,
                          size_t sample, uint32_t *states);

noreturn void pgmb_fail_impossible_sample(pgmb_job *job, size_t sample);

/* Fails the job if a derivative is not finite. */
void pgmb_require_finite_gradients(pgmb_job *job, pgmb_real_rows gradients);

#endif
