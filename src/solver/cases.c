#include "solver/cases.h"

#include "base/option_name.h"
#include "model/likelihoods.h"
#include "model/names.h"
#include "solver/solver.h"

#include <string.h>

/* ---- Completing a case ---- */

/* Takes the target out of a case's own observations. */
static size_t withhold_truth(const pgmb_solver *solver, pgmb_observation *seen, size_t count,
                             pgmb_case *made)
{
    size_t n_left = 0;
    for (size_t i = 0; i < count; i++) {
        if (seen[i].variable == solver->target)
            made->truth = pgmb_real_of(seen[i].state);
        else
            seen[n_left++] = seen[i];
    }
    return n_left;
}

/* Adds the common evidence after `count` observations, which have room for it, and drops repeats.
 */
static pgmb_status set_observations(const pgmb_solver *solver, pgmb_observation *seen, size_t count,
                                    pgmb_case *made, pgmb_error *err)
{
    pgmb_evidence common = solver->common_evidence;
    for (size_t i = 0; i < common.count; i++)
        seen[count++] = common.observations[i];
    pgmb_status status = pgmb_evidence_tidy(solver->model, seen, &count, err);
    if (status != PGMB_OK && common.count > 0)
        return pgmb_fail(err, status, "with %s, %s", pgmb_option_name("observations"),
                         err->message);
    PGMB_TRY(status);
    if (solver->target != PGMB_NONE)
        count = withhold_truth(solver, seen, count, made);
    made->evidence = (pgmb_evidence){count > 0 ? seen : NULL, count};
    return PGMB_OK;
}

/* Copies a case's own likelihoods, and then the common ones, into the rows that a record has. */
static pgmb_status set_likelihoods(const pgmb_solver *solver, pgmb_likelihoods own,
                                   pgmb_arena *arena, pgmb_case *made, pgmb_error *err)
{
    pgmb_likelihoods common = solver->common_likelihoods;
    size_t count = own.count + common.count;
    if (count == 0)
        return PGMB_OK;
    pgmb_likelihood *items = pgmb_arena_alloc(arena, count, sizeof *items);
    size_t *offsets = pgmb_arena_alloc(arena, count + 1, sizeof *offsets);
    if (!items || !offsets)
        return pgmb_fail_memory(err);
    offsets[0] = 0;
    for (size_t i = 0; i < count; i++) {
        items[i] = i < own.count ? own.items[i] : common.items[i - own.count];
        offsets[i + 1] = offsets[i] + 1 + solver->model->cardinalities[items[i].variable];
        if (items[i].variable == solver->target)
            return pgmb_fail(err, PGMB_ERROR, "the truth of the target %s must be one state",
                             pgmb_variable_label(solver->model, solver->target).text);
    }

    double *values = pgmb_arena_alloc(arena, offsets[count], sizeof *values);
    if (!values)
        return pgmb_fail_memory(err);
    for (size_t i = 0; i < count; i++) {
        double *row = values + offsets[i];
        row[0] = items[i].variable;
        pgmb_copy_weights(solver->model, items[i], row + 1);
        items[i].weights = row + 1;
    }
    made->likelihoods = (pgmb_likelihoods){items, count};
    made->likelihood_rows = (pgmb_real_rows){values, offsets, count};
    return PGMB_OK;
}

static pgmb_observation *room_for(const pgmb_solver *solver, size_t count, pgmb_arena *arena)
{
    return pgmb_arena_alloc(arena, count + solver->common_evidence.count, sizeof(pgmb_observation));
}

/* ---- Sources ---- */

static pgmb_status keep_cells(const pgmb_csv *csv, const char *const *names,
                              const pgmb_csv_row *row, pgmb_arena *arena, pgmb_case *made,
                              pgmb_error *err)
{
    const char **pairs = (const char **)pgmb_arena_alloc(arena, csv->n_kept, 2 * sizeof *pairs);
    if (!pairs)
        return pgmb_fail_memory(err);
    made->kept_columns = pairs;
    const char *text = pgmb_row_cells(row);
    for (size_t i = 0; made->n_kept_columns < csv->n_kept; i++) {
        if (csv->columns[i].is_kept) {
            *pairs++ = names[made->n_kept_columns];
            *pairs++ = i < row->n_cells ? pgmb_cell_unguarded(text) : "";
            made->n_kept_columns++;
        }
        text += i < row->n_cells ? strlen(text) + 1 : 0;
    }
    return PGMB_OK;
}

/* `found` has its arena and its room for likelihoods, which one row after another uses. */
static pgmb_status case_of_row(const pgmb_solver *solver, const pgmb_binding *binding,
                               const pgmb_csv_row *row, pgmb_row_evidence found, pgmb_case *made,
                               pgmb_error *err)
{
    found.observations = room_for(solver, binding->n_variables, found.arena);
    if (!found.observations)
        return pgmb_fail_memory(err);
    pgmb_status status = pgmb_read_row(binding, row, &found, err);
    made->id = found.id;
    PGMB_TRY(status);
    pgmb_likelihoods likelihoods = {found.likelihoods, found.n_likelihoods};
    if (set_observations(solver, found.observations, found.n_observations, made, err) != PGMB_OK ||
        set_likelihoods(solver, likelihoods, found.arena, made, err) != PGMB_OK)
        return pgmb_fail_at(err, binding->csv->name, row->line, "%s", err->message);
    return PGMB_OK;
}

static pgmb_status listed_case(const pgmb_solver *solver, const pgmb_case_source *source,
                               size_t index, pgmb_arena *arena, pgmb_case *made, pgmb_error *err)
{
    if (source->faults && source->faults[index])
        return pgmb_fail(err, PGMB_ERROR, "%s", source->faults[index]);
    pgmb_evidence own = source->listed ? source->listed[index] : (pgmb_evidence){0};
    pgmb_likelihoods likelihoods = pgmb_likelihoods_at(source->likelihoods, index);
    pgmb_observation *seen = room_for(solver, own.count, arena);
    if (!seen)
        return pgmb_fail_memory(err);
    if (own.count > 0)
        memcpy(seen, own.observations, own.count * sizeof *seen);
    if (set_observations(solver, seen, own.count, made, err) != PGMB_OK ||
        pgmb_likelihoods_check(solver->model, likelihoods, err) != PGMB_OK ||
        set_likelihoods(solver, likelihoods, arena, made, err) != PGMB_OK)
        return pgmb_fail_at(err, solver->name, 0, "%s", err->message);
    return PGMB_OK;
}

pgmb_status pgmb_solver_cases(const pgmb_solver *solver, const pgmb_case_source *source,
                              size_t first, size_t count, pgmb_arena *arena, pgmb_case *cases,
                              pgmb_error *err)
{
    const pgmb_csv_row *row = NULL;
    pgmb_row_evidence found = {.arena = arena};
    const char *const *kept_names = NULL;
    const pgmb_csv *csv = source->binding.csv;
    if (csv) {
        PGMB_TRY(pgmb_csv_rows(csv, first, count, arena, &row, err));
        found.likelihoods =
            pgmb_arena_alloc(arena, source->binding.n_variables, sizeof *found.likelihoods);
        /* The cases may outlive their CSV file. */
        kept_names = pgmb_arena_texts(arena, csv->kept_names, csv->n_kept, 1);
        if (!found.likelihoods || !kept_names)
            return pgmb_fail_memory(err);
    }
    for (size_t i = 0; i < count; i++) {
        pgmb_case *made = &cases[i];
        *made = (pgmb_case){0};
        if (row && csv->n_kept > 0)
            PGMB_TRY(keep_cells(csv, kept_names, row, arena, made, err));
        pgmb_status status = row ? case_of_row(solver, &source->binding, row, found, made, err)
                                 : listed_case(solver, source, first + i, arena, made, err);
        if (status != PGMB_OK) {
            made->evidence = (pgmb_evidence){0};
            made->fault = pgmb_arena_text(arena, err->message, strlen(err->message));
            if (!made->fault)
                return pgmb_fail_memory(err);
        }
        row = row ? pgmb_row_next(row) : NULL;
    }
    return PGMB_OK;
}

/* ---- Columns ---- */

pgmb_status pgmb_check_target_column(const pgmb_solver *solver, const pgmb_binding *binding,
                                     pgmb_error *err)
{
    if (!binding->csv || solver->target == PGMB_NONE || pgmb_has_column(binding, solver->target))
        return PGMB_OK;
    return pgmb_fail_at(err, binding->csv->name, binding->csv->header_line,
                        "no column holds the truth of the target %s; for predictions alone, add an "
                        "empty one",
                        pgmb_variable_label(solver->model, solver->target).text);
}

bool pgmb_name_observed_query(const pgmb_solver *solver, const pgmb_binding *binding,
                              pgmb_error *note)
{
    pgmb_indices query = solver->request.query;
    for (size_t i = 0; binding->csv && i < query.count; i++) {
        uint32_t variable = query.values[i];
        if (variable == solver->target || !pgmb_has_column(binding, variable))
            continue;
        pgmb_error_format(note, binding->csv->name, 0,
                          "%s is queried, but its column is evidence, which gives the answer away; "
                          "to predict it and score that, use %s",
                          pgmb_variable_label(solver->model, variable).text,
                          pgmb_option_name("target"));
        return true;
    }
    return false;
}
