/* One way of running a contraction, and an estimate of its time. For layout.c alone. */
#ifndef PGMB_INFER_KERNELS_CHOICE_H
#define PGMB_INFER_KERNELS_CHOICE_H

#include "infer/kernels/layout.h"

/* How one table relates to the lanes. */
typedef struct pgmb_fit {
    bool has_lanes;
    bool in_place;
    double runs;    /* of lanes, in the whole table */
    double windows; /* far-apart places that the first vector draws on */
    size_t span;    /* of the entries that it takes from each */
} pgmb_fit;

/* Tables and groups are named as in the nest, even if x and y are to change places. */
typedef struct pgmb_choice {
    bool is_wide;
    uint64_t is_lane; /* a bit per loop */
    uint8_t lane_loops[PGMB_MOST_LANE_LOOPS];
    size_t n_lane_loops;
    size_t lanes;
    pgmb_fit fits[PGMB_TABLES];
    size_t counts[PGMB_GROUPS]; /* iterations of the other loops */

    bool swapped;
    bool packed[PGMB_TABLES];
    size_t pitch[PGMB_TABLES];
    size_t block[PGMB_GROUPS];
} pgmb_choice;

static inline pgmb_group pgmb_group_of(const pgmb_loop *loop)
{
    if (!loop->stride[PGMB_Z])
        return PGMB_TERMS;
    if (!loop->stride[PGMB_Y])
        return PGMB_ROWS;
    return loop->stride[PGMB_X] ? PGMB_BATCHES : PGMB_COLUMNS;
}

/* The table, or the group, that takes this one's role once x and y have changed places or not. */
static inline int pgmb_choice_table(const pgmb_choice *choice, int table)
{
    return choice->swapped && table != PGMB_Z ? PGMB_X + PGMB_Y - table : table;
}

static inline pgmb_group pgmb_choice_group(const pgmb_choice *choice, pgmb_group group)
{
    bool changes = choice->swapped && (group == PGMB_ROWS || group == PGMB_COLUMNS);
    return changes ? (pgmb_group)(PGMB_ROWS + PGMB_COLUMNS - group) : group;
}

static inline pgmb_form pgmb_choice_form(const pgmb_choice *choice)
{
    if (!choice->fits[pgmb_choice_table(choice, PGMB_Y)].has_lanes)
        return PGMB_BROADCAST;
    return choice->fits[PGMB_Z].has_lanes ? PGMB_LANEWISE : PGMB_DOT;
}

/* Whether the kernel takes one double of the table for all lanes. */
static inline bool pgmb_choice_is_scalar(const pgmb_choice *choice, int table)
{
    if (table == PGMB_Z)
        return pgmb_choice_form(choice) == PGMB_DOT;
    return table == pgmb_choice_table(choice, PGMB_Y) && !choice->fits[table].has_lanes;
}

static inline bool pgmb_choice_must_pack(const pgmb_choice *choice, int table)
{
    return !choice->fits[table].in_place && !pgmb_choice_is_scalar(choice, table);
}

/* Given the lanes, decides what to pack and how long the blocks are. */
void pgmb_choose_blocks(pgmb_choice *choice, const pgmb_nest *nest, size_t width);

/* A lower bound from the lanes alone: arithmetic, and packing each table once. */
double pgmb_least_cycles(const pgmb_choice *choice, const pgmb_isa *isa);

/* What the blocks add to that: packing again, and the traffic to the outer caches and memory. */
double pgmb_block_cycles(const pgmb_choice *choice, const pgmb_nest *nest, const pgmb_isa *isa);

#endif
