/* What the two halves of `convert` share. */
#ifndef PGMB_CLI_CONVERT_H
#define PGMB_CLI_CONVERT_H

#include "formats/common/load.h"
#include "formats/common/save.h"

typedef struct cli_conversion {
    const char *input;
    const char *output;
    pgmb_load_options load;
    pgmb_save_options save;
    bool no_evidence;
    bool clique_tree;
    bool is_quiet;
    size_t n_threads;
} cli_conversion;

/* Fills `line` with what the reader and the writer, whose note may be "", have to say of the model
 * that came from `origin`. False if that is nothing, or the job is quiet. */
bool cli_describe_conversion(const cli_conversion *job, const char *origin, const pgmb_model *model,
                             const char *note, pgmb_error *line);

/* Saves the model that came from `origin`, and fills `note` with "" or a line for the user. */
pgmb_status cli_convert_model(const cli_conversion *job, const char *origin,
                              const pgmb_loaded *loaded, const char *path, pgmb_error *note,
                              pgmb_error *err);

/* Converts every model of the input, to one bundle or to a tree. Returns the exit status. */
int cli_convert_many(const cli_conversion *job, bool to_bundle);

#endif
