#include "solver/cases.h"

#include "base/option_name.h"
#include "solver/solver.h"

#include <string.h>

/* Adds the common evidence after `count` observations, which have room for it, and drops repeats.
 */
static pgmb_status complete(const pgmb_solver *solver, pgmb_observation *seen, size_t count,
                            pgmb_case *made, pgmb_error *err)
{
    pgmb_evidence common = solver->common_evidence;
    for (size_t i = 0; i < common.count; i++)
        seen[count++] = common.observations[i];
    pgmb_status status = pgmb_evidence_tidy(solver->model, seen, &count, err);
    if (status != PGMB_OK && common.count > 0)
        return pgmb_fail(err, status, "with %s, %s", pgmb_option_name("observations"),
                         err->message);
    made->evidence = (pgmb_evidence){count > 0 ? seen : NULL, count};
    return status;
}

static pgmb_observation *room_for(const pgmb_solver *solver, size_t count, pgmb_arena *arena)
{
    return pgmb_arena_alloc(arena, count + solver->common_evidence.count, sizeof(pgmb_observation));
}

static pgmb_status case_of_row(const pgmb_solver *solver, const pgmb_binding *binding,
                               const pgmb_csv_row *row, pgmb_arena *arena, pgmb_case *made,
                               pgmb_error *err)
{
    pgmb_observation *seen = room_for(solver, binding->n_variables, arena);
    if (!seen)
        return pgmb_fail_memory(err);
    size_t count = 0;
    PGMB_TRY(pgmb_read_row(binding, row, seen, &count, &made->id, err));
    if (complete(solver, seen, count, made, err) != PGMB_OK)
        return pgmb_fail_at(err, binding->csv->name, row->line, "%s", err->message);
    return PGMB_OK;
}

static pgmb_status listed_case(const pgmb_solver *solver, const pgmb_case_source *source,
                               size_t index, pgmb_arena *arena, pgmb_case *made, pgmb_error *err)
{
    if (source->faults && source->faults[index])
        return pgmb_fail(err, PGMB_ERROR, "%s", source->faults[index]);
    pgmb_evidence own = source->listed ? source->listed[index] : (pgmb_evidence){0};
    pgmb_observation *seen = room_for(solver, own.count, arena);
    if (!seen)
        return pgmb_fail_memory(err);
    if (own.count > 0)
        memcpy(seen, own.observations, own.count * sizeof *seen);
    if (complete(solver, seen, own.count, made, err) != PGMB_OK)
        return pgmb_fail_at(err, solver->name, 0, "%s", err->message);
    return PGMB_OK;
}

pgmb_status pgmb_solver_cases(const pgmb_solver *solver, const pgmb_case_source *source,
                              size_t first, size_t count, pgmb_arena *arena, pgmb_case *cases,
                              pgmb_error *err)
{
    const pgmb_csv_row *row = NULL;
    if (source->binding.csv)
        PGMB_TRY(pgmb_csv_rows(source->binding.csv, first, count, arena, &row, err));
    for (size_t i = 0; i < count; i++) {
        pgmb_case *made = &cases[i];
        *made = (pgmb_case){0};
        pgmb_status status = row ? case_of_row(solver, &source->binding, row, arena, made, err)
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
