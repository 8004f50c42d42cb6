#include "batch/scoring.h"

#include "base/error.h"
#include "base/hash.h"
#include "infer/core/request.h"

pgmb_status pgmb_scoring_open(pgmb_scoring *scoring, uint32_t n_states, pgmb_arena *arena,
                              pgmb_error *err)
{
    *scoring = (pgmb_scoring){true, {0}, PTHREAD_MUTEX_INITIALIZER};
    return pgmb_score_start_confusion(&scoring->totals, n_states, arena, err);
}

void pgmb_scoring_close(pgmb_scoring *scoring)
{
    if (scoring->is_open)
        pthread_mutex_destroy(&scoring->lock);
}

static uint64_t key_of_scores(uint64_t piece_key)
{
    pgmb_hash_text(&piece_key, "scores");
    return piece_key;
}

static void add_all(pgmb_scoring *scoring, const pgmb_case_score *scores, size_t count)
{
    pthread_mutex_lock(&scoring->lock);
    for (size_t i = 0; i < count; i++)
        pgmb_score_add(&scoring->totals, scores[i]);
    pthread_mutex_unlock(&scoring->lock);
}

pgmb_status pgmb_scoring_add(pgmb_scoring *scoring, const pgmb_record *records, size_t count,
                             pgmb_spool *spool, uint64_t piece_key, pgmb_error *err)
{
    if (!scoring->is_open)
        return PGMB_OK;
    pgmb_case_score scores[PGMB_CASE_BLOCK];
    for (size_t i = 0; i < count; i++)
        scores[i] = pgmb_score_case(&records[i]);
    add_all(scoring, scores, count);
    if (!spool->path || piece_key == 0)
        return PGMB_OK;
    pgmb_spool_frame frame = {.key = key_of_scores(piece_key), .size = count * sizeof *scores};
    size_t offset = 0;
    return pgmb_spool_append(spool, frame, scores, &offset, err);
}

bool pgmb_scoring_replay(pgmb_scoring *scoring, const pgmb_spool *spool, uint64_t piece_key,
                         pgmb_sink *scratch)
{
    if (!scoring->is_open)
        return true;
    size_t offset = pgmb_spool_find(spool, key_of_scores(piece_key));
    pgmb_spool_frame frame;
    pgmb_error ignored;
    if (!offset || pgmb_spool_read(spool, offset, &frame, scratch, &ignored) != PGMB_OK)
        return false;
    add_all(scoring, (const pgmb_case_score *)scratch->bytes, frame.size / sizeof(pgmb_case_score));
    return true;
}
