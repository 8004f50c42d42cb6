/* One network on its way to a proof, and the methods that work on it. */
#ifndef PGMB_INFER_ENGINES_SEARCH_PROOF_H
#define PGMB_INFER_ENGINES_SEARCH_PROOF_H

#include "infer/bounds/costs/chains.h"
#include "infer/bounds/costs/cycles.h"
#include "infer/engines/search/goal.h"

/* A network whose gap has become this much smaller starts afresh. */
#define PGMB_NARROWING 0.6

typedef enum pgmb_proof_outcome {
    PGMB_FINISHED,  /* the network has no wanted assignment any more */
    PGMB_STOPPED,   /* by the goal */
    PGMB_SHRUNK,    /* the network has been replaced by a much easier one */
    PGMB_STILL_OPEN /* the next method should go on */
} pgmb_proof_outcome;

typedef struct pgmb_proof {
    pgmb_search_goal *goal;
    const pgmb_cost_network *network;
    double weight;    /* its share of the whole search tree */
    bool is_root;     /* it has every assignment that the goal wants */
    double last_gain; /* of the bound, in the later half of the last sweeps */
} pgmb_proof;

static inline double pgmb_gap_of(const pgmb_proof *proof)
{
    return proof->goal->wanted.limit - proof->network->constant;
}

static inline void pgmb_note_bound(const pgmb_proof *proof, double bound)
{
    pgmb_search_goal *goal = proof->goal;
    if (proof->is_root)
        goal->bound = fmax(goal->bound, fmin(bound, goal->limit));
}

/* Searches a network that has some of the goal's assignments. Returns whether it finished. */
bool pgmb_search_subtree(pgmb_search_goal *goal, const pgmb_cost_network *network, double weight);

/* The same, but it stops after so many ticks, and counts for no share of the tree. */
bool pgmb_search_briefly(pgmb_search_goal *goal, const pgmb_cost_network *network, double ticks);

/* Sweeps of cost shifting, which can go on from turn to turn. */
typedef struct pgmb_sweeping {
    pgmb_shifted costs;
    pgmb_chains chains;
    unsigned n_sweeps;
} pgmb_sweeping;

pgmb_sweeping pgmb_sweeping_of(const pgmb_proof *proof);

/* Doubles the number of sweeps, and offers the assignment that they then prefer. */
pgmb_proof_outcome pgmb_sweep_on(pgmb_proof *proof, pgmb_sweeping *sweeping);

/* Sweeps for as long as that pays, and presolves the result. */
pgmb_proof_outcome pgmb_raise_bound(pgmb_proof *proof);

/* Solves all components but the largest, which becomes the network. */
pgmb_proof_outcome pgmb_split_components(pgmb_proof *proof);

/* The bound from cycles, which is kept from turn to turn. */
typedef struct pgmb_cycle_bound {
    pgmb_packing packing;
    uint32_t n_turns;
    bool is_promising;
} pgmb_cycle_bound;

pgmb_cycle_bound pgmb_cycle_bound_of(const pgmb_cost_network *network);

/* Raises that bound for about so many ticks, and then searches what it leaves open. */
pgmb_proof_outcome pgmb_bound_by_cycles(const pgmb_proof *proof, pgmb_cycle_bound *tightening,
                                        double ticks);

#endif
