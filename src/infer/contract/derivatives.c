/* Derivatives of log Z by the tables, summed over many cases. */
#include "infer/contract/exact.h"
#include "infer/contract/forest/forest.h"
#include "infer/contract/many_cases.h"
#include "infer/core/indexing.h"

typedef struct single {
    const pgmb_model *model;
    pgmb_evidence evidence;
    double weight;
    double *log_z;
    double *derivatives;
} single;

/* Floors are vouched for in beliefs, and a derivative by a value is a belief over that value. */
static bool floors_spare_derivatives(const pgmb_model *model, const pgmb_evaluation *e)
{
    double least = 1;
    for (const pgmb_factor *f = model->factors; f < model->factors + model->n_factors; f++) {
        if (!f->is_log)
            least = fmin(least, pgmb_least(f->table, f->n_entries));
    }
    pgmb_wide harmless = pgmb_wide_multiply(e->total, pgmb_wide_of(least, -PGMB_TRUSTED_BITS));
    return pgmb_wide_less(e->noise, harmless);
}

static pgmb_evaluation evaluate_adjoints(pgmb_job *job, const pgmb_model *model)
{
    pgmb_planned_model problem = pgmb_plan_model(job, model, PGMB_GOAL_ADJOINTS);
    pgmb_evaluation e;
    if (pgmb_try_evaluate(job, &problem, PGMB_STRICT, &e)) {
        pgmb_check_total(job, e.total);
        return e;
    }
    pgmb_arena_mark mark = pgmb_job_mark(job);
    e = pgmb_evaluate(job, &problem, PGMB_FLOORED);
    if (e.arithmetic != PGMB_FLOORED || floors_spare_derivatives(model, &e))
        return e;
    pgmb_job_rewind(job, mark);
    return pgmb_evaluate(job, &problem, PGMB_WIDE);
}

static void differentiate_case(pgmb_job *job, void *context)
{
    const single *s = context;
    pgmb_job_poll(job);
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_forest forest;
    if (pgmb_forest_climb(job, s->model, s->evidence, PGMB_SUM_PRODUCT, &forest) &&
        pgmb_forest_derivatives(&forest, s->weight, s->derivatives)) {
        *s->log_z = forest.log_total;
        return;
    }
    pgmb_job_rewind(job, mark);
    pgmb_reduction r =
        pgmb_simplify(job, s->model, (pgmb_simplification){s->evidence, .keeps_states = true});
    pgmb_evaluation e = evaluate_adjoints(job, &r.model);
    *s->log_z = pgmb_wide_log(e.total) + r.log_offset;
    if (e.total.mantissa != 0 && s->weight != 0)
        pgmb_read_out_derivatives(job, &r, &e, s->weight, s->derivatives);
}

static void differentiate_alone(pgmb_job *job, single s)
{
    pgmb_status status = pgmb_job_run(job, differentiate_case, &s);
    if (status == PGMB_IMPOSSIBLE)
        *s.log_z = -INFINITY;
    else if (status != PGMB_OK)
        pgmb_job_unwind(job, status);
}

/* Lanes fold weight / Z into a table of logs. It must be positive, and its log must keep its
 * digits. */
static bool fits_a_lane(const pgmb_many_cases *many, double weight, double log_z)
{
    return weight >= 0 && !pgmb_many_cases_is_remote(many, log_z);
}

/* With the case's table set to weight / Z, the total is the sum of the weights, and its derivatives
 * are the ones wanted. False, with nothing added, if the cases must go one by one. */
static bool differentiate_together(pgmb_job *job, pgmb_many_cases *many, const double *weights,
                                   double *log_z, double *derivatives)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_evaluation e;
    if (!pgmb_many_cases_evaluate(job, many, PGMB_STRICT, pgmb_many_cases_case_factor(many), &e))
        return false;
    double total_weight = 0;
    for (size_t lane = 0; lane < many->n_cases; lane++) {
        double log_total = pgmb_wide_log(pgmb_many_cases_total(many, &e, lane));
        log_z[lane] = log_total + many->reduction.log_offset;
        bool counts = log_total > -INFINITY && fits_a_lane(many, weights[lane], log_z[lane]);
        many->case_logs[lane] = counts ? log(weights[lane]) - log_total : -INFINITY;
        total_weight += counts ? weights[lane] : 0;
    }
    pgmb_job_rewind(job, mark);
    if (total_weight == 0)
        return true;
    if (!pgmb_many_cases_evaluate(job, many, PGMB_STRICT, 0, &e))
        return false;
    pgmb_read_out_derivatives(job, &many->reduction, &e, total_weight, derivatives);
    pgmb_job_rewind(job, mark);
    return true;
}

void pgmb_exact_derivatives(pgmb_job *job, const pgmb_model *model, const pgmb_evidence *cases,
                            const double *weights, size_t n_cases, double *log_z,
                            double *derivatives)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_many_cases many;
    bool has_lanes = pgmb_many_cases_open(job, model, n_cases, true, &many);
    size_t n_done = 0;
    while (has_lanes && n_done < n_cases) {
        pgmb_many_cases_load(&many, cases + n_done, n_cases - n_done);
        has_lanes =
            differentiate_together(job, &many, weights + n_done, log_z + n_done, derivatives);
        n_done += has_lanes ? many.n_cases : 0;
    }
    pgmb_job_rewind(job, mark);
    for (size_t i = 0; i < n_cases; i++) {
        if (i >= n_done || !fits_a_lane(&many, weights[i], log_z[i]))
            differentiate_alone(job, (single){model, cases[i], weights[i], &log_z[i], derivatives});
    }
}
