/* The flags that stand for the library's options in its messages. */
#include "cli/cli.h"

#include "base/option_name.h"

static const pgmb_option_spelling FLAGS[] = {
    {"cases_path", "--cases"},
    {"damping", "--damping"},
    {"encoding", "--encoding"},
    {"engine", "--engine"},
    {"evidence_path", "--evidence"},
    {"fallback", "--fallback"},
    {"force", "--force"},
    {"format", "--from"},
    {"ibound", "--ibound"},
    {"id_column", "--id-column"},
    {"ignore_columns", "--ignore-columns"},
    {"ignore_unknown_columns", "--ignore-unknown-columns"},
    {"interventions", "--do"},
    {"is_partial", "--partial"},
    {"keep_columns", "--keep-columns"},
    {"max_iterations", "--iterations"},
    {"max_work", "--max-work"},
    {"memory_bytes", "--memory"},
    {"missing", "--missing"},
    {"n_shards", "--shard"},
    {"n_threads", "--threads"},
    {"no_evidence", "--no-evidence"},
    {"observations", "-e"},
    {"output.format", "--format"},
    {"output.path", "-o"},
    {"query_names", "--query"},
    {"resume", "--resume"},
    {"samples", "--samples"},
    {"samples_path", "--samples"},
    {"target", "--target"},
    {"timeout_seconds", "--timeout"},
    {"top", "--top"},
    {"weight_column", "--weight-column"},
    {"wide", "--wide"},
    {0},
};

void cli_name_options_by_flag(void)
{
    pgmb_spell_options(FLAGS);
}
