#include "formats/opengm/functions.h"

#include "base/error.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* The number of partitions of n variables, for as many as OpenGM can tell apart in 64 bits. */
static const uint32_t bell_numbers[] = {1, 1, 2, 5, 15, 52, 203, 877, 4140, 21147, 115975, 678570};

bool pgmb_opengm_type_is_known(uint64_t id)
{
    return (id >= PGMB_OPENGM_EXPLICIT && id <= PGMB_OPENGM_CONSTANT) ||
           id == PGMB_OPENGM_GENERALISED_POTTS;
}

static bool is_pairwise(pgmb_opengm_type type)
{
    return type >= PGMB_OPENGM_ABSOLUTE && type <= PGMB_OPENGM_POTTS;
}

static pgmb_status take_indices(pgmb_opengm_stream *stream, uint64_t count, const uint64_t **taken,
                                pgmb_error *err)
{
    if (count > stream->n_indices)
        return pgmb_fail(err, PGMB_ERROR, "the indices end too soon");
    *taken = stream->indices;
    stream->indices += count;
    stream->n_indices -= count;
    return PGMB_OK;
}

static pgmb_status get_shape(const uint64_t *sizes, size_t arity, pgmb_table_shape *shape,
                             pgmb_error *err)
{
    pgmb_shape_clear(shape);
    for (size_t i = 0; i < arity; i++)
        PGMB_TRY(pgmb_shape_add_axis(shape, sizes[i], err));
    return PGMB_OK;
}

static bool is_sparse(pgmb_opengm_type type)
{
    return type == PGMB_OPENGM_SPARSE || type == PGMB_OPENGM_POTTS_N ||
           type == PGMB_OPENGM_CONSTANT;
}

/* Any size will do for a function that needs no full table. */
static pgmb_status check_sizes(const pgmb_opengm_function *function, pgmb_table_shape *shape,
                               pgmb_error *err)
{
    if (!is_sparse(function->type))
        return get_shape(function->sizes, function->arity, shape, err);
    for (uint32_t i = 0; i < function->arity; i++)
        PGMB_TRY(get_shape(&function->sizes[i], 1, shape, err));
    return PGMB_OK;
}

/* A key counts the first axis fastest. Returns what is left of it, which is 0 if it is in range. */
static uint64_t split_key(const pgmb_opengm_function *function, uint64_t key, uint32_t *states)
{
    for (uint32_t axis = 0; axis < function->arity; axis++) {
        if (states)
            states[axis] = (uint32_t)(key % function->sizes[axis]);
        key /= function->sizes[axis];
    }
    return key;
}

static pgmb_status take_keys(pgmb_opengm_stream *stream, const pgmb_opengm_function *function,
                             size_t *n_values, pgmb_error *err)
{
    const uint64_t *count = NULL;
    const uint64_t *keys = NULL;
    PGMB_TRY(take_indices(stream, 1, &count, err));
    PGMB_TRY(take_indices(stream, *count, &keys, err));
    if (function->arity > PGMB_MAX_ARITY)
        return pgmb_fail(err, PGMB_ERROR, "a table has more variables than the limit of %zu",
                         PGMB_MAX_ARITY);
    for (uint64_t i = 0; i < *count; i++)
        if (split_key(function, keys[i], NULL) != 0)
            return pgmb_fail(err, PGMB_ERROR, "key %" PRIu64 " is outside its table", keys[i]);
    *n_values = 1 + *count;
    return PGMB_OK;
}

static pgmb_status count_values(pgmb_opengm_stream *stream, const pgmb_opengm_function *function,
                                size_t *count, pgmb_error *err)
{
    pgmb_table_shape shape;
    pgmb_shape_clear(&shape);
    PGMB_TRY(check_sizes(function, &shape, err));
    switch (stream->type) {
    case PGMB_OPENGM_EXPLICIT:
        *count = shape.n_entries;
        return PGMB_OK;
    case PGMB_OPENGM_SPARSE:
        return take_keys(stream, function, count, err);
    case PGMB_OPENGM_ABSOLUTE:
    case PGMB_OPENGM_SQUARED:
    case PGMB_OPENGM_CONSTANT:
        *count = 1;
        return PGMB_OK;
    case PGMB_OPENGM_GENERALISED_POTTS:
        if (shape.arity >= PGMB_COUNT(bell_numbers))
            return pgmb_fail(err, PGMB_ERROR,
                             "a generalised Potts function has at most %zu variables",
                             PGMB_COUNT(bell_numbers) - 1);
        *count = bell_numbers[shape.arity];
        return PGMB_OK;
    default:
        *count = 2;
        return PGMB_OK;
    }
}

pgmb_status pgmb_opengm_next(pgmb_opengm_stream *stream, pgmb_opengm_function *function,
                             pgmb_error *err)
{
    const uint64_t *arity = &(uint64_t){2};
    const uint64_t *sizes = NULL;
    if (!is_pairwise(stream->type))
        PGMB_TRY(take_indices(stream, 1, &arity, err));
    PGMB_TRY(take_indices(stream, *arity, &sizes, err));
    *function = (pgmb_opengm_function){stream->type, (uint32_t)*arity, sizes, stream->values};
    size_t n_values = 0;
    PGMB_TRY(count_values(stream, function, &n_values, err));
    if (n_values > stream->n_values)
        return pgmb_fail(err, PGMB_ERROR, "the values end too soon");
    stream->values += n_values;
    stream->n_values -= n_values;
    return PGMB_OK;
}

size_t pgmb_opengm_count_tuples(const pgmb_opengm_function *function)
{
    if (function->type == PGMB_OPENGM_SPARSE)
        return function->sizes[function->arity];
    if (function->type != PGMB_OPENGM_POTTS_N)
        return function->type == PGMB_OPENGM_CONSTANT ? 0 : SIZE_MAX;
    uint64_t diagonal_length = function->arity > 0 ? function->sizes[0] : 1;
    for (uint32_t axis = 0; axis < function->arity; axis++)
        diagonal_length = PGMB_MIN(diagonal_length, function->sizes[axis]);
    return diagonal_length;
}

/* The values of a Potts function are for all states equal, and for any other assignment. Those of
 * the others are the default, and then one for each key. */
bool pgmb_opengm_list_tuples(const pgmb_opengm_function *function, pgmb_tuples *tuples)
{
    bool is_potts = function->type == PGMB_OPENGM_POTTS_N;
    size_t count = pgmb_opengm_count_tuples(function);
    tuples->default_entry = function->values[is_potts];
    for (size_t t = 0; t < count; t++) {
        uint32_t *states = pgmb_tuples_next(tuples);
        if (!states)
            return false;
        for (uint32_t axis = 0; is_potts && axis < function->arity; axis++)
            states[axis] = (uint32_t)t;
        if (!is_potts)
            split_key(function, function->sizes[function->arity + 1 + t], states);
        pgmb_tuples_add(tuples, function->values[is_potts ? 0 : 1 + t], NULL);
    }
    return true;
}

static double pairwise_value(const pgmb_opengm_function *function, double distance)
{
    const double *values = function->values;
    switch (function->type) {
    case PGMB_OPENGM_ABSOLUTE:
        return values[0] * distance;
    case PGMB_OPENGM_SQUARED:
        return values[0] * (distance * distance);
    case PGMB_OPENGM_TRUNCATED_ABSOLUTE:
        return values[1] * PGMB_MIN(distance, values[0]);
    case PGMB_OPENGM_TRUNCATED_SQUARED:
        return values[1] * PGMB_MIN(distance * distance, values[0]);
    default:
        return values[distance != 0];
    }
}

static void expand_pairwise(const pgmb_opengm_function *function, const pgmb_table_shape *shape,
                            double *table)
{
    for (uint32_t a = 0; a < shape->sizes[0]; a++)
        for (uint32_t b = 0; b < shape->sizes[1]; b++)
            *table++ = pairwise_value(function, fabs((double)a - b));
}

/* A partition's code has a bit for each pair of variables, (1, 0), (2, 0), (2, 1) and so on from
 * the lowest, which is set if the two have the same state. */
static uint64_t partition_code(const uint32_t *states, uint32_t arity)
{
    uint64_t code = 0;
    unsigned bit = 0;
    for (uint32_t i = 1; i < arity; i++)
        for (uint32_t j = 0; j < i; j++)
            code |= (uint64_t)(states[i] == states[j]) << bit++;
    return code;
}

/* Appends the codes of all partitions in which the first `placed` variables are in these parts. */
static uint64_t *list_partitions(uint32_t *parts, uint32_t placed, uint32_t n_parts, uint32_t arity,
                                 uint64_t *codes)
{
    if (placed == arity) {
        *codes = partition_code(parts, arity);
        return codes + 1;
    }
    for (uint32_t part = 0; part <= n_parts; part++) {
        parts[placed] = part;
        codes = list_partitions(parts, placed + 1, n_parts + (part == n_parts), arity, codes);
    }
    return codes;
}

/* There is a value for each partition, in the order of their codes. */
static pgmb_status expand_generalised_potts(const double *values, const pgmb_table_shape *shape,
                                            double *table, pgmb_error *err)
{
    size_t count = bell_numbers[shape->arity];
    uint64_t *codes = malloc(count * sizeof *codes);
    if (!codes)
        return pgmb_fail_memory(err);
    uint32_t parts[PGMB_COUNT(bell_numbers)] = {0};
    list_partitions(parts, 0, 0, shape->arity, codes);
    qsort(codes, count, sizeof *codes, pgmb_compare_u64);
    uint32_t states[PGMB_COUNT(bell_numbers)] = {0};
    do {
        uint64_t code = partition_code(states, shape->arity);
        const uint64_t *found = bsearch(&code, codes, count, sizeof code, pgmb_compare_u64);
        *table++ = values[found - codes];
    } while (pgmb_shape_next(shape, states));
    free(codes);
    return PGMB_OK;
}

pgmb_status pgmb_opengm_expand(const pgmb_opengm_function *function, double *table, pgmb_error *err)
{
    pgmb_table_shape shape;
    PGMB_TRY(get_shape(function->sizes, function->arity, &shape, err));
    switch (function->type) {
    case PGMB_OPENGM_EXPLICIT:
        pgmb_table_from_first_fastest(&shape, function->values, table);
        break;
    case PGMB_OPENGM_GENERALISED_POTTS:
        return expand_generalised_potts(function->values, &shape, table, err);
    default:
        expand_pairwise(function, &shape, table);
    }
    return PGMB_OK;
}
