/* How far an answer is from the reference's. */
#ifndef PGMB_ANALYSIS_DIFFERENCE_H
#define PGMB_ANALYSIS_DIFFERENCE_H

#include "analysis/answer_set.h"
#include "analysis/claims.h"
#include "analysis/errors.h"
#include "analysis/model_finder.h"

/* In order of gravity: of a model's cases, the gravest counts. */
typedef enum pgmb_outcome {
    PGMB_UNANSWERED, /* on both sides */
    PGMB_AGREE,
    PGMB_MISSING, /* only one side has an answer */
    PGMB_DISAGREE,
    PGMB_N_OUTCOMES
} pgmb_outcome;

/* How an assignment's value stands against the reference's. The bits of several cases are joined.
 */
typedef enum pgmb_standing {
    PGMB_TIED = 1 << 0,
    PGMB_BETTER = 1 << 1,
    PGMB_WORSE = 1 << 2,
    PGMB_MIXED = PGMB_BETTER | PGMB_WORSE
} pgmb_standing;

typedef struct pgmb_difference {
    pgmb_outcome outcome;
    pgmb_errors errors;
    unsigned standing; /* 0 without assignments */
    pgmb_real gain;    /* the log value of the assignment, less the reference's */
    unsigned refuted;  /* of pgmb_refuted */
    pgmb_real reference_values[PGMB_N_OBJECTIVES];
    char note[PGMB_MESSAGE_SIZE]; /* the first cause of the outcome, and what was assumed */
} pgmb_difference;

/* The tolerance is as for pgmb_slack. */
void pgmb_difference_measure(const pgmb_case_answer *ours, const pgmb_case_answer *theirs,
                             pgmb_real tolerance, pgmb_model_finder *finder,
                             pgmb_difference *difference);

#endif
