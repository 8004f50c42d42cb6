#include "analysis/page.h"

#include "analysis/summaries.h"
#include "base/error.h"
#include "io/escape.h"

static void put_text(pgmb_sink *out, const char *before, const char *text, const char *after)
{
    pgmb_sink_text(out, before);
    pgmb_write_escaped(out, text, PGMB_ESCAPE_MARKUP);
    pgmb_sink_text(out, after);
}

static pgmb_status put_runs(pgmb_sink *out, const pgmb_benchmark *benchmark, pgmb_error *err)
{
    pgmb_sink_text(out, "<h2>Runs</h2>\n");
    PGMB_TRY(pgmb_summary_write(out, PGMB_TABLE_HTML, PGMB_SUMMARY_RUNS, benchmark, err));
    pgmb_sink_printf(
        out,
        "<p class=\"note\">An approximate answer counts as answered, but not as proven. Seconds "
        "are summed over the proven models. PAR2 is the mean over all models, with twice the "
        "timeout of %.3g s%s for each that is not proven.</p>\n",
        benchmark->timeout_seconds.value,
        benchmark->timeout_seconds.present ? "" : " (the longest time here)");
    return PGMB_OK;
}

static pgmb_status put_quality(pgmb_sink *out, const pgmb_benchmark *benchmark, pgmb_error *err)
{
    if (!pgmb_has_summary(benchmark, PGMB_SUMMARY_QUALITY))
        return PGMB_OK;
    pgmb_sink_text(out, "<h2>Quality</h2>\n");
    PGMB_TRY(pgmb_summary_write(out, PGMB_TABLE_HTML, PGMB_SUMMARY_QUALITY, benchmark, err));
    pgmb_sink_text(out, "<p class=\"note\">");
    if (benchmark->has_ranks)
        pgmb_sink_printf(out,
                         "By %s, a run wins a model if it beats every other run, ties if it shares "
                         "the lead, and otherwise loses. ",
                         benchmark->has_maxima ? pgmb_objective_name(benchmark->maximum)
                                               : "its error");
    if (benchmark->has_maxima)
        pgmb_sink_text(out, "A gap is the best known log value less the run's. ");
    if (benchmark->has_refuted)
        pgmb_sink_text(
            out, "<span class=\"bad\">A proof or a bound is refuted: see the models.</span> ");
    pgmb_sink_text(out, "Means are over the models that the run answered.</p>\n");
    return PGMB_OK;
}

static void put_settings(pgmb_sink *out, const pgmb_benchmark *benchmark)
{
    pgmb_sink_text(out, "<h2>Sources</h2>\n<dl>\n");
    for (size_t r = 0; r < benchmark->runs.count; r++) {
        const pgmb_benchmark_run *run = &benchmark->runs.items[r];
        pgmb_sink_text(out, "<dt>");
        pgmb_write_run_label(out, (pgmb_run_label){run->label, r});
        put_text(out, "<dd>", run->path, ": ");
        put_text(out, "", run->setting ? run->setting : "times only", "\n");
    }
    if (benchmark->reference_path)
        put_text(out, "<dt>reference<dd>", benchmark->reference_path, "\n");
    pgmb_sink_text(out, "</dl>\n");
}

static void put_figures(pgmb_sink *out, const pgmb_figures *figures)
{
    pgmb_sink_text(out, "<div class=\"figures\">\n");
    for (size_t i = 0; i < figures->count; i++) {
        const pgmb_figure *figure = &figures->items[i];
        pgmb_sink_printf(out, "<figure id=\"%s\">", figure->name);
        pgmb_sink_write(out, figure->svg.bytes, figure->svg.size);
        put_text(out, "<figcaption>", figure->caption, " </figcaption></figure>\n");
    }
    pgmb_sink_text(out, "</div>\n");
}

pgmb_status pgmb_page_write(pgmb_sink *out, const char *title, const pgmb_benchmark *benchmark,
                            const pgmb_figures *figures, pgmb_error *err)
{
    pgmb_sink_text(out,
                   "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                   "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                   "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                   "style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n");
    put_text(out, "<title>", title, "</title>\n");
    pgmb_sink_printf(out, "<style>\n%s</style>\n", pgmb_page_css);
    put_text(out, "<h1>", title, "</h1>\n");
    pgmb_sink_printf(out, "<p class=\"note\">%zu model%s in %zu run%s</p>\n",
                     benchmark->models.count, benchmark->models.count == 1 ? "" : "s",
                     benchmark->runs.count, benchmark->runs.count == 1 ? "" : "s");
    PGMB_TRY(put_runs(out, benchmark, err));
    PGMB_TRY(put_quality(out, benchmark, err));
    put_figures(out, figures);
    pgmb_sink_text(out, "<h2>Families</h2>\n");
    PGMB_TRY(pgmb_summary_write(out, PGMB_TABLE_HTML, PGMB_SUMMARY_FAMILIES, benchmark, err));
    pgmb_sink_text(out,
                   "<h2>Models</h2>\n<input type=\"search\" data-table=\"models\" "
                   "placeholder=\"Filter by name or status\" aria-label=\"Filter the models\">\n");
    PGMB_TRY(pgmb_summary_write(out, PGMB_TABLE_HTML, PGMB_SUMMARY_MODELS, benchmark, err));
    put_settings(out, benchmark);
    pgmb_sink_printf(out, "<script>\n%s</script>\n</html>\n", pgmb_page_js);
    return PGMB_OK;
}
