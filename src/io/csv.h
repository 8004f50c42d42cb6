/* A table as spreadsheets save it: CSV with commas, tabs, semicolons or bars, any line ending, and
 * perhaps a title above the header. It is split into cells once, and its rows wait in a scratch
 * file, so that memory does not grow with their number. */
#ifndef PGMB_IO_CSV_H
#define PGMB_IO_CSV_H

#include "base/arena.h"
#include "base/array.h"
#include "base/error.h"
#include "io/sink.h"
#include "model/name_index.h"

#include <string.h>

enum {
    PGMB_MAX_ROW_BYTES = 64 << 20 /* a million columns with long names fit */
};

/* Its cells follow it, each ending with a NUL. */
typedef struct pgmb_csv_row {
    size_t line;
    uint32_t n_cells;
    uint32_t size; /* up to the next row */
    /* A quote on its line is never closed; it has the cells before that. A bool would leave
     * padding. */
    size_t is_unclosed;
} pgmb_csv_row;

typedef struct pgmb_column {
    const char *name; /* may be "" */
    bool is_ignored;
    bool is_kept; /* its cells are carried into the records */
} pgmb_column;

typedef struct pgmb_csv_page {
    size_t first_row;
    size_t offset;
} pgmb_csv_page;

/* A zeroed one may be closed. Once open it is read-only, and threads may share it. */
typedef struct pgmb_csv {
    const char *name; /* for messages */
    size_t header_line;
    pgmb_column *columns;
    size_t n_columns;
    size_t n_required;    /* cells in a row: up to the last column with a name */
    size_t id_column;     /* SIZE_MAX if there is none */
    size_t weight_column; /* likewise */
    bool ignores_unknown_columns;
    const char *missing; /* as in its options */
    const char **kept_names;
    size_t n_kept;
    size_t n_rows;
    size_t n_empty_at_end; /* rows that may be cases, or may be what a spreadsheet left */
    uint64_t hash;         /* of all the cells */

    PGMB_ARRAY(pgmb_csv_page) pages;
    int descriptor; /* of the scratch file, once stored_bytes is not 0 */
    size_t stored_bytes;
    pgmb_sink last_page;
    bool is_in_memory; /* last_page then has every page */
    pgmb_arena arena;
} pgmb_csv;

/* Reads a file, which may be compressed, or stdin for "-". Both borrow the name, and leave the CSV
 * file to be closed even if they fail. Blank lines are no rows, except above the last row of a
 * single column. A row of empty cells is one, unless the CSV file has ids: it then stands for
 * nothing. */
pgmb_status pgmb_csv_open(pgmb_csv *csv, const char *path, const pgmb_column_options *options,
                          pgmb_error *err);
/* The text has a NUL after it. */
pgmb_status pgmb_csv_parse(pgmb_csv *csv, const char *name, const char *text, size_t size,
                           const pgmb_column_options *options, pgmb_error *err);
/* The same for columns in memory, where the rows then stay. It has no name, and no lines. */
pgmb_status pgmb_csv_of_columns(pgmb_csv *csv, const pgmb_case_column *columns, size_t n_columns,
                                size_t n_rows, const pgmb_column_options *options, pgmb_error *err);
void pgmb_csv_close(pgmb_csv *csv);

/* Fails on a name among the ignored columns that none of the CSV files has: a mistyped name would
 * let the column that was meant pass for evidence. The message is about the first CSV file, which
 * must also have the columns to keep. */
pgmb_status pgmb_check_ignored_columns(const pgmb_column_options *options,
                                       const pgmb_csv *const *files, size_t count, pgmb_error *err);

/* Fetches `count` rows, at least one, into the arena, and points to the first. */
pgmb_status pgmb_csv_rows(const pgmb_csv *csv, size_t first, size_t count, pgmb_arena *arena,
                          const pgmb_csv_row **row, pgmb_error *err);

/* Visits every row in order, until a visit fails. */
typedef pgmb_status pgmb_row_visitor(const pgmb_csv *csv, const pgmb_csv_row *row, void *context,
                                     pgmb_error *err);
pgmb_status pgmb_csv_each_row(const pgmb_csv *csv, pgmb_row_visitor *visit, void *context,
                              pgmb_error *err);

static inline const char *pgmb_row_cells(const pgmb_csv_row *row)
{
    return (const char *)(row + 1);
}

static inline const pgmb_csv_row *pgmb_row_next(const pgmb_csv_row *row)
{
    return (const pgmb_csv_row *)((const char *)row + row->size);
}

/* The text of one cell; "" if the row ends before it. */
const char *pgmb_row_cell(const pgmb_csv_row *row, size_t column);

/* Whether the cell means that there is no value, unless a state has that name. */
bool pgmb_cell_is_missing(const pgmb_csv *csv, pgmb_span cell);

/* Without the apostrophe that keeps a spreadsheet from running the text as a formula. */
static inline const char *pgmb_cell_unguarded(const char *cell)
{
    if (cell[0] != '\'')
        return cell;
    char first = cell[strspn(cell, "'")];
    return first && strchr("=+-@\t\r", first) ? cell + 1 : cell;
}

/* For the parser: keeps a row, whose cells are `size` bytes with their NULs. */
pgmb_status pgmb_csv_set_header(pgmb_csv *csv, pgmb_csv_row row, const char *cells,
                                const pgmb_column_options *options, pgmb_error *err);
pgmb_status pgmb_csv_add_row(pgmb_csv *csv, pgmb_csv_row row, const char *cells, pgmb_error *err);

#endif
