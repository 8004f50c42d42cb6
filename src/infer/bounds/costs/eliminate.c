#include "infer/bounds/costs/eliminate.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_NEIGHBOURS = 16,
    /* Entries of the table over an eliminated variable and its neighbours, beyond those it had. */
    MOST_WORK = 1 << 17,
    /* A substitution may multiply the size of tables by this. */
    MOST_GROWTH = 2
};

/* Replaces a variable's axis by rows of it, in the order listed. In place if that is ascending. */
static void pick_rows(const double *costs, pgmb_table_block block, size_t cardinality,
                      pgmb_indices rows, double *picked)
{
    for (size_t i = 0; i < block.n_before; i++, costs += cardinality * block.n_after)
        for (size_t row = 0; row < rows.count; row++)
            for (size_t j = 0; j < block.n_after; j++)
                *picked++ = costs[rows.values[row] * block.n_after + j];
}

static void drop_axis(pgmb_draft *draft, pgmb_cost_table *table, uint32_t axis)
{
    table->arity--;
    memmove(table->scope + axis, table->scope + axis + 1, (table->arity - axis) * sizeof(uint32_t));
    if (table->arity == 1) {
        pgmb_draft_add(draft, table);
        table->arity = 0;
    }
}

void pgmb_drop_states(pgmb_draft *draft, uint32_t v)
{
    pgmb_draft_variable *variable = &draft->variables[v];
    uint32_t *kept = PGMB_SCRATCH(draft->job, uint32_t, variable->cardinality);
    uint32_t count = 0;
    for (uint32_t state = 0; state < variable->cardinality; state++) {
        if (variable->unary[state] < INFINITY) {
            variable->unary[count] = variable->unary[state];
            kept[count++] = state;
        }
    }
    for (uint32_t i = 0; i < variable->n_tables; i++) {
        pgmb_cost_table *table = variable->tables[i];
        if (table->arity == 0)
            continue;
        pgmb_table_block block = pgmb_block_around(draft, table, v);
        pick_rows(table->costs, block, variable->cardinality, (pgmb_indices){kept, count},
                  table->costs);
        table->n_entries = block.n_before * count * block.n_after;
        draft->ticks += (double)table->n_entries;
        pgmb_draft_queue_scope(draft, table);
        if (count == 1)
            drop_axis(draft, table, block.axis);
    }
    pgmb_draft_restore(draft, v, (pgmb_indices){&v, count > 1}, kept);
    variable->cardinality = count > 1 ? count : 0;
    if (count == 1)
        draft->constant += variable->unary[0];
}

/* Whether each state of a pair's other variable allows at most one of this variable's. If so, and
 * `image` is given, writes which. */
static bool is_decided(const pgmb_draft *draft, const pgmb_cost_table *pair, uint32_t v,
                       uint32_t *image)
{
    bool is_first = pair->scope[0] == v;
    size_t n_own = draft->variables[v].cardinality;
    size_t n_other = draft->variables[pair->scope[is_first]].cardinality;
    if (n_other > MOST_GROWTH * n_own)
        return false;
    for (size_t other = 0; other < n_other; other++) {
        uint32_t allowed = PGMB_NONE;
        for (uint32_t own = 0; own < n_own; own++) {
            if (pair->costs[is_first ? own * n_other + other : other * n_own + own] == INFINITY)
                continue;
            if (allowed != PGMB_NONE)
                return false;
            allowed = own;
        }
        if (image)
            image[other] = allowed == PGMB_NONE ? 0 : allowed;
    }
    return true;
}

static bool has_variable(const uint32_t *scope, uint32_t arity, uint32_t variable)
{
    for (uint32_t axis = 0; axis < arity; axis++)
        if (scope[axis] == variable)
            return true;
    return false;
}

static void replace_in_table(pgmb_draft *draft, pgmb_cost_table *table, uint32_t v, uint32_t by,
                             const uint32_t *image)
{
    pgmb_table_block block = pgmb_block_around(draft, table, v);
    bool has_both = has_variable(table->scope, table->arity, by);
    table->scope[block.axis] = by;
    pgmb_cost_table *replaced = pgmb_draft_new_table(draft, table->scope, table->arity);
    pick_rows(table->costs, block, draft->variables[v].cardinality,
              (pgmb_indices){image, draft->variables[by].cardinality}, replaced->costs);
    if (has_both) {
        table->scope[block.axis] = table->scope[table->arity - 1];
        pgmb_cost_table *diagonal = pgmb_draft_new_table(draft, table->scope, table->arity - 1);
        pgmb_draft_add_into(draft, replaced, diagonal);
        replaced = diagonal;
    }
    table->arity = 0;
    pgmb_draft_add(draft, replaced);
}

bool pgmb_substitute(pgmb_draft *draft, uint32_t v)
{
    pgmb_draft_variable *variable = &draft->variables[v];
    for (uint32_t i = 0; i < variable->n_tables; i++) {
        const pgmb_cost_table *pair = variable->tables[i];
        if (pair->arity != 2 || !is_decided(draft, pair, v, NULL))
            continue;
        uint32_t by = pair->scope[pair->scope[0] == v];
        pgmb_draft_variable *other = &draft->variables[by];
        uint32_t *image = PGMB_SCRATCH(draft->job, uint32_t, other->cardinality);
        is_decided(draft, pair, v, image);
        for (uint32_t state = 0; state < other->cardinality; state++)
            other->unary[state] += variable->unary[image[state]];
        for (uint32_t j = 0; j < variable->n_tables; j++)
            if (variable->tables[j]->arity > 0)
                replace_in_table(draft, variable->tables[j], v, by, image);
        pgmb_draft_restore(draft, v, (pgmb_indices){&by, 1}, image);
        variable->cardinality = 0;
        return true;
    }
    return false;
}

/* A variable's neighbours, and what its tables hold. */
typedef struct bucket {
    uint32_t scope[MOST_NEIGHBOURS + 1];
    uint32_t n_neighbours;
    uint32_t largest_arity;
    double n_entries;
    double n_joint_states; /* of the neighbours */
} bucket;

/* False if there are too many neighbours. */
static bool find_bucket(const pgmb_draft *draft, uint32_t v, bucket *b)
{
    const pgmb_draft_variable *variable = &draft->variables[v];
    *b = (bucket){.n_joint_states = 1};
    for (uint32_t i = 0; i < variable->n_tables; i++) {
        const pgmb_cost_table *table = variable->tables[i];
        b->largest_arity = PGMB_MAX(b->largest_arity, table->arity);
        b->n_entries += table->arity ? (double)table->n_entries : 0;
        for (uint32_t axis = 0; axis < table->arity; axis++) {
            uint32_t other = table->scope[axis];
            if (other == v || has_variable(b->scope, b->n_neighbours, other))
                continue;
            if (b->n_neighbours == MOST_NEIGHBOURS)
                return false;
            b->scope[b->n_neighbours++] = other;
            b->n_joint_states *= draft->variables[other].cardinality;
        }
    }
    b->scope[b->n_neighbours] = v;
    return true;
}

/* Pairs are the quickest tables to search and the only ones that cycles tighten, so a larger table
 * is made only from larger ones. */
static bool is_worth_eliminating(const bucket *b, uint32_t cardinality)
{
    if (b->n_joint_states * cardinality > b->n_entries + MOST_WORK)
        return false;
    if (b->n_neighbours <= 2)
        return b->n_joint_states <= MOST_GROWTH * b->n_entries || b->n_neighbours == 0;
    return b->largest_arity > 2 && b->n_joint_states <= b->n_entries;
}

bool pgmb_eliminate(pgmb_draft *draft, uint32_t v)
{
    pgmb_draft_variable *variable = &draft->variables[v];
    bucket b;
    if (!find_bucket(draft, v, &b) || !is_worth_eliminating(&b, variable->cardinality))
        return false;
    pgmb_cost_table *result = pgmb_draft_new_table(draft, b.scope, b.n_neighbours);
    uint32_t *choices = PGMB_ZEROED(draft->job, uint32_t, result->n_entries);

    pgmb_arena_mark mark = pgmb_job_mark(draft->job);
    pgmb_cost_table *sum = pgmb_draft_new_table(draft, b.scope, b.n_neighbours + 1);
    for (uint32_t i = 0; i < variable->n_tables; i++) {
        if (variable->tables[i]->arity > 0)
            pgmb_draft_add_into(draft, variable->tables[i], sum);
        variable->tables[i]->arity = 0;
    }
    const double *row = sum->costs;
    for (size_t entry = 0; entry < result->n_entries; entry++, row += variable->cardinality) {
        double least = INFINITY;
        for (uint32_t state = 0; state < variable->cardinality; state++) {
            if (row[state] + variable->unary[state] < least) {
                least = row[state] + variable->unary[state];
                choices[entry] = state;
            }
        }
        result->costs[entry] = least;
    }
    pgmb_job_rewind(draft->job, mark);

    pgmb_draft_restore(draft, v, (pgmb_indices){b.scope, b.n_neighbours}, choices);
    variable->cardinality = 0;
    pgmb_draft_add(draft, result);
    return true;
}
