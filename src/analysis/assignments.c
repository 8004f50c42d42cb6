#include "analysis/assignments.h"

#include "analysis/scoring.h"
#include "base/error.h"

#include <math.h>
#include <stdlib.h>

typedef struct assignment {
    pgmb_indices variables; /* none for 0, 1, 2... */
    pgmb_indices states;
    pgmb_real log_value;
    bool has_bare_states; /* of a .MMAP file, which may go by the query or by ascending variable */
} assignment;

typedef struct scorer {
    pgmb_model_finder *finder;
    const pgmb_record *context; /* gives the model, the evidence and the query */
    const assignment *stated;   /* the context's own, with its value; or NULL */
    pgmb_arena arena;
    const char *order;
} scorer;

static assignment assignment_of(const pgmb_case_answer *side, pgmb_objective objective)
{
    const pgmb_answer *answer = &side->record->answer;
    if (objective == PGMB_OBJECTIVE_MAP)
        return (assignment){.states = answer->map_assignment, .log_value = answer->map_log_value};
    pgmb_indices query = side->record->query;
    return (assignment){query, answer->mmap_assignment, answer->mmap_log_value,
                        side->is_from_files && query.count == 0};
}

static bool are_same(const assignment *a, const assignment *b)
{
    return pgmb_indices_equal(a->variables, b->variables) &&
           pgmb_indices_equal(a->states, b->states);
}

static pgmb_status check_variables(scorer *scoring, const assignment *ours,
                                   const assignment *theirs, pgmb_error *err)
{
    size_t count = ours->states.count;
    if (!ours->states.values || !theirs->states.values)
        return PGMB_OK;
    bool are_alike = count == theirs->states.count;
    if (are_alike && !pgmb_indices_equal(ours->variables, theirs->variables)) {
        pgmb_indices a = pgmb_ascending_variables(ours->variables, count, &scoring->arena);
        pgmb_indices b = pgmb_ascending_variables(theirs->variables, count, &scoring->arena);
        if (!a.values || !b.values)
            return pgmb_fail_memory(err);
        are_alike = pgmb_indices_equal(a, b);
    }
    if (are_alike)
        return PGMB_OK;
    return pgmb_fail(err, PGMB_ERROR,
                     "it is over other variables in the reference: %zu, and %zu here",
                     theirs->states.count, count);
}

/* The stated assignment is scored too, which shows whether this is the model that was solved. */
static pgmb_status score(const scorer *scoring, assignment *unknown, pgmb_error *err)
{
    const assignment *stated = scoring->stated;
    if (stated && are_same(stated, unknown)) {
        unknown->log_value = stated->log_value;
        return PGMB_OK;
    }
    if (stated && stated->states.values) {
        double again;
        PGMB_TRY(pgmb_model_finder_value(scoring->finder, scoring->context, stated->variables,
                                         stated->states, &again, err));
        if (fabs(again - stated->log_value.value) > 2 * pgmb_slack((pgmb_real){0}, again, 0))
            return pgmb_fail(err, PGMB_ERROR, "%s is not the model that gave these results",
                             scoring->finder->loaded_path);
    }
    unknown->log_value.present = true;
    return pgmb_model_finder_value(scoring->finder, scoring->context, unknown->variables,
                                   unknown->states, &unknown->log_value.value, err);
}

/* Solvers differ on whether bare states follow the query or, as Merlin's do, the variables. Takes
 * the order that gives them the higher value, and names it. */
static pgmb_status score_either_order(scorer *scoring, assignment *unknown, pgmb_error *err)
{
    assignment ascending = {.states = unknown->states};
    ascending.variables =
        pgmb_ascending_variables(unknown->variables, unknown->variables.count, &scoring->arena);
    if (!ascending.variables.values)
        return pgmb_fail_memory(err);
    pgmb_status status = score(scoring, unknown, err);
    if (pgmb_indices_equal(ascending.variables, unknown->variables))
        return status;
    scoring->order = "the query's order";
    pgmb_error ignored;
    double value = unknown->log_value.value;
    if (score(scoring, &ascending, &ignored) != PGMB_OK ||
        (status == PGMB_OK &&
         ascending.log_value.value <= value + pgmb_slack((pgmb_real){0}, value, 0)))
        return status;
    unknown->log_value = ascending.log_value;
    scoring->order = "ascending order of variable";
    return PGMB_OK;
}

static pgmb_status find_values(scorer *scoring, assignment *sides, pgmb_error *err)
{
    for (size_t i = 0; i < 2; i++) {
        pgmb_indices named = sides[1 - i].variables;
        pgmb_indices query = scoring->context->query;
        if (sides[i].has_bare_states)
            sides[i].variables = query.count > 0 ? query : named;
    }
    PGMB_TRY(check_variables(scoring, &sides[0], &sides[1], err));
    for (size_t i = 0; i < 2; i++) {
        if (!sides[i].log_value.present)
            PGMB_TRY(sides[i].has_bare_states ? score_either_order(scoring, &sides[i], err)
                                              : score(scoring, &sides[i], err));
    }
    return PGMB_OK;
}

/* A record that has an assignment without a value has already found that it cannot be scored. */
static bool is_comparable(const pgmb_case_answer *side, const assignment *given)
{
    return side->is_from_files ? given->states.values != NULL : given->log_value.present;
}

pgmb_status pgmb_value_assignments(pgmb_objective objective, const pgmb_case_answer *ours,
                                   const pgmb_case_answer *theirs, pgmb_model_finder *finder,
                                   pgmb_assignment_values *values, pgmb_error *err)
{
    assignment sides[] = {assignment_of(ours, objective), assignment_of(theirs, objective)};
    *values = (pgmb_assignment_values){.are_comparable = is_comparable(ours, &sides[0]) &&
                                                         is_comparable(theirs, &sides[1])};
    bool has_only_files = ours->is_from_files && theirs->is_from_files;
    if (!values->are_comparable || (has_only_files && are_same(&sides[0], &sides[1])))
        return PGMB_OK;

    scorer scoring = {.finder = finder};
    pgmb_status status = PGMB_OK;
    if (has_only_files) {
        status =
            pgmb_model_finder_describe(finder, ours->name, ours->case_index, &scoring.context, err);
    } else {
        scoring.context = ours->is_from_files ? theirs->record : ours->record;
        scoring.stated = &sides[ours->is_from_files];
    }
    if (status == PGMB_OK)
        status = find_values(&scoring, sides, err);
    pgmb_arena_free(&scoring.arena);
    if (status != PGMB_OK)
        return pgmb_fail(err, status, "cannot compare %s: %s", pgmb_objective_name(objective),
                         err->message);
    *values = (pgmb_assignment_values){true, sides[0].log_value, sides[1].log_value, scoring.order};
    return PGMB_OK;
}
