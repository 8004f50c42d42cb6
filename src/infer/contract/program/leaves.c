/* A model's tables in each arithmetic. They are used in place where they can be. */
#include "infer/contract/program/machine.h"
#include "infer/core/indexing.h"
#include "infer/kernels/logs.h"

enum {
    LOWEST_PEAK_IN_PLACE = -100 /* lower would waste too much of the range below */
};

static void *as_logs(pgmb_job *job, const pgmb_factor *factor)
{
    if (factor->is_log)
        return (void *)factor->table;
    double *logs = PGMB_SCRATCH(job, double, factor->n_entries);
    pgmb_write_logs(factor, logs);
    return logs;
}

static void *as_wides(pgmb_job *job, const pgmb_factor *factor)
{
    pgmb_wide *wides = PGMB_SCRATCH(job, pgmb_wide, factor->n_entries);
    for (size_t i = 0; i < factor->n_entries; i++)
        wides[i] = pgmb_wide_for_table(pgmb_factor_entry(factor, i));
    return wides;
}

/* Entries that are too small for a scaled double are raised to the floor. */
static pgmb_table as_doubles(pgmb_job *job, const pgmb_factor *factor)
{
    double largest = pgmb_largest(factor->table, factor->n_entries);
    int peak = pgmb_power_above(largest);
    if (!factor->is_log && peak >= LOWEST_PEAK_IN_PLACE && peak <= PGMB_TARGET_PEAK)
        return (pgmb_table){(void *)factor->table, 0, -INFINITY, peak};

    pgmb_wide top = factor->is_log ? pgmb_wide_exp(largest) : pgmb_wide_of(largest, 0);
    double *scaled = PGMB_SCRATCH(job, double, factor->n_entries);
    pgmb_table table = {scaled, top.exponent - PGMB_TARGET_PEAK, -INFINITY, PGMB_TARGET_PEAK};
    for (size_t i = 0; i < factor->n_entries; i++) {
        pgmb_wide entry = pgmb_factor_entry(factor, i);
        entry.exponent -= table.exponent;
        if (entry.mantissa != 0 && entry.exponent < PGMB_FLOOR_POWER) {
            entry.exponent = PGMB_FLOOR_POWER;
            table.floor = PGMB_FLOOR_POWER + table.exponent;
        }
        scaled[i] = pgmb_wide_value(entry);
    }
    return table;
}

const pgmb_table *pgmb_leaves_of(pgmb_job *job, const pgmb_model *model, pgmb_arithmetic arithmetic)
{
    pgmb_table *leaves = PGMB_SCRATCH(job, pgmb_table, model->n_factors);
    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *factor = &model->factors[f];
        if (arithmetic == PGMB_MAXIMA)
            leaves[f] = (pgmb_table){.entries = as_logs(job, factor)};
        else if (pgmb_are_wide(pgmb_numbers_of(arithmetic)))
            leaves[f] = (pgmb_table){.entries = as_wides(job, factor)};
        else
            leaves[f] = as_doubles(job, factor);
        if (arithmetic == PGMB_STRICT && leaves[f].floor > -INFINITY)
            return NULL;
    }
    return leaves;
}
