#include "results/wide.h"

#include "base/array.h"
#include "io/escape.h"
#include "results/table.h"

#include <string.h>
#include <xxhash.h>

/* Samples take a row of the table each, rather than columns. */
static bool is_samples(const pgmb_grid *grid)
{
    return grid->field->offset == offsetof(pgmb_record, answer.samples);
}

/* When samples are all that was asked for, the table holds nothing else, and can be read as data.
 */
static bool open_columns(const pgmb_render *render, pgmb_grid *grid, size_t f,
                         const pgmb_record *record)
{
    return pgmb_grid_open(grid, &pgmb_fields[f], record) &&
           (render->output->tasks != PGMB_TASK_SAMPLE || is_samples(grid));
}

static bool has_same_cells(const pgmb_grid *a, const pgmb_grid *b)
{
    if (a->n_rows != b->n_rows || a->value.n_elements != b->value.n_elements)
        return false;
    size_t size = (a->n_rows + 1) * sizeof(size_t);
    return a->value.n_rows == 0 || memcmp(a->value.offsets, b->value.offsets, size) == 0;
}

static bool has_same_columns(const pgmb_record *a, const pgmb_record *b)
{
    if (b->case_index <= a->case_index || strcmp(a->model, b->model) != 0 ||
        a->answer.status != b->answer.status || !a->answer.message != !b->answer.message ||
        a->kept_columns.count != b->kept_columns.count)
        return false;
    for (size_t f = 0; f < PGMB_N_FIELDS; f++) {
        pgmb_grid grids[2];
        bool present = pgmb_grid_open(&grids[0], &pgmb_fields[f], a);
        if (present != pgmb_grid_open(&grids[1], &pgmb_fields[f], b) ||
            (present && !has_same_cells(&grids[0], &grids[1])))
            return false;
    }
    return true;
}

/* "lung=yes" for a marginal, "lung" for a sample; else "max_marginal:lung=yes" and the like. */
static void put_name(pgmb_sink *name, const pgmb_grid *grid, pgmb_cell cell, size_t row,
                     size_t column)
{
    const pgmb_field *field = grid->field;
    if (!is_samples(grid) && field->offset != offsetof(pgmb_record, answer.marginals))
        pgmb_sink_text(name, field->quantity);
    if (field->shape == PGMB_SHAPE_SINGLE)
        return;
    if (name->size > 0)
        pgmb_sink_char(name, ':');
    if (field->offset == offsetof(pgmb_record, answer.top_assignments)) {
        pgmb_sink_unsigned(name, row);
        pgmb_sink_char(name, ':');
    }
    pgmb_write_caption(name, cell.variable);
    if (pgmb_grid_is_assignment(grid) || field->meaning == PGMB_MEANS_RANKED)
        return;
    bool is_numbered =
        field->meaning == PGMB_MEANS_TABLES || field->meaning == PGMB_MEANS_VARIABLES;
    pgmb_sink_char(name, is_numbered ? ':' : '=');
    pgmb_write_caption(name, is_numbered ? (pgmb_caption){NULL, column} : cell.state);
}

/* Returns how many there are. */
static size_t put_names(const pgmb_render *render, const pgmb_record *record)
{
    pgmb_sink name = {0};
    size_t count = record->kept_columns.count;
    for (size_t i = 0; i < count; i++)
        pgmb_write_caption_cell(render->out, (pgmb_caption){record->kept_columns.values[2 * i], 0},
                                '\0');
    for (size_t f = 0; f < PGMB_N_FIELDS; f++) {
        pgmb_grid grid;
        if (!open_columns(render, &grid, f, record))
            continue;
        size_t n_rows = is_samples(&grid) ? PGMB_MIN(grid.n_rows, 1) : grid.n_rows;
        for (size_t row = 0; row < n_rows; row++) {
            for (size_t column = 0; column < pgmb_grid_row_length(&grid, row); column++, count++) {
                if (!pgmb_sink_goes_on(render->out))
                    break;
                name.size = 0;
                put_name(&name, &grid, pgmb_grid_cell(&grid, row, column, render->captions), row,
                         column);
                pgmb_sink_char(&name, '\0');
                pgmb_write_caption_cell(render->out,
                                        (pgmb_caption){name.failure ? "" : name.bytes, 0}, '\0');
            }
        }
    }
    if (name.failure)
        render->out->failure = name.failure;
    pgmb_sink_free(&name);
    if (record->answer.message)
        pgmb_sink_write(render->out, "message", sizeof "message");
    return count + (record->answer.message != NULL);
}

static void put_cells(const pgmb_render *render, const pgmb_grid *grid, size_t row, size_t length)
{
    bool is_caption = pgmb_grid_is_assignment(grid) || grid->field->meaning == PGMB_MEANS_VARIABLES;
    size_t own_length = pgmb_grid_row_length(grid, row);
    for (size_t column = 0; column < length && pgmb_sink_goes_on(render->out); column++) {
        if (column < own_length && is_caption) {
            pgmb_cell cell = pgmb_grid_cell(grid, row, column, render->captions);
            pgmb_write_caption_cell(render->out, cell.state, '\0');
            continue;
        }
        if (column < own_length)
            pgmb_sink_double(render->out, pgmb_grid_value(grid, row, column));
        pgmb_sink_char(render->out, '\0');
    }
}

static void put_row(const pgmb_render *render, const pgmb_record *record, size_t sample)
{
    pgmb_write_leading_cells(render->out, record, '\0');
    for (size_t i = 0; i < record->kept_columns.count; i++)
        pgmb_write_caption_cell(render->out,
                                (pgmb_caption){record->kept_columns.values[2 * i + 1], 0}, '\0');
    for (size_t f = 0; f < PGMB_N_FIELDS; f++) {
        pgmb_grid grid;
        if (!open_columns(render, &grid, f, record) || grid.n_rows == 0)
            continue;
        if (is_samples(&grid)) {
            put_cells(render, &grid, sample, pgmb_grid_row_length(&grid, 0));
            continue;
        }
        for (size_t row = 0; row < grid.n_rows; row++)
            put_cells(render, &grid, row, pgmb_grid_row_length(&grid, row));
    }
    if (record->answer.message)
        pgmb_write_caption_cell(render->out, (pgmb_caption){record->answer.message, 0}, '\0');
}

static void put_section(const pgmb_render *render, const pgmb_record *records, size_t count)
{
    pgmb_sink *out = render->out;
    pgmb_wide_section section;
    memset(&section, 0, sizeof section); /* its padding is written too */
    section.is_unanswered = records->answer.status > PGMB_APPROXIMATE;
    section.model_hash = XXH3_64bits(records->model, strlen(records->model));
    section.last_case = records[count - 1].case_index;

    size_t start = out->size;
    pgmb_sink_write(out, &section, sizeof section);
    section.n_columns = put_names(render, records);
    section.names_size = out->size - start - sizeof section;
    for (size_t i = 0; i < count; i++) {
        size_t n_rows = PGMB_MAX(records[i].answer.samples.n_rows, 1);
        for (size_t row = 0; row < n_rows; row++)
            put_row(render, &records[i], row);
    }
    section.rows_size = out->size - start - sizeof section - section.names_size;
    if (!out->failure)
        memcpy(out->bytes + start, &section, sizeof section);
}

void pgmb_render_wide(const pgmb_render *render, const pgmb_record *records, size_t count)
{
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && has_same_columns(&records[end - 1], &records[end]))
            end++;
        put_section(render, records + first, end - first);
    }
}
