/* The exact engine against brute force, on every task. */
#include "base/array.h"
#include "infer/core/indexing.h"
#include "tests/unit/harness.h"
#include "tests/unit/trials.h"

#include <string.h>

enum {
    COMMON_TASKS = PGMB_TASK_PR | PGMB_TASK_MAR | PGMB_TASK_MAP | PGMB_TASK_MAXMAR,
    TABLE_TASKS = PGMB_TASK_CLIQUES | PGMB_TASK_MAXCLIQUES | PGMB_TASK_JOINT | PGMB_TASK_MMAP,
    N_TRAINING_SAMPLES = 12
};

static const trial_recipe small = {SHAPE_RANDOM, 600, 1, 4, 14, 4, true, false, 3, 0.3};
static const trial_recipe dense = {SHAPE_COMPLETE, 1 << 14, 2, 3, 4, 6, false, false, 2, 0.1};

static trial_recipe extreme(trial_recipe recipe)
{
    recipe.is_extreme = true;
    recipe.has_zeros = true;
    return recipe;
}

static void compare_map(const trial *t, pgmb_evidence evidence, const pgmb_answer *got,
                        const pgmb_answer *want)
{
    double best = want->map_log_value.value;
    trial_expect_close(t, "map_log_value", got->map_log_value.value, best);
    if (EXPECT(t, got->map_assignment.count == t->model.n_variables))
        trial_expect_close(t, "the value of map_assignment",
                           trial_log_value(t, evidence, got->map_assignment.values), best);
}

/* Ties allow several assignments, so the one given is looked up in the enumerated joint. */
static void compare_joint_and_mmap(trial *t, const pgmb_answer *got, const pgmb_answer *want)
{
    trial_expect_rows(t, "joint",
                      (pgmb_real_rows){got->joint.values, (size_t[]){0, got->joint.count}, 1},
                      (pgmb_real_rows){want->joint.values, (size_t[]){0, want->joint.count}, 1});
    trial_expect_close(t, "mmap_log_value", got->mmap_log_value.value, want->mmap_log_value.value);
    if (!EXPECT(t, got->mmap_assignment.count == want->mmap_assignment.count))
        return;
    size_t entry = 0;
    for (size_t i = 0; i < got->mmap_assignment.count; i++) {
        size_t variable = t->request.query.count ? t->request.query.values[i] : i;
        entry = entry * t->model.cardinalities[variable] + got->mmap_assignment.values[i];
    }
    if (EXPECT(t, entry < want->joint.count))
        trial_expect_close(t, "the value of mmap_assignment",
                           want->log_z.value + log(want->joint.values[entry]),
                           want->mmap_log_value.value);
}

/* A derivative is a difference of two terms. Where samples can select an entry, each term may be as
 * large as their number over the entry, and rounding is relative to that. */
static double gradient_scale(trial *t, const pgmb_factor *factor, size_t entry, uint32_t *states)
{
    pgmb_samples samples = t->request.samples;
    if (factor->is_log || factor->table[entry] == 0)
        return 1;
    pgmb_states_at(t->model.cardinalities, pgmb_scope_of(factor), entry, states);
    for (size_t s = 0; s < samples.count; s++) {
        bool selects = true;
        for (uint32_t i = 0; i < factor->arity; i++) {
            uint32_t given = samples.states[s * t->model.n_variables + factor->scope[i]];
            selects &= given == PGMB_NONE || given == states[factor->scope[i]];
        }
        if (selects)
            return fmax(1, (double)samples.count / factor->table[entry]);
    }
    return 1;
}

static void compare_gradients(trial *t, const pgmb_answer *got, const pgmb_answer *want)
{
    /* Each sample contributes a log with an error of its own. */
    trial_expect_close(t, "the mean log-likelihood", got->log_likelihood.value / N_TRAINING_SAMPLES,
                       want->log_likelihood.value / N_TRAINING_SAMPLES);
    if (!EXPECT(t, got->gradients.n_rows == t->model.n_factors))
        return;
    uint32_t *states = trial_alloc(t, t->model.n_variables, sizeof *states);
    for (uint32_t f = 0; f < t->model.n_factors; f++) {
        const double *ours = got->gradients.values + got->gradients.offsets[f];
        const double *theirs = want->gradients.values + want->gradients.offsets[f];
        for (size_t i = 0; i < t->model.factors[f].n_entries; i++) {
            double scale = gradient_scale(t, &t->model.factors[f], i, states);
            if (!trial_expect_close(t, "a gradient", ours[i] / scale, theirs[i] / scale))
                return;
        }
    }
}

static void compare_answer(trial *t, pgmb_evidence evidence, const pgmb_answer *got,
                           const pgmb_answer *want)
{
    if (!trial_expect_status(t, got, want->status) || want->status != PGMB_OK)
        return;
    unsigned tasks = t->request.tasks;
    if (tasks & (PGMB_TASK_PR | PGMB_TASK_MAR) && EXPECT(t, got->log_z.present))
        trial_expect_close(t, "log_z", got->log_z.value, want->log_z.value);
    trial_expect_rows(t, "marginals", got->marginals, want->marginals);
    trial_expect_rows(t, "max_marginals", got->max_marginals, want->max_marginals);
    trial_expect_rows(t, "clique beliefs", got->clique_tree.beliefs, want->clique_tree.beliefs);
    trial_expect_rows(t, "max-clique beliefs", got->max_clique_tree.beliefs,
                      want->max_clique_tree.beliefs);
    if (tasks & PGMB_TASK_MAP)
        compare_map(t, evidence, got, want);
    if (tasks & PGMB_TASK_MMAP)
        compare_joint_and_mmap(t, got, want);
    if (tasks & PGMB_TASK_GRAD)
        compare_gradients(t, got, want);
}

static void compare_on_every_isa(trial *t, unsigned tasks)
{
    static const char *const names[] = {"portable", "avx2", "avx512"};
    const char *usual = pgmb_isa_name();
    t->request.tasks = tasks;
    const pgmb_answer *want = trial_enumerate(t);
    for (size_t i = 0; i < PGMB_COUNT(names); i++) {
        if (!pgmb_isa_select(names[i]))
            continue;
        t->request.n_threads = (t->seed + i) % 2 ? 3 : 1;
        const pgmb_answer *got = trial_infer(t);
        for (size_t c = 0; c < t->model.n_cases; c++)
            compare_answer(t, t->model.cases[c], &got[c], &want[c]);
    }
    pgmb_isa_select(usual);
}

static void check_all_tasks(trial *t)
{
    compare_on_every_isa(t, COMMON_TASKS | TABLE_TASKS);
}

static void check_common_tasks(trial *t)
{
    t->request.query.count = 0;
    compare_on_every_isa(t, COMMON_TASKS);
}

/* A task on its own may take a path of its own. */
static void check_tasks_alone(trial *t)
{
    for (unsigned task = PGMB_TASK_PR; task <= PGMB_TASK_MAXMAR; task *= 2)
        compare_on_every_isa(t, task);
}

/* The samples are drawn given the last case, so they may contradict the others. */
static void check_gradients(trial *t, double missing_share)
{
    t->request.tasks = PGMB_TASK_SAMPLE;
    t->request.sample_count = N_TRAINING_SAMPLES;
    const pgmb_answer *drawn = &trial_enumerate(t)[t->model.n_cases - 1];
    size_t n_states = (size_t)N_TRAINING_SAMPLES * t->model.n_variables;
    uint32_t *states = trial_alloc(t, n_states, sizeof *states);
    for (size_t i = 0; i < n_states; i++) {
        if (drawn->status == PGMB_OK)
            states[i] = drawn->samples.values[i];
        if (pgmb_random_uniform(&t->random) < missing_share)
            states[i] = PGMB_NONE;
    }
    t->request.samples = (pgmb_samples){states, N_TRAINING_SAMPLES};
    compare_on_every_isa(t, PGMB_TASK_GRAD);
}

static void check_complete_samples(trial *t)
{
    check_gradients(t, 0);
}

static void check_incomplete_samples(trial *t)
{
    check_gradients(t, 0.25);
}

/* Less and less memory: the answer stays right until the engine refuses. */
static void check_little_memory(trial *t)
{
    t->request.tasks = COMMON_TASKS;
    const pgmb_answer *want = trial_enumerate(t);
    t->setting = "little memory";
    t->request.n_threads = 1 + t->seed % 2;
    for (size_t bytes = 256 << 10; bytes >= 1 << 10; bytes /= 4) {
        t->request.memory_bytes = bytes;
        const pgmb_answer *got = trial_infer(t);
        for (size_t c = 0; c < t->model.n_cases; c++)
            if (got[c].status != PGMB_TOO_LARGE || bytes == 256 << 10)
                compare_answer(t, t->model.cases[c], &got[c], &want[c]);
    }
}

static void test_small_models(void)
{
    trial_run(small, 200, check_all_tasks);
    trial_run(small, 60, check_tasks_alone);
}

static void test_extreme_ranges(void)
{
    trial_run(extreme(small), 200, check_all_tasks);
    trial_run(extreme(small), 60, check_tasks_alone);
    trial_run(extreme(dense), 6, check_all_tasks);
}

static void check_forests(trial_recipe recipe)
{
    trial_run(recipe, 40, check_tasks_alone);
    trial_run(recipe, 20, check_incomplete_samples);
}

/* With hundreds of factors, most are unary, and each variable hears from many. */
static void test_forests(void)
{
    const trial_recipe forest = {SHAPE_FOREST, 2000, 1, 5, 12, 4, false, false, 3, 0.2};
    trial_recipe with_zeros = forest;
    with_zeros.has_zeros = true;
    trial_recipe crowded = forest;
    crowded.most_factors = 500;
    crowded.most_assignments = 200;
    check_forests(forest);
    check_forests(with_zeros);
    check_forests(crowded);
    check_forests(extreme(forest));
}

static void check_sums_alone(trial *t)
{
    compare_on_every_isa(t, PGMB_TASK_PR);
    compare_on_every_isa(t, PGMB_TASK_MAR);
}

/* Enumeration removes no barren variable. A few other factors make some variables matter again. */
static void test_barren_variables(void)
{
    trial_recipe network = {SHAPE_BAYESIAN, 3000, 1, 3, 1, 4, true, false, 4, 0.15};
    trial_run(network, 150, check_all_tasks);
    network.n_cases = 20;
    network.observed_share = 0.02;
    trial_run(network, 40, check_sums_alone);
}

/* Makes each state of an axis a multiple of the first, which is never larger. */
static void make_proportional(trial *t, double *table, size_t n_entries, size_t stride,
                              size_t extent)
{
    for (size_t state = 1; state < extent; state++) {
        double ratio = pgmb_random_uniform(&t->random);
        for (size_t i = 0; i < n_entries; i++) {
            if (i / stride % extent == state)
                table[i] = ratio * table[i - state * stride];
        }
    }
}

static void check_with_proportional_axes(trial *t)
{
    for (pgmb_factor *f = t->model.factors; f < t->model.factors + t->model.n_factors; f++) {
        double *table = trial_alloc(t, f->n_entries, sizeof *table);
        f->table = memcpy(table, f->table, f->n_entries * sizeof *table);
        size_t stride = 1;
        for (uint32_t i = f->arity; i-- > 0 && !f->is_log;) {
            size_t extent = t->model.cardinalities[f->scope[i]];
            if (pgmb_random_below(&t->random, 2))
                make_proportional(t, table, f->n_entries, stride, extent);
            stride *= extent;
        }
    }
    check_all_tasks(t);
}

/* Enumeration splits no factor. */
static void test_variables_that_only_scale_a_factor(void)
{
    const trial_recipe recipe = {SHAPE_RANDOM, 3000, 2, 3, 8, 6, true, false, 2, 0.15};
    trial_run(recipe, 60, check_with_proportional_axes);
    trial_run(extreme(recipe), 60, check_with_proportional_axes);
}

static void test_huge_logs_that_cancel(void)
{
    trial_recipe recipe = {SHAPE_CANCELLING, 600, 1, 4, 10, 3, true, false, 3, 0.2};
    trial_run(recipe, 100, check_all_tasks);
    recipe.n_cases = 20;
    trial_run(recipe, 20, check_tasks_alone);
}

static void test_many_cases_in_one_call(void)
{
    trial_recipe recipe = small;
    recipe.n_cases = 43;
    trial_run(recipe, 15, check_tasks_alone);
    trial_run(extreme(recipe), 15, check_tasks_alone);
    trial_run(recipe, 5, check_all_tasks);
}

static void test_large_intermediate_tables(void)
{
    trial_run(dense, 4, check_all_tasks);
    trial_run((trial_recipe){SHAPE_COMPLETE, 1 << 17, 2, 2, 0, 1, false, false, 1, 0}, 1,
              check_common_tasks);
    trial_run((trial_recipe){SHAPE_COMPLETE, 1 << 18, 2, 13, 3, 3, true, false, 1, 0}, 4,
              check_common_tasks);
}

static void test_large_factors(void)
{
    trial_run((trial_recipe){SHAPE_RANDOM, 1 << 18, 2, 5, 6, 10, true, false, 2, 0.1}, 8,
              check_common_tasks);
    trial_run((trial_recipe){SHAPE_RANDOM, 1 << 18, 7, 40, 8, 3, true, false, 1, 0}, 6,
              check_common_tasks);
}

static void test_gradients(void)
{
    trial_run(small, 100, check_complete_samples);
    trial_run(small, 100, check_incomplete_samples);
    trial_run(extreme(small), 100, check_complete_samples);
    trial_run(dense, 2, check_incomplete_samples);
}

static void test_little_memory(void)
{
    trial_run(dense, 4, check_little_memory);
    trial_run(extreme(dense), 4, check_little_memory);
}

CU_TestInfo pgmb_tests[] = {
    PGMB_TEST(test_small_models),
    PGMB_TEST(test_extreme_ranges),
    PGMB_TEST(test_forests),
    PGMB_TEST(test_barren_variables),
    PGMB_TEST(test_variables_that_only_scale_a_factor),
    PGMB_TEST(test_huge_logs_that_cancel),
    PGMB_TEST(test_many_cases_in_one_call),
    PGMB_TEST(test_large_intermediate_tables),
    PGMB_TEST(test_large_factors),
    PGMB_TEST(test_gradients),
    PGMB_TEST(test_little_memory),
    CU_TEST_INFO_NULL,
};
