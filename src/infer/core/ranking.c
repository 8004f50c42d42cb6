#include "infer/core/ranking.h"

#include "infer/core/attempt.h"

#include <math.h>
#include <string.h>

pgmb_ranking pgmb_ranking_of(pgmb_job *job, const pgmb_model *model)
{
    size_t capacity = job->request->top;
    size_t n = model->n_variables;
    pgmb_require_room(job, "the best assignments", 2.0 * (double)(capacity * n) * sizeof(uint32_t));
    pgmb_ranking ranking = {capacity, 0, n, PGMB_KEPT(job, double, capacity),
                            PGMB_KEPT(job, uint32_t *, capacity)};
    uint32_t *states = PGMB_KEPT(job, uint32_t, capacity * n);
    for (size_t i = 0; i < capacity; i++)
        ranking.rows[i] = states + i * n;
    return ranking;
}

double pgmb_ranking_threshold(const pgmb_ranking *ranking)
{
    return ranking->count < ranking->capacity ? -INFINITY : ranking->values[ranking->count - 1];
}

void pgmb_ranking_offer(pgmb_ranking *r, const uint32_t *assignment, double log_value)
{
    if (log_value <= pgmb_ranking_threshold(r))
        return;
    size_t bytes = r->n_variables * sizeof *assignment;
    size_t place = r->count;
    while (place > 0 && r->values[place - 1] < log_value)
        place--;
    for (size_t tie = place; tie-- > 0 && r->values[tie] == log_value;)
        if (memcmp(r->rows[tie], assignment, bytes) == 0)
            return;
    r->count = PGMB_MIN(r->count + 1, r->capacity);
    uint32_t *row = r->rows[r->count - 1];
    memmove(r->rows + place + 1, r->rows + place, (r->count - 1 - place) * sizeof *r->rows);
    memmove(r->values + place + 1, r->values + place, (r->count - 1 - place) * sizeof *r->values);
    r->rows[place] = memcpy(row, assignment, bytes);
    r->values[place] = log_value;
}

void pgmb_ranking_answer(pgmb_job *job, const pgmb_ranking *r, pgmb_answer *answer)
{
    uint32_t *states = PGMB_KEPT(job, uint32_t, r->count * r->n_variables);
    size_t *offsets = PGMB_KEPT(job, size_t, r->count + 1);
    offsets[0] = 0;
    for (size_t i = 0; i < r->count; i++) {
        memcpy(states + offsets[i], r->rows[i], r->n_variables * sizeof *states);
        offsets[i + 1] = offsets[i] + r->n_variables;
    }
    answer->top_assignments = (pgmb_index_rows){states, offsets, r->count};
    answer->top_log_values = (pgmb_reals){r->values, r->count};
    answer->map_assignment = (pgmb_indices){r->rows[0], r->n_variables};
    answer->map_log_value = pgmb_real_of(r->values[0]);
}
