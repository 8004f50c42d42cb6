/* Samples from a spreadsheet or from lines of state indices, and telling the two apart. */
#include "solver/csv_cases.h"

#include "formats/common/sidecar.h"
#include "io/numbers.h"
#include "io/path.h"
#include "model/name_index.h"

#include <strings.h>

enum {
    ROWS_PER_FETCH = 256,
    STATES_PER_FETCH = 1 << 18
};

/* ---- Which form a file has ---- */

static bool line_holds_only(const char *line, const char *bytes)
{
    return strspn(line, bytes) == strcspn(line, "\r\n");
}

/* Whether the file can be nothing but indices: a CSV file has no spaces between its cells. */
static bool holds_only_indices(const char *path, const char *text)
{
    if (pgmb_path_has_suffix(path, ".csv") || pgmb_path_has_suffix(path, ".tsv"))
        return false;
    text += strspn(text, " \t\r\n");
    return *text == '#' || line_holds_only(text, "0123456789 *?NA-") ||
           (pgmb_path_has_suffix(path, ".samples") &&
            line_holds_only(text, "0123456789 *?NA-\t,;"));
}

/* Whether the cell could be a sample's, for a variable with so many states. */
static bool could_be_state(const char *cell, uint32_t cardinality)
{
    static const char *const missing[] = {"", "*", "?", "NA", "-1"};
    pgmb_span text = pgmb_span_trim((pgmb_span){cell, strlen(cell)});
    for (size_t i = 0; i < PGMB_COUNT(missing); i++)
        if (pgmb_name_is(missing[i], text))
            return true;
    uint64_t state = 0;
    return pgmb_parse_unsigned(text.text, text.length, &state) == PGMB_PARSED &&
           state < cardinality;
}

/* Without a model, whether the header could be a sample of any. */
static bool header_could_be_sample(const pgmb_csv *csv, const pgmb_model *model)
{
    size_t count = model ? model->n_variables : csv->n_columns;
    if (!csv->columns || count < csv->n_required || count > csv->n_columns)
        return false;
    for (size_t i = 0; i < count; i++)
        if (!could_be_state(csv->columns[i].name, model ? model->cardinalities[i] : PGMB_NONE))
            return false;
    return true;
}

/* As in the samples that we write, and those that R does. */
static bool quotes_only_first_line(const char *text)
{
    return *text == '"' && !strchr(text + strcspn(text, "\r\n"), '"');
}

pgmb_status pgmb_sample_file_open(pgmb_sample_file *file, const char *path,
                                  const pgmb_column_options *options, pgmb_error *err)
{
    *file = (pgmb_sample_file){0};
    PGMB_TRY(pgmb_input_open(&file->input, path, 0, NULL, err));
    const pgmb_source *source = &file->input.source;
    pgmb_csv *csv = &file->csv;
    csv->name = source->name;
    if (pgmb_source_is_hdf5(source))
        return pgmb_fail_at(err, path, 0, "samples are CSV or lines of indices, not HDF5");
    PGMB_TRY(pgmb_input_recode(&file->input, options->encoding, err));
    if (holds_only_indices(path, source->bytes))
        return PGMB_OK;
    pgmb_status status =
        pgmb_csv_parse(csv, source->name, source->bytes, source->size, options, err);
    bool has_sure_header = options->id_column || options->ignore_columns ||
                           options->weight_column || options->ignore_unknown_columns ||
                           quotes_only_first_line(source->bytes) ||
                           !header_could_be_sample(csv, NULL);
    if (has_sure_header)
        pgmb_input_close(&file->input);
    else if (status == PGMB_ERROR && csv->n_rows == 0)
        return PGMB_OK; /* a lone sample */
    return status;
}

/* ---- Reading ---- */

static pgmb_status read_some_samples(const pgmb_binding *binding, size_t first, size_t n_rows,
                                     pgmb_arena *arena, uint32_t *states, pgmb_error *err)
{
    uint32_t n_variables = binding->model->n_variables;
    pgmb_observation *seen = pgmb_arena_alloc(arena, binding->n_variables, sizeof *seen);
    if (!seen)
        return pgmb_fail_memory(err);
    const pgmb_csv_row *row = NULL;
    PGMB_TRY(pgmb_csv_rows(binding->csv, first, n_rows, arena, &row, err));
    for (size_t i = 0; i < n_rows; i++, row = pgmb_row_next(row), states += n_variables) {
        pgmb_row_evidence found = {.observations = seen};
        if (pgmb_read_row(binding, row, &found, err) != PGMB_OK)
            return row->line ? PGMB_ERROR
                             : pgmb_fail(err, PGMB_ERROR, "row %zu: %s", first + i, err->message);
        for (uint32_t v = 0; v < n_variables; v++)
            states[v] = PGMB_NONE;
        for (size_t k = 0; k < found.n_observations; k++)
            states[seen[k].variable] = seen[k].state;
    }
    return PGMB_OK;
}

pgmb_status pgmb_read_sample_rows(const pgmb_binding *binding, size_t first, size_t count,
                                  pgmb_arena *arena, uint32_t *states, pgmb_error *err)
{
    pgmb_arena_mark mark = pgmb_arena_tell(arena);
    for (size_t i = 0; i < count; i += ROWS_PER_FETCH) {
        PGMB_TRY(read_some_samples(binding, first + i, PGMB_MIN(ROWS_PER_FETCH, count - i), arena,
                                   states + i * binding->model->n_variables, err));
        pgmb_arena_rewind(arena, mark);
    }
    return PGMB_OK;
}

static pgmb_status read_csv(const pgmb_binding *binding, pgmb_model *model, pgmb_arena *arena,
                            pgmb_error *err)
{
    size_t n_rows = binding->csv->n_rows;
    size_t step =
        PGMB_MAX(PGMB_MIN(ROWS_PER_FETCH, STATES_PER_FETCH / (model->n_variables + 1)), 1);
    uint32_t *states = pgmb_arena_alloc(arena, step * model->n_variables, sizeof *states);
    if (!states)
        return pgmb_fail_memory(err);
    model->samples.count = 0;
    for (size_t first = 0; first < n_rows; first += step) {
        size_t count = PGMB_MIN(step, n_rows - first);
        PGMB_TRY(pgmb_read_sample_rows(binding, first, count, arena, states, err));
        for (size_t i = 0; i < count; i++)
            PGMB_TRY(pgmb_model_add_sample(model, states + i * model->n_variables, err));
    }
    return PGMB_OK;
}

/* The header of a model without names holds indices, so only the model can tell it from a sample.
 */
static pgmb_status read_either(const pgmb_sample_file *file, pgmb_model *model, pgmb_arena *arena,
                               pgmb_error *err)
{
    const pgmb_csv *csv = &file->csv;
    const pgmb_source *text = &file->input.source;
    if (csv->n_rows == 0)
        return pgmb_read_samples(text, model, err);
    pgmb_binding binding;
    pgmb_status status = pgmb_bind(&binding, csv, model, arena, err);
    if (status == PGMB_NO_MEMORY)
        return status;
    if (!text->bytes || !header_could_be_sample(csv, model))
        return status == PGMB_OK ? read_csv(&binding, model, arena, err) : status;
    if (status != PGMB_OK || binding.n_variables == 0)
        return pgmb_read_samples(text, model, err);
    return pgmb_fail_at(err, csv->name, csv->header_line,
                        "ambiguous: this line could be a header or a sample; put quotes around a "
                        "header's cells, or give a file without a header the suffix .samples");
}

pgmb_status pgmb_sample_file_apply(const pgmb_sample_file *file, pgmb_model *model, pgmb_error *err)
{
    pgmb_arena arena = {0};
    pgmb_status status = read_either(file, model, &arena, err);
    pgmb_arena_free(&arena);
    return status;
}

void pgmb_sample_file_close(pgmb_sample_file *file)
{
    pgmb_input_close(&file->input);
    pgmb_csv_close(&file->csv);
}

pgmb_status pgmb_model_read_samples(pgmb_model *model, const char *path,
                                    const pgmb_column_options *options, pgmb_error *err)
{
    static const pgmb_column_options defaults;
    options = options ? options : &defaults;
    pgmb_sample_file file;
    pgmb_status status = pgmb_sample_file_open(&file, path, options, err);
    if (status == PGMB_OK)
        status = pgmb_check_ignored_columns(options, (const pgmb_csv *[]){&file.csv}, 1, err);
    if (status == PGMB_OK)
        status = pgmb_sample_file_apply(&file, model, err);
    pgmb_sample_file_close(&file);
    return status;
}
