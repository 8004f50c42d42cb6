#include "model/conditional.h"

double pgmb_row_sum(const pgmb_model *model, const pgmb_factor *table, size_t row)
{
    size_t length = model->cardinalities[pgmb_child_of(table)];
    const double *entries = table->table + row * length;
    double sum = 0;
    for (size_t s = 0; s < length; s++)
        sum += table->is_log ? exp(entries[s]) : entries[s];
    return sum;
}

size_t pgmb_first_stray_row(const pgmb_model *model, const pgmb_factor *table)
{
    size_t n_rows = table->n_entries / model->cardinalities[pgmb_child_of(table)];
    for (size_t row = 0; row < n_rows; row++)
        if (!pgmb_is_rounded_one(pgmb_row_sum(model, table, row)))
            return row;
    return PGMB_NO_ROW;
}

void pgmb_divide_rows(const pgmb_model *model, const pgmb_factor *table, double *divided)
{
    size_t length = model->cardinalities[pgmb_child_of(table)];
    for (size_t row = 0; row < table->n_entries / length; row++) {
        double sum = pgmb_row_sum(model, table, row);
        for (size_t i = row * length; i < (row + 1) * length; i++)
            divided[i] = table->is_log ? table->table[i] - log(sum) : table->table[i] / sum;
    }
}
