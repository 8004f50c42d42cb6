/* Covering a product with bands, and each band with tiles. Any strips can make a tile, so short
 * runs and few rows fill tiles alike. */
enum {
    BAND_DOUBLES = 2 << 10, /* of x */
    COLUMN_DOUBLES = 256    /* of each column of y, where it has lanes */
};

PGMB_INLINE vec multiply_tile(const pgmb_product *p, tile *t, variant v)
{
    if (v.is_wide) {
        find_inputs(t, v, 0);
        multiply_wide_tile(p, t, v);
        return vec_splat(0);
    }
    return v.form == PGMB_DOT ? sum_lanes(p, t, v) : keep_lanes(p, t, v);
}

/* Covers the band with the tallest tiles that the registers hold, and its end with shorter ones. */
PGMB_INLINE vec multiply_columns(const band *b, variant v)
{
    tile t;
    t.band = b;
    t.strips = b->strips;
    t.mask = v.is_masked ? vec_first(b->product.lanes % WIDTH) : vec_whole();
    vec peak = vec_splat(0);
#pragma GCC unroll 4
    for (int strips = PGMB_TILE_ROWS; strips > 0; strips /= 2) {
        v.strips = strips;
        if (strips * v.columns * (v.is_wide ? PGMB_WIDE_DOUBLES : 1) > MOST_SUMS)
            continue;
        const pgmb_offset *end = b->strips + b->n_strips - b->n_strips % (size_t)strips;
        for (; t.strips != end; t.strips += strips)
            peak = vec_max(peak, multiply_tile(&b->product, &t, v));
    }
    return peak;
}

/* The next three turn what a band says into constants. */
PGMB_INLINE vec with_columns(const band *b, variant v)
{
    v.columns = v.is_wide ? WIDE_TILE_COLUMNS : PGMB_TILE_COLUMNS;
    if (b->columns == v.columns)
        return multiply_columns(b, v);
    v.columns--;
    if (v.columns == 1 || b->columns == v.columns)
        return multiply_columns(b, v);
    v.columns--;
    if (b->columns == v.columns)
        return multiply_columns(b, v);
    v.columns--;
    return multiply_columns(b, v);
}

PGMB_INLINE vec with_semiring(const band *b, variant v)
{
    if (v.is_wide || b->product.numbers == PGMB_DOUBLES)
        return with_columns(b, v);
    v.maximise = true;
    return with_columns(b, v);
}

PGMB_INLINE vec with_form(const band *b, variant v)
{
    v.form = PGMB_BROADCAST;
    if (b->product.form == v.form)
        return with_semiring(b, v);
    v.form = PGMB_LANEWISE;
    if (b->product.form == v.form)
        return with_semiring(b, v);
    v.form = PGMB_DOT;
    return with_semiring(b, v);
}

/* These are functions of their own, with no more loops around their tiles, or the compiler would
 * run out of registers. */
typedef vec band_kernel(const band *b);

static vec whole_strips(const band *b)
{
    return with_form(b, (variant){.is_masked = false});
}

static vec masked_strips(const band *b)
{
    return with_form(b, (variant){.is_masked = true});
}

static vec strips_at_own_lanes(const band *b)
{
    return with_semiring(b, (variant){.form = PGMB_LANEWISE, .has_own_lanes = true});
}

static vec wide_strips(const band *b)
{
    return with_form(b, (variant){.is_wide = true});
}

static inline size_t offset_of(const pgmb_product *p, int table, pgmb_group group, size_t index)
{
    return p->offsets[table][group][index].in[table];
}

static vec multiply_band(band *b, band_kernel *kernel)
{
    const pgmb_product *p = &b->product;
    size_t doubles = p->numbers == PGMB_WIDES ? PGMB_WIDE_DOUBLES : 1;
    size_t most_columns = p->numbers == PGMB_WIDES ? WIDE_TILE_COLUMNS : PGMB_TILE_COLUMNS;
    vec peak = vec_splat(0);
    for (size_t i = 0; i < p->count[PGMB_BATCHES]; i++) {
        b->x = p->x + doubles * offset_of(p, PGMB_X, PGMB_BATCHES, i);
        const double *y = p->y + doubles * offset_of(p, PGMB_Y, PGMB_BATCHES, i);
        double *z = p->z + doubles * offset_of(p, PGMB_Z, PGMB_BATCHES, i);
        for (size_t column = 0; column < p->count[PGMB_COLUMNS];) {
            size_t columns = PGMB_MIN(p->count[PGMB_COLUMNS] - column, most_columns);
            for (size_t c = 0; c < columns; c++, column++) {
                b->y[c] = y + doubles * offset_of(p, PGMB_Y, PGMB_COLUMNS, column);
                b->z[c] = z + doubles * offset_of(p, PGMB_Z, PGMB_COLUMNS, column);
            }
            b->columns = (int)columns;
            peak = vec_max(peak, kernel(b));
        }
    }
    return peak;
}

/* Some lanes of some rows. The last strip of a row ends with the area, so it may overlap the one
 * before. */
typedef struct area {
    size_t first_row;
    size_t end_row;
    size_t first_lane;
    size_t end_lane;
    size_t strip_lanes;
} area;

static inline size_t strips_in_band(const pgmb_product *p, size_t strip_lanes)
{
    size_t fitting = BAND_DOUBLES / (p->count[PGMB_TERMS] * strip_lanes);
    return PGMB_MIN(pgmb_round_up(fitting + 1, PGMB_TILE_ROWS), MOST_BAND_STRIPS);
}

/* Lists the strips for so many rows together, a lane at a time, and multiplies each full band. */
PGMB_INLINE vec multiply_area(band *b, area a, size_t rows_together, band_kernel *kernel)
{
    b->n_strips = strips_in_band(&b->product, a.strip_lanes);
    pgmb_offset *next = b->strips;
    const pgmb_offset *full = b->strips + b->n_strips;
    vec peak = vec_splat(0);
    for (size_t row = a.first_row; row < a.end_row; row += rows_together) {
        size_t in_x[PGMB_TILE_ROWS];
        size_t in_z[PGMB_TILE_ROWS];
#pragma GCC unroll 4
        for (size_t r = 0; r < rows_together; r++) {
            in_x[r] = offset_of(&b->product, PGMB_X, PGMB_ROWS, row + r);
            in_z[r] = offset_of(&b->product, PGMB_Z, PGMB_ROWS, row + r);
        }
        for (size_t start = a.first_lane; start < a.end_lane; start += a.strip_lanes) {
            size_t lane = PGMB_MIN(start, a.end_lane - a.strip_lanes);
#pragma GCC unroll 4
            for (size_t r = 0; r < rows_together; r++)
                *next++ = (pgmb_offset){{in_x[r] + lane, lane, in_z[r] + lane}};
            if (next == full) {
                peak = vec_max(peak, multiply_band(b, kernel));
                next = b->strips;
            }
        }
    }
    b->n_strips = (size_t)(next - b->strips);
    return b->n_strips > 0 ? vec_max(peak, multiply_band(b, kernel)) : peak;
}

static vec multiply_row_by_row(band *b, area a, band_kernel *kernel)
{
    return multiply_area(b, a, 1, kernel);
}

/* Strips share their vectors of y if they are at the same lanes, so a band takes many rows and only
 * a few cache lines of each. */
static vec multiply_lanewise(band *b, size_t n_lanes)
{
    size_t n_rows = b->product.count[PGMB_ROWS];
    size_t n_together = n_rows - n_rows % PGMB_TILE_ROWS;
    size_t lines = strips_in_band(&b->product, WIDTH) * WIDTH / PGMB_WIDEST_VECTOR / n_rows;
    size_t width = PGMB_MAX(lines, 1) * PGMB_WIDEST_VECTOR;
    vec peak = vec_splat(0);
    for (size_t lane = 0; n_together > 0 && lane < n_lanes; lane += width) {
        area together = {0, n_together, lane, PGMB_MIN(lane + width, n_lanes), WIDTH};
        peak = vec_max(peak, multiply_area(b, together, PGMB_TILE_ROWS, whole_strips));
    }
    area rest = {n_together, n_rows, 0, n_lanes, WIDTH};
    return vec_max(peak, multiply_row_by_row(b, rest, strips_at_own_lanes));
}

static vec multiply_vectors(band *b, size_t n_lanes)
{
    if (b->product.form == PGMB_LANEWISE)
        return multiply_lanewise(b, n_lanes);
    area all = {0, b->product.count[PGMB_ROWS], 0, n_lanes, WIDTH};
    return multiply_row_by_row(b, all, whole_strips);
}

static vec multiply_lanes(band *b)
{
    const pgmb_product *p = &b->product;
    area all = {0, p->count[PGMB_ROWS], 0, p->lanes, p->lanes};
    if (p->numbers == PGMB_WIDES)
        return multiply_row_by_row(b, all, wide_strips);
    if (p->lanes < WIDTH)
        return multiply_row_by_row(b, all, masked_strips);
    if (p->form == PGMB_DOT)
        return multiply_row_by_row(b, all, whole_strips);

    /* Writing some lanes twice does no harm, unless it adds to them twice. */
    size_t rest = p->lanes % WIDTH;
    if (rest == 0 || (!HAS_FAST_MASKS && !p->accumulate))
        return multiply_vectors(b, p->lanes);
    area last = {0, p->count[PGMB_ROWS], p->lanes - rest, p->lanes, rest};
    vec peak = multiply_vectors(b, p->lanes - rest);
    return vec_max(peak, multiply_row_by_row(b, last, masked_strips));
}

static void take_terms(band *b, const pgmb_product *p, size_t first, size_t count)
{
    const size_t bytes = pgmb_number_bytes(p->numbers);
    for (size_t i = 0; i < count; i++)
        b->terms[i] = (term){bytes * offset_of(p, PGMB_X, PGMB_TERMS, first + i),
                             bytes * offset_of(p, PGMB_Y, PGMB_TERMS, first + i)};
    b->end = b->terms + count;
    b->product.count[PGMB_TERMS] = count;
    b->product.accumulate = p->accumulate || first > 0;
    b->product.scale = first + count == p->count[PGMB_TERMS] ? p->scale : 1;
}

/* A y with lanes stays in the L1 cache only if the terms are taken a few at a time. */
static double multiply(const pgmb_product *p)
{
    size_t n_terms = p->count[PGMB_TERMS];
    size_t lanes = p->form == PGMB_DOT ? p->lanes : PGMB_WIDEST_VECTOR;
    size_t n_parts = p->form == PGMB_BROADCAST ? 1 : PGMB_MAX(n_terms * lanes / COLUMN_DOUBLES, 1);
    size_t at_a_time = pgmb_divide_up(n_terms, n_parts);
    band b;
    b.product = *p;
    vec peak = vec_splat(0);
    for (size_t first = 0; first < n_terms; first += at_a_time) {
        take_terms(&b, p, first, PGMB_MIN(at_a_time, n_terms - first));
        peak = multiply_lanes(&b);
    }
    return vec_largest(peak);
}
