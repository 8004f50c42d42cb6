#include "infer/engines/count/gates.h"

#include "infer/core/indexing.h"

#include <string.h>

enum {
    MOST_INPUTS = 12,
    MOST_ROWS = 1 << MOST_INPUTS,
    MOST_FACTORS = 64, /* of one gate */
    TICKS_PER_AXIS = 3
};

typedef struct circuit {
    pgmb_model model; /* a dropped factor has no table */
    pgmb_incidence incidence;
    uint32_t *states; /* per variable: room for an assignment */
    uint32_t *queue;  /* a ring */
    bool *is_queued;
    size_t first;
    size_t end;
    size_t ticks;
} circuit;

typedef struct gate {
    uint32_t output;
    uint32_t inputs[MOST_INPUTS];
    uint32_t n_inputs;
    size_t n_rows;
    pgmb_factor *factors[MOST_FACTORS];
    uint32_t n_factors;
} gate;

/* False if the gate would be too large. */
static bool add_input(const circuit *c, gate *g, uint32_t variable)
{
    bool is_listed = variable == g->output;
    for (uint32_t i = 0; i < g->n_inputs; i++)
        is_listed |= g->inputs[i] == variable;
    if (is_listed)
        return true;
    g->n_rows *= c->model.cardinalities[variable];
    if (g->n_rows > MOST_ROWS || g->n_inputs == MOST_INPUTS)
        return false;
    g->inputs[g->n_inputs++] = variable;
    return true;
}

static bool gather(circuit *c, gate *g)
{
    for (size_t i = c->incidence.offsets[g->output]; i < c->incidence.offsets[g->output + 1]; i++) {
        pgmb_factor *factor = &c->model.factors[c->incidence.factors[i]];
        c->ticks += TICKS_PER_AXIS;
        if (!factor->table)
            continue;
        if (g->n_factors == MOST_FACTORS)
            return false;
        g->factors[g->n_factors++] = factor;
        for (uint32_t axis = 0; axis < factor->arity; axis++)
            if (!add_input(c, g, factor->scope[axis]))
                return false;
    }
    return true;
}

/* 1 or 0, or more if some entry is neither. */
static uint32_t times_allowed(circuit *c, const gate *g)
{
    uint32_t times = 1;
    for (uint32_t i = 0; i < g->n_factors; i++) {
        const pgmb_factor *f = g->factors[i];
        double entry = f->table[pgmb_entry_at(c->model.cardinalities, pgmb_scope_of(f), c->states)];
        c->ticks += (size_t)TICKS_PER_AXIS * f->arity;
        if (entry == (f->is_log ? -INFINITY : 0))
            return 0;
        times += entry != (f->is_log ? 0 : 1);
    }
    return times;
}

static bool is_a_function(circuit *c, const gate *g)
{
    for (size_t row = 0; row < g->n_rows; row++) {
        pgmb_states_at(c->model.cardinalities, (pgmb_indices){g->inputs, g->n_inputs}, row,
                       c->states);
        uint32_t n_allowed = 0;
        for (uint32_t state = 0; state < c->model.cardinalities[g->output]; state++) {
            c->states[g->output] = state;
            n_allowed += times_allowed(c, g);
        }
        if (n_allowed != 1)
            return false;
    }
    return true;
}

static void enqueue(circuit *c, uint32_t variable)
{
    if (!c->is_queued[variable] && c->model.cardinalities[variable] > 1) {
        c->is_queued[variable] = true;
        c->queue[c->end++ % c->model.n_variables] = variable;
    }
}

static void drop_if_idle(circuit *c, uint32_t variable)
{
    gate g = {.output = variable, .n_rows = 1};
    if (!gather(c, &g) || !is_a_function(c, &g))
        return;
    c->model.cardinalities[variable] = 1;
    for (uint32_t i = 0; i < g.n_factors; i++)
        g.factors[i]->table = NULL;
    for (uint32_t i = 0; i < g.n_inputs; i++)
        enqueue(c, g.inputs[i]);
}

pgmb_model pgmb_without_idle_gates(pgmb_job *job, const pgmb_model *model,
                                   pgmb_allowance *allowance)
{
    uint32_t n = model->n_variables;
    circuit c = {{.n_variables = n,
                  .cardinalities = PGMB_SCRATCH(job, uint32_t, n),
                  .factors = PGMB_SCRATCH(job, pgmb_factor, model->n_factors)},
                 pgmb_incidence_of(job, model),
                 .states = PGMB_SCRATCH(job, uint32_t, n),
                 .queue = PGMB_SCRATCH(job, uint32_t, n),
                 .is_queued = PGMB_ZEROED(job, bool, n)};
    memcpy(c.model.factors, model->factors, model->n_factors * sizeof *model->factors);
    for (uint32_t v = 0; v < n; v++) {
        c.model.cardinalities[v] = model->cardinalities[v];
        enqueue(&c, v);
    }
    while (c.first < c.end && pgmb_allowance_spend(job, allowance, (double)c.ticks)) {
        uint32_t variable = c.queue[c.first++ % n];
        c.is_queued[variable] = false;
        c.ticks = 0;
        drop_if_idle(&c, variable);
    }
    for (uint32_t f = 0; f < model->n_factors; f++)
        if (c.model.factors[f].table)
            c.model.factors[c.model.n_factors++] = c.model.factors[f];
    return c.model;
}
