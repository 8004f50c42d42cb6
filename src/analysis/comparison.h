/* Results against a reference, a model at a time. */
#ifndef PGMB_ANALYSIS_COMPARISON_H
#define PGMB_ANALYSIS_COMPARISON_H

#include "analysis/difference.h"
#include "base/array.h"

typedef struct pgmb_compared_model {
    const char *name; /* below the input root */
    size_t n_cases;   /* 0 if only the reference has the model */
    pgmb_outcome outcome;
    pgmb_errors errors;
    unsigned standing; /* of pgmb_standing */
    pgmb_real gain;    /* summed over the cases */
    unsigned refuted;  /* of pgmb_refuted */
    pgmb_case_sum reference_values[PGMB_N_OBJECTIVES];
    const char *note; /* or NULL */
} pgmb_compared_model;

/* Set the options and zero the rest. */
typedef struct pgmb_comparison {
    pgmb_real tolerance;
    pgmb_model_finder finder;

    /* Those of the results, in their order, and then those that only the reference has. */
    PGMB_ARRAY(pgmb_compared_model) models;
    pgmb_arena arena;
} pgmb_comparison;

/* Either path may be of results or of answer files. Replaces the models. A disagreement is no
 * failure; a result file that cannot be read is. */
pgmb_status pgmb_compare(pgmb_comparison *comparison, const char *results_path,
                         const char *reference_path, pgmb_error *err);
void pgmb_comparison_free(pgmb_comparison *comparison);

#endif
