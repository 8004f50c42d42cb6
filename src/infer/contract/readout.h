/* Turning the beliefs of a reduced model into the marginals of its source. */
#ifndef PGMB_INFER_CONTRACT_READOUT_H
#define PGMB_INFER_CONTRACT_READOUT_H

#include "infer/contract/program/evaluate.h"
#include "infer/reduce/simplify.h"

/* The belief of state s is first[s * stride]. */
typedef struct pgmb_belief_run {
    const pgmb_wide *first;
    size_t stride;
} pgmb_belief_run;

/* Writes the variable's part of `per_state`: probabilities, or under maxima unnormalised logs. The
 * beliefs are of the states that are left, and not all zero. */
void pgmb_read_out(const pgmb_reduction *reduction, const pgmb_evaluation *evaluation,
                   uint32_t variable, pgmb_belief_run beliefs, double *per_state);

/* Adds `weight` times the derivatives of the log of the total, by the entries of the source as they
 * are stored, to `derivatives`. The reduction's factors are whole, and all are wanted. */
void pgmb_read_out_derivatives(pgmb_job *job, const pgmb_reduction *reduction,
                               const pgmb_evaluation *evaluation, double weight,
                               double *derivatives);

#endif
