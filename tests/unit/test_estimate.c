/* Estimates of sums and their bounds, against enumeration. An i-bound forces buckets to be split on
 * models that are small enough to enumerate. */
#include "infer/bounds/passes.h"
#include "infer/core/indexing.h"
#include "infer/engines/estimate/estimate.h"
#include "infer/engines/estimate/monte_carlo.h"
#include "tests/unit/fixture.h"
#include "tests/unit/harness.h"
#include "tests/unit/trials.h"

static const trial_recipe loopy = {SHAPE_RANDOM, 3000, 1, 4, 24, 3, true, false, 2, 0.2};
static const trial_recipe extreme = {SHAPE_RANDOM, 3000, 1, 4, 24, 3, true, true, 2, 0.2};
static const trial_recipe network = {SHAPE_BAYESIAN, 3000, 1, 4, 24, 4, true, false, 2, 0.4};
static const trial_recipe cancelling = {SHAPE_CANCELLING, 3000, 2, 3, 24, 3, false, false, 1, 0};
static const trial_recipe dense = {SHAPE_COMPLETE, 1 << 13, 2, 3, 3, 4, false, false, 1, 0};
static const trial_recipe dense_zeros = {SHAPE_COMPLETE, 1 << 13, 3, 5, 3, 3, true, false, 1, 0};

typedef struct run {
    const trial *trial;
    pgmb_evidence evidence;
    double ticks;
    pgmb_answer answer;
} run;

static void estimate_in_job(pgmb_job *job, void *context)
{
    run *r = context;
    pgmb_allowance allowance = {r->ticks, .until = INFINITY};
    pgmb_estimate *estimate = pgmb_estimate_new(job, &r->trial->model, r->evidence, &allowance);
    pgmb_estimate_improve(job, estimate, &allowance);
    pgmb_estimate_answer(job, estimate, &r->answer);
}

static pgmb_answer estimate(trial *t, size_t case_index, double ticks)
{
    run r = {t, t->model.cases[case_index], .ticks = ticks};
    pgmb_job job = {.workspace = &t->tested, .request = &t->request, .started = pgmb_now()};
    pgmb_status status = pgmb_job_run(&job, estimate_in_job, &r);
    return status == PGMB_OK ? r.answer : (pgmb_answer){.status = status};
}

static const pgmb_answer *enumerate_all(trial *t)
{
    t->request.tasks = PGMB_TASK_PR | PGMB_TASK_MAR;
    t->request.query.count = 0;
    return trial_enumerate(t);
}

/* Brute force has rounding errors of its own, of about the last place of its largest term. */
static bool is_at_most(double value, double bound)
{
    return value == bound || value <= bound + 1e-13 * fmax(1, fabs(bound)) + 1e-12;
}

static void check_trace(trial *t, const pgmb_answer *got, double truth)
{
    double lower = -INFINITY;
    double upper = INFINITY;
    for (size_t i = 0; i < got->trace.n_rows; i++) {
        const double *row = got->trace.values + got->trace.offsets[i];
        EXPECT(t, lower <= row[2] && row[2] <= row[1] && row[1] <= row[3] && row[3] <= upper);
        lower = row[2];
        upper = row[3];
    }
    EXPECT(t, lower == got->log_z_lower.value && upper == got->log_z_upper.value);
    EXPECT(t, is_at_most(lower, truth) && is_at_most(truth, upper));
    EXPECT(t, lower <= got->log_z.value && got->log_z.value <= upper);
}

static void check_distributions(trial *t, pgmb_real_rows rows)
{
    for (size_t row = 0; row < rows.n_rows; row++) {
        double total = 0;
        for (size_t i = rows.offsets[row]; i < rows.offsets[row + 1]; i++)
            total += fabs(rows.values[i]);
        trial_expect_close(t, "the total of a marginal", total, 1);
    }
}

static void check_bounds(trial *t)
{
    const pgmb_answer *want = enumerate_all(t);
    t->request.ibound = (uint32_t)(t->seed % 5);
    for (size_t c = 0; c < t->model.n_cases; c++) {
        pgmb_answer got = estimate(t, c, t->seed % 7 ? 2e6 : 0);
        if (got.status != PGMB_APPROXIMATE) {
            trial_expect_status(t, &got, want[c].status);
            continue;
        }
        check_trace(t, &got, want[c].status == PGMB_OK ? want[c].log_z.value : -INFINITY);
        if (want[c].status == PGMB_OK)
            check_distributions(t, got.marginals);
    }
}

static void test_no_bound_is_violated(void)
{
    trial_run(loopy, 100, check_bounds);
    trial_run(extreme, 100, check_bounds);
    trial_run(network, 60, check_bounds);
    trial_run(cancelling, 30, check_bounds);
    trial_run(dense_zeros, 30, check_bounds);
}

static double largest_difference(pgmb_real_rows a, pgmb_real_rows b)
{
    if (!a.offsets || !b.offsets)
        return INFINITY;
    double largest = 0;
    for (size_t i = 0; i < a.offsets[a.n_rows]; i++)
        largest = fmax(largest, fabs(a.values[i] - b.values[i]));
    return largest;
}

/* A standard error from a dozen replicates is exceeded sixfold about once in 10,000 times. */
static void check_accuracy(trial *t)
{
    const pgmb_answer *want = enumerate_all(t);
    t->request.ibound = 3;
    pgmb_answer got = estimate(t, 0, 4e7);
    if (want->status != PGMB_OK || !trial_expect_status(t, &got, PGMB_APPROXIMATE))
        return;
    EXPECT(t, got.log_z_std_error.present && got.log_z_std_error.value < 0.05);
    EXPECT(t, fabs(got.log_z.value - want->log_z.value) <= 6 * got.log_z_std_error.value + 1e-9);
    EXPECT(t, isfinite(got.log_z_lower.value));
    EXPECT(t, largest_difference(got.marginals, want->marginals) < 0.02);
}

static void test_estimates_are_as_good_as_they_claim(void)
{
    trial_run(dense, 10, check_accuracy);
    trial_run(dense_zeros, 10, check_accuracy);
}

static void anneal_and_check(pgmb_job *job, void *context)
{
    trial *t = context;
    const pgmb_answer *want = enumerate_all(t);
    t->request.ibound = 3;
    pgmb_allowance allowance = {4e7, .until = INFINITY};
    pgmb_log_graph graph =
        pgmb_log_graph_of(job, pgmb_simplify_fully(job, &t->model, t->model.cases[0]));
    pgmb_buckets buckets = pgmb_plan_buckets(job, &graph, graph.order, 0, PGMB_SUM_ENTRY_BYTES);
    pgmb_monte_carlo *sampler = pgmb_monte_carlo_new(job, &buckets, allowance.ticks);
    if (!sampler)
        return;
    pgmb_pass_forwards(job, &buckets);
    pgmb_series series =
        pgmb_series_of(job, sampler, PGMB_ANNEALING, allowance.ticks, true, t->seed);
    pgmb_monte_carlo_run(job, sampler, &series, &allowance);
    double error = pgmb_pool_log_z_error(&series.pool);
    EXPECT(t, error < 0.1 && fabs(pgmb_pool_log_z(&series.pool) - want->log_z.value) <= 6 * error);
    double *marginals = PGMB_SCRATCH(job, double, graph.n_states);
    for (size_t i = 0; i < graph.n_states; i++)
        marginals[i] = series.pool.marginals[i].mean;
    EXPECT(t, largest_difference(pgmb_lift_values(job, &graph, marginals, 1, 0), want->marginals) <
                  0.02);
}

static void check_annealing(trial *t)
{
    pgmb_job job = {.workspace = &t->tested, .request = &t->request};
    EXPECT(t, pgmb_job_run(&job, anneal_and_check, t) == PGMB_OK);
}

static void test_annealing_is_as_good_as_it_claims(void)
{
    trial_run(dense, 8, check_annealing);
}

static void correct_and_check(pgmb_job *job, void *context)
{
    fixture *f = context;
    fixture exact = *f;
    exact.workspace.answers = exact.workspace.scratch = (pgmb_arena){0};
    pgmb_answer want = fixture_infer(&exact, (pgmb_evidence){0});
    pgmb_allowance allowance = {2e7, .until = INFINITY};
    pgmb_estimate *e = pgmb_estimate_new(job, &f->model, (pgmb_evidence){0}, &allowance);
    pgmb_real_rows before = pgmb_lift_values(job, &e->graph, e->unsampled, 1, 0);
    pgmb_widen_windows(job, &e->windows, &allowance);
    pgmb_real_rows after = pgmb_lift_values(job, &e->graph, e->unsampled, 1, 0);
    CU_ASSERT(e->windows.radius >= 2);
    CU_ASSERT(largest_difference(after, want.marginals) <
              largest_difference(before, want.marginals) / 10);
    CU_ASSERT(fabs(e->bethe + e->windows.correction - want.log_z.value) <
              fabs(e->bethe - want.log_z.value) / 100);
    pgmb_workspace_free(&exact.workspace);
}

static void test_windows_remove_most_of_propagations_error(void)
{
    enum {
        WIDTH = 10,
        N_VARIABLES = 40 * WIDTH
    };
    static const double pair[] = {1.5, 1, 1, 1.5};
    static const double unaries[][2] = {{1, 2}, {3, 2}, {1, 1}};
    fixture f = fixture_new(N_VARIABLES, 2);
    fixture_grid(&f, WIDTH, pair);
    for (uint32_t v = 0; v < N_VARIABLES; v++)
        fixture_unary(&f, v, unaries[v % PGMB_COUNT(unaries)]);
    pgmb_job job = {.workspace = &f.workspace, .request = &f.request};
    CU_ASSERT(pgmb_job_run(&job, correct_and_check, &f) == PGMB_OK);
    fixture_free(&f);
}

static void check_threads(trial *t)
{
    enumerate_all(t);
    t->request.ibound = 2;
    pgmb_answer alone = estimate(t, 0, 1e7);
    t->request.n_threads = 3;
    pgmb_answer shared = estimate(t, 0, 1e7);
    EXPECT(t, alone.log_z.value == shared.log_z.value);
    EXPECT(t, largest_difference(alone.marginals, shared.marginals) == 0);
}

static void test_threads_change_no_digit(void)
{
    trial_run(dense, 4, check_threads);
}

CU_TestInfo pgmb_tests[] = {
    PGMB_TEST(test_no_bound_is_violated),
    PGMB_TEST(test_estimates_are_as_good_as_they_claim),
    PGMB_TEST(test_annealing_is_as_good_as_it_claims),
    PGMB_TEST(test_windows_remove_most_of_propagations_error),
    PGMB_TEST(test_threads_change_no_digit),
    CU_TEST_INFO_NULL,
};
