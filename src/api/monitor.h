/* Telling a caller's pgmb_monitor of the progress of one call. Thread-safe. */
#ifndef PGMB_API_MONITOR_H
#define PGMB_API_MONITOR_H

#include "base/deadline.h"

#include <pthread.h>

/* Set the first three members, and zero the rest. */
typedef struct pgmb_progress {
    pgmb_monitor monitor;
    atomic_bool *cancelled; /* is set once the monitor says to stop */
    pthread_mutex_t lock;
    size_t n_done;
    size_t n_total;
} pgmb_progress;

void pgmb_progress_expect(pgmb_progress *progress, ptrdiff_t n_more);
void pgmb_progress_advance(pgmb_progress *progress, size_t n_done);

#endif
