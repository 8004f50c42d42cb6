/* The search for maxima, forced on models that brute force or contraction can check. */
#include "harness.h"
#include "infer/contract/exact.h"
#include "infer/core/indexing.h"
#include "infer/core/ranking.h"
#include "infer/engines/search/maximise.h"
#include "trials.h"

#include <string.h>

static const trial_recipe SMALL[] = {
    {SHAPE_RANDOM, 1 << 12, 1, 4, 14, 6, true, false, 2, 0.2},
    {SHAPE_COMPLETE, 1 << 13, 2, 2, 6, 4, false, false, 1, 0},
    {SHAPE_COMPLETE, 1 << 13, 2, 5, 8, 4, true, false, 2, 0.1},
    {SHAPE_COMPLETE, 1 << 15, 11, 14, 3, 3, true, false, 1, 0},
    {SHAPE_COMPLETE, 1 << 12, 2, 4, 6, 3, true, true, 1, 0},
    {SHAPE_BAYESIAN, 1 << 13, 2, 3, 0, 4, true, false, 2, 0.3},
    {SHAPE_CANCELLING, 1 << 10, 2, 3, 8, 3, false, false, 1, 0},
};

typedef struct run {
    trial *trial;
    pgmb_evidence evidence;
    double ticks;
    pgmb_best *best;
    pgmb_ranking ranking;
    double spent;
    bool is_proven;
} run;

static double rank(void *context, const uint32_t *assignment, double log_value)
{
    pgmb_ranking_offer(context, assignment, log_value);
    return pgmb_ranking_threshold(context);
}

static void search(pgmb_job *job, void *context)
{
    run *r = context;
    const pgmb_model *model = &r->trial->model;
    r->best = pgmb_best_new(job, model->n_variables);
    r->ranking = pgmb_ranking_of(job, model);
    pgmb_reduction reduction = pgmb_simplify_fully(job, model, r->evidence);
    pgmb_allowance allowance = {r->ticks, .until = INFINITY};
    pgmb_search how = {&reduction, &allowance, .best = r->best, .threshold = -INFINITY};
    if (job->request->top > 0) {
        how.listen = rank;
        how.context = &r->ranking;
    }
    r->is_proven = pgmb_maximise(job, how);
    r->spent = allowance.spent;
}

/* With no work allowed, it cannot hand anything to contraction. */
static pgmb_status force_search(run *r, double max_work)
{
    pgmb_request request = r->trial->request;
    request.max_work = max_work;
    pgmb_job job = {.workspace = &r->trial->tested, .request = &request, .started = pgmb_now()};
    return pgmb_job_run(&job, search, r);
}

static double slack_of(double log_value)
{
    return isfinite(log_value) ? 1e-9 * fmax(1, fabs(log_value)) : 0;
}

/* `optimum` is -inf if every assignment has a zero. Returns the run. */
static run check_run(trial *t, pgmb_evidence evidence, double optimum, double ticks, double work)
{
    run r = {t, evidence, .ticks = ticks};
    pgmb_status status = force_search(&r, work);
    if (status != PGMB_OK) {
        EXPECT(t, status == PGMB_IMPOSSIBLE ? optimum == -INFINITY : status == PGMB_TOO_LARGE);
        return r;
    }
    EXPECT(t, r.best->upper >= optimum - slack_of(optimum) / 1000);
    if (r.best->value > -INFINITY)
        trial_expect_close(t, "value", r.best->value,
                           trial_log_value(t, evidence, r.best->assignment));
    if (r.is_proven)
        trial_expect_close(t, "optimum", r.best->value, optimum);
    return r;
}

/* To its end, and then stopped at every stage. Returns whether it was proven. */
static bool check_every_stop(trial *t, pgmb_evidence evidence, double optimum)
{
    check_run(t, evidence, optimum, INFINITY, PGMB_DEFAULT_MAX_WORK);
    run whole = check_run(t, evidence, optimum, INFINITY, 0);
    for (int halvings = 1; halvings <= 6; halvings++)
        check_run(t, evidence, optimum, ldexp(whole.spent, -halvings), 0);
    return whole.is_proven || optimum == -INFINITY;
}

static double optimum_of(const pgmb_answer *answer)
{
    return answer->status == PGMB_OK ? answer->map_log_value.value : -INFINITY;
}

static bool may_be_unproven;

static void check_small(trial *t)
{
    t->request.tasks = PGMB_TASK_MAP;
    const pgmb_answer *want = trial_enumerate(t);
    for (size_t c = 0; c < t->model.n_cases; c++)
        EXPECT(t, check_every_stop(t, t->model.cases[c], optimum_of(&want[c])) || may_be_unproven);
}

static void test_search_agrees_with_brute_force(void)
{
    for (size_t i = 0; i < PGMB_COUNT(SMALL); i++) {
        may_be_unproven = SMALL[i].is_extreme || SMALL[i].shape == SHAPE_CANCELLING;
        trial_run(SMALL[i], 40, check_small);
    }
}

/* ---- Models that need every method ---- */

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is for reading.
typedef struct design {
    uint32_t side; /* of a square with wrapped edges */
    uint32_t n_states;
    uint32_t arity; /* 2 for neighbours, or 3 for those and one more */
    double field;   /* how strong the unary tables are beside the others */
    bool is_whole;  /* logs are small whole numbers, so that there are many ties */
    double zero_share;
} design;

static design present;

static void add_random_factor(trial *t, const uint32_t *scope, uint32_t arity, double strength)
{
    size_t count = (size_t)pow(present.n_states, arity);
    double *logs = trial_alloc(t, count, sizeof *logs);
    for (size_t i = 0; i < count; i++) {
        logs[i] = strength * (2 * pgmb_random_uniform(&t->random) - 1);
        logs[i] = present.is_whole ? round(logs[i]) : logs[i];
        if (arity > 1 && pgmb_random_uniform(&t->random) < present.zero_share)
            logs[i] = -INFINITY;
    }
    /* A spin glass, in which agreeing is all that matters. */
    if (count == 4 && arity == 2 && present.zero_share == 0)
        memcpy(logs, (double[]){logs[0], -logs[0], -logs[0], logs[0]}, 4 * sizeof *logs);
    uint32_t *own = memcpy(trial_alloc(t, arity, sizeof *own), scope, arity * sizeof *own);
    t->model.factors[t->model.n_factors++] = (pgmb_factor){own, logs, count, arity, .is_log = true};
}

static void make_torus(trial *t)
{
    const double coupling = 2;
    uint32_t side = present.side;
    pgmb_model *model = &t->model;
    model->n_variables = side * side;
    model->n_factors = 0;
    model->cardinalities = trial_alloc(t, model->n_variables, sizeof(uint32_t));
    model->factors = trial_alloc(t, 3 * (size_t)model->n_variables, sizeof(pgmb_factor));
    t->request.query = (pgmb_indices){0};
    for (uint32_t v = 0; v < model->n_variables; v++) {
        uint32_t right = v / side * side + (v + 1) % side;
        uint32_t below = (v + side) % model->n_variables;
        model->cardinalities[v] = present.n_states;
        add_random_factor(t, &v, 1, coupling * present.field);
        add_random_factor(t, (uint32_t[]){v, right, below}, present.arity, coupling);
        if (present.arity == 2)
            add_random_factor(t, (uint32_t[]){below, v}, 2, coupling);
    }
}

static void contract(pgmb_job *job, void *context)
{
    run *r = context;
    const pgmb_model *model = &r->trial->model;
    r->best = pgmb_best_new(job, model->n_variables);
    pgmb_reduction reduction = pgmb_simplify_fully(job, model, r->evidence);
    pgmb_contract_map(job, &reduction, r->best->assignment);
    r->best->value = pgmb_assignment_log_value(model, r->best->assignment);
}

static void check_torus(trial *t)
{
    make_torus(t);
    run reference = {.trial = t};
    pgmb_job job = {.workspace = &t->reference, .request = &t->request};
    pgmb_job_run(&job, contract, &reference);
    EXPECT(t, check_every_stop(t, (pgmb_evidence){0}, reference.best->value));
}

static const trial_recipe ANY = {SHAPE_RANDOM, 4, 2, 2, 1, 1, false, false, 1, 0};

static void test_search_agrees_with_contraction(void)
{
    static const design DESIGNS[] = {
        {9, 2, 2, 0.05, false, 0}, {9, 2, 2, 0, true, 0},       {9, 2, 2, 0.3, false, 0.04},
        {6, 3, 2, 0.2, false, 0},  {6, 3, 2, 0.3, true, 0.15},  {8, 2, 3, 0.2, false, 0.1},
        {5, 4, 3, 0.5, true, 0.4}, {3, 12, 2, 0.2, false, 0.3},
    };
    for (size_t i = 0; i < PGMB_COUNT(DESIGNS); i++) {
        present = DESIGNS[i];
        trial_run(ANY, 4, check_torus);
    }
}

static void check_threads(trial *t)
{
    make_torus(t);
    run runs[2] = {{t, .ticks = 2e7}, {t, .ticks = 2e7}};
    for (size_t i = 0; i < 2; i++) {
        t->request.n_threads = 1 + 2 * i;
        EXPECT(t, force_search(&runs[i], PGMB_DEFAULT_MAX_WORK) == PGMB_OK && !runs[i].is_proven);
    }
    EXPECT(t, runs[0].spent == runs[1].spent && runs[0].best->upper == runs[1].best->upper);
    EXPECT(t, memcmp(runs[0].best->assignment, runs[1].best->assignment,
                     t->model.n_variables * sizeof(uint32_t)) == 0);
}

static void test_threads_change_no_unfinished_answer(void)
{
    present = (design){16, 5, 2, 0.1, false, 0};
    trial_run(ANY, 2, check_threads);
}

/* ---- The best K ---- */

static void check_list(trial *t, pgmb_evidence evidence, uint32_t *const *rows,
                       const double *values, size_t count, pgmb_reals want)
{
    size_t bytes = t->model.n_variables * sizeof(uint32_t);
    if (!EXPECT(t, count == want.count))
        return;
    for (size_t i = 0; i < count; i++) {
        trial_expect_close(t, "rank", values[i], want.values[i]);
        trial_expect_close(t, "value", values[i], trial_log_value(t, evidence, rows[i]));
        for (size_t j = 0; j < i; j++)
            EXPECT(t, memcmp(rows[i], rows[j], bytes) != 0);
    }
}

static void check_top_answers(trial *t, const pgmb_answer *want)
{
    const pgmb_answer *got = trial_infer(t);
    uint32_t **rows = trial_alloc(t, t->request.top, sizeof *rows);
    for (size_t c = 0; c < t->model.n_cases; c++) {
        if (!trial_expect_status(t, &got[c], want[c].status) || want[c].status != PGMB_OK)
            continue;
        for (size_t i = 0; i < got[c].top_assignments.n_rows; i++)
            rows[i] = (uint32_t *)pgmb_row(got[c].top_assignments, i).values;
        check_list(t, t->model.cases[c], rows, got[c].top_log_values.values,
                   got[c].top_assignments.n_rows, want[c].top_log_values);
    }
}

static void check_top(trial *t)
{
    t->request.tasks = PGMB_TASK_MAP;
    t->request.top = 1 + pgmb_random_below(&t->random, 30);
    const pgmb_answer *want = trial_enumerate(t);
    check_top_answers(t, want);
    for (size_t c = 0; c < t->model.n_cases && !may_be_unproven; c++) {
        run r = {t, t->model.cases[c], .ticks = INFINITY};
        if (EXPECT(t, force_search(&r, 0) == want[c].status) && want[c].status == PGMB_OK)
            check_list(t, r.evidence, r.ranking.rows, r.ranking.values, r.ranking.count,
                       want[c].top_log_values);
    }
}

static void check_top_of_torus(trial *t)
{
    make_torus(t);
    check_top(t);
}

static void test_top_agrees_with_brute_force(void)
{
    for (size_t i = 0; i < PGMB_COUNT(SMALL); i++) {
        may_be_unproven = SMALL[i].is_extreme || SMALL[i].shape == SHAPE_CANCELLING;
        trial_run(SMALL[i], 15, check_top);
    }
    may_be_unproven = false;
    present = (design){4, 2, 2, 0, true, 0};
    trial_run(ANY, 6, check_top_of_torus);
}

/* ---- The anytime engine ---- */

static void check_bracket(trial *t, const pgmb_answer *got, pgmb_real value, pgmb_real upper,
                          double optimum)
{
    if (got->status == PGMB_OK)
        trial_expect_close(t, "optimum", value.value, optimum);
    EXPECT(t, !value.present || value.value <= optimum + slack_of(optimum));
    EXPECT(t, !upper.present || upper.value >= optimum - slack_of(optimum));
}

static void check_anytime_within(trial *t, const pgmb_answer *want, double max_work)
{
    t->request.max_work = max_work;
    const pgmb_answer *got = trial_infer(t);
    for (size_t c = 0; c < t->model.n_cases; c++) {
        if (got[c].status != PGMB_APPROXIMATE && !trial_expect_status(t, &got[c], want[c].status))
            continue;
        if (want[c].status != PGMB_OK)
            continue;
        EXPECT(t, got[c].status == PGMB_OK || max_work < PGMB_DEFAULT_MAX_WORK);
        check_bracket(t, &got[c], got[c].map_log_value, got[c].map_log_upper,
                      want[c].map_log_value.value);
        check_bracket(t, &got[c], got[c].mmap_log_value, got[c].mmap_log_upper,
                      want[c].mmap_log_value.value);
        trial_expect_close(t, "value", got[c].map_log_value.value,
                           trial_log_value(t, t->model.cases[c], got[c].map_assignment.values));
    }
}

static void check_anytime(trial *t)
{
    static const double WORKS[] = {PGMB_DEFAULT_MAX_WORK, 0x1p26, 0x1p23, 0x1p20, 16};
    t->request.tasks = PGMB_TASK_MAP | PGMB_TASK_MMAP;
    const pgmb_answer *want = trial_enumerate(t);
    t->request.engine = PGMB_ENGINE_ANYTIME;
    for (size_t i = 0; i < PGMB_COUNT(WORKS); i++)
        check_anytime_within(t, want, WORKS[i]);
}

static void test_anytime_is_sound_at_any_effort(void)
{
    for (size_t i = 0; i < PGMB_COUNT(SMALL); i++)
        trial_run(SMALL[i], 20, check_anytime);
}

/* Two hidden variables are next to all the others, so summing them out takes a table of 2^17. */
static void check_wide_border(trial *t)
{
    enum {
        N_QUERIED = 17,
        N_VARIABLES = N_QUERIED + 2
    };
    pgmb_model *model = &t->model;
    model->n_variables = N_VARIABLES;
    model->n_factors = 0;
    model->cardinalities = trial_alloc(t, N_VARIABLES, sizeof(uint32_t));
    model->factors = trial_alloc(t, 3 * (size_t)N_VARIABLES, sizeof(pgmb_factor));
    uint32_t *query = trial_alloc(t, N_QUERIED, sizeof *query);
    for (uint32_t v = 0; v < N_VARIABLES; v++) {
        model->cardinalities[v] = 2;
        add_random_factor(t, (uint32_t[]){v, (v + 1) % N_VARIABLES}, 2, 1);
    }
    for (uint32_t v = 0; v < N_QUERIED; v++) {
        query[v] = v;
        add_random_factor(t, (uint32_t[]){v, N_QUERIED, N_QUERIED + 1}, 3, 0.3);
    }
    t->request.query = (pgmb_indices){query, N_QUERIED};
    t->request.tasks = PGMB_TASK_MMAP;
    const pgmb_answer *want = trial_enumerate(t);
    t->request.memory_bytes = sizeof(double) << (N_QUERIED - 1);
    for (int i = 0; i < 2; i++) {
        t->request.engine = i ? PGMB_ENGINE_ANYTIME : PGMB_ENGINE_EXACT;
        const pgmb_answer *got = trial_infer(t);
        if (trial_expect_status(t, got, want->status) && want->status == PGMB_OK)
            trial_expect_close(t, "mmap", got->mmap_log_value.value, want->mmap_log_value.value);
    }
}

static void test_mmap_is_proven_past_the_memory(void)
{
    present = (design){.n_states = 2, .zero_share = 0.02};
    trial_run(ANY, 3, check_wide_border);
}

CU_TestInfo pgmb_tests[] = {
    PGMB_TEST(test_search_agrees_with_brute_force),
    PGMB_TEST(test_search_agrees_with_contraction),
    PGMB_TEST(test_threads_change_no_unfinished_answer),
    PGMB_TEST(test_top_agrees_with_brute_force),
    PGMB_TEST(test_anytime_is_sound_at_any_effort),
    PGMB_TEST(test_mmap_is_proven_past_the_memory),
    CU_TEST_INFO_NULL,
};
