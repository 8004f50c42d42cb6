/* Every task from its definition, by enumeration: a check on the exact engine, with which it shares
 * no arithmetic. Only the shape and the messages of a clique tree come from there. */
#include "infer/engines/brute/brute.h"
#include "base/random.h"
#include "infer/core/attempt.h"
#include "infer/core/indexing.h"
#include "infer/core/ranking.h"
#include "infer/engines/brute/enumerate.h"
#include "infer/engines/exact/cliques.h"
#include "infer/engines/exact/grad.h"

#include <stdlib.h>
#include <string.h>

/* The assignments that agree with some fixed states. */
typedef struct posterior {
    pgmb_enumeration *all;
    const uint32_t *fixed;
    uint32_t *best; /* the first with the largest product */
    pgmb_sum log_best;
    pgmb_sum total; /* of the products, each divided by the largest; 0 if all are zero */
} posterior;

static void visit_total(const pgmb_enumeration *at, pgmb_log_product product, void *context)
{
    posterior *p = context;
    double log_ratio = p->total.rounded > 0 ? pgmb_log_ratio(product.log, p->log_best) : INFINITY;
    if (log_ratio > 0) {
        p->total.rounded *= exp(-log_ratio);
        p->total.lost *= exp(-log_ratio);
        p->log_best = product.log;
        memcpy(p->best, at->states, at->model->n_variables * sizeof *p->best);
        log_ratio = 0;
    }
    pgmb_sum_add(&p->total, exp(log_ratio));
}

static posterior find_posterior(pgmb_job *job, pgmb_enumeration *all, const uint32_t *fixed,
                                uint32_t *best)
{
    posterior p = {.all = all, .fixed = fixed, .best = best};
    pgmb_enumerate(job, all, fixed, 0, visit_total, &p);
    return p;
}

static pgmb_sum log_z_of(const posterior *p)
{
    pgmb_sum log_z = p->log_best;
    pgmb_sum_add(&log_z, log(pgmb_sum_value(p->total)));
    return log_z;
}

/* ---- Tables over scopes: marginals, cliques, the joint ---- */

typedef struct tabulation {
    pgmb_index_rows scopes;
    const size_t *offsets; /* of each scope's table */
    double *values;
    pgmb_sum log_z;
} tabulation;

static double *cell(const tabulation *t, const pgmb_enumeration *at, size_t row)
{
    pgmb_indices scope = pgmb_row(t->scopes, row);
    return &t->values[t->offsets[row] + pgmb_entry_at(at->model->cardinalities, scope, at->states)];
}

static void visit_probability(const pgmb_enumeration *at, pgmb_log_product product, void *context)
{
    const tabulation *t = context;
    double probability = exp(pgmb_log_ratio(product.log, t->log_z));
    for (size_t row = 0; row < t->scopes.n_rows; row++)
        *cell(t, at, row) += probability;
}

static void visit_maximum(const pgmb_enumeration *at, pgmb_log_product product, void *context)
{
    const tabulation *t = context;
    double log_value = pgmb_sum_value(product.log);
    for (size_t row = 0; row < t->scopes.n_rows; row++) {
        double *best = cell(t, at, row);
        if (log_value > *best)
            *best = log_value;
    }
}

/* Fills a table per scope with probabilities, or with the logs of maxima. */
static void tabulate(pgmb_job *job, const posterior *p, bool maximise, pgmb_index_rows scopes,
                     const size_t *offsets, double *values)
{
    tabulation t = {scopes, offsets, values, log_z_of(p)};
    pgmb_fill(values, offsets[scopes.n_rows], maximise ? -INFINITY : 0);
    pgmb_enumerate(job, p->all, p->fixed, 0, maximise ? visit_maximum : visit_probability, &t);
}

static pgmb_real_rows find_marginals(pgmb_job *job, const posterior *p, bool maximise)
{
    uint32_t n = p->all->model->n_variables;
    uint32_t *variables = pgmb_all_indices(job, n);
    pgmb_index_rows scopes = pgmb_group_by(job, &job->workspace->scratch, variables, n, n);
    const size_t *offsets = pgmb_state_offsets(job, &job->workspace->answers, p->all->model);
    double *values = PGMB_KEPT(job, double, offsets[n]);
    tabulate(job, p, maximise, scopes, offsets, values);
    return (pgmb_real_rows){values, offsets, n};
}

static pgmb_clique_tree find_cliques(pgmb_job *job, const posterior *p, pgmb_evidence evidence,
                                     bool maximise)
{
    pgmb_clique_tree tree;
    double *beliefs = pgmb_build_clique_tree(job, p->all->model, evidence, &tree);
    tabulate(job, p, maximise, tree.scopes, tree.beliefs.offsets, beliefs);
    pgmb_pass_messages(job, p->all->model, maximise ? PGMB_MAX_SUM : PGMB_SUM_PRODUCT, &tree);
    return tree;
}

static pgmb_reals find_joint(pgmb_job *job, const posterior *p, pgmb_indices query, bool maximise,
                             pgmb_arena *arena)
{
    double entries = pgmb_scope_entries(p->all->model->cardinalities, query);
    pgmb_require_room(job, "the joint table of the query", entries * sizeof(double));
    size_t count = (size_t)entries;
    double *joint = pgmb_job_alloc(job, arena, count, sizeof *joint);
    pgmb_index_rows scopes = {query.values, (size_t[]){0, query.count}, 1};
    tabulate(job, p, maximise, scopes, (size_t[]){0, count}, joint);
    return (pgmb_reals){joint, count};
}

static void find_mmap(pgmb_job *job, const posterior *p, pgmb_indices query, pgmb_answer *answer)
{
    const pgmb_model *model = p->all->model;
    uint32_t *unobserved = PGMB_SCRATCH(job, uint32_t, query.count);
    pgmb_indices scope = {unobserved, 0};
    for (size_t i = 0; i < query.count; i++)
        if (p->fixed[query.values[i]] == PGMB_NONE)
            unobserved[scope.count++] = query.values[i];
    pgmb_reals joint = find_joint(job, p, scope, false, &job->workspace->scratch);
    size_t best = 0;
    for (size_t i = 1; i < joint.count; i++)
        if (joint.values[i] > joint.values[best])
            best = i;

    uint32_t *states = p->all->states; /* the fixed ones are still in place */
    pgmb_states_at(model->cardinalities, scope, best, states);
    uint32_t *assignment = PGMB_KEPT(job, uint32_t, query.count);
    for (size_t i = 0; i < query.count; i++)
        assignment[i] = states[query.values[i]];
    answer->mmap_assignment = (pgmb_indices){assignment, query.count};
    answer->mmap_log_value = pgmb_real_of(pgmb_sum_value(log_z_of(p)) + log(joint.values[best]));
}

static void visit_ranking(const pgmb_enumeration *at, pgmb_log_product product, void *context)
{
    pgmb_ranking_offer(context, at->states, pgmb_sum_value(product.log));
}

static void find_top(pgmb_job *job, const posterior *p, pgmb_answer *answer)
{
    pgmb_ranking ranking = pgmb_ranking_of(job, p->all->model);
    pgmb_enumerate(job, p->all, p->fixed, 0, visit_ranking, &ranking);
    pgmb_ranking_answer(job, &ranking, answer);
}

/* ---- Samples, by inverting the cumulative distribution at sorted uniform draws ---- */

typedef struct draw {
    double quantile;
    size_t row;
} draw;

typedef struct sampler {
    const draw *next;
    const draw *end;
    pgmb_sum log_z;
    pgmb_sum cumulative;
    uint32_t *samples;
} sampler;

static int compare_draws(const void *a, const void *b)
{
    double first = ((const draw *)a)->quantile;
    double second = ((const draw *)b)->quantile;
    return (first > second) - (first < second);
}

static void visit_sampler(const pgmb_enumeration *at, pgmb_log_product product, void *context)
{
    sampler *s = context;
    size_t n = at->model->n_variables;
    pgmb_sum_add(&s->cumulative, exp(pgmb_log_ratio(product.log, s->log_z)));
    for (; s->next < s->end && s->next->quantile < pgmb_sum_value(s->cumulative); s->next++)
        memcpy(s->samples + s->next->row * n, at->states, n * sizeof *s->samples);
}

static pgmb_index_rows draw_samples(pgmb_job *job, const posterior *p)
{
    size_t n = p->all->model->n_variables;
    size_t count = job->request->sample_count;
    size_t row_bytes = n * sizeof(uint32_t) + sizeof(size_t) + sizeof(draw);
    pgmb_require_room(job, "the samples", (double)count * (double)row_bytes);
    uint32_t *samples = PGMB_KEPT(job, uint32_t, count * n);
    size_t *offsets = PGMB_KEPT(job, size_t, count + 1);
    draw *draws = PGMB_SCRATCH(job, draw, count);
    pgmb_random random = pgmb_random_stream(job->request->seed, job->request->first_case);
    offsets[0] = 0;
    for (size_t row = 0; row < count; row++) {
        offsets[row + 1] = offsets[row] + n;
        draws[row] = (draw){pgmb_random_uniform(&random), row};
        /* This stands only if rounding leaves the total a hair below the draw. */
        memcpy(samples + row * n, p->best, n * sizeof *samples);
    }
    qsort(draws, count, sizeof *draws, compare_draws);
    sampler s = {.next = draws, .end = draws + count, .log_z = log_z_of(p), .samples = samples};
    pgmb_enumerate(job, p->all, p->fixed, 0, visit_sampler, &s);
    return (pgmb_index_rows){samples, offsets, count};
}

/* ---- Gradients ---- */

typedef struct differentiation {
    pgmb_sum log_z;
    double weight;
    double *gradients;
} differentiation;

/* By a value, a product's derivative is the product of the other entries; by a log, itself. */
static void visit_derivative(const pgmb_enumeration *at, pgmb_log_product product, void *context)
{
    const differentiation *d = context;
    for (uint32_t f = 0; f < at->model->n_factors; f++) {
        double log_entry = at->logs[at->entries[f]];
        double log_derivative = pgmb_log_ratio(product.log, d->log_z);
        uint32_t n_zeros = product.n_zeros;
        if (!at->model->factors[f].is_log && log_entry == -INFINITY)
            n_zeros--;
        else if (!at->model->factors[f].is_log)
            log_derivative -= log_entry;
        if (n_zeros == 0)
            d->gradients[at->entries[f]] += d->weight * exp(log_derivative);
    }
}

static void add_derivatives(pgmb_job *job, const posterior *p, double weight, double *gradients)
{
    differentiation d = {log_z_of(p), weight, gradients};
    pgmb_enumerate(job, p->all, p->fixed, 1, visit_derivative, &d);
}

static void find_gradients(pgmb_job *job, const posterior *p, pgmb_answer *answer)
{
    pgmb_require_samples(job);
    const pgmb_model *model = p->all->model;
    const size_t *offsets = pgmb_entry_offsets(job, &job->workspace->answers, model);
    size_t n_entries = offsets[model->n_factors];
    double *gradients = pgmb_fill(PGMB_KEPT(job, double, n_entries), n_entries, 0);
    uint32_t *states = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    uint32_t *best = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    pgmb_sum log_likelihood = {0};
    for (size_t sample = 0; sample < job->request->samples.count; sample++) {
        pgmb_complete_sample(job, model, p->fixed, sample, states);
        posterior given = find_posterior(job, p->all, states, best);
        if (given.total.rounded == 0)
            pgmb_fail_impossible_sample(job, sample);
        pgmb_sum_add(&log_likelihood, pgmb_log_ratio(log_z_of(&given), log_z_of(p)));
        add_derivatives(job, &given, 1, gradients);
    }
    add_derivatives(job, p, -(double)job->request->samples.count, gradients);
    answer->log_likelihood = pgmb_real_of(pgmb_sum_value(log_likelihood));
    answer->gradients = (pgmb_real_rows){gradients, offsets, model->n_factors};
    pgmb_require_finite_gradients(job, answer->gradients);
}

void pgmb_engine_brute(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                       pgmb_answer *answer)
{
    unsigned tasks = job->request->tasks;
    pgmb_enumeration all = pgmb_prepare_enumeration(job, model);
    posterior p = find_posterior(job, &all, pgmb_fixed_states(job, model, evidence),
                                 PGMB_KEPT(job, uint32_t, model->n_variables));
    if (p.total.rounded == 0)
        pgmb_fail_impossible(job);

    if (tasks & (PGMB_TASK_PR | PGMB_TASK_MAR))
        answer->log_z = pgmb_real_of(pgmb_sum_value(log_z_of(&p)));
    if (tasks & PGMB_TASK_MAR)
        answer->marginals = find_marginals(job, &p, false);
    if (tasks & PGMB_TASK_MAP) {
        answer->map_assignment = (pgmb_indices){p.best, model->n_variables};
        answer->map_log_value = pgmb_real_of(pgmb_sum_value(p.log_best));
    }
    if (tasks & PGMB_TASK_MAP && job->request->top > 0)
        find_top(job, &p, answer);
    if (tasks & PGMB_TASK_MAXMAR)
        answer->max_marginals = find_marginals(job, &p, true);
    if (tasks & PGMB_TASK_GRAD)
        find_gradients(job, &p, answer);
    if (tasks & PGMB_TASK_CLIQUES)
        answer->clique_tree = find_cliques(job, &p, evidence, false);
    if (tasks & PGMB_TASK_MAXCLIQUES)
        answer->max_clique_tree = find_cliques(job, &p, evidence, true);
    if (tasks & PGMB_TASK_JOINT)
        answer->joint =
            find_joint(job, &p, pgmb_query_variables(job, model), false, &job->workspace->answers);
    if (tasks & PGMB_TASK_MAXJOINT)
        answer->max_joint =
            find_joint(job, &p, pgmb_query_variables(job, model), true, &job->workspace->answers);
    if (tasks & PGMB_TASK_MMAP)
        find_mmap(job, &p, pgmb_query_variables(job, model), answer);
    if (tasks & PGMB_TASK_SAMPLE)
        answer->samples = draw_samples(job, &p);
}
