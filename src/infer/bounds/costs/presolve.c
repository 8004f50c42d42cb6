#include "infer/bounds/costs/presolve.h"

#include "infer/bounds/costs/eliminate.h"

static const double TICKS_PER_VISIT = 60;
static const double TICKS_PER_TABLE = 25;
static const double TICKS_PER_ENTRY = 1.5;
/* Presolving may take this many times the work of copying the network, so hubs cannot slow it. */
static const double MOST_PASSES = 40;
static const double LEAST_TICKS = 1e6;

enum {
    /* Up to this many states, each is tried as dominating the others; else only the cheapest. */
    FEW_STATES = 8,
    /* Up to this many, a variable's larger tables are compared with each other for merging. */
    FEW_TABLES = 12
};

typedef struct presolver {
    pgmb_draft draft;
    pgmb_wanted wanted;
    pgmb_cost_table **pair_with; /* per variable: its pair with the one being visited, or NULL */
} presolver;

static void merge(presolver *p, pgmb_cost_table *from, pgmb_cost_table *into)
{
    pgmb_draft_add_into(&p->draft, from, into);
    pgmb_draft_queue_scope(&p->draft, into);
    from->arity = 0;
}

static bool is_within(const pgmb_cost_table *small, const pgmb_cost_table *large)
{
    uint32_t n_shared = 0;
    for (uint32_t i = 0; i < small->arity && n_shared == i; i++)
        for (uint32_t j = 0; j < large->arity; j++)
            n_shared += small->scope[i] == large->scope[j];
    return n_shared == small->arity;
}

static void merge_into_large(presolver *p, const pgmb_draft_variable *variable,
                             pgmb_cost_table *large)
{
    for (uint32_t axis = 0; axis < large->arity; axis++) {
        pgmb_cost_table *pair = p->pair_with[large->scope[axis]];
        if (pair && pair->arity > 0)
            merge(p, pair, large);
    }
    for (uint32_t i = 0; variable->n_tables <= FEW_TABLES && i < variable->n_tables; i++) {
        pgmb_cost_table *small = variable->tables[i];
        if (small != large && small->arity > 2 && is_within(small, large))
            merge(p, small, large);
    }
}

static void forget_gone_tables(pgmb_draft_variable *variable)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < variable->n_tables; i++)
        if (variable->tables[i]->arity > 0)
            variable->tables[count++] = variable->tables[i];
    variable->n_tables = count;
}

/* Adds each of a variable's tables to another that has all its variables, if there is one. */
static void merge_tables(presolver *p, uint32_t v)
{
    pgmb_draft_variable *variable = &p->draft.variables[v];
    forget_gone_tables(variable);
    for (uint32_t i = 0; i < variable->n_tables; i++) {
        pgmb_cost_table *table = variable->tables[i];
        if (table->arity != 2)
            continue;
        pgmb_cost_table **known = &p->pair_with[table->scope[table->scope[0] == v]];
        if (*known)
            merge(p, table, *known);
        else
            *known = table;
    }
    for (uint32_t i = 0; i < variable->n_tables; i++)
        if (variable->tables[i]->arity > 2)
            merge_into_large(p, variable, variable->tables[i]);
    for (uint32_t i = 0; i < variable->n_tables; i++) {
        const uint32_t *scope = variable->tables[i]->scope;
        p->pair_with[scope[0]] = p->pair_with[scope[1]] = NULL;
    }
    forget_gone_tables(variable);
}

/* Moves a state's least cost out of a table, and forbids the entries that then cost `room` or
 * more. Returns that cost, and notes whether the table has any left. */
static double project_state(double *costs, pgmb_table_block block, size_t period, double room,
                            bool *has_cost)
{
    double least = INFINITY;
    double most = 0;
    for (size_t i = 0; i < block.n_before; i++) {
        for (const double *cost = costs + i * period; cost < costs + i * period + block.n_after;
             cost++) {
            least = PGMB_MIN(least, *cost);
            most = PGMB_MAX(most, *cost);
        }
    }
    if (least >= room)
        return INFINITY;
    *has_cost |= most > least;
    if (least == 0 && most < room)
        return 0;
    for (size_t i = 0; i < block.n_before; i++)
        for (double *cost = costs + i * period; cost < costs + i * period + block.n_after; cost++)
            *cost = *cost < room ? *cost - least : INFINITY;
    return least;
}

/* Soft arc consistency towards one variable. A table with no cost left goes. */
static void project(presolver *p, uint32_t v, pgmb_cost_table *table)
{
    pgmb_draft_variable *variable = &p->draft.variables[v];
    pgmb_table_block block = pgmb_block_around(&p->draft, table, v);
    double gap = p->wanted.limit - p->draft.constant;
    bool has_cost = false;
    for (uint32_t state = 0; state < variable->cardinality; state++) {
        if (variable->unary[state] < gap)
            variable->unary[state] += project_state(table->costs + state * block.n_after, block,
                                                    variable->cardinality * block.n_after,
                                                    gap - variable->unary[state], &has_cost);
    }
    p->draft.ticks += TICKS_PER_TABLE + TICKS_PER_ENTRY * (double)table->n_entries;
    if (!has_cost) {
        pgmb_draft_queue_scope(&p->draft, table);
        table->arity = 0;
    }
}

/* The most that a table can cost more with state `a` than with `b`, where `b` is allowed. */
static double worst_loss(const double *costs, pgmb_table_block block, size_t cardinality, size_t a,
                         size_t b)
{
    double worst = 0;
    for (size_t i = 0; i < block.n_before; i++, costs += cardinality * block.n_after) {
        for (size_t j = 0; j < block.n_after; j++) {
            /* Where both are infinite this is no number, and so is not the greater. */
            double loss = costs[a * block.n_after + j] - costs[b * block.n_after + j];
            worst = loss > worst ? loss : worst;
        }
    }
    return worst;
}

/* Dead-end elimination (Goldstein): whether changing `b` to `a` never makes an assignment worse. */
static bool dominates(presolver *p, uint32_t v, uint32_t a, uint32_t b)
{
    const pgmb_draft_variable *variable = &p->draft.variables[v];
    double lead = variable->unary[b] - variable->unary[a];
    for (uint32_t i = 0; i < variable->n_tables && lead >= 0; i++) {
        const pgmb_cost_table *table = variable->tables[i];
        if (table->arity == 0)
            continue;
        pgmb_table_block block = pgmb_block_around(&p->draft, table, v);
        lead -= worst_loss(table->costs, block, variable->cardinality, a, b);
        p->draft.ticks += TICKS_PER_TABLE / 2 + (double)(block.n_before * block.n_after);
    }
    return lead >= 0;
}

static void remove_dominated(presolver *p, uint32_t v)
{
    const pgmb_draft_variable *variable = &p->draft.variables[v];
    double *unary = variable->unary;
    for (uint32_t a = 0; a < variable->cardinality; a++) {
        if (unary[a] == INFINITY || (variable->cardinality > FEW_STATES && unary[a] > 0))
            continue;
        for (uint32_t b = 0; b < variable->cardinality; b++)
            if (b != a && unary[b] < INFINITY && dominates(p, v, a, b))
                unary[b] = INFINITY;
        if (variable->cardinality > FEW_STATES)
            return;
    }
}

/* Moves the least unary cost to the constant, and marks the states that are too costly. */
static void normalise(presolver *p, pgmb_draft_variable *variable)
{
    double least = pgmb_least(variable->unary, variable->cardinality);
    p->draft.constant += least;
    if (p->draft.constant >= p->wanted.limit)
        return;
    double gap = p->wanted.limit - p->draft.constant;
    for (double *cost = variable->unary; cost < variable->unary + variable->cardinality; cost++)
        *cost = *cost - least < gap ? *cost - least : INFINITY;
}

static void visit(presolver *p, uint32_t v)
{
    pgmb_draft_variable *variable = &p->draft.variables[v];
    p->draft.ticks += TICKS_PER_VISIT;
    merge_tables(p, v);
    if (!p->wanted.keeps_all && variable->cardinality <= FEW_STATES && pgmb_eliminate(&p->draft, v))
        return;
    for (uint32_t i = 0; i < variable->n_tables; i++)
        project(p, v, variable->tables[i]);
    normalise(p, variable);
    if (p->draft.constant >= p->wanted.limit)
        return;
    if (!p->wanted.keeps_all)
        remove_dominated(p, v);
    if (pgmb_largest(variable->unary, variable->cardinality) == INFINITY) {
        pgmb_drop_states(&p->draft, v);
        pgmb_draft_queue(&p->draft, v);
    } else if (!pgmb_substitute(&p->draft, v) && !p->wanted.keeps_all &&
               variable->cardinality > FEW_STATES) {
        pgmb_eliminate(&p->draft, v);
    }
}

pgmb_cost_network *pgmb_presolve(pgmb_draft draft, pgmb_wanted wanted, pgmb_allowance *allowance)
{
    pgmb_job *job = draft.job;
    presolver p = {draft, wanted, PGMB_ZEROED(job, pgmb_cost_table *, draft.listed.count)};
    double most_ticks = MOST_PASSES * draft.ticks + LEAST_TICKS;
    double charged = 0;
    while (p.draft.constant < wanted.limit && p.draft.ticks < most_ticks) {
        uint32_t v = pgmb_draft_next(&p.draft);
        if (v == PGMB_NONE)
            break;
        if (p.draft.variables[v].cardinality > 0)
            visit(&p, v);
        pgmb_allowance_spend(job, allowance, p.draft.ticks - charged);
        charged = p.draft.ticks;
    }
    if (p.draft.constant >= wanted.limit)
        p.draft.constant = INFINITY;
    pgmb_cost_network *network = pgmb_finish_draft(&p.draft);
    pgmb_allowance_spend(job, allowance, p.draft.ticks - charged);
    return network;
}

pgmb_cost_network *pgmb_presolve_whole(pgmb_job *job, const pgmb_shifted *shifted,
                                       pgmb_wanted wanted, pgmb_allowance *allowance)
{
    uint32_t n = shifted->network->n_variables;
    pgmb_network_part part = {
        {pgmb_all_indices(job, n), n}, NULL, shifted->constant, pgmb_unset_indices(job, n)};
    pgmb_cost_network *network =
        pgmb_presolve(pgmb_draft_of(job, shifted, part), wanted, allowance);
    network->held = PGMB_SCRATCH(job, uint32_t, n);
    return network;
}
