/* The inner loops, which kernels.inc holds and which are built once per instruction set. */
#ifndef PGMB_INFER_KERNELS_ISA_H
#define PGMB_INFER_KERNELS_ISA_H

#include "infer/kernels/nest.h"
#include "infer/kernels/numbers.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    PGMB_WIDEST_VECTOR = 8,   /* doubles */
    PGMB_MOST_WASTE = 4,      /* one lane in so many may be idle */
    PGMB_LONGEST_BLOCK = 256, /* iterations of one group in a product */
    PGMB_TILE_ROWS = 4,
    PGMB_TILE_COLUMNS = 4,       /* at most */
    PGMB_CACHE_WAY_DOUBLES = 512 /* entries this far apart share a set of the L1 cache */
};

/* The loops of a contraction, by the tables that they step through. */
typedef enum pgmb_group {
    PGMB_BATCHES, /* x, y and z */
    PGMB_ROWS,    /* x and z */
    PGMB_COLUMNS, /* y and z */
    PGMB_TERMS,   /* x and y */
    PGMB_GROUPS
} pgmb_group;

/* Which tables have the lanes. One that lacks them has a single double for all. */
typedef enum pgmb_form {
    PGMB_LANEWISE,  /* x, y and z */
    PGMB_BROADCAST, /* x and z */
    PGMB_DOT        /* x and y: the lanes are summed */
} pgmb_form;

/* A batch of matrix products whose elements are runs of `lanes` adjacent numbers:
 * z[b, r, c, lane] = scale * (seed + the sum over t of x[b, r, t, lane] * y[b, c, t, lane]). */
typedef struct pgmb_product {
    const double *x;
    const double *y;
    double *z;
    /* For each table and group, offsets[table][group][i].in[table] locates iteration i. */
    const pgmb_offset *offsets[PGMB_TABLES][PGMB_GROUPS];
    size_t count[PGMB_GROUPS];
    size_t lanes;
    size_t term_pitch; /* if y lacks lanes, between its terms; the columns of a tile are adjacent */
    pgmb_form form;
    bool accumulate; /* start from z, not from the seed */
    pgmb_numbers numbers;
    double seed;
    double scale;
} pgmb_product;

/* Moves some of the `span` doubles at `source` into lanes of the vector at `target`. Pieces of one
 * vector are consecutive. Lane i takes double d if its two picks are 2d and 2d + 1 (the halves of
 * the double, as a permutation of floats counts them), and is left alone if they are negative. */
typedef struct pgmb_gather_piece {
    int8_t picks[2 * PGMB_WIDEST_VECTOR];
    size_t source;
    uint32_t span;
    uint32_t target;
} pgmb_gather_piece;

/* Applies the pieces to the run at each of `count` offsets, writing runs `pitch` doubles apart. */
typedef struct pgmb_gather {
    const pgmb_gather_piece *pieces;
    size_t n_pieces;
    size_t pitch;
    int table;
} pgmb_gather;

/* A rotation ((a b) c) -> ((a c) b) of a contraction tree. Its sets of variables are bits, in
 * whole widest vectors of words. Each word's variables have one cardinality. */
typedef struct pgmb_rotation {
    const uint64_t *a, *b, *c, *top;
    uint64_t *table;         /* receives the variables of (a c) */
    const uint64_t *weights; /* per word: the log of its cardinality, in fixed point */
    size_t n_words;
} pgmb_rotation;

/* The log sizes that measuring a rotation gives, in fields of PGMB_MEASURE_BITS from the lowest. */
enum {
    PGMB_LOWER_STEP,
    PGMB_LOWER_TABLE,
    PGMB_UPPER_STEP,
    PGMB_MEASURE_BITS = 21
};

typedef struct pgmb_isa {
    const char *name;
    size_t width;     /* doubles in a vector */
    size_t most_sums; /* vectors in a tile */
    double (*multiply)(
        const pgmb_product *product); /* for doubles, returns the largest entry written */
    void (*gather)(const pgmb_gather *gather, const double *source, const pgmb_offset *offsets,
                   size_t count, double *target);
    uint64_t (*measure)(const pgmb_rotation *rotation);
    /* In place. Exponents are at most 0, and below -700 may give 0; no log is of a denormal. */
    void (*exp_row)(double *values, size_t count);
    void (*log_row)(double *values, size_t count);
} pgmb_isa;

extern const pgmb_isa pgmb_isa_portable, pgmb_isa_avx2, pgmb_isa_avx512;

/* The one in use. */
const pgmb_isa *pgmb_isa_current(void);

#endif
