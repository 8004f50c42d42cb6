#include "infer/bounds/decode.h"

#include "infer/bounds/message.h"

#include <string.h>

enum {
    MOST_POLISHING_SWEEPS = 20,
    CHOICES_PER_POLL = 256
};

pgmb_incumbent pgmb_incumbent_of(pgmb_job *job, const pgmb_log_graph *graph)
{
    return (pgmb_incumbent){PGMB_ZEROED(job, uint32_t, graph->model.n_variables), -INFINITY};
}

void pgmb_incumbent_offer(pgmb_incumbent *best, const pgmb_log_graph *graph,
                          const uint32_t *assignment)
{
    double log_value = pgmb_assignment_log_value(&graph->model, assignment);
    if (log_value >= best->log_value) {
        best->log_value = log_value;
        memcpy(best->assignment, assignment, graph->model.n_variables * sizeof *assignment);
    }
}

void pgmb_add_slice(const pgmb_log_graph *graph, pgmb_indices scope, const double *logs,
                    const uint32_t *assignment, uint32_t variable, double *scores)
{
    const uint32_t *cardinalities = graph->model.cardinalities;
    size_t first = 0;
    size_t stride = 0;
    for (size_t i = 0; i < scope.count; i++) {
        uint32_t v = scope.values[i];
        first = first * cardinalities[v] + (v == variable ? 0 : assignment[v]);
        stride = v == variable ? 1 : stride * cardinalities[v];
    }
    for (uint32_t state = 0; state < cardinalities[variable]; state++)
        scores[state] += logs[first + state * stride];
}

/* Per state of a variable, the log of its factors with all the other variables held. */
static void score_locally(const pgmb_log_graph *graph, const uint32_t *assignment,
                          uint32_t variable, double *scores)
{
    memcpy(scores, graph->unary + graph->state_offsets[variable],
           graph->model.cardinalities[variable] * sizeof *scores);
    pgmb_indices edges = pgmb_row(graph->edges_of_variable, variable);
    for (size_t i = 0; i < edges.count; i++) {
        const pgmb_factor *factor = &graph->model.factors[graph->edges[edges.values[i]].factor];
        pgmb_add_slice(graph, pgmb_scope_of(factor), factor->table, assignment, variable, scores);
    }
}

/* Iterated conditional modes. */
static void polish(pgmb_job *job, const pgmb_log_graph *graph, uint32_t *assignment, double *scores)
{
    bool has_changed = true;
    for (int sweep = 0; has_changed && sweep < MOST_POLISHING_SWEEPS; sweep++) {
        pgmb_job_poll(job);
        has_changed = false;
        for (uint32_t v = 0; v < graph->model.n_variables; v++) {
            score_locally(graph, assignment, v, scores);
            for (uint32_t state = 0; state < graph->model.cardinalities[v]; state++) {
                if (scores[state] > scores[assignment[v]]) {
                    assignment[v] = state;
                    has_changed = true;
                }
            }
        }
    }
}

void pgmb_decode(pgmb_job *job, const pgmb_log_graph *graph, pgmb_guide guide, pgmb_incumbent *best)
{
    uint32_t n = graph->model.n_variables;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    uint32_t *assignment = pgmb_unset_indices(job, n);
    double *scores = PGMB_SCRATCH(job, double, graph->most_states);
    for (uint32_t step = 0; step < n; step++) {
        pgmb_job_poll_every(job, step, CHOICES_PER_POLL);
        uint32_t v = guide.order[step];
        guide.score(guide.context, assignment, v, scores);
        assignment[v] = 0;
        for (uint32_t state = 1; state < graph->model.cardinalities[v]; state++)
            assignment[v] = scores[state] > scores[assignment[v]] ? state : assignment[v];
    }
    polish(job, graph, assignment, scores);
    pgmb_incumbent_offer(best, graph, assignment);
    pgmb_job_rewind(job, mark);
}

typedef struct max_sum_state {
    pgmb_messenger messenger;
    const double *beliefs;
    const double *messages;
} max_sum_state;

/* A variable's belief, from messages worked out again for the states that have been chosen. */
static void score_by_messages(const void *context, const uint32_t *assignment, uint32_t variable,
                              double *scores)
{

    const max_sum_state *state = context;
    const pgmb_messenger *messenger = &state->messenger;
    const pgmb_log_graph *graph = messenger->graph;
    uint32_t cardinality = graph->model.cardinalities[variable];
    memcpy(scores, graph->unary + graph->state_offsets[variable], cardinality * sizeof *scores);
    pgmb_indices edges = pgmb_row(graph->edges_of_variable, variable);
    for (size_t i = 0; i < edges.count; i++) {
        pgmb_factor_edge edge = graph->edges[edges.values[i]];
        const pgmb_factor *factor = &graph->model.factors[edge.factor];
        pgmb_receive(messenger, edge.factor, state->beliefs, state->messages);
        double *in = messenger->in;
        for (uint32_t axis = 0; axis < factor->arity; axis++) {
            uint32_t other = factor->scope[axis];
            for (uint32_t j = 0;
                 assignment[other] != PGMB_NONE && j < graph->model.cardinalities[other]; j++)
                in[j] = j == assignment[other] ? 0 : -INFINITY;
            in += graph->model.cardinalities[other];
        }
        const double *message = pgmb_send_maximum(messenger, edge.factor, edge.axis);
        for (uint32_t j = 0; j < cardinality; j++)
            scores[j] += message[j];
    }
}

void pgmb_decode_messages(pgmb_job *job, const pgmb_log_graph *graph, const double *beliefs,
                          const double *messages, pgmb_incumbent *best)
{
    max_sum_state state = {pgmb_messenger_of(job, graph), beliefs, messages};
    pgmb_decode(job, graph, (pgmb_guide){score_by_messages, &state, graph->order}, best);
}
