#include "cli/batch_command.h"

#include "cli/summary.h"
#include "results/format.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* ---- Options ---- */

static pgmb_status parse_shard(const char *text, void *context, pgmb_error *err)
{
    pgmb_run *about = context;
    if (about->n_shards > 0)
        return pgmb_fail(err, PGMB_ERROR, "it is given twice, but a run does one part");
    char part[PGMB_MESSAGE_SIZE];
    size_t length = strcspn(text, "/");
    snprintf(part, sizeof part, "%.*s", (int)length, text);
    size_t shard = 0;
    size_t n_shards = 0;
    if (!text[length] || cli_parse_count(part, &shard, err) != PGMB_OK ||
        cli_parse_count(text + length + 1, &n_shards, err) != PGMB_OK || shard < 1 ||
        shard > n_shards || n_shards > PGMB_MOST_SHARDS)
        return pgmb_fail(err, PGMB_ERROR, "'%s' is not I/N, with I from 1 to N", text);
    about->shard = (uint32_t)shard;
    about->n_shards = (uint32_t)n_shards;
    return PGMB_OK;
}

void cli_batch_command_init(cli_batch_command *run)
{
    pgmb_output *output = &run->plan.output;
    cli_batch_options_init(&run->shared, &run->batch.settings);
    const cli_option output_options[CLI_N_OUTPUT_OPTIONS] = {
        {"output", 'o', "FILE",
         "write to FILE: .h5, or .jsonl, .csv, .tsv, .txt or .dot, each also with .gz (default: "
         "text on standard output)",
         .text = &output->path},
        {"format", 0, "NAME", "the output's format, whatever its suffix",
         .text = &output->format_name, .choices = pgmb_result_format_names},
        {"wide", 0, NULL, "in CSV and TSV, a row per case", .flag = &output->wide},
    };
    const cli_option running_options[CLI_N_RUNNING_OPTIONS] = {
        {"resume", 0, NULL, "keep what an earlier run to this output finished",
         .flag = &output->resuming},
        {"force", 0, NULL, "go on although an unfinished run, or earlier answers, would be lost",
         .flag = &output->force},
        {"shard", 0, "I/N", "do part I of N, counted from 1; merge joins the parts",
         .parse = parse_shard, .context = &run->plan.about},
        {"label", 0, "TEXT", "name the run, for report", .text = &run->plan.about.label},
        {"quiet", 'q', NULL, "no progress, and a summary only of failures", .flag = &run->quiet},
        {"verbose", 'v', NULL, "a line for each record as it is done", .flag = &run->verbose},
    };
    memcpy(run->output_options, output_options, sizeof output_options);
    memcpy(run->running_options, running_options, sizeof running_options);
}

pgmb_status cli_batch_command_check(cli_batch_command *run, cli_operands paths, pgmb_error *err)
{
    PGMB_TRY(cli_batch_options_apply(&run->shared, paths, run->plan.output.path, err));
    return pgmb_run_plan_complete(&run->plan, &run->batch.settings, err);
}

/* ---- Running ---- */

static int stop_early(pgmb_status status, pgmb_run_ending ending, const pgmb_error *err)
{
    if (ending.write_error == EPIPE)
        return CLI_FAILURE;
    if (ending.is_withheld)
        cli_summary_print();
    cli_fail(err);
    if (ending.is_resumable && ending.is_withheld)
        cli_message("finished work is kept; with --resume, the next run will not repeat it");
    else if (ending.is_resumable)
        cli_message("finished work is kept; to continue, repeat the command with --resume");
    else if (status == PGMB_TIMEOUT)
        cli_message("nothing had finished; to start again, repeat the command (--resume is safe)");
    return CLI_FAILURE;
}

/* What may surprise, though nothing is wrong. */
static void print_notes(const cli_batch_command *run)
{
    const pgmb_csv *cases = &run->batch.cases;
    const pgmb_output *output = &run->plan.output;
    if (cases->n_empty_at_end > 0)
        cli_message("%s ends with empty cells in %zu row(s), each taken as a case without "
                    "evidence; to skip them, delete them or add an id column",
                    cases->name, cases->n_empty_at_end);
    const pgmb_solver_options *solver = &run->batch.settings.solver;
    const unsigned query_tasks =
        PGMB_TASK_MAR | PGMB_TASK_MAXMAR | PGMB_TASK_MMAP | PGMB_JOINT_TASKS;
    if (solver->query_names && solver->tasks & PGMB_TASK_MAP && !(solver->tasks & query_tasks))
        cli_message(
            "map assigns every variable, whatever --query says; for the best states of just "
            "those, with the others summed out, use -t mmap");
    if (output->resuming && !output->is_readable && output->format != &pgmb_results_uai &&
        access(output->path, F_OK) == 0 && access(run->plan.journal_path, F_OK) != 0)
        cli_message("%s is finished, and only .h5 and .jsonl can be read back: starting over",
                    output->path);
}

/* As the records give them. Parsing has moved the options before the operands. */
static const char *join_options(char **first, char **end, pgmb_arena *arena)
{
    pgmb_sink text = {0};
    for (char **word = first; word < end; word++) {
        const char *quote = strpbrk(*word, " \t\n") ? "'" : "";
        pgmb_sink_printf(&text, "%s%s%s%s", word > first ? " " : "", quote, *word, quote);
    }
    pgmb_sink_char(&text, '\0');
    const char *joined = text.failure ? NULL : pgmb_arena_copy(arena, text.bytes, text.size, 1);
    pgmb_sink_free(&text);
    return joined;
}

int cli_batch_command_execute(cli_batch_command *run, cli_operands paths, char **argv)
{
    pgmb_batch *batch = &run->batch;
    pgmb_run_plan *plan = &run->plan;
    cli_verbosity verbosity = run->verbose ? CLI_VERBOSE : run->quiet ? CLI_QUIET : CLI_NORMAL;
    plan->observer = cli_summary_start(verbosity, &batch->inputs.listing.skipped);
    pgmb_error err;
    plan->about.options = join_options(argv + 1, paths.items, &run->arena);
    if (!plan->about.options) {
        cli_message("out of memory");
        return CLI_FAILURE;
    }
    if (pgmb_batch_open(batch, paths.items, paths.count, &err) != PGMB_OK)
        return cli_fail(&err);
    if (!run->quiet)
        print_notes(run);
    if (plan->has_journal)
        cli_catch_signals(&batch->cancelled);

    /* Results that scroll by on the terminal show the progress themselves. */
    if (!run->quiet && (plan->has_journal || !isatty(STDOUT_FILENO)))
        cli_progress_start(0, "records");
    pgmb_run_ending ending;
    pgmb_status status = pgmb_run_models(batch, plan, &ending, &err);
    cli_progress_finish();
    if (status != PGMB_OK)
        return stop_early(status, ending, &err);
    cli_summary_print();
    return cli_summary_has_failures() ? CLI_FAILURE : CLI_SUCCESS;
}

void cli_batch_command_free(cli_batch_command *run)
{
    pgmb_batch_close(&run->batch);
    pgmb_arena_free(&run->arena);
    free(run->shared.observations.items);
}
