/* Narrowing a MAP problem by bounds, before it is contracted. */
#ifndef PGMB_INFER_BOUNDS_PRUNE_H
#define PGMB_INFER_BOUNDS_PRUNE_H

#include "infer/reduce/simplify.h"

/* Zeroed if nothing was learnt. The arrays are scratch memory of the job. */
typedef struct pgmb_pruning {
    const uint32_t *assignment; /* a proven maximiser of the reduction's source, or NULL */
    const bool *ruled_out;      /* or per state of the source, whether no maximiser has it */
    bool gave_up_early;         /* on a guess that contraction would be quick */
} pgmb_pruning;

/* Tightens an upper bound by shifting costs, finds a good assignment, and rules out each state
 * whose bound is worse. It spends a small share of the time that contraction would take, and stops
 * early where the gap stays wide. The reduction must be a full one. May fail the job as impossible.
 */
pgmb_pruning pgmb_prune(pgmb_job *job, const pgmb_reduction *reduction);

/* The same with more patience, if contraction is known to take enough work to repay that. */
pgmb_pruning pgmb_prune_again(pgmb_job *job, const pgmb_reduction *reduction, double work);

#endif
