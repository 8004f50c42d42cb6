/* The marginals of many variables, where some are barren.
 *
 * The *core* is what the evidence depends on. A barren variable's marginal depends only on its
 * ancestors and the core, but a tree for all of them at once joins the parents of every barren
 * leaf, and may be far wider. Where that is so, the core is solved once, and then the leaves in
 * groups, each with just its ancestors and the components of the core that they touch. */
#include "infer/contract/exact.h"
#include "infer/core/indexing.h"
#include "infer/plan/order.h"
#include "infer/plan/plan.h"
#include "infer/reduce/barren.h"
#include "infer/reduce/components.h"
#include "infer/reduce/simplify.h"

#include <string.h>

/* Costs are rough, so a group is split only if its halves promise this share of its cost. */
static const double WORTH_SPLITTING = 0.5;
/* A model that costs less is solved in about the time of finding a better way. */
static const double CHEAP = 0x1p20;

typedef struct grouping {
    pgmb_barren barren;
    pgmb_extractor extractor;
    pgmb_components core;
    uint32_t *leaves; /* the barren variables that are no other's parent */
    uint32_t n_leaves;
    uint32_t *group_ends; /* per leaf that starts a group */

    /* For gathering a group's factors. */
    bool *is_gathered; /* per barren variable, and per variable that stands for a component */
    uint32_t *gathered;
    uint32_t *factors;
} grouping;

static void list_leaves(pgmb_job *job, grouping *g)
{
    const pgmb_model *model = g->barren.source;
    bool *is_parent = PGMB_ZEROED(job, bool, model->n_variables);
    for (uint32_t i = 0; i < g->barren.count; i++) {
        uint32_t child = g->barren.variables[i];
        const pgmb_factor *table = &model->factors[g->barren.table_of[child]];
        for (const uint32_t *v = table->scope; v < table->scope + table->arity; v++)
            is_parent[*v] |= *v != child;
    }
    g->leaves = PGMB_SCRATCH(job, uint32_t, g->barren.count);
    for (uint32_t i = 0; i < g->barren.count; i++)
        if (!is_parent[g->barren.variables[i]])
            g->leaves[g->n_leaves++] = g->barren.variables[i];
    g->group_ends = PGMB_SCRATCH(job, uint32_t, g->n_leaves);
}

/* The core's factors keep their indices, so the barren ones are emptied and not left out. */
static pgmb_components components_of_core(pgmb_job *job, const grouping *g)
{
    pgmb_model core = *g->barren.source;
    core.factors = PGMB_SCRATCH(job, pgmb_factor, core.n_factors);
    memcpy(core.factors, g->barren.source->factors, core.n_factors * sizeof *core.factors);
    bool *joins = PGMB_SCRATCH(job, bool, core.n_variables);
    for (uint32_t v = 0; v < core.n_variables; v++) {
        uint32_t table = g->barren.table_of[v];
        joins[v] = table == PGMB_NONE && g->extractor.fixed[v] == PGMB_NONE;
        if (table != PGMB_NONE)
            core.factors[table].arity = 0;
    }
    return pgmb_components_of(job, &core, joins);
}

static void prepare_groups(pgmb_job *job, grouping *g, pgmb_evidence evidence)
{
    const pgmb_model *model = g->barren.source;
    g->extractor = pgmb_extractor_of(job, model, evidence);
    g->core = components_of_core(job, g);
    list_leaves(job, g);
    g->is_gathered = PGMB_ZEROED(job, bool, model->n_variables);
    g->gathered = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    g->factors = PGMB_SCRATCH(job, uint32_t, model->n_factors);
}

/* Lists a barren variable, or a variable's component of the core. Returns the new count. */
static size_t gather(const grouping *g, uint32_t variable, size_t count)
{
    if (g->barren.table_of[variable] == PGMB_NONE)
        variable = g->core.of_variable[variable];
    if (variable == PGMB_NONE || g->is_gathered[variable])
        return count;
    g->is_gathered[variable] = true;
    g->gathered[count] = variable;
    return count + 1;
}

/* All that the marginals of leaves[first..end) depend on. */
static pgmb_submodel extract_group(pgmb_job *job, const grouping *g, uint32_t first, uint32_t end)
{
    size_t n_gathered = 0;
    size_t n_factors = 0;
    for (uint32_t i = first; i < end; i++)
        n_gathered = gather(g, g->leaves[i], n_gathered);
    for (size_t next = 0; next < n_gathered; next++) {
        uint32_t table = g->barren.table_of[g->gathered[next]];
        if (table == PGMB_NONE) {
            pgmb_indices component = pgmb_row(g->core.factors, g->gathered[next]);
            for (size_t i = 0; i < component.count; i++)
                g->factors[n_factors++] = component.values[i];
            continue;
        }
        g->factors[n_factors++] = table;
        pgmb_indices scope = pgmb_scope_of(&g->barren.source->factors[table]);
        for (size_t i = 0; i < scope.count; i++)
            n_gathered = gather(g, scope.values[i], n_gathered);
    }
    for (size_t i = 0; i < n_gathered; i++)
        g->is_gathered[g->gathered[i]] = false;
    return pgmb_extract(job, &g->extractor, (pgmb_indices){g->factors, n_factors});
}

static pgmb_cost_guess guess_cost(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_reduction r = pgmb_simplify_fully(job, model, evidence);
    pgmb_cost_guess guess = pgmb_guess_cost(job, &r.model);
    pgmb_job_rewind(job, mark);
    return guess;
}

static double total_of(pgmb_cost_guess guess)
{
    return guess.setting_up + guess.contracting;
}

/* Cuts leaves[first..end) into groups by halving, and returns their cost. It stops looking once
 * that is sure to be above `budget`. */
static double choose_groups(pgmb_job *job, grouping *g, uint32_t first, uint32_t end, double budget)
{
    pgmb_job_poll(job);
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_submodel part = extract_group(job, g, first, end);
    pgmb_cost_guess guess = guess_cost(job, &part.model, part.evidence);
    pgmb_job_rewind(job, mark);

    double cost = total_of(guess);
    budget = fmin(budget, WORTH_SPLITTING * cost);
    if (end - first > 1 && guess.setting_up < budget) {
        uint32_t middle = first + (end - first) / 2;
        double split = choose_groups(job, g, first, middle, budget);
        if (split < budget)
            split += choose_groups(job, g, middle, end, budget - split);
        if (split < budget)
            return split;
    }
    g->group_ends[first] = end;
    return cost;
}

/* Whether the core and groups of leaves cost less than the whole. If so, it chooses the groups. */
static bool is_worth_grouping(pgmb_job *job, grouping *g, pgmb_evidence evidence,
                              pgmb_cost_guess whole)
{
    double budget = WORTH_SPLITTING * total_of(whole);
    if (whole.contracting < fmax(CHEAP, whole.setting_up))
        return false;
    budget -= total_of(guess_cost(job, &g->barren.rest, evidence));
    if (budget <= 0)
        return false;
    prepare_groups(job, g, evidence);
    return choose_groups(job, g, 0, g->n_leaves, budget) < budget;
}

/* Solves a part, and copies its rows to those of the whole: all of them for the core, and those of
 * the barren variables for a group. Adds its work to `effort`, and returns its log Z. */
static double solve_part(pgmb_job *job, const grouping *g, const pgmb_submodel *part,
                         pgmb_real_rows whole, pgmb_effort *effort)
{
    const size_t *offsets = pgmb_state_offsets(job, &job->workspace->scratch, &part->model);
    uint32_t n = part->model.n_variables;
    double *values = whole.values ? PGMB_SCRATCH(job, double, offsets[n]) : NULL;
    job->effort.work = 0;
    double log_z = pgmb_exact_marginals_at_once(job, &part->model, part->evidence, values);
    effort->work += job->effort.work;
    effort->memory_bytes = fmax(effort->memory_bytes, job->effort.memory_bytes);
    effort->width = PGMB_MAX(effort->width, job->effort.width);
    pgmb_plan_check_work(job, effort->work, effort->memory_bytes / sizeof(double));

    bool is_core = !part->variables;
    for (uint32_t v = 0; values && v < n; v++) {
        uint32_t variable = is_core ? v : part->variables[v];
        if (is_core == (g->barren.table_of[variable] == PGMB_NONE))
            memcpy((double *)whole.values + whole.offsets[variable], values + offsets[v],
                   (offsets[v + 1] - offsets[v]) * sizeof *values);
    }
    return log_z;
}

static double solve_in_groups(pgmb_job *job, const grouping *g, pgmb_evidence evidence,
                              double *marginals)
{
    const pgmb_model *model = g->barren.source;
    pgmb_real_rows whole = {marginals, pgmb_state_offsets(job, &job->workspace->scratch, model),
                            model->n_variables};
    pgmb_effort effort = {0};
    pgmb_arena_mark mark = pgmb_job_mark(job);
    double log_z =
        solve_part(job, g, &(pgmb_submodel){g->barren.rest, NULL, evidence}, whole, &effort);
    for (uint32_t first = 0; first < g->n_leaves; first = g->group_ends[first]) {
        pgmb_job_rewind(job, mark);
        pgmb_job_poll(job);
        pgmb_submodel part = extract_group(job, g, first, g->group_ends[first]);
        solve_part(job, g, &part, whole, &effort);
    }
    pgmb_job_note_effort(job, effort.work, effort.memory_bytes, effort.width);
    return log_z;
}

static double contract(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                       double *marginals)
{
    grouping g = {.barren = pgmb_find_barren(job, model, &evidence, 1, (pgmb_indices){0})};
    pgmb_reduction r = pgmb_simplify_fully(job, model, evidence);
    if (g.barren.count > 0 && is_worth_grouping(job, &g, evidence, pgmb_guess_cost(job, &r.model)))
        return solve_in_groups(job, &g, evidence, marginals);
    return pgmb_contract_states(job, &r, PGMB_SUM_PRODUCT, marginals);
}

double pgmb_exact_marginals(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                            double *marginals)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    double log_z = 0;
    if (!pgmb_forest_states(job, model, evidence, PGMB_SUM_PRODUCT, marginals, &log_z))
        log_z = contract(job, model, evidence, marginals);
    pgmb_job_rewind(job, mark);
    return log_z;
}
