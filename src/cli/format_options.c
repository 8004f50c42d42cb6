#include "cli/format_options.h"

#include "formats/common/registry.h"
#include "io/encoding.h"

#include <stdio.h>
#include <stdlib.h>

/* The name is looked up only after parsing, since a later --plugin may define it. */
static const char *from;
static const char *encoding;
static bool factors_multiply;

static pgmb_status load_plugin(const char *path, void *context, pgmb_error *err)
{
    (void)context;
    return pgmb_plugin_load(path, err);
}

const cli_option cli_format_options[] = {
    {"from", 0, "FORMAT", "read models as FORMAT (default: by content and suffix)", .text = &from},
    {"encoding", 0, "NAME",
     "of text that is not UTF-8, such as latin1 (default: what XML declares)", .text = &encoding},
    {"opengm-multiply", 0, NULL, "OpenGM values are potentials that multiply, not energies",
     .flag = &factors_multiply},
    {"plugin", 0, "FILE", "add the model format of a shared object; may be repeated",
     .parse = load_plugin},
    {0}};

void cli_apply_format_options(pgmb_load_options *options)
{
    pgmb_error err;
    if (from && pgmb_format_to_read(from, &options->format, &err) != PGMB_OK)
        exit(cli_usage_error("--from: %s", err.message));
    if (encoding && pgmb_check_encoding(encoding, &err) != PGMB_OK)
        exit(cli_usage_error("%s", err.message));
    options->read.encoding = encoding;
    options->read.factors_multiply = factors_multiply;
}

cli_option cli_force_option(pgmb_save_options *options)
{
    options->offers_force = true;
    return (cli_option){"force", 0, NULL,
                        "replace or remove the .evid, .samples and .query files beside an output",
                        .flag = &options->force};
}

void cli_print_formats(void)
{
    puts("\nModel formats:");
    const pgmb_format *format;
    for (size_t i = 0; (format = pgmb_format_at(i)); i++) {
        const char *limit = format->write ? "" : " (read only)";
        printf("  %-10s %-8s %s%s\n", format->name, format->suffixes[0], format->summary,
               format->read ? limit : " (write only)");
    }
}
