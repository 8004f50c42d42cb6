#include "batch/cases.h"

#include "formats/sidecar.h"
#include "io/path.h"
#include "model/names.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    ROWS_PER_FETCH = 256
};

struct pgmb_bound_column {
    uint32_t variable; /* or PGMB_NONE */
    uint32_t rank;     /* of the variable, among those that have a column */
};

static pgmb_status bind_column(const pgmb_binding *binding, size_t index, uint32_t *variable,
                               pgmb_error *err)
{
    const pgmb_sheet *sheet = binding->sheet;
    const char *name = sheet->columns[index].name;
    *variable = PGMB_NONE;
    if (sheet->columns[index].is_ignored || !*name)
        return PGMB_OK;
    /* A model may have a variable named like the default id column, which is then both. */
    if (pgmb_resolve_variable(binding->model, name, strlen(name), variable, err) == PGMB_OK ||
        index == sheet->id_column)
        return PGMB_OK;
    return pgmb_fail_at(err, sheet->name, sheet->header_line,
                        "column %zu: %s; list any other column in --ignore-columns", index + 1,
                        err->message);
}

pgmb_status pgmb_bind(pgmb_binding *binding, const pgmb_sheet *sheet, const pgmb_model *model,
                      pgmb_arena *arena, pgmb_error *err)
{
    struct pgmb_bound_column *columns = pgmb_arena_alloc(arena, sheet->n_columns, sizeof *columns);
    uint32_t *column_of = pgmb_arena_alloc(arena, model->n_variables, sizeof *column_of);
    if (!columns || !column_of)
        return pgmb_fail_memory(err);
    *binding = (pgmb_binding){sheet, model, columns, 0};
    for (uint32_t v = 0; v < model->n_variables; v++)
        column_of[v] = PGMB_NONE;

    for (uint32_t i = 0; i < sheet->n_columns; i++) {
        PGMB_TRY(bind_column(binding, i, &columns[i].variable, err));
        uint32_t variable = columns[i].variable;
        if (variable == PGMB_NONE)
            continue;
        if (column_of[variable] != PGMB_NONE)
            return pgmb_fail_at(err, sheet->name, sheet->header_line,
                                "columns %u and %u are both variable %s", column_of[variable] + 1,
                                i + 1, pgmb_variable_label(model, variable).text);
        column_of[variable] = i;
    }
    for (uint32_t v = 0; v < model->n_variables; v++)
        if (column_of[v] != PGMB_NONE)
            columns[column_of[v]].rank = (uint32_t)binding->n_variables++;
    return PGMB_OK;
}

static bool means_unobserved(pgmb_span cell)
{
    cell = pgmb_span_trim(cell);
    if (cell.length == 1)
        return cell.text[0] == '?' || cell.text[0] == '*';
    return cell.length == 0 || (cell.length == 2 && strncasecmp(cell.text, "NA", 2) == 0);
}

static pgmb_status read_state(const pgmb_model *model, uint32_t variable, pgmb_span cell,
                              uint32_t *state, pgmb_error *err)
{
    *state = cell.length ? pgmb_match_state(model, variable, cell.text, cell.length) : PGMB_NONE;
    if (cell.length == 0)
        return PGMB_OK;
    const char *bare = pgmb_cell_unguarded(cell.text);
    if (bare == cell.text && (*state != PGMB_NONE || means_unobserved(cell)))
        return PGMB_OK;
    if (pgmb_resolve_state(model, variable, bare, strlen(bare), state, err) == PGMB_OK)
        return PGMB_OK;
    *state = pgmb_match_state(model, variable, cell.text, cell.length);
    return *state == PGMB_NONE ? PGMB_ERROR : PGMB_OK;
}

static pgmb_status read_cell(const pgmb_binding *binding, size_t index, pgmb_span cell,
                             pgmb_observation *observations, pgmb_error *err)
{
    const pgmb_sheet *sheet = binding->sheet;
    if (index < sheet->n_columns) {
        struct pgmb_bound_column column = binding->columns[index];
        if (column.variable != PGMB_NONE) {
            observations[column.rank].variable = column.variable;
            return read_state(binding->model, column.variable, cell,
                              &observations[column.rank].state, err);
        }
        if (sheet->columns[index].is_ignored || index == sheet->id_column)
            return PGMB_OK;
    }
    if (pgmb_span_trim(cell).length == 0)
        return PGMB_OK;
    return pgmb_fail(err, PGMB_ERROR, "cell %zu holds %s, but the header names no such column",
                     index + 1, pgmb_quote(cell.text, cell.length).text);
}

pgmb_status pgmb_read_row(const pgmb_binding *binding, const pgmb_sheet_row *row,
                          pgmb_observation *observations, size_t *count, const char **id,
                          pgmb_error *err)
{
    const pgmb_sheet *sheet = binding->sheet;
    pgmb_status status = PGMB_OK;
    if (row->is_unclosed)
        status =
            pgmb_fail(err, PGMB_ERROR, "the quote in cell %u is never closed", row->n_cells + 1);
    else if (row->n_cells < sheet->n_required)
        status = pgmb_fail(err, PGMB_ERROR, "the row ends after %u of the header's %zu columns",
                           row->n_cells, sheet->n_required);
    *id = NULL;
    *count = 0;
    const char *text = pgmb_row_cells(row);
    for (size_t i = 0; i < row->n_cells; i++) {
        pgmb_span cell = {text, *text ? strlen(text) : 0};
        if (i == sheet->id_column)
            *id = pgmb_cell_unguarded(text);
        if (status == PGMB_OK)
            status = read_cell(binding, i, cell, observations, err);
        text += cell.length + 1;
    }
    if (status != PGMB_OK)
        return pgmb_fail_at(err, sheet->name, row->line, "%s", err->message);

    size_t n_observed = 0;
    for (size_t i = 0; i < binding->n_variables; i++) {
        observations[n_observed] = observations[i];
        n_observed += observations[i].state != PGMB_NONE;
    }
    *count = n_observed;
    return PGMB_OK;
}

/* A header of indices looks like a sample, unless it has commas or the file's suffix tells. */
static bool holds_indices(const char *path, const char *text)
{
    if (pgmb_path_has_suffix(path, ".csv") || pgmb_path_has_suffix(path, ".tsv"))
        return false;
    text += strspn(text, " \t\r\n");
    return *text == '#' || strspn(text, "0123456789 \t*?NA-") == strcspn(text, "\r\n");
}

/* Whether the first line is 0, 1, 2... between tabs: how a TSV heads variables without names. */
static bool counts_up_between_tabs(const char *text)
{
    for (unsigned long column = 0; isdigit((unsigned char)*text); column++) {
        char *end;
        if (strtoul(text, &end, 10) != column)
            return false;
        if (*end != '\t')
            return column > 0 && (*end == '\r' || *end == '\n');
        text = end + 1;
    }
    return false;
}

pgmb_status pgmb_sample_file_open(pgmb_sample_file *file, const char *path,
                                  const pgmb_column_options *options, pgmb_error *err)
{
    *file = (pgmb_sample_file){0};
    PGMB_TRY(pgmb_input_open(&file->input, path, 0, NULL, err));
    const pgmb_source *source = &file->input.source;
    if (pgmb_source_is_hdf5(source))
        return pgmb_fail_at(err, path, 0, "samples are CSV or lines of indices, not HDF5");
    if (pgmb_path_is_stream(path) && counts_up_between_tabs(source->bytes))
        return pgmb_fail_at(err, "stdin", 1,
                            "this line could be a header or a sample; put commas in a header, or "
                            "spaces in a sample");
    if (holds_indices(path, source->bytes))
        return PGMB_OK;
    pgmb_status status = pgmb_sheet_parse(&file->sheet, pgmb_path_is_stream(path) ? "stdin" : path,
                                          source->bytes, source->size, options, err);
    pgmb_input_close(&file->input);
    return status;
}

static pgmb_status add_samples(const pgmb_binding *binding, size_t first, pgmb_model *model,
                               pgmb_arena *arena, pgmb_error *err)
{
    size_t n_rows = PGMB_MIN(ROWS_PER_FETCH, binding->sheet->n_rows - first);
    uint32_t *states = pgmb_arena_alloc(arena, model->n_variables, sizeof *states);
    pgmb_observation *seen = pgmb_arena_alloc(arena, binding->n_variables, sizeof *seen);
    if (!states || !seen)
        return pgmb_fail_memory(err);
    const pgmb_sheet_row *row = NULL;
    PGMB_TRY(pgmb_sheet_rows(binding->sheet, first, n_rows, arena, &row, err));
    for (size_t i = 0; i < n_rows; i++, row = pgmb_row_next(row)) {
        size_t n_seen = 0;
        const char *id = NULL;
        PGMB_TRY(pgmb_read_row(binding, row, seen, &n_seen, &id, err));
        for (uint32_t v = 0; v < model->n_variables; v++)
            states[v] = PGMB_NONE;
        for (size_t k = 0; k < n_seen; k++)
            states[seen[k].variable] = seen[k].state;
        PGMB_TRY(pgmb_model_add_sample(model, states, err));
    }
    return PGMB_OK;
}

pgmb_status pgmb_sample_file_apply(const pgmb_sample_file *file, pgmb_model *model, pgmb_error *err)
{
    if (!file->sheet.columns)
        return pgmb_read_samples(&file->input.source, model, err);
    pgmb_arena arena = {0};
    pgmb_binding binding;
    pgmb_status status = pgmb_bind(&binding, &file->sheet, model, &arena, err);
    pgmb_arena_mark bound = pgmb_arena_tell(&arena);
    model->samples.count = 0;
    for (size_t i = 0; i < file->sheet.n_rows && status == PGMB_OK; i += ROWS_PER_FETCH) {
        status = add_samples(&binding, i, model, &arena, err);
        pgmb_arena_rewind(&arena, bound);
    }
    pgmb_arena_free(&arena);
    return status;
}

void pgmb_sample_file_close(pgmb_sample_file *file)
{
    pgmb_input_close(&file->input);
    pgmb_sheet_close(&file->sheet);
}

pgmb_status pgmb_samples_load(const char *path, pgmb_model *model,
                              const pgmb_column_options *options, pgmb_error *err)
{
    pgmb_sample_file file;
    pgmb_status status = pgmb_sample_file_open(&file, path, options, err);
    if (status == PGMB_OK)
        status = pgmb_sample_file_apply(&file, model, err);
    pgmb_sample_file_close(&file);
    return status;
}
