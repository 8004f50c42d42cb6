/* Ordering the axes of each step's table: first the lanes of the two steps that use it, then the
 * other variables by rank, and last those that a fusion loops over. */
#include "base/array.h"
#include "infer/contract/program/vectors.h"
#include "infer/kernels/isa.h"

enum {
    OUTERMOST_LEVEL = 3
};

typedef struct arrangement {
    const pgmb_shapes *shapes;
    pgmb_node_shape *shape;
    const pgmb_fusion
        *fusions[2]; /* of the step that writes the table, and the one that reads it */
    size_t stride;   /* of the next axis */
} arrangement;

/* 0 if neither fusion loops over it. Outermost go those of the reader, which has more to do. */
static int loop_level(const arrangement *a, uint32_t variable)
{
    return (pgmb_looped_index(a->fusions[0], variable) != PGMB_NONE) +
           2 * (pgmb_looped_index(a->fusions[1], variable) != PGMB_NONE);
}

/* Strides that are multiples of a cache way get one more line, which spreads them over the sets. */
static void place_axis(arrangement *a, pgmb_table_axis *axis)
{
    if (a->stride % PGMB_CACHE_WAY_DOUBLES == 0)
        a->stride += PGMB_WIDEST_VECTOR;
    axis->stride = a->stride;
    a->stride *= a->shapes->extents[axis->variable];
}

static bool can_be_innermost(const arrangement *a, const pgmb_lane_set *lanes)
{
    for (uint32_t i = 0; lanes && i < lanes->count; i++) {
        if (!pgmb_shape_axis(a->shape, lanes->variables[i]) || loop_level(a, lanes->variables[i]))
            return false;
    }
    return lanes != NULL;
}

static void place_lanes(arrangement *a, const pgmb_lane_set *lanes)
{
    for (uint32_t i = 0; lanes && i < lanes->count; i++) {
        pgmb_table_axis *axis = pgmb_shape_axis(a->shape, lanes->variables[i]);
        if (axis && !axis->stride && !loop_level(a, axis->variable))
            place_axis(a, axis);
    }
}

/* Runs of lanes start on a cache line, unless that would waste much of the table. */
static void align_runs(arrangement *a)
{
    size_t padded = pgmb_round_up(a->stride, PGMB_WIDEST_VECTOR);
    if (PGMB_MOST_WASTE * (padded - a->stride) <= padded)
        a->stride = padded;
}

/* An inner table holds one round, so its looped axes keep a stride of 0. */
static void arrange(arrangement a, const pgmb_lane_set *const lanes[2], bool is_inner)
{
    pgmb_table_axis *end = a.shape->axes + a.shape->n_axes;
    for (pgmb_table_axis *axis = a.shape->axes; axis < end; axis++)
        axis->stride = 0;
    int first = can_be_innermost(&a, lanes[1]);
    place_lanes(&a, lanes[first]);
    align_runs(&a);
    place_lanes(&a, lanes[!first]);
    for (int level = 0; level <= (is_inner ? 0 : OUTERMOST_LEVEL); level++) {
        for (pgmb_table_axis *axis = a.shape->axes; axis < end; axis++) {
            if (!axis->stride && loop_level(&a, axis->variable) == level)
                place_axis(&a, axis);
        }
    }
    a.shape->span = a.stride;
}

void pgmb_program_assign_strides(pgmb_job *job, pgmb_program *p)
{
    pgmb_tree tree = p->plan.tree;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    const pgmb_lane_set **lanes = pgmb_choose_lanes(job, p);
    for (uint32_t node = tree.n_leaves; node < pgmb_tree_n_nodes(tree); node++) {
        for (int side = 0; side < 2; side++) {
            uint32_t child = pgmb_tree_children(tree, node)[side];
            bool is_inner = pgmb_is_inner(&p->fusions, child);
            if (child < tree.n_leaves || !(lanes[child] || lanes[node] || is_inner))
                continue;
            arrangement a = {
                &p->shapes,
                &p->shapes.of[child],
                {pgmb_fusion_at(&p->fusions, child), pgmb_fusion_at(&p->fusions, node)},
                1};
            arrange(a, (const pgmb_lane_set *[]){lanes[child], lanes[node]}, is_inner);
        }
    }
    pgmb_job_rewind(job, mark);
}
