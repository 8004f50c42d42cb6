/* A contraction tree is a tree decomposition: once the variables of a node's table are assigned,
 * what lies on either side of it falls apart. Branching starts at the tree's centre, and works
 * outward. */
#include "infer/engines/count/branching.h"

#include "infer/engines/count/tables.h"
#include "infer/plan/order.h"
#include "infer/plan/peel.h"

static const double TICKS_PER_OPERATION = 3; /* of a greedy order */
static const double TICKS_PER_FACTOR = 500;

enum {
    TICKS_PER_SCORE = 6
};

typedef struct decomposition {
    pgmb_job *job;
    pgmb_allowance *allowance;
    const pgmb_model *model;
    pgmb_random random;
    pgmb_tree tree;
    double work;
} decomposition;

static pgmb_part whole_of(pgmb_job *job, const pgmb_formula *f)
{
    uint32_t count = PGMB_MAX(f->n_atoms, f->clauses.count);
    uint32_t *all = PGMB_SCRATCH(job, uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        all[i] = i;
    return (pgmb_part){{all, f->n_atoms}, {all, f->clauses.count}};
}

static pgmb_shapes shapes_of(decomposition *d, pgmb_tree tree)
{
    pgmb_allowance_spend(d->job, d->allowance, TICKS_PER_FACTOR * tree.n_leaves);
    return pgmb_shapes_of(d->job, d->model, tree, d->model->cardinalities, NULL);
}

static void consider(decomposition *d, pgmb_tree tree)
{
    pgmb_shapes shapes = shapes_of(d, tree);
    double work = fmin(shapes.work, DBL_MAX);
    if (work >= d->work)
        return;
    d->work = work;
    memcpy(d->tree.steps, tree.steps, (tree.n_leaves - 1) * sizeof *tree.steps);
}

static void try_greedy_order(decomposition *d, pgmb_heuristic heuristic)
{
    pgmb_job *job = d->job;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    uint32_t *order = PGMB_SCRATCH(job, uint32_t, d->model->n_variables);
    uint32_t n_peeled = pgmb_peel(job, d->model, order).n_peeled;
    pgmb_greedy_result result =
        pgmb_order_greedy(job, d->model, heuristic, &d->random, order, n_peeled);
    pgmb_allowance_spend(job, d->allowance, TICKS_PER_OPERATION * result.operations);
    consider(d, pgmb_tree_from_order(job, d->model, pgmb_incidence_of(job, d->model), order));
    pgmb_job_rewind(job, mark);
}

/* The node below which just over half of the variables are summed. */
static uint32_t centre_of(pgmb_job *job, const pgmb_model *model, pgmb_tree tree,
                          const pgmb_shapes *shapes)
{
    uint32_t *n_summed = PGMB_ZEROED(job, uint32_t, pgmb_tree_n_nodes(tree));
    uint32_t total = 0;
    for (uint32_t v = 0; v < model->n_variables; v++) {
        if (shapes->summed_at[v] != PGMB_NONE) {
            n_summed[shapes->summed_at[v]]++;
            total++;
        }
    }
    uint32_t node = tree.n_leaves;
    for (; node + 1 < pgmb_tree_n_nodes(tree); node++) {
        const uint32_t *children = pgmb_tree_children(tree, node);
        n_summed[node] += n_summed[children[0]] + n_summed[children[1]];
        if (n_summed[node] > total / 2)
            break;
    }
    return node;
}

typedef struct visit {
    uint32_t node;
    uint32_t from;
    uint32_t depth;
} visit;

typedef struct walk {
    const pgmb_part_model *variables;
    pgmb_branching branching;
    uint32_t n_listed;
} walk;

/* Lists the atoms of a table's variables that are new, and returns whether there are any. */
static bool list_new(walk *w, const pgmb_node_shape *shape, uint32_t depth)
{
    uint32_t before = w->n_listed;
    for (uint32_t i = 0; i < shape->n_axes; i++) {
        const uint32_t *first = &w->variables->first_place[shape->axes[i].variable];
        for (uint32_t atom = first[0]; atom < first[1]; atom++) {
            if (w->branching.depths[atom] != PGMB_NONE)
                break;
            w->branching.depths[atom] = depth;
            w->branching.order[w->n_listed++] = atom;
        }
    }
    return w->n_listed > before;
}

static void walk_from(pgmb_job *job, walk *w, pgmb_tree tree, const pgmb_shapes *shapes,
                      uint32_t centre)
{
    uint32_t n_nodes = pgmb_tree_n_nodes(tree);
    uint32_t *parents = pgmb_unset_indices(job, n_nodes);
    for (uint32_t node = tree.n_leaves; node < n_nodes; node++)
        for (int side = 0; side < 2; side++)
            parents[pgmb_tree_children(tree, node)[side]] = node;
    visit *stack = PGMB_SCRATCH(job, visit, n_nodes);
    stack[0] = (visit){centre, PGMB_NONE, 0};
    for (uint32_t count = 1; count > 0;) {
        visit at = stack[--count];
        uint32_t next[] = {parents[at.node], PGMB_NONE, PGMB_NONE};
        bool has_new = list_new(w, &shapes->of[at.node], at.depth);
        for (int side = 0; side < 2 && at.node >= tree.n_leaves; side++) {
            next[1 + side] = pgmb_tree_children(tree, at.node)[side];
            has_new |= list_new(w, &shapes->of[next[1 + side]], at.depth);
        }
        for (size_t i = 0; i < PGMB_COUNT(next); i++)
            if (next[i] != PGMB_NONE && next[i] != at.from)
                stack[count++] = (visit){next[i], at.node, at.depth + has_new};
    }
}

pgmb_branching pgmb_branching_of(pgmb_job *job, const pgmb_formula *f, pgmb_allowance *allowance)
{
    walk w = {.branching = {PGMB_ZEROED(job, uint32_t, f->n_atoms),
                            pgmb_unset_indices(job, f->n_atoms), 0}};
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_part_model m = pgmb_part_model_of(job, f, whole_of(job, f));
    w.variables = &m;
    if (m.model.n_factors < 2) {
        pgmb_table_axis only = {.variable = 0};
        list_new(&w, &(pgmb_node_shape){&only, .n_axes = m.model.n_variables}, 0);
        return w.branching;
    }
    decomposition d = {job,
                       allowance,
                       &m.model,
                       pgmb_random_stream(job->request->seed, 0),
                       {m.model.n_factors, PGMB_ZEROED(job, pgmb_step, m.model.n_factors)},
                       INFINITY};
    try_greedy_order(&d, PGMB_MIN_FILL);
    pgmb_shapes shapes = shapes_of(&d, d.tree);
    walk_from(job, &w, d.tree, &shapes, centre_of(job, &m.model, d.tree, &shapes));
    w.branching.log2_largest = log2(shapes.largest_work);
    pgmb_job_rewind(job, mark);
    return w.branching;
}

/* The words of the component are in the splitter's `left`. */
static uint32_t count_neighbours(const pgmb_splitter *s, uint32_t node)
{
    uint32_t count = 0;
    for (uint32_t i = s->neighbours.starts[node]; i < s->neighbours.starts[node + 1]; i++) {
        pgmb_node_word word = s->neighbours.words[i];
        count += pgmb_count_bits(word.bits & s->left[word.index]);
    }
    return count;
}

uint32_t pgmb_choose_atom(const pgmb_branching *b, pgmb_splitter *s, const pgmb_agenda *agenda,
                          const pgmb_component *component)
{
    const pgmb_node_word *words = s->stack.items;
    double per_activity = 1 / agenda->bump;
    uint32_t best = 0;
    double best_score = -INFINITY;
    for (uint32_t i = component->start; i < component->end; i++)
        s->left[words[i].index] = words[i].bits;
    for (uint32_t i = component->start; i < component->end; i++) {
        for (uint64_t bits = words[i].bits & s->atom_bits[words[i].index]; bits; bits &= bits - 1) {
            uint32_t node = pgmb_first_node(words[i].index, bits);
            uint32_t atom = s->meaning[node];
            double score = count_neighbours(s, node) + per_activity * agenda->activity[atom] -
                           1 * b->depths[atom];
            if (score > best_score || (score == best_score && node < best)) {
                best_score = score;
                best = node;
            }
            s->ticks += TICKS_PER_SCORE;
        }
    }
    for (uint32_t i = component->start; i < component->end; i++)
        s->left[words[i].index] = 0;
    return s->meaning[best];
}
