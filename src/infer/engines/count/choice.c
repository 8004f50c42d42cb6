/* Choosing between contraction and search. */
#include "infer/contract/exact.h"
#include "infer/core/indexing.h"
#include "infer/engines/count/count.h"

#include <math.h>

/* Of the time that contraction is expected to take. Search mostly wins on a model that is little
 * but constraints, and mostly loses on others, whose plans also gain more from annealing. */
static const double SHARE_FOR_CONSTRAINTS = 0.5;
static const double SHARE_FOR_OTHERS = 0.2;
static const double MOSTLY = 0.9;
/* With less, a search would hardly get beyond reading the model. */
static const double LEAST_TICKS_PER_FACTOR = 2000;
static const double LEAST_TICKS = 1e7;

typedef struct contest {
    const pgmb_model *model;
    pgmb_evidence evidence;
    pgmb_count count;
    double tried; /* the largest allowance that search has had */
    double spent; /* ticks, by the last search */
    bool is_counted;
    bool ran_out; /* of that allowance, rather than giving up */
} contest;

static void search_for(pgmb_job *job, contest *c, double ticks)
{
    pgmb_allowance allowance = pgmb_allowance_for_proof(job);
    allowance.ticks = fmin(allowance.ticks, ticks);
    if (allowance.ticks <= c->tried)
        return;
    c->tried = allowance.ticks;
    c->is_counted = pgmb_count_by_search(job, c->model, c->evidence, &allowance, &c->count);
    c->ran_out = allowance.ticks <= 0;
    c->spent = allowance.spent;
}

/* Whether it has a zero, and one other value. */
static bool is_constraint(const pgmb_factor *factor)
{
    double zero = factor->is_log ? -INFINITY : 0;
    double largest = pgmb_largest(factor->table, factor->n_entries);
    bool has_zero = false;
    for (size_t i = 0; i < factor->n_entries; i++) {
        if (factor->table[i] != zero && factor->table[i] != largest)
            return false;
        has_zero |= factor->table[i] == zero;
    }
    return has_zero;
}

bool pgmb_is_mostly_constraints(const pgmb_model *model)
{
    double n_joining = 0;
    double n_constraints = 0;
    for (const pgmb_factor *f = model->factors; f < model->factors + model->n_factors; f++) {
        n_joining += f->arity > 1;
        n_constraints += f->arity > 1 && is_constraint(f);
    }
    return n_constraints >= MOSTLY * n_joining;
}

static void compete(pgmb_job *job, void *context, pgmb_outlook outlook)
{
    contest *c = context;
    double least = LEAST_TICKS + LEAST_TICKS_PER_FACTOR * c->model->n_factors;
    double ticks =
        SHARE_FOR_CONSTRAINTS * fmax(outlook.likely, outlook.feared) / PGMB_WORK_PER_TICK;
    if (ticks >= least && !pgmb_is_mostly_constraints(c->model))
        ticks = SHARE_FOR_OTHERS * outlook.likely / PGMB_WORK_PER_TICK;
    if (ticks < least)
        return;
    job->rival = NULL;
    search_for(job, c, ticks);
    if (c->is_counted)
        pgmb_job_unwind(job, PGMB_TOO_LARGE);
    job->rival = compete;
}

static void contract(pgmb_job *job, void *context)
{
    contest *c = context;
    c->count.log_z = c->count.marginals
                         ? pgmb_exact_marginals(job, c->model, c->evidence, c->count.marginals)
                         : pgmb_exact_log_z(job, c->model, c->evidence);
}

/* The limit that is worth raising for a search that did not finish. */
static pgmb_limit limit_of_search(const contest *c)
{
    if (c->count.lacked_memory)
        return PGMB_LIMIT_MEMORY;
    return c->ran_out ? PGMB_LIMIT_WORK : PGMB_LIMIT_NONE;
}

double pgmb_contract_or_count(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                              double *marginals)
{
    contest c = {model, evidence, .count = {.marginals = marginals}};
    job->rival = compete;
    job->rival_context = &c;
    pgmb_status status = pgmb_job_run(job, contract, &c);
    job->rival = NULL;
    pgmb_limit limit = job->limit;
    pgmb_error refusal = job->error;
    if (status == PGMB_TOO_LARGE && !c.is_counted)
        search_for(job, &c, INFINITY);
    if (c.is_counted) {
        job->effort.work = c.spent * PGMB_WORK_PER_TICK;
        job->effort.memory_bytes = job->effort.width = 0;
    } else if (status != PGMB_OK) {
        job->limit = limit == PGMB_LIMIT_NONE ? limit_of_search(&c) : limit;
        job->error = refusal;
        if (status == PGMB_TOO_LARGE)
            pgmb_error_format(&job->error, NULL, 0, "%s, and a search did not finish",
                              refusal.message);
        pgmb_job_unwind(job, status);
    }
    return c.count.log_z;
}
