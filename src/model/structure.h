/* Factors that are stored by their structure, because their full tables may be huge.
 *
 * The `table` and `n_entries` of such a factor are its parameters. Code that treats the numbers one
 * by one, or a conditional table row by row, therefore works on any kind. Code that finds an entry
 * by its states must expand the factor first. */
#ifndef PGMB_MODEL_STRUCTURE_H
#define PGMB_MODEL_STRUCTURE_H

#include "model/model.h"

/* HDF5 files hold these values. */
typedef enum pgmb_factor_kind {
    PGMB_DENSE,
    /* The table is the default entry, then the entry of each tuple. It is never conditional. */
    PGMB_SPARSE,
    /* The table is the `effects` of a pgmb_noisy_max. It is conditional, and holds values. */
    PGMB_NOISY_MAX,
    PGMB_NOISY_MIN
} pgmb_factor_kind;

typedef struct pgmb_structure {
    pgmb_factor_kind kind;
    uint32_t owner;              /* the first factor with these parameters */
    const uint32_t *tuples;      /* of a sparse factor: rows of states, distinct and ascending */
    const pgmb_factor *expanded; /* once pgmb_model_factor has been asked for it */
} pgmb_structure;

/* A noisy-max that lowering has made a chain. It has an auxiliary variable for each parent. */
typedef struct pgmb_noisy_chain {
    pgmb_noisy_max noisy;
    uint32_t first_auxiliary;
} pgmb_noisy_chain;

static inline pgmb_factor_kind pgmb_kind_of(const pgmb_model *model, uint32_t factor)
{
    return model->structures ? model->structures[factor].kind : PGMB_DENSE;
}

static inline bool pgmb_is_noisy(pgmb_factor_kind kind)
{
    return kind == PGMB_NOISY_MAX || kind == PGMB_NOISY_MIN;
}

/* The size of the full table over a scope, which may be infinite; and whether the limits allow it.
 */
double pgmb_full_entries(const pgmb_model *model, const uint32_t *scope, uint32_t arity);
bool pgmb_can_be_dense(const pgmb_model *model, const uint32_t *scope, uint32_t arity);

/* Whether one table could serve both factors, whose variables exist. */
bool pgmb_same_shape(const pgmb_model *model, const pgmb_factor *a, const pgmb_factor *b);

/* The indices of the tuples, by ascending states. The caller frees them. NULL if memory runs out.
 */
size_t *pgmb_sorted_tuples(const pgmb_sparse_factor *sparse);

/* ---- Building ---- */

/* Checks that the next factor's variables exist and are distinct, however many they are. */
pgmb_status pgmb_model_check_scope(const pgmb_model *model, const uint32_t *scope, size_t arity,
                                   pgmb_error *err);

/* Copies only the scope. The caller has checked all of the factor. */
pgmb_status pgmb_model_append_structured(pgmb_model *model, pgmb_factor factor,
                                         pgmb_structure structure, pgmb_error *err);

/* As pgmb_model_add_sparse_factor. If one tuple is at fault, `*culprit` becomes its index. */
pgmb_status pgmb_model_add_tuples(pgmb_model *model, const pgmb_sparse_factor *sparse,
                                  size_t *culprit, pgmb_error *err);

/* The number of effects that a noisy-max over this scope, which has been checked, needs. */
size_t pgmb_count_effects(const pgmb_model *model, const uint32_t *scope, uint32_t arity);

/* ---- Expanding ---- */

/* Where a tuple lies in the full table. */
size_t pgmb_tuple_entry(const pgmb_model *model, const pgmb_sparse_factor *sparse, size_t tuple);

/* Both fill a full table. The second is false if a probability is too small for a double. */
void pgmb_expand_sparse(const pgmb_model *model, const pgmb_sparse_factor *sparse, double *table);
bool pgmb_expand_noisy_max(const pgmb_model *model, const pgmb_noisy_max *noisy, double *table);

/* Gives a structured factor a full table in the arena. PGMB_TOO_LARGE past the limits on one. */
pgmb_status pgmb_expand_factor(const pgmb_model *model, uint32_t factor, pgmb_arena *arena,
                               pgmb_factor *expanded, pgmb_error *err);

/* PGMB_TOO_LARGE if so many entries, which stand in for structured factors, pass either limit. */
pgmb_status pgmb_check_room(double n_entries, size_t most_entries, size_t memory_bytes,
                            pgmb_error *err);

/* Expands the factors of `view`, a shallow copy of a model, but for the kinds that have their bit
 * in `kept_kinds`. Shared parameters become a shared table. PGMB_TOO_LARGE if the tables would be
 * out of all proportion to the model, or larger than `memory_bytes`. */
pgmb_status pgmb_expand_model(pgmb_model *view, unsigned kept_kinds, size_t memory_bytes,
                              pgmb_arena *arena, pgmb_error *err);

#endif
