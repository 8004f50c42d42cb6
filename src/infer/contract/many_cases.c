#include "infer/contract/many_cases.h"

#include "base/array.h"
#include "infer/contract/exact.h"
#include "infer/contract/forest/forest.h"
#include "infer/contract/program/trace.h"
#include "infer/core/indexing.h"

#include "infer/reduce/barren.h"
#include "infer/reduce/soft_evidence.h"
#include "model/likelihoods.h"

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

static void add_indicator(pgmb_job *job, pgmb_many_cases *many, uint32_t variable)
{
    uint32_t n_states = many->model.cardinalities[variable];
    if (n_states == 1)
        return;
    uint32_t *scope = PGMB_SCRATCH(job, uint32_t, 2);
    scope[0] = variable;
    scope[1] = many->model.n_variables; /* the case, once it is added */
    many->indicators[variable] = many->model.n_factors;
    many->model.factors[many->model.n_factors++] =
        (pgmb_factor){.scope = scope, .n_entries = n_states, .arity = 1};
}

/* Those of the query come last, so that the downward pass can leave out the rest. */
static void add_indicators(pgmb_job *job, pgmb_many_cases *many)
{
    const pgmb_model *reduced = &many->reduction.model;
    uint32_t n_variables = reduced->n_variables;
    many->model = (pgmb_model){.n_variables = n_variables, .n_factors = reduced->n_factors};
    many->model.cardinalities = PGMB_SCRATCH(job, uint32_t, (size_t)n_variables + 1);
    many->model.factors =
        PGMB_SCRATCH(job, pgmb_factor, (size_t)reduced->n_factors + n_variables + 1);
    memcpy(many->model.factors, reduced->factors, reduced->n_factors * sizeof *reduced->factors);
    many->indicators = pgmb_unset_indices(job, n_variables);
    memcpy(many->model.cardinalities, reduced->cardinalities, n_variables * sizeof(uint32_t));

    many->queried = job->request->query;
    if (many->queried.count == 0)
        many->queried = (pgmb_indices){pgmb_all_indices(job, n_variables), n_variables};
    bool *is_queried = PGMB_ZEROED(job, bool, n_variables);
    for (size_t i = 0; i < many->queried.count; i++)
        is_queried[many->queried.values[i]] = true;
    for (uint32_t v = 0; v < n_variables; v++)
        if (!is_queried[v])
            add_indicator(job, many, v);
    many->first_queried = many->model.n_factors;
    for (uint32_t v = 0; v < n_variables; v++)
        if (is_queried[v])
            add_indicator(job, many, v);
}

/* The plan was made without the case. Its table joins the tree above the old root. */
static void add_case_variable(pgmb_job *job, pgmb_many_cases *many)
{
    pgmb_tree old = many->plan.tree;
    pgmb_step *steps = PGMB_SCRATCH(job, pgmb_step, old.n_leaves);
    for (uint32_t i = 0; i + 1 < old.n_leaves; i++) {
        for (int side = 0; side < 2; side++)
            steps[i].child[side] =
                old.steps[i].child[side] + (old.steps[i].child[side] >= old.n_leaves);
    }
    steps[old.n_leaves - 1] = (pgmb_step){{pgmb_tree_n_nodes(old), old.n_leaves}};
    many->plan = (pgmb_plan){.tree = {old.n_leaves + 1, steps}, .beside_centre = PGMB_NONE};

    for (uint32_t f = many->reduction.model.n_factors; f < many->model.n_factors; f++) {
        many->model.factors[f].arity = 2;
        many->model.factors[f].table =
            PGMB_SCRATCH(job, double, many->model.factors[f].n_entries * many->most_cases);
    }
    uint32_t *scope = PGMB_SCRATCH(job, uint32_t, 1);
    *scope = many->model.n_variables++;
    many->case_logs = PGMB_SCRATCH(job, double, many->most_cases);
    many->log_scales = PGMB_SCRATCH(job, double, many->most_cases);
    many->model.factors[many->model.n_factors++] =
        (pgmb_factor){.scope = scope, .table = many->case_logs, .arity = 1, .is_log = true};
}

typedef struct trial {
    pgmb_many_cases *many;
    const pgmb_model *model;
    pgmb_simplification how;
    double stored;
} trial;

/* Its scratch memory does not outlast it, but the plan stays in the cache. */
static void try_planning(pgmb_job *job, void *context)
{
    trial *t = context;
    pgmb_many_cases *many = t->many;
    many->reduction = pgmb_simplify(job, t->model, t->how);
    add_indicators(job, many);
    many->plan = pgmb_plan_of(job, &many->model, PGMB_CASE_BLOCK);
    pgmb_shapes shapes =
        pgmb_shapes_of(job, &many->model, many->plan.tree, many->model.cardinalities, NULL);
    pgmb_plan_check_work(job, shapes.work, shapes.stored);
    t->stored = shapes.stored + (double)many->reduction.state_offsets[t->model->n_variables];
}

bool pgmb_many_cases_open(pgmb_job *job, const pgmb_model *model, size_t n_cases, bool whole,
                          pgmb_many_cases *many)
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
    trial t = {many, model, {.keeps_states = whole, .first_whole = whole ? 0 : PGMB_NONE}, 0};
    if (pgmb_job_run(&probe, try_planning, &t) != PGMB_OK)
        return false;

    many->most_cases = MOST_LANES;
    while (many->most_cases > FEWEST_LANES &&
           (double)many->most_cases * t.stored > ENTRIES_IN_CACHE)
        many->most_cases /= 2;
    if ((double)many->most_cases * t.stored * SAFETY * sizeof(double) >
        (double)request->memory_bytes)
        return false;
    try_planning(job, &t);
    add_case_variable(job, many);
    return true;
}

static void observe(pgmb_many_cases *many, size_t lane, pgmb_observation seen)
{
    const uint32_t *states = pgmb_states_left(&many->reduction, seen.variable);
    uint32_t f = many->indicators[seen.variable];
    if (f == PGMB_NONE) {
        many->case_logs[lane] = states[0] == seen.state ? many->case_logs[lane] : -INFINITY;
        return;
    }
    double *table = (double *)many->model.factors[f].table;
    for (uint32_t s = 0; s < many->model.cardinalities[seen.variable]; s++)
        table[s * many->n_cases + lane] = states[s] == seen.state;
}

void pgmb_many_cases_load(pgmb_many_cases *many, const pgmb_evidence *cases, size_t n_cases)
{
    many->n_cases = PGMB_MIN(n_cases, many->most_cases);
    many->model.cardinalities[many->model.n_variables - 1] = (uint32_t)many->n_cases;
    for (uint32_t f = many->reduction.model.n_factors; f < many->model.n_factors; f++) {
        pgmb_factor *factor = &many->model.factors[f];
        factor->n_entries =
            (size_t)pgmb_scope_entries(many->model.cardinalities, pgmb_scope_of(factor));
        pgmb_fill((double *)factor->table, factor->n_entries, factor->is_log ? 0 : 1);
    }
    pgmb_fill(many->log_scales, many->n_cases, 0);
    for (size_t lane = 0; lane < many->n_cases; lane++) {
        for (size_t i = 0; i < cases[lane].count; i++)
            observe(many, lane, cases[lane].observations[i]);
    }
}

/* The cases share each table's scale, so a likelihood that is far from 1 is brought near it. False
 * if a weight underflows even so. */
static bool weigh(pgmb_many_cases *many, size_t lane, pgmb_likelihood likelihood)
{
    const double least_unscaled = 0x1p-8;
    const uint32_t *states = pgmb_states_left(&many->reduction, likelihood.variable);
    uint32_t n_states = many->model.cardinalities[likelihood.variable];
    uint32_t f = many->indicators[likelihood.variable];
    double largest = 0;
    for (uint32_t s = 0; s < n_states; s++)
        largest = PGMB_MAX(largest, likelihood.weights[states[s]]);
    if (largest == 0) {
        many->case_logs[lane] = -INFINITY;
        return true;
    }
    bool is_scaled = f == PGMB_NONE || largest < least_unscaled || largest > 1;
    if (is_scaled)
        many->log_scales[lane] += log(largest);
    if (f == PGMB_NONE)
        return true;

    double *entry = (double *)many->model.factors[f].table + lane;
    for (uint32_t s = 0; s < n_states; s++, entry += many->n_cases) {
        double weight = likelihood.weights[states[s]];
        double product = *entry * (is_scaled ? weight / largest : weight);
        if (product < DBL_MIN && weight > 0 && *entry > 0)
            return false;
        *entry = product;
    }
    return true;
}

static bool load_likelihoods(pgmb_many_cases *many, const pgmb_likelihoods *likelihoods)
{
    for (size_t lane = 0; likelihoods && lane < many->n_cases; lane++)
        for (size_t i = 0; i < likelihoods[lane].count; i++)
            if (!weigh(many, lane, likelihoods[lane].items[i]))
                return false;
    return true;
}

bool pgmb_many_cases_evaluate(pgmb_job *job, const pgmb_many_cases *many,
                              pgmb_arithmetic arithmetic, uint32_t first_wanted, pgmb_evaluation *e)
{
    pgmb_planned_model problem = {&many->model, many->plan, PGMB_GOAL_ADJOINTS,
                                  .first_wanted = first_wanted};
    if (pgmb_try_evaluate(job, &problem, arithmetic, e))
        return true;
    if (arithmetic != PGMB_STRICT || !pgmb_try_evaluate(job, &problem, PGMB_WIDE, e))
        return false;
    for (size_t lane = 0; lane < many->n_cases; lane++) {
        if (fabs(pgmb_many_cases_total(many, e, lane).exponent) * M_LN2 > PGMB_REMOTE_LOG)
            return false;
    }
    return true;
}

pgmb_wide pgmb_many_cases_total(const pgmb_many_cases *many, const pgmb_evaluation *e, size_t lane)
{
    if (many->case_logs[lane] == -INFINITY)
        return (pgmb_wide){0, 0};
    return e->adjoints[e->offsets[pgmb_many_cases_case_factor(many)] + lane];
}

/* The rows of the query. `offsets` are those of every variable's states. */
static pgmb_real_rows read_out_case(pgmb_job *job, const pgmb_many_cases *many,
                                    const pgmb_evaluation *e, size_t lane, const size_t *offsets)
{
    uint32_t n_variables = many->reduction.model.n_variables;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    double *per_state = job->request->query.count > 0
                            ? PGMB_SCRATCH(job, double, offsets[n_variables])
                            : PGMB_KEPT(job, double, offsets[n_variables]);
    pgmb_wide total = pgmb_many_cases_total(many, e, lane);
    for (size_t i = 0; i < many->queried.count; i++) {
        uint32_t v = many->queried.values[i];
        pgmb_belief_run beliefs = {&total, 1};
        if (many->indicators[v] != PGMB_NONE)
            beliefs = (pgmb_belief_run){e->adjoints + e->offsets[many->indicators[v]] + lane,
                                        many->n_cases};
        pgmb_read_out(&many->reduction, e, v, beliefs, per_state);
        for (size_t at = offsets[v]; pgmb_maximises(e->arithmetic) && at < offsets[v + 1]; at++)
            per_state[at] += many->log_scales[lane];
    }
    pgmb_real_rows rows = pgmb_query_rows(job, (pgmb_real_rows){per_state, offsets, n_variables});
    pgmb_job_rewind(job, mark);
    return rows;
}

static bool answer_states(pgmb_job *job, const pgmb_many_cases *many, pgmb_task task,
                          pgmb_answer *answers)
{
    const pgmb_reduction *r = &many->reduction;
    uint32_t first_wanted =
        task == PGMB_TASK_PR ? pgmb_many_cases_case_factor(many) : many->first_queried;
    pgmb_arithmetic arithmetic = task == PGMB_TASK_MAXMAR ? PGMB_MAXIMA : PGMB_STRICT;
    pgmb_evaluation e;
    if (!pgmb_many_cases_evaluate(job, many, arithmetic, first_wanted, &e))
        return false;
    pgmb_evaluation_weigh(&e);
    const size_t *offsets = pgmb_state_offsets(job, &job->workspace->answers, r->source);
    for (size_t lane = 0; lane < many->n_cases; lane++) {
        pgmb_wide total = pgmb_many_cases_total(many, &e, lane);
        if (total.mantissa == 0) {
            answers[lane].status = PGMB_IMPOSSIBLE;
            continue;
        }
        if (task != PGMB_TASK_MAXMAR) {
            pgmb_check_total(job, total);
            answers[lane].log_z =
                pgmb_real_of(pgmb_wide_log(total) + r->log_offset + many->log_scales[lane]);
        }
        if (task == PGMB_TASK_PR)
            continue;
        pgmb_real_rows rows = read_out_case(job, many, &e, lane, offsets);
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
static void answer_map(pgmb_job *job, const pgmb_many_cases *many, const pgmb_evidence *cases,
                       const pgmb_likelihoods *likelihoods, pgmb_answer *answers)
{
    size_t row = many->model.n_variables;
    uint32_t *assignments = PGMB_KEPT(job, uint32_t, many->n_cases * row);
    memset(assignments, -1, many->n_cases * row * sizeof *assignments);
    for (uint32_t lane = 0; lane < many->n_cases; lane++)
        assignments[lane * row + row - 1] = lane;
    pgmb_planned_model problem = {&many->model, many->plan, .goal = PGMB_GOAL_TRACE};
    pgmb_trace(job, &problem, NULL, assignments, many->n_cases);
    double gains = pgmb_log_gains(&many->model);
    for (size_t lane = 0; lane < many->n_cases; lane++, assignments += row) {
        pgmb_restore_states(&many->reduction, assignments);
        const pgmb_model *source = many->reduction.source;
        pgmb_likelihoods own = pgmb_likelihoods_at(likelihoods, lane);
        double log_value = pgmb_assignment_log_value(source, assignments) +
                           pgmb_log_likelihood_of(own, assignments);
        double scaled = log_value - many->log_scales[lane];
        if (log_value == -INFINITY || !agrees_with(cases[lane], assignments)) {
            answers[lane].status = PGMB_IMPOSSIBLE;
        } else if (pgmb_many_cases_is_remote(many, scaled) || !pgmb_logs_suffice(gains, scaled)) {
            pgmb_model alone = pgmb_with_likelihoods(job, source, own);
            pgmb_reduction reduction = pgmb_simplify_fully(job, &alone, cases[lane]);
            pgmb_contract_map(job, &reduction, assignments);
            log_value = pgmb_assignment_log_value(&alone, assignments);
        }
        answers[lane].map_assignment = (pgmb_indices){assignments, row - 1};
        answers[lane].map_log_value = pgmb_real_of(log_value);
    }
}

/* A forest's own passes stay in cache, where its lanes would not. Lanes lose sooner where every
 * state has to be read out of them. */
static bool is_faster_one_by_one(pgmb_job *job, const pgmb_model *model)
{
    const size_t most_states = 1200;
    const size_t most_states_read_out = 256;
    bool reads_out = job->request->tasks & (PGMB_TASK_MAR | PGMB_TASK_MAXMAR);
    size_t n_states = 0;
    for (uint32_t v = 0; v < model->n_variables; v++)
        n_states += model->cardinalities[v];
    return n_states > (reads_out ? most_states_read_out : most_states) &&
           pgmb_forest_suits(job, model);
}

/* A variable that has a likelihood is no more barren than one that is observed. */
static pgmb_model relevant_part(pgmb_job *job, const pgmb_model *model, const pgmb_evidence *cases,
                                size_t n_cases)
{
    const pgmb_likelihoods *likelihoods = job->request->likelihoods;
    if (!likelihoods)
        return pgmb_model_for_tasks(job, model, cases, n_cases);
    bool *is_weighed = PGMB_ZEROED(job, bool, model->n_variables);
    for (size_t c = 0; c < n_cases; c++)
        for (size_t i = 0; i < likelihoods[c].count; i++)
            is_weighed[likelihoods[c].items[i].variable] = true;
    pgmb_observation *weighed = PGMB_SCRATCH(job, pgmb_observation, model->n_variables);
    size_t n_weighed = 0;
    for (uint32_t v = 0; v < model->n_variables; v++)
        if (is_weighed[v])
            weighed[n_weighed++] = (pgmb_observation){v, 0};
    pgmb_evidence *all = PGMB_SCRATCH(job, pgmb_evidence, n_cases + 1);
    memcpy(all, cases, n_cases * sizeof *all);
    all[n_cases] = (pgmb_evidence){weighed, n_weighed};
    return pgmb_model_for_tasks(job, model, all, n_cases + 1);
}

bool pgmb_many_cases_answer(pgmb_job *job, const pgmb_model *model, const pgmb_evidence *cases,
                            size_t n_cases, pgmb_answer *answers)
{
    pgmb_many_cases many;
    pgmb_model relevant = relevant_part(job, model, cases, n_cases);
    if (relevant.n_factors == model->n_factors && is_faster_one_by_one(job, model))
        return false;
    if (!pgmb_many_cases_open(job, &relevant, n_cases, false, &many))
        return false;
    unsigned tasks = job->request->tasks;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    for (size_t first = 0; first < n_cases; first += many.n_cases) {
        pgmb_many_cases_load(&many, cases + first, n_cases - first);
        const pgmb_likelihoods *likelihoods =
            job->request->likelihoods ? job->request->likelihoods + first : NULL;
        if (!load_likelihoods(&many, likelihoods))
            return false;
        pgmb_task sum_task = tasks & PGMB_TASK_MAR ? PGMB_TASK_MAR : PGMB_TASK_PR;
        if (tasks & sum_task && !answer_states(job, &many, sum_task, answers + first))
            return false;
        if (tasks & PGMB_TASK_MAXMAR &&
            !answer_states(job, &many, PGMB_TASK_MAXMAR, answers + first))
            return false;
        if (tasks & PGMB_TASK_MAP)
            answer_map(job, &many, cases + first, likelihoods, answers + first);
        pgmb_job_rewind(job, mark);
    }
    job->effort.work /= (double)PGMB_MIN(n_cases, many.most_cases);
    job->effort.width -= job->effort.width > 0; /* the case is no variable of the model */
    return true;
}
