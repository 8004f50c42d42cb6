/* Sparse and noisy-max factors, against brute force on twins whose full tables are computed here
 * from the definitions. */
#include "base/random.h"
#include "infer/infer.h"
#include "infer/noisy_bound.h"
#include "infer/reduce/lowering.h"
#include "model/structure.h"
#include "tests/unit/harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    N_SEEDS = 100,
    N_DIAGNOSES = 500,
    N_VARIABLES = 11,
    MOST_STATES = 3,
    MOST_TUPLES = 6,
    N_CASES = 3,
    N_DRAWS = 2000
};

typedef struct twins {
    pgmb_random random;
    pgmb_model *structured;
    pgmb_model *dense;
    pgmb_observation seen[N_CASES][N_VARIABLES];
    pgmb_evidence cases[N_CASES];
    uint32_t query[N_VARIABLES];
    bool needs_causes; /* a noisy-max stays in its weakest state while its parents are in their
                          first */
} twins;

static pgmb_error err;

static void must(pgmb_status status)
{
    if (status != PGMB_OK)
        fprintf(stderr, "%s\n", err.message);
    CU_ASSERT_EQUAL_FATAL(status, PGMB_OK);
}

static uint32_t below(twins *t, uint32_t bound)
{
    return pgmb_random_below(&t->random, bound);
}

static void shuffle_variables(twins *t, uint32_t *order)
{
    for (uint32_t i = 0; i < N_VARIABLES; i++) {
        order[i] = i;
        uint32_t other = below(t, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

/* ---- The definitions ---- */

typedef double definition(const pgmb_model *model, const void *factor, const uint32_t *states);

static double sparse_entry(const pgmb_model *model, const void *factor, const uint32_t *states)
{
    (void)model;
    const pgmb_sparse_factor *sparse = factor;
    for (size_t i = 0; i < sparse->n_tuples; i++)
        if (!memcmp(sparse->tuples + i * sparse->arity, states, sparse->arity * sizeof *states))
            return sparse->entries[i];
    return sparse->default_entry;
}

/* The probability that no cause is stronger than a state, which may lie just outside the range. */
static double no_stronger(const pgmb_model *model, const pgmb_noisy_max *noisy,
                          const uint32_t *states, int limit)
{
    uint32_t n_states = model->cardinalities[noisy->scope[noisy->arity - 1]];
    const double *effects = noisy->effects;
    double product = 1;
    for (uint32_t i = 0; i < noisy->arity; i++) {
        bool is_leak = i + 1 == noisy->arity;
        const double *row = effects + (size_t)(is_leak ? 0 : states[i]) * n_states;
        double sum = 0;
        for (int s = 0; s < (int)n_states; s++)
            sum += (noisy->is_min ? s >= limit : s <= limit) ? row[s] : 0;
        product *= sum;
        effects += is_leak ? 0 : (size_t)n_states * model->cardinalities[noisy->scope[i]];
    }
    return product;
}

static double noisy_entry(const pgmb_model *model, const void *factor, const uint32_t *states)
{
    const pgmb_noisy_max *noisy = factor;
    int state = (int)states[noisy->arity - 1];
    return no_stronger(model, noisy, states, state) -
           no_stronger(model, noisy, states, noisy->is_min ? state + 1 : state - 1);
}

static void add_dense(pgmb_model *model, pgmb_factor factor, definition *entry, const void *stored)
{
    double *table = NULL;
    must(pgmb_model_table_size(model, factor.scope, factor.arity, &factor.n_entries, &err));
    must(pgmb_model_new_table(model, factor.n_entries, &table, &err));
    for (size_t i = 0; i < factor.n_entries; i++) {
        uint32_t states[N_VARIABLES];
        for (size_t axis = factor.arity, rest = i; axis-- > 0;) {
            states[axis] = (uint32_t)(rest % model->cardinalities[factor.scope[axis]]);
            rest /= model->cardinalities[factor.scope[axis]];
        }
        table[i] = entry(model, stored, states);
    }
    factor.table = table;
    must(pgmb_model_adopt_factor(model, &factor, &err));
}

/* ---- Random twins ---- */

static double random_entry(twins *t, bool is_log)
{
    const double largest = 300; /* so that a few tuples weigh as much as all the rest */
    double value = below(t, 4) ? pgmb_random_uniform(&t->random) * (below(t, 2) ? largest : 1) : 0;
    return is_log ? log(value) : value;
}

/* Each tuple is the one before with some states redrawn, so prefixes are shared and some repeat. */
static void add_sparse(twins *t, const uint32_t *scope, uint32_t arity)
{
    uint32_t tuples[MOST_TUPLES * N_VARIABLES];
    double entries[MOST_TUPLES];
    pgmb_sparse_factor sparse = {scope, arity, below(t, 2), .tuples = tuples, .entries = entries};
    sparse.default_entry = random_entry(t, sparse.is_log);
    for (uint32_t count = below(t, MOST_TUPLES + 1); sparse.n_tuples < count; sparse.n_tuples++) {
        uint32_t *tuple = tuples + sparse.n_tuples * arity;
        for (uint32_t i = 0; i < arity; i++)
            tuple[i] = sparse.n_tuples > 0 && below(t, 3)
                           ? (tuple - arity)[i]
                           : below(t, t->dense->cardinalities[scope[i]]);
        pgmb_sparse_factor earlier = sparse;
        earlier.default_entry = random_entry(t, sparse.is_log);
        entries[sparse.n_tuples] = sparse_entry(NULL, &earlier, tuple);
    }
    must(pgmb_model_add_sparse_factor(t->structured, &sparse, &err));
    add_dense(t->dense, (pgmb_factor){scope, .arity = arity, .is_log = sparse.is_log}, sparse_entry,
              &sparse);
}

/* Makes the first state of each parent, and the leak, cause nothing. */
static void make_inert(const pgmb_model *model, const pgmb_noisy_max *noisy, double *effects)
{
    uint32_t n_states = model->cardinalities[noisy->scope[noisy->arity - 1]];
    for (uint32_t i = 0; i < noisy->arity; i++) {
        memset(effects, 0, n_states * sizeof *effects);
        effects[noisy->is_min ? n_states - 1 : 0] = 1;
        effects += (size_t)n_states * model->cardinalities[noisy->scope[i]];
    }
}

/* Eighths are exact, so the differences in the definition lose nothing. */
static void add_noisy(twins *t, const uint32_t *scope, uint32_t arity)
{
    const uint32_t n_parts = 8;
    double effects[N_VARIABLES * MOST_STATES * MOST_STATES] = {0};
    pgmb_noisy_max noisy = {scope, arity, below(t, 2), pgmb_count_effects(t->dense, scope, arity),
                            effects};
    uint32_t n_states = t->dense->cardinalities[scope[arity - 1]];
    uint32_t weakest = noisy.is_min ? n_states - 1 : 0;
    for (size_t row = 0; row < noisy.n_effects; row += n_states)
        for (uint32_t part = 0; part < n_parts; part++)
            effects[row + (below(t, 4) ? weakest : below(t, n_states))] += 1.0 / n_parts;
    if (t->needs_causes)
        make_inert(t->dense, &noisy, effects);
    must(pgmb_model_add_noisy_max(t->structured, &noisy, &err));
    add_dense(t->dense, (pgmb_factor){scope, .arity = arity, .is_conditional = true}, noisy_entry,
              &noisy);
}

/* Each state is `rarity` times less likely than the one before it, on average. */
static void add_variables(twins *t, double rarity)
{
    for (uint32_t v = 0; v < N_VARIABLES; v++) {
        uint32_t n_states = below(t, 4) ? 2 : 1 + below(t, MOST_STATES);
        double table[MOST_STATES];
        for (uint32_t s = 0; s < n_states; s++)
            table[s] = (0.1 + pgmb_random_uniform(&t->random)) / pow(rarity, s);
        for (int twin = 0; twin < 2; twin++) {
            pgmb_model *model = twin ? t->dense : t->structured;
            must(pgmb_model_add_variable(model, NULL, n_states, NULL, &err));
            must(pgmb_model_add_factor(model, &(pgmb_factor){&v, table, n_states, .arity = 1},
                                       &err));
        }
    }
}

static void start_twins(twins *t, uint64_t seed, double rarity)
{
    *t = (twins){.random = pgmb_random_stream(seed, 0)};
    must(pgmb_model_new(&t->structured, &err));
    must(pgmb_model_new(&t->dense, &err));
    add_variables(t, rarity);
}

static void make_twins(twins *t, uint64_t seed)
{
    start_twins(t, seed, 1);
    uint32_t order[N_VARIABLES];
    for (uint32_t count = 1 + below(t, 3); count > 0; count--) {
        shuffle_variables(t, order);
        uint32_t arity = below(t, 4) ? N_VARIABLES - below(t, 2) : 1 + below(t, N_VARIABLES);
        (seed % 2 && below(t, 2) ? add_noisy : add_sparse)(t, order, arity);
    }
    for (uint32_t c = 0; c < N_CASES; c++) {
        shuffle_variables(t, order);
        for (uint32_t i = 0; i < 2 * c; i++)
            t->seen[c][i] =
                (pgmb_observation){order[i], below(t, t->dense->cardinalities[order[i]])};
        t->cases[c] = (pgmb_evidence){t->seen[c], 2 * (size_t)c};
    }
    shuffle_variables(t, t->query);
}

/* The last few variables are observed findings, whose causes are rare and shared. */
static void make_diagnosis(twins *t, uint64_t seed)
{
    const double rarities[] = {2, 10, 1000};
    start_twins(t, seed, rarities[seed % PGMB_COUNT(rarities)]);
    t->needs_causes = below(t, 4);
    uint32_t n_causes = N_VARIABLES - 1 - below(t, 3);
    for (uint32_t finding = n_causes; finding < N_VARIABLES; finding++) {
        uint32_t scope[N_VARIABLES];
        uint32_t arity = 0;
        for (uint32_t cause = 0; cause < n_causes; cause++)
            if (below(t, 8))
                scope[arity++] = cause;
        scope[arity++] = finding;
        add_noisy(t, scope, arity);
        for (uint32_t c = 0; c < N_CASES; c++) {
            t->seen[c][finding - n_causes] =
                (pgmb_observation){finding, below(t, t->dense->cardinalities[finding])};
            t->cases[c] = (pgmb_evidence){t->seen[c], N_VARIABLES - n_causes};
        }
    }
}

/* ---- Comparing answers ---- */

/* What `ok` promises. */
static bool is_close(double got, double want)
{
    return got == want || fabs(got - want) <= 1e-9 * fmax(1, fabs(want));
}

static bool same_reals(const double *got, const double *want, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!is_close(got[i], want[i]))
            return false;
    return true;
}

static bool same_rows(pgmb_real_rows got, pgmb_real_rows want)
{
    return got.n_rows == want.n_rows &&
           (want.n_rows == 0 || (got.offsets[got.n_rows] == want.offsets[want.n_rows] &&
                                 same_reals(got.values, want.values, want.offsets[want.n_rows])));
}

static double log_value_of(const pgmb_model *dense, const uint32_t *states)
{
    double sum = 0;
    for (const pgmb_factor *f = dense->factors; f < dense->factors + dense->n_factors; f++) {
        size_t entry = 0;
        for (uint32_t i = 0; i < f->arity; i++)
            entry = entry * dense->cardinalities[f->scope[i]] + states[f->scope[i]];
        sum += f->is_log ? f->table[entry] : log(f->table[entry]);
    }
    return sum;
}

/* Every draw is possible, and each frequency is within five standard errors of its marginal. */
static void check_samples(const twins *t, pgmb_index_rows samples, pgmb_real_rows marginals)
{
    CU_ASSERT_EQUAL_FATAL(samples.offsets[samples.n_rows], N_DRAWS * N_VARIABLES);
    double n_first[N_VARIABLES] = {0};
    for (size_t i = 0; i < N_DRAWS; i++) {
        const uint32_t *states = samples.values + samples.offsets[i];
        CU_ASSERT(log_value_of(t->dense, states) > -INFINITY);
        for (uint32_t v = 0; v < N_VARIABLES; v++)
            n_first[v] += states[v] == 0;
    }
    for (uint32_t v = 0; v < N_VARIABLES; v++)
        CU_ASSERT(fabs(n_first[v] / N_DRAWS - marginals.values[marginals.offsets[v]]) <
                  5 * sqrt(0.25 / N_DRAWS));
}

static void compare(const twins *t, unsigned tasks, const pgmb_answer *got, const pgmb_answer *want)
{
    CU_ASSERT_EQUAL_FATAL(got->status, want->status);
    if (want->status != PGMB_OK)
        return;
    CU_ASSERT(!(tasks & PGMB_TASK_PR) || is_close(got->log_z.value, want->log_z.value));
    CU_ASSERT(same_rows(got->marginals, want->marginals));
    CU_ASSERT(same_rows(got->max_marginals, want->max_marginals));
    CU_ASSERT(same_rows(got->gradients, want->gradients));
    CU_ASSERT(same_rows(got->clique_tree.beliefs, want->clique_tree.beliefs));
    CU_ASSERT(same_rows(got->max_clique_tree.beliefs, want->max_clique_tree.beliefs));
    CU_ASSERT_EQUAL_FATAL(got->joint.count, want->joint.count);
    CU_ASSERT(same_reals(got->joint.values, want->joint.values, want->joint.count));
    CU_ASSERT_EQUAL_FATAL(got->max_joint.count, want->max_joint.count);
    CU_ASSERT(same_reals(got->max_joint.values, want->max_joint.values, want->max_joint.count));
    CU_ASSERT_EQUAL(got->mmap_assignment.count, want->mmap_assignment.count);
    CU_ASSERT(is_close(got->mmap_log_value.value, want->mmap_log_value.value));
    CU_ASSERT_EQUAL_FATAL(got->map_assignment.count, want->map_assignment.count);
    CU_ASSERT(is_close(got->map_log_value.value, want->map_log_value.value));
    if (tasks & PGMB_TASK_MAP)
        CU_ASSERT(is_close(log_value_of(t->dense, got->map_assignment.values),
                           want->map_log_value.value));
    if (tasks & PGMB_TASK_SAMPLE)
        check_samples(t, got->samples, want->marginals);
}

typedef struct question {
    unsigned tasks;
    uint32_t n_query;
    unsigned lowered_for; /* other tasks, to keep the chain of a small noisy-max; or 0 */
} question;

/* Returns whether the lowered model had a chain. */
static bool ask(const twins *t, question q, pgmb_workspace workspaces[2])
{
    pgmb_request request = pgmb_default_request();
    request.tasks = q.lowered_for ? q.lowered_for : q.tasks;
    pgmb_arena arena = {0};
    pgmb_model lowered;
    must(pgmb_lower(t->structured, &request, &arena, &lowered, &err));

    uint32_t sample[N_VARIABLES] = {0}; /* which gives only the first variable */
    memset(sample + 1, -1, sizeof sample - sizeof *sample);
    request.tasks = q.tasks;
    request.query = (pgmb_indices){t->query, q.n_query};
    request.samples = (pgmb_samples){sample, 1};
    request.sample_count = N_DRAWS;
    pgmb_answer got[N_CASES];
    pgmb_answer want[N_CASES];
    pgmb_infer(&workspaces[0], &lowered, &request, t->cases, N_CASES, got);
    request.engine = PGMB_ENGINE_BRUTE;
    request.tasks &= ~(unsigned)PGMB_TASK_SAMPLE;
    pgmb_infer(&workspaces[1], t->dense, &request, t->cases, N_CASES, want);
    for (size_t c = 0; c < N_CASES; c++)
        compare(t, q.tasks, &got[c], &want[c]);
    pgmb_arena_free(&arena);
    return lowered.n_auxiliary > 0;
}

/* Returns how many of the lowered models had a chain. */
static size_t ask_all(void (*make)(twins *, uint64_t), size_t n_seeds, const question *questions,
                      size_t n_questions)
{
    pgmb_budget *budget = pgmb_budget_new(pgmb_default_memory_bytes());
    pgmb_plan_cache *plans = pgmb_plan_cache_new();
    pgmb_workspace workspaces[2] = {{budget, .plans = plans}, {budget, .plans = plans}};
    size_t n_with_chains = 0;
    for (uint64_t seed = 0; seed < n_seeds; seed++) {
        twins t;
        make(&t, seed);
        for (size_t q = 0; q < n_questions; q++)
            n_with_chains += ask(&t, questions[q], workspaces);
        pgmb_model_free(t.structured);
        pgmb_model_free(t.dense);
    }
    pgmb_workspace_free(&workspaces[0]);
    pgmb_workspace_free(&workspaces[1]);
    pgmb_plan_cache_free(plans);
    pgmb_budget_free(budget);
    return n_with_chains;
}

static void test_every_task_agrees_with_brute_force(void)
{
    const question questions[] = {
        {.tasks = PGMB_TASK_PR},
        {.tasks = PGMB_TASK_PR | PGMB_TASK_MAR},
        {PGMB_TASK_MAR | PGMB_TASK_JOINT | PGMB_TASK_MMAP, .n_query = 3},
        {.tasks = PGMB_TASK_MAR | PGMB_TASK_SAMPLE},
        {.tasks = PGMB_TASK_MAR | PGMB_TASK_JOINT},
        {.tasks = PGMB_TASK_MMAP},
        {.tasks = PGMB_TASK_MAP | PGMB_TASK_MAXMAR},
        {PGMB_TASK_MAP, .lowered_for = PGMB_TASK_PR},
        {PGMB_TASK_MAP | PGMB_TASK_MAR | PGMB_TASK_MMAP, 2, PGMB_TASK_PR},
        {PGMB_TASK_MAXMAR | PGMB_TASK_MAXJOINT, .n_query = 2},
        {.tasks = PGMB_TASK_GRAD},
        {.tasks = PGMB_TASK_CLIQUES | PGMB_TASK_MAXCLIQUES},
    };
    size_t n_with_chains = ask_all(make_twins, N_SEEDS, questions, PGMB_COUNT(questions));
    CU_ASSERT(n_with_chains > N_SEEDS * PGMB_COUNT(questions) / 4);
}

static void test_the_best_diagnosis_agrees_with_brute_force(void)
{
    const question map = {PGMB_TASK_MAP, .lowered_for = PGMB_TASK_PR};
    CU_ASSERT(ask_all(make_diagnosis, N_DIAGNOSES, &map, 1) > N_DIAGNOSES / 2);
}

typedef struct bounding {
    pgmb_model lowered;
    pgmb_evidence evidence;
    pgmb_real_rows maxima; /* the true max-marginals */
    size_t n_tightened;
} bounding;

static void check_second_bound(pgmb_job *job, void *context)
{
    const double rounding = 1e-9;
    bounding *b = context;
    pgmb_noisy_bound bound = pgmb_noisy_bound_of(job, &b->lowered, b->evidence);
    const bool *none_is_out = PGMB_ZEROED(job, bool, bound.offsets[b->lowered.n_variables]);
    pgmb_noisy_bound_solve(&bound, none_is_out);
    b->n_tightened += pgmb_noisy_bound_tighten(&bound, none_is_out);
    for (size_t at = 0; at < b->maxima.offsets[N_VARIABLES]; at++)
        CU_ASSERT(bound.max_marginals[at] >= b->maxima.values[at] - rounding);
}

/* A search often finds the best assignment first, and so would hide a bound that is too low. */
static void test_no_state_of_a_diagnosis_is_better_than_its_bound(void)
{
    pgmb_workspace workspace = {pgmb_budget_new(pgmb_default_memory_bytes()),
                                .plans = pgmb_plan_cache_new()};
    bounding b = {0};
    for (uint64_t seed = 0; seed < N_DIAGNOSES; seed++) {
        twins t;
        make_diagnosis(&t, seed);
        pgmb_request request = pgmb_default_request();
        pgmb_arena arena = {0};
        must(pgmb_lower(t.structured, &request, &arena, &b.lowered, &err));
        request.engine = PGMB_ENGINE_BRUTE;
        request.tasks = PGMB_TASK_MAXMAR;
        pgmb_answer want;
        pgmb_infer(&workspace, t.dense, &request, t.cases, 1, &want);
        b.evidence = t.cases[0];
        b.maxima = want.max_marginals;
        pgmb_job job = {.workspace = &workspace, .request = &request};
        if (want.status == PGMB_OK)
            CU_ASSERT_EQUAL(pgmb_job_run(&job, check_second_bound, &b), PGMB_OK);
        pgmb_arena_free(&arena);
        pgmb_model_free(t.structured);
        pgmb_model_free(t.dense);
    }
    CU_ASSERT(b.n_tightened > N_DIAGNOSES / 10);
    pgmb_plan_cache_free(workspace.plans);
    pgmb_budget_free(workspace.budget);
    pgmb_workspace_free(&workspace);
}

static void test_a_program_that_asks_for_a_table_gets_the_full_one(void)
{
    for (uint64_t seed = 0; seed < N_SEEDS; seed++) {
        twins t;
        make_twins(&t, seed);
        for (uint32_t f = 0; f < t.dense->n_factors; f++) {
            const pgmb_factor *got = pgmb_model_factor(t.structured, f);
            const pgmb_factor *want = pgmb_model_factor(t.dense, f);
            CU_ASSERT_EQUAL_FATAL(got->n_entries, want->n_entries);
            CU_ASSERT(same_reals(got->table, want->table, want->n_entries));
        }
        pgmb_model_free(t.structured);
        pgmb_model_free(t.dense);
    }
}

static void expect_refusal(pgmb_status status, const char *cause)
{
    CU_ASSERT_EQUAL(status, PGMB_ERROR);
    CU_ASSERT_PTR_NOT_NULL(strstr(err.message, cause));
}

static void test_bad_factors_leave_the_model_as_it_was(void)
{
    pgmb_model *model = NULL;
    must(pgmb_model_new(&model, &err));
    for (int v = 0; v < 2; v++)
        must(pgmb_model_add_variable(model, NULL, 2, NULL, &err));
    const uint32_t scope[] = {0, 1};
    pgmb_sparse_factor sparse = {scope, 2, false, 1, 2, (uint32_t[]){1, 0, 1, 0}, (double[]){2, 3}};
    expect_refusal(pgmb_model_add_sparse_factor(model, &sparse, &err), "listed before");
    sparse.tuples = (uint32_t[]){1, 0, 1, 2};
    expect_refusal(pgmb_model_add_sparse_factor(model, &sparse, &err), "has no state 2");
    sparse.default_entry = -1;
    expect_refusal(pgmb_model_add_sparse_factor(model, &sparse, &err), "cannot be -1");
    pgmb_noisy_max noisy = {scope, 2, false, 6, (double[]){1, 0, 0.5, 0.4, 1, 0}};
    expect_refusal(pgmb_model_add_noisy_max(model, &noisy, &err), "row 1 of the effects");
    noisy.n_effects = 4;
    expect_refusal(pgmb_model_add_noisy_max(model, &noisy, &err), "its scope needs 6");
    CU_ASSERT_EQUAL(pgmb_model_factor_count(model), 0);
    pgmb_model_free(model);
}

CU_TestInfo pgmb_tests[] = {
    PGMB_TEST(test_every_task_agrees_with_brute_force),
    PGMB_TEST(test_the_best_diagnosis_agrees_with_brute_force),
    PGMB_TEST(test_no_state_of_a_diagnosis_is_better_than_its_bound),
    PGMB_TEST(test_a_program_that_asks_for_a_table_gets_the_full_one),
    PGMB_TEST(test_bad_factors_leave_the_model_as_it_was),
    CU_TEST_INFO_NULL,
};
