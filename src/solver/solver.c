#include "solver/solver.h"

#include "base/option_name.h"
#include "formats/common/sidecar.h"
#include "infer/reduce/lowering.h"
#include "model/skeleton.h"
#include "solver/advice.h"
#include "solver/options.h"
#include "solver/words.h"

static pgmb_status set_query(pgmb_solver *solver, const pgmb_solver_options *options,
                             pgmb_error *err)
{
    pgmb_indices *query = &solver->request.query;
    if (options->query_names) {
        pgmb_status status =
            pgmb_parse_query(solver->model, options->query_names, &solver->arena, query, err);
        if (status != PGMB_OK)
            pgmb_error_format(err, NULL, 0, "%s: %s", pgmb_option_name("query_names"),
                              err->message);
        return status;
    }
    if (options->n_query == 0)
        return PGMB_OK;
    query->count = options->n_query;
    query->values = pgmb_arena_copy(&solver->arena, options->query, query->count, sizeof(uint32_t));
    if (!query->values)
        return pgmb_fail_memory(err);
    return pgmb_query_check(solver->model, *query, err);
}

static pgmb_status apply_options(pgmb_solver *solver, const pgmb_solver_options *options,
                                 pgmb_error *err)
{
    pgmb_request *request = &solver->request;
    PGMB_TRY(pgmb_request_of(options, request, err));
    PGMB_TRY(pgmb_parse_evidence(solver->model, options->observations, options->n_observations,
                                 &solver->arena, &solver->common_evidence, err));
    if (options->skeleton && options->skeleton->model != solver->model)
        return pgmb_fail(err, PGMB_ERROR, "the skeleton was made for another model");
    request->skeleton = options->skeleton;
    PGMB_TRY(set_query(solver, options, err));
    if (request->tasks & PGMB_TASK_GRAD)
        PGMB_TRY(pgmb_choose_samples(solver->model, options->samples, options->n_samples,
                                     &request->samples, err));
    return PGMB_OK;
}

pgmb_status pgmb_solver_open(pgmb_solver *solver, const char *name, const pgmb_model *model,
                             const pgmb_solver_options *options, pgmb_error *err)
{
    *solver = (pgmb_solver){.name = name, .model = model, .limits = options->limits};
    pgmb_status status = apply_options(solver, options, err);
    if (status != PGMB_OK) {
        pgmb_error_format(err, name, 0, "%s", err->message);
        return status;
    }
    return pgmb_lower(model, &solver->request, &solver->arena, &solver->lowered, err);
}

void pgmb_solver_close(pgmb_solver *solver)
{
    pgmb_arena_free(&solver->arena);
}

void pgmb_solver_answer(const pgmb_solver *solver, pgmb_workspace *workspace,
                        const pgmb_case_block *block, pgmb_answer *answers)
{
    pgmb_evidence evidence[PGMB_CASE_BLOCK];
    const char *faults[PGMB_CASE_BLOCK];
    for (size_t i = 0; i < block->count; i++) {
        evidence[i] = block->cases[i].evidence;
        faults[i] = block->cases[i].fault;
    }
    pgmb_request request = solver->request;
    request.first_case = block->first;
    request.n_cases = block->n_total;
    request.faults = faults;
    request.deadline = block->deadline;
    pgmb_infer(workspace, &solver->lowered, &request, evidence, block->count, answers);
    for (size_t i = 0; i < block->count; i++)
        pgmb_advise(&request, &answers[i], &workspace->answers);
}

void pgmb_solver_plan(const pgmb_solver *solver, pgmb_workspace *workspace,
                      const pgmb_case *planned, pgmb_deadline deadline, pgmb_answer *answer)
{
    *answer = (pgmb_answer){PGMB_ERROR, .message = planned->fault};
    if (planned->fault)
        return;
    pgmb_request request = solver->request;
    request.deadline = deadline;
    pgmb_predict(workspace, &solver->lowered, &request, planned->evidence, answer);
    /* No other engine plans, so only a limit is worth naming. */
    pgmb_advise(NULL, answer, &workspace->answers);
}
