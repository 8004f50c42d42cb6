/* Cutting a contraction into blocks that stay in cache. */
#include "base/array.h"
#include "infer/kernels/choice.h"

enum {
    STREAM_PANEL_DOUBLES = 4 << 10, /* a panel that is read once should stay in the L1 cache */
    REUSE_WORTH_PACKING = 16,       /* reads of each entry */
    TERMS_WORTH_PACKING = 8, /* fewer, at strides of a power of two, still fit in a cache set */
    SHORTEST_RUN = 64,       /* entries, to use cache lines whole */
    FEWEST_TERMS = 16,       /* that pay for loading and storing a tile */
    ENOUGH_REUSE = 128,
    SCALAR_ROOM = 2 /* in a panel, for each: its columns are rounded up to whole tiles */
};

/* The group that each table lacks. */
static const pgmb_group ABSENT[PGMB_TABLES] = {PGMB_COLUMNS, PGMB_ROWS, PGMB_TERMS};

/* Whether a tile's terms are so far apart, by powers of two, that they fight over cache sets. */
static bool terms_collide(const pgmb_choice *c, const pgmb_nest *nest, int table)
{
    size_t n_colliding = 1;
    size_t n_terms = 1;
    for (size_t i = 0; i < nest->n_loops && n_terms < PGMB_LONGEST_BLOCK; i++) {
        const pgmb_loop *loop = &nest->loops[i];
        if (c->is_lane >> i & 1 || pgmb_group_of(loop) != PGMB_TERMS)
            continue;
        n_terms *= loop->extent;
        n_colliding *= loop->stride[table] % PGMB_CACHE_WAY_DOUBLES == 0 ? loop->extent : 1;
    }
    return n_colliding >= TERMS_WORTH_PACKING;
}

/* An input without lanes is always packed, so that a tile finds its columns side by side. Packing
 * also pays if a panel is read often and the table would use the same few sets of the cache. */
static void choose_packing(pgmb_choice *c, const pgmb_nest *nest, size_t width)
{
    bool is_deep = c->counts[PGMB_TERMS] >= TERMS_WORTH_PACKING;
    for (int t = 0; t < PGMB_TABLES; t++) {
        if (pgmb_choice_is_scalar(c, t)) {
            c->packed[t] = t != PGMB_Z;
            c->pitch[t] = c->packed[t] ? SCALAR_ROOM : 1;
            continue;
        }
        bool is_reused = t != PGMB_Z && is_deep && c->counts[ABSENT[t]] >= REUSE_WORTH_PACKING;
        c->packed[t] = pgmb_choice_must_pack(c, t) || (is_reused && terms_collide(c, nest, t));
        c->pitch[t] = pgmb_round_up(c->lanes, PGMB_MAX(width, PGMB_LANES_MOVED));
    }
}

/* Lengthens a group's block as far as wanted, while each table's part fits in so many doubles.
 * Returns whether it got that far. */
static bool grow(pgmb_choice *c, pgmb_group group, size_t wanted, size_t doubles)
{
    wanted = PGMB_MIN(wanted, c->counts[group]);
    if (wanted <= c->block[group])
        return true;
    size_t largest = 1; /* part, per iteration of the group */
    for (int t = 0; t < PGMB_TABLES; t++) {
        size_t part = ABSENT[t] == group ? 0 : c->pitch[t];
        for (pgmb_group g = 0; g < PGMB_GROUPS; g++)
            part *= g == group || g == ABSENT[t] ? 1 : c->block[g];
        if (t == PGMB_Z && !c->packed[t])
            part /= 2; /* it needs no panel, and is visited least */
        largest = PGMB_MAX(largest, part);
    }
    largest *= c->is_wide ? PGMB_WIDE_DOUBLES : 1;
    size_t length = PGMB_MIN(PGMB_MIN(wanted, PGMB_LONGEST_BLOCK), doubles / largest);
    if (length < wanted && length > PGMB_TILE_ROWS)
        length -= length % PGMB_TILE_ROWS;
    c->block[group] = PGMB_MAX(c->block[group], length);
    return length == wanted;
}

/* Takes in loops from the innermost, until they cover a run of so many iterations or do not fit. */
static void grow_in_memory_order(pgmb_choice *c, const pgmb_nest *nest, size_t run, size_t doubles)
{
    size_t wanted[PGMB_GROUPS] = {1, 1, 1, 1};
    size_t covered = 1;
    for (size_t i = 0; i < nest->n_loops && covered < run; i++) {
        pgmb_group group = pgmb_group_of(&nest->loops[i]);
        covered *= nest->loops[i].extent;
        if (c->is_lane >> i & 1)
            continue;
        wanted[group] *= nest->loops[i].extent;
        if (!grow(c, group, wanted[group], doubles))
            return;
    }
}

void pgmb_choose_blocks(pgmb_choice *c, const pgmb_nest *nest, size_t width)
{
    choose_packing(c, nest, width);
    for (int g = 0; g < PGMB_GROUPS; g++)
        c->block[g] = 1;
    grow(c, PGMB_ROWS, PGMB_TILE_ROWS, PGMB_PANEL_DOUBLES);
    grow(c, PGMB_COLUMNS, PGMB_TILE_ROWS, PGMB_PANEL_DOUBLES);
    grow(c, PGMB_TERMS, FEWEST_TERMS, PGMB_PANEL_DOUBLES);
    grow_in_memory_order(c, nest, SHORTEST_RUN, PGMB_PANEL_DOUBLES);

    size_t reuse = PGMB_MIN(c->counts[PGMB_ROWS], c->counts[PGMB_COLUMNS]);
    bool streams = false;
    for (int t = 0; t < PGMB_TABLES; t++)
        streams |= reuse <= PGMB_TILE_ROWS && c->packed[t] && !pgmb_choice_is_scalar(c, t);
    size_t doubles = streams ? STREAM_PANEL_DOUBLES : PGMB_PANEL_DOUBLES;
    for (size_t length = 2 * PGMB_TILE_ROWS; reuse > 1 && length <= ENOUGH_REUSE; length *= 2) {
        for (pgmb_group g = PGMB_TERMS; g >= PGMB_ROWS; g--)
            grow(c, g, length, doubles);
    }
    grow_in_memory_order(c, nest, SIZE_MAX, doubles);
    for (pgmb_group g = PGMB_TERMS; g >= PGMB_ROWS; g--)
        grow(c, g, PGMB_LONGEST_BLOCK, doubles);
}
