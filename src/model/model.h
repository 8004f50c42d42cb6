/* The factor graph, as its file gave it. Read-only once built, so threads may share it. */
#ifndef PGMB_MODEL_MODEL_H
#define PGMB_MODEL_MODEL_H

#include "base/arena.h"
#include "base/array.h"
#include "base/error.h"
#include "model/name_index.h"
#include "pgmbatch.h"

/* A row of states per sample, one per variable; PGMB_NONE where a value is missing. */
typedef struct pgmb_samples {
    const uint32_t *states;
    size_t count;
} pgmb_samples;

/* Inference reads only the variable count, cardinalities and factors (and names, for messages), so
 * a model made of borrowed arrays, with the rest zeroed, is a valid argument to it. */
struct pgmb_model {
    uint32_t n_variables;
    uint32_t n_factors;
    uint32_t *cardinalities;
    pgmb_factor *factors; /* values are finite and not negative; logs are finite or -inf */
    struct pgmb_structure *structures; /* of each factor, or NULL if all are dense: structure.h */

    /* In a lowered model, so many of the last variables stand in for structured factors. The other
     * variables determine them, but for those of the noisy chains. */
    uint32_t n_auxiliary;
    uint32_t n_noisy_chains;
    struct pgmb_noisy_chain *noisy_chains;

    /* An assignment whose log value is at or below the cutoff is no MAP: toulbar2's upper bound. */
    bool has_cutoff;
    double log_cutoff;

    /* What a reader has to say, in the arena; or NULL. */
    const char *remark;  /* for every record of the model */
    const char *refusal; /* why inference must fail with PGMB_ERROR, though converting need not */

    const char *name;                /* or NULL */
    const char **variable_names;     /* NULL if the variables have no names */
    const char *const **state_names; /* NULL if none has any; else NULL for each that has none */

    pgmb_evidence *cases;
    pgmb_likelihoods *likelihoods; /* of each case; may be NULL if none has any */
    size_t n_cases;
    pgmb_samples samples;

    pgmb_arena arena;

    /* The builder's own. */
    pgmb_name_index names;
    struct {
        size_t cardinalities, variable_names, state_names, factors, structures, cases, likelihoods,
            sample_values;
    } capacity;
    struct {
        size_t states, stored_entries, entries, observations;
    } total;
};

/* For the builder: makes room in one of the arrays. False if memory runs out. */
#define PGMB_MODEL_RESERVE(model, field, wanted)                                                   \
    ((wanted) <= (model)->capacity.field ||                                                        \
     pgmb_array_grow((void *)&(model)->field, &(model)->capacity.field, wanted,                    \
                     sizeof *(model)->field))

/* Checks the limits on one more factor, and makes room for it as a dense one. */
pgmb_status pgmb_model_admit_factor(pgmb_model *model, size_t n_entries, pgmb_error *err);

/* For readers of many small factors, which would otherwise be checked twice and copied. The caller
 * has n_entries from pgmb_model_table_size and has checked the entries, and the model owns the
 * scope and the table already. */
static inline pgmb_status pgmb_model_append_factor(pgmb_model *model, pgmb_factor factor,
                                                   pgmb_error *err)
{
    if (factor.is_conditional && factor.arity == 0)
        return pgmb_fail(err, PGMB_ERROR, "factor %u is a conditional table of no variable",
                         model->n_factors);
    PGMB_TRY(pgmb_model_admit_factor(model, factor.n_entries, err));
    model->factors[model->n_factors++] = factor;
    model->total.entries += factor.n_entries;
    return PGMB_OK;
}

/* Appends a factor like this one, but in which every entry is equal.
 */
pgmb_status pgmb_model_add_uniform_factor(pgmb_model *model, const pgmb_factor *like,
                                          pgmb_error *err);

/* Those of the next factor. */
pgmb_status pgmb_model_check_entries(const pgmb_model *model, const double *table, size_t n_entries,
                                     bool is_log, pgmb_error *err);
/* Whether all of them are finite and have no sign, and so may be in any table. */
bool pgmb_are_plain_values(const double *entries, size_t count);

/* Checks that every observation is in range and that no variable is observed twice. */
pgmb_status pgmb_evidence_check(const pgmb_model *model, pgmb_evidence evidence, pgmb_error *err);
/* The same, but an observation that only repeats an earlier one is removed. */
pgmb_status pgmb_evidence_tidy(const pgmb_model *model, pgmb_observation *observations,
                               size_t *count, pgmb_error *err);
/* Checks that each variable's state is in range, or PGMB_NONE. */
pgmb_status pgmb_sample_check(const pgmb_model *model, const uint32_t *states, pgmb_error *err);

#endif
