/* Seeded random inference problems, and the checks that the engines' property tests share. */
#ifndef PGMB_TESTS_TRIALS_H
#define PGMB_TESTS_TRIALS_H

#include "base/random.h"
#include "infer/infer.h"

typedef enum trial_shape {
    SHAPE_RANDOM,    /* random scopes, some empty; some variables in none */
    SHAPE_COMPLETE,  /* also a factor on every pair, so that intermediate tables are large */
    SHAPE_FOREST,    /* a factor graph with no loop */
    SHAPE_BAYESIAN,  /* a table for each variable; some are scaled, transposed and not marked */
    SHAPE_CANCELLING /* pairs of tables whose logs of 1e12 cancel */
} trial_shape;

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is for reading.
typedef struct trial_recipe {
    trial_shape shape;
    double most_assignments;
    uint32_t least_states;
    uint32_t most_states;
    uint32_t most_factors;
    uint32_t most_arity;
    bool has_zeros;
    bool is_extreme; /* values from 1e-320 to 1e308, and logs down to -1e6 */
    size_t n_cases;
    double observed_share;
} trial_recipe;

typedef struct trial {
    uint64_t seed;
    pgmb_random random;
    pgmb_model model; /* with its cases; the first has no evidence */
    pgmb_request request;
    pgmb_workspace reference; /* holds what trial_enumerate returned */
    pgmb_workspace tested;    /* holds what trial_infer returned */
    const char *setting;      /* named when a check fails; may be NULL */
} trial;

/* Runs `check` on the trials with seeds 0 to count - 1, each with a random query. The environment
 * variable PGMB_TRIALS multiplies the count. */
void trial_run(trial_recipe recipe, size_t count, void (*check)(trial *));

/* Zeroed, and freed with the trial. */
void *trial_alloc(trial *t, size_t count, size_t item_size);

/* An answer per case: by brute force, or by the request's engine. */
const pgmb_answer *trial_enumerate(trial *t);
const pgmb_answer *trial_infer(trial *t);

/* Each fails the test, naming the seed, and returns false unless its condition holds. */
bool trial_expect(const trial *t, bool condition, const char *what);
#define EXPECT(t, condition) trial_expect(t, condition, #condition)
bool trial_expect_status(const trial *t, const pgmb_answer *got, pgmb_status want);
/* Within 1e-9, relative above 1: what `ok` promises. */
bool trial_expect_close(const trial *t, const char *what, double got, double want);
bool trial_expect_rows(const trial *t, const char *what, pgmb_real_rows got, pgmb_real_rows want);

/* The log of the product at an assignment; -inf if it breaks the evidence or is out of range. */
double trial_log_value(const trial *t, pgmb_evidence evidence, const uint32_t *assignment);

#endif
