/* Ordering a program's operations, and placing their tables so that memory is reused. */
#include "base/array.h"
#include "infer/contract/program/heap.h"
#include "infer/contract/program/program.h"

#include <math.h>

enum {
    LARGEST_SMALL_TABLE = 32, /* small tables go below the base, and are not reused */
    LINE_ENTRIES = 8,         /* large tables start on a cache line */
    /* Sizes are often powers of two. A gap keeps such tables out of each other's cache sets. */
    STAGGER_ENTRIES = 9 * LINE_ENTRIES,
    LEAST_STAGGERED = 512,
    LEAST_SEGMENT_SAVING = 4 /* a segment's size, over that of its top */
};

typedef struct scheduler {
    pgmb_program *program;
    pgmb_heap outer;
    pgmb_heap inner;
    ptrdiff_t *value_at; /* per node */
    ptrdiff_t *adjoint_at;
    bool *is_top;       /* per node: of a segment */
    uint32_t *previous; /* per node: the step of its segment before it, or PGMB_NONE */
    uint32_t *pending;

    /* While a fusion is open, its rounds need all of its outer tables at once. */
    const pgmb_fusion *fusion;
    size_t first_fused;
    size_t n_held;
    pgmb_hole held[2 * (PGMB_MOST_FUSED + 2)];
} scheduler;

static bool is_step(const scheduler *s, uint32_t node)
{
    return node >= s->program->plan.tree.n_leaves;
}

static bool is_inner(const scheduler *s, uint32_t node)
{
    return pgmb_is_inner(&s->program->fusions, node);
}

static size_t room_for(const scheduler *s, uint32_t node)
{
    size_t entries = pgmb_round_up(s->program->shapes.of[node].span, LINE_ENTRIES);
    return entries < LEAST_STAGGERED ? entries : entries + STAGGER_ENTRIES;
}

static ptrdiff_t place(scheduler *s, uint32_t node)
{
    if (is_inner(s, node))
        return (ptrdiff_t)pgmb_heap_take(&s->inner, room_for(s, node));
    size_t entries = s->program->shapes.of[node].span;
    if (entries > LARGEST_SMALL_TABLE)
        return (ptrdiff_t)pgmb_heap_take(&s->outer, room_for(s, node));
    s->program->entries_below += entries;
    return -(ptrdiff_t)s->program->entries_below;
}

static void release(scheduler *s, uint32_t node, ptrdiff_t at)
{
    if (at < 0)
        return;
    if (s->fusion && !is_inner(s, node))
        s->held[s->n_held++] = (pgmb_hole){(size_t)at, (size_t)at + room_for(s, node)};
    else
        pgmb_heap_give(is_inner(s, node) ? &s->inner : &s->outer, (size_t)at, room_for(s, node));
}

static void open_fusion(scheduler *s, const pgmb_fusion *fusion)
{
    s->fusion = fusion;
    s->first_fused = s->program->n_operations;
    s->n_held = 0;
}

static void close_fusion(scheduler *s)
{
    pgmb_program *p = s->program;
    if (p->n_operations > s->first_fused)
        p->operations[s->first_fused].n_fused = (uint8_t)(p->n_operations - s->first_fused);
    p->most_rounds = PGMB_MAX(p->most_rounds, s->fusion->n_rounds);
    p->most_fused = PGMB_MAX(p->most_fused, s->fusion->n_steps);
    for (const pgmb_hole *h = s->held; h < s->held + s->n_held; h++)
        pgmb_heap_give(&s->outer, h->start, h->end - h->start);
    s->fusion = NULL;
}

static bool is_descended(const scheduler *s, uint32_t node)
{
    return s->program->wanted[node] || s->program->goal == PGMB_GOAL_TRACE;
}

static void compute(scheduler *s, uint32_t node)
{
    pgmb_program *p = s->program;
    s->value_at[node] = place(s, node);
    p->operations[p->n_operations++] = (pgmb_operation){node, .place = {s->value_at[node], 0}};
}

static void release_children(scheduler *s, uint32_t node, bool keeps_outer)
{
    for (int side = 0; side < 2; side++) {
        uint32_t child = pgmb_tree_children(s->program->plan.tree, node)[side];
        if (is_step(s, child) && !s->is_top[child] && (!keeps_outer || is_inner(s, child)))
            release(s, child, s->value_at[child]);
    }
}

static void descend(scheduler *s, uint32_t node)
{
    pgmb_program *p = s->program;
    const uint32_t *children = pgmb_tree_children(p->plan.tree, node);
    pgmb_operation operation = {node, .is_down = true};
    for (int side = 0; side < 2; side++) {
        if (p->wanted[children[side]] && children[side] != p->centre)
            s->adjoint_at[children[side]] = operation.place[side] = place(s, children[side]);
    }
    if (is_descended(s, node))
        p->operations[p->n_operations++] = operation;
    if (p->wanted[node] && node != pgmb_tree_n_nodes(p->plan.tree) - 1)
        release(s, node, s->adjoint_at[node]);
    for (int side = 0; side < 2; side++) {
        if (is_step(s, children[side]))
            release(s, children[side], s->value_at[children[side]]);
        else if (p->wanted[children[side]])
            release(s, children[side], operation.place[side]);
    }
}

/* Computes the first `n_computed` steps of a fusion, and takes all of them down. */
static void descend_fusion(scheduler *s, const pgmb_fusion *fusion, uint32_t n_computed)
{
    open_fusion(s, fusion);
    for (uint32_t i = 0; i < n_computed; i++)
        compute(s, fusion->steps[i]);
    for (uint32_t i = fusion->n_steps; i-- > 0;)
        descend(s, fusion->steps[i]);
    if (!is_descended(s, fusion->steps[fusion->n_steps - 1])) /* it only releases its tables */
        s->program->n_operations = s->first_fused;
    close_fusion(s);
}

static void go_through_centre(scheduler *s, const pgmb_fusion *fusion)
{
    pgmb_program *p = s->program;
    s->adjoint_at[p->centre] = place(s, p->centre);
    p->operations[p->n_operations++] =
        (pgmb_operation){pgmb_tree_n_nodes(p->plan.tree) - 1, .is_down = true, .is_early = true,
                         .place = {0, s->adjoint_at[p->centre]}};
    descend_fusion(s, fusion, fusion->n_steps);
}

/* An inner step waits for the top of its fusion. */
static void go_up(scheduler *s, uint32_t node, bool keeps_children)
{
    const pgmb_fusion *fusion = pgmb_fusion_at(&s->program->fusions, node);
    if (!fusion) {
        compute(s, node);
        release_children(s, node, keeps_children);
    } else if (node == s->program->centre) {
        go_through_centre(s, fusion);
    } else if (!is_inner(s, node)) {
        open_fusion(s, fusion);
        for (uint32_t i = 0; i < fusion->n_steps; i++) {
            compute(s, fusion->steps[i]);
            release_children(s, fusion->steps[i], keeps_children);
        }
        close_fusion(s);
    }
}

/* The top of a fusion computes the inner tables again. */
static void go_down(scheduler *s, uint32_t node)
{
    const pgmb_fusion *fusion = pgmb_fusion_at(&s->program->fusions, node);
    if (!fusion)
        descend(s, node);
    else if (!is_inner(s, node) && node != s->program->centre)
        descend_fusion(s, fusion, fusion->n_steps - 1);
}

/* Cuts the tree into segments, and links the steps of each from its top downward. */
static void cut_segments(pgmb_job *job, scheduler *s, double segment_entries)
{
    pgmb_tree tree = s->program->plan.tree;
    uint32_t n_nodes = pgmb_tree_n_nodes(tree);
    double *held = PGMB_ZEROED(job, double, n_nodes);
    for (uint32_t node = tree.n_leaves; node < n_nodes; node++) {
        const uint32_t *child = pgmb_tree_children(tree, node);
        double size = is_inner(s, node) ? 0 : s->program->shapes.of[node].size;
        double entries = size + held[child[0]] + held[child[1]];
        s->is_top[node] = !is_inner(s, node) && node != s->program->centre &&
                          entries >= segment_entries && entries >= LEAST_SEGMENT_SAVING * size;
        held[node] = s->is_top[node] ? 0 : entries;
    }
    s->is_top[n_nodes - 1] = true;
    uint32_t *tops = PGMB_SCRATCH(job, uint32_t, n_nodes);
    uint32_t *last = PGMB_SCRATCH(job, uint32_t, n_nodes); /* per top: its lowest step so far */
    for (uint32_t node = n_nodes; node-- > tree.n_leaves;) {
        if (s->is_top[node])
            tops[node] = node;
        else
            s->previous[last[tops[node]]] = node;
        last[tops[node]] = node;
        s->previous[node] = PGMB_NONE;
        const uint32_t *child = pgmb_tree_children(tree, node);
        tops[child[0]] = tops[child[1]] = tops[node];
    }
}

/* Computes the steps of a segment from `highest` down the links, lowest first. */
static void climb(scheduler *s, uint32_t highest, bool keeps_all)
{
    size_t count = 0;
    for (uint32_t node = highest; node != PGMB_NONE; node = s->previous[node])
        s->pending[count++] = node;
    while (count > 0)
        go_up(s, s->pending[--count], keeps_all);
}

static void schedule_segments(pgmb_job *job, scheduler *s, double segment_entries)
{
    pgmb_program *p = s->program;
    uint32_t root = pgmb_tree_n_nodes(p->plan.tree) - 1;
    s->previous = PGMB_SCRATCH(job, uint32_t, root + 1);
    s->pending = PGMB_SCRATCH(job, uint32_t, p->plan.tree.n_leaves);
    cut_segments(job, s, segment_entries);
    for (uint32_t top = p->plan.tree.n_leaves; top <= root; top++) {
        if (s->is_top[top])
            climb(s, top, top == root);
    }
    p->n_upward = p->n_operations;
    for (uint32_t top = root; is_step(s, top); top--) {
        if (!s->is_top[top])
            continue;
        if (top != root)
            climb(s, s->previous[top], true);
        for (uint32_t node = top; node != PGMB_NONE; node = s->previous[node])
            go_down(s, node);
    }
}

static void schedule_whole(scheduler *s)
{
    pgmb_program *p = s->program;
    uint32_t root = pgmb_tree_n_nodes(p->plan.tree) - 1;
    for (uint32_t node = p->plan.tree.n_leaves; node <= root; node++)
        go_up(s, node, is_descended(s, node));
    p->n_upward = p->n_operations;
    for (uint32_t node = root; is_step(s, node); node--) {
        if (is_descended(s, node))
            go_down(s, node);
    }
}

void pgmb_program_schedule(pgmb_job *job, pgmb_program *program, double segment_entries)
{
    size_t n_nodes = pgmb_tree_n_nodes(program->plan.tree);
    size_t passes = 2 + (size_t)!isinf(segment_entries) + (program->fusions.of != NULL);
    program->operations = PGMB_SCRATCH(job, pgmb_operation, passes * program->plan.tree.n_leaves);
    program->n_operations = program->entries_below = 0;

    pgmb_arena_mark mark = pgmb_job_mark(job);
    scheduler s = {program, pgmb_heap_of(job, n_nodes),
                   .inner = pgmb_heap_of(job, 2 * (size_t)PGMB_MOST_FUSED)};
    s.value_at = PGMB_SCRATCH(job, ptrdiff_t, n_nodes);
    s.adjoint_at = PGMB_SCRATCH(job, ptrdiff_t, n_nodes);
    s.is_top = PGMB_ZEROED(job, bool, n_nodes);
    if (isinf(segment_entries))
        schedule_whole(&s);
    else
        schedule_segments(job, &s, segment_entries);
    program->entries_above = s.outer.size;
    program->inner_entries = s.inner.size;
    pgmb_job_rewind(job, mark);
}
