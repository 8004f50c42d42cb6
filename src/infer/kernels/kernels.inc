/* The inner loops, written once. The file that includes this one defines the vector type `vec`,
 * its operations, WIDTH, MOST_SUMS and HAS_FAST_MASKS, and exports the static functions at the end.
 */
#include "base/array.h"
#include "base/inline.h"
#include "infer/kernels/isa.h"

#include <math.h>
#include <string.h>

#include "infer/kernels/tile.inc"

#include "infer/kernels/wide_tile.inc"

#include "infer/kernels/product.inc"

static void gather(const pgmb_gather *pattern, const double *source, const pgmb_offset *offsets,
                   size_t count, double *target)
{
    const pgmb_gather g = *pattern;
    for (size_t i = 0; i < count; i++, target += g.pitch) {
        const double *run = source + offsets[i].in[g.table];
        vec lanes = vec_splat(0);
        for (const pgmb_gather_piece *piece = g.pieces; piece < g.pieces + g.n_pieces; piece++) {
            lanes = vec_pick(lanes, run + piece->source, piece->span, piece->picks);
            vec_store(target + piece->target, vec_whole(), lanes);
        }
    }
}

PGMB_INLINE vec_words load_words(const uint64_t *source)
{
    vec_words words;
    memcpy(&words, source, sizeof words);
    return words;
}

static uint64_t measure(const pgmb_rotation *rotation)
{
    const pgmb_rotation r = *rotation;
    vec_words sizes = {0};
    for (size_t i = 0; i < r.n_words; i += WIDTH) {
        vec_words b = load_words(r.b + i);
        vec_words lower = load_words(r.a + i) | load_words(r.c + i);
        vec_words table = lower & (b | load_words(r.top + i));
        vec_words counts = vec_count_bits(lower) << PGMB_LOWER_STEP * PGMB_MEASURE_BITS;
        counts |= vec_count_bits(table) << PGMB_LOWER_TABLE * PGMB_MEASURE_BITS;
        counts |= vec_count_bits(table | b) << PGMB_UPPER_STEP * PGMB_MEASURE_BITS;
        sizes += counts * load_words(r.weights + i);
        memcpy(r.table + i, &table, sizeof table);
    }
    return vec_total_words(sizes);
}
