#include "infer/bounds/costs/convert.h"

#include "base/sum.h"
#include "infer/core/attempt.h"
#include "infer/kernels/logs.h"

#include <float.h>

enum {
    /* Costs stay below 2^this, which leaves room to add several of them exactly. */
    COST_BITS = 49,
    /* No finer, where all costs are tiny or zero. */
    MOST_SCALE_BITS = 60,

    /* What a search takes in all, with its copies of the network. */
    BYTES_PER_ENTRY = 12 * sizeof(double),
    BYTES_PER_AXIS = 640
};

/* Bounds the relative error of a logarithm and a subtraction. */
static const double ROUNDING = 0x1p-51;

/* Totals over the factors. */
typedef struct extent {
    pgmb_sum peak;
    double magnitude; /* of the peaks */
    double range;     /* from each peak down to the least finite log */
} extent;

static void require_room(pgmb_job *job, const pgmb_model *model)
{
    double n_entries = 0;
    double n_axes = model->n_variables;
    for (uint32_t v = 0; v < model->n_variables; v++)
        n_entries += model->cardinalities[v];
    for (uint32_t f = 0; f < model->n_factors; f++) {
        n_entries += (double)model->factors[f].n_entries;
        n_axes += model->factors[f].arity;
    }
    pgmb_require_room(job, "a search", n_entries * BYTES_PER_ENTRY + n_axes * BYTES_PER_AXIS);
    if (n_entries + n_axes >= PGMB_NONE / 2)
        pgmb_job_fail(job, PGMB_TOO_LARGE, "the model has too many entries for a search");
}

/* Returns the factor's distances below its peak, not yet scaled. */
static double *distances_of(pgmb_job *job, const pgmb_factor *factor, extent *total)
{
    double *costs = PGMB_SCRATCH(job, double, factor->n_entries);
    pgmb_write_logs(factor, costs);
    double peak = pgmb_largest(costs, factor->n_entries);
    if (peak == -INFINITY)
        pgmb_fail_impossible(job);
    double range = 0;
    for (size_t i = 0; i < factor->n_entries; i++) {
        bool is_zero = costs[i] == -INFINITY;
        costs[i] = peak - costs[i];
        range = is_zero ? range : PGMB_MAX(range, costs[i]);
    }
    pgmb_sum_add(&total->peak, peak);
    total->magnitude += fabs(peak);
    total->range += range;
    return costs;
}

static pgmb_cost_scale scale_for(pgmb_job *job, extent total, double least_log_value)
{
    double peak = pgmb_sum_value(total.peak);
    if (!isfinite(peak) || !isfinite(total.range + total.magnitude))
        pgmb_job_fail(job, PGMB_TOO_LARGE, "the logs are too large for a search");
    double range = fmax(0, fmin(total.range, peak - least_log_value));
    double rounding = ROUNDING * (total.magnitude + range);
    range = range * (1 + sqrt(DBL_EPSILON)) + 2 * rounding;
    int bits = range > 0 ? COST_BITS - 1 - ilogb(range) : MOST_SCALE_BITS;
    double scale = ldexp(1, PGMB_MIN(bits, MOST_SCALE_BITS));
    return (pgmb_cost_scale){peak, scale, rounding, .limit = floor(range * scale) + 1};
}

/* Returns the union of the bits of the finite costs. */
static uint64_t round_costs(double *costs, size_t count, const pgmb_cost_scale *scale)
{
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++) {
        double scaled = costs[i] * scale->scale;
        int64_t whole = scaled < scale->limit ? (int64_t)scaled : 0;
        bits |= (uint64_t)whole;
        costs[i] = scaled < scale->limit ? (double)whole : INFINITY;
    }
    return bits;
}

static void add_factor(pgmb_cost_network *network, const pgmb_factor *factor, double *costs)
{
    if (factor->arity > 1) {
        network->tables[network->n_tables++] = (pgmb_cost_table){
            (uint32_t *)factor->scope, costs, factor->n_entries, .arity = factor->arity};
    } else if (factor->arity == 1) {
        double *unary = network->unary + network->first_state[factor->scope[0]];
        for (size_t i = 0; i < factor->n_entries; i++)
            unary[i] += costs[i];
    }
}

pgmb_cost_network *pgmb_network_of(pgmb_job *job, const pgmb_model *model, double least_log_value,
                                   pgmb_cost_scale *scale)
{
    require_room(job, model);
    double **costs = PGMB_SCRATCH(job, double *, model->n_factors);
    extent total = {0};
    for (uint32_t f = 0; f < model->n_factors; f++) {
        pgmb_poll_at(job, f);
        costs[f] = distances_of(job, &model->factors[f], &total);
    }
    *scale = scale_for(job, total, least_log_value);

    pgmb_cost_network *network = PGMB_SCRATCH(job, pgmb_cost_network, 1);
    *network = (pgmb_cost_network){model->n_variables, .cardinalities = model->cardinalities,
                                   .tables = PGMB_SCRATCH(job, pgmb_cost_table, model->n_factors)};
    pgmb_number_states(job, network);
    uint64_t bits = 0;
    for (uint32_t f = 0; f < model->n_factors; f++) {
        bits |= round_costs(costs[f], model->factors[f].n_entries, scale);
        add_factor(network, &model->factors[f], costs[f]);
    }
    scale->granule = bits ? (double)(bits & -bits) : 1;
    return network;
}

pgmb_model pgmb_outline_of_network(pgmb_job *job, const pgmb_cost_network *network)
{
    uint32_t n = network->n_variables;
    pgmb_model model = {.n_variables = n,
                        .cardinalities = network->cardinalities,
                        .factors = PGMB_SCRATCH(job, pgmb_factor, (size_t)network->n_tables + n)};
    for (uint32_t t = 0; t < network->n_tables; t++) {
        const pgmb_cost_table *table = &network->tables[t];
        model.factors[model.n_factors++] = (pgmb_factor){
            table->scope, table->costs, table->n_entries, table->arity, .is_log = true};
    }
    uint32_t *scopes = pgmb_all_indices(job, n);
    for (uint32_t v = 0; v < n; v++) {
        model.factors[model.n_factors++] =
            (pgmb_factor){&scopes[v], network->unary + network->first_state[v],
                          network->cardinalities[v], 1, .is_log = true};
    }
    return model;
}

pgmb_model pgmb_model_of_network(pgmb_job *job, const pgmb_cost_network *network, double scale)
{
    pgmb_model model = pgmb_outline_of_network(job, network);
    double step = -1 / scale;
    for (pgmb_factor *factor = model.factors; factor < model.factors + model.n_factors; factor++) {
        double *logs = PGMB_SCRATCH(job, double, factor->n_entries);
        for (size_t i = 0; i < factor->n_entries; i++)
            logs[i] = step * factor->table[i];
        factor->table = logs;
    }
    return model;
}
