#include "model/conditional.h"

#include "model/names.h"

#include <stdio.h>
#include <string.h>

double pgmb_row_sum(const pgmb_model *model, const pgmb_factor *table, size_t row)
{
    size_t length = pgmb_row_length(model, table);
    const double *entries = table->table + row * length;
    if (!table->is_log)
        return pgmb_sum_of_values(entries, length);
    double sum = 0;
    for (size_t s = 0; s < length; s++)
        sum += exp(entries[s]);
    return sum;
}

static inline bool values_sum_to_one(const pgmb_factor *table, size_t length, double tolerance)
{
    const double *end = table->table + table->n_entries;
    for (const double *row = table->table; row < end; row += length)
        if (fabs(pgmb_sum_of_values(row, length) - 1) > tolerance)
            return false;
    return true;
}

bool pgmb_rows_sum_to_one(const pgmb_model *model, const pgmb_factor *table, double tolerance)
{
    size_t length = pgmb_row_length(model, table);
    /* Readers ask this of every table. With a constant length, the sum of a row is no loop. */
    if (!table->is_log && length == 2)
        return values_sum_to_one(table, 2, tolerance);
    if (!table->is_log)
        return values_sum_to_one(table, length, tolerance);
    for (size_t row = 0; row * length < table->n_entries; row++)
        if (fabs(pgmb_row_sum(model, table, row) - 1) > tolerance)
            return false;
    return true;
}

size_t pgmb_first_stray_row(const pgmb_model *model, const pgmb_factor *table)
{
    if (pgmb_rows_sum_to_one(model, table, PGMB_ROW_TOLERANCE))
        return PGMB_NO_ROW;
    size_t row = 0;
    while (pgmb_is_rounded_one(pgmb_row_sum(model, table, row)))
        row++;
    return row;
}

void pgmb_divide_rows(const pgmb_model *model, const pgmb_factor *table, double *divided)
{
    size_t length = pgmb_row_length(model, table);
    for (size_t row = 0; row < table->n_entries / length; row++) {
        double sum = pgmb_row_sum(model, table, row);
        for (size_t i = row * length; i < (row + 1) * length; i++)
            divided[i] = table->is_log ? table->table[i] - log(sum) : table->table[i] / sum;
    }
}

/* What does not fit is cut off. */
static void append(pgmb_row_label *label, const char *first, const char *second)
{
    size_t used = strlen(label->text);
    snprintf(label->text + used, sizeof label->text - used, "%s%s", first, second);
}

pgmb_row_label pgmb_label_row(const pgmb_model *model, const pgmb_factor *table, size_t row)
{
    pgmb_row_label label = {""};
    append(&label, pgmb_variable_label(model, pgmb_child_of(table)).text, "");
    size_t stride = table->n_entries / pgmb_row_length(model, table);
    for (uint32_t i = 0; i + 1 < table->arity; i++) {
        uint32_t parent = table->scope[i];
        stride /= model->cardinalities[parent];
        uint32_t state = (uint32_t)(row / stride % model->cardinalities[parent]);
        append(&label, i == 0 ? " given (" : ", ", pgmb_state_label(model, parent, state).text);
    }
    append(&label, table->arity > 1 ? ")" : "", "");
    return label;
}

uint32_t pgmb_first_stray_table(const pgmb_model *model)
{
    /* A table that many factors in a row share is checked once. */
    const pgmb_factor *checked = NULL;
    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *table = &model->factors[f];
        if (!table->is_conditional || (checked && pgmb_same_rows(model, checked, table)))
            continue;
        if (!pgmb_rows_sum_to_one(model, table, PGMB_ROW_TOLERANCE))
            return f;
        checked = table;
    }
    return PGMB_NONE;
}

bool pgmb_is_all_conditional(const pgmb_model *model)
{
    for (uint32_t f = 0; f < model->n_factors; f++)
        if (!model->factors[f].is_conditional)
            return false;
    return model->n_factors > 0;
}
