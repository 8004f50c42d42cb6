#include "batch/answered.h"

#include "base/option_name.h"
#include "io/csv.h"
#include "io/path.h"
#include "io/source.h"
#include "results/format.h"
#include "results/reader.h"

#include <sys/stat.h>

enum {
    MOST_TEXT_BYTES = 16 << 20, /* more text than this is taken to have answers */
    ROWS_PER_FETCH = 256
};

static bool names_answer(const char *word)
{
    for (pgmb_status status = PGMB_OK; pgmb_status_is_answer(status); status++)
        if (strcmp(word, pgmb_status_name(status)) == 0)
            return true;
    return false;
}

static bool records_have_answers(const char *path)
{
    pgmb_result_reader *reader = NULL;
    const pgmb_record *record = NULL;
    pgmb_error ignored;
    pgmb_status status = pgmb_result_reader_open(path, &reader, &ignored);
    do {
        if (status == PGMB_OK)
            status = pgmb_result_reader_next(reader, &record, &ignored);
    } while (status == PGMB_OK && record && !pgmb_status_is_answer(record->answer.status));
    bool has_answers = status != PGMB_OK || record;
    pgmb_result_reader_free(reader);
    return has_answers;
}

/* A record starts with the line "MODEL: STATUS", and indents its other lines. */
static bool text_has_answers(const char *path)
{
    pgmb_input text;
    pgmb_error ignored;
    bool has_answers = pgmb_input_open(&text, path, MOST_TEXT_BYTES, NULL, &ignored) != PGMB_OK;
    for (char *rest = text.buffer, *line; !has_answers && (line = strsep(&rest, "\r\n"));) {
        const char *last_word = strrchr(line, ' ');
        if (*line && *line != ' ')
            has_answers = !last_word || names_answer(last_word + 1);
    }
    pgmb_input_close(&text);
    return has_answers;
}

static bool row_has_answer(const pgmb_csv_row *row, size_t status_column)
{
    const char *cell = pgmb_row_cells(row);
    for (size_t i = 0; i < status_column && i + 1 < row->n_cells; i++)
        cell += strlen(cell) + 1;
    return row->n_cells > status_column && names_answer(cell);
}

/* A table without a status is one of samples. */
static bool rows_have_answers(const pgmb_csv *csv, pgmb_arena *arena)
{
    size_t column = 0;
    while (column < csv->n_columns && strcmp(csv->columns[column].name, "status") != 0)
        column++;
    bool has_answers = column == csv->n_columns || strcmp(csv->columns->name, "model") != 0;
    for (size_t first = 0; first < csv->n_rows && !has_answers; first += ROWS_PER_FETCH) {
        size_t count = PGMB_MIN(ROWS_PER_FETCH, csv->n_rows - first);
        const pgmb_csv_row *row = NULL;
        pgmb_error ignored;
        pgmb_arena_reset(arena);
        if (pgmb_csv_rows(csv, first, count, arena, &row, &ignored) != PGMB_OK)
            return true;
        for (size_t i = 0; i < count; i++, row = pgmb_row_next(row))
            has_answers |= row_has_answer(row, column);
    }
    return has_answers;
}

static bool table_has_answers(const char *path)
{
    pgmb_csv csv;
    pgmb_arena arena = {0};
    pgmb_error ignored;
    pgmb_status status = pgmb_csv_open(&csv, path, &(pgmb_column_options){0}, &ignored);
    bool is_header_alone = csv.n_columns > 0 && csv.n_rows == 0;
    bool has_answers = status == PGMB_OK ? rows_have_answers(&csv, &arena) : !is_header_alone;
    pgmb_csv_close(&csv);
    pgmb_arena_free(&arena);
    return has_answers;
}

bool pgmb_output_has_answers(const pgmb_output *output)
{
    const char *path = output->path;
    struct stat file;
    if (pgmb_path_is_stream(path) || stat(path, &file) != 0 || !S_ISREG(file.st_mode) ||
        file.st_size == 0)
        return false;
    char room[sizeof "{"];
    if (output->is_readable || pgmb_path_is_hdf5(path) ||
        *pgmb_path_head(path, room, sizeof room).bytes == '{')
        return records_have_answers(path);
    return output->format->separator ? table_has_answers(path) : text_has_answers(path);
}

pgmb_status pgmb_spare_answers(const pgmb_output *output, pgmb_error *err)
{
    if (output->force || !pgmb_output_has_answers(output))
        return PGMB_OK;
    return pgmb_fail_at(
        err, output->path, 0,
        "kept as it was, since it has answers and no new record has one; %s replaces it",
        pgmb_option_name("force"));
}
