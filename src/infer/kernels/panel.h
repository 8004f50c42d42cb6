/* Moving blocks of tables into and out of panels, where each run of lanes is contiguous. */
#ifndef PGMB_INFER_KERNELS_PANEL_H
#define PGMB_INFER_KERNELS_PANEL_H

#include "base/array.h"
#include "infer/kernels/contract.h"
#include "infer/kernels/layout.h"

/* The same for every block of a contraction, so threads share it. */
typedef struct pgmb_panel_maps {
    const pgmb_layout *layout;
    const pgmb_isa *isa;
    pgmb_offset offsets[PGMB_GROUPS][PGMB_LONGEST_BLOCK]; /* of each iteration in the panels */

    pgmb_offset lanes[PGMB_MOST_LANES];
    pgmb_gather gathers[2]; /* of x and y */
    pgmb_gather_piece pieces[2][PGMB_MOST_LANES];

    /* For z. In these, x stands for the panel. */
    size_t n_kept_lanes;
    size_t n_summed_lanes;
    pgmb_offset kept_lanes[PGMB_MOST_LANES];
    pgmb_offset summed_lanes[PGMB_MOST_LANES];
} pgmb_panel_maps;

/* The iterations of each group that are in one block, and their offsets in the tables. */
typedef struct pgmb_block_span {
    size_t count[PGMB_GROUPS];
    pgmb_offset offsets[PGMB_GROUPS][PGMB_LONGEST_BLOCK];
} pgmb_block_span;

/* The runs of one group of a block: where each lies in its table, and in the panel. */
typedef struct pgmb_panel_runs {
    size_t count;
    const pgmb_offset *in_table;
    const pgmb_offset *in_panel;
} pgmb_panel_runs;

enum {
    PGMB_PANEL_LEVELS = PGMB_GROUPS - 1
};

/* A table's groups, from the outermost. The innermost is the one that moves least through the
 * table, so that each cache line of it is used up while it is at hand. */
typedef struct pgmb_panel_walk {
    pgmb_panel_runs of[PGMB_PANEL_LEVELS];
} pgmb_panel_walk;

pgmb_panel_walk pgmb_panel_walk_of(const pgmb_panel_maps *maps, const pgmb_block_span *span,
                                   int table);

/* A panel without lanes holds a tile's columns for one term after another, and then the next
 * tile's. This is the distance between those terms. */
static inline size_t pgmb_term_pitch(const pgmb_layout *layout)
{
    return PGMB_MIN(layout->block[PGMB_COLUMNS], PGMB_TILE_COLUMNS);
}

void pgmb_panel_maps_init(pgmb_panel_maps *maps, const pgmb_layout *layout, const pgmb_isa *isa);

/* Fills the panel of x or y from its table. */
void pgmb_panel_pack(const pgmb_panel_maps *maps, const pgmb_block_span *span, int table,
                     const double *source, double *panel);

/* Sums the lanes that z lacks, scales, and stores. Returns the largest entry. */
double pgmb_panel_fold(const pgmb_panel_maps *maps, const pgmb_block_span *span,
                       const pgmb_contraction *contraction, const double *panel);

#endif
