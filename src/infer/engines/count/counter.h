/* Counting a formula's solutions: branch on an atom, propagate, split what is left into components,
 * and count each of those unless the cache has it.
 *
 * The solver shows that a branch has a solution before it is entered. So no time goes to counting
 * what has none, and learnt clauses cannot make a cached count too low, as they could beside an
 * unsatisfiable component. The first branch follows the witness, and needs no such proof. */
#ifndef PGMB_INFER_ENGINES_COUNT_COUNTER_H
#define PGMB_INFER_ENGINES_COUNT_COUNTER_H

#include "infer/engines/count/branching.h"
#include "infer/engines/count/cache.h"
#include "infer/engines/count/sat.h"

/* A component that is being counted. Frame i has level i of the solver's trail. The first is the
 * whole formula, which has one branch and no decision. */
typedef struct pgmb_frame {
    pgmb_component component;
    pgmb_literal decision; /* of the first branch */
    uint32_t branch;
    pgmb_wide counts[2];    /* per branch; so far, for the current one */
    uint32_t first_item[2]; /* per branch, on the stack of items */
    uint32_t first_waiting;
    uint32_t first_word;

    double started; /* the allowance's ticks spent by then */
    double price;   /* of contracting it, in ticks, or a lower bound; 0 until either is known */
    bool is_priced; /* it is more than a bound */
} pgmb_frame;

typedef struct pgmb_counter {
    pgmb_job *job;
    const pgmb_formula *formula;
    pgmb_sat *sat;
    const pgmb_branching *branching;
    pgmb_splitter splitter;
    pgmb_cache cache;
    bool is_weighted; /* some literal does not weigh 1 */
    PGMB_LIST(pgmb_frame) frames;
    PGMB_LIST(pgmb_component) waiting; /* of the frames' current branches */
    pgmb_index_list items;             /* of their branches, if marginals are wanted */
    double *masses;                    /* for pgmb_cache_flow */
    size_t most_words;                 /* on the splitter's stack */
    uint64_t n_decisions;
    uint64_t n_emptied;
} pgmb_counter;

typedef enum pgmb_counting {
    PGMB_COUNTING,
    PGMB_COUNTED,
    PGMB_OUT_OF_EFFORT,
    PGMB_OUT_OF_ROOM
} pgmb_counting;

/* The solver has a witness, and is at level 0. The block is for the cache. */
void pgmb_counter_start(pgmb_counter *counter, pgmb_sat *sat, const pgmb_formula *formula,
                        const pgmb_branching *branching, bool wants_marginals, pgmb_block block);

/* Goes on for about so many ticks of the solver's allowance. It may be called again only if it is
 * still counting. */
pgmb_counting pgmb_counter_run(pgmb_counter *counter, double ticks);

/* Starts again from the top, with the cache and the learnt clauses. */
void pgmb_counter_restart(pgmb_counter *counter);

/* Stops searching a frame's component, whose count has been found in another way; as have the
 * probabilities of its literals, in `masses`, if they are wanted. False if the cache is too small.
 */
bool pgmb_counter_settle(pgmb_counter *counter, uint32_t frame, pgmb_wide count,
                         const double *masses);

/* The count; or until that is known, a lower bound on it. */
pgmb_wide pgmb_counter_total(const pgmb_counter *counter);

/* Once counted: the probability of each literal. */
const double *pgmb_counter_marginals(pgmb_counter *counter);

#endif
