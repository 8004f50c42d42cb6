/* The command line of another solver: words, some with placeholders such as {model}. */
#ifndef PGMB_BENCH_SOLVER_COMMAND_H
#define PGMB_BENCH_SOLVER_COMMAND_H

#include "base/arena.h"
#include "pgmbatch.h"

typedef enum pgmb_placeholder {
    PGMB_PLACEHOLDER_MODEL,
    PGMB_PLACEHOLDER_EVIDENCE,
    PGMB_PLACEHOLDER_QUERY,
    PGMB_PLACEHOLDER_ANSWER,
    PGMB_PLACEHOLDER_TIMEOUT,
    PGMB_PLACEHOLDER_SEED,
    PGMB_N_PLACEHOLDERS
} pgmb_placeholder;

typedef struct pgmb_solver_command {
    char **words;
    size_t n_words; /* at least 1 */
    bool uses[PGMB_N_PLACEHOLDERS];
} pgmb_solver_command;

/* Splits at spaces, with a shell's quotes and backslashes, and expands nothing. The words live in
 * the arena. Fails on an open quote, an operator of the shell or a misspelt placeholder. */
pgmb_status pgmb_solver_command_parse(const char *text, pgmb_arena *arena,
                                      pgmb_solver_command *command, pgmb_error *err);

/* The words with each placeholder's value, and then NULL; or NULL if memory runs out. */
char **pgmb_solver_command_fill(const pgmb_solver_command *command,
                                const char *const values[PGMB_N_PLACEHOLDERS], pgmb_arena *arena);

#endif
