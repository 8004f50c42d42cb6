#include "infer/engines/estimate/round.h"

#include "infer/bounds/meanfield.h"
#include "infer/bounds/passes.h"
#include "infer/engines/estimate/monte_carlo.h"
#include "infer/engines/estimate/regions.h"
#include "infer/engines/search/incumbent.h"
#include "infer/plan/order.h"

#include <string.h>

/* The entries of all mini-buckets in a round of a second, and at most. They grow more slowly than
 * the time, as larger tables are dearer both to fill and to sample from. */
#define WORK_IN_A_SECOND 5e6
#define WORK_EXPONENT 0.6
#define MOST_WORK 0x1p30
/* A sweep leaves nearly every variable to be sampled, so its bound must be this much better. */
#define SWEEP_HANDICAP 15.0

/* Each step's share of what the earlier ones have left. */
#define ANNEALING_SHARE 0.04
#define LOWER_BOUND_SHARE 0.02
#define TIGHTENING_SHARE 0.04
#define PILOT_SHARE 0.05
#define REGIONS_SHARE 0.08

/* Mini-buckets count as independent if the weights spread by less than this at each split, and
 * otherwise as half way to that. */
#define WEAK_SPREAD 0.02
#define PARTIAL_INDEPENDENCE 0.5
/* One set of marginals is clearly further from a sample than another at this ratio. */
#define CLEAR_RATIO 1.15
/* Annealing is tried if the pilot's weights spread by this much, and it can afford short enough
 * strides. The replicates are then smaller, to leave enough of them for the winner. */
#define LEAST_SPREAD_TO_RACE 10.0
#define LONGEST_STRIDE 1.5
#define RACING_SHARE 0.75
#define RACING_REPLICATES 3

/* What a round costs at the least, for each table and for each of their entries, and the memory
 * that it takes for each edge and variable. */
#define LEAST_TABLE_TICKS 1.5e4
#define LEAST_ENTRY_TICKS 100.0
#define EDGE_BYTES 200.0
/* What planning mini-buckets costs, for each table. */
#define PLANNING_TICKS 1000.0

typedef struct round_state {
    pgmb_estimate *estimate;
    pgmb_allowance *allowance;
    double ticks; /* that it can expect to get through */
    double started;
    pgmb_buckets buckets;
    pgmb_monte_carlo *sampler;
} round_state;

static double room_for_tables(const pgmb_job *job, const pgmb_log_graph *graph)
{
    double n_edges = (double)graph->first_edges[graph->n_joint] + graph->model.n_variables;
    return (double)job->request->memory_bytes - graph->bytes - EDGE_BYTES * n_edges;
}

double pgmb_round_least_ticks(const pgmb_job *job, const pgmb_log_graph *graph)
{
    if (graph->n_joint == 0 ||
        room_for_tables(job, graph) < PGMB_SUM_ENTRY_BYTES * graph->sweep_work)
        return INFINITY;
    return LEAST_TABLE_TICKS * graph->model.n_factors + LEAST_ENTRY_TICKS * graph->sweep_work;
}

/* The messages take at most half of the room, as they have at most half of the entries. */
static pgmb_buckets plan_buckets(pgmb_job *job, const round_state *r, const uint32_t *order)
{
    const pgmb_log_graph *graph = &r->estimate->graph;
    double seconds = fmax(r->ticks, 0) / PGMB_TICKS_PER_SECOND;
    double work = WORK_IN_A_SECOND * fmin(seconds, pow(seconds, WORK_EXPONENT));
    work = fmin(work, room_for_tables(job, graph) / PGMB_SUM_ENTRY_BYTES);
    pgmb_allowance_spend(job, r->allowance, PLANNING_TICKS * graph->model.n_factors);
    return pgmb_plan_buckets(job, graph, order, fmin(work, MOST_WORK), PGMB_SUM_ENTRY_BYTES);
}

/* Returns the bound of one forward pass. */
static double try_buckets(pgmb_job *job, const round_state *r, const pgmb_buckets *buckets)
{
    pgmb_lay_out_buckets(job, buckets, false, 0);
    double bound = pgmb_pass_forwards(job, buckets);
    pgmb_job_give_block(job);
    pgmb_best_bound(r->estimate->log_z, -INFINITY, bound);
    pgmb_allowance_spend(job, r->allowance, pgmb_pass_ticks(buckets) / 2);
    return bound;
}

static void find_first_order(pgmb_job *job, pgmb_estimate *e)
{
    pgmb_ordering greedy = pgmb_ordering_of(job, &e->graph);
    pgmb_order_depth_first(job, &e->graph, greedy.order);
    memcpy(e->ordering.order, greedy.order, e->graph.model.n_variables * sizeof *greedy.order);
    e->ordering.log2_largest = greedy.log2_largest;
}

static const uint32_t *annealed_order(pgmb_job *job, const round_state *r)
{
    pgmb_estimate *e = r->estimate;
    size_t n = e->graph.model.n_variables;
    uint32_t *order = memcpy(PGMB_SCRATCH(job, uint32_t, n), e->ordering.order, n * sizeof *order);
    double ticks = ANNEALING_SHARE * r->ticks;
    pgmb_anneal_order(job, &e->graph, ticks, &e->random, order);
    pgmb_allowance_spend(job, r->allowance, ticks);
    return order;
}

/* Of the best order so far and some others, the one with the least bound also makes the best
 * proposal. A sweep is worth a pass only if it splits fewest buckets. */
static pgmb_buckets choose_buckets(pgmb_job *job, const round_state *r)
{
    pgmb_estimate *e = r->estimate;
    if (isnan(e->ordering.log2_largest))
        find_first_order(job, e);
    pgmb_buckets best = plan_buckets(job, r, e->ordering.order);
    if (!best.is_split || e->ordering.log2_largest > PGMB_HOPELESS_BITS)
        return best;
    pgmb_buckets plans[3] = {best};
    plans[1] = plan_buckets(job, r, annealed_order(job, r));
    plans[2] = plan_buckets(job, r, e->graph.order); /* one front, which suits a lattice */
    size_t least_splits = PGMB_MIN(best.n_splits, plans[1].n_splits);
    double least_bound = INFINITY;
    for (const pgmb_buckets *plan = plans; plan < plans + PGMB_COUNT(plans); plan++) {
        bool is_sweep = plan->order == e->graph.order;
        if (is_sweep && plan->n_splits >= least_splits)
            continue;
        double bound = try_buckets(job, r, plan) + (is_sweep ? SWEEP_HANDICAP : 0);
        if (bound < least_bound)
            best = *plan;
        least_bound = fmin(least_bound, bound);
    }
    if (best.order != e->graph.order)
        memmove(e->ordering.order, best.order, e->graph.model.n_variables * sizeof *best.order);
    return best;
}

/* Without the variables whose buckets are split, the rest is no wider than the mini-buckets. */
static void bound_by_cutting(pgmb_job *job, void *context)
{
    const round_state *r = context;
    pgmb_estimate *e = r->estimate;
    bool *is_cut = PGMB_SCRATCH(job, bool, e->graph.model.n_variables);
    for (uint32_t v = 0; v < e->graph.model.n_variables; v++)
        is_cut[v] = r->buckets.of_variable[v].n_parts > 1;
    pgmb_best_bound(e->log_z, pgmb_cut_mean_field(job, &e->graph, is_cut, e->field), INFINITY);
}

/* A field from the marginals fails on zeros, and stalls between modes. One from the assignment that
 * the mini-buckets prefer does neither. Returns whether that has no zero. */
static bool bound_by_decoding(pgmb_job *job, const round_state *r)
{
    pgmb_estimate *e = r->estimate;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_allowance share = pgmb_allowance_share(r->allowance, LOWER_BOUND_SHARE);
    pgmb_incumbent found = pgmb_incumbent_of(job, &e->graph);
    pgmb_decode(job, &e->graph, pgmb_bucket_guide(job, &r->buckets), &found);
    if (found.log_value > -INFINITY)
        pgmb_estimate_bound_from(job, e, found.assignment, &share);
    pgmb_job_rewind(job, mark);
    return found.log_value > -INFINITY;
}

/* For where that assignment has a zero. The search takes the job's block from the mini-buckets. */
static void bound_by_searching(pgmb_job *job, pgmb_estimate *e, pgmb_allowance *allowance)
{
    pgmb_allowance half = pgmb_allowance_share(allowance, 0.5);
    pgmb_incumbent found = pgmb_incumbent_of(job, &e->graph);
    pgmb_improve_incumbent(job, &e->graph, &half, &found);
    if (found.log_value > -INFINITY)
        pgmb_estimate_bound_from(job, e, found.assignment, allowance);
}

/* What has no weight in the relaxed model has none in the true one. */
static void rule_out(pgmb_estimate *e, const double *relaxed)
{
    for (size_t i = 0; i < e->graph.n_states; i++)
        e->is_impossible[i] |= relaxed[i] == 0;
}

/* Samples replace those of an earlier run once more effort has gone into them. */
static void publish(void *context, const pgmb_pool *pool)
{
    pgmb_estimate *e = context;
    if (pool->n_alive == 0 || pool->ticks < e->sampled_ticks ||
        (pool->n_alive == 1 && !isnan(e->log_z_error)))
        return;
    e->sampled_ticks = pool->ticks;
    e->log_z_error = pgmb_pool_log_z_error(pool);
    e->is_erratic = pgmb_pool_is_erratic(pool);
    if (pool->marginals)
        e->marginal_error = pgmb_pool_blend(pool, e->unsampled, e->marginals);
    pgmb_best_estimate(e->log_z, pgmb_pool_blend_log_z(pool, e->unsampled_log_z));
}

/* Keeps marginals that are clearly nearer to the sample than the best so far. */
static void offer_unsampled(pgmb_estimate *e, const pgmb_pool *pilot, const double *marginals)
{
    if (CLEAR_RATIO * pgmb_pool_distance(pilot, marginals) <
        pgmb_pool_distance(pilot, e->unsampled))
        memcpy(e->unsampled, marginals, e->graph.n_states * sizeof *marginals);
}

/* An erratic pilot cannot show a minor mode, and its own errors would pass for one. */
static double misfit(const pgmb_pool *pilot, const double *marginals)
{
    return pgmb_pool_is_erratic(pilot) ? pgmb_pool_distance(pilot, marginals)
                                       : sqrt(pgmb_pool_surprise(pilot, marginals));
}

/* Regions make a better proposal than the bound does, unless they settle on one of several modes.
 * Particles drawn from them would not show that, but a pilot that is drawn from the bound does. */
static void try_regions(pgmb_job *job, const round_state *r, const pgmb_pool *pilot,
                        double *marginals)
{
    pgmb_estimate *e = r->estimate;
    offer_unsampled(e, pilot, marginals);
    double misfit_of_bound = misfit(pilot, marginals);
    bool is_weak = pilot->spread < WEAK_SPREAD * (double)r->buckets.n_splits;
    pgmb_regions regions =
        pgmb_regions_of(job, &r->buckets, marginals, is_weak ? 1 : PARTIAL_INDEPENDENCE);
    pgmb_allowance share = pgmb_allowance_share(r->allowance, REGIONS_SHARE);
    pgmb_regions_propagate(job, &regions, &share, marginals);
    offer_unsampled(e, pilot, marginals);
    if (misfit(pilot, marginals) <= CLEAR_RATIO * misfit_of_bound)
        return;
    pgmb_regions_undo(job, &regions);
    pgmb_allowance_spend(job, r->allowance, pgmb_pass_ticks(&r->buckets) / 2);
}

static pgmb_series series_for(pgmb_job *job, const round_state *r, pgmb_method method, double share,
                              bool wants_marginals)
{
    pgmb_estimate *e = r->estimate;
    pgmb_estimate_clock(e, r->allowance, r->started);
    double ticks = share * e->speed * pgmb_allowance_left(r->allowance);
    pgmb_series series = pgmb_series_of(job, r->sampler, method, ticks, wants_marginals,
                                        pgmb_random_bits(&e->random));
    series.watcher = publish;
    series.context = e;
    return series;
}

/* Runs a few replicates of each of two series, and returns the better one. */
static pgmb_series race(pgmb_job *job, const round_state *r, pgmb_series usual, pgmb_series rival)
{
    usual.most_replicates = rival.most_replicates = RACING_REPLICATES;
    rival.watcher = NULL;
    pgmb_monte_carlo_run(job, r->sampler, &usual, r->allowance);
    pgmb_monte_carlo_run(job, r->sampler, &rival, r->allowance);
    pgmb_series winner =
        pgmb_pool_merit(&rival.pool) > pgmb_pool_merit(&usual.pool) ? rival : usual;
    winner.most_replicates = SIZE_MAX;
    winner.watcher = publish;
    winner.pool.ticks = usual.pool.ticks + rival.pool.ticks;
    publish(r->estimate, &winner.pool);
    return winner;
}

static void sample(pgmb_job *job, const round_state *r, double *marginals)
{
    pgmb_series pilot = series_for(job, r, PGMB_SEQUENTIAL, PILOT_SHARE, true);
    pgmb_allowance share = pgmb_allowance_share(r->allowance, PILOT_SHARE);
    pgmb_monte_carlo_run(job, r->sampler, &pilot, &share);
    if (pilot.pool.n_alive > 0)
        try_regions(job, r, &pilot.pool, marginals);

    bool wants_marginals = job->request->tasks & PGMB_TASK_MAR;
    pgmb_series series = series_for(job, r, PGMB_SEQUENTIAL, 1, wants_marginals);
    if (pilot.pool.spread > LEAST_SPREAD_TO_RACE) {
        pgmb_series rival = series_for(job, r, PGMB_ANNEALING, RACING_SHARE, wants_marginals);
        if (rival.stride < LONGEST_STRIDE)
            series = race(
                job, r, series_for(job, r, PGMB_SEQUENTIAL, RACING_SHARE, wants_marginals), rival);
    }
    share = pgmb_allowance_share(r->allowance, 1 - LOWER_BOUND_SHARE);
    pgmb_monte_carlo_run(job, r->sampler, &series, &share);
}

/* With no bucket split, this was elimination, and only its rounding keeps it from being exact. */
static void take_unsplit(pgmb_estimate *e, double bound, const double *marginals)
{
    memcpy(e->marginals, marginals, e->graph.n_states * sizeof *marginals);
    pgmb_best_estimate(e->log_z, bound);
    e->sampled_ticks = INFINITY;
    e->log_z_error = e->marginal_error = 0;
    e->is_erratic = false;
}

void pgmb_run_round(pgmb_job *job, pgmb_estimate *e, pgmb_allowance *allowance)
{
    round_state r = {e, allowance, e->speed * pgmb_allowance_left(allowance),
                     .started = pgmb_now()};
    r.buckets = choose_buckets(job, &r);
    r.sampler = pgmb_monte_carlo_new(job, &r.buckets, r.ticks);
    double *marginals = PGMB_SCRATCH(job, double, e->graph.n_states);
    pgmb_allowance share = pgmb_allowance_share(allowance, TIGHTENING_SHARE);
    double bound = pgmb_tighten_buckets(job, &r.buckets, &share, marginals);
    pgmb_best_bound(e->log_z, -INFINITY, bound);
    rule_out(e, marginals);
    bool is_decoded = bound_by_decoding(job, &r);
    if (!r.buckets.is_split)
        take_unsplit(e, bound, marginals);
    if (r.sampler)
        sample(job, &r, marginals);
    pgmb_job_give_block(job);
    /* The last replicate has overdrawn a counted allowance, so this has a small one of its own. */
    pgmb_allowance last = {LOWER_BOUND_SHARE * r.ticks, allowance->until, .parent = allowance};
    if (!is_decoded && e->field_bound == -INFINITY)
        bound_by_searching(job, e, &last);
    else if (e->field_bound > -INFINITY)
        pgmb_allowance_try(job, &last, bound_by_cutting, &r);
}
