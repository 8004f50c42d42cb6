/* A CSV file's columns, and the store of its rows. */
#include "io/csv.h"

#include "base/option_name.h"
#include "io/scratch.h"
#include "model/name_index.h"
#include "model/names.h"
#include "model/suggest.h"

#include <errno.h>
#include <stdalign.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

enum {
    PAGE_BYTES = 32 << 10
};

static bool is_named(const char *column, pgmb_span name)
{
    pgmb_span ours = pgmb_span_trim((pgmb_span){column, strlen(column)});
    name = pgmb_span_trim(name);
    return ours.length == name.length && strncasecmp(ours.text, name.text, name.length) == 0;
}

/* Where the column's name ends, if the list starts with it; else NULL. A name may hold commas, and
 * then takes up several items. */
static const char *after_name(const char *list, const char *column)
{
    const char *end = list + strcspn(list, ",");
    for (const char *comma = column; *end && (comma = strchr(comma, ',')); comma++)
        end += 1 + strcspn(end + 1, ",");
    return is_named(column, (pgmb_span){list, (size_t)(end - list)}) ? end : NULL;
}

static bool is_listed(const char *column, const char *list)
{
    do {
        if (after_name(list, column))
            return true;
        list += strcspn(list, ",");
    } while (*list++);
    return false;
}

/* Where the longest name ends that the list starts with; NULL if it starts with no column's. */
static const char *after_any_name(const char *list, const pgmb_csv *const *files, size_t count)
{
    const char *furthest = after_name(list, ""); /* an empty item is no mistake */
    for (size_t s = 0; s < count; s++) {
        for (size_t i = 0; i < files[s]->n_columns; i++) {
            const char *end = after_name(list, files[s]->columns[i].name);
            if (end && (!furthest || end > furthest))
                furthest = end;
        }
    }
    return furthest;
}

static pgmb_status refuse_name(const char *option, pgmb_span name, const pgmb_csv *csv,
                               pgmb_error *err)
{
    pgmb_error_format(err, csv->name, csv->header_line, "there is no column %s, which %s names",
                      pgmb_quote(name.text, name.length).text, pgmb_option_name(option));
    const char **names = (const char **)calloc(csv->n_columns + 1, sizeof *names);
    for (size_t i = 0; names && i < csv->n_columns; i++)
        names[i] = csv->columns[i].name;
    if (names && csv->n_columns > 0)
        pgmb_error_suggest(err, name.text, name.length, names, csv->n_columns);
    free((void *)names);
    return PGMB_ERROR;
}

static pgmb_status check_names(const char *option, const char *list, const pgmb_csv *const *files,
                               size_t count, pgmb_error *err)
{
    if (!list)
        return PGMB_OK;
    do {
        const char *end = after_any_name(list, files, count);
        if (!end)
            return refuse_name(option, (pgmb_span){list, strcspn(list, ",")}, files[0], err);
        list = end;
    } while (*list++);
    return PGMB_OK;
}

pgmb_status pgmb_check_ignored_columns(const pgmb_column_options *options,
                                       const pgmb_csv *const *files, size_t count, pgmb_error *err)
{
    PGMB_TRY(check_names("ignore_columns", options->ignore_columns, files, count, err));
    return check_names("keep_columns", options->keep_columns, files, 1, err);
}

static size_t column_named(const pgmb_csv *csv, const char *name)
{
    for (size_t i = 0; i < csv->n_columns; i++)
        if (is_named(csv->columns[i].name, (pgmb_span){name, strlen(name)}))
            return i;
    return SIZE_MAX;
}

/* Finds the column that an option names, if it is given. That column is then no variable. */
static pgmb_status reserve_column(pgmb_csv *csv, const char *option, const char *name,
                                  size_t *column, pgmb_error *err)
{
    if (!name)
        return PGMB_OK;
    *column = column_named(csv, name);
    if (*column == SIZE_MAX)
        return pgmb_fail_at(err, csv->name, csv->header_line,
                            "the header has no column '%s', which %s names", name,
                            pgmb_option_name(option));
    csv->columns[*column].is_ignored = true;
    return PGMB_OK;
}

pgmb_status pgmb_csv_set_header(pgmb_csv *csv, pgmb_csv_row row, const char *cells,
                                const pgmb_column_options *options, pgmb_error *err)
{
    const char *name = pgmb_arena_copy(&csv->arena, cells, row.size, 1);
    csv->columns = pgmb_arena_alloc(&csv->arena, row.n_cells, sizeof *csv->columns);
    csv->kept_names = (const char **)pgmb_arena_alloc(
        &csv->arena, options->keep_columns ? row.n_cells : 0, sizeof *csv->kept_names);
    if (!name || !csv->columns || !csv->kept_names)
        return pgmb_fail_memory(err);
    csv->header_line = row.line;
    csv->n_columns = row.n_cells;
    for (size_t i = 0; i < row.n_cells; i++, name += strlen(name) + 1) {
        bool is_blank = is_named(name, (pgmb_span){"", 0});
        pgmb_column *column = &csv->columns[i];
        column->name = is_blank ? "" : pgmb_cell_unguarded(name);
        /* pandas and R number their rows in a first column that has no name. */
        column->is_ignored =
            (is_blank && i == 0) ||
            (options->ignore_columns && is_listed(column->name, options->ignore_columns));
        column->is_kept =
            !is_blank && options->keep_columns && is_listed(column->name, options->keep_columns);
        if (column->is_kept)
            csv->kept_names[csv->n_kept++] = column->name;
        if (!is_blank)
            csv->n_required = i + 1;
    }
    const char *missing = options->missing;
    if (missing && !(csv->missing = pgmb_arena_text(&csv->arena, missing, strlen(missing))))
        return pgmb_fail_memory(err);
    csv->ignores_unknown_columns = options->ignore_unknown_columns;
    csv->id_column = column_named(csv, "id");
    csv->weight_column = SIZE_MAX;
    PGMB_TRY(reserve_column(csv, "id_column", options->id_column, &csv->id_column, err));
    return reserve_column(csv, "weight_column", options->weight_column, &csv->weight_column, err);
}

_Static_assert(sizeof(pgmb_csv_row) == 2 * sizeof(size_t) + 2 * sizeof(uint32_t),
               "a row has no padding, which would reach the file uninitialised");

static pgmb_status store_last_page(pgmb_csv *csv, pgmb_error *err)
{
    int descriptor = csv->stored_bytes ? csv->descriptor : pgmb_scratch_open();
    pgmb_sink *page = &csv->last_page;
    size_t offset = csv->stored_bytes;
    if (descriptor >= 0) {
        csv->descriptor = descriptor;
        csv->stored_bytes += page->size;
    }
    if (descriptor < 0 || !pgmb_write_at(descriptor, page->bytes, page->size, offset))
        return pgmb_fail_at(err, csv->name, 0, "cannot keep its rows in %s: %s; set TMPDIR",
                            pgmb_scratch_directory(), strerror(errno));
    page->size = 0;
    return PGMB_OK;
}

/* Starts a page, if there is none or the last is full. */
static pgmb_status turn_page(pgmb_csv *csv, pgmb_error *err)
{
    size_t end = csv->stored_bytes + csv->last_page.size;
    if (csv->pages.count > 0) {
        if (end - csv->pages.items[csv->pages.count - 1].offset < PAGE_BYTES)
            return PGMB_OK;
        if (!csv->is_in_memory)
            PGMB_TRY(store_last_page(csv, err));
    }
    if (!pgmb_array_push(&csv->pages, (pgmb_csv_page){csv->n_rows, end}))
        return pgmb_fail_memory(err);
    return PGMB_OK;
}

pgmb_status pgmb_csv_add_row(pgmb_csv *csv, pgmb_csv_row row, const char *cells, pgmb_error *err)
{
    static const char padding[alignof(pgmb_csv_row)];
    pgmb_sink *page = &csv->last_page;
    PGMB_TRY(turn_page(csv, err));
    size_t cells_size = row.size;
    size_t n_padding = -cells_size % sizeof padding;
    row.size = (uint32_t)(sizeof row + cells_size + n_padding);
    pgmb_sink_write(page, &row, sizeof row);
    pgmb_sink_write(page, cells, cells_size);
    pgmb_sink_write(page, padding, n_padding);
    csv->n_rows++;
    return pgmb_sink_check(page, err);
}

static size_t page_of(const pgmb_csv *csv, size_t row)
{
    size_t low = 0;
    for (size_t high = csv->pages.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (csv->pages.items[middle].first_row <= row)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* Copies bytes of the rows, which are first in the scratch file and then in the last page. */
static pgmb_status fetch(const pgmb_csv *csv, size_t offset, size_t size, char *bytes,
                         pgmb_error *err)
{
    size_t stored = offset < csv->stored_bytes ? PGMB_MIN(size, csv->stored_bytes - offset) : 0;
    if (!pgmb_read_at(csv->descriptor, bytes, stored, offset))
        return pgmb_fail_at(err, csv->name, 0, "cannot read its rows back: %s", strerror(errno));
    if (stored < size)
        memcpy(bytes + stored, csv->last_page.bytes + (offset + stored - csv->stored_bytes),
               size - stored);
    return PGMB_OK;
}

pgmb_status pgmb_csv_rows(const pgmb_csv *csv, size_t first, size_t count, pgmb_arena *arena,
                          const pgmb_csv_row **row, pgmb_error *err)
{
    pgmb_csv_page start = csv->pages.items[page_of(csv, first)];
    size_t after = page_of(csv, first + count - 1) + 1;
    size_t end = after < csv->pages.count ? csv->pages.items[after].offset
                                          : csv->stored_bytes + csv->last_page.size;
    char *bytes = pgmb_arena_alloc(arena, end - start.offset, 1);
    if (!bytes)
        return pgmb_fail_memory(err);
    PGMB_TRY(fetch(csv, start.offset, end - start.offset, bytes, err));
    *row = (const pgmb_csv_row *)bytes;
    for (size_t i = start.first_row; i < first; i++)
        *row = pgmb_row_next(*row);
    return PGMB_OK;
}

pgmb_status pgmb_csv_each_row(const pgmb_csv *csv, pgmb_row_visitor *visit, void *context,
                              pgmb_error *err)
{
    const size_t rows_per_fetch = 256;
    pgmb_arena fetched = {0};
    pgmb_status status = PGMB_OK;
    for (size_t first = 0; first < csv->n_rows && status == PGMB_OK; first += rows_per_fetch) {
        size_t count = PGMB_MIN(rows_per_fetch, csv->n_rows - first);
        const pgmb_csv_row *row = NULL;
        pgmb_arena_reset(&fetched);
        status = pgmb_csv_rows(csv, first, count, &fetched, &row, err);
        for (size_t i = 0; i < count && status == PGMB_OK; i++, row = pgmb_row_next(row))
            status = visit(csv, row, context, err);
    }
    pgmb_arena_free(&fetched);
    return status;
}

const char *pgmb_row_cell(const pgmb_csv_row *row, size_t column)
{
    if (column >= row->n_cells)
        return "";
    const char *text = pgmb_row_cells(row);
    for (size_t i = 0; i < column; i++)
        text += strlen(text) + 1;
    return text;
}

static bool is_among(pgmb_span cell, const char *list)
{
    do {
        pgmb_span item = pgmb_span_trim((pgmb_span){list, strcspn(list, ",")});
        if (item.length == cell.length && strncasecmp(item.text, cell.text, cell.length) == 0)
            return true;
        list += strcspn(list, ",");
    } while (*list++);
    return false;
}

bool pgmb_cell_is_missing(const pgmb_csv *csv, pgmb_span cell)
{
    static const char *const spellings[] = {"?", "*", "NA", "NaN", "N/A", "#N/A", "NULL", "<NA>"};
    cell = pgmb_span_trim(cell);
    for (size_t i = 0; i < PGMB_COUNT(spellings); i++)
        if (strlen(spellings[i]) == cell.length &&
            strncasecmp(spellings[i], cell.text, cell.length) == 0)
            return true;
    return cell.length == 0 ||
           (csv->missing && (is_among(cell, csv->missing) ||
                             is_among(pgmb_without_zero_fraction(cell), csv->missing)));
}

void pgmb_csv_close(pgmb_csv *csv)
{
    if (csv->stored_bytes)
        close(csv->descriptor);
    free(csv->pages.items);
    pgmb_sink_free(&csv->last_page);
    pgmb_arena_free(&csv->arena);
    *csv = (pgmb_csv){0};
}
