/* Counting by search, forced on models that are small enough to enumerate or contract. */
#include "base/array.h"
#include "infer/contract/exact.h"
#include "infer/core/indexing.h"
#include "infer/engines/count/count.h"
#include "tests/unit/harness.h"
#include "tests/unit/trials.h"

/* ---- Running a search, and checking it ---- */

typedef struct attempt {
    const pgmb_model *model;
    pgmb_evidence evidence;
    double ticks;
    pgmb_count count;
    uint32_t *assignment;
    bool is_done;
} attempt;

/* What the searches of a test have been through, so that it can show that it reached them. */
static struct {
    uint64_t n_decisions;
    uint64_t n_contracted;
    uint64_t n_emptied_with_marginals;
    uint64_t n_stopped_with_bound;
    uint64_t n_impossible;
} seen;

static void search(pgmb_job *job, void *context)
{
    attempt *a = context;
    pgmb_allowance allowance = {a->ticks, .until = INFINITY};
    a->is_done = a->assignment
                     ? pgmb_find_possible(job, a->model, a->evidence, &allowance, a->assignment)
                     : pgmb_count_by_search(job, a->model, a->evidence, &allowance, &a->count);
}

static pgmb_status run(trial *t, pgmb_job_body *body, attempt *a)
{
    pgmb_job job = {.workspace = &t->tested, .request = &t->request};
    return pgmb_job_run(&job, body, a);
}

/* Returns whether the search came to an end. */
static bool check_search(trial *t, attempt a, const pgmb_answer *want)
{
    pgmb_status status = run(t, search, &a);
    bool is_impossible = want->status == PGMB_IMPOSSIBLE;
    seen.n_decisions += a.count.n_decisions;
    seen.n_contracted += a.count.n_contracted;
    if (status != PGMB_OK) {
        seen.n_impossible++;
        return EXPECT(t, status == PGMB_IMPOSSIBLE && is_impossible);
    }
    if (!a.is_done) {
        double log_z = is_impossible ? -INFINITY : want->log_z.value;
        EXPECT(t,
               a.count.log_z == -INFINITY || a.count.log_z <= log_z + 1e-9 * fmax(1, fabs(log_z)));
        seen.n_stopped_with_bound += a.count.log_z > -INFINITY;
        return false;
    }
    if (!EXPECT(t, !is_impossible))
        return true;
    trial_expect_close(t, "log Z", a.count.log_z, want->log_z.value);
    if (a.count.marginals) {
        pgmb_real_rows got = want->marginals;
        got.values = a.count.marginals;
        trial_expect_rows(t, "marginals", got, want->marginals);
        seen.n_emptied_with_marginals += a.count.n_emptied;
    }
    return true;
}

static void check_possible(trial *t, attempt a, const pgmb_answer *want)
{
    a.assignment = trial_alloc(t, t->model.n_variables + 1, sizeof *a.assignment);
    if (EXPECT(t, run(t, search, &a) == want->status) && want->status == PGMB_OK)
        EXPECT(t, a.is_done && trial_log_value(t, a.evidence, a.assignment) > -INFINITY);
}

/* A cache may be too small for marginals, and then the search must say that it did not finish. */
static void check_every_way(trial *t, attempt a, const pgmb_answer *want)
{
    const size_t smallest_cache = 256;
    const double eager = 1e3;
    t->setting = "plain";
    EXPECT(t, check_search(t, a, want));

    t->setting = "eager to contract";
    attempt other = a;
    other.count.eagerness = eager * (1 + pgmb_random_below(&t->random, 10));
    EXPECT(t, check_search(t, other, want));

    t->setting = "small cache";
    other.count.eagerness = t->seed % 2 ? eager : 0;
    other.count.cache_bytes = smallest_cache * (1 + t->model.n_variables) << t->seed % 4;
    EXPECT(t, check_search(t, other, want) || a.count.marginals);

    t->setting = "stopped early";
    other = a;
    for (other.ticks = 100; !check_search(t, other, want) && other.ticks < a.ticks;)
        other.ticks *= 1.5 + pgmb_random_uniform(&t->random);
}

static void check_case(trial *t, pgmb_evidence evidence, const pgmb_answer *want)
{
    size_t n_states = 1;
    for (uint32_t v = 0; v < t->model.n_variables; v++)
        n_states += t->model.cardinalities[v];
    attempt a = {&t->model, evidence, .ticks = 1e10};
    check_possible(t, a, want);
    check_every_way(t, a, want);
    a.count.marginals = trial_alloc(t, n_states, sizeof(double));
    check_every_way(t, a, want);
}

static void check_against_enumeration(trial *t)
{
    t->request.tasks = PGMB_TASK_PR | PGMB_TASK_MAR;
    t->request.query.count = 0;
    const pgmb_answer *want = trial_enumerate(t);
    for (size_t c = 0; c < t->model.n_cases; c++)
        check_case(t, t->model.cases[c], &want[c]);
}

/* ---- Random tables ---- */

static const trial_recipe TABLES = {
    SHAPE_RANDOM,         .most_assignments = 2000, .least_states = 1, .most_states = 4,
    .most_factors = 14,   .most_arity = 4,          .has_zeros = true, .n_cases = 2,
    .observed_share = 0.2};

static void test_weighted_tables_with_zeros(void)
{
    trial_run(TABLES, 150, check_against_enumeration);
    CU_ASSERT(seen.n_decisions > 0 && seen.n_contracted > 0 && seen.n_impossible > 0);
    CU_ASSERT(seen.n_emptied_with_marginals > 0 && seen.n_stopped_with_bound > 0);
}

static void test_many_states_and_high_arity(void)
{
    trial_recipe recipe = TABLES;
    recipe.most_states = 12;
    trial_run(recipe, 25, check_against_enumeration);
    recipe.least_states = recipe.most_states = 2;
    recipe.most_arity = 8;
    trial_run(recipe, 25, check_against_enumeration);
}

static void test_weights_past_the_range_of_a_double(void)
{
    trial_recipe recipe = TABLES;
    recipe.is_extreme = true;
    trial_run(recipe, 60, check_against_enumeration);
    recipe.shape = SHAPE_CANCELLING;
    trial_run(recipe, 60, check_against_enumeration);
}

static void test_bayesian_networks(void)
{
    trial_recipe recipe = TABLES;
    recipe.shape = SHAPE_BAYESIAN;
    recipe.most_factors = 0;
    trial_run(recipe, 60, check_against_enumeration);
}

/* ---- Formulas and circuits, large enough for conflicts ---- */

enum {
    MOST_FACTORS = 400,
    REACH = 14 /* of a factor, along the variables, so that contraction can check the count */
};

static uint32_t below(trial *t, uint32_t bound)
{
    return pgmb_random_below(&t->random, bound);
}

static void start_model(trial *t, uint32_t n_variables, uint32_t most_states)
{
    t->model.n_variables = n_variables;
    t->model.n_factors = 0;
    t->model.factors = trial_alloc(t, MOST_FACTORS, sizeof(pgmb_factor));
    t->model.cardinalities = trial_alloc(t, n_variables, sizeof(uint32_t));
    for (uint32_t v = 0; v < n_variables; v++)
        t->model.cardinalities[v] = below(t, 4) ? 2 : 2 + below(t, most_states - 1);
}

/* Distinct variables, of which the last is given and the others come shortly before it. */
static pgmb_indices scope_ending(trial *t, uint32_t last, uint32_t arity)
{
    uint32_t *scope = trial_alloc(t, arity, sizeof *scope);
    uint32_t first = last > REACH ? last - REACH : 0;
    uint32_t count = 0;
    for (uint32_t v = first; v < last; v++)
        if (below(t, last - v) < arity - 1 - count)
            scope[count++] = v;
    scope[count++] = last;
    return (pgmb_indices){scope, count};
}

static double *add_ones(trial *t, pgmb_indices scope, size_t *n_entries)
{
    *n_entries = (size_t)pgmb_scope_entries(t->model.cardinalities, scope);
    double *table = pgmb_fill(trial_alloc(t, *n_entries, sizeof *table), *n_entries, 1);
    t->model.factors[t->model.n_factors++] =
        (pgmb_factor){scope.values, table, *n_entries, .arity = (uint32_t)scope.count};
    return table;
}

static void add_clause(trial *t, uint32_t arity, double penalty)
{
    size_t n_entries = 0;
    uint32_t last = arity + below(t, t->model.n_variables - arity);
    double *table = add_ones(t, scope_ending(t, last, arity), &n_entries);
    table[below(t, (uint32_t)n_entries)] = penalty;
}

static void contract(pgmb_job *job, void *context)
{
    attempt *a = context;
    a->count.log_z = pgmb_exact_marginals(job, a->model, a->evidence, a->count.marginals);
}

static void check_against_contraction(trial *t)
{
    size_t *offsets = trial_alloc(t, t->model.n_variables + 1, sizeof *offsets);
    for (uint32_t v = 0; v < t->model.n_variables; v++)
        offsets[v + 1] = offsets[v] + t->model.cardinalities[v];
    double *marginals = trial_alloc(t, offsets[t->model.n_variables], sizeof *marginals);
    attempt a = {&t->model, .count.marginals = marginals};
    pgmb_answer want = {run(t, contract, &a),
                        .marginals = {marginals, offsets, t->model.n_variables}};
    want.log_z = pgmb_real_of(a.count.log_z);
    check_case(t, a.evidence, &want);
}

/* Some have no solution, and many have few. */
static void check_formula(trial *t)
{
    start_model(t, 30 + below(t, 30), t->seed % 2 ? 2 : 4);
    for (uint32_t left = 2 * t->model.n_variables + below(t, 60); left > 0; left--)
        add_clause(t, below(t, 8) ? 3 + below(t, 2) : 2, 0);
    for (uint32_t left = t->seed % 3 ? 20 : 0; left > 0; left--)
        add_clause(t, 1 + below(t, 3), 3 * pgmb_random_uniform(&t->random));
    check_against_contraction(t);
}

/* Each gate is a random function, written as a factor for each row. A few outputs are tied. */
static void check_circuit(trial *t)
{
    const uint32_t n_inputs = 10;
    start_model(t, 30, 3);
    for (uint32_t v = n_inputs; v < t->model.n_variables; v++) {
        pgmb_indices scope = scope_ending(t, v, 2 + below(t, 2));
        uint32_t n_states = t->model.cardinalities[v];
        for (size_t row = 0, n_entries = 1; row < n_entries; row += n_states) {
            double *table = add_ones(t, scope, &n_entries);
            pgmb_fill(table + row, n_states, 0)[below(t, n_states)] = 1;
        }
    }
    for (uint32_t left = below(t, 4); left > 0; left--)
        add_clause(t, 1 + below(t, 2), below(t, 2) ? 0 : 0.5);
    check_against_contraction(t);
}

static const trial_recipe NOTHING = {.least_states = 2, .most_states = 2, .n_cases = 1};

static void test_formulas(void)
{
    trial_run(NOTHING, 20, check_formula);
}

static void test_circuits(void)
{
    trial_run(NOTHING, 30, check_circuit);
}

CU_TestInfo pgmb_tests[] = {
    PGMB_TEST(test_weighted_tables_with_zeros),
    PGMB_TEST(test_many_states_and_high_arity),
    PGMB_TEST(test_weights_past_the_range_of_a_double),
    PGMB_TEST(test_bayesian_networks),
    PGMB_TEST(test_formulas),
    PGMB_TEST(test_circuits),
    CU_TEST_INFO_NULL,
};
