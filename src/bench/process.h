/* Running a program under limits, with all the processes that it starts. This is for a supervisor:
 * a process that has one thread and no other children. */
#ifndef PGMB_BENCH_PROCESS_H
#define PGMB_BENCH_PROCESS_H

#include <stdbool.h>
#include <stddef.h>

enum {
    PGMB_MOST_OUTPUT_BYTES = 1 << 30
};

typedef struct pgmb_launch {
    char *const *words; /* ends with NULL */
    const char *stdout_path;
    const char *stderr_path;
    const char *answer_path; /* a third file that counts as output */
    double most_seconds;     /* 0 for no limit */
    size_t most_bytes;       /* resident, in all of its processes */
} pgmb_launch;

/* Why a program was stopped. */
typedef enum pgmb_stop {
    PGMB_STOP_NONE,
    PGMB_STOP_TIME,
    PGMB_STOP_MEMORY,
    PGMB_STOP_OUTPUT,
    PGMB_STOP_CANCELLED
} pgmb_stop;

typedef struct pgmb_process_end {
    int start_error; /* the errno with which it failed to start, or 0 */
    pgmb_stop stop;
    int wait_status;
    double wall_seconds;
    double cpu_seconds;
    size_t peak_bytes;
} pgmb_process_end;

/* Blocks every signal, and makes this process the parent of its descendants' orphans. */
void pgmb_process_prepare(void);

/* Returns when none of the program's processes is left. It is cancelled as soon as the descriptor
 * can be read. At the time limit it gets SIGTERM, and half a second to write its answer. */
pgmb_process_end pgmb_process_run(const pgmb_launch *launch, int cancel_descriptor);

#endif
