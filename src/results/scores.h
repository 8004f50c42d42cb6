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

/* Start from a zeroed one. */
typedef struct pgmb_score_totals {
    size_t n_scored;
    size_t n_right;
    size_t n_without_truth; /* of those with a prediction */
    size_t n_unanswered;
    pgmb_sum log_loss;
    pgmb_sum brier;
    size_t *confusion; /* a row for each true state, a column for each predicted one; or NULL */
    uint32_t n_states;
} pgmb_score_totals;

/* Call it before a case is scored. The matrix is in the arena, and is left out for a target of very
 * many states. */
pgmb_status pgmb_score_start_confusion(pgmb_score_totals *totals, uint32_t n_states,
                                       pgmb_arena *arena, pgmb_error *err);

void pgmb_score_add(pgmb_score_totals *totals, pgmb_case_score score);

/* The means are NaN if no case is scored. */
pgmb_scores pgmb_score_means(const pgmb_score_totals *totals);

#endif
