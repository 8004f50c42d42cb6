/* `bench`: a batch whose cases another solver answers. */
#include "bench/external.h"
#include "cli/batch_command.h"
#include "cli/format_options.h"

#include <string.h>

static const char *const task_names[] = {"pr", "mar", "map", "mmap", NULL};
static const pgmb_task tasks[] = {PGMB_TASK_PR, PGMB_TASK_MAR, PGMB_TASK_MAP, PGMB_TASK_MMAP};

/* These options of `run` are about the solver here. */
static void reword_limits(cli_option *group)
{
    static const char *const helps[][2] = {
        {"threads", "solvers that run at once (default: the CPUs that may be used)"},
        {"memory", "of each solver, such as 4G (default: an equal share of three quarters of what "
                   "is allowed)"},
        {"timeout", "stop a solver after this long, and take its last answer (default: never)"},
        {"max-work", "the most multiply-adds for scoring an answer to mmap (default: 2^40)"},
        {"seed", "for {seed} (default: 0)"},
    };
    for (cli_option *option = group; option->name || option->group; option++)
        for (size_t i = 0; option->name && i < PGMB_COUNT(helps); i++)
            if (strcmp(option->name, helps[i][0]) == 0)
                option->help = helps[i][1];
}

static cli_operands parse(cli_batch_command *run, pgmb_external *external, int argc, char **argv)
{
    int task = -1;
    cli_batch_command_init(run);
    reword_limits(run->shared.group);
    const cli_option options[] = {
        {"solver", 0, "COMMAND", "the solver and its arguments", .text = &external->command_line},
        {"task", 't', "NAME", "what the solver computes", .choice = &task, .choices = task_names},
        {"proven", 0, "REGEX", "output that claims an exact answer (default: all are approximate)",
         .text = &external->proven},
        {.group = run->output_options},
        {"query", 0, "VARS", "the variables of mar and mmap (default: all, or for mmap FILE.query)",
         .list = &run->batch.settings.solver.query_names},
        {.group = run->shared.group},
        {.group = run->running_options},
        {0},
    };
    const cli_syntax syntax = {
        .usage = "bench [options] PATH... --solver 'COMMAND ARG...' -t TASK",
        .description =
            "Run another solver on every model and case, and record its answers and times.\n"
            "In the command, {model}, {evidence} and {query} are UAI files, {timeout} is in\n"
            "seconds, and {answer} is the file for the solver's answer, in the form of the\n"
            "UAI competitions. Without {answer}, its standard output is read.",
        .options = options,
        .min_operands = 1,
        .print_details = cli_print_formats,
    };
    cli_operands paths = cli_parse(&syntax, argc, argv);
    if (task >= 0)
        external->task = tasks[task];
    return paths;
}

/* The limits are the solver's. Reading and scoring have none of time, and the usual memory. */
static pgmb_status complete_options(cli_batch_command *run, pgmb_external *external,
                                    pgmb_error *err)
{
    if (!external->command_line)
        return pgmb_fail(err, PGMB_ERROR,
                         "name the solver, as in --solver './mine {model} {evidence}'");
    if (!external->task)
        return pgmb_fail(err, PGMB_ERROR, "say what the solver computes: -t pr, mar, map or mmap");
    pgmb_settings *settings = &run->batch.settings;
    pgmb_limits *limits = &settings->solver.limits;
    settings->solver.tasks = external->task;
    settings->stand_in = &external->stand_in;
    run->plan.about.solver.command = external->command_line;
    external->seed = settings->solver.seed;
    external->timeout_seconds = limits->timeout_seconds;
    external->memory_bytes = limits->memory_bytes;
    if (external->memory_bytes == 0)
        external->memory_bytes = pgmb_default_memory_bytes() / limits->n_threads;
    limits->timeout_seconds = 0;
    limits->memory_bytes = 0;
    return pgmb_external_parse(external, err);
}

int pgmb_command_bench(int argc, char **argv)
{
    static cli_batch_command run;
    static pgmb_external external;
    cli_operands paths = parse(&run, &external, argc, argv);
    pgmb_error err;
    int status = CLI_USAGE;
    if (complete_options(&run, &external, &err) != PGMB_OK ||
        cli_batch_command_check(&run, paths, &err) != PGMB_OK)
        cli_usage_error("%s", err.message);
    else if (pgmb_external_start(&external, run.batch.settings.solver.limits.n_threads, &err))
        status = cli_fail(&err);
    else
        status = cli_batch_command_execute(&run, paths, argv);
    pgmb_external_close(&external);
    cli_batch_command_free(&run);
    return status;
}
