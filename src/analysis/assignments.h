/* The values of two sides' assignments. Answer files state none, so theirs take the model. */
#ifndef PGMB_ANALYSIS_ASSIGNMENTS_H
#define PGMB_ANALYSIS_ASSIGNMENTS_H

#include "analysis/answer_set.h"
#include "analysis/claims.h"
#include "analysis/model_finder.h"

typedef struct pgmb_assignment_values {
    bool are_comparable; /* both sides have an assignment */
    pgmb_real ours;      /* both are absent, and zero, if two files give the same assignment */
    pgmb_real theirs;
    const char *order; /* in which the bare states of a .MMAP file were taken, if that matters */
} pgmb_assignment_values;

/* For MAP or marginal MAP. Both sides have a record. Fails if the assignments are over different
 * variables, or if a value cannot be found. */
pgmb_status pgmb_value_assignments(pgmb_objective objective, const pgmb_case_answer *ours,
                                   const pgmb_case_answer *theirs, pgmb_model_finder *finder,
                                   pgmb_assignment_values *values, pgmb_error *err);

#endif
