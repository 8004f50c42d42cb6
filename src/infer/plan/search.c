/* The search for a plan: greedy orders and sweeps, then annealing, then slicing.
 *
 * Effort is counted, never timed, so that a plan is the same on every run. Its unit is that of
 * cost. */
#include "base/array.h"
#include "infer/kernels/contract.h"
#include "infer/plan/anneal.h"
#include "infer/plan/cache.h"
#include "infer/plan/fusion.h"
#include "infer/plan/order.h"
#include "infer/plan/peel.h"

#include <math.h>
#include <string.h>

static const double STEP_COST = 3000; /* of setting up a step's contractions */
static const double VECTOR_STEP_COST = 40000;
static const double NODE_EFFORT = 500;            /* of building a tree and finding its shapes */
static const double GRAPH_EFFORT = 12;            /* per operation of a greedy order */
static const double MOVE_EFFORT = 100;            /* per move of annealing */
static const double MOST_EFFORT = 2e10;           /* some seconds */
static const double MOST_EFFORT_FOR_A_RUN = 1e11; /* on a plan that is known to fit the limit */
static const double LEAST_PATIENCE = 1e8; /* before giving up, however low the limit of work */
static const double MOST_WORK = 0x1p60;   /* so that every count fits a size_t */
static const double NEARLY_AS_CHEAP = 1.15;

/* Shares of the predicted run that parts of the search may take. */
static const double SEARCH_SHARE = 0.35;   /* while annealing gains */
static const double PATIENT_SHARE = 0.1;   /* though it does not */
static const double LONG_RUN_SHARE = 0.04; /* though that is more than MOST_EFFORT */
static const double GREEDY_SHARE = 0.03;
static const double REPEAT_SHARE = 0.04;

enum {
    MOST_GREEDY_ORDERS = 8,
    MOST_SWEEP_ORDERS = 4,
    PROBE_SIZE = 12000, /* variables: a square grid of them is hopeless */
    LEAST_PROBED = 4 * PROBE_SIZE,
    FIRST_SWEEPS = 30,
    LONG_SWEEPS = 2000,
    MOST_REPEATS = 12
};

typedef struct search {
    pgmb_job *job;
    const pgmb_model *model;
    double runs;
    pgmb_random random;
    double effort; /* so far */
    double most_effort;
    double most_work;       /* of any plan that it has looked at */
    double cost_in_reserve; /* of a tree that another search has found */

    double cost; /* the least of any tree, by its shapes alone; or of any plan, when slicing */

    pgmb_plan best;
    double tree_cost;
    double run_cost;
    double work;
    double stored;
    pgmb_outlook outlook;
} search;

static double work_limit(const pgmb_job *job)
{
    return fmin(job->request->max_work, MOST_WORK);
}

static noreturn void refuse(pgmb_job *job, const char *roughly, double log2_work,
                            double log2_entries)
{
    job->effort.work = exp2(log2_work);
    job->effort.memory_bytes = exp2(log2_entries) * sizeof(double);
    pgmb_job_refuse(
        job, PGMB_LIMIT_WORK, job->effort.work,
        "exact inference needs %s 2^%.1f multiply-adds and 2^%.1f table entries, but the "
        "limit is 2^%.1f multiply-adds",
        roughly, log2_work, log2_entries, log2(work_limit(job)));
}

void pgmb_plan_check_work(pgmb_job *job, double work, double entries)
{
    if (work > work_limit(job))
        refuse(job, "about", log2(work), log2(entries));
}

static void tell_rival(pgmb_job *job, pgmb_outlook outlook)
{
    if (!job->rival)
        return;
    pgmb_job_end_planning(job);
    job->rival(job, job->rival_context, outlook);
    job->planning_since = pgmb_now();
}

/* A rival starts afresh each time, so it hears only of work that is well above the last. */
static void expect_work(search *s, double work)
{
    const double least_growth = 3;
    if (work < least_growth * s->outlook.likely)
        return;
    s->outlook.likely = work;
    tell_rival(s->job, s->outlook);
}

static void adopt(search *s, const pgmb_plan *plan, const pgmb_shapes *shapes, double run_cost)
{
    pgmb_step *steps = s->best.tree.steps;
    s->best = *plan;
    s->best.tree.steps = memcpy(steps, plan->tree.steps, (plan->tree.n_leaves - 1) * sizeof *steps);
    s->tree_cost = pgmb_tree_cost(shapes);
    s->run_cost = run_cost;
    s->work = shapes->work * pgmb_plan_n_slices(s->model, plan);
    s->stored = shapes->stored;
}

static pgmb_shapes shapes_of(search *s, const pgmb_plan *plan)
{
    s->effort += NODE_EFFORT * plan->tree.n_leaves;
    pgmb_shapes shapes = pgmb_plan_shapes(s->job, s->model, plan, NULL);
    s->most_work = fmax(s->most_work, shapes.work * pgmb_plan_n_slices(s->model, plan));
    return shapes;
}

/* The cost with fusions, caches and slices. Notes the plan's centre on the way. */
static double run_cost_of(const search *s, pgmb_plan *plan, const pgmb_shapes *shapes)
{
    pgmb_fusions fusions = pgmb_fusions_of(s->job, s->model, plan->tree, shapes, PGMB_FUSE_FREELY);
    plan->beside_centre = fusions.beside_centre;
    double entries = fusions.stored + shapes->leaf_entries;
    double cost = shapes->work + fusions.overhead + pgmb_entry_cost(entries) * entries;
    for (uint32_t node = plan->tree.n_leaves; node < pgmb_tree_n_nodes(plan->tree); node++)
        cost += shapes->of[node].work < PGMB_LEAST_VECTOR_WORK ? STEP_COST : VECTOR_STEP_COST;
    return cost * pgmb_plan_n_slices(s->model, plan) + pgmb_fresh_memory_cost(entries);
}

/* Trees that annealing cannot tell apart can differ by half in time, through how well they fuse. So
 * among the cheapest that are within the limit of work, the run decides. */
static void consider(search *s, pgmb_plan *plan)
{
    pgmb_shapes shapes = shapes_of(s, plan);
    double tree_cost = pgmb_tree_cost(&shapes);
    s->cost = fmin(s->cost, tree_cost);
    if (tree_cost > NEARLY_AS_CHEAP * s->cost)
        return;
    double run_cost = run_cost_of(s, plan, &shapes);
    bool is_better = run_cost < s->run_cost;
    if (s->tree_cost > NEARLY_AS_CHEAP * s->cost)
        is_better = true;
    else if (fmax(shapes.work, s->work) > work_limit(s->job))
        is_better = shapes.work < s->work;
    if (is_better)
        adopt(s, plan, &shapes, run_cost);
}

/* The effort that is still worth spending, if the search may take this share of the run. */
static double effort_left(const search *s, double share)
{
    double run = fmin(s->cost, s->cost_in_reserve) * s->runs;
    double max_work = work_limit(s->job);
    double most = fmin(s->most_effort, fmax(max_work, LEAST_PATIENCE));
    if (s->work <= max_work)
        most = fmax(s->most_effort, fmin(LONG_RUN_SHARE * run, MOST_EFFORT_FOR_A_RUN));
    return fmin(share * run, most) - s->effort;
}

static void try_greedy_orders(search *s, pgmb_incidence incidence, uint32_t *order,
                              uint32_t n_peeled)
{
    for (int i = 0;
         i == 0 || (i < MOST_GREEDY_ORDERS && effort_left(s, GREEDY_SHARE) > s->effort / i); i++) {
        pgmb_arena_mark mark = pgmb_job_mark(s->job);
        pgmb_heuristic heuristic = (pgmb_heuristic)(i % PGMB_HEURISTICS);
        pgmb_greedy_result result =
            pgmb_order_greedy(s->job, s->model, heuristic, &s->random, order, n_peeled);
        s->effort += GRAPH_EFFORT * result.operations + NODE_EFFORT * s->model->n_variables;
        bool is_hopeless = result.log2_largest > PGMB_HOPELESS_BITS;
        if (is_hopeless && isinf(s->cost) && i == 0)
            refuse(s->job, "over", result.log2_largest, result.log2_largest);
        if (i == 0) {
            s->outlook.feared = pgmb_annealed_cost(log2(result.entries));
            tell_rival(s->job, s->outlook);
        }
        if (!is_hopeless)
            consider(
                s, &(pgmb_plan){.tree = pgmb_tree_from_order(s->job, s->model, incidence, order)});
        pgmb_job_rewind(s->job, mark);
    }
}

/* Each sweep starts where the last one ended, which leads to the far corners of the model. Those
 * that cannot beat `cost` are passed over. */
static void try_sweep_orders(search *s, pgmb_incidence incidence, uint32_t *order,
                             uint32_t n_peeled, double cost)
{
    uint32_t n_variables = s->model->n_variables;
    for (int i = 0; i < MOST_SWEEP_ORDERS; i++) {
        uint32_t start = order[n_variables - 1];
        if (pgmb_order_sweep(s->job, s->model, incidence, start, order, n_peeled) >
            log2(fmin(cost, s->cost)))
            continue;
        pgmb_arena_mark mark = pgmb_job_mark(s->job);
        consider(s, &(pgmb_plan){.tree = pgmb_tree_from_order(s->job, s->model, incidence, order)});
        pgmb_job_rewind(s->job, mark);
    }
}

static void anneal(search *s, const pgmb_plan *plan, pgmb_annealing annealing)
{
    pgmb_arena_mark mark = pgmb_job_mark(s->job);
    pgmb_shapes shapes = shapes_of(s, plan);
    pgmb_anneal(s->job, s->model, plan->tree, &shapes, annealing, &s->random);
    s->effort += MOVE_EFFORT * annealing.moves;
    pgmb_job_rewind(s->job, mark);
}

static void anneal_best(search *s, double moves)
{
    pgmb_arena_mark mark = pgmb_job_mark(s->job);
    pgmb_plan plan = {.tree = pgmb_tree_copy(s->job, s->best.tree)};
    anneal(s, &plan, (pgmb_annealing){moves, {PGMB_HOT_BETA, PGMB_COOL_BETA}, 0});
    consider(s, &plan);
    pgmb_job_rewind(s->job, mark);
}

/* Whether a long round has left the work too far above the limit, for what it gained. */
static bool is_out_of_reach(const search *s, double moves, double cost_before)
{
    const double sudden_bits = 4; /* that a round can gain after several without any */
    const double rounds_to_go = 4;
    double excess_bits = log2(s->work / work_limit(s->job));
    return moves >= (double)LONG_SWEEPS * s->model->n_factors &&
           excess_bits > sudden_bits + rounds_to_go * log2(cost_before / s->cost);
}

/* Each round is longer than the last, since a tree that is still costly repays more search. Recent
 * gains decide how much of the run they may take. Returns the moves of the last round that gained
 * much, or 0. */
static double anneal_in_rounds(search *s)
{
    const double growth = 3;
    const double real_gain = 0.07;
    double least_moves = (double)FIRST_SWEEPS * s->model->n_factors;
    double moves = least_moves;
    double needed_moves = 0;
    for (double hoped_gain = 1;; moves *= growth) {
        double share = fmin(SEARCH_SHARE, fmax(PATIENT_SHARE, hoped_gain));
        double affordable = effort_left(s, share) / MOVE_EFFORT;
        if (affordable < fmax(least_moves, moves / growth))
            return needed_moves;
        moves = fmin(moves, affordable);
        expect_work(s, (s->effort + MOVE_EFFORT * moves) / share);
        double before = s->cost;
        anneal_best(s, moves);
        if (is_out_of_reach(s, moves, before))
            return 0;
        double gain = 1 - s->cost / before;
        needed_moves = gain > real_gain ? moves : needed_moves;
        hoped_gain = fmax(gain, hoped_gain / 2);
    }
}

/* Where short rounds were enough, more of them give more trees to choose from. */
static void anneal_again(search *s, double moves)
{
    double affordable = REPEAT_SHARE * fmin(s->cost * s->runs, s->most_effort) / MOVE_EFFORT;
    for (int i = 1; moves > 0 && i <= MOST_REPEATS && i * moves <= affordable; i++)
        anneal_best(s, moves);
}

/* Slicing can pay for itself by keeping the tables in cache. Slices one variable after another,
 * mending the tree each time, and keeps the cheapest plan. */
static void try_slicing(search *s)
{
    const double mending_share = 0.03;
    const double warm_beta = 4;
    const double detail = 1e-3;
    const double worth_going_on = 1.3;
    double mending_moves = mending_share * fmin(s->effort, s->cost * s->runs) / MOVE_EFFORT;
    pgmb_plan plan = {.tree = pgmb_tree_copy(s->job, s->best.tree)};
    s->cost = INFINITY;
    for (bool more = true; more;) {
        pgmb_arena_mark mark = pgmb_job_mark(s->job);
        pgmb_shapes shapes = shapes_of(s, &plan);
        double cost = run_cost_of(s, &plan, &shapes);
        double work = shapes.work * pgmb_plan_n_slices(s->model, &plan);
        if (cost < s->cost && (work <= work_limit(s->job) || isinf(s->cost))) {
            adopt(s, &plan, &shapes, cost);
            s->cost = cost;
        }
        more = cost <= worth_going_on * s->cost && work <= work_limit(s->job) &&
               pgmb_entry_cost(shapes.stored) > pgmb_entry_cost(0) &&
               pgmb_plan_slice(s->job, s->model, &shapes, &plan);
        pgmb_job_rewind(s->job, mark);
        if (more)
            anneal(s, &plan, (pgmb_annealing){mending_moves, {warm_beta, PGMB_COLD_BETA}, detail});
    }
}

/* A greedy order meets its largest cliques last, which on a huge grid is after many seconds. */
static void refuse_if_a_part_is_hopeless(pgmb_job *job, const pgmb_model *model,
                                         pgmb_incidence incidence, uint32_t n_peeled)
{
    if (model->n_variables - n_peeled < LEAST_PROBED)
        return;
    uint32_t centre = model->n_variables / 2;
    double log2_largest = pgmb_order_nearby(job, model, incidence, centre, PROBE_SIZE).log2_largest;
    if (log2_largest > PGMB_HOPELESS_BITS)
        refuse(job, "over", log2_largest, log2_largest);
}

static search new_search(pgmb_job *job, const pgmb_model *model, double runs)
{
    search s = {job, model, runs, pgmb_random_stream(job->request->seed, 0),
                .most_effort = MOST_EFFORT};
    s.cost = s.cost_in_reserve = s.tree_cost = INFINITY;
    s.best.tree = (pgmb_tree){model->n_factors, PGMB_SCRATCH(job, pgmb_step, model->n_factors - 1)};
    return s;
}

/* On a lattice a sweep is far cheaper than a greedy order. But the trees that annealing makes of it
 * slice badly, so it is kept in reserve, for when the greedy order does not catch up. */
static double anneal_or_sweep(search *s, pgmb_incidence incidence, uint32_t *order,
                              uint32_t n_peeled)
{
    const double reserve_share = 0.25; /* of the effort that went before */
    search reserve = new_search(s->job, s->model, s->runs);
    if (effort_left(s, SEARCH_SHARE) > s->effort)
        try_sweep_orders(&reserve, incidence, order, n_peeled, s->cost);
    s->effort += reserve.effort;
    s->cost_in_reserve = reserve.cost;
    double needed_moves = anneal_in_rounds(s);
    s->most_work = reserve.most_work = fmax(s->most_work, reserve.most_work);
    bool fits = s->work <= work_limit(s->job);
    bool reserve_fits = !isinf(reserve.cost) && reserve.work <= work_limit(s->job);
    if (fits == reserve_fits ? s->cost <= reserve.cost : fits)
        return needed_moves;
    reserve.outlook = s->outlook;
    reserve.most_effort = reserve.effort + reserve_share * s->effort;
    *s = reserve;
    return anneal_in_rounds(s);
}

/* A search that met a plan over the limit of work may have gone otherwise under another limit. Its
 * result is kept under a key of its own, so that the cache never changes a plan. */
static pgmb_plan_key key_under_limit(const pgmb_job *job, pgmb_plan_key key)
{
    key.high ^= (uint64_t)work_limit(job) + 1;
    return key;
}

static bool recall(pgmb_job *job, pgmb_plan_key key, pgmb_plan *plan)
{
    pgmb_plan_cache *cache = job->workspace->plans;
    if (pgmb_plan_cache_find(cache, key, plan) && plan->most_work_met <= work_limit(job))
        return true;
    return pgmb_plan_cache_find(cache, key_under_limit(job, key), plan);
}

static void remember(search *s, pgmb_plan_key key)
{
    s->best.outlook = s->outlook;
    s->best.most_work_met = s->most_work;
    if (s->most_work > work_limit(s->job))
        key = key_under_limit(s->job, key);
    pgmb_plan_cache_add(s->job->workspace->plans, key, &s->best);
}

static pgmb_plan search_or_recall(pgmb_job *job, const pgmb_model *model, double runs,
                                  uint32_t *order, uint32_t n_peeled)
{
    search s = new_search(job, model, runs);
    pgmb_plan_key key = pgmb_plan_key_of(job, model, runs);
    if (recall(job, key, &s.best)) {
        tell_rival(job, s.best.outlook); /* so that the cache never decides which of them wins */
        return s.best;
    }
    pgmb_incidence incidence = pgmb_incidence_of(job, model);
    refuse_if_a_part_is_hopeless(job, model, incidence, n_peeled);
    if (job->suggested_order)
        consider(&s, &(pgmb_plan){.tree = pgmb_tree_from_order(job, model, incidence,
                                                               job->suggested_order)});
    try_greedy_orders(&s, incidence, order, n_peeled);
    double needed_moves = anneal_or_sweep(&s, incidence, order, n_peeled);
    pgmb_plan_check_work(job, s.work, s.stored);
    expect_work(&s, s.cost);
    anneal_again(&s, needed_moves);
    try_slicing(&s);
    remember(&s, key);
    return s.best;
}

pgmb_plan pgmb_plan_of(pgmb_job *job, const pgmb_model *model, double runs)
{
    job->planning_since = pgmb_now();
    uint32_t *order = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    uint32_t n_peeled = pgmb_peel(job, model, order).n_peeled;
    pgmb_plan plan = {.beside_centre = PGMB_NONE};
    if (n_peeled == model->n_variables)
        plan.tree = pgmb_tree_from_order(job, model, pgmb_incidence_of(job, model), order);
    else
        plan = search_or_recall(job, model, runs, order, n_peeled);
    pgmb_job_end_planning(job);
    return plan;
}
