#include "infer/reduce/lowering.h"

#include "base/error.h"
#include "infer/reduce/structured.h"
#include "model/conditional.h"
#include "model/shared_tables.h"

#include <float.h>
#include <stdlib.h>

/* Dividing by a sum this close to 1 would only round the entries differently. */
static const double ROUNDING = 2 * DBL_EPSILON;

static bool has_exact_rows(const pgmb_model *model, const pgmb_factor *table)
{
    size_t n_rows = table->n_entries / model->cardinalities[pgmb_child_of(table)];
    for (size_t row = 0; row < n_rows; row++)
        if (!(fabs(pgmb_row_sum(model, table, row) - 1) <= ROUNDING))
            return false;
    return true;
}

static bool is_lowered(const pgmb_model *model, const pgmb_factor *factor)
{
    return !factor->is_conditional || has_exact_rows(model, factor);
}

static pgmb_status lower_table(const pgmb_model *model, pgmb_factor *table, pgmb_arena *arena,
                               pgmb_error *err)
{
    if (is_lowered(model, table))
        return PGMB_OK;
    if (pgmb_first_stray_row(model, table) != PGMB_NO_ROW) {
        table->is_conditional = false;
        return PGMB_OK;
    }
    double *divided = pgmb_arena_alloc(arena, table->n_entries, sizeof *divided);
    if (!divided)
        return pgmb_fail_memory(err);
    pgmb_divide_rows(model, table, divided);
    table->table = divided;
    return PGMB_OK;
}

static bool has_same_rows(const pgmb_model *model, const pgmb_factor *a, const pgmb_factor *b)
{
    return model->cardinalities[pgmb_child_of(a)] == model->cardinalities[pgmb_child_of(b)];
}

/* Factors that share a table go on doing so. */
static pgmb_status lower_tables(pgmb_model *model, const uint32_t *owners, pgmb_arena *arena,
                                pgmb_error *err)
{
    for (uint32_t f = 0; f < model->n_factors; f++) {
        pgmb_factor *factor = &model->factors[f];
        const pgmb_factor *owner = &model->factors[owners[f]];
        if (owners[f] != f && factor->is_conditional && has_same_rows(model, factor, owner)) {
            factor->table = owner->table;
            factor->is_conditional = owner->is_conditional;
        } else {
            PGMB_TRY(lower_table(model, factor, arena, err));
        }
    }
    return PGMB_OK;
}

static pgmb_status lower_rows(const pgmb_model *source, pgmb_arena *arena, pgmb_model *lowered,
                              pgmb_error *err)
{
    uint32_t n_lowered = 0;
    while (n_lowered < source->n_factors && is_lowered(source, &source->factors[n_lowered]))
        n_lowered++;
    if (n_lowered == source->n_factors)
        return PGMB_OK;

    lowered->factors =
        pgmb_arena_copy(arena, source->factors, source->n_factors, sizeof *source->factors);
    uint32_t *owners = pgmb_table_owners(source);
    pgmb_status status = PGMB_OK;
    if (lowered->factors && owners)
        status = lower_tables(lowered, owners, arena, err);
    else
        status = pgmb_fail_memory(err);
    free(owners);
    return status;
}

pgmb_status pgmb_lower(const pgmb_model *source, const pgmb_request *request, pgmb_arena *arena,
                       pgmb_model *lowered, pgmb_error *err)
{
    if (source->refusal)
        return pgmb_fail(err, PGMB_ERROR, "%s", source->refusal);
    *lowered = *source;
    PGMB_TRY(lower_rows(source, arena, lowered, err));
    return lowered->structures ? pgmb_lower_structured(lowered, request, arena, err) : PGMB_OK;
}
