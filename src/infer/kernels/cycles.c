/* Rough times of the ways to run a contraction. They only have to rank the ways correctly. */
#include "base/array.h"
#include "infer/kernels/choice.h"

static const double VECTOR_PASS_CYCLES = 12;
static const double GATHER_RUN_CYCLES = 4;
static const double GATHER_PIECE_CYCLES = 1.7;
static const double COPY_CYCLES = 1.5;
static const double FOLD_LANE_CYCLES = 1.5;
static const double TOTAL_CYCLES = 3; /* of summing a vector's lanes */
static const double SETUP_LANE_CYCLES = 10;
static const double L2_VECTOR_CYCLES = 1.5;
static const double L2_ENTRY_CYCLES = 0.1;
static const double L3_ENTRY_CYCLES = 0.4;
static const double MEMORY_ENTRY_CYCLES = 1.2;
static const double ENTRIES_PER_MISS = 100; /* that could have been streamed in its time */

enum {
    L1_DOUBLES = 4 << 10,
    L2_DOUBLES = 64 << 10,
    L3_DOUBLES = 1 << 20
};

/* Of packing or folding a whole table once. */
static double packing_cycles(const pgmb_choice *c, int table, size_t width)
{
    const pgmb_fit *f = &c->fits[table];
    if (table == PGMB_Z)
        return f->runs * (GATHER_RUN_CYCLES + (double)c->lanes * FOLD_LANE_CYCLES);
    if (!f->has_lanes)
        return f->runs * COPY_CYCLES;
    double pieces = PGMB_MIN(f->windows * (double)pgmb_divide_up(f->span, width), (double)width);
    return f->runs * (GATHER_RUN_CYCLES +
                      (double)pgmb_divide_up(c->lanes, width) * pieces * GATHER_PIECE_CYCLES);
}

typedef struct tiling {
    double rows;
    double columns;
    double n_passes; /* of one vector of one tile over the terms */
} tiling;

static tiling tiling_of(const pgmb_choice *c, const pgmb_isa *isa)
{
    size_t vectors = pgmb_divide_up(c->lanes, isa->width);
    size_t strips = c->counts[pgmb_choice_group(c, PGMB_ROWS)];
    strips *= pgmb_choice_form(c) == PGMB_DOT ? 1 : vectors;
    size_t columns = PGMB_MIN(c->counts[pgmb_choice_group(c, PGMB_COLUMNS)], PGMB_TILE_COLUMNS);
    size_t rows = PGMB_MIN(PGMB_MIN(strips, PGMB_TILE_ROWS), isa->most_sums / columns);
    double n_passes = c->fits[PGMB_Z].runs * (double)vectors / (double)(rows * columns);
    return (tiling){(double)rows, (double)columns, n_passes};
}

/* Of storing the sums of every tile once. */
static double storing_cycles(const pgmb_choice *c, tiling t)
{
    if (pgmb_choice_form(c) == PGMB_DOT)
        return c->fits[PGMB_Z].runs * TOTAL_CYCLES;
    return t.n_passes * t.rows * t.columns;
}

double pgmb_least_cycles(const pgmb_choice *c, const pgmb_isa *isa)
{
    /* Two multiply-adds or two loads a cycle, and a cycle to keep the loop going. */
    tiling t = tiling_of(c, isa);
    double tile = t.rows * t.columns;
    double term_cycles = PGMB_MAX(tile, t.rows + t.columns) / 2 + 1;
    double cycles = t.n_passes * (VECTOR_PASS_CYCLES + (double)c->counts[PGMB_TERMS] * term_cycles);
    cycles += storing_cycles(c, t);
    for (int table = 0; table < PGMB_TABLES; table++) {
        if (pgmb_choice_must_pack(c, table))
            cycles += packing_cycles(c, table, isa->width) + (double)c->lanes * SETUP_LANE_CYCLES;
    }
    return cycles;
}

/* Of going through a table once, block by block. Each run of adjacent entries costs a cache miss
 * that the prefetcher does not foresee. */
static double traffic_cycles(const pgmb_choice *c, const pgmb_nest *nest, int table)
{
    size_t covered[PGMB_GROUPS] = {1, 1, 1, 1};
    size_t entries = 1;
    size_t run = SIZE_MAX;
    for (size_t i = 0; i < nest->n_loops; i++) {
        const pgmb_loop *loop = &nest->loops[i];
        pgmb_group group = pgmb_group_of(loop);
        if (!loop->stride[table])
            continue;
        size_t taken =
            c->is_lane >> i & 1 ? loop->extent : PGMB_MAX(c->block[group] / covered[group], 1);
        covered[group] *= c->is_lane >> i & 1 ? 1 : loop->extent;
        if (taken < loop->extent)
            run = PGMB_MIN(run, taken * loop->stride[table]);
        entries *= loop->extent;
    }
    double entry_cycles = entries <= L3_DOUBLES ? L3_ENTRY_CYCLES : MEMORY_ENTRY_CYCLES;
    if (entries <= L2_DOUBLES)
        entry_cycles = L2_ENTRY_CYCLES;
    return (double)entries * entry_cycles * (1 + ENTRIES_PER_MISS / (double)PGMB_MIN(run, entries));
}

/* Blocks run in the order batches, columns, rows, terms. */
double pgmb_block_cycles(const pgmb_choice *c, const pgmb_nest *nest, const pgmb_isa *isa)
{
    double n_blocks[PGMB_GROUPS];
    for (pgmb_group g = 0; g < PGMB_GROUPS; g++) {
        pgmb_group named = pgmb_choice_group(c, g);
        n_blocks[g] = (double)pgmb_divide_up(c->counts[named], c->block[named]);
    }
    double visits[PGMB_TABLES] = {
        n_blocks[PGMB_ROWS] * n_blocks[PGMB_TERMS] > 1 ? n_blocks[PGMB_COLUMNS] : 1,
        n_blocks[PGMB_TERMS] > 1 ? n_blocks[PGMB_ROWS] : 1,
        1,
    };
    double cycles = 0;
    for (int role = 0; role < PGMB_TABLES; role++) {
        int table = pgmb_choice_table(c, role);
        cycles += visits[role] * traffic_cycles(c, nest, table);
        if (c->packed[table])
            cycles += (visits[role] - pgmb_choice_must_pack(c, table)) *
                      packing_cycles(c, table, isa->width);
    }

    tiling t = tiling_of(c, isa);
    cycles +=
        (n_blocks[PGMB_TERMS] - 1) * (t.n_passes * VECTOR_PASS_CYCLES + 2 * storing_cycles(c, t));
    bool x_stays = (double)(c->block[PGMB_TERMS] * c->lanes) * t.rows <= L1_DOUBLES;
    double from_l2 =
        (x_stays ? 0 : t.rows) + (c->fits[pgmb_choice_table(c, PGMB_Y)].has_lanes ? t.columns : 0);
    double stall = PGMB_MAX(from_l2 * L2_VECTOR_CYCLES - t.rows * t.columns / 4, 0);
    return cycles + t.n_passes * (double)c->counts[PGMB_TERMS] * stall;
}
