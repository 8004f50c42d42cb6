#include "formats/common/table_views.h"

#include "model/conditional.h"
#include "model/shared_tables.h"
#include "model/structure.h"

#include <stdlib.h>

/* How far a table entry may move, relatively, when a log becomes a denormal value. */
static const double CONVERSION_TOLERANCE = 1e-12;

/* ---- Structured factors ---- */

pgmb_status pgmb_expand_tables(pgmb_model *view, unsigned keeps, pgmb_arena *arena, pgmb_error *err)
{
    unsigned kinds = keeps & PGMB_KEEPS_SPARSE ? 1U << PGMB_SPARSE : 0;
    /* The effects of a noisy-max are never logs. */
    if (keeps & PGMB_KEEPS_NOISY_MAX && (keeps & PGMB_KEEPS_VALUES || !(keeps & PGMB_KEEPS_LOGS)))
        kinds |= 1U << PGMB_NOISY_MAX | 1U << PGMB_NOISY_MIN;
    pgmb_status status = pgmb_expand_model(view, kinds, SIZE_MAX, arena, err);
    return status == PGMB_TOO_LARGE ? PGMB_ERROR : status;
}

/* ---- Values and logs ---- */

static bool keeps_table(unsigned keeps, const pgmb_factor *factor)
{
    unsigned kinds = keeps & (PGMB_KEEPS_VALUES | PGMB_KEEPS_LOGS);
    return kinds != (factor->is_log ? PGMB_KEEPS_VALUES : PGMB_KEEPS_LOGS);
}

/* From values to logs, or back. */
static pgmb_status convert_table(pgmb_factor *factor, uint32_t index, pgmb_arena *arena,
                                 pgmb_error *err)
{
    double *table = pgmb_arena_alloc(arena, factor->n_entries, sizeof *table);
    if (!table)
        return pgmb_fail_memory(err);
    for (size_t i = 0; i < factor->n_entries; i++) {
        double entry = factor->table[i];
        table[i] = factor->is_log ? exp(entry) : log(entry);
        if (factor->is_log && isfinite(entry) && !isnormal(table[i]) &&
            fabs(log(table[i]) - entry) > CONVERSION_TOLERANCE)
            return pgmb_fail(err, PGMB_ERROR,
                             "factor %u has the entry exp(%g), which is beyond the range of a "
                             "double, and the format has no tables of logs",
                             index, entry);
    }
    factor->table = table;
    factor->is_log = !factor->is_log;
    return PGMB_OK;
}

pgmb_status pgmb_convert_tables(pgmb_model *view, unsigned keeps, pgmb_arena *arena,
                                pgmb_error *err)
{
    uint32_t first = 0;
    while (first < view->n_factors && keeps_table(keeps, &view->factors[first]))
        first++;
    if (first == view->n_factors)
        return PGMB_OK;

    uint32_t *owners = pgmb_table_owners(view);
    pgmb_factor *factors = pgmb_arena_copy(arena, view->factors, view->n_factors, sizeof *factors);
    pgmb_status status = PGMB_OK;
    if (!owners || !factors)
        status = pgmb_fail_memory(err);
    for (uint32_t f = first; f < view->n_factors && status == PGMB_OK; f++) {
        if (owners[f] != f) {
            factors[f].table = factors[owners[f]].table;
            factors[f].is_log = factors[owners[f]].is_log;
        } else if (!keeps_table(keeps, &factors[f])) {
            status = convert_table(&factors[f], f, arena, err);
        }
    }
    view->factors = factors;
    free(owners);
    return status;
}

/* ---- Rounded rows ---- */

static bool is_rounded(const pgmb_model *model, const pgmb_factor *table)
{
    return table->is_conditional && !pgmb_rows_sum_to_one(model, table, PGMB_ROW_NOISE) &&
           pgmb_rows_sum_to_one(model, table, PGMB_ROW_TOLERANCE);
}

static pgmb_status divide_table(const pgmb_model *model, pgmb_factor *table, pgmb_arena *arena,
                                pgmb_error *err)
{
    double *divided = pgmb_arena_alloc(arena, table->n_entries, sizeof *divided);
    if (!divided)
        return pgmb_fail_memory(err);
    pgmb_divide_rows(model, table, divided);
    table->table = divided;
    return PGMB_OK;
}

pgmb_status pgmb_divide_tables(pgmb_model *view, pgmb_arena *arena, pgmb_error *err)
{
    const pgmb_factor *written = view->factors;
    uint32_t first = 0;
    while (first < view->n_factors && !is_rounded(view, &written[first]))
        first++;
    if (first == view->n_factors)
        return PGMB_OK;

    uint32_t *owners = pgmb_table_owners(view);
    pgmb_factor *factors = pgmb_arena_copy(arena, written, view->n_factors, sizeof *factors);
    pgmb_status status = PGMB_OK;
    if (!owners || !factors)
        status = pgmb_fail_memory(err);
    for (uint32_t f = first; f < view->n_factors && status == PGMB_OK; f++) {
        if (!written[f].is_conditional)
            continue;
        if (owners[f] != f && pgmb_same_rows(view, &written[owners[f]], &written[f]))
            factors[f].table = factors[owners[f]].table;
        else if (is_rounded(view, &written[f]))
            status = divide_table(view, &factors[f], arena, err);
    }
    view->factors = factors;
    free(owners);
    return status;
}
