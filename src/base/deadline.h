/* When to give up. Long loops ask every few milliseconds. Threads may share a deadline. */
#ifndef PGMB_BASE_DEADLINE_H
#define PGMB_BASE_DEADLINE_H

#include "pgmbatch.h"

#include <stdatomic.h>

struct pgmb_cancellation {
    atomic_bool is_requested;
};

/* A zeroed deadline never passes, and neither does a NULL one. */
typedef struct pgmb_deadline {
    double at_seconds;                     /* on pgmb_now's clock, or 0 */
    const atomic_bool *cancelled;          /* passes at once when set; may be NULL */
    _Atomic double *postponed_seconds;     /* added to at_seconds; may be NULL */
    double allowed_seconds;                /* from its start to at_seconds */
    const pgmb_cancellation *cancellation; /* the caller's, which acts like `cancelled` */
} pgmb_deadline;

/* Seconds on a monotonic clock. */
double pgmb_now(void);
bool pgmb_deadline_is_cancelled(const pgmb_deadline *deadline);
/* Once true it stays so, whatever is postponed later: work may have been left unfinished. */
bool pgmb_deadline_passed(const pgmb_deadline *deadline);
/* Infinite if it has no time. */
double pgmb_deadline_seconds_left(const pgmb_deadline *deadline);
/* PGMB_TIMEOUT once it has passed. */
pgmb_status pgmb_deadline_check(const pgmb_deadline *deadline, pgmb_error *err);
/* For time that is not the job's fault, such as waiting its turn for memory. */
void pgmb_deadline_postpone(const pgmb_deadline *deadline, double seconds);

#endif
