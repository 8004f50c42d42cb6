#include "infer/kernels/nest.h"

#include "base/array.h"

void pgmb_nest_fuse(pgmb_nest *nest, const pgmb_loop *loop)
{
    if (nest->n_loops > 0) {
        pgmb_loop *last = &nest->loops[nest->n_loops - 1];
        bool continues = true;
        for (int t = 0; t < PGMB_TABLES; t++)
            continues &= loop->stride[t] == last->stride[t] * last->extent;
        if (continues) {
            last->extent *= loop->extent;
            nest->count *= loop->extent;
            return;
        }
    }
    pgmb_nest_add(nest, *loop);
}

/* From the start, each loop repeats all that the loops inside it have listed. */
static void list_from_start(const pgmb_nest *nest, size_t count, pgmb_offset *offsets)
{
    size_t listed = count > 1 ? PGMB_MIN(nest->loops->extent, count) : 1;
    offsets[0] = (pgmb_offset){{0}};
    for (size_t i = 1; i < listed; i++)
        offsets[i] = pgmb_offset_after((pgmb_offset){{0}}, nest->loops, i);
    for (const pgmb_loop *loop = nest->loops + 1; listed < count; loop++) {
        size_t period = listed;
        for (size_t step = 1; step < loop->extent && listed < count; step++) {
            size_t length = PGMB_MIN(period, count - listed);
            pgmb_offset shift = pgmb_offset_after((pgmb_offset){{0}}, loop, step);
            for (size_t i = 0; i < length; i++, listed++) {
                for (int t = 0; t < PGMB_TABLES; t++)
                    offsets[listed].in[t] = offsets[i].in[t] + shift.in[t];
            }
        }
    }
}

void pgmb_nest_offsets(const pgmb_nest *nest, size_t first, size_t count, pgmb_offset *offsets)
{
    if (first == 0 || nest->n_loops == 0) {
        list_from_start(nest, count, offsets);
        return;
    }
    size_t digits[PGMB_MOST_LOOPS];
    pgmb_offset at = {{0}};
    for (size_t j = 0; j < nest->n_loops; j++) {
        digits[j] = first % nest->loops[j].extent;
        first /= nest->loops[j].extent;
        at = pgmb_offset_after(at, &nest->loops[j], digits[j]);
    }
    const pgmb_loop inner = nest->loops[0];
    for (pgmb_offset *end = offsets + count; offsets < end;) {
        size_t length = PGMB_MIN(inner.extent - digits[0], (size_t)(end - offsets));
        for (size_t i = 0; i < length; i++)
            *offsets++ = pgmb_offset_after(at, &inner, i);
        at = pgmb_offset_after(at, &inner, -digits[0]);
        digits[0] = 0;
        for (size_t j = 1; j < nest->n_loops; j++) {
            const pgmb_loop *loop = &nest->loops[j];
            at = pgmb_offset_after(at, loop, 1);
            if (++digits[j] < loop->extent)
                break;
            digits[j] = 0;
            at = pgmb_offset_after(at, loop, -loop->extent);
        }
    }
}
