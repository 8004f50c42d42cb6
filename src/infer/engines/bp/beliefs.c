#include "infer/engines/bp/beliefs.h"

#include "infer/kernels/isa.h"

#include <string.h>

/* Loops of zeros can drive a message's log down without end. It stops at a floor that is below
 * anything the tables could say, but not so low that subtracting it would lose a belief's digits.
 */
#define HIGHEST_FLOOR (-100.0)
#define LOWEST_FLOOR (-1e9)

enum {
    FLOOR_PER_LOG_RANGE = 4
};

/* The log of a table's largest entry over its least but for zeros. */
static double log_range(const pgmb_factor *factor)
{
    double zero = factor->is_log ? -INFINITY : 0;
    double peak = pgmb_largest(factor->table, factor->n_entries);
    double least = peak;
    for (size_t i = 0; i < factor->n_entries; i++) {
        double entry = factor->table[i] > zero ? factor->table[i] : peak;
        least = PGMB_MIN(least, entry);
    }
    return factor->is_log ? peak - least : log(peak) - log(least);
}

/* A forest has no such loops, and its messages can add up the ranges of many tables. */
static double find_floor(const pgmb_log_graph *graph)
{
    if (graph->is_forest)
        return LOWEST_FLOOR;
    const pgmb_model *model = &graph->model;
    double widest = 0;
    for (uint32_t f = 0; f < model->n_factors; f++)
        widest = fmax(widest, log_range(&model->factors[f]));
    return fmax(LOWEST_FLOOR, HIGHEST_FLOOR - FLOOR_PER_LOG_RANGE * widest);
}

void pgmb_to_probabilities(const double *logs, size_t count, double *probabilities)
{
    if (count == 2) { /* one exponential, and no branch to mispredict */
        size_t lesser = logs[1] < logs[0];
        double odds = exp(-fabs(logs[1] - logs[0]));
        probabilities[1 - lesser] = 1 / (1 + odds);
        probabilities[lesser] = odds * probabilities[1 - lesser];
        return;
    }
    double peak = pgmb_largest(logs, count);
    for (size_t i = 0; i < count; i++)
        probabilities[i] = logs[i] - peak;
    pgmb_isa_current()->exp_row(probabilities, count);
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += probabilities[i];
    double scale = 1 / total;
    for (size_t i = 0; i < count; i++)
        probabilities[i] *= scale;
}

/* In place, and up to a constant. The values are normal doubles, and so are their quotients. */
static void to_logs(double *values, size_t count)
{
    if (count == 2) {
        values[1] = log(values[1] / values[0]);
        values[0] = 0;
    } else {
        pgmb_isa_current()->log_row(values, count);
    }
}

pgmb_beliefs pgmb_beliefs_of(pgmb_job *job, const pgmb_log_graph *graph, bool in_logs)
{
    uint32_t n = graph->model.n_variables;
    pgmb_beliefs beliefs = {.graph = graph,
                            .of_states = PGMB_SCRATCH(job, double, graph->n_states),
                            .messages = PGMB_SCRATCH(job, double, graph->n_messages),
                            .is_in_logs = PGMB_SCRATCH(job, bool, n),
                            .damping = job->request->damping};
    in_logs |= beliefs.damping > 0;
    beliefs.floor = in_logs ? find_floor(graph) : 0;
    pgmb_fill(beliefs.messages, graph->n_messages, in_logs ? 0 : 1);
    memset(beliefs.is_in_logs, in_logs, n * sizeof *beliefs.is_in_logs);
    memcpy(beliefs.of_states, graph->unary, graph->n_states * sizeof *graph->unary);
    for (uint32_t v = 0; v < n && !in_logs; v++) {
        double *belief = beliefs.of_states + graph->state_offsets[v];
        uint32_t cardinality = graph->model.cardinalities[v];
        pgmb_to_probabilities(belief, cardinality, belief);
        if (pgmb_least(belief, cardinality) < PGMB_LEAST_KEPT)
            pgmb_keep_in_logs(&beliefs, v);
    }
    return beliefs;
}

void pgmb_keep_in_logs(pgmb_beliefs *beliefs, uint32_t variable)
{
    if (beliefs->is_in_logs[variable])
        return;
    beliefs->is_in_logs[variable] = true;
    const pgmb_log_graph *graph = beliefs->graph;
    if (beliefs->floor == 0)
        beliefs->floor = find_floor(graph);
    uint32_t cardinality = graph->model.cardinalities[variable];
    double *belief = beliefs->of_states + graph->state_offsets[variable];
    memcpy(belief, graph->unary + graph->state_offsets[variable], cardinality * sizeof *belief);
    pgmb_indices edges = pgmb_row(graph->edges_of_variable, variable);
    for (size_t i = 0; i < edges.count; i++) {
        double *message = beliefs->messages + graph->edges[edges.values[i]].message;
        to_logs(message, cardinality);
        pgmb_remove_peak(message, cardinality);
        for (uint32_t state = 0; state < cardinality; state++)
            belief[state] += message[state];
    }
}

bool pgmb_deliver_as_logs(pgmb_beliefs *beliefs, uint32_t variable, double *message, double *out)
{
    pgmb_keep_in_logs(beliefs, variable);
    uint32_t cardinality = beliefs->graph->model.cardinalities[variable];
    to_logs(out, cardinality);
    return pgmb_deliver_logs(beliefs, variable, cardinality, message, out);
}
