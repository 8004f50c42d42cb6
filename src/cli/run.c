#include "cli/batch_command.h"
#include "cli/format_options.h"
#include "solver/options.h"

#include <stdlib.h>

enum {
    MOST_REPEATS = 1000000,
    MOST_COUNT = INT32_MAX
};

typedef struct run_command {
    cli_batch_command common;

    unsigned tasks;
    int engine;
    int fallback; /* counted from PGMB_ENGINE_BP; -1 for none */
    size_t sample_count;
    size_t ibound;
    size_t iterations;
    cli_texts interventions;
} run_command;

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
    pgmb_settings *settings = &run->common.batch.settings;
    cli_batch_command_init(&run->common);
    const char *engine_names[PGMB_MOST_ENGINES + 1];
    pgmb_list_engines(engine_names);
    const cli_option options[] = {
        {"task", 't', "LIST", "what to compute, with commas between (default: mar)",
         .bits = &run->tasks, .choices = pgmb_task_names},
        {.group = run->common.output_options},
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
        {"top", 0, "K", "with map: also list the K most probable assignments",
         .count = &settings->solver.top, .least = 1, .most = PGMB_MOST_TOP},
        {"count", 0, "N", "how many samples to draw (default: 1)", .count = &run->sample_count,
         .least = 1, .most = MOST_COUNT},
        {.group = run->common.shared.group},
        {"do", 0, "VAR=STATE",
         "in a Bayesian network, set a variable from outside; may be repeated",
         .texts = &run->interventions},
        {"target", 0, "VAR", "predict this column of --cases from the others, and score that",
         .text = &settings->solver.target},
        {"keep-columns", 0, "LIST", "columns of --cases to carry into each record",
         .list = &settings->columns.keep_columns},
        {"engine", 0, "NAME", "how to infer (default: exact)", .choice = &run->engine,
         .choices = engine_names},
        {"fallback", 0, "NAME", "an approximate engine for models that are too large or slow",
         .choice = &run->fallback, .choices = engine_names + PGMB_ENGINE_BP},
        {"ibound", 0, "N", "wmb, anytime: the most variables in a mini-bucket (default: what fits)",
         .count = &run->ibound, .least = 1, .most = MOST_COUNT},
        {"iterations", 0, "N", "bp: the most sweeps (default: 500)", .count = &run->iterations,
         .least = 1, .most = MOST_COUNT},
        {"damping", 0, "X", "bp: the share of the old message that is kept, below 1 (default: 0)",
         .real = &settings->solver.damping},
        {"repeat", 0, "N", "time N runs of each model, and give their median and spread",
         .count = &settings->repeats, .least = 1, .most = MOST_REPEATS},
        {.group = run->common.running_options},
        {0},
    };
    return parse_with(options, argc, argv);
}

static pgmb_status complete_options(run_command *run, pgmb_error *err)
{
    pgmb_settings *settings = &run->common.batch.settings;
    pgmb_solver_options *solver = &settings->solver;
    solver->tasks = run->tasks;
    solver->interventions = run->interventions.items;
    solver->n_interventions = run->interventions.count;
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

int pgmb_command_run(int argc, char **argv)
{
    static run_command run = {.fallback = -1};
    cli_operands paths = parse(&run, argc, argv);
    pgmb_error err;
    int status = CLI_USAGE;
    if (complete_options(&run, &err) == PGMB_OK &&
        cli_batch_command_check(&run.common, paths, &err) == PGMB_OK)
        status = cli_batch_command_execute(&run.common, paths, argv);
    else
        cli_usage_error("%s", err.message);
    cli_batch_command_free(&run.common);
    free((void *)run.interventions.items);
    return status;
}
