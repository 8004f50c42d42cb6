#include "infer/lanes.h"

#include "base/array.h"
#include "infer/exact.h"
#include "infer/reduce/barren.h"
#include "infer/run/trace.h"
#include "infer/support.h"

enum {
    FEWEST_CASES = 8,
    FEWEST_LANES = 16,
    MOST_LANES = 256,
    ENTRIES_IN_CACHE = 1 << 19,
    /* Simplifying and planning for one case takes about as long as this many multiply-adds in
     * lanes. */
    WORK_PER_FACTOR = 4000,
    WORK_PER_ENTRY = 16,
    SAFETY = 8 /* tables, adjoints and wide numbers take this many doubles per stored entry */
};

static void add_indicators(pgmb_job *job, pgmb_lanes *l)
{
    const pgmb_model *reduced = &l->reduction.model;
    uint32_t n_variables = reduced->n_variables;
    l->model = (pgmb_model){.n_variables = n_variables, .n_factors = reduced->n_factors};
    l->model.cardinalities = PGMB_SCRATCH(job, uint32_t, (size_t)n_variables + 1);
    l->model.factors = PGMB_SCRATCH(job, pgmb_factor, (size_t)reduced->n_factors + n_variables + 1);
    memcpy(l->model.factors, reduced->factors, reduced->n_factors * sizeof *reduced->factors);
    l->indicators = pgmb_unset_indices(job, n_variables);
    uint32_t *scopes = PGMB_SCRATCH(job, uint32_t, 2 * (size_t)n_variables);
    for (uint32_t v = 0; v < n_variables; v++, scopes += 2) {
        l->model.cardinalities[v] = reduced->cardinalities[v];
        if (reduced->cardinalities[v] == 1)
            continue;
        scopes[0] = v;
        scopes[1] = n_variables;
        l->indicators[v] = l->model.n_factors;
        l->model.factors[l->model.n_factors++] =
            (pgmb_factor){.scope = scopes, .n_entries = reduced->cardinalities[v], .arity = 1};
    }
}

/* The plan was made without the case. Its table joins the tree above the old root. */
static void add_case_variable(pgmb_job *job, pgmb_lanes *l)
{
    pgmb_tree old = l->plan.tree;
    pgmb_step *steps = PGMB_SCRATCH(job, pgmb_step, old.n_leaves);
    for (uint32_t i = 0; i + 1 < old.n_leaves; i++) {
        for (int side = 0; side < 2; side++)
            steps[i].child[side] =
                old.steps[i].child[side] + (old.steps[i].child[side] >= old.n_leaves);
    }
    steps[old.n_leaves - 1] = (pgmb_step){{pgmb_tree_n_nodes(old), old.n_leaves}};
    l->plan = (pgmb_plan){.tree = {old.n_leaves + 1, steps}};

    for (uint32_t f = l->reduction.model.n_factors; f < l->model.n_factors; f++) {
        l->model.factors[f].arity = 2;
        l->model.factors[f].table =
            PGMB_SCRATCH(job, double, l->model.factors[f].n_entries * l->most_cases);
    }
    uint32_t *scope = PGMB_SCRATCH(job, uint32_t, 1);
    *scope = l->model.n_variables++;
    l->case_logs = PGMB_SCRATCH(job, double, l->most_cases);
    l->model.factors[l->model.n_factors++] =
        (pgmb_factor){.scope = scope, .table = l->case_logs, .arity = 1, .is_log = true};
}

typedef struct trial {
    pgmb_lanes *lanes;
    const pgmb_model *model;
    pgmb_simplification how;
    double stored;
} trial;

/* Its scratch memory does not outlast it, but the plan stays in the cache. */
static void try_planning(pgmb_job *job, void *context)
{
    trial *t = context;
    pgmb_lanes *l = t->lanes;
    l->reduction = pgmb_simplify(job, t->model, t->how);
    add_indicators(job, l);
    l->plan = pgmb_plan_of(job, &l->model, PGMB_CASE_BLOCK);
    pgmb_shapes shapes = pgmb_shapes_of(job, &l->model, l->plan.tree, l->model.cardinalities, NULL);
    pgmb_plan_check_work(job, shapes.work, shapes.stored);
    t->stored = shapes.stored + (double)l->reduction.state_offsets[t->model->n_variables];
}

bool pgmb_lanes_open(pgmb_job *job, const pgmb_model *model, size_t n_cases, bool whole,
                     pgmb_lanes *l)
{
    if (n_cases < FEWEST_CASES)
        return false;
    double worthwhile = (double)WORK_PER_FACTOR * model->n_factors;
    for (uint32_t f = 0; f < model->n_factors; f++)
        worthwhile += WORK_PER_ENTRY * (double)model->factors[f].n_entries;
    const pgmb_request *request = job->request;
    pgmb_request modest = *request;
    modest.max_work = fmin(worthwhile, request->max_work / MOST_LANES);
    pgmb_job probe = {.workspace = job->workspace, .request = &modest};
    trial t = {l, model, {.keeps_states = whole, .first_whole = whole ? 0 : PGMB_NONE}, 0};
    if (pgmb_job_run(&probe, try_planning, &t) != PGMB_OK)
        return false;

    l->most_cases = MOST_LANES;
    while (l->most_cases > FEWEST_LANES && (double)l->most_cases * t.stored > ENTRIES_IN_CACHE)
        l->most_cases /= 2;
    if ((double)l->most_cases * t.stored * SAFETY * sizeof(double) > (double)request->memory_bytes)
        return false;
    try_planning(job, &t);
    add_case_variable(job, l);
    return true;
}

static void observe(pgmb_lanes *l, size_t lane, pgmb_observation seen)
{
    const uint32_t *states = pgmb_states_left(&l->reduction, seen.variable);
    uint32_t f = l->indicators[seen.variable];
    if (f == PGMB_NONE) {
        l->case_logs[lane] = states[0] == seen.state ? l->case_logs[lane] : -INFINITY;
        return;
    }
    double *table = (double *)l->model.factors[f].table;
    for (uint32_t s = 0; s < l->model.cardinalities[seen.variable]; s++)
        table[s * l->n_cases + lane] = states[s] == seen.state;
}

void pgmb_lanes_load(pgmb_lanes *l, const pgmb_evidence *cases, size_t n_cases)
{
    l->n_cases = PGMB_MIN(n_cases, l->most_cases);
    l->model.cardinalities[l->model.n_variables - 1] = (uint32_t)l->n_cases;
    for (uint32_t f = l->reduction.model.n_factors; f < l->model.n_factors; f++) {
        pgmb_factor *factor = &l->model.factors[f];
        factor->n_entries =
            (size_t)pgmb_scope_entries(l->model.cardinalities, pgmb_scope_of(factor));
        pgmb_fill((double *)factor->table, factor->n_entries, factor->is_log ? 0 : 1);
    }
    for (size_t lane = 0; lane < l->n_cases; lane++) {
        for (size_t i = 0; i < cases[lane].count; i++)
            observe(l, lane, cases[lane].observations[i]);
    }
}

bool pgmb_lanes_evaluate(pgmb_job *job, const pgmb_lanes *l, pgmb_arithmetic arithmetic,
                         uint32_t first_wanted, pgmb_evaluation *e)
{
    pgmb_problem problem = {&l->model, l->plan, PGMB_GOAL_ADJOINTS, .first_wanted = first_wanted};
    return pgmb_try_evaluate(job, &problem, arithmetic, e);
}

pgmb_wide pgmb_lanes_total(const pgmb_lanes *l, const pgmb_evaluation *e, size_t lane)
{
    if (l->case_logs[lane] == -INFINITY)
        return (pgmb_wide){0, 0};
    return e->adjoints[e->offsets[pgmb_lanes_case_factor(l)] + lane];
}

static bool answer_states(pgmb_job *job, const pgmb_lanes *l, pgmb_task task, pgmb_answer *answers)
{
    const pgmb_reduction *r = &l->reduction;
    uint32_t n_variables = r->model.n_variables;
    uint32_t first_wanted = task == PGMB_TASK_PR ? pgmb_lanes_case_factor(l) : r->model.n_factors;
    pgmb_arithmetic arithmetic = task == PGMB_TASK_MAXMAR ? PGMB_MAXIMA : PGMB_STRICT;
    pgmb_evaluation e;
    if (!pgmb_lanes_evaluate(job, l, arithmetic, first_wanted, &e))
        return false;
    pgmb_evaluation_weigh(&e);
    const size_t *offsets = pgmb_state_offsets(job, &job->workspace->answers, r->source);
    for (size_t lane = 0; lane < l->n_cases; lane++) {
        pgmb_wide total = pgmb_lanes_total(l, &e, lane);
        if (total.mantissa == 0) {
            answers[lane].status = PGMB_IMPOSSIBLE;
            continue;
        }
        if (task != PGMB_TASK_MAXMAR) {
            pgmb_check_total(job, total);
            answers[lane].log_z = pgmb_real_of(pgmb_wide_log(total) + r->log_offset);
        }
        if (task == PGMB_TASK_PR)
            continue;
        double *per_state = PGMB_KEPT(job, double, offsets[n_variables]);
        for (uint32_t v = 0; v < n_variables; v++) {
            pgmb_belief_run beliefs = {&total, 1};
            if (l->indicators[v] != PGMB_NONE)
                beliefs =
                    (pgmb_belief_run){e.adjoints + e.offsets[l->indicators[v]] + lane, l->n_cases};
            pgmb_read_out(r, &e, v, beliefs, per_state);
        }
        pgmb_real_rows rows = {per_state, offsets, n_variables};
        *(task == PGMB_TASK_MAR ? &answers[lane].marginals : &answers[lane].max_marginals) = rows;
    }
    return true;
}

static bool agrees_with(pgmb_evidence evidence, const uint32_t *assignment)
{
    for (size_t i = 0; i < evidence.count; i++) {
        if (assignment[evidence.observations[i].variable] != evidence.observations[i].state)
            return false;
    }
    return true;
}

/* An impossible case is traced to an assignment that has a zero, or that contradicts it. */
static void answer_map(pgmb_job *job, const pgmb_lanes *l, const pgmb_evidence *cases,
                       pgmb_answer *answers)
{
    size_t row = l->model.n_variables;
    uint32_t *assignments = PGMB_KEPT(job, uint32_t, l->n_cases * row);
    memset(assignments, -1, l->n_cases * row * sizeof *assignments);
    for (uint32_t lane = 0; lane < l->n_cases; lane++)
        assignments[lane * row + row - 1] = lane;
    pgmb_problem problem = {&l->model, l->plan, .goal = PGMB_GOAL_TRACE};
    pgmb_trace(job, &problem, NULL, assignments, l->n_cases);
    double gains = pgmb_log_gains(&l->model);
    for (size_t lane = 0; lane < l->n_cases; lane++, assignments += row) {
        pgmb_restore_states(&l->reduction, assignments);
        double log_value = pgmb_assignment_log_value(l->reduction.source, assignments);
        if (log_value == -INFINITY || !agrees_with(cases[lane], assignments))
            answers[lane].status = PGMB_IMPOSSIBLE;
        else if (pgmb_lanes_is_remote(l, log_value) || !pgmb_logs_suffice(gains, log_value))
            log_value = pgmb_exact_map(job, l->reduction.source, cases[lane], assignments);
        answers[lane].map_assignment = (pgmb_indices){assignments, row - 1};
        answers[lane].map_log_value = pgmb_real_of(log_value);
    }
}

bool pgmb_lanes_answer(pgmb_job *job, const pgmb_model *model, const pgmb_evidence *cases,
                       size_t n_cases, pgmb_answer *answers)
{
    pgmb_lanes l;
    pgmb_model relevant = pgmb_model_for_tasks(job, model, cases, n_cases);
    if (!pgmb_lanes_open(job, &relevant, n_cases, false, &l))
        return false;
    unsigned tasks = job->request->tasks;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    for (size_t first = 0; first < n_cases; first += l.n_cases) {
        pgmb_lanes_load(&l, cases + first, n_cases - first);
        pgmb_task sum_task = tasks & PGMB_TASK_MAR ? PGMB_TASK_MAR : PGMB_TASK_PR;
        if (tasks & sum_task && !answer_states(job, &l, sum_task, answers + first))
            return false;
        if (tasks & PGMB_TASK_MAXMAR && !answer_states(job, &l, PGMB_TASK_MAXMAR, answers + first))
            return false;
        if (tasks & PGMB_TASK_MAP)
            answer_map(job, &l, cases + first, answers + first);
        pgmb_job_rewind(job, mark);
    }
    job->effort.work /= (double)PGMB_MIN(n_cases, l.most_cases);
    job->effort.width -= job->effort.width > 0; /* the case is no variable of the model */
    return true;
}
