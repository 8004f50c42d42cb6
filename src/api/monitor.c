#include "api/monitor.h"

#include "base/error.h"

#include <stdlib.h>

pgmb_status pgmb_cancellation_new(pgmb_cancellation **cancellation, pgmb_error *err)
{
    *cancellation = calloc(1, sizeof **cancellation);
    return *cancellation ? PGMB_OK : pgmb_fail_memory(err);
}

void pgmb_cancellation_free(pgmb_cancellation *cancellation)
{
    free(cancellation);
}

void pgmb_cancel(pgmb_cancellation *cancellation)
{
    cancellation->is_requested = true;
}

void pgmb_progress_expect(pgmb_progress *progress, ptrdiff_t n_more)
{
    pthread_mutex_lock(&progress->lock);
    progress->n_total += (size_t)n_more;
    pthread_mutex_unlock(&progress->lock);
}

void pgmb_progress_advance(pgmb_progress *progress, size_t n_done)
{
    const pgmb_monitor *monitor = &progress->monitor;
    if (!monitor->progress)
        return;
    pthread_mutex_lock(&progress->lock);
    progress->n_done += n_done;
    if (!*progress->cancelled &&
        !monitor->progress(progress->n_done, progress->n_total, monitor->context))
        *progress->cancelled = true;
    pthread_mutex_unlock(&progress->lock);
}
