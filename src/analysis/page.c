#include "analysis/page.h"

#include "analysis/plot.h"
#include "base/error.h"
#include "io/escape.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    N_STATUSES = PGMB_ERROR + 1,
    N_TALLY_COLUMNS = 4,
    FIRST_ROWS = 100 /* of a table are shown until more are asked for: layout is what takes time */
};

typedef struct tally {
    size_t by_status[N_STATUSES];
    size_t n_models;
    size_t n_run;
    size_t n_proven;
    size_t n_answered;
    size_t n_disagreeing;
    double proven_seconds;
    double penalised_seconds;
} tally;

static void count_trial(tally *total, const pgmb_benchmark *benchmark, const pgmb_trial *trial)
{
    total->n_models++;
    total->n_run += trial->was_run;
    total->by_status[trial->status] += trial->was_run;
    total->n_disagreeing += trial->outcome == PGMB_DISAGREE;
    total->penalised_seconds += pgmb_penalised_seconds(benchmark, trial);
    total->n_answered += pgmb_is_answered(benchmark, trial);
    if (pgmb_is_proven(benchmark, trial)) {
        total->n_proven++;
        total->proven_seconds += trial->seconds;
    }
}

/* ---- Cells ---- */

static void put_text(pgmb_sink *out, const char *before, const char *text, const char *after)
{
    pgmb_sink_text(out, before);
    pgmb_write_escaped(out, text, PGMB_ESCAPE_MARKUP);
    pgmb_sink_text(out, after);
}

static void put_count(pgmb_sink *out, size_t count)
{
    pgmb_sink_printf(out, "<td>%zu", count);
}

/* Whole numbers up to a million in full, and others to three digits. */
static void put_number(pgmb_sink *out, pgmb_real number)
{
    bool is_plain =
        number.value < 1e6 && (number.value >= 100 || number.value == floor(number.value));
    pgmb_sink_text(out, "<td>");
    if (number.present)
        pgmb_sink_printf(out, is_plain ? "%.0f" : "%.3g", number.value);
}

static void put_heading(pgmb_sink *out, const char *title, bool is_text)
{
    pgmb_sink_printf(out, "<th scope=\"col\"%s><button>%s</button>",
                     is_text ? " class=\"text\"" : "", title);
}

static void put_run_label(pgmb_sink *out, const pgmb_benchmark *benchmark, size_t r)
{
    pgmb_sink_printf(out, "<i style=\"background:%s\"></i>", pgmb_series_colour(r));
    put_text(out, "", benchmark->runs.items[r].label, "");
}

static void start_table(pgmb_sink *out, const char *id)
{
    pgmb_sink_printf(out, "<div class=\"scroll\"><table id=\"%s\" data-rows=\"%d\"><thead><tr>", id,
                     FIRST_ROWS);
}

static void start_row(pgmb_sink *out, size_t row)
{
    pgmb_sink_text(out, row == 0 ? "<tbody>\n<tr>" : "\n<tr");
    if (row > 0)
        pgmb_sink_text(out, row < FIRST_ROWS ? ">" : " hidden>");
}

static void end_table(pgmb_sink *out)
{
    pgmb_sink_text(out, "\n</table></div>\n");
}

static void put_tally(pgmb_sink *out, const tally *total)
{
    put_count(out, total->n_proven);
    put_number(out, pgmb_real_of(total->proven_seconds));
    put_number(out, pgmb_real_of(total->penalised_seconds / (double)total->n_models));
    put_count(out, total->n_answered);
}

static void put_tally_headings(pgmb_sink *out)
{
    put_heading(out, "proven", false);
    put_heading(out, "seconds", false);
    put_heading(out, "PAR2", false);
    put_heading(out, "answered", false);
}

/* ---- Runs ---- */

static void put_runs(pgmb_sink *out, const pgmb_benchmark *benchmark)
{
    pgmb_sink_text(out, "<h2>Runs</h2>\n");
    start_table(out, "runs");
    put_heading(out, "run", true);
    put_tally_headings(out);
    for (pgmb_status status = PGMB_OK; status <= PGMB_ERROR; status++)
        put_heading(out, pgmb_status_name(status), false);
    put_heading(out, "not run", false);
    if (benchmark->reference_path)
        put_heading(out, "disagree", false);
    for (size_t r = 0; r < benchmark->runs.count; r++) {
        tally total = {0};
        for (size_t m = 0; m < benchmark->models.count; m++)
            count_trial(&total, benchmark, pgmb_trial_of(&benchmark->runs.items[r], m));
        start_row(out, r);
        pgmb_sink_text(out, "<td class=\"text\">");
        put_run_label(out, benchmark, r);
        put_tally(out, &total);
        for (size_t status = 0; status < N_STATUSES; status++)
            put_count(out, total.by_status[status]);
        put_count(out, total.n_models - total.n_run);
        if (benchmark->reference_path)
            put_number(out,
                       (pgmb_real){(double)total.n_disagreeing, benchmark->runs.items[r].setting});
    }
    end_table(out);
    pgmb_sink_printf(
        out,
        "<p class=\"note\">An approximate answer counts as answered, but not as proven. Seconds "
        "are summed over the proven models. PAR2 is the mean over all models, with twice the "
        "timeout of %.3g s%s for each that is not proven.</p>\n",
        benchmark->timeout_seconds.value,
        benchmark->timeout_seconds.present ? "" : " (the longest time here)");
}

static void put_settings(pgmb_sink *out, const pgmb_benchmark *benchmark)
{
    pgmb_sink_text(out, "<h2>Sources</h2>\n<dl>\n");
    for (size_t r = 0; r < benchmark->runs.count; r++) {
        const pgmb_benchmark_run *run = &benchmark->runs.items[r];
        pgmb_sink_text(out, "<dt>");
        put_run_label(out, benchmark, r);
        put_text(out, "<dd>", run->path, ": ");
        put_text(out, "", run->setting ? run->setting : "times only", "\n");
    }
    if (benchmark->reference_path)
        put_text(out, "<dt>reference<dd>", benchmark->reference_path, "\n");
    pgmb_sink_text(out, "</dl>\n");
}

/* ---- Families ---- */

static int compare_families(const void *a, const void *b)
{
    return strcmp((*(const pgmb_benchmark_model *const *)a)->family,
                  (*(const pgmb_benchmark_model *const *)b)->family);
}

static void put_family(pgmb_sink *out, const pgmb_benchmark *benchmark,
                       const pgmb_benchmark_model *const *members, size_t count)
{
    put_text(out, "<td class=\"text\">", members[0]->family, "");
    put_count(out, count);
    for (size_t r = 0; r < benchmark->runs.count; r++) {
        tally total = {0};
        for (size_t i = 0; i < count; i++) {
            size_t model = (size_t)(members[i] - benchmark->models.items);
            count_trial(&total, benchmark, pgmb_trial_of(&benchmark->runs.items[r], model));
        }
        put_tally(out, &total);
    }
}

static void put_run_heading(pgmb_sink *out, const pgmb_benchmark *benchmark, size_t r,
                            size_t n_columns)
{
    pgmb_sink_printf(out, "<th colspan=\"%zu\" class=\"run\">", n_columns);
    put_run_label(out, benchmark, r);
}

static pgmb_status put_families(pgmb_sink *out, const pgmb_benchmark *benchmark, pgmb_error *err)
{
    size_t count = benchmark->models.count;
    const pgmb_benchmark_model **sorted = calloc(count, sizeof *sorted);
    if (!sorted)
        return pgmb_fail_memory(err);
    for (size_t m = 0; m < count; m++)
        sorted[m] = &benchmark->models.items[m];
    qsort(sorted, count, sizeof *sorted, compare_families);

    pgmb_sink_text(out, "<h2>Families</h2>\n");
    start_table(out, "families");
    pgmb_sink_text(out, "<td colspan=\"2\">");
    for (size_t r = 0; r < benchmark->runs.count; r++)
        put_run_heading(out, benchmark, r, N_TALLY_COLUMNS);
    pgmb_sink_text(out, "\n<tr>");
    put_heading(out, "family", true);
    put_heading(out, "models", false);
    for (size_t r = 0; r < benchmark->runs.count; r++)
        put_tally_headings(out);
    for (size_t first = 0, end = 0, row = 0; first < count; first = end) {
        while (end < count && compare_families(&sorted[first], &sorted[end]) == 0)
            end++;
        start_row(out, row++);
        put_family(out, benchmark, sorted + first, end - first);
    }
    end_table(out);
    free(sorted);
    return PGMB_OK;
}

/* ---- Models ---- */

typedef struct measure {
    const char *title;
    size_t offset; /* of a pgmb_real in a trial */
} measure;

static const measure measures[] = {
    {"spread", offsetof(pgmb_trial, spread_seconds)},
    {"width", offsetof(pgmb_trial, width)},
    {"work", offsetof(pgmb_trial, work)},
    {"bytes", offsetof(pgmb_trial, memory_bytes)},
    {"error", offsetof(pgmb_trial, error)},
};

static pgmb_real measure_of(const pgmb_trial *trial, size_t k)
{
    return *(const pgmb_real *)((const char *)trial + measures[k].offset);
}

/* A bit for each measure that any trial of the run has. */
static unsigned measures_in(const pgmb_benchmark_run *run)
{
    unsigned bits = 0;
    for (size_t m = 0; m < run->trials.count; m++) {
        for (size_t k = 0; k < PGMB_COUNT(measures); k++)
            bits |= (unsigned)measure_of(&run->trials.items[m], k).present << k;
    }
    return bits;
}

static void put_trial(pgmb_sink *out, const pgmb_trial *trial, unsigned shown)
{
    bool is_bad = !pgmb_status_is_answer(trial->status) || trial->outcome == PGMB_DISAGREE;
    pgmb_sink_printf(out, "<td class=\"text%s\">%s%s", is_bad ? " bad" : "",
                     trial->was_run ? pgmb_status_name(trial->status) : "",
                     trial->outcome == PGMB_DISAGREE ? ", disagrees" : "");
    put_number(out, (pgmb_real){trial->seconds, trial->was_run});
    for (size_t k = 0; k < PGMB_COUNT(measures); k++) {
        if (shown >> k & 1)
            put_number(out, measure_of(trial, k));
    }
}

static void put_model_headings(pgmb_sink *out, const pgmb_benchmark *benchmark,
                               const unsigned *shown)
{
    pgmb_sink_text(out, "<td colspan=\"3\">");
    for (size_t r = 0; r < benchmark->runs.count; r++)
        put_run_heading(out, benchmark, r, 2 + (size_t)__builtin_popcount(shown[r]));
    pgmb_sink_text(out, "\n<tr>");
    put_heading(out, "model", true);
    put_heading(out, "variables", false);
    put_heading(out, "factors", false);
    for (size_t r = 0; r < benchmark->runs.count; r++) {
        put_heading(out, "status", true);
        put_heading(out, "seconds", false);
        for (size_t k = 0; k < PGMB_COUNT(measures); k++) {
            if (shown[r] >> k & 1)
                put_heading(out, measures[k].title, false);
        }
    }
}

static pgmb_status put_models(pgmb_sink *out, const pgmb_benchmark *benchmark, pgmb_error *err)
{
    unsigned *shown = calloc(benchmark->runs.count, sizeof *shown);
    if (!shown)
        return pgmb_fail_memory(err);
    for (size_t r = 0; r < benchmark->runs.count; r++)
        shown[r] = measures_in(&benchmark->runs.items[r]);
    pgmb_sink_text(out,
                   "<h2>Models</h2>\n<input type=\"search\" data-table=\"models\" "
                   "placeholder=\"Filter by name or status\" aria-label=\"Filter the models\">\n");
    start_table(out, "models");
    put_model_headings(out, benchmark, shown);
    for (size_t m = 0; m < benchmark->models.count; m++) {
        const pgmb_benchmark_model *model = &benchmark->models.items[m];
        start_row(out, m);
        put_text(out, "<td class=\"text\">", model->name, "");
        put_number(out, model->n_variables);
        put_number(out, model->n_factors);
        for (size_t r = 0; r < benchmark->runs.count; r++)
            put_trial(out, pgmb_trial_of(&benchmark->runs.items[r], m), shown[r]);
    }
    end_table(out);
    free(shown);
    return PGMB_OK;
}

/* ---- The page ---- */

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
    put_runs(out, benchmark);
    put_figures(out, figures);
    PGMB_TRY(put_families(out, benchmark, err));
    PGMB_TRY(put_models(out, benchmark, err));
    put_settings(out, benchmark);
    pgmb_sink_printf(out, "<script>\n%s</script>\n</html>\n", pgmb_page_js);
    return PGMB_OK;
}
