/* Marginal MAP: the query's best states, with the other variables summed out.
 *
 * Sums and maxima do not commute, so all the sums come first. The hidden variables (neither queried
 * nor fixed) fall into connected components, and summing one out leaves a table over just the query
 * variables next to it. What remains is an ordinary MAP problem. */
#include "base/sum.h"
#include "infer/exact.h"
#include "infer/support.h"
#include "infer/tasks.h"

typedef struct summation {
    const pgmb_model *model;
    const uint32_t *fixed; /* per variable */
    const bool *is_hidden; /* per variable */
    uint32_t *local;       /* per variable: its index in the component at hand, or PGMB_NONE */
    pgmb_sum log_scale;    /* taken out of the tables */
} summation;

/* The factors of one component, as a model with its own numbering of their variables. */
typedef struct component {
    pgmb_model model;
    uint32_t *variables; /* their indices in the whole model */
    pgmb_evidence evidence;
    pgmb_indices border; /* those of the query */
} component;

static uint32_t find_root(uint32_t *parents, uint32_t variable)
{
    while (parents[variable] != variable) {
        parents[variable] = parents[parents[variable]];
        variable = parents[variable];
    }
    return variable;
}

/* Per factor, a variable that stands for its component; PGMB_NONE if it has no hidden variable. */
static uint32_t *find_components(pgmb_job *job, const summation *sums)
{
    const pgmb_model *model = sums->model;
    uint32_t *parents = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    for (uint32_t v = 0; v < model->n_variables; v++)
        parents[v] = v;

    uint32_t *roots = pgmb_unset_indices(job, model->n_factors);
    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *factor = &model->factors[f];
        for (uint32_t i = 0; i < factor->arity; i++) {
            if (!sums->is_hidden[factor->scope[i]])
                continue;
            uint32_t root = find_root(parents, factor->scope[i]);
            if (roots[f] == PGMB_NONE)
                roots[f] = root;
            parents[root] = roots[f];
        }
    }
    for (uint32_t f = 0; f < model->n_factors; f++)
        if (roots[f] != PGMB_NONE)
            roots[f] = find_root(parents, roots[f]);
    return roots;
}

static void find_border(pgmb_job *job, const summation *sums, component *part)
{
    pgmb_observation *observations = PGMB_SCRATCH(job, pgmb_observation, part->model.n_variables);
    uint32_t *border = PGMB_SCRATCH(job, uint32_t, part->model.n_variables);
    part->evidence = (pgmb_evidence){observations, 0};
    part->border = (pgmb_indices){border, 0};
    for (uint32_t v = 0; v < part->model.n_variables; v++) {
        uint32_t variable = part->variables[v];
        if (sums->fixed[variable] != PGMB_NONE)
            observations[part->evidence.count++] = (pgmb_observation){v, sums->fixed[variable]};
        else if (!sums->is_hidden[variable])
            border[part->border.count++] = v;
    }
}

static component extract_component(pgmb_job *job, summation *sums, pgmb_indices factors)
{
    size_t n_slots = 0;
    for (size_t i = 0; i < factors.count; i++)
        n_slots += sums->model->factors[factors.values[i]].arity;
    uint32_t *scope = PGMB_SCRATCH(job, uint32_t, n_slots);
    component part = {.variables = PGMB_SCRATCH(job, uint32_t, n_slots)};
    part.model.cardinalities = PGMB_SCRATCH(job, uint32_t, n_slots);
    part.model.factors = PGMB_SCRATCH(job, pgmb_factor, factors.count);

    for (size_t i = 0; i < factors.count; i++) {
        pgmb_factor factor = sums->model->factors[factors.values[i]];
        for (uint32_t axis = 0; axis < factor.arity; axis++) {
            uint32_t variable = factor.scope[axis];
            if (sums->local[variable] == PGMB_NONE) {
                uint32_t index = sums->local[variable] = part.model.n_variables++;
                part.variables[index] = variable;
                part.model.cardinalities[index] = sums->model->cardinalities[variable];
            }
            scope[axis] = sums->local[variable];
        }
        factor.scope = scope;
        scope += factor.arity;
        part.model.factors[part.model.n_factors++] = factor;
    }
    for (uint32_t v = 0; v < part.model.n_variables; v++)
        sums->local[part.variables[v]] = PGMB_NONE;
    find_border(job, sums, &part);
    return part;
}

static double border_entries(const component *part)
{
    return pgmb_scope_entries(part->model.cardinalities, part->border);
}

/* Refuses before any component is summed, since one that fits can still take seconds. */
static void require_room_for_borders(pgmb_job *job, summation *sums, pgmb_index_rows components)
{
    double entries = 0;
    for (size_t i = 0; i < components.n_rows; i++) {
        if (pgmb_row(components, i).count == 0)
            continue;
        pgmb_arena_mark mark = pgmb_job_mark(job);
        component part = extract_component(job, sums, pgmb_row(components, i));
        entries += border_entries(&part);
        pgmb_job_rewind(job, mark);
    }
    pgmb_require_room(job, "summing out all but the query", entries * sizeof(double));
}

/* The component's factors with its hidden variables summed out, in kept memory so that the scratch
 * memory can be reused for the next. */
static pgmb_factor sum_out(pgmb_job *job, summation *sums, pgmb_indices factors)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    component part = extract_component(job, sums, factors);
    size_t entries = (size_t)border_entries(&part);
    uint32_t arity = (uint32_t)part.border.count;
    double *table = PGMB_KEPT(job, double, entries);
    pgmb_index_rows scopes = {part.border.values, (size_t[]){0, arity}, 1};
    pgmb_sum_add(&sums->log_scale,
                 pgmb_exact_beliefs(job, &part.model, part.evidence, PGMB_LOG_SUMS, scopes, table));

    uint32_t *scope = PGMB_KEPT(job, uint32_t, arity);
    for (uint32_t axis = 0; axis < arity; axis++)
        scope[axis] = part.variables[part.border.values[axis]];
    pgmb_job_rewind(job, mark);
    return (pgmb_factor){scope, table, entries, arity, .is_log = true};
}

/* The same variables, with no hidden one left in any factor. */
static pgmb_model sum_out_hidden(pgmb_job *job, summation *sums)
{
    const pgmb_model *model = sums->model;
    pgmb_model rest = {.n_variables = model->n_variables,
                       .cardinalities = model->cardinalities,
                       .factors = PGMB_SCRATCH(job, pgmb_factor, model->n_factors)};
    const uint32_t *roots = find_components(job, sums);
    bool *is_used = PGMB_ZEROED(job, bool, model->n_variables);
    for (uint32_t f = 0; f < model->n_factors; f++) {
        if (roots[f] == PGMB_NONE)
            rest.factors[rest.n_factors++] = model->factors[f];
        for (uint32_t i = 0; i < model->factors[f].arity; i++)
            is_used[model->factors[f].scope[i]] = true;
    }

    pgmb_index_rows components =
        pgmb_group_by(job, &job->workspace->scratch, roots, model->n_factors, model->n_variables);
    require_room_for_borders(job, sums, components);
    for (uint32_t v = 0; v < model->n_variables; v++) {
        pgmb_indices factors = pgmb_row(components, v);
        if (factors.count) {
            pgmb_job_poll(job);
            rest.factors[rest.n_factors++] = sum_out(job, sums, factors);
        } else if (sums->is_hidden[v] && !is_used[v]) {
            pgmb_sum_add(&sums->log_scale, log(model->cardinalities[v]));
        }
    }
    return rest;
}

void pgmb_task_mmap(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                    pgmb_answer *answer)
{
    pgmb_indices query = pgmb_query_variables(job, model);
    const uint32_t *fixed = pgmb_fixed_states(job, model, evidence);
    bool *is_hidden = PGMB_SCRATCH(job, bool, model->n_variables);
    for (uint32_t v = 0; v < model->n_variables; v++)
        is_hidden[v] = fixed[v] == PGMB_NONE;
    for (size_t i = 0; i < query.count; i++)
        is_hidden[query.values[i]] = false;

    uint32_t *best = PGMB_KEPT(job, uint32_t, query.count);
    pgmb_arena_mark kept = pgmb_arena_tell(&job->workspace->answers);
    summation sums = {model, fixed, is_hidden,
                      .local = pgmb_unset_indices(job, model->n_variables)};
    pgmb_model rest = sum_out_hidden(job, &sums);
    uint32_t *assignment = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    pgmb_sum_add(&sums.log_scale, pgmb_exact_map(job, &rest, evidence, assignment));
    pgmb_arena_rewind(&job->workspace->answers, kept);

    for (size_t i = 0; i < query.count; i++)
        best[i] = assignment[query.values[i]];
    answer->mmap_assignment = (pgmb_indices){best, query.count};
    answer->mmap_log_value = pgmb_real_of(pgmb_sum_value(sums.log_scale));
}
