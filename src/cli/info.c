/* `info`: a row for each model, from reading and planning alone. */
#include "batch/guard.h"
#include "batch/item.h"
#include "cli/batch_options.h"
#include "cli/format_options.h"
#include "cli/info_rows.h"
#include "io/path.h"
#include "model/structure.h"
#include "solver/options.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct info_command {
    pgmb_batch batch;
    cli_batch_options shared;
    const char *output;
    int format; /* a cli_info_format, or -1 to go by the suffix */
    bool quiet;

    pgmb_sink sink;
    size_t n_models;
    size_t n_invalid;
    size_t n_too_large;
} info_command;

static void measure(const pgmb_model *model, cli_info_row *row)
{
    row->n_variables = model->n_variables;
    row->n_factors = model->n_factors;
    for (uint32_t v = 0; v < model->n_variables; v++)
        row->most_states = PGMB_MAX(row->most_states, model->cardinalities[v]);
    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *factor = &model->factors[f];
        const double zero = factor->is_log ? -INFINITY : 0;
        row->largest_scope = PGMB_MAX(row->largest_scope, factor->arity);
        row->n_structured += pgmb_kind_of(model, f) != PGMB_DENSE;
        row->n_entries += factor->n_entries;
        for (size_t i = 0; i < factor->n_entries; i++)
            row->n_zeros += factor->table[i] == zero;
    }
}

/* Checks every case, and gives the first. */
static pgmb_status check_cases(const pgmb_batch_item *item, pgmb_arena *arena, pgmb_case *first,
                               pgmb_error *err)
{
    pgmb_case cases[PGMB_CASE_BLOCK];
    pgmb_arena_mark mark = pgmb_arena_tell(arena);
    for (size_t start = 0; start < item->cases.count; start += item->group_cases) {
        size_t count = PGMB_MIN(item->group_cases, item->cases.count - start);
        PGMB_TRY(pgmb_solver_cases(&item->solver, &item->cases, start, count, arena, cases, err));
        for (size_t i = 0; i < count; i++)
            if (cases[i].fault)
                return pgmb_fail(err, PGMB_ERROR, "%s", cases[i].fault);
        pgmb_arena_rewind(arena, mark);
    }
    return pgmb_solver_cases(&item->solver, &item->cases, 0, 1, arena, first, err);
}

static pgmb_status predict(const pgmb_batch_item *item, pgmb_arena *arena, cli_info_row *row,
                           pgmb_error *err)
{
    pgmb_case first = {0};
    PGMB_TRY(check_cases(item, arena, &first, err));
    row->n_observed = first.evidence.count;

    pgmb_batch *batch = item->batch;
    pgmb_workspace workspace = {.budget = batch->memory.budget, .plans = batch->plans};
    pgmb_answer answer = {0};
    pgmb_solver_plan(&item->solver, &workspace, &first, item->deadline, &answer);
    row->effort = answer.effort;
    row->has_width = pgmb_answer_has_width(&answer);
    row->has_plan = answer.status == PGMB_OK || answer.effort.work > 0;
    pgmb_error_format(err, NULL, 0, "%s", answer.message ? answer.message : "");
    pgmb_workspace_free(&workspace);
    return answer.status;
}

/* The row borrows from the arena and from `cause`. */
static cli_info_row inspect(pgmb_batch *batch, size_t position, pgmb_arena *arena,
                            pgmb_error *cause)
{
    pgmb_batch_item item;
    cli_info_row row = {.status = pgmb_item_open(&item, batch, position, arena, cause)};
    row.model = item.entry.name;
    if (item.loaded.model) {
        row.format = item.loaded.format->name;
        bool has_cases = item.cases.binding.csv || item.loaded.model->n_cases > 0;
        row.n_cases = has_cases ? item.cases.count : 0;
        measure(item.loaded.model, &row);
    }
    pgmb_error note;
    if (position == 0 && item.loaded.model &&
        pgmb_name_unknown_columns(&batch->cases, item.loaded.model, &note))
        cli_message("%s", note.message);
    if (row.status == PGMB_OK)
        row.status = predict(&item, arena, &row, cause);
    row.message = row.status == PGMB_OK ? NULL : cause->message;
    pgmb_item_close(&item);
    return row;
}

static void write_row(info_command *info, const cli_info_row *row)
{
    bool is_invalid = row->status != PGMB_TOO_LARGE && !pgmb_status_is_answer(row->status);
    if (row->status == PGMB_NOT_A_MODEL) {
        pgmb_skipped_add(&info->batch.inputs.listing.skipped, row->model);
        cli_progress_skip(1);
        return;
    }
    if (info->n_models++ == 0)
        cli_info_write_header(&info->sink, (cli_info_format)info->format);
    info->n_invalid += is_invalid;
    info->n_too_large += row->status == PGMB_TOO_LARGE;
    cli_info_write_row(&info->sink, (cli_info_format)info->format, row);
    if (!info->sink.file.temporary_path)
        pgmb_sink_flush(&info->sink);
    if (info->sink.failure)
        info->batch.cancelled = true;
    cli_progress_advance(1, is_invalid);
}

static pgmb_status inspect_all(info_command *info, cli_operands paths, pgmb_error *err)
{
    pgmb_batch *batch = &info->batch;
    PGMB_TRY(pgmb_batch_open(batch, paths.items, paths.count, err));
    PGMB_TRY(pgmb_sink_open(&info->sink, info->output, pgmb_path_compression(info->output), err));
    if (!info->quiet && (info->sink.file.temporary_path || !isatty(STDOUT_FILENO)))
        cli_progress_start(batch->inputs.count, "models");

#pragma omp parallel for ordered schedule(dynamic)                                                 \
    num_threads((int)batch->settings.solver.limits.n_threads)
    for (size_t position = 0; position < batch->inputs.count; position++) {
        if (batch->cancelled)
            continue;
        pgmb_arena arena = {0};
        pgmb_error cause;
        cli_info_row row = inspect(batch, position, &arena, &cause);
#pragma omp ordered
        write_row(info, &row);
        pgmb_arena_free(&arena);
    }
    cli_progress_finish();
    return info->n_models > 0 ? pgmb_sink_commit(&info->sink, err)
                              : pgmb_batch_fail_empty(batch, err);
}

static void summarize(const info_command *info)
{
    const pgmb_skipped *skipped = &info->batch.inputs.listing.skipped;
    char text[PGMB_MESSAGE_SIZE] = "";
    if (skipped->total > 0)
        pgmb_skipped_describe(skipped, text, sizeof text);
    if (!info->quiet || info->n_invalid > 0)
        cli_message("%zu model%s: %zu within the limits, %zu too large, %zu failed%s%s",
                    info->n_models, info->n_models == 1 ? "" : "s",
                    info->n_models - info->n_too_large - info->n_invalid, info->n_too_large,
                    info->n_invalid, *text ? "; " : "", text);
}

static pgmb_status choose_format(info_command *info, pgmb_error *err)
{
    static const char *const suffixes[] = {".txt", ".csv", ".tsv", ".jsonl"};
    for (size_t i = 0; i < PGMB_COUNT(suffixes) && info->format < 0; i++)
        if (pgmb_path_is_stream(info->output) || pgmb_path_has_suffix(info->output, suffixes[i]))
            info->format = (int)i;
    if (info->format >= 0)
        return PGMB_OK;
    return pgmb_fail_at(err, info->output, 0,
                        "the suffix names no format; use .txt, .csv, .tsv or .jsonl, or --format");
}

int pgmb_command_info(int argc, char **argv)
{
    static const char *const format_names[] = {"text", "csv", "tsv", "jsonl", NULL};
    info_command info = {.output = "-", .format = -1};
    cli_batch_options_init(&info.shared, &info.batch.settings);
    const cli_option options[] = {
        {"task", 't', "LIST", "what to predict the cost of, with commas between (default: mar)",
         .bits = &info.batch.settings.solver.tasks, .choices = pgmb_task_names},
        {"query", 0, "VARS", "the variables of those tasks, as for run",
         .list = &info.batch.settings.solver.query_names},
        {"output", 'o', "FILE",
         "write to FILE: .txt, .csv, .tsv or .jsonl, each also with .gz (default: text on standard "
         "output)",
         .text = &info.output},
        {"format", 0, "NAME", "the output's format, whatever its suffix", .choice = &info.format,
         .choices = format_names},
        {.group = info.shared.group},
        {"quiet", 'q', NULL, "no progress, and no summary unless one failed", .flag = &info.quiet},
        {0},
    };
    const cli_syntax syntax = {
        .usage = "info [options] PATH...",
        .description =
            "Check models and their evidence, and show their sizes, and the width, work\n"
            "and memory that a task would take.",
        .options = options,
        .min_operands = 1,
        .print_details = cli_print_formats,
    };
    cli_operands paths = cli_parse(&syntax, argc, argv);

    pgmb_error err;
    int status = CLI_SUCCESS;
    if (choose_format(&info, &err) != PGMB_OK ||
        pgmb_check_not_results(info.output, &err) != PGMB_OK ||
        cli_batch_options_apply(&info.shared, paths, info.output, &err) != PGMB_OK) {
        status = cli_usage_error("%s", err.message);
    } else if (inspect_all(&info, paths, &err) != PGMB_OK) {
        status = cli_fail(&err);
    } else {
        summarize(&info);
        status = info.n_invalid > 0 ? CLI_FAILURE : CLI_SUCCESS;
    }
    pgmb_sink_free(&info.sink);
    pgmb_batch_close(&info.batch);
    free(info.shared.observations.items);
    return status;
}
