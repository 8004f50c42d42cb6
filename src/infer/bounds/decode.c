#include "infer/bounds/decode.h"

#include "infer/core/attempt.h"

#include <string.h>

enum {
    MOST_POLISHING_SWEEPS = 20,
    CHOICES_PER_POLL = 256
};

typedef struct choice {
    uint32_t variable;
    uint32_t position; /* in the guide's order, when it was made */
    size_t n_removed;  /* before it */
} choice;

/* A depth-first search that maintains arc consistency. After a dead end it returns to the variable
 * that failed, which leads it quickly to the choice at fault (Lecoutre's last-conflict rule). */
typedef struct search {
    const pgmb_log_graph *graph;
    pgmb_guide guide;
    pgmb_domains domains;
    uint32_t *assignment;
    double *scores;
    choice *choices;
    size_t n_choices;
    uint32_t position;
    uint32_t conflicted; /* or PGMB_NONE */
} search;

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

static uint32_t best_state(search *s, uint32_t variable)
{
    const pgmb_log_graph *graph = s->graph;
    uint32_t cardinality = graph->model.cardinalities[variable];
    if (s->domains.sizes[variable] > 1)
        s->guide.score(s->guide.context, &s->domains, s->assignment, variable, s->scores);
    s->domains.work += cardinality * (double)pgmb_row(graph->edges_of_variable, variable).count;
    uint32_t best = PGMB_NONE;
    for (uint32_t state = 0; state < cardinality; state++)
        if (pgmb_domains_have(&s->domains, variable, state) &&
            (best == PGMB_NONE || s->scores[state] > s->scores[best]))
            best = state;
    return best;
}

/* Takes back the latest choices, ruling each out, until the domains are consistent again. */
static void backtrack(pgmb_job *job, search *s)
{
    do {
        if (s->n_choices == 0)
            pgmb_fail_impossible(job);
        choice last = s->choices[--s->n_choices];
        pgmb_domains_undo(&s->domains, last.n_removed);
        pgmb_domains_remove(&s->domains, last.variable, s->assignment[last.variable]);
        s->position = last.position;
    } while (!pgmb_domains_propagate(job, &s->domains));
}

/* False at a dead end, which it then backs out of. */
static bool choose(pgmb_job *job, search *s)
{
    bool is_retry = s->conflicted != PGMB_NONE;
    uint32_t variable = is_retry ? s->conflicted : s->guide.order[s->position];
    s->assignment[variable] = best_state(s, variable);
    if (s->domains.sizes[variable] > 1) {
        s->choices[s->n_choices++] = (choice){variable, s->position, s->domains.n_removed};
        pgmb_domains_fix(&s->domains, variable, s->assignment[variable]);
        if (!pgmb_domains_propagate(job, &s->domains)) {
            s->conflicted = variable;
            backtrack(job, s);
            return false;
        }
    }
    s->conflicted = PGMB_NONE;
    s->position += !is_retry;
    return true;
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

void pgmb_decode(pgmb_job *job, const pgmb_log_graph *graph, pgmb_guide guide, double work,
                 pgmb_incumbent *best)
{
    uint32_t n = graph->model.n_variables;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    search s = {.graph = graph,
                .guide = guide,
                .domains = pgmb_domains_of(job, graph),
                .assignment = PGMB_ZEROED(job, uint32_t, n),
                .scores = PGMB_SCRATCH(job, double, graph->most_states),
                .choices = PGMB_SCRATCH(job, choice, n),
                .conflicted = PGMB_NONE};
    for (size_t step = 1; s.position < n; step++) {
        if (step % CHOICES_PER_POLL == 0)
            pgmb_job_poll(job);
        if (!choose(job, &s) && (s.domains.work > work || pgmb_job_is_late(job)))
            break;
    }
    polish(job, graph, s.assignment, s.scores);
    pgmb_incumbent_offer(best, graph, s.assignment);
    pgmb_job_rewind(job, mark);
}

typedef struct max_sum_state {
    const double *beliefs;
    const double *messages;
} max_sum_state;

/* A variable's belief, from messages worked out again over the states that are left. */
static void score_by_messages(const void *context, const pgmb_domains *domains,
                              const uint32_t *assignment, uint32_t variable, double *scores)
{
    (void)assignment;
    const max_sum_state *state = context;
    const pgmb_messenger *messenger = &domains->messenger;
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
            const double *mask = domains->mask + graph->state_offsets[other];
            for (uint32_t j = 0; j < graph->model.cardinalities[other]; j++)
                in[j] = domains->sizes[other] > 1 ? in[j] + mask[j] : mask[j];
            in += graph->model.cardinalities[other];
        }
        const double *message = pgmb_send_maximum(messenger, edge.factor, edge.axis);
        for (uint32_t j = 0; j < cardinality; j++)
            scores[j] += message[j];
    }
}

void pgmb_decode_messages(pgmb_job *job, const pgmb_log_graph *graph, const double *beliefs,
                          const double *messages, double work, pgmb_incumbent *best)
{
    max_sum_state state = {beliefs, messages};
    pgmb_decode(job, graph, (pgmb_guide){score_by_messages, &state, graph->order}, work, best);
}
