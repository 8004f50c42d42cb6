/* A network while it is being cut from another and made smaller. Its variables are numbered as they
 * were listed, and its tables come and go. */
#ifndef PGMB_INFER_BOUNDS_COSTS_DRAFT_H
#define PGMB_INFER_BOUNDS_COSTS_DRAFT_H

#include "infer/bounds/costs/shifted.h"

typedef struct pgmb_draft_variable {
    double *unary;
    pgmb_cost_table **tables; /* some may be gone: their arity is 0 */
    uint32_t n_tables;
    uint32_t capacity;
    uint32_t cardinality; /* 0 once it is gone */
    bool is_queued;
} pgmb_draft_variable;

typedef struct pgmb_draft {
    pgmb_job *job;
    const pgmb_cost_network *parent;
    pgmb_indices listed; /* per variable: its number in the parent */
    pgmb_draft_variable *variables;
    double constant; /* infinite if no assignment is left */
    const pgmb_restoration *restorations;
    uint32_t n_tables; /* that there have been */
    double ticks;

    /* A ring of the variables whose tables have changed. */
    uint32_t *queue;
    size_t first_queued;
    size_t n_queued;
} pgmb_draft;

/* Which part of a network to take. */
typedef struct pgmb_network_part {
    pgmb_indices variables;
    const uint32_t *held; /* per variable of the network: a state for those that are not listed */
    double constant;      /* to start from */
    uint32_t *numbers;    /* per variable of the network: PGMB_NONE, before and after */
} pgmb_network_part;

/* The listed variables with the states that they have left, and every table that has one of them.
 * For a linked network, it takes time in the size of the part alone. */
pgmb_draft pgmb_draft_of(pgmb_job *job, const pgmb_shifted *shifted, pgmb_network_part part);

/* The linked network, with its components. */
pgmb_cost_network *pgmb_finish_draft(pgmb_draft *draft);

void pgmb_draft_queue(pgmb_draft *draft, uint32_t variable);
void pgmb_draft_queue_scope(pgmb_draft *draft, const pgmb_cost_table *table);
/* PGMB_NONE if none is queued. */
uint32_t pgmb_draft_next(pgmb_draft *draft);

/* A table of zeros over a copy of the scope, not yet added. */
pgmb_cost_table *pgmb_draft_new_table(pgmb_draft *draft, const uint32_t *scope, uint32_t arity);

/* Adds a table, to the unary costs or the constant if it has under two variables. */
void pgmb_draft_add(pgmb_draft *draft, pgmb_cost_table *table);

/* Adds one table's costs to those of another that has all its variables. */
void pgmb_draft_add_into(pgmb_draft *draft, const pgmb_cost_table *from, pgmb_cost_table *to);

/* Notes that a variable's state is to be looked up in `states`, a table over the scope. */
void pgmb_draft_restore(pgmb_draft *draft, uint32_t variable, pgmb_indices scope,
                        const uint32_t *states);

/* A table as a block of `n_before` x the variable's states x `n_after` entries. */
typedef struct pgmb_table_block {
    size_t n_before;
    size_t n_after;
    uint32_t axis;
} pgmb_table_block;

static inline pgmb_table_block pgmb_block_around(const pgmb_draft *draft,
                                                 const pgmb_cost_table *table, uint32_t variable)
{
    pgmb_table_block block = {1, 1, 0};
    for (; table->scope[block.axis] != variable; block.axis++)
        block.n_before *= draft->variables[table->scope[block.axis]].cardinality;
    for (uint32_t axis = block.axis + 1; axis < table->arity; axis++)
        block.n_after *= draft->variables[table->scope[axis]].cardinality;
    return block;
}

#endif
