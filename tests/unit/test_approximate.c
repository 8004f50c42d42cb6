/* Belief propagation and mini-buckets, against exact answers. */
#include "base/array.h"

#include "infer/core/indexing.h"
#include "infer/kernels/isa.h"
#include "tests/unit/harness.h"
#include "tests/unit/trials.h"

#include <float.h>
#include <string.h>

enum {
    WMB_TASKS = PGMB_TASK_PR | PGMB_TASK_MAR | PGMB_TASK_MAP,
    BP_TASKS = WMB_TASKS | PGMB_TASK_MAXMAR
};

static const trial_recipe loopy = {SHAPE_RANDOM, 3000, 1, 4, 24, 3, true, false, 2, 0.2};
static const trial_recipe extreme = {SHAPE_RANDOM, 3000, 1, 4, 24, 3, true, true, 2, 0.2};
static const trial_recipe dense = {SHAPE_COMPLETE, 1 << 13, 2, 3, 3, 4, false, false, 1, 0};
static const trial_recipe forest = {SHAPE_FOREST, 3000, 1, 4, 20, 4, true, false, 2, 0.2};

static void check_is_exact(trial *t, const pgmb_answer *got, const pgmb_answer *want)
{
    trial_expect_close(t, "log_z", got->log_z.value, want->log_z.value);
    trial_expect_rows(t, "marginals", got->marginals, want->marginals);
    trial_expect_close(t, "map_log_value", got->map_log_value.value, want->map_log_value.value);
    trial_expect_rows(t, "max_marginals", got->max_marginals, want->max_marginals);
}

/* Brute force has rounding errors of its own, of about the last place of its largest term. */
static bool is_at_most(double value, double bound)
{
    return value <= bound + 1e-13 * fmax(1, fabs(value)) + 1e-12;
}

/* What holds of any answer. Returns whether there are values to check further. */
static bool check_is_sound(trial *t, pgmb_evidence evidence, const pgmb_answer *got,
                           const pgmb_answer *want)
{
    if (got->status != PGMB_APPROXIMATE && !trial_expect_status(t, got, want->status))
        return false;
    if (want->status != PGMB_OK)
        return false;
    if (got->status == PGMB_OK)
        check_is_exact(t, got, want);
    EXPECT(t, isfinite(got->log_z.value) && isfinite(got->map_log_value.value));
    trial_expect_close(t, "the value of map_assignment", got->map_log_value.value,
                       trial_log_value(t, evidence, got->map_assignment.values));
    for (size_t row = 0; row < got->marginals.n_rows; row++) {
        double total = 0;
        for (size_t i = got->marginals.offsets[row]; i < got->marginals.offsets[row + 1]; i++)
            total += fabs(got->marginals.values[i]);
        trial_expect_close(t, "the total of a marginal", total, 1);
    }
    return true;
}

static void check_wmb(trial *t)
{
    t->request.tasks = WMB_TASKS;
    t->request.engine = PGMB_ENGINE_WMB;
    const pgmb_answer *want = trial_enumerate(t);
    const uint32_t ibounds[] = {1, 4 + t->seed % 8, t->seed % 2 ? t->model.n_variables : 0};
    for (size_t i = 0; i < 3; i++) {
        t->request.ibound = ibounds[i];
        const pgmb_answer *got = trial_infer(t);
        for (size_t c = 0; c < t->model.n_cases; c++) {
            if (!check_is_sound(t, t->model.cases[c], &got[c], &want[c]))
                continue;
            EXPECT(t, is_at_most(want[c].log_z.value, got[c].log_z_upper.value));
            EXPECT(t, is_at_most(want[c].map_log_value.value, got[c].map_log_upper.value));
            if (i == 2)
                trial_expect_status(t, &got[c], PGMB_OK);
        }
    }
}

static void check_bp(trial *t)
{
    t->request.tasks = BP_TASKS;
    t->request.engine = PGMB_ENGINE_BP;
    t->request.damping = t->seed % 2 ? 0.5 : 0;
    const pgmb_answer *want = trial_enumerate(t);
    const pgmb_answer *got = trial_infer(t);
    for (size_t c = 0; c < t->model.n_cases; c++) {
        if (!check_is_sound(t, t->model.cases[c], &got[c], &want[c]))
            continue;
        EXPECT(t, got[c].converged.present);
        pgmb_real_rows truth = want[c].max_marginals;
        for (size_t i = 0; truth.n_rows && i < truth.offsets[truth.n_rows]; i++)
            EXPECT(t, isfinite(got[c].max_marginals.values[i]) || truth.values[i] == -INFINITY);
    }
}

/* On a forest both engines must be exact. With no work allowed, the exact engine refuses to take
 * over, so the second round tests their own arithmetic. */
static void check_forest(trial *t)
{
    t->request.engine = t->seed % 2 ? PGMB_ENGINE_BP : PGMB_ENGINE_WMB;
    t->request.tasks = t->seed % 2 ? BP_TASKS : WMB_TASKS;
    t->request.damping = 0;
    const pgmb_answer *want = trial_enumerate(t);
    const pgmb_answer *got = trial_infer(t);
    for (size_t c = 0; c < t->model.n_cases; c++)
        if (trial_expect_status(t, &got[c], want[c].status))
            check_is_sound(t, t->model.cases[c], &got[c], &want[c]);

    t->setting = "no work allowed";
    t->request.max_work = 0;
    got = trial_infer(t);
    for (size_t c = 0; c < t->model.n_cases; c++)
        if (check_is_sound(t, t->model.cases[c], &got[c], &want[c]))
            check_is_exact(t, &got[c], &want[c]);
}
/* The bounds allow for three units in the last place. */
static void test_vector_exp_and_log_match_libm(void)
{
    enum {
        COUNT = 4099
    };
    static const char *const names[] = {"portable", "avx2", "avx512"};
    static double logs[COUNT];
    static double values[COUNT];
    const char *usual = pgmb_isa_name();
    pgmb_random random = pgmb_random_stream(0, 0);
    for (size_t isa = 0; isa < PGMB_COUNT(names) && pgmb_isa_select(names[isa]); isa++) {
        for (size_t i = 0; i < COUNT; i++)
            logs[i] = i == 0 ? -INFINITY : -700 * pow(pgmb_random_uniform(&random), 8);
        pgmb_isa_current()->exp_row(memcpy(values, logs, sizeof logs), COUNT);
        for (size_t i = 0; i < COUNT; i++) {
            CU_ASSERT(fabs(values[i] - exp(logs[i])) <= 3 * DBL_EPSILON * values[i]);
            values[i] *= (double)(1 + i % 5);
        }
        pgmb_isa_current()->log_row(memcpy(logs, values, sizeof logs), COUNT);
        CU_ASSERT(logs[0] == -INFINITY);
        for (size_t i = 1; i < COUNT; i++)
            CU_ASSERT(fabs(logs[i] - log(values[i])) <= 3 * DBL_EPSILON * fabs(logs[i]));
    }
    pgmb_isa_select(usual);
}

static void test_wmb_never_violates_a_bound(void)
{
    trial_run(loopy, 100, check_wmb);
    trial_run(extreme, 100, check_wmb);
    trial_run(dense, 8, check_wmb);
}

static void test_bp_is_safe_with_zeros_and_extremes(void)
{
    trial_run(loopy, 100, check_bp);
    trial_run(extreme, 100, check_bp);
}

static void test_forests_are_exact(void)
{
    trial_run(forest, 200, check_forest);
}

static void check_bp_on_forest(trial *t)
{
    t->request.engine = PGMB_ENGINE_BP;
    t->request.tasks = BP_TASKS;
    t->request.damping = 0;
    const pgmb_answer *want = trial_enumerate(t);
    t->request.max_work = 0;
    const pgmb_answer *got = trial_infer(t);
    for (size_t c = 0; c < t->model.n_cases; c++)
        if (check_is_sound(t, t->model.cases[c], &got[c], &want[c]))
            check_is_exact(t, &got[c], &want[c]);
}

/* Extreme tables move some variables from values to logs, and wide ones are cut more than once. */
static void test_bp_is_exact_on_extreme_and_wide_forests(void)
{
    trial_run((trial_recipe){SHAPE_FOREST, 3000, 1, 4, 20, 4, true, true, 2, 0.2}, 200,
              check_bp_on_forest);
    trial_run((trial_recipe){SHAPE_FOREST, 1 << 14, 2, 6, 6, 10, true, true, 1, 0}, 60,
              check_bp_on_forest);
}

CU_TestInfo pgmb_tests[] = {
    PGMB_TEST(test_wmb_never_violates_a_bound),
    PGMB_TEST(test_bp_is_safe_with_zeros_and_extremes),
    PGMB_TEST(test_forests_are_exact),
    PGMB_TEST(test_bp_is_exact_on_extreme_and_wide_forests),

    PGMB_TEST(test_vector_exp_and_log_match_libm),
    CU_TEST_INFO_NULL,
};
