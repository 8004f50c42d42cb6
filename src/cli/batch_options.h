/* The options that `run` and `info` share: evidence, limits and threads. */
#ifndef PGMB_CLI_BATCH_OPTIONS_H
#define PGMB_CLI_BATCH_OPTIONS_H

#include "batch/batch.h"
#include "cli/cli.h"

enum {
    CLI_N_BATCH_OPTIONS = 14
};

/* It points into itself and the settings, so neither may move. Free observations.items. */
typedef struct cli_batch_options {
    cli_option group[CLI_N_BATCH_OPTIONS + 1];
    pgmb_settings *settings;
    cli_texts observations;
} cli_batch_options;

/* Sets the defaults, and makes the rows for {.group = options->group}. */
void cli_batch_options_init(cli_batch_options *options, pgmb_settings *settings);

/* After parsing. Completes the settings, and checks them and that `output`, which may be NULL,
 * replaces none of the inputs. A failure is bad usage. */
pgmb_status cli_batch_options_apply(cli_batch_options *options, cli_operands paths,
                                    const char *output, pgmb_error *err);

#endif
