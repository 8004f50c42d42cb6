/* Properties that hold whichever engine answers: samples follow the posterior, and a clique tree is
 * one that a student could calibrate. */
#include "infer/core/indexing.h"
#include "tests/unit/harness.h"
#include "tests/unit/trials.h"

#include <string.h>

enum {
    N_SAMPLES = 4000,
    LEAST_EXPECTED_COUNT = 10 /* rarer assignments are pooled, as the chi-squared test needs */
};

/* Wilson and Hilferty's approximation of the quantile five standard deviations out, which a right
 * sampler passes about once in three million trials. */
static double chi_squared_limit(double freedom)
{
    double variance = 2 / (9 * freedom);
    return freedom * pow(1 - variance + 5 * sqrt(variance), 3);
}

static void check_frequencies(trial *t, pgmb_evidence evidence, pgmb_index_rows samples,
                              pgmb_reals joint)
{
    if (!EXPECT(t, samples.n_rows == N_SAMPLES))
        return;
    double *counts = trial_alloc(t, joint.count, sizeof *counts);
    for (size_t s = 0; s < samples.n_rows; s++) {
        const uint32_t *states = pgmb_row(samples, s).values;
        if (!EXPECT(t, trial_log_value(t, evidence, states) > -INFINITY))
            return;
        size_t entry = 0;
        for (uint32_t v = 0; v < t->model.n_variables; v++)
            entry = entry * t->model.cardinalities[v] + states[v];
        counts[entry]++;
    }
    double statistic = 0;
    double n_bins = 1;
    double pooled_excess = 0;
    double pooled_expected = 0;
    for (size_t i = 0; i < joint.count; i++) {
        double expected = N_SAMPLES * joint.values[i];
        if (expected < LEAST_EXPECTED_COUNT) {
            pooled_excess += counts[i] - expected;
            pooled_expected += expected;
        } else {
            statistic += pow(counts[i] - expected, 2) / expected;
            n_bins++;
        }
    }
    statistic += pow(pooled_excess, 2) / fmax(pooled_expected, LEAST_EXPECTED_COUNT);
    EXPECT(t, statistic < chi_squared_limit(n_bins));
}

static void check_samples(trial *t)
{
    t->request.tasks = PGMB_TASK_SAMPLE | PGMB_TASK_JOINT;
    t->request.query.count = 0;
    t->request.sample_count = N_SAMPLES;
    const pgmb_answer *brute = trial_enumerate(t);
    t->request.tasks = PGMB_TASK_SAMPLE;
    t->request.memory_bytes = t->seed % 2 ? t->request.memory_bytes : 512 << 10;
    const pgmb_answer *exact = trial_infer(t);
    for (size_t c = 0; c < t->model.n_cases; c++) {
        if (!trial_expect_status(t, &exact[c], brute[c].status) || brute[c].status != PGMB_OK)
            continue;
        t->setting = "brute force";
        check_frequencies(t, t->model.cases[c], brute[c].samples, brute[c].joint);
        t->setting = "the exact engine";
        check_frequencies(t, t->model.cases[c], exact[c].samples, brute[c].joint);
    }
}

static void check_samples_ignore_threads(trial *t)
{
    t->request.tasks = PGMB_TASK_SAMPLE;
    t->request.sample_count = N_SAMPLES;
    size_t bytes = sizeof(uint32_t) * N_SAMPLES * t->model.n_variables;
    const pgmb_answer *answer = trial_infer(t);
    if (!trial_expect_status(t, answer, PGMB_OK))
        return;
    void *alone = memcpy(trial_alloc(t, bytes, 1), answer->samples.values, bytes);
    t->request.n_threads = 3;
    EXPECT(t, memcmp(alone, trial_infer(t)->samples.values, bytes) == 0);
}

static uint32_t as_bits(pgmb_indices variables)
{
    uint32_t bits = 0;
    for (size_t i = 0; i < variables.count; i++)
        bits |= 1U << variables.values[i];
    return bits;
}

static void check_factors_are_covered_once(trial *t, const pgmb_clique_tree *tree)
{
    uint32_t *uses = trial_alloc(t, t->model.n_factors, sizeof *uses);
    for (size_t c = 0; c < tree->scopes.n_rows; c++) {
        pgmb_indices factors = pgmb_row(tree->factors, c);
        for (size_t i = 0; i < factors.count; i++) {
            uint32_t scope = as_bits(pgmb_scope_of(&t->model.factors[factors.values[i]]));
            EXPECT(t, (scope & ~as_bits(pgmb_row(tree->scopes, c))) == 0);
            uses[factors.values[i]]++;
        }
    }
    for (uint32_t f = 0; f < t->model.n_factors; f++)
        EXPECT(t, uses[f] == 1);
}

/* In a tree, the cliques that hold a variable are connected if they outnumber their edges by 1. */
static void check_running_intersection(trial *t, const pgmb_clique_tree *tree)
{
    for (uint32_t v = 0; v < t->model.n_variables; v++) {
        size_t n_cliques = 0;
        size_t n_messages = 0;
        for (size_t c = 0; c < tree->scopes.n_rows; c++)
            n_cliques += as_bits(pgmb_row(tree->scopes, c)) >> v & 1;
        for (size_t m = 0; m < tree->messages.n_rows; m++) {
            const uint32_t *ends = pgmb_row(tree->messages, m).values;
            uint32_t from = as_bits(pgmb_row(tree->scopes, ends[0]));
            uint32_t to = as_bits(pgmb_row(tree->scopes, ends[1]));
            EXPECT(t, (from & ~to) != 0);
            n_messages += (from & to) >> v & 1;
        }
        EXPECT(t, n_messages + 2 == 2 * n_cliques);
    }
}

/* A clique's potential times the messages that it has received, but for one sender's. */
static double *gather(trial *t, const pgmb_clique_tree *tree, double **sent, uint32_t clique,
                      uint32_t excluded)
{
    const size_t *offsets = tree->log_potentials.offsets + clique;
    double *table = trial_alloc(t, offsets[1] - offsets[0], sizeof *table);
    for (size_t i = 0; i < offsets[1] - offsets[0]; i++) {
        table[i] = exp(tree->log_potentials.values[offsets[0] + i]);
        for (size_t m = 0; m < tree->messages.n_rows; m++) {
            const uint32_t *ends = pgmb_row(tree->messages, m).values;
            if (ends[1] == clique && ends[0] != excluded)
                table[i] *= sent[m] ? sent[m][i] : NAN; /* needed before it was sent */
        }
    }
    return table;
}

/* The sum-product message, spread over the receiver's entries. */
static double *send(trial *t, const pgmb_clique_tree *tree, double **sent, const uint32_t *ends)
{
    const uint32_t *cardinalities = t->model.cardinalities;
    pgmb_indices from = pgmb_row(tree->scopes, ends[0]);
    pgmb_indices to = pgmb_row(tree->scopes, ends[1]);
    size_t n_entries = (size_t)pgmb_scope_entries(cardinalities, to);
    const double *table = gather(t, tree, sent, ends[0], ends[1]);
    double *message = trial_alloc(t, n_entries, sizeof *message);
    uint32_t *states = trial_alloc(t, t->model.n_variables, sizeof *states);
    for (size_t i = 0; i < n_entries; i++) {
        for (size_t j = 0; j < (size_t)pgmb_scope_entries(cardinalities, from); j++) {
            pgmb_states_at(cardinalities, to, i, states);
            pgmb_states_at(cardinalities, from, j, states);
            if (pgmb_entry_at(cardinalities, to, states) == i)
                message[i] += table[j];
        }
    }
    return message;
}

/* Passing the messages in the order given, from the potentials given, yields Z times the beliefs.
 */
static void check_calibration(trial *t, const pgmb_clique_tree *tree, double log_z)
{
    double **sent = trial_alloc(t, tree->messages.n_rows, sizeof *sent);
    for (size_t m = 0; m < tree->messages.n_rows; m++)
        sent[m] = send(t, tree, sent, pgmb_row(tree->messages, m).values);
    for (uint32_t c = 0; c < tree->scopes.n_rows; c++) {
        const double *belief = gather(t, tree, sent, c, PGMB_NONE);
        for (size_t i = tree->beliefs.offsets[c]; i < tree->beliefs.offsets[c + 1]; i++)
            trial_expect_close(t, "a belief", tree->beliefs.values[i], *belief++ / exp(log_z));
    }
}

static void check_clique_tree(trial *t)
{
    t->request.tasks = PGMB_TASK_CLIQUES | PGMB_TASK_PR;
    const pgmb_answer *answers = trial_infer(t);
    for (size_t c = 0; c < t->model.n_cases; c++) {
        const pgmb_clique_tree *tree = &answers[c].clique_tree;
        if (answers[c].status == PGMB_IMPOSSIBLE || !trial_expect_status(t, &answers[c], PGMB_OK))
            continue;
        EXPECT(t, tree->messages.n_rows + 2 == 2 * tree->scopes.n_rows);
        check_factors_are_covered_once(t, tree);
        check_running_intersection(t, tree);
        check_calibration(t, tree, answers[c].log_z.value);
    }
}

static void test_samples_follow_the_posterior(void)
{
    trial_run((trial_recipe){SHAPE_RANDOM, 200, 1, 4, 10, 3, true, false, 2, 0.2}, 30,
              check_samples);
    trial_run((trial_recipe){SHAPE_RANDOM, 200, 1, 4, 6, 3, true, true, 2, 0.2}, 30, check_samples);
    trial_run((trial_recipe){SHAPE_COMPLETE, 1 << 12, 2, 3, 2, 4, false, false, 1, 0}, 4,
              check_samples);
}

static void test_samples_are_the_same_on_any_threads(void)
{
    trial_run((trial_recipe){SHAPE_COMPLETE, 1 << 16, 2, 3, 2, 4, false, false, 1, 0}, 3,
              check_samples_ignore_threads);
}

static void test_clique_trees_can_be_calibrated_by_hand(void)
{
    trial_run((trial_recipe){SHAPE_RANDOM, 1e5, 1, 3, 14, 3, true, false, 2, 0.2}, 150,
              check_clique_tree);
}

CU_TestInfo pgmb_tests[] = {
    PGMB_TEST(test_samples_follow_the_posterior),
    PGMB_TEST(test_samples_are_the_same_on_any_threads),
    PGMB_TEST(test_clique_trees_can_be_calibrated_by_hand),
    CU_TEST_INFO_NULL,
};
