/* Non-negative numbers with the precision of a double and an exponent that cannot overflow. */
#ifndef PGMB_INFER_CORE_WIDE_H
#define PGMB_INFER_CORE_WIDE_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* mantissa * 2^exponent: the mantissa is in [0.5, 1) and the exponent whole, or both are zero. */
typedef struct pgmb_wide {
    double mantissa;
    double exponent;
} pgmb_wide;

enum {
    PGMB_FRACTION_BITS = DBL_MANT_DIG - 1,
    PGMB_EXPONENT_BIAS = DBL_MAX_EXP - 1
};

/* 2^power, for a power that a normal double can hold. */
static inline double pgmb_power_of_two(int power)
{
    uint64_t bits = (uint64_t)(power + PGMB_EXPONENT_BIAS) << PGMB_FRACTION_BITS;
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* The least p with value < 2^p, for a normal value; a very low p for a denormal or zero. */
static inline int pgmb_power_above(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return (int)((bits << 1) >> (PGMB_FRACTION_BITS + 1)) - PGMB_EXPONENT_BIAS + 1;
}

/* value * 2^exponent */
static inline pgmb_wide pgmb_wide_of(double value, double exponent)
{
    if (value == 0)
        return (pgmb_wide){0, 0};
    int power = pgmb_power_above(value);
    if (power > DBL_MIN_EXP && power < DBL_MAX_EXP - 1)
        return (pgmb_wide){value * pgmb_power_of_two(-power), exponent + power};
    double mantissa = frexp(value, &power);
    return (pgmb_wide){mantissa, exponent + power};
}

static inline pgmb_wide pgmb_wide_exp(double log_value)
{
    const double ln2_remainder = 2.3190468138462996e-17; /* ln 2 - M_LN2 */
    if (log_value == -INFINITY)
        return (pgmb_wide){0, 0};
    double exponent = fmax(nearbyint(log_value * M_LOG2E), -DBL_MAX);
    if (fabs(exponent) > 1 / DBL_EPSILON)
        return (pgmb_wide){0.5, exponent};
    return pgmb_wide_of(exp(fma(-exponent, M_LN2, log_value) - exponent * ln2_remainder), exponent);
}

static inline double pgmb_wide_log(pgmb_wide x)
{
    if (x.mantissa == 0)
        return -INFINITY;
    if (fabs(x.exponent) < PGMB_EXPONENT_BIAS - 1)
        return log(x.mantissa * pgmb_power_of_two((int)x.exponent));
    return log(x.mantissa) + x.exponent * M_LN2;
}

/* The nearest double, which may be zero or infinite. */
static inline double pgmb_wide_value(pgmb_wide x)
{
    if (fabs(x.exponent) < PGMB_EXPONENT_BIAS - 1)
        return x.mantissa * pgmb_power_of_two((int)x.exponent);
    if (x.mantissa == 0 || x.exponent < DBL_MIN_EXP - DBL_MANT_DIG - 2)
        return 0;
    return x.exponent > DBL_MAX_EXP + 1 ? INFINITY : ldexp(x.mantissa, (int)x.exponent);
}

static inline pgmb_wide pgmb_wide_multiply(pgmb_wide a, pgmb_wide b)
{
    return pgmb_wide_of(a.mantissa * b.mantissa, a.exponent + b.exponent);
}

/* b is not zero. */
static inline pgmb_wide pgmb_wide_divide(pgmb_wide a, pgmb_wide b)
{
    return pgmb_wide_of(a.mantissa / b.mantissa, a.exponent - b.exponent);
}

/* a / b as a double. */
static inline double pgmb_wide_ratio(pgmb_wide a, pgmb_wide b)
{
    return pgmb_wide_value((pgmb_wide){a.mantissa / b.mantissa, a.exponent - b.exponent});
}

static inline bool pgmb_wide_less(pgmb_wide a, pgmb_wide b)
{
    if (a.mantissa == 0 || b.mantissa == 0 || a.exponent == b.exponent)
        return a.mantissa < b.mantissa;
    return a.exponent < b.exponent;
}

static inline pgmb_wide pgmb_wide_add(pgmb_wide a, pgmb_wide b)
{
    if (a.mantissa == 0)
        return b;
    if (b.mantissa == 0)
        return a;
    pgmb_wide large = a.exponent < b.exponent ? b : a;
    pgmb_wide small = a.exponent < b.exponent ? a : b;
    double gap = small.exponent - large.exponent;
    if (!(gap >= -DBL_MANT_DIG))
        return large;
    return pgmb_wide_of(large.mantissa + small.mantissa * pgmb_power_of_two((int)gap),
                        large.exponent);
}

/* The semiring's addition. */
static inline pgmb_wide pgmb_wide_combine(pgmb_wide a, pgmb_wide b, bool maximise)
{
    if (maximise)
        return pgmb_wide_less(a, b) ? b : a;
    return pgmb_wide_add(a, b);
}

#endif
