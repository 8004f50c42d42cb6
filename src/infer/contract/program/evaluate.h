/* Running a whole problem: every slice, in the fastest arithmetic that gives a right answer. */
#ifndef PGMB_INFER_CONTRACT_PROGRAM_EVALUATE_H
#define PGMB_INFER_CONTRACT_PROGRAM_EVALUATE_H

#include "infer/contract/program/machine.h"

enum {
    PGMB_TRUSTED_BITS = 45 /* of the total, that floors must leave untouched */
};

/* All of it is scratch memory of the job. */
typedef struct pgmb_evaluation {
    pgmb_program program;
    pgmb_arithmetic arithmetic;
    const pgmb_table *leaves;
    pgmb_wide total;         /* zero only if it is truly zero */
    pgmb_wide noise;         /* floors may have added this much to any belief */
    pgmb_wide *slice_totals; /* if the goal is a trace */
    pgmb_wide *adjoints;     /* those of factor f start at offsets[f]; none if it is not wanted */
    size_t *offsets;
} pgmb_evaluation;

/* False if the arithmetic cannot vouch for the result. Floors need a downward pass. For a trace,
 * only the upward pass is run, and only if there are slices to choose among. */
bool pgmb_try_evaluate(pgmb_job *job, const pgmb_planned_model *problem, pgmb_arithmetic arithmetic,
                       pgmb_evaluation *evaluation);

/* The arithmetic to try next. */
pgmb_arithmetic pgmb_safer_than(pgmb_arithmetic failed);

/* Starts with the given arithmetic and goes on to safer ones. PGMB_FLOORED makes beliefs right as
 * shares of the total; PGMB_STRICT makes even the smallest right to rounding. */
pgmb_evaluation pgmb_evaluate(pgmb_job *job, const pgmb_planned_model *problem,
                              pgmb_arithmetic first);

/* The sum of the positive peaks of the tables of logs: how much a sum of their entries can cancel.
 */
double pgmb_log_gains(const pgmb_model *model);

/* Whether a sum of logs that came to `log_value` has kept the digits of an exact answer. */
static inline bool pgmb_logs_suffice(double gains, double log_value)
{
    const double most_cancellation = 1e5;
    return gains <= most_cancellation * fmax(1, fabs(log_value));
}

/* Fails the job if a sum is so small that even the exponents of its terms have been rounded. */
void pgmb_check_total(pgmb_job *job, pgmb_wide total);

/* Turns the adjoints into beliefs, by multiplying each by its factor. */
void pgmb_evaluation_weigh(pgmb_evaluation *evaluation);

/* After that, sums (or maximises) the belief of a variable's home down to the variable's states. */
void pgmb_evaluation_marginal(const pgmb_evaluation *evaluation, uint32_t variable,
                              pgmb_wide *beliefs);

#endif
