/* From a model to its formula, and from the formula's count back to the model's answers. */
#include "infer/engines/count/count.h"

#include "infer/contract/program/evaluate.h"
#include "infer/core/indexing.h"
#include "infer/engines/count/gates.h"
#include "infer/engines/count/steer.h"
#include "infer/engines/count/tighten.h"
#include "infer/reduce/barren.h"
#include "infer/reduce/simplify.h"

static const double TICKS_PER_FACTOR = 100; /* of simplifying */
static const double MOST_TICKS_TO_TIGHTEN = 1e9;

static const double SHARE_FOR_TABLES = 0.25; /* of the memory; the rest is the cache's */
/* Other threads wait for memory that a search has reserved, so it takes no more than it is likely
 * to fill under the default limit on work. */
static const double USUAL_BYTES = 0x1p31;
static const double LEAST_BYTES = 0x1p12;

bool pgmb_has_zeros(const pgmb_model *model)
{
    for (const pgmb_factor *f = model->factors; f < model->factors + model->n_factors; f++)
        if (f->arity > 1 && pgmb_least(f->table, f->n_entries) == (f->is_log ? -INFINITY : 0))
            return true;
    return false;
}

typedef struct search {
    const pgmb_model *model;
    pgmb_evidence evidence;
    pgmb_allowance *allowance;
    pgmb_count *count;
    pgmb_contractor contractor;
    bool is_done;
} search;

static void read_marginals(const pgmb_reduction *r, const pgmb_formula *f, const double *masses,
                           double *marginals)
{
    const pgmb_literal *of_state = f->of_state;
    memset(marginals, 0, r->state_offsets[r->model.n_variables] * sizeof *marginals);
    for (uint32_t v = 0; v < r->model.n_variables; v++) {
        double *row = marginals + r->state_offsets[v];
        const uint32_t *states = pgmb_states_left(r, v);
        double sum = 0;
        for (uint32_t s = 0; s < r->model.cardinalities[v]; s++, of_state++) {
            row[states[s]] =
                pgmb_is_constant(*of_state) ? *of_state == PGMB_ALWAYS : masses[*of_state];
            sum += row[states[s]];
        }
        for (uint32_t s = 0; s < r->model.cardinalities[v]; s++)
            row[states[s]] /= sum;
    }
}

/* Where a job's memory is limited as a whole, half of what is left stays for learnt clauses and
 * the like. */
static double bytes_to_reserve(const pgmb_job *job, const pgmb_formula *f)
{
    const pgmb_request *request = job->request;
    double usual = USUAL_BYTES * fmax(1, request->max_work / PGMB_DEFAULT_MAX_WORK);
    double all = fmin(usual, (double)request->memory_bytes);
    double bytes = fmax(all - pgmb_bytes_to_search(f->n_atoms, f->literals.count), all / 2);
    size_t taken = job->workspace->scratch.total_bytes + job->workspace->answers.total_bytes;
    if (request->most_job_bytes > 0)
        bytes = fmin(bytes, ((double)request->most_job_bytes - (double)taken) / 2);
    return fmax(bytes, LEAST_BYTES);
}

/* Reserves memory for the cache, which it returns, and for the contractor's tables. */
static pgmb_block take_memory(pgmb_job *job, search *s, const pgmb_formula *f)
{
    double bytes = bytes_to_reserve(job, f);
    s->contractor.memory_bytes = (size_t)(SHARE_FOR_TABLES * bytes);
    s->contractor.budget = pgmb_budget_new(s->contractor.memory_bytes);
    s->contractor.plans = pgmb_plan_cache_new();
    if (!s->contractor.budget || !s->contractor.plans)
        pgmb_job_unwind(job, pgmb_fail_memory(&job->error));
    size_t cache_bytes = (size_t)bytes - s->contractor.memory_bytes;
    return (pgmb_block){pgmb_job_take_block(job, (size_t)bytes),
                        s->count->cache_bytes ? s->count->cache_bytes : cache_bytes};
}

static void count_formula(pgmb_job *job, search *s, const pgmb_reduction *r, pgmb_formula *f)
{
    pgmb_allowance tightening = pgmb_allowance_slice(s->allowance, MOST_TICKS_TO_TIGHTEN);
    pgmb_tighten(job, f, &tightening);
    pgmb_sat sat;
    if (!pgmb_find_witness(&sat, job, f, s->allowance))
        return;
    pgmb_branching branching = pgmb_branching_of(job, f, s->allowance);
    pgmb_block block = take_memory(job, s, f);
    pgmb_counter counter;
    pgmb_counter_start(&counter, &sat, f, &branching, s->count->marginals, block);
    pgmb_counting end = pgmb_steer(&counter, &branching, &s->contractor);
    s->is_done = end == PGMB_COUNTED;
    s->count->lacked_memory = end == PGMB_OUT_OF_ROOM;

    pgmb_wide total = pgmb_counter_total(&counter);
    if (s->is_done)
        pgmb_check_total(job, total);
    s->count->log_z = pgmb_wide_log(total) + r->log_offset;
    s->count->n_decisions = counter.n_decisions;
    s->count->n_contracted = s->contractor.n_contracted;
    s->count->n_emptied = counter.n_emptied;
    if (s->is_done && s->count->marginals)
        read_marginals(r, f, pgmb_counter_marginals(&counter), s->count->marginals);
}

static void count_model(pgmb_job *job, void *context)
{
    search *s = context;
    pgmb_model model = *s->model;
    if (!s->count->marginals)
        model = pgmb_without_barren(job, s->model, s->evidence, (pgmb_indices){0});
    pgmb_reduction r = pgmb_simplify_fully(job, &model, s->evidence);
    pgmb_allowance_spend(job, s->allowance, TICKS_PER_FACTOR * model.n_factors);
    if (!s->count->marginals)
        r.model = pgmb_without_idle_gates(job, &r.model, s->allowance);
    pgmb_formula formula;
    if (pgmb_encode(job, &r.model, false, s->allowance, &formula))
        count_formula(job, s, &r, &formula);
    else
        s->count->lacked_memory = s->allowance->ticks > 0;
}

bool pgmb_count_by_search(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                          pgmb_allowance *allowance, pgmb_count *count)
{
    search s = {model, evidence, allowance, count, .contractor = {.caution = 1}};
    s.contractor.eagerness = count->eagerness > 0 ? count->eagerness : 1;
    count->log_z = -INFINITY;
    count->lacked_memory = false;
    pgmb_status status = pgmb_job_run(job, count_model, &s);
    pgmb_budget_free(s.contractor.budget);
    pgmb_plan_cache_free(s.contractor.plans);
    if (status != PGMB_OK && status != PGMB_TOO_LARGE)
        pgmb_job_unwind(job, status);
    count->lacked_memory |= status == PGMB_TOO_LARGE;
    return status == PGMB_OK && s.is_done;
}

static void read_witness(const pgmb_reduction *r, const pgmb_formula *f, uint32_t *assignment)
{
    const pgmb_literal *of_state = f->of_state;
    for (uint32_t v = 0; v < r->model.n_variables; v++)
        for (uint32_t s = 0; s < r->model.cardinalities[v]; s++, of_state++)
            if (*of_state == PGMB_ALWAYS || f->hints[pgmb_atom(*of_state)] == *of_state)
                assignment[v] = pgmb_states_left(r, v)[s];
}

bool pgmb_find_possible(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                        pgmb_allowance *allowance, uint32_t *assignment)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_reduction r = pgmb_simplify_fully(job, model, evidence);
    pgmb_allowance_spend(job, allowance, TICKS_PER_FACTOR * model->n_factors);
    pgmb_formula formula;
    pgmb_sat sat;
    bool is_found = pgmb_encode(job, &r.model, true, allowance, &formula) &&
                    pgmb_find_witness(&sat, job, &formula, allowance);
    if (is_found)
        read_witness(&r, &formula, assignment);
    pgmb_job_rewind(job, mark);
    return is_found;
}
