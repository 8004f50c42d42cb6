/* For writers of costs: the negated logs of a model, as whole numbers of some decimal unit. */
#ifndef PGMB_FORMATS_COMMON_COSTS_H
#define PGMB_FORMATS_COMMON_COSTS_H

#include "model/model.h"

#include <math.h>

typedef struct pgmb_costs {
    int n_decimals;
    int64_t scale; /* units in a cost of 1: ten to the power of the decimals */
    bool is_exact;
    int64_t *lifts;        /* per factor: what makes its least cost 0, if that is negative */
    int64_t total_lift;    /* of all factors */
    int64_t total_largest; /* the sum of their largest finite costs, where those are positive */
} pgmb_costs;

/* Takes the fewest decimals that lose nothing or, failing that, the most that leave every total
 * exact in a double, up to a limit. The tables hold logs. Fails if even whole costs are too large.
 */
pgmb_status pgmb_choose_costs(pgmb_costs *costs, const pgmb_model *model, int most_decimals,
                              pgmb_arena *arena, pgmb_error *err);

/* Of a finite log, in units, and not lifted. */
static inline int64_t pgmb_cost_of(const pgmb_costs *costs, double log_value)
{
    const double half = 0.5;
    double units = -log_value * (double)costs->scale;
    /* From 2^52 on a double is whole already, and adding a half would round it again. */
    return (int64_t)(fabs(units) < 0x1p52 ? units + copysign(half, units) : units);
}

/* The least total, in units and not lifted, that is no solution: for the cutoff, or any total. */
int64_t pgmb_cost_bound(const pgmb_costs *costs, const pgmb_model *model);

/* For the formats whose costs are whole and lifted: the same, with a note on what that changes. */
pgmb_status pgmb_choose_whole_costs(pgmb_costs *costs, const pgmb_model *model, pgmb_arena *arena,
                                    pgmb_error *note, pgmb_error *err);

#endif
