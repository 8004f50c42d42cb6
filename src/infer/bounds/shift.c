#include "infer/bounds/shift.h"

#include "base/array.h"

#include <string.h>

/* Relative to a value: far more than its rounding errors, so that no tie is lost. */
#define MARGIN 1e-10

enum {
    HAS_EARLIER = 1,
    HAS_LATER = 2,
    ENTRIES_PER_POLL = 1 << 20
};

static uint8_t *find_neighbours(pgmb_job *job, const pgmb_log_graph *graph)
{
    uint8_t *neighbours = PGMB_SCRATCH(job, uint8_t, graph->first_edges[graph->n_joint]);
    pgmb_arena_mark mark = pgmb_job_mark(job);
    uint8_t *n_seen = PGMB_ZEROED(job, uint8_t, graph->n_joint);
    for (uint32_t i = 0; i < graph->model.n_variables; i++) {
        pgmb_indices edges = pgmb_row(graph->edges_of_variable, graph->order[i]);
        for (size_t j = 0; j < edges.count; j++) {
            uint32_t f = graph->edges[edges.values[j]].factor;
            uint32_t rank = n_seen[f]++;
            neighbours[edges.values[j]] = rank > 0 ? HAS_EARLIER : 0;
            if (rank + 1 < graph->model.factors[f].arity)
                neighbours[edges.values[j]] |= HAS_LATER;
        }
    }
    pgmb_job_rewind(job, mark);
    return neighbours;
}

pgmb_shifting pgmb_shifting_of(pgmb_job *job, const pgmb_log_graph *graph)
{
    pgmb_shifting s = {.messenger = pgmb_messenger_of(job, graph),
                       .shifts = PGMB_ZEROED(job, double, graph->n_messages),
                       .totals = PGMB_SCRATCH(job, double, graph->n_states),
                       .state_bounds = PGMB_SCRATCH(job, double, graph->n_states),
                       .peaks = PGMB_ZEROED(job, double, graph->model.n_variables),
                       .neighbours = find_neighbours(job, graph)};
    memcpy(s.totals, graph->unary, graph->n_states * sizeof *s.totals);
    memcpy(s.state_bounds, graph->unary, graph->n_states * sizeof *s.state_bounds);
    return s;
}

/* Shifts all that it can from a factor to one of its variables. */
static void collect(pgmb_shifting *s, pgmb_factor_edge edge, uint32_t cardinality)
{
    const pgmb_log_graph *graph = s->messenger.graph;
    const pgmb_factor_edge *first = graph->edges + graph->first_edges[edge.factor];
    const pgmb_factor_edge *end = graph->edges + graph->first_edges[edge.factor + 1];
    for (size_t i = 0; i < end->message - first->message; i++)
        s->messenger.in[i] = -s->shifts[first->message + i];
    const double *maxima = pgmb_send_maximum(&s->messenger, edge.factor, edge.axis);
    for (uint32_t state = 0; state < cardinality; state++)
        s->shifts[edge.message + state] = maxima[state];
}

/* Collects from the factors that the sweep has changed, and shares the result among those that it
 * has yet to finish. Returns a bound on the sum of the magnitudes that were rounded. */
static double visit(pgmb_shifting *s, uint32_t variable, unsigned behind, unsigned ahead)
{
    const pgmb_log_graph *graph = s->messenger.graph;
    pgmb_indices edges = pgmb_row(graph->edges_of_variable, variable);
    uint32_t cardinality = graph->model.cardinalities[variable];
    size_t first_state = graph->state_offsets[variable];
    double *totals = s->totals + first_state;
    memcpy(totals, graph->unary + first_state, cardinality * sizeof *totals);
    size_t n_behind = 0;
    size_t n_ahead = 0;
    double magnitude = 0;
    for (size_t i = 0; i < edges.count; i++) {
        pgmb_factor_edge edge = graph->edges[edges.values[i]];
        if (s->neighbours[edges.values[i]] & behind) {
            collect(s, edge, cardinality);
            n_behind++;
        }
        n_ahead += (s->neighbours[edges.values[i]] & ahead) != 0;
        double largest = 0;
        for (uint32_t state = 0; state < cardinality; state++) {
            totals[state] += s->shifts[edge.message + state];
            largest = PGMB_MAX(largest, fabs(s->shifts[edge.message + state]));
        }
        magnitude += largest * (double)(edges.count + graph->model.factors[edge.factor].arity);
    }

    double peak = pgmb_largest(totals, cardinality);
    pgmb_sum_add(&s->bound, -s->peaks[variable]);
    double others = pgmb_sum_value(s->bound);
    pgmb_sum_add(&s->bound, peak);
    s->peaks[variable] = peak;

    double share = 1 / (double)PGMB_MAX(PGMB_MAX(n_behind, n_ahead), 1);
    double *gifts = s->messenger.out;
    for (uint32_t state = 0; state < cardinality; state++) {
        double *bound = &s->state_bounds[first_state + state];
        *bound = PGMB_MIN(*bound, others + totals[state]);
        gifts[state] = share * (totals[state] - peak);
        totals[state] -= (double)n_ahead * gifts[state];
    }
    for (size_t i = 0; i < edges.count; i++)
        if (s->neighbours[edges.values[i]] & ahead)
            for (uint32_t state = 0; state < cardinality; state++)
                s->shifts[graph->edges[edges.values[i]].message + state] -= gifts[state];
    return magnitude + fabs(peak) * (double)(edges.count + 1);
}

double pgmb_shift(pgmb_job *job, pgmb_shifting *s)
{
    const pgmb_log_graph *graph = s->messenger.graph;
    uint32_t n = graph->model.n_variables;
    size_t per_poll = 1 + (size_t)(ENTRIES_PER_POLL * (double)n / (graph->sweep_work + 1));
    double before = pgmb_sum_value(s->bound);
    double magnitude = 0;
    for (size_t step = 0, next_poll = 0; step < 2 * (size_t)n; step++) {
        if (step == next_poll) {
            pgmb_job_poll(job);
            next_poll += per_poll;
        }
        if (step < n)
            magnitude += visit(s, graph->order[step], HAS_EARLIER, HAS_LATER);
        else
            magnitude += visit(s, graph->order[2 * (size_t)n - 1 - step], HAS_LATER, HAS_EARLIER);
    }
    /* Totals are summed afresh at each visit, so errors do not build up from sweep to sweep. */
    s->rounding = fmax(s->rounding, PGMB_ROUNDING * magnitude);
    s->n_sweeps += 2;
    return before - pgmb_sum_value(s->bound);
}

static const double *shifted_table(pgmb_job *job, const pgmb_shifting *s, uint32_t f)
{
    const pgmb_log_graph *graph = s->messenger.graph;
    const pgmb_factor *factor = &graph->model.factors[f];
    double *table = PGMB_SCRATCH(job, double, factor->n_entries);
    size_t filled = 1;
    table[0] = 0;
    for (uint32_t axis = factor->arity; axis-- > 0;) {
        const double *shifts = s->shifts + pgmb_message_offset(graph, f, axis);
        size_t cardinality = graph->model.cardinalities[factor->scope[axis]];
        for (size_t state = cardinality; state-- > 0;)
            for (size_t i = 0; i < filled; i++)
                table[state * filled + i] = table[i] - shifts[state];
        filled *= cardinality;
    }
    for (size_t i = 0; i < filled; i++)
        table[i] += factor->table[i];
    return table;
}

bool *pgmb_states_below(pgmb_job *job, const pgmb_shifting *s, double log_value)
{
    const pgmb_log_graph *graph = s->messenger.graph;
    double least = log_value - (s->rounding + graph->log_rounding) - MARGIN * fabs(log_value);
    bool *is_below = PGMB_SCRATCH(job, bool, graph->n_states);
    for (size_t i = 0; i < graph->n_states; i++)
        is_below[i] = s->state_bounds[i] < least;
    return is_below;
}

pgmb_log_graph pgmb_shifted_graph(pgmb_job *job, const pgmb_shifting *s, double log_value)
{
    const pgmb_log_graph *graph = s->messenger.graph;
    pgmb_model *shifted = PGMB_SCRATCH(job, pgmb_model, 1);
    *shifted = graph->model;
    shifted->factors = PGMB_SCRATCH(job, pgmb_factor, shifted->n_factors);
    for (uint32_t f = 0; f < shifted->n_factors; f++) {
        shifted->factors[f] = graph->model.factors[f];
        shifted->factors[f].table = f < graph->n_joint
                                        ? shifted_table(job, s, f)
                                        : s->totals + graph->state_offsets[f - graph->n_joint];
    }
    pgmb_simplification how = {.ruled_out = pgmb_states_below(job, s, log_value),
                               .first_whole = PGMB_NONE};
    pgmb_log_graph rest = pgmb_log_graph_of(job, pgmb_simplify(job, shifted, how));
    rest.log_rounding += s->rounding;
    return rest;
}
