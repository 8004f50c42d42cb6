/* Calibrated clique trees, for people to read and check.
 *
 * Unless the user gave a skeleton, eliminating the variables in order gives a clique per step,
 * joined to the step of the first variable that it passes on. A clique that lies inside one of its
 * children is merged into that child. Separate components hang from the last clique, by empty
 * separators. */
#include "infer/engines/exact/cliques.h"

#include "base/array.h"
#include "infer/contract/exact.h"
#include "infer/core/attempt.h"
#include "infer/core/indexing.h"
#include "infer/core/projection.h"
#include "infer/engines/exact/tasks.h"
#include "infer/plan/order.h"
#include "model/skeleton.h"

#include <stdlib.h>
#include <string.h>

enum {
    STEPS_PER_POLL = 1024,
    /* Minimum fill gives the small cliques that a textbook would. The planner's search merges small
     * ones for speed, so it is used only once a clique has more than 2 to this power entries. */
    MOST_UNSEARCHED_BITS = 20
};

typedef struct step {
    pgmb_indices scope;   /* the eliminated variable, then the rest */
    uint32_t parent;      /* a later step, or PGMB_NONE */
    uint32_t first_child; /* or PGMB_NONE */
    uint32_t next_sibling;
    uint32_t clique;
} step;

typedef struct elimination {
    const pgmb_model *model;
    uint32_t n_steps; /* a model with no variables has one, with an empty scope */
    step *steps;
    uint32_t *order;
    uint32_t *step_of_variable;
    uint32_t *step_of_factor;
    uint32_t n_cliques;
    uint32_t *step_of_clique; /* the first of its steps, which has the whole scope */
    double bytes;             /* of the cliques so far */

    uint32_t *gathered; /* the scope of the step at hand */
    size_t n_gathered;
    uint32_t *gathered_at; /* per variable: the last step that took it */
} elimination;

/* The step that eliminates the first of these variables, or PGMB_NONE. */
static uint32_t first_step(const elimination *e, pgmb_indices variables)
{
    uint32_t first = PGMB_NONE;
    for (size_t i = 0; i < variables.count; i++)
        first = PGMB_MIN(first, e->step_of_variable[variables.values[i]]);
    return first;
}

static pgmb_indices separator_of(const step *child)
{
    return (pgmb_indices){child->scope.values + 1, child->scope.count - 1};
}

static void gather(elimination *e, uint32_t at, pgmb_indices variables)
{
    for (size_t i = 0; i < variables.count; i++) {
        uint32_t variable = variables.values[i];
        if (e->gathered_at[variable] != at)
            e->gathered[e->n_gathered++] = variable;
        e->gathered_at[variable] = at;
    }
}

static void eliminate(pgmb_job *job, elimination *e, uint32_t variable, pgmb_indices factors)
{
    uint32_t at = e->step_of_variable[variable];
    step *self = &e->steps[at];
    e->n_gathered = 0;
    gather(e, at, (pgmb_indices){&variable, 1});
    for (size_t i = 0; i < factors.count; i++)
        gather(e, at, pgmb_scope_of(&e->model->factors[factors.values[i]]));
    for (uint32_t c = self->first_child; c != PGMB_NONE; c = e->steps[c].next_sibling)
        gather(e, at, separator_of(&e->steps[c]));

    uint32_t *scope = PGMB_SCRATCH(job, uint32_t, e->n_gathered);
    memcpy(scope, e->gathered, e->n_gathered * sizeof *scope);
    self->scope = (pgmb_indices){scope, e->n_gathered};
    for (uint32_t c = self->first_child; c != PGMB_NONE; c = e->steps[c].next_sibling)
        if (separator_of(&e->steps[c]).count == self->scope.count)
            self->clique = e->steps[c].clique;
    if (self->clique == PGMB_NONE) {
        self->clique = e->n_cliques++;
        e->step_of_clique[self->clique] = at;
        e->bytes += 2 * sizeof(double) * pgmb_scope_entries(e->model->cardinalities, self->scope);
    }
    e->bytes += (double)(self->scope.count * sizeof *scope);
    pgmb_require_room(job, "the tables of the clique tree", e->bytes);

    self->parent = first_step(e, separator_of(self));
    if (self->parent != PGMB_NONE) {
        self->next_sibling = e->steps[self->parent].first_child;
        e->steps[self->parent].first_child = at;
    }
}

static void find_order(pgmb_job *job, void *context)
{
    const elimination *e = context;
    if (pgmb_quick_order(job, e->model, e->order) > MOST_UNSEARCHED_BITS)
        pgmb_exact_order(job, e->model, e->order);
}

static elimination eliminate_all(pgmb_job *job, const pgmb_model *model)
{
    uint32_t n = model->n_variables;
    elimination e = {.model = model, .n_steps = PGMB_MAX(n, 1)};
    e.steps = PGMB_SCRATCH(job, step, e.n_steps);
    e.step_of_variable = PGMB_SCRATCH(job, uint32_t, n);
    e.step_of_factor = PGMB_SCRATCH(job, uint32_t, model->n_factors);
    e.step_of_clique = PGMB_ZEROED(job, uint32_t, e.n_steps);
    e.gathered = PGMB_SCRATCH(job, uint32_t, n);
    e.gathered_at = pgmb_unset_indices(job, n);
    for (uint32_t at = 0; at < e.n_steps; at++)
        e.steps[at] = (step){{e.gathered, 0}, PGMB_NONE, PGMB_NONE, PGMB_NONE, PGMB_NONE};

    /* There is no point in searching among orders whose cliques could not be stored. */
    e.order = PGMB_SCRATCH(job, uint32_t, n);
    double most_entries = (double)job->request->memory_bytes / sizeof(double);
    if (!pgmb_try_within_work(job, fmin(most_entries, job->request->max_work), find_order, &e))
        pgmb_job_fail(job, PGMB_TOO_LARGE, "the model is too wide for a clique tree");
    for (uint32_t at = 0; at < n; at++)
        e.step_of_variable[e.order[at]] = at;
    for (uint32_t f = 0; f < model->n_factors; f++) {
        uint32_t at = first_step(&e, pgmb_scope_of(&model->factors[f]));
        e.step_of_factor[f] = at == PGMB_NONE ? 0 : at;
    }
    pgmb_index_rows buckets =
        pgmb_group_by(job, &job->workspace->scratch, e.step_of_factor, model->n_factors, e.n_steps);
    for (uint32_t at = 0; at < n; at++) {
        pgmb_job_poll_every(job, at, STEPS_PER_POLL);
        eliminate(job, &e, e.order[at], pgmb_row(buckets, at));
    }
    if (n == 0)
        e.steps[0].clique = e.n_cliques++;
    return e;
}

static pgmb_index_rows list_scopes(pgmb_job *job, const elimination *e)
{
    size_t *offsets = PGMB_KEPT(job, size_t, (size_t)e->n_cliques + 1);
    offsets[0] = 0;
    for (uint32_t c = 0; c < e->n_cliques; c++)
        offsets[c + 1] = offsets[c] + e->steps[e->step_of_clique[c]].scope.count;
    uint32_t *variables = PGMB_KEPT(job, uint32_t, offsets[e->n_cliques]);
    for (uint32_t c = 0; c < e->n_cliques; c++) {
        pgmb_indices scope = e->steps[e->step_of_clique[c]].scope;
        memcpy(variables + offsets[c], scope.values, scope.count * sizeof *variables);
        qsort(variables + offsets[c], scope.count, sizeof *variables, pgmb_compare_indices);
    }
    return (pgmb_index_rows){variables, offsets, e->n_cliques};
}

static pgmb_index_rows list_factors(pgmb_job *job, const elimination *e)
{
    uint32_t *cliques = PGMB_SCRATCH(job, uint32_t, e->model->n_factors);
    for (uint32_t f = 0; f < e->model->n_factors; f++)
        cliques[f] = e->steps[e->step_of_factor[f]].clique;
    return pgmb_group_by(job, &job->workspace->answers, cliques, e->model->n_factors, e->n_cliques);
}

static pgmb_index_rows as_pairs(pgmb_job *job, const uint32_t *ends, size_t n_pairs)
{
    size_t *offsets = PGMB_KEPT(job, size_t, n_pairs + 1);
    for (size_t i = 0; i <= n_pairs; i++)
        offsets[i] = 2 * i;
    return (pgmb_index_rows){ends, offsets, n_pairs};
}

/* Towards the last step's clique, and then the same messages backwards. */
static pgmb_index_rows list_messages(pgmb_job *job, const elimination *e)
{
    size_t n_messages = 2 * ((size_t)e->n_cliques - 1);
    uint32_t *ends = PGMB_KEPT(job, uint32_t, 2 * n_messages);
    size_t n_ends = 0;
    uint32_t last = e->n_steps - 1;
    for (uint32_t at = 0; at < last; at++) {
        const step *from = &e->steps[at];
        const step *to = &e->steps[from->parent == PGMB_NONE ? last : from->parent];
        if (from->clique != to->clique) {
            ends[n_ends++] = from->clique;
            ends[n_ends++] = to->clique;
        }
    }
    for (size_t i = 0; i < n_ends; i++)
        ends[n_ends + i] = ends[n_ends - 1 - i];
    return as_pairs(job, ends, n_messages);
}

static void find_shape(pgmb_job *job, const pgmb_model *model, pgmb_clique_tree *tree)
{
    elimination e = eliminate_all(job, model);
    tree->scopes = list_scopes(job, &e);
    tree->factors = list_factors(job, &e);
    tree->messages = list_messages(job, &e);
}

static void *kept_copy(pgmb_job *job, const void *items, size_t count, size_t item_size)
{
    return memcpy(pgmb_job_alloc(job, &job->workspace->answers, count, item_size), items,
                  count * item_size);
}

/* Each factor's clique. After the factors that the skeleton knows come the case's likelihoods. */
static const uint32_t *homes_of(pgmb_job *job, const pgmb_model *model,
                                const pgmb_skeleton *skeleton)
{
    uint32_t *homes = PGMB_SCRATCH(job, uint32_t, model->n_factors);
    for (uint32_t f = 0; f < model->n_factors; f++)
        homes[f] = f < skeleton->model->n_factors
                       ? skeleton->clique_of_factor[f]
                       : skeleton->clique_of_variable[model->factors[f].scope[0]];
    return homes;
}

/* An answer may outlive the skeleton. */
static void copy_shape(pgmb_job *job, const pgmb_model *model, const pgmb_skeleton *skeleton,
                       pgmb_clique_tree *tree)
{
    const double tables_per_clique = 5; /* a potential, a belief, two messages and their sum */
    pgmb_index_rows scopes = skeleton->scopes;
    double entries = 0;
    for (size_t c = 0; c < scopes.n_rows; c++)
        entries += pgmb_scope_entries(model->cardinalities, pgmb_row(scopes, c));
    pgmb_require_room(job, "the tables of the clique tree",
                      tables_per_clique * entries * sizeof(double));

    size_t n_messages = 2 * (scopes.n_rows - 1);
    tree->scopes = (pgmb_index_rows){
        kept_copy(job, scopes.values, scopes.offsets[scopes.n_rows], sizeof(uint32_t)),
        kept_copy(job, scopes.offsets, scopes.n_rows + 1, sizeof(size_t)), scopes.n_rows};
    tree->factors = pgmb_group_by(job, &job->workspace->answers, homes_of(job, model, skeleton),
                                  model->n_factors, scopes.n_rows);
    tree->messages = as_pairs(
        job, kept_copy(job, skeleton->messages, 2 * n_messages, sizeof(uint32_t)), n_messages);
}

static void add_factor(pgmb_job *job, const pgmb_model *model, const pgmb_factor *factor,
                       pgmb_indices scope, double *log_potential)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    double *logs = PGMB_SCRATCH(job, double, factor->n_entries);
    for (size_t i = 0; i < factor->n_entries; i++)
        logs[i] = pgmb_log_entry(factor, i);
    pgmb_add_logs(job, model->cardinalities, pgmb_scope_of(factor), logs, scope, log_potential);
    pgmb_job_rewind(job, mark);
}

/* Zeroes the entries that disagree with a fixed variable. */
static void apply_evidence(const pgmb_model *model, const uint32_t *fixed, pgmb_indices scope,
                           double *log_potential, size_t n_entries)
{
    size_t stride = n_entries;
    for (size_t axis = 0; axis < scope.count; axis++) {
        uint32_t cardinality = model->cardinalities[scope.values[axis]];
        uint32_t state = fixed[scope.values[axis]];
        stride /= cardinality;
        if (state == PGMB_NONE || cardinality == 1)
            continue;
        for (size_t run = 0; run * stride < n_entries; run++)
            if (run % cardinality != state)
                pgmb_fill(log_potential + run * stride, stride, -INFINITY);
    }
}

const size_t *pgmb_table_offsets(pgmb_job *job, const pgmb_model *model, pgmb_index_rows scopes)
{
    size_t *offsets = PGMB_KEPT(job, size_t, scopes.n_rows + 1);
    offsets[0] = 0;
    for (size_t i = 0; i < scopes.n_rows; i++)
        offsets[i + 1] =
            offsets[i] + (size_t)pgmb_scope_entries(model->cardinalities, pgmb_row(scopes, i));
    return offsets;
}

static pgmb_real_rows list_potentials(pgmb_job *job, const pgmb_model *model,
                                      pgmb_evidence evidence, const pgmb_clique_tree *tree)
{
    size_t n_cliques = tree->scopes.n_rows;
    const size_t *offsets = pgmb_table_offsets(job, model, tree->scopes);
    double *values = PGMB_KEPT(job, double, offsets[n_cliques]);
    const uint32_t *fixed = pgmb_fixed_states(job, model, evidence);
    for (size_t c = 0; c < n_cliques; c++) {
        pgmb_job_poll(job);
        pgmb_indices scope = pgmb_row(tree->scopes, c);
        pgmb_indices factors = pgmb_row(tree->factors, c);
        size_t n_entries = offsets[c + 1] - offsets[c];
        double *log_potential = pgmb_fill(values + offsets[c], n_entries, 0);
        apply_evidence(model, fixed, scope, log_potential, n_entries);
        for (size_t i = 0; i < factors.count; i++)
            add_factor(job, model, &model->factors[factors.values[i]], scope, log_potential);
    }
    return (pgmb_real_rows){values, offsets, n_cliques};
}

double *pgmb_build_clique_tree(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                               pgmb_clique_tree *tree)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    *tree = (pgmb_clique_tree){0};
    if (job->request->skeleton)
        copy_shape(job, model, job->request->skeleton, tree);
    else
        find_shape(job, model, tree);
    tree->log_potentials = list_potentials(job, model, evidence, tree);
    pgmb_job_rewind(job, mark);

    const size_t *offsets = tree->log_potentials.offsets;
    double *beliefs = PGMB_KEPT(job, double, offsets[tree->scopes.n_rows]);
    tree->beliefs = (pgmb_real_rows){beliefs, offsets, tree->scopes.n_rows};
    return beliefs;
}

void pgmb_task_cliques(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                       pgmb_answer *answer)
{
    pgmb_clique_tree *tree = &answer->clique_tree;
    double *beliefs = pgmb_build_clique_tree(job, model, evidence, tree);
    pgmb_exact_beliefs(job, model, evidence, PGMB_PROBABILITIES, tree->scopes, beliefs);
    pgmb_pass_messages(job, model, PGMB_SUM_PRODUCT, tree);
}

void pgmb_task_maxcliques(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                          pgmb_answer *answer)
{
    pgmb_clique_tree *tree = &answer->max_clique_tree;
    double *beliefs = pgmb_build_clique_tree(job, model, evidence, tree);
    double best = pgmb_exact_beliefs(job, model, evidence, PGMB_LOG_MAXIMA, tree->scopes, beliefs);
    for (size_t i = 0; i < tree->beliefs.offsets[tree->beliefs.n_rows]; i++)
        beliefs[i] += best;
    pgmb_pass_messages(job, model, PGMB_MAX_SUM, tree);
}
