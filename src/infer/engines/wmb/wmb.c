/* Weighted mini-buckets: proven upper bounds on log Z and on the MAP value, with estimates. */
#include "infer/engines/wmb/wmb.h"
#include "infer/bounds/ordering.h"
#include "infer/bounds/passes.h"

#include "infer/core/attempt.h"
#include "infer/core/best.h"
#include "infer/engines/estimate/monte_carlo.h"
#include "infer/engines/exact/shortcut.h"
#include "infer/engines/search/incumbent.h"

/* Entries of all mini-buckets, if the request gives no i-bound. Sums get fewer than maxima, as they
 * are dearer and take several passes. */
#define DEFAULT_SUM_WORK 0x1p24
#define DEFAULT_MAX_WORK 0x1p26
/* The exact engine does this many multiply-adds in the time that an entry takes in all passes. */
#define EXACT_WORK_PER_ENTRY 64
/* Its search seldom finds a plan less than this share as wide as a greedy order's. */
#define LEAST_SEARCHED_WIDTH 0.45
/* What the sums may take. */
#define TIGHTENING_TICKS 3e8
#define SAMPLING_TICKS 1.5e8
#define SAMPLING_PASSES 200 /* the cost of so many, where that is less */
/* What the search before the mini-buckets of maxima may take. */
#define SEARCH_TICKS 2e8
/* The exact engine may take this share of a timeout to show that no bucket need be split. */
#define SHARE_OF_EXACT 0.4

static double sampling_ticks(const pgmb_buckets *buckets)
{
    return fmin(SAMPLING_TICKS, SAMPLING_PASSES * pgmb_pass_ticks(buckets));
}

/* Returns the estimate of log Z, or NAN if every sample had probability zero. */
static double estimate_by_sampling(pgmb_job *job, pgmb_monte_carlo *sampler,
                                   const pgmb_buckets *buckets, double *marginals,
                                   pgmb_answer *answer)
{
    pgmb_allowance allowance = pgmb_allowance_until_late(job, sampling_ticks(buckets));
    pgmb_series series =
        pgmb_series_of(job, sampler, PGMB_SEQUENTIAL, pgmb_allowance_left(&allowance),
                       job->request->tasks & PGMB_TASK_MAR, job->request->seed);
    pgmb_allowance first = {0, .until = INFINITY}; /* one replicate, however late it is */
    pgmb_monte_carlo_run(job, sampler, &series, &first);
    pgmb_monte_carlo_run(job, sampler, &series, &allowance);
    pgmb_pool pool = series.pool;
    if (pool.n_alive == 0)
        return NAN;
    answer->log_z_std_error = pgmb_real_unless_nan(pgmb_pool_log_z_error(&pool));
    if (pool.marginals)
        answer->marginal_std_error =
            pgmb_real_unless_nan(pgmb_pool_blend(&pool, marginals, marginals));
    return pgmb_pool_log_z(&pool);
}

typedef struct summing {
    const pgmb_log_graph *graph;
    const uint32_t *order;
    pgmb_evidence evidence;
    pgmb_answer *answer;
    bool is_exact;
} summing;

static void sum_by_buckets(pgmb_job *job, void *context)
{
    summing *s = context;
    const pgmb_log_graph *graph = s->graph;
    pgmb_answer *answer = s->answer;
    unsigned tasks = job->request->tasks & (PGMB_TASK_PR | PGMB_TASK_MAR);
    pgmb_buckets buckets =
        pgmb_plan_buckets(job, graph, s->order, DEFAULT_SUM_WORK, PGMB_SUM_ENTRY_BYTES);
    pgmb_monte_carlo *sampler = pgmb_monte_carlo_new(job, &buckets, sampling_ticks(&buckets));
    double *marginals = PGMB_SCRATCH(job, double, graph->n_states);
    pgmb_allowance whole = pgmb_allowance_until_late(job, 2 * TIGHTENING_TICKS);
    pgmb_allowance half = pgmb_allowance_share(&whole, 0.5);
    double bound = pgmb_tighten_buckets(job, &buckets, &half, marginals);
    double estimate = buckets.is_split ? NAN : bound;
    if (sampler)
        estimate = estimate_by_sampling(job, sampler, &buckets, marginals, answer);
    pgmb_job_is_late(job); /* which the record then says */
    pgmb_job_give_block(job);
    answer->log_z_upper = pgmb_real_of(bound);

    /* With no bucket split this was exact elimination, but rounded up, and in logs that may be too
     * large to keep nine digits. What is promised of an exact answer takes the exact engine. */
    s->is_exact = !buckets.is_split &&
                  pgmb_answer_exactly(job, graph->reduction.source, s->evidence, tasks, answer);
    if (s->is_exact) {
        answer->log_z_upper.value = fmax(bound, answer->log_z.value);
        return;
    }
    if (isnan(estimate))
        answer->message =
            "no sample had a probability above zero, so there is no estimate of log Z";
    else
        answer->log_z = pgmb_real_of(fmin(estimate, bound));
    if (tasks & PGMB_TASK_MAR)
        answer->marginals = pgmb_lift_values(job, graph, marginals, 1, 0);
}

/* If time runs out before there is an answer, the smallest mini-buckets give one. Returns whether
 * it is proven exact. */
static bool answer_sums(pgmb_job *job, summing s, double seconds)
{
    pgmb_status status =
        pgmb_job_run_for(job, PGMB_SHARE_BEFORE_LATE * seconds, sum_by_buckets, &s);
    if (status == PGMB_TIMEOUT) {
        const pgmb_request *request = job->request;
        pgmb_request modest = *request;
        modest.ibound = 1;
        job->request = &modest;
        pgmb_job_pace(job, 0);
        status = pgmb_job_run(job, sum_by_buckets, &s);
        job->request = request;
    }
    if (status != PGMB_OK)
        pgmb_job_unwind(job, status);
    return s.is_exact;
}

/* The best assignment of a graph so far, and a bound on the best there is. Neither has the graph's
 * constant or its rounding. */
typedef struct bracket {
    const pgmb_log_graph *graph;
    pgmb_incumbent best;
    double upper;
    const uint32_t *order;
    bool is_split; /* some bucket was */
} bracket;

/* The value from which an assignment is proven best. */
static double enough(const bracket *b)
{
    double tolerance = pgmb_log_tolerance(b->graph->log_constant + b->upper);
    return b->upper + 2 * b->graph->log_rounding - tolerance;
}

static void bracket_by_buckets(pgmb_job *job, void *context)
{
    bracket *b = context;
    pgmb_buckets buckets = pgmb_prepare_buckets(job, b->graph, b->order, DEFAULT_MAX_WORK, true);
    b->upper = fmin(b->upper, pgmb_pass_forwards(job, &buckets) - b->graph->log_constant);
    pgmb_decode(job, b->graph, pgmb_bucket_guide(job, &buckets), &b->best);
    b->is_split = buckets.is_split;
}

static bool answer_maxima(pgmb_job *job, const pgmb_log_graph *graph, const uint32_t *order,
                          pgmb_evidence evidence, pgmb_answer *answer)
{
    /* No entry of a graph is above 0. */
    bracket b = {graph, pgmb_incumbent_of(job, graph), 0, order, .is_split = true};
    pgmb_allowance allowance = pgmb_allowance_until_late(job, SEARCH_TICKS);
    b.upper = fmin(b.upper, pgmb_improve_incumbent(job, graph, &allowance, &b.best));
    if (b.best.log_value < enough(&b) && !pgmb_try_before_late(job, bracket_by_buckets, &b) &&
        !pgmb_job_is_late(job))
        pgmb_job_unwind(job, PGMB_TOO_LARGE);
    pgmb_mend_incumbent(job, graph, &b.best);
    pgmb_answer_incumbent(job, graph, &b.best, answer);
    bool is_exact = b.best.log_value >= enough(&b) ||
                    (!b.is_split && pgmb_answer_exactly(job, graph->reduction.source, evidence,
                                                        PGMB_TASK_MAP, answer));
    /* The value has rounding errors of its own, which must not make the gap negative. */
    double upper = graph->log_constant + (b.upper + graph->log_rounding);
    answer->map_log_upper = pgmb_real_of(fmax(upper, answer->map_log_value.value));
    return is_exact;
}

static pgmb_real rounded_up(pgmb_real exact_log)
{
    if (exact_log.present)
        exact_log.value += pgmb_log_tolerance(exact_log.value);
    return exact_log;
}

/* Where the exact engine's search finds a plan within the i-bound, and as quick as mini-buckets
 * would be, no bucket need be split. False if it finds none, or is not worth asking. */
static bool answer_unsplit(pgmb_job *job, const pgmb_log_graph *graph, double log2_largest,
                           pgmb_evidence evidence, pgmb_answer *answer)
{
    uint32_t ibound = job->request->ibound;
    double work = EXACT_WORK_PER_ENTRY * DEFAULT_SUM_WORK;
    double log2_widest = log2(work);
    if (ibound) {
        double n = fmax(graph->model.n_variables, 1);
        log2_widest = ibound * log2(fmax((double)graph->n_states / n, 2));
        work = EXACT_WORK_PER_ENTRY * n * exp2(log2_widest);
    }
    pgmb_answer exact = {0};
    if (LEAST_SEARCHED_WIDTH * log2_largest > log2_widest ||
        !pgmb_answer_exactly_within(job, graph->reduction.source, evidence, work, &exact) ||
        (ibound && exact.effort.width >= ibound))
        return false;
    job->effort = exact.effort;
    job->effort.ibound = exact.effort.width + 1;
    exact.log_z_upper = rounded_up(exact.log_z);
    exact.map_log_upper = rounded_up(exact.map_log_value);
    *answer = exact;
    return true;
}

void pgmb_engine_wmb(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                     pgmb_answer *answer)
{
    const unsigned sums = PGMB_TASK_PR | PGMB_TASK_MAR;
    unsigned tasks = job->request->tasks;
    double started = pgmb_now();
    double seconds = pgmb_job_seconds_for_case(job);
    pgmb_job_pace(job, SHARE_OF_EXACT * seconds);
    pgmb_log_graph graph = pgmb_outline_graph(job, pgmb_simplify_fully(job, model, evidence));
    pgmb_ordering ordering = pgmb_ordering_of(job, &graph);
    if (!pgmb_is_fallback(job, PGMB_ENGINE_WMB) &&
        answer_unsplit(job, &graph, ordering.log2_largest, evidence, answer))
        return;
    pgmb_take_logs(job, &graph);
    bool is_exact = true;
    if (tasks & sums) {
        pgmb_order_depth_first(job, &graph, ordering.order);
        double share = tasks & PGMB_TASK_MAP ? 0.5 : 1;
        summing s = {&graph, ordering.order, evidence, answer, false};
        is_exact &= answer_sums(job, s, share * (started + seconds - pgmb_now()));
    }
    pgmb_job_pace(job, PGMB_SHARE_BEFORE_LATE * (started + seconds - pgmb_now()));
    if (tasks & PGMB_TASK_MAP)
        is_exact &= answer_maxima(job, &graph, ordering.order, evidence, answer);
    if (!is_exact)
        answer->status = PGMB_APPROXIMATE;
}
