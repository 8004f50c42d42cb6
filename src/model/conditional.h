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

/* What adding doubles can put into the sum of a row that is meant to be exact. */
#define PGMB_ROW_NOISE 1e-15

#define PGMB_NO_ROW SIZE_MAX

static inline uint32_t pgmb_child_of(const pgmb_factor *table)
{
    return table->scope[table->arity - 1];
}

static inline bool pgmb_is_rounded_one(double row_sum)
{
    return fabs(row_sum - 1) <= PGMB_ROW_TOLERANCE;
}

static inline double pgmb_sum_of_values(const double *row, size_t length)
{
    double sum = 0;
    for (size_t s = 0; s < length; s++)
        sum += row[s];
    return sum;
}

/* These take any factor of at least one variable, of values or of logs. */

static inline size_t pgmb_row_length(const pgmb_model *model, const pgmb_factor *table)
{
    return model->cardinalities[pgmb_child_of(table)];
}

/* Whether two factors share one table, and cut it into the same rows. */
static inline bool pgmb_same_rows(const pgmb_model *model, const pgmb_factor *a,
                                  const pgmb_factor *b)
{
    return a->table == b->table && a->n_entries == b->n_entries && a->is_log == b->is_log &&
           pgmb_row_length(model, a) == pgmb_row_length(model, b);
}

double pgmb_row_sum(const pgmb_model *model, const pgmb_factor *table, size_t row);

/* Whether every row sums to within `tolerance` of 1. */
bool pgmb_rows_sum_to_one(const pgmb_model *model, const pgmb_factor *table, double tolerance);

/* The first row whose sum is not within 1% of 1, or PGMB_NO_ROW. */
size_t pgmb_first_stray_row(const pgmb_model *model, const pgmb_factor *table);

/* Writes the table with each row divided by its sum, in logs if it is in logs. No sum may be 0. */
void pgmb_divide_rows(const pgmb_model *model, const pgmb_factor *table, double *divided);

/* For messages: "'wet' given ('yes', 'no')", or "'rain'" for a root. Pass `.text` to %s. */
typedef struct pgmb_row_label {
    char text[PGMB_MESSAGE_SIZE / 2];
} pgmb_row_label;

pgmb_row_label pgmb_label_row(const pgmb_model *model, const pgmb_factor *table, size_t row);

/* The first conditional table that has a stray row, or PGMB_NONE. */
uint32_t pgmb_first_stray_table(const pgmb_model *model);

/* Whether the model has factors, and each is a conditional table. */
bool pgmb_is_all_conditional(const pgmb_model *model);

#endif
