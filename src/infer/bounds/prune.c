#include "infer/bounds/prune.h"

#include "infer/bounds/shift.h"
#include "infer/core/attempt.h"
#include "infer/plan/order.h"

/* The share of contraction's time that bounds may take. */
static const double TIME_SHARE = 0.15;
/* It gives up when doubling the number of rounds closes too little of the gap: a share for each
 * round so far, on the first try and the second; or only the last share in all, where contraction
 * is hardly an alternative. */
static const double HASTY_PROGRESS_PER_ROUND = 0.06;
static const double LEAST_PROGRESS_PER_ROUND = 0.003;
static const double LEAST_PROGRESS = 0.005;
static const double DAUNTING_COST = 0x1p36;
/* A gap this small leaves so few states that contracting them is quicker than closing it. */
static const double NARROW_GAP = 1e-6;
/* Rounding may blur the bound by this much, relative above 1: a tenth of the error that an exact
 * answer may have. */
static const double MARGIN = 1e-10;

/* Past this cost the planner searches in earnest, and soon leaves a greedy order far behind. */
static const double SEARCHED_COST = 0x1p22;

enum {
    /* What a round of sweeps costs, in the time of the vector kernels' multiply-adds. */
    COST_PER_ENTRY = 8,
    COST_PER_EDGE = 240,
    ROUNDS_TO_BUILD = 4, /* the graph, and the first assignment */
    LEAST_ROUNDS = 4,
    LEAST_ROUNDS_AGAIN = 64,
    MOST_ROUNDS = 1024
};

typedef struct pruner {
    const pgmb_reduction *reduction;
    double round_cost;
    double n_rounds;
    double progress_per_round;
    bool is_patient;
    uint32_t *assignment; /* room for the two results */
    bool *ruled_out;
    pgmb_pruning result;
} pruner;

static double cost_of_round(const pgmb_model *model)
{
    double cost = 1;
    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *factor = &model->factors[f];
        cost += factor->arity * (COST_PER_ENTRY * (double)factor->n_entries + COST_PER_EDGE);
    }
    return cost;
}

/* Sweeps, and looks for an assignment each time that the number of rounds has doubled. */
static void close_gap(pgmb_job *job, const pruner *p, pgmb_shifting *shifting, pgmb_incumbent *best)
{
    double progress = 0;
    for (unsigned round = 1;; round++) {
        progress += pgmb_shift(job, shifting);
        bool is_last = round >= p->n_rounds;
        if (!is_last && (round & (round - 1)) != 0)
            continue;
        pgmb_decode_messages(job, shifting->messenger.graph, shifting->totals, shifting->shifts,
                             p->round_cost * round / COST_PER_EDGE, best);
        double gap = pgmb_sum_value(shifting->bound) - best->log_value;
        double share = p->is_patient ? LEAST_PROGRESS : p->progress_per_round * round;
        if (is_last || gap <= NARROW_GAP || (round >= LEAST_ROUNDS && progress < share * gap))
            return;
        progress = 0;
    }
}

/* From a flag per state of the graph to one per state of the source. Returns whether any is set. */
static bool lift_flags(const pgmb_reduction *r, const bool *flags, bool *lifted)
{
    bool has_any = false;
    for (uint32_t v = 0; v < r->model.n_variables; v++) {
        for (uint32_t i = 0; r->model.cardinalities[v] > 1 && i < r->model.cardinalities[v]; i++) {
            has_any |= *flags;
            lifted[r->state_offsets[v] + pgmb_states_left(r, v)[i]] = *flags++;
        }
    }
    return has_any;
}

static void prune_by_bounds(pgmb_job *job, void *context)
{
    pruner *p = context;
    pgmb_log_graph graph = pgmb_log_graph_of(job, *p->reduction);
    pgmb_shifting shifting = pgmb_shifting_of(job, &graph);
    pgmb_incumbent best = pgmb_incumbent_of(job, &graph);
    close_gap(job, p, &shifting, &best);
    if (best.log_value == -INFINITY)
        return;

    double rounding = shifting.rounding + graph.log_rounding + PGMB_ROUNDING * fabs(best.log_value);
    if (pgmb_sum_value(shifting.bound) - best.log_value <= rounding &&
        rounding <= MARGIN * fmax(1, fabs(graph.log_constant + best.log_value))) {
        pgmb_lift_assignment(&graph, best.assignment, p->assignment);
        p->result.assignment = p->assignment;
    } else if (lift_flags(p->reduction, pgmb_states_below(job, &shifting, best.log_value),
                          p->ruled_out)) {
        p->result.ruled_out = p->ruled_out;
    }
}

static pgmb_pruning prune_for(pgmb_job *job, const pgmb_reduction *reduction, double cost,
                              double least_rounds, double progress_per_round)
{
    const pgmb_model *model = &reduction->model;
    pruner p = {reduction, cost_of_round(model), .progress_per_round = progress_per_round,
                .is_patient = cost > DAUNTING_COST};
    p.n_rounds = fmin(TIME_SHARE * cost / p.round_cost - ROUNDS_TO_BUILD, MOST_ROUNDS);
    if (p.n_rounds >= least_rounds) {
        p.assignment = PGMB_SCRATCH(job, uint32_t, model->n_variables);
        p.ruled_out = PGMB_ZEROED(job, bool, reduction->state_offsets[model->n_variables]);
        pgmb_try_within_limits(job, prune_by_bounds, &p);
    }
    return p.result;
}

pgmb_pruning pgmb_prune(pgmb_job *job, const pgmb_reduction *reduction)
{
    pgmb_cost_guess guess = pgmb_guess_cost(job, &reduction->model);
    double cost =
        guess.contracting > 0 ? guess.contracting + guess.setting_up : 0; /* not for trees */
    pgmb_pruning result = prune_for(job, reduction, cost, LEAST_ROUNDS, HASTY_PROGRESS_PER_ROUND);
    result.gave_up_early = !result.assignment && cost > SEARCHED_COST && cost <= DAUNTING_COST;
    return result;
}

pgmb_pruning pgmb_prune_again(pgmb_job *job, const pgmb_reduction *reduction, double work)
{
    return prune_for(job, reduction, work, LEAST_ROUNDS_AGAIN, LEAST_PROGRESS_PER_ROUND);
}
