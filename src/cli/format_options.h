/* The options of every command that reads models: --from, --plugin and --opengm-multiply. */
#ifndef PGMB_CLI_FORMAT_OPTIONS_H
#define PGMB_CLI_FORMAT_OPTIONS_H

#include "cli/cli.h"
#include "formats/common/load.h"
#include "formats/common/save.h"

/* For a row {.group = cli_format_options}. Plugins are loaded as they are parsed. */
extern const cli_option cli_format_options[];

/* After parsing, sets the options' `format` and `read`. Ends the process on bad usage. */
void cli_apply_format_options(pgmb_load_options *options);

/* --force, of every command that saves models. */
cli_option cli_force_option(pgmb_save_options *options);

/* A table of the formats, for a command's `print_details`. */
void cli_print_formats(void);

#endif
