/* Writing OpenGM's HDF5 files: the group "gm", with explicit functions of doubles. */
#include "formats/opengm/opengm.h"

#include "base/error.h"
#include "formats/common/table_views.h"
#include "formats/opengm/functions.h"
#include "io/hdf5.h"
#include "model/shared_tables.h"

#include <stdlib.h>

enum {
    VALUES_ARE_DOUBLES = 1 /* the header's last number */
};

typedef struct opengm_writer {
    pgmb_model model; /* a view, whose tables are all logs or, if they multiply, all values */
    bool multiplies;
    uint32_t *owners;    /* for each factor, the first with the same table */
    uint32_t *functions; /* for each factor */
    uint32_t n_functions;
    PGMB_ARRAY(uint64_t) cardinalities;
    PGMB_ARRAY(uint64_t) factors;
    PGMB_ARRAY(uint64_t) indices;
    PGMB_ARRAY(double) values;
    pgmb_arena arena;
} opengm_writer;

/* OpenGM needs a factor's variables in ascending order. */
static void sort_scope(const pgmb_factor *factor, uint32_t *sorted)
{
    for (uint32_t i = 0; i < factor->arity; i++) {
        uint32_t at = i;
        for (; at > 0 && sorted[at - 1] > factor->scope[i]; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = factor->scope[i];
    }
}

/* One table makes one function only if both scopes are sorted in the same way. */
static bool can_share(const pgmb_model *model, const pgmb_factor *a, const pgmb_factor *b)
{
    if (!pgmb_same_shape(model, a, b))
        return false;
    for (uint32_t i = 1; i < a->arity; i++)
        for (uint32_t j = 0; j < i; j++)
            if ((a->scope[j] < a->scope[i]) != (b->scope[j] < b->scope[i]))
                return false;
    return true;
}

/* This and the functions that call it are false if memory runs out. */
static bool add_function(opengm_writer *writer, const pgmb_factor *factor, const uint32_t *sorted)
{
    if (!pgmb_array_reserve(&writer->indices, writer->indices.count + 1 + factor->arity) ||
        !pgmb_array_reserve(&writer->values, writer->values.count + factor->n_entries))
        return false;
    writer->indices.items[writer->indices.count++] = factor->arity;
    for (uint32_t i = 0; i < factor->arity; i++)
        writer->indices.items[writer->indices.count++] = writer->model.cardinalities[sorted[i]];
    double *values = writer->values.items + writer->values.count;
    pgmb_table_to_first_fastest(&writer->model, factor, sorted, values);
    for (size_t i = 0; factor->is_log && i < factor->n_entries; i++)
        values[i] = 0 - values[i];
    writer->values.count += factor->n_entries;
    writer->n_functions++;
    return true;
}

static bool add_factor(opengm_writer *writer, uint32_t f)
{
    const pgmb_factor *factor = &writer->model.factors[f];
    uint32_t sorted[PGMB_MAX_ARITY];
    sort_scope(factor, sorted);
    uint32_t owner = writer->owners[f];
    bool is_shared = owner != f && can_share(&writer->model, &writer->model.factors[owner], factor);
    writer->functions[f] = is_shared ? writer->functions[owner] : writer->n_functions;
    if (!is_shared && !add_function(writer, factor, sorted))
        return false;

    const uint64_t type_position = 0;
    bool fits = pgmb_array_push(&writer->factors, writer->functions[f]) &&
                pgmb_array_push(&writer->factors, type_position) &&
                pgmb_array_push(&writer->factors, factor->arity);
    for (uint32_t i = 0; fits && i < factor->arity; i++)
        fits = pgmb_array_push(&writer->factors, sorted[i]);
    return fits;
}

static bool fill_arrays(opengm_writer *writer)
{
    const pgmb_model *model = &writer->model;
    writer->owners = pgmb_table_owners(model);
    writer->functions = pgmb_arena_alloc(&writer->arena, model->n_factors, sizeof(uint32_t));
    bool fits = writer->owners && writer->functions;
    for (uint32_t v = 0; fits && v < model->n_variables; v++)
        fits = pgmb_array_push(&writer->cardinalities, model->cardinalities[v]);
    for (uint32_t f = 0; fits && f < model->n_factors; f++)
        fits = add_factor(writer, f);
    return fits;
}

static pgmb_status write_datasets(const opengm_writer *writer, const pgmb_hdf5 *file,
                                  pgmb_error *err)
{
    const uint64_t header[] = {[PGMB_OPENGM_MAJOR_VERSION] = PGMB_OPENGM_VERSION,
                               [PGMB_OPENGM_N_VARIABLES] = writer->model.n_variables,
                               [PGMB_OPENGM_N_FACTORS] = writer->model.n_factors,
                               [PGMB_OPENGM_N_TYPES] = 1,
                               [PGMB_OPENGM_N_FIELDS] = PGMB_OPENGM_EXPLICIT,
                               writer->n_functions,
                               VALUES_ARE_DOUBLES};
    PGMB_TRY(pgmb_hdf5_set_integer_attribute(file, PGMB_OPENGM_MULTIPLY_ATTRIBUTE,
                                             writer->multiplies, err));
    PGMB_TRY(
        pgmb_hdf5_write_all(file, "gm/header", PGMB_HDF5_U64, header, PGMB_COUNT(header), err));
    PGMB_TRY(pgmb_hdf5_write_all(file, "gm/numbers-of-states", PGMB_HDF5_U64,
                                 writer->cardinalities.items, writer->cardinalities.count, err));
    if (writer->model.n_factors == 0)
        return PGMB_OK;
    PGMB_TRY(pgmb_hdf5_write_all(file, "gm/factors", PGMB_HDF5_U64, writer->factors.items,
                                 writer->factors.count, err));
    PGMB_TRY(pgmb_hdf5_write_all(file, "gm/function-id-16000/indices", PGMB_HDF5_U64,
                                 writer->indices.items, writer->indices.count, err));
    return pgmb_hdf5_write_all(file, "gm/function-id-16000/values", PGMB_HDF5_DOUBLE,
                               writer->values.items, writer->values.count, err);
}

static pgmb_status write_file(const opengm_writer *writer, pgmb_sink *sink, pgmb_error *err)
{
    pgmb_hdf5 file = {0};
    pgmb_hdf5_lock();
    pgmb_status status = pgmb_hdf5_create(&file, NULL, "OpenGM file", err);
    if (status == PGMB_OK)
        status = write_datasets(writer, &file, err);
    if (status == PGMB_OK)
        status = pgmb_hdf5_to_sink(&file, sink, err);
    pgmb_hdf5_close(&file);
    pgmb_hdf5_unlock();
    return status;
}

pgmb_status pgmb_opengm_write(const pgmb_model *model, const pgmb_write_options *options,
                              pgmb_sink *sink, pgmb_error *err)
{
    opengm_writer writer = {.model = *model, .multiplies = options->factors_multiply};
    unsigned kind = writer.multiplies ? PGMB_KEEPS_VALUES : PGMB_KEEPS_LOGS;
    pgmb_status status = pgmb_convert_tables(&writer.model, kind, &writer.arena, err);
    if (status == PGMB_OK && !fill_arrays(&writer))
        status = pgmb_fail_memory(err);
    if (status == PGMB_OK)
        status = write_file(&writer, sink, err);
    free(writer.owners);
    free(writer.cardinalities.items);
    free(writer.factors.items);
    free(writer.indices.items);
    free(writer.values.items);
    pgmb_arena_free(&writer.arena);
    return status;
}
