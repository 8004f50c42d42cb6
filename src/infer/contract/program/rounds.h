/* Running the contractions of a fusion, its stages: all of them for one round, and then for the
 * next.
 *
 * Threads take rounds in order. Where two rounds add to the same entries, the later one waits at
 * that stage for the earlier, so no number depends on the threads. */
#ifndef PGMB_INFER_CONTRACT_PROGRAM_ROUNDS_H
#define PGMB_INFER_CONTRACT_PROGRAM_ROUNDS_H

#include "infer/kernels/contract.h"
#include "infer/plan/fusion.h"

#include <stdatomic.h>

typedef struct pgmb_stage {
    pgmb_contraction contraction; /* of the first round */
    pgmb_layout layout;
    pgmb_loop looped[PGMB_MOST_LOOPED];
    atomic_int measured_peak;
    int *peak;
} pgmb_stage;

typedef struct pgmb_rounds {
    /* Set once. */
    pgmb_stage *stages;
    atomic_uchar *progress; /* per round: the stages that it has finished */
    char *inner;            /* the inner tables of the first thread, and after them of the others */
    size_t inner_bytes;     /* of one thread */

    const pgmb_fusion *fusion; /* NULL between fusions */
    size_t n_stages;
} pgmb_rounds;

/* Adds a contraction whose nest lacks the looped variables; `looped` has them, in the fusion's
 * order. Returns how many terms each entry of z sums. Running every round will set *peak to
 * the power of two above its entries. */
double pgmb_rounds_add(pgmb_rounds *rounds, const pgmb_contraction *contraction,
                       const pgmb_nest *looped, int *peak);

/* Rounds count the joint states of the looped variables, the last fastest. */
void pgmb_rounds_run(pgmb_rounds *rounds);

/* Runs stages whose results are all inner, into the first thread's tables. */
void pgmb_rounds_run_one(pgmb_rounds *rounds, size_t round);

#endif
