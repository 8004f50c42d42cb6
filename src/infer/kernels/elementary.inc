/* Exponentials and logarithms of rows, in place, built after kernels.inc. Each is within three
 * units in the last place. */
#include "infer/core/wide.h"

/* ln 2 in two parts; the first has few enough bits that its multiples are exact. */
#define LN2_HIGH 0x1.62e42feep-1
#define LN2_LOW 0x1.a39ef35793c76p-33

PGMB_INLINE vec polynomial(vec x, const double *coefficients, int count)
{
    vec value = vec_splat(coefficients[count - 1]);
    _Pragma("GCC unroll 16") for (int i = count - 2; i >= 0; i--) value =
        vec_multiply_add(value, x, vec_splat(coefficients[i]));
    return value;
}

/* 2^n * exp(r), with |r| at most ln 2 / 2, where Taylor's series is short. */
PGMB_INLINE vec vec_exp(vec x)
{
    static const double series[] = {1,
                                    1,
                                    1. / 2,
                                    1. / 6,
                                    1. / 24,
                                    1. / 120,
                                    1. / 720,
                                    1. / 5040,
                                    1. / 40320,
                                    1. / 362880,
                                    1. / 3628800,
                                    1. / 39916800,
                                    1. / 479001600,
                                    1. / 6227020800};
    const vec least = vec_splat(-700);
    const vec rounder = vec_splat(0x1.8p52); /* adding it leaves an integer in the lowest bits */
    vec clamped = vec_max(x, least);
    vec rounded = vec_multiply_add(clamped, vec_splat(M_LOG2E), rounder);
    vec n = rounded - rounder;
    vec r = vec_multiply_add(n, vec_splat(-LN2_HIGH), clamped);
    r = vec_multiply_add(n, vec_splat(-LN2_LOW), r);
    vec_words bits = (vec_words)polynomial(r, series, PGMB_COUNT(series));
    return (vec)((bits + ((vec_words)rounded << PGMB_FRACTION_BITS)) & (vec_words)(x >= least));
}

/* x is 2^n * m, with m within a factor of sqrt 2 of 1, and log m is 2 atanh((m - 1) / (m + 1)). */
PGMB_INLINE vec vec_log(vec x)
{
    static const double series[] = {2,       2. / 3,  2. / 5,  2. / 7,  2. / 9, 2. / 11,
                                    2. / 13, 2. / 15, 2. / 17, 2. / 19, 2. / 21};
    const vec one = vec_splat(1);
    const vec unit = vec_splat(0x1p52); /* its lowest bit is worth 1 */
    vec_words offset = (vec_words)one - (vec_words)vec_splat(M_SQRT1_2);
    vec_words exponent = ((vec_words)x + offset) >> PGMB_FRACTION_BITS;
    vec n = (vec)(exponent | (vec_words)unit) - (unit + vec_splat(PGMB_EXPONENT_BIAS));
    vec m = (vec)((vec_words)x - (exponent << PGMB_FRACTION_BITS) + (vec_words)one);
    vec s = (m - one) / (m + one);
    vec low =
        vec_multiply_add(s, polynomial(s * s, series, PGMB_COUNT(series)), n * vec_splat(LN2_LOW));
    vec of_zero = (vec)((vec_words)(x == vec_splat(0)) & (vec_words)vec_splat(-INFINITY));
    return vec_multiply_add(n, vec_splat(LN2_HIGH), low) + of_zero;
}

PGMB_INLINE void map_row(double *values, size_t count, bool is_exp)
{
    size_t i = 0;
    for (; i + WIDTH <= count; i += WIDTH) {
        vec x = vec_load(values + i, vec_whole());
        vec_store(values + i, vec_whole(), is_exp ? vec_exp(x) : vec_log(x));
    }
    for (; i < count; i++)
        values[i] = is_exp ? exp(values[i]) : log(values[i]);
}

static void exp_row(double *values, size_t count)
{
    map_row(values, count, true);
}

static void log_row(double *values, size_t count)
{
    map_row(values, count, false);
}
