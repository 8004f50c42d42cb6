#include "infer/plan/fusion.h"

#include "base/array.h"
#include "infer/core/indexing.h"
#include "infer/plan/cost.h"

#include <stdlib.h>

/* The first table of a fusion bears its whole overhead, which later ones will share. */
static const double EAGERNESS = 1.5;
static const double ROUND_COST = 40000;         /* for each step */
static const double RECOMPUTED_SHARE = 1.0 / 3; /* one more contraction, after three */
static const double LEAST_INNER_ENTRIES = 0x1p14;
static const double MOST_ROUNDS = 0x1p20;

enum {
    MOST_CANDIDATES = 64
};

typedef struct fuser {
    pgmb_tree tree;
    const pgmb_shapes *shapes;
    pgmb_fusing fusing;
    pgmb_fusions fusions;
    uint32_t *parents; /* per node */
    uint8_t *marks;    /* per variable: zero between uses */
} fuser;

/* A table that goes into a fusion or comes out of it. */
typedef struct outer_table {
    double size;
    uint64_t has;   /* a bit per candidate */
    double repeats; /* the joint states of the looped variables that it lacks */
} outer_table;

/* A fusion whose looped variables are being chosen. */
typedef struct draft {
    uint32_t n_candidates;
    uint32_t candidates[MOST_CANDIDATES]; /* the variables of all inner tables */
    uint64_t taken;
    size_t n_outer;
    outer_table outer[PGMB_MOST_FUSED + 2];
    double inner_entries;
    double inner_work;
    double n_rounds;
} draft;

static bool lacks(const outer_table *table, uint32_t candidate)
{
    return !(table->has >> candidate & 1);
}

static bool has_step(const pgmb_fusion *fusion, uint32_t node)
{
    return bsearch(&node, fusion->steps, fusion->n_steps, sizeof node, pgmb_compare_indices);
}

static void mark_variables(const fuser *f, uint32_t node, bool counts)
{
    const pgmb_node_shape *shape = &f->shapes->of[node];
    for (const pgmb_table_axis *axis = shape->axes; axis < shape->axes + shape->n_axes; axis++)
        f->marks[axis->variable] = counts ? (uint8_t)(f->marks[axis->variable] + 1) : 0;
}

static void find_candidates(const fuser *f, const pgmb_fusion *fusion, draft *d)
{
    uint32_t n_tables = f->fusing == PGMB_FUSE_FOR_TRACE ? fusion->n_steps : fusion->n_steps - 1;
    for (uint32_t i = 0; i < n_tables; i++)
        mark_variables(f, fusion->steps[i], true);
    const pgmb_node_shape *first = &f->shapes->of[fusion->steps[0]];
    for (uint32_t i = 0; i < first->n_axes && d->n_candidates < MOST_CANDIDATES; i++) {
        if (f->marks[first->axes[i].variable] == n_tables)
            d->candidates[d->n_candidates++] = first->axes[i].variable;
    }
    for (uint32_t i = 0; i < n_tables; i++)
        mark_variables(f, fusion->steps[i], false);
}

static void add_outer(const fuser *f, draft *d, uint32_t node)
{
    outer_table table = {f->shapes->of[node].size, 0, 1};
    mark_variables(f, node, true);
    for (uint32_t i = 0; i < d->n_candidates; i++)
        table.has |= (uint64_t)f->marks[d->candidates[i]] << i;
    mark_variables(f, node, false);
    d->outer[d->n_outer++] = table;
}

static void list_tables(const fuser *f, const pgmb_fusion *fusion, draft *d)
{
    add_outer(f, d, fusion->steps[fusion->n_steps - 1]);
    for (uint32_t i = 0; i < fusion->n_steps; i++) {
        for (int side = 0; side < 2; side++) {
            uint32_t child = pgmb_tree_children(f->tree, fusion->steps[i])[side];
            if (!has_step(fusion, child)) {
                add_outer(f, d, child);
                continue;
            }
            d->inner_entries += f->shapes->of[child].size;
            d->inner_work += f->shapes->of[child].work;
        }
    }
}

/* The candidate that makes the rounds go over the fewest outer entries again. Of equals it is the
 * last, which leaves those that last longest to be lanes. */
static uint32_t best_candidate(const draft *d)
{
    uint32_t best = PGMB_NONE;
    double least = INFINITY;
    for (uint32_t i = 0; i < d->n_candidates; i++) {
        double lacking = 0;
        for (const outer_table *t = d->outer; t < d->outer + d->n_outer; t++)
            lacking += lacks(t, i) ? t->size * t->repeats : 0;
        if (!(d->taken >> i & 1) && lacking <= least) {
            best = i;
            least = lacking;
        }
    }
    return best;
}

static void take(draft *d, uint32_t candidate, double extent)
{
    d->taken |= UINT64_C(1) << candidate;
    d->n_rounds *= extent;
    for (outer_table *t = d->outer; t < d->outer + d->n_outer; t++)
        t->repeats *= lacks(t, candidate) ? extent : 1;
}

static double overhead_of(const draft *d, uint32_t n_steps)
{
    double visited = 0;
    double repeated = 0;
    for (const outer_table *t = d->outer; t < d->outer + d->n_outer; t++) {
        visited += t->size * t->repeats;
        repeated += t->size * (t->repeats - 1);
    }
    double in_use = 2 * (d->inner_entries + visited) / d->n_rounds; /* with their adjoints */
    return RECOMPUTED_SHARE * d->inner_work + ROUND_COST * n_steps * d->n_rounds +
           pgmb_entry_cost(in_use) * (d->inner_entries + repeated);
}

/* Loops over one variable after another, and keeps as many as cost least. */
static void choose_looped(const fuser *f, pgmb_fusion *fusion)
{
    draft d = {.n_rounds = 1};
    find_candidates(f, fusion, &d);
    list_tables(f, fusion, &d);
    fusion->recomputing = RECOMPUTED_SHARE * d.inner_work;
    fusion->overhead = INFINITY;
    for (uint32_t count = 1; count <= PGMB_MIN(d.n_candidates, PGMB_MOST_LOOPED); count++) {
        uint32_t next = best_candidate(&d);
        fusion->looped[count - 1] = d.candidates[next];
        take(&d, next, f->shapes->extents[d.candidates[next]]);
        double overhead = overhead_of(&d, fusion->n_steps);
        if (overhead < fusion->overhead && d.n_rounds <= MOST_ROUNDS) {
            fusion->overhead = overhead;
            fusion->n_looped = count;
            fusion->n_rounds = (size_t)d.n_rounds;
        }
    }
}

static pgmb_fusion fusion_or_step(const fuser *f, uint32_t node)
{
    return f->fusions.of[node] ? *f->fusions.of[node]
                               : (pgmb_fusion){.n_steps = 1, .steps = {node}};
}

/* Joins the fusions on both sides of a table, if that costs less than storing it. */
static void try_making_inner(pgmb_job *job, fuser *f, uint32_t node)
{
    if (f->fusing == PGMB_FUSE_BELOW_ROOT && f->parents[node] == pgmb_tree_n_nodes(f->tree) - 1)
        return;
    pgmb_fusion below = fusion_or_step(f, node);
    pgmb_fusion above = fusion_or_step(f, f->parents[node]);
    pgmb_fusion both = {.n_steps = below.n_steps + above.n_steps};
    if (both.n_steps > PGMB_MOST_FUSED)
        return;
    for (uint32_t i = 0; i < both.n_steps; i++)
        both.steps[i] = i < below.n_steps ? below.steps[i] : above.steps[i - below.n_steps];
    qsort(both.steps, both.n_steps, sizeof *both.steps, pgmb_compare_indices);
    choose_looped(f, &both);

    double size = f->shapes->of[node].size;
    double added = both.overhead - below.overhead - above.overhead;
    if (added >= EAGERNESS * pgmb_entry_cost(f->fusions.stored) * size)
        return;
    pgmb_fusion *kept = PGMB_SCRATCH(job, pgmb_fusion, 1);
    *kept = both;
    for (uint32_t i = 0; i < both.n_steps; i++)
        f->fusions.of[both.steps[i]] = kept;
    f->fusions.stored -= size;
    f->fusions.overhead += added;
}

typedef struct large_table {
    double size;
    uint32_t node;
} large_table;

static int compare_largest_first(const void *left, const void *right)
{
    const large_table *a = left;
    const large_table *b = right;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return pgmb_compare_indices(&a->node, &b->node);
}

/* The smallest table that goes into one of the fusion's heavy steps. Light ones at its ends might
 * not be fused again once the tree has a new root. */
static uint32_t smallest_input(const fuser *f, const pgmb_fusion *fusion)
{
    const double heavy_share = 0.25;
    const pgmb_node_shape *shapes = f->shapes->of;
    double most_work = 0;
    for (uint32_t i = 0; i < fusion->n_steps; i++)
        most_work = PGMB_MAX(most_work, shapes[fusion->steps[i]].work);
    uint32_t smallest = PGMB_NONE;
    for (uint32_t i = 0; i < fusion->n_steps; i++) {
        if (shapes[fusion->steps[i]].work < heavy_share * most_work)
            continue;
        for (int side = 0; side < 2; side++) {
            uint32_t child = pgmb_tree_children(f->tree, fusion->steps[i])[side];
            if (smallest == PGMB_NONE || shapes[child].size < shapes[smallest].size)
                smallest = child;
        }
    }
    return smallest;
}

/* The centre is the fusion that would recompute most. */
static void choose_centre(fuser *f)
{
    const pgmb_fusion *centre = NULL;
    for (uint32_t node = f->tree.n_leaves; node < pgmb_tree_n_nodes(f->tree); node++) {
        const pgmb_fusion *fusion = f->fusions.of[node];
        if (fusion && (!centre || fusion->recomputing > centre->recomputing))
            centre = fusion;
    }
    if (!centre)
        return;
    f->fusions.overhead -= centre->recomputing;
    f->fusions.beside_centre = smallest_input(f, centre);
}

pgmb_fusions pgmb_fusions_of(pgmb_job *job, const pgmb_model *model, pgmb_tree tree,
                             const pgmb_shapes *shapes, pgmb_fusing fusing)
{
    fuser f = {tree, shapes, fusing,
               .fusions = {.stored = shapes->stored,
                           .largest = shapes->largest,
                           .beside_centre = PGMB_NONE}};
    if (shapes->largest < LEAST_INNER_ENTRIES)
        return f.fusions;
    uint32_t n_nodes = pgmb_tree_n_nodes(tree);
    f.fusions.of = PGMB_ZEROED(job, pgmb_fusion *, n_nodes);
    f.parents = pgmb_tree_parents(job, tree);
    f.marks = PGMB_ZEROED(job, uint8_t, model->n_variables);
    large_table *large = PGMB_SCRATCH(job, large_table, tree.n_leaves);
    size_t n_large = 0;
    for (uint32_t node = tree.n_leaves; node < n_nodes; node++) {
        if (shapes->of[node].size >= LEAST_INNER_ENTRIES)
            large[n_large++] = (large_table){shapes->of[node].size, node};
    }
    qsort(large, n_large, sizeof *large, compare_largest_first);
    for (size_t i = 0; i < n_large; i++)
        try_making_inner(job, &f, large[i].node);
    size_t first_outer = 0;
    while (first_outer < n_large && pgmb_is_inner(&f.fusions, large[first_outer].node))
        first_outer++;
    f.fusions.largest = first_outer < n_large ? large[first_outer].size : LEAST_INNER_ENTRIES;
    choose_centre(&f);
    return f.fusions;
}
