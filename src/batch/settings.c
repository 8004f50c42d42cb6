#include "batch/settings.h"

#include "base/option_name.h"
#include "batch/guard.h"
#include "io/path.h"
#include "io/walk.h"
#include "solver/options.h"

static pgmb_status fill_in_defaults(pgmb_solver_options *options, pgmb_error *err)
{
    pgmb_request request;
    PGMB_TRY(pgmb_request_of(options, &request, err));
    options->tasks = request.tasks;
    options->n_draws = request.sample_count;
    options->limits.n_threads = request.n_threads;
    options->limits.memory_bytes = request.memory_bytes;
    options->limits.max_work = request.max_work;
    return PGMB_OK;
}

static pgmb_status check_evidence(const pgmb_settings *settings, pgmb_error *err)
{
    const char *evidence = settings->evidence_path;
    if ((evidence != NULL) + (settings->cases_path != NULL) + settings->no_evidence > 1)
        return pgmb_fail(err, PGMB_ERROR, "give only one of %s, %s and %s",
                         pgmb_option_name("evidence_path"), pgmb_option_name("cases_path"),
                         pgmb_option_name("no_evidence"));
    if (evidence &&
        (pgmb_path_has_suffix(evidence, ".csv") || pgmb_path_has_suffix(evidence, ".tsv")))
        return pgmb_fail(err, PGMB_ERROR, "%s takes a .evid file; for CSV, use %s",
                         pgmb_option_name("evidence_path"), pgmb_option_name("cases_path"));
    if (settings->columns.ignore_columns && !settings->cases_path && !settings->samples_path)
        return pgmb_fail(err, PGMB_ERROR, "%s is for a spreadsheet, and none is given",
                         pgmb_option_name("ignore_columns"));
    if ((settings->columns.keep_columns || settings->solver.target) && !settings->cases_path)
        return pgmb_fail(err, PGMB_ERROR, "%s needs %s",
                         pgmb_option_name(settings->solver.target ? "target" : "keep_columns"),
                         pgmb_option_name("cases_path"));
    return PGMB_OK;
}

static size_t count_streams(char *const *paths, size_t count)
{
    size_t n_streams = 0;
    for (size_t i = 0; i < count; i++)
        n_streams += paths[i] && pgmb_path_is_stream(paths[i]);
    return n_streams;
}

pgmb_status pgmb_settings_check(pgmb_settings *settings, char *const *roots, size_t n_roots,
                                const char *output, pgmb_error *err)
{
    PGMB_TRY(fill_in_defaults(&settings->solver, err));
    PGMB_TRY(check_evidence(settings, err));
    if (settings->evidence_path && pgmb_can_walk(settings->evidence_path)) {
        settings->evidence_directory = settings->evidence_path;
        settings->evidence_path = NULL;
    }

    char *const files[] = {(char *)settings->evidence_path, (char *)settings->cases_path,
                           (char *)settings->samples_path, (char *)settings->skeleton_path};
    if (count_streams(roots, n_roots) + count_streams(files, PGMB_COUNT(files)) > 1)
        return pgmb_fail(err, PGMB_ERROR, "only one input can be '-', the standard input");
    PGMB_TRY(pgmb_check_not_input(output, files, PGMB_COUNT(files), err));
    return pgmb_check_output(output, roots, n_roots, err);
}
