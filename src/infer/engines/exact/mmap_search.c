#include "infer/engines/exact/mmap_search.h"

#include "infer/contract/exact.h"
#include "infer/core/attempt.h"
#include "infer/core/indexing.h"
#include "infer/engines/exact/tasks.h"
#include "infer/engines/search/maximise.h"

/* A larger table over a border would slow a search more than it helps. */
static const double CHEAP_BORDER_ENTRIES = 0x1p16;
/* With more terms than e^this to a sum, there are too many assignments to list. */
static const double MOST_LOG_TERMS = 24;
static const double TICKS_PER_FACTOR = 500;

pgmb_mmap_search pgmb_mmap_search_of(pgmb_job *job, uint32_t n_variables)
{
    return (pgmb_mmap_search){job, .best = pgmb_best_new(job, n_variables),
                              .relaxed = pgmb_best_new(job, n_variables)};
}

static double log_terms_of(const pgmb_mixed_model *mixed)
{
    double log_terms = 0;
    for (uint32_t v = 0; v < mixed->model.n_variables; v++)
        log_terms += mixed->is_hidden[v] ? log(mixed->model.cardinalities[v]) : 0;
    return log_terms;
}

void pgmb_mmap_start(pgmb_mmap_search *s, const pgmb_mixed_model *mixed, pgmb_allowance *allowance)
{
    s->mixed = pgmb_sum_out(s->job, mixed, CHEAP_BORDER_ENTRIES, allowance);
    s->log_terms = log_terms_of(&s->mixed);
}

void pgmb_mmap_follow_relaxed(pgmb_mmap_search *s)
{
    double upper = s->relaxed->upper + s->log_terms;
    pgmb_best_bound(s->best, s->relaxed->value, upper + pgmb_log_tolerance(upper));
}

pgmb_evidence pgmb_mmap_holding(const pgmb_mmap_search *s, const uint32_t *assignment,
                                const bool *is_free)
{
    const pgmb_model *model = &s->mixed.model;
    const uint32_t *fixed = pgmb_fixed_states(s->job, model, s->mixed.evidence);
    pgmb_observation *held = PGMB_SCRATCH(s->job, pgmb_observation, model->n_variables);
    size_t count = 0;
    for (uint32_t v = 0; v < model->n_variables; v++)
        if (!s->mixed.is_hidden[v] && !(is_free && is_free[v] && fixed[v] == PGMB_NONE))
            held[count++] = (pgmb_observation){v, assignment[v]};
    return (pgmb_evidence){.observations = held, .count = count};
}

typedef struct scoring {
    pgmb_mmap_search *search;
    const uint32_t *assignment;
} scoring;

static void score(pgmb_job *job, void *context)
{
    const scoring *task = context;
    pgmb_mmap_search *s = task->search;
    pgmb_evidence held = pgmb_mmap_holding(s, task->assignment, NULL);
    pgmb_best_offer(s->best, task->assignment, pgmb_exact_log_z(job, &s->mixed.model, held));
}

bool pgmb_mmap_score(pgmb_mmap_search *s, const uint32_t *assignment, pgmb_allowance *allowance)
{
    bool is_scored = pgmb_allowance_try(s->job, allowance, score, &(scoring){s, assignment});
    pgmb_allowance_spend(s->job, allowance, TICKS_PER_FACTOR * s->mixed.model.n_factors);
    return is_scored;
}

typedef struct listing {
    pgmb_mmap_search *search;
    pgmb_allowance *allowance;
    uint32_t *last; /* that was scored */
    bool has_missed;
} listing;

static double score_listed(void *context, const uint32_t *assignment, double log_value)
{
    (void)log_value;
    listing *list = context;
    pgmb_mmap_search *s = list->search;
    bool is_new = false;
    for (uint32_t v = 0; v < s->mixed.model.n_variables; v++) {
        is_new |= !s->mixed.is_hidden[v] && assignment[v] != list->last[v];
        list->last[v] = assignment[v];
    }
    if (is_new && !pgmb_mmap_score(s, assignment, list->allowance))
        list->has_missed = true;
    return s->best->value - s->log_terms;
}

bool pgmb_mmap_prove(pgmb_mmap_search *s, pgmb_allowance *allowance)
{
    pgmb_job *job = s->job;
    if (s->log_terms > MOST_LOG_TERMS || s->best->value == -INFINITY)
        return false;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_reduction reduction = pgmb_simplify_fully(job, &s->mixed.model, s->mixed.evidence);
    listing list = {s, allowance, PGMB_COPY(job, s->best->assignment, s->best->n_variables), false};

    bool is_finished = pgmb_maximise(
        job, (pgmb_search){&reduction, allowance, .needs_proof = true, .best = s->relaxed,
                           .listen = score_listed, .context = &list,
                           .threshold = s->best->value - s->log_terms});
    pgmb_job_rewind(job, mark);
    if (is_finished && !list.has_missed)
        pgmb_best_bound(s->best, -INFINITY, s->best->value + pgmb_log_tolerance(s->best->value));
    return is_finished && !list.has_missed;
}

void pgmb_answer_mmap(pgmb_job *job, const pgmb_model *model, const uint32_t *assignment,
                      pgmb_answer *answer)
{
    pgmb_indices query = job->request->query;
    size_t count = query.count > 0 ? query.count : model->n_variables;
    uint32_t *states = PGMB_KEPT(job, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        states[i] = assignment[query.count > 0 ? query.values[i] : i];
    answer->mmap_assignment = (pgmb_indices){states, count};
}

/* ---- The exact engine's task ---- */

typedef struct proving {
    const pgmb_mixed_model *mixed;
    pgmb_mmap_search search;
    bool is_proven;
} proving;

static void prove_by_listing(pgmb_job *job, void *context)
{
    proving *p = context;
    pgmb_allowance allowance = pgmb_allowance_for_proof(job);
    pgmb_mmap_start(&p->search, p->mixed, &allowance);
    if (p->search.log_terms > MOST_LOG_TERMS)
        return;
    const pgmb_mixed_model *rest = &p->search.mixed;
    pgmb_reduction reduction = pgmb_simplify_fully(job, &rest->model, rest->evidence);
    pgmb_best *relaxed = p->search.relaxed;
    p->is_proven = pgmb_maximise(job, (pgmb_search){&reduction, &allowance, .needs_proof = true,
                                                    .best = relaxed}) &&
                   pgmb_mmap_score(&p->search, relaxed->assignment, &allowance) &&
                   pgmb_mmap_prove(&p->search, &allowance);
}

void pgmb_task_mmap(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                    pgmb_answer *answer)
{
    pgmb_mixed_model mixed = pgmb_mixed_model_of(job, model, evidence);
    if (pgmb_border_entries(job, &mixed) * sizeof(double) > (double)job->request->memory_bytes) {
        proving p = {&mixed, pgmb_mmap_search_of(job, model->n_variables), false};
        pgmb_try_within_limits(job, prove_by_listing, &p);
        if (p.is_proven) {
            answer->mmap_log_value = pgmb_real_of(p.search.best->value);
            pgmb_answer_mmap(job, model, p.search.best->assignment, answer);
            return;
        }
    }
    uint32_t *assignment = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    answer->mmap_log_value = pgmb_real_of(pgmb_mmap_by_summing(job, &mixed, assignment));
    pgmb_answer_mmap(job, model, assignment, answer);
}
