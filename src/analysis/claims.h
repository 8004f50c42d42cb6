/* What an answer claims to have proven, and whether another shows that to be false. */
#ifndef PGMB_ANALYSIS_CLAIMS_H
#define PGMB_ANALYSIS_CLAIMS_H

#include "results/record.h"

/* The numbers that a solver can bound. */
typedef enum pgmb_objective {
    PGMB_OBJECTIVE_LOG_Z,
    PGMB_OBJECTIVE_MAP,
    PGMB_OBJECTIVE_MMAP,
    PGMB_N_OBJECTIVES
} pgmb_objective;

/* As in "the MAP log value". */
const char *pgmb_objective_name(pgmb_objective objective);
pgmb_real pgmb_objective_value(const pgmb_answer *answer, pgmb_objective objective);

/* How far a number may be from `value` and agree. The tolerance is relative above 1. If it is
 * absent, it is 1e-9, and the rounding of a solver's printed digits is added. */
double pgmb_slack(pgmb_real tolerance, double value, double rounding);

/* The bounds that an answer states or implies; infinite where it has none. A maximum's lower bound
 * is the value of an assignment, and so is beyond doubt. */
typedef struct pgmb_claim {
    double lower[PGMB_N_OBJECTIVES];
    double upper[PGMB_N_OBJECTIVES];
    bool is_proof;   /* and not only bounds */
    double rounding; /* of log Z */
} pgmb_claim;

/* Unless the status counts, `ok` and `impossible` claim nothing. */
pgmb_claim pgmb_claim_of(const pgmb_record *record, bool status_counts);

/* Whose claim is false. */
typedef enum pgmb_refuted {
    PGMB_REFUTED_OURS = 1 << 0,
    PGMB_REFUTED_THEIRS = 1 << 1,
    PGMB_REFUTED_EITHER = 1 << 2 /* they contradict each other, and neither is the likelier */
} pgmb_refuted;

/* Returns one of those, with the reason; or 0. */
unsigned pgmb_refute(const pgmb_claim *ours, const pgmb_claim *theirs, pgmb_real tolerance,
                     pgmb_error *reason);

/* The sum of a number over those of a model's cases that have a finite one. */
typedef struct pgmb_case_sum {
    double sum;
    size_t n_cases;
} pgmb_case_sum;

void pgmb_case_sum_add(pgmb_case_sum *total, pgmb_real value);
/* A sum over more cases exceeds one over fewer. Over equally many, the sums decide. */
bool pgmb_case_sum_exceeds(pgmb_case_sum a, pgmb_case_sum b, pgmb_real tolerance);

#endif
