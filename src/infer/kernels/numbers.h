/* The kinds of number that a contraction can work in. */
#ifndef PGMB_INFER_KERNELS_NUMBERS_H
#define PGMB_INFER_KERNELS_NUMBERS_H

#include "base/array.h"
#include "base/parallel.h"
#include "infer/core/wide.h"

typedef enum pgmb_numbers {
    PGMB_DOUBLES,  /* (+, *) */
    PGMB_LOGS,     /* doubles under (max, +) */
    PGMB_WIDES,    /* pgmb_wide under (+, *) */
    PGMB_MAX_WIDES /* pgmb_wide under (max, *) */
} pgmb_numbers;

enum {
    PGMB_WIDE_DOUBLES = sizeof(pgmb_wide) / sizeof(double)
};

/* In the tables of a contraction, a wide zero has an exponent of -inf. */
static inline pgmb_wide pgmb_wide_for_table(pgmb_wide value)
{
    return value.mantissa == 0 ? (pgmb_wide){0, -INFINITY} : value;
}

static inline bool pgmb_are_wide(pgmb_numbers numbers)
{
    return numbers == PGMB_WIDES || numbers == PGMB_MAX_WIDES;
}

static inline size_t pgmb_number_bytes(pgmb_numbers numbers)
{
    return pgmb_are_wide(numbers) ? sizeof(pgmb_wide) : sizeof(double);
}

/* The semiring's addition. */
static inline double pgmb_combine(double a, double b, bool maximise)
{
    return maximise ? PGMB_MAX(a, b) : a + b;
}

/* The number that multiplying by changes nothing. */
const void *pgmb_number_one(pgmb_numbers numbers);

/* pgmb_parallel_for, in which an underflow on any thread raises FE_UNDERFLOW on the caller's. */
void pgmb_parallel_arithmetic(size_t count, size_t n_threads, pgmb_parallel_body *body,
                              void *context);

#endif
