#include "analysis/scoring.h"

#include "base/compare.h"
#include "infer/core/indexing.h"
#include "infer/reduce/soft_evidence.h"
#include "results/record.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct fixing {
    const pgmb_model *model;
    uint32_t *states; /* of each variable, or PGMB_NONE */
    pgmb_observation *observations;
    size_t count;
    bool has_conflict;
} fixing;

static pgmb_status fix(fixing *fixed, uint32_t variable, uint32_t state, pgmb_error *err)
{
    if (variable >= fixed->model->n_variables || state >= fixed->model->cardinalities[variable])
        return pgmb_fail(err, PGMB_ERROR, "the model has no variable %u with a state %u", variable,
                         state);
    if (fixed->states[variable] == PGMB_NONE) {
        fixed->states[variable] = state;
        fixed->observations[fixed->count++] = (pgmb_observation){variable, state};
    }
    fixed->has_conflict |= fixed->states[variable] != state;
    return PGMB_OK;
}

static pgmb_status fix_all(fixing *fixed, pgmb_evidence evidence, pgmb_indices variables,
                           pgmb_indices states, pgmb_error *err)
{
    for (uint32_t variable = 0; variable < fixed->model->n_variables; variable++)
        fixed->states[variable] = PGMB_NONE;
    for (size_t i = 0; i < evidence.count; i++)
        PGMB_TRY(
            fix(fixed, evidence.observations[i].variable, evidence.observations[i].state, err));
    for (size_t i = 0; i < states.count; i++) {
        uint32_t variable = i < variables.count ? variables.values[i] : (uint32_t)i;
        PGMB_TRY(fix(fixed, variable, states.values[i], err));
    }
    return PGMB_OK;
}

static pgmb_status sum_the_rest(const pgmb_solver *solver, pgmb_workspace *workspace,
                                const pgmb_scored *scored, const fixing *fixed, double *log_value,
                                pgmb_error *err)
{
    /* With nothing left to sum over, a pass over the tables is several times as fast. */
    if (fixed->count == solver->lowered.n_variables) {
        *log_value = pgmb_assignment_log_value(&solver->lowered, fixed->states) +
                     pgmb_log_likelihood_of(scored->given.likelihoods, fixed->states);
        return PGMB_OK;
    }
    pgmb_case narrowed = scored->given;
    narrowed.evidence.observations = fixed->observations;
    narrowed.evidence.count = fixed->count;
    pgmb_case_block block = {&narrowed, .count = 1, .n_total = 1, .deadline = scored->deadline};
    pgmb_answer answer;
    pgmb_solver_answer(solver, workspace, &block, &answer);
    /* Advice on other engines follows the cause, and is of no use here. */
    if (!pgmb_status_is_answer(answer.status))
        return pgmb_fail(err, answer.status, "%.*s", (int)strcspn(answer.message, ";"),
                         answer.message);
    *log_value = answer.status == PGMB_IMPOSSIBLE ? -INFINITY : answer.log_z.value;
    return PGMB_OK;
}

pgmb_status pgmb_score(const pgmb_solver *solver, pgmb_workspace *workspace,
                       const pgmb_scored *scored, double *log_value, pgmb_error *err)
{
    size_t room = (size_t)solver->model->n_variables + 1;
    fixing fixed = {.model = solver->model,
                    .states = calloc(room, sizeof *fixed.states),
                    .observations = calloc(room, sizeof *fixed.observations)};
    pgmb_status status;
    if (fixed.states && fixed.observations)
        status = fix_all(&fixed, scored->given.evidence, scored->variables, scored->states, err);
    else
        status = pgmb_fail_memory(err);
    *log_value = -INFINITY;
    if (status == PGMB_OK && !fixed.has_conflict)
        status = sum_the_rest(solver, workspace, scored, &fixed, log_value, err);
    free(fixed.states);
    free(fixed.observations);
    return status;
}

pgmb_indices pgmb_ascending_variables(pgmb_indices variables, size_t count, pgmb_arena *arena)
{
    uint32_t *sorted = pgmb_arena_alloc(arena, count + 1, sizeof *sorted);
    if (!sorted)
        return (pgmb_indices){0};
    for (size_t i = 0; i < count; i++)
        sorted[i] = i < variables.count ? variables.values[i] : (uint32_t)i;
    qsort(sorted, count, sizeof *sorted, pgmb_compare_indices);
    return (pgmb_indices){sorted, count};
}

bool pgmb_indices_equal(pgmb_indices a, pgmb_indices b)
{
    if (!a.values || !b.values || a.count != b.count)
        return a.count == 0 && b.count == 0;
    return memcmp(a.values, b.values, a.count * sizeof *a.values) == 0;
}
