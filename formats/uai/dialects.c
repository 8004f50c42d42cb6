#include "formats/uai/dialects.h"

#include "base/option_name.h"
#include "formats/common/remarks.h"
#include "formats/common/tables.h"
#include "model/conditional.h"

#include <stdlib.h>
#include <string.h>

/* ---- pgmpy ---- */

static bool columns_sum_to_one(const pgmb_model *model, const pgmb_factor *table)
{
    size_t n_rows = table->n_entries / pgmb_row_length(model, table);
    for (size_t row = 0; row < n_rows; row++) {
        double sum = 0;
        for (size_t i = row; i < table->n_entries; i += n_rows)
            sum += table->table[i];
        if (!pgmb_is_rounded_one(sum))
            return false;
    }
    return true;
}

bool pgmb_has_pgmpy_order(const pgmb_model *model)
{
    for (uint32_t f = 0; f < model->n_factors; f++)
        if (!model->factors[f].is_conditional || !columns_sum_to_one(model, &model->factors[f]))
            return false;
    return true;
}

static pgmb_status rearrange(const pgmb_model *model, const pgmb_factor *table, pgmb_error *err)
{
    pgmb_table_shape shape;
    pgmb_shape_clear(&shape);
    for (uint32_t i = 0; i < table->arity; i++)
        PGMB_TRY(pgmb_shape_add_axis(&shape, model->cardinalities[table->scope[i]], err));
    double *written = malloc(table->n_entries * sizeof *written);
    if (!written)
        return pgmb_fail_memory(err);
    memcpy(written, table->table, table->n_entries * sizeof *written);
    pgmb_table_from_first_fastest(&shape, written, (double *)table->table);
    free(written);
    return PGMB_OK;
}

pgmb_status pgmb_undo_pgmpy_order(pgmb_model *model, pgmb_error *err)
{
    for (uint32_t f = 0; f < model->n_factors; f++)
        PGMB_TRY(rearrange(model, &model->factors[f], err));
    return pgmb_add_remark(model, err,
                           "the tables are read with the first variable fastest, as pgmpy writes "
                           "them: their rows sum to 1 only in that order");
}

/* ---- aGrUM ---- */

/* If the line of the last token goes on with `text`, the end of that; else NULL. */
static const char *line_continues_with(const pgmb_scanner *scanner, const char *text)
{
    const char *rest = scanner->cursor + strspn(scanner->cursor, " \t");
    return strncmp(rest, text, strlen(text)) == 0 ? rest + strlen(text) : NULL;
}

/* Reads a count, and then that many numbers. */
static bool skip_list(pgmb_scanner *scanner, uint32_t *count)
{
    uint32_t item;
    bool is_read = pgmb_scan_u32(scanner, "", UINT32_MAX, count) == PGMB_OK;
    for (uint32_t i = 0; is_read && i < *count; i++)
        is_read = pgmb_scan_u32(scanner, "", UINT32_MAX, &item) == PGMB_OK;
    return is_read;
}

bool pgmb_may_be_agrum_bayes(pgmb_scanner *scanner)
{
    uint32_t n_variables, n_factors, arity;
    if (!skip_list(scanner, &n_variables) ||
        pgmb_scan_u32(scanner, "", UINT32_MAX, &n_factors) != PGMB_OK)
        return false;
    bool has_two_parents = false;
    for (uint32_t f = 0; f < n_factors; f++) {
        if (!skip_list(scanner, &arity) || !line_continues_with(scanner, "#"))
            return false;
        has_two_parents |= arity > 2;
    }
    return has_two_parents;
}

bool pgmb_is_agrum_markov(pgmb_scanner *scanner)
{
    return pgmb_scan(scanner) == PGMB_OK && line_continues_with(scanner, "# nbr Nodes");
}

/* Moves the variable to the last of the first `count` places. False if it is not among them. */
static bool move_to_end(uint32_t *scope, uint32_t count, unsigned long variable)
{
    for (uint32_t i = 0; i < count; i++) {
        if (scope[i] == variable) {
            scope[i] = scope[count - 1];
            scope[count - 1] = (uint32_t)variable;
            return true;
        }
    }
    return false;
}

pgmb_status pgmb_agrum_order_scope(pgmb_scanner *scanner, uint32_t *scope, uint32_t arity)
{
    const int decimal = 10;
    const char *text = line_continues_with(scanner, "# {");
    for (uint32_t n_left = arity; n_left > 0; n_left--) {
        char *end = NULL;
        unsigned long variable = text ? strtoul(text, &end, decimal) : 0;
        if (end == text || *end != (n_left > 1 ? ',' : '}') ||
            !move_to_end(scope, n_left, variable))
            return pgmb_scan_fail(scanner,
                                  "expected aGrUM's list of this table's variables, as in "
                                  "'# {0, 1}'; for a file in the usual order, say %s uai",
                                  pgmb_option_name("format"));
        text = end + 1;
    }
    return PGMB_OK;
}
