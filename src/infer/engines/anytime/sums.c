/* Partition functions and marginals, in the time that there is. */
#include "infer/engines/anytime/anytime.h"
#include "infer/engines/count/count.h"
#include "infer/engines/estimate/estimate.h"
#include "infer/engines/exact/shortcut.h"
#include "infer/engines/exact/tasks.h"
#include "infer/reduce/barren.h"

/* The planner searches for as long as its limit on work would take, so it is first given a small
 * one. It may still have most of the time, since large narrow models are slow for their work. */
#define FIRST_WORK_SHARE 0.1
#define FIRST_TIME_SHARE 0.7
/* It gets a second try if its plan was within this factor of what is left. An estimate goes first,
 * in case that fails. */
#define HOPED_GAIN 1.5
#define INSURANCE_SHARE 0.08
#define SECOND_SHARE 0.9
/* Its planning then takes up to this share of the time, and this many ticks. */
#define PLANNING_SHARE 0.3
#define MOST_PLANNING_TICKS 2.5e9
/* What counting by search may take, on a model of constraints and on any other with zeros. */
#define CONSTRAINTS_SHARE 0.8
#define ZEROS_SHARE 0.08
/* The multiply-adds of an upward pass that each tick pays for, if a downward one follows. */
#define MARGINAL_WORK_PER_TICK 4.0

typedef struct exact_try {
    const pgmb_model *model;
    pgmb_evidence evidence;
    unsigned tasks;
    double most_work;
    pgmb_answer answer;
    double work; /* of the best plan, even if it was refused */
} exact_try;

static double work_per_tick(const exact_try *t)
{
    return t->tasks & PGMB_TASK_MAR ? MARGINAL_WORK_PER_TICK : PGMB_WORK_PER_TICK;
}

static void contract(pgmb_job *job, void *context)
{
    exact_try *t = context;
    pgmb_engine_exact(job, t->model, t->evidence, &t->answer);
}

static void contract_within_work(pgmb_job *job, void *context)
{
    exact_try *t = context;
    const pgmb_request *outer = job->request;
    pgmb_request request = *outer;
    request.max_work = fmin(request.max_work, t->most_work);
    request.tasks = t->tasks;
    job->request = &request;
    pgmb_status status = pgmb_job_run(job, contract, t);
    job->request = outer;
    t->work = status == PGMB_TIMEOUT || job->limit == PGMB_LIMIT_WORK ? job->effort.work : INFINITY;
    if (status != PGMB_OK)
        pgmb_job_unwind(job, status);
}

static void add_tight_bounds(pgmb_job *job, pgmb_answer *answer)
{
    double value = answer->log_z.value;
    pgmb_best *log_z = pgmb_best_new(job, 0);
    log_z->value = value;
    pgmb_best_bound(log_z, value - pgmb_log_tolerance(value), value + pgmb_log_tolerance(value));
    answer->log_z_lower = pgmb_real_of(log_z->lower);
    answer->log_z_upper = pgmb_real_of(log_z->upper);
    answer->trace = pgmb_best_trace(job, log_z);
}

static double ticks_for_second_run(const pgmb_allowance *allowance)
{
    double ticks = SECOND_SHARE * pgmb_allowance_left(allowance);
    return ticks - fmin(PLANNING_SHARE * ticks, MOST_PLANNING_TICKS);
}

/* The plan may take so many ticks to run, and the whole try this share of the allowance. */
static bool try_exactly(pgmb_job *job, exact_try *t, pgmb_allowance *allowance, double run_ticks,
                        double time_share, pgmb_answer *answer)
{
    t->most_work = run_ticks * work_per_tick(t);
    t->answer = *answer;
    t->work = INFINITY;
    pgmb_allowance share = pgmb_allowance_share(allowance, time_share);
    if (!pgmb_allowance_try(job, &share, contract_within_work, t))
        return false;
    *answer = t->answer;
    add_tight_bounds(job, answer);
    return true;
}

typedef struct search_try {
    const pgmb_model *model;
    pgmb_evidence evidence;
    pgmb_allowance allowance;
    pgmb_count count;
    bool is_counted;
} search_try;

static void search(pgmb_job *job, void *context)
{
    search_try *t = context;
    t->is_counted = pgmb_count_by_search(job, t->model, t->evidence, &t->allowance, &t->count);
}

static double share_for_search(const pgmb_model *model)
{
    if (!pgmb_has_zeros(model))
        return 0;
    return pgmb_is_mostly_constraints(model) ? CONSTRAINTS_SHARE : ZEROS_SHARE;
}

/* A search that does not finish still raises the lower bound. */
static bool try_counting(pgmb_job *job, search_try *t, pgmb_best *log_z, pgmb_answer *answer)
{
    uint32_t n = t->model->n_variables;
    const size_t *offsets = pgmb_state_offsets(job, &job->workspace->answers, t->model);
    if (job->request->tasks & PGMB_TASK_MAR)
        t->count.marginals = PGMB_KEPT(job, double, offsets[n]);
    if (!pgmb_allowance_try(job, &t->allowance, search, t))
        return false;
    if (!t->is_counted) {
        pgmb_best_bound(log_z, t->count.log_z - pgmb_log_tolerance(t->count.log_z), INFINITY);
        return false;
    }
    pgmb_job_note_effort(job, t->allowance.spent * PGMB_WORK_PER_TICK, 0, 0);
    answer->log_z = pgmb_real_of(t->count.log_z);
    if (t->count.marginals)
        answer->marginals = (pgmb_real_rows){t->count.marginals, offsets, n};
    add_tight_bounds(job, answer);
    return true;
}

/* What follows the first estimate. */
typedef struct sequel {
    exact_try *exact;
    const pgmb_model *relevant;
    double search_share;
    pgmb_allowance *allowance;
    pgmb_estimate *estimate;
    pgmb_answer *answer;
    bool is_exact;
} sequel;

static bool try_exactly_again(pgmb_job *job, const sequel *s)
{
    double affordable = ticks_for_second_run(s->allowance) * work_per_tick(s->exact);
    if (s->exact->work > HOPED_GAIN * fmin(affordable, job->request->max_work))
        return false;
    pgmb_allowance insurance = pgmb_allowance_share(s->allowance, INSURANCE_SHARE);
    pgmb_estimate_improve(job, s->estimate, &insurance);
    return try_exactly(job, s->exact, s->allowance, ticks_for_second_run(s->allowance),
                       SECOND_SHARE, s->answer);
}

static void prove_or_improve(pgmb_job *job, void *context)
{
    sequel *s = context;
    search_try t = {s->relevant, s->exact->evidence,
                    pgmb_allowance_share(s->allowance, s->search_share), .count.log_z = -INFINITY};
    s->is_exact = (s->search_share > 0 && try_counting(job, &t, s->estimate->log_z, s->answer)) ||
                  try_exactly_again(job, s);
    if (!s->is_exact)
        pgmb_estimate_improve(job, s->estimate, s->allowance);
}

void pgmb_anytime_sums(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                       pgmb_allowance *allowance, pgmb_answer *answer)
{
    unsigned tasks = job->request->tasks & (PGMB_TASK_PR | PGMB_TASK_MAR);
    exact_try t = {model, evidence, tasks, .work = INFINITY};
    bool has_failed = pgmb_is_fallback(job, PGMB_ENGINE_ANYTIME);
    double run_ticks = FIRST_WORK_SHARE * pgmb_allowance_left(allowance);
    if (!has_failed && try_exactly(job, &t, allowance, run_ticks, FIRST_TIME_SHARE, answer))
        return;
    pgmb_model relevant = tasks & PGMB_TASK_MAR
                              ? pgmb_model_for_query(job, model, &evidence, 1)
                              : pgmb_without_barren(job, model, evidence, (pgmb_indices){0});
    double search_share = has_failed ? 0 : share_for_search(&relevant);
    pgmb_allowance rest = pgmb_allowance_share(allowance, 1 - search_share);
    pgmb_estimate *estimate = pgmb_estimate_new(job, &relevant, evidence, &rest);
    sequel s = {&t, &relevant, search_share, allowance, estimate, answer, false};
    pgmb_allowance_run(job, allowance, prove_or_improve, &s);
    if (!s.is_exact)
        pgmb_estimate_answer(job, estimate, answer);
}
