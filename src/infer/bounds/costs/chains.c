#include "infer/bounds/costs/chains.h"

#include <string.h>

/* A table gives this share of its least costs back to a variable that leaves the chain. */
static const double SHARE_GIVEN_BACK = 0.5;
static const double TICKS_PER_AXIS = 30;
static const double TICKS_PER_ENTRY = 3;

/* A table's neighbours in its chain. */
typedef struct joints {
    const pgmb_cost_link *own[2]; /* or NULL */
    const pgmb_cost_link *next[2];
    uint32_t far_end; /* of its chain, if it is an end itself */
} joints;

/* Joins the ends of two chains at a variable that is in no other table. */
static void join_at(const pgmb_cost_network *network, uint32_t v, joints *tables)
{
    const pgmb_cost_link *links = network->links + network->first_link[v];
    if (network->first_link[v + 1] - network->first_link[v] != 2 || links[0].other != PGMB_NONE ||
        links[1].other != PGMB_NONE)
        return;
    joints *ends[2] = {&tables[links[0].table], &tables[links[1].table]};
    if (ends[0]->own[1] || ends[1]->own[1] || ends[0]->far_end == links[1].table)
        return;
    uint32_t far_ends[2] = {ends[0]->far_end, ends[1]->far_end};
    for (int i = 0; i < 2; i++) {
        int side = ends[i]->own[0] != NULL;
        ends[i]->own[side] = &links[i];
        ends[i]->next[side] = &links[1 - i];
        tables[far_ends[i]].far_end = far_ends[1 - i];
    }
}

static void list_chain(const joints *tables, uint32_t t, pgmb_chains *chains)
{
    for (const pgmb_cost_link *entry = NULL;; t = entry->table) {
        int side = entry && tables[t].own[0] == entry;
        const pgmb_cost_link *exit = tables[t].own[side];
        chains->steps[chains->n_steps++] =
            (pgmb_chain_step){t, {exit ? exit->axis : PGMB_NONE, entry ? entry->axis : PGMB_NONE}};
        if (!exit)
            return;
        entry = tables[t].next[side];
    }
}

/* Later variables join first, since those that were made to form a chain come last. */
pgmb_chains pgmb_chains_of(pgmb_job *job, const pgmb_cost_network *network)
{
    pgmb_chains chains = {
        .steps = PGMB_SCRATCH(job, pgmb_chain_step, network->n_tables),
        .room = PGMB_SCRATCH(job, double, network->largest_table + network->most_states)};
    pgmb_arena_mark mark = pgmb_job_mark(job);
    joints *tables = PGMB_SCRATCH(job, joints, network->n_tables);
    for (uint32_t t = 0; t < network->n_tables; t++)
        tables[t] = (joints){.far_end = t};
    for (uint32_t v = network->n_variables; v-- > 0;)
        join_at(network, v, tables);
    for (uint32_t t = 0; t < network->n_tables; t++)
        if (network->tables[t].arity > 2 && !tables[t].own[1] && t <= tables[t].far_end)
            list_chain(tables, t, &chains);
    for (uint32_t i = 0; i < chains.n_steps; i++) {
        const pgmb_cost_table *table = &network->tables[chains.steps[i].table];
        chains.ticks +=
            table->arity * (TICKS_PER_AXIS + TICKS_PER_ENTRY * (double)table->n_entries);
    }
    pgmb_job_rewind(job, mark);
    return chains;
}

/* An axis of a table that is a block of `n_before` x `cardinality` x `n_after` entries. */
typedef struct axis_view {
    size_t n_before;
    size_t cardinality;
    size_t n_after;
    double *unary;
    double *shifts;
} axis_view;

static inline void add_to_axis(double *costs, const axis_view *axis, const double *values,
                               double sign)
{
    for (size_t i = 0; i < axis->n_before; i++)
        for (size_t state = 0; state < axis->cardinality; state++)
            for (size_t j = 0; j < axis->n_after; j++)
                *costs++ += sign * values[state];
}

/* Moves a share of each state's least cost out of the table. */
static void give_back(double *costs, const axis_view *axis, double share, double gap, double *gifts)
{
    pgmb_fill(gifts, axis->cardinality, INFINITY);
    const double *cost = costs;
    for (size_t i = 0; i < axis->n_before; i++)
        for (size_t state = 0; state < axis->cardinality; state++)
            for (size_t j = 0; j < axis->n_after; j++, cost++)
                gifts[state] = PGMB_MIN(gifts[state], *cost);
    for (size_t state = 0; state < axis->cardinality; state++) {
        bool is_left = gifts[state] < gap;
        gifts[state] = is_left ? (double)(int64_t)(share * gifts[state]) : 0;
        axis->unary[state] += is_left ? gifts[state] : INFINITY;
        axis->shifts[state] += gifts[state];
    }
    add_to_axis(costs, axis, gifts, -1);
}

/* Writes the table's shifted costs after it has drawn in its variables' unary costs. */
static void draw_in(pgmb_shifted *s, const pgmb_cost_table *table, axis_view *axes, double *costs,
                    double *room)
{
    double *shifts = s->shifts + table->first_shift;
    size_t n_before = 1;
    memcpy(costs, table->costs, table->n_entries * sizeof *costs);
    for (uint32_t i = 0; i < table->arity; i++) {
        size_t cardinality = s->network->cardinalities[table->scope[i]];
        double *unary = pgmb_unary_of(s, table->scope[i]);
        axes[i] = (axis_view){n_before, cardinality,
                              (uint32_t)table->n_entries / (uint32_t)(n_before * cardinality),
                              unary, shifts};
        for (size_t state = 0; state < cardinality; state++) {
            room[state] = unary[state] - shifts[state];
            if (unary[state] < INFINITY) {
                shifts[state] -= unary[state];
                unary[state] = 0;
            }
        }
        add_to_axis(costs, &axes[i], room, 1);
        n_before *= cardinality;
        shifts += cardinality;
    }
}

static void visit(pgmb_shifted *s, const pgmb_cost_table *table, uint32_t exit, uint32_t entry,
                  double limit, double *room)
{
    axis_view axes[PGMB_MOST_COST_AXES];
    axes[0] = (axis_view){0};
    double *costs = room + s->network->most_states;
    draw_in(s, table, axes, costs, room);
    double least = pgmb_least(costs, table->n_entries);
    s->constant += least;
    if (s->constant >= limit)
        return;
    for (size_t i = 0; i < table->n_entries; i++)
        costs[i] -= least;
    for (size_t state = 0; state < axes[0].cardinality; state++)
        axes[0].shifts[state] += least;
    double gap = limit - s->constant;
    for (uint32_t i = 0; i < table->arity; i++)
        if (i != exit && i != entry)
            give_back(costs, &axes[i], SHARE_GIVEN_BACK, gap, room);
    if (exit != PGMB_NONE)
        give_back(costs, &axes[exit], 1, gap, room);
}

void pgmb_sweep_chains(pgmb_job *job, const pgmb_chains *chains, pgmb_shifted *shifted,
                       bool is_backwards, double limit)
{

    for (uint32_t i = 0; i < chains->n_steps && shifted->constant < limit; i++) {
        pgmb_poll_at(job, i);
        const pgmb_chain_step *step = &chains->steps[is_backwards ? chains->n_steps - 1 - i : i];
        visit(shifted, &shifted->network->tables[step->table], step->exits[is_backwards],
              step->exits[!is_backwards], limit, chains->room);
    }
}
