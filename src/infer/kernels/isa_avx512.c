/* The kernels for AVX-512 (F, DQ and BW): 32 registers of 8 doubles. */
#include <immintrin.h>
#include <stdint.h>

enum {
    WIDTH = 8,
    HAS_FAST_MASKS = 1,
    MOST_SUMS = 16 /* in a tile */
};

typedef __m512d vec;
typedef uint64_t vec_words __attribute__((vector_size(sizeof(vec))));
typedef __mmask8 vec_mask;

static inline vec_mask vec_first(size_t count)
{
    return (vec_mask)((1U << count) - 1);
}

static inline vec_mask vec_whole(void)
{
    return vec_first(WIDTH);
}

static inline vec vec_splat(double value)
{
    return _mm512_set1_pd(value);
}

static inline vec vec_load(const double *source, vec_mask mask)
{
    return _mm512_maskz_loadu_pd(mask, source);
}

static inline void vec_store(double *target, vec_mask mask, vec value)
{
    _mm512_mask_storeu_pd(target, mask, value);
}

static inline vec vec_multiply_add(vec a, vec b, vec addend)
{
    return _mm512_fmadd_pd(a, b, addend);
}

/* sum + a * b. Left to itself, gcc moves the sums between registers, and then spills them. */
static inline vec vec_accumulate(vec sum, vec a, vec b)
{
    __asm__("vfmadd231pd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
}

static inline vec vec_max(vec a, vec b)
{
    return _mm512_max_pd(a, b);
}

/* The even lanes of a and b, in turn. */
static inline vec vec_evens(vec a, vec b)
{
    return _mm512_unpacklo_pd(a, b);
}

static inline vec vec_odds(vec a, vec b)
{
    return _mm512_unpackhi_pd(a, b);
}

#define HAS_VEC_SCALE
static inline vec vec_scale(vec value, vec power)
{
    return _mm512_scalef_pd(value, power);
}

static inline double vec_total(vec lanes)
{
    return _mm512_reduce_add_pd(lanes);
}

static inline double vec_largest(vec lanes)
{
    return _mm512_reduce_max_pd(lanes);
}

static inline vec vec_pick(vec kept, const double *source, size_t span, const int8_t *picks)
{
    __m512i halves = _mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)picks));
    __m512 moved =
        _mm512_permutexvar_ps(halves, _mm512_castpd_ps(vec_load(source, vec_first(span))));
    return _mm512_mask_blend_pd(_mm512_movepi64_mask(halves), _mm512_castps_pd(moved), kept);
}

/* Looks up each half byte, and adds up the bytes of each word. */
static inline vec_words vec_count_bits(vec_words words)
{
    const __m512i counts =
        _mm512_broadcast_i32x4(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    const __m512i half = _mm512_set1_epi8(0x0f);
    __m512i low = _mm512_shuffle_epi8(counts, (__m512i)words & half);
    __m512i high = _mm512_shuffle_epi8(counts, (__m512i)(words >> 4) & half);
    return (vec_words)_mm512_sad_epu8(low + high, _mm512_setzero_si512());
}

static inline uint64_t vec_total_words(vec_words words)
{
    return (uint64_t)_mm512_reduce_add_epi64((__m512i)words);
}

#include "infer/kernels/kernels.inc"

#include "infer/kernels/elementary.inc"

const pgmb_isa pgmb_isa_avx512 = {"avx512", WIDTH,   MOST_SUMS, multiply,
                                  gather,   measure, exp_row,   log_row};
