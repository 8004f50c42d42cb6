/* The kernels for AVX2 with FMA: 16 registers of 4 doubles. */
#include <immintrin.h>
#include <stdint.h>

enum {
    WIDTH = 4,
    HAS_FAST_MASKS = 0,
    MOST_SUMS = 8 /* in a tile */
};

typedef __m256d vec;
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

static inline __m256i mask_bits(vec_mask mask)
{
    static const int64_t window[2 * WIDTH] = {-1, -1, -1, -1};
    return _mm256_loadu_si256((const __m256i *)(window + WIDTH - mask));
}

static inline vec vec_splat(double value)
{
    return _mm256_set1_pd(value);
}

static inline vec vec_load(const double *source, vec_mask mask)
{
    return mask == WIDTH ? _mm256_loadu_pd(source) : _mm256_maskload_pd(source, mask_bits(mask));
}

/* Not vmaskmovpd, whose stores are very slow on AMD. */
static inline void vec_store(double *target, vec_mask mask, vec value)
{
    if (mask == WIDTH) {
        _mm256_storeu_pd(target, value);
        return;
    }
    target[0] = value[0];
    if (mask > 1)
        target[1] = value[1];
    if (mask > 2)
        target[2] = value[2];
}

static inline vec vec_multiply_add(vec a, vec b, vec addend)
{
    return _mm256_fmadd_pd(a, b, addend);
}

/* sum + a * b. Left to itself, gcc moves the sums between registers, and then spills them. */
static inline vec vec_accumulate(vec sum, vec a, vec b)
{
    __asm__("vfmadd231pd %2, %1, %0" : "+x"(sum) : "x"(a), "x"(b));
    return sum;
}

static inline vec vec_max(vec a, vec b)
{
    return _mm256_max_pd(a, b);
}

/* The even lanes of a and b, in turn. */
static inline vec vec_evens(vec a, vec b)
{
    return _mm256_unpacklo_pd(a, b);
}

static inline vec vec_odds(vec a, vec b)
{
    return _mm256_unpackhi_pd(a, b);
}

static inline double vec_total(vec lanes)
{
    __m128d pair = _mm256_castpd256_pd128(lanes) + _mm256_extractf128_pd(lanes, 1);
    return pair[0] + pair[1];
}

static inline double vec_largest(vec lanes)
{
    __m128d pair = _mm_max_pd(_mm256_castpd256_pd128(lanes), _mm256_extractf128_pd(lanes, 1));
    return pair[0] > pair[1] ? pair[0] : pair[1];
}

static inline vec vec_pick(vec kept, const double *source, size_t span, const int8_t *picks)
{
    __m256i halves = _mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)picks));
    __m256 loaded = _mm256_castpd_ps(_mm256_maskload_pd(source, mask_bits(span)));
    vec moved = _mm256_castps_pd(_mm256_permutevar8x32_ps(loaded, halves));
    return _mm256_blendv_pd(moved, kept, _mm256_castsi256_pd(halves));
}

/* Looks up each half byte, and adds up the bytes of each word. */
static inline vec_words vec_count_bits(vec_words words)
{
    const __m256i counts =
        _mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
    const __m256i half = _mm256_set1_epi8(0x0f);
    __m256i low = _mm256_shuffle_epi8(counts, (__m256i)words & half);
    __m256i high = _mm256_shuffle_epi8(counts, (__m256i)(words >> 4) & half);
    return (vec_words)_mm256_sad_epu8(low + high, _mm256_setzero_si256());
}

static inline uint64_t vec_total_words(vec_words words)
{
    return words[0] + words[1] + words[2] + words[3];
}

#include "infer/kernels/kernels.inc"

#include "infer/kernels/elementary.inc"

const pgmb_isa pgmb_isa_avx2 = {"avx2", WIDTH,   MOST_SUMS, multiply,
                                gather, measure, exp_row,   log_row};
