#include "cli/cli.h"

#include "analysis/page.h"
#include "analysis/summaries.h"
#include "batch/guard.h"
#include "cli/format_options.h"
#include "io/path.h"

#include <math.h>
#include <stdio.h>

typedef struct reporter {
    const char *output;
    const char *svg_directory;
    const char *table_directory;
    const char *title;
    bool is_quiet;
    pgmb_comparison comparison;
    pgmb_benchmark benchmark;
    pgmb_figures figures;
    pgmb_sink sink;
    char path[PATH_MAX]; /* of the figure or table that is being saved */
} reporter;

static const struct {
    pgmb_table_style style;
    const char *suffix;
} table_files[] = {{PGMB_TABLE_CSV, "csv"}, {PGMB_TABLE_LATEX, "tex"}};

static pgmb_status name_file(reporter *report, const char *directory, const char *name,
                             const char *suffix, pgmb_error *err)
{
    if (snprintf(report->path, PATH_MAX, "%s/%s.%s", directory, name, suffix) >= PATH_MAX)
        return pgmb_fail_at(err, directory, 0, "the path is too long");
    return PGMB_OK;
}

static pgmb_status open_file(reporter *report, const char *directory, const char *name,
                             const char *suffix, pgmb_error *err)
{
    PGMB_TRY(name_file(report, directory, name, suffix, err));
    PGMB_TRY(pgmb_path_make_parents(report->path, err));
    return pgmb_sink_open(&report->sink, report->path, PGMB_PLAIN, err);
}

static pgmb_status save_figures(reporter *report, pgmb_error *err)
{
    for (size_t i = 0; i < report->figures.count; i++) {
        const pgmb_figure *figure = &report->figures.items[i];
        PGMB_TRY(open_file(report, report->svg_directory, figure->name, "svg", err));
        pgmb_sink_write(&report->sink, figure->svg.bytes, figure->svg.size);
        PGMB_TRY(pgmb_sink_commit(&report->sink, err));
    }
    return PGMB_OK;
}

static pgmb_status save_tables(reporter *report, pgmb_error *err)
{
    for (pgmb_summary summary = 0; summary < PGMB_N_SUMMARIES; summary++) {
        if (!pgmb_has_summary(&report->benchmark, summary))
            continue;
        for (size_t i = 0; i < PGMB_COUNT(table_files); i++) {
            PGMB_TRY(open_file(report, report->table_directory, pgmb_summary_name(summary),
                               table_files[i].suffix, err));
            PGMB_TRY(pgmb_summary_write(&report->sink, table_files[i].style, summary,
                                        &report->benchmark, err));
            PGMB_TRY(pgmb_sink_commit(&report->sink, err));
        }
    }
    return PGMB_OK;
}

static pgmb_status write_report(reporter *report, cli_operands paths, pgmb_error *err)
{
    PGMB_TRY(pgmb_benchmark_read(&report->benchmark, paths.items, paths.count, &report->comparison,
                                 err));
    for (size_t r = 0; r < paths.count && !report->is_quiet; r++) {
        size_t n_totals = report->benchmark.runs.items[r].n_totals;
        if (n_totals > 0)
            cli_message("%s: left out %zu row%s of totals", paths.items[r], n_totals,
                        n_totals == 1 ? "" : "s");
    }
    PGMB_TRY(pgmb_figures_draw(&report->figures, &report->benchmark, err));
    PGMB_TRY(
        pgmb_sink_open(&report->sink, report->output, pgmb_path_compression(report->output), err));
    PGMB_TRY(
        pgmb_page_write(&report->sink, report->title, &report->benchmark, &report->figures, err));
    PGMB_TRY(pgmb_sink_commit(&report->sink, err));
    if (report->svg_directory)
        PGMB_TRY(save_figures(report, err));
    return report->table_directory ? save_tables(report, err) : PGMB_OK;
}

/* A table of times, or a run's results, may well be called runs.csv. */
static pgmb_status check_tables(reporter *report, cli_operands paths, pgmb_error *err)
{
    for (pgmb_summary summary = 0; summary < PGMB_N_SUMMARIES; summary++) {
        PGMB_TRY(
            name_file(report, report->table_directory, pgmb_summary_name(summary), "csv", err));
        PGMB_TRY(pgmb_check_not_input(report->path, paths.items, paths.count, err));
        PGMB_TRY(pgmb_check_not_results(report->path, err));
    }
    return PGMB_OK;
}

/* The suffix is required because `-o *.h5`, with the page's name forgotten, would replace a run. */
static pgmb_status check_usage(reporter *report, cli_operands paths, pgmb_error *err)
{
    const char *output = report->output;
    if (!output)
        return pgmb_fail(err, PGMB_ERROR, "name the page with -o FILE.html");
    if (!pgmb_path_is_stream(output) && !pgmb_path_has_suffix(output, ".html") &&
        !pgmb_path_has_suffix(output, ".htm"))
        return pgmb_fail_at(err, output, 0, "the page's name must end with .html");
    char *reference = (char *)report->benchmark.reference_path;
    for (size_t i = 0; reference && i < paths.count; i++) {
        if (pgmb_path_is_stream(paths.items[i]) || pgmb_path_is_stream(reference))
            return pgmb_fail(err, PGMB_ERROR,
                             "--reference reads each file twice, so none can be -");
    }
    if (report->table_directory)
        PGMB_TRY(check_tables(report, paths, err));
    if (reference)
        PGMB_TRY(pgmb_check_output(output, &reference, 1, err));
    return pgmb_check_output(output, paths.items, paths.count, err);
}

static cli_operands parse_arguments(reporter *report, int argc, char **argv)
{
    const cli_option options[] = {
        {"output", 'o', "FILE.html", "the page to write", .text = &report->output},
        {"svg", 0, "DIR", "also save each plot as an SVG file in DIR",
         .text = &report->svg_directory},
        {"tables", 0, "DIR", "also save each table in DIR, as CSV and as LaTeX",
         .text = &report->table_directory},
        {"reference", 0, "PATH",
         "measure errors against these results, or this tree of answer files",
         .text = &report->benchmark.reference_path},
        {"timeout", 0, "SECONDS",
         "for PAR2; a slower answer counts as none (default: the longest time of any run)",
         .real = &report->benchmark.timeout_seconds.value},
        {"tolerance", 0, "X", "largest difference that ties or agrees, as for compare",
         .real = &report->comparison.tolerance.value},
        {"title", 0, "TEXT", "of the page (default: pgm-batch report)", .text = &report->title},
        {"models", 0, "DIR", "as for compare", .text = &report->comparison.finder.models_root},
        {.group = cli_format_options},
        {"quiet", 'q', NULL, "no note on rows of totals", .flag = &report->is_quiet},
        {0},
    };
    const cli_syntax syntax = {
        .usage = "report [options] RESULTS... -o FILE.html",
        .description =
            "Make one self-contained page of tables and plots from one or several runs.\n"
            "RESULTS are HDF5 or JSON Lines files, or another solver's times as a .csv\n"
            "file with the columns model, seconds and status.",
        .options = options,
        .min_operands = 1,
    };
    cli_operands paths = cli_parse(&syntax, argc, argv);
    cli_apply_format_options(&report->comparison.finder.load);
    report->benchmark.timeout_seconds.present = report->benchmark.timeout_seconds.value > 0;
    report->comparison.tolerance.present = !isnan(report->comparison.tolerance.value);
    report->benchmark.tolerance = report->comparison.tolerance;
    return paths;
}

int pgmb_command_report(int argc, char **argv)
{
    reporter report = {.title = "pgm-batch report", .comparison.tolerance.value = NAN};
    cli_operands paths = parse_arguments(&report, argc, argv);
    pgmb_error err;
    if (check_usage(&report, paths, &err) != PGMB_OK)
        return cli_usage_error("%s", err.message);

    pgmb_status status = write_report(&report, paths, &err);
    pgmb_sink_free(&report.sink);
    pgmb_figures_free(&report.figures);
    pgmb_benchmark_free(&report.benchmark);
    pgmb_comparison_free(&report.comparison);
    return status == PGMB_OK ? CLI_SUCCESS : cli_fail(&err);
}
