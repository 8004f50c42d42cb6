#include "infer/bounds/graph.h"

#include "base/array.h"
#include "base/sum.h"
#include "infer/core/attempt.h"
#include "infer/kernels/logs.h"

#include <float.h>

enum {
    FACTORS_PER_POLL = 4096,
    /* What a graph and the engines' arrays take, generously, per entry and per scope variable. */
    BYTES_PER_ENTRY = 3 * sizeof(double),
    BYTES_PER_AXIS = 64
};

/* What shifting tables to a peak of 0 has taken out of them. */
typedef struct shifted {
    pgmb_sum total;
    double magnitude;
} shifted;

static void keep_variables(pgmb_job *job, pgmb_log_graph *graph)
{
    const pgmb_model *reduced = &graph->reduction.model;
    graph->model.cardinalities = PGMB_SCRATCH(job, uint32_t, reduced->n_variables);
    graph->renamed = pgmb_unset_indices(job, reduced->n_variables);
    for (uint32_t v = 0; v < reduced->n_variables; v++) {
        if (reduced->cardinalities[v] == 1)
            continue;
        graph->renamed[v] = graph->model.n_variables++;
        graph->model.cardinalities[graph->renamed[v]] = reduced->cardinalities[v];
        graph->most_states = PGMB_MAX(graph->most_states, reduced->cardinalities[v]);
    }
    graph->state_offsets = pgmb_state_offsets(job, &job->workspace->scratch, &graph->model);
    graph->n_states = graph->state_offsets[graph->model.n_variables];
}

/* Returns room for the scopes. */
static uint32_t *reserve_factors(pgmb_job *job, pgmb_log_graph *graph)
{
    const pgmb_model *reduced = &graph->reduction.model;
    size_t n_axes = graph->model.n_variables;
    size_t n_entries = 0;
    size_t n_factors = graph->model.n_variables;
    for (uint32_t f = 0; f < reduced->n_factors; f++) {
        n_axes += reduced->factors[f].arity;
        n_entries += reduced->factors[f].n_entries;
        n_factors += reduced->factors[f].arity > 1;
    }
    if (n_axes >= PGMB_NONE || n_factors >= PGMB_NONE)
        pgmb_job_fail(job, PGMB_TOO_LARGE, "the factor graph has too many edges");
    graph->bytes =
        (double)(n_entries + graph->n_states) * BYTES_PER_ENTRY + (double)n_axes * BYTES_PER_AXIS;
    pgmb_require_room(job, "passing messages", graph->bytes);
    graph->model.factors = PGMB_SCRATCH(job, pgmb_factor, n_factors);
    graph->unary = PGMB_ZEROED(job, double, graph->n_states);
    return PGMB_SCRATCH(job, uint32_t, n_axes);
}

static void shift_to_zero(shifted *out, double *logs, size_t count)
{
    double peak = pgmb_remove_peak(logs, count);
    pgmb_sum_add(&out->total, peak);
    out->magnitude += fabs(peak);
}

static void add_to_constant(pgmb_job *job, pgmb_log_graph *graph, shifted out)
{
    pgmb_sum_add(&out.total, graph->log_constant);
    graph->log_constant = pgmb_sum_value(out.total);
    graph->log_rounding += PGMB_ROUNDING * out.magnitude;
    if (!isfinite(graph->log_constant))
        pgmb_job_fail(job, PGMB_ERROR, "the log tables add up to more than a double can hold");
}

/* A table over no variable joins the constant, and one over a single variable joins its unary. */
static void absorb_factor(pgmb_log_graph *graph, const pgmb_factor *factor, double *logs,
                          shifted *out)
{
    pgmb_write_logs(factor, logs);
    shift_to_zero(out, logs, factor->n_entries);
    if (factor->arity == 0)
        return;
    double *unary = graph->unary + graph->state_offsets[graph->renamed[factor->scope[0]]];
    /* Rounded up, which keeps bounds true however many tables a variable has. */
    for (size_t i = 0; i < factor->n_entries; i++)
        unary[i] = (unary[i] + logs[i]) * (1 - DBL_EPSILON);
}

static void add_joint_factor(pgmb_log_graph *graph, uint32_t f, uint32_t *scope)
{
    pgmb_factor factor = graph->reduction.model.factors[f];
    const pgmb_factor *source = &graph->reduction.source->factors[f];
    factor.is_conditional &= factor.scope[factor.arity - 1] == source->scope[source->arity - 1];
    size_t n_states = 0;
    for (uint32_t axis = 0; axis < factor.arity; axis++) {
        scope[axis] = graph->renamed[factor.scope[axis]];
        n_states += graph->model.cardinalities[scope[axis]];
    }
    factor.scope = scope;
    graph->model.factors[graph->n_joint++] = factor;
    graph->largest_table = PGMB_MAX(graph->largest_table, factor.n_entries);
    graph->most_states = PGMB_MAX(graph->most_states, n_states);
    graph->sweep_work += (double)factor.n_entries * factor.arity;
}

static void add_factors(pgmb_job *job, pgmb_log_graph *graph)
{
    const pgmb_model *reduced = &graph->reduction.model;
    uint32_t *scope = reserve_factors(job, graph);
    double *logs = PGMB_SCRATCH(job, double, graph->most_states + 1);
    uint32_t *n_absorbed = PGMB_ZEROED(job, uint32_t, graph->model.n_variables);
    shifted out = {{graph->reduction.log_offset, 0}, fabs(graph->reduction.log_offset)};
    for (uint32_t f = 0; f < reduced->n_factors; f++) {
        pgmb_job_poll_every(job, f, FACTORS_PER_POLL);
        if (reduced->factors[f].arity == 1)
            n_absorbed[graph->renamed[reduced->factors[f].scope[0]]]++;
        if (reduced->factors[f].arity <= 1) {
            absorb_factor(graph, &reduced->factors[f], logs, &out);
        } else {
            add_joint_factor(graph, f, scope);
            scope += reduced->factors[f].arity;
        }
    }
    pgmb_model *model = &graph->model;
    model->n_factors = graph->n_joint;
    for (uint32_t v = 0; v < model->n_variables; v++) {
        double *unary = graph->unary + graph->state_offsets[v];
        graph->log_raised -=
            PGMB_ROUNDING * n_absorbed[v] * pgmb_largest(unary, model->cardinalities[v]);
        shift_to_zero(&out, unary, model->cardinalities[v]);
        *scope = v;
        model->factors[model->n_factors++] =
            (pgmb_factor){scope++, unary, model->cardinalities[v], 1, .is_log = true};
    }
    add_to_constant(job, graph, out);
}

static void list_edges(pgmb_job *job, pgmb_log_graph *graph)
{
    const pgmb_model *model = &graph->model;
    graph->first_edges = PGMB_SCRATCH(job, uint32_t, (size_t)graph->n_joint + 1);
    graph->first_edges[0] = 0;
    for (uint32_t f = 0; f < graph->n_joint; f++)
        graph->first_edges[f + 1] = graph->first_edges[f] + model->factors[f].arity;
    uint32_t n_edges = graph->first_edges[graph->n_joint];
    pgmb_factor_edge *edge = graph->edges =
        PGMB_SCRATCH(job, pgmb_factor_edge, (size_t)n_edges + 1);
    for (uint32_t f = 0; f < graph->n_joint; f++) {
        for (uint32_t axis = 0; axis < model->factors[f].arity; axis++) {
            *edge++ = (pgmb_factor_edge){graph->n_messages, f, axis};
            graph->n_messages += model->cardinalities[model->factors[f].scope[axis]];
        }
    }
    *edge = (pgmb_factor_edge){.message = graph->n_messages};
    /* The scopes lie one after another, so together they give each edge's variable. */
    const uint32_t *variables = n_edges ? model->factors[0].scope : NULL;
    graph->edges_of_variable =
        pgmb_group_by(job, &job->workspace->scratch, variables, n_edges, model->n_variables);
}

/* Queues the neighbours that are not queued yet, and returns the new length. */
static uint32_t queue_neighbours(pgmb_log_graph *graph, uint32_t variable, bool *is_queued,
                                 uint32_t n_queued)
{
    pgmb_indices edges = pgmb_row(graph->edges_of_variable, variable);
    for (size_t i = 0; i < edges.count; i++) {
        const pgmb_factor *factor = &graph->model.factors[graph->edges[edges.values[i]].factor];
        for (uint32_t axis = 0; axis < factor->arity; axis++) {
            if (!is_queued[factor->scope[axis]])
                graph->order[n_queued++] = factor->scope[axis];
            is_queued[factor->scope[axis]] = true;
        }
    }
    return n_queued;
}

static void order_breadth_first(pgmb_job *job, pgmb_log_graph *graph)
{
    uint32_t n = graph->model.n_variables;
    graph->order = PGMB_SCRATCH(job, uint32_t, n);
    bool *is_queued = PGMB_ZEROED(job, bool, n);
    uint32_t n_queued = 0;
    size_t n_components = 0;
    for (uint32_t root = 0, next = 0; root < n; root++) {
        if (is_queued[root])
            continue;
        n_components++;
        is_queued[root] = true;
        graph->order[n_queued++] = root;
        for (; next < n_queued; next++)
            n_queued = queue_neighbours(graph, graph->order[next], is_queued, n_queued);
    }
    size_t n_nodes = (size_t)n + graph->n_joint;
    graph->is_forest = graph->first_edges[graph->n_joint] + n_components == n_nodes;
}

pgmb_log_graph pgmb_outline_graph(pgmb_job *job, pgmb_reduction reduction)
{
    pgmb_log_graph graph = {.reduction = reduction};
    keep_variables(job, &graph);
    add_factors(job, &graph);
    list_edges(job, &graph);
    order_breadth_first(job, &graph);
    return graph;
}

void pgmb_take_logs(pgmb_job *job, pgmb_log_graph *graph)
{
    size_t n_entries = 0;
    for (uint32_t f = 0; f < graph->n_joint; f++)
        n_entries += graph->model.factors[f].n_entries;
    double *logs = PGMB_SCRATCH(job, double, n_entries);
    graph->has_zero = PGMB_SCRATCH(job, bool, graph->n_joint);
    shifted out = {{0, 0}, 0};
    for (uint32_t f = 0; f < graph->n_joint; f++) {
        pgmb_job_poll_every(job, f, FACTORS_PER_POLL);
        pgmb_factor *factor = &graph->model.factors[f];
        graph->has_zero[f] = pgmb_write_logs(factor, logs);
        shift_to_zero(&out, logs, factor->n_entries);
        factor->table = logs;
        factor->is_log = true;
        logs += factor->n_entries;
    }
    add_to_constant(job, graph, out);
}

pgmb_log_graph pgmb_log_graph_of(pgmb_job *job, pgmb_reduction reduction)
{
    pgmb_log_graph graph = pgmb_outline_graph(job, reduction);
    pgmb_take_logs(job, &graph);
    return graph;
}

void pgmb_lift_assignment(const pgmb_log_graph *graph, const uint32_t *assignment, uint32_t *lifted)
{
    for (uint32_t v = 0; v < graph->reduction.model.n_variables; v++)
        lifted[v] = graph->renamed[v] == PGMB_NONE ? 0 : assignment[graph->renamed[v]];
    pgmb_restore_states(&graph->reduction, lifted);
}

pgmb_real_rows pgmb_lift_values(pgmb_job *job, const pgmb_log_graph *graph, const double *values,
                                double only, double removed)
{
    const pgmb_reduction *reduction = &graph->reduction;
    uint32_t n = reduction->model.n_variables;
    const size_t *offsets = pgmb_state_offsets(job, &job->workspace->answers, reduction->source);
    double *lifted = pgmb_fill(PGMB_KEPT(job, double, offsets[n]), offsets[n], removed);
    for (uint32_t v = 0; v < n; v++) {
        const uint32_t *states = pgmb_states_left(reduction, v);
        for (uint32_t i = 0; i < reduction->model.cardinalities[v]; i++)
            lifted[offsets[v] + states[i]] = graph->renamed[v] == PGMB_NONE ? only : *values++;
    }
    return (pgmb_real_rows){lifted, offsets, n};
}
