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
    offsets[0] = (pgmb_offset){{0}};
    size_t listed = 1;
    for (const pgmb_loop *loop = nest->loops; listed < count; loop++) {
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
    if (first == 0) {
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
    for (size_t i = 0; i < count; i++) {
        offsets[i] = at;
        for (size_t j = 0; j < nest->n_loops; j++) {
            const pgmb_loop *loop = &nest->loops[j];
            at = pgmb_offset_after(at, loop, 1);
            if (++digits[j] < loop->extent)
                break;
            digits[j] = 0;
            at = pgmb_offset_after(at, loop, -loop->extent);
        }
    }
}
