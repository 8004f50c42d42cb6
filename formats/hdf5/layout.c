/* From a model to its columns. */
#include "formats/hdf5/layout.h"

#include "io/sink.h"
#include "model/likelihoods.h"
#include "model/model.h"
#include "model/shared_tables.h"
#include "model/structure.h"

#include <stdlib.h>
#include <string.h>

const pgmb_column_layout pgmb_model_columns[PGMB_MODEL_COLUMNS] = {
    [PGMB_COLUMN_CARDINALITIES] = {"cardinalities", PGMB_HDF5_U32},
    [PGMB_COLUMN_ARITIES] = {"arities", PGMB_HDF5_U32},
    [PGMB_COLUMN_SCOPES] = {"scopes", PGMB_HDF5_U32},
    [PGMB_COLUMN_TABLES] = {"tables", PGMB_HDF5_DOUBLE},
    [PGMB_COLUMN_TABLE_KINDS] = {"table_kinds", PGMB_HDF5_U8},
    [PGMB_COLUMN_TABLE_OWNERS] = {"table_owners", PGMB_HDF5_U32},
    [PGMB_COLUMN_NAME] = {"name", PGMB_HDF5_U8},
    [PGMB_COLUMN_VARIABLE_NAMES] = {"variable_names", PGMB_HDF5_U8},
    [PGMB_COLUMN_STATE_NAMES] = {"state_names", PGMB_HDF5_U8},
    [PGMB_COLUMN_CASE_SIZES] = {"case_sizes", PGMB_HDF5_U32},
    [PGMB_COLUMN_OBSERVATIONS] = {"observations", PGMB_HDF5_U32},
    [PGMB_COLUMN_SAMPLES] = {"samples", PGMB_HDF5_U32},
    [PGMB_COLUMN_QUERY] = {"query", PGMB_HDF5_U32},
    [PGMB_COLUMN_LOG_CUTOFF] = {"log_cutoff", PGMB_HDF5_DOUBLE},
    [PGMB_COLUMN_FACTOR_KINDS] = {"factor_kinds", PGMB_HDF5_U8},
    [PGMB_COLUMN_TUPLE_COUNTS] = {"tuple_counts", PGMB_HDF5_U32},
    [PGMB_COLUMN_TUPLES] = {"tuples", PGMB_HDF5_U32},
    [PGMB_COLUMN_LIKELIHOOD_COUNTS] = {"likelihood_counts", PGMB_HDF5_U32},
    [PGMB_COLUMN_LIKELIHOOD_VARIABLES] = {"likelihood_variables", PGMB_HDF5_U32},
    [PGMB_COLUMN_LIKELIHOODS] = {"likelihoods", PGMB_HDF5_DOUBLE},
};

static void put_indices(pgmb_sink *column, const void *indices, size_t count)
{
    pgmb_sink_write(column, indices, count * sizeof(uint32_t));
}

static void put_name(pgmb_sink *column, const char *name)
{
    pgmb_sink_write(column, name, strlen(name) + 1);
}

static void encode_factors(const pgmb_model *model, const uint32_t *owners, pgmb_sink *columns)
{
    bool has_kinds = false, has_sharing = false;
    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *factor = &model->factors[f];
        put_indices(&columns[PGMB_COLUMN_ARITIES], &factor->arity, 1);
        put_indices(&columns[PGMB_COLUMN_SCOPES], factor->scope, factor->arity);
        if (owners[f] == f)
            pgmb_sink_write(&columns[PGMB_COLUMN_TABLES], factor->table,
                            factor->n_entries * sizeof *factor->table);
        has_kinds |= pgmb_table_kind(factor) != 0;
        has_sharing |= owners[f] != f;
    }
    for (uint32_t f = 0; has_kinds && f < model->n_factors; f++)
        pgmb_sink_char(&columns[PGMB_COLUMN_TABLE_KINDS],
                       (char)pgmb_table_kind(&model->factors[f]));
    if (has_sharing)
        put_indices(&columns[PGMB_COLUMN_TABLE_OWNERS], owners, model->n_factors);
}

static void encode_structures(const pgmb_model *model, const uint32_t *owners, pgmb_sink *columns)
{
    for (uint32_t f = 0; model->structures && f < model->n_factors; f++) {
        pgmb_sink_char(&columns[PGMB_COLUMN_FACTOR_KINDS], (char)pgmb_kind_of(model, f));
        pgmb_sparse_factor sparse;
        if (owners[f] != f || !pgmb_model_sparse_factor(model, f, &sparse))
            continue;
        put_indices(&columns[PGMB_COLUMN_TUPLE_COUNTS], &(uint32_t){(uint32_t)sparse.n_tuples}, 1);
        put_indices(&columns[PGMB_COLUMN_TUPLES], sparse.tuples, sparse.n_tuples * sparse.arity);
    }
}

static void encode_names(const pgmb_model *model, pgmb_sink *columns)
{
    if (model->name)
        put_name(&columns[PGMB_COLUMN_NAME], model->name);
    for (uint32_t v = 0; model->variable_names && v < model->n_variables; v++)
        put_name(&columns[PGMB_COLUMN_VARIABLE_NAMES], model->variable_names[v]);
    for (uint32_t v = 0; model->state_names && v < model->n_variables; v++) {
        if (!model->state_names[v])
            put_name(&columns[PGMB_COLUMN_STATE_NAMES], "");
        for (uint32_t s = 0; model->state_names[v] && s < model->cardinalities[v]; s++)
            put_name(&columns[PGMB_COLUMN_STATE_NAMES], model->state_names[v][s]);
    }
}

static void encode_likelihoods(const pgmb_model *model, pgmb_sink *columns)
{
    for (size_t c = 0; c < model->n_cases; c++) {
        pgmb_likelihoods all = model->likelihoods[c];
        put_indices(&columns[PGMB_COLUMN_LIKELIHOOD_COUNTS], &(uint32_t){(uint32_t)all.count}, 1);
        for (size_t i = 0; i < all.count; i++) {
            pgmb_likelihood one = all.items[i];
            put_indices(&columns[PGMB_COLUMN_LIKELIHOOD_VARIABLES], &one.variable, 1);
            pgmb_sink_write(&columns[PGMB_COLUMN_LIKELIHOODS], one.weights,
                            model->cardinalities[one.variable] * sizeof *one.weights);
        }
    }
}

bool pgmb_encode_model(const pgmb_model *model, pgmb_indices query,
                       pgmb_sink columns[PGMB_MODEL_COLUMNS])
{
    uint32_t *owners = pgmb_table_owners(model);
    if (!owners)
        return false;
    encode_factors(model, owners, columns);
    encode_structures(model, owners, columns);
    free(owners);
    encode_names(model, columns);
    put_indices(&columns[PGMB_COLUMN_CARDINALITIES], model->cardinalities, model->n_variables);
    for (size_t c = 0; c < model->n_cases; c++) {
        pgmb_evidence evidence = model->cases[c];
        put_indices(&columns[PGMB_COLUMN_CASE_SIZES], &(uint32_t){(uint32_t)evidence.count}, 1);
        put_indices(&columns[PGMB_COLUMN_OBSERVATIONS], evidence.observations, 2 * evidence.count);
    }
    if (pgmb_model_has_likelihoods(model))
        encode_likelihoods(model, columns);
    put_indices(&columns[PGMB_COLUMN_SAMPLES], model->samples.states,
                model->samples.count * model->n_variables);
    put_indices(&columns[PGMB_COLUMN_QUERY], query.values, query.count);
    if (model->has_cutoff)
        pgmb_sink_write(&columns[PGMB_COLUMN_LOG_CUTOFF], &model->log_cutoff, sizeof(double));
    return true;
}
