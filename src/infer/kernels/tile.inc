/* A tile of a product of doubles: a few strips by a few columns, whose sums stay in registers. A
 * *strip* is one vector of one row, or the whole row where the lanes are summed. */
enum {
    MOST_BAND_STRIPS = 64
};

/* In bytes, which saves an instruction for each. */
typedef struct term {
    size_t in_x;
    size_t in_y;
} term;

/* Strips whose part of x stays in the L1 cache while they meet all of the columns. */
typedef struct band {
    pgmb_product product;
    const term *end;
    term terms[PGMB_LONGEST_BLOCK];
    size_t n_strips;
    pgmb_offset strips[MOST_BAND_STRIPS]; /* in y, only the lane */

    /* The batch and the columns that they are meeting. */
    int columns;
    const double *x;
    const double *y[PGMB_TILE_COLUMNS];
    double *z[PGMB_TILE_COLUMNS];
} band;

/* What is known of a tile when its code is compiled. */
typedef struct variant {
    int strips;
    int columns;
    pgmb_form form;
    bool maximise;
    bool is_wide;
    bool is_masked;     /* the strips are shorter than a vector */
    bool has_own_lanes; /* they do not all meet the same lanes of y */
} variant;

typedef struct tile {
    const band *band;
    const pgmb_offset *strips;
    vec_mask mask;
    const double *x[PGMB_TILE_ROWS];
    const double *y[PGMB_TILE_COLUMNS];
    vec sums[PGMB_TILE_ROWS][PGMB_TILE_COLUMNS];
} tile;

/* Makes the compiler read addresses from the band again. Otherwise it keeps those of all the sums
 * in registers, and leaves too few for the loop over the terms. */
PGMB_INLINE void forget_addresses(void)
{
    __asm__ volatile("" ::: "memory");
}

/* Keeps the compiler from taking an address apart, and adding the parts again for each term. */
PGMB_INLINE const double *opaque(const double *address)
{
    __asm__("" : "+r"(address));
    return address;
}

PGMB_INLINE const double *bytes_after(const double *address, size_t bytes)
{
    return (const double *)((const char *)address + bytes);
}

/* Points the tile at its strips and columns, so many lanes on. */
PGMB_INLINE void find_inputs(tile *t, variant v, size_t lane)
{
    const size_t doubles = v.is_wide ? PGMB_WIDE_DOUBLES : 1;
    bool shares_lanes = v.form == PGMB_LANEWISE && !v.has_own_lanes;
#pragma GCC unroll 4
    for (int s = 0; s < v.strips; s++)
        t->x[s] = opaque(t->band->x + doubles * t->strips[s].in[PGMB_X] + lane);
#pragma GCC unroll 4
    for (int c = 0; c < v.columns; c++)
        t->y[c] = opaque(t->band->y[c] + (shares_lanes ? t->strips->in[PGMB_Y] : lane));
}

PGMB_INLINE void set_sums(tile *t, variant v, vec value)
{
#pragma GCC unroll 4
    for (int s = 0; s < v.strips; s++) {
#pragma GCC unroll 4
        for (int c = 0; c < v.columns; c++)
            t->sums[s][c] = value;
    }
}

PGMB_INLINE void load_sums(tile *t, variant v)
{
#pragma GCC unroll 4
    for (int s = 0; s < v.strips; s++) {
#pragma GCC unroll 4
        for (int c = 0; c < v.columns; c++)
            t->sums[s][c] = vec_load(t->band->z[c] + t->strips[s].in[PGMB_Z], t->mask);
    }
}

PGMB_INLINE void add_products(tile *t, variant v, int strip, const double *source, const vec *y)
{
    vec x = vec_load(source, t->mask);
#pragma GCC unroll 4
    for (int c = 0; c < v.columns; c++) {
        vec *sum = &t->sums[strip][c];
        *sum = v.maximise ? vec_max(*sum, x + y[c]) : vec_accumulate(*sum, x, y[c]);
    }
}

/* The columns of each term lie side by side in the panel of y. */
PGMB_INLINE void add_broadcast_terms(const pgmb_product *p, tile *t, variant v)
{
    const term *next = t->band->terms;
    const double *scalars = t->band->y[0];
    do {
        vec y[PGMB_TILE_COLUMNS];
#pragma GCC unroll 4
        for (int c = 0; c < v.columns; c++)
            y[c] = vec_splat(scalars[c]);
#pragma GCC unroll 4
        for (int s = 0; s < v.strips; s++)
            add_products(t, v, s, bytes_after(t->x[s], next->in_x), y);
        scalars += v.columns == PGMB_TILE_COLUMNS ? PGMB_TILE_COLUMNS : p->term_pitch;
    } while (++next != t->band->end);
    forget_addresses();
}

PGMB_INLINE void add_term(tile *t, variant v, term at, size_t lane)
{
    vec y[PGMB_TILE_COLUMNS];
#pragma GCC unroll 4
    for (int s = 0; s < v.strips; s++) {
        size_t in_y = v.has_own_lanes ? t->strips[s].in[PGMB_Y] : lane;
#pragma GCC unroll 4
        for (int c = 0; c < v.columns; c++) {
            if (s == 0 || v.has_own_lanes)
                y[c] = vec_load(bytes_after(t->y[c], at.in_y) + in_y, t->mask);
        }
        add_products(t, v, s, bytes_after(t->x[s], at.in_x) + lane, y);
    }
}

/* Adds one vector of each term, or two that lie side by side. */
PGMB_INLINE void add_terms(tile *t, variant v, int vectors)
{
    const term *next = t->band->terms;
    do {
        add_term(t, v, *next, 0);
        if (vectors == 2)
            add_term(t, v, *next, WIDTH);
    } while (++next != t->band->end);
    forget_addresses();
}

/* Lanes outside the mask hold the seed or zero, which cannot exceed a real entry. */
PGMB_INLINE vec store_sums(const pgmb_product *p, tile *t, variant v)
{
    vec scale = vec_splat(p->scale);
    vec peak = vec_splat(0);
    double *z[PGMB_TILE_COLUMNS];
#pragma GCC unroll 4
    for (int c = 0; c < v.columns; c++)
        z[c] = t->band->z[c];
#pragma GCC unroll 4
    for (int s = 0; s < v.strips; s++) {
        size_t in_z = t->strips[s].in[PGMB_Z];
#pragma GCC unroll 4
        for (int c = 0; c < v.columns; c++) {
            vec entry = t->sums[s][c];
            if (!v.maximise)
                entry *= scale;
            vec_store(z[c] + in_z, t->mask, entry);
            if (!v.maximise)
                peak = s + c == 0 ? entry : vec_max(peak, entry);
        }
    }
    return peak;
}

PGMB_INLINE vec keep_lanes(const pgmb_product *p, tile *t, variant v)
{
    if (__builtin_expect(p->accumulate, false))
        load_sums(t, v);
    else
        set_sums(t, v, vec_splat(p->seed));
    find_inputs(t, v, 0);
    if (v.form == PGMB_BROADCAST)
        add_broadcast_terms(p, t, v);
    else
        add_terms(t, v, 1);
    return store_sums(p, t, v);
}

/* Takes the lanes from `first` to `end` out of the sums. */
PGMB_INLINE void void_lanes(tile *t, variant v, size_t first, size_t end)
{
    static const double NUMBERS[PGMB_WIDEST_VECTOR] = {0, 1, 2, 3, 4, 5, 6, 7};
    vec lanes = vec_load(NUMBERS, vec_whole());
    vec_words is_void =
        (vec_words)((lanes >= vec_splat((double)first)) & (lanes < vec_splat((double)end)));
    vec_words nothing = is_void & (vec_words)vec_splat(v.maximise ? -INFINITY : 0);
#pragma GCC unroll 4
    for (int s = 0; s < v.strips; s++) {
#pragma GCC unroll 4
        for (int c = 0; c < v.columns; c++)
            t->sums[s][c] = (vec)(((vec_words)t->sums[s][c] & ~is_void) | nothing);
    }
}

PGMB_INLINE vec store_totals(const pgmb_product *p, tile *t, variant v)
{
    double scale = p->scale;
    double seed = p->seed;
    bool accumulate = p->accumulate;
    double peak = 0;
#pragma GCC unroll 4
    for (int s = 0; s < v.strips; s++) {
        size_t in_z = t->strips[s].in[PGMB_Z];
#pragma GCC unroll 4
        for (int c = 0; c < v.columns; c++) {
            double *z = t->band->z[c] + in_z;
            double start = accumulate ? *z : seed;
            double total = v.maximise ? vec_largest(t->sums[s][c]) : vec_total(t->sums[s][c]);
            *z = v.maximise ? PGMB_MAX(start, total) : (start + total) * scale;
            peak = PGMB_MAX(peak, *z);
        }
    }
    return vec_splat(peak);
}

/* A last vector that ends with the run goes first, and loses the lanes that the others have. */
PGMB_INLINE vec sum_lanes(const pgmb_product *p, tile *t, variant v)
{
    set_sums(t, v, vec_splat(v.maximise ? -INFINITY : 0));
    if (v.is_masked) {
        find_inputs(t, v, 0);
        add_terms(t, v, 1);
        void_lanes(t, v, p->lanes, WIDTH);
        return store_totals(p, t, v);
    }
    if (p->lanes % WIDTH > 0) {
        find_inputs(t, v, p->lanes - WIDTH);
        add_terms(t, v, 1);
        void_lanes(t, v, 0, WIDTH - p->lanes % WIDTH);
    }
    size_t lane = 0;
    for (; lane + 2 * WIDTH <= p->lanes; lane += 2 * WIDTH) {
        find_inputs(t, v, lane);
        add_terms(t, v, 2);
    }
    if (lane + WIDTH <= p->lanes) {
        find_inputs(t, v, lane);
        add_terms(t, v, 1);
    }
    return store_totals(p, t, v);
}
