/* Soft arc consistency, kept as states are removed and put back (existential directional arc
 * consistency: de Givry, Heras, Zytnicki and Larrosa, 2005).
 *
 * Every state has an entry of no cost in each of its tables. In a table's earliest variable it has
 * one whose other states have no unary cost either: a full support. And every variable has a state
 * of no cost that is fully supported in all its tables. Costs move until that holds. */
#ifndef PGMB_INFER_BOUNDS_COSTS_CONSISTENCY_H
#define PGMB_INFER_BOUNDS_COSTS_CONSISTENCY_H

#include "infer/bounds/costs/shifted.h"

typedef struct pgmb_saved_cost {
    double *place;
    double cost;
} pgmb_saved_cost;

/* A stack of variables, each in it at most once. */
typedef struct pgmb_pending {
    uint32_t *variables;
    uint32_t count;
    bool *has;
} pgmb_pending;

typedef struct pgmb_consistency {
    pgmb_job *job;
    pgmb_shifted costs;
    double limit; /* assignments that cost as much are not wanted; it may be lowered at any time */
    double ticks; /* for the caller to charge and clear */

    uint32_t *states;   /* at each variable's first state: those that are left, then the others */
    uint32_t *sizes;    /* per variable: how many are left */
    double *dearest;    /* per variable: no unary cost of a state that is left is greater */
    uint32_t *best;     /* per variable: the state that was last found fully supported */
    uint32_t *supports; /* per link of a pair and state: the other's state that last supported it */

    /* A variable is open until its one state's costs have been passed on. */
    uint32_t *open;   /* the open ones, then the others, latest first */
    uint32_t *places; /* per variable: where it is in that list */
    uint32_t n_open;

    /* Tables gain weight as they cause failures. A variable has that of its tables that are open.
     */
    double *table_weights;
    double *weights;
    uint32_t last_table; /* that moved a cost, or PGMB_NONE */

    /* What to undo. */
    pgmb_saved_cost *trail;
    size_t n_saved;
    size_t trail_capacity;
    uint32_t *shrunk; /* the variable of each removal */
    uint32_t n_removed;

    /* What is left to do. */
    bool has_failed;
    pgmb_pending lost_states;
    pgmb_pending unsupported; /* their best state may have lost a full support */
    uint64_t *raised;         /* a bit per variable, of which a state of no cost has got one */
    uint32_t n_raised_words;  /* no later word has a bit set */
    uint32_t *claimed;        /* per variable: the last turn on which it gave its costs */
    uint32_t turn;
    double *room;
} pgmb_consistency;

typedef struct pgmb_checkpoint {
    double constant;
    size_t n_saved;
    uint32_t n_removed;
    uint32_t n_open;
} pgmb_checkpoint;

/* It has yet to propagate. */
pgmb_consistency pgmb_consistency_of(pgmb_job *job, const pgmb_cost_network *network, double limit);

static inline const uint32_t *pgmb_states_of(const pgmb_consistency *c, uint32_t variable)
{
    return c->states + c->costs.network->first_state[variable];
}

/* Keeps only the states from `first` up to `end`, or only the others. */
void pgmb_restrict_states(pgmb_consistency *c, uint32_t variable, uint32_t first, uint32_t end,
                          bool keeps_inside);

/* Restores consistency. False if no assignment is wanted any more; undo before going on. */
bool pgmb_propagate_costs(pgmb_consistency *c);

pgmb_checkpoint pgmb_checkpoint_of(const pgmb_consistency *c);
void pgmb_undo_to(pgmb_consistency *c, pgmb_checkpoint checkpoint);

#endif
