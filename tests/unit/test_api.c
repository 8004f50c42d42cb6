/* The public interface: models, queries and learning. */
#include "tests/unit/api.h"

#include <fenv.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    N_THREADS = 4,
    N_CASES = 1100 /* over two blocks */
};

static pgmb_error err;

typedef struct session {
    pgmb_model *model;
    pgmb_solver *solver;
    pgmb_result *result;
} session;

/* The products are 8, 10, 2 and 30, so Z = 50. */
static pgmb_model *new_two_nodes(void)
{
    pgmb_model *model = NULL;
    const pgmb_factor factors[] = {
        {(uint32_t[]){0}, (double[]){2, 2}, .n_entries = 2, .arity = 1},
        {(uint32_t[]){1}, (double[]){1, 5}, .n_entries = 2, .arity = 1},
        {(uint32_t[]){0, 1}, (double[]){4, 1, 1, 3}, .n_entries = 4, .arity = 2},
    };
    ASSERT_OK(pgmb_model_new(&model, &err));
    ASSERT_OK(pgmb_model_add_variable(model, "a", 2, NULL, &err));
    ASSERT_OK(pgmb_model_add_variable(model, "b", 2, NULL, &err));
    for (size_t f = 0; f < 3; f++)
        ASSERT_OK(pgmb_model_add_factor(model, &factors[f], &err));
    return model;
}

static pgmb_model *new_grid(size_t side, size_t n_cases, size_t n_samples)
{
    pgmb_generate_options options = pgmb_generate_defaults(PGMB_FAMILY_GRID);
    options.size[0] = options.size[1] = side;
    options.n_cases = n_cases;
    options.n_samples = n_samples;
    pgmb_model *model = NULL;
    ASSERT_OK(pgmb_generate(&options, &model, &err));
    return model;
}

static session open_session(pgmb_model *model, const pgmb_solver_options *options)
{
    session opened = {.model = model};
    ASSERT_OK(pgmb_solver_new(model, options, &opened.solver, &err));
    ASSERT_OK(pgmb_result_new(&opened.result, &err));
    return opened;
}

static void close_session(session *opened)
{
    pgmb_result_free(opened->result);
    pgmb_solver_free(opened->solver);
    pgmb_model_free(opened->model);
}

static double real_at(const pgmb_result *result, size_t index, pgmb_quantity quantity, size_t row,
                      size_t column)
{
    size_t length = 0;
    const double *values = pgmb_result_reals(result, index, quantity, row, &length);
    return column < length ? values[column] : NAN;
}

static uint32_t index_at(const pgmb_result *result, pgmb_quantity quantity, size_t row,
                         size_t column)
{
    size_t length = 0;
    const uint32_t *values = pgmb_result_indices(result, 0, quantity, row, &length);
    return column < length ? values[column] : PGMB_NONE;
}

static void test_every_task_of_the_exact_engines(void)
{
    for (pgmb_engine engine = PGMB_ENGINE_EXACT; engine <= PGMB_ENGINE_BRUTE; engine++) {
        pgmb_solver_options options = {2 * PGMB_TASK_SAMPLE - 1,
                                       engine,
                                       .query = (uint32_t[]){1},
                                       .n_query = 1,
                                       .samples = (uint32_t[]){0, 1},
                                       .n_samples = 1,
                                       .n_draws = 7};
        session two = open_session(new_two_nodes(), &options);
        const pgmb_result *result = two.result;
        ASSERT_OK(pgmb_solver_query(two.solver, NULL, 1, two.result, &err));
        ASSERT_NEAR(pgmb_result_number(result, 0, PGMB_LOG_Z), log(50));
        CU_ASSERT_EQUAL(pgmb_result_row_count(result, 0, PGMB_MARGINALS), 1);
        ASSERT_NEAR(real_at(result, 0, PGMB_MARGINALS, 0, 0), 0.2);
        CU_ASSERT_EQUAL(index_at(result, PGMB_MAP_ASSIGNMENT, 0, 1), 1);
        ASSERT_NEAR(pgmb_result_number(result, 0, PGMB_MAP_LOG_VALUE), log(30));
        ASSERT_NEAR(real_at(result, 0, PGMB_MAX_MARGINALS, 0, 0), log(8));
        ASSERT_NEAR(pgmb_result_number(result, 0, PGMB_LOG_LIKELIHOOD), log(0.2));
        ASSERT_NEAR(real_at(result, 0, PGMB_GRADIENTS, 2, 1), 0.8);
        ASSERT_NEAR(real_at(result, 0, PGMB_JOINT, 0, 1), 0.8);
        CU_ASSERT_EQUAL(index_at(result, PGMB_MMAP_ASSIGNMENT, 0, 0), 1);
        ASSERT_NEAR(pgmb_result_number(result, 0, PGMB_MMAP_LOG_VALUE), log(40));
        CU_ASSERT(index_at(result, PGMB_SAMPLES, 6, 1) < 2);
        CU_ASSERT_EQUAL(pgmb_result_row_count(result, 0, PGMB_CLIQUE_SCOPES), 1);
        ASSERT_NEAR(real_at(result, 0, PGMB_CLIQUE_BELIEFS, 0, 3), 0.6);
        ASSERT_NEAR(real_at(result, 0, PGMB_MAX_CLIQUE_BELIEFS, 0, 3), log(30));
        close_session(&two);
    }
}

static void test_what_an_answer_lacks_reads_as_nothing(void)
{
    session two = open_session(new_two_nodes(), NULL);
    ASSERT_OK(pgmb_solver_query(two.solver, NULL, 1, two.result, &err));
    CU_ASSERT(isnan(pgmb_result_number(two.result, 0, PGMB_MAP_LOG_VALUE)));
    CU_ASSERT(isnan(pgmb_result_number(two.result, 0, PGMB_MARGINALS)));
    CU_ASSERT(isnan(pgmb_result_number(two.result, 1, PGMB_LOG_Z)));
    CU_ASSERT_PTR_NULL(pgmb_result_reals(two.result, 0, PGMB_MARGINALS, 2, NULL));
    CU_ASSERT_PTR_NULL(pgmb_result_indices(two.result, 0, PGMB_MARGINALS, 0, NULL));
    CU_ASSERT_EQUAL(pgmb_result_row_count(two.result, 0, PGMB_JOINT), 0);
    close_session(&two);
}

static void test_a_bad_case_does_not_stop_the_others(void)
{
    session two = open_session(new_two_nodes(), NULL);
    const pgmb_observation seen[] = {{0, 1}, {1, 9}};
    const pgmb_evidence cases[] = {{NULL, 0}, {seen, 2}, {seen, 1}};
    CU_ASSERT_EQUAL(pgmb_solver_query(two.solver, cases, 3, two.result, &err), PGMB_ERROR);
    CU_ASSERT_PTR_NOT_NULL(strstr(err.message, "case 1: variable 'b' has no state 9"));
    CU_ASSERT(isnan(pgmb_result_number(two.result, 1, PGMB_LOG_Z)));
    CU_ASSERT_EQUAL(pgmb_result_status(two.result, 2), PGMB_OK);
    ASSERT_NEAR(pgmb_result_number(two.result, 2, PGMB_LOG_Z), log(32));
    close_session(&two);
}

static void test_bad_options_are_refused(void)
{
    pgmb_model *model = new_two_nodes();
    const pgmb_solver_options bad[] = {
        {.query = (uint32_t[]){2}, .n_query = 1},
        {.query = (uint32_t[]){1, 1}, .n_query = 2},
        {.tasks = PGMB_TASK_GRAD},
        {.tasks = PGMB_TASK_GRAD, .samples = (uint32_t[]){0, 2}, .n_samples = 1},
        {.tasks = 1U << 30},
        {.damping = 1},
        {.limits.max_work = NAN},
    };
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        pgmb_solver *solver = NULL;
        CU_ASSERT_EQUAL(pgmb_solver_new(model, &bad[i], &solver, &err), PGMB_ERROR);
    }
    pgmb_model_free(model);
}

static void test_limits_and_approximate_engines(void)
{
    session exact = open_session(new_grid(12, 0, 0), NULL);
    ASSERT_OK(pgmb_solver_query(exact.solver, NULL, 1, exact.result, &err));
    double log_z = pgmb_result_number(exact.result, 0, PGMB_LOG_Z);
    close_session(&exact);

    const struct {
        pgmb_solver_options options;
        pgmb_status status;
    } runs[] = {
        {{.limits.max_work = 100}, PGMB_TOO_LARGE},
        {{.limits.timeout_seconds = 1e-9}, PGMB_TIMEOUT},
        {{.limits.max_work = 1e5, .fallback = PGMB_ENGINE_WMB, .ibound = 3}, PGMB_APPROXIMATE},
        {{.engine = PGMB_ENGINE_BP}, PGMB_APPROXIMATE},
    };
    for (size_t i = 0; i < sizeof runs / sizeof *runs; i++) {
        session grid = open_session(new_grid(12, 0, 0), &runs[i].options);
        CU_ASSERT_EQUAL(pgmb_solver_query(grid.solver, NULL, 1, grid.result, &err), runs[i].status);
        if (runs[i].options.fallback == PGMB_ENGINE_WMB)
            CU_ASSERT(pgmb_result_number(grid.result, 0, PGMB_LOG_Z_UPPER) >= log_z);
        if (runs[i].options.engine == PGMB_ENGINE_BP)
            CU_ASSERT_EQUAL(pgmb_result_number(grid.result, 0, PGMB_CONVERGED), 1);
        close_session(&grid);
    }
}

typedef struct worker {
    const session *shared;
    size_t first;
    size_t n_agreeing;
} worker;

/* Asks for every N_THREADS-th case by itself, and compares with the answers of one large call. */
static void *query_singly(void *context)
{
    worker *self = context;
    const session *shared = self->shared;
    pgmb_error own_err;
    pgmb_result *result = NULL;
    if (pgmb_result_new(&result, &own_err) != PGMB_OK)
        return NULL;
    for (size_t c = self->first; c < N_CASES; c += N_THREADS) {
        pgmb_evidence evidence = pgmb_model_case(shared->model, c);
        pgmb_solver_query(shared->solver, &evidence, 1, result, &own_err);
        self->n_agreeing += fabs(real_at(result, 0, PGMB_MARGINALS, 7, 1) -
                                 real_at(shared->result, c, PGMB_MARGINALS, 7, 1)) < 1e-9;
    }
    pgmb_result_free(result);
    return NULL;
}

static void test_threads_share_a_solver(void)
{
    session grid =
        open_session(new_grid(5, N_CASES, 0), &(pgmb_solver_options){.limits.n_threads = 2});
    static pgmb_evidence cases[N_CASES];
    for (size_t c = 0; c < N_CASES; c++)
        cases[c] = pgmb_model_case(grid.model, c);
    ASSERT_OK(pgmb_solver_query(grid.solver, cases, N_CASES, grid.result, &err));

    pthread_t threads[N_THREADS];
    worker workers[N_THREADS];
    for (size_t t = 0; t < N_THREADS; t++) {
        workers[t] = (worker){&grid, t, 0};
        CU_ASSERT_EQUAL_FATAL(pthread_create(&threads[t], NULL, query_singly, &workers[t]), 0);
    }
    for (size_t t = 0; t < N_THREADS; t++) {
        pthread_join(threads[t], NULL);
        CU_ASSERT_EQUAL(workers[t].n_agreeing, N_CASES / N_THREADS);
    }
    close_session(&grid);
}

static void test_a_model_is_written_and_read_back(void)
{
    char path[] = "test_api_XXXXXX";
    int descriptor = mkstemp(path);
    CU_ASSERT_FATAL(descriptor >= 0);
    close(descriptor);
    pgmb_model *model = new_two_nodes();
    pgmb_model *copy = NULL;
    ASSERT_OK(pgmb_model_write(model, path, "uai.gz", &err));
    CU_ASSERT_PTR_NOT_NULL(strstr(err.message, "drops the names"));
    ASSERT_OK(pgmb_model_read(path, NULL, &copy, &err));
    CU_ASSERT_EQUAL(pgmb_model_factor(copy, 2)->table[3], 3);
    pgmb_model_free(copy);
    pgmb_model_free(model);
    unlink(path);
    CU_ASSERT_EQUAL(pgmb_model_read(path, NULL, &copy, &err), PGMB_ERROR);
}

static void test_learning_matches_the_frequencies(void)
{
    pgmb_model *model = new_two_nodes();
    pgmb_model *learned = NULL;
    pgmb_learn_report report;
    pgmb_learn_options options = {(uint32_t[]){0, 0, 0, 1, 0, 1, 1, 1}, 4, .tolerance = 1e-7};
    ASSERT_OK(pgmb_learn(model, &options, &learned, &report, &err));
    ASSERT_NEAR(report.log_likelihood, 2 * log(0.25) + 2 * log(0.5));
    CU_ASSERT_EQUAL(pgmb_model_factor(learned, 2)->table[2], 0);
    pgmb_model_free(learned);
    pgmb_model_free(model);
}

static bool stop_at_three(const pgmb_learn_report *report, void *context)
{
    (void)context;
    return report->iterations < 3;
}

static void test_learning_can_be_stopped(void)
{
    pgmb_model *model = new_grid(4, 0, 100);
    pgmb_model *learned = NULL;
    pgmb_learn_report report;
    pgmb_learn_options options = {.progress = stop_at_three};
    CU_ASSERT_EQUAL(pgmb_learn(model, &options, &learned, &report, &err), PGMB_APPROXIMATE);
    CU_ASSERT_EQUAL(report.iterations, 3);
    pgmb_model_free(learned);
    options.limits.timeout_seconds = 1e-9;
    CU_ASSERT_EQUAL(pgmb_learn(model, &options, &learned, NULL, &err), PGMB_TIMEOUT);
    CU_ASSERT_PTR_NULL(learned);
    pgmb_model_free(model);
}

/* The hardest that a host can make it: subnormal numbers flushed, traps set, rounding upward. */
static void set_hostile_float_mode(void)
{
#ifdef __x86_64__
    const unsigned flush_and_treat_as_zero = 0x8040;
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | flush_and_treat_as_zero);
#endif
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    feenableexcept(FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW | FE_UNDERFLOW);
}

static void test_the_hosts_float_mode_changes_nothing(void)
{
    pgmb_model *model = NULL;
    ASSERT_OK(pgmb_model_new(&model, &err));
    ASSERT_OK(pgmb_model_add_variable(model, NULL, 3, NULL, &err));
    const double tables[][3] = {{1e-310, 1e-300, 0}, {1e10, 1, 1}};
    for (size_t f = 0; f < 2; f++)
        ASSERT_OK(pgmb_model_add_factor(
            model, &(pgmb_factor){(uint32_t[]){0}, tables[f], .n_entries = 3, .arity = 1}, &err));
    set_hostile_float_mode();
    int traps = fegetexcept();
    pgmb_solver_options options = {PGMB_TASK_MAR | PGMB_TASK_MAXMAR, .limits.n_threads = 2};
    session opened = open_session(model, &options);
    pgmb_status status = pgmb_solver_query(opened.solver, NULL, N_CASES, opened.result, &err);
    bool is_restored = fegetround() == FE_UPWARD && fegetexcept() == traps && !fetestexcept(traps);
    fesetenv(FE_DFL_ENV);
    CU_ASSERT(is_restored);
    ASSERT_OK(status);
    for (size_t i = 0; i < N_CASES; i++)
        ASSERT_NEAR(pgmb_result_reals(opened.result, i, PGMB_MARGINALS, 0, NULL)[0], 0.5);
    close_session(&opened);
}

static void test_a_forked_child_can_query(void)
{
    const unsigned seconds_if_hung = 60;
    session opened = open_session(new_two_nodes(), &(pgmb_solver_options){.limits.n_threads = 2});
    ASSERT_OK(pgmb_solver_query(opened.solver, NULL, N_CASES, opened.result, &err));
    pid_t child = fork();
    if (child == 0) {
        alarm(seconds_if_hung);
        _exit(pgmb_solver_query(opened.solver, NULL, N_CASES, opened.result, &err) != PGMB_OK);
    }
    int status = -1;
    CU_ASSERT_EQUAL(waitpid(child, &status, 0), child);
    CU_ASSERT_EQUAL(status, 0);
    close_session(&opened);
}

/* Without its evidence, the bad case would use up the time. */
static void test_a_bad_case_is_not_solved(void)
{
    enum {
        SIDE = 40
    };
    pgmb_observation seen[SIDE * SIDE];
    for (uint32_t v = 0; v < SIDE * SIDE; v++)
        seen[v] = (pgmb_observation){v, 0};
    pgmb_solver_options options = {.limits = {.max_work = 0x1p59, .timeout_seconds = 30}};
    session opened = open_session(new_grid(SIDE, 0, 0), &options);
    pgmb_evidence cases[] = {{&(pgmb_observation){0, 2}, 1}, {seen, (size_t)SIDE * SIDE}};
    CU_ASSERT_EQUAL(pgmb_solver_query(opened.solver, cases, 2, opened.result, &err), PGMB_ERROR);
    CU_ASSERT_EQUAL(pgmb_result_status(opened.result, 1), PGMB_OK);
    close_session(&opened);
}

CU_TestInfo pgmb_tests[] = {
    PGMB_TEST(test_the_hosts_float_mode_changes_nothing),
    PGMB_TEST(test_a_forked_child_can_query),
    PGMB_TEST(test_a_bad_case_is_not_solved),
    PGMB_TEST(test_every_task_of_the_exact_engines),
    PGMB_TEST(test_what_an_answer_lacks_reads_as_nothing),
    PGMB_TEST(test_a_bad_case_does_not_stop_the_others),
    PGMB_TEST(test_bad_options_are_refused),
    PGMB_TEST(test_limits_and_approximate_engines),
    PGMB_TEST(test_threads_share_a_solver),
    PGMB_TEST(test_a_model_is_written_and_read_back),
    PGMB_TEST(test_learning_matches_the_frequencies),
    PGMB_TEST(test_learning_can_be_stopped),
    CU_TEST_INFO_NULL,
};
