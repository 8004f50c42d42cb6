/* A contraction tree is a tree decomposition: once the variables of a node's table are assigned,
 * what lies on either side of it falls apart. Branching starts at the tree's centre, and works
 * outward. */
#include "infer/engines/count/branching.h"

#include "infer/engines/count/tables.h"
#include "infer/plan/anneal.h"
#include "infer/plan/order.h"
#include "infer/plan/peel.h"

static const double TICKS_PER_OPERATION = 3; /* of a greedy order */
static const double TICKS_PER_FACTOR = 500;
static const double TICKS_PER_MOVE = 20;
static const double LEAST_SWEEPS = 30; /* that are any use */
static const double REAL_GAIN = 0.7;
static const double GREAT_GAIN = 0.2;
static const double WORK_PER_ANNEALING_TICK = 20; /* of a tree that repays it */
/* In choosing an atom, where each neighbour scores 1. */
static const double SCORE_PER_DEPTH = 3;
static const double SCORE_PER_CONFLICT = 5;

enum {
    MOST_STALLS = 2,
    TICKS_PER_SCORE = 6
};

/* ---- Finding a tree ---- */

static pgmb_part whole_of(pgmb_job *job, const pgmb_formula *f)
{
    uint32_t *all = pgmb_all_indices(job, PGMB_MAX(f->n_atoms, f->clauses.count));
    return (pgmb_part){{all, f->n_atoms}, {all, f->clauses.count}};
}

static pgmb_shapes shapes_of(pgmb_branching *b, pgmb_tree tree)
{
    const pgmb_model *model = &b->whole.model;
    pgmb_allowance_spend(b->job, b->allowance, TICKS_PER_FACTOR * tree.n_leaves);
    return pgmb_shapes_of(b->job, model, tree, model->cardinalities, NULL);
}

static void adopt(pgmb_branching *b, pgmb_tree tree, const pgmb_shapes *shapes)
{
    const pgmb_part_model *m = &b->whole;
    b->work = shapes->work;
    memcpy(b->tree.steps, tree.steps, (tree.n_leaves - 1) * sizeof *tree.steps);
    for (uint32_t atom = 0; atom < m->part.atoms.count; atom++)
        b->ranks[atom] = shapes->summed_at[m->variable_of[atom]];
}

static pgmb_tree greedy_tree(pgmb_branching *b)
{
    const pgmb_model *model = &b->whole.model;
    uint32_t *order = PGMB_SCRATCH(b->job, uint32_t, model->n_variables);
    uint32_t n_peeled = pgmb_peel(b->job, model, order).n_peeled;
    pgmb_greedy_result result =
        pgmb_order_greedy(b->job, model, PGMB_MIN_FILL, &b->random, order, n_peeled);
    pgmb_allowance_spend(b->job, b->allowance, TICKS_PER_OPERATION * result.operations);
    return pgmb_tree_from_order(b->job, model, pgmb_incidence_of(b->job, model), order);
}

static void anneal(pgmb_branching *b, double ticks)
{
    double moves = ticks / TICKS_PER_MOVE;
    pgmb_arena_mark mark = pgmb_job_mark(b->job);
    pgmb_tree tree = pgmb_tree_copy(b->job, b->tree);
    pgmb_shapes shapes = shapes_of(b, tree);
    pgmb_anneal(b->job, &b->whole.model, tree, &shapes,
                (pgmb_annealing){moves, {PGMB_HOT_BETA, PGMB_COOL_BETA}, 0}, &b->random);
    pgmb_allowance_spend(b->job, b->allowance, ticks);
    shapes = shapes_of(b, tree);
    b->n_stalls = shapes.work > REAL_GAIN * b->work ? b->n_stalls + 1 : 0;
    b->is_annealed |= b->n_stalls == 0;
    if (shapes.work < b->work)
        adopt(b, tree, &shapes);
    pgmb_job_rewind(b->job, mark);
}

/* While annealing gains much, it is better than searching, and goes on for longer. */
void pgmb_branching_improve(pgmb_branching *b, double ticks)
{
    if (b->n_stalls >= MOST_STALLS || b->tree.n_leaves < 2 || log2(b->work) > PGMB_HOPELESS_BITS ||
        ticks < LEAST_SWEEPS * TICKS_PER_MOVE * b->tree.n_leaves)
        return;
    for (double before = INFINITY;
         b->work < GREAT_GAIN * before &&
         ticks < fmin(b->work / WORK_PER_ANNEALING_TICK, pgmb_allowance_left(b->allowance));
         ticks *= 2) {
        before = b->work;
        anneal(b, ticks);
    }
}

/* ---- Walking it ---- */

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
    pgmb_branching *branching;
    uint32_t n_listed;
} walk;

/* Lists the atoms of a table's variables that are new, and returns whether there are any. */
static bool list_new(walk *w, const pgmb_node_shape *shape, uint32_t depth)
{
    uint32_t before = w->n_listed;
    for (uint32_t i = 0; i < shape->n_axes; i++) {
        const uint32_t *first = &w->branching->whole.first_place[shape->axes[i].variable];
        for (uint32_t atom = first[0]; atom < first[1]; atom++) {
            if (w->branching->depths[atom] != PGMB_NONE)
                break;
            w->branching->depths[atom] = depth;
            w->branching->order[w->n_listed++] = atom;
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

static void follow(pgmb_branching *b, const pgmb_shapes *shapes)
{
    memset(b->depths, -1, b->whole.part.atoms.count * sizeof *b->depths);
    walk_from(b->job, &(walk){b, 0}, b->tree, shapes,
              centre_of(b->job, &b->whole.model, b->tree, shapes));
    b->followed_work = b->work;
}

void pgmb_branching_follow(pgmb_branching *b)
{
    pgmb_arena_mark mark = pgmb_job_mark(b->job);
    pgmb_shapes shapes = shapes_of(b, b->tree);
    follow(b, &shapes);
    pgmb_job_rewind(b->job, mark);
}

pgmb_branching pgmb_branching_of(pgmb_job *job, const pgmb_formula *f, pgmb_allowance *allowance)
{
    pgmb_branching b = {job,
                        allowance,
                        pgmb_random_stream(job->request->seed, 0),
                        pgmb_part_model_of(job, f, whole_of(job, f)),
                        .ranks = PGMB_ZEROED(job, uint32_t, f->n_atoms),
                        .order = PGMB_SCRATCH(job, uint32_t, f->n_atoms),
                        .depths = PGMB_ZEROED(job, uint32_t, f->n_atoms)};
    uint32_t n_factors = b.whole.model.n_factors;
    if (n_factors < 2) {
        memcpy(b.order, b.whole.part.atoms.values, f->n_atoms * sizeof *b.order);
        return b;
    }
    b.tree = (pgmb_tree){n_factors, PGMB_SCRATCH(job, pgmb_step, n_factors)};
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_tree tree = greedy_tree(&b);
    pgmb_shapes shapes = shapes_of(&b, tree);
    adopt(&b, tree, &shapes);
    follow(&b, &shapes);
    pgmb_job_rewind(job, mark);
    return b;
}

/* ---- Choosing ---- */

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
    double per_activity = SCORE_PER_CONFLICT / agenda->bump;
    uint32_t best = 0;
    double best_score = -INFINITY;
    for (uint32_t i = component->start; i < component->end; i++)
        s->left[words[i].index] = words[i].bits;
    for (uint32_t i = component->start; i < component->end; i++) {
        for (uint64_t bits = words[i].bits & s->atom_bits[words[i].index]; bits; bits &= bits - 1) {
            uint32_t node = pgmb_first_node(words[i].index, bits);
            uint32_t atom = s->meaning[node];
            double score = count_neighbours(s, node) + per_activity * agenda->activity[atom] -
                           SCORE_PER_DEPTH * b->depths[atom];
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
