/* The steps of soft arc consistency, each on one variable or one table. */
#ifndef PGMB_INFER_BOUNDS_COSTS_SUPPORTS_H
#define PGMB_INFER_BOUNDS_COSTS_SUPPORTS_H

#include "infer/bounds/costs/consistency.h"

static inline bool pgmb_is_open(const pgmb_consistency *c, uint32_t variable)
{
    return c->places[variable] < c->n_open;
}

static inline void pgmb_pending_add(pgmb_pending *pending, uint32_t variable)
{
    if (!pending->has[variable])
        pending->variables[pending->count++] = variable;
    pending->has[variable] = true;
}

/* The same link, seen from the other variable of its pair. */
static inline pgmb_cost_link pgmb_reversed(const pgmb_cost_link *link, uint32_t variable)
{
    return (pgmb_cost_link){link->table,  1 - link->axis,   link->other_shifts, variable,
                            link->shifts, link->other_rows, link->rows};
}

void pgmb_grow_trail(pgmb_consistency *c);

/* Changes a cost so that it can be undone. */
static inline void pgmb_set_cost(pgmb_consistency *c, double *place, double cost)
{
    if (c->n_saved == c->trail_capacity)
        pgmb_grow_trail(c);
    c->trail[c->n_saved++] = (pgmb_saved_cost){place, *place};
    *place = cost;
}

/* After a variable's unary costs have risen: moves the least to the constant, removes the states
 * that are too costly, and notes what follows. `was_raised` says that one rose from zero. */
void pgmb_settle(pgmb_consistency *c, uint32_t variable, bool was_raised);

/* Gives each state of a variable a support in a pair, or a full one. */
void pgmb_support_in_pair(pgmb_consistency *c, uint32_t variable, const pgmb_cost_link *link);
void pgmb_fully_support_in_pair(pgmb_consistency *c, uint32_t variable, const pgmb_cost_link *link);

/* Whether one state has a full support in a pair. */
bool pgmb_has_full_support(pgmb_consistency *c, const pgmb_cost_link *link, uint32_t state);

/* Gives each state of an axis of a larger table a support. It is a full one in the axes whose bits
 * are set in `givers`. */
void pgmb_support_in_table(pgmb_consistency *c, uint32_t table, uint32_t axis, uint64_t givers);

/* What pgmb_least_costs takes, in ticks. */
static inline double pgmb_table_ticks(const pgmb_cost_table *table)
{
    const double ticks_per_axis = 12;
    const double ticks_per_entry = 0.6;
    return ticks_per_axis * table->arity + ticks_per_entry * (double)table->n_entries;
}

#endif
