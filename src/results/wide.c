#include "results/wide.h"

#include "base/array.h"
#include "base/error.h"
#include "base/option_name.h"
#include "results/table.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    /* Models with unlike variables each bring their own columns, and the table would grow with the
     * square of their number. Past this many empty cells to a filled one, it is refused. */
    MOST_SPARSENESS = 100,
    SMALL_TABLE_CELLS = 1 << 24
};

typedef struct column {
    const char *name;
    size_t index;
    size_t last_section; /* that had it, counted from 1 */
} column;

typedef struct wide_writer {
    const pgmb_output *output;
    pgmb_sink out;
    FILE *scratch; /* for each section: itself, the index of each of its columns, and its rows */
    pgmb_arena arena;
    void *by_name; /* a tree of columns */
    PGMB_ARRAY(column *) columns;
    PGMB_ARRAY(size_t) indices;
    size_t n_sections;
    uint64_t model_hash; /* of the last one */
    bool has_several_cases;
    bool needs_leading_cells;
    double filled_width; /* summed over sections */
} wide_writer;

static pgmb_status fail_scratch(const wide_writer *writer, pgmb_error *err)
{
    return pgmb_fail_at(err, writer->output->path, 0, "cannot use a scratch file: %s",
                        strerror(errno));
}

/* Beside the output where possible: /tmp is often memory. */
static pgmb_status open_scratch(wide_writer *writer, pgmb_error *err)
{
    if (!writer->out.file.temporary_path) {
        writer->scratch = tmpfile();
        return writer->scratch ? PGMB_OK : fail_scratch(writer, err);
    }
    char *path;
    if (asprintf(&path, "%s.rows", writer->out.file.temporary_path) < 0)
        return pgmb_fail_memory(err);
    writer->scratch = fopen(path, "w+x");
    pgmb_status status = writer->scratch ? PGMB_OK : fail_scratch(writer, err);
    if (writer->scratch)
        unlink(path);
    free(path);
    return status;
}

static pgmb_status open_wide(void *state, const pgmb_output *output, pgmb_error *err)
{
    wide_writer *writer = state;
    writer->output = output;
    writer->needs_leading_cells = output->tasks != PGMB_TASK_SAMPLE;
    PGMB_TRY(pgmb_sink_open(&writer->out, output->path, output->compression, err));
    return open_scratch(writer, err);
}

static int compare_columns(const void *a, const void *b)
{
    return strcmp(((const column *)a)->name, ((const column *)b)->name);
}

/* Finds or adds it; NULL if memory runs out. `guess` is where it is if the models are alike. */
static column *column_named(wide_writer *writer, const char *name, size_t guess)
{
    if (guess < writer->columns.count && strcmp(writer->columns.items[guess]->name, name) == 0)
        return writer->columns.items[guess];
    column wanted = {name, writer->columns.count, 0};
    column **found = tfind(&wanted, &writer->by_name, compare_columns);
    if (found)
        return *found;
    wanted.name = pgmb_arena_text(&writer->arena, name, strlen(name));
    column *added = pgmb_arena_copy(&writer->arena, &wanted, 1, sizeof wanted);
    bool is_added = wanted.name && added && pgmb_array_push(&writer->columns, added) &&
                    tsearch(added, &writer->by_name, compare_columns);
    return is_added ? added : NULL;
}

static pgmb_status index_columns(wide_writer *writer, const char *names, size_t count,
                                 pgmb_error *err)
{
    if (!pgmb_array_reserve(&writer->indices, count + 1))
        return pgmb_fail_memory(err);
    for (size_t i = 0; i < count; i++, names += strlen(names) + 1) {
        column *found = column_named(writer, names, i);
        if (!found)
            return pgmb_fail_memory(err);
        if (found->last_section == writer->n_sections)
            return pgmb_fail_at(err, writer->output->path, 0,
                                "two columns would be called %s; leave out %s", names,
                                pgmb_option_name("wide"));
        found->last_section = writer->n_sections;
        writer->indices.items[i] = found->index;
    }
    writer->filled_width += (double)(count + PGMB_N_LEADING_COLUMNS);
    double width = (double)writer->columns.count * (double)writer->n_sections;
    if (width > SMALL_TABLE_CELLS && width > MOST_SPARSENESS * writer->filled_width)
        return pgmb_fail_at(err, writer->output->path, 0,
                            "the models share too few variables for one wide table (%zu columns so "
                            "far); leave out %s",
                            writer->columns.count, pgmb_option_name("wide"));
    return PGMB_OK;
}

static pgmb_status append_wide(void *state, const char *piece, size_t size, pgmb_error *err)
{
    wide_writer *writer = state;
    for (const char *end = piece + size; piece < end;) {
        pgmb_wide_section section;
        memcpy(&section, piece, sizeof section);
        const char *names = piece + sizeof section;
        const char *rows = names + section.names_size;
        piece = rows + section.rows_size;

        bool is_another_model =
            writer->n_sections++ > 0 && section.model_hash != writer->model_hash;
        writer->model_hash = section.model_hash;
        writer->has_several_cases |= section.last_case > 0;
        writer->needs_leading_cells |= section.is_unanswered || is_another_model;
        PGMB_TRY(index_columns(writer, names, section.n_columns, err));
        FILE *scratch = writer->scratch;
        if (fwrite(&section, sizeof section, 1, scratch) != 1 ||
            fwrite(writer->indices.items, sizeof(size_t), section.n_columns, scratch) !=
                section.n_columns ||
            fwrite(rows, 1, section.rows_size, scratch) != section.rows_size)
            return fail_scratch(writer, err);
    }
    return PGMB_OK;
}

/* `cells` has the leading ones and then one per column; NULL is empty. The samples of one model
 * have none of the leading cells, but for an id if there are several cases. */
static void put_line(wide_writer *writer, const char *const *cells)
{
    pgmb_sink *out = &writer->out;
    char separator = writer->output->format->separator;
    size_t first = writer->needs_leading_cells ? 0 : PGMB_N_LEADING_COLUMNS;
    if (first > 0 && writer->has_several_cases) {
        pgmb_sink_text(out, cells[*cells[PGMB_COLUMN_ID] ? PGMB_COLUMN_ID : PGMB_COLUMN_CASE]);
        pgmb_sink_char(out, separator);
    }
    for (size_t i = first; i < PGMB_N_LEADING_COLUMNS + writer->columns.count; i++) {
        if (i > first)
            pgmb_sink_char(out, separator);
        if (cells[i])
            pgmb_sink_text(out, cells[i]);
    }
    pgmb_sink_char(out, '\n');
}

static pgmb_status put_section(wide_writer *writer, const char **cells, pgmb_error *err)
{
    pgmb_wide_section section;
    size_t *indices = writer->indices.items;
    if (fread(&section, sizeof section, 1, writer->scratch) != 1 ||
        fread(indices, sizeof *indices, section.n_columns, writer->scratch) != section.n_columns)
        return fail_scratch(writer, err);
    char *rows = pgmb_arena_alloc(&writer->arena, section.rows_size, 1);
    if (!rows)
        return pgmb_fail_memory(err);
    if (fread(rows, 1, section.rows_size, writer->scratch) != section.rows_size)
        return fail_scratch(writer, err);

    const char **own_cells = cells + PGMB_N_LEADING_COLUMNS;
    memset(own_cells, 0, writer->columns.count * sizeof *cells);
    for (const char *next = rows; next < rows + section.rows_size;) {
        for (size_t i = 0; i < PGMB_N_LEADING_COLUMNS; i++, next += strlen(next) + 1)
            cells[i] = next;
        for (size_t i = 0; i < section.n_columns; i++, next += strlen(next) + 1)
            own_cells[indices[i]] = next;
        put_line(writer, cells);
    }
    return pgmb_sink_check(&writer->out, err);
}

/* Indices above samples would look like one more sample, so they are quoted. NULL if memory runs
 * out. */
static const char *heading_of(wide_writer *writer, const char *name)
{
    if (writer->needs_leading_cells || name[strspn(name, "0123456789")] != '\0')
        return name;
    size_t size = strlen(name) + sizeof "\"\"";
    char *quoted = pgmb_arena_alloc(&writer->arena, size, 1);
    if (quoted)
        snprintf(quoted, size, "\"%s\"", name);
    return quoted;
}

static pgmb_status finish_wide(void *state, pgmb_error *err)
{
    static const char *const leading[PGMB_N_LEADING_COLUMNS] = {"model", "case", "id", "status"};
    wide_writer *writer = state;
    size_t width = PGMB_N_LEADING_COLUMNS + writer->columns.count;
    const char **cells = pgmb_arena_alloc(&writer->arena, width, sizeof *cells);
    if (!cells)
        return pgmb_fail_memory(err);
    memcpy(cells, leading, sizeof leading);
    for (size_t i = 0; i < writer->columns.count; i++) {
        cells[PGMB_N_LEADING_COLUMNS + i] = heading_of(writer, writer->columns.items[i]->name);
        if (!cells[PGMB_N_LEADING_COLUMNS + i])
            return pgmb_fail_memory(err);
    }
    put_line(writer, cells);

    if (fseek(writer->scratch, 0, SEEK_SET) != 0)
        return fail_scratch(writer, err);
    pgmb_arena_mark mark = pgmb_arena_tell(&writer->arena);
    for (size_t i = 0; i < writer->n_sections; i++) {
        PGMB_TRY(put_section(writer, cells, err));
        pgmb_arena_rewind(&writer->arena, mark);
    }
    return pgmb_sink_commit(&writer->out, err);
}

static void release_wide(void *state)
{
    wide_writer *writer = state;
    for (size_t i = 0; i < writer->columns.count; i++)
        tdelete(writer->columns.items[i], &writer->by_name, compare_columns);
    if (writer->scratch)
        fclose(writer->scratch);
    pgmb_sink_free(&writer->out);
    pgmb_arena_free(&writer->arena);
    free(writer->columns.items);
    free(writer->indices.items);
}

static const pgmb_assembler assembler = {
    .state_size = sizeof(wide_writer),
    .open = open_wide,
    .append = append_wide,
    .finish = finish_wide,
    .release = release_wide,
};

const pgmb_result_format pgmb_results_wide_csv = {
    .name = "csv",
    .separator = ',',
    .render = pgmb_render_wide,
    .assembler = &assembler,
};

const pgmb_result_format pgmb_results_wide_tsv = {
    .name = "tsv",
    .separator = '\t',
    .render = pgmb_render_wide,
    .assembler = &assembler,
};
