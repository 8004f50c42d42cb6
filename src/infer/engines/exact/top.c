/* The K most probable assignments.
 *
 * A search lists them where contraction would be slow. Otherwise the assignments are cut into
 * regions, each of which holds one of the best so far, and the max-marginals of a region show its
 * second best (Yanover and Weiss, 2003). */
#include "infer/contract/exact.h"
#include "infer/core/attempt.h"
#include "infer/core/indexing.h"
#include "infer/core/ranking.h"
#include "infer/engines/exact/map.h"
#include "infer/engines/search/maximise.h"
#include "infer/plan/order.h"
#include "infer/reduce/soft_evidence.h"

/* For each assignment, a MAP and two sets of max-marginals take about so many upward passes. */
static const double PASSES_PER_ASSIGNMENT = 7;
/* A search may take this share of that time. */
static const double SHARE_OF_SEARCH = 0.3;

typedef struct condition {
    pgmb_observation on;
    bool holds;
    const struct condition *next;
} condition;

typedef struct region {
    const condition *conditions;
    uint32_t *best;
    pgmb_observation runner_up; /* a state that the second best has, and the best lacks */
    double runner_up_value;
} region;

typedef struct lister {
    pgmb_job *job;
    const pgmb_model *model;
    pgmb_evidence evidence;
    const size_t *state_offsets;
} lister;

static const condition *with_condition(pgmb_job *job, const region *r, bool holds)
{
    condition *added = PGMB_SCRATCH(job, condition, 1);
    *added = (condition){r->runner_up, holds, r->conditions};
    return added;
}

/* Each condition becomes a table of zeros and ones, which leaves a forest a forest. */
static pgmb_model model_within(const lister *l, const region *r)
{
    size_t count = 0;
    for (const condition *c = r->conditions; c; c = c->next)
        count++;
    pgmb_likelihood *tables = PGMB_SCRATCH(l->job, pgmb_likelihood, count);
    pgmb_likelihood *next = tables;
    for (const condition *c = r->conditions; c; c = c->next) {
        uint32_t n_states = l->model->cardinalities[c->on.variable];
        double *weights = PGMB_SCRATCH(l->job, double, n_states);
        for (uint32_t state = 0; state < n_states; state++)
            weights[state] = (state == c->on.state) == c->holds;
        *next++ = (pgmb_likelihood){c->on.variable, weights};
    }
    return pgmb_with_likelihoods(l->job, l->model, (pgmb_likelihoods){tables, count});
}

static void explore(const lister *l, region *r, bool is_new)
{
    pgmb_arena_mark mark = pgmb_job_mark(l->job);
    pgmb_model within = model_within(l, r);
    pgmb_reduction reduction;
    if (is_new && !pgmb_map_without_search(l->job, &within, l->evidence, &reduction, r->best))
        pgmb_contract_map(l->job, &reduction, r->best);
    double *maxima = PGMB_SCRATCH(l->job, double, l->state_offsets[l->model->n_variables]);
    pgmb_exact_max_marginals(l->job, &within, l->evidence, maxima);
    r->runner_up_value = -INFINITY;
    for (uint32_t v = 0; v < l->model->n_variables; v++) {
        for (uint32_t state = 0; state < l->model->cardinalities[v]; state++, maxima++) {
            if (state != r->best[v] && *maxima > r->runner_up_value) {
                r->runner_up = (pgmb_observation){v, state};
                r->runner_up_value = *maxima;
            }
        }
    }
    pgmb_job_rewind(l->job, mark);
}

static void list_by_contraction(const lister *l, const uint32_t *map, pgmb_ranking *ranking)
{
    pgmb_job *job = l->job;
    region *regions = PGMB_SCRATCH(job, region, ranking->capacity);
    regions[0] = (region){.best = PGMB_COPY(job, map, l->model->n_variables)};
    explore(l, &regions[0], false);
    for (size_t count = 1; count < ranking->capacity; count++) {
        region *parent = &regions[0];
        for (region *r = regions; r < regions + count; r++)
            parent = r->runner_up_value > parent->runner_up_value ? r : parent;
        if (parent->runner_up_value == -INFINITY)
            return;
        region *child = &regions[count];
        *child = (region){with_condition(job, parent, true),
                          .best = PGMB_SCRATCH(job, uint32_t, l->model->n_variables)};
        parent->conditions = with_condition(job, parent, false);
        explore(l, child, true);
        explore(l, parent, false);
        pgmb_ranking_offer(ranking, child->best, pgmb_assignment_log_value(l->model, child->best));
    }
}

static double rank(void *context, const uint32_t *assignment, double log_value)
{
    pgmb_ranking_offer(context, assignment, log_value);
    return pgmb_ranking_threshold(context);
}

typedef struct listing {
    const lister *lister;
    const pgmb_answer *answer;
    pgmb_ranking *ranking;
    bool is_complete;
} listing;

static void list_by_search(pgmb_job *job, void *context)
{
    listing *list = context;
    pgmb_reduction reduction =
        pgmb_simplify_fully(job, list->lister->model, list->lister->evidence);
    pgmb_cost_guess guess = pgmb_guess_cost(job, &reduction.model);
    double work = (guess.setting_up + guess.contracting) * PASSES_PER_ASSIGNMENT *
                  (double)(list->ranking->capacity - 1);
    pgmb_allowance whole = pgmb_allowance_for_proof(job);
    pgmb_allowance allowance =
        pgmb_allowance_slice(&whole, SHARE_OF_SEARCH * work / PGMB_WORK_PER_TICK);
    pgmb_best *best = pgmb_best_new(job, reduction.model.n_variables);
    pgmb_best_offer(best, list->answer->map_assignment.values, list->answer->map_log_value.value);
    list->is_complete = pgmb_maximise(
        job, (pgmb_search){&reduction, &allowance, .needs_proof = true, .best = best,
                           .listen = rank, .context = list->ranking, .threshold = -INFINITY});
}

void pgmb_task_top(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                   pgmb_answer *answer)
{
    pgmb_ranking ranking = pgmb_ranking_of(job, model);
    pgmb_ranking_offer(&ranking, answer->map_assignment.values, answer->map_log_value.value);
    lister l = {job, model, evidence, pgmb_state_offsets(job, &job->workspace->scratch, model)};
    listing list = {&l, answer, &ranking, .is_complete = ranking.capacity == 1};
    if (!list.is_complete)
        pgmb_try_within_limits(job, list_by_search, &list);
    if (!list.is_complete)
        list_by_contraction(&l, answer->map_assignment.values, &ranking);
    pgmb_ranking_answer(job, &ranking, answer);
}
