#include "cli/cli.h"

#include "analysis/page.h"
#include "batch/guard.h"
#include "cli/format_options.h"
#include "io/path.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct reporter {
    const char *output;
    const char *svg_directory;
    const char *title;
    bool is_quiet;
    pgmb_comparison comparison;
    pgmb_benchmark benchmark;
    pgmb_figures figures;
    pgmb_sink sink;
} reporter;

static pgmb_status save_figure(reporter *report, const pgmb_figure *figure, const char *path,
                               pgmb_error *err)
{
    PGMB_TRY(pgmb_path_make_parents(path, err));
    PGMB_TRY(pgmb_sink_open(&report->sink, path, PGMB_PLAIN, err));
    pgmb_sink_write(&report->sink, figure->svg.bytes, figure->svg.size);
    return pgmb_sink_commit(&report->sink, err);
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
    for (size_t i = 0; report->svg_directory && i < report->figures.count; i++) {
        const pgmb_figure *figure = &report->figures.items[i];
        char *path;
        if (asprintf(&path, "%s/%s.svg", report->svg_directory, figure->name) < 0)
            return pgmb_fail_memory(err);
        pgmb_status status = save_figure(report, figure, path, err);
        free(path);
        PGMB_TRY(status);
    }
    return PGMB_OK;
}

/* The suffix is required because `-o *.h5`, with the page's name forgotten, would replace a run. */
static pgmb_status check_usage(const reporter *report, cli_operands paths, pgmb_error *err)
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
        {"reference", 0, "PATH", "plot errors against these results, or this tree of .MAR files",
         .text = &report->benchmark.reference_path},
        {"timeout", 0, "SECONDS",
         "for PAR2; a slower answer counts as none (default: the longest time of any run)",
         .real = &report->benchmark.timeout_seconds.value},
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
    return paths;
}

int pgmb_command_report(int argc, char **argv)
{
    reporter report = {.title = "pgm-batch report"};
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
