/* Contraction trees, and the shapes of their tables. */
#ifndef PGMB_INFER_PLAN_TREE_H
#define PGMB_INFER_PLAN_TREE_H

#include "infer/core/indexing.h"

typedef struct pgmb_step {
    uint32_t child[2];
} pgmb_step;

/* Nodes below n_leaves are the model's factors, of which there are at least two. Node n_leaves + i
 * is step i: the product of its children, summed over the variables that no other factor has.
 * Children come before their parent, so the last node is the root. */
typedef struct pgmb_tree {
    uint32_t n_leaves;
    pgmb_step *steps;
} pgmb_tree;

static inline uint32_t pgmb_tree_n_nodes(pgmb_tree tree)
{
    return 2 * tree.n_leaves - 1;
}

static inline const uint32_t *pgmb_tree_children(pgmb_tree tree, uint32_t node)
{
    return tree.steps[node - tree.n_leaves].child;
}

typedef struct pgmb_table_axis {
    uint32_t variable;
    uint32_t outside; /* factors with this variable that are not below the node */
    size_t stride;
} pgmb_table_axis;

/* A node's table. A leaf has its factor's strides; a step's first axis is its fastest,
 * until a program assigns other strides. */
typedef struct pgmb_node_shape {
    pgmb_table_axis *axes; /* by ascending rank */
    uint32_t n_axes;
    double size;
    size_t span; /* entries that it takes in memory */
    double work; /* multiply-adds of the step; 0 for a leaf */
} pgmb_node_shape;

/* NULL if the table lacks the variable. */
static inline pgmb_table_axis *pgmb_shape_axis(const pgmb_node_shape *shape, uint32_t variable)
{
    for (pgmb_table_axis *axis = shape->axes; axis < shape->axes + shape->n_axes; axis++) {
        if (axis->variable == variable)
            return axis;
    }
    return NULL;
}

typedef struct pgmb_shapes {
    pgmb_node_shape *of;     /* per node */
    const uint32_t *extents; /* per variable: its cardinality, or 1 if it is sliced */
    const uint32_t *ranks;   /* per variable; NULL for the variables' own order */
    uint32_t *summed_at;     /* per variable: its step, or PGMB_NONE if it has none */
    double work;
    double stored; /* entries of all steps */
    double leaf_entries;
    double largest;
    double largest_work;
    uint32_t widest; /* variables in one step */
} pgmb_shapes;

static inline uint32_t pgmb_rank(const pgmb_shapes *shapes, uint32_t variable)
{
    return shapes->ranks ? shapes->ranks[variable] : variable;
}

/* Walks the variables of a step's two children, by ascending rank. */
typedef struct pgmb_union {
    uint32_t variable;
    const pgmb_table_axis *axis[2]; /* the variable's in each child, or NULL */

    const pgmb_shapes *shapes;
    const pgmb_table_axis *next[2];
    const pgmb_table_axis *end[2];
} pgmb_union;

static inline pgmb_union pgmb_union_of(const pgmb_shapes *shapes, const uint32_t children[2])
{
    const pgmb_node_shape *a = &shapes->of[children[0]];
    const pgmb_node_shape *b = &shapes->of[children[1]];
    return (pgmb_union){.shapes = shapes,
                        .next = {a->axes, b->axes},
                        .end = {a->axes + a->n_axes, b->axes + b->n_axes}};
}

static inline bool pgmb_union_next(pgmb_union *u)
{
    uint32_t a = u->next[0] < u->end[0] ? pgmb_rank(u->shapes, u->next[0]->variable) : PGMB_NONE;
    uint32_t b = u->next[1] < u->end[1] ? pgmb_rank(u->shapes, u->next[1]->variable) : PGMB_NONE;
    if (a == PGMB_NONE && b == PGMB_NONE)
        return false;
    u->variable = a <= b ? u->next[0]->variable : u->next[1]->variable;
    u->axis[0] = a <= b ? u->next[0]++ : NULL;
    u->axis[1] = b <= a ? u->next[1]++ : NULL;
    return true;
}

/* What these return is scratch memory of the job. */

/* Bucket elimination of the variables in the given order. */
pgmb_tree pgmb_tree_from_order(pgmb_job *job, const pgmb_model *model, pgmb_incidence incidence,
                               const uint32_t *order);

pgmb_tree pgmb_tree_copy(pgmb_job *job, pgmb_tree tree);

/* The same tree, with a new step for its root, just above `node`, which is its first child and is
 * not the old root. */
pgmb_tree pgmb_tree_rooted_above(pgmb_job *job, pgmb_tree tree, uint32_t node);

/* The parent of each node but the root. */
uint32_t *pgmb_tree_parents(pgmb_job *job, pgmb_tree tree);

/* Renumbers the steps depth first, so that children come before their parent again. */
void pgmb_tree_renumber(pgmb_job *job, pgmb_tree tree);

pgmb_shapes pgmb_shapes_of(pgmb_job *job, const pgmb_model *model, pgmb_tree tree,
                           const uint32_t *extents, const uint32_t *ranks);

/* Lists every variable, in the order in which the steps sum them out. */
void pgmb_shapes_order(pgmb_job *job, const pgmb_model *model, const pgmb_shapes *shapes,
                       uint32_t *order);

#endif
