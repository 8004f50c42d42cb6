#include "results/scores.h"

#include "base/error.h"
#include "results/grid.h"

#include <math.h>
#include <string.h>

enum {
    MOST_CONFUSED_STATES = 256
};

pgmb_reals pgmb_target_marginal(const pgmb_record *record)
{
    pgmb_real_rows rows = record->answer.marginals;
    for (size_t row = 0; record->target.present && row < rows.n_rows; row++)
        if ((double)pgmb_query_variable(record, row) == record->target.value)
            return (pgmb_reals){rows.values + rows.offsets[row],
                                rows.offsets[row + 1] - rows.offsets[row]};
    return (pgmb_reals){0};
}

static uint32_t state_of(pgmb_real state)
{
    return state.present ? (uint32_t)state.value : PGMB_NONE;
}

pgmb_case_score pgmb_score_case(const pgmb_record *record)
{
    pgmb_reals marginal = pgmb_target_marginal(record);
    pgmb_case_score score = {state_of(record->answer.truth), state_of(record->answer.prediction), 0,
                             0};
    if (score.prediction >= marginal.count)
        return (pgmb_case_score){score.truth, PGMB_NONE, 0, 0};
    if (score.truth >= marginal.count)
        return (pgmb_case_score){PGMB_NONE, score.prediction, 0, 0};
    score.log_loss = -log(marginal.values[score.truth]);
    for (size_t s = 0; s < marginal.count; s++) {
        double error = marginal.values[s] - (s == score.truth);
        score.brier += error * error;
    }
    return score;
}

pgmb_status pgmb_score_start_confusion(pgmb_score_totals *totals, uint32_t n_states,
                                       pgmb_arena *arena, pgmb_error *err)
{
    totals->n_states = n_states;
    if (n_states > MOST_CONFUSED_STATES)
        return PGMB_OK;
    size_t n_cells = (size_t)n_states * n_states;
    size_t *confusion = pgmb_arena_alloc(arena, n_cells, sizeof *confusion);
    if (!confusion)
        return pgmb_fail_memory(err);
    totals->confusion = memset(confusion, 0, n_cells * sizeof *confusion);
    return PGMB_OK;
}

void pgmb_score_add(pgmb_score_totals *totals, pgmb_case_score score)
{
    /* A row that could not be read has neither, whatever its cells hold. */
    if (score.prediction == PGMB_NONE) {
        totals->n_unanswered++;
        return;
    }
    if (score.truth == PGMB_NONE) {
        totals->n_without_truth++;
        return;
    }
    totals->n_scored++;
    totals->n_right += score.prediction == score.truth;
    pgmb_sum_add(&totals->log_loss, score.log_loss);
    pgmb_sum_add(&totals->brier, score.brier);
    if (totals->confusion && score.truth < totals->n_states && score.prediction < totals->n_states)
        totals->confusion[(size_t)score.truth * totals->n_states + score.prediction]++;
}

pgmb_scores pgmb_score_means(const pgmb_score_totals *totals)
{
    double count = totals->n_scored > 0 ? (double)totals->n_scored : NAN;
    return (pgmb_scores){.n_scored = totals->n_scored,
                         .n_without_truth = totals->n_without_truth,
                         .n_unanswered = totals->n_unanswered,
                         .accuracy = (double)totals->n_right / count,
                         .log_loss = pgmb_sum_value(totals->log_loss) / count,
                         .brier = pgmb_sum_value(totals->brier) / count};
}
