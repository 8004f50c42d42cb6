/* Another solver's run, as a table of model, seconds and status. */
#include "analysis/benchmark.h"

#include "base/error.h"
#include "io/csv.h"
#include "io/numbers.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

enum {
    MODEL,
    SECONDS,
    STATUS,
    N_COLUMNS
};

enum {
    GROUP_DIGITS = 3
};

static const char DIGITS[] = "0123456789";
static const char *const column_names[N_COLUMNS] = {"model", "seconds", "status"};

static const struct {
    const char *word;
    pgmb_status status;
} status_words[] = {
    {"ok", PGMB_OK},
    {"solved", PGMB_OK},
    {"approximate", PGMB_APPROXIMATE},
    {"impossible", PGMB_IMPOSSIBLE},
    {"too_large", PGMB_TOO_LARGE},
    {"memout", PGMB_TOO_LARGE},
    {"oom", PGMB_TOO_LARGE},
    {"timeout", PGMB_TIMEOUT},
    {"error", PGMB_ERROR},
    {"failed", PGMB_ERROR},
    {"crash", PGMB_ERROR},
    {"wrong", PGMB_ERROR},
};

/* A copy without outer spaces, or NULL if memory runs out. */
static char *trimmed(const char *text, pgmb_arena *arena)
{
    while (isspace((unsigned char)*text))
        text++;
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    return pgmb_arena_text(arena, text, length);
}

static pgmb_status find_columns(const pgmb_csv *csv, pgmb_arena *arena, size_t *columns,
                                pgmb_error *err)
{
    for (size_t c = 0; c < N_COLUMNS; c++)
        columns[c] = SIZE_MAX;
    for (size_t i = 0; i < csv->n_columns; i++) {
        const char *name = trimmed(csv->columns[i].name, arena);
        if (!name)
            return pgmb_fail_memory(err);
        for (size_t c = 0; c < N_COLUMNS; c++) {
            if (strcasecmp(name, column_names[c]) == 0)
                columns[c] = i;
        }
    }
    if (columns[MODEL] == SIZE_MAX || columns[SECONDS] == SIZE_MAX)
        return pgmb_fail_at(err, csv->name, csv->header_line,
                            "a table of times needs the columns model and seconds, and may have "
                            "status; our own results are read from .h5 and .jsonl");
    return PGMB_OK;
}

static pgmb_status parse_status(const char *word, pgmb_status *status, pgmb_error *err)
{
    for (size_t i = 0; i < PGMB_COUNT(status_words); i++) {
        if (strcasecmp(word, status_words[i].word) == 0) {
            *status = status_words[i].status;
            return PGMB_OK;
        }
    }
    return pgmb_fail(err, PGMB_ERROR,
                     "the status '%s' is not one of ok, approximate, impossible, too_large, "
                     "timeout, error",
                     word);
}

/* ---- Times, with a point or a comma ---- */

typedef struct table {
    pgmb_benchmark *benchmark;
    pgmb_benchmark_run *run;
    pgmb_arena *arena;
    size_t columns[N_COLUMNS];
    bool has_decimal_point; /* in a time that can be read no other way */
    bool has_decimal_comma;
    double total_seconds; /* of the rows so far */
} table;

/* Whether the time starts with thousands that the mark parts, as "12,345" and "1,234.5" do. */
static bool is_grouped_by(const char *time, char mark)
{
    size_t length = strspn(time, DIGITS);
    if (length == 0 || length > GROUP_DIGITS || *time == '0' || time[length] != mark)
        return false;
    while (time[length] == mark && strspn(time + length + 1, DIGITS) == GROUP_DIGITS)
        length += 1 + GROUP_DIGITS;
    return time[length] == '\0' || time[length] == (mark == ',' ? '.' : ',');
}

/* The decimal mark that a time shows by itself; 0 for "12", and for "1,234" and "1.234". */
static char decimal_mark_of(const char *time)
{
    const char *first = strpbrk(time, ".,");
    if (!first || time[strspn(time, "0123456789.,eE+-")] != '\0')
        return 0;
    if (!is_grouped_by(time, *first))
        return *first;
    if (!strpbrk(first + 1, ".,"))
        return 0;
    return *first == ',' ? '.' : ',';
}

/* A time that does not show its decimal mark goes by the others. 0 if they leave it open. */
static char choose_decimal_mark(const table *times, const char *time)
{
    char own = decimal_mark_of(time);
    if (own)
        return own;
    if (!is_grouped_by(time, ',') && !is_grouped_by(time, '.'))
        return '.';
    if (times->has_decimal_comma)
        return times->has_decimal_point ? 0 : ',';
    return times->has_decimal_point || !strchr(time, ',') ? '.' : 0;
}

static pgmb_status parse_seconds(const table *times, const char *time, double *seconds,
                                 pgmb_error *err)
{
    char decimal_mark = choose_decimal_mark(times, time);
    if (!decimal_mark)
        return pgmb_fail(err, PGMB_ERROR,
                         "'%s' is ambiguous: the other times do not show whether its mark is a "
                         "decimal one; write times with a decimal point and no thousands mark",
                         time);
    char thousands_mark = decimal_mark == '.' ? ',' : '.';
    bool is_grouped = is_grouped_by(time, thousands_mark);
    char plain[PGMB_MESSAGE_SIZE];
    size_t length = 0;
    for (const char *next = time; *next && length < sizeof plain; next++)
        if (*next != thousands_mark || !is_grouped)
            plain[length++] = (char)(*next == decimal_mark ? '.' : *next);
    if (length < sizeof plain && pgmb_parse_double(plain, length, seconds) == PGMB_PARSED &&
        isfinite(*seconds) && *seconds >= 0)
        return PGMB_OK;
    *seconds = 0;
    return pgmb_fail(err, PGMB_ERROR, "'%s' is not a time in seconds", time);
}

/* ---- Rows ---- */

/* Only a trial without an answer may lack a time; but one that it has must be beyond doubt. */
static pgmb_status parse_trial(const table *times, const char *const *cells, pgmb_trial *trial,
                               pgmb_error *err)
{
    trial->status = *cells[SECONDS] ? PGMB_OK : PGMB_ERROR;
    if (*cells[STATUS])
        PGMB_TRY(parse_status(cells[STATUS], &trial->status, err));
    pgmb_status status = parse_seconds(times, cells[SECONDS], &trial->seconds, err);
    bool is_needed =
        pgmb_status_is_answer(trial->status) || !choose_decimal_mark(times, cells[SECONDS]);
    return is_needed ? status : PGMB_OK;
}

/* As "Total", "Grand total:" and "Mean (s)" are, but not "total.uai" or "sum_3". */
static bool is_called_total(const char *name)
{
    static const char *const words[] = {"total", "totals",  "grand total", "subtotal", "sum",
                                        "mean",  "average", "avg",         "median",   "overall"};
    for (size_t i = 0; i < PGMB_COUNT(words); i++) {
        size_t length = strlen(words[i]);
        if (strncasecmp(name, words[i], length) == 0 && strchr(" :(", name[length]))
            return !strchr(name, '.');
    }
    return false;
}

/* A model may have such a name too. Another run then has it, or it has a status and a time of its
 * own. */
static bool is_total(const table *times, const char *const *cells)
{
    const double rounding = 0.01;
    if (!is_called_total(cells[MODEL]) || pgmb_benchmark_has_model(times->benchmark, cells[MODEL]))
        return false;
    pgmb_trial trial = {0};
    pgmb_error ignored;
    return !*cells[STATUS] || parse_trial(times, cells, &trial, &ignored) != PGMB_OK ||
           fabs(trial.seconds - times->total_seconds) < rounding * times->total_seconds;
}

static pgmb_status take_cells(const table *times, const pgmb_csv_row *row, const char **cells,
                              pgmb_error *err)
{
    for (size_t c = 0; c < N_COLUMNS; c++) {
        const char *next = pgmb_row_cells(row);
        for (size_t i = 0; i < times->columns[c] && i < row->n_cells; i++)
            next += strlen(next) + 1;
        bool is_there = times->columns[c] < row->n_cells;
        cells[c] = is_there ? trimmed(pgmb_cell_unguarded(next), times->arena) : "";
        if (!cells[c])
            return pgmb_fail_memory(err);
    }
    return PGMB_OK;
}

static pgmb_status note_decimal_mark(table *times, const char *const *cells, pgmb_error *err)
{
    (void)err;
    times->has_decimal_point |= decimal_mark_of(cells[SECONDS]) == '.';
    times->has_decimal_comma |= decimal_mark_of(cells[SECONDS]) == ',';
    return PGMB_OK;
}

static pgmb_status add_trial(table *times, const char *const *cells, pgmb_error *err)
{
    if (!*cells[MODEL] && !*cells[SECONDS] && !*cells[STATUS])
        return PGMB_OK;
    if (!*cells[MODEL])
        return pgmb_fail(err, PGMB_ERROR, "the row names no model");
    if (is_total(times, cells)) {
        times->run->n_totals++;
        return PGMB_OK;
    }
    size_t model;
    PGMB_TRY(
        pgmb_benchmark_add_trial(times->benchmark, times->run, cells[MODEL], NULL, &model, err));
    pgmb_trial *trial = &times->run->trials.items[model];
    PGMB_TRY(parse_trial(times, cells, trial, err));
    times->total_seconds += trial->seconds;
    return PGMB_OK;
}

typedef pgmb_status row_visitor(table *times, const char *const *cells, pgmb_error *err);

/* An unquoted "1,234" is two cells, of which the first alone would pass for the time. */
static pgmb_status check_length(const pgmb_csv *csv, const pgmb_csv_row *row, pgmb_error *err)
{
    const char *cell = pgmb_row_cells(row);
    for (size_t i = 0; i < row->n_cells; i++, cell += strlen(cell) + 1)
        if (i >= csv->n_columns && cell[strspn(cell, " ")])
            return pgmb_fail(err, PGMB_ERROR,
                             "the row has more cells than the header; a time with a comma needs "
                             "quotes");
    return PGMB_OK;
}

static pgmb_status visit_rows(table *times, const pgmb_csv *csv, const pgmb_csv_row *row,
                              row_visitor *visit, pgmb_error *err)
{
    for (size_t i = 0; i < csv->n_rows; i++, row = pgmb_row_next(row)) {
        const char *cells[N_COLUMNS];
        PGMB_TRY(take_cells(times, row, cells, err));
        if (check_length(csv, row, err) != PGMB_OK || visit(times, cells, err) != PGMB_OK)
            return pgmb_fail_at(err, csv->name, row->line, "%s", err->message);
    }
    return PGMB_OK;
}

static pgmb_status read_rows(pgmb_benchmark *benchmark, pgmb_benchmark_run *run,
                             const pgmb_csv *csv, pgmb_arena *arena, pgmb_error *err)
{
    table times = {.benchmark = benchmark, .run = run, .arena = arena};
    PGMB_TRY(find_columns(csv, arena, times.columns, err));
    const pgmb_csv_row *first = NULL;
    PGMB_TRY(pgmb_csv_rows(csv, 0, csv->n_rows, arena, &first, err));
    PGMB_TRY(visit_rows(&times, csv, first, note_decimal_mark, err));
    return visit_rows(&times, csv, first, add_trial, err);
}

pgmb_status pgmb_benchmark_read_times(pgmb_benchmark *benchmark, pgmb_benchmark_run *run,
                                      pgmb_error *err)
{
    pgmb_csv csv = {0};
    pgmb_arena arena = {0};
    pgmb_status status = pgmb_csv_open(&csv, run->path, &(pgmb_column_options){0}, err);
    if (status == PGMB_OK)
        status = read_rows(benchmark, run, &csv, &arena, err);
    pgmb_csv_close(&csv);
    pgmb_arena_free(&arena);
    return status;
}
