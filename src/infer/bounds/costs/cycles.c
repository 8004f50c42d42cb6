#include "infer/bounds/costs/cycles.h"

#include "base/sum.h"

#include <string.h>

static const double TICKS_PER_MEMBER = 2;
static const double TICKS_PER_CYCLE = 8;
/* A bound is lowered by this share of the size of its terms, which far exceeds their rounding. */
static const double ROUNDING = 0x1p-44;

/* A low stiffness finds the loads quickly, and a high one keeps them within the weights. */
static const double FIRST_STIFFNESS = 2;
static const double STIFFENING = 0.4;
static const double MOST_STIFFNESS = 100;
/* An edge that is not denied yet may start to be during a step, and counts as this much of one. */
static const double IDLE_RESPONSE = 0.3;

enum {
    MEMBERS_PER_EDGE = 48,
    LEAST_LENGTH = 3,
    PASSES_PER_ROUND = 10
};

pgmb_packing pgmb_packing_of(pgmb_job *job, pgmb_cut_graph graph)
{
    uint32_t most_members =
        (uint32_t)PGMB_MIN((uint64_t)MEMBERS_PER_EDGE * graph.n_edges, INT32_MAX);
    pgmb_packing p = {job,
                      graph,
                      .denials = PGMB_SCRATCH(job, double, graph.n_edges),
                      .centres = PGMB_ZEROED(job, double, graph.n_edges),
                      .stiffness = FIRST_STIFFNESS,
                      .cycles = PGMB_SCRATCH(job, pgmb_cycle, most_members / LEAST_LENGTH),
                      .members = PGMB_SCRATCH(job, uint32_t, most_members),
                      .most_members = most_members,
                      .finder = pgmb_cycle_finder_of(job, &graph),
                      .bound = -INFINITY,
                      .slacks = PGMB_ZEROED(job, double, graph.n_edges)};
    for (uint32_t e = 0; e < graph.n_edges; e++)
        p.unit += graph.edges[e].weight / graph.n_edges;
    p.unit = fmax(p.unit, 1);
    for (uint32_t e = 0; e < graph.n_edges; e++)
        p.denials[e] = -p.stiffness * graph.edges[e].weight / p.unit;
    return p;
}

/* Moves each load towards where its cycle's denials add up to 1. */
static void adjust_loads(pgmb_packing *p)
{
    double softness = 1 / p->stiffness;
    for (pgmb_cycle *cycle = p->cycles; cycle < p->cycles + p->n_cycles; cycle++) {
        const uint32_t *edges = p->members + cycle->first;
        double shortfall = 1;
        uint32_t n_denied = 0;
        for (uint32_t i = 0; i < cycle->length; i++) {
            shortfall -= pgmb_denial(p, edges[i]);
            n_denied += p->denials[edges[i]] > 0;
        }
        double step = shortfall / (n_denied + IDLE_RESPONSE * (cycle->length - n_denied));
        step = PGMB_MAX(step, -cycle->load * p->stiffness);
        if (step == 0)
            continue;
        cycle->load = PGMB_MAX(cycle->load + step * softness, 0.0);
        for (uint32_t i = 0; i < cycle->length; i++)
            p->denials[edges[i]] += step;
    }
}

static void move_centres(pgmb_packing *p)
{
    for (uint32_t e = 0; e < p->graph.n_edges; e++) {
        double denial = pgmb_denial(p, e);
        p->denials[e] += denial - p->centres[e];
        p->centres[e] = denial;
    }
}

static void drop_idle_cycles(pgmb_packing *p)
{
    uint32_t n_kept = 0;
    p->n_members = 0;
    for (uint32_t i = 0; i < p->n_cycles; i++) {
        pgmb_cycle cycle = p->cycles[i];
        if (cycle.load == 0)
            continue;
        memmove(p->members + p->n_members, p->members + cycle.first,
                cycle.length * sizeof(uint32_t));
        p->cycles[n_kept++] = (pgmb_cycle){p->n_members, cycle.length, cycle.load};
        p->n_members += cycle.length;
    }
    p->n_cycles = n_kept;
}

/* An overloaded edge takes its excess off the bound, since it can be denied only once. */
static void update_bound(pgmb_packing *p)
{
    pgmb_arena_mark mark = pgmb_job_mark(p->job);
    double *slacks = PGMB_SCRATCH(p->job, double, p->graph.n_edges);
    for (uint32_t e = 0; e < p->graph.n_edges; e++)
        slacks[e] = p->graph.edges[e].weight;
    pgmb_sum bound = {p->graph.constant, 0};
    double magnitude = p->graph.magnitude;
    for (const pgmb_cycle *cycle = p->cycles; cycle < p->cycles + p->n_cycles; cycle++) {
        double load = cycle->load * p->unit;
        pgmb_sum_add(&bound, load);
        magnitude += load * cycle->length;
        for (uint32_t i = 0; i < cycle->length; i++)
            slacks[p->members[cycle->first + i]] -= load;
    }
    for (uint32_t e = 0; e < p->graph.n_edges; e++)
        pgmb_sum_add(&bound, fmin(slacks[e], 0));
    double certain = pgmb_sum_value(bound) - ROUNDING * magnitude;
    if (certain > p->bound) {
        p->bound = certain;
        memcpy(p->slacks, slacks, p->graph.n_edges * sizeof *slacks);
    }
    pgmb_job_rewind(p->job, mark);
}

static void set_stiffness(pgmb_packing *p, double stiffness)
{
    for (uint32_t e = 0; e < p->graph.n_edges; e++)
        p->denials[e] = p->centres[e] + (p->denials[e] - p->centres[e]) * stiffness / p->stiffness;
    p->stiffness = stiffness;
}

void pgmb_pack_cycles(pgmb_packing *p, pgmb_allowance *allowance)
{
    drop_idle_cycles(p);
    bool has_time = pgmb_allowance_spend(p->job, allowance, pgmb_find_cycles(p));
    double pass_ticks =
        TICKS_PER_MEMBER * p->n_members + TICKS_PER_CYCLE * p->n_cycles + p->graph.n_edges;
    for (int pass = 0; pass < PASSES_PER_ROUND && has_time; pass++) {
        move_centres(p);
        adjust_loads(p);
        has_time = pgmb_allowance_spend(p->job, allowance, pass_ticks);
    }
    update_bound(p);
    p->n_rounds++;
    set_stiffness(p, fmin(p->stiffness + STIFFENING, MOST_STIFFNESS));
}

pgmb_cost_network *pgmb_without_costly_cuts(const pgmb_packing *p, double margin)
{
    pgmb_cost_network *copy = pgmb_network_copy(p->job, p->graph.network);
    for (uint32_t e = 0; e < p->graph.n_edges; e++) {
        bool is_granted = p->slacks[e] > 0;
        if (fabs(p->slacks[e]) >= margin)
            pgmb_forbid_in_cut(p->job, &p->graph, e, p->graph.edges[e].wants_apart != is_granted,
                               copy);
    }
    return copy;
}
