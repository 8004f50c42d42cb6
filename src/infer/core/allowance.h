/* How long a search may go on.
 *
 * Effort is counted in ticks, which a method estimates from the work that it has done; a tick is
 * about a nanosecond. So an answer does not depend on the machine or its load. Only an allowance
 * that stands for a timeout looks at the clock instead. */
#ifndef PGMB_INFER_CORE_ALLOWANCE_H
#define PGMB_INFER_CORE_ALLOWANCE_H

#include "infer/core/job.h"

#define PGMB_TICKS_PER_SECOND 1e9
/* The multiply-adds that a large contraction does in a tick. */
#define PGMB_WORK_PER_TICK 12

typedef struct pgmb_allowance {
    double ticks;                  /* that are left; infinite if only time counts */
    double until;                  /* on pgmb_now's clock; infinite if only ticks count */
    double spent;                  /* ticks, so far */
    double next_look;              /* at the clock, when so many are spent */
    struct pgmb_allowance *parent; /* which pays too; or NULL */
} pgmb_allowance;

/* For the exact engine's searches: in proportion to the request's limit on work. */
pgmb_allowance pgmb_allowance_for_proof(const pgmb_job *job);

/* For the anytime engine: this case's share of the timeout, or without one a counted effort. */
pgmb_allowance pgmb_allowance_for_anytime(const pgmb_job *job);

/* For a step of bp or wmb: so many ticks, or fewer under a very low limit on work, and no longer
 * than until the job is late. */
pgmb_allowance pgmb_allowance_until_late(const pgmb_job *job, double ticks);

/* A share, up to 1, of what is left. */
pgmb_allowance pgmb_allowance_share(pgmb_allowance *parent, double share);

/* At most so many ticks of what is left. */
pgmb_allowance pgmb_allowance_slice(pgmb_allowance *parent, double ticks);

/* What is left, with time counted as ticks. */
double pgmb_allowance_left(const pgmb_allowance *allowance);

/* Returns whether any is left afterwards. It is cheap enough to call every microsecond, and fails
 * the job if its deadline has passed. */
bool pgmb_allowance_spend(pgmb_job *job, pgmb_allowance *allowance, double ticks);

/* Runs a body that contracts, with the request's limit on work lowered to what the allowance pays
 * for, and charges it. False if it is refused as too large, or the allowance's time runs out. */
bool pgmb_allowance_try(pgmb_job *job, pgmb_allowance *allowance, pgmb_job_body *body,
                        void *context);

/* Runs a body that keeps what it finds in a pgmb_best. It is cut short if it overruns the
 * allowance's time, or the limit on memory. Returns whether it ran to its end. */
bool pgmb_allowance_run(pgmb_job *job, pgmb_allowance *allowance, pgmb_job_body *body,
                        void *context);

#endif
