#include "learn/bad_cells.h"

#include "base/digest.h"
#include "base/hash_table.h"
#include "base/option_name.h"
#include "model/names.h"
#include "solver/csv_cases.h"

#include <stdlib.h>

enum {
    MOST_IN_A_COLUMN = 200 /* one that has more holds something else, such as measurements */
};

typedef struct bad_cell {
    size_t column;
    const char *text;
    size_t first_line;
    size_t n_rows;
} bad_cell;

typedef struct survey {
    pgmb_binding binding;
    PGMB_ARRAY(bad_cell) cells;
    pgmb_hash_table positions;
    size_t *n_in_column; /* past the most, it has others that are not kept */
    pgmb_arena arena;
} survey;

static bool count_cell(survey *found, size_t column, pgmb_span cell, size_t line)
{
    if (!pgmb_hash_table_reserve(&found->positions, 1))
        return false;
    uint32_t hash = (uint32_t)pgmb_digest(cell.text, cell.length, column);
    for (pgmb_hash_search search = pgmb_hash_table_search(&found->positions, hash);
         pgmb_hash_next(&search);) {
        bad_cell *known = &found->cells.items[search.value];
        if (known->column == column && pgmb_name_is(known->text, cell)) {
            known->n_rows++;
            return true;
        }
    }
    if (++found->n_in_column[column] > MOST_IN_A_COLUMN)
        return true;
    bad_cell fresh = {column, pgmb_arena_text(&found->arena, cell.text, cell.length), line, 1};
    pgmb_hash_table_add(&found->positions, hash, (uint32_t)found->cells.count);
    return fresh.text && pgmb_array_push(&found->cells, fresh);
}

static pgmb_status survey_row(const pgmb_csv *csv, const pgmb_csv_row *row, void *context,
                              pgmb_error *err)
{
    survey *found = context;
    const char *text = pgmb_row_cells(row);
    for (size_t i = 0; i < row->n_cells && i < csv->n_columns; i++) {
        pgmb_span cell = {text, strlen(text)};
        if (!pgmb_is_sample_cell(&found->binding, i, cell, NULL) &&
            !count_cell(found, i, cell, row->line))
            return pgmb_fail_memory(err);
        text += cell.length + 1;
    }
    return PGMB_OK;
}

static void report_all(const survey *found, pgmb_bad_cell_reporter *report)
{
    const pgmb_csv *csv = found->binding.csv;
    pgmb_error line;
    for (size_t i = 0; i < found->cells.count; i++) {
        bad_cell cell = found->cells.items[i];
        pgmb_is_sample_cell(&found->binding, cell.column, (pgmb_span){cell.text, strlen(cell.text)},
                            &line);
        pgmb_error_format(&line, csv->name, cell.first_line, "%s (in %zu %s)", line.message,
                          cell.n_rows, cell.n_rows == 1 ? "row" : "rows");
        report(line.message);
    }
    for (size_t i = 0; i < csv->n_columns; i++) {
        if (found->n_in_column[i] <= MOST_IN_A_COLUMN)
            continue;
        const char *name = csv->columns[i].name;
        pgmb_error_format(&line, csv->name, 0, "column %s has %zu more cells that are no state",
                          pgmb_quote(name, strlen(name)).text,
                          found->n_in_column[i] - MOST_IN_A_COLUMN);
        report(line.message);
    }
}

void pgmb_report_bad_cells(const pgmb_csv *csv, const pgmb_model *model,
                           pgmb_bad_cell_reporter *report, pgmb_error *err)
{
    pgmb_error ignored;
    survey found = {.n_in_column = calloc(csv->n_columns + 1, sizeof *found.n_in_column)};
    if (found.n_in_column &&
        pgmb_bind(&found.binding, csv, model, &found.arena, &ignored) == PGMB_OK &&
        pgmb_csv_each_row(csv, survey_row, &found, &ignored) == PGMB_OK && found.cells.count > 0) {
        report_all(&found, report);
        pgmb_error_format(err, csv->name, 0,
                          "nothing is learned; correct what is listed, or give %s the cells that "
                          "stand for no value",
                          pgmb_option_name("missing"));
    }
    free(found.n_in_column);
    free(found.cells.items);
    free(found.positions.slots);
    pgmb_arena_free(&found.arena);
}
