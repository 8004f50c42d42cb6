/* From columns in memory to rows of cells. */
#include "io/csv.h"

typedef struct column_list {
    const pgmb_case_column *items;
    size_t count;
} column_list;

static void add_cell(pgmb_sink *cells, const char *text)
{
    if (text)
        pgmb_sink_text(cells, text);
    pgmb_sink_char(cells, '\0');
}

static pgmb_status end_row(const pgmb_sink *cells, size_t n_cells, pgmb_csv_row *row,
                           pgmb_error *err)
{
    if (cells->size > PGMB_MAX_ROW_BYTES)
        return pgmb_fail(err, PGMB_ERROR, "a row is longer than the limit of %d MiB",
                         PGMB_MAX_ROW_BYTES >> 20);
    *row = (pgmb_csv_row){.n_cells = (uint32_t)n_cells, .size = (uint32_t)cells->size};
    return pgmb_sink_check(cells, err);
}

static pgmb_status add_row(pgmb_csv *csv, column_list columns, size_t index, pgmb_sink *cells,
                           pgmb_error *err)
{
    cells->size = 0;
    for (size_t c = 0; c < columns.count; c++) {
        const pgmb_case_column *column = &columns.items[c];
        ptrdiff_t code = column->codes ? column->codes[index] : (ptrdiff_t)index;
        if (code >= 0 && (size_t)code >= column->n_texts)
            return pgmb_fail(err, PGMB_ERROR, "row %zu wants text %td of column %zu, which has %zu",
                             index, code, c, column->n_texts);
        add_cell(cells, code < 0 ? NULL : column->texts[code]);
    }
    pgmb_csv_row row;
    PGMB_TRY(end_row(cells, columns.count, &row, err));
    return pgmb_csv_add_row(csv, row, cells->bytes, err);
}

static pgmb_status fill(pgmb_csv *csv, column_list columns, size_t n_rows,
                        const pgmb_column_options *options, pgmb_sink *cells, pgmb_error *err)
{
    /* Even a row of no cells then has an address. */
    if (!pgmb_sink_reserve(cells, 1))
        return pgmb_fail_memory(err);
    for (size_t c = 0; c < columns.count; c++)
        add_cell(cells, columns.items[c].name);
    pgmb_csv_row header;
    PGMB_TRY(end_row(cells, columns.count, &header, err));
    PGMB_TRY(pgmb_csv_set_header(csv, header, cells->bytes, options, err));
    for (size_t i = 0; i < n_rows; i++)
        PGMB_TRY(add_row(csv, columns, i, cells, err));
    return PGMB_OK;
}

pgmb_status pgmb_csv_of_columns(pgmb_csv *csv, const pgmb_case_column *columns, size_t n_columns,
                                size_t n_rows, const pgmb_column_options *options, pgmb_error *err)
{
    *csv = (pgmb_csv){.is_in_memory = true};
    pgmb_sink cells = {0};
    pgmb_status status = fill(csv, (column_list){columns, n_columns}, n_rows, options, &cells, err);
    pgmb_sink_free(&cells);
    return status;
}
