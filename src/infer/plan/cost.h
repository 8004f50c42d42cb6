/* What plans cost. The unit is the time of one multiply-add in each of the three contractions of a
 * step: one upward, and one downward for each child. */
#ifndef PGMB_INFER_PLAN_COST_H
#define PGMB_INFER_PLAN_COST_H

#include "infer/plan/tree.h"

#include <math.h>

/* Of storing an entry and reading it back, if fusion and slicing will keep it in cache. */
#define PGMB_ENTRY_COST 6.0

static inline double pgmb_tree_cost(const pgmb_shapes *shapes)
{
    return shapes->work + PGMB_ENTRY_COST * shapes->stored;
}

/* The same for one of so many entries that are in use together. */
static inline double pgmb_entry_cost(double entries)
{
    static const struct {
        double most_entries;
        double cost;
    } LEVELS[] = {
        {0x1p16, 4},   /* L2 */
        {0x1p19, 6},   /* L3 */
        {0x1p21, 10},  /* L3, if no one else is using it */
        {0x1p23, 24},  /* partly main memory */
        {INFINITY, 32} /* main memory */
    };
    size_t level = 0;
    while (entries > LEVELS[level].most_entries)
        level++;
    return LEVELS[level].cost;
}

/* Of having the system supply and clear the pages for so many entries and their adjoints. That is
 * paid once, however many slices then use them, and earlier models will have paid for some. */
static inline double pgmb_fresh_memory_cost(double entries)
{
    const double entries_at_hand = 0x1p22;
    const double fresh_entry_cost = 120;
    return fresh_entry_cost * fmax(entries - entries_at_hand, 0);
}

#endif
