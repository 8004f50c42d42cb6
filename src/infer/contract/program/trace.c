#include "infer/contract/program/trace.h"

#include "base/array.h"
#include "infer/contract/program/evaluate.h"
#include "infer/core/indexing.h"

#include <stdlib.h>

enum {
    CHUNK = 256,
    /* At a step that sums more terms than this, assignments that agree so far share one pass over
     * them. So the terms of all assignments together never outnumber the step's work. */
    MOST_UNSHARED_TERMS = 32,
    TERMS_PER_POLL = 1 << 18
};

/* One assignment at one step. */
typedef struct draw {
    uint32_t *assignment;
    size_t start[2]; /* of its terms in the children */
    double uniform;
    size_t choice;
    size_t round; /* of the current fusion */
} draw;

typedef struct tracer {
    pgmb_job *job;
    pgmb_machine *machine;
    pgmb_random *random;
    size_t n_terms_seen;

    /* The current step. */
    const pgmb_table *children[2];
    pgmb_nest terms;
    uint32_t variables[PGMB_MOST_LOOPS]; /* of the terms' loops */
    pgmb_offset offsets[CHUNK];
    size_t listed; /* the first term in `offsets` */
} tracer;

static inline const size_t *term_offsets(tracer *t, size_t term)
{
    size_t first = term - term % CHUNK;
    if (first != t->listed)
        pgmb_nest_offsets(&t->terms, first, PGMB_MIN(CHUNK, t->terms.count - first), t->offsets);
    t->listed = first;
    pgmb_job_poll_every(t->job, ++t->n_terms_seen, TERMS_PER_POLL);
    return t->offsets[term - first].in;
}

static void choose_best(tracer *t, draw *draws, size_t count)
{
    const double *x = (const double *)t->children[0]->entries + draws->start[0];
    const double *y = (const double *)t->children[1]->entries + draws->start[1];
    double best = -INFINITY;
    size_t choice = 0;
    for (size_t term = 0; term < t->terms.count; term++) {
        const size_t *at = term_offsets(t, term);
        double value = x[at[PGMB_X]] + y[at[PGMB_Y]];
        choice = value > best ? term : choice;
        best = PGMB_MAX(best, value);
    }
    for (size_t i = 0; i < count; i++)
        draws[i].choice = choice;
}

static pgmb_wide wide_weight_of(tracer *t, const draw *d, size_t term)
{
    const size_t *at = term_offsets(t, term);
    const pgmb_wide *x = t->children[0]->entries;
    const pgmb_wide *y = t->children[1]->entries;
    return pgmb_wide_multiply(x[d->start[0] + at[PGMB_X]], y[d->start[1] + at[PGMB_Y]]);
}

static void choose_best_wide(tracer *t, draw *draws, size_t count)
{
    pgmb_wide best = {0, 0};
    size_t choice = 0;
    for (size_t term = 0; term < t->terms.count; term++) {
        pgmb_wide value = wide_weight_of(t, draws, term);
        choice = pgmb_wide_less(best, value) ? term : choice;
        best = pgmb_wide_combine(best, value, true);
    }
    for (size_t i = 0; i < count; i++)
        draws[i].choice = choice;
}

/* Strict doubles have summed these very products on the way up, so they are in range. Wide numbers
 * are taken as shares of the largest. */
static inline double weight_of(tracer *t, const draw *d, size_t term, pgmb_wide largest)
{
    if (t->machine->arithmetic == PGMB_WIDE)
        return pgmb_wide_ratio(wide_weight_of(t, d, term), largest);
    const size_t *at = term_offsets(t, term);
    const double *x = t->children[0]->entries;
    const double *y = t->children[1]->entries;
    return x[d->start[0] + at[PGMB_X]] * y[d->start[1] + at[PGMB_Y]];
}

/* The draws are sorted by their uniform numbers. The running sum ends at exactly the total. */
static void choose_at_random(tracer *t, draw *draws, size_t count)
{
    pgmb_wide largest = {0, 0};
    for (size_t term = 0; t->machine->arithmetic == PGMB_WIDE && term < t->terms.count; term++)
        largest = pgmb_wide_combine(largest, wide_weight_of(t, draws, term), true);
    double total = 0;
    for (size_t term = 0; term < t->terms.count; term++)
        total += weight_of(t, draws, term, largest);
    double below = 0;
    for (size_t term = 0, i = 0; i < count && term < t->terms.count; term++) {
        below += weight_of(t, draws, term, largest);
        for (; i < count && total * draws[i].uniform < below; i++)
            draws[i].choice = term;
    }
}

static int compare_draws(const void *left, const void *right)
{
    const draw *a = left;
    const draw *b = right;
    for (int side = 0; side < 2; side++) {
        if (a->start[side] != b->start[side])
            return a->start[side] < b->start[side] ? -1 : 1;
    }
    return (a->uniform > b->uniform) - (a->uniform < b->uniform);
}

/* The variables without a state are the same in every assignment. They make the terms. */
static void open_step(tracer *t, uint32_t node, const uint32_t *assignment)
{
    const pgmb_program *p = t->machine->program;
    const uint32_t *child = pgmb_tree_children(p->plan.tree, node);
    pgmb_nest_clear(&t->terms);
    t->listed = SIZE_MAX;
    for (int side = 0; side < 2; side++)
        t->children[side] = &t->machine->values[child[side]];
    for (pgmb_union both = pgmb_union_of(&p->shapes, child); pgmb_union_next(&both);) {
        if (assignment[both.variable] != PGMB_NONE)
            continue;
        t->variables[t->terms.n_loops] = both.variable;
        pgmb_nest_add(&t->terms, pgmb_loop_of(&both));
    }
}

static void locate(const tracer *t, uint32_t node, draw *d)
{
    const pgmb_program *p = t->machine->program;
    for (int side = 0; side < 2; side++) {
        const pgmb_node_shape *shape = &p->shapes.of[pgmb_tree_children(p->plan.tree, node)[side]];
        d->start[side] = 0;
        for (const pgmb_table_axis *axis = shape->axes; axis < shape->axes + shape->n_axes;
             axis++) {
            uint32_t state = d->assignment[axis->variable];
            d->start[side] += state == PGMB_NONE ? 0 : state * axis->stride;
        }
    }
    d->uniform = t->random ? pgmb_random_uniform(t->random) : 0;
    d->choice = 0;
}

static void record_choice(const tracer *t, const draw *d)
{
    size_t rest = d->choice;
    for (size_t j = 0; j < t->terms.n_loops; j++) {
        d->assignment[t->variables[j]] = (uint32_t)(rest % t->terms.loops[j].extent);
        rest /= t->terms.loops[j].extent;
    }
}

static void trace_step(tracer *t, uint32_t node, draw *draws, size_t count)
{
    open_step(t, node, draws->assignment);
    if (t->terms.n_loops == 0)
        return;
    for (size_t i = 0; i < count; i++)
        locate(t, node, &draws[i]);
    bool shares = t->terms.count > MOST_UNSHARED_TERMS;
    if (shares)
        qsort(draws, count, sizeof *draws, compare_draws);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (shares && end < count &&
               !memcmp(draws[end].start, draws[first].start, sizeof draws->start))
            end++;
        if (t->random)
            choose_at_random(t, draws + first, end - first);
        else if (t->machine->arithmetic == PGMB_MAXIMA)
            choose_best(t, draws + first, end - first);
        else
            choose_best_wide(t, draws + first, end - first);
    }
    for (size_t i = 0; i < count; i++)
        record_choice(t, &draws[i]);
}

static int compare_rounds(const void *left, const void *right)
{
    const draw *a = left;
    const draw *b = right;
    if (a->round != b->round)
        return a->round < b->round ? -1 : 1;
    return (a->assignment > b->assignment) - (a->assignment < b->assignment);
}

/* Each round that some draw has chosen is computed once. */
static void trace_fusion(tracer *t, size_t start, draw *draws, size_t count)
{
    const pgmb_program *p = t->machine->program;
    const pgmb_fusion *fusion = p->fusions.of[p->operations[start].node];
    pgmb_indices looped = {fusion->looped, fusion->n_looped};
    for (size_t i = 0; i < count; i++)
        draws[i].round = pgmb_entry_at(p->model->cardinalities, looped, draws[i].assignment);
    qsort(draws, count, sizeof *draws, compare_rounds);
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && draws[end].round == draws[first].round)
            end++;
        size_t next = pgmb_machine_run_round(t->machine, start, draws[first].round);
        pgmb_job_poll(t->job);
        for (; next < start + p->operations[start].n_fused; next++)
            trace_step(t, p->operations[next].node, draws + first, end - first);
    }
}

static void trace_down(tracer *t, draw *draws, size_t count)
{
    const pgmb_program *p = t->machine->program;
    for (size_t first = p->n_upward, end; first < p->n_operations; first = end) {
        const pgmb_operation *operation = &p->operations[first];
        end = first + pgmb_operation_length(operation);
        if (operation->is_down)
            trace_step(t, operation->node, draws, count);
        else if (p->operations[end - 1].is_down)
            trace_fusion(t, first, draws, count);
        else if (!pgmb_machine_run(t->machine, first, end))
            pgmb_job_poll(t->job); /* it did not underflow the first time */
    }
}

typedef enum outcome {
    TRACED,
    ALL_ZERO,
    LOST_DIGITS
} outcome;

static outcome trace_slice(tracer *t, size_t slice, draw *draws, size_t count)
{
    const pgmb_program *p = t->machine->program;
    uint32_t states[PGMB_MOST_SLICED];
    pgmb_machine_start(t->machine, slice, states);
    bool is_done = pgmb_machine_run(t->machine, 0, p->n_upward);
    pgmb_job_poll(t->job);
    if (!is_done)
        return LOST_DIGITS;
    if (pgmb_machine_total(t->machine).mantissa == 0)
        return ALL_ZERO;
    if (t->random)
        pgmb_check_total(t->job, pgmb_machine_total(t->machine));
    if (t->machine->arithmetic == PGMB_MAXIMA && p->n_slices == 1 &&
        !pgmb_logs_suffice(pgmb_log_gains(p->model), pgmb_wide_log(pgmb_machine_total(t->machine))))
        return LOST_DIGITS;
    for (size_t i = 0; i < count; i++) {
        for (uint32_t j = 0; j < p->plan.n_sliced; j++)
            draws[i].assignment[p->plan.sliced[j]] = states[j];
    }
    trace_down(t, draws, count);
    return TRACED;
}

/* Choosing a slice is a step whose terms are the slices' totals. Sorts the draws by slice. */
static void choose_slices(tracer *t, const pgmb_evaluation *e, draw *draws, size_t count)
{
    size_t best = 0;
    for (size_t slice = 1; slice < e->program.n_slices; slice++)
        best = pgmb_wide_less(e->slice_totals[best], e->slice_totals[slice]) ? slice : best;
    for (size_t i = 0; i < count; i++) {
        draws[i].choice = best;
        draws[i].uniform = t->random ? pgmb_random_uniform(t->random) : 0;
    }
    if (!t->random)
        return;
    qsort(draws, count, sizeof *draws, compare_draws);
    double below = 0;
    for (size_t slice = 0, i = 0; slice < e->program.n_slices; slice++) {
        below += pgmb_wide_ratio(e->slice_totals[slice], e->total);
        for (; i < count && draws[i].uniform < below; i++)
            draws[i].choice = slice;
    }
}

static outcome trace_all(tracer *t, const pgmb_evaluation *e, uint32_t *assignments, size_t count)
{
    draw *draws = PGMB_ZEROED(t->job, draw, count);
    for (size_t i = 0; i < count; i++)
        draws[i].assignment = assignments + i * e->program.model->n_variables;
    if (e->program.n_slices > 1 && e->total.mantissa == 0)
        return ALL_ZERO;
    if (e->program.n_slices > 1)
        choose_slices(t, e, draws, count);
    size_t n_machines = 1;
    t->machine = pgmb_machines_new(t->job, &e->program, e->arithmetic, e->leaves, &n_machines);
    outcome result = TRACED;
    for (size_t first = 0, end = 1; first < count && result == TRACED; first = end++) {
        while (end < count && draws[end].choice == draws[first].choice)
            end++;
        result = trace_slice(t, draws[first].choice, draws + first, end - first);
    }
    pgmb_job_give_block(t->job);
    return result;
}

bool pgmb_trace(pgmb_job *job, const pgmb_planned_model *problem, pgmb_random *random,
                uint32_t *assignments, size_t count)
{
    tracer t = {.job = job, .random = random};
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_evaluation e = {.arithmetic = random ? PGMB_STRICT : PGMB_MAXIMA};
    for (;; e.arithmetic = pgmb_safer_than(e.arithmetic)) {
        if (!pgmb_try_evaluate(job, problem, e.arithmetic, &e))
            continue;
        outcome result = trace_all(&t, &e, assignments, count);
        pgmb_job_rewind(job, mark);
        if (result != LOST_DIGITS)
            return result == TRACED;
    }
}
