#include "solver/csv_cases.h"

#include "base/option_name.h"
#include "model/names.h"

struct pgmb_bound_column {
    uint32_t variable; /* or PGMB_NONE */
    uint32_t rank;     /* of the variable, among those that have a column */
};

static pgmb_status bind_column(const pgmb_binding *binding, size_t index, uint32_t *variable,
                               pgmb_error *err)
{
    const pgmb_csv *csv = binding->csv;
    const char *name = csv->columns[index].name;
    *variable = PGMB_NONE;
    if (csv->columns[index].is_ignored || !*name)
        return PGMB_OK;
    /* A model may have a variable named like the default id column, which is then both. */
    if (pgmb_resolve_variable(binding->model, name, strlen(name), variable, err) == PGMB_OK ||
        index == csv->id_column || csv->ignores_unknown_columns)
        return PGMB_OK;
    return pgmb_fail_at(err, csv->name, csv->header_line,
                        "column %zu: %s; list any other column in %s, or give %s", index + 1,
                        err->message, pgmb_option_name("ignore_columns"),
                        pgmb_option_name("ignore_unknown_columns"));
}

pgmb_status pgmb_bind(pgmb_binding *binding, const pgmb_csv *csv, const pgmb_model *model,
                      pgmb_arena *arena, pgmb_error *err)
{
    struct pgmb_bound_column *columns = pgmb_arena_alloc(arena, csv->n_columns, sizeof *columns);
    uint32_t *column_of = pgmb_arena_alloc(arena, model->n_variables, sizeof *column_of);
    if (!columns || !column_of)
        return pgmb_fail_memory(err);
    *binding = (pgmb_binding){csv, model, columns, 0};
    for (uint32_t v = 0; v < model->n_variables; v++)
        column_of[v] = PGMB_NONE;

    for (uint32_t i = 0; i < csv->n_columns; i++) {
        PGMB_TRY(bind_column(binding, i, &columns[i].variable, err));
        uint32_t variable = columns[i].variable;
        if (variable == PGMB_NONE)
            continue;
        if (column_of[variable] != PGMB_NONE)
            return pgmb_fail_at(err, csv->name, csv->header_line,
                                "columns %u and %u are both variable %s", column_of[variable] + 1,
                                i + 1, pgmb_variable_label(model, variable).text);
        column_of[variable] = i;
    }
    for (uint32_t v = 0; v < model->n_variables; v++)
        if (column_of[v] != PGMB_NONE)
            columns[column_of[v]].rank = (uint32_t)binding->n_variables++;
    if (binding->n_variables == 0 && csv->ignores_unknown_columns)
        return pgmb_fail_at(err, csv->name, csv->header_line,
                            "no column is a variable of the model");
    return PGMB_OK;
}

bool pgmb_name_unknown_columns(const pgmb_csv *csv, const pgmb_model *model, pgmb_error *note)
{
    size_t count = 0;
    pgmb_error names = {""};
    for (size_t i = 0; csv->ignores_unknown_columns && i < csv->n_columns; i++) {
        const char *name = csv->columns[i].name;
        if (!csv->columns[i].is_ignored && i != csv->id_column && *name &&
            pgmb_match_variable(model, name, strlen(name)) == PGMB_NONE)
            pgmb_error_format(&names, NULL, 0, "%s%s%s", names.message, count++ ? ", " : "",
                              pgmb_quote(name, strlen(name)).text);
    }
    if (count > 0)
        pgmb_error_format(note, csv->name, 0, "passed over %zu %s no variable: %s", count,
                          count == 1 ? "column that is" : "columns that are", names.message);
    return count > 0;
}

static pgmb_status read_state(const pgmb_binding *binding, uint32_t variable, pgmb_span cell,
                              uint32_t *state, pgmb_error *err)
{
    const pgmb_model *model = binding->model;
    *state = cell.length ? pgmb_match_state(model, variable, cell.text, cell.length) : PGMB_NONE;
    if (cell.length == 0)
        return PGMB_OK;
    const char *bare = pgmb_cell_unguarded(cell.text);
    if (bare == cell.text && (*state != PGMB_NONE || pgmb_cell_is_missing(binding->csv, cell)))
        return PGMB_OK;
    if (pgmb_resolve_state(model, variable, bare, strlen(bare), state, err) == PGMB_OK)
        return PGMB_OK;
    *state = pgmb_match_state(model, variable, cell.text, cell.length);
    return *state == PGMB_NONE ? PGMB_ERROR : PGMB_OK;
}

static pgmb_status read_cell(const pgmb_binding *binding, size_t index, pgmb_span cell,
                             pgmb_observation *observations, pgmb_error *err)
{
    const pgmb_csv *csv = binding->csv;
    if (index < csv->n_columns) {
        struct pgmb_bound_column column = binding->columns[index];
        if (column.variable != PGMB_NONE) {
            observations[column.rank].variable = column.variable;
            return read_state(binding, column.variable, cell, &observations[column.rank].state,
                              err);
        }
        if (csv->columns[index].is_ignored || *csv->columns[index].name)
            return PGMB_OK;
    }
    if (pgmb_span_trim(cell).length == 0)
        return PGMB_OK;
    return pgmb_fail(err, PGMB_ERROR, "cell %zu holds %s, but the header names no such column",
                     index + 1, pgmb_quote(cell.text, cell.length).text);
}

pgmb_status pgmb_read_row(const pgmb_binding *binding, const pgmb_csv_row *row,
                          pgmb_observation *observations, size_t *count, const char **id,
                          pgmb_error *err)
{
    const pgmb_csv *csv = binding->csv;
    pgmb_status status = PGMB_OK;
    if (row->is_unclosed)
        status =
            pgmb_fail(err, PGMB_ERROR, "the quote in cell %u is never closed", row->n_cells + 1);
    else if (row->n_cells < csv->n_required)
        status = pgmb_fail(err, PGMB_ERROR, "the row ends after %u of the header's %zu columns",
                           row->n_cells, csv->n_required);
    *id = NULL;
    *count = 0;
    const char *text = pgmb_row_cells(row);
    for (size_t i = 0; i < row->n_cells; i++) {
        pgmb_span cell = {text, *text ? strlen(text) : 0};
        if (i == csv->id_column)
            *id = pgmb_cell_unguarded(text);
        if (status == PGMB_OK)
            status = read_cell(binding, i, cell, observations, err);
        text += cell.length + 1;
    }
    if (status != PGMB_OK)
        return pgmb_fail_at(err, csv->name, row->line, "%s", err->message);

    size_t n_observed = 0;
    for (size_t i = 0; i < binding->n_variables; i++) {
        observations[n_observed] = observations[i];
        n_observed += observations[i].state != PGMB_NONE;
    }
    *count = n_observed;
    return PGMB_OK;
}
