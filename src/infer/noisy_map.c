/* Branch and bound over the variables of the noisy-max factors. The max-marginals of each bound
 * rule out many states at each node. */
#include "infer/noisy_map.h"

#include "infer/core/allowance.h"
#include "infer/core/attempt.h"
#include "infer/core/best.h"
#include "infer/noisy_bound.h"
#include "model/structure.h"

#include <string.h>

/* A tenth of what an exact answer may be off by. */
static const double TOLERANCE = 1e-10;
static const double TICKS_PER_FACTOR = 100;
/* A bound takes two passes for its max-marginals, and one for its maximum. */
static const double PASSES_PER_BOUND = 3;
/* A search that needs longer than this share of the usual effort is hopeless. */
static const double SHARE_OF_PROOF = 0.25;

typedef struct search {
    pgmb_job *job;
    const pgmb_model *model;
    pgmb_noisy_bound bound;
    pgmb_allowance allowance;
    pgmb_best *best;
    bool *is_out; /* at the root */
    bool is_proven;
} search;

/* Offers the relaxed maximiser too, at its true value. */
static void bound_node(search *s, const bool *is_out)
{
    double value = pgmb_noisy_bound_solve(&s->bound, is_out);
    if (s->bound.value > -INFINITY)
        pgmb_best_offer(s->best, s->bound.assignment, value);
}

static bool can_improve(const search *s, double bound)
{
    return bound > -INFINITY && bound - s->best->value > TOLERANCE * fmax(1, fabs(bound));
}

/* Returns whether any state went. */
static bool rule_out_states(const search *s, bool *is_out, uint32_t variable)
{
    bool has_changed = false;
    for (size_t at = s->bound.offsets[variable]; at < s->bound.offsets[variable + 1]; at++) {
        bool goes = !is_out[at] && !can_improve(s, s->bound.max_marginals[at]);
        has_changed |= goes;
        is_out[at] |= goes;
    }
    return has_changed;
}

static bool rule_out_all(const search *s, bool *is_out)
{
    bool has_changed = false;
    for (uint32_t chain = 0; chain < s->model->n_noisy_chains; chain++) {
        const pgmb_noisy_max *noisy = &s->model->noisy_chains[chain].noisy;
        for (uint32_t i = 0; i < noisy->arity; i++)
            has_changed |= rule_out_states(s, is_out, noisy->scope[i]);
    }
    return has_changed;
}

static void take_side(const search *s, bool *is_out, pgmb_noisy_branch b, bool is_taken)
{
    for (uint32_t state = 0; state < s->model->cardinalities[b.variable]; state++)
        is_out[s->bound.offsets[b.variable] + state] |= (state == b.state) != is_taken;
}

static bool pay_for_bound(search *s)
{
    double ticks = TICKS_PER_FACTOR * s->bound.relaxed.n_factors +
                   PASSES_PER_BOUND * s->job->effort.work / PGMB_WORK_PER_TICK;
    return pgmb_allowance_spend(s->job, &s->allowance, ticks);
}

/* Searches the states that are left, and uses up `is_out`. False if the allowance runs out. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than the allowance pays for
static bool explore(search *s, bool *is_out)
{
    size_t n_states = s->bound.offsets[s->model->n_variables];
    while (pay_for_bound(s)) {
        bound_node(s, is_out);
        if (!can_improve(s, s->bound.value))
            return true;
        if (rule_out_all(s, is_out))
            continue;
        pgmb_noisy_branch b = pgmb_noisy_bound_branch(&s->bound, is_out);
        if (b.variable == PGMB_NONE)
            return true;
        if (pgmb_noisy_bound_tighten(&s->bound, is_out)) {
            pay_for_bound(s); /* the next node stops if that was the last of the allowance */
            if (!can_improve(s, s->bound.value))
                return true;
            if (rule_out_all(s, is_out))
                continue;
        }
        pgmb_arena_mark mark = pgmb_job_mark(s->job);
        bool *first = memcpy(PGMB_SCRATCH(s->job, bool, n_states), is_out, n_states);
        take_side(s, first, b, b.is_taken_first);
        if (!explore(s, first))
            return false;
        pgmb_job_rewind(s->job, mark);
        take_side(s, is_out, b, !b.is_taken_first);
    }
    return false;
}

static void explore_root(pgmb_job *job, void *context)
{
    (void)job;
    search *s = context;
    s->is_proven = explore(s, s->is_out);
}

void pgmb_noisy_map(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                    bool may_approximate, pgmb_answer *answer)
{
    search s = {job, model, pgmb_noisy_bound_of(job, model, evidence),
                .best = pgmb_best_new(job, model->n_variables)};
    pgmb_allowance whole =
        may_approximate ? pgmb_allowance_for_anytime(job) : pgmb_allowance_for_proof(job);
    s.allowance = pgmb_allowance_share(&whole, may_approximate ? 1 : SHARE_OF_PROOF);
    s.is_out = PGMB_ZEROED(job, bool, s.bound.offsets[model->n_variables]);
    bound_node(&s, s.is_out);
    double upper = s.bound.value;
    if (may_approximate && upper > -INFINITY && pgmb_noisy_bound_tighten(&s.bound, s.is_out))
        upper = fmin(upper, s.bound.value);

    /* A deadline that falls inside a node must not lose the best assignment so far. */
    if (may_approximate)
        pgmb_allowance_run(job, &s.allowance, explore_root, &s);
    else
        explore_root(job, &s);
    bool is_proven = s.is_proven;
    if (is_proven && s.best->value == -INFINITY)
        pgmb_fail_impossible(job);
    if (!is_proven && !may_approximate)
        pgmb_job_fail(job, PGMB_TOO_LARGE,
                      "the search over the parents of a large noisy-max did not finish");
    answer->map_assignment = (pgmb_indices){s.best->assignment, model->n_variables};
    answer->map_log_value = pgmb_real_of(s.best->value);
    if (!is_proven) {
        answer->status = PGMB_APPROXIMATE;
        answer->map_log_upper = pgmb_real_of(upper);
    }
}
