/* Improving a contraction tree by simulated annealing over rotations ((a b) c) -> ((a c) b). */
#ifndef PGMB_INFER_PLAN_ANNEAL_H
#define PGMB_INFER_PLAN_ANNEAL_H

#include "base/random.h"
#include "infer/plan/cost.h"

/* Annealing gains most between these inverse temperatures. */
#define PGMB_HOT_BETA 1.5
#define PGMB_COOL_BETA 8.0
#define PGMB_COLD_BETA 15.0

typedef struct pgmb_annealing {
    double moves;   /* in all */
    double beta[2]; /* the inverse temperature at the start and the end, per doubling of cost */
    double detail;  /* subtrees that cost less than this share of the whole are left as they are */
} pgmb_annealing;

/* Rewrites the tree, whose shapes are given and are out of date afterwards. It may get worse. The
 * result does not depend on the number of threads. */
void pgmb_anneal(pgmb_job *job, const pgmb_model *model, pgmb_tree tree, const pgmb_shapes *shapes,
                 pgmb_annealing annealing, pgmb_random *random);

#endif
