/* Something that answers a batch's cases in place of our engines, as `bench` does. */
#ifndef PGMB_BATCH_STAND_IN_H
#define PGMB_BATCH_STAND_IN_H

#include "results/record.h"
#include "solver/solver.h"

struct pgmb_batch_item;

typedef struct pgmb_stand_in {
    /* Fills one record's answer and times, with memory from the arena. Any thread may call it. */
    void (*answer)(const void *context, const struct pgmb_batch_item *item, const pgmb_case *given,
                   pgmb_workspace *workspace, pgmb_arena *arena, pgmb_record *record);
    const void *context;
    uint64_t hash;        /* of what decides its answers */
    uint64_t limits_hash; /* of what decides only the approximate ones */
} pgmb_stand_in;

#endif
