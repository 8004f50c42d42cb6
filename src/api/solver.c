/* The public way to query a model. */
#include "api/result.h"
#include "api/setup.h"
#include "base/error.h"
#include "base/float_mode.h"
#include "base/parallel.h"
#include "formats/common/sidecar.h"
#include "infer/reduce/lowering.h"

#include <stdlib.h>
#include <string.h>

enum {
    ALL_TASKS = 2 * PGMB_TASK_SAMPLE - 1
};

struct pgmb_solver {
    pgmb_model model; /* lowered, into the arena */
    pgmb_arena arena;
    pgmb_request request;
    pgmb_limits limits;
    pgmb_workspace shared; /* only its budget and plans are used */
    uint32_t query[];
};

static pgmb_status make_request(const pgmb_model *model, const pgmb_solver_options *options,
                                pgmb_request *request, pgmb_error *err)
{
    if (options->tasks > ALL_TASKS || !pgmb_engine_spec_of(options->engine) ||
        !pgmb_engine_spec_of(options->fallback))
        return pgmb_fail(err, PGMB_ERROR, "unknown task or engine");
    if (!(options->damping >= 0 && options->damping < 1))
        return pgmb_fail(err, PGMB_ERROR, "damping must be at least 0, and below 1");
    PGMB_TRY(pgmb_query_check(model, (pgmb_indices){options->query, options->n_query}, err));
    PGMB_TRY(pgmb_request_within(&options->limits, request, err));
    if (options->tasks & PGMB_TASK_GRAD)
        PGMB_TRY(pgmb_choose_samples(model, options->samples, options->n_samples, &request->samples,
                                     err));
    if (options->tasks)
        request->tasks = options->tasks;
    request->damping = options->damping;
    request->engine = options->engine;
    request->fallback = options->fallback;
    request->sample_count = PGMB_MAX(options->n_draws, 1);
    request->seed = options->seed;
    request->ibound = options->ibound;
    request->max_iterations = options->max_iterations;
    return PGMB_OK;
}

pgmb_status pgmb_solver_new(const pgmb_model *model, const pgmb_solver_options *options,
                            pgmb_solver **solver, pgmb_error *err)
{
    PGMB_USE_OWN_FLOAT_MODE();
    static const pgmb_solver_options defaults;
    options = options ? options : &defaults;
    *solver = NULL;
    pgmb_request request;
    PGMB_TRY(make_request(model, options, &request, err));

    size_t query_bytes = options->n_query * sizeof *options->query;
    pgmb_solver *fresh = malloc(sizeof *fresh + query_bytes);
    if (!fresh)
        return pgmb_fail_memory(err);
    *fresh = (pgmb_solver){.request = request, .limits = options->limits};
    if (options->n_query > 0)
        fresh->request.query =
            (pgmb_indices){memcpy(fresh->query, options->query, query_bytes), options->n_query};
    pgmb_status status = pgmb_lower(model, &fresh->arena, &fresh->model, err);
    if (status == PGMB_OK)
        status = pgmb_workspace_open(&fresh->shared, request.memory_bytes, err);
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
    pgmb_arena_free(&solver->arena);
    free(solver);
}

typedef struct query_call {
    const pgmb_solver *solver;
    const pgmb_evidence *cases; /* or NULL */
    pgmb_result *result;
    pgmb_deadline deadline;
} query_call;

/* The engine is told which cases are bad, and gets an empty one in the place of each. */
static void screen_cases(const query_call *call, size_t first, size_t count, pgmb_arena *arena,
                         const char **faults)
{
    for (size_t i = 0; i < count; i++) {
        pgmb_error err;
        pgmb_evidence *evidence = &call->result->cases.items[first + i];
        *evidence = call->cases ? call->cases[first + i] : (pgmb_evidence){0};
        faults[i] = NULL;
        if (pgmb_evidence_check(&call->solver->model, *evidence, &err) == PGMB_OK)
            continue;
        const char *cause = pgmb_arena_text(arena, err.message, strlen(err.message));
        faults[i] = cause ? cause : "out of memory";
        *evidence = (pgmb_evidence){0};
    }
}

static void solve_block(void *context, size_t block, size_t worker)
{
    const query_call *call = context;
    const pgmb_solver *solver = call->solver;
    pgmb_result *result = call->result;
    size_t first = block * PGMB_CASE_BLOCK;
    size_t count = PGMB_MIN(result->answers.count - first, PGMB_CASE_BLOCK);

    pgmb_request request = solver->request;
    request.first_case = first;
    request.deadline = call->deadline;
    pgmb_workspace workspace = solver->shared;
    workspace.answers = result->kept.items[block];
    workspace.scratch = result->scratch.items[worker];

    const char *faults[PGMB_CASE_BLOCK];
    pgmb_arena causes = {0};
    screen_cases(call, first, count, &causes, faults);
    request.faults = faults;
    request.n_cases = result->answers.count;
    pgmb_infer(&workspace, &solver->model, &request, result->cases.items + first, count,
               result->answers.items + first);
    pgmb_arena_free(&causes);
    result->kept.items[block] = workspace.answers;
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
        !have_arenas(&result->scratch, n_threads))
        return pgmb_fail_memory(err);
    result->answers.count = n_cases;

    query_call call = {solver, cases, result, pgmb_deadline_within(&solver->limits)};
    pgmb_parallel_for(n_blocks, n_threads, solve_block, &call);
    return summarize(result, err);
}
