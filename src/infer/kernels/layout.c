#include "infer/kernels/layout.h"

#include "base/array.h"
#include "infer/kernels/choice.h"
#include "infer/kernels/contract.h"

#include <assert.h>
#include <math.h>

enum {
    LONGEST_WHOLE_LOOP = 32, /* a longer one is split, so that lanes can take a part of it */
    MOST_SCATTERED_LANES = 64,
    MOST_STREAMED_PRODUCTS = 16, /* per vector, in a step that waits for memory */
    LEAST_STREAMED_WORK = 1 << 22,
    LITTLE_WASTE = 16,     /* one idle lane in so many */
    ENOUGH_PRODUCTS = 256, /* of vectors, to pay for setting up a tile */
    FEWEST_DOT_TERMS = 64, /* that pay for summing the lanes */
    /* With less work, the tables are in cache, and weighing blocks would take too long. */
    LEAST_WORK_FOR_BLOCKS = 1 << 17
};

/* A divisor to split off a long loop: whole vectors if possible; 1 if there is none. */
static size_t inner_part(size_t extent)
{
    if (extent % PGMB_WIDEST_VECTOR == 0)
        return PGMB_WIDEST_VECTOR;
    size_t divisor = LONGEST_WHOLE_LOOP;
    while (extent % divisor)
        divisor--;
    return divisor;
}

static void split_long_loops(const pgmb_nest *nest, pgmb_nest *split)
{
    pgmb_nest_clear(split);
    for (size_t i = 0; i < nest->n_loops; i++) {
        pgmb_loop rest = nest->loops[i];
        while (rest.extent > LONGEST_WHOLE_LOOP) {
            pgmb_loop inner = rest;
            inner.extent = inner_part(rest.extent);
            if (inner.extent == 1)
                break;
            pgmb_nest_add(split, inner);
            rest.extent /= inner.extent;
            for (int t = 0; t < PGMB_TABLES; t++)
                rest.stride[t] *= inner.extent;
        }
        pgmb_nest_add(split, rest);
    }
}

/* Sorts the loops by how near together they are in memory, the largest tables counting most. */
static void sort_loops(pgmb_nest *nest, const pgmb_choice *none)
{
    double keys[PGMB_MOST_LOOPS];
    for (size_t i = 0; i < nest->n_loops; i++) {
        pgmb_loop loop = nest->loops[i];
        double key = INFINITY;
        for (int t = 0; t < PGMB_TABLES; t++) {
            double entries = none->fits[t].runs;
            if (loop.stride[t])
                key = PGMB_MIN(key, (double)loop.stride[t] / (entries * entries));
        }
        size_t j = i;
        for (; j > 0 && keys[j - 1] > key; j--) {
            keys[j] = keys[j - 1];
            nest->loops[j] = nest->loops[j - 1];
        }
        keys[j] = key;
        nest->loops[j] = loop;
    }
}

static pgmb_choice without_lanes(const pgmb_nest *nest)
{
    pgmb_choice none = {.lanes = 1, .counts = {1, 1, 1, 1}};
    for (int t = 0; t < PGMB_TABLES; t++)
        none.fits[t] = (pgmb_fit){.in_place = true, .runs = 1, .windows = 1, .span = 1};
    for (size_t i = 0; i < nest->n_loops; i++) {
        const pgmb_loop *loop = &nest->loops[i];
        none.counts[pgmb_group_of(loop)] *= loop->extent;
        for (int t = 0; t < PGMB_TABLES; t++)
            none.fits[t].runs *= loop->stride[t] ? (double)loop->extent : 1;
    }
    return none;
}

static void add_lane_loop(pgmb_choice *c, const pgmb_nest *nest, size_t index, size_t width)
{
    const pgmb_loop *loop = &nest->loops[index];
    size_t in_first_vector =
        c->lanes < width ? PGMB_MIN(loop->extent, (width - 1) / c->lanes + 1) : 1;
    for (int t = 0; t < PGMB_TABLES; t++) {
        pgmb_fit *f = &c->fits[t];
        f->in_place &= loop->stride[t] == c->lanes;
        if (!loop->stride[t])
            continue;
        f->has_lanes = true;
        f->runs /= (double)loop->extent;
        if (loop->stride[t] >= width)
            f->windows *= (double)in_first_vector;
        else
            f->span += (in_first_vector - 1) * loop->stride[t];
    }
    c->counts[pgmb_group_of(loop)] /= loop->extent;
    c->lanes *= loop->extent;
    c->is_lane |= UINT64_C(1) << index;
    c->lane_loops[c->n_lane_loops++] = (uint8_t)index;

    /* x must have lanes; where both inputs do, the larger streams past the smaller. */
    const pgmb_fit *x = &c->fits[PGMB_X];
    const pgmb_fit *y = &c->fits[PGMB_Y];
    c->swapped = y->has_lanes && (!x->has_lanes || y->runs > x->runs);
}

typedef struct contest {
    const pgmb_nest *nest;
    const pgmb_isa *isa;
    pgmb_choice best;
    double best_cycles;
} contest;

static void enter(contest *k, pgmb_choice *c)
{
    double cycles = pgmb_least_cycles(c, k->isa);
    if (cycles < k->best_cycles && k->nest->count >= LEAST_WORK_FOR_BLOCKS) {
        pgmb_choose_blocks(c, k->nest, k->isa->width);
        cycles += pgmb_block_cycles(c, k->nest, k->isa);
    }
    if (cycles < k->best_cycles) {
        k->best = *c;
        k->best_cycles = cycles;
    }
}

/* The loop that continues a run of `lanes` entries in a table, or the number of loops. */
static size_t next_adjacent_loop(const pgmb_nest *nest, int table, size_t lanes)
{
    size_t i = 0;
    while (i < nest->n_loops && nest->loops[i].stride[table] != lanes)
        i++;
    return i;
}

static void try_innermost(contest *k, pgmb_choice c, int table)
{
    const pgmb_nest *nest = k->nest;
    for (size_t i; (i = next_adjacent_loop(nest, table, c.lanes)) < nest->n_loops;) {
        if (c.lanes * nest->loops[i].extent > PGMB_MOST_LANES)
            return;
        add_lane_loop(&c, nest, i, k->isa->width);
        if (table == PGMB_Z || !c.fits[PGMB_Z].in_place)
            enter(k, &c);
    }
}

static bool fills_vectors(const contest *k, size_t lanes, size_t waste)
{
    assert(k->isa->width > 0);
    size_t padded = pgmb_round_up(lanes, k->isa->width);
    return waste * (padded - lanes) <= padded;
}

/* Long lanes make up for small tiles, and stream well from memory; otherwise they only crowd the
 * cache. */
static bool has_enough_lanes(const contest *k, const pgmb_choice *c)
{
    size_t per_vector = c->counts[PGMB_TERMS] * PGMB_MIN(c->counts[PGMB_ROWS], PGMB_TILE_ROWS) *
                        PGMB_MIN(c->counts[PGMB_COLUMNS], PGMB_TILE_ROWS);
    bool streams = per_vector <= MOST_STREAMED_PRODUCTS && k->nest->count >= LEAST_STREAMED_WORK;
    if (streams || c->lanes < PGMB_WIDEST_VECTOR || !fills_vectors(k, c->lanes, LITTLE_WASTE))
        return false;
    return per_vector * pgmb_divide_up(c->lanes, k->isa->width) >= ENOUGH_PRODUCTS;
}

/* A run of a table's innermost loops that no table has to be packed for. */
static pgmb_choice run_in_place(const contest *k, pgmb_choice c, int table)
{
    const pgmb_nest *nest = k->nest;
    while (!has_enough_lanes(k, &c)) {
        size_t i = next_adjacent_loop(nest, table, c.lanes);
        if (i == nest->n_loops)
            break;
        pgmb_choice longer = c;
        add_lane_loop(&longer, nest, i, k->isa->width);
        bool packs = longer.lanes > PGMB_MOST_LANES;
        for (int t = 0; t < PGMB_TABLES; t++)
            packs |= pgmb_choice_must_pack(&longer, t);
        if (packs)
            break;
        c = longer;
    }
    return c;
}

/* Where a program has laid the tables out for each other, there is no need for a contest. */
static bool try_in_place(contest *k, pgmb_choice none)
{
    for (int table = PGMB_X; table <= PGMB_Y; table++) {
        pgmb_choice c = run_in_place(k, none, table);
        bool is_shallow_dot =
            pgmb_choice_form(&c) == PGMB_DOT && c.lanes * c.counts[PGMB_TERMS] < FEWEST_DOT_TERMS;
        if (c.lanes > k->best.lanes && fills_vectors(k, c.lanes, PGMB_MOST_WASTE) &&
            !is_shallow_dot)
            k->best = c;
    }
    if (k->best.is_lane)
        pgmb_choose_blocks(&k->best, k->nest, k->isa->width);
    return k->best.is_lane;
}

/* Lanes that one input lacks altogether make a plain matrix product, wherever they lie. */
static void try_group(contest *k, pgmb_choice c, pgmb_group group)
{
    const pgmb_nest *nest = k->nest;
    for (size_t i = 0; i < nest->n_loops; i++) {
        if (pgmb_group_of(&nest->loops[i]) != group)
            continue;
        if (c.lanes * nest->loops[i].extent > MOST_SCATTERED_LANES)
            return;
        add_lane_loop(&c, nest, i, k->isa->width);
        if (!c.fits[PGMB_Z].in_place)
            enter(k, &c);
    }
}

static bool hold_contest(contest *k, pgmb_choice none)
{
    for (int table = PGMB_Z; table >= PGMB_X; table--)
        try_innermost(k, none, table);
    if (k->nest->count >= LEAST_WORK_FOR_BLOCKS) {
        try_group(k, none, PGMB_ROWS);
        try_group(k, none, PGMB_COLUMNS);
    } else if (k->best.is_lane) {
        pgmb_choose_blocks(&k->best, k->nest, k->isa->width);
    }
    return k->best.is_lane;
}

static void fill_layout(const pgmb_choice *c, pgmb_nest *nest, pgmb_layout *layout)
{
    layout->swapped = c->swapped;
    layout->is_wide = c->is_wide;
    layout->form = pgmb_choice_form(c);
    for (int t = 0; t < PGMB_TABLES; t++) {
        layout->packed[t] = c->packed[pgmb_choice_table(c, t)];
        layout->pitch[t] = c->pitch[pgmb_choice_table(c, t)];
    }
    for (pgmb_group g = 0; g < PGMB_GROUPS; g++) {
        layout->block[g] = c->block[pgmb_choice_group(c, g)];
        pgmb_nest_clear(&layout->groups[g]);
    }
    for (size_t i = 0; i < nest->n_loops; i++) {
        pgmb_group group = pgmb_choice_group(c, pgmb_group_of(&nest->loops[i]));
        if (!(c->is_lane >> i & 1))
            pgmb_nest_fuse(&layout->groups[group], &nest->loops[i]);
    }
    pgmb_nest_clear(&layout->lanes);
    for (size_t i = 0; i < c->n_lane_loops; i++)
        pgmb_nest_fuse(&layout->lanes, &nest->loops[c->lane_loops[i]]);
    if (!c->swapped)
        return;
    pgmb_nest_swap(&layout->lanes, PGMB_X, PGMB_Y);
    for (int g = 0; g < PGMB_GROUPS; g++)
        pgmb_nest_swap(&layout->groups[g], PGMB_X, PGMB_Y);
}

bool pgmb_layout_choose(const pgmb_nest *nest, pgmb_numbers numbers, const pgmb_isa *isa,
                        pgmb_layout *layout)
{
    pgmb_nest split;
    split_long_loops(nest, &split);
    pgmb_choice none = without_lanes(&split);
    none.is_wide = pgmb_are_wide(numbers);
    sort_loops(&split, &none);
    contest k = {&split, isa, none, INFINITY};
    if (!try_in_place(&k, none) && !hold_contest(&k, none))
        return false;
    fill_layout(&k.best, &split, layout);
    return true;
}
