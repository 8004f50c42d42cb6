/* To an engine, each likelihood of a case is one more factor, after those of the model. */
#ifndef PGMB_INFER_REDUCE_SOFT_EVIDENCE_H
#define PGMB_INFER_REDUCE_SOFT_EVIDENCE_H

#include "infer/core/job.h"

/* It borrows from both, and from the job's scratch memory. */
pgmb_model pgmb_with_likelihoods(pgmb_job *job, const pgmb_model *model,
                                 pgmb_likelihoods likelihoods);

/* Takes the added factors out of an answer's gradients and clique trees. */
void pgmb_drop_likelihood_factors(const pgmb_model *model, pgmb_answer *answer);

/* The log of the product of the weights that an assignment selects. */
double pgmb_log_likelihood_of(pgmb_likelihoods likelihoods, const uint32_t *assignment);

/* Whether any weight is above 1. */
bool pgmb_has_large_weight(const pgmb_model *model, pgmb_likelihoods likelihoods);

#endif
