/* What `run` and `bench` share: where the records go, and running the batch. */
#ifndef PGMB_CLI_BATCH_COMMAND_H
#define PGMB_CLI_BATCH_COMMAND_H

#include "batch/runner.h"
#include "cli/batch_options.h"

enum {
    CLI_N_OUTPUT_OPTIONS = 3,
    CLI_N_RUNNING_OPTIONS = 6
};

/* It must be static, since a signal may come until the process ends. */
typedef struct cli_batch_command {
    pgmb_batch batch;
    pgmb_run_plan plan;

    /* Groups for the command's table of options. */
    cli_batch_options shared;
    cli_option output_options[CLI_N_OUTPUT_OPTIONS + 1];
    cli_option running_options[CLI_N_RUNNING_OPTIONS + 1];

    pgmb_arena arena;
    bool quiet;
    bool verbose;
} cli_batch_command;

/* Sets the defaults, and makes the groups. */
void cli_batch_command_init(cli_batch_command *run);
/* After parsing, and once the tasks are set. A failure is bad usage. */
pgmb_status cli_batch_command_check(cli_batch_command *run, cli_operands paths, pgmb_error *err);
/* Returns the exit status. */
int cli_batch_command_execute(cli_batch_command *run, cli_operands paths, char **argv);
void cli_batch_command_free(cli_batch_command *run);

#endif
