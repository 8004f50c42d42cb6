/* The public way to query a model. */
#include "solver/solver.h"
#include "api/cases.h"
#include "api/monitor.h"
#include "api/result.h"
#include "base/error.h"
#include "base/float_mode.h"
#include "base/parallel.h"
#include "solver/options.h"

#include <stdlib.h>

pgmb_status pgmb_solver_new(const pgmb_model *model, const pgmb_solver_options *options,
                            pgmb_solver **solver, pgmb_error *err)
{
    PGMB_USE_OWN_FLOAT_MODE();
    static const pgmb_solver_options defaults;
    *solver = NULL;
    pgmb_solver *fresh = malloc(sizeof *fresh);
    if (!fresh)
        return pgmb_fail_memory(err);
    pgmb_status status = pgmb_solver_open(fresh, NULL, model, options ? options : &defaults, err);
    if (status == PGMB_OK)
        status = pgmb_workspace_open(&fresh->shared, fresh->request.memory_bytes, err);
    if (status == PGMB_OK)
        *solver = fresh;
    else
        pgmb_solver_free(fresh);
    return status;
}

void pgmb_solver_free(pgmb_solver *solver)
{
    if (!solver)
        return;
    pgmb_workspace_close(&solver->shared);
    pgmb_solver_close(solver);
    free(solver);
}

typedef struct query_call {
    const pgmb_solver *solver;
    bool only_plans;
    pgmb_case_source source;
    pgmb_result *result;
    pgmb_deadline deadline;
    atomic_bool cancelled;
    pgmb_progress progress;
} query_call;

/* Each plan reuses the workspace, so its message moves to the arena. */
static void plan_cases(const query_call *call, pgmb_workspace *workspace,
                       const pgmb_case_block *block, pgmb_arena *arena, pgmb_answer *answers)
{
    for (size_t i = 0; i < block->count; i++) {
        pgmb_solver_plan(call->solver, workspace, &block->cases[i], block->deadline, &answers[i]);
        const char *message = answers[i].message;
        if (message)
            answers[i].message = pgmb_arena_text(arena, message, strlen(message));
    }
}

static void fail_cases(pgmb_status status, const char *cause, pgmb_case *cases,
                       pgmb_answer *answers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        cases[i] = (pgmb_case){0};
        answers[i] = (pgmb_answer){status, .message = cause};
    }
}

static void solve_block(void *context, size_t index, size_t worker)
{
    query_call *call = context;
    pgmb_result *result = call->result;
    size_t first = index * PGMB_CASE_BLOCK;
    size_t count = PGMB_MIN(call->source.count - first, PGMB_CASE_BLOCK);
    pgmb_case *cases = result->cases.items + first;
    pgmb_answer *answers = result->answers.items + first;
    if (pgmb_deadline_is_cancelled(&call->deadline)) {
        fail_cases(PGMB_TIMEOUT, "cancelled", cases, answers, count);
        return;
    }

    pgmb_error err;
    pgmb_arena *arena = &result->case_arenas.items[index];
    pgmb_arena_reset(arena);
    pgmb_status status =
        pgmb_solver_cases(call->solver, &call->source, first, count, arena, cases, &err);
    if (status != PGMB_OK) {
        const char *cause = pgmb_arena_text(arena, err.message, strlen(err.message));
        fail_cases(status, cause ? cause : "out of memory", cases, answers, count);
        return;
    }

    pgmb_workspace workspace = call->solver->shared;
    workspace.answers = result->kept.items[index];
    workspace.scratch = result->scratch.items[worker];
    pgmb_case_block block = {cases, count, first, call->source.count, call->deadline};
    if (call->only_plans)
        plan_cases(call, &workspace, &block, arena, answers);
    else
        pgmb_solver_answer(call->solver, &workspace, &block, answers);
    result->kept.items[index] = workspace.answers;
    result->scratch.items[worker] = workspace.scratch;
    pgmb_progress_advance(&call->progress, count);
}

static bool have_arenas(pgmb_arenas *arenas, size_t wanted)
{
    while (arenas->count < wanted)
        if (!pgmb_array_push(arenas, (pgmb_arena){0}))
            return false;
    return true;
}

static pgmb_status summarize(const pgmb_result *result, pgmb_error *err)
{
    pgmb_status overall = PGMB_OK;
    for (size_t i = 0; i < result->answers.count; i++) {
        pgmb_status status = pgmb_result_status(result, i);
        if (status == PGMB_OK || status == overall)
            continue;
        const char *cause = pgmb_result_message(result, i);
        if (!*cause && status == PGMB_APPROXIMATE)
            cause = "the answer is not proven exact";
        overall = result->answers.count > 1 ? pgmb_fail(err, status, "case %zu: %s", i, cause)
                                            : pgmb_fail(err, status, "%s", cause);
        if (status != PGMB_APPROXIMATE)
            break;
    }
    return overall;
}

/* The result may outlive the solver and the model, so it borrows from neither. */
static bool describe_query(const pgmb_solver *solver, size_t n_cases, pgmb_result *result)
{
    result->model = solver->model;
    result->common = (pgmb_record){.run = {.n_cases = n_cases, .version = pgmb_version()}};
    return pgmb_record_set_solver(&result->common, solver, &result->arena);
}

static bool make_room(pgmb_result *result, size_t n_cases, size_t n_threads)
{
    size_t n_blocks = pgmb_divide_up(n_cases, PGMB_CASE_BLOCK);
    return pgmb_array_reserve(&result->answers, n_cases) &&
           pgmb_array_reserve(&result->cases, n_cases) && have_arenas(&result->kept, n_blocks) &&
           have_arenas(&result->case_arenas, n_blocks) && have_arenas(&result->scratch, n_threads);
}

pgmb_status pgmb_solver_call(pgmb_solver *solver, const pgmb_call *call, pgmb_result *result,
                             pgmb_error *err)
{
    PGMB_USE_OWN_FLOAT_MODE();
    pgmb_result_clear(result);
    size_t n_cases = call->rows ? call->rows->csv.n_rows : call->n_cases;
    query_call query = {solver,
                        call->only_plans,
                        {n_cases, .listed = call->cases, .likelihoods = call->likelihoods},
                        result,
                        .deadline = pgmb_deadline_within(&solver->limits)};
    query.deadline.cancelled = &query.cancelled;
    query.deadline.cancellation = call->monitor.cancellation;
    query.progress = (pgmb_progress){call->monitor, &query.cancelled, PTHREAD_MUTEX_INITIALIZER,
                                     .n_total = n_cases};
    if (call->rows)
        PGMB_TRY(
            pgmb_bind(&query.source.binding, &call->rows->csv, solver->model, &result->arena, err));
    PGMB_TRY(pgmb_check_target_column(solver, &query.source.binding, err));

    size_t n_threads = solver->request.n_threads;
    if (!make_room(result, n_cases, n_threads) || !describe_query(solver, n_cases, result))
        return pgmb_fail_memory(err);
    result->answers.count = n_cases;
    pgmb_parallel_for(pgmb_divide_up(n_cases, PGMB_CASE_BLOCK), n_threads, solve_block, &query);
    return summarize(result, err);
}

pgmb_status pgmb_solver_query(pgmb_solver *solver, const pgmb_evidence *cases, size_t n_cases,
                              pgmb_result *result, pgmb_error *err)
{
    return pgmb_solver_call(solver, &(pgmb_call){cases, .n_cases = n_cases}, result, err);
}
