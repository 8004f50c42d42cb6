/* Numbers far outside the range of a double. Each expected value is worked out beside its model. */
#include "infer/contract/many_cases.h"
#include "tests/unit/fixture.h"
#include "tests/unit/harness.h"

#include <math.h>

static const pgmb_evidence NO_EVIDENCE;
static const double EQUAL[] = {1, 0, 0, 1};
static const double FIRST[] = {1, 1e-200};
static const double SECOND[] = {1e-200, 1};

/* Both `pr` and `mar`, which take different paths. The tolerance is what `ok` promises. */
static void expect(fixture *f, pgmb_evidence evidence, double log_z, double first_marginal)
{
    for (unsigned task = PGMB_TASK_PR; task <= PGMB_TASK_MAR; task *= 2) {
        f->request.tasks = task;
        pgmb_answer answer = fixture_infer(f, evidence);
        CU_ASSERT_EQUAL(answer.status, PGMB_OK);
        CU_ASSERT_DOUBLE_EQUAL(answer.log_z.value, log_z, 1e-9 * fmax(1, fabs(log_z)));
        if (task == PGMB_TASK_MAR)
            CU_ASSERT(answer.marginals.values &&
                      fabs(answer.marginals.values[0] - first_marginal) < 1e-9);
    }
    fixture_free(f);
}

/* All variables are equal. State 1 falls to 1e-1000 from either end of the chain, so that both
 * passes lose it, but state 0 falls to 1e-2400 in the middle. */
static void test_a_state_that_underflows_in_both_passes_still_wins(void)
{
    const uint32_t length = 22;
    fixture f = fixture_new(length, 2);
    for (uint32_t v = 0; v < length; v++) {
        fixture_unary(&f, v, v < 5 || v >= length - 5 ? FIRST : SECOND);
        if (v > 0)
            fixture_pair(&f, v - 1, v, EQUAL);
    }
    expect(&f, NO_EVIDENCE, -2000 * M_LN10, 0);
}

/* Each state has 2,000 factors of 1e-200, and one has a further 3. */
static void test_thousands_of_opposed_factors_keep_their_digits(void)
{
    static const double ODDS[] = {3, 1};
    fixture f = fixture_new(1, 2);
    for (int i = 0; i < 4000; i++)
        fixture_unary(&f, 0, i < 2000 ? FIRST : SECOND);
    fixture_unary(&f, 0, ODDS);
    expect(&f, NO_EVIDENCE, log(4) - 2000 * 200 * M_LN10, 0.75);
}

/* Variable 1 hears from so many factors that its state 1 falls to 1e-600, beyond a double. */
static fixture hub_below(const double *link)
{
    static const double SLIGHT[] = {1, 1e-3};
    fixture f = fixture_new(2, 2);
    for (int i = 0; i < 200; i++)
        fixture_unary(&f, 1, SLIGHT);
    fixture_pair(&f, 0, 1, link);
    return f;
}

static void test_a_state_beyond_a_double_counts_only_where_it_matters(void)
{
    static const double MIXING[] = {3, 5, 1, 7};
    fixture harmless = hub_below(MIXING);
    expect(&harmless, NO_EVIDENCE, log(4), 0.75);
    fixture forced = hub_below(EQUAL);
    expect(&forced, (pgmb_evidence){&(pgmb_observation){0, 1}, 1}, -600 * M_LN10, 0);
}

/* Ten children, each observed in a state that has 1e-200 or 3e-200 given the root. */
static void test_evidence_of_1e_minus_2000_is_possible(void)
{
    static const double RARE[] = {1, 1e-200, 1, 3e-200};
    pgmb_observation seen[10];
    fixture f = fixture_new(11, 2);
    for (uint32_t child = 1; child <= 10; child++) {
        fixture_pair(&f, 0, child, RARE);
        seen[child - 1] = (pgmb_observation){child, 1};
    }
    double odds = 1 + pow(3, 10);
    expect(&f, (pgmb_evidence){seen, 10}, log(odds) - 2000 * M_LN10, 1 / odds);
}

/* The 112 edges of an 8 by 8 grid give e^125 each where all agree; nothing else counts. */
static void test_z_of_e_to_the_14000(void)
{
    const double stiff[] = {exp(125), 1, 1, exp(125)};
    fixture f = fixture_new(64, 2);
    fixture_grid(&f, 8, stiff);
    expect(&f, NO_EVIDENCE, 14000 + M_LN2, 0.5);
}

/* A triangle of costs for agreeing: six assignments pay one of them, and two pay all three. */
static void test_an_unavoidable_cost_of_a_million(void)
{
    static const double COSTS[] = {-1e6, 0, 0, -1e6};
    fixture f = fixture_new(3, 2);
    for (uint32_t v = 0; v < 3; v++)
        fixture_pair(&f, v, (v + 1) % 3, COSTS)->is_log = true;
    expect(&f, NO_EVIDENCE, log(6) - 1e6, 0.5);
}

/* No single table rules out a state of an odd cycle of inequalities. */
static void test_a_true_zero_is_impossible_even_beside_underflow(void)
{
    static const double UNEQUAL[] = {0, 1, 1e-320, 0};
    fixture f = fixture_new(7, 2);
    for (uint32_t v = 0; v < 7; v++)
        fixture_pair(&f, v, (v + 1) % 7, UNEQUAL);
    for (unsigned task = PGMB_TASK_PR; task <= PGMB_TASK_MAXMAR; task *= 2) {
        f.request.tasks = task;
        CU_ASSERT_EQUAL(fixture_infer(&f, NO_EVIDENCE).status, PGMB_IMPOSSIBLE);
    }
    fixture_free(&f);
}

/* x0 = x1 = x2 and x2 differs from x0 unless both are 1: state 0 has exactly no support. */
static void test_floors_do_not_show_in_a_zero_marginal(void)
{
    static const double NOT_BOTH_ZERO[] = {0, 1, 1, 1};
    fixture f = fixture_new(3, 2);
    fixture_pair(&f, 0, 1, EQUAL);
    fixture_pair(&f, 1, 2, EQUAL);
    fixture_pair(&f, 2, 0, NOT_BOTH_ZERO);
    pgmb_answer answer = fixture_infer(&f, NO_EVIDENCE);
    CU_ASSERT(answer.status == PGMB_OK && answer.marginals.values[0] == 0);
    CU_ASSERT(answer.status == PGMB_OK && answer.marginals.values[1] == 1);
    fixture_free(&f);
}

/* Observing x0 = 1 costs 1e18 whatever x1 is. Beside another case that is free, it still leaves the
 * odds of x1 at 1 to 9. */
static void test_a_huge_cost_in_one_of_many_cases(void)
{
    static const double COSTS[] = {0, -1, -1e18, -1e18};
    static const double ODDS[] = {1, 9};
    static const pgmb_observation SEEN[] = {{0, 0}, {0, 1}};
    fixture f = fixture_new(2, 2);
    fixture_pair(&f, 0, 1, COSTS)->is_log = true;
    fixture_unary(&f, 1, ODDS);
    pgmb_evidence cases[16];
    pgmb_answer answers[16];
    for (size_t i = 0; i < 16; i++)
        cases[i] = (pgmb_evidence){&SEEN[i % 2], 1};
    pgmb_infer(&f.workspace, &f.model, &f.request, cases, 16, answers);
    CU_ASSERT(answers[1].status == PGMB_OK && fabs(answers[1].marginals.values[2] - 0.1) < 1e-9);
    fixture_free(&f);
}

/* With x0 observed, three assignments of the triangle pay one cost, and two of them have x1 unlike
 * x0. */
static void answer_triangles_in_lanes(pgmb_job *job, void *model)
{
    static const pgmb_observation SEEN[] = {{0, 0}, {0, 1}};
    pgmb_evidence cases[99];
    pgmb_answer answers[99] = {0};
    for (size_t i = 0; i < 99; i++)
        cases[i] = (pgmb_evidence){&SEEN[i % 2], 1};
    CU_ASSERT_FATAL(pgmb_many_cases_answer(job, model, cases, 99, answers));
    for (size_t i = 0; i < 99; i++) {
        CU_ASSERT_DOUBLE_EQUAL(answers[i].log_z.value, log(3) - 5000, 1e-9);
        CU_ASSERT_DOUBLE_EQUAL(answers[i].marginals.values[2 + i % 2], 1.0 / 3, 1e-12);
    }
}

static void test_steep_cases_still_share_a_plan(void)
{
    static const double COSTS[] = {-5000, 0, 0, -5000};
    fixture f = fixture_new(3, 2);
    for (uint32_t v = 0; v < 3; v++)
        fixture_pair(&f, v, (v + 1) % 3, COSTS)->is_log = true;
    pgmb_job job = {.workspace = &f.workspace, .request = &f.request};
    CU_ASSERT_EQUAL(pgmb_job_run(&job, answer_triangles_in_lanes, &f.model), PGMB_OK);
    fixture_free(&f);
}

/* Each state pays 1e18 in one table or the other, and the odds of 1 to 9 round away beside that. */
static void test_costs_that_swallow_the_other_factors_are_an_error(void)
{
    static const double TABLES[][2] = {{0, -1e18}, {-1e18, 0}, {1, 9}};
    fixture f = fixture_new(1, 2);
    for (int i = 0; i < 3; i++)
        fixture_unary(&f, 0, TABLES[i])->is_log = i < 2;
    CU_ASSERT_EQUAL(fixture_infer(&f, NO_EVIDENCE).status, PGMB_ERROR);
    f.request.tasks = PGMB_TASK_SAMPLE;
    CU_ASSERT_EQUAL(fixture_infer(&f, NO_EVIDENCE).status, PGMB_ERROR);
    fixture_free(&f);
}

CU_TestInfo pgmb_tests[] = {
    PGMB_TEST(test_a_huge_cost_in_one_of_many_cases),
    PGMB_TEST(test_steep_cases_still_share_a_plan),
    PGMB_TEST(test_costs_that_swallow_the_other_factors_are_an_error),
    PGMB_TEST(test_a_state_that_underflows_in_both_passes_still_wins),
    PGMB_TEST(test_thousands_of_opposed_factors_keep_their_digits),
    PGMB_TEST(test_a_state_beyond_a_double_counts_only_where_it_matters),
    PGMB_TEST(test_evidence_of_1e_minus_2000_is_possible),
    PGMB_TEST(test_z_of_e_to_the_14000),
    PGMB_TEST(test_an_unavoidable_cost_of_a_million),
    PGMB_TEST(test_a_true_zero_is_impossible_even_beside_underflow),
    PGMB_TEST(test_floors_do_not_show_in_a_zero_marginal),
    CU_TEST_INFO_NULL,
};
