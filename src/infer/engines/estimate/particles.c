#include "infer/engines/estimate/particles.h"

#include "infer/core/indexing.h"
#include "infer/kernels/isa.h"

#include <float.h>
#include <string.h>

enum {
    CERTAIN = 1 << 30 /* a chance of 1, in fixed point */
};

/* Writes each particle's entry of the table, with the variable drawn at state 0. The near axes are
 * added up in 16 bits, which every processor multiplies eight at a time. */
static void locate(pgmb_chunk chunk, const pgmb_lookup *lookup, uint32_t *restrict entries)
{
    uint16_t near[PGMB_CHUNK] = {0};
    const pgmb_particle_axis *axis = lookup->axes;
    for (; axis < lookup->axes + lookup->n_near; axis++) {
        const uint16_t *states = chunk.states + axis->column * chunk.pitch;
        uint16_t stride = (uint16_t)axis->stride;
#pragma omp simd
        for (size_t i = 0; i < PGMB_CHUNK; i++)
            near[i] = (uint16_t)(near[i] + states[i] * stride);
    }
#pragma omp simd
    for (size_t i = 0; i < PGMB_CHUNK; i++)
        entries[i] = near[i];
    for (; axis < lookup->axes + lookup->n_axes; axis++) {
        const uint16_t *states = chunk.states + axis->column * chunk.pitch;
        uint32_t stride = axis->stride;
#pragma omp simd
        for (size_t i = 0; i < PGMB_CHUNK; i++)
            entries[i] += states[i] * stride;
    }
}

/* A row of logs for each state. */
static void score_states(pgmb_chunk chunk, const pgmb_draw *draw)
{
    uint32_t entries[PGMB_CHUNK];
    for (size_t state = 0; state < draw->n_states; state++)
        pgmb_fill(chunk.scores + state * PGMB_CHUNK, PGMB_CHUNK, draw->unary[state]);
    for (const pgmb_lookup *table = draw->tables; table < draw->tables + draw->n_tables; table++) {
        locate(chunk, table, entries);
        for (size_t state = 0; state < draw->n_states; state++) {
            const double *logs = *table->logs + state * table->stride;
            double *restrict row = chunk.scores + state * PGMB_CHUNK;
#pragma omp simd
            for (size_t i = 0; i < PGMB_CHUNK; i++)
                row[i] += logs[entries[i]];
        }
    }
}

/* Turns each particle's logs into running totals of their exponentials, relative to its peak. */
static void accumulate(double *restrict scores, size_t n_states, double power,
                       double *restrict peaks)
{
    double *end = scores + n_states * PGMB_CHUNK;
    pgmb_fill(peaks, PGMB_CHUNK, -DBL_MAX);
    for (const double *row = scores; row < end; row += PGMB_CHUNK) {
#pragma omp simd
        for (size_t i = 0; i < PGMB_CHUNK; i++)
            peaks[i] = PGMB_MAX(peaks[i], row[i]);
    }
    for (double *row = scores; row < end; row += PGMB_CHUNK) {
#pragma omp simd
        for (size_t i = 0; i < PGMB_CHUNK; i++)
            row[i] = (row[i] - peaks[i]) * power;
    }
    pgmb_isa_current()->exp_row(scores, n_states * PGMB_CHUNK);
    for (double *row = scores; row + PGMB_CHUNK < end; row += PGMB_CHUNK) {
#pragma omp simd
        for (size_t i = 0; i < PGMB_CHUNK; i++)
            row[PGMB_CHUNK + i] += row[i];
    }
}

/* Writes each particle's chance of a state, given that it takes no later one, in fixed point. */
static void find_chances(const double *totals, int32_t *restrict chances)
{
    const double *earlier = totals - PGMB_CHUNK;
#pragma omp simd
    for (size_t i = 0; i < PGMB_CHUNK; i++)
        chances[i] = (int32_t)((totals[i] - earlier[i]) / (totals[i] + DBL_MIN) * CERTAIN);
}

/* The particles' chances of a state are laid end to end from a random start, and those that cover
 * a whole number take it. So each is drawn as it should be, but the count of a state is within one
 * of its mean, which removes most of the noise from marginals. The particles come in a fresh order
 * for each variable, lest the variables fall into step. */
static void choose_states(pgmb_chunk chunk, const pgmb_draw *draw)
{
    uint16_t *restrict states = chunk.states + draw->column * chunk.pitch;
    memset(states, 0, PGMB_CHUNK * sizeof *states);
    const uint8_t *outer = chunk.shuffles->orders[pgmb_random_below(chunk.random, PGMB_SHUFFLES)];
    const uint8_t *inner = chunk.shuffles->orders[pgmb_random_below(chunk.random, PGMB_SHUFFLES)];
    uint32_t turn = pgmb_random_below(chunk.random, PGMB_CHUNK);
    for (uint32_t state = draw->n_states - 1; state > 0; state--) {
        int32_t chances[PGMB_CHUNK];
        find_chances(chunk.scores + (size_t)state * PGMB_CHUNK, chances);
#pragma omp simd
        for (size_t i = 0; i < PGMB_CHUNK; i++)
            chances[i] &= -(int32_t)(states[i] == 0);
        uint32_t reached = pgmb_random_below(chunk.random, CERTAIN);
        for (size_t j = 0; j < PGMB_CHUNK; j++) {
            size_t i = outer[inner[j] ^ turn];
            reached = reached % CERTAIN + (uint32_t)chances[i];
            states[i] |= (uint16_t)(reached / CERTAIN * state);
        }
    }
}

void pgmb_shuffle(pgmb_shuffles *shuffles, pgmb_random *random)
{
    for (size_t s = 0; s < PGMB_SHUFFLES; s++) {
        uint8_t *order = shuffles->orders[s];
        order[0] = 0;
        for (uint32_t i = 1; i < PGMB_CHUNK; i++) {
            uint32_t place = pgmb_random_below(random, i + 1);
            order[i] = order[place];
            order[place] = (uint8_t)i;
        }
    }
}

void pgmb_chunk_draw(pgmb_chunk chunk, const pgmb_draw *draw, double *log_weights)
{
    double peaks[PGMB_CHUNK];
    double *totals = chunk.scores + (size_t)(draw->n_states - 1) * PGMB_CHUNK;
    score_states(chunk, draw);
    accumulate(chunk.scores, draw->n_states, chunk.power, peaks);
    choose_states(chunk, draw);
    if (!log_weights)
        return;
    pgmb_isa_current()->log_row(totals, PGMB_CHUNK);
#pragma omp simd
    for (size_t i = 0; i < PGMB_CHUNK; i++)
        log_weights[i] += peaks[i] + totals[i];
}

/* An entry of -inf meets only particles whose weight is zero already. */
void pgmb_chunk_divide(pgmb_chunk chunk, const pgmb_lookup *lookup, double *restrict log_weights)
{
    uint32_t entries[PGMB_CHUNK];
    locate(chunk, lookup, entries);
    const double *logs = *lookup->logs;
#pragma omp simd
    for (size_t i = 0; i < PGMB_CHUNK; i++) {
        double entry = logs[entries[i]];
        log_weights[i] -= PGMB_MAX(entry, -DBL_MAX);
    }
}

void pgmb_chunk_tally(pgmb_chunk chunk, const pgmb_lookup *lookup, const double *weights,
                      double *totals)
{
    uint32_t entries[PGMB_CHUNK];
    locate(chunk, lookup, entries);
    for (size_t i = 0; i < PGMB_CHUNK; i++)
        totals[entries[i]] += weights[i];
}
