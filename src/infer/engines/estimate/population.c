#include "infer/engines/estimate/population.h"

#include "infer/engines/estimate/pool.h"
#include "infer/kernels/isa.h"

#include <float.h>
#include <string.h>

/* Particles are resampled once their weights' variance is this much of the mean's square. */
#define MOST_SPREAD 1.0
/* What resampling costs for each particle, to trace it back, and to copy one of its states. */
#define RESAMPLING_TICKS 5.0
#define TRACING_TICKS 20.0
#define COPYING_TICKS 0.4
#define UNIFORM_TICKS 1.0
/* Annealing jumps to its end once its strides add up to this, for each root of the entropy. */
#define MOST_LENGTH 20.0

enum {
    /* A resampling is recorded in two bits for each particle. */
    WORD_BITS = 32,
    PARTICLES_PER_WORD = WORD_BITS / 2
};

size_t pgmb_population_bytes(const pgmb_proposal *proposal, size_t size)
{
    size_t per_particle = 2 * sizeof(double) + sizeof(uint32_t) + sizeof(uint16_t);
    size_t per_step = size * sizeof(uint16_t) + (size / PARTICLES_PER_WORD + 1) * sizeof(uint32_t);
    size_t fixed = (size_t)proposal->most_states * PGMB_CHUNK + proposal->n_tallies;
    return pgmb_round_up(fixed * sizeof(double) + size * per_particle +
                             proposal->n_steps * per_step,
                         PGMB_LINE_BYTES);
}

pgmb_population pgmb_population_in(void *room, const pgmb_proposal *proposal, size_t size)
{
    pgmb_population p = {.proposal = proposal, .size = size, .scores = room};
    p.log_weights = p.scores + (size_t)proposal->most_states * PGMB_CHUNK;
    p.weights = p.log_weights + size;
    p.tallies = p.weights + size;
    p.spare = (uint16_t *)(p.tallies + proposal->n_tallies);
    p.states = p.spare + size;
    p.origins = (uint32_t *)(p.states + size * proposal->n_steps);
    p.resampled_at = p.origins + size;
    p.records = p.resampled_at + proposal->n_steps;
    return p;
}

static pgmb_chunk chunk_at(pgmb_population *p, size_t first)
{
    return (pgmb_chunk){p->states + first, p->size, p->scores, &p->random, &p->shuffles, p->power};
}

typedef struct weighing {
    double log_mean;
    double spread;
} weighing;

/* Sets the weights from their logs, to add up to 1; unless all are zero. */
static weighing weigh(pgmb_population *p)
{
    double *restrict weights = p->weights;
    double peak = pgmb_largest(p->log_weights, p->size);
    if (peak == -INFINITY)
        return (weighing){-INFINITY, 0};
#pragma omp simd
    for (size_t i = 0; i < p->size; i++)
        weights[i] = p->log_weights[i] - peak;
    pgmb_isa_current()->exp_row(weights, p->size);
    double total = 0;
    double squares = 0;
#pragma omp simd reduction(+ : total, squares)
    for (size_t i = 0; i < p->size; i++) {
        total += weights[i];
        squares += weights[i] * weights[i];
    }
    double scale = 1 / total;
#pragma omp simd
    for (size_t i = 0; i < p->size; i++)
        weights[i] *= scale;
    double size = (double)p->size;
    return (weighing){peak + log(total / size), size * squares * scale * scale - 1};
}

/* Systematic resampling: particles are taken at equal distances along the running total. */
static void choose_origins(pgmb_population *p)
{
    double reached = pgmb_random_uniform(&p->random);
    size_t n_chosen = 0;
    uint32_t last = 0;
    for (uint32_t i = 0; i < p->size; i++) {
        reached += p->weights[i] * (double)p->n_kept;
        last = p->weights[i] > 0 ? i : last;
        for (size_t end = PGMB_MIN((size_t)reached, p->n_kept); n_chosen < end; n_chosen++)
            p->origins[n_chosen] = i;
    }
    for (; n_chosen < p->n_kept; n_chosen++)
        p->origins[n_chosen] = last;
}

static uint32_t *record_of(const pgmb_population *p, uint32_t resampling)
{
    return p->records + resampling * (p->size / PARTICLES_PER_WORD);
}

/* Origins never fall, so setting bit i + origins[i] for each particle i loses nothing. */
static void record_origins(pgmb_population *p, uint32_t step)
{
    uint32_t *bits = record_of(p, p->n_resamplings);
    memset(bits, 0, p->size / PARTICLES_PER_WORD * sizeof *bits);
    for (size_t i = 0; i < p->size; i++)
        bits[(i + p->origins[i]) / WORD_BITS] |= 1U << (i + p->origins[i]) % WORD_BITS;
    p->resampled_at[p->n_resamplings++] = step;
}

/* Takes the origins back through an earlier resampling. */
static void trace_origins(pgmb_population *p, uint32_t resampling)
{
    const uint32_t *bits = record_of(p, resampling);
    uint32_t word = 0;
    uint32_t n_before = 0; /* set bits in the earlier words */
    for (size_t i = 0; i < p->n_kept; i++) {
        uint32_t wanted = p->origins[i];
        while (n_before + (uint32_t)__builtin_popcount(bits[word]) <= wanted)
            n_before += (uint32_t)__builtin_popcount(bits[word++]);
        uint32_t rest = bits[word];
        for (uint32_t skipped = n_before; skipped < wanted; skipped++)
            rest &= rest - 1;
        p->origins[i] = word * WORD_BITS + (uint32_t)__builtin_ctz(rest) - wanted;
    }
    p->ticks += TRACING_TICKS * (double)p->n_kept;
}

static void copy_from_origins(pgmb_population *p, uint32_t column)
{
    uint16_t *restrict states = p->states + column * p->size;
    uint16_t *restrict spare = p->spare;
    const uint32_t *origins = p->origins;
#pragma omp simd
    for (size_t i = 0; i < p->n_kept; i++)
        spare[i] = states[origins[i]];
    memcpy(states, spare, p->n_kept * sizeof *states);
    p->ticks += COPYING_TICKS * (double)p->n_kept;
}

/* Only the columns that later steps read are copied now. */
static void resample(pgmb_population *p, uint32_t step)
{
    choose_origins(p);
    record_origins(p, step);
    for (uint32_t column = 0; column <= step; column++)
        if (p->proposal->steps[column].last_reader > step)
            copy_from_origins(p, column);
    pgmb_fill(p->log_weights, p->size, 0);
    p->ticks += RESAMPLING_TICKS * (double)p->size;
}

static void draw_column(pgmb_population *p, const pgmb_core_step *step)
{
    for (size_t first = 0; first < p->size; first += PGMB_CHUNK) {
        pgmb_chunk chunk = chunk_at(p, first);
        pgmb_chunk_draw(chunk, &step->draw, step->n_messages ? p->log_weights + first : NULL);
        for (size_t i = 0; i < step->n_messages; i++)
            pgmb_chunk_divide(chunk, &step->messages[i], p->log_weights + first);
    }
}

static void start(pgmb_population *p, double power)
{
    p->power = power;
    p->log_mean = p->spread = 0;
    p->n_kept = p->size;
    p->n_resamplings = 0;
    pgmb_shuffle(&p->shuffles, &p->random);
}

bool pgmb_population_draw(pgmb_population *p)
{
    const pgmb_proposal *proposal = p->proposal;
    start(p, 1);
    p->ticks += proposal->drawing_ticks * (double)p->size;
    pgmb_fill(p->log_weights, p->size, 0);
    for (uint32_t step = 0; step < proposal->n_steps && p->log_mean > -INFINITY; step++) {
        if (pgmb_deadline_passed(p->deadline))
            return false;
        draw_column(p, &proposal->steps[step]);
        if (proposal->steps[step].n_messages == 0)
            continue;
        weighing now = weigh(p);
        bool is_last = step + 1 == proposal->n_steps;
        if (!is_last && now.spread < MOST_SPREAD && now.log_mean > -INFINITY)
            continue;
        p->log_mean += now.log_mean;
        p->spread += now.spread;
        if (!is_last && now.log_mean > -INFINITY)
            resample(p, step);
    }
    return true;
}

/* A column is as the last resampling before its last reader left it. */
void pgmb_population_complete(pgmb_population *p, size_t n_kept)
{
    p->n_kept = n_kept;
    if (n_kept == p->size && p->n_resamplings == 0)
        return;
    choose_origins(p);
    pgmb_fill(p->weights, n_kept, 1 / (double)n_kept);
    uint32_t end = p->proposal->n_steps;
    for (uint32_t r = p->n_resamplings;; trace_origins(p, --r)) {
        uint32_t first = r ? p->resampled_at[r - 1] + 1 : 0;
        for (uint32_t column = 0; column < end; column++) {
            uint32_t last = p->proposal->steps[column].last_reader;
            if (first <= last && last < end)
                copy_from_origins(p, column);
        }
        if (r == 0)
            return;
        end = first;
    }
}

bool pgmb_population_sweep(pgmb_population *p)
{
    for (uint32_t step = 0; step < p->proposal->n_steps; step++) {
        if (pgmb_deadline_passed(p->deadline))
            return false;
        for (size_t first = 0; first < p->n_kept; first += PGMB_CHUNK)
            pgmb_chunk_draw(chunk_at(p, first), &p->proposal->steps[step].gibbs, NULL);
    }
    p->ticks += p->proposal->gibbs_ticks * (double)p->n_kept;
    return true;
}

/* Sets the log weights to the logs of the particles' values. Returns their standard deviation, but
 * for the zeros. */
static double find_values(pgmb_population *p)
{
    double *logs = pgmb_fill(p->log_weights, p->size, 0);
    for (size_t t = 0; t < p->proposal->n_tables; t++)
        for (size_t first = 0; first < p->size; first += PGMB_CHUNK)
            pgmb_chunk_divide(chunk_at(p, first), &p->proposal->tables[t], logs + first);
    p->ticks += (p->proposal->valuing_ticks + RESAMPLING_TICKS) * (double)p->size;
    pgmb_moments moments = {0, 0};
    size_t count = 0;
    for (size_t i = 0; i < p->size; i++) {
        logs[i] = logs[i] < DBL_MAX ? -logs[i] : -INFINITY;
        if (logs[i] > -INFINITY)
            pgmb_moments_add(&moments, logs[i], ++count);
    }
    return count ? sqrt(moments.squares / (double)count) : 0;
}

static void draw_uniformly(pgmb_population *p, uint32_t column)
{
    uint32_t n_states = p->proposal->steps[column].draw.n_states;
    p->log_mean += log(n_states);
    for (size_t i = 0; i < p->size; i++)
        p->states[column * p->size + i] = (uint16_t)pgmb_random_below(&p->random, n_states);
    p->ticks += UNIFORM_TICKS * (double)p->size;
}

bool pgmb_population_anneal(pgmb_population *p, double stride)
{
    uint32_t n_steps = p->proposal->n_steps;
    start(p, 0);
    for (uint32_t column = 0; column < n_steps; column++)
        draw_uniformly(p, column);
    size_t n_left = (size_t)ceil(MOST_LENGTH * sqrt(p->log_mean) / stride);
    for (; p->power < 1; n_left--) {
        double rise = fmin(stride / find_values(p), 1 - p->power);
        rise = n_left > 1 && rise > 0 ? rise : 1 - p->power;
        p->power = rise < 1 - p->power ? p->power + rise : 1;
        for (size_t i = 0; i < p->size; i++)
            p->log_weights[i] *= rise;
        weighing now = weigh(p);
        p->log_mean += now.log_mean;
        p->spread += now.spread;
        if (!isfinite(p->log_mean))
            return true;
        choose_origins(p);
        for (uint32_t column = 0; column < n_steps; column++)
            copy_from_origins(p, column);
        if (!pgmb_population_sweep(p))
            return false;
    }
    pgmb_fill(p->weights, p->size, 1 / (double)p->size);
    return true;
}

static void tally_table(pgmb_population *p, const pgmb_lookup *lookup, double *totals)
{
    for (size_t first = 0; first < p->n_kept; first += PGMB_CHUNK)
        pgmb_chunk_tally(chunk_at(p, first), lookup, p->weights + first, totals);
}

void pgmb_population_tally(pgmb_population *p, double share)
{
    const pgmb_proposal *proposal = p->proposal;
    pgmb_normalise(p->weights, p->n_kept);
    for (size_t i = 0; i < p->n_kept; i++)
        p->weights[i] *= share;
    double *totals = p->tallies;
    for (uint32_t column = 0; column < proposal->n_steps; column++) {
        pgmb_lookup own = {.axes = &(pgmb_particle_axis){column, 1}, .n_axes = 1, .n_near = 1};
        tally_table(p, &own, totals);
        totals += proposal->steps[column].draw.n_states;
    }
    for (size_t i = 0; i < proposal->n_borders; i++) {
        tally_table(p, &proposal->borders[i].lookup, totals);
        totals += proposal->borders[i].sender->n_entries;
    }
    p->ticks += proposal->tallying_ticks * (double)p->n_kept;
}
