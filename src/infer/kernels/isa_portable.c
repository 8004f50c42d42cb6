/* The kernels for any machine: the compiler's vectors of 2 doubles, which are SSE2 or NEON. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum {
    WIDTH = 2,
    HAS_FAST_MASKS = 0,
    MOST_SUMS = 8 /* in a tile */
};

typedef double vec __attribute__((vector_size(WIDTH * sizeof(double))));
typedef int64_t vec_bits __attribute__((vector_size(WIDTH * sizeof(double))));
typedef uint64_t vec_words __attribute__((vector_size(sizeof(vec))));
typedef size_t vec_mask; /* how many lanes, from the first */

static inline vec_mask vec_first(size_t count)
{
    return count;
}

static inline vec_mask vec_whole(void)
{
    return WIDTH;
}

static inline vec vec_splat(double value)
{
    return (vec){value, value};
}

static inline vec vec_load(const double *source, vec_mask mask)
{
    return (vec){source[0], mask == WIDTH ? source[1] : 0};
}

static inline void vec_store(double *target, vec_mask mask, vec value)
{
    if (mask == WIDTH)
        memcpy(target, &value, sizeof value);
    else
        target[0] = value[0];
}

static inline vec vec_multiply_add(vec a, vec b, vec addend)
{
    return a * b + addend;
}

static inline vec vec_accumulate(vec sum, vec a, vec b)
{
    return sum + a * b;
}

static inline vec vec_max(vec a, vec b)
{
    vec_bits greater = (vec_bits)(a > b);
    return (vec)(((vec_bits)a & greater) | ((vec_bits)b & ~greater));
}

/* The even lanes of a and b, in turn. */
static inline vec vec_evens(vec a, vec b)
{
    return (vec){a[0], b[0]};
}

static inline vec vec_odds(vec a, vec b)
{
    return (vec){a[1], b[1]};
}

static inline double vec_total(vec lanes)
{
    return lanes[0] + lanes[1];
}

static inline double vec_largest(vec lanes)
{
    return lanes[0] > lanes[1] ? lanes[0] : lanes[1];
}

static inline vec vec_pick(vec kept, const double *source, size_t span, const int8_t *picks)
{
    (void)span;
    return (vec){picks[0] < 0 ? kept[0] : source[picks[0] / 2],
                 picks[2] < 0 ? kept[1] : source[picks[2] / 2]};
}

static inline vec_words vec_count_bits(vec_words words)
{
    return (vec_words){(uint64_t)__builtin_popcountll(words[0]),
                       (uint64_t)__builtin_popcountll(words[1])};
}

static inline uint64_t vec_total_words(vec_words words)
{
    return words[0] + words[1];
}

#include "infer/kernels/kernels.inc"

#include "infer/kernels/elementary.inc"

const pgmb_isa pgmb_isa_portable = {"portable", WIDTH,   MOST_SUMS, multiply,
                                    gather,     measure, exp_row,   log_row};
