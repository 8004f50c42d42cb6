#include "infer/engines/search/moves.h"

#include "infer/engines/search/prove.h"
#include <stdlib.h>

static const double LEAST_PATCH_SIZE = 3;

/* So about one search in four does not finish. */
static const double PATCH_GROWTH = 1.03;
static const double PATCH_SHRINKAGE = 1.1;
/* A patch is searched for this many times as long as it took to cut out. */
static const double PATCH_EFFORT = 60;

enum {
    /* Tables of two states would be restricted by nothing else. */
    MOST_RESTRICTED_ENTRIES = 8
};

typedef struct patchwork {
    const pgmb_search_goal *goal;
    pgmb_random *random;
    pgmb_candidate *candidate;
    uint32_t *numbers;
    uint32_t *members;  /* of the patch */
    uint32_t *frontier; /* a variable for each link that leaves it */
    bool *is_member;
} patchwork;

/* Grows outwards along random links, which favours variables with many links into the patch. */
static pgmb_indices grow_patch(patchwork *w, double size)
{
    const pgmb_cost_network *network = w->goal->top;
    uint32_t count = 0;
    uint32_t n_frontier = 0;
    while (count < size && count < network->n_variables) {
        if (n_frontier == 0)
            w->frontier[n_frontier++] = pgmb_random_below(w->random, network->n_variables);
        uint32_t pick = pgmb_random_below(w->random, n_frontier);
        uint32_t v = w->frontier[pick];
        w->frontier[pick] = w->frontier[--n_frontier];
        if (w->is_member[v])
            continue;
        w->is_member[v] = true;
        w->members[count++] = v;
        PGMB_EACH_LINK (link, network, v) {
            const pgmb_cost_table *table = &network->tables[link->table];
            uint32_t axis = pgmb_random_below(w->random, table->arity - 1);
            uint32_t other = table->scope[axis + (axis >= link->axis)];
            if (!w->is_member[other])
                w->frontier[n_frontier++] = other;
        }
    }
    qsort(w->members, count, sizeof *w->members, pgmb_compare_indices);
    return (pgmb_indices){w->members, count};
}

/* The cost of the unary tables of a patch, and of every table that has one of its variables. */
static double cost_of_patch(const patchwork *w, pgmb_indices patch)
{
    const pgmb_cost_network *network = w->goal->top;
    const uint32_t *assignment = w->candidate->assignment;
    double cost = 0;
    for (const uint32_t *v = patch.values; v < patch.values + patch.count; v++) {
        cost += network->unary[network->first_state[*v] + assignment[*v]];
        PGMB_EACH_LINK (link, network, *v) {
            const pgmb_cost_table *table = &network->tables[link->table];
            uint32_t first = 0;
            while (!w->is_member[table->scope[first]])
                first++;
            if (first == link->axis)
                cost += table->costs[pgmb_cost_entry(network, table, assignment)];
        }
    }
    return cost;
}

/* Searches a part for an assignment below the limit, and writes its states. Returns its cost, or
 * infinity. */
static double search_part(const pgmb_search_goal *like, pgmb_draft draft, double limit,
                          double ticks, uint32_t *assignment, bool *is_finished)
{
    pgmb_allowance slice = pgmb_allowance_slice(like->allowance, ticks);
    pgmb_cost_network *part = pgmb_presolve(draft, (pgmb_wanted){limit, false}, &slice);
    pgmb_search_goal goal = pgmb_goal_for(like, part, limit);
    goal.allowance = &slice;
    *is_finished = pgmb_prove(&goal, NULL);
    if (goal.cost < INFINITY)
        pgmb_lift_states(part, goal.assignment, assignment);
    return goal.cost;
}

/* An assignment of the same cost is taken too, which lets later patches cross a plateau. */
static bool search_patch(patchwork *w, double size)
{
    pgmb_job *job = w->goal->job;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_indices patch = grow_patch(w, size);
    double before = cost_of_patch(w, patch);
    pgmb_shifted costs = pgmb_unshifted(w->goal->top);
    pgmb_draft draft = pgmb_draft_of(
        job, &costs, (pgmb_network_part){patch, w->candidate->assignment, 0, w->numbers});
    bool is_finished = false;
    double after = search_part(w->goal, draft, before + 1, PATCH_EFFORT * draft.ticks,
                               w->candidate->assignment, &is_finished);
    if (after < before)
        w->candidate->cost -= before - after;
    for (size_t i = 0; i < patch.count; i++)
        w->is_member[patch.values[i]] = false;
    pgmb_job_rewind(job, mark);
    return is_finished;
}

void pgmb_search_patches(const pgmb_search_goal *goal, pgmb_random *random, double *patch_size,
                         pgmb_candidate *candidate)
{
    pgmb_job *job = goal->job;
    uint32_t n = goal->top->n_variables;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    patchwork w = {goal,
                   random,
                   candidate,
                   pgmb_unset_indices(job, n),
                   PGMB_SCRATCH(job, uint32_t, n),
                   PGMB_SCRATCH(job, uint32_t, (size_t)goal->top->first_link[n] + 1),
                   PGMB_ZEROED(job, bool, n)};
    while (pgmb_allowance_spend(job, goal->allowance, 0)) {
        if (search_patch(&w, *patch_size))
            *patch_size = fmin(*patch_size * PATCH_GROWTH, n);
        else if (goal->allowance->ticks > 0)
            *patch_size = fmax(*patch_size / PATCH_SHRINKAGE, LEAST_PATCH_SIZE);
    }
    pgmb_job_rewind(job, mark);
}

static void keep_parents_entries(pgmb_job *job, const pgmb_cost_network *network,
                                 pgmb_cost_table *table, const pgmb_candidate *parents,
                                 size_t n_parents)
{
    double *costs =
        pgmb_fill(PGMB_SCRATCH(job, double, table->n_entries), table->n_entries, INFINITY);
    for (size_t i = 0; i < n_parents; i++) {
        size_t entry = pgmb_cost_entry(network, table, parents[i].assignment);
        costs[entry] = table->costs[entry];
    }
    table->costs = costs;
}

void pgmb_fuse(const pgmb_search_goal *goal, const pgmb_candidate *parents, size_t n_parents,
               bool mixes_freely, pgmb_candidate *child)
{
    pgmb_job *job = goal->job;
    const pgmb_cost_network *network = goal->top;
    uint32_t n = network->n_variables;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_cost_network *copy = pgmb_network_copy(job, network);
    pgmb_fill(copy->unary, pgmb_n_states(copy), INFINITY);
    for (size_t i = 0; i < n_parents; i++) {
        for (uint32_t v = 0; v < n; v++) {
            size_t state = network->first_state[v] + parents[i].assignment[v];
            copy->unary[state] = network->unary[state];
        }
    }
    for (uint32_t t = 0; t < copy->n_tables; t++)
        if (!mixes_freely || copy->tables[t].n_entries <= MOST_RESTRICTED_ENTRIES)
            keep_parents_entries(job, network, &copy->tables[t], parents, n_parents);
    pgmb_shifted costs = pgmb_unshifted(copy);
    pgmb_network_part whole = {
        {pgmb_all_indices(job, n), n}, NULL, copy->constant, pgmb_unset_indices(job, n)};
    bool is_finished = false;
    double cost = search_part(goal, pgmb_draft_of(job, &costs, whole), child->cost, INFINITY,
                              child->assignment, &is_finished);
    child->cost = fmin(child->cost, cost);
    pgmb_job_rewind(job, mark);
}
