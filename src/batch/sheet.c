/* A sheet's columns, and the store of its rows. */
#include "batch/sheet.h"

#include "batch/scratch.h"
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
static const char *after_any_name(const char *list, const pgmb_sheet *const *sheets, size_t count)
{
    const char *furthest = after_name(list, ""); /* an empty item is no mistake */
    for (size_t s = 0; s < count; s++) {
        for (size_t i = 0; i < sheets[s]->n_columns; i++) {
            const char *end = after_name(list, sheets[s]->columns[i].name);
            if (end && (!furthest || end > furthest))
                furthest = end;
        }
    }
    return furthest;
}

static pgmb_status refuse_ignored(pgmb_span name, const pgmb_sheet *sheet, pgmb_error *err)
{
    pgmb_error_format(err, sheet->name, sheet->header_line,
                      "there is no column %s, which --ignore-columns names",
                      pgmb_quote(name.text, name.length).text);
    const char **names = (const char **)calloc(sheet->n_columns + 1, sizeof *names);
    for (size_t i = 0; names && i < sheet->n_columns; i++)
        names[i] = sheet->columns[i].name;
    if (names && sheet->n_columns > 0)
        pgmb_error_suggest(err, name.text, name.length, names, sheet->n_columns);
    free((void *)names);
    return PGMB_ERROR;
}

pgmb_status pgmb_check_ignored_columns(const pgmb_column_options *options,
                                       const pgmb_sheet *const *sheets, size_t count,
                                       pgmb_error *err)
{
    const char *list = options->ignore_columns;
    if (!list)
        return PGMB_OK;
    do {
        const char *end = after_any_name(list, sheets, count);
        if (!end)
            return refuse_ignored((pgmb_span){list, strcspn(list, ",")}, sheets[0], err);
        list = end;
    } while (*list++);
    return PGMB_OK;
}

static pgmb_status find_id_column(pgmb_sheet *sheet, const char *asked, pgmb_error *err)
{
    const char *name = asked ? asked : "id";
    for (size_t i = 0; i < sheet->n_columns; i++) {
        if (is_named(sheet->columns[i].name, (pgmb_span){name, strlen(name)})) {
            sheet->id_column = i;
            sheet->columns[i].is_ignored |= asked != NULL;
            return PGMB_OK;
        }
    }
    sheet->id_column = SIZE_MAX;
    if (asked)
        return pgmb_fail_at(err, sheet->name, sheet->header_line,
                            "the header has no column '%s', which --id-column names", asked);
    return PGMB_OK;
}

pgmb_status pgmb_sheet_set_header(pgmb_sheet *sheet, pgmb_sheet_row row, const char *cells,
                                  const pgmb_column_options *options, pgmb_error *err)
{
    const char *name = pgmb_arena_copy(&sheet->arena, cells, row.size, 1);
    sheet->columns = pgmb_arena_alloc(&sheet->arena, row.n_cells, sizeof *sheet->columns);
    if (!name || !sheet->columns)
        return pgmb_fail_memory(err);
    sheet->header_line = row.line;
    sheet->n_columns = row.n_cells;
    for (size_t i = 0; i < row.n_cells; i++, name += strlen(name) + 1) {
        bool is_blank = is_named(name, (pgmb_span){"", 0});
        pgmb_column *column = &sheet->columns[i];
        column->name = is_blank ? "" : pgmb_cell_unguarded(name);
        /* pandas and R number their rows in a first column that has no name. */
        column->is_ignored =
            (is_blank && i == 0) ||
            (options->ignore_columns && is_listed(column->name, options->ignore_columns));
        if (!is_blank)
            sheet->n_required = i + 1;
    }
    return find_id_column(sheet, options->id_column, err);
}

static pgmb_status store_last_page(pgmb_sheet *sheet, pgmb_error *err)
{
    int descriptor = sheet->stored_bytes ? sheet->descriptor : pgmb_scratch_open();
    pgmb_sink *page = &sheet->last_page;
    size_t offset = sheet->stored_bytes;
    if (descriptor >= 0) {
        sheet->descriptor = descriptor;
        sheet->stored_bytes += page->size;
    }
    if (descriptor < 0 || !pgmb_write_at(descriptor, page->bytes, page->size, offset))
        return pgmb_fail_at(err, sheet->name, 0, "cannot keep its rows in %s: %s; set TMPDIR",
                            pgmb_scratch_directory(), strerror(errno));
    page->size = 0;
    return PGMB_OK;
}

pgmb_status pgmb_sheet_add_row(pgmb_sheet *sheet, pgmb_sheet_row row, const char *cells,
                               pgmb_error *err)
{
    static const char padding[alignof(pgmb_sheet_row)];
    pgmb_sink *page = &sheet->last_page;
    if (page->size >= PAGE_BYTES)
        PGMB_TRY(store_last_page(sheet, err));
    if (page->size == 0 &&
        !pgmb_array_push(&sheet->pages, (pgmb_sheet_page){sheet->n_rows, sheet->stored_bytes}))
        return pgmb_fail_memory(err);

    size_t cells_size = row.size;
    size_t n_padding = -cells_size % sizeof padding;
    row.size = (uint32_t)(sizeof row + cells_size + n_padding);
    pgmb_sink_write(page, &row, sizeof row);
    pgmb_sink_write(page, cells, cells_size);
    pgmb_sink_write(page, padding, n_padding);
    sheet->n_rows++;
    return pgmb_sink_check(page, err);
}

static size_t page_of(const pgmb_sheet *sheet, size_t row)
{
    size_t low = 0;
    for (size_t high = sheet->pages.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        if (sheet->pages.items[middle].first_row <= row)
            low = middle;
        else
            high = middle;
    }
    return low;
}

pgmb_status pgmb_sheet_rows(const pgmb_sheet *sheet, size_t first, size_t count, pgmb_arena *arena,
                            const pgmb_sheet_row **row, pgmb_error *err)
{
    pgmb_sheet_page start = sheet->pages.items[page_of(sheet, first)];
    size_t after = page_of(sheet, first + count - 1) + 1;
    bool reaches_last = after == sheet->pages.count;
    size_t stored =
        (reaches_last ? sheet->stored_bytes : sheet->pages.items[after].offset) - start.offset;
    size_t in_memory = reaches_last ? sheet->last_page.size : 0;

    char *bytes = pgmb_arena_alloc(arena, stored + in_memory, 1);
    if (!bytes)
        return pgmb_fail_memory(err);
    if (!pgmb_read_at(sheet->descriptor, bytes, stored, start.offset))
        return pgmb_fail_at(err, sheet->name, 0, "cannot read its rows back: %s", strerror(errno));
    memcpy(bytes + stored, sheet->last_page.bytes, in_memory);

    *row = (const pgmb_sheet_row *)bytes;
    for (size_t i = start.first_row; i < first; i++)
        *row = pgmb_row_next(*row);
    return PGMB_OK;
}

void pgmb_sheet_close(pgmb_sheet *sheet)
{
    if (sheet->stored_bytes)
        close(sheet->descriptor);
    free(sheet->pages.items);
    pgmb_sink_free(&sheet->last_page);
    pgmb_arena_free(&sheet->arena);
    *sheet = (pgmb_sheet){0};
}
