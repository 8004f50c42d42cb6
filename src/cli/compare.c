#include "cli/cli.h"

#include "analysis/comparison.h"
#include "cli/format_options.h"
#include "io/escape.h"

#include <math.h>
#include <string.h>

enum {
    N_COLUMNS = 8,
    COLUMN_WIDTH = 11,
    WIDEST_NAME = 60
};

typedef enum table_format {
    AS_TEXT,
    AS_CSV
} table_format;

static const char *const format_names[] = {"text", "csv", NULL};
static const char *const outcome_names[] = {"unanswered", "agree", "missing", "disagree"};
static const char *const column_names[N_COLUMNS] = {"max_error",   "mean_error", "hellinger",
                                                    "log_z_error", "map_error",  "map_gain",
                                                    "standing",    "refuted"};

typedef struct table {
    pgmb_sink out;
    int format;
    size_t name_width;
    bool is_shown[N_COLUMNS]; /* text leaves out the columns that no row has */
} table;

/* A number, a word or neither. */
typedef struct cell {
    pgmb_real number;
    const char *word;
} cell;

typedef struct row {
    cell cells[N_COLUMNS];
} row;

/* Models by outcome, and by what became of their assignments and claims. */
typedef struct counts {
    size_t by_outcome[PGMB_N_OUTCOMES];
    size_t by_standing[PGMB_MIXED + 1];
    size_t n_refuted;
} counts;

/* Cases that tie count only if all do. */
static unsigned standing_of(const pgmb_compared_model *model)
{
    return model->standing == PGMB_TIED ? PGMB_TIED : model->standing & PGMB_MIXED;
}

static const char *refuted_name(unsigned refuted)
{
    unsigned sure = refuted & (PGMB_REFUTED_OURS | PGMB_REFUTED_THEIRS);
    static const char *const names[] = {
        "either", [PGMB_REFUTED_OURS] = "results", [PGMB_REFUTED_THEIRS] = "reference",
        [PGMB_REFUTED_OURS | PGMB_REFUTED_THEIRS] = "both"};
    return refuted ? names[sure] : NULL;
}

static row row_of(const pgmb_compared_model *model)
{
    static const char *const standing_names[] = {[PGMB_TIED] = "tied",
                                                 [PGMB_BETTER] = "better",
                                                 [PGMB_WORSE] = "worse",
                                                 [PGMB_MIXED] = "mixed"};
    const pgmb_errors *errors = &model->errors;
    return (row){{
        {.number = errors->largest},
        {.number = pgmb_mean_error(errors)},
        {.number = pgmb_mean_hellinger(errors)},
        {.number = errors->log_z},
        {.number = errors->map_value},
        {.number = model->gain},
        {.word = standing_names[standing_of(model)]},
        {.word = refuted_name(model->refuted)},
    }};
}

static void put_header(table *to)
{
    if (to->format == AS_CSV)
        pgmb_sink_text(&to->out, "model,cases,outcome");
    else
        pgmb_sink_printf(&to->out, "%-*s %6s  %-10s", (int)to->name_width, "model", "cases",
                         "outcome");
    for (size_t i = 0; i < N_COLUMNS; i++) {
        if (to->format == AS_CSV)
            pgmb_sink_printf(&to->out, ",%s", column_names[i]);
        else if (to->is_shown[i])
            pgmb_sink_printf(&to->out, " %*s", COLUMN_WIDTH, column_names[i]);
    }
    pgmb_sink_text(&to->out, to->format == AS_CSV ? ",note\n" : "\n");
}

static void put_csv_row(pgmb_sink *out, const pgmb_compared_model *model, const cell *cells)
{
    pgmb_write_cell(out, model->name);
    pgmb_sink_printf(out, ",%zu,%s,", model->n_cases, outcome_names[model->outcome]);
    for (size_t i = 0; i < N_COLUMNS; i++) {
        if (cells[i].number.present)
            pgmb_sink_double(out, cells[i].number.value);
        pgmb_sink_printf(out, "%s,", cells[i].word ? cells[i].word : "");
    }
    pgmb_write_cell(out, model->note ? model->note : "");
}

static void put_text_row(table *to, const pgmb_compared_model *model, const cell *cells)
{
    pgmb_sink *out = &to->out;
    size_t padding = to->name_width - PGMB_MIN(pgmb_text_width(model->name), to->name_width);
    pgmb_write_escaped(out, model->name, PGMB_ESCAPE_TERMINAL);
    pgmb_sink_printf(out, "%*s %6zu  %-10s", (int)padding, "", model->n_cases,
                     outcome_names[model->outcome]);
    for (size_t i = 0; i < N_COLUMNS; i++) {
        if (cells[i].number.present)
            pgmb_sink_printf(out, " %*.3g", COLUMN_WIDTH, cells[i].number.value);
        else if (to->is_shown[i])
            pgmb_sink_printf(out, " %*s", COLUMN_WIDTH, cells[i].word ? cells[i].word : "-");
    }
    if (model->note) {
        pgmb_sink_text(out, "  ");
        pgmb_write_escaped(out, model->note, PGMB_ESCAPE_TERMINAL);
    }
}

static void put_row(table *to, const pgmb_compared_model *model)
{
    row values = row_of(model);
    if (to->format == AS_CSV)
        put_csv_row(&to->out, model, values.cells);
    else
        put_text_row(to, model, values.cells);
    pgmb_sink_char(&to->out, '\n');
}

static void fit_columns(table *to, const pgmb_compared_model *model)
{
    to->name_width = PGMB_MAX(to->name_width, PGMB_MIN(pgmb_text_width(model->name), WIDEST_NAME));
    row values = row_of(model);
    for (size_t i = 0; i < N_COLUMNS; i++)
        to->is_shown[i] |= values.cells[i].number.present || values.cells[i].word;
}

/* Counts the models as it goes. */
static pgmb_status print_table(const pgmb_comparison *comparison, int format, bool ignore_missing,
                               counts *count, pgmb_error *err)
{
    table to = {.format = format, .name_width = strlen("overall")};
    PGMB_TRY(pgmb_sink_open(&to.out, "-", PGMB_PLAIN, err));
    for (size_t i = 0; i < comparison->models.count; i++)
        fit_columns(&to, &comparison->models.items[i]);
    put_header(&to);
    pgmb_compared_model overall = {.name = "overall"};
    for (size_t i = 0; i < comparison->models.count; i++) {
        const pgmb_compared_model *model = &comparison->models.items[i];
        count->by_outcome[model->outcome]++;
        count->by_standing[standing_of(model)]++;
        count->n_refuted += model->refuted != 0;
        if (ignore_missing && model->outcome == PGMB_MISSING)
            continue;
        put_row(&to, model);
        overall.n_cases += model->n_cases;
        overall.outcome = PGMB_MAX(overall.outcome, model->outcome);
        pgmb_errors_add(&overall.errors, &model->errors);
    }
    if (format == AS_TEXT)
        put_row(&to, &overall);
    return pgmb_sink_commit(&to.out, err);
}

static void print_counts(const counts *count)
{
    const size_t *outcomes = count->by_outcome;
    const size_t *standings = count->by_standing;
    cli_message("models: %zu agree, %zu disagree, %zu missing, %zu unanswered on both sides",
                outcomes[PGMB_AGREE], outcomes[PGMB_DISAGREE], outcomes[PGMB_MISSING],
                outcomes[PGMB_UNANSWERED]);
    if (standings[PGMB_BETTER] + standings[PGMB_TIED] + standings[PGMB_WORSE] > 0)
        cli_message("assignments: %zu better than the reference's, %zu tied, %zu worse",
                    standings[PGMB_BETTER], standings[PGMB_TIED], standings[PGMB_WORSE]);
    if (standings[PGMB_MIXED] > 0)
        cli_message("%zu model(s) are better in some cases and worse in others",
                    standings[PGMB_MIXED]);
    if (count->n_refuted > 0)
        cli_message("a proof or a bound is refuted on %zu model(s)", count->n_refuted);
}

static int conclude(const counts *count, bool ignore_missing, bool is_quiet)
{
    const size_t *outcomes = count->by_outcome;
    bool has_failed =
        outcomes[PGMB_DISAGREE] > 0 || (outcomes[PGMB_MISSING] > 0 && !ignore_missing);
    if (!is_quiet || has_failed)
        print_counts(count);
    if (outcomes[PGMB_AGREE] + outcomes[PGMB_DISAGREE] == 0) {
        cli_message("nothing to compare: no model has the same task answered on both sides; models "
                    "pair by their path below the input root");
        return CLI_FAILURE;
    }
    return has_failed ? CLI_FAILURE : CLI_SUCCESS;
}

int pgmb_command_compare(int argc, char **argv)
{
    pgmb_comparison comparison = {.tolerance.value = NAN};
    bool ignore_missing = false;
    bool is_quiet = false;
    int format = AS_TEXT;
    const cli_option options[] = {
        {"tolerance", 0, "X",
         "largest error that agrees, relative above 1 (default: 1e-9, plus the rounding of a "
         "solver's printed digits)",
         .real = &comparison.tolerance.value},
        {"ignore-missing", 0, NULL, "leave out models that only one side answers",
         .flag = &ignore_missing},
        {"format", 0, "NAME", "of the table (default: text)", .choice = &format,
         .choices = format_names},
        {"models", 0, "DIR",
         "the input root, for the value of a solver's assignments (default: as in the "
         "results, or beside the answer files)",
         .text = &comparison.finder.models_root},
        {.group = cli_format_options},
        {"quiet", 'q', NULL, "no summary unless the comparison fails", .flag = &is_quiet},
        {0},
    };
    const cli_syntax syntax = {
        .usage = "compare [options] RESULTS REFERENCE",
        .description =
            "Measure the errors of RESULTS against REFERENCE. Each is an HDF5 or JSON Lines\n"
            "file, or a tree of a solver's .MAR, .PR, .MAP and .MMAP files. The exit status\n"
            "is 1 if a model disagrees or is missing.",
        .options = options,
        .min_operands = 2,
        .max_operands = 2,
    };
    cli_operands paths = cli_parse(&syntax, argc, argv);
    cli_apply_format_options(&comparison.finder.load);
    comparison.tolerance.present = !isnan(comparison.tolerance.value);

    pgmb_error err;
    counts count = {0};
    pgmb_status status = pgmb_compare(&comparison, paths.items[0], paths.items[1], &err);
    if (status == PGMB_OK)
        status = print_table(&comparison, format, ignore_missing, &count, &err);
    pgmb_comparison_free(&comparison);
    return status == PGMB_OK ? conclude(&count, ignore_missing, is_quiet) : cli_fail(&err);
}
