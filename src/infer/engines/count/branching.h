/* The order in which to branch, from a tree decomposition that the planner finds. */
#ifndef PGMB_INFER_ENGINES_COUNT_BRANCHING_H
#define PGMB_INFER_ENGINES_COUNT_BRANCHING_H

#include "infer/engines/count/sat.h"
#include "infer/engines/count/split.h"
#include "infer/plan/tree.h"

/* The arrays are scratch memory of the job. */
typedef struct pgmb_branching {
    pgmb_job *job;
    pgmb_allowance *allowance;
    pgmb_random random;
    pgmb_part_model whole;

    pgmb_tree tree; /* the best so far */
    double work;
    uint32_t *ranks; /* per atom: the step of that tree that sums its variable, or PGMB_NONE */
    bool is_annealed;
    uint32_t n_stalls;

    /* From the tree that branching follows. */
    double followed_work;
    uint32_t *order;  /* every atom, in a walk of the tree from its root, depth first */
    uint32_t *depths; /* per atom: of the first node that has it */
} pgmb_branching;

/* From one greedy order. */
pgmb_branching pgmb_branching_of(pgmb_job *job, const pgmb_formula *formula,
                                 pgmb_allowance *allowance);

/* Anneals the tree for so many ticks, unless that has stopped helping. */
void pgmb_branching_improve(pgmb_branching *branching, double ticks);

/* Makes branching follow the best tree. */
void pgmb_branching_follow(pgmb_branching *branching);

/* An atom of the component that is near the root, has many neighbours left, and has been in recent
 * conflicts. */
uint32_t pgmb_choose_atom(const pgmb_branching *branching, pgmb_splitter *splitter,
                          const pgmb_agenda *agenda, const pgmb_component *component);

#endif
