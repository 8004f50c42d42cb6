#include "cli/info_rows.h"

#include "base/array.h"
#include "io/escape.h"
#include "io/numbers.h"

#include <math.h>
#include <string.h>

typedef enum cell_kind {
    ABSENT,
    TEXT,
    COUNT,
    WORK,
    BYTES,
    TRUTH
} cell_kind;

typedef struct cell {
    const char *key;
    const char *heading; /* for people; NULL if their table shows it otherwise */
    cell_kind kind;
    const char *text;
    double number;
} cell;

enum {
    N_CELLS = 17,
    LEAST_COLUMN_WIDTH = 7,
    BYTES_PER_UNIT = 1024
};

typedef struct cells {
    cell items[N_CELLS];
} cells;

static cells cells_of(const cli_info_row *row)
{
    cell_kind count = row->format ? COUNT : ABSENT;
    bool fits = pgmb_status_is_answer(row->status);
    return (cells){{
        {"model", NULL, TEXT, .text = row->model},
        {"status", NULL, TEXT, .text = pgmb_status_name(row->status)},
        {"format", "format", row->format ? TEXT : ABSENT, .text = row->format},
        {"variables", "vars", count, .number = (double)row->n_variables},
        {"factors", "factors", count, .number = (double)row->n_factors},
        {"max_states", "states", count, .number = (double)row->most_states},
        {"max_scope", "scope", count, .number = (double)row->largest_scope},
        {"entries", NULL, count, .number = (double)row->n_entries},
        {"zeros", "zeros", count, .number = (double)row->n_zeros},
        {"cases", "cases", count, .number = (double)row->n_cases},
        {"observed", "observed", count, .number = (double)row->n_observed},
        {"width", "width", row->has_width ? COUNT : ABSENT, .number = row->effort.width},
        {"work", "work", row->has_plan ? WORK : ABSENT, .number = row->effort.work},
        {"memory_bytes", "memory", row->has_plan ? BYTES : ABSENT,
         .number = row->effort.memory_bytes},
        {"fits", "fits", fits || row->status == PGMB_TOO_LARGE ? TRUTH : ABSENT, .number = fits},
        {"message", NULL, row->message ? TEXT : ABSENT, .text = row->message},
        {"structured_factors", NULL, count, .number = (double)row->n_structured},
    }};
}

static void write_bytes(pgmb_sink *out, double bytes)
{
    const char *unit = "BKMGT";
    double amount = bytes;
    for (; amount >= BYTES_PER_UNIT && unit[1]; unit++)
        amount /= BYTES_PER_UNIT;
    if (amount >= BYTES_PER_UNIT)
        pgmb_sink_printf(out, "%*.0e ", LEAST_COLUMN_WIDTH, bytes);
    else
        pgmb_sink_printf(out, "%*.4g%c ", LEAST_COLUMN_WIDTH - 1, ceil(amount), *unit);
}

/* The model's name comes last, where its length upsets no column. */
static void write_text(pgmb_sink *out, const cli_info_row *row, const cells *all)
{
    for (const cell *item = all->items; item < all->items + N_CELLS; item++) {
        if (!item->heading)
            continue;
        int width = PGMB_MAX((int)strlen(item->heading), LEAST_COLUMN_WIDTH);
        if (item->kind == COUNT)
            pgmb_sink_printf(out, "%*.0f ", width, item->number);
        else if (item->kind == WORK)
            pgmb_sink_printf(out, "%*.2g ", width, item->number);
        else if (item->kind == BYTES)
            write_bytes(out, item->number);
        else if (item->kind == TRUTH)
            pgmb_sink_printf(out, "%*s ", width, item->number != 0 ? "yes" : "no");
        else
            pgmb_sink_printf(out, "%*s ", width, item->kind == TEXT ? item->text : "-");
    }
    pgmb_sink_char(out, ' ');
    pgmb_write_escaped(out, row->model, PGMB_ESCAPE_TERMINAL);
    if (row->message) {
        pgmb_sink_printf(out, "\n  %s: ", pgmb_status_name(row->status));
        pgmb_write_escaped(out, row->message, PGMB_ESCAPE_TERMINAL);
    }
}

static void write_json_real(pgmb_sink *out, double number)
{
    char text[PGMB_NUMBER_SIZE];
    pgmb_sink_write(out, text, (size_t)(pgmb_print_json_real(text, number) - text));
}

static void write_value(pgmb_sink *out, const cell *item, bool is_json)
{
    if (item->kind == ABSENT || !isfinite(item->number))
        pgmb_sink_text(out, is_json ? "null" : "");
    else if (item->kind == TRUTH)
        pgmb_sink_text(out, item->number != 0 ? "true" : "false");
    else if (item->kind == COUNT)
        pgmb_sink_unsigned(out, (uint64_t)item->number);
    else if (item->kind != TEXT && is_json)
        write_json_real(out, item->number);
    else if (item->kind != TEXT)
        pgmb_sink_double(out, item->number);
    else if (is_json)
        pgmb_write_json_string(out, item->text);
    else
        pgmb_write_cell(out, item->text);
}

void cli_info_write_header(pgmb_sink *out, cli_info_format format)
{
    if (format == CLI_INFO_JSONL)
        return;
    cells all = cells_of(&(cli_info_row){0});
    const char *separator = format == CLI_INFO_TSV ? "\t" : ",";
    for (size_t i = 0; i < N_CELLS; i++) {
        if (format != CLI_INFO_TEXT)
            pgmb_sink_printf(out, "%s%s", i ? separator : "", all.items[i].key);
        else if (all.items[i].heading)
            pgmb_sink_printf(out, "%*s ", LEAST_COLUMN_WIDTH, all.items[i].heading);
    }
    pgmb_sink_text(out, format == CLI_INFO_TEXT ? " model\n" : "\n");
}

void cli_info_write_row(pgmb_sink *out, cli_info_format format, const cli_info_row *row)
{
    cells all = cells_of(row);
    if (format == CLI_INFO_TEXT)
        write_text(out, row, &all);
    for (size_t i = 0; i < N_CELLS && format != CLI_INFO_TEXT; i++) {
        if (format == CLI_INFO_JSONL)
            pgmb_sink_printf(out, "%c\"%s\":", i ? ',' : '{', all.items[i].key);
        else if (i > 0)
            pgmb_sink_char(out, format == CLI_INFO_TSV ? '\t' : ',');
        write_value(out, &all.items[i], format == CLI_INFO_JSONL);
    }
    pgmb_sink_text(out, format == CLI_INFO_JSONL ? "}\n" : "\n");
}
