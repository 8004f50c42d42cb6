/* Choosing assignments from the root down: maximisers, or samples of the posterior.
 *
 * An assignment is a state for each variable of the problem's model. It comes with PGMB_NONE for
 * each variable to be chosen, which it keeps if the variable is in no factor. A variable that only
 * the root sums may come with a state, if there are no slices. */
#ifndef PGMB_INFER_CONTRACT_PROGRAM_TRACE_H
#define PGMB_INFER_CONTRACT_PROGRAM_TRACE_H

#include "base/random.h"
#include "infer/contract/program/program.h"

/* The assignments are rows of `assignments`. With `random` they are samples; without, maximisers.
 * Returns false if every assignment has a product of zero. */
bool pgmb_trace(pgmb_job *job, const pgmb_planned_model *problem, pgmb_random *random,
                uint32_t *assignments, size_t count);

#endif
