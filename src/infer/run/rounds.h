/* Running the contractions of a fusion: all of them for one round, and then for the next. */
#ifndef PGMB_INFER_RUN_ROUNDS_H
#define PGMB_INFER_RUN_ROUNDS_H

#include "infer/kernels/contract.h"
#include "infer/plan/fusion.h"

#include <stdatomic.h>

typedef struct pgmb_stage {
    pgmb_contraction contraction; /* of the first round */
    pgmb_layout layout;
    pgmb_loop looped[PGMB_MOST_LOOPED];
    size_t copy_strides[PGMB_MOST_LOOPED]; /* for the shared variables that z lacks; else 0 */
    char *copies;                          /* of z, or NULL */
    atomic_int measured_peak;
    int *peak;
} pgmb_stage;

typedef struct pgmb_rounds {
    /* Set once. */
    pgmb_stage *stages;
    char *inner;        /* the inner tables of the first thread, and after them of the others */
    size_t inner_bytes; /* of one thread */
    char *copies;

    const pgmb_fusion *fusion; /* NULL between fusions */
    size_t n_stages;
    size_t copied_entries;
} pgmb_rounds;

void pgmb_rounds_open(pgmb_rounds *rounds, const pgmb_fusion *fusion);

/* Adds a contraction whose nest lacks the looped variables; `looped` has them, in the fusion's
 * order. Returns how many terms each entry of z sums. Unless z is inner, running will set *peak to
 * the power of two above its entries. */
double pgmb_rounds_add(pgmb_rounds *rounds, const pgmb_contraction *contraction,
                       const pgmb_nest *looped, int *peak);

/* Runs every round. No number depends on the threads. */
void pgmb_rounds_run(pgmb_rounds *rounds);

/* Runs the round in which the looped variables have these states, on the first inner tables. */
void pgmb_rounds_run_one(pgmb_rounds *rounds, const size_t states[PGMB_MOST_LOOPED]);

#endif
