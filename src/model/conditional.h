/* The rows of conditional tables. A row is the child's distribution for one state of its parents.
 *
 * Files round their numbers. A conditional table whose rows all sum to within 1% of 1 therefore
 * stands for those rows divided by their sums. Any other table stands for itself. */
#ifndef PGMB_MODEL_CONDITIONAL_H
#define PGMB_MODEL_CONDITIONAL_H

#include "model/model.h"

#include <math.h>

/* A little over 1%, so that three times 0.33 passes however it rounds. */
#define PGMB_ROW_TOLERANCE 0.0100001

#define PGMB_NO_ROW SIZE_MAX

static inline uint32_t pgmb_child_of(const pgmb_factor *table)
{
    return table->scope[table->arity - 1];
}

static inline bool pgmb_is_rounded_one(double row_sum)
{
    return fabs(row_sum - 1) <= PGMB_ROW_TOLERANCE;
}

/* These take any factor of at least one variable, of values or of logs. */

double pgmb_row_sum(const pgmb_model *model, const pgmb_factor *table, size_t row);

/* The first row whose sum is not within 1% of 1, or PGMB_NO_ROW. */
size_t pgmb_first_stray_row(const pgmb_model *model, const pgmb_factor *table);

/* Writes the table with each row divided by its sum, in logs if it is in logs. No sum may be 0. */
void pgmb_divide_rows(const pgmb_model *model, const pgmb_factor *table, double *divided);

#endif
