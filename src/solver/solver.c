#include "solver/solver.h"

#include "base/option_name.h"
#include "formats/common/sidecar.h"
#include "infer/reduce/lowering.h"
#include "model/conditional.h"
#include "model/names.h"
#include "model/skeleton.h"
#include "solver/advice.h"
#include "solver/intervention.h"
#include "solver/options.h"
#include "solver/words.h"

#include <string.h>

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

static pgmb_status set_common_evidence(pgmb_solver *solver, const pgmb_solver_options *options,
                                       pgmb_error *err)
{
    pgmb_typed_evidence typed;
    PGMB_TRY(pgmb_parse_evidence(solver->model, "observations", options->observations,
                                 options->n_observations, &solver->arena, &typed, err));
    solver->common_evidence = typed.observed;
    solver->common_likelihoods = typed.likelihoods;
    return PGMB_OK;
}

static pgmb_status set_interventions(pgmb_solver *solver, const pgmb_solver_options *options,
                                     pgmb_error *err)
{
    const char *option = pgmb_option_name("interventions");
    if (options->n_interventions == 0)
        return PGMB_OK;
    if (pgmb_check_bayesian(solver->model, err) != PGMB_OK)
        return pgmb_fail(err, PGMB_ERROR, "%s needs a Bayesian network, but %s", option,
                         err->message);
    pgmb_typed_evidence typed;
    PGMB_TRY(pgmb_parse_evidence(solver->model, "interventions", options->interventions,
                                 options->n_interventions, &solver->arena, &typed, err));
    if (typed.likelihoods.count > 0)
        return pgmb_fail(
            err, PGMB_ERROR, "%s must set variable %s to one state", option,
            pgmb_variable_label(solver->model, typed.likelihoods.items->variable).text);
    pgmb_evidence *set = &solver->interventions;
    *set = typed.observed;
    if (pgmb_evidence_tidy(solver->model, (pgmb_observation *)set->observations, &set->count, err))
        return pgmb_fail(err, PGMB_ERROR, "%s: %s", option, err->message);
    return PGMB_OK;
}

static bool is_known_to_every_case(const pgmb_solver *solver, uint32_t variable)
{
    bool is_known = false;
    for (size_t i = 0; i < solver->common_evidence.count; i++)
        is_known |= solver->common_evidence.observations[i].variable == variable;
    for (size_t i = 0; i < solver->common_likelihoods.count; i++)
        is_known |= solver->common_likelihoods.items[i].variable == variable;
    for (size_t i = 0; i < solver->interventions.count; i++)
        is_known |= solver->interventions.observations[i].variable == variable;
    return is_known;
}

/* The target joins the end of the query, unless that has it already. */
static pgmb_status set_target(pgmb_solver *solver, const char *name, pgmb_error *err)
{
    const char *option = pgmb_option_name("target");
    if (pgmb_resolve_variable(solver->model, name, strlen(name), &solver->target, err) != PGMB_OK)
        return pgmb_fail(err, PGMB_ERROR, "%s: %s", option, err->message);
    if (is_known_to_every_case(solver, solver->target))
        return pgmb_fail(err, PGMB_ERROR, "%s %s: %s or %s gives it away", option, name,
                         pgmb_option_name("observations"), pgmb_option_name("interventions"));

    pgmb_indices *query = &solver->request.query;
    while (solver->target_row < query->count && query->values[solver->target_row] != solver->target)
        solver->target_row++;
    if (solver->target_row < query->count)
        return PGMB_OK;
    uint32_t *longer = pgmb_arena_alloc(&solver->arena, query->count + 1, sizeof *longer);
    if (!longer)
        return pgmb_fail_memory(err);
    for (size_t i = 0; i <= query->count; i++)
        longer[i] = i < query->count ? query->values[i] : solver->target;
    *query = (pgmb_indices){longer, query->count + 1};
    return PGMB_OK;
}

static pgmb_status apply_options(pgmb_solver *solver, const pgmb_solver_options *options,
                                 pgmb_error *err)
{
    pgmb_request *request = &solver->request;
    PGMB_TRY(pgmb_request_of(options, request, err));
    PGMB_TRY(set_common_evidence(solver, options, err));
    PGMB_TRY(set_interventions(solver, options, err));
    if (options->skeleton && options->skeleton->model != solver->model)
        return pgmb_fail(err, PGMB_ERROR, "the skeleton was made for another model");
    request->skeleton = options->skeleton;
    PGMB_TRY(set_query(solver, options, err));
    if (options->target)
        PGMB_TRY(set_target(solver, options->target, err));
    if (request->tasks & PGMB_TASK_GRAD)
        PGMB_TRY(pgmb_choose_samples(solver->model, options->samples, options->n_samples,
                                     &request->samples, err));
    return PGMB_OK;
}

pgmb_status pgmb_solver_open(pgmb_solver *solver, const char *name, const pgmb_model *model,
                             const pgmb_solver_options *options, pgmb_error *err)
{
    *solver =
        (pgmb_solver){.name = name, .model = model, .limits = options->limits, .target = PGMB_NONE};
    pgmb_status status = apply_options(solver, options, err);
    if (status != PGMB_OK) {
        pgmb_error_format(err, name, 0, "%s", err->message);
        return status;
    }
    pgmb_error ignored;
    solver->is_bayesian =
        pgmb_is_all_conditional(model) && pgmb_check_bayesian(model, &ignored) == PGMB_OK;
    pgmb_model view = *model;
    if (solver->interventions.count > 0)
        PGMB_TRY(pgmb_intervene(&view, solver->interventions, &solver->arena, err));
    return pgmb_lower(&view, &solver->request, &solver->arena, &solver->lowered, err);
}

void pgmb_solver_close(pgmb_solver *solver)
{
    pgmb_arena_free(&solver->arena);
}

/* Predicts the target's most probable state, or the first of several that tie. */
static void predict_target(const pgmb_solver *solver, pgmb_answer *answer)
{
    pgmb_real_rows rows = answer->marginals;
    if (solver->target == PGMB_NONE || solver->target_row >= rows.n_rows)
        return;
    const double *marginal = rows.values + rows.offsets[solver->target_row];
    uint32_t best = 0;
    for (uint32_t s = 1; s < solver->model->cardinalities[solver->target]; s++)
        best = marginal[s] > marginal[best] ? s : best;
    answer->prediction = pgmb_real_of(best);
}

void pgmb_solver_answer(const pgmb_solver *solver, pgmb_workspace *workspace,
                        const pgmb_case_block *block, pgmb_answer *answers)
{
    pgmb_evidence evidence[PGMB_CASE_BLOCK];
    pgmb_likelihoods likelihoods[PGMB_CASE_BLOCK];
    const char *faults[PGMB_CASE_BLOCK];
    for (size_t i = 0; i < block->count; i++) {
        evidence[i] = block->cases[i].evidence;
        likelihoods[i] = block->cases[i].likelihoods;
        faults[i] = block->cases[i].fault;
    }
    pgmb_request request = solver->request;
    request.first_case = block->first;
    request.n_cases = block->n_total;
    request.faults = faults;
    request.likelihoods = likelihoods;
    request.deadline = block->deadline;
    pgmb_infer(workspace, &solver->lowered, &request, evidence, block->count, answers);
    for (size_t i = 0; i < block->count; i++) {
        pgmb_advise(&request, &answers[i], &workspace->answers);
        answers[i].truth = block->cases[i].truth;
        predict_target(solver, &answers[i]);
    }
}

void pgmb_solver_plan(const pgmb_solver *solver, pgmb_workspace *workspace,
                      const pgmb_case *planned, pgmb_deadline deadline, pgmb_answer *answer)
{
    *answer = (pgmb_answer){PGMB_ERROR, .message = planned->fault};
    if (planned->fault)
        return;
    pgmb_request request = solver->request;
    request.deadline = deadline;
    request.likelihoods = &planned->likelihoods;
    pgmb_predict(workspace, &solver->lowered, &request, planned->evidence, answer);
    /* No other engine plans, so only a limit is worth naming. */
    pgmb_advise(NULL, answer, &workspace->answers);
}
