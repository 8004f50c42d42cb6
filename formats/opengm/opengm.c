/* Reading OpenGM's HDF5 files. The datasets are copied out under the HDF5 lock, and the model is
 * built after it. A function becomes a table when a factor first uses it; later ones share that. */
#include "formats/opengm/opengm.h"

#include "base/error.h"
#include "formats/common/registry.h"
#include "formats/opengm/functions.h"
#include "io/hdf5.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    MOST_TYPES = 256, /* a list of C++ template arguments; OpenGM has some twenty */
    GROUP_NAME_SIZE = 256
};

typedef struct numbers {
    const uint64_t *items;
    size_t count;
} numbers;

typedef struct function_type {
    pgmb_opengm_stream stream;
    size_t count;
    pgmb_opengm_function *functions;
    uint32_t *first_users; /* for each function a factor, or PGMB_NONE */
} function_type;

typedef struct opengm_reader {
    const pgmb_source *source;
    pgmb_error *err;
    pgmb_hdf5 file;
    char group[GROUP_NAME_SIZE];
    bool multiplies;
    numbers header;
    numbers cardinalities;
    numbers factors;
    function_type *types;
    size_t n_types;
    size_t n_loaded; /* numbers in all those arrays */
    pgmb_arena scratch;
    pgmb_tuples tuples; /* of the factor being added */
} opengm_reader;

/* Puts "file: group/object: " before the bare cause of a PGMB_ERROR. */
static pgmb_status locate(const opengm_reader *reader, const char *object, pgmb_status status)
{
    if (status != PGMB_ERROR)
        return status;
    return pgmb_fail_at(reader->err, reader->source->name, 0, "%s/%s: %s", reader->group, object,
                        reader->err->message);
}

#define fail_in(reader, object, ...)                                                               \
    locate(reader, object, pgmb_fail((reader)->err, PGMB_ERROR, __VA_ARGS__))

/* ---- Under the lock ---- */

static bool has_member(const opengm_reader *reader, const char *group, const char *member)
{
    char path[2 * GROUP_NAME_SIZE];
    snprintf(path, sizeof path, "%s/%s", group, member);
    return pgmb_hdf5_has(&reader->file, path);
}

/* Stops the iteration, with 1, at a second model. */
static herr_t visit_group(hid_t root, const char *name, const H5L_info_t *link, void *context)
{
    (void)root;
    (void)link;
    opengm_reader *reader = context;
    if (strlen(name) >= sizeof reader->group || !has_member(reader, name, "numbers-of-states"))
        return 0;
    if (reader->group[0] != '\0') {
        pgmb_error_format(reader->err, reader->source->name, 0,
                          "'%s' and '%s' are both OpenGM models; copy each to a file of its own "
                          "(h5copy does that)",
                          reader->group, name);
        return 1;
    }
    snprintf(reader->group, sizeof reader->group, "%s", name);
    return 0;
}

static pgmb_status find_group(opengm_reader *reader)
{
    const char *name = reader->source->name;
    herr_t stopped =
        H5Literate(reader->file.id, H5_INDEX_NAME, H5_ITER_INC, NULL, visit_group, reader);
    if (stopped > 0)
        return PGMB_ERROR;
    if (stopped < 0)
        return pgmb_fail_at(reader->err, name, 0, "the root group is damaged");
    if (reader->group[0] == '\0')
        return pgmb_fail(reader->err, PGMB_NOT_A_MODEL,
                         "%s: no OpenGM model: no group has 'numbers-of-states'", name);
    return PGMB_OK;
}

/* `items_pointer` is a `T **`. A compressed or unwritten dataset can be far larger than its file.
 */
static pgmb_status load(opengm_reader *reader, const char *object, pgmb_hdf5_type type,
                        void *items_pointer, size_t *count)
{
    char path[2 * GROUP_NAME_SIZE];
    snprintf(path, sizeof path, "%s/%s", reader->group, object);
    pgmb_hdf5_column column;
    PGMB_TRY(pgmb_hdf5_open_column(&reader->file, path, type, &column, reader->err));
    *count = column.length;
    reader->n_loaded += PGMB_MIN(column.length, PGMB_MAX_STORED_ENTRIES + 1);
    PGMB_TRY(locate(reader, object,
                    pgmb_check_expansion(reader->source, reader->n_loaded, reader->err)));
    void *items = pgmb_arena_alloc(&reader->scratch, column.length, pgmb_hdf5_item_size(type));
    if (!items)
        return pgmb_fail_memory(reader->err);
    memcpy(items_pointer, &items, sizeof items);
    return pgmb_hdf5_read(&column, 0, column.length, items, reader->err);
}

/* OpenGM leaves out a dataset that would be empty. */
static pgmb_status load_numbers(opengm_reader *reader, const char *object, bool is_needed,
                                numbers *out)
{
    if (!is_needed && !has_member(reader, reader->group, object))
        return PGMB_OK;
    return load(reader, object, PGMB_HDF5_U64, &out->items, &out->count);
}

/* Old files lack the value type at the end, which the datasets tell anyway. */
static pgmb_status load_header(opengm_reader *reader)
{
    PGMB_TRY(load_numbers(reader, "header", true, &reader->header));
    const uint64_t *header = reader->header.items;
    size_t count = reader->header.count;
    if (count < PGMB_OPENGM_N_FIELDS)
        return fail_in(reader, "header", "it has only %zu numbers", count);
    if (header[PGMB_OPENGM_MAJOR_VERSION] != PGMB_OPENGM_VERSION)
        return fail_in(reader, "header", "version %" PRIu64 " is not supported; %d is",
                       header[PGMB_OPENGM_MAJOR_VERSION], PGMB_OPENGM_VERSION);
    reader->n_types = header[PGMB_OPENGM_N_TYPES];
    if (reader->n_types > MOST_TYPES || reader->n_types != (count - PGMB_OPENGM_N_FIELDS) / 2)
        return fail_in(reader, "header", "its %zu numbers cannot list %zu function types", count,
                       reader->n_types);
    return PGMB_OK;
}

static pgmb_status load_type(opengm_reader *reader, uint64_t id, size_t count, function_type *type)
{
    *type = (function_type){.count = count};
    if (count == 0)
        return PGMB_OK;
    if (!pgmb_opengm_type_is_known(id))
        return fail_in(reader, "header", "function type %" PRIu64 " is not supported", id);
    pgmb_opengm_stream *stream = &type->stream;
    stream->type = (pgmb_opengm_type)id;
    char object[64];
    snprintf(object, sizeof object, "function-id-%d/indices", stream->type);
    PGMB_TRY(load(reader, object, PGMB_HDF5_U64, &stream->indices, &stream->n_indices));
    snprintf(object, sizeof object, "function-id-%d/values", stream->type);
    return load(reader, object, PGMB_HDF5_DOUBLE, &stream->values, &stream->n_values);
}

static pgmb_status load_file(opengm_reader *reader)
{
    PGMB_TRY(pgmb_hdf5_open(&reader->file, reader->source, reader->err));
    PGMB_TRY(find_group(reader));
    int64_t multiplies = 0;
    if (pgmb_hdf5_integer_attribute(&reader->file, PGMB_OPENGM_MULTIPLY_ATTRIBUTE, &multiplies))
        reader->multiplies = multiplies != 0;
    PGMB_TRY(load_header(reader));
    const uint64_t *header = reader->header.items;
    PGMB_TRY(load_numbers(reader, "numbers-of-states", true, &reader->cardinalities));
    PGMB_TRY(load_numbers(reader, "factors", header[PGMB_OPENGM_N_FACTORS] > 0, &reader->factors));
    reader->types = pgmb_arena_alloc(&reader->scratch, reader->n_types, sizeof *reader->types);
    if (!reader->types)
        return pgmb_fail_memory(reader->err);
    const uint64_t *pair = header + PGMB_OPENGM_N_FIELDS;
    for (size_t t = 0; t < reader->n_types; t++, pair += 2)
        PGMB_TRY(load_type(reader, pair[0], pair[1], &reader->types[t]));
    return PGMB_OK;
}

/* ---- Building the model; failures have bare causes ---- */

static pgmb_status add_variables(const opengm_reader *reader, pgmb_model *model)
{
    numbers sizes = reader->cardinalities;
    uint64_t declared = reader->header.items[PGMB_OPENGM_N_VARIABLES];
    if (sizes.count != declared)
        return pgmb_fail(reader->err, PGMB_ERROR,
                         "it has %zu variables, but the header says %" PRIu64, sizes.count,
                         declared);
    for (size_t v = 0; v < sizes.count; v++)
        PGMB_TRY(pgmb_model_add_variable(
            model, NULL, (uint32_t)PGMB_MIN(sizes.items[v], UINT32_MAX), NULL, reader->err));
    return PGMB_OK;
}

static pgmb_status find_functions(opengm_reader *reader, function_type *type)
{
    if (type->count > type->stream.n_values || type->count > type->stream.n_indices)
        return pgmb_fail(reader->err, PGMB_ERROR, "it is too short for the header's %zu functions",
                         type->count);
    type->functions = pgmb_arena_alloc(&reader->scratch, type->count, sizeof *type->functions);
    type->first_users = pgmb_arena_alloc(&reader->scratch, type->count, sizeof *type->first_users);
    if (!type->functions || !type->first_users)
        return pgmb_fail_memory(reader->err);
    for (size_t i = 0; i < type->count; i++) {
        PGMB_TRY(pgmb_opengm_next(&type->stream, &type->functions[i], reader->err));
        type->first_users[i] = PGMB_NONE;
    }
    if (type->stream.n_indices > 0 || type->stream.n_values > 0)
        return pgmb_fail(reader->err, PGMB_ERROR, "it holds more than the header's %zu functions",
                         type->count);
    return PGMB_OK;
}

static pgmb_status read_scope(const opengm_reader *reader, const pgmb_opengm_function *function,
                              const uint64_t *variables, const pgmb_model *model, uint32_t *scope)
{
    for (uint32_t i = 0; i < function->arity; i++) {
        scope[i] = (uint32_t)PGMB_MIN(variables[i], UINT32_MAX);
        if (scope[i] < model->n_variables && function->sizes[i] != model->cardinalities[scope[i]])
            return pgmb_fail(
                reader->err, PGMB_ERROR,
                "variable %u has %u states, but %" PRIu64 " in the function of factor %u", scope[i],
                model->cardinalities[scope[i]], function->sizes[i], model->n_factors);
    }
    return pgmb_model_check_scope(model, scope, function->arity, reader->err);
}

static void negate(double *energies, size_t count)
{
    for (size_t i = 0; i < count; i++)
        energies[i] = 0 - energies[i];
}

/* From the tuples, if the function has been listed. */
static pgmb_status add_table(const opengm_reader *reader, const pgmb_opengm_function *function,
                             const pgmb_sparse_factor *listed, pgmb_factor factor,
                             pgmb_model *model)
{
    pgmb_error *err = reader->err;
    double *table = NULL;
    PGMB_TRY(pgmb_model_table_size(model, factor.scope, factor.arity, &factor.n_entries, err));
    PGMB_TRY(pgmb_new_expanded_table(reader->source, model, factor.n_entries, &table, err));
    if (listed)
        pgmb_expand_sparse(model, listed, table);
    else
        PGMB_TRY(pgmb_opengm_expand(function, table, err));
    if (factor.is_log)
        negate(table, factor.n_entries);
    factor.table = table;
    return pgmb_model_adopt_factor(model, &factor, err);
}

static pgmb_status add_function(const opengm_reader *reader, const pgmb_opengm_function *function,
                                pgmb_tuples *tuples, pgmb_model *model)
{
    pgmb_factor factor = {tuples->scope.items, .arity = function->arity, .is_log = tuples->is_log};
    size_t n_tuples = pgmb_opengm_count_tuples(function);
    if (n_tuples == SIZE_MAX)
        return add_table(reader, function, NULL, factor, model);
    PGMB_TRY(pgmb_check_expansion(
        reader->source, model->arena.total_bytes / sizeof(double) + n_tuples * factor.arity,
        reader->err));
    if (!pgmb_opengm_list_tuples(function, tuples))
        return pgmb_fail_memory(reader->err);
    pgmb_sparse_factor sparse = pgmb_tuples_view(tuples);
    if (pgmb_is_best_dense(model, factor.scope, factor.arity, n_tuples))
        return add_table(reader, function, &sparse, factor, model);
    if (factor.is_log) {
        negate(&sparse.default_entry, 1);
        negate(tuples->entries.items, n_tuples);
    }
    return pgmb_model_add_sparse_factor(model, &sparse, reader->err);
}

static pgmb_status add_factor(opengm_reader *reader, const pgmb_opengm_function *function,
                              uint32_t *first_user, const uint64_t *variables, pgmb_model *model)
{
    pgmb_tuples *tuples = &reader->tuples;
    pgmb_tuples_clear(tuples);
    if (!pgmb_array_reserve(&tuples->scope, function->arity))
        return pgmb_fail_memory(reader->err);
    tuples->scope.count = function->arity;
    tuples->is_log = !reader->multiplies;
    PGMB_TRY(read_scope(reader, function, variables, model, tuples->scope.items));
    if (*first_user != PGMB_NONE)
        return pgmb_model_share_factor(model, *first_user, tuples->scope.items, function->arity,
                                       reader->err);
    *first_user = model->n_factors;
    return add_function(reader, function, tuples, model);
}

static pgmb_status add_factors(opengm_reader *reader, pgmb_model *model)
{
    enum {
        FUNCTION,
        TYPE,
        ARITY,
        VARIABLES
    };
    pgmb_error *err = reader->err;
    uint64_t declared = reader->header.items[PGMB_OPENGM_N_FACTORS];
    numbers rest = reader->factors;
    while (rest.count > 0) {
        const uint64_t *entry = rest.items;
        uint32_t f = model->n_factors;
        if (rest.count < VARIABLES || entry[ARITY] > rest.count - VARIABLES)
            return pgmb_fail(err, PGMB_ERROR, "it ends inside factor %u", f);
        if (entry[TYPE] >= reader->n_types || entry[FUNCTION] >= reader->types[entry[TYPE]].count)
            return pgmb_fail(err, PGMB_ERROR, "the function of factor %u does not exist", f);
        const function_type *type = &reader->types[entry[TYPE]];
        const pgmb_opengm_function *function = &type->functions[entry[FUNCTION]];
        if (entry[ARITY] != function->arity)
            return pgmb_fail(err, PGMB_ERROR,
                             "factor %u has %" PRIu64 " variables, but its function has %u", f,
                             entry[ARITY], function->arity);
        PGMB_TRY(add_factor(reader, function, &type->first_users[entry[FUNCTION]],
                            entry + VARIABLES, model));
        rest.items += VARIABLES + function->arity;
        rest.count -= VARIABLES + function->arity;
    }
    if (model->n_factors != declared)
        return pgmb_fail(err, PGMB_ERROR, "it has %u factors, but the header says %" PRIu64,
                         model->n_factors, declared);
    return PGMB_OK;
}

static pgmb_status build_model(opengm_reader *reader, pgmb_model *model)
{
    PGMB_TRY(locate(reader, "numbers-of-states", add_variables(reader, model)));
    for (size_t t = 0; t < reader->n_types; t++) {
        char object[64];
        snprintf(object, sizeof object, "function-id-%d", reader->types[t].stream.type);
        PGMB_TRY(locate(reader, object, find_functions(reader, &reader->types[t])));
    }
    return locate(reader, "factors", add_factors(reader, model));
}

static pgmb_status opengm_read(const pgmb_source *source, const pgmb_read_options *options,
                               pgmb_model *model, pgmb_error *err)
{
    opengm_reader reader = {.source = source, .err = err, .multiplies = options->factors_multiply};
    pgmb_hdf5_lock();
    pgmb_status status = load_file(&reader);
    pgmb_hdf5_close(&reader.file);
    pgmb_hdf5_unlock();
    if (status == PGMB_OK)
        status = build_model(&reader, model);
    pgmb_arena_free(&reader.scratch);
    pgmb_tuples_free(&reader.tuples);
    return status;
}

/* Only opening the file tells one HDF5 format from another. */
static int opengm_probe(const pgmb_source *source)
{
    return pgmb_source_is_hdf5(source) ? PGMB_PROBE_LIKELY : PGMB_PROBE_NO;
}

const pgmb_format pgmb_format_opengm = {
    .name = "opengm",
    .summary = "OpenGM model in HDF5",
    .suffixes = {".h5", ".hdf5"},
    .keeps = PGMB_KEEPS_VALUES | PGMB_KEEPS_LOGS,
    .probe = opengm_probe,
    .read = opengm_read,
    .write = pgmb_opengm_write,
};
