/* Marginal MAP: the query's best states, with the other variables summed out.
 *
 * Sums and maxima do not commute, so all the sums come first. The hidden variables (neither queried
 * nor fixed) fall into connected components, and summing one out leaves a table over just the query
 * variables next to it. What remains is an ordinary MAP problem. */
#include "base/sum.h"
#include "infer/contract/exact.h"
#include "infer/core/attempt.h"
#include "infer/core/indexing.h"
#include "infer/engines/exact/map.h"
#include "infer/engines/exact/tasks.h"
#include "infer/reduce/barren.h"
#include "infer/reduce/components.h"

typedef struct summation {
    pgmb_extractor extractor;
    const bool *is_hidden; /* per variable */
    pgmb_sum log_scale;    /* taken out of the tables */
    bool only_plans;       /* the sums are then tables of ones */
    uint32_t n_unsummed;   /* the first factors of what remains, which are the model's own */
} summation;

/* A component's variables that are in the query. */
static pgmb_indices border_of(pgmb_job *job, const summation *sums, const pgmb_submodel *part)
{
    uint32_t *border = PGMB_SCRATCH(job, uint32_t, part->model.n_variables);
    size_t count = 0;
    for (uint32_t v = 0; v < part->model.n_variables; v++) {
        uint32_t variable = part->variables[v];
        if (sums->extractor.fixed[variable] == PGMB_NONE && !sums->is_hidden[variable])
            border[count++] = v;
    }
    return (pgmb_indices){border, count};
}

/* Refuses before any component is summed, since one that fits can still take seconds. */
static void require_room_for_borders(pgmb_job *job, summation *sums, pgmb_index_rows components)
{
    double entries = 0;
    for (size_t i = 0; i < components.n_rows; i++) {
        if (pgmb_row(components, i).count == 0)
            continue;
        pgmb_arena_mark mark = pgmb_job_mark(job);
        pgmb_submodel part = pgmb_extract(job, &sums->extractor, pgmb_row(components, i));
        entries += pgmb_scope_entries(part.model.cardinalities, border_of(job, sums, &part));
        pgmb_job_rewind(job, mark);
    }
    if (entries * sizeof(double) > (double)job->request->memory_bytes)
        pgmb_job_note_effort(job, entries, entries * sizeof(double), 0);
    pgmb_require_room(job, "summing out all but the query", entries * sizeof(double));
}

typedef struct component_sum {
    const pgmb_submodel *part;
    pgmb_index_rows scopes;
    double *table;
    double log_scale;
} component_sum;

static void sum_component(pgmb_job *job, void *context)
{
    component_sum *sum = context;
    sum->log_scale = pgmb_exact_beliefs(job, &sum->part->model, sum->part->evidence, PGMB_LOG_SUMS,
                                        sum->scopes, sum->table);
}

/* The component's factors with its hidden variables summed out, in kept memory so that the scratch
 * memory can be reused for the next. */
static pgmb_factor sum_out(pgmb_job *job, summation *sums, pgmb_indices factors)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_submodel part = pgmb_extract(job, &sums->extractor, factors);
    pgmb_indices border = border_of(job, sums, &part);
    size_t entries = (size_t)pgmb_scope_entries(part.model.cardinalities, border);
    uint32_t arity = (uint32_t)border.count;
    double *table = PGMB_KEPT(job, double, entries);
    component_sum sum = {&part, {border.values, (size_t[]){0, arity}, 1}, .table = table};
    if (sums->only_plans) {
        pgmb_run_until_planned(job, sum_component, &sum);
        pgmb_fill(table, entries, 0);
    } else {
        sum_component(job, &sum);
    }
    pgmb_sum_add(&sums->log_scale, sum.log_scale);

    uint32_t *scope = PGMB_KEPT(job, uint32_t, arity);
    for (uint32_t axis = 0; axis < arity; axis++)
        scope[axis] = part.variables[border.values[axis]];
    pgmb_job_rewind(job, mark);
    return (pgmb_factor){scope, table, entries, arity, .is_log = true};
}

/* The same variables, with no hidden one left in any factor. */
static pgmb_model sum_out_hidden(pgmb_job *job, summation *sums)
{
    const pgmb_model *model = sums->extractor.model;
    pgmb_model rest = {.n_variables = model->n_variables,
                       .cardinalities = model->cardinalities,
                       .factors = PGMB_SCRATCH(job, pgmb_factor, model->n_factors)};
    pgmb_components components = pgmb_components_of(job, model, sums->is_hidden);
    bool *is_used = PGMB_ZEROED(job, bool, model->n_variables);
    for (uint32_t f = 0; f < model->n_factors; f++) {
        if (components.of_factor[f] == PGMB_NONE)
            rest.factors[rest.n_factors++] = model->factors[f];
        for (uint32_t i = 0; i < model->factors[f].arity; i++)
            is_used[model->factors[f].scope[i]] = true;
    }

    sums->n_unsummed = rest.n_factors;
    require_room_for_borders(job, sums, components.factors);
    for (uint32_t v = 0; v < model->n_variables; v++) {
        pgmb_indices factors = pgmb_row(components.factors, v);
        if (factors.count) {
            pgmb_job_poll(job);
            rest.factors[rest.n_factors++] = sum_out(job, sums, factors);
        } else if (sums->is_hidden[v] && !is_used[v]) {
            pgmb_sum_add(&sums->log_scale, log(model->cardinalities[v]));
        }
    }
    return rest;
}

static summation summation_of(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                              pgmb_indices query)
{
    bool *is_hidden = PGMB_SCRATCH(job, bool, model->n_variables);
    summation sums = {pgmb_extractor_of(job, model, evidence), .is_hidden = is_hidden};
    for (uint32_t v = 0; v < model->n_variables; v++)
        is_hidden[v] = sums.extractor.fixed[v] == PGMB_NONE;
    for (size_t i = 0; i < query.count; i++)
        is_hidden[query.values[i]] = false;
    return sums;
}

void pgmb_task_mmap(pgmb_job *job, const pgmb_model *whole, pgmb_evidence evidence,
                    pgmb_answer *answer)
{
    pgmb_indices query = pgmb_query_variables(job, whole);
    pgmb_model model = pgmb_without_barren(job, whole, evidence, query);
    summation sums = summation_of(job, &model, evidence, query);

    uint32_t *best = PGMB_KEPT(job, uint32_t, query.count);
    pgmb_arena_mark kept = pgmb_arena_tell(&job->workspace->answers);
    pgmb_model rest = sum_out_hidden(job, &sums);
    uint32_t *assignment = PGMB_SCRATCH(job, uint32_t, model.n_variables);
    pgmb_sum_add(&sums.log_scale, pgmb_exact_map(job, &rest, evidence, assignment));
    pgmb_arena_rewind(&job->workspace->answers, kept);

    for (size_t i = 0; i < query.count; i++)
        best[i] = assignment[query.values[i]];
    answer->mmap_assignment = (pgmb_indices){best, query.count};
    answer->mmap_log_value = pgmb_real_of(pgmb_sum_value(sums.log_scale));
}

static void maximise(pgmb_job *job, void *context)
{
    const pgmb_reduction *rest = context;
    pgmb_contract_map(job, rest, PGMB_SCRATCH(job, uint32_t, rest->model.n_variables));
}

/* Without the sums' values no state can be ruled out, so the maximum may prove cheaper. */
void pgmb_predict_mmap(pgmb_job *job, const pgmb_model *whole, pgmb_evidence evidence)
{
    pgmb_indices query = pgmb_query_variables(job, whole);
    pgmb_model model = pgmb_without_barren(job, whole, evidence, query);
    summation sums = summation_of(job, &model, evidence, query);
    sums.only_plans = true;
    pgmb_model rest = sum_out_hidden(job, &sums);
    pgmb_reduction reduced =
        pgmb_simplify(job, &rest, (pgmb_simplification){evidence, .first_whole = sums.n_unsummed});
    pgmb_run_until_planned(job, maximise, &reduced);
}
