/* Fitting a contraction to the vector kernel.
 *
 * The variables that are innermost in one of the three tables become the vector lanes. A table in
 * which they are also innermost is used in place. An input in which they are not is gathered, block
 * by block, into a panel that stays in cache, and such an output is folded out of one. */
#ifndef PGMB_INFER_KERNELS_LAYOUT_H
#define PGMB_INFER_KERNELS_LAYOUT_H

#include "infer/kernels/isa.h"

enum {
    PGMB_MOST_LANE_LOOPS = 10, /* log2 of PGMB_MOST_LANES */
    PGMB_LANES_MOVED = 4, /* at a time, into or out of a panel, whose runs have room for that */
    PGMB_PANEL_DOUBLES = 32 << 10
};

typedef struct pgmb_layout {
    bool swapped; /* x and y have changed places, so that x has lanes */
    bool is_wide;
    pgmb_form form;
    bool packed[PGMB_TABLES];
    size_t pitch[PGMB_TABLES]; /* numbers per run of lanes in a panel */
    pgmb_nest lanes;
    pgmb_nest groups[PGMB_GROUPS];
    size_t block[PGMB_GROUPS]; /* iterations of each group in one block */
} pgmb_layout;

/* False if no variable can serve as lanes. */
bool pgmb_layout_choose(const pgmb_nest *nest, pgmb_numbers numbers, const pgmb_isa *isa,
                        pgmb_layout *layout);

#endif
