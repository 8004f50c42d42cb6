/* One case at a time: simplify, plan, evaluate, and translate the result back. */
#include "infer/contract/exact.h"

#include "base/array.h"

#include "infer/contract/forest/forest.h"

#include "infer/contract/program/trace.h"
#include "infer/contract/readout.h"
#include "infer/core/attempt.h"
#include "infer/core/indexing.h"
#include "infer/plan/order.h"
#include "infer/reduce/barren.h"
#include "infer/reduce/separation.h"

#include <string.h>

/* For a goal that asks nothing about the factors themselves. */
static pgmb_planned_model plan_reduction(pgmb_job *job, const pgmb_reduction *r, pgmb_goal goal)
{
    return pgmb_plan_model(job, pgmb_separated(job, &r->model), goal);
}

static double log_total(pgmb_job *job, const pgmb_reduction *r, const pgmb_evaluation *e)
{
    if (e->total.mantissa == 0)
        pgmb_fail_impossible(job);
    return pgmb_wide_log(e->total) + r->log_offset;
}

double pgmb_contract_states(pgmb_job *job, const pgmb_reduction *r, pgmb_semiring semiring,
                            double *per_state)
{
    const pgmb_model *model = r->source;
    pgmb_planned_model problem = plan_reduction(job, r, PGMB_GOAL_MARGINALS);
    if (!per_state) {
        pgmb_program_of(job, &problem, sizeof(double));
        return NAN;
    }
    pgmb_evaluation e =
        pgmb_evaluate(job, &problem, semiring == PGMB_MAX_SUM ? PGMB_MAXIMA : PGMB_FLOORED);
    double log_z = log_total(job, r, &e);

    pgmb_evaluation_weigh(&e);
    pgmb_wide *beliefs = PGMB_SCRATCH(job, pgmb_wide, r->state_offsets[model->n_variables]);
    for (uint32_t v = 0; v < model->n_variables; v++) {
        if (r->model.cardinalities[v] > 1)
            pgmb_evaluation_marginal(&e, v, beliefs);
        else
            beliefs[0] = e.total;
        pgmb_read_out(r, &e, v, (pgmb_belief_run){beliefs, 1}, per_state);
    }
    return log_z;
}

bool pgmb_forest_states(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                        pgmb_semiring semiring, double *per_state, double *log_total)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_forest forest;
    bool is_done = per_state && pgmb_forest_climb(job, model, evidence, semiring, &forest) &&
                   pgmb_forest_marginals(&forest, per_state);
    pgmb_job_rewind(job, mark);
    if (is_done)
        *log_total = forest.log_total;
    return is_done;
}

static double solve_states(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                           pgmb_semiring semiring, double *per_state)
{
    double log_z = 0;
    if (pgmb_forest_states(job, model, evidence, semiring, per_state, &log_z))
        return log_z;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_reduction r = pgmb_simplify_fully(job, model, evidence);
    log_z = pgmb_contract_states(job, &r, semiring, per_state);
    pgmb_job_rewind(job, mark);
    return log_z;
}

double pgmb_exact_marginals_at_once(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                                    double *marginals)
{
    return solve_states(job, model, evidence, PGMB_SUM_PRODUCT, marginals);
}

void pgmb_exact_max_marginals(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                              double *max_marginals)
{
    solve_states(job, model, evidence, PGMB_MAX_SUM, max_marginals);
}

static double contract_total(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence)
{
    pgmb_model relevant = pgmb_without_barren(job, model, evidence, (pgmb_indices){0});
    pgmb_reduction r = pgmb_simplify_fully(job, &relevant, evidence);
    pgmb_planned_model problem = plan_reduction(job, &r, PGMB_GOAL_TOTAL);
    pgmb_evaluation e = pgmb_evaluate(job, &problem, PGMB_STRICT);
    return log_total(job, &r, &e);
}

double pgmb_exact_log_z(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_forest forest;
    bool is_done = pgmb_forest_climb(job, model, evidence, PGMB_SUM_PRODUCT, &forest);
    double log_z = is_done ? forest.log_total : contract_total(job, model, evidence);
    pgmb_job_rewind(job, mark);
    return log_z;
}

static void trace_reduction(pgmb_job *job, const pgmb_reduction *r, pgmb_random *random,
                            uint32_t *assignments, size_t count)
{
    size_t n_variables = r->model.n_variables;
    pgmb_planned_model problem = plan_reduction(job, r, PGMB_GOAL_TRACE);
    memset(assignments, -1, count * n_variables * sizeof *assignments);
    if (!pgmb_trace(job, &problem, random, assignments, count))
        pgmb_fail_impossible(job);
    for (size_t i = 0; i < count; i++)
        pgmb_restore_states(r, assignments + i * n_variables);
}

void pgmb_contract_map(pgmb_job *job, const pgmb_reduction *reduction, uint32_t *assignment)
{
    trace_reduction(job, reduction, NULL, assignment, 1);
}

void pgmb_exact_samples(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                        uint64_t stream, size_t count, uint32_t *samples)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_barren barren = pgmb_find_barren(job, model, &evidence, 1, (pgmb_indices){0});
    pgmb_reduction r = pgmb_simplify_fully(job, &barren.rest, evidence);
    pgmb_random random = pgmb_random_stream(job->request->seed, stream);
    trace_reduction(job, &r, &random, samples, count);
    pgmb_draw_barren(job, &barren, &random, samples, count);
    pgmb_job_rewind(job, mark);
}

/* The model with a table of ones over each scope. Such a table's adjoint is its belief. */
static pgmb_model with_probes(pgmb_job *job, const pgmb_model *model, pgmb_index_rows scopes)
{
    const double bytes_per_entry = 2 * sizeof(pgmb_wide);
    pgmb_model probed = {.n_variables = model->n_variables,
                         .n_factors = model->n_factors,
                         .cardinalities = model->cardinalities};
    probed.factors = PGMB_SCRATCH(job, pgmb_factor, model->n_factors + scopes.n_rows);
    for (uint32_t f = 0; f < model->n_factors; f++)
        probed.factors[f] = model->factors[f];
    double total = 0;
    double largest = 1;
    for (size_t i = 0; i < scopes.n_rows; i++) {
        double entries = pgmb_scope_entries(model->cardinalities, pgmb_row(scopes, i));
        total += entries;
        largest = PGMB_MAX(largest, entries);
    }
    pgmb_require_room(job, "the tables asked for", total * bytes_per_entry);
    const double *ones = pgmb_fill(PGMB_SCRATCH(job, double, (size_t)largest), (size_t)largest, 1);
    for (size_t i = 0; i < scopes.n_rows; i++) {
        pgmb_indices scope = pgmb_row(scopes, i);
        probed.factors[probed.n_factors++] = (pgmb_factor){
            scope.values, ones, (size_t)pgmb_scope_entries(model->cardinalities, scope),
            .arity = (uint32_t)scope.count};
    }
    return probed;
}

static double belief_of(const pgmb_evaluation *e, pgmb_wide adjoint, pgmb_belief_kind kind)
{
    if (kind != PGMB_PROBABILITIES)
        return pgmb_wide_log(pgmb_wide_divide(adjoint, e->total));
    return pgmb_wide_less(e->noise, adjoint) ? pgmb_wide_ratio(adjoint, e->total) : 0;
}

double pgmb_exact_beliefs(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                          pgmb_belief_kind kind, pgmb_index_rows scopes, double *beliefs)
{
    static const pgmb_arithmetic ARITHMETICS[] = {[PGMB_PROBABILITIES] = PGMB_FLOORED,
                                                  [PGMB_LOG_SUMS] = PGMB_STRICT,
                                                  [PGMB_LOG_MAXIMA] = PGMB_MAXIMA};
    pgmb_arena_mark start = pgmb_job_mark(job);
    pgmb_model probed = with_probes(job, model, scopes);
    pgmb_reduction r = pgmb_simplify(
        job, &probed, (pgmb_simplification){evidence, .first_whole = model->n_factors});
    pgmb_planned_model problem = pgmb_plan_model(job, &r.model, PGMB_GOAL_ADJOINTS);
    problem.first_wanted = model->n_factors;
    pgmb_evaluation e = pgmb_evaluate(job, &problem, ARITHMETICS[kind]);
    double log_z = log_total(job, &r, &e);
    pgmb_arena_mark mark = pgmb_job_mark(job);
    for (uint32_t f = model->n_factors; f < probed.n_factors; f++) {
        size_t *entries = PGMB_SCRATCH(job, size_t, r.model.factors[f].n_entries);
        size_t count = pgmb_entries_left(&r, &probed.factors[f], entries);
        pgmb_fill(beliefs, probed.factors[f].n_entries, kind == PGMB_PROBABILITIES ? 0 : -INFINITY);
        for (size_t i = 0; i < count; i++)
            beliefs[entries[i]] = belief_of(&e, e.adjoints[e.offsets[f] + i], kind);
        beliefs += probed.factors[f].n_entries;
        pgmb_job_rewind(job, mark);
    }
    pgmb_job_rewind(job, start);
    return log_z;
}

typedef struct ordering {
    const pgmb_model *model;
    uint32_t *order;
} ordering;

static void order_by_search(pgmb_job *job, void *context)
{
    const ordering *o = context;
    pgmb_plan plan = pgmb_plan_of(job, o->model, 1); /* with under two factors, all is peeled */
    pgmb_shapes shapes = pgmb_shapes_of(job, o->model, plan.tree, o->model->cardinalities, NULL);
    pgmb_shapes_order(job, o->model, &shapes, o->order);
}

void pgmb_exact_order(pgmb_job *job, const pgmb_model *model, uint32_t *order)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_effort effort = job->effort;
    uint32_t n_peeled = pgmb_peel(job, model, order).n_peeled;
    ordering o = {model, order};
    if (n_peeled < model->n_variables && !pgmb_try_within_limits(job, order_by_search, &o)) {
        pgmb_quick_order(job, model, order);
        job->effort = effort;
    }
    pgmb_job_rewind(job, mark);
}
