#include "solver/csv_cases.h"

#include "base/option_name.h"
#include "io/likelihood_text.h"
#include "model/names.h"

struct pgmb_bound_column {
    uint32_t variable;    /* or PGMB_NONE */
    uint32_t rank;        /* of the variable, among those that have a column */
    bool has_clear_marks; /* neither a state's name nor a missing value has ':' or '!' */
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
        index == csv->id_column || csv->columns[index].is_kept || csv->ignores_unknown_columns)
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
        columns[i].has_clear_marks = !pgmb_states_have(model, variable, ":!") &&
                                     !(csv->missing && strpbrk(csv->missing, ":!"));
    }
    for (uint32_t v = 0; v < model->n_variables; v++)
        if (column_of[v] != PGMB_NONE)
            columns[column_of[v]].rank = (uint32_t)binding->n_variables++;
    if (binding->n_variables == 0 && csv->ignores_unknown_columns)
        return pgmb_fail_at(err, csv->name, csv->header_line,
                            "no column is a variable of the model");
    return PGMB_OK;
}

bool pgmb_has_column(const pgmb_binding *binding, uint32_t variable)
{
    for (size_t i = 0; i < binding->csv->n_columns; i++)
        if (binding->columns[i].variable == variable)
            return true;
    return false;
}

size_t pgmb_bound_states(const pgmb_binding *binding)
{
    size_t count = 0;
    for (size_t i = 0; binding->csv && i < binding->csv->n_columns; i++)
        if (binding->columns[i].variable != PGMB_NONE)
            count += binding->model->cardinalities[binding->columns[i].variable];
    return count;
}

bool pgmb_name_unknown_columns(const pgmb_csv *csv, const pgmb_model *model, pgmb_error *note)
{
    size_t count = 0;
    pgmb_error names = {""};
    for (size_t i = 0; csv->ignores_unknown_columns && i < csv->n_columns; i++) {
        const char *name = csv->columns[i].name;
        if (!csv->columns[i].is_ignored && !csv->columns[i].is_kept && i != csv->id_column &&
            *name && pgmb_match_variable(model, name, strlen(name)) == PGMB_NONE)
            pgmb_error_format(&names, NULL, 0, "%s%s%s", names.message, count++ ? ", " : "",
                              pgmb_quote(name, strlen(name)).text);
    }
    if (count > 0)
        pgmb_error_format(note, csv->name, 0, "passed over %zu %s no variable: %s", count,
                          count == 1 ? "column that is" : "columns that are", names.message);
    return count > 0;
}

/* The state, or PGMB_NONE. The cell loses the apostrophe that guards it, if it has one. */
static uint32_t match_cell(const pgmb_model *model, uint32_t variable, pgmb_span *cell)
{
    pgmb_span whole = *cell;
    cell->text = pgmb_cell_unguarded(whole.text);
    cell->length -= (size_t)(cell->text - whole.text);
    uint32_t state = pgmb_match_state(model, variable, cell->text, cell->length);
    if (state == PGMB_NONE && cell->text != whole.text)
        state = pgmb_match_state(model, variable, whole.text, whole.length);
    return state;
}

/* Most likelihoods show themselves at once, which saves looking for a state of that name. */
static bool starts_as_weights(pgmb_span cell)
{
    const char *at = cell.text;
    while ((*at >= '0' && *at <= '9') || *at == '.')
        at++;
    return *at == ':';
}

static pgmb_status read_value(const pgmb_binding *binding, struct pgmb_bound_column column,
                              pgmb_span cell, pgmb_row_evidence *found, pgmb_error *err)
{
    const pgmb_model *model = binding->model;
    uint32_t variable = column.variable;
    pgmb_observation *seen = &found->observations[column.rank];
    *seen = (pgmb_observation){variable, PGMB_NONE};
    if (cell.length == 0)
        return PGMB_OK;
    if (found->likelihoods && column.has_clear_marks && starts_as_weights(cell))
        return pgmb_parse_weights(model, variable, cell, found->arena,
                                  &found->likelihoods[found->n_likelihoods++], err);
    if (found->likelihoods && column.has_clear_marks && cell.text[0] == '!')
        return pgmb_parse_negation(model, variable, cell, found->arena,
                                   &found->likelihoods[found->n_likelihoods++], err);
    seen->state = match_cell(model, variable, &cell);
    if (seen->state != PGMB_NONE || pgmb_cell_is_missing(binding->csv, cell))
        return PGMB_OK;
    if (!found->likelihoods)
        return pgmb_resolve_state(model, variable, cell.text, cell.length, &seen->state, err);
    return pgmb_parse_likelihood(model, variable, cell, found->arena,
                                 &found->likelihoods[found->n_likelihoods++], err);
}

bool pgmb_is_sample_cell(const pgmb_binding *binding, size_t column, pgmb_span cell,
                         pgmb_error *err)
{
    uint32_t variable = binding->columns[column].variable, state;
    if (variable == PGMB_NONE || match_cell(binding->model, variable, &cell) != PGMB_NONE ||
        pgmb_cell_is_missing(binding->csv, cell))
        return true;
    if (err)
        pgmb_resolve_state(binding->model, variable, cell.text, cell.length, &state, err);
    return false;
}

static pgmb_status read_cell(const pgmb_binding *binding, size_t index, pgmb_span cell,
                             pgmb_row_evidence *found, pgmb_error *err)
{
    const pgmb_csv *csv = binding->csv;
    if (index < csv->n_columns) {
        struct pgmb_bound_column column = binding->columns[index];
        if (column.variable != PGMB_NONE)
            return read_value(binding, column, cell, found, err);
        if (csv->columns[index].is_ignored || *csv->columns[index].name)
            return PGMB_OK;
    }
    if (pgmb_span_trim(cell).length == 0)
        return PGMB_OK;
    return pgmb_fail(err, PGMB_ERROR, "cell %zu holds %s, but the header names no such column",
                     index + 1, pgmb_quote(cell.text, cell.length).text);
}

pgmb_status pgmb_read_row(const pgmb_binding *binding, const pgmb_csv_row *row,
                          pgmb_row_evidence *found, pgmb_error *err)
{
    const pgmb_csv *csv = binding->csv;
    pgmb_status status = PGMB_OK;
    if (row->is_unclosed)
        status =
            pgmb_fail(err, PGMB_ERROR, "the quote in cell %u is never closed", row->n_cells + 1);
    else if (row->n_cells < csv->n_required)
        status = pgmb_fail(err, PGMB_ERROR, "the row ends after %u of the header's %zu columns",
                           row->n_cells, csv->n_required);
    found->id = NULL;
    found->n_observations = found->n_likelihoods = 0;
    const char *text = pgmb_row_cells(row);
    for (size_t i = 0; i < row->n_cells; i++) {
        pgmb_span cell = {text, *text ? strlen(text) : 0};
        if (i == csv->id_column)
            found->id = pgmb_cell_unguarded(text);
        if (status == PGMB_OK)
            status = read_cell(binding, i, cell, found, err);
        text += cell.length + 1;
    }
    if (status != PGMB_OK)
        return pgmb_fail_at(err, csv->name, row->line, "%s", err->message);

    pgmb_observation *observations = found->observations;
    size_t n_observed = 0;
    for (size_t i = 0; i < binding->n_variables; i++) {
        observations[n_observed] = observations[i];
        n_observed += observations[i].state != PGMB_NONE;
    }
    found->n_observations = n_observed;
    return PGMB_OK;
}
