#include "infer/engines/search/maximise.h"

#include "infer/bounds/costs/convert.h"
#include "infer/core/attempt.h"
#include "infer/engines/search/narrow.h"
#include "infer/engines/search/pacing.h"
#include "infer/engines/search/prove.h"

/* The share of the tolerance by which an assignment must be better to be searched for. */
static const double STEP_SHARE = 0.1;
/* Costs are rounded afresh only if that makes them this much finer. */
static const double LEAST_REFINEMENT = 4;

static const double TICKS_PER_FACTOR = 20; /* of finding an assignment's true value */

typedef struct maximiser {
    pgmb_search search;
    pgmb_cost_scale scale;
    pgmb_search_goal goal;
    pgmb_pacing pacing;
    bool is_too_coarse; /* the costs are, for the threshold that has been reached */
} maximiser;

/* ---- Between costs and logs ---- */

/* Above the log value of any assignment that costs as much. */
static double upper_of(const maximiser *m, double cost)
{
    double reduced = pgmb_log_of_cost(&m->scale, cost) + m->scale.rounding;
    return nextafter(reduced + m->search.reduction->log_offset, INFINITY);
}

/* Components are searched with steps of their own, which together are no more than the whole's. */
static void report_bound(maximiser *m, double bound)
{
    double step = m->goal.step_per_variable * m->goal.top->n_variables;
    double least = fmin(bound, m->goal.limit) - (step > m->scale.granule ? step : 0);
    least = ceil(least / m->scale.granule) * m->scale.granule;
    pgmb_best_bound(m->search.best, -INFINITY, fmax(upper_of(m, least), m->search.threshold));
}

/* With a listener, assignments are wanted if they may be clearly above the threshold. */
static void follow_threshold(maximiser *m)
{
    double threshold = m->search.threshold;
    if (threshold == -INFINITY)
        return;
    double least = threshold + pgmb_log_tolerance(threshold) / 2 - m->search.reduction->log_offset;
    m->goal.limit = fmin(m->goal.limit, floor((m->scale.peak - least) * m->scale.scale) + 1);
    m->goal.wanted.limit = fmin(m->goal.wanted.limit, m->goal.limit);
}

static void keep(maximiser *m, const uint32_t *assignment, double cost, double value)
{
    /* No better value is nearer to zero, so the step only ever grows. */
    double least_magnitude = fmax(0, fmax(value, -m->search.best->upper));
    double step = STEP_SHARE * pgmb_log_tolerance(least_magnitude) * m->scale.scale;
    m->goal.step_per_variable = step / PGMB_MAX(m->goal.top->n_variables, 1);
    pgmb_goal_keep(&m->goal, assignment, cost);
    m->search.threshold = m->search.best->value;
}

static void take(pgmb_search_goal *goal, const uint32_t *assignment, double cost)
{
    maximiser *m = goal->context;
    pgmb_search *search = &m->search;
    uint32_t *states = goal->top->held;
    pgmb_lift_states(goal->top, assignment, states);
    pgmb_restore_states(search->reduction, states);
    double value = pgmb_assignment_log_value(search->reduction->source, states);
    if (search->listen) {
        search->threshold = search->listen(search->context, states, value);
        follow_threshold(m);
        if (cost < goal->cost)
            pgmb_goal_remember(goal, assignment, cost);
    } else {
        pgmb_best_offer(search->best, states, value);
        keep(m, assignment, cost, value);
    }
    m->is_too_coarse |= upper_of(m, cost) - value > pgmb_log_tolerance(search->threshold) / 4 &&
                        goal->limit < m->scale.limit / LEAST_REFINEMENT;
    goal->has_given_up |= m->is_too_coarse;
    pgmb_allowance_spend(goal->job, goal->allowance,
                         TICKS_PER_FACTOR * search->reduction->source->n_factors);
}

/* ---- Searching ---- */

static void pause_proof(pgmb_search_goal *goal)
{
    maximiser *m = goal->context;
    report_bound(m, goal->bound);
    pgmb_pacing_pause(&m->pacing, goal);
}

static void start(pgmb_job *job, maximiser *m)
{
    const pgmb_search *search = &m->search;
    double least = search->threshold - pgmb_log_tolerance(search->threshold);
    pgmb_shifted costs = pgmb_unshifted(pgmb_network_of(
        job, &search->reduction->model, least - search->reduction->log_offset, &m->scale));
    pgmb_wanted wanted = {m->scale.limit, search->listen != NULL};
    pgmb_cost_network *top = pgmb_presolve_whole(job, &costs, wanted, search->allowance);
    m->goal =
        pgmb_goal_for(&(pgmb_search_goal){job, search->allowance, .granule = m->scale.granule}, top,
                      wanted.limit);
    m->goal.wanted = wanted;
    m->goal.deepens = true;
    m->goal.take = take;
    m->goal.context = m;
    m->is_too_coarse = false;
    if (search->listen)
        follow_threshold(m);
    if (top->n_variables > 0) {
        m->goal.pause = pause_proof;
        pgmb_pacing_start(&m->pacing, &m->goal);
    }
}

static bool search_once(pgmb_job *job, maximiser *m)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    start(job, m);
    const pgmb_cost_network *rest = NULL;
    m->pacing.is_contracted = false;
    bool is_finished = pgmb_prove(&m->goal, &rest) || m->pacing.is_contracted;
    report_bound(m, is_finished ? INFINITY : m->goal.bound);
    if (!is_finished && !m->is_too_coarse && m->search.ends_by_contracting) {
        pgmb_contract_network(&m->goal, rest);
        report_bound(m, INFINITY);
        is_finished = true;
    }
    pgmb_job_rewind(job, mark);
    return is_finished;
}

bool pgmb_maximise(pgmb_job *job, pgmb_search search)
{
    if (!search.listen)
        search.threshold = search.best->value;
    maximiser m = {search,
                   .pacing = pgmb_pacing_new(search.allowance, search.needs_proof, !search.listen)};
    double spent = search.allowance->spent;
    bool is_finished = search_once(job, &m);
    while (m.is_too_coarse && pgmb_allowance_spend(job, search.allowance, 0))
        is_finished = search_once(job, &m);
    job->effort.work =
        fmax(job->effort.work, (search.allowance->spent - spent) * PGMB_WORK_PER_TICK);
    double threshold = m.search.threshold;
    if (is_finished && threshold == -INFINITY && m.goal.cost == INFINITY)
        pgmb_fail_impossible(job);
    if (search.listen)
        return is_finished && m.scale.rounding <= pgmb_log_tolerance(search.best->value) / 2;
    return threshold > -INFINITY && search.best->upper - threshold <= pgmb_log_tolerance(threshold);
}
