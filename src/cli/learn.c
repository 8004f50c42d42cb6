/* pgm-batch learn: maximum-likelihood tables for a given structure. */
#include "batch/guard.h"
#include "cli/cli.h"
#include "cli/format_options.h"
#include "formats/common/registry.h"
#include "formats/common/save.h"
#include "formats/common/save_sidecars.h"
#include "io/path.h"
#include "learn/inputs.h"
#include "model/names.h"
#include "model/shared_tables.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_NAMED = 20 /* hidden variables */
};

typedef struct learning {
    pgmb_learning_files files;
    const char *output, *format_name;
    pgmb_learn_options options;
    pgmb_save_options save;
    bool is_quiet, is_verbose;
    double next_line_seconds;
} learning;

static bool show_progress(const pgmb_learn_report *report, void *context)
{
    learning *run = context;
    if (run->is_verbose || pgmb_now() >= run->next_line_seconds) {
        cli_message("iteration %zu: log-likelihood %.12g, residual %.2g", report->iterations,
                    report->log_likelihood, report->residual);
        run->next_line_seconds = pgmb_now() + 1;
    }
    return true;
}

static size_t count_entries_up_to(const pgmb_model *model, double least)
{
    size_t count = 0;
    for (const pgmb_factor *f = model->factors; f < model->factors + model->n_factors; f++)
        for (size_t i = 0; i < f->n_entries; i++)
            count += f->table[i] <= (f->is_log ? log(least) : least);
    return count;
}

/* EM never quite reaches the zeros that it is heading for. */
static void hint_at_smoothing(const learning *run, const pgmb_model *learned, size_t n_samples,
                              pgmb_learn_method method)
{
    const double share_of_a_sample = 0.01;
    const pgmb_learn_options *options = &run->options;
    bool is_em = method == PGMB_LEARN_EM;
    size_t count = count_entries_up_to(learned, is_em ? share_of_a_sample / (double)n_samples : 0);
    if (count == 0 || options->warm_start || options->prior > 0 || options->prior_weight > 0)
        return;
    cli_message("%zu of %zu entries are %s; %s would smooth them", count, learned->total.entries,
                is_em ? "zero or nearly so" : "zero, as no sample has them",
                method == PGMB_LEARN_LBFGS ? "--l2" : "--prior");
}

static void summarize(const learning *run, const pgmb_model *learned, size_t n_samples,
                      const pgmb_learn_report *report, bool has_converged)
{
    if (report->method == PGMB_LEARN_COUNTING)
        cli_message("converged by counting %zu samples; log-likelihood %.12g", n_samples,
                    report->log_likelihood);
    else
        cli_message("%s after %zu iterations of %s on %zu samples; log-likelihood %.12g",
                    has_converged ? "converged" : "stopped", report->iterations,
                    report->method == PGMB_LEARN_EM ? "EM" : "L-BFGS", n_samples,
                    report->log_likelihood);
    hint_at_smoothing(run, learned, n_samples, report->method);
}

static void show_bad_cell(const char *message)
{
    cli_message("%s", message);
}

static bool is_hidden(const pgmb_model *model, uint32_t variable)
{
    for (size_t i = 0; i < model->samples.count; i++)
        if (pgmb_model_sample(model, i)[variable] != PGMB_NONE)
            return false;
    return true;
}

/* A column that was left out by mistake looks just like this. */
static void name_hidden_variables(const pgmb_model *model)
{
    pgmb_error names = {""};
    size_t count = 0;
    for (uint32_t v = 0; v < model->n_variables; v++)
        if (is_hidden(model, v) && count++ < MOST_NAMED)
            pgmb_error_format(&names, NULL, 0, "%s%s%s", names.message, count > 1 ? ", " : "",
                              pgmb_variable_label(model, v).text);
    if (count > MOST_NAMED)
        cli_message("%zu variables are hidden, with no value in any sample: %s, ...", count,
                    names.message);
    else if (count > 0)
        cli_message("%s hidden, with no value in any sample: %s",
                    count == 1 ? "a variable is" : "these variables are", names.message);
}

static pgmb_status check_ties(const learning *run, const pgmb_model *model, pgmb_error *err)
{
    uint32_t *owners = pgmb_table_owners(model);
    if (!owners)
        return pgmb_fail_memory(err);
    size_t n_shared = 0;
    for (uint32_t f = 0; f < model->n_factors; f++)
        n_shared += owners[f] != f;
    free(owners);
    if (run->options.tie && n_shared == 0)
        cli_message("--tie has no effect, as no factors share a table; in YAML, give them "
                    "an anchor and its aliases");
    else if (!run->options.tie && n_shared > 0 && !run->is_quiet)
        cli_message("factors that share a table each get their own; --tie would fit them as one");
    return PGMB_OK;
}

/* It is better to fail before a long fit. The learned model will have the evidence, but no samples.
 */
static pgmb_status prepare_output(const learning *run, const pgmb_model *model, pgmb_error *err)
{
    if (pgmb_path_is_stream(run->output))
        return PGMB_OK;
    PGMB_TRY(pgmb_path_make_parents(run->output, err));
    pgmb_model like_learned = *model;
    like_learned.samples.count = 0;
    return pgmb_sidecars_check(&like_learned, run->output, &run->save, err);
}

static pgmb_status fit_and_save(learning *run, pgmb_model *model, pgmb_error *err)
{
    if (model->samples.count == 0)
        return pgmb_fail_at(
            err, run->files.samples_path ? run->files.samples_path : run->files.model_path, 0,
            "there are no samples; give some with --samples FILE");
    PGMB_TRY(prepare_output(run, model, err));
    PGMB_TRY(check_ties(run, model, err));
    if (!run->is_quiet)
        name_hidden_variables(model);
    if (run->is_verbose || (!run->is_quiet && isatty(STDERR_FILENO)))
        run->options.progress = show_progress;
    run->options.context = run;
    run->next_line_seconds = pgmb_now() + 1;

    pgmb_model *learned = NULL;
    pgmb_learn_report report = {0};
    pgmb_status status = pgmb_learn(model, &run->options, &learned, &report, err);
    if (!learned && model->refusal && strcmp(err->message, model->refusal) == 0)
        return status; /* The refusal has its file and line. */
    if (!learned)
        return pgmb_fail_at(err, run->files.model_path, 0, "%s", err->message);
    if (!run->is_quiet)
        summarize(run, learned, model->samples.count, &report, status == PGMB_OK);
    if (status != PGMB_OK)
        cli_message("%s; raise --max-iterations or --tolerance", err->message);

    pgmb_error note = {""};
    pgmb_save_options save = run->save;
    save.write.note = &note;
    status = pgmb_save(learned, run->output, &save, err);
    if (status == PGMB_OK && note.message[0])
        cli_message("%s", note.message);
    pgmb_model_free(learned);
    return status;
}

/* Under --force, saving a model also removes the samples that lie beside its name. */
static pgmb_status spare_input(const learning *run, const char *input, pgmb_error *err)
{
    char beside[PATH_MAX];
    const char *file = pgmb_path_is_stream(input) ? "/dev/stdin" : input;
    bool is_replaced =
        pgmb_path_is_same_file(run->output, file) && strcmp(run->output, "/dev/null") != 0;
    for (int place = 0; place < PGMB_SIDECAR_STEM_PLACE; place++)
        is_replaced |=
            pgmb_sidecar_path(run->output, run->save.format, PGMB_SIDECAR_SAMPLES, place, beside) &&
            pgmb_path_is_same_file(beside, file);
    if (is_replaced)
        return pgmb_fail_at(err, run->output, 0, "writing it would replace %s, which is an input",
                            file);
    return PGMB_OK;
}

static pgmb_status spare_inputs(const learning *run, pgmb_error *err)
{
    PGMB_TRY(spare_input(run, run->files.model_path, err));
    if (run->files.samples_path)
        PGMB_TRY(spare_input(run, run->files.samples_path, err));
    char beside[PATH_MAX];
    for (pgmb_sidecar kind = 1; kind < PGMB_SIDECAR_ALL; kind *= 2)
        if (pgmb_sidecar_find(run->files.model_path, run->save.format, kind, 0, beside))
            PGMB_TRY(spare_input(run, beside, err));
    return PGMB_OK;
}

static pgmb_status settle_output(learning *run, pgmb_error *err)
{
    if (run->format_name)
        PGMB_TRY(
            pgmb_format_to_write(run->format_name, &run->save.format, &run->save.compression, err));
    else
        run->save.format =
            pgmb_path_is_stream(run->output) ? &pgmb_format_yaml : pgmb_format_of_path(run->output);
    const pgmb_format *format = run->save.format;
    if (!format || !format->write)
        return pgmb_fail_at(err, run->output, 0,
                            "the suffix names no format that can be written; choose one with --to");

    PGMB_TRY(spare_inputs(run, err));
    return pgmb_check_not_results(run->output, err);
}

static void parse(learning *run, int argc, char **argv)
{
    pgmb_learn_options *fit = &run->options;
    size_t seed = 0;
    // clang-format off
    const cli_option options[] = {
        {"output", 'o', "FILE", "the learned model (default: standard output)", .text = &run->output},
        {"to", 0, "FORMAT[.gz]", "its format (default: by the suffix of FILE, or yaml)", .text = &run->format_name},
        {"samples", 0, "FILE", "CSV with a header, or lines of state indices (default: the model's own, or MODEL.samples)", .text = &run->files.samples_path},
        {"id-column", 0, "NAME", "a column of the CSV that labels its rows (default: id)", .text = &run->files.columns.id_column},
        {"ignore-columns", 0, "LIST", "other columns that are not variables", .list = &run->files.columns.ignore_columns},
        {"ignore-unknown-columns", 0, NULL, "pass over every column that is not a variable, and say which", .flag = &run->files.columns.ignore_unknown_columns},
        {"missing", 0, "LIST", "other cells that stand for no value, besides NA, NaN, NULL and the like", .list = &run->files.columns.missing},
        {"weight-column", 0, "NAME", "a column that says how many times each row counts (default: once)", .text = &run->files.columns.weight_column},
        {"tie", 0, NULL, "fit the factors that share a table as one", .flag = &fit->tie},
        {"prior-weight", 0, "N", "count the model's own tables as N samples (default: 0)", .real = &fit->prior_weight},
        {"prior", 0, "X", "Bayesian networks: add X to every count (default: 0)", .real = &fit->prior},
        {"l2", 0, "X", "Markov networks: a penalty of X/2 times the sum of the squared log-potentials (default: 0)", .real = &fit->l2},
        {"warm-start", 0, NULL, "start from the model's tables, and keep their zeros", .flag = &fit->warm_start},
        {"seed", 0, "N", "of the start, where values are missing (default: 0)", .count = &seed},
        {"tolerance", 0, "X", "converged once the residual is at most X (default: 1e-6)", .real = &fit->tolerance, .least = DBL_EPSILON},
        {"max-iterations", 0, "N", "stop after N iterations (default: 10000)", .count = &fit->max_iterations, .least = 1},
        {"memory", 0, "SIZE", "for the tables of inference (default: 3/4 of what may be used)", .bytes = &fit->limits.memory_bytes, .least = 1},
        {"max-work", 0, "N", "refuse a model that needs more multiply-adds in one pass (default: 2^40)", .real = &fit->limits.max_work, .least = 1},
        cli_force_option(&run->save),
        {.group = cli_format_options},
        cli_threads_option(&fit->limits.n_threads),
        {"quiet", 'q', NULL, "no progress or summary", .flag = &run->is_quiet},
        {"verbose", 'v', NULL, "a line for every iteration", .flag = &run->is_verbose},
        {0},
    };
    // clang-format on
    const cli_syntax syntax = {
        "learn [options] MODEL --samples FILE -o OUT",
        "Fit the tables of a model to samples by maximum likelihood: a Bayesian network\n"
        "by counting, or by EM where values are missing; any other model by L-BFGS.",
        options, .min_operands = 1, .max_operands = 1};
    run->files.model_path = cli_parse(&syntax, argc, argv).items[0];
    fit->seed = seed;
    run->files.needs_tables = fit->warm_start || fit->prior_weight > 0;
    const pgmb_column_options *columns = &run->files.columns;
    if ((columns->ignore_columns || columns->weight_column) && !run->files.samples_path)
        exit(cli_usage_error("%s is for a spreadsheet, and none is given",
                             columns->weight_column ? "--weight-column" : "--ignore-columns"));
}

int pgmb_command_learn(int argc, char **argv)
{
    learning run = {.output = "-"};
    parse(&run, argc, argv);
    pgmb_error err;
    if (settle_output(&run, &err) != PGMB_OK)
        return cli_usage_error("%s", err.message);

    cli_apply_format_options(&run.files.load);
    run.files.columns.encoding = run.files.load.read.encoding;
    run.save.write.factors_multiply = run.files.load.read.factors_multiply;
    run.files.report_bad_cell = show_bad_cell;
    pgmb_learning_inputs inputs;
    if (pgmb_read_learning_inputs(&run.files, &inputs, &err) != PGMB_OK)
        return cli_fail(&err);
    if (inputs.unknown_columns.message[0] && !run.is_quiet)
        cli_message("%s", inputs.unknown_columns.message);
    if (inputs.found_states.message[0] && !run.is_quiet)
        cli_message("%s", inputs.found_states.message);
    if (inputs.model->remark && !run.is_quiet)
        cli_message("%s: %s", run.files.model_path, inputs.model->remark);
    run.options.weights = inputs.weights;
    pgmb_status status = fit_and_save(&run, inputs.model, &err);
    pgmb_model_free(inputs.model);
    return status == PGMB_OK ? CLI_SUCCESS : cli_fail(&err);
}
