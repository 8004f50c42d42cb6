#include "infer/contract/program/evaluate.h"

#include "base/array.h"
#include "base/parallel.h"
#include "infer/core/indexing.h"

enum {
    /* Slices are summed in a fixed number of groups, so that no number depends on the threads. */
    MOST_GROUPS = 32,
    MOST_GROUP_ENTRIES = 1 << 18
};

typedef struct run {
    pgmb_evaluation *evaluation;
    pgmb_machine *machines;
    size_t n_groups;
    size_t n_entries; /* of the wanted factors */
    pgmb_wide totals[MOST_GROUPS];
    atomic_bool failed;
} run;

static void run_group(void *context, size_t group, size_t thread)
{
    run *r = context;
    pgmb_evaluation *e = r->evaluation;
    const pgmb_program *p = &e->program;
    pgmb_machine *machine = &r->machines[thread];
    machine->sums = e->adjoints + group * r->n_entries;
    machine->sum_offsets = e->offsets;
    r->totals[group] = (pgmb_wide){0, 0};
    for (size_t slice = group; slice < p->n_slices && !r->failed; slice += r->n_groups) {
        uint32_t states[PGMB_MOST_SLICED];
        pgmb_machine_start(machine, slice, states);
        if (!pgmb_machine_run(machine, 0, p->n_upward))
            r->failed = true;
        if (r->failed)
            return;
        pgmb_wide total = pgmb_machine_total(machine);
        r->totals[group] =
            pgmb_wide_combine(r->totals[group], total, pgmb_maximises(e->arithmetic));
        if (p->n_slices == 1)
            machine->log2_harmful_leak = total.exponent - PGMB_TRUSTED_BITS;
        if (e->slice_totals)
            e->slice_totals[slice] = total;
        else if (!pgmb_machine_run(machine, p->n_upward, p->n_operations))
            r->failed = true;
    }
}

static void merge_groups(const run *r)
{
    pgmb_evaluation *e = r->evaluation;
    bool maximise = pgmb_maximises(e->arithmetic);
    e->total = r->totals[0];
    for (size_t group = 1; group < r->n_groups; group++) {
        e->total = pgmb_wide_combine(e->total, r->totals[group], maximise);
        const pgmb_wide *sums = e->adjoints + group * r->n_entries;
        for (size_t i = 0; i < r->n_entries; i++)
            e->adjoints[i] = pgmb_wide_combine(e->adjoints[i], sums[i], maximise);
    }
}

/* Every table of every slice, and its adjoint, may have leaked as much as the worst. */
static bool floors_are_harmless(const run *r, size_t n_machines)
{
    pgmb_evaluation *e = r->evaluation;
    double leak = -INFINITY;
    for (size_t i = 0; i < n_machines; i++)
        leak = PGMB_MAX(leak, r->machines[i].log2_leak);
    double n_tables = 2.0 * pgmb_tree_n_nodes(e->program.plan.tree) * (double)e->program.n_slices;
    e->noise = pgmb_wide_of(n_tables, leak);
    return e->total.mantissa != 0 && e->noise.exponent < e->total.exponent - PGMB_TRUSTED_BITS;
}

double pgmb_log_gains(const pgmb_model *model)
{
    double gains = 0;
    for (const pgmb_factor *f = model->factors; f < model->factors + model->n_factors; f++)
        if (f->is_log)
            gains += fmax(0, pgmb_largest(f->table, f->n_entries));
    return gains;
}

/* Whether the logs of the total, and of every belief, have kept their digits. */
static bool logs_suffice(const pgmb_evaluation *e)
{
    const pgmb_model *model = e->program.model;
    double gains = pgmb_log_gains(model);
    if (pgmb_logs_suffice(gains, 0))
        return true;
    bool suffice = pgmb_logs_suffice(gains, pgmb_wide_log(e->total));
    for (uint32_t f = 0; f < model->n_factors; f++) {
        for (size_t i = 0; i < e->offsets[f + 1] - e->offsets[f]; i++) {
            double adjoint = pgmb_wide_log(e->adjoints[e->offsets[f] + i]);
            suffice &= pgmb_logs_suffice(gains, adjoint + pgmb_log_entry(&model->factors[f], i));
        }
    }
    return suffice;
}

static bool run_slices(pgmb_job *job, pgmb_evaluation *e)
{
    const pgmb_program *p = &e->program;
    e->offsets = PGMB_SCRATCH(job, size_t, (size_t)p->model->n_factors + 1);
    e->offsets[0] = 0;
    for (uint32_t f = 0; f < p->model->n_factors; f++)
        e->offsets[f + 1] = e->offsets[f] + (p->wanted[f] ? p->model->factors[f].n_entries : 0);

    run r = {.evaluation = e, .n_entries = e->offsets[p->model->n_factors]};
    r.n_groups =
        PGMB_MIN(PGMB_MIN(p->n_slices, MOST_GROUPS), MOST_GROUP_ENTRIES / (r.n_entries + 1) + 1);
    e->adjoints = PGMB_ZEROED(job, pgmb_wide, r.n_groups * r.n_entries);
    if (p->goal == PGMB_GOAL_TRACE)
        e->slice_totals = PGMB_SCRATCH(job, pgmb_wide, p->n_slices);

    pgmb_arena_mark mark = pgmb_job_mark(job);
    size_t n_machines = PGMB_MIN(r.n_groups, job->request->n_threads);
    r.machines = pgmb_machines_new(job, p, e->arithmetic, e->leaves, &n_machines);
    pgmb_parallel_for(r.n_groups, n_machines, run_group, &r);
    pgmb_job_give_block(job);
    pgmb_job_poll(job);
    if (!r.failed)
        merge_groups(&r);
    bool is_right = !r.failed &&
                    (e->arithmetic != PGMB_FLOORED || floors_are_harmless(&r, n_machines)) &&
                    (e->arithmetic != PGMB_MAXIMA || logs_suffice(e));
    pgmb_job_rewind(job, mark);
    return is_right;
}

bool pgmb_try_evaluate(pgmb_job *job, const pgmb_planned_model *problem, pgmb_arithmetic arithmetic,
                       pgmb_evaluation *e)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    *e = (pgmb_evaluation){.arithmetic = arithmetic};
    e->leaves = pgmb_leaves_of(job, problem->model, arithmetic);
    bool is_right = e->leaves != NULL;
    if (is_right) {
        e->program = pgmb_program_of(job, problem, pgmb_entry_bytes(arithmetic));
        bool is_needed = problem->goal != PGMB_GOAL_TRACE || e->program.n_slices > 1;
        is_right = !is_needed || run_slices(job, e);
    }
    if (!is_right)
        pgmb_job_rewind(job, mark);
    return is_right;
}

void pgmb_check_total(pgmb_job *job, pgmb_wide total)
{
    if (!(fabs(total.exponent) < 1 / DBL_EPSILON))
        pgmb_job_fail(job, PGMB_ERROR,
                      "every assignment has a log entry more than 3e15 below its table's largest, "
                      "and beside that a double cannot hold the other factors");
}

/* Floors fail on a total of zero, which strict doubles can usually prove. */
pgmb_arithmetic pgmb_safer_than(pgmb_arithmetic failed)
{
    if (failed == PGMB_MAXIMA)
        return PGMB_WIDE_MAXIMA;
    return failed == PGMB_FLOORED ? PGMB_STRICT : PGMB_WIDE;
}

pgmb_evaluation pgmb_evaluate(pgmb_job *job, const pgmb_planned_model *problem,
                              pgmb_arithmetic first)
{
    pgmb_evaluation e = {.arithmetic = first};
    while (!pgmb_try_evaluate(job, problem, e.arithmetic, &e))
        e.arithmetic = pgmb_safer_than(e.arithmetic);
    if (first != PGMB_MAXIMA)
        pgmb_check_total(job, e.total);
    return e;
}

void pgmb_evaluation_weigh(pgmb_evaluation *e)
{
    const pgmb_model *model = e->program.model;
    for (uint32_t f = 0; f < model->n_factors; f++) {
        pgmb_wide *beliefs = e->adjoints + e->offsets[f];
        for (size_t i = 0; i < e->offsets[f + 1] - e->offsets[f]; i++)
            beliefs[i] = pgmb_wide_multiply(beliefs[i], pgmb_factor_entry(&model->factors[f], i));
    }
}

void pgmb_evaluation_marginal(const pgmb_evaluation *e, uint32_t variable, pgmb_wide *beliefs)
{
    const pgmb_model *model = e->program.model;
    uint32_t home = e->program.homes[variable];
    const pgmb_factor *factor = &model->factors[home];
    size_t extent = model->cardinalities[variable];
    size_t stride = pgmb_stride(model->cardinalities, pgmb_scope_of(factor), variable);
    const pgmb_wide *next = e->adjoints + e->offsets[home];
    memset(beliefs, 0, extent * sizeof *beliefs);
    while (next < e->adjoints + e->offsets[home + 1]) {
        for (size_t state = 0; state < extent; state++) {
            for (size_t i = 0; i < stride; i++)
                beliefs[state] =
                    pgmb_wide_combine(beliefs[state], *next++, pgmb_maximises(e->arithmetic));
        }
    }
}
