/* CSV and TSV with a row per number. */
#include "base/array.h"
#include "io/escape.h"
#include "results/format.h"
#include "results/table.h"

#include <string.h>

void pgmb_write_caption_cell(pgmb_sink *out, pgmb_caption caption, char end)
{
    if (caption.name)
        pgmb_write_cell(out, caption.name);
    else
        pgmb_write_caption(out, caption);
    pgmb_sink_char(out, end);
}

void pgmb_write_leading_cells(pgmb_sink *out, const pgmb_record *record, char end)
{
    pgmb_write_caption_cell(out, (pgmb_caption){record->model, PGMB_NO_CAPTION}, end);
    pgmb_write_caption_cell(out, (pgmb_caption){NULL, record->case_index}, end);
    pgmb_write_caption_cell(out, (pgmb_caption){record->id, PGMB_NO_CAPTION}, end);
    pgmb_sink_text(out, pgmb_status_name(record->answer.status));
    pgmb_sink_char(out, end);
}

typedef struct tidy {
    const pgmb_render *render;
    const pgmb_record *record;
    char separator;
    size_t leading_at; /* where the record's first row has its leading cells */
    size_t leading_size;
} tidy;

static void start_row(tidy *table, const char *quantity)
{
    pgmb_sink *out = table->render->out;
    if (table->leading_size == 0) {
        table->leading_at = out->size;
        pgmb_write_leading_cells(out, table->record, table->separator);
        table->leading_size = out->size - table->leading_at;
    } else if (pgmb_sink_reserve(out, table->leading_size)) {
        memcpy(out->bytes + out->size, out->bytes + table->leading_at, table->leading_size);
        out->size += table->leading_size;
    }
    pgmb_sink_text(out, quantity);
    pgmb_sink_char(out, table->separator);
}

/* The record's cell in a column of that name, or NULL. */
static const char *kept_cell(const pgmb_record *record, const char *name)
{
    for (size_t i = 0; i < record->kept_columns.count; i++)
        if (strcmp(record->kept_columns.values[2 * i], name) == 0)
            return record->kept_columns.values[2 * i + 1];
    return NULL;
}

static void end_row(const tidy *table)
{
    pgmb_sink *out = table->render->out;
    pgmb_texts names = table->render->output->kept_columns;
    for (size_t i = 0; i < names.count; i++) {
        const char *cell = kept_cell(table->record, names.values[i]);
        pgmb_sink_char(out, table->separator);
        if (cell)
            pgmb_write_cell(out, cell);
    }
    pgmb_sink_char(out, '\n');
}

static void put_grid(tidy *table, const pgmb_grid *grid)
{
    pgmb_sink *out = table->render->out;
    bool is_samples = pgmb_grid_is_assignment(grid) && grid->field->shape == PGMB_SHAPE_ROWS;
    for (size_t row = 0; row < grid->n_rows; row++) {
        for (size_t column = 0; column < pgmb_grid_row_length(grid, row); column++) {
            if (!pgmb_sink_goes_on(out))
                return;
            pgmb_cell cell = pgmb_grid_cell(grid, row, column, table->render->captions);
            start_row(table, grid->field->quantity);
            pgmb_write_caption_cell(out, cell.variable, table->separator);
            pgmb_write_caption_cell(out, cell.state, table->separator);
            if (grid->field->element == PGMB_ELEMENT_REAL)
                pgmb_sink_double(out, cell.value);
            else
                pgmb_sink_unsigned(out, is_samples ? row : (uint64_t)cell.value);
            end_row(table);
        }
    }
}

/* The text goes under `state`, so that `value` stays a column of numbers. */
static void put_text(tidy *table, const char *quantity, const char *about, const char *text)
{
    pgmb_sink *out = table->render->out;
    start_row(table, quantity);
    pgmb_write_caption_cell(out, (pgmb_caption){about, PGMB_NO_CAPTION}, table->separator);
    pgmb_write_caption_cell(out, (pgmb_caption){text, PGMB_NO_CAPTION}, table->separator);
    end_row(table);
}

/* Where the records of several runs are joined, the header may lack a column that one has kept. */
static void put_other_columns(tidy *table)
{
    pgmb_texts names = table->render->output->kept_columns;
    const char *const *pair = table->record->kept_columns.values;
    for (size_t i = 0; i < table->record->kept_columns.count; i++, pair += 2) {
        size_t at = 0;
        while (at < names.count && strcmp(names.values[at], pair[0]) != 0)
            at++;
        if (at == names.count)
            put_text(table, "kept_column", pair[0], pair[1]);
    }
}

static void write_header(const pgmb_output *output, pgmb_sink *out)
{
    static const char *const names[] = {"model",    "case",     "id",    "status",
                                        "quantity", "variable", "state", "value"};
    pgmb_texts kept = output->kept_columns;
    for (size_t i = 0; i < PGMB_COUNT(names) + kept.count; i++) {
        if (i > 0)
            pgmb_sink_char(out, output->format->separator);
        pgmb_write_cell(out, i < PGMB_COUNT(names) ? names[i] : kept.values[i - PGMB_COUNT(names)]);
    }
    pgmb_sink_char(out, '\n');
}

static void render_tidy(const pgmb_render *render, const pgmb_record *records, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        tidy table = {render, &records[i], render->output->format->separator, 0, 0};
        for (size_t f = 0; f < PGMB_N_FIELDS; f++) {
            pgmb_grid grid;
            if (pgmb_grid_open(&grid, &pgmb_fields[f], &records[i]))
                put_grid(&table, &grid);
        }
        if (records[i].answer.message || table.leading_size == 0)
            put_text(&table, "message", NULL, records[i].answer.message);
        put_other_columns(&table);
    }
}

const pgmb_result_format pgmb_results_csv = {
    .name = "csv",
    .suffixes = {".csv"},
    .separator = ',',
    .write_header = write_header,
    .render = render_tidy,
    .wide = &pgmb_results_wide_csv,
};

const pgmb_result_format pgmb_results_tsv = {
    .name = "tsv",
    .suffixes = {".tsv"},
    .separator = '\t',
    .write_header = write_header,
    .render = render_tidy,
    .wide = &pgmb_results_wide_tsv,
};
