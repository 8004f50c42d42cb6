/* The public way to query a model. */
#include "solver/solver.h"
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
    pgmb_case_source source;
    pgmb_result *result;
    pgmb_deadline deadline;
} query_call;

static void solve_block(void *context, size_t index, size_t worker)
{
    const query_call *call = context;
    pgmb_result *result = call->result;
    size_t first = index * PGMB_CASE_BLOCK;
    size_t count = PGMB_MIN(call->source.count - first, PGMB_CASE_BLOCK);
    pgmb_case *cases = result->cases.items + first;
    pgmb_answer *answers = result->answers.items + first;

    pgmb_error err;
    pgmb_arena *arena = &result->case_arenas.items[index];
    pgmb_arena_reset(arena);
    if (pgmb_solver_cases(call->solver, &call->source, first, count, arena, cases, &err)) {
        for (size_t i = 0; i < count; i++) {
            cases[i] = (pgmb_case){0};
            answers[i] = (pgmb_answer){PGMB_NO_MEMORY, .message = "out of memory"};
        }
        return;
    }
    pgmb_workspace workspace = call->solver->shared;
    workspace.answers = result->kept.items[index];
    workspace.scratch = result->scratch.items[worker];
    pgmb_case_block block = {cases, count, first, call->source.count, call->deadline};
    pgmb_solver_answer(call->solver, &workspace, &block, answers);
    result->kept.items[index] = workspace.answers;
    result->scratch.items[worker] = workspace.scratch;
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

pgmb_status pgmb_solver_query(pgmb_solver *solver, const pgmb_evidence *cases, size_t n_cases,
                              pgmb_result *result, pgmb_error *err)
{
    PGMB_USE_OWN_FLOAT_MODE();
    size_t n_blocks = (n_cases + PGMB_CASE_BLOCK - 1) / PGMB_CASE_BLOCK;
    size_t n_threads = solver->request.n_threads;
    result->answers.count = 0;
    if (!pgmb_array_reserve(&result->answers, n_cases) ||
        !pgmb_array_reserve(&result->cases, n_cases) || !have_arenas(&result->kept, n_blocks) ||
        !have_arenas(&result->case_arenas, n_blocks) || !have_arenas(&result->scratch, n_threads))
        return pgmb_fail_memory(err);
    result->answers.count = n_cases;

    query_call call = {
        solver, {n_cases, .listed = cases}, result, pgmb_deadline_within(&solver->limits)};
    pgmb_parallel_for(n_blocks, n_threads, solve_block, &call);
    return summarize(result, err);
}
