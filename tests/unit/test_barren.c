/* Networks that are wide only because of their barren variables, against contracting them whole. */
#include "base/array.h"
#include "base/random.h"
#include "infer/contract/exact.h"
#include "infer/core/indexing.h"
#include "tests/unit/harness.h"

#include <stdlib.h>

enum {
    N_CAUSES = 24,
    N_FINDINGS = 100,
    N_VARIABLES = N_CAUSES + N_FINDINGS,
    N_PARENTS = 3,
    N_SEEDS = 6,
    N_DRAWS = 20000
};

typedef struct diagnosis {
    pgmb_model *model;
    pgmb_observation seen[N_SEEDS];
    pgmb_evidence evidence;
    double pruned[2 * N_VARIABLES];
    double whole[2 * N_VARIABLES];
} diagnosis;

static void add_table(pgmb_model *model, pgmb_random *random, const uint32_t *scope, uint32_t arity)
{
    pgmb_error err;
    double table[2 << N_PARENTS];
    for (size_t i = 0; i < PGMB_COUNT(table); i += 2) {
        table[i] = pgmb_random_uniform(random);
        table[i + 1] = 1 - table[i];
    }
    pgmb_factor factor = {scope, table, (size_t)1 << arity, arity, .is_conditional = true};
    CU_ASSERT_EQUAL_FATAL(pgmb_model_add_factor(model, &factor, &err), PGMB_OK);
}

/* Some findings have an earlier finding among their parents. The seed is how many are observed. */
static void make_diagnosis(diagnosis *d, uint32_t seed)
{
    pgmb_error err;
    pgmb_random random = pgmb_random_stream(seed, 0);
    CU_ASSERT_EQUAL_FATAL(pgmb_model_new(&d->model, &err), PGMB_OK);
    for (uint32_t v = 0; v < N_VARIABLES; v++) {
        CU_ASSERT_EQUAL_FATAL(pgmb_model_add_variable(d->model, NULL, 2, NULL, &err), PGMB_OK);
        uint32_t scope[N_PARENTS + 1] = {v, 0, 0, v};
        for (uint32_t i = 0; v >= N_CAUSES && i < N_PARENTS; i++) {
            uint32_t n_candidates = i == 0 && v % 4 == 0 ? v : N_CAUSES;
            do
                scope[i] = pgmb_random_below(&random, n_candidates);
            while ((i > 0 && scope[i] == scope[0]) || (i > 1 && scope[i] == scope[1]));
        }
        add_table(d->model, &random, scope, v < N_CAUSES ? 1 : N_PARENTS + 1);
    }
    for (uint32_t i = 0; i < seed; i++)
        d->seen[i] = (pgmb_observation){N_VARIABLES - 1 - 17 * i, i % 2};
    d->evidence = (pgmb_evidence){d->seen, seed};
}

static void compare_marginals(pgmb_job *job, void *context)
{
    diagnosis *d = context;
    double log_z = pgmb_exact_marginals(job, d->model, d->evidence, d->pruned);
    double pruned_work = job->effort.work;
    double whole_log_z = pgmb_exact_marginals_at_once(job, d->model, d->evidence, d->whole);
    CU_ASSERT(4 * pruned_work < job->effort.work);
    CU_ASSERT(fabs(log_z - whole_log_z) < 1e-12);
    CU_ASSERT(fabs(pgmb_exact_log_z(job, d->model, d->evidence) - whole_log_z) < 1e-12);
    for (size_t i = 0; i < PGMB_COUNT(d->whole); i++)
        CU_ASSERT(fabs(d->pruned[i] - d->whole[i]) < 1e-12);
}

/* A frequency has a standard deviation of at most 0.0036; this allows five. */
static void compare_samples(pgmb_job *job, void *context)
{
    diagnosis *d = context;
    uint32_t *samples = PGMB_SCRATCH(job, uint32_t, (size_t)N_DRAWS * N_VARIABLES);
    pgmb_exact_samples(job, d->model, d->evidence, 0, N_DRAWS, samples);
    for (size_t v = 0; v < N_VARIABLES; v++) {
        double count = 0;
        for (size_t i = 0; i < N_DRAWS; i++)
            count += samples[i * N_VARIABLES + v];
        CU_ASSERT(fabs(count / N_DRAWS - d->whole[2 * v + 1]) < 0.018);
    }
}

static void test_pruned_answers_are_those_of_the_whole(void)
{
    pgmb_request request = pgmb_default_request();
    pgmb_workspace workspace = {pgmb_budget_new(request.memory_bytes),
                                .plans = pgmb_plan_cache_new()};
    for (uint32_t seed = 0; seed < N_SEEDS; seed++) {
        diagnosis d;
        make_diagnosis(&d, seed);
        pgmb_job job = {.workspace = &workspace, .request = &request};
        CU_ASSERT_EQUAL(pgmb_job_run(&job, compare_marginals, &d), PGMB_OK);
        CU_ASSERT_EQUAL(pgmb_job_run(&job, compare_samples, &d), PGMB_OK);
        pgmb_model_free(d.model);
    }
    pgmb_plan_cache_free(workspace.plans);
    pgmb_budget_free(workspace.budget);
    pgmb_workspace_free(&workspace);
}

CU_TestInfo pgmb_tests[] = {
    PGMB_TEST(test_pruned_answers_are_those_of_the_whole),
    CU_TEST_INFO_NULL,
};
