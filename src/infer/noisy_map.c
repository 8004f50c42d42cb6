/* Branch and bound over the variables of the noisy-max factors.
 *
 * Let F(c) be the probability that one cause is no stronger than the state c, and r(c) the share of
 * that in which it is weaker. Then
 *
 *     P(child = c | parents) = product of F(c) * (1 - product of r(c)).
 *
 * The first product is a small table for each parent and the child. The second factor is at most
 * what it is with each parent in the state, of those left to it, that has the least r(c). That
 * relaxed model's maximum bounds the true one, and meets it once those states are the ones chosen.
 * Its max-marginals rule out many states at each node. */
#include "infer/noisy_map.h"

#include "infer/contract/exact.h"
#include "infer/core/allowance.h"
#include "infer/core/attempt.h"
#include "infer/core/best.h"
#include "infer/core/indexing.h"
#include "infer/engines/exact/map.h"
#include "model/structure.h"

#include <string.h>

/* A tenth of what an exact answer may be off by. */
static const double TOLERANCE = 1e-10;
static const double TICKS_PER_FACTOR = 100;
/* A node takes two passes for its max-marginals, and one for its maximum. */
static const double PASSES_PER_NODE = 3;
/* A search that needs longer than this share of the usual effort is hopeless. */
static const double SHARE_OF_PROOF = 0.25;

/* The cause of one parent, or the leak. Its arrays have a row of the child's states for each of its
 * own. */
typedef struct cause {
    uint32_t scope[2]; /* the parent, or for the leak PGMB_NONE; and the child */
    uint32_t n_states;
    const double *log_at_most; /* log F */
    const double *log_ratio;   /* log r */
    double *relaxed;           /* its table in the relaxed model */
} cause;

typedef struct family {
    cause *causes; /* the parents, and then the leak */
    uint32_t n_parents;
    uint32_t child;
} family;

typedef struct search {
    pgmb_job *job;
    pgmb_model relaxed;
    pgmb_evidence evidence;
    family *families;
    uint32_t n_families;
    const size_t *offsets; /* of each variable's states */
    pgmb_allowance allowance;
    pgmb_best *best;

    /* Of the node that was bounded last. */
    double bound;
    double *max_marginals;
    uint32_t *assignment;

    bool *is_out; /* at the root */
    bool is_proven;
} search;

/* ---- The relaxed model ---- */

static cause make_cause(search *s, const pgmb_noisy_max *noisy, uint32_t parent,
                        const double *effects)
{
    uint32_t child = noisy->scope[noisy->arity - 1];
    size_t length = s->relaxed.cardinalities[child];
    uint32_t n_states = parent == PGMB_NONE ? 1 : s->relaxed.cardinalities[parent];
    double *log_at_most = PGMB_SCRATCH(s->job, double, n_states *length);
    double *log_ratio = PGMB_SCRATCH(s->job, double, n_states *length);
    for (size_t row = 0; row < n_states * length; row += length) {
        double at_most = 0;
        for (size_t strength = 0; strength < length; strength++) {
            size_t at = row + (noisy->is_min ? length - 1 - strength : strength);
            double weaker = at_most;
            at_most += effects[at];
            log_at_most[at] = log(at_most);
            log_ratio[at] = effects[at] > 0 ? -log1p(effects[at] / weaker) : 0;
        }
    }
    return (cause){{parent, child},
                   n_states,
                   log_at_most,
                   log_ratio,
                   PGMB_SCRATCH(s->job, double, n_states *length)};
}

static family add_family(search *s, const pgmb_noisy_max *noisy)
{
    family made = {PGMB_SCRATCH(s->job, cause, noisy->arity), noisy->arity - 1,
                   noisy->scope[noisy->arity - 1]};
    const double *effects = noisy->effects;
    for (uint32_t i = 0; i < noisy->arity; i++) {
        bool is_leak = i == made.n_parents;
        cause *c = &made.causes[i];
        *c = make_cause(s, noisy, is_leak ? PGMB_NONE : noisy->scope[i], effects);
        size_t n_entries = (size_t)c->n_states * s->relaxed.cardinalities[made.child];
        s->relaxed.factors[s->relaxed.n_factors++] = (pgmb_factor){
            c->scope + is_leak, c->relaxed, n_entries, is_leak ? 1 : 2, .is_log = true};
        effects += n_entries;
    }
    return made;
}

/* Every link of a chain has one of its auxiliary variables first. */
static void relax(search *s, const pgmb_model *model)
{
    bool *is_random = PGMB_ZEROED(s->job, bool, model->n_variables);
    for (uint32_t i = 0; i < model->n_noisy_chains; i++) {
        const pgmb_noisy_chain *chain = &model->noisy_chains[i];
        memset(is_random + chain->first_auxiliary, true, chain->noisy.arity - 1);
    }
    s->relaxed = (pgmb_model){.n_variables = model->n_variables,
                              .cardinalities = model->cardinalities,
                              .factors = PGMB_SCRATCH(s->job, pgmb_factor, model->n_factors)};
    for (const pgmb_factor *f = model->factors; f < model->factors + model->n_factors; f++)
        if (f->arity == 0 || !is_random[f->scope[0]])
            s->relaxed.factors[s->relaxed.n_factors++] = *f;
    s->n_families = model->n_noisy_chains;
    s->families = PGMB_SCRATCH(s->job, family, s->n_families);
    for (uint32_t i = 0; i < s->n_families; i++)
        s->families[i] = add_family(s, &model->noisy_chains[i].noisy);
}

static bool is_left(const search *s, const bool *is_out, uint32_t variable, uint32_t state)
{
    return variable == PGMB_NONE || !is_out[s->offsets[variable] + state];
}

static double log_ratio_at(const search *s, const cause *c, uint32_t state, uint32_t child_state)
{
    return c->log_ratio[(size_t)state * s->relaxed.cardinalities[c->scope[1]] + child_state];
}

/* The state that is left with the least r; any state, if none is left. */
static uint32_t likeliest_state(const search *s, const bool *is_out, const cause *c,
                                uint32_t child_state)
{
    uint32_t found = 0;
    for (uint32_t state = 1; state < c->n_states; state++)
        if (is_left(s, is_out, c->scope[0], state) &&
            (!is_left(s, is_out, c->scope[0], found) ||
             log_ratio_at(s, c, state, child_state) < log_ratio_at(s, c, found, child_state)))
            found = state;
    return found;
}

/* The log of the second factor: with the parents in their likeliest states or, without `is_out`, in
 * those of the search's assignment. */
static double log_correction(const search *s, const bool *is_out, const family *f,
                             uint32_t child_state)
{
    double log_ratio = log_ratio_at(s, &f->causes[f->n_parents], 0, child_state);
    for (const cause *c = f->causes; c < f->causes + f->n_parents; c++) {
        uint32_t state =
            is_out ? likeliest_state(s, is_out, c, child_state) : s->assignment[c->scope[0]];
        log_ratio += log_ratio_at(s, c, state, child_state);
    }
    return log(-expm1(log_ratio));
}

static void fill_tables(const search *s, const bool *is_out, const family *f)
{
    uint32_t length = s->relaxed.cardinalities[f->child];
    for (const cause *c = f->causes; c <= f->causes + f->n_parents; c++)
        for (size_t i = 0; i < (size_t)c->n_states * length; i++)
            c->relaxed[i] = is_left(s, is_out, c->scope[0], (uint32_t)(i / length))
                                ? c->log_at_most[i]
                                : -INFINITY;
    double *of_child = f->causes[f->n_parents].relaxed;
    for (uint32_t state = 0; state < length; state++)
        of_child[state] +=
            is_left(s, is_out, f->child, state) ? log_correction(s, is_out, f, state) : -INFINITY;
}

/* ---- The search ---- */

static void solve_relaxed(pgmb_job *job, void *context)
{
    search *s = context;
    pgmb_exact_max_marginals(job, &s->relaxed, s->evidence, s->max_marginals);
    s->bound = pgmb_exact_map(job, &s->relaxed, s->evidence, s->assignment);
}

/* Offers the relaxed maximiser too, at its true value. */
static void bound_node(search *s, const bool *is_out)
{
    for (uint32_t i = 0; i < s->n_families; i++)
        fill_tables(s, is_out, &s->families[i]);
    s->bound = -INFINITY;
    pgmb_status status = pgmb_job_run(s->job, solve_relaxed, s);
    if (status == PGMB_IMPOSSIBLE)
        return;
    if (status != PGMB_OK)
        pgmb_job_unwind(s->job, status);
    double value = s->bound;
    for (const family *f = s->families; f < s->families + s->n_families; f++) {
        uint32_t state = s->assignment[f->child];
        value += log_correction(s, NULL, f, state) - log_correction(s, is_out, f, state);
    }
    pgmb_best_offer(s->best, s->assignment, value);
}

static bool can_improve(const search *s, double bound)
{
    return bound > -INFINITY && bound - s->best->value > TOLERANCE * fmax(1, fabs(bound));
}

/* Returns whether any state went. */
static bool rule_out_states(const search *s, bool *is_out, uint32_t variable)
{
    bool has_changed = false;
    for (size_t at = s->offsets[variable]; at < s->offsets[variable + 1]; at++) {
        bool goes = !is_out[at] && !can_improve(s, s->max_marginals[at]);
        has_changed |= goes;
        is_out[at] |= goes;
    }
    return has_changed;
}

static bool rule_out_all(const search *s, bool *is_out)
{
    bool has_changed = false;
    for (const family *f = s->families; f < s->families + s->n_families; f++) {
        has_changed |= rule_out_states(s, is_out, f->child);
        for (uint32_t i = 0; i < f->n_parents; i++)
            has_changed |= rule_out_states(s, is_out, f->causes[i].scope[0]);
    }
    return has_changed;
}

/* One side of a branch has only this state of the variable, and the other side all the rest. */
typedef struct branch {
    uint32_t variable; /* PGMB_NONE if the bound is met */
    uint32_t state;
    bool is_taken_first;
    double promise;
} branch;

static bool has_other_state(const search *s, const bool *is_out, uint32_t variable, uint32_t state)
{
    for (uint32_t other = 0; other < s->relaxed.cardinalities[variable]; other++)
        if (other != state && is_left(s, is_out, variable, other))
            return true;
    return false;
}

/* The bound counted on some parent being in a state that the maximiser did not pay for. The child
 * is settled first; then the parent that is cheapest for what it explains. */
static branch choose_branch(const search *s, const bool *is_out)
{
    branch chosen = {.variable = PGMB_NONE};
    for (const family *f = s->families; f < s->families + s->n_families; f++) {
        uint32_t child_state = s->assignment[f->child];
        for (const cause *c = f->causes; c < f->causes + f->n_parents; c++) {
            uint32_t parent = c->scope[0];
            uint32_t state = likeliest_state(s, is_out, c, child_state);
            double log_ratio = log_ratio_at(s, c, state, child_state);
            if (log_ratio == log_ratio_at(s, c, s->assignment[parent], child_state))
                continue;
            if (has_other_state(s, is_out, f->child, child_state))
                return (branch){f->child, child_state, .is_taken_first = false};
            double promise = s->max_marginals[s->offsets[parent] + state] + log(-expm1(log_ratio));
            if (chosen.variable == PGMB_NONE || promise > chosen.promise)
                chosen = (branch){parent, state, true, promise};
        }
    }
    return chosen;
}

static void take_side(const search *s, bool *is_out, branch b, bool is_taken)
{
    for (uint32_t state = 0; state < s->relaxed.cardinalities[b.variable]; state++)
        is_out[s->offsets[b.variable] + state] |= (state == b.state) != is_taken;
}

static bool pay_for_node(search *s)
{
    double ticks = TICKS_PER_FACTOR * s->relaxed.n_factors +
                   PASSES_PER_NODE * s->job->effort.work / PGMB_WORK_PER_TICK;
    return pgmb_allowance_spend(s->job, &s->allowance, ticks);
}

/* Searches the states that are left, and uses up `is_out`. False if the allowance runs out. */
// NOLINTNEXTLINE(misc-no-recursion): no deeper than the allowance pays for
static bool explore(search *s, bool *is_out)
{
    size_t n_states = s->offsets[s->relaxed.n_variables];
    while (pay_for_node(s)) {
        bound_node(s, is_out);
        if (!can_improve(s, s->bound))
            return true;
        if (rule_out_all(s, is_out))
            continue;
        branch b = choose_branch(s, is_out);
        if (b.variable == PGMB_NONE)
            return true;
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
    search s = {.job = job, .evidence = evidence, .best = pgmb_best_new(job, model->n_variables)};
    pgmb_allowance whole =
        may_approximate ? pgmb_allowance_for_anytime(job) : pgmb_allowance_for_proof(job);
    s.allowance = pgmb_allowance_share(&whole, may_approximate ? 1 : SHARE_OF_PROOF);
    relax(&s, model);
    s.offsets = pgmb_state_offsets(job, &job->workspace->scratch, model);
    size_t n_states = s.offsets[model->n_variables];
    s.max_marginals = PGMB_SCRATCH(job, double, n_states);
    s.assignment = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    s.is_out = PGMB_ZEROED(job, bool, n_states);
    bound_node(&s, s.is_out);
    double upper = s.bound;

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
