/* A tile of a product of doubles: a few rows by a few columns, whose sums stay in registers. */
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
    bool is_wide;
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
