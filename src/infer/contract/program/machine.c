#include "infer/contract/program/machine.h"

#include "base/array.h"
#include "infer/core/indexing.h"

#include <fenv.h>

enum {
    WORK_PER_POLL = 1 << 18,
    OPERATION_WORK = 256,
    LANE_BITS = 10, /* log2 of PGMB_MOST_LANES, the times that a floor can be added */
    HIGHEST_SHIFT = 1000
};

/* Where the slice starts in a factor's table. */
static size_t slice_start(const pgmb_program *p, const pgmb_factor *factor, const uint32_t *states)
{
    size_t start = 0;
    for (const uint32_t *v = factor->scope; v < factor->scope + factor->arity; v++) {
        start *= p->model->cardinalities[*v];
        for (uint32_t i = 0; p->shapes.extents[*v] == 1 && i < p->plan.n_sliced; i++)
            start += p->plan.sliced[i] == *v ? states[i] : 0;
    }
    return start;
}

void pgmb_machine_start(pgmb_machine *m, size_t slice, uint32_t states[PGMB_MOST_SLICED])
{
    const pgmb_program *p = m->program;
    for (uint32_t i = 0; i < p->plan.n_sliced; i++) {
        uint32_t cardinality = p->model->cardinalities[p->plan.sliced[i]];
        states[i] = (uint32_t)(slice % cardinality);
        slice /= cardinality;
    }
    memcpy(m->values, m->leaves, p->model->n_factors * sizeof *m->values);
    for (uint32_t f = 0; p->plan.n_sliced > 0 && f < p->model->n_factors; f++) {
        size_t start = slice_start(p, &p->model->factors[f], states);
        m->values[f].entries =
            (char *)m->leaves[f].entries + start * pgmb_entry_bytes(m->arithmetic);
    }
    if (m->arithmetic == PGMB_STRICT && fetestexcept(FE_UNDERFLOW))
        feclearexcept(FE_UNDERFLOW);
}

/* The children are x and y, and the step is z. */
static void set_nest(pgmb_machine *m, uint32_t node)
{
    const pgmb_shapes *shapes = &m->program->shapes;
    const pgmb_table_axis *kept = shapes->of[node].axes;
    const pgmb_table_axis *end = kept + shapes->of[node].n_axes;
    pgmb_union both = pgmb_union_of(shapes, pgmb_tree_children(m->program->plan.tree, node));
    pgmb_nest_clear(&m->contraction.nest);
    while (pgmb_union_next(&both)) {
        pgmb_loop loop = pgmb_loop_of(&both);
        if (kept < end && kept->variable == both.variable)
            loop.stride[PGMB_Z] = kept++->stride;
        uint32_t looped = pgmb_looped_index(m->rounds.fusion, both.variable);
        if (looped == PGMB_NONE)
            pgmb_nest_add(&m->contraction.nest, loop);
        else
            m->looped.loops[looped] = loop;
    }
}

static void swap_roles(pgmb_machine *m, int side)
{
    pgmb_nest_swap(&m->contraction.nest, side, PGMB_Z);
    pgmb_nest_swap(&m->looped, side, PGMB_Z);
}

/* In a fusion, all rounds must scale alike, so a bound takes the place of the measured peak. */
static void contract_later(pgmb_machine *m, pgmb_table *z, int power_above_terms)
{
    double n_terms = pgmb_rounds_add(&m->rounds, &m->contraction, &m->looped, &z->peak);
    z->peak = power_above_terms + pgmb_power_above(n_terms);
    z->floor += pgmb_power_above((double)m->rounds.fusion->n_rounds); /* each may add it again */
}

/* Fills in z, whose entries have their place. */
static inline void contract(pgmb_machine *m, const pgmb_table *x, const pgmb_table *y,
                            pgmb_table *z)
{
    pgmb_contraction *c = &m->contraction;
    c->x = x->entries;
    c->y = y->entries;
    c->z = z->entries;
    int power_above_terms = 0;
    if (c->numbers == PGMB_DOUBLES) {
        int shift = PGMB_MIN(PGMB_TARGET_PEAK - x->peak - y->peak, HIGHEST_SHIFT);
        int seed_power = PGMB_FLOOR_POWER - PGMB_MIN(shift, 0);
        c->scale = pgmb_power_of_two(shift);
        c->seed = m->arithmetic == PGMB_FLOORED ? pgmb_power_of_two(seed_power) : 0;
        z->exponent = x->exponent + y->exponent - shift;
        z->floor = x->exponent + y->exponent + seed_power + LANE_BITS;
        power_above_terms = PGMB_MAX(x->peak + y->peak, seed_power + LANE_BITS) + 1 + shift;
    }
    if (m->rounds.fusion)
        contract_later(m, z, power_above_terms);
    else
        z->peak = pgmb_power_above(pgmb_contract(c));
}

static pgmb_table table_at(const pgmb_machine *m, uint32_t node, ptrdiff_t place)
{
    char *base = pgmb_is_inner(&m->program->fusions, node) ? m->rounds.inner : m->base;
    return (pgmb_table){.entries = base + place * (ptrdiff_t)pgmb_entry_bytes(m->arithmetic)};
}

static double log2_top(const pgmb_table *table)
{
    return table->exponent + table->peak;
}

static void go_up(pgmb_machine *m, const pgmb_operation *operation)
{
    const pgmb_program *p = m->program;
    const uint32_t *child = pgmb_tree_children(p->plan.tree, operation->node);
    pgmb_table *value = &m->values[operation->node];
    *value = table_at(m, operation->node, operation->place[0]);
    contract(m, &m->values[child[0]], &m->values[child[1]], value);
}

/* A child without an adjoint hands its floor on. */
static void inherit_floors(pgmb_machine *m, uint32_t node)
{
    const pgmb_program *p = m->program;
    const uint32_t *child = pgmb_tree_children(p->plan.tree, node);
    for (int side = 0; side < 2; side++) {
        if (p->wanted[child[side]])
            continue;
        double floor = m->values[child[side]].floor + log2_top(&m->values[child[!side]]) +
                       pgmb_power_above(p->shapes.of[node].work);
        m->values[node].floor = PGMB_MAX(m->values[node].floor, floor);
    }
}

static void note_leak(pgmb_machine *m, uint32_t node)
{
    const pgmb_table *value = &m->values[node];
    const pgmb_table *adjoint = &m->adjoints[node];
    double leak = PGMB_MAX(value->floor + log2_top(adjoint), adjoint->floor + log2_top(value));
    leak += pgmb_power_above(m->program->shapes.of[node].size);
    m->log2_leak = PGMB_MAX(m->log2_leak, leak);
}

/* A slice covers only part of a factor. The rest of its adjoint is zero. */
static void clear_adjoint(const pgmb_machine *m, uint32_t leaf)
{
    size_t count = m->program->model->factors[leaf].n_entries;
    if ((double)count == m->program->shapes.of[leaf].size)
        return;
    if (m->arithmetic == PGMB_MAXIMA)
        pgmb_fill(m->adjoints[leaf].entries, count, -INFINITY);
    else
        memset(m->adjoints[leaf].entries, 0, count * pgmb_entry_bytes(m->arithmetic));
}

static ptrdiff_t bytes_before_slice(const pgmb_machine *m, uint32_t leaf)
{
    return (char *)m->values[leaf].entries - (char *)m->leaves[leaf].entries;
}

static void start_descent(pgmb_machine *m, uint32_t root)
{
    m->adjoints[root] =
        (pgmb_table){(void *)pgmb_number_one(m->contraction.numbers), 0, -INFINITY, 1};
}

/* A child's adjoint is its parent's, contracted with the other child: the same loops, with the
 * child and the parent in each other's roles. */
static void go_down(pgmb_machine *m, const pgmb_operation *operation)
{
    const pgmb_program *p = m->program;
    const uint32_t *child = pgmb_tree_children(p->plan.tree, operation->node);
    if (operation->node == pgmb_tree_n_nodes(p->plan.tree) - 1)
        start_descent(m, operation->node);
    for (int side = 0; side < 2; side++) {
        if (!p->wanted[child[side]] || operation->is_early != (child[side] == p->centre))
            continue;
        const pgmb_table *inputs[2];
        inputs[side] = &m->adjoints[operation->node];
        inputs[!side] = &m->values[child[!side]];
        pgmb_table *adjoint = &m->adjoints[child[side]];
        *adjoint = table_at(m, child[side], operation->place[side]);
        if (child[side] < p->plan.tree.n_leaves) {
            clear_adjoint(m, child[side]);
            adjoint->entries = (char *)adjoint->entries + bytes_before_slice(m, child[side]);
        }
        swap_roles(m, side);
        contract(m, inputs[0], inputs[1], adjoint);
        swap_roles(m, side);
    }
}

static void add_to_sums(pgmb_machine *m, uint32_t leaf)
{
    pgmb_table adjoint = m->adjoints[leaf];
    adjoint.entries = (char *)adjoint.entries - bytes_before_slice(m, leaf);
    pgmb_wide *sums = m->sums + m->sum_offsets[leaf];
    bool maximise = pgmb_maximises(m->arithmetic);
    for (size_t i = 0; i < m->program->model->factors[leaf].n_entries; i++)
        sums[i] =
            pgmb_wide_combine(sums[i], pgmb_table_entry(&adjoint, m->arithmetic, i), maximise);
}

/* What has to wait until an operation's tables are complete, and their peaks known. */
static void conclude(pgmb_machine *m, const pgmb_operation *operation)
{
    const pgmb_program *p = m->program;
    if (operation->is_early)
        return;
    if (!operation->is_down && m->arithmetic == PGMB_FLOORED)
        inherit_floors(m, operation->node);
    if (operation->is_down && operation->node == pgmb_tree_n_nodes(p->plan.tree) - 1)
        note_leak(m, operation->node);
    for (int side = 0; side < 2 && operation->is_down; side++) {
        uint32_t child = pgmb_tree_children(p->plan.tree, operation->node)[side];
        if (p->wanted[child] && m->arithmetic == PGMB_FLOORED)
            note_leak(m, child);
        if (p->wanted[child] && child < p->plan.tree.n_leaves)
            add_to_sums(m, child);
    }
}

static void operate(pgmb_machine *m, const pgmb_operation *operation)
{
    set_nest(m, operation->node);
    if (operation->is_down)
        go_down(m, operation);
    else
        go_up(m, operation);
}

static void open_fusion(pgmb_machine *m, const pgmb_operation *first)
{
    m->rounds.fusion = m->program->fusions.of[first->node];
    m->rounds.n_stages = 0;
    m->looped.n_loops = m->rounds.fusion->n_looped;
}

static void close_fusion(pgmb_machine *m)
{
    m->rounds.fusion = NULL;
    m->looped.n_loops = 0;
}

static void run_fusion(pgmb_machine *m, const pgmb_operation *first)
{
    open_fusion(m, first);
    for (size_t i = 0; i < first->n_fused; i++)
        operate(m, first + i);
    pgmb_rounds_run(&m->rounds);
    close_fusion(m);
}

size_t pgmb_machine_run_round(pgmb_machine *m, size_t first, size_t round)
{
    const pgmb_operation *operations = m->program->operations;
    open_fusion(m, &operations[first]);
    size_t next = first;
    for (; !operations[next].is_down; next++)
        operate(m, &operations[next]);
    pgmb_rounds_run_one(&m->rounds, round);
    close_fusion(m);
    return next;
}

static bool can_go_on(const pgmb_machine *m)
{
    if (m->arithmetic == PGMB_STRICT && fetestexcept(FE_UNDERFLOW))
        return false;
    if (m->arithmetic == PGMB_FLOORED && m->log2_leak > m->log2_harmful_leak)
        return false;
    return !pgmb_deadline_passed(m->contraction.deadline);
}

bool pgmb_machine_run(pgmb_machine *m, size_t first, size_t end)
{
    const pgmb_program *p = m->program;
    size_t work = 0;
    for (size_t next = first; next < end;) {
        const pgmb_operation *operation = &p->operations[next];
        if (operation->n_fused)
            run_fusion(m, operation);
        else
            operate(m, operation);
        for (size_t last = next + pgmb_operation_length(operation); next < last; next++)
            conclude(m, &p->operations[next]);
        work += (size_t)p->shapes.of[operation->node].work + OPERATION_WORK;
        if (work >= WORK_PER_POLL && !can_go_on(m))
            return false;
        work %= WORK_PER_POLL;
    }
    return can_go_on(m);
}

pgmb_wide pgmb_machine_total(const pgmb_machine *m)
{
    return pgmb_table_entry(&m->values[pgmb_tree_n_nodes(m->program->plan.tree) - 1], m->arithmetic,
                            0);
}
