/* What the subcommands share: options, messages and progress. */
#ifndef PGMB_CLI_CLI_H
#define PGMB_CLI_CLI_H

#include "base/array.h"
#include "base/error.h"

#include <stdatomic.h>

/* ---- Commands ---- */

enum {
    CLI_SUCCESS = 0,
    CLI_FAILURE = 1, /* some work failed, or a write did */
    CLI_USAGE = 2
};

/* Each takes its arguments from argv[1] on, and returns the exit status. */
int pgmb_command_run(int argc, char **argv);
int pgmb_command_convert(int argc, char **argv);
int pgmb_command_info(int argc, char **argv);
int pgmb_command_merge(int argc, char **argv);
int pgmb_command_bench(int argc, char **argv);
int pgmb_command_compare(int argc, char **argv);
int pgmb_command_report(int argc, char **argv);
int pgmb_command_generate(int argc, char **argv);
int pgmb_command_learn(int argc, char **argv);

/* ---- Options ---- */

/* Borrowed strings in an array whose `items` the caller frees. */
typedef PGMB_ARRAY(const char *) cli_texts;

/* A row of a command's table, which ends with a zeroed row. Set one target; what it holds before
 * parsing is the default:
 *
 *     {"output", 'o', "FILE", "write to FILE (default: standard output)", .text = &output},
 *     {"count", 0, "N", "how many (default 1)", .count = &count, .least = 1},
 *
 * Given twice, lists add up, a later number or choice replaces the earlier, and any other text,
 * such as a file's name, is bad usage.
 */
typedef struct cli_option {
    const char *name;
    char letter;          /* or 0 */
    const char *argument; /* as help shows it; NULL for a flag */
    const char *help;

    bool *flag;
    const char **text;
    const char **list; /* items with commas between them; NULL at first */
    cli_texts *texts;  /* an item each time */
    size_t *count;     /* a whole number from `least` to `most` */
    double *real;      /* a finite number from `least` to `most` */
    size_t *bytes;     /* a size such as 4G, from `least` */
    int *choice;       /* an index into `choices` */
    unsigned *bits;    /* a comma-separated list of `choices`; sets bit i for choice i */
    /* Or call this, with `context`. Any failure is bad usage. */
    pgmb_status (*parse)(const char *text, void *context, pgmb_error *err);
    void *context;
    /* Or, with nothing else set, splice in a table that several commands share. */
    const struct cli_option *group;

    double least;
    double most;                /* 0 for no limit */
    const char *const *choices; /* ends with NULL; help lists them, and completion offers them */
} cli_option;

typedef struct cli_syntax {
    const char *usage; /* after "pgm-batch ", as in "merge [options] RESULTS..."; may be lines */
    const char *description; /* lines of at most 80 columns, without the last newline */
    const cli_option *options;
    size_t min_operands;
    size_t max_operands;         /* 0 for no limit */
    void (*print_details)(void); /* the end of --help; may be NULL */
} cli_syntax;

typedef struct cli_operands {
    char **items; /* within argv */
    size_t count;
} cli_operands;

/* Fills the options' targets. Ends the process after --help, and after bad usage. */
cli_operands cli_parse(const cli_syntax *syntax, int argc, char **argv);

/* These take the whole text or fail: no sign on a count, no trailing junk, no overflow. */
pgmb_status cli_parse_count(const char *text, size_t *count, pgmb_error *err);
pgmb_status cli_parse_choice(const char *text, const char *const *choices, int *index,
                             pgmb_error *err);

/* -j, --threads. Sets *n_threads to its default, the CPUs that the process may use. */
cli_option cli_threads_option(size_t *n_threads);

/* ---- Messages: a line on stderr after "pgm-batch: ". Any thread may call them. ---- */

void cli_message(const char *format, ...) PGMB_PRINTF(1, 2);
/* Also points to the command's --help. Returns CLI_USAGE. */
int cli_usage_error(const char *format, ...) PGMB_PRINTF(1, 2);
/* Prints the error and returns CLI_FAILURE. */
int cli_fail(const pgmb_error *err);
/* Names the subcommand that cli_usage_error points to. */
void cli_set_command(const char *name);
/* Makes the library's messages say --max-work for max_work, and so on. */
void cli_name_options_by_flag(void);

/* ---- Interruption ---- */

/* From now on SIGINT, SIGTERM, SIGHUP and SIGPIPE remove the temporary files, and then end the
 * process. */
void cli_handle_signals(void);
/* The first three then only set the flag, which must be static, so that the command can stop
 * cleanly. The same signal again ends the process at once. */
void cli_catch_signals(atomic_bool *flag);
/* Ends the process by the signal that came, if one did: a shell's loop then stops too. */
void cli_raise_caught_signal(void);

/* ---- Progress: one bar, drawn only if stderr is a terminal. Any thread may advance it. ---- */

/* `unit` is what is counted, as in "models". */
void cli_progress_start(size_t total, const char *unit);
/* For work that turns up on the way. */
void cli_progress_extend(size_t more);
/* The failed are among the done. */
void cli_progress_advance(size_t done, size_t failed);
/* For work that turns out not to be needed. */
void cli_progress_skip(size_t fewer);
void cli_progress_finish(void);

#endif
