#include "infer/plan/tree.h"

#include "base/array.h"
#include "base/compare.h"

#include <stdlib.h>
#include <string.h>

enum {
    NODES_PER_POLL = 1 << 14
};

/* A tree under construction. */
typedef struct forest {
    pgmb_tree tree;
    uint32_t n_nodes;
    uint32_t *above;   /* an ancestor, or the node itself for a root */
    uint32_t *seen_by; /* the last variable whose bucket took the node */
} forest;

static uint32_t root_of(forest *f, uint32_t node)
{
    while (f->above[node] != node) {
        f->above[node] = f->above[f->above[node]];
        node = f->above[node];
    }
    return node;
}

static uint32_t add_node(forest *f)
{
    uint32_t node = f->n_nodes++;
    f->above[node] = node;
    f->seen_by[node] = PGMB_NONE;
    return node;
}

static uint32_t join(forest *f, uint32_t a, uint32_t b)
{
    uint32_t node = add_node(f);
    f->tree.steps[node - f->tree.n_leaves] = (pgmb_step){{a, b}};
    f->above[a] = f->above[b] = node;
    return node;
}

static void sort_keys(uint64_t *keys, size_t count)
{
    const size_t most_for_insertion = 16;
    if (count > most_for_insertion) {
        qsort(keys, count, sizeof *keys, pgmb_compare_u64);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        uint64_t key = keys[i];
        size_t j = i;
        for (; j > 0 && keys[j - 1] > key; j--)
            keys[j] = keys[j - 1];
        keys[j] = key;
    }
}

/* Multiplies the tables that have the variable, those with the fewest variables first. A subtree's
 * scope is not known here; `arities` estimates it. */
static void eliminate(forest *f, uint32_t variable, pgmb_incidence incidence, uint32_t *arities,
                      uint64_t *bucket)
{
    const unsigned arity_shift = 32;
    size_t count = 0;
    for (size_t i = incidence.offsets[variable]; i < incidence.offsets[variable + 1]; i++) {
        uint32_t node = root_of(f, incidence.factors[i]);
        if (f->seen_by[node] != variable)
            bucket[count++] = (uint64_t)arities[node] << arity_shift | node;
        f->seen_by[node] = variable;
    }
    if (count == 0)
        return;
    sort_keys(bucket, count);
    uint32_t product = (uint32_t)bucket[0];
    uint32_t n_others = arities[product] - 1;
    for (size_t i = 1; i < count; i++) {
        n_others += arities[(uint32_t)bucket[i]] - 1;
        product = join(f, product, (uint32_t)bucket[i]);
    }
    arities[product] = n_others;
}

pgmb_tree pgmb_tree_from_order(pgmb_job *job, const pgmb_model *model, pgmb_incidence incidence,
                               const uint32_t *order)
{
    pgmb_tree tree = {model->n_factors, PGMB_SCRATCH(job, pgmb_step, model->n_factors - 1)};
    pgmb_arena_mark mark = pgmb_job_mark(job);
    size_t n_nodes = pgmb_tree_n_nodes(tree);
    forest f = {tree, 0, PGMB_SCRATCH(job, uint32_t, n_nodes),
                PGMB_SCRATCH(job, uint32_t, n_nodes)};
    uint32_t *arities = PGMB_SCRATCH(job, uint32_t, n_nodes);
    uint64_t *bucket = PGMB_SCRATCH(job, uint64_t, model->n_factors);
    for (uint32_t leaf = 0; leaf < model->n_factors; leaf++)
        arities[add_node(&f)] = model->factors[leaf].arity;
    for (uint32_t i = 0; i < model->n_variables; i++)
        eliminate(&f, order[i], incidence, arities, bucket);

    uint32_t product = PGMB_NONE; /* of the components */
    for (uint32_t node = 0, end = f.n_nodes; node < end; node++) {
        if (f.above[node] == node)
            product = product == PGMB_NONE ? node : join(&f, product, node);
    }
    pgmb_job_rewind(job, mark);
    return tree;
}

pgmb_tree pgmb_tree_copy(pgmb_job *job, pgmb_tree tree)
{
    pgmb_step *steps = PGMB_SCRATCH(job, pgmb_step, tree.n_leaves - 1);
    memcpy(steps, tree.steps, (tree.n_leaves - 1) * sizeof *steps);
    return (pgmb_tree){tree.n_leaves, steps};
}

uint32_t *pgmb_tree_parents(pgmb_job *job, pgmb_tree tree)
{
    uint32_t *parents = PGMB_SCRATCH(job, uint32_t, pgmb_tree_n_nodes(tree));
    for (uint32_t node = tree.n_leaves; node < pgmb_tree_n_nodes(tree); node++) {
        for (int side = 0; side < 2; side++)
            parents[pgmb_tree_children(tree, node)[side]] = node;
    }
    return parents;
}

static uint32_t sibling_of(pgmb_tree tree, const uint32_t *parents, uint32_t node)
{
    const uint32_t *children = pgmb_tree_children(tree, parents[node]);
    return children[children[0] == node];
}

/* Each step on the way up takes its old parent in place of the child that led to it. The last takes
 * the old root's other child. */
pgmb_tree pgmb_tree_rooted_above(pgmb_job *job, pgmb_tree tree, uint32_t node)
{
    pgmb_tree turned = pgmb_tree_copy(job, tree);
    pgmb_arena_mark mark = pgmb_job_mark(job);
    const uint32_t *parents = pgmb_tree_parents(job, tree);
    uint32_t root = pgmb_tree_n_nodes(tree) - 1;
    uint32_t *children = turned.steps[root - tree.n_leaves].child;
    children[0] = node;
    for (; parents[node] != root; node = parents[node]) {
        children[1] = parents[node];
        children = turned.steps[parents[node] - tree.n_leaves].child;
        children[0] = sibling_of(tree, parents, node);
    }
    children[1] = sibling_of(tree, parents, node);
    pgmb_job_rewind(job, mark);
    pgmb_tree_renumber(job, turned);
    return turned;
}

void pgmb_tree_renumber(pgmb_job *job, pgmb_tree tree)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_tree old = pgmb_tree_copy(job, tree);
    /* Each holds a place in the new tree, which still names the old node that belongs there. */
    uint32_t **pending = PGMB_SCRATCH(job, uint32_t *, tree.n_leaves + 1);
    uint32_t next = pgmb_tree_n_nodes(tree);
    uint32_t root = next - 1;
    size_t n_pending = 0;
    pending[n_pending++] = &root;
    while (n_pending > 0) {
        uint32_t *place = pending[--n_pending];
        if (*place < tree.n_leaves)
            continue;
        pgmb_step *step = &tree.steps[--next - tree.n_leaves];
        *step = old.steps[*place - tree.n_leaves];
        *place = next;
        pending[n_pending++] = &step->child[0];
        pending[n_pending++] = &step->child[1];
    }
    pgmb_job_rewind(job, mark);
}

/* Hands out the axes of many nodes from a few allocations. */
typedef struct axis_pool {
    pgmb_table_axis *next;
    size_t room;
} axis_pool;

static pgmb_table_axis *reserve_axes(pgmb_job *job, axis_pool *pool, size_t count)
{
    const size_t axes_at_a_time = 1024;
    if (!pool->next || count > pool->room) {
        pool->room = PGMB_MAX(count, axes_at_a_time);
        pool->next = PGMB_SCRATCH(job, pgmb_table_axis, pool->room);
    }
    return pool->next;
}

static pgmb_node_shape leaf_shape(const pgmb_shapes *shapes, const pgmb_model *model,
                                  const pgmb_factor *factor, const uint32_t *degrees,
                                  pgmb_table_axis *axes)
{
    pgmb_node_shape shape = {axes, .size = 1, .span = factor->n_entries};
    size_t stride = 1;
    for (uint32_t i = factor->arity; i-- > 0;) {
        uint32_t variable = factor->scope[i];
        if (shapes->extents[variable] > 1) {
            uint32_t j = shape.n_axes++;
            for (; j > 0 && pgmb_rank(shapes, axes[j - 1].variable) > pgmb_rank(shapes, variable);
                 j--)
                axes[j] = axes[j - 1];
            axes[j] = (pgmb_table_axis){variable, degrees[variable] - 1, stride};
            shape.size *= shapes->extents[variable];
        }
        stride *= model->cardinalities[variable];
    }
    return shape;
}

static pgmb_node_shape step_shape(pgmb_shapes *shapes, uint32_t node, const uint32_t children[2],
                                  const uint32_t *degrees, pgmb_table_axis *axes)
{
    pgmb_node_shape shape = {axes, .size = 1, .span = 1, .work = 1};
    pgmb_union both = pgmb_union_of(shapes, children);
    uint32_t n_variables = 0;
    while (pgmb_union_next(&both)) {
        uint32_t degree = degrees[both.variable];
        uint32_t extent = shapes->extents[both.variable];
        uint32_t outside = degree;
        for (int side = 0; side < 2; side++)
            outside -= both.axis[side] ? degree - both.axis[side]->outside : 0;
        n_variables++;
        shape.work *= extent;
        if (outside == 0) {
            shapes->summed_at[both.variable] = node;
            continue;
        }
        axes[shape.n_axes++] = (pgmb_table_axis){both.variable, outside, shape.span};
        shape.size *= extent;
        shape.span *= extent;
    }
    shapes->work += shape.work;
    shapes->stored += shape.size;
    shapes->largest = PGMB_MAX(shapes->largest, shape.size);
    shapes->largest_work = PGMB_MAX(shapes->largest_work, shape.work);
    shapes->widest = PGMB_MAX(shapes->widest, n_variables);
    return shape;
}

static const uint32_t *count_degrees(pgmb_job *job, const pgmb_model *model)
{
    uint32_t *degrees = PGMB_ZEROED(job, uint32_t, model->n_variables);
    for (uint32_t f = 0; f < model->n_factors; f++) {
        for (uint32_t i = 0; i < model->factors[f].arity; i++)
            degrees[model->factors[f].scope[i]]++;
    }
    return degrees;
}

pgmb_shapes pgmb_shapes_of(pgmb_job *job, const pgmb_model *model, pgmb_tree tree,
                           const uint32_t *extents, const uint32_t *ranks)
{
    pgmb_shapes shapes = {.extents = extents, .ranks = ranks};
    shapes.of = PGMB_SCRATCH(job, pgmb_node_shape, pgmb_tree_n_nodes(tree));
    shapes.summed_at = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    memset(shapes.summed_at, -1, model->n_variables * sizeof *shapes.summed_at);
    const uint32_t *degrees = count_degrees(job, model);
    axis_pool pool = {NULL, 0};
    for (uint32_t node = 0; node < pgmb_tree_n_nodes(tree); node++) {
        pgmb_job_poll_every(job, node + 1, NODES_PER_POLL);
        if (node < tree.n_leaves) {
            const pgmb_factor *factor = &model->factors[node];
            pgmb_table_axis *axes = reserve_axes(job, &pool, factor->arity);
            shapes.of[node] = leaf_shape(&shapes, model, factor, degrees, axes);
            shapes.leaf_entries += shapes.of[node].size;
        } else {
            const uint32_t *children = pgmb_tree_children(tree, node);
            size_t most = shapes.of[children[0]].n_axes + shapes.of[children[1]].n_axes;
            pgmb_table_axis *axes = reserve_axes(job, &pool, most);
            shapes.of[node] = step_shape(&shapes, node, children, degrees, axes);
        }
        pool.next += shapes.of[node].n_axes;
        pool.room -= shapes.of[node].n_axes;
    }
    return shapes;
}

void pgmb_shapes_order(pgmb_job *job, const pgmb_model *model, const pgmb_shapes *shapes,
                       uint32_t *order)
{
    const unsigned step_shift = 32;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    uint64_t *keys = PGMB_SCRATCH(job, uint64_t, model->n_variables);
    for (uint32_t v = 0; v < model->n_variables; v++)
        keys[v] = (uint64_t)shapes->summed_at[v] << step_shift | v;
    sort_keys(keys, model->n_variables);
    for (uint32_t i = 0; i < model->n_variables; i++)
        order[i] = (uint32_t)keys[i];
    pgmb_job_rewind(job, mark);
}
