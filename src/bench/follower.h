/* Following a solver's output while it runs, for its last complete answer and its trace. */
#ifndef PGMB_BENCH_FOLLOWER_H
#define PGMB_BENCH_FOLLOWER_H

#include "analysis/scoring.h"
#include "bench/rescaling.h"
#include "bench/solver_output.h"
#include "io/sink.h"

#include <sys/stat.h>

enum {
    PGMB_FOLLOWED_ROWS = 100,
    PGMB_FOLLOWED_COLUMNS = 4 /* seconds, value, lower and upper bound */
};

/* Set the first members and zero the rest. */
typedef struct pgmb_follower {
    const pgmb_question *question;
    const char *path;
    bool is_answer_file;
    const pgmb_solver *summing; /* scores assignments */
    pgmb_workspace *workspace;
    pgmb_scored scored;       /* but for its states */
    pgmb_rescaling rescaling; /* of the solver's file */

    pgmb_last_answer last;
    pgmb_error fault;    /* why there is no answer */
    pgmb_real value;     /* of the last answer: log Z, or the log value of an assignment */
    pgmb_error unscored; /* why an assignment has none */
    pgmb_sink text;      /* as last read */
    struct stat file;    /* at that time */
    size_t n_rows;
    double trace[PGMB_FOLLOWED_ROWS][PGMB_FOLLOWED_COLUMNS];
} pgmb_follower;

/* Reads the output if it has changed, so many seconds after the solver's start. */
void pgmb_follower_look(pgmb_follower *follower, double seconds);
/* Reads it for the last time. */
void pgmb_follower_finish(pgmb_follower *follower, double seconds, bool may_be_cut);
void pgmb_follower_free(pgmb_follower *follower);

/* Replaces the text by at most so many last bytes of a file that may be changing or missing. A NUL
 * ends it, and any in it become spaces. */
const char *pgmb_read_tail(const char *path, size_t most_bytes, pgmb_sink *text);

#endif
