#include "formats/toulbar2/cutoff.h"

#include "model/shared_tables.h"

#include <math.h>
#include <stdlib.h>

/* Halfway to the nearest total that is allowed, so that the rounding of a sum cannot carry it
 * across; or at the bound, if no double lies between the two. */
static double place_cutoff(double log_bound, double unit)
{
    double halfway = log_bound + unit / 2;
    return halfway < log_bound + unit ? halfway : log_bound;
}

/* +inf if the table forbids everything. */
static double least_finite_entry(const pgmb_factor *factor)
{
    double least = INFINITY;
    for (size_t i = 0; i < factor->n_entries; i++)
        if (factor->table[i] < least && factor->table[i] > -INFINITY)
            least = factor->table[i];
    return least;
}

pgmb_status pgmb_set_cutoff(pgmb_model *model, double log_bound, double unit, pgmb_error *err)
{
    uint32_t *owners = pgmb_table_owners(model);
    double *least = calloc((size_t)model->n_factors + 1, sizeof *least);
    pgmb_status status = PGMB_OK;
    if (!owners || !least)
        status = pgmb_fail_memory(err);
    double least_total = 0;
    for (uint32_t f = 0; f < model->n_factors && status == PGMB_OK; f++) {
        least[f] = owners[f] == f ? least_finite_entry(&model->factors[f]) : least[owners[f]];
        least_total += least[f];
    }
    double log_cutoff = place_cutoff(log_bound, unit);
    model->has_cutoff = isfinite(log_cutoff) && least_total <= log_cutoff;
    model->log_cutoff = model->has_cutoff ? log_cutoff : 0;
    free(least);
    free(owners);
    return status;
}
