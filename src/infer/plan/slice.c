/* Slicing: fixing a few variables in turn, so that the tables fit in memory or in cache. */
#include "base/array.h"
#include "infer/plan/cost.h"
#include "infer/plan/plan.h"

#include <math.h>
#include <string.h>

double pgmb_plan_n_slices(const pgmb_model *model, const pgmb_plan *plan)
{
    double n_slices = 1;
    for (uint32_t i = 0; i < plan->n_sliced; i++)
        n_slices *= model->cardinalities[plan->sliced[i]];
    return n_slices;
}

pgmb_shapes pgmb_plan_shapes(pgmb_job *job, const pgmb_model *model, const pgmb_plan *plan,
                             const uint32_t *ranks)
{
    if (plan->n_sliced == 0)
        return pgmb_shapes_of(job, model, plan->tree, model->cardinalities, ranks);
    uint32_t *extents = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    memcpy(extents, model->cardinalities, model->n_variables * sizeof *extents);
    for (uint32_t i = 0; i < plan->n_sliced; i++)
        extents[plan->sliced[i]] = 1;
    return pgmb_shapes_of(job, model, plan->tree, extents, ranks);
}

/* The cost of the steps, and the entries of the tables, that have a variable. */
typedef struct reach {
    double cost;
    double stored;
} reach;

static reach *measure_reach(pgmb_job *job, const pgmb_model *model, pgmb_tree tree,
                            const pgmb_shapes *shapes)
{
    reach *of = PGMB_ZEROED(job, reach, model->n_variables);
    for (uint32_t node = tree.n_leaves; node < pgmb_tree_n_nodes(tree); node++) {
        const pgmb_node_shape *shape = &shapes->of[node];
        pgmb_union both = pgmb_union_of(shapes, pgmb_tree_children(tree, node));
        while (pgmb_union_next(&both))
            of[both.variable].cost += shape->work;
        for (uint32_t i = 0; i < shape->n_axes; i++) {
            of[shape->axes[i].variable].cost += PGMB_ENTRY_COST * shape->size;
            of[shape->axes[i].variable].stored += shape->size;
        }
    }
    return of;
}

bool pgmb_plan_slice(pgmb_job *job, const pgmb_model *model, const pgmb_shapes *shapes,
                     pgmb_plan *plan)
{
    if (plan->n_sliced == PGMB_MOST_SLICED)
        return false;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    const reach *of = measure_reach(job, model, plan->tree, shapes);
    double cost = pgmb_tree_cost(shapes);
    double best_price = INFINITY;
    for (uint32_t v = 0; v < model->n_variables; v++) {
        double extent = shapes->extents[v];
        double saved = of[v].stored / shapes->stored * (1 - 1 / extent);
        if (!(saved > 0))
            continue;
        double added = (extent - 1) * (1 - of[v].cost / cost);
        double price = log1p(added) / -log1p(-saved);
        if (price < best_price) {
            best_price = price;
            plan->sliced[plan->n_sliced] = v;
        }
    }
    pgmb_job_rewind(job, mark);
    plan->n_sliced += best_price < INFINITY;
    return best_price < INFINITY;
}
