#include "infer/contract/program/vectors.h"

#include "base/array.h"
#include "infer/core/indexing.h"
#include "infer/kernels/contract.h"
#include "infer/plan/cost.h"

/* What a step pays for each entry of a table, in the planner's unit of cost. That depends on how
 * the table holds the variables that the step spreads over the vector's lanes. */
/* They are its innermost axes, so vectors are loaded or stored as they lie. */
static const double MOVE_COST = 3;
/* It has none of them, so the lanes are added up before each entry is stored. */
static const double TOTAL_COST = 14;
/* It has only some, and is copied into a table that has all; this is per entry of the copy. */
static const double GATHER_COST = 25;
/* It has all of them, but not innermost, and is transposed. */
static const double TRANSPOSE_COST = 25;
/* The work takes this much longer if neither input can be broadcast. */
static const double LANEWISE_SLOWDOWN = 1.3;

static const double TILE_COST = 50;    /* of setting one up */
static const double TILE_VECTORS = 16; /* in a full one */

static const double LEAST_WORK = 4096;
static const double LONG_LANES = 64; /* enough for a step with little arithmetic */
static const double FAIR_USE = 0.6;  /* of the vectors' lanes */
static const double GOOD_USE = 0.9;

enum {
    MOST_OPTIONS = 8,
    IN_X = 1 << PGMB_X,
    IN_Y = 1 << PGMB_Y,
    IN_Z = 1 << PGMB_Z,
    IN_ALL = IN_X | IN_Y | IN_Z
};

typedef struct option {
    pgmb_lane_set lanes;
    double cost;      /* of the subtree */
    bool binds_table; /* the step's own table has all the lanes */
    uint8_t of_child[2];
} option;

typedef struct menu {
    size_t count;
    option options[MOST_OPTIONS]; /* the cheapest first */
} menu;

typedef struct chooser {
    const pgmb_program *program;
    menu **menus;      /* per node */
    uint8_t *presence; /* per variable: a bit for each table of the step that has it; 0 if looped */

    /* The current step. Its sizes count every round. */
    const uint32_t *children;
    menu *menu;
    double work;
    double sizes[PGMB_TABLES];
    size_t n_variables;
    uint32_t variables[PGMB_MOST_LOOPS]; /* by rank */
} chooser;

/* Whether a table can have both innermost: one starts with the other. */
static bool are_compatible(const pgmb_lane_set *a, const pgmb_lane_set *b)
{
    for (uint32_t i = 0; i < PGMB_MIN(a->count, b->count); i++) {
        if (a->variables[i] != b->variables[i])
            return false;
    }
    return true;
}

static double use_of(double n_lanes)
{
    return n_lanes / (ceil(n_lanes / PGMB_WIDEST_VECTOR) * PGMB_WIDEST_VECTOR);
}

static void open_step(chooser *c, uint32_t node)
{
    const pgmb_shapes *shapes = &c->program->shapes;
    const pgmb_fusion *fusion = pgmb_fusion_at(&c->program->fusions, node);
    c->children = pgmb_tree_children(c->program->plan.tree, node);
    c->work = shapes->of[node].work;
    c->n_variables = 0;
    pgmb_fill(c->sizes, PGMB_TABLES, 1);
    for (pgmb_union both = pgmb_union_of(shapes, c->children); pgmb_union_next(&both);) {
        uint32_t v = both.variable;
        bool is_looped = pgmb_looped_index(fusion, v) != PGMB_NONE;
        unsigned presence = (both.axis[0] ? IN_X : 0) | (both.axis[1] ? IN_Y : 0) |
                            (shapes->summed_at[v] == node ? 0 : IN_Z);
        for (int t = 0; t < PGMB_TABLES; t++)
            c->sizes[t] *= is_looped || presence >> t & 1 ? shapes->extents[v] : 1;
        c->presence[v] = is_looped ? 0 : (uint8_t)presence;
        c->variables[c->n_variables++] = v;
    }
}

static bool is_innermost_in_leaf(const chooser *c, uint32_t leaf, const pgmb_lane_set *lanes)
{
    const pgmb_factor *factor = &c->program->model->factors[leaf];
    for (uint32_t i = 0; i < lanes->count; i++) {
        if (factor->scope[factor->arity - 1 - i] != lanes->variables[i])
            return false;
    }
    return true;
}

/* Adds the child's best option, given whether its table needs the lanes innermost. */
static void add_child(const chooser *c, int side, bool needs_lanes, option *o)
{
    uint32_t child = c->children[side];
    double transposing = needs_lanes ? TRANSPOSE_COST * c->program->shapes.of[child].size : 0;
    const menu *below = c->menus[child];
    if (!below) {
        bool is_leaf = child < c->program->plan.tree.n_leaves;
        if (needs_lanes && is_leaf && !is_innermost_in_leaf(c, child, &o->lanes))
            o->cost += transposing;
        return;
    }
    double least = INFINITY;
    for (size_t i = 0; i < below->count; i++) {
        const option *other = &below->options[i];
        bool clashes = other->binds_table && !are_compatible(&other->lanes, &o->lanes);
        double cost = other->cost + (clashes ? transposing : 0);
        o->of_child[side] = cost < least ? (uint8_t)i : o->of_child[side];
        least = PGMB_MIN(least, cost);
    }
    o->cost += least;
}

static option option_of(const chooser *c, const pgmb_lane_set *lanes)
{
    double n_lanes = 1;
    double held[PGMB_TABLES] = {1, 1, 1};
    for (const uint32_t *v = lanes->variables; v < lanes->variables + lanes->count; v++) {
        n_lanes *= c->program->shapes.extents[*v];
        for (int t = 0; t < PGMB_TABLES; t++)
            held[t] *= c->presence[*v] >> t & 1 ? c->program->shapes.extents[*v] : 1;
    }
    option o = {*lanes, 0, held[PGMB_Z] == n_lanes, {0, 0}};
    double slowdown = LANEWISE_SLOWDOWN;
    for (int t = 0; t < PGMB_TABLES; t++) {
        if (held[t] == 1) {
            o.cost += TOTAL_COST * c->sizes[t];
            slowdown = 1;
        } else if (held[t] < n_lanes) {
            o.cost += GATHER_COST * c->sizes[t] * n_lanes / held[t];
        }
    }
    double entries = c->sizes[PGMB_X] + c->sizes[PGMB_Y] + c->sizes[PGMB_Z];
    o.cost = (o.cost + slowdown * c->work + MOVE_COST * entries) / use_of(n_lanes);
    double reuse = c->work / pgmb_largest(c->sizes, PGMB_TABLES);
    o.cost += TILE_COST * entries / n_lanes / PGMB_MIN(reuse * reuse, TILE_VECTORS);
    for (int side = 0; side < 2; side++)
        add_child(c, side, held[side] == n_lanes, &o);
    return o;
}

static void offer(chooser *c, const pgmb_lane_set *lanes)
{
    menu *m = c->menu;
    for (size_t i = 0; i < m->count; i++) {
        if (m->options[i].lanes.count == lanes->count &&
            are_compatible(&m->options[i].lanes, lanes))
            return;
    }
    option o = option_of(c, lanes);
    if (m->count == MOST_OPTIONS && o.cost >= m->options[m->count - 1].cost)
        return;
    m->count += m->count < MOST_OPTIONS;
    size_t place = m->count - 1;
    for (; place > 0 && m->options[place - 1].cost > o.cost; place--)
        m->options[place] = m->options[place - 1];
    m->options[place] = o;
}

/* Offers the whole set, and those of its starts that fill vectors better than any shorter one, up
 * to the first that fills them well. */
static void offer_starts(chooser *c, pgmb_lane_set lanes)
{
    uint32_t count = lanes.count;
    double n_lanes = 1;
    double best_use = 0;
    for (lanes.count = 1; lanes.count <= count; lanes.count++) {
        n_lanes *= c->program->shapes.extents[lanes.variables[lanes.count - 1]];
        double use = use_of(n_lanes);
        if (lanes.count == count || (best_use < GOOD_USE && use >= FAIR_USE && use > best_use))
            offer(c, &lanes);
        best_use = PGMB_MAX(best_use, use);
    }
}

static void offer_inherited(chooser *c, const menu *below)
{
    for (size_t i = 0; below && i < below->count; i++) {
        if (!below->options[i].binds_table)
            continue;
        pgmb_lane_set lanes = below->options[i].lanes;
        uint32_t n_usable = 0;
        while (n_usable < lanes.count && c->presence[lanes.variables[n_usable]])
            n_usable++;
        lanes.count = n_usable;
        offer_starts(c, lanes);
    }
}

/* The variables that are summed last, among those in the tables `with` and not in `without`. */
static void offer_fresh(chooser *c, unsigned with, unsigned without)
{
    pgmb_lane_set lanes = {0, {0}};
    double n_lanes = 1;
    for (size_t i = 0; i < c->n_variables && lanes.count < PGMB_MOST_LANE_VARIABLES; i++) {
        uint32_t v = c->variables[i];
        if ((c->presence[v] & (with | without)) != with)
            continue;
        lanes.variables[lanes.count++] = v;
        n_lanes *= c->program->shapes.extents[v];
        if (use_of(n_lanes) >= GOOD_USE && n_lanes >= LONG_LANES)
            break;
    }
    offer_starts(c, lanes);
}

static menu *menu_of(pgmb_job *job, chooser *c, uint32_t node)
{
    open_step(c, node);
    c->menu = PGMB_SCRATCH(job, menu, 1);
    c->menu->count = 0;
    for (int side = 0; side < 2; side++)
        offer_inherited(c, c->menus[c->children[side]]);
    for (int t = 0; t < PGMB_TABLES; t++) {
        unsigned lacking = 1U << t;
        offer_fresh(c, IN_ALL & ~lacking, lacking);
        offer_fresh(c, IN_ALL & ~lacking, 0);
    }
    offer_fresh(c, IN_ALL, 0);
    offer_fresh(c, IN_Z, 0);
    return c->menu->count > 0 ? c->menu : NULL;
}

const pgmb_lane_set **pgmb_choose_lanes(pgmb_job *job, const pgmb_program *program)
{
    pgmb_tree tree = program->plan.tree;
    uint32_t n_nodes = pgmb_tree_n_nodes(tree);
    chooser c = {program, PGMB_ZEROED(job, menu *, n_nodes),
                 .presence = PGMB_SCRATCH(job, uint8_t, program->model->n_variables)};
    for (uint32_t node = tree.n_leaves; node < n_nodes; node++) {
        if (program->shapes.of[node].work >= LEAST_WORK)
            c.menus[node] = menu_of(job, &c, node);
    }
    const pgmb_lane_set **lanes = PGMB_ZEROED(job, const pgmb_lane_set *, n_nodes);
    uint8_t *chosen = PGMB_ZEROED(job, uint8_t, n_nodes);
    for (uint32_t node = n_nodes; node-- > tree.n_leaves;) {
        if (!c.menus[node])
            continue;
        const option *o = &c.menus[node]->options[chosen[node]];
        lanes[node] = &o->lanes;
        for (int side = 0; side < 2; side++)
            chosen[pgmb_tree_children(tree, node)[side]] = o->of_child[side];
    }
    return lanes;
}
