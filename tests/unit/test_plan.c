/* What plans cost, and that neither threads nor tight memory change an answer. */
#include "tests/unit/fixture.h"
#include "tests/unit/harness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const pgmb_evidence NO_EVIDENCE;
static const double EDGE[] = {4, 1, 2, 3};

static fixture grid_of(uint32_t n_rows, uint32_t n_columns)
{
    fixture f = fixture_new(n_rows * n_columns, 2);
    fixture_grid(&f, n_columns, EDGE);
    return f;
}

static void test_a_star_takes_linear_work(void)
{
    const uint32_t size = 10000;
    fixture f = fixture_new(size, 2);
    for (uint32_t v = 1; v < size; v++)
        fixture_pair(&f, 0, v, EDGE);
    pgmb_answer answer = fixture_infer(&f, NO_EVIDENCE);
    CU_ASSERT(answer.effort.work <= 8.0 * size);
    /* Both rows of the table sum to 5. */
    CU_ASSERT_DOUBLE_EQUAL(answer.log_z.value, M_LN2 + (size - 1) * log(5), 1e-9);
    fixture_free(&f);
}

/* Sweeping a grid of side n takes 2^(n + 1) multiply-adds for each of its 2 n^2 edges. */
static void test_search_beats_sweeping_a_grid(void)
{
    const uint32_t side = 20;
    fixture f = grid_of(side, side);
    pgmb_answer answer;
    pgmb_predict(&f.workspace, &f.model, &f.request, NO_EVIDENCE, &answer);
    CU_ASSERT_EQUAL(answer.status, PGMB_OK);
    CU_ASSERT(answer.effort.work < exp2(side + 1) * 2 * side * side / 2);
    fixture_free(&f);
}

/* A cube of side 6 has an order whose front never holds over 30 variables. Annealing a greedy order
 * takes far longer than this limit allows to come near it. */
static void test_a_cube_is_swept_from_a_corner(void)
{
    const uint32_t side = 6;
    const uint32_t size = side * side * side;
    for (uint64_t seed = 0; seed < 3; seed++) {
        fixture f = fixture_new(size, 2);
        for (uint32_t v = 0; v < size; v++) {
            for (uint32_t stride = 1; stride < size; stride *= side) {
                if (v / stride % side > 0)
                    fixture_pair(&f, v - stride, v, EDGE);
            }
        }
        f.request.seed = seed;
        f.request.max_work = 1e6;
        pgmb_answer answer;
        pgmb_predict(&f.workspace, &f.model, &f.request, NO_EVIDENCE, &answer);
        CU_ASSERT(answer.effort.work > 0 && answer.effort.work < exp2(31) * size / 2);
        fixture_free(&f);
    }
}

enum {
    N_CAUSES = 150,
    N_PARENTS = 5
};

/* Each cause is in N_PARENTS noisy-ORs that are off, and halves their chance if it is on. The entry
 * with all causes on is multiplied by `flaw`. */
static pgmb_answer answer_negative_findings(fixture *f, double flaw)
{
    /* Each is prime to N_CAUSES, and all are 1 modulo 6, so no scope has a cause twice. */
    static const uint32_t STEPS[N_PARENTS] = {1, 7, 31, 49, 103};
    static double table[1 << N_PARENTS];
    for (unsigned i = 0; i < 1U << N_PARENTS; i++)
        table[i] = 0.9 * exp2(-__builtin_popcount(i));
    table[(1 << N_PARENTS) - 1] *= flaw;
    *f = fixture_new(N_CAUSES, 2);
    for (uint32_t finding = 0; finding < N_CAUSES; finding++) {
        uint32_t scope[N_PARENTS];
        for (uint32_t i = 0; i < N_PARENTS; i++)
            scope[i] = (finding * STEPS[i] + i) % N_CAUSES;
        fixture_factor(f, scope, N_PARENTS, table);
    }
    f->request.max_work = 1e6;
    return fixture_infer(f, NO_EVIDENCE);
}

static void test_negative_findings_tie_no_causes_together(void)
{
    fixture f;
    pgmb_answer answer = answer_negative_findings(&f, 1);
    double on = exp2(-N_PARENTS);
    CU_ASSERT_EQUAL_FATAL(answer.status, PGMB_OK);
    CU_ASSERT_DOUBLE_EQUAL(answer.log_z.value, N_CAUSES * log(0.9 * (1 + on)), 1e-9);
    CU_ASSERT_DOUBLE_EQUAL(answer.marginals.values[1], on / (1 + on), 1e-12);
    fixture_free(&f);

    CU_ASSERT_EQUAL(answer_negative_findings(&f, 1 + 1e-12).status, PGMB_TOO_LARGE);
    fixture_free(&f);
}

static void test_a_refusal_says_what_is_needed(void)
{
    fixture f = grid_of(70, 70);
    f.request.max_work = 1e6;
    pgmb_answer answer = fixture_infer(&f, NO_EVIDENCE);
    CU_ASSERT_EQUAL(answer.status, PGMB_TOO_LARGE);
    CU_ASSERT(answer.effort.work > exp2(70));
    CU_ASSERT(answer.message && strstr(answer.message, "multiply-adds"));
    fixture_free(&f);
}

/* A complete graph of 64 needs more work than can be counted, whatever the limit. */
static void test_a_huge_limit_does_not_prolong_a_hopeless_search(void)
{
    const uint32_t size = 64;
    fixture f = fixture_new(size, 2);
    for (uint32_t a = 0; a < size; a++) {
        for (uint32_t b = 0; b < a; b++)
            fixture_pair(&f, a, b, EDGE);
    }
    f.request.max_work = 1e30;
    f.request.tasks = PGMB_TASK_PR;
    CU_ASSERT_EQUAL(fixture_infer(&f, NO_EVIDENCE).status, PGMB_TOO_LARGE);
    fixture_free(&f);
}

static double predict_work(fixture *f, double max_work)
{
    pgmb_answer answer;
    f->request.max_work = max_work;
    pgmb_predict(&f->workspace, &f->model, &f->request, NO_EVIDENCE, &answer);
    return answer.effort.work;
}

static void test_a_plan_under_one_limit_is_not_recalled_under_another(void)
{
    const double ample = 1e12;
    fixture first = grid_of(18, 18);
    double work = predict_work(&first, ample);
    for (int fifths = 4; fifths < 9; fifths++) {
        double tight = fifths * work / 5;
        fixture second = grid_of(18, 18);
        CU_ASSERT_EQUAL(predict_work(&second, tight), predict_work(&first, tight));
        CU_ASSERT_EQUAL(predict_work(&second, ample), work);
        fixture_free(&second);
    }
    fixture_free(&first);
}

static void compare(fixture *roomy, fixture *other, double tolerance)
{
    roomy->request.tasks = other->request.tasks = PGMB_TASK_MAR | PGMB_TASK_MAP;
    pgmb_answer want = fixture_infer(roomy, NO_EVIDENCE);
    pgmb_answer got = fixture_infer(other, NO_EVIDENCE);
    CU_ASSERT(got.effort.memory_bytes <= (double)other->request.memory_bytes);
    CU_ASSERT(got.status == PGMB_OK && want.status == PGMB_OK);
    CU_ASSERT_DOUBLE_EQUAL(got.log_z.value, want.log_z.value, tolerance);
    CU_ASSERT_DOUBLE_EQUAL(got.map_log_value.value, want.map_log_value.value, tolerance);
    for (size_t i = 0; i < 2 * got.marginals.n_rows && want.status == PGMB_OK; i++)
        CU_ASSERT_DOUBLE_EQUAL(got.marginals.values[i], want.marginals.values[i], tolerance);
    fixture_free(roomy);
    fixture_free(other);
}

static void test_threads_change_no_digit(void)
{
    fixture one = grid_of(17, 17);
    fixture many = grid_of(17, 17);
    many.request.n_threads = 3;
    compare(&one, &many, 0);
}

static void test_a_square_grid_is_sliced_to_fit(void)
{
    fixture roomy = grid_of(15, 15);
    fixture tight = grid_of(15, 15);
    tight.request.memory_bytes = 256 << 10;
    compare(&roomy, &tight, 1e-10);
}

/* No few variables are in most of its tables, so slicing could not help. */
static void test_a_long_grid_is_recomputed_to_fit(void)
{
    fixture roomy = grid_of(400, 9);
    fixture tight = grid_of(400, 9);
    pgmb_answer plan;
    pgmb_predict(&roomy.workspace, &roomy.model, &roomy.request, NO_EVIDENCE, &plan);
    tight.request.memory_bytes = (size_t)(plan.effort.memory_bytes / 2);
    tight.request.max_work = 4 * plan.effort.work;
    compare(&roomy, &tight, 1e-10);
}

static void test_a_passed_deadline_stops_the_job(void)
{
    fixture f = grid_of(10, 10);
    f.request.deadline.at_seconds = pgmb_now() - 1;
    CU_ASSERT_EQUAL(fixture_infer(&f, NO_EVIDENCE).status, PGMB_TIMEOUT);
    fixture_free(&f);
}

CU_TestInfo pgmb_tests[] = {
    PGMB_TEST(test_a_star_takes_linear_work),
    PGMB_TEST(test_search_beats_sweeping_a_grid),
    PGMB_TEST(test_a_cube_is_swept_from_a_corner),
    PGMB_TEST(test_negative_findings_tie_no_causes_together),
    PGMB_TEST(test_a_refusal_says_what_is_needed),
    PGMB_TEST(test_a_huge_limit_does_not_prolong_a_hopeless_search),
    PGMB_TEST(test_a_plan_under_one_limit_is_not_recalled_under_another),
    PGMB_TEST(test_threads_change_no_digit),
    PGMB_TEST(test_a_square_grid_is_sliced_to_fit),
    PGMB_TEST(test_a_long_grid_is_recomputed_to_fit),
    PGMB_TEST(test_a_passed_deadline_stops_the_job),
    CU_TEST_INFO_NULL,
};
