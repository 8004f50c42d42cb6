/* Let F(c) be the probability that one cause is no stronger than the state c, and r(c) the share of
 * that in which it is weaker. Then
 *
 *     P(child = c | parents) = product of F(c) * (1 - product of r(c)).
 *
 * The first product is a small table for each parent and the child. The second factor is at most
 * what it is with each parent in the state, of those left to it, that has the least r(c). That
 * relaxed model's maximum bounds the true one, and meets it once those states are the ones chosen.
 */
#include "infer/noisy_bound.h"

#include "infer/contract/exact.h"
#include "infer/core/indexing.h"
#include "infer/engines/exact/map.h"
#include "model/structure.h"

#include <float.h>
#include <string.h>

/* The cause of one parent, or the leak. Its arrays have a row of its own states for each of the
 * child's. */
typedef struct cause {
    uint32_t scope[2]; /* the child; and the parent, or for the leak PGMB_NONE */
    uint32_t n_states;
    double *log_at_most; /* log F */
    double *log_ratio;   /* log r */
    double *relaxed;     /* its table in the relaxed model */
} cause;

/* A state that is left to a parent, and would make the child's state likelier than the assignment's
 * does. */
typedef struct move {
    uint32_t parent;
    uint32_t state;
    size_t at;       /* among all the states of the model */
    double gain;     /* to the second factor, if no other parent moves */
    double *relaxed; /* its entry in the cause's table */
} move;

typedef struct pgmb_noisy_family {
    cause *causes; /* the parents, and then the leak */
    uint32_t n_parents;
    uint32_t child;

    /* At the first bound's assignment. */
    double present; /* the second factor */
    move *moves;
    size_t n_moves;
} family;

/* ---- The relaxed model ---- */

static uint32_t parent_of(const cause *c)
{
    return c->scope[1];
}

static size_t entry_of(const cause *c, uint32_t state, uint32_t child_state)
{
    return (size_t)child_state * c->n_states + state;
}

static cause make_cause(pgmb_noisy_bound *b, const pgmb_noisy_max *noisy, uint32_t parent,
                        const double *effects)
{
    uint32_t child = noisy->scope[noisy->arity - 1];
    uint32_t length = b->relaxed.cardinalities[child];
    cause c = {{child, parent},
               .n_states = parent == PGMB_NONE ? 1 : b->relaxed.cardinalities[parent]};
    size_t n_entries = (size_t)c.n_states * length;
    c.log_at_most = PGMB_SCRATCH(b->job, double, n_entries);
    c.log_ratio = PGMB_SCRATCH(b->job, double, n_entries);
    c.relaxed = PGMB_SCRATCH(b->job, double, n_entries);
    for (uint32_t state = 0; state < c.n_states; state++, effects += length) {
        double at_most = 0;
        for (uint32_t strength = 0; strength < length; strength++) {
            uint32_t child_state = noisy->is_min ? length - 1 - strength : strength;
            size_t at = entry_of(&c, state, child_state);
            double effect = effects[child_state];
            c.log_ratio[at] = effect > 0 ? -log1p(effect / at_most) : 0;
            at_most += effect;
            c.log_at_most[at] = log(at_most);
        }
    }
    return c;
}

/* An observed child is left out of its parents' factors, so that children who share parents make no
 * loops. `observed` is its state, or PGMB_NONE. */
static pgmb_factor factor_of(const pgmb_noisy_bound *b, const cause *c, uint32_t observed)
{
    size_t length = b->relaxed.cardinalities[c->scope[0]];
    if (parent_of(c) == PGMB_NONE)
        return (pgmb_factor){c->scope, c->relaxed, length, .arity = 1, .is_log = true};
    if (observed == PGMB_NONE)
        return (pgmb_factor){c->scope, c->relaxed, length * c->n_states, .arity = 2,
                             .is_log = true};
    const double *row = c->relaxed + entry_of(c, 0, observed);
    return (pgmb_factor){c->scope + 1, row, c->n_states, .arity = 1, .is_log = true};
}

static family add_family(pgmb_noisy_bound *b, const pgmb_noisy_max *noisy, const uint32_t *observed)
{
    family made = {PGMB_SCRATCH(b->job, cause, noisy->arity), noisy->arity - 1,
                   .child = noisy->scope[noisy->arity - 1]};
    made.moves =
        PGMB_SCRATCH(b->job, move, noisy->n_effects / b->relaxed.cardinalities[made.child]);
    const double *effects = noisy->effects;
    for (uint32_t i = 0; i < noisy->arity; i++) {
        bool is_leak = i == made.n_parents;
        cause *c = &made.causes[i];
        *c = make_cause(b, noisy, is_leak ? PGMB_NONE : noisy->scope[i], effects);
        b->relaxed.factors[b->relaxed.n_factors++] = factor_of(b, c, observed[made.child]);
        effects += (size_t)c->n_states * b->relaxed.cardinalities[made.child];
    }
    return made;
}

/* Every link of a chain has one of its auxiliary variables first. */
static void relax(pgmb_noisy_bound *b, const pgmb_model *model)
{
    bool *is_random = PGMB_ZEROED(b->job, bool, model->n_variables);
    for (uint32_t i = 0; i < model->n_noisy_chains; i++) {
        const pgmb_noisy_chain *chain = &model->noisy_chains[i];
        memset(is_random + chain->first_auxiliary, true, chain->noisy.arity - 1);
    }
    b->relaxed = (pgmb_model){.n_variables = model->n_variables,
                              .cardinalities = model->cardinalities,
                              .factors = PGMB_SCRATCH(b->job, pgmb_factor, model->n_factors)};
    for (const pgmb_factor *f = model->factors; f < model->factors + model->n_factors; f++)
        if (f->arity == 0 || !is_random[f->scope[0]])
            b->relaxed.factors[b->relaxed.n_factors++] = *f;
    const uint32_t *observed = pgmb_fixed_states(b->job, model, b->evidence);
    b->n_families = model->n_noisy_chains;
    b->families = PGMB_SCRATCH(b->job, family, b->n_families);
    for (uint32_t i = 0; i < b->n_families; i++)
        b->families[i] = add_family(b, &model->noisy_chains[i].noisy, observed);
}

static bool is_left(const pgmb_noisy_bound *b, const bool *is_out, uint32_t variable,
                    uint32_t state)
{
    return variable == PGMB_NONE || !is_out[b->offsets[variable] + state];
}

static double log_ratio_at(const cause *c, uint32_t state, uint32_t child_state)
{
    return c->log_ratio[entry_of(c, state, child_state)];
}

/* The state that is left with the least r; any state, if none is left. */
static uint32_t likeliest_state(const pgmb_noisy_bound *b, const bool *is_out, const cause *c,
                                uint32_t child_state)
{
    uint32_t found = 0;
    for (uint32_t state = 1; state < c->n_states; state++)
        if (is_left(b, is_out, parent_of(c), state) &&
            (!is_left(b, is_out, parent_of(c), found) ||
             log_ratio_at(c, state, child_state) < log_ratio_at(c, found, child_state)))
            found = state;
    return found;
}

/* The log of the second factor: with the parents in their likeliest states or, without `is_out`, in
 * those of the bound's assignment. */
static double log_correction(const pgmb_noisy_bound *b, const bool *is_out, const family *f,
                             uint32_t child_state)
{
    double log_ratio = log_ratio_at(&f->causes[f->n_parents], 0, child_state);
    for (const cause *c = f->causes; c < f->causes + f->n_parents; c++) {
        uint32_t state =
            is_out ? likeliest_state(b, is_out, c, child_state) : b->assignment[parent_of(c)];
        log_ratio += log_ratio_at(c, state, child_state);
    }
    return log(-expm1(log_ratio));
}

static void fill_tables(const pgmb_noisy_bound *b, const bool *is_out, const family *f)
{
    uint32_t length = b->relaxed.cardinalities[f->child];
    for (const cause *c = f->causes; c <= f->causes + f->n_parents; c++)
        for (size_t i = 0; i < (size_t)c->n_states * length; i++)
            c->relaxed[i] = is_left(b, is_out, parent_of(c), (uint32_t)(i % c->n_states))
                                ? c->log_at_most[i]
                                : -INFINITY;
    double *of_child = f->causes[f->n_parents].relaxed;
    for (uint32_t state = 0; state < length; state++)
        of_child[state] +=
            is_left(b, is_out, f->child, state) ? log_correction(b, is_out, f, state) : -INFINITY;
}

static void list_moves(const pgmb_noisy_bound *b, const bool *is_out, family *f)
{
    uint32_t child_state = b->assignment[f->child];
    f->present = exp(log_correction(b, NULL, f, child_state));
    f->n_moves = 0;
    for (const cause *c = f->causes; c < f->causes + f->n_parents; c++) {
        uint32_t parent = parent_of(c);
        double own_log_ratio = log_ratio_at(c, b->assignment[parent], child_state);
        for (uint32_t state = 0; state < c->n_states; state++) {
            double log_ratio = log_ratio_at(c, state, child_state);
            if (log_ratio >= own_log_ratio || !is_left(b, is_out, parent, state))
                continue;
            double gain = (1 - f->present) * -expm1(log_ratio - own_log_ratio);
            if (gain > 0)
                f->moves[f->n_moves++] = (move){parent, state, b->offsets[parent] + state, gain,
                                                &c->relaxed[entry_of(c, state, child_state)]};
        }
    }
}

static void find_maxima(pgmb_job *job, void *context)
{
    pgmb_noisy_bound *b = context;
    pgmb_exact_max_marginals(job, &b->relaxed, b->evidence, b->max_marginals);
    b->value = pgmb_exact_map(job, &b->relaxed, b->evidence, b->assignment);
}

static void solve_relaxed(pgmb_noisy_bound *b)
{
    b->value = -INFINITY;
    pgmb_status status = pgmb_job_run(b->job, find_maxima, b);
    if (status != PGMB_OK && status != PGMB_IMPOSSIBLE)
        pgmb_job_unwind(b->job, status);
}

pgmb_noisy_bound pgmb_noisy_bound_of(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence)
{
    pgmb_noisy_bound bound = {.job = job, .evidence = evidence};
    relax(&bound, model);
    bound.offsets = pgmb_state_offsets(job, &job->workspace->scratch, model);
    bound.max_marginals = PGMB_SCRATCH(job, double, bound.offsets[model->n_variables]);
    bound.assignment = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    return bound;
}

double pgmb_noisy_bound_solve(pgmb_noisy_bound *b, const bool *is_out)
{
    for (uint32_t i = 0; i < b->n_families; i++)
        fill_tables(b, is_out, &b->families[i]);
    solve_relaxed(b);
    if (b->value == -INFINITY)
        return -INFINITY;
    double value = b->value;
    for (family *f = b->families; f < b->families + b->n_families; f++) {
        list_moves(b, is_out, f);
        uint32_t state = b->assignment[f->child];
        value += log_correction(b, NULL, f, state) - log_correction(b, is_out, f, state);
    }
    return value;
}

/* ---- Branching ---- */

static bool has_other_state(const pgmb_noisy_bound *b, const bool *is_out, uint32_t variable,
                            uint32_t state)
{
    for (uint32_t other = 0; other < b->relaxed.cardinalities[variable]; other++)
        if (other != state && is_left(b, is_out, variable, other))
            return true;
    return false;
}

/* For each state of each variable, the log of what the children would gain by a move to it. */
static const double *sum_gains(const pgmb_noisy_bound *b)
{
    const double least_present = 1e-6; /* without a leak, any cause would gain infinitely */
    double *gains = PGMB_ZEROED(b->job, double, b->offsets[b->relaxed.n_variables]);
    for (const family *f = b->families; f < b->families + b->n_families; f++)
        for (const move *m = f->moves; m < f->moves + f->n_moves; m++)
            gains[m->at] += log1p(m->gain / fmax(f->present, least_present));
    return gains;
}

/* The bound counted on some move that the maximiser did not pay for. The children are settled
 * first; then the parent that is cheapest for what it explains. */
pgmb_noisy_branch pgmb_noisy_bound_branch(const pgmb_noisy_bound *b, const bool *is_out)
{
    for (const family *f = b->families; f < b->families + b->n_families; f++)
        if (f->n_moves > 0 && has_other_state(b, is_out, f->child, b->assignment[f->child]))
            return (pgmb_noisy_branch){f->child, b->assignment[f->child], .is_taken_first = false};

    pgmb_arena_mark mark = pgmb_job_mark(b->job);
    const double *gains = sum_gains(b);
    pgmb_noisy_branch chosen = {.variable = PGMB_NONE};
    double best_promise = -INFINITY;
    for (const family *f = b->families; f < b->families + b->n_families; f++) {
        for (const move *m = f->moves; m < f->moves + f->n_moves; m++) {
            double promise = b->max_marginals[m->at] + gains[m->at];
            if (chosen.variable == PGMB_NONE || promise > best_promise) {
                chosen = (pgmb_noisy_branch){m->parent, m->state, .is_taken_first = true};
                best_promise = promise;
            }
        }
    }
    pgmb_job_rewind(b->job, mark);
    return chosen;
}

/* ---- The second bound ----
 *
 * Take the child in the state that the assignment has. Let p be the second factor at the
 * assignment, and g the gain of a move. Several moves add no more than the sum of their gains. So
 * for any level t of at least p, the factor is at most t times the product, over the moves made, of
 *
 *     w = max((p + g) / t, min(2, 1 + g / t)),
 *
 * since a product of numbers from 2 up is at least their sum. That is again a table for each
 * parent, and it is exact for one strong cause. The level is the lowest at which no weight repays
 * the cost of its move, which the first bound's max-marginals give. */

static const double STRONG_WEIGHT = 2;

/* The cost of a move, in logs, is shared among the families that gain by it. */
typedef struct price {
    double cost_left;
    uint32_t n_families_left;
} price;

static double lowest_level(const family *f, const price *prices)
{
    double level = fmax(f->present, DBL_MIN);
    for (const move *m = f->moves; m < f->moves + f->n_moves; m++) {
        price shared = prices[m->at];
        double most_weight = exp(fmax(shared.cost_left, 0) / shared.n_families_left);
        level = fmax(level, (f->present + m->gain) / most_weight);
        if (most_weight < STRONG_WEIGHT)
            level = fmax(level, m->gain / (most_weight - 1));
    }
    return level;
}

static double log_weight(const family *f, const move *m, double level)
{
    double alone = (f->present + m->gain) / level;
    return log(fmax(alone, fmin(STRONG_WEIGHT, 1 + m->gain / level)));
}

/* Returns whether the level is below the first bound's constant, which it then replaces. */
static bool tighten_family(const pgmb_noisy_bound *b, const bool *is_out, const family *f,
                           price *prices)
{
    uint32_t child_state = b->assignment[f->child];
    double level = lowest_level(f, prices);
    double change = log(level) - log_correction(b, is_out, f, child_state);
    bool is_lower = f->n_moves > 0 && change < 0;
    if (is_lower)
        f->causes[f->n_parents].relaxed[child_state] += change;
    for (const move *m = f->moves; m < f->moves + f->n_moves; m++) {
        double repaid = is_lower ? log_weight(f, m, level) : 0;
        *m->relaxed += repaid;
        prices[m->at].cost_left -= repaid;
        prices[m->at].n_families_left--;
    }
    return is_lower;
}

bool pgmb_noisy_bound_tighten(pgmb_noisy_bound *b, const bool *is_out)
{
    pgmb_arena_mark mark = pgmb_job_mark(b->job);
    price *prices = PGMB_ZEROED(b->job, price, b->offsets[b->relaxed.n_variables]);
    for (const family *f = b->families; f < b->families + b->n_families; f++) {
        for (const move *m = f->moves; m < f->moves + f->n_moves; m++) {
            prices[m->at].cost_left = b->value - b->max_marginals[m->at];
            prices[m->at].n_families_left++;
        }
    }
    bool has_changed = false;
    for (const family *f = b->families; f < b->families + b->n_families; f++)
        has_changed |= tighten_family(b, is_out, f, prices);
    pgmb_job_rewind(b->job, mark);
    if (has_changed)
        solve_relaxed(b);
    return has_changed;
}
