#include "infer/bounds/costs/network.h"

#include <string.h>

/* What working out one row of least costs takes, in ticks. */
static const double TICKS_PER_ENTRY = 0.6;
static const double TICKS_PER_PAIR = 12;
static const double TICKS_PER_AXIS = 12;

void pgmb_number_states(pgmb_job *job, pgmb_cost_network *network)
{
    uint32_t *first = PGMB_SCRATCH(job, uint32_t, (size_t)network->n_variables + 1);
    first[0] = 0;
    for (uint32_t v = 0; v < network->n_variables; v++) {
        first[v + 1] = first[v] + network->cardinalities[v];
        network->most_states = PGMB_MAX(network->most_states, network->cardinalities[v]);
    }
    network->first_state = first;
    network->unary = PGMB_ZEROED(job, double, pgmb_n_states(network));
}

static const double *transposed(pgmb_job *job, const double *costs, size_t n_rows, size_t n_columns)
{
    double *columns = PGMB_SCRATCH(job, double, n_rows *n_columns);
    for (size_t row = 0; row < n_rows; row++)
        for (size_t column = 0; column < n_columns; column++)
            columns[column * n_rows + row] = costs[row * n_columns + column];
    return columns;
}

/* `next` has the place for each variable's next link. */
static void link_pair(pgmb_job *job, pgmb_cost_network *network, uint32_t t, uint32_t *next)
{
    const pgmb_cost_table *table = &network->tables[t];
    uint32_t x = table->scope[0];
    uint32_t y = table->scope[1];
    uint32_t x_shifts = table->first_shift;
    uint32_t y_shifts = x_shifts + network->cardinalities[x];
    const double *columns =
        transposed(job, table->costs, network->cardinalities[x], network->cardinalities[y]);
    network->links[next[x]++] =
        (pgmb_cost_link){t, 0, x_shifts, y, y_shifts, table->costs, columns};
    network->links[next[y]++] =
        (pgmb_cost_link){t, 1, y_shifts, x, x_shifts, columns, table->costs};
}

static void link_table(pgmb_job *job, pgmb_cost_network *network, uint32_t t, uint32_t *next)
{
    pgmb_cost_table *table = &network->tables[t];
    bool is_pair = table->arity == 2;
    table->first_shift = network->n_shifts;
    if (is_pair)
        link_pair(job, network, t, next);
    for (uint32_t axis = 0; axis < table->arity; axis++) {
        uint32_t variable = table->scope[axis];
        if (!is_pair)
            network->links[next[variable]++] =
                (pgmb_cost_link){t, axis, network->n_shifts, .other = PGMB_NONE};
        network->n_shifts += network->cardinalities[variable];
    }
    double overhead = is_pair ? TICKS_PER_PAIR : TICKS_PER_AXIS * table->arity;
    network->sweep_ticks += table->arity * (overhead + TICKS_PER_ENTRY * (double)table->n_entries);
    network->largest_table = PGMB_MAX(network->largest_table, table->n_entries);
}

void pgmb_link_network(pgmb_job *job, pgmb_cost_network *network)
{
    /* Counted two places up, the offsets land in place as the links are filled in. */
    uint32_t n = network->n_variables;
    uint32_t *first = PGMB_ZEROED(job, uint32_t, (size_t)n + 2);
    for (uint32_t t = 0; t < network->n_tables; t++)
        for (uint32_t axis = 0; axis < network->tables[t].arity; axis++)
            first[network->tables[t].scope[axis] + 2]++;
    for (uint32_t v = 0; v < n; v++)
        first[v + 2] += first[v + 1];
    network->first_link = first;
    network->links = PGMB_SCRATCH(job, pgmb_cost_link, first[n + 1]);
    network->n_shifts = 0;
    network->sweep_ticks = TICKS_PER_PAIR * n + pgmb_n_states(network);
    for (uint32_t t = 0; t < network->n_tables; t++) {
        pgmb_poll_at(job, t);
        link_table(job, network, t, first + 1);
    }
}

double pgmb_network_cost(const pgmb_cost_network *network, const uint32_t *assignment)
{
    double cost = network->constant;
    for (uint32_t v = 0; v < network->n_variables; v++)
        cost += network->unary[network->first_state[v] + assignment[v]];
    for (uint32_t t = 0; t < network->n_tables; t++) {
        const pgmb_cost_table *table = &network->tables[t];
        cost += table->costs[pgmb_cost_entry(network, table, assignment)];
    }
    return cost;
}

void pgmb_lift_states(const pgmb_cost_network *network, const uint32_t *assignment,
                      uint32_t *lifted)
{
    for (uint32_t v = 0; v < network->n_variables; v++)
        lifted[network->variables[v]] = assignment[v];
    for (const pgmb_restoration *step = network->restorations; step; step = step->next) {
        size_t entry = 0;
        for (uint32_t axis = 0; axis < step->arity; axis++)
            entry = entry * step->cardinalities[axis] + lifted[step->scope[axis]];
        lifted[step->variable] = step->states[entry];
    }
}

pgmb_cost_network *pgmb_network_copy(pgmb_job *job, const pgmb_cost_network *network)
{
    pgmb_cost_network *copy = PGMB_SCRATCH(job, pgmb_cost_network, 1);
    *copy = *network;
    copy->tables = PGMB_COPY(job, network->tables, network->n_tables);
    copy->unary = PGMB_COPY(job, network->unary, pgmb_n_states(network));
    return copy;
}

double *pgmb_own_costs(pgmb_job *job, pgmb_cost_table *table)
{
    table->costs = PGMB_COPY(job, table->costs, table->n_entries);
    return table->costs;
}
