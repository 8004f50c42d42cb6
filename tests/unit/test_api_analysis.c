/* The public interface: likelihoods, interventions, scoring, skeletons, and learning a structure.
 */
#include "tests/unit/api.h"

/* P(ill) = 1/4, and a test that is right nine times in ten. */
static const char SCREENING[] =
    "variables: {ill: [yes, no], test: [pos, neg]}\n"
    "factors:\n"
    "  - {variable: ill, table: [0.25, 0.75]}\n"
    "  - {variable: test, given: ill, table: [[0.9, 0.1], [0.1, 0.9]]}\n";

static pgmb_error err;
static pgmb_model *model;
static pgmb_solver *solver;
static pgmb_result *result;

static void open_screening(const pgmb_solver_options *options)
{
    ASSERT_OK(pgmb_model_from_bytes(SCREENING, strlen(SCREENING), NULL, NULL, &model, &err));
    ASSERT_OK(pgmb_solver_new(model, options, &solver, &err));
    ASSERT_OK(pgmb_result_new(&result, &err));
}

static void close_all(void)
{
    pgmb_result_free(result);
    pgmb_solver_free(solver);
    pgmb_model_free(model);
}

static double chance_of_illness(size_t index)
{
    const double *marginal = pgmb_result_reals(result, index, PGMB_MARGINALS, 0, NULL);
    return marginal ? marginal[0] : -1;
}

static void test_likelihoods_of_a_call(void)
{
    open_screening(NULL);
    const pgmb_likelihood items[] = {
        {1, (double[]){3, 1}}, {1, (double[]){1, -1}}, {2, (double[]){1, 1}}};
    const pgmb_likelihoods likelihoods[] = {{items, 1}, {0}, {items + 1, 1}, {items + 2, 1}};
    pgmb_call call = {.n_cases = 4, .likelihoods = likelihoods};
    CU_ASSERT_EQUAL(pgmb_solver_call(solver, &call, result, &err), PGMB_ERROR);
    ASSERT_SAYS("case 2: the likelihood of");
    ASSERT_NEAR(chance_of_illness(0), 0.7 / 1.6);
    ASSERT_NEAR(chance_of_illness(1), 0.25);
    CU_ASSERT_EQUAL(pgmb_result_status(result, 3), PGMB_ERROR);
    close_all();
}

static void test_a_model_holds_likelihoods(void)
{
    ASSERT_OK(pgmb_model_from_bytes(SCREENING, strlen(SCREENING), NULL, NULL, &model, &err));
    pgmb_likelihoods soft = {&(pgmb_likelihood){1, (double[]){3, 1}}, 1};
    pgmb_evidence seen = {&(pgmb_observation){1, 0}, 1};
    ASSERT_OK(pgmb_model_add_case(model, seen, &err));
    CU_ASSERT_EQUAL(pgmb_model_add_soft_case(model, seen, soft, &err), PGMB_ERROR);
    ASSERT_SAYS("observed twice");
    ASSERT_OK(pgmb_model_add_soft_case(model, (pgmb_evidence){0}, soft, &err));
    CU_ASSERT_EQUAL(pgmb_model_case_count(model), 2);
    CU_ASSERT_EQUAL(pgmb_model_case_likelihoods(model, 0).count, 0);
    CU_ASSERT_EQUAL(pgmb_model_case_likelihoods(model, 1).items[0].weights[0], 3);
    pgmb_model_free(model);
}

static void test_an_intervention_says_nothing_of_its_causes(void)
{
    open_screening(&(pgmb_solver_options){.interventions = (const char *[]){"test=pos"},
                                          .n_interventions = 1});
    ASSERT_OK(pgmb_solver_query(solver, NULL, 1, result, &err));
    ASSERT_NEAR(chance_of_illness(0), 0.25);
    close_all();
}

static void test_scores_and_kept_columns_outlive_their_cases(void)
{
    const pgmb_case_column columns[] = {
        {"ill", (const char *[]){"yes", "no", "no", NULL}, 4, NULL},
        {"test", (const char *[]){"pos", "!neg", "neg", "neg"}, 4, NULL},
        {"name", (const char *[]){"a", "b", "c", "d"}, 4, NULL},
        {"age", (const char *[]){"1", "2", "3", "4"}, 4, NULL}};
    pgmb_column_options options = {.keep_columns = "name", .ignore_unknown_columns = true};
    pgmb_cases *rows;
    ASSERT_OK(pgmb_cases_new(columns, 4, 4, &options, &rows, &err));
    open_screening(&(pgmb_solver_options){.target = "ill"});
    ASSERT_OK(pgmb_solver_call(solver, &(pgmb_call){.rows = rows}, result, &err));
    CU_ASSERT(pgmb_cases_unknown_columns(rows, model, &err) && strstr(err.message, ": 'age'"));
    pgmb_cases_free(rows);

    size_t confusion[4];
    pgmb_scores scores = pgmb_result_scores(result, confusion, 2);
    CU_ASSERT(scores.n_scored == 3 && scores.n_without_truth == 1);
    ASSERT_NEAR(scores.accuracy, 2.0 / 3);
    ASSERT_NEAR(scores.log_loss, -log(0.75 * 0.25 * 27 / 28) / 3);
    CU_ASSERT_EQUAL(memcmp(confusion, (size_t[]){1, 0, 1, 1}, sizeof confusion), 0);
    CU_ASSERT_EQUAL(pgmb_result_number(result, 1, PGMB_PREDICTION), 0);
    CU_ASSERT_EQUAL(pgmb_result_number(result, 1, PGMB_TRUTH), 1);

    pgmb_field_value kept;
    CU_ASSERT_FATAL(pgmb_result_field(result, 2, pgmb_field_named("kept_columns"), &kept));
    CU_ASSERT_STRING_EQUAL(((const char *const *)kept.elements)[0], "name");
    CU_ASSERT_STRING_EQUAL(((const char *const *)kept.elements)[1], "c");
    close_all();
}

static void test_a_skeleton_gives_its_messages(void)
{
    open_screening(NULL);
    const pgmb_clique cliques[] = {{(uint32_t[]){0, 1}, .n_variables = 2},
                                   {(uint32_t[]){1}, .n_variables = 1}};
    pgmb_skeleton *skeleton;
    CU_ASSERT_EQUAL(pgmb_skeleton_new(model, cliques, 2, NULL, 0, &skeleton, &err), PGMB_ERROR);
    ASSERT_SAYS("'test' is in");
    ASSERT_OK(pgmb_skeleton_new(model, cliques, 2, &(pgmb_clique_edge){0, 1}, 1, &skeleton, &err));
    pgmb_solver_free(solver);
    pgmb_solver_options options = {PGMB_TASK_CLIQUES, .skeleton = skeleton};
    ASSERT_OK(pgmb_solver_new(model, &options, &solver, &err));
    ASSERT_OK(pgmb_solver_query(solver, NULL, 1, result, &err));
    const double *message = pgmb_result_reals(result, 0, PGMB_CLIQUE_MESSAGE_TABLES, 0, NULL);
    ASSERT_NEAR(message[0], 0.3);
    close_all();
    pgmb_skeleton_free(skeleton);
}

static void test_learning_from_arcs_and_weighted_columns(void)
{
    static const char arcs[] = "factors: [{variable: b, given: a}]";
    const pgmb_case_column columns[] = {{"a", (const char *[]){"y", "x", "x"}, 3, NULL},
                                        {"b", (const char *[]){"u", "u", "v"}, 3, NULL},
                                        {"n", (const char *[]){"4", "1", "3"}, 3, NULL}};
    pgmb_cases *rows;
    ASSERT_OK(
        pgmb_cases_new(columns, 3, 3, &(pgmb_column_options){.weight_column = "n"}, &rows, &err));
    pgmb_file_options reading = {.format = "yaml", .is_for_learning = true, .samples = rows};
    ASSERT_OK(pgmb_model_from_bytes(arcs, strlen(arcs), NULL, &reading, &model, &err));
    uint32_t states[3 * 2];
    double weights[3];
    ASSERT_OK(pgmb_cases_to_samples(rows, model, states, &err));
    ASSERT_OK(pgmb_cases_to_weights(rows, weights, &err));

    pgmb_model *learned;
    pgmb_learn_options options = {states, 3, .weights = weights};
    ASSERT_OK(pgmb_learn(model, &options, &learned, NULL, &err));
    CU_ASSERT_STRING_EQUAL(pgmb_model_state_name(learned, 0, 0), "x");
    ASSERT_NEAR(pgmb_model_factor(learned, 0)->table[0], 0.25);
    ASSERT_NEAR(pgmb_model_factor(learned, 1)->table[0], 0.5);
    pgmb_model_free(learned);

    weights[1] = -1;
    CU_ASSERT_EQUAL(pgmb_learn(model, &options, &learned, NULL, &err), PGMB_ERROR);
    ASSERT_SAYS("weight of sample 1");
    pgmb_model_free(model);
    pgmb_cases_free(rows);
}

CU_TestInfo pgmb_tests[] = {
    PGMB_TEST(test_likelihoods_of_a_call),
    PGMB_TEST(test_a_model_holds_likelihoods),
    PGMB_TEST(test_an_intervention_says_nothing_of_its_causes),
    PGMB_TEST(test_scores_and_kept_columns_outlive_their_cases),
    PGMB_TEST(test_a_skeleton_gives_its_messages),
    PGMB_TEST(test_learning_from_arcs_and_weighted_columns),
    CU_TEST_INFO_NULL,
};
