/* Many assignments at once. Each variable has a column with a state per particle, and every step
 * is a loop over a chunk of adjacent particles. Nothing here allocates or unwinds. */
#ifndef PGMB_INFER_ENGINES_ESTIMATE_PARTICLES_H
#define PGMB_INFER_ENGINES_ESTIMATE_PARTICLES_H

#include "base/random.h"

#include <stddef.h>

enum {
    PGMB_CHUNK = 256,
    PGMB_SHUFFLES = 16,
    PGMB_MOST_PARTICLE_STATES = UINT16_MAX
};

typedef struct pgmb_particle_axis {
    uint32_t column;
    uint32_t stride;
} pgmb_particle_axis;

/* How particles find their entries of a table. */
typedef struct pgmb_lookup {
    const double *const *logs;      /* where the table is, once it is laid out */
    const pgmb_particle_axis *axes; /* the fastest first, without that of the variable drawn */
    uint32_t n_axes;
    uint32_t n_near; /* the first axes, which together span at most 2^16 entries */
    uint32_t stride; /* of the variable drawn */
} pgmb_lookup;

/* Drawing one variable in proportion to its unary table times some others. */
typedef struct pgmb_draw {
    uint32_t column;
    uint32_t n_states;
    const double *unary;
    const pgmb_lookup *tables;
    size_t n_tables;
} pgmb_draw;

/* Random orders of a chunk. Two of them make a fresh one. */
typedef struct pgmb_shuffles {
    uint8_t orders[PGMB_SHUFFLES][PGMB_CHUNK];
} pgmb_shuffles;

void pgmb_shuffle(pgmb_shuffles *shuffles, pgmb_random *random);

typedef struct pgmb_chunk {
    uint16_t *states; /* of its first particle, in column 0 */
    size_t pitch;     /* between columns */
    double *scores;   /* room for PGMB_CHUNK values per state of any variable */
    pgmb_random *random;
    const pgmb_shuffles *shuffles;
    double power; /* above 0, to which draws raise the tables */
} pgmb_chunk;

/* Draws a state for each particle. Unless `log_weights` is NULL, adds to them the log of the total
 * that each drew from. A particle whose total is zero gets state 0. */
void pgmb_chunk_draw(pgmb_chunk chunk, const pgmb_draw *draw, double *log_weights);

/* Subtracts each particle's entry of a table. */
void pgmb_chunk_divide(pgmb_chunk chunk, const pgmb_lookup *lookup, double *log_weights);

/* Adds each particle's weight to its entry of `totals`, which has the table's shape. */
void pgmb_chunk_tally(pgmb_chunk chunk, const pgmb_lookup *lookup, const double *weights,
                      double *totals);

#endif
