/* The inner loops, written once. The file that includes this one defines the vector type `vec`,
 * its operations, WIDTH and TILE_COLUMNS, and exports the static functions at the end. */
#include "base/array.h"
#include "base/inline.h"
#include "infer/kernels/isa.h"

#include <math.h>
#include <string.h>

#include "infer/kernels/tile.inc"

#include "infer/kernels/wide_tile.inc"

/* Where one batch is in each table, and the next in x. */
typedef struct batch {
    const double *x;
    const double *y;
    double *z;
    const double *next_x;
} batch;

/* In doubles. */
PGMB_INLINE size_t offset_of(const pgmb_product *p, variant v, int table, pgmb_group group,
                             size_t index)
{
    return p->offsets[table][group][index].in[table] * (v.is_wide ? PGMB_WIDE_DOUBLES : 1);
}

/* The tile already has its rows. */
PGMB_INLINE vec multiply_tile(const pgmb_product *p, const batch *b, tile *t, size_t column,
                              variant v)
{
    t->z_columns = p->offsets[PGMB_Z][PGMB_COLUMNS] + column;
#pragma GCC unroll 4
    for (int c = 0; c < v.columns; c++)
        t->y[c] = b->y + offset_of(p, v, PGMB_Y, PGMB_COLUMNS, column + (size_t)c);
    if (v.is_wide) {
        multiply_wide_tile(p, t, v);
        return vec_splat(0);
    }
    return v.form == PGMB_DOT ? sum_lanes(p, t, v) : run_lanes(p, t, v);
}

/* A row of x, counting on into the next batch. */
PGMB_INLINE const double *row_ahead(const pgmb_product *p, const batch *b, size_t row, variant v)
{
    size_t n_rows = p->count[PGMB_ROWS];
    if (row < n_rows)
        return b->x + offset_of(p, v, PGMB_X, PGMB_ROWS, row);
    return b->next_x + offset_of(p, v, PGMB_X, PGMB_ROWS, row - n_rows);
}

/* Covers v.rows rows with the widest tiles that fit. The tiles take turns to prefetch the rows that
 * follow, whose strides the processor cannot foresee. */
PGMB_INLINE vec multiply_rows(const pgmb_product *p, const batch *b, size_t row, variant v)
{
    tile t;
    t.z = b->z;
    t.z_rows = p->offsets[PGMB_Z][PGMB_ROWS] + row;
#pragma GCC unroll 4
    for (int r = 0; r < v.rows; r++)
        t.x[r] = b->x + offset_of(p, v, PGMB_X, PGMB_ROWS, row + (size_t)r);
    vec peak = vec_splat(0);
    size_t n_rows = (size_t)v.rows;
    size_t column = 0;
    const int most_columns = v.is_wide ? WIDE_TILE_COLUMNS : TILE_COLUMNS;
    const size_t n_columns = (size_t)most_columns;
    v.columns = most_columns;
    for (;; column += n_columns) {
        t.ahead = row_ahead(p, b, row + n_rows + column / n_columns % n_rows, v);
        if (column + n_columns > p->count[PGMB_COLUMNS])
            break;
        peak = vec_max(peak, multiply_tile(p, b, &t, column, v));
    }
#pragma GCC unroll 4
    for (int columns = 1; columns < most_columns; columns++) {
        v.columns = columns;
        if (column + (size_t)columns == p->count[PGMB_COLUMNS])
            peak = vec_max(peak, multiply_tile(p, b, &t, column, v));
    }
    return peak;
}

PGMB_INLINE vec multiply_batches(const pgmb_product *p, variant v)
{
    vec peak = vec_splat(0);
    size_t last = p->count[PGMB_BATCHES] - 1;
    for (size_t i = 0; i <= last; i++) {
        batch b = {p->x + offset_of(p, v, PGMB_X, PGMB_BATCHES, i),
                   p->y + offset_of(p, v, PGMB_Y, PGMB_BATCHES, i),
                   p->z + offset_of(p, v, PGMB_Z, PGMB_BATCHES, i),
                   p->x + offset_of(p, v, PGMB_X, PGMB_BATCHES, PGMB_MIN(i + 1, last))};
        size_t row = 0;
#pragma GCC unroll 4
        for (int halvings = 0; halvings < 3; halvings++) {
            v.rows = PGMB_TILE_ROWS >> halvings;
            size_t rows = (size_t)v.rows;
            for (; rows <= p->most_rows && row + rows <= p->count[PGMB_ROWS]; row += rows)
                peak = vec_max(peak, multiply_rows(p, &b, row, v));
        }
    }
    return peak;
}

PGMB_INLINE double multiply_as(const pgmb_product *product, pgmb_form form)
{
    const pgmb_product p = *product; /* a copy that stores to z cannot alias */
    if (p.numbers == PGMB_LOGS)
        return vec_largest(multiply_batches(&p, (variant){.form = form, .maximise = true}));
    return vec_largest(multiply_batches(&p, (variant){.form = form}));
}

static double multiply(const pgmb_product *product)
{
    if (product->form == PGMB_BROADCAST)
        return multiply_as(product, PGMB_BROADCAST);
    if (product->form == PGMB_DOT)
        return multiply_as(product, PGMB_DOT);
    return multiply_as(product, PGMB_LANEWISE);
}

static double multiply_wides(const pgmb_product *product)
{
    const pgmb_product p = *product;
    if (p.form == PGMB_BROADCAST)
        multiply_batches(&p, (variant){.form = PGMB_BROADCAST, .is_wide = true});
    else if (p.form == PGMB_DOT)
        multiply_batches(&p, (variant){.form = PGMB_DOT, .is_wide = true});
    else
        multiply_batches(&p, (variant){.form = PGMB_LANEWISE, .is_wide = true});
    return 0;
}

static void gather(const pgmb_gather *pattern, const double *source, const pgmb_offset *offsets,
                   size_t count, double *target)
{
    const pgmb_gather g = *pattern;
    for (size_t i = 0; i < count; i++, target += g.pitch) {
        const double *run = source + offsets[i].in[g.table];
        vec lanes = vec_splat(0);
        for (const pgmb_gather_piece *piece = g.pieces; piece < g.pieces + g.n_pieces; piece++) {
            lanes = vec_pick(lanes, run + piece->source, piece->span, piece->picks);
            vec_store(target + piece->target, vec_whole(), lanes);
        }
    }
}

PGMB_INLINE vec_words load_words(const uint64_t *source)
{
    vec_words words;
    memcpy(&words, source, sizeof words);
    return words;
}

static uint64_t measure(const pgmb_rotation *rotation)
{
    const pgmb_rotation r = *rotation;
    vec_words sizes = {0};
    for (size_t i = 0; i < r.n_words; i += WIDTH) {
        vec_words b = load_words(r.b + i);
        vec_words lower = load_words(r.a + i) | load_words(r.c + i);
        vec_words table = lower & (b | load_words(r.top + i));
        vec_words counts = vec_count_bits(lower) << PGMB_LOWER_STEP * PGMB_MEASURE_BITS;
        counts |= vec_count_bits(table) << PGMB_LOWER_TABLE * PGMB_MEASURE_BITS;
        counts |= vec_count_bits(table | b) << PGMB_UPPER_STEP * PGMB_MEASURE_BITS;
        sizes += counts * load_words(r.weights + i);
        memcpy(r.table + i, &table, sizeof table);
    }
    return vec_total_words(sizes);
}
