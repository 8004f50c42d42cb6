/* Starting a draft from a part of a network. */
#include "infer/bounds/costs/draft.h"

static const double TICKS_PER_VARIABLE = 60;
static const double TICKS_PER_LINK = 10;

typedef struct cutter {
    pgmb_draft *draft;
    const pgmb_shifted *shifted;
    pgmb_network_part part;
    const uint32_t **states; /* per variable of the draft: those that it has left */
    size_t n_taken;          /* tables */
} cutter;

/* One axis of a table that is being copied. */
typedef struct kept_axis {
    const uint32_t *states;
    uint32_t count;
    size_t stride;
    const double *shifts; /* or NULL */
} kept_axis;

static void take_variable(cutter *c, uint32_t v)
{
    pgmb_job *job = c->draft->job;
    pgmb_poll_at(job, v);
    uint32_t source = c->part.variables.values[v];
    uint32_t cardinality = c->shifted->network->cardinalities[source];
    const double *unary = pgmb_unary_of(c->shifted, source);
    pgmb_draft_variable *variable = &c->draft->variables[v];
    uint32_t *states = PGMB_SCRATCH(job, uint32_t, cardinality);
    variable->unary = PGMB_SCRATCH(job, double, cardinality);
    for (uint32_t state = 0; state < cardinality; state++) {
        if (unary[state] < INFINITY) {
            states[variable->cardinality] = state;
            variable->unary[variable->cardinality++] = unary[state];
        }
    }
    c->states[v] = states;
    c->part.numbers[source] = v;
    if (variable->cardinality == 0) {
        c->draft->constant = INFINITY;
    } else if (variable->cardinality == 1) {
        c->draft->constant += variable->unary[0];
        variable->cardinality = 0;
        pgmb_draft_restore(c->draft, v, (pgmb_indices){0}, states);
    } else {
        pgmb_draft_queue(c->draft, v);
        if (variable->cardinality < cardinality)
            pgmb_draft_restore(c->draft, v, (pgmb_indices){&v, 1}, states);
    }
}

/* Returns the end of what it wrote. The axes are listed fastest first. */
static double *copy_costs(const kept_axis *axes, uint32_t n_axes, const double *costs, double shift,
                          double *copy)
{
    const kept_axis *axis = &axes[n_axes - 1];
    for (uint32_t i = 0; i < axis->count; i++) {
        uint32_t state = axis->states[i];
        double total = axis->shifts ? shift + axis->shifts[state] : shift;
        if (n_axes == 1)
            *copy++ = costs[state * axis->stride] - total;
        else
            copy = copy_costs(axes, n_axes - 1, costs + state * axis->stride, total, copy);
    }
    return copy;
}

static void add_copy(cutter *c, const kept_axis *axes, const uint32_t *scope, uint32_t arity,
                     const double *costs, double shift)
{
    if (arity == 0) {
        c->draft->constant += costs[0] - shift;
    } else if (arity == 1) {
        double *unary = c->draft->variables[scope[0]].unary;
        for (uint32_t i = 0; i < axes->count; i++) {
            uint32_t state = axes->states[i];
            unary[i] +=
                costs[state * axes->stride] - shift - (axes->shifts ? axes->shifts[state] : 0);
        }
        c->draft->ticks += axes->count;
    } else {
        pgmb_cost_table *copy = pgmb_draft_new_table(c->draft, scope, arity);
        copy_costs(axes, arity, costs, shift, copy->costs);
        pgmb_draft_add(c->draft, copy);
    }
}

static void take_table(cutter *c, const pgmb_cost_table *table)
{
    pgmb_poll_at(c->draft->job, c->n_taken++);
    const uint32_t *cardinalities = c->shifted->network->cardinalities;
    const double *shifts = c->shifted->shifts ? c->shifted->shifts + table->first_shift : NULL;
    for (uint32_t axis = 0; shifts && axis < table->arity; axis++)
        shifts += cardinalities[table->scope[axis]];

    kept_axis axes[PGMB_MOST_COST_AXES];
    uint32_t scope[PGMB_MOST_COST_AXES]; /* filled from its end */
    uint32_t arity = 0;
    const double *costs = table->costs;
    double shift = 0;
    size_t stride = 1;
    for (uint32_t axis = table->arity; axis-- > 0;) {
        uint32_t source = table->scope[axis];
        uint32_t v = c->part.numbers[source];
        shifts = shifts ? shifts - cardinalities[source] : NULL;
        if (v != PGMB_NONE && c->draft->variables[v].cardinality > 0) {
            axes[arity++] =
                (kept_axis){c->states[v], c->draft->variables[v].cardinality, stride, shifts};
            scope[PGMB_MOST_COST_AXES - arity] = v;
        } else {
            uint32_t state = v == PGMB_NONE ? c->part.held[source] : c->states[v][0];
            costs += state * stride;
            shift += shifts ? shifts[state] : 0;
        }
        stride *= cardinalities[source];
    }
    add_copy(c, axes, scope + PGMB_MOST_COST_AXES - arity, arity, costs, shift);
    c->draft->ticks += TICKS_PER_LINK * table->arity;
}

/* A table is taken at the first of its axes that is listed. */
static void take_tables_of(cutter *c, uint32_t source)
{
    const pgmb_cost_network *network = c->shifted->network;
    PGMB_EACH_LINK (link, network, source) {
        const pgmb_cost_table *table = &network->tables[link->table];
        uint32_t first = 0;
        while (c->part.numbers[table->scope[first]] == PGMB_NONE)
            first++;
        if (first == link->axis)
            take_table(c, table);
    }
}

pgmb_draft pgmb_draft_of(pgmb_job *job, const pgmb_shifted *shifted, pgmb_network_part part)
{
    const pgmb_cost_network *network = shifted->network;
    size_t n = part.variables.count;
    pgmb_draft draft = {job,
                        network,
                        part.variables,
                        PGMB_ZEROED(job, pgmb_draft_variable, n),
                        part.constant,
                        .ticks = TICKS_PER_VARIABLE * (double)n,
                        .queue = PGMB_SCRATCH(job, uint32_t, n)};
    cutter c = {&draft, shifted, part, PGMB_SCRATCH(job, const uint32_t *, n), 0};
    for (uint32_t v = 0; v < n; v++)
        take_variable(&c, v);
    if (draft.constant < INFINITY && n == network->n_variables) {
        for (uint32_t t = 0; t < network->n_tables; t++)
            take_table(&c, &network->tables[t]);
    } else if (draft.constant < INFINITY) {
        for (uint32_t v = 0; v < n; v++)
            take_tables_of(&c, part.variables.values[v]);
    }
    for (uint32_t v = 0; v < n; v++)
        part.numbers[part.variables.values[v]] = PGMB_NONE;
    return draft;
}
