/* A cost function network: the form in which a maximum is searched for.
 *
 * A cost is a negated log, scaled and rounded down to a whole number, or infinite for a zero. Sums
 * of such doubles are exact, so costs can be moved between tables without any error. No cost is
 * negative, which makes the constant a lower bound. All of it is scratch memory of the job. */
#ifndef PGMB_INFER_BOUNDS_COSTS_NETWORK_H
#define PGMB_INFER_BOUNDS_COSTS_NETWORK_H

#include "infer/core/indexing.h"

enum {
    PGMB_MOST_COST_AXES = 64 /* of any table, as each has two states or more */
};

/* The last variable of the scope is the fastest. */
typedef struct pgmb_cost_table {
    uint32_t *scope;
    double *costs;
    size_t n_entries;
    uint32_t arity;
    uint32_t first_shift; /* its variables' rows follow each other from here */
} pgmb_cost_table;

/* A variable's place in a table. The members after `other` are for tables of two variables. */
typedef struct pgmb_cost_link {
    uint32_t table;
    uint32_t axis;
    uint32_t shifts; /* where its row starts, in an array with a value per link and state */
    uint32_t other;  /* the other variable of a pair; PGMB_NONE in a larger table */
    uint32_t other_shifts;
    const double *rows;       /* a row for each state of this variable */
    const double *other_rows; /* a row for each state of the other */
} pgmb_cost_link;

/* How a variable that was removed or renumbered gets its state back: from a table over variables
 * that have theirs already, which may include itself. */
typedef struct pgmb_restoration {
    uint32_t variable;
    uint32_t arity;
    const uint32_t *scope;
    const uint32_t *cardinalities; /* per axis */
    const uint32_t *states;
    const struct pgmb_restoration *next;
} pgmb_restoration;

typedef struct pgmb_cost_network {
    uint32_t n_variables;
    uint32_t n_tables;
    uint32_t *cardinalities;
    uint32_t *first_state; /* per variable, and after them the number of states */
    double constant;
    double *unary;           /* per state */
    pgmb_cost_table *tables; /* of two variables or more */

    /* Where each connected component's variables start, and then their number; NULL if unknown. */
    const size_t *components;
    uint32_t n_components;

    /* Set by pgmb_link_network. */
    uint32_t *first_link; /* per variable, and after them the number of links */
    pgmb_cost_link *links;
    uint32_t n_shifts;
    uint32_t most_states; /* of one variable */
    size_t largest_table;
    double sweep_ticks; /* to visit every link once */

    /* The way back to the network that it was cut from. */
    const struct pgmb_cost_network *parent;
    const uint32_t *variables; /* per variable: its number in the parent */
    const pgmb_restoration *restorations;
    uint32_t *held; /* a state per variable of the parent, for those that were left out */
} pgmb_cost_network;

static inline uint32_t pgmb_n_states(const pgmb_cost_network *network)
{
    return network->first_state[network->n_variables];
}

/* For loops over variables or tables. Most networks of a search are small, so step 0 does not look
 * at the clock. */
static inline void pgmb_poll_at(pgmb_job *job, size_t step)
{
    const size_t period = 1024;
    pgmb_job_poll_every(job, step + 1, period);
}

/* Loops over a variable's links. */
// NOLINTBEGIN(bugprone-macro-parentheses): `link` is a name that is declared.
#define PGMB_EACH_LINK(link, network, variable)                                                    \
    for (const pgmb_cost_link *                                                                    \
             link = (network)->links + (network)->first_link[variable],                            \
            *link##_end = (network)->links + (network)->first_link[(variable) + 1];                \
         link < link##_end; link++)
// NOLINTEND(bugprone-macro-parentheses)

static inline size_t pgmb_cost_entry(const pgmb_cost_network *network, const pgmb_cost_table *table,
                                     const uint32_t *assignment)
{
    return pgmb_entry_at(network->cardinalities, (pgmb_indices){table->scope, table->arity},
                         assignment);
}

/* Sets `first_state` from the cardinalities, and makes room for unary costs of zero. */
void pgmb_number_states(pgmb_job *job, pgmb_cost_network *network);

void pgmb_link_network(pgmb_job *job, pgmb_cost_network *network);

double pgmb_network_cost(const pgmb_cost_network *network, const uint32_t *assignment);

/* Writes the states that an assignment gives to the parent's variables, except for held ones. */
void pgmb_lift_states(const pgmb_cost_network *network, const uint32_t *assignment,
                      uint32_t *lifted);

/* A copy whose tables can be replaced, for cutting a subnetwork from. Its links keep the old
 * costs until it is linked again. */
pgmb_cost_network *pgmb_network_copy(pgmb_job *job, const pgmb_cost_network *network);

/* Gives a table of such a copy its own costs, and returns them. */
double *pgmb_own_costs(pgmb_job *job, pgmb_cost_table *table);

#endif
