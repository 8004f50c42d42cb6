/* A small process that runs a solver for one thread of ours, in a directory of its own.
 *
 * It is forked before any model is read, because Linux counts the memory of a program's parent
 * toward that program's peak. It outlives us for just long enough to end the solver and remove the
 * directory, so even SIGKILL leaves nothing behind. */
#ifndef PGMB_BENCH_SUPERVISOR_H
#define PGMB_BENCH_SUPERVISOR_H

#include "bench/process.h"
#include "pgmbatch.h"

#include <sys/types.h>

/* A zeroed one may be closed. */
typedef struct pgmb_supervisor {
    pid_t process;
    int socket;
    char *directory; /* the solver's TMPDIR too */
} pgmb_supervisor;

/* Makes the directory. */
pgmb_status pgmb_supervisor_open(pgmb_supervisor *supervisor, pgmb_error *err);
/* Call it while there is only one thread. Supervisors that were forked earlier are given too, since
 * the new one must let go of their sockets. */
pgmb_status pgmb_supervisor_fork(pgmb_supervisor *supervisor, const pgmb_launch *launch,
                                 const pgmb_supervisor *earlier, size_t n_earlier, pgmb_error *err);

/* Has the solver started once more. */
void pgmb_supervisor_start_solver(const pgmb_supervisor *supervisor);
/* Waits at most so long for the solver's end; false if it still runs. */
bool pgmb_supervisor_wait(const pgmb_supervisor *supervisor, double seconds, pgmb_process_end *end);
/* Ends the solver, and the supervisor with it. */
void pgmb_supervisor_cancel(const pgmb_supervisor *supervisor);
void pgmb_supervisor_empty_directory(const pgmb_supervisor *supervisor);

/* Returns once the process and the directory are gone. */
void pgmb_supervisor_close(pgmb_supervisor *supervisor);

#endif
