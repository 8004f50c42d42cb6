/* A tile of a product of wide numbers. One pass over the terms finds each sum's largest exponent,
 * and a second adds the mantissas, scaled to that. A zero has an exponent of -inf, so it is never
 * the largest. */
enum {
    WIDE_TILE_COLUMNS = 2,
    /* A term further below the largest is taken to be this far below. That changes no digit of the
     * sum, and keeps clear of denormals. */
    NEGLIGIBLE_BITS = 200
};

/* The lanes are in another order than in memory, but in the same one for every table. */
typedef struct wide_vec {
    vec mantissa;
    vec exponent;
} wide_vec;

typedef struct wide_sums {
    wide_vec of[PGMB_TILE_ROWS][WIDE_TILE_COLUMNS];
} wide_sums;

/* The lanes from `first` to `end`, `count` at a time. */
typedef struct lane_range {
    size_t first;
    size_t end;
    size_t count;
} lane_range;

#ifndef HAS_VEC_SCALE
/* value * 2^power, for a whole power that a normal double can hold. */
PGMB_INLINE vec vec_scale(vec value, vec power)
{
    const vec biased_unit = vec_splat(0x1p52 + PGMB_EXPONENT_BIAS); /* its lowest bit is worth 1 */
    return value * (vec)((vec_words)(power + biased_unit) << PGMB_FRACTION_BITS);
}
#endif

PGMB_INLINE wide_vec load_wides(const double *source, size_t count)
{
    size_t doubles = PGMB_WIDE_DOUBLES * count;
    vec low = vec_load(source, vec_first(PGMB_MIN(doubles, WIDTH)));
    vec high =
        doubles > WIDTH ? vec_load(source + WIDTH, vec_first(doubles - WIDTH)) : vec_splat(0);
    return (wide_vec){vec_evens(low, high), vec_odds(low, high)};
}

PGMB_INLINE void store_wides(double *target, size_t count, wide_vec w)
{
    size_t doubles = PGMB_WIDE_DOUBLES * count;
    vec_store(target, vec_first(PGMB_MIN(doubles, WIDTH)), vec_evens(w.mantissa, w.exponent));
    if (doubles > WIDTH)
        vec_store(target + WIDTH, vec_first(doubles - WIDTH), vec_odds(w.mantissa, w.exponent));
}

/* The mantissa that the number would have with the exponent `top`, which is no lower than its own.
 * If both are -inf, their difference is NaN, and vec_max gives its second operand. */
PGMB_INLINE vec mantissa_under(wide_vec w, vec top)
{
    return vec_scale(w.mantissa, vec_max(w.exponent - top, vec_splat(-NEGLIGIBLE_BITS)));
}

/* Brings the mantissas back between 0.5 and 1. */
PGMB_INLINE wide_vec normalise(wide_vec w)
{
    const vec unit = vec_splat(0x1p52); /* its lowest bit is worth 1 */
    vec_words biased = (vec_words)w.mantissa >> PGMB_FRACTION_BITS;
    vec power = (vec)(biased | (vec_words)unit) - (unit + vec_splat(PGMB_EXPONENT_BIAS - 1));
    return (wide_vec){vec_scale(w.mantissa, -power), w.exponent + power};
}

/* Takes one term into each sum: its exponent in the first pass, and its mantissa in the second. */
PGMB_INLINE void take_term(const tile *t, variant v, term at, lane_range lanes, bool is_first_pass,
                           wide_sums *sums)
{
    wide_vec y[WIDE_TILE_COLUMNS];
#pragma GCC unroll 4
    for (int c = 0; c < v.columns; c++) {
        const double *entry = bytes_after(t->y[c], at.in_y);
        y[c] = v.form == PGMB_BROADCAST
                   ? (wide_vec){vec_splat(entry[0]), vec_splat(entry[1])}
                   : load_wides(entry + PGMB_WIDE_DOUBLES * lanes.first, lanes.count);
    }
#pragma GCC unroll 4
    for (int r = 0; r < v.strips; r++) {
        wide_vec x = load_wides(bytes_after(t->x[r], at.in_x) + PGMB_WIDE_DOUBLES * lanes.first,
                                lanes.count);
#pragma GCC unroll 4
        for (int c = 0; c < v.columns; c++) {
            wide_vec *sum = &sums->of[r][c];
            wide_vec part = {x.mantissa, x.exponent + y[c].exponent};
            if (is_first_pass)
                sum->exponent = vec_max(sum->exponent, part.exponent);
            else
                sum->mantissa = vec_multiply_add(mantissa_under(part, sum->exponent), y[c].mantissa,
                                                 sum->mantissa);
        }
    }
}

PGMB_INLINE void pass_over_terms(const tile *t, variant v, lane_range lanes, bool is_first_pass,
                                 wide_sums *sums)
{
    do {
        const term *next = t->band->terms;
        do
            take_term(t, v, *next, lanes, is_first_pass, sums);
        while (++next != t->band->end);
        lanes.first += WIDTH;
    } while (v.form == PGMB_DOT && lanes.first < lanes.end);
}

PGMB_INLINE wide_vec add_wides(wide_vec a, wide_vec b)
{
    vec top = vec_max(a.exponent, b.exponent);
    return (wide_vec){mantissa_under(a, top) + mantissa_under(b, top), top};
}

/* The sum of the lanes, in the first. Idle lanes hold zeros whose exponent is 0. */
PGMB_INLINE wide_vec total_of(wide_vec w)
{
    w.exponent += (vec)((vec_words)(w.mantissa == vec_splat(0)) & (vec_words)vec_splat(-INFINITY));
    vec top = vec_splat(vec_largest(w.exponent));
    return (wide_vec){vec_splat(vec_total(mantissa_under(w, top))), top};
}

PGMB_INLINE void run_wide_lanes(const pgmb_product *p, const tile *t, variant v, lane_range lanes)
{
    wide_sums sums;
#pragma GCC unroll 4
    for (int r = 0; r < v.strips; r++) {
#pragma GCC unroll 4
        for (int c = 0; c < v.columns; c++)
            sums.of[r][c] = (wide_vec){vec_splat(0), vec_splat(-INFINITY)};
    }
    pass_over_terms(t, v, lanes, true, &sums);
    pass_over_terms(t, v, lanes, false, &sums);

    bool is_dot = v.form == PGMB_DOT;
    bool accumulates = p->accumulate || (is_dot && lanes.first > 0);
    size_t count = is_dot ? 1 : lanes.count;
#pragma GCC unroll 4
    for (int r = 0; r < v.strips; r++) {
#pragma GCC unroll 4
        for (int c = 0; c < v.columns; c++) {
            double *z = t->band->z[c] +
                        PGMB_WIDE_DOUBLES * (t->strips[r].in[PGMB_Z] + (is_dot ? 0 : lanes.first));
            wide_vec sum = is_dot ? total_of(sums.of[r][c]) : sums.of[r][c];
            if (accumulates)
                sum = add_wides(sum, load_wides(z, count));
            store_wides(z, count, normalise(sum));
        }
    }
}

PGMB_INLINE void multiply_wide_tile(const pgmb_product *p, const tile *t, variant v)
{
    size_t whole = p->lanes / WIDTH * WIDTH;
    size_t step = v.form == PGMB_DOT ? whole : WIDTH;
    for (size_t lane = 0; lane < whole; lane += step)
        run_wide_lanes(p, t, v, (lane_range){lane, lane + step, WIDTH});
    if (whole < p->lanes)
        run_wide_lanes(p, t, v, (lane_range){whole, p->lanes, p->lanes - whole});
}
