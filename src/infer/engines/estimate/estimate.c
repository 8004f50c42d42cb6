#include "infer/engines/estimate/estimate.h"

#include "base/sum.h"
#include "infer/bounds/meanfield.h"
#include "infer/engines/bp/bethe.h"
#include "infer/engines/count/count.h"
#include "infer/engines/estimate/round.h"
#include "infer/reduce/barren.h"

#include <float.h>
#include <string.h>

/* What belief propagation may take of the allowance: if rounds will follow, and if none can. */
#define BRIEF_PROPAGATION_SHARE 0.03
#define LONG_PROPAGATION_SHARE 0.85
/* What one of its iterations costs, for each edge and for each entry that it reads. */
#define EDGE_TICKS 8.0
#define ENTRY_TICKS 0.4
#define LEAST_MEASURED_TICKS 2e7

/* What the first lower bound may take, likewise. */
#define BRIEF_FIELD_SHARE 0.01
#define LONG_FIELD_SHARE 0.2
/* What windows take of the time for a round; more where that leaves it few samples. */
#define WINDOWS_SHARE 0.1
#define TIGHT_WINDOWS_SHARE 0.4

/* Each round is this many times as long as the one before, and the first is at least this long. */
#define GROWTH 10.0
#define LEAST_FIRST_TICKS 3e8

void pgmb_estimate_clock(pgmb_estimate *e, const pgmb_allowance *allowance, double since)
{
    if (isfinite(allowance->until) && allowance->spent > LEAST_MEASURED_TICKS)
        e->speed = fmin(1, allowance->spent / PGMB_TICKS_PER_SECOND / (pgmb_now() - since));
}

static void take_unsampled(pgmb_estimate *e, double log_z)
{
    memcpy(e->marginals, e->unsampled, e->graph.n_states * sizeof *e->marginals);
    pgmb_best_estimate(e->log_z, log_z);
}

static void propagate(pgmb_job *job, pgmb_estimate *e, pgmb_allowance *allowance)
{
    const pgmb_log_graph *graph = &e->graph;
    double ticks =
        EDGE_TICKS * graph->first_edges[graph->n_joint] + ENTRY_TICKS * graph->sweep_work;
    double started = pgmb_now();
    pgmb_job_pace(job, allowance->until - started);
    pgmb_propagation p = pgmb_propagate(job, graph, false, allowance->ticks / ticks);
    pgmb_job_pace(job, INFINITY);
    pgmb_allowance_spend(job, allowance, ticks * job->effort.iterations);
    pgmb_estimate_clock(e, allowance, started);

    e->bethe = pgmb_bethe_log_z(job, &p);
    e->unsampled = p.probabilities;
    e->unsampled_log_z = p.has_converged ? e->bethe : NAN;
    e->windows = (pgmb_windows){p, .marginals = e->unsampled};
    take_unsampled(e, e->bethe);
}

static void correct_propagation(pgmb_job *job, pgmb_estimate *e, pgmb_allowance allowance)
{
    if (!e->windows.propagation.has_converged || pgmb_allowance_left(&allowance) <= 0)
        return;
    pgmb_widen_windows(job, &e->windows, &allowance);
    e->unsampled_log_z = e->bethe + e->windows.correction;
    if (e->sampled_ticks == 0)
        take_unsampled(e, e->unsampled_log_z);
}

/* No entry of a joint table is above 1, so without them Z could only be larger. */
static double bound_by_unaries(const pgmb_log_graph *graph)
{
    pgmb_sum total = {0, 0};
    for (uint32_t v = 0; v < graph->model.n_variables; v++) {
        double sum = 0;
        for (size_t i = graph->state_offsets[v]; i < graph->state_offsets[v + 1]; i++)
            sum += exp(graph->unary[i]);
        pgmb_sum_add(&total, log(sum));
    }
    double sums = pgmb_sum_value(total);
    double size = (double)graph->n_states + sums + fabs(graph->log_constant);
    return graph->log_constant + sums + PGMB_ROUNDING * size + graph->log_rounding;
}

/* Improves a field, and keeps it if it is the best so far. */
static void offer_field(pgmb_job *job, pgmb_estimate *e, double *field, pgmb_allowance *allowance)
{
    double bound = pgmb_mean_field(job, &e->graph, allowance, field);
    if (!(bound > e->field_bound))
        return;
    memcpy(e->field, field, e->graph.n_states * sizeof *field);
    e->field_bound = bound;
    pgmb_best_bound(e->log_z, bound, INFINITY);
}

void pgmb_estimate_bound_from(pgmb_job *job, pgmb_estimate *e, const uint32_t *assignment,
                              pgmb_allowance *allowance)
{
    double *field = PGMB_ZEROED(job, double, e->graph.n_states);
    for (uint32_t v = 0; v < e->graph.model.n_variables; v++)
        field[e->graph.state_offsets[v] + assignment[v]] = 1;
    offer_field(job, e, field, allowance);
}

pgmb_estimate *pgmb_estimate_new(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                                 pgmb_allowance *allowance)
{
    pgmb_estimate *e = PGMB_SCRATCH(job, pgmb_estimate, 1);
    pgmb_log_graph graph = pgmb_log_graph_of(job, pgmb_simplify_fully(job, model, evidence));
    *e = (pgmb_estimate){.graph = graph,
                         .log_z = pgmb_best_new(job, 0),
                         .marginals = PGMB_SCRATCH(job, double, graph.n_states),
                         .random = pgmb_random_stream(job->request->seed, 0),
                         .speed = 1,
                         .log_z_error = NAN,
                         .marginal_error = NAN,
                         .is_impossible = PGMB_ZEROED(job, bool, graph.n_states),
                         .field = PGMB_SCRATCH(job, double, graph.n_states),
                         .field_bound = -INFINITY,
                         .ordering = {PGMB_SCRATCH(job, uint32_t, graph.model.n_variables), NAN}};
    double left = pgmb_allowance_left(allowance);
    pgmb_allowance share = pgmb_allowance_share(allowance, LONG_PROPAGATION_SHARE);
    if (left >= pgmb_round_least_ticks(job, &graph))
        share.ticks = BRIEF_PROPAGATION_SHARE * left;
    propagate(job, e, &share);
    double upper = bound_by_unaries(&graph);
    pgmb_best_bound(e->log_z, -INFINITY, pgmb_is_bayesian(job, model) ? fmin(upper, 0) : upper);
    return e;
}

typedef struct improving {
    pgmb_estimate *estimate;
    pgmb_allowance *allowance;
} improving;

static void bound_from_marginals(pgmb_job *job, void *context)
{
    const improving *i = context;
    size_t n_states = i->estimate->graph.n_states;
    double *field = PGMB_SCRATCH(job, double, n_states);
    memcpy(field, i->estimate->marginals, n_states * sizeof *field);
    offer_field(job, i->estimate, field, i->allowance);
}

/* Where zeros are in the way, it takes a search to find any assignment to start a field from. */
static void bound_by_search(pgmb_job *job, void *context)
{
    const improving *i = context;
    const pgmb_model *model = &i->estimate->graph.model;
    uint32_t *assignment = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    if (pgmb_find_possible(job, model, (pgmb_evidence){0}, i->allowance, assignment))
        pgmb_estimate_bound_from(job, i->estimate, assignment, i->allowance);
}

static void run_round(pgmb_job *job, void *context)
{
    const improving *i = context;
    pgmb_run_round(job, i->estimate, i->allowance);
}

/* The body aims for its share, and is cut short only when the whole allowance's time is up. */
static void run_within(pgmb_job *job, pgmb_job_body *body, pgmb_estimate *e, pgmb_allowance share)
{
    pgmb_allowance_run(job, share.parent, body, &(improving){e, &share});
}

void pgmb_estimate_improve(pgmb_job *job, pgmb_estimate *e, pgmb_allowance *allowance)
{
    double least = pgmb_round_least_ticks(job, &e->graph) / e->speed;
    bool has_rounds = pgmb_allowance_left(allowance) >= least;
    if (e->field_bound == -INFINITY)
        run_within(
            job, bound_from_marginals, e,
            pgmb_allowance_share(allowance, has_rounds ? BRIEF_FIELD_SHARE : LONG_FIELD_SHARE));
    if (e->field_bound == -INFINITY)
        run_within(job, bound_by_search, e, pgmb_allowance_share(allowance, LONG_FIELD_SHARE));
    if (!has_rounds) {
        correct_propagation(job, e, pgmb_allowance_share(allowance, 1));
        return;
    }
    double share = 1;
    double shortest = fmax(LEAST_FIRST_TICKS, GROWTH * fmax(least, e->sampled_ticks));
    while (share / GROWTH * pgmb_allowance_left(allowance) >= shortest)
        share /= GROWTH;
    for (; share < GROWTH / 2 && isfinite(e->sampled_ticks); share *= GROWTH) {
        pgmb_allowance turn = pgmb_allowance_share(allowance, fmin(share, 1));
        bool is_tight = pgmb_allowance_left(&turn) < GROWTH * least;
        correct_propagation(
            job, e, pgmb_allowance_share(&turn, is_tight ? TIGHT_WINDOWS_SHARE : WINDOWS_SHARE));
        run_within(job, run_round, e, pgmb_allowance_share(&turn, 1));
    }
}

/* Every other state keeps some weight, so that each variable has a total to divide by. */
static void remove_impossible(const pgmb_estimate *e, double *marginals)
{
    const pgmb_log_graph *graph = &e->graph;
    for (uint32_t v = 0; v < graph->model.n_variables; v++) {
        size_t first = graph->state_offsets[v];
        uint32_t cardinality = graph->model.cardinalities[v];
        for (size_t i = first; i < first + cardinality; i++)
            marginals[i] = e->is_impossible[i] ? 0 : fmax(e->marginals[i], DBL_MIN);
        pgmb_normalise(marginals + first, cardinality);
    }
}

void pgmb_estimate_answer(pgmb_job *job, const pgmb_estimate *e, pgmb_answer *answer)
{
    answer->status = PGMB_APPROXIMATE;
    job->was_late = false; /* using all of the time is no news */
    answer->log_z = pgmb_real_of(e->log_z->value);
    answer->log_z_lower = pgmb_real_of(e->log_z->lower);
    answer->log_z_upper = pgmb_real_of(e->log_z->upper);
    answer->log_z_std_error = pgmb_real_unless_nan(e->log_z_error);
    answer->trace = pgmb_best_trace(job, e->log_z);
    if (job->request->tasks & PGMB_TASK_MAR) {
        double *marginals = PGMB_SCRATCH(job, double, e->graph.n_states);
        remove_impossible(e, marginals);
        answer->marginals = pgmb_lift_values(job, &e->graph, marginals, 1, 0);
        answer->marginal_std_error = pgmb_real_unless_nan(e->marginal_error);
    }
    if (isnan(e->log_z_error))
        answer->message = "the estimate's error is unknown, and only the bounds are certain";
    else if (e->is_erratic)
        answer->message = "the samples disagree widely, so the estimate may be far outside its "
                          "standard error, and only the bounds are certain";
}
