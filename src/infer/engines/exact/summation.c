#include "infer/engines/exact/summation.h"

#include "base/sum.h"
#include "infer/contract/exact.h"
#include "infer/core/attempt.h"
#include "infer/core/indexing.h"
#include "infer/engines/exact/map.h"
#include "infer/engines/exact/tasks.h"
#include "infer/reduce/barren.h"
#include "infer/reduce/components.h"

static const double TICKS_PER_FACTOR = 1500; /* of planning and setting up */
static const double TICKS_PER_ENTRY = 30;    /* of a border's table */
/* One component may take this share of what is left of an allowance. */
static const double SHARE_OF_COMPONENT = 0.25;

pgmb_mixed_model pgmb_mixed_model_of(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence)
{
    pgmb_indices query = pgmb_query_variables(job, model);
    pgmb_mixed_model mixed = {pgmb_without_barren(job, model, evidence, query), evidence,
                              PGMB_SCRATCH(job, bool, model->n_variables)};
    const uint32_t *fixed = pgmb_fixed_states(job, &mixed.model, evidence);
    for (uint32_t v = 0; v < model->n_variables; v++)
        mixed.is_hidden[v] = fixed[v] == PGMB_NONE;
    for (size_t i = 0; i < query.count; i++)
        mixed.is_hidden[query.values[i]] = false;
    return mixed;
}

/* One component of hidden variables, with its factors. */
typedef struct component {
    pgmb_submodel part;
    uint32_t *border;
    uint32_t arity;
    double n_entries;
    double *table; /* of logs, relative to their sum */
    double log_sum;
} component;

static component component_of(pgmb_job *job, const pgmb_extractor *extractor, const bool *is_hidden,
                              pgmb_indices factors)
{
    component c = {.part = pgmb_extract(job, extractor, factors)};
    c.border = PGMB_SCRATCH(job, uint32_t, c.part.model.n_variables);
    for (uint32_t v = 0; v < c.part.model.n_variables; v++)
        if (extractor->fixed[c.part.variables[v]] == PGMB_NONE && !is_hidden[c.part.variables[v]])
            c.border[c.arity++] = v;
    c.n_entries = pgmb_scope_entries(c.part.model.cardinalities, (pgmb_indices){c.border, c.arity});
    return c;
}

double pgmb_border_entries(pgmb_job *job, const pgmb_mixed_model *mixed)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_extractor extractor = pgmb_extractor_of(job, &mixed->model, mixed->evidence);
    pgmb_index_rows factors = pgmb_components_of(job, &mixed->model, mixed->is_hidden).factors;
    double entries = 0;
    for (size_t i = 0; i < factors.n_rows; i++)
        if (pgmb_row(factors, i).count > 0)
            entries +=
                component_of(job, &extractor, mixed->is_hidden, pgmb_row(factors, i)).n_entries;
    pgmb_job_rewind(job, mark);
    return entries;
}

static void sum_component(pgmb_job *job, void *context)
{
    component *c = context;
    pgmb_index_rows scopes = {c->border, (size_t[]){0, c->arity}, 1};
    c->log_sum =
        pgmb_exact_beliefs(job, &c->part.model, c->part.evidence, PGMB_LOG_SUMS, scopes, c->table);
}

/* Which components to sum, and how. */
typedef struct terms {
    double most_entries;
    pgmb_allowance *allowance;
    bool only_plans; /* and takes each sum as a table of ones */
} terms;

static bool try_summing(pgmb_job *job, component *c, terms how)
{
    if (c->n_entries > how.most_entries)
        return false;
    pgmb_job_poll(job);
    c->table = PGMB_SCRATCH(job, double, (size_t)c->n_entries);
    if (how.only_plans) {
        pgmb_run_until_planned(job, sum_component, c);
        pgmb_fill(c->table, (size_t)c->n_entries, 0);
        return true;
    }
    if (!how.allowance) {
        sum_component(job, c);
        return true;
    }
    pgmb_allowance share = pgmb_allowance_share(how.allowance, SHARE_OF_COMPONENT);
    pgmb_allowance_spend(
        job, &share, TICKS_PER_FACTOR * c->part.model.n_factors + TICKS_PER_ENTRY * c->n_entries);
    return pgmb_allowance_try(job, &share, sum_component, c);
}

static pgmb_factor factor_of(const component *c)
{
    for (uint32_t axis = 0; axis < c->arity; axis++)
        c->border[axis] = c->part.variables[c->border[axis]];
    return (pgmb_factor){c->border, c->table, (size_t)c->n_entries, c->arity, .is_log = true};
}

/* Hidden variables that are in no factor any more have been summed, or are counted here. */
static void retire_variables(const pgmb_components *components, const bool *is_summed,
                             pgmb_mixed_model *rest, pgmb_sum *log_scale)
{
    for (uint32_t v = 0; v < rest->model.n_variables; v++) {
        if (!rest->is_hidden[v])
            continue;
        uint32_t root = components->of_variable[v];
        bool is_alone = pgmb_row(components->factors, root).count == 0;
        if (is_alone)
            pgmb_sum_add(log_scale, log(rest->model.cardinalities[v]));
        if (is_alone || is_summed[root]) {
            rest->model.cardinalities[v] = 1;
            rest->is_hidden[v] = false;
        }
    }
}

static pgmb_mixed_model sum_out(pgmb_job *job, const pgmb_mixed_model *mixed, terms how)
{
    const pgmb_model *model = &mixed->model;
    uint32_t n = model->n_variables;
    pgmb_factor *factors = PGMB_SCRATCH(job, pgmb_factor, (size_t)model->n_factors + 1);
    pgmb_mixed_model rest = {{n, 0, PGMB_COPY(job, model->cardinalities, n), .factors = factors},
                             mixed->evidence,
                             PGMB_COPY(job, mixed->is_hidden, n)};
    pgmb_extractor extractor = pgmb_extractor_of(job, model, mixed->evidence);
    pgmb_components components = pgmb_components_of(job, model, mixed->is_hidden);
    bool *is_summed = PGMB_ZEROED(job, bool, n);
    pgmb_sum log_scale = {0, 0};
    for (uint32_t root = 0; root < n; root++) {
        if (pgmb_row(components.factors, root).count == 0)
            continue;
        component c =
            component_of(job, &extractor, mixed->is_hidden, pgmb_row(components.factors, root));
        is_summed[root] = try_summing(job, &c, how);
        if (is_summed[root]) {
            factors[rest.model.n_factors++] = factor_of(&c);
            pgmb_sum_add(&log_scale, c.log_sum);
        }
    }
    for (uint32_t f = 0; f < model->n_factors; f++)
        if (components.of_factor[f] == PGMB_NONE || !is_summed[components.of_factor[f]])
            factors[rest.model.n_factors++] = model->factors[f];
    retire_variables(&components, is_summed, &rest, &log_scale);
    double constant = pgmb_sum_value(log_scale);
    factors[rest.model.n_factors++] =
        (pgmb_factor){.table = PGMB_COPY(job, &constant, 1), .n_entries = 1, .is_log = true};
    return rest;
}

pgmb_mixed_model pgmb_sum_out(pgmb_job *job, const pgmb_mixed_model *mixed, double most_entries,
                              pgmb_allowance *allowance)
{
    return sum_out(job, mixed, (terms){most_entries, allowance, false});
}

/* Refuses before any component is summed, since one that fits can still take seconds. */
static void require_room_for_borders(pgmb_job *job, const pgmb_mixed_model *mixed)
{
    double entries = pgmb_border_entries(job, mixed);
    if (entries * sizeof(double) > (double)job->request->memory_bytes)
        pgmb_job_note_effort(job, entries, entries * sizeof(double), 0);
    pgmb_require_room(job, "summing out all but the query", entries * sizeof(double));
}

double pgmb_mmap_by_summing(pgmb_job *job, const pgmb_mixed_model *mixed, uint32_t *assignment)
{
    require_room_for_borders(job, mixed);
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_mixed_model rest = pgmb_sum_out(job, mixed, INFINITY, NULL);
    double log_value = pgmb_exact_map(job, &rest.model, rest.evidence, assignment);
    pgmb_job_rewind(job, mark);
    return log_value;
}

static void maximise(pgmb_job *job, void *context)
{
    const pgmb_reduction *rest = context;
    pgmb_contract_map(job, rest, PGMB_SCRATCH(job, uint32_t, rest->model.n_variables));
}

/* Without the sums' values no state can be ruled out, so the maximum may prove cheaper. */
void pgmb_predict_mmap(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence)
{
    pgmb_mixed_model mixed = pgmb_mixed_model_of(job, model, evidence);
    require_room_for_borders(job, &mixed);
    pgmb_mixed_model rest = sum_out(job, &mixed, (terms){INFINITY, .only_plans = true});
    pgmb_reduction reduced =
        pgmb_simplify(job, &rest.model, (pgmb_simplification){evidence, .first_whole = 0});
    pgmb_run_until_planned(job, maximise, &reduced);
}
