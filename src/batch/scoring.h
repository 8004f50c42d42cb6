/* Scoring the predictions of one model, as its groups of cases are done or taken from a journal. */
#ifndef PGMB_BATCH_SCORING_H
#define PGMB_BATCH_SCORING_H

#include "batch/spool.h"
#include "results/scores.h"

/* Threads may share it. A zeroed one scores nothing, and may be closed. */
typedef struct pgmb_scoring {
    bool is_open;
    pgmb_score_totals totals;
    pthread_mutex_t lock;
} pgmb_scoring;

/* The confusion matrix is in the arena. */
pgmb_status pgmb_scoring_open(pgmb_scoring *scoring, uint32_t n_states, pgmb_arena *arena,
                              pgmb_error *err);
void pgmb_scoring_close(pgmb_scoring *scoring);

/* Scores a group. A piece of output cannot be read back, so if it has a key, its scores go to the
 * journal too. */
pgmb_status pgmb_scoring_add(pgmb_scoring *scoring, const pgmb_record *records, size_t count,
                             pgmb_spool *spool, uint64_t piece_key, pgmb_error *err);

/* Adds the scores that the journal has for a piece. False if it has none, so that the piece is of
 * no use. */
bool pgmb_scoring_replay(pgmb_scoring *scoring, const pgmb_spool *spool, uint64_t piece_key,
                         pgmb_sink *scratch);

#endif
