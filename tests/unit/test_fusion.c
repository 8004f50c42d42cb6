/* Models that are wide enough to be fused, and too wide for brute force. Each is a chain in
 * disguise: its other edges are products of two unary tables, so the chain has the same answers. */
#include "base/array.h"
#include "base/random.h"
#include "infer/contract/program/program.h"
#include "infer/reduce/simplify.h"
#include "tests/unit/fixture.h"
#include "tests/unit/harness.h"

#include <math.h>
#include <string.h>

enum {
    TASKS = PGMB_TASK_MAR | PGMB_TASK_MAP | PGMB_TASK_MAXMAR,
    N_DRAWS = 400
};

static const pgmb_evidence NO_EVIDENCE;
static const double TOLERANCE = 1e-10;

typedef struct recipe {
    uint32_t n_variables;
    uint32_t fewest_states;
    uint32_t most_states;
    uint32_t n_extra_edges;
    double log_range; /* of the unary tables */
} recipe;

static const recipe BINARY = {70, 2, 2, 122, 1};
static const recipe MIXED = {36, 2, 5, 62, 1};
static const recipe FEW_LARGE = {18, 7, 13, 28, 1};

typedef struct pair {
    fixture wide;
    fixture chain;
    pgmb_random random;
} pair;

static double *random_table(pair *p, size_t count, double log_range)
{
    double *table = pgmb_arena_alloc(&p->wide.model.arena, count, sizeof *table);
    for (size_t i = 0; i < count; i++)
        table[i] = exp(-log_range * pgmb_random_uniform(&p->random));
    return table;
}

static void add_separable_edge(pair *p, uint32_t a, uint32_t b, double log_range)
{
    size_t n_a = p->wide.model.cardinalities[a];
    size_t n_b = p->wide.model.cardinalities[b];
    const double *of_a = fixture_unary(&p->chain, a, random_table(p, n_a, log_range))->table;
    const double *of_b = fixture_unary(&p->chain, b, random_table(p, n_b, log_range))->table;
    double *product = random_table(p, n_a * n_b, 0);
    for (size_t i = 0; i < n_a * n_b; i++)
        product[i] = of_a[i / n_b] * of_b[i % n_b];
    fixture_pair(&p->wide, a, b, product);
}

static pair pair_of(recipe r, uint64_t seed)
{
    pair p = {fixture_new(r.n_variables, 0), fixture_new(r.n_variables, 0),
              pgmb_random_stream(seed, 0)};
    uint32_t *states = p.wide.model.cardinalities;
    for (uint32_t v = 0; v < r.n_variables; v++) {
        states[v] =
            r.fewest_states + pgmb_random_below(&p.random, r.most_states - r.fewest_states + 1);
        p.chain.model.cardinalities[v] = states[v];
    }
    for (uint32_t v = 1; v < r.n_variables; v++) {
        const double *table = random_table(&p, (size_t)states[v - 1] * states[v], 2);
        fixture_pair(&p.wide, v - 1, v, table);
        fixture_pair(&p.chain, v - 1, v, table);
    }
    for (uint32_t i = 0; i < r.n_extra_edges; i++) {
        uint32_t a = i % r.n_variables;
        uint32_t b = (a + 2 + pgmb_random_below(&p.random, r.n_variables - 3)) % r.n_variables;
        add_separable_edge(&p, a, b, r.log_range);
    }
    p.wide.request.tasks = p.chain.request.tasks = TASKS;
    return p;
}

static void free_pair(pair *p)
{
    fixture_free(&p->wide);
    fixture_free(&p->chain);
}

static void expect_fusions(pgmb_job *job, void *context)
{
    pgmb_reduction r = pgmb_simplify_fully(job, context, NO_EVIDENCE);
    pgmb_planned_model problem = pgmb_plan_model(job, &r.model, PGMB_GOAL_MARGINALS);
    pgmb_program program = pgmb_program_of(job, &problem, sizeof(double));
    CU_ASSERT(program.most_fused > 1);
    bool is_sliced_to_fit = program.plan.n_sliced > problem.plan.n_sliced;
    CU_ASSERT(program.centre != PGMB_NONE || is_sliced_to_fit);
}

/* Every variable is in several factors, so only the root's own step can change. */
static void expect_every_root_to_keep_the_work(pgmb_job *job, void *context)
{
    const pgmb_model *model = context;
    pgmb_tree tree = pgmb_plan_of(job, model, 1).tree;
    uint32_t root = pgmb_tree_n_nodes(tree) - 1;
    pgmb_shapes old = pgmb_shapes_of(job, model, tree, model->cardinalities, NULL);
    for (uint32_t node = 0; node < root; node++) {
        pgmb_arena_mark mark = pgmb_job_mark(job);
        pgmb_tree turned = pgmb_tree_rooted_above(job, tree, node);
        pgmb_shapes shapes = pgmb_shapes_of(job, model, turned, model->cardinalities, NULL);
        CU_ASSERT_EQUAL(shapes.of[root].work, old.of[node].size);
        CU_ASSERT_EQUAL(shapes.work - shapes.of[root].work, old.work - old.of[root].work);
        pgmb_job_rewind(job, mark);
    }
}

static void test_a_tree_can_be_rooted_above_any_node(void)
{
    pair p = pair_of(MIXED, 0);
    pgmb_job job = {.workspace = &p.wide.workspace, .request = &p.wide.request};
    CU_ASSERT_EQUAL(pgmb_job_run(&job, expect_every_root_to_keep_the_work, &p.wide.model), PGMB_OK);
    free_pair(&p);
}

static void expect_close(double got, double want)
{
    CU_ASSERT_DOUBLE_EQUAL(got, want, TOLERANCE * fmax(1, fabs(want)));
}

static void expect_same_rows(pgmb_real_rows got, pgmb_real_rows want)
{
    CU_ASSERT_EQUAL_FATAL(got.n_rows, want.n_rows);
    for (size_t i = 0; want.n_rows > 0 && i < want.offsets[want.n_rows]; i++)
        expect_close(got.values[i], want.values[i]);
}

static void compare_with_chain(pair *p)
{
    pgmb_job job = {.workspace = &p->wide.workspace, .request = &p->wide.request};
    CU_ASSERT_EQUAL(pgmb_job_run(&job, expect_fusions, &p->wide.model), PGMB_OK);
    pgmb_answer got = fixture_infer(&p->wide, NO_EVIDENCE);
    pgmb_answer want = fixture_infer(&p->chain, NO_EVIDENCE);
    CU_ASSERT_FATAL(got.status == PGMB_OK && want.status == PGMB_OK);
    CU_ASSERT(got.effort.memory_bytes <= (double)p->wide.request.memory_bytes);
    expect_close(got.log_z.value, want.log_z.value);
    expect_close(got.map_log_value.value, want.map_log_value.value);
    expect_same_rows(got.marginals, want.marginals);
    expect_same_rows(got.max_marginals, want.max_marginals);
    free_pair(p);
}

static void test_fused_answers_match_the_chain(void)
{
    const recipe recipes[] = {BINARY, MIXED, FEW_LARGE};
    for (size_t i = 0; i < PGMB_COUNT(recipes); i++) {
        pair p = pair_of(recipes[i], i);
        compare_with_chain(&p);
    }
}

static void test_fusions_are_recomputed_and_sliced_to_fit(void)
{
    pair p = pair_of(MIXED, 1);
    pgmb_answer plan;
    pgmb_predict(&p.wide.workspace, &p.wide.model, &p.wide.request, NO_EVIDENCE, &plan);
    p.wide.request.memory_bytes = (size_t)(0.7 * plan.effort.memory_bytes);
    compare_with_chain(&p);
}

/* The bounds by which a fusion scales are hundreds of bits above such entries. */
static void test_fused_tables_stay_in_range(void)
{
    recipe steep = BINARY;
    steep.log_range = 300;
    pair p = pair_of(steep, 0);
    compare_with_chain(&p);
}

static void compare_threads(recipe r, uint64_t seed)
{
    pair one = pair_of(r, seed);
    pair many = pair_of(r, seed);
    one.wide.request.tasks = many.wide.request.tasks = PGMB_TASK_MAR;
    many.wide.request.n_threads = 3;
    pgmb_real_rows want = fixture_infer(&one.wide, NO_EVIDENCE).marginals;
    pgmb_real_rows got = fixture_infer(&many.wide, NO_EVIDENCE).marginals;
    CU_ASSERT_FATAL(want.n_rows > 0 && got.n_rows == want.n_rows);
    CU_ASSERT_EQUAL(memcmp(got.values, want.values, want.offsets[want.n_rows] * sizeof(double)), 0);
    free_pair(&one);
    free_pair(&many);
}

static void test_threads_change_no_digit_of_a_fusion(void)
{
    compare_threads(FEW_LARGE, 2);
    recipe steep = BINARY;
    steep.log_range = 300;
    compare_threads(steep, 0);
}

/* Tables so steep that draws are nearly certain, so a wrong round would show at once. */
static void test_draws_through_a_fusion_follow_the_marginals(void)
{
    const double most_deviations = 5;
    recipe steep = MIXED;
    steep.log_range = 6;
    pair p = pair_of(steep, 1);
    p.wide.request.tasks = PGMB_TASK_SAMPLE;
    p.wide.request.sample_count = N_DRAWS;
    pgmb_index_rows draws = fixture_infer(&p.wide, NO_EVIDENCE).samples;
    pgmb_real_rows want = fixture_infer(&p.chain, NO_EVIDENCE).marginals;
    CU_ASSERT_EQUAL_FATAL(draws.n_rows, N_DRAWS);
    for (uint32_t v = 0; v < want.n_rows; v++) {
        for (uint32_t state = 0; state < p.chain.model.cardinalities[v]; state++) {
            double count = 0;
            for (size_t i = 0; i < N_DRAWS; i++)
                count += draws.values[draws.offsets[i] + v] == state;
            double mean = N_DRAWS * want.values[want.offsets[v] + state];
            CU_ASSERT_DOUBLE_EQUAL(count, mean, most_deviations * sqrt(mean + 1));
        }
    }
    free_pair(&p);
}

CU_TestInfo pgmb_tests[] = {
    PGMB_TEST(test_a_tree_can_be_rooted_above_any_node),
    PGMB_TEST(test_fused_answers_match_the_chain),
    PGMB_TEST(test_fusions_are_recomputed_and_sliced_to_fit),
    PGMB_TEST(test_fused_tables_stay_in_range),
    PGMB_TEST(test_threads_change_no_digit_of_a_fusion),
    PGMB_TEST(test_draws_through_a_fusion_follow_the_marginals),
    CU_TEST_INFO_NULL,
};
