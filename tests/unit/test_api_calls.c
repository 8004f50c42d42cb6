/* The public interface: memory, cases in columns, whole arrays, prediction and cancellation. */
#include "tests/unit/api.h"

#include <pthread.h>
#include <unistd.h>

enum {
    N_ROWS = 5000 /* several blocks of cases, and several pages of rows */
};

static pgmb_error err;
static pgmb_model *model;
static pgmb_solver *solver;
static pgmb_result *result;

static void open_two_nodes(const pgmb_solver_options *options)
{
    ASSERT_OK(
        pgmb_model_from_bytes(TWO_NODES_YAML, strlen(TWO_NODES_YAML), NULL, NULL, &model, &err));
    ASSERT_OK(pgmb_solver_new(model, options, &solver, &err));
    ASSERT_OK(pgmb_result_new(&result, &err));
}

static void open_grid(size_t side, const pgmb_solver_options *options)
{
    pgmb_generate_options grid = pgmb_generate_defaults(PGMB_FAMILY_GRID);
    grid.size[0] = grid.size[1] = side;
    ASSERT_OK(pgmb_generate(&grid, &model, &err));
    ASSERT_OK(pgmb_solver_new(model, options, &solver, &err));
    ASSERT_OK(pgmb_result_new(&result, &err));
}

static void close_all(void)
{
    pgmb_result_free(result);
    pgmb_solver_free(solver);
    pgmb_model_free(model);
}

static void test_names(void)
{
    pgmb_task task;
    pgmb_engine engine;
    CU_ASSERT_STRING_EQUAL(pgmb_version(), PACKAGE_VERSION);
    CU_ASSERT_STRING_EQUAL(pgmb_status_name(PGMB_TOO_LARGE), "too_large");
    CU_ASSERT_STRING_EQUAL(pgmb_task_name(PGMB_TASK_MMAP), "mmap");
    CU_ASSERT_PTR_NULL(pgmb_task_name(PGMB_TASK_PR | PGMB_TASK_MAR));
    CU_ASSERT(pgmb_task_named("maxmar", &task) && task == PGMB_TASK_MAXMAR);
    CU_ASSERT_FALSE(pgmb_task_named("marginals", &task));
    CU_ASSERT(pgmb_engine_named("wmb", &engine) && engine == PGMB_ENGINE_WMB);
    CU_ASSERT_STRING_EQUAL(pgmb_family_name(PGMB_FAMILY_KTREE), "ktree");
    CU_ASSERT_PTR_NULL(pgmb_potential_name(PGMB_POTENTIAL_POTTS + 1));
}

static void test_a_model_goes_through_memory(void)
{
    static const char *const formats[] = {NULL, "yaml", "yaml.gz"};
    open_two_nodes(NULL);
    ASSERT_OK(pgmb_model_add_case(model, (pgmb_evidence){&(pgmb_observation){1, 0}, 1}, &err));
    void *bytes;
    size_t size;
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        pgmb_model *copy;
        ASSERT_OK(pgmb_model_to_bytes(model, &(pgmb_file_options){.format = formats[i]}, &bytes,
                                      &size, &err));
        ASSERT_OK(pgmb_model_from_bytes(bytes, size, NULL, NULL, &copy, &err));
        CU_ASSERT_STRING_EQUAL(pgmb_model_state_name(copy, 1, 1), "on");
        CU_ASSERT_EQUAL(pgmb_model_factor(copy, 2)->table[3], 3);
        CU_ASSERT_EQUAL(pgmb_model_case_count(copy), 1);
        pgmb_model_free(copy);
        free(bytes);
    }
    CU_ASSERT_EQUAL(
        pgmb_model_to_bytes(model, &(pgmb_file_options){.format = "uai"}, &bytes, &size, &err),
        PGMB_ERROR);
    ASSERT_SAYS("evidence");
    close_all();
}

static void test_bad_bytes_are_refused_by_name(void)
{
    const char text[] = "MARKOV\n1\n2\n1\n1 0\n2\n1 x\n";
    CU_ASSERT_EQUAL(pgmb_model_from_bytes(text, strlen(text), "a.uai", NULL, &model, &err),
                    PGMB_ERROR);
    ASSERT_SAYS("a.uai:7:");
    CU_ASSERT_EQUAL(pgmb_model_from_bytes(NULL, 0, NULL, NULL, &model, &err), PGMB_ERROR);
    CU_ASSERT_EQUAL(pgmb_model_from_bytes(text, strlen(text), NULL,
                                          &(pgmb_file_options){.memory_bytes = 4}, &model, &err),
                    PGMB_TOO_LARGE);
    ASSERT_SAYS("raise memory_bytes");
}

static void test_options_in_words(void)
{
    open_two_nodes(&(pgmb_solver_options){
        .query_names = "A", .observations = (const char *[]){"b=on"}, .n_observations = 1});
    const pgmb_evidence cases[] = {
        {NULL, 0}, {&(pgmb_observation){1, 1}, 1}, {&(pgmb_observation){1, 0}, 1}};
    CU_ASSERT_EQUAL(pgmb_solver_query(solver, cases, 3, result, &err), PGMB_ERROR);
    ASSERT_SAYS("case 2: with observations, conflicting evidence");
    CU_ASSERT_EQUAL(pgmb_result_row_count(result, 0, PGMB_MARGINALS), 1);
    ASSERT_NEAR(pgmb_result_number(result, 0, PGMB_LOG_Z), log(40));
    ASSERT_NEAR(pgmb_result_number(result, 1, PGMB_LOG_Z), log(40));
    close_all();
}

/* Row i has b off, b on, no value, or a state that b lacks. */
static pgmb_cases *new_rows(void)
{
    static int32_t codes[N_ROWS];
    for (size_t i = 0; i < N_ROWS; i++)
        codes[i] = (int32_t[]){0, 1, -1, 2}[i % 4];
    const pgmb_case_column column = {"b", (const char *[]){"off", " ON", "dim"}, 3, codes};
    pgmb_cases *rows;
    ASSERT_OK(pgmb_cases_new(&column, 1, N_ROWS, NULL, &rows, &err));
    return rows;
}

static void test_columns_in_and_whole_arrays_out(void)
{
    static double marginals[N_ROWS][4], log_z[N_ROWS];
    static uint32_t best[N_ROWS][2];
    open_two_nodes(&(pgmb_solver_options){PGMB_TASK_MAR | PGMB_TASK_MAP, .limits.n_threads = 3});
    pgmb_cases *rows = new_rows();
    CU_ASSERT_EQUAL(pgmb_solver_call(solver, &(pgmb_call){.rows = rows}, result, &err), PGMB_ERROR);
    ASSERT_SAYS("case 3: ");
    ASSERT_SAYS("'dim'");
    pgmb_cases_free(rows);
    CU_ASSERT_EQUAL_FATAL(pgmb_result_count(result), N_ROWS);
    CU_ASSERT_EQUAL_FATAL(pgmb_result_line_length(result, PGMB_MARGINALS), 4);
    CU_ASSERT_EQUAL(pgmb_result_line_length(result, PGMB_JOINT), 0);
    pgmb_result_copy_reals(result, PGMB_MARGINALS, marginals[0]);
    pgmb_result_copy_reals(result, PGMB_LOG_Z, log_z);
    pgmb_result_copy_indices(result, PGMB_MAP_ASSIGNMENT, best[0]);
    for (size_t i = 0; i < N_ROWS; i += 4) {
        ASSERT_NEAR(marginals[i][0], 0.8);
        ASSERT_NEAR(marginals[i + 1][0], 0.25);
        ASSERT_NEAR(marginals[i + 2][3], 0.8);
        ASSERT_NEAR(log_z[i], log(10));
        CU_ASSERT(best[i][0] == 0 && best[i + 1][0] == 1);
        CU_ASSERT(isnan(marginals[i + 3][0]) && isnan(log_z[i + 3]) && best[i + 3][1] == PGMB_NONE);
    }
    close_all();
}

static void test_columns_that_are_no_variables(void)
{
    const pgmb_case_column columns[] = {{"id", (const char *[]){"x", "y"}, 2, NULL},
                                        {"a", (const char *[]){"high", NULL}, 2, NULL},
                                        {"note", (const char *[]){"1", "2"}, 2, NULL}};
    open_two_nodes(NULL);
    pgmb_cases *rows;
    CU_ASSERT_EQUAL(pgmb_cases_new(columns, 3, 3, NULL, &rows, &err), PGMB_ERROR);
    CU_ASSERT_EQUAL(pgmb_cases_new(columns, 3, 2, &(pgmb_column_options){.ignore_columns = "nota"},
                                   &rows, &err),
                    PGMB_ERROR);
    ASSERT_OK(pgmb_cases_new(columns, 3, 2, NULL, &rows, &err));
    CU_ASSERT_EQUAL(pgmb_solver_call(solver, &(pgmb_call){.rows = rows}, result, &err), PGMB_ERROR);
    ASSERT_SAYS(" in ignore_columns");
    CU_ASSERT_EQUAL(pgmb_result_count(result), 0);
    pgmb_cases_free(rows);

    ASSERT_OK(pgmb_cases_new(columns, 3, 2, &(pgmb_column_options){.ignore_columns = "note"}, &rows,
                             &err));
    uint32_t states[4];
    ASSERT_OK(pgmb_cases_to_samples(rows, model, states, &err));
    CU_ASSERT(memcmp(states, (uint32_t[]){1, PGMB_NONE, PGMB_NONE, PGMB_NONE}, sizeof states) == 0);
    ASSERT_OK(pgmb_solver_call(solver, &(pgmb_call){.rows = rows}, result, &err));
    pgmb_cases_free(rows);
    pgmb_field_value value;
    CU_ASSERT_FATAL(pgmb_result_field(result, 1, pgmb_field_named("id"), &value));
    CU_ASSERT_STRING_EQUAL(value.single.text, "y");
    CU_ASSERT(pgmb_result_field(result, 0, pgmb_field_named("evidence"), &value) &&
              value.n_elements == 2);

    ASSERT_OK(pgmb_cases_new(NULL, 0, 1, NULL, &rows, &err));
    ASSERT_OK(pgmb_solver_call(solver, &(pgmb_call){.rows = rows}, result, &err));
    ASSERT_NEAR(pgmb_result_number(result, 0, PGMB_LOG_Z), log(50));
    pgmb_cases_free(rows);
    close_all();
}

static void test_learning_from_arcs_and_weighted_columns(void)
{
    const char arcs[] = "factors: [{variable: a}, {variable: b, given: [a]}]\n";
    const pgmb_case_column columns[] = {{"a", (const char *[]){"x", "x", "y"}, 3, NULL},
                                        {"b", (const char *[]){"u", "v", "v"}, 3, NULL},
                                        {"n", (const char *[]){"1", "3", "4"}, 3, NULL}};
    pgmb_cases *rows;
    ASSERT_OK(
        pgmb_cases_new(columns, 3, 3, &(pgmb_column_options){.weight_column = "n"}, &rows, &err));
    pgmb_file_options file = {.is_for_learning = true, .samples = rows};
    ASSERT_OK(pgmb_model_from_bytes(arcs, strlen(arcs), "arcs.yaml", &file, &model, &err));
    uint32_t states[3 * 2];
    double weights[3];
    ASSERT_OK(pgmb_cases_to_samples(rows, model, states, &err));
    ASSERT_OK(pgmb_cases_to_weights(rows, weights, &err));
    pgmb_model *learned;
    ASSERT_OK(pgmb_learn(model, &(pgmb_learn_options){states, 3, .weights = weights}, &learned,
                         NULL, &err));
    ASSERT_NEAR(pgmb_model_factor(learned, 0)->table[0], 0.5);
    ASSERT_NEAR(pgmb_model_factor(learned, 1)->table[0], 0.25);
    pgmb_model_free(learned);
    pgmb_model_free(model);
    pgmb_cases_free(rows);
}

/* A grid of side n has treewidth n. */
static void test_a_prediction_is_what_a_query_does(void)
{
    open_grid(9, NULL);
    ASSERT_OK(
        pgmb_solver_call(solver, &(pgmb_call){.n_cases = 1, .only_plans = true}, result, &err));
    double work = pgmb_result_number(result, 0, PGMB_WORK);
    CU_ASSERT(pgmb_result_number(result, 0, PGMB_WIDTH) >= 9);
    CU_ASSERT(isnan(pgmb_result_number(result, 0, PGMB_LOG_Z)));
    ASSERT_OK(pgmb_solver_query(solver, NULL, 1, result, &err));
    CU_ASSERT_EQUAL(pgmb_result_number(result, 0, PGMB_WORK), work);
    close_all();

    open_grid(9, &(pgmb_solver_options){.limits.max_work = 100});
    CU_ASSERT_EQUAL(
        pgmb_solver_call(solver, &(pgmb_call){.n_cases = 2, .only_plans = true}, result, &err),
        PGMB_TOO_LARGE);
    ASSERT_SAYS("raise max_work");
    CU_ASSERT(pgmb_result_number(result, 1, PGMB_WORK) > 100);
    close_all();
}

static bool stop_past_1000(size_t n_done, size_t n_total, void *context)
{
    CU_ASSERT(n_total == N_ROWS && n_done > *(size_t *)context);
    *(size_t *)context = n_done;
    return n_done < 1000;
}

static void test_progress_can_stop_a_call(void)
{
    open_two_nodes(NULL);
    size_t n_heard = 0;
    pgmb_call call = {.n_cases = N_ROWS, .monitor = {NULL, stop_past_1000, &n_heard}};
    CU_ASSERT_EQUAL(pgmb_solver_call(solver, &call, result, &err), PGMB_TIMEOUT);
    CU_ASSERT_EQUAL(pgmb_result_status(result, n_heard - 1), PGMB_OK);
    CU_ASSERT_STRING_EQUAL(pgmb_result_message(result, n_heard), "cancelled");
    ASSERT_OK(pgmb_solver_query(solver, NULL, N_ROWS, result, &err));
    close_all();
}

static void *cancel_soon(void *cancellation)
{
    usleep(20000);
    pgmb_cancel(cancellation);
    return NULL;
}

/* Has another thread cancel a query of the open solver. The caller frees the cancellation. */
static pgmb_cancellation *expect_cancelled_query(void)
{
    pgmb_cancellation *cancellation;
    ASSERT_OK(pgmb_cancellation_new(&cancellation, &err));
    pthread_t thread;
    CU_ASSERT_EQUAL_FATAL(pthread_create(&thread, NULL, cancel_soon, cancellation), 0);
    pgmb_call call = {.n_cases = 1, .monitor.cancellation = cancellation};
    CU_ASSERT_EQUAL(pgmb_solver_call(solver, &call, result, &err), PGMB_TIMEOUT);
    CU_ASSERT_STRING_EQUAL(err.message, "cancelled");
    pthread_join(thread, NULL);
    return cancellation;
}

/* Left alone, the query would take days. */
static void test_another_thread_cancels(void)
{
    open_grid(40, &(pgmb_solver_options){.limits = {.n_threads = 2, .max_work = 0x1p90}});
    pgmb_cancellation *cancellation = expect_cancelled_query();

    static const uint32_t sample[40 * 40];
    pgmb_model *learned;
    pgmb_learn_options options = {sample, 1, .cancellation = cancellation};
    CU_ASSERT_EQUAL(pgmb_learn(model, &options, &learned, NULL, &err), PGMB_TIMEOUT);
    pgmb_generate_options tree = pgmb_generate_defaults(PGMB_FAMILY_TREE);
    tree.cancellation = cancellation;
    CU_ASSERT_EQUAL(pgmb_generate(&tree, &learned, &err), PGMB_TIMEOUT);
    pgmb_cancellation_free(cancellation);
    close_all();
}

/* Left alone, each query would take its whole timeout. */
static void test_a_cancelled_anytime_gives_no_answer(void)
{
    static const unsigned tasks[] = {PGMB_TASK_PR, PGMB_TASK_MAP};
    for (size_t i = 0; i < sizeof tasks / sizeof *tasks; i++) {
        open_grid(200, &(pgmb_solver_options){.tasks = tasks[i],
                                              .engine = PGMB_ENGINE_ANYTIME,
                                              .limits.timeout_seconds = 600});
        pgmb_cancellation_free(expect_cancelled_query());
        close_all();
    }
}

CU_TestInfo pgmb_tests[] = {
    PGMB_TEST(test_names),
    PGMB_TEST(test_a_model_goes_through_memory),
    PGMB_TEST(test_bad_bytes_are_refused_by_name),
    PGMB_TEST(test_options_in_words),
    PGMB_TEST(test_columns_in_and_whole_arrays_out),
    PGMB_TEST(test_columns_that_are_no_variables),
    PGMB_TEST(test_learning_from_arcs_and_weighted_columns),
    PGMB_TEST(test_a_prediction_is_what_a_query_does),
    PGMB_TEST(test_progress_can_stop_a_call),
    PGMB_TEST(test_another_thread_cancels),
    PGMB_TEST(test_a_cancelled_anytime_gives_no_answer),
    CU_TEST_INFO_NULL,
};
