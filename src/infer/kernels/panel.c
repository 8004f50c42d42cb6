#include "infer/kernels/panel.h"

#include "base/array.h"

#include <string.h>

enum {
    LEAST_LANES_PER_PIECE = 3 /* with fewer, copying doubles one by one is faster */
};

/* The groups of each panel, from the outermost. */
static const pgmb_group PANEL_ORDER[PGMB_TABLES][PGMB_PANEL_LEVELS] = {
    [PGMB_X] = {PGMB_BATCHES, PGMB_ROWS, PGMB_TERMS},
    [PGMB_Y] = {PGMB_BATCHES, PGMB_COLUMNS, PGMB_TERMS},
    [PGMB_Z] = {PGMB_BATCHES, PGMB_ROWS, PGMB_COLUMNS},
};

static void list_panel_offsets(pgmb_panel_maps *maps, int table)
{
    size_t stride = maps->layout->pitch[table];
    for (int level = 2; level >= 0; level--) {
        pgmb_group group = PANEL_ORDER[table][level];
        for (size_t i = 0; i < maps->layout->block[group]; i++)
            maps->offsets[group][i].in[table] = i * stride;
        stride *= maps->layout->block[group];
    }
}

static bool is_scalar_panel(const pgmb_layout *layout, int table)
{
    return table == PGMB_Y && layout->form == PGMB_BROADCAST;
}

static void list_scalar_offsets(pgmb_panel_maps *maps)
{
    const size_t *block = maps->layout->block;
    size_t pitch = pgmb_term_pitch(maps->layout);
    for (size_t i = 0; i < block[PGMB_TERMS]; i++)
        maps->offsets[PGMB_TERMS][i].in[PGMB_Y] = i * pitch;
    for (size_t i = 0; i < block[PGMB_COLUMNS]; i++) {
        size_t in_tile = i % PGMB_TILE_COLUMNS;
        maps->offsets[PGMB_COLUMNS][i].in[PGMB_Y] = (i - in_tile) * block[PGMB_TERMS] + in_tile;
    }
    size_t batch =
        pgmb_divide_up(block[PGMB_COLUMNS], PGMB_TILE_COLUMNS) * pitch * block[PGMB_TERMS];
    for (size_t i = 0; i < block[PGMB_BATCHES]; i++)
        maps->offsets[PGMB_BATCHES][i].in[PGMB_Y] = i * batch;
}

/* Takes the lowest of the wanted lanes' entries and all within a vector of it. Returns the lanes
 * that are still wanted. */
static unsigned cut_piece(const pgmb_offset *lanes, unsigned wanted, int table, size_t width,
                          pgmb_gather_piece *piece)
{
    piece->source = SIZE_MAX;
    for (size_t i = 0; wanted >> i; i++) {
        if (wanted >> i & 1)
            piece->source = PGMB_MIN(piece->source, lanes[i].in[table]);
    }
    piece->span = 0;
    memset(piece->picks, -1, sizeof piece->picks);
    for (size_t i = 0; wanted >> i; i++) {
        size_t distance = lanes[i].in[table] - piece->source;
        if (!(wanted >> i & 1) || distance >= width)
            continue;
        piece->picks[2 * i] = (int8_t)(2 * distance);
        piece->picks[2 * i + 1] = (int8_t)(2 * distance + 1);
        piece->span = PGMB_MAX(piece->span, (uint32_t)distance + 1);
        wanted &= ~(1U << i);
    }
    return wanted;
}

static void plan_gather(pgmb_panel_maps *maps, int table)
{
    size_t n_lanes = maps->layout->lanes.count;
    size_t width = maps->isa->width;
    pgmb_gather_piece *pieces = maps->pieces[table];
    size_t n_pieces = 0;
    for (size_t first = 0; first < n_lanes; first += width) {
        unsigned wanted = (1U << PGMB_MIN(width, n_lanes - first)) - 1;
        while (wanted) {
            pieces[n_pieces].target = (uint32_t)first;
            wanted = cut_piece(maps->lanes + first, wanted, table, width, &pieces[n_pieces++]);
        }
    }
    maps->gathers[table] = (pgmb_gather){pieces, n_pieces, maps->layout->pitch[table], table};
}

static void plan_fold(pgmb_panel_maps *maps)
{
    const pgmb_nest *lanes = &maps->layout->lanes;
    pgmb_nest kept;
    pgmb_nest summed;
    pgmb_nest_clear(&kept);
    pgmb_nest_clear(&summed);
    for (size_t i = 0; i < lanes->n_loops; i++) {
        pgmb_loop loop = lanes->loops[i];
        loop.stride[PGMB_X] = kept.count * summed.count;
        pgmb_nest_add(loop.stride[PGMB_Z] ? &kept : &summed, loop);
    }
    maps->n_kept_lanes = kept.count;
    maps->n_summed_lanes = summed.count;
    pgmb_nest_offsets(&kept, 0, kept.count, maps->kept_lanes);
    pgmb_nest_offsets(&summed, 0, summed.count, maps->summed_lanes);
}

void pgmb_panel_maps_init(pgmb_panel_maps *maps, const pgmb_layout *layout, const pgmb_isa *isa)
{
    maps->layout = layout;
    maps->isa = isa;
    for (int table = 0; table < PGMB_TABLES; table++) {
        if (layout->packed[table] && is_scalar_panel(layout, table))
            list_scalar_offsets(maps);
        else if (layout->packed[table])
            list_panel_offsets(maps, table);
    }
    bool gathers_y = layout->packed[PGMB_Y] && layout->form != PGMB_BROADCAST;
    if (layout->packed[PGMB_X] || gathers_y) {
        pgmb_nest_offsets(&layout->lanes, 0, layout->lanes.count, maps->lanes);
        if (layout->packed[PGMB_X] && !layout->is_wide)
            plan_gather(maps, PGMB_X);
        if (gathers_y && !layout->is_wide)
            plan_gather(maps, PGMB_Y);
    }
    if (layout->packed[PGMB_Z])
        plan_fold(maps);
}

static size_t stride_of(pgmb_panel_runs r, int table)
{
    return r.count > 1 ? r.in_table[1].in[table] - r.in_table[0].in[table] : SIZE_MAX;
}

pgmb_panel_walk pgmb_panel_walk_of(const pgmb_panel_maps *maps, const pgmb_block_span *span,
                                   int table)
{
    pgmb_panel_walk w;
    for (int level = 0; level < PGMB_PANEL_LEVELS; level++) {
        pgmb_group group = PANEL_ORDER[table][level];
        pgmb_panel_runs next = {span->count[group], span->offsets[group], maps->offsets[group]};
        int place = level;
        for (; place > 0 && stride_of(w.of[place - 1], table) < stride_of(next, table); place--)
            w.of[place] = w.of[place - 1];
        w.of[place] = next;
    }
    return w;
}

static void pack_lane_by_lane(const pgmb_panel_maps *maps, pgmb_panel_runs r, int table,
                              const double *source, double *panel)
{
    size_t last = maps->layout->lanes.count - 1;
    for (size_t first = 0; first <= last; first += PGMB_LANES_MOVED) {
        const double *lanes[PGMB_LANES_MOVED];
#pragma GCC unroll 4
        for (size_t i = 0; i < PGMB_LANES_MOVED; i++)
            lanes[i] = source + maps->lanes[PGMB_MIN(first + i, last)].in[table];
        for (size_t k = 0; k < r.count; k++) {
            size_t from = r.in_table[k].in[table];
            double *to = panel + first + r.in_panel[k].in[table];
#pragma GCC unroll 4
            for (size_t i = 0; i < PGMB_LANES_MOVED; i++)
                to[i] = lanes[i][from];
        }
    }
}

static void pack_runs(const pgmb_panel_maps *maps, pgmb_panel_runs r, int table,
                      const double *source, double *panel)
{
    pgmb_gather gather = maps->gathers[table];
    if (maps->layout->lanes.count < LEAST_LANES_PER_PIECE * gather.n_pieces) {
        pack_lane_by_lane(maps, r, table, source, panel);
        return;
    }
    gather.pitch = r.count > 1 ? r.in_panel[1].in[table] : 0;
    maps->isa->gather(&gather, source, r.in_table, r.count, panel);
}

static void pack_wide_runs(const pgmb_panel_maps *maps, pgmb_panel_runs r, int table,
                           const pgmb_wide *source, pgmb_wide *panel)
{
    size_t n_lanes = is_scalar_panel(maps->layout, table) ? 1 : maps->layout->lanes.count;
    for (size_t i = 0; i < r.count; i++) {
        const pgmb_wide *run = source + r.in_table[i].in[table];
        pgmb_wide *packed = panel + r.in_panel[i].in[table];
        packed[0] = run[0];
#pragma GCC unroll 4
        for (size_t lane = 1; lane < n_lanes; lane++)
            packed[lane] = run[maps->lanes[lane].in[table]];
    }
}

/* Packs one tile of columns. It always writes a full tile's, of which the next term overwrites
 * those beyond the pitch. */
static void pack_tile(const pgmb_block_span *span, size_t first_column, size_t pitch,
                      const double *source, double *target)
{
    const double *columns[PGMB_TILE_COLUMNS];
#pragma GCC unroll 4
    for (size_t c = 0; c < PGMB_TILE_COLUMNS; c++) {
        size_t column = PGMB_MIN(first_column + c, span->count[PGMB_COLUMNS] - 1);
        columns[c] = source + span->offsets[PGMB_COLUMNS][column].in[PGMB_Y];
    }
    for (size_t t = 0; t < span->count[PGMB_TERMS]; t++, target += pitch) {
#pragma GCC unroll 4
        for (size_t c = 0; c < PGMB_TILE_COLUMNS; c++)
            target[c] = columns[c][span->offsets[PGMB_TERMS][t].in[PGMB_Y]];
    }
}

static void pack_scalars(const pgmb_panel_maps *maps, const pgmb_block_span *span,
                         const double *source, double *panel)
{
    for (size_t b = 0; b < span->count[PGMB_BATCHES]; b++) {
        const double *from = source + span->offsets[PGMB_BATCHES][b].in[PGMB_Y];
        double *to = panel + maps->offsets[PGMB_BATCHES][b].in[PGMB_Y];
        for (size_t c = 0; c < span->count[PGMB_COLUMNS]; c += PGMB_TILE_COLUMNS)
            pack_tile(span, c, pgmb_term_pitch(maps->layout), from,
                      to + maps->offsets[PGMB_COLUMNS][c].in[PGMB_Y]);
    }
}

void pgmb_panel_pack(const pgmb_panel_maps *maps, const pgmb_block_span *span, int table,
                     const double *source, double *panel)
{
    if (is_scalar_panel(maps->layout, table) && !maps->layout->is_wide) {
        pack_scalars(maps, span, source, panel);
        return;
    }
    pgmb_panel_walk w = pgmb_panel_walk_of(maps, span, table);
    for (size_t i = 0; i < w.of[0].count; i++) {
        for (size_t j = 0; j < w.of[1].count; j++) {
            size_t from = w.of[0].in_table[i].in[table] + w.of[1].in_table[j].in[table];
            size_t to = w.of[0].in_panel[i].in[table] + w.of[1].in_panel[j].in[table];
            if (maps->layout->is_wide)
                pack_wide_runs(maps, w.of[2], table, (const pgmb_wide *)source + from,
                               (pgmb_wide *)panel + to);
            else
                pack_runs(maps, w.of[2], table, source + from, panel + to);
        }
    }
}
