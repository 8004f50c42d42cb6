#include "batch/runner.h"
#include "cli/batch_options.h"
#include "cli/format_options.h"
#include "cli/summary.h"
#include "results/format.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MOST_REPEATS = 1000000,
    MOST_COUNT = INT32_MAX
};

/* In the order of pgmb_task's bits. */
static const char *const task_names[] = {"pr",   "mar",     "map",        "maxmar",
                                         "grad", "cliques", "maxcliques", "joint",
                                         "mmap", "sample",  "maxjoint",   NULL};

typedef struct run_command {
    pgmb_batch batch;
    pgmb_run_plan plan;
    cli_batch_options shared;
    pgmb_arena arena;

    unsigned tasks;
    int engine;
    int fallback; /* counted from PGMB_ENGINE_BP; -1 for none */
    size_t sample_count;
    size_t ibound;
    size_t iterations;
    bool quiet;
    bool verbose;
} run_command;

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

static cli_operands parse_with(const cli_option *options, int argc, char **argv)
{
    const cli_syntax syntax = {
        .usage = "[run] [options] PATH...",
        .description = "Answer queries on every model in the files and directory trees named.\n"
                       "A PATH of - is the standard input.",
        .options = options,
        .min_operands = 1,
        .print_details = cli_print_formats,
    };
    return cli_parse(&syntax, argc, argv);
}

static cli_operands parse(run_command *run, int argc, char **argv)
{
    pgmb_settings *settings = &run->batch.settings;
    pgmb_output *output = &run->plan.output;
    cli_batch_options_init(&run->shared, settings);
    const char *engine_names[PGMB_MOST_ENGINES + 1];
    pgmb_list_engines(engine_names);
    const cli_option options[] = {
        {"task", 't', "LIST", "what to compute, with commas between (default: mar)",
         .bits = &run->tasks, .choices = task_names},
        {"output", 'o', "FILE",
         "write to FILE: .h5, or .jsonl, .csv, .tsv or .txt, each also with .gz (default: text on "
         "standard output)",
         .text = &output->path},
        {"format", 0, "NAME", "the output's format, whatever its suffix",
         .text = &output->format_name, .choices = pgmb_result_format_names},
        {"wide", 0, NULL, "in CSV and TSV, a row per case", .flag = &output->wide},
        {"query", 0, "VARS",
         "the variables of mar, maxmar, joint, maxjoint and mmap (default: all, or for the last "
         "three FILE.query)",
         .list = &settings->solver.query_names},
        {"samples", 0, "FILE",
         "data for grad, as CSV or lines of indices (default: the model's own, or FILE.samples)",
         .text = &settings->samples_path},
        {"clique-tree", 0, "FILE",
         "for cliques and maxcliques: your own cliques and edges, in YAML (default: found for you)",
         .text = &settings->skeleton_path},
        {"count", 0, "N", "how many samples to draw (default: 1)", .count = &run->sample_count,
         .least = 1, .most = MOST_COUNT},
        {.group = run->shared.group},
        {"engine", 0, "NAME", "how to infer (default: exact)", .choice = &run->engine,
         .choices = engine_names},
        {"fallback", 0, "NAME", "an approximate engine for models that are too large",
         .choice = &run->fallback, .choices = engine_names + PGMB_ENGINE_BP},
        {"ibound", 0, "N", "wmb: the most variables in a mini-bucket (default: what fits)",
         .count = &run->ibound, .least = 1, .most = MOST_COUNT},
        {"iterations", 0, "N", "bp: the most sweeps (default: 500)", .count = &run->iterations,
         .least = 1, .most = MOST_COUNT},
        {"damping", 0, "X", "bp: the share of the old message that is kept, below 1 (default: 0)",
         .real = &settings->solver.damping},
        {"resume", 0, NULL, "keep what an earlier run to this output finished",
         .flag = &output->resuming},
        {"force", 0, NULL, "go on although an unfinished run, or earlier answers, would be lost",
         .flag = &output->force},
        {"shard", 0, "I/N", "do part I of N, counted from 1; merge joins the parts",
         .parse = parse_shard, .context = &run->plan.about},
        {"repeat", 0, "N", "time N runs of each model, and give their median and spread",
         .count = &settings->repeats, .least = 1, .most = MOST_REPEATS},
        {"label", 0, "TEXT", "name the run, for report", .text = &run->plan.about.label},
        {"quiet", 'q', NULL, "no progress, and a summary only of failures", .flag = &run->quiet},
        {"verbose", 'v', NULL, "a line for each record as it is done", .flag = &run->verbose},
        {0},
    };
    return parse_with(options, argc, argv);
}

static pgmb_status complete_options(run_command *run, pgmb_error *err)
{
    pgmb_settings *settings = &run->batch.settings;
    pgmb_solver_options *solver = &settings->solver;
    solver->tasks = run->tasks;
    solver->engine = (pgmb_engine)run->engine;
    if (run->fallback >= 0)
        solver->fallback = (pgmb_engine)(PGMB_ENGINE_BP + run->fallback);
    solver->n_draws = run->sample_count;
    solver->ibound = (uint32_t)run->ibound;
    solver->max_iterations = (uint32_t)run->iterations;

    if (run->sample_count && !(solver->tasks & PGMB_TASK_SAMPLE))
        return pgmb_fail(err, PGMB_ERROR, "--count is for the task sample; add -t sample");
    if (settings->samples_path && !(solver->tasks & PGMB_TASK_GRAD))
        return pgmb_fail(err, PGMB_ERROR, "--samples is for the task grad; add -t grad");
    if (settings->skeleton_path && !(solver->tasks & PGMB_CLIQUE_TASKS))
        return pgmb_fail(err, PGMB_ERROR,
                         "--clique-tree is for the tasks cliques and maxcliques; add one with -t");
    return PGMB_OK;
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
static void print_notes(const run_command *run)
{
    const pgmb_csv *cases = &run->batch.cases;
    const pgmb_output *output = &run->plan.output;
    if (cases->n_empty_at_end > 0)
        cli_message("%s ends with empty cells in %zu row(s), each taken as a case without "
                    "evidence; to skip them, delete them or add an id column",
                    cases->name, cases->n_empty_at_end);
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

static int execute(run_command *run, cli_operands paths, char **argv)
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
    pgmb_status status = pgmb_run_batch(batch, plan, &ending, &err);
    cli_progress_finish();
    if (status != PGMB_OK)
        return stop_early(status, ending, &err);
    cli_summary_print();
    return cli_summary_has_failures() ? CLI_FAILURE : CLI_SUCCESS;
}

int pgmb_command_run(int argc, char **argv)
{
    /* Static, since a signal may come until the process ends. */
    static run_command run = {.fallback = -1};
    cli_operands paths = parse(&run, argc, argv);
    pgmb_output *output = &run.plan.output;
    pgmb_error err;
    int status = CLI_USAGE;
    if (complete_options(&run, &err) == PGMB_OK &&
        cli_batch_options_apply(&run.shared, paths, output->path, &err) == PGMB_OK &&
        pgmb_run_plan_complete(&run.plan, &run.batch.settings, &err) == PGMB_OK)
        status = execute(&run, paths, argv);
    else
        cli_usage_error("%s", err.message);
    pgmb_batch_close(&run.batch);
    pgmb_arena_free(&run.arena);
    free(run.shared.observations.items);
    return status;
}
