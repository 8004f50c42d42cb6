#include "base/error.h"
#include "model/limits.h"
#include "model/names.h"
#include "model/suggest.h"
#include "tests/unit/harness.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static pgmb_error err;

#define ASSERT_OK(call) CU_ASSERT_EQUAL_FATAL(call, PGMB_OK)
#define ASSERT_FAILS(call, cause)                                                                  \
    do {                                                                                           \
        CU_ASSERT_EQUAL(call, PGMB_ERROR);                                                         \
        CU_ASSERT_PTR_NOT_NULL(strstr(err.message, cause));                                        \
    } while (0)
#define NAMES(...) ((const char *const[]){__VA_ARGS__})

static pgmb_model *new_model(void)
{
    pgmb_model *model = NULL;
    ASSERT_OK(pgmb_model_new(&model, &err));
    return model;
}

static pgmb_model *new_weather(void)
{
    pgmb_model *model = new_model();
    ASSERT_OK(pgmb_model_add_variable(model, "hour", 3, NULL, &err));
    ASSERT_OK(pgmb_model_add_variable(model, "rain", 2, NAMES("yes", "no"), &err));
    ASSERT_OK(pgmb_model_add_variable(model, "wind", 2, NAMES("1", "0"), &err));
    return model;
}

static pgmb_status add_table(pgmb_model *model, uint32_t a, uint32_t b, size_t n_entries,
                             double last, bool is_log)
{
    pgmb_factor factor = {
        (uint32_t[]){a, b}, (double[]){1, 2, 3, last}, n_entries, 2, false, is_log};
    return pgmb_model_add_factor(model, &factor, &err);
}

static void test_bad_factors_are_refused_and_leave_no_trace(void)
{
    pgmb_model *model = new_weather();
    ASSERT_FAILS(add_table(model, 0, 1, 4, 1, false), "has 4 entries, but its scope needs 6");
    ASSERT_FAILS(add_table(model, 1, 1, 4, 1, false), "variable 'rain' twice");
    ASSERT_FAILS(add_table(model, 1, 3, 4, 1, false), "refers to variable 3");
    ASSERT_FAILS(add_table(model, 1, 2, 4, -1, false), "entry 3 of factor 0 is negative");
    ASSERT_FAILS(add_table(model, 1, 2, 4, NAN, true), "not a number");
    ASSERT_FAILS(add_table(model, 1, 2, 4, INFINITY, true), "infinite");
    ASSERT_FAILS(add_table(model, 1, 2, 4, NAN, false), "not a number");
    ASSERT_FAILS(add_table(model, 1, 2, 4, INFINITY, false), "infinite");
    CU_ASSERT_EQUAL(pgmb_model_factor_count(model), 0);
    ASSERT_OK(add_table(model, 1, 2, 4, -0.0, false));
    ASSERT_OK(add_table(model, 1, 2, 4, -INFINITY, true));
    CU_ASSERT_EQUAL(pgmb_model_factor(model, 0)->table[2], 3);
    pgmb_model_free(model);
}

static void test_sizes_past_the_limits_are_refused_before_they_overflow(void)
{
    pgmb_model *model = new_model();
    for (int v = 0; v < 4; v++)
        ASSERT_OK(pgmb_model_add_variable(model, NULL, 1 << 16, NULL, &err));
    size_t size = 0;
    double *table = NULL;
    ASSERT_FAILS(pgmb_model_table_size(model, (uint32_t[]){0, 1, 2, 3}, 4, &size, &err), "limit");
    ASSERT_FAILS(pgmb_model_new_table(model, SIZE_MAX, &table, &err), "limit");
    ASSERT_FAILS(pgmb_model_add_variable(model, NULL, UINT32_MAX, NULL, &err), "limit");
    ASSERT_FAILS(pgmb_model_add_variable(model, NULL, 0, NULL, &err), "variable 4 has no states");
    pgmb_model_free(model);
}

static void test_a_conditional_table_has_rows_that_sum_to_one(void)
{
    pgmb_model *model = new_weather();
    pgmb_factor table = {(uint32_t[]){1, 2}, (double[]){0.9, 0.3, 0.1, 0.7}, 4, .arity = 2};
    ASSERT_FAILS(pgmb_model_add_conditional(model, &table, &err),
                 "'wind' given ('yes') sum to 1.2, not 1");
    table.table = (double[]){0.9, 0.1, 0.33, 0.666};
    ASSERT_OK(pgmb_model_add_conditional(model, &table, &err));
    CU_ASSERT(pgmb_model_factor_count(model) == 1 && pgmb_model_factor(model, 0)->is_conditional);
    pgmb_model_free(model);
}

static void test_factors_share_a_table(void)
{
    pgmb_model *model = new_weather();
    ASSERT_OK(add_table(model, 1, 2, 4, 4, true));
    for (int i = 0; i < 100; i++)
        ASSERT_OK(pgmb_model_share_factor(model, 0, (uint32_t[]){2, 1}, 2, &err));
    CU_ASSERT_PTR_EQUAL(model->factors[100].table, model->factors[0].table);
    CU_ASSERT(model->factors[100].is_log && model->factors[100].scope[0] == 2);
    ASSERT_FAILS(pgmb_model_share_factor(model, 0, (uint32_t[]){0}, 1, &err), "needs 3");
    ASSERT_FAILS(pgmb_model_share_factor(model, 101, (uint32_t[]){0}, 1, &err), "not before");
    pgmb_model_free(model);
}

static void test_names_are_distinct_and_all_or_none(void)
{
    pgmb_model *model = new_weather();
    ASSERT_FAILS(pgmb_model_add_variable(model, "rain", 2, NULL, &err), "declared twice");
    ASSERT_FAILS(pgmb_model_add_variable(model, NULL, 2, NULL, &err), "has no name");
    ASSERT_FAILS(pgmb_model_add_variable(model, "", 2, NULL, &err), "empty");
    ASSERT_FAILS(pgmb_model_add_variable(model, "caf\xe9", 2, NULL, &err), "not UTF-8");
    ASSERT_OK(pgmb_model_set_name(model, "caf\xc3\xa9", &err));
    const char *const *states = NAMES("a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "j");
    ASSERT_FAILS(pgmb_model_add_variable(model, "x", 11, states, &err), "two states named 'j'");
    ASSERT_OK(pgmb_model_add_variable(model, "x", 9, states + 1, &err));
    CU_ASSERT_EQUAL(pgmb_model_find_state(model, 3, "b", 1), 0);
    CU_ASSERT_EQUAL(pgmb_model_find_state(model, 3, "a", 1), PGMB_NONE);
    CU_ASSERT_PTR_NULL(pgmb_model_state_name(model, 0, 0));
    pgmb_model_free(model);
}

static void test_a_token_is_a_name_where_there_are_names(void)
{
    pgmb_model *model = new_weather();
    pgmb_observation seen;
    ASSERT_OK(pgmb_model_observe(model, " RAIN ", "No", &seen, &err));
    CU_ASSERT(seen.variable == 1 && seen.state == 1);
    ASSERT_OK(pgmb_model_observe(model, "wind", "1", &seen, &err));
    CU_ASSERT_EQUAL(seen.state, 0);
    ASSERT_OK(pgmb_model_observe(model, "hour", "2.0", &seen, &err));
    CU_ASSERT_EQUAL(seen.state, 2);
    ASSERT_FAILS(pgmb_model_observe(model, "rain", "0", &seen, &err), "(choose from yes, no)");
    ASSERT_FAILS(pgmb_model_observe(model, "rian", "no", &seen, &err), "did you mean 'rain'?");
    ASSERT_FAILS(pgmb_model_observe(model, "hour", "3", &seen, &err), "from 0 to 2");
    ASSERT_FAILS(pgmb_model_observe(model, "hour", "1.5", &seen, &err), "no state '1.5'");
    ASSERT_FAILS(pgmb_model_observe(model, "hour", "4294967297", &seen, &err), "no state");
    double weights[2];
    ASSERT_OK(pgmb_model_variable_named(model, "Rain", &seen.variable, &err));
    ASSERT_OK(pgmb_model_weigh(model, seen.variable, "!yes", weights, &err));
    CU_ASSERT(weights[0] == 0 && weights[1] == 1);
    ASSERT_OK(pgmb_model_weigh(model, seen.variable, "yes", weights, &err));
    CU_ASSERT(weights[0] == 1 && weights[1] == 0);
    ASSERT_FAILS(pgmb_model_weigh(model, seen.variable, "1:2:3", weights, &err), "is 2 numbers");
    CU_ASSERT_EQUAL(pgmb_model_find_variable(model, "Rain", 4), PGMB_NONE);
    CU_ASSERT_EQUAL(pgmb_model_find_variable(model, "rain\0x", 6), PGMB_NONE);
    pgmb_model_free(model);
}

/* Short lists are scanned and long ones hashed; the rule is the same. */
static void test_names_that_differ_in_case_match_only_exactly(void)
{
    for (uint32_t count = 2; count < 5000; count *= 3) {
        pgmb_model *model = new_model();
        ASSERT_OK(pgmb_model_add_variable(model, "Other", 2, NULL, &err));
        for (uint32_t i = 0; i < count; i++) {
            char name[] = "abcdefghijklmn";
            for (uint32_t bit = 0; i >> bit; bit++)
                name[bit] = (char)((i >> bit & 1 ? 'A' : 'a') + bit);
            ASSERT_OK(pgmb_model_add_variable(model, name, 2, NULL, &err));
        }
        for (uint32_t v = 0; v <= count; v++) {
            const char *name = pgmb_model_variable_name(model, v);
            CU_ASSERT_EQUAL(pgmb_match_variable(model, name, strlen(name)), v);
        }
        uint32_t found = 0;
        CU_ASSERT_EQUAL(pgmb_match_variable(model, "\tOTHER", 6), 0);
        ASSERT_FAILS(pgmb_resolve_variable(model, "ABCDEFGHIJKLMN", 14, &found, &err), "several");
        pgmb_model_free(model);
    }
}

static void test_only_a_near_miss_is_suggested(void)
{
    const char *const *commands = NAMES("run", "convert", "compare", "merge");
    CU_ASSERT_PTR_EQUAL(pgmb_nearest_name("covnert", 7, commands, 4), commands[1]);
    CU_ASSERT_PTR_EQUAL(pgmb_nearest_name("marge", 5, commands, 4), commands[3]);
    CU_ASSERT_PTR_NULL(pgmb_nearest_name("models", 6, commands, 4));
    CU_ASSERT_PTR_NULL(pgmb_nearest_name("", 0, commands, 4));
}

static void test_a_case_may_repeat_but_not_contradict_itself(void)
{
    pgmb_model *model = new_weather();
    pgmb_observation seen[] = {{2, 1}, {0, 2}, {2, 1}, {2, 0}, {1, 2}, {3, 0}};
    ASSERT_OK(pgmb_model_add_case(model, (pgmb_evidence){seen, 3}, &err));
    CU_ASSERT_EQUAL(pgmb_model_case(model, 0).count, 2);
    CU_ASSERT_EQUAL(pgmb_model_case(model, 0).observations[0].variable, 2);
    ASSERT_FAILS(pgmb_evidence_check(model, (pgmb_evidence){seen, 3}, &err), "observed twice");
    ASSERT_FAILS(pgmb_model_add_case(model, (pgmb_evidence){seen, 4}, &err), "both '0' and '1'");
    ASSERT_FAILS(pgmb_model_add_case(model, (pgmb_evidence){seen + 4, 1}, &err), "no state 2");
    ASSERT_FAILS(pgmb_model_add_case(model, (pgmb_evidence){seen + 5, 1}, &err), "variable 3");
    ASSERT_OK(pgmb_model_add_case(model, (pgmb_evidence){0}, &err));
    CU_ASSERT_EQUAL(pgmb_model_case_count(model), 2);
    pgmb_model_free(model);
}

static void test_samples_are_checked_and_close_the_variables(void)
{
    pgmb_model *model = new_weather();
    for (uint32_t i = 0; i < 50; i++)
        ASSERT_OK(pgmb_model_add_sample(model, (uint32_t[]){i % 3, PGMB_NONE, 1}, &err));
    ASSERT_FAILS(pgmb_model_add_sample(model, (uint32_t[]){3, 0, 0}, &err),
                 "'hour' has no state 3");
    CU_ASSERT_EQUAL(pgmb_model_sample_count(model), 50);
    CU_ASSERT_EQUAL(pgmb_model_sample(model, 47)[0], 2);
    ASSERT_FAILS(pgmb_model_add_variable(model, "late", 2, NULL, &err), "after the samples");
    pgmb_model_free(model);
}

CU_TestInfo pgmb_tests[] = {
    PGMB_TEST(test_bad_factors_are_refused_and_leave_no_trace),
    PGMB_TEST(test_sizes_past_the_limits_are_refused_before_they_overflow),
    PGMB_TEST(test_a_conditional_table_has_rows_that_sum_to_one),
    PGMB_TEST(test_factors_share_a_table),
    PGMB_TEST(test_names_are_distinct_and_all_or_none),
    PGMB_TEST(test_a_token_is_a_name_where_there_are_names),
    PGMB_TEST(test_names_that_differ_in_case_match_only_exactly),
    PGMB_TEST(test_only_a_near_miss_is_suggested),
    PGMB_TEST(test_a_case_may_repeat_but_not_contradict_itself),
    PGMB_TEST(test_samples_are_checked_and_close_the_variables),
    CU_TEST_INFO_NULL,
};
