#include "results/record.h"

#include "base/array.h"
#include "io/path.h"
#include "model/limits.h"
#include "model/model.h"
#include "solver/solver.h"

#include <stdio.h>
#include <string.h>

static const char *state_name(const pgmb_model *model, uint32_t variable, uint32_t state,
                              pgmb_arena *arena)
{
    if (model->state_names[variable])
        return model->state_names[variable][state];
    char digits[sizeof "4294967295"];
    return pgmb_arena_text(arena, digits, (size_t)snprintf(digits, sizeof digits, "%u", state));
}

static bool set_state_names(pgmb_record *record, const pgmb_model *model, pgmb_arena *arena)
{
    size_t *offsets = pgmb_arena_alloc(arena, (size_t)model->n_variables + 1, sizeof *offsets);
    if (!offsets)
        return false;
    offsets[0] = 0;
    for (uint32_t v = 0; v < model->n_variables; v++)
        offsets[v + 1] = offsets[v] + model->cardinalities[v];

    const char **names = pgmb_arena_alloc(arena, offsets[model->n_variables], sizeof *names);
    if (!names)
        return false;
    for (uint32_t v = 0; v < model->n_variables; v++) {
        for (uint32_t state = 0; state < model->cardinalities[v]; state++) {
            names[offsets[v] + state] = state_name(model, v, state, arena);
            if (!names[offsets[v] + state])
                return false;
        }
    }
    record->state_names = (pgmb_text_rows){names, offsets, model->n_variables};
    return true;
}

static bool set_joint_shape(pgmb_record *record, const pgmb_model *model, pgmb_arena *arena)
{
    pgmb_indices query = record->query;
    size_t count = query.count > 0 ? query.count : model->n_variables;
    uint32_t *shape = pgmb_arena_alloc(arena, count, sizeof *shape);
    if (!shape)
        return false;
    for (size_t i = 0; i < count; i++)
        shape[i] = model->cardinalities[query.count > 0 ? query.values[i] : i];
    record->joint_shape = (pgmb_indices){shape, count};
    return true;
}

bool pgmb_record_set_solver(pgmb_record *record, const pgmb_solver *solver, pgmb_arena *arena)
{
    pgmb_indices query = solver->request.query;
    pgmb_evidence set = solver->interventions;
    const uint32_t *variables =
        pgmb_arena_copy(arena, query.values, query.count, sizeof *variables);
    const pgmb_observation *states =
        pgmb_arena_copy(arena, set.observations, set.count, sizeof *states);
    if (!variables || !states)
        return false;
    record->n_variables = solver->model->n_variables;
    record->n_factors = solver->model->n_factors;
    record->query = (pgmb_indices){query.count > 0 ? variables : NULL, query.count};
    record->interventions = (pgmb_evidence){set.count > 0 ? states : NULL, set.count};
    if (solver->target != PGMB_NONE)
        record->target = pgmb_real_of(solver->target);
    if (solver->is_bayesian)
        record->run.is_bayesian = pgmb_real_of(1);
    return !(solver->request.tasks & PGMB_JOINT_TASKS) ||
           set_joint_shape(record, solver->model, arena);
}

bool pgmb_record_set_model(pgmb_record *record, const pgmb_model *model, pgmb_arena *arena)
{
    record->graph = model;
    if (model->variable_names)
        record->variable_names = (pgmb_texts){model->variable_names, model->n_variables};
    return !model->state_names || set_state_names(record, model, arena);
}

void pgmb_record_set_case(pgmb_record *record, const pgmb_case *given)
{
    record->id = given->id;
    record->evidence = given->evidence;
    record->likelihoods = given->likelihood_rows;
    record->kept_columns = (pgmb_texts){given->kept_columns, given->n_kept_columns};
}

void pgmb_record_share_names(pgmb_record *record, const pgmb_record *other)
{
    record->variable_names = other ? other->variable_names : (pgmb_texts){0};
    record->state_names = other ? other->state_names : (pgmb_text_rows){0};
}

const char *pgmb_record_path(const pgmb_record *record)
{
    return record->run.path ? record->run.path : pgmb_path_base(record->model);
}

bool pgmb_record_continues(const pgmb_record *record, const char *last_path)
{
    return record->case_index > 0 && strcmp(pgmb_record_path(record), last_path) == 0;
}

const char *pgmb_status_name(pgmb_status status)
{
    static const char *const names[] = {
        [PGMB_OK] = "ok",
        [PGMB_APPROXIMATE] = "approximate",
        [PGMB_IMPOSSIBLE] = "impossible",
        [PGMB_TOO_LARGE] = "too_large",
        [PGMB_TIMEOUT] = "timeout",
        [PGMB_ERROR] = "error",
    };
    return names[PGMB_MIN(status, PGMB_ERROR)];
}

bool pgmb_status_is_answer(pgmb_status status)
{
    return status == PGMB_OK || status == PGMB_APPROXIMATE || status == PGMB_IMPOSSIBLE;
}

/* A true width of 0 takes no more work than the model has entries, and memory for any work.
 * Otherwise a search answered. */
bool pgmb_answer_has_width(const pgmb_answer *answer)
{
    const pgmb_effort *effort = &answer->effort;
    bool is_searched =
        effort->work > PGMB_MAX_STORED_ENTRIES || (effort->work > 0 && effort->memory_bytes == 0);
    return effort->width > 0 ||
           (answer->status == PGMB_OK && effort->engine == PGMB_ENGINE_EXACT && !is_searched);
}
