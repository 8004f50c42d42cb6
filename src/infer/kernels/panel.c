#include "infer/kernels/panel.h"

#include "base/array.h"

#include <string.h>

enum {
    LEAST_LANES_PER_PIECE = 2 /* with fewer, copying doubles one by one is faster */
};

/* The groups of each panel, from the outermost. */
static const pgmb_group PANEL_ORDER[PGMB_TABLES][3] = {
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
        if (layout->packed[table])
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

/* Packs the runs of one group: the longest, so that calls are few. */
static void pack_runs(const pgmb_panel_maps *maps, const pgmb_block_span *span, int table,
                      pgmb_group group, const double *source, double *panel)
{
    const pgmb_offset *offsets = span->offsets[group];
    size_t count = span->count[group];
    size_t pitch = count > 1 ? maps->offsets[group][1].in[table] : 0;
    if (table == PGMB_Y && maps->layout->form == PGMB_BROADCAST) {
        for (size_t i = 0; i < count; i++)
            panel[i * pitch] = source[offsets[i].in[PGMB_Y]];
        return;
    }
    pgmb_gather gather = maps->gathers[table];
    gather.pitch = pitch;
    size_t n_lanes = maps->layout->lanes.count;
    if (n_lanes >= LEAST_LANES_PER_PIECE * gather.n_pieces) {
        maps->isa->gather(&gather, source, offsets, count, panel);
        return;
    }
    for (size_t i = 0; i < count; i++, panel += pitch) {
        const double *run = source + offsets[i].in[table];
#pragma GCC unroll 4
        for (size_t lane = 0; lane < n_lanes; lane++)
            panel[lane] = run[maps->lanes[lane].in[table]];
    }
}

static void pack_wide_runs(const pgmb_panel_maps *maps, const pgmb_block_span *span, int table,
                           pgmb_group group, const pgmb_wide *source, pgmb_wide *panel)
{
    bool has_lanes = table != PGMB_Y || maps->layout->form != PGMB_BROADCAST;
    size_t n_lanes = has_lanes ? maps->layout->lanes.count : 1;
    for (size_t i = 0; i < span->count[group]; i++) {
        const pgmb_wide *run = source + span->offsets[group][i].in[table];
        pgmb_wide *packed = panel + maps->offsets[group][i].in[table];
        packed[0] = run[0];
#pragma GCC unroll 4
        for (size_t lane = 1; lane < n_lanes; lane++)
            packed[lane] = run[maps->lanes[lane].in[table]];
    }
}

void pgmb_panel_pack(const pgmb_panel_maps *maps, const pgmb_block_span *span, int table,
                     const double *source, double *panel)
{
    pgmb_group order[3];
    memcpy(order, PANEL_ORDER[table], sizeof order);
    for (int level = 0; level < 2; level++) {
        if (span->count[order[level]] > span->count[order[level + 1]]) {
            pgmb_group longer = order[level];
            order[level] = order[level + 1];
            order[level + 1] = longer;
        }
    }
    for (size_t i = 0; i < span->count[order[0]]; i++) {
        for (size_t j = 0; j < span->count[order[1]]; j++) {
            size_t from =
                span->offsets[order[0]][i].in[table] + span->offsets[order[1]][j].in[table];
            size_t to = maps->offsets[order[0]][i].in[table] + maps->offsets[order[1]][j].in[table];
            if (maps->layout->is_wide)
                pack_wide_runs(maps, span, table, order[2], (const pgmb_wide *)source + from,
                               (pgmb_wide *)panel + to);
            else
                pack_runs(maps, span, table, order[2], source + from, panel + to);
        }
    }
}

static double fold_run(const pgmb_panel_maps *maps, const pgmb_contraction *c, const double *run,
                       double *z)
{
    bool maximise = c->numbers == PGMB_LOGS;
    double scale = maximise ? 1 : c->scale;
    double peak = 0;
    for (size_t i = 0; i < maps->n_kept_lanes; i++) {
        const double *terms = run + maps->kept_lanes[i].in[PGMB_X];
        double total = terms[0];
        for (size_t k = 1; k < maps->n_summed_lanes; k++) {
            double term = terms[maps->summed_lanes[k].in[PGMB_X]];
            total = pgmb_combine(total, term, maximise);
        }
        double *entry = z + maps->kept_lanes[i].in[PGMB_Z];
        if (c->continues)
            total = pgmb_combine(total, *entry, maximise);
        *entry = total * scale;
        peak = PGMB_MAX(peak, *entry);
    }
    return peak;
}

static void fold_wide_run(const pgmb_panel_maps *maps, const pgmb_contraction *c,
                          const pgmb_wide *run, pgmb_wide *z)
{
    for (size_t i = 0; i < maps->n_kept_lanes; i++) {
        const pgmb_wide *terms = run + maps->kept_lanes[i].in[PGMB_X];
        pgmb_wide total = terms[0];
        for (size_t k = 1; k < maps->n_summed_lanes; k++)
            total = pgmb_wide_add(total, terms[maps->summed_lanes[k].in[PGMB_X]]);
        pgmb_wide *entry = z + maps->kept_lanes[i].in[PGMB_Z];
        *entry = c->continues ? pgmb_wide_add(total, *entry) : total;
    }
}

double pgmb_panel_fold(const pgmb_panel_maps *maps, const pgmb_block_span *span,
                       const pgmb_contraction *contraction, const double *panel)
{
    double peak = 0;
    for (size_t b = 0; b < span->count[PGMB_BATCHES]; b++) {
        for (size_t r = 0; r < span->count[PGMB_ROWS]; r++) {
            size_t from_row =
                maps->offsets[PGMB_BATCHES][b].in[PGMB_Z] + maps->offsets[PGMB_ROWS][r].in[PGMB_Z];
            size_t to_row =
                span->offsets[PGMB_BATCHES][b].in[PGMB_Z] + span->offsets[PGMB_ROWS][r].in[PGMB_Z];
            for (size_t c = 0; c < span->count[PGMB_COLUMNS]; c++) {
                size_t from = from_row + maps->offsets[PGMB_COLUMNS][c].in[PGMB_Z];
                size_t to = to_row + span->offsets[PGMB_COLUMNS][c].in[PGMB_Z];
                if (maps->layout->is_wide) {
                    fold_wide_run(maps, contraction, (const pgmb_wide *)panel + from,
                                  (pgmb_wide *)contraction->z + to);
                    continue;
                }
                double run_peak =
                    fold_run(maps, contraction, panel + from, (double *)contraction->z + to);
                peak = PGMB_MAX(peak, run_peak);
            }
        }
    }
    return peak;
}
