/* The MAP of a model with noisy-max chains, whose auxiliary variables must be summed over. */
#ifndef PGMB_INFER_NOISY_MAP_H
#define PGMB_INFER_NOISY_MAP_H

#include "infer/core/job.h"

/* Fills the answer's MAP. If the search does not finish, the answer is approximate or, where that
 * is not allowed, the job fails as too large. */
void pgmb_noisy_map(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                    bool may_approximate, pgmb_answer *answer);

#endif
