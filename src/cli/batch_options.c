#include "cli/batch_options.h"

#include "cli/format_options.h"
#include "io/path.h"
#include "solver/options.h"

void cli_batch_options_init(cli_batch_options *options, pgmb_settings *settings)
{
    *settings = (pgmb_settings){.repeats = 1};
    pgmb_limits *limits = &settings->solver.limits;
    *options = (cli_batch_options){
        .settings = settings,
        .group = {
            {"observe", 'e', "VAR=STATE", "add an observation to every case; may be repeated",
             .texts = &options->observations},
            {"evidence", 0, "PATH",
             "cases from a UAI .evid file, or from a directory's MODEL.evid (default: the model's "
             "own, or MODEL.evid beside it)",
             .text = &settings->evidence_path},
            {"no-evidence", 0, NULL, "ignore the model's own evidence, and FILE.evid",
             .flag = &settings->no_evidence},
            {"cases", 0, "FILE", "cases from CSV or TSV: a header of variables, then a row each",
             .text = &settings->cases_path},
            {"id-column", 0, "NAME", "the column that names the cases (default: id)",
             .text = &settings->columns.id_column},
            {"ignore-columns", 0, "LIST", "comma-separated columns that are not variables",
             .list = &settings->columns.ignore_columns},
            cli_threads_option(&limits->n_threads),
            {"memory", 0, "SIZE",
             "peak memory of the whole process, such as 4G (default: three quarters of what is "
             "allowed)",
             .bytes = &limits->memory_bytes, .least = PGMB_LEAST_MEMORY_BYTES},
            {"timeout", 0, "SECONDS", "give up on a model after this long (default: never)",
             .real = &limits->timeout_seconds},
            {"max-work", 0, "N", "refuse a model that needs more multiply-adds (default: 2^40)",
             .real = &limits->max_work, .least = 1},
            {"seed", 0, "N", "of the search for plans, and of samples (default: 0)",
             .count = &settings->solver.seed},
            {.group = cli_format_options},
        }};
}

static pgmb_status check_evidence(const pgmb_settings *settings, pgmb_error *err)
{
    const char *evidence = settings->evidence_path;
    if ((evidence != NULL) + (settings->cases_path != NULL) + settings->no_evidence > 1)
        return pgmb_fail(err, PGMB_ERROR, "give only one of --evidence, --cases and --no-evidence");
    if (evidence &&
        (pgmb_path_has_suffix(evidence, ".csv") || pgmb_path_has_suffix(evidence, ".tsv")))
        return pgmb_fail(err, PGMB_ERROR, "--evidence takes a .evid file; for CSV, use --cases");
    if (settings->columns.ignore_columns && !settings->cases_path && !settings->samples_path)
        return pgmb_fail(err, PGMB_ERROR,
                         "--ignore-columns is for a spreadsheet, and none is given");
    return PGMB_OK;
}

static size_t count_streams(char *const *paths, size_t count)
{
    size_t n_streams = 0;
    for (size_t i = 0; i < count; i++)
        n_streams += paths[i] && pgmb_path_is_stream(paths[i]);
    return n_streams;
}

pgmb_status cli_batch_options_apply(cli_batch_options *options, cli_operands paths,
                                    const char *output, pgmb_error *err)
{
    pgmb_settings *settings = options->settings;
    cli_apply_format_options(&settings->load);
    settings->solver.observations = options->observations.items;
    settings->solver.n_observations = options->observations.count;
    pgmb_request request;
    PGMB_TRY(pgmb_request_of(&settings->solver, &request, err));
    PGMB_TRY(check_evidence(settings, err));
    if (settings->evidence_path && pgmb_path_is_directory(settings->evidence_path)) {
        settings->evidence_directory = settings->evidence_path;
        settings->evidence_path = NULL;
    }

    char *const files[] = {(char *)settings->evidence_path, (char *)settings->cases_path,
                           (char *)settings->samples_path, (char *)settings->skeleton_path};
    if (count_streams(paths.items, paths.count) + count_streams(files, PGMB_COUNT(files)) > 1)
        return pgmb_fail(err, PGMB_ERROR, "only one input can be '-', the standard input");
    PGMB_TRY(cli_check_not_input(output, files, PGMB_COUNT(files), err));
    return cli_check_output(output, paths.items, paths.count, err);
}
