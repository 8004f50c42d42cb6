#include "infer/contract/program/program.h"
#include "infer/core/attempt.h"

#include "base/array.h"
#include "base/size_label.h"
#include "infer/kernels/contract.h"

#include <math.h>

enum {
    /* The adjoint of a larger subtree is computed even if no factor in it needs one: it bounds the
     * effect of underflow there, which otherwise is estimated more loosely with each step. */
    MOST_UNWANTED_LEAVES = 16
};

static const double COMFORTABLE_BYTES = 0x1p29;
static const double LEAST_COSTLY_TABLE = 0x1p12; /* entries; smaller ones cost more to set up */

/* Variables that are summed later rank first. So tables order their common axes alike, and those
 * that a step sums are outermost. */
static pgmb_shapes lay_out(pgmb_job *job, const pgmb_model *model, const pgmb_plan *plan)
{
    uint32_t *ranks = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_shapes shapes = pgmb_plan_shapes(job, model, plan, NULL);
    if (shapes.largest_work < PGMB_LEAST_VECTOR_WORK)
        return shapes;
    uint32_t *order = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    pgmb_shapes_order(job, model, &shapes, order);
    for (uint32_t i = 0; i < model->n_variables; i++)
        ranks[order[i]] = model->n_variables - 1 - i;
    pgmb_job_rewind(job, mark);
    return pgmb_plan_shapes(job, model, plan, ranks);
}

/* Each variable's home is the factor whose adjoint is the cheapest. */
static void choose_homes(pgmb_job *job, pgmb_program *p)
{
    const pgmb_model *model = p->model;
    p->homes = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    double *costs = PGMB_SCRATCH(job, double, model->n_variables);
    for (uint32_t v = 0; v < model->n_variables; v++) {
        p->homes[v] = PGMB_NONE;
        costs[v] = INFINITY;
    }
    const double entry_cost = 32; /* adjoints of factors are kept as wide numbers */
    for (uint32_t node = model->n_factors; node < pgmb_tree_n_nodes(p->plan.tree); node++) {
        for (int side = 0; side < 2; side++) {
            uint32_t leaf = pgmb_tree_children(p->plan.tree, node)[side];
            if (leaf >= model->n_factors)
                continue;
            const pgmb_factor *factor = &model->factors[leaf];
            double cost = p->shapes.of[node].work + entry_cost * (double)factor->n_entries;
            for (const uint32_t *v = factor->scope; v < factor->scope + factor->arity; v++) {
                p->homes[*v] = cost < costs[*v] ? leaf : p->homes[*v];
                costs[*v] = PGMB_MIN(cost, costs[*v]);
            }
        }
    }
    for (uint32_t v = 0; v < model->n_variables; v++) {
        if (p->homes[v] != PGMB_NONE)
            p->wanted[p->homes[v]] = true;
    }
}

static void mark_wanted(pgmb_job *job, pgmb_program *p, uint32_t first_wanted)
{
    pgmb_tree tree = p->plan.tree;
    uint32_t n_nodes = pgmb_tree_n_nodes(tree);
    p->wanted = PGMB_ZEROED(job, bool, n_nodes);
    if (!pgmb_needs_adjoints(p->goal))
        return;
    if (p->goal == PGMB_GOAL_MARGINALS)
        choose_homes(job, p);
    uint32_t *n_leaves = PGMB_SCRATCH(job, uint32_t, n_nodes);
    for (uint32_t leaf = 0; leaf < tree.n_leaves; leaf++) {
        p->wanted[leaf] |= p->goal == PGMB_GOAL_ADJOINTS && leaf >= first_wanted;
        n_leaves[leaf] = 1;
    }
    for (uint32_t node = tree.n_leaves; node < n_nodes; node++) {
        const uint32_t *child = pgmb_tree_children(tree, node);
        n_leaves[node] = n_leaves[child[0]] + n_leaves[child[1]];
        p->wanted[node] = p->wanted[child[0]] || p->wanted[child[1]] ||
                          n_leaves[node] > MOST_UNWANTED_LEAVES || node == n_nodes - 1;
    }
}

/* Roots the tree beside its centre, if it is to have one. Returns how to fuse it. */
static pgmb_fusing root_at_centre(pgmb_job *job, pgmb_program *p)
{
    if (p->goal == PGMB_GOAL_TRACE)
        return PGMB_FUSE_FOR_TRACE;
    if (!pgmb_needs_adjoints(p->goal) || p->plan.beside_centre == PGMB_NONE)
        return PGMB_FUSE_FREELY;
    p->plan.tree = pgmb_tree_rooted_above(job, p->plan.tree, p->plan.beside_centre);
    return PGMB_FUSE_BELOW_ROOT;
}

static uint32_t centre_of(const pgmb_program *p, pgmb_fusing fusing)
{
    uint32_t top = pgmb_tree_children(p->plan.tree, pgmb_tree_n_nodes(p->plan.tree) - 1)[1];
    bool is_centre =
        fusing == PGMB_FUSE_BELOW_ROOT && p->wanted[top] && pgmb_fusion_at(&p->fusions, top);
    return is_centre ? top : PGMB_NONE;
}

static double bytes_of(const pgmb_program *p, size_t entry_bytes)
{
    size_t entries = p->entries_below + p->entries_above + p->inner_entries;
    return (double)entries * (double)entry_bytes;
}

/* Schedules with ever shorter segments, until one takes at most `wanted_bytes`. Returns the length
 * that took least. */
static double best_segment(pgmb_job *job, pgmb_program *p, size_t entry_bytes, double wanted_bytes)
{
    double best = INFINITY;
    double least_bytes = bytes_of(p, entry_bytes);
    pgmb_arena_mark mark = pgmb_job_mark(job);
    double segment = p->fusions.stored / 2;
    while (segment >= p->fusions.largest && least_bytes > wanted_bytes) {
        pgmb_job_poll(job);
        pgmb_program_schedule(job, p, segment);
        if (bytes_of(p, entry_bytes) < least_bytes) {
            best = segment;
            least_bytes = bytes_of(p, entry_bytes);
        }
        pgmb_job_rewind(job, mark);
        segment /= 2;
    }
    return best;
}

/* Recomputes if the tables would not fit, or would be so large that fresh pages cost more. */
static void schedule_to_fit(pgmb_job *job, pgmb_program *p, size_t entry_bytes)
{
    double wanted_bytes = (double)job->request->memory_bytes;
    if (p->shapes.largest >= LEAST_COSTLY_TABLE)
        wanted_bytes = fmin(wanted_bytes, COMFORTABLE_BYTES);
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_program_schedule(job, p, INFINITY);
    if (bytes_of(p, entry_bytes) <= wanted_bytes || p->goal == PGMB_GOAL_TOTAL)
        return;
    pgmb_job_rewind(job, mark);
    pgmb_program_schedule(job, p, best_segment(job, p, entry_bytes, wanted_bytes));
}

static noreturn void refuse(pgmb_job *job, double bytes)
{
    job->effort.memory_bytes = bytes;
    pgmb_job_refuse(job, PGMB_LIMIT_MEMORY, bytes,
                    "exact inference needs %s for its tables but has %s, and slicing them would "
                    "take too much work",
                    pgmb_size_label(bytes).text,
                    pgmb_size_label((double)job->request->memory_bytes).text);
}

pgmb_program pgmb_program_of(pgmb_job *job, const pgmb_planned_model *problem, size_t entry_bytes)
{
    pgmb_program p = {problem->model, problem->plan, .goal = problem->goal};
    pgmb_fusing fusing = root_at_centre(job, &p);
    pgmb_arena_mark mark = pgmb_job_mark(job);
    double first_bytes = 0;
    for (;;) {
        p.shapes = lay_out(job, p.model, &p.plan);
        double n_slices = pgmb_plan_n_slices(p.model, &p.plan);
        double work = n_slices * p.shapes.work;
        if (first_bytes > 0 && work > job->request->max_work)
            refuse(job, first_bytes);
        pgmb_plan_check_work(job, work, p.shapes.stored);
        p.n_slices = (size_t)n_slices;
        p.fusions = pgmb_fusions_of(job, p.model, p.plan.tree, &p.shapes, fusing);
        if (p.shapes.largest_work >= PGMB_LEAST_VECTOR_WORK)
            pgmb_program_assign_strides(job, &p);
        mark_wanted(job, &p, problem->first_wanted);
        p.centre = centre_of(&p, fusing);
        schedule_to_fit(job, &p, entry_bytes);
        double bytes = bytes_of(&p, entry_bytes);
        pgmb_job_note_effort(job, work, bytes, PGMB_MAX(p.shapes.widest + p.plan.n_sliced, 1) - 1);
        if (bytes <= (double)job->request->memory_bytes) {
            pgmb_job_planned(job);
            return p;
        }
        first_bytes = fmax(first_bytes, bytes);
        if (p.shapes.largest < PGMB_LEAST_VECTOR_WORK ||
            !pgmb_plan_slice(job, p.model, &p.shapes, &p.plan))
            refuse(job, first_bytes);
        pgmb_job_rewind(job, mark);
    }
}
