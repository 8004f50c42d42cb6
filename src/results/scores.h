/* How well the predictions of a target match its truth. */
#ifndef PGMB_RESULTS_SCORES_H
#define PGMB_RESULTS_SCORES_H

#include "base/sum.h"
#include "results/record.h"

typedef struct pgmb_case_score {
    uint32_t truth;      /* PGMB_NONE if the case has none */
    uint32_t prediction; /* PGMB_NONE if it has no answer */
    double log_loss;     /* these two only if it has both */
    double brier;
} pgmb_case_score;

/* The target's row of the record's marginals; empty if it has none. Any record is safe. */
pgmb_reals pgmb_target_marginal(const pgmb_record *record);

pgmb_case_score pgmb_score_case(const pgmb_record *record);

/* Set the last two fields, and zero the rest. */
typedef struct pgmb_score_totals {
    size_t n_scored;
    size_t n_right;
    size_t n_without_truth;
    size_t n_unanswered; /* of those with a truth */
    pgmb_sum log_loss;
    pgmb_sum brier;
    size_t *confusion; /* a row for each true state, a column for each predicted one; or NULL */
    uint32_t n_states;
} pgmb_score_totals;

void pgmb_score_add(pgmb_score_totals *totals, pgmb_case_score score);

/* The means are NaN if no case is scored. */
pgmb_scores pgmb_score_means(const pgmb_score_totals *totals);

#endif
