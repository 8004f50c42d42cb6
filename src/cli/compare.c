#include "cli/cli.h"

#include "analysis/comparison.h"
#include "cli/format_options.h"
#include "results/escape.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

enum {
    N_MEASURES = 5,
    MEASURE_WIDTH = 11,
    WIDEST_NAME = 60
};

typedef enum table_format {
    AS_TEXT,
    AS_CSV
} table_format;

static const char *const format_names[] = {"text", "csv", NULL};
static const char *const outcome_names[] = {"unanswered", "agree", "missing", "disagree"};
static const char *const measure_names[N_MEASURES] = {"max_error", "mean_error", "hellinger",
                                                      "log_z_error", "map_error"};

typedef struct table {
    pgmb_sink out;
    int format;
    size_t name_width;
} table;

static pgmb_real mean(double sum, size_t count)
{
    return count > 0 ? pgmb_real_of(sum / (double)count) : (pgmb_real){0};
}

static void put_header(table *to)
{
    if (to->format == AS_CSV)
        pgmb_sink_text(&to->out, "model,cases,outcome");
    else
        pgmb_sink_printf(&to->out, "%-*s %6s  %-10s", (int)to->name_width, "model", "cases",
                         "outcome");
    for (size_t i = 0; i < N_MEASURES; i++) {
        if (to->format == AS_CSV)
            pgmb_sink_printf(&to->out, ",%s", measure_names[i]);
        else
            pgmb_sink_printf(&to->out, " %*s", MEASURE_WIDTH, measure_names[i]);
    }
    pgmb_sink_text(&to->out, to->format == AS_CSV ? ",note\n" : "\n");
}

static void put_csv_row(pgmb_sink *out, const pgmb_compared_model *model, const pgmb_real *measures)
{
    pgmb_write_cell(out, model->name);
    pgmb_sink_printf(out, ",%zu,%s,", model->n_cases, outcome_names[model->outcome]);
    for (size_t i = 0; i < N_MEASURES; i++) {
        if (measures[i].present)
            pgmb_sink_double(out, measures[i].value);
        pgmb_sink_char(out, ',');
    }
    pgmb_write_cell(out, model->note ? model->note : "");
}

static void put_text_row(table *to, const pgmb_compared_model *model, const pgmb_real *measures)
{
    pgmb_sink *out = &to->out;
    size_t padding = to->name_width - PGMB_MIN(pgmb_text_width(model->name), to->name_width);
    pgmb_write_escaped(out, model->name, PGMB_ESCAPE_TERMINAL);
    pgmb_sink_printf(out, "%*s %6zu  %-10s", (int)padding, "", model->n_cases,
                     outcome_names[model->outcome]);
    for (size_t i = 0; i < N_MEASURES; i++) {
        if (measures[i].present)
            pgmb_sink_printf(out, " %*.3g", MEASURE_WIDTH, measures[i].value);
        else
            pgmb_sink_printf(out, " %*s", MEASURE_WIDTH, "-");
    }
    if (model->note) {
        pgmb_sink_text(out, "  ");
        pgmb_write_escaped(out, model->note, PGMB_ESCAPE_TERMINAL);
    }
}

static void put_row(table *to, const pgmb_compared_model *model)
{
    const pgmb_errors *errors = &model->errors;
    const pgmb_real measures[N_MEASURES] = {
        errors->largest, mean(errors->sum, errors->n_probabilities),
        mean(errors->hellinger_sum, errors->n_distributions), errors->log_z, errors->map_value};
    if (to->format == AS_CSV)
        put_csv_row(&to->out, model, measures);
    else
        put_text_row(to, model, measures);
    pgmb_sink_char(&to->out, '\n');
}

/* Counts the models by outcome as it goes. */
static pgmb_status print_table(const pgmb_comparison *comparison, int format, bool ignore_missing,
                               size_t *counts, pgmb_error *err)
{
    table to = {.format = format, .name_width = strlen("overall")};
    PGMB_TRY(pgmb_sink_open(&to.out, "-", false, err));
    for (size_t i = 0; i < comparison->models.count; i++) {
        size_t width = pgmb_text_width(comparison->models.items[i].name);
        to.name_width = PGMB_MAX(to.name_width, PGMB_MIN(width, WIDEST_NAME));
    }
    put_header(&to);
    pgmb_compared_model overall = {.name = "overall"};
    for (size_t i = 0; i < comparison->models.count; i++) {
        const pgmb_compared_model *model = &comparison->models.items[i];
        counts[model->outcome]++;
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

static int conclude(const size_t *counts, bool ignore_missing, bool is_quiet)
{
    bool has_failed = counts[PGMB_DISAGREE] > 0 || (counts[PGMB_MISSING] > 0 && !ignore_missing);
    if (!is_quiet || has_failed)
        cli_message("models: %zu agree, %zu disagree, %zu missing, %zu unanswered on both sides",
                    counts[PGMB_AGREE], counts[PGMB_DISAGREE], counts[PGMB_MISSING],
                    counts[PGMB_UNANSWERED]);
    if (counts[PGMB_AGREE] + counts[PGMB_DISAGREE] == 0) {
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
         "the input root, for the value of a solver's assignments (default: as in RESULTS)",
         .text = &comparison.finder.models_root},
        {.group = cli_format_options},
        {"quiet", 'q', NULL, "no summary unless the comparison fails", .flag = &is_quiet},
        {0},
    };
    const cli_syntax syntax = {
        .usage = "compare [options] RESULTS REFERENCE",
        .description = "Measure the errors of RESULTS, an HDF5 or JSON Lines file, against other\n"
                       "results, or against a tree of another solver's .MAR, .PR, .MAP and .MMAP\n"
                       "files. The exit status is 1 if a model disagrees or is missing.",
        .options = options,
        .min_operands = 2,
        .max_operands = 2,
    };
    cli_operands paths = cli_parse(&syntax, argc, argv);
    cli_apply_format_options(&comparison.finder.load);
    comparison.tolerance.present = !isnan(comparison.tolerance.value);
    struct stat info;
    if (stat(paths.items[0], &info) == 0 && S_ISDIR(info.st_mode))
        return cli_usage_error("%s is a directory; the result file comes first", paths.items[0]);

    pgmb_error err;
    size_t counts[PGMB_N_OUTCOMES] = {0};
    pgmb_status status = pgmb_compare(&comparison, paths.items[0], paths.items[1], &err);
    if (status == PGMB_OK)
        status = print_table(&comparison, format, ignore_missing, counts, &err);
    pgmb_comparison_free(&comparison);
    return status == PGMB_OK ? conclude(counts, ignore_missing, is_quiet) : cli_fail(&err);
}
