#include "infer/bounds/costs/draft.h"

#include <string.h>

static const double TICKS_PER_TABLE = 60;
static const double TICKS_PER_ENTRY = 2;

enum {
    LEAST_CAPACITY = 4
};

void pgmb_draft_queue(pgmb_draft *draft, uint32_t variable)
{
    if (draft->variables[variable].is_queued)
        return;
    draft->variables[variable].is_queued = true;
    size_t place = draft->first_queued + draft->n_queued++;
    draft->queue[place < draft->listed.count ? place : place - draft->listed.count] = variable;
}

void pgmb_draft_queue_scope(pgmb_draft *draft, const pgmb_cost_table *table)
{
    for (uint32_t axis = 0; axis < table->arity; axis++)
        pgmb_draft_queue(draft, table->scope[axis]);
}

uint32_t pgmb_draft_next(pgmb_draft *draft)
{
    if (draft->n_queued == 0)
        return PGMB_NONE;
    uint32_t variable = draft->queue[draft->first_queued++];
    if (draft->first_queued == draft->listed.count)
        draft->first_queued = 0;
    draft->n_queued--;
    draft->variables[variable].is_queued = false;
    return variable;
}

pgmb_cost_table *pgmb_draft_new_table(pgmb_draft *draft, const uint32_t *scope, uint32_t arity)
{
    size_t n_entries = 1;
    for (uint32_t axis = 0; axis < arity; axis++)
        n_entries *= draft->variables[scope[axis]].cardinality;
    /* One allocation holds the table, its costs and its scope. */
    size_t bytes = sizeof(pgmb_cost_table) + n_entries * sizeof(double) + arity * sizeof *scope;
    pgmb_cost_table *table = pgmb_job_zeroed(draft->job, 1, bytes);
    table->costs = (double *)(table + 1);
    table->scope = (uint32_t *)(table->costs + n_entries);
    table->n_entries = n_entries;
    table->arity = arity;
    for (uint32_t axis = 0; axis < arity; axis++)
        table->scope[axis] = scope[axis];
    draft->ticks += TICKS_PER_TABLE + TICKS_PER_ENTRY * (double)n_entries;
    return table;
}

static void attach(pgmb_draft *draft, pgmb_draft_variable *variable, pgmb_cost_table *table)
{
    if (variable->n_tables == variable->capacity) {
        variable->capacity = PGMB_MAX(2 * variable->capacity, LEAST_CAPACITY);
        pgmb_cost_table **tables = PGMB_SCRATCH(draft->job, pgmb_cost_table *, variable->capacity);
        for (uint32_t i = 0; i < variable->n_tables; i++)
            tables[i] = variable->tables[i];
        variable->tables = tables;
    }
    variable->tables[variable->n_tables++] = table;
}

void pgmb_draft_add(pgmb_draft *draft, pgmb_cost_table *table)
{
    pgmb_draft_queue_scope(draft, table);
    if (table->arity == 0) {
        draft->constant += table->costs[0];
    } else if (table->arity == 1) {
        for (size_t state = 0; state < table->n_entries; state++)
            draft->variables[table->scope[0]].unary[state] += table->costs[state];
    } else {
        draft->n_tables++;
        for (uint32_t axis = 0; axis < table->arity; axis++)
            attach(draft, &draft->variables[table->scope[axis]], table);
    }
}

/* How far a step along each axis of `to` moves in `from`, whose scope may repeat a variable. */
static void find_strides(const pgmb_draft *draft, const pgmb_cost_table *from,
                         const pgmb_cost_table *to, size_t *strides)
{
    for (uint32_t axis = 0; axis < to->arity; axis++) {
        size_t stride = 1;
        strides[axis] = 0;
        for (uint32_t i = from->arity; i-- > 0;) {
            strides[axis] += from->scope[i] == to->scope[axis] ? stride : 0;
            stride *= draft->variables[from->scope[i]].cardinality;
        }
    }
}

void pgmb_draft_add_into(pgmb_draft *draft, const pgmb_cost_table *from, pgmb_cost_table *to)
{
    if (to->arity == 0)
        __builtin_unreachable();
    size_t strides[PGMB_MOST_COST_AXES];
    uint32_t states[PGMB_MOST_COST_AXES];
    find_strides(draft, from, to, strides);
    memset(states, 0, to->arity * sizeof *states);
    uint32_t last = to->arity - 1;
    size_t row_length = draft->variables[to->scope[last]].cardinality;
    const double *source = from->costs;
    for (double *row = to->costs; row < to->costs + to->n_entries; row += row_length) {
        for (size_t i = 0; i < row_length; i++)
            row[i] += source[i * strides[last]];
        for (uint32_t axis = last; axis-- > 0;) {
            if (++states[axis] < draft->variables[to->scope[axis]].cardinality) {
                source += strides[axis];
                break;
            }
            source -= (states[axis] - 1) * strides[axis];
            states[axis] = 0;
        }
    }
    draft->ticks += TICKS_PER_TABLE + TICKS_PER_ENTRY * (double)to->n_entries;
}

void pgmb_draft_restore(pgmb_draft *draft, uint32_t variable, pgmb_indices scope,
                        const uint32_t *states)
{
    pgmb_restoration *step = pgmb_job_alloc(draft->job, &draft->job->workspace->scratch, 1,
                                            sizeof *step + 2 * scope.count * sizeof(uint32_t));
    uint32_t *variables = (uint32_t *)(step + 1);
    uint32_t *cardinalities = variables + scope.count;
    for (size_t axis = 0; axis < scope.count; axis++) {
        variables[axis] = draft->listed.values[scope.values[axis]];
        cardinalities[axis] = draft->variables[scope.values[axis]].cardinality;
    }
    *step = (pgmb_restoration){draft->listed.values[variable],
                               (uint32_t)scope.count,
                               variables,
                               cardinalities,
                               states,
                               draft->restorations};
    draft->restorations = step;
}

/* Gives all that are connected to a variable its component. `stack` is room for them. */
static void flood(const pgmb_draft *draft, uint32_t root, uint32_t *components, uint32_t *stack)
{
    size_t count = 0;
    stack[count++] = root;
    while (count > 0) {
        const pgmb_draft_variable *variable = &draft->variables[stack[--count]];
        for (uint32_t i = 0; i < variable->n_tables; i++) {
            const pgmb_cost_table *table = variable->tables[i];
            for (const uint32_t *v = table->scope; v < table->scope + table->arity; v++) {
                if (components[*v] == PGMB_NONE)
                    stack[count++] = *v;
                components[*v] = components[root];
            }
        }
    }
}

/* The variables that are left, component by component. Within one they keep their order, which in
 * most files follows the model's chains and so suits sweeps. */
static pgmb_index_rows order_variables(const pgmb_draft *draft)
{
    pgmb_job *job = draft->job;
    size_t n = draft->constant < INFINITY ? draft->listed.count : 0;
    uint32_t *components = pgmb_unset_indices(job, n);
    uint32_t *stack = PGMB_SCRATCH(job, uint32_t, n);
    uint32_t n_components = 0;
    for (uint32_t v = 0; v < n; v++) {
        if (draft->variables[v].cardinality > 0 && components[v] == PGMB_NONE) {
            components[v] = n_components++;
            flood(draft, v, components, stack);
        }
    }
    return pgmb_group_by(job, &job->workspace->scratch, components, n, n_components);
}

/* Each table moves when its first variable is reached. */
static void move_tables(const pgmb_draft_variable *variable, const uint32_t *numbers,
                        pgmb_cost_network *network)
{
    for (uint32_t i = 0; i < variable->n_tables; i++) {
        pgmb_cost_table *table = variable->tables[i];
        if (table->arity == 0)
            continue;
        for (uint32_t axis = 0; axis < table->arity; axis++)
            table->scope[axis] = numbers[table->scope[axis]];
        network->tables[network->n_tables++] = *table;
        table->arity = 0;
    }
}

pgmb_cost_network *pgmb_finish_draft(pgmb_draft *draft)
{
    pgmb_job *job = draft->job;
    pgmb_index_rows components = order_variables(draft);
    uint32_t n = (uint32_t)components.offsets[components.n_rows];
    uint32_t *order = (uint32_t *)components.values;
    uint32_t *numbers = PGMB_SCRATCH(job, uint32_t, draft->listed.count);
    for (uint32_t v = 0; v < n; v++)
        numbers[order[v]] = v;
    pgmb_cost_network *network = PGMB_SCRATCH(job, pgmb_cost_network, 1);
    *network = (pgmb_cost_network){n,
                                   .cardinalities = PGMB_SCRATCH(job, uint32_t, n),
                                   .constant = draft->constant,
                                   .tables = PGMB_SCRATCH(job, pgmb_cost_table, draft->n_tables),
                                   .parent = draft->parent,
                                   .variables = order,
                                   .components = components.offsets,
                                   .n_components = (uint32_t)components.n_rows,
                                   .restorations = draft->restorations};
    for (uint32_t v = 0; v < n; v++)
        network->cardinalities[v] = draft->variables[order[v]].cardinality;
    pgmb_number_states(job, network);
    for (uint32_t v = 0; v < n; v++) {
        pgmb_poll_at(job, v);
        const pgmb_draft_variable *variable = &draft->variables[order[v]];
        memcpy(network->unary + network->first_state[v], variable->unary,
               variable->cardinality * sizeof(double));
        move_tables(variable, numbers, network);
        order[v] = draft->listed.values[order[v]];
    }
    pgmb_link_network(job, network);
    draft->ticks += network->sweep_ticks;
    return network;
}
