#include "infer/bounds/meanfield.h"

#include "base/sum.h"
#include "infer/contract/exact.h"

#include <string.h>

/* Sweeps stop when none moves a probability by more than this. */
#define TOLERANCE 1e-3
/* Taken off a bound for each unit of its terms' sizes: the exact engine's promise, and far more
 * than the rounding here. */
#define MARGIN 1e-9
/* What a sweep costs, for each entry that it reads and for each edge. */
#define ENTRY_TICKS 2.0
#define EDGE_TICKS 20.0

enum {
    MOST_SWEEPS = 50,
    FACTORS_PER_POLL = 1024
};

/* Taking the mean of a factor's logs over some of its variables. */
typedef struct averaging {
    const pgmb_log_graph *graph;
    const double *field;
    const pgmb_factor *factor;
    uint64_t kept; /* a bit for each axis that is not averaged over */
} averaging;

/* Adds the mean of the entries from `entry` on, times `weight`, to `means` from `place` on; both
 * count the earlier axes alone. A zero counts however small its weight has become. */
static void add_means(const averaging *a, uint32_t axis, size_t entry, size_t place, double weight,
                      double *means)
{
    if (axis == a->factor->arity) {
        double value = a->factor->table[entry];
        means[place] += value == -INFINITY ? value : weight * value;
        return;
    }
    uint32_t variable = a->factor->scope[axis];
    uint32_t cardinality = a->graph->model.cardinalities[variable];
    const double *chances = a->field + a->graph->state_offsets[variable];
    for (uint32_t state = 0; state < cardinality; state++) {
        size_t next = entry * cardinality + state;
        if (a->kept >> axis & 1)
            add_means(a, axis + 1, next, place * cardinality + state, weight, means);
        else if (chances[state] > 0)
            add_means(a, axis + 1, next, place, weight * chances[state], means);
    }
}

/* Returns the most that a probability moved. A variable with no possible state stays as it is. */
static double update_variable(const pgmb_log_graph *graph, uint32_t variable, double *logs,
                              double *field)
{
    uint32_t cardinality = graph->model.cardinalities[variable];
    memcpy(logs, graph->unary + graph->state_offsets[variable], cardinality * sizeof *logs);
    pgmb_indices edges = pgmb_row(graph->edges_of_variable, variable);
    for (size_t i = 0; i < edges.count; i++) {
        pgmb_factor_edge edge = graph->edges[edges.values[i]];
        averaging a = {graph, field, &graph->model.factors[edge.factor], (uint64_t)1 << edge.axis};
        add_means(&a, 0, 0, 0, 1, logs);
    }
    if (pgmb_remove_peak(logs, cardinality) == -INFINITY)
        return 0;
    for (uint32_t state = 0; state < cardinality; state++)
        logs[state] = exp(logs[state]);
    pgmb_normalise(logs, cardinality);
    double *chances = field + graph->state_offsets[variable];
    double change = 0;
    for (uint32_t state = 0; state < cardinality; state++) {
        change = PGMB_MAX(change, fabs(logs[state] - chances[state]));
        chances[state] = logs[state];
    }
    return change;
}

/* A sum of terms, and of their sizes. */
typedef struct terms {
    pgmb_sum total;
    double size;
} terms;

static void add_term(terms *t, double term)
{
    pgmb_sum_add(&t->total, term);
    t->size += fabs(term);
}

static void add_entropy(terms *t, const pgmb_log_graph *graph, const double *field,
                        uint32_t variable)
{
    for (size_t i = graph->state_offsets[variable]; i < graph->state_offsets[variable + 1]; i++)
        if (field[i] > 0)
            add_term(t, -field[i] * log(field[i]));
}

static double proven_bound(const pgmb_log_graph *graph, terms t)
{
    add_term(&t, graph->log_constant);
    return pgmb_sum_value(t.total) - MARGIN * (1 + t.size) - graph->log_rounding -
           graph->log_raised;
}

static double bound_of_field(pgmb_job *job, const pgmb_log_graph *graph, const double *field)
{
    terms t = {{0, 0}, 0};
    for (uint32_t f = 0; f < graph->model.n_factors; f++) {
        pgmb_job_poll_every(job, f, FACTORS_PER_POLL);
        double mean = 0;
        add_means(&(averaging){graph, field, &graph->model.factors[f], 0}, 0, 0, 0, 1, &mean);
        add_term(&t, mean);
    }
    for (uint32_t v = 0; v < graph->model.n_variables; v++)
        add_entropy(&t, graph, field, v);
    return proven_bound(graph, t);
}

double pgmb_mean_field(pgmb_job *job, const pgmb_log_graph *graph, pgmb_allowance *allowance,
                       double *field)
{
    uint32_t n = graph->model.n_variables;
    double *logs = PGMB_SCRATCH(job, double, graph->most_states);
    double ticks =
        ENTRY_TICKS * graph->sweep_work + EDGE_TICKS * graph->first_edges[graph->n_joint];
    double change = INFINITY;
    for (int sweep = 0; sweep < MOST_SWEEPS && change > TOLERANCE; sweep++) {
        change = 0;
        for (uint32_t v = 0; v < n; v++) {
            if (!pgmb_allowance_spend(job, allowance, ticks / n))
                return bound_of_field(job, graph, field);
            change = fmax(change, update_variable(graph, v, logs, field));
        }
    }
    return bound_of_field(job, graph, field);
}

/* The factor's mean over the variables that are cut, as a table of the others. */
static pgmb_factor cut_factor(pgmb_job *job, averaging a, const bool *is_cut)
{
    uint32_t *scope = PGMB_SCRATCH(job, uint32_t, a.factor->arity);
    pgmb_factor rest = {.scope = scope, .n_entries = 1, .is_log = true};
    for (uint32_t axis = 0; axis < a.factor->arity; axis++) {
        uint32_t variable = a.factor->scope[axis];
        if (is_cut[variable])
            continue;
        a.kept |= (uint64_t)1 << axis;
        scope[rest.arity++] = variable;
        rest.n_entries *= a.graph->model.cardinalities[variable];
    }
    double *means = PGMB_ZEROED(job, double, rest.n_entries);
    add_means(&a, 0, 0, 0, 1, means);
    rest.table = means;
    return rest;
}

double pgmb_cut_mean_field(pgmb_job *job, const pgmb_log_graph *graph, const bool *is_cut,
                           const double *field)
{
    const pgmb_model *whole = &graph->model;
    pgmb_model rest = {.n_variables = whole->n_variables,
                       .cardinalities = PGMB_SCRATCH(job, uint32_t, whole->n_variables),
                       .factors = PGMB_SCRATCH(job, pgmb_factor, whole->n_factors)};
    terms t = {{0, 0}, 0};
    for (uint32_t v = 0; v < whole->n_variables; v++) {
        rest.cardinalities[v] = is_cut[v] ? 1 : whole->cardinalities[v];
        if (is_cut[v])
            add_entropy(&t, graph, field, v);
    }
    for (uint32_t f = 0; f < whole->n_factors; f++) {
        averaging a = {graph, field, &whole->factors[f], 0};
        rest.factors[rest.n_factors++] = cut_factor(job, a, is_cut);
    }
    add_term(&t, pgmb_exact_log_z(job, &rest, (pgmb_evidence){0}));
    return proven_bound(graph, t);
}
