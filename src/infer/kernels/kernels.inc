/* The inner loops, written once. The file that includes this one defines the vector type `vec`,
 * its operations, WIDTH and TILE_COLUMNS, and exports the static functions at the end. */
#include "base/array.h"
#include "base/inline.h"
#include "infer/kernels/isa.h"

#include <math.h>
#include <string.h>

enum {
    STORE_LEAD = 128 /* doubles, by which fetching z runs ahead of storing it */
};

/* One tile: the starts of its rows in x, of its columns in y, and of both in z. */
typedef struct tile {
    const double *x[PGMB_TILE_ROWS];
    const double *y[TILE_COLUMNS];
    double *z;
    const pgmb_offset *z_rows; /* read at each use: an address per sum would not fit in registers */
    const pgmb_offset *z_columns;
    const double *ahead; /* a row of x that the next tiles will need */
    vec sums[PGMB_TILE_ROWS][TILE_COLUMNS];
} tile;

typedef struct variant {
    int rows;
    int columns;
    pgmb_form form;
    bool maximise;
} variant;

PGMB_INLINE double *z_address(const tile *t, int row, int column, size_t lane)
{
    return t->z + lane + t->z_rows[row].in[PGMB_Z] + t->z_columns[column].in[PGMB_Z];
}

PGMB_INLINE void set_sums(tile *t, variant v, vec value)
{
#pragma GCC unroll 4
    for (int r = 0; r < v.rows; r++) {
#pragma GCC unroll 4
        for (int c = 0; c < v.columns; c++)
            t->sums[r][c] = value;
    }
}

PGMB_INLINE void start_sums(const pgmb_product *p, tile *t, variant v, size_t lane, vec_mask mask)
{
    set_sums(t, v, vec_splat(p->seed));
    if (!p->accumulate)
        return;
#pragma GCC unroll 4
    for (int r = 0; r < v.rows; r++) {
#pragma GCC unroll 4
        for (int c = 0; c < v.columns; c++)
            t->sums[r][c] = vec_load(z_address(t, r, c, lane), mask);
    }
}

PGMB_INLINE void add_terms(const pgmb_product *p, tile *t, variant v, size_t lane, vec_mask mask)
{
    const pgmb_offset *x_terms = p->offsets[PGMB_X][PGMB_TERMS];
    const pgmb_offset *y_terms = p->offsets[PGMB_Y][PGMB_TERMS];
    size_t k = 0;
    do {
        size_t in_x = x_terms[k].in[PGMB_X] + lane;
        size_t in_y = y_terms[k].in[PGMB_Y];
        __builtin_prefetch(t->ahead + in_x);
        vec y[TILE_COLUMNS];
#pragma GCC unroll 4
        for (int c = 0; c < v.columns; c++)
            y[c] = v.form == PGMB_BROADCAST ? vec_splat(t->y[c][in_y])
                                            : vec_load(t->y[c] + in_y + lane, mask);
#pragma GCC unroll 4
        for (int r = 0; r < v.rows; r++) {
            vec x = vec_load(t->x[r] + in_x, mask);
#pragma GCC unroll 4
            for (int c = 0; c < v.columns; c++) {
                vec *sum = &t->sums[r][c];
                *sum = v.maximise ? vec_max(*sum, x + y[c]) : vec_multiply_add(x, y[c], *sum);
            }
        }
    } while (++k < p->count[PGMB_TERMS]);
}

/* Lanes outside the mask hold the seed or zero, which cannot exceed a real entry. */
PGMB_INLINE vec store_sums(const pgmb_product *p, tile *t, variant v, size_t lane, vec_mask mask)
{
    vec peak = vec_splat(0);
#pragma GCC unroll 4
    for (int r = 0; r < v.rows; r++) {
#pragma GCC unroll 4
        for (int c = 0; c < v.columns; c++) {
            vec entry = t->sums[r][c];
            if (!v.maximise)
                entry *= vec_splat(p->scale);
            vec_store(z_address(t, r, c, lane), mask, entry);
            if (v.rows == 1) /* as in a step that streams through memory */
                __builtin_prefetch(z_address(t, r, c, lane) + STORE_LEAD, 1);
            if (!v.maximise)
                peak = r + c == 0 ? entry : vec_max(peak, entry);
        }
    }
    return peak;
}

PGMB_INLINE vec run_lanes(const pgmb_product *p, tile *t, variant v)
{
    vec peak = vec_splat(0);
    size_t lane = 0;
    for (; lane + WIDTH <= p->lanes; lane += WIDTH) {
        start_sums(p, t, v, lane, vec_whole());
        add_terms(p, t, v, lane, vec_whole());
        peak = vec_max(peak, store_sums(p, t, v, lane, vec_whole()));
    }
    if (lane < p->lanes) {
        vec_mask rest = vec_first(p->lanes - lane);
        start_sums(p, t, v, lane, rest);
        add_terms(p, t, v, lane, rest);
        peak = vec_max(peak, store_sums(p, t, v, lane, rest));
    }
    return peak;
}

/* Lanes outside a mask load as zero, which would count in a maximum. */
PGMB_INLINE void void_lanes_past(tile *t, variant v, size_t count)
{
    vec penalty = vec_splat(0);
    for (size_t lane = count; lane < WIDTH; lane++)
        penalty[lane] = -INFINITY;
#pragma GCC unroll 4
    for (int r = 0; r < v.rows; r++) {
#pragma GCC unroll 4
        for (int c = 0; c < v.columns; c++)
            t->sums[r][c] += penalty;
    }
}

PGMB_INLINE vec store_totals(const pgmb_product *p, tile *t, variant v)
{
    double peak = 0;
#pragma GCC unroll 4
    for (int r = 0; r < v.rows; r++) {
#pragma GCC unroll 4
        for (int c = 0; c < v.columns; c++) {
            double *z = z_address(t, r, c, 0);
            double start = p->accumulate ? *z : p->seed;
            double total = v.maximise ? vec_largest(t->sums[r][c]) : vec_total(t->sums[r][c]);
            *z = v.maximise ? PGMB_MAX(start, total) : (start + total) * p->scale;
            peak = PGMB_MAX(peak, *z);
        }
    }
    return vec_splat(peak);
}

PGMB_INLINE vec sum_lanes(const pgmb_product *p, tile *t, variant v)
{
    size_t whole = p->lanes / WIDTH * WIDTH;
    set_sums(t, v, vec_splat(v.maximise ? -INFINITY : 0));
    if (whole < p->lanes) {
        add_terms(p, t, v, whole, vec_first(p->lanes - whole));
        if (v.maximise)
            void_lanes_past(t, v, p->lanes - whole);
    }
    for (size_t lane = 0; lane < whole; lane += WIDTH)
        add_terms(p, t, v, lane, vec_whole());
    return store_totals(p, t, v);
}

/* Where one batch is in each table, and the next in x. */
typedef struct batch {
    const double *x;
    const double *y;
    double *z;
    const double *next_x;
} batch;

PGMB_INLINE size_t offset_of(const pgmb_product *p, int table, pgmb_group group, size_t index)
{
    return p->offsets[table][group][index].in[table];
}

/* The tile already has its rows. */
PGMB_INLINE vec multiply_tile(const pgmb_product *p, const batch *b, tile *t, size_t column,
                              variant v)
{
    t->z_columns = p->offsets[PGMB_Z][PGMB_COLUMNS] + column;
#pragma GCC unroll 4
    for (int c = 0; c < v.columns; c++)
        t->y[c] = b->y + offset_of(p, PGMB_Y, PGMB_COLUMNS, column + (size_t)c);
    return v.form == PGMB_DOT ? sum_lanes(p, t, v) : run_lanes(p, t, v);
}

/* A row of x, counting on into the next batch. */
PGMB_INLINE const double *row_ahead(const pgmb_product *p, const batch *b, size_t row)
{
    size_t n_rows = p->count[PGMB_ROWS];
    if (row < n_rows)
        return b->x + offset_of(p, PGMB_X, PGMB_ROWS, row);
    return b->next_x + offset_of(p, PGMB_X, PGMB_ROWS, row - n_rows);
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
        t.x[r] = b->x + offset_of(p, PGMB_X, PGMB_ROWS, row + (size_t)r);
    vec peak = vec_splat(0);
    size_t n_rows = (size_t)v.rows;
    size_t column = 0;
    v.columns = TILE_COLUMNS;
    for (;; column += TILE_COLUMNS) {
        t.ahead = row_ahead(p, b, row + n_rows + column / TILE_COLUMNS % n_rows);
        if (column + TILE_COLUMNS > p->count[PGMB_COLUMNS])
            break;
        peak = vec_max(peak, multiply_tile(p, b, &t, column, v));
    }
#pragma GCC unroll 4
    for (int columns = 1; columns < TILE_COLUMNS; columns++) {
        v.columns = columns;
        if (column + (size_t)columns == p->count[PGMB_COLUMNS])
            peak = vec_max(peak, multiply_tile(p, b, &t, column, v));
    }
    return peak;
}

PGMB_INLINE vec multiply_batches(const pgmb_product *p, pgmb_form form, bool maximise)
{
    vec peak = vec_splat(0);
    size_t last = p->count[PGMB_BATCHES] - 1;
    for (size_t i = 0; i <= last; i++) {
        batch b = {p->x + offset_of(p, PGMB_X, PGMB_BATCHES, i),
                   p->y + offset_of(p, PGMB_Y, PGMB_BATCHES, i),
                   p->z + offset_of(p, PGMB_Z, PGMB_BATCHES, i),
                   p->x + offset_of(p, PGMB_X, PGMB_BATCHES, PGMB_MIN(i + 1, last))};
        size_t row = 0;
#pragma GCC unroll 4
        for (int halvings = 0; halvings < 3; halvings++) {
            variant v = {PGMB_TILE_ROWS >> halvings, 0, form, maximise};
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
    if (p.maximise)
        return vec_largest(multiply_batches(&p, form, true));
    return vec_largest(multiply_batches(&p, form, false));
}

static double multiply(const pgmb_product *product)
{
    if (product->form == PGMB_BROADCAST)
        return multiply_as(product, PGMB_BROADCAST);
    if (product->form == PGMB_DOT)
        return multiply_as(product, PGMB_DOT);
    return multiply_as(product, PGMB_LANEWISE);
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
