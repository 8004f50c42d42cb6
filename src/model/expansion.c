/* Full tables for structured factors. */
#include "base/float_mode.h"
#include "base/size_label.h"
#include "model/conditional.h"
#include "model/limits.h"
#include "model/names.h"
#include "model/structure.h"

static pgmb_status expand_effects(const pgmb_model *model, uint32_t factor, pgmb_arena *arena,
                                  double *table, pgmb_error *err)
{
    const pgmb_factor *stored = &model->factors[factor];
    pgmb_noisy_max noisy = {0};
    pgmb_model_noisy_max(model, factor, &noisy);

    /* The rounding of many rows would add up in the table. */
    double *divided = pgmb_arena_alloc(arena, stored->n_entries, sizeof *divided);
    if (!divided)
        return pgmb_fail_memory(err);
    pgmb_divide_rows(model, stored, divided);
    noisy.effects = divided;
    if (pgmb_expand_noisy_max(model, &noisy, table))
        return PGMB_OK;
    return pgmb_fail(err, PGMB_ERROR, "a probability of %s is below the range of a double",
                     pgmb_variable_label(model, pgmb_child_of(stored)).text);
}

static pgmb_status check_size(const pgmb_model *model, uint32_t factor, pgmb_error *err)
{
    const pgmb_factor *stored = &model->factors[factor];
    if (pgmb_can_be_dense(model, stored->scope, stored->arity))
        return PGMB_OK;
    return pgmb_fail(err, PGMB_TOO_LARGE,
                     "factor %u is %s of %u variables, whose full table would be too large", factor,
                     stored->is_conditional ? "a noisy-max" : "a sparse factor", stored->arity);
}

pgmb_status pgmb_expand_factor(const pgmb_model *model, uint32_t factor, pgmb_arena *arena,
                               pgmb_factor *expanded, pgmb_error *err)
{
    PGMB_TRY(check_size(model, factor, err));
    pgmb_factor dense = model->factors[factor];
    dense.n_entries = (size_t)pgmb_full_entries(model, dense.scope, dense.arity);
    double *table = pgmb_arena_alloc(arena, dense.n_entries, sizeof *table);
    if (!table)
        return pgmb_fail_memory(err);
    pgmb_sparse_factor sparse;
    if (pgmb_model_sparse_factor(model, factor, &sparse))
        pgmb_expand_sparse(model, &sparse, table);
    else
        PGMB_TRY(expand_effects(model, factor, arena, table, err));
    dense.table = table;
    *expanded = dense;
    return PGMB_OK;
}

/* ---- Whole models ---- */

static bool is_to_expand(const pgmb_model *model, uint32_t factor, unsigned kept_kinds)
{
    pgmb_factor_kind kind = pgmb_kind_of(model, factor);
    return kind != PGMB_DENSE && !(kept_kinds & 1U << kind);
}

pgmb_status pgmb_check_room(double n_entries, size_t most_entries, size_t memory_bytes,
                            pgmb_error *err)
{
    double needed_bytes = n_entries * sizeof(double);
    double most_bytes = PGMB_MIN((double)most_entries * sizeof(double), (double)memory_bytes);
    if (needed_bytes <= most_bytes)
        return PGMB_OK;
    return pgmb_fail(err, PGMB_TOO_LARGE,
                     "the tables for the sparse and noisy-max factors would take %s, more than the "
                     "%s of %s",
                     pgmb_size_label(needed_bytes).text,
                     most_bytes < (double)memory_bytes ? "fixed limit" : "memory limit",
                     pgmb_size_label(most_bytes).text);
}

/* A model may grow as much as a sparse file of its size may. */
static pgmb_status check_growth(const pgmb_model *model, unsigned kept_kinds, size_t memory_bytes,
                                pgmb_error *err)
{
    size_t n_numbers = model->total.stored_entries;
    double n_entries = 0;
    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *factor = &model->factors[f];
        n_numbers += factor->arity;
        if (!is_to_expand(model, f, kept_kinds) || model->structures[f].owner != f)
            continue;
        PGMB_TRY(check_size(model, f, err));
        n_entries += pgmb_full_entries(model, factor->scope, factor->arity);
    }
    size_t most =
        PGMB_MAX_EXPANDED_ENTRIES + PGMB_MAX_EXPANSION_PER_BYTE * sizeof(double) * n_numbers;
    return pgmb_check_room(n_entries, PGMB_MIN(most, PGMB_MAX_STORED_ENTRIES), memory_bytes, err);
}

pgmb_status pgmb_expand_model(pgmb_model *view, unsigned kept_kinds, size_t memory_bytes,
                              pgmb_arena *arena, pgmb_error *err)
{
    if (!view->structures)
        return PGMB_OK;
    const pgmb_model source = *view;
    PGMB_TRY(check_growth(&source, kept_kinds, memory_bytes, err));
    pgmb_factor *factors =
        pgmb_arena_copy(arena, source.factors, source.n_factors, sizeof *factors);
    pgmb_structure *structures = pgmb_arena_alloc(arena, source.n_factors, sizeof *structures);
    if (!factors || !structures)
        return pgmb_fail_memory(err);
    for (uint32_t f = 0; f < source.n_factors; f++) {
        const pgmb_structure *stored = &source.structures[f];
        structures[f] = (pgmb_structure){stored->kind, stored->owner, .tuples = stored->tuples};
        if (!is_to_expand(&source, f, kept_kinds))
            continue;
        if (stored->owner == f)
            PGMB_TRY(pgmb_expand_factor(&source, f, arena, &factors[f], err));
        factors[f].table = factors[stored->owner].table;
        factors[f].n_entries = factors[stored->owner].n_entries;
        structures[f] = (pgmb_structure){.kind = PGMB_DENSE};
        view->total.entries += factors[f].n_entries - source.factors[f].n_entries;
    }
    view->factors = factors;
    view->structures = kept_kinds ? structures : NULL;
    return PGMB_OK;
}

/* ---- For programs that look at a model ---- */

/* What cannot be expanded is lent with no table. NULL if memory runs out even for that. */
static const pgmb_factor *lend(pgmb_model *model, uint32_t factor, const pgmb_factor *owner)
{
    pgmb_structure *structure = &model->structures[factor];
    if (structure->expanded)
        return structure->expanded;
    pgmb_factor dense = model->factors[factor];
    dense.table = owner ? owner->table : NULL;
    dense.n_entries = owner ? owner->n_entries : 0;
    pgmb_error ignored;
    if (!owner)
        pgmb_expand_factor(model, factor, &model->arena, &dense, &ignored);
    structure->expanded = pgmb_arena_copy(&model->arena, &dense, 1, sizeof dense);
    return structure->expanded;
}

const pgmb_factor *pgmb_model_factor(const pgmb_model *model, uint32_t factor)
{
    static const pgmb_factor nothing;
    if (pgmb_kind_of(model, factor) == PGMB_DENSE)
        return &model->factors[factor];
    PGMB_USE_OWN_FLOAT_MODE();
    const pgmb_factor *lent = NULL;
#pragma omp critical(pgmb_lent_factors)
    {
        const pgmb_factor *owner = lend((pgmb_model *)model, model->structures[factor].owner, NULL);
        if (owner)
            lent = lend((pgmb_model *)model, factor, owner);
    }
    return lent ? lent : &nothing;
}
