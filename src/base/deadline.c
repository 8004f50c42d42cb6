#include "base/deadline.h"

#include "base/error.h"
#include "base/option_name.h"

#include <math.h>
#include <omp.h>

double pgmb_now(void)
{
    return omp_get_wtime();
}

bool pgmb_deadline_is_cancelled(const pgmb_deadline *deadline)
{
    return (deadline->cancelled && *deadline->cancelled) ||
           (deadline->cancellation && deadline->cancellation->is_requested);
}

bool pgmb_deadline_passed(const pgmb_deadline *deadline)
{
    if (!deadline)
        return false;
    if (pgmb_deadline_is_cancelled(deadline))
        return true;
    double postponed = deadline->postponed_seconds ? *deadline->postponed_seconds : 0;
    if (deadline->at_seconds == 0 || pgmb_now() <= deadline->at_seconds + postponed)
        return false;
    if (deadline->postponed_seconds)
        *deadline->postponed_seconds = -INFINITY;
    return true;
}

double pgmb_deadline_seconds_left(const pgmb_deadline *deadline)
{
    if (deadline->at_seconds == 0)
        return INFINITY;
    double postponed = deadline->postponed_seconds ? *deadline->postponed_seconds : 0;
    return fmax(0, deadline->at_seconds + postponed - pgmb_now());
}

pgmb_status pgmb_deadline_check(const pgmb_deadline *deadline, pgmb_error *err)
{
    if (!pgmb_deadline_passed(deadline))
        return PGMB_OK;
    if (pgmb_deadline_is_cancelled(deadline))
        return pgmb_fail(err, PGMB_TIMEOUT, "cancelled");
    return pgmb_fail(err, PGMB_TIMEOUT, "not finished in time; raise %s",
                     pgmb_option_name("timeout_seconds"));
}

void pgmb_deadline_postpone(const pgmb_deadline *deadline, double seconds)
{
    if (!deadline || !deadline->postponed_seconds)
        return;
    double before = *deadline->postponed_seconds;
    while (!atomic_compare_exchange_weak(deadline->postponed_seconds, &before, before + seconds))
        continue;
}
