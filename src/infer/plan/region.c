#include "infer/plan/region.h"

#include "base/array.h"
#include "infer/kernels/isa.h"
#include "infer/plan/cost.h"

#include <math.h>
#include <string.h>

enum {
    STEPS_BEFORE_CUT = 2048, /* a region has under twice as many */
    WORD_BITS = 64
};

pgmb_partition pgmb_partition_of(pgmb_job *job, const pgmb_model *model, pgmb_tree tree,
                                 const pgmb_shapes *shapes, double least_cost)
{
    uint32_t n_nodes = pgmb_tree_n_nodes(tree);
    pgmb_partition p = {tree, shapes, PGMB_ZEROED(job, bool, n_nodes),
                        PGMB_ZEROED(job, bool, n_nodes),
                        PGMB_SCRATCH(job, uint32_t, model->n_variables)};
    memset(p.bits, -1, model->n_variables * sizeof *p.bits);
    double *costs = PGMB_ZEROED(job, double, n_nodes);
    uint32_t *n_steps = PGMB_ZEROED(job, uint32_t, n_nodes); /* in the node's region, so far */
    for (uint32_t node = tree.n_leaves; node < n_nodes; node++) {
        const uint32_t *child = pgmb_tree_children(tree, node);
        const pgmb_node_shape *shape = &shapes->of[node];
        costs[node] =
            costs[child[0]] + costs[child[1]] + shape->work + PGMB_ENTRY_COST * shape->size;
        bool children_are_frozen = n_steps[child[0]] + n_steps[child[1]] == 0;
        bool absorbs =
            shape->size <= PGMB_MAX(shapes->of[child[0]].size, shapes->of[child[1]].size);
        if (children_are_frozen && (absorbs || costs[node] < least_cost))
            continue;
        n_steps[node] = 1;
        for (int side = 0; side < 2; side++)
            n_steps[node] += p.is_open[child[side]] ? n_steps[child[side]] : 0;
        p.is_top[node] = n_steps[node] >= STEPS_BEFORE_CUT || node == n_nodes - 1;
        p.is_open[node] = !p.is_top[node];
    }
    return p;
}

static void list_nodes(pgmb_job *job, const pgmb_partition *p, uint32_t top, pgmb_region *r)
{
    const uint32_t most_steps = PGMB_MIN(2 * STEPS_BEFORE_CUT, p->tree.n_leaves);
    r->nodes = PGMB_SCRATCH(job, uint32_t, 2 * most_steps + 1);
    r->steps = PGMB_SCRATCH(job, pgmb_step, most_steps);
    r->nodes[r->n_steps++] = top;
    for (uint32_t i = 0; i < r->n_steps; i++) {
        for (int side = 0; side < 2; side++) {
            uint32_t child = pgmb_tree_children(p->tree, r->nodes[i])[side];
            r->steps[i].child[side] = p->is_open[child] ? r->n_steps : PGMB_NONE;
            if (p->is_open[child])
                r->nodes[r->n_steps++] = child;
        }
    }
    r->n_nodes = r->n_steps;
    for (uint32_t i = 0; i < r->n_steps; i++) {
        for (int side = 0; side < 2; side++) {
            if (r->steps[i].child[side] != PGMB_NONE)
                continue;
            r->steps[i].child[side] = r->n_nodes;
            r->nodes[r->n_nodes++] = pgmb_tree_children(p->tree, r->nodes[i])[side];
        }
    }
}

typedef struct word {
    uint32_t extent;
    uint32_t n_used;
} word;

/* The next free bit in a word for variables of this extent. */
static uint32_t take_bit(pgmb_region *r, word *words, uint32_t extent)
{
    size_t i = r->n_words;
    while (i > 0 && words[i - 1].extent != extent)
        i--;
    if (i == 0 || words[i - 1].n_used == WORD_BITS) {
        words[r->n_words++] = (word){extent, 0};
        i = r->n_words;
    }
    return (uint32_t)(i - 1) * WORD_BITS + words[i - 1].n_used++;
}

/* Gives each variable a bit, and returns the list of them. */
static size_t assign_bits(pgmb_job *job, const pgmb_partition *p, pgmb_region *r, uint32_t **listed)
{
    size_t most = 0;
    for (uint32_t i = r->n_steps; i < r->n_nodes; i++)
        most += p->shapes->of[r->nodes[i]].n_axes;
    word *words = PGMB_SCRATCH(job, word, most);
    uint32_t *variables = *listed = PGMB_SCRATCH(job, uint32_t, most);
    size_t count = 0;
    for (uint32_t i = r->n_steps; i < r->n_nodes; i++) {
        const pgmb_node_shape *shape = &p->shapes->of[r->nodes[i]];
        for (uint32_t j = 0; j < shape->n_axes; j++) {
            uint32_t v = shape->axes[j].variable;
            if (p->bits[v] != PGMB_NONE)
                continue;
            p->bits[v] = take_bit(r, words, p->shapes->extents[v]);
            variables[count++] = v;
        }
    }
    r->pitch = pgmb_round_up(r->n_words, PGMB_WIDEST_VECTOR);
    r->weights = PGMB_ZEROED(job, uint64_t, r->pitch);
    for (size_t i = 0; i < r->n_words; i++)
        r->weights[i] = (uint64_t)lround(ldexp(log2(words[i].extent), PGMB_WEIGHT_BITS));
    return count;
}

pgmb_region pgmb_region_of(pgmb_job *job, const pgmb_partition *partition, uint32_t top)
{
    pgmb_region r = {0};
    list_nodes(job, partition, top, &r);
    uint32_t *variables;
    size_t n_variables = assign_bits(job, partition, &r, &variables);
    r.sets = PGMB_ZEROED(job, uint64_t, r.n_nodes * r.pitch);
    for (uint32_t i = 0; i < r.n_nodes; i++) {
        const pgmb_node_shape *shape = &partition->shapes->of[r.nodes[i]];
        for (uint32_t j = 0; j < shape->n_axes; j++) {
            uint32_t bit = partition->bits[shape->axes[j].variable];
            r.sets[i * r.pitch + bit / WORD_BITS] |= UINT64_C(1) << (bit % WORD_BITS);
        }
    }
    for (size_t i = 0; i < n_variables; i++)
        partition->bits[variables[i]] = PGMB_NONE;
    return r;
}
