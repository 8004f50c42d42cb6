/* The order in which to branch, from a tree decomposition that the planner finds. */
#ifndef PGMB_INFER_ENGINES_COUNT_BRANCHING_H
#define PGMB_INFER_ENGINES_COUNT_BRANCHING_H

#include "infer/engines/count/sat.h"
#include "infer/engines/count/split.h"

/* The arrays are scratch memory of the job. */
typedef struct pgmb_branching {
    uint32_t *order;  /* every atom, in a walk of the tree from its root, depth first */
    uint32_t *depths; /* per atom: of the first bag that has it */
    double log2_largest;
} pgmb_branching;

/* Searches for a narrow decomposition until the allowance runs out, but finds one in any case. */
pgmb_branching pgmb_branching_of(pgmb_job *job, const pgmb_formula *formula,
                                 pgmb_allowance *allowance);

/* An atom of the component that is near the root, has many neighbours left, and has been in recent
 * conflicts. */
uint32_t pgmb_choose_atom(const pgmb_branching *branching, pgmb_splitter *splitter,
                          const pgmb_agenda *agenda, const pgmb_component *component);

#endif
