#include "cli/batch_options.h"

#include "cli/format_options.h"

void cli_batch_options_init(cli_batch_options *options, pgmb_settings *settings)
{
    *settings = (pgmb_settings){.repeats = 1, .owns_process = true};
    pgmb_limits *limits = &settings->solver.limits;
    *options = (cli_batch_options){
        .settings = settings,
        .group = {
            {"observe", 'e', "VAR=STATE",
             "add an observation to every case; may be repeated. STATE may also be a|b, !a or a "
             "likelihood, 0.8:0.2",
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
            {"missing", 0, "LIST",
             "other cells that stand for no value, besides NA, NaN, NULL and the like",
             .list = &settings->columns.missing},
            {"ignore-unknown-columns", 0, NULL,
             "pass over every column that is not a variable, and say which",
             .flag = &settings->columns.ignore_unknown_columns},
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
            {0}, /* spelled out, so that a row too many does not compile */
        }};
}

pgmb_status cli_batch_options_apply(cli_batch_options *options, cli_operands paths,
                                    const char *output, pgmb_error *err)
{
    pgmb_settings *settings = options->settings;
    cli_apply_format_options(&settings->load);
    settings->columns.encoding = settings->load.read.encoding;
    settings->solver.observations = options->observations.items;
    settings->solver.n_observations = options->observations.count;
    return pgmb_settings_check(settings, paths.items, paths.count, output, err);
}
