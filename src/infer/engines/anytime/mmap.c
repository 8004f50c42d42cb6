/* Marginal MAP, in the time that there is. It starts from the MAP's states, and improves them by
 * solving patches of the query exactly with the rest of it held. */
#include "base/random.h"
#include "infer/core/indexing.h"
#include "infer/engines/anytime/anytime.h"
#include "infer/engines/exact/mmap_search.h"
#include "infer/engines/search/maximise.h"

/* Each of what is then left. */
static const double SHARE_OF_SUMS = 0.3;
static const double SHARE_OF_MAP = 0.25;
static const double SHARE_OF_FIRST_PATCHES = 0.1;
static const double SHARE_OF_LISTING = 0.15;
static const double SHARE_OF_SUMMING = 0.6;

static const double TICKS_PER_BORDER_ENTRY = 100;
static const double TICKS_PER_FACTOR = 1000;
/* A patch is solved if the tables over its borders have no more entries. */
static const double PATCH_ENTRIES = 0x1p10;
static const double PATCH_GROWTH = 1.15;

enum {
    WALK_LENGTH = 4
};

typedef struct attempt {
    const pgmb_model *model;
    pgmb_evidence evidence;
    pgmb_allowance *allowance;
    pgmb_mmap_search search;
    bool is_proven;

    pgmb_incidence incidence;
    pgmb_indices query; /* its variables that have a choice */
    pgmb_random random;
    double patch_size;

    pgmb_mixed_model patch;
} attempt;

static void list_query(pgmb_job *job, attempt *a)
{
    const pgmb_mixed_model *mixed = &a->search.mixed;
    const uint32_t *fixed = pgmb_fixed_states(job, &mixed->model, mixed->evidence);
    uint32_t *query = PGMB_SCRATCH(job, uint32_t, mixed->model.n_variables);
    a->query.values = query;
    for (uint32_t v = 0; v < mixed->model.n_variables; v++)
        if (!mixed->is_hidden[v] && fixed[v] == PGMB_NONE)
            query[a->query.count++] = v;
    a->incidence = pgmb_incidence_of(job, &mixed->model);
}

static uint32_t random_neighbour(attempt *a, uint32_t v)
{
    size_t first = a->incidence.offsets[v];
    uint32_t n_factors = (uint32_t)(a->incidence.offsets[v + 1] - first);
    if (n_factors == 0)
        return v;
    uint32_t f = a->incidence.factors[first + pgmb_random_below(&a->random, n_factors)];
    const pgmb_factor *factor = &a->search.mixed.model.factors[f];
    return factor->scope[pgmb_random_below(&a->random, factor->arity)];
}

/* Frees the query variables that short random walks meet. */
static bool *choose_patch(pgmb_job *job, attempt *a)
{
    const pgmb_mixed_model *mixed = &a->search.mixed;
    bool *is_free = PGMB_ZEROED(job, bool, mixed->model.n_variables);
    uint32_t length = 1 + pgmb_random_below(&a->random, (uint32_t)(WALK_LENGTH * a->patch_size));
    for (size_t count = 0; (double)count < a->patch_size;) {
        uint32_t start = a->query.values[pgmb_random_below(&a->random, (uint32_t)a->query.count)];
        count += is_free[start];
        for (uint32_t step = 0, v = start; step < length && (double)count < a->patch_size; step++) {
            count += !is_free[v] && !mixed->is_hidden[v];
            is_free[v] = true;
            v = step % WALK_LENGTH == WALK_LENGTH - 1 ? start : random_neighbour(a, v);
        }
    }
    return is_free;
}

static void solve_patch(pgmb_job *job, void *context)
{
    attempt *a = context;
    uint32_t *assignment = PGMB_SCRATCH(job, uint32_t, a->patch.model.n_variables);
    double log_value = pgmb_mmap_by_summing(job, &a->patch, assignment);
    pgmb_best_offer(a->search.best, assignment, log_value);
}

static void search_patches(pgmb_job *job, attempt *a, pgmb_allowance allowance)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    a->patch = a->search.mixed;

    while (
        a->query.count > 0 &&
        pgmb_allowance_spend(job, &allowance, TICKS_PER_FACTOR * (a->patch.model.n_factors + 1))) {
        a->patch.evidence =
            pgmb_mmap_holding(&a->search, a->search.best->assignment, choose_patch(job, a));
        bool is_solved = pgmb_border_entries(job, &a->patch) <= PATCH_ENTRIES &&
                         pgmb_allowance_try(job, &allowance, solve_patch, a);
        a->patch_size *= is_solved ? PATCH_GROWTH : 1 / PATCH_GROWTH;
        a->patch_size = fmax(1, fmin(a->patch_size, (double)a->query.count));
        pgmb_job_rewind(job, mark);
    }
}

static bool try_summing(pgmb_job *job, attempt *a, pgmb_allowance allowance)
{
    pgmb_best *best = a->search.best;
    a->patch = a->search.mixed;
    if (TICKS_PER_BORDER_ENTRY * pgmb_border_entries(job, &a->patch) >
            pgmb_allowance_left(&allowance) ||
        !pgmb_allowance_try(job, &allowance, solve_patch, a))
        return false;
    pgmb_best_bound(best, -INFINITY, best->value + pgmb_log_tolerance(best->value));
    return true;
}

static void search(pgmb_job *job, void *context)
{
    attempt *a = context;
    pgmb_mmap_search *s = &a->search;
    pgmb_mixed_model whole = pgmb_mixed_model_of(job, a->model, a->evidence);
    pgmb_allowance share = pgmb_allowance_share(a->allowance, SHARE_OF_SUMS);
    pgmb_mmap_start(s, &whole, &share);
    if (s->log_terms == 0) {
        a->is_proven =
            pgmb_anytime_maximise(job, &s->mixed.model, a->evidence, a->allowance, s->best);
        return;
    }
    share = pgmb_allowance_share(a->allowance, SHARE_OF_MAP);
    pgmb_anytime_maximise(job, &s->mixed.model, a->evidence, &share, s->relaxed);
    pgmb_mmap_follow_relaxed(s);
    if (s->relaxed->value == -INFINITY ||
        !pgmb_mmap_score(s, s->relaxed->assignment, a->allowance)) {
        pgmb_anytime_maximise(job, &s->mixed.model, a->evidence, a->allowance, s->relaxed);
        pgmb_mmap_follow_relaxed(s);
        return;
    }
    list_query(job, a);
    search_patches(job, a, pgmb_allowance_share(a->allowance, SHARE_OF_FIRST_PATCHES));
    share = pgmb_allowance_share(a->allowance, SHARE_OF_LISTING);
    a->is_proven = pgmb_mmap_prove(s, &share) ||
                   try_summing(job, a, pgmb_allowance_share(a->allowance, SHARE_OF_SUMMING));
    if (!a->is_proven)
        search_patches(job, a, pgmb_allowance_share(a->allowance, 1));
}

void pgmb_anytime_mmap(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                       pgmb_allowance *allowance, pgmb_answer *answer)
{
    attempt a = {model,
                 evidence,
                 allowance,
                 pgmb_mmap_search_of(job, model->n_variables),
                 .random = pgmb_random_stream(job->request->seed, 0),
                 .patch_size = 1};
    const pgmb_best *best = a.search.best;
    pgmb_best *relaxed = a.search.relaxed;
    for (size_t i = 0; i < evidence.count; i++)
        relaxed->assignment[evidence.observations[i].variable] = evidence.observations[i].state;
    pgmb_allowance_run(job, allowance, search, &a);
    bool is_scored = best->value > -INFINITY;
    pgmb_answer_mmap(job, model, is_scored ? best->assignment : relaxed->assignment, answer);
    if (is_scored)
        answer->mmap_log_value = pgmb_real_of(best->value);
    else if (relaxed->value > -INFINITY)
        answer->message = "the other variables could not be summed out in time, so the assignment, "
                          "which is the MAP's, has no value";
    else
        answer->message = PGMB_NONE_FOUND_MESSAGE;
    if (best->upper < INFINITY)
        answer->mmap_log_upper = pgmb_real_of(best->upper);
    if (!a.is_proven)
        answer->status = PGMB_APPROXIMATE;
    answer->trace = pgmb_best_trace(job, best);
}
