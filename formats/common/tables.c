#include "formats/common/tables.h"

#include "base/error.h"
#include "base/option_name.h"
#include "io/numbers.h"

#include <math.h>
#include <string.h>

void pgmb_shape_clear(pgmb_table_shape *shape)
{
    shape->arity = 0;
    shape->n_entries = 1;
}

pgmb_status pgmb_shape_add_axis(pgmb_table_shape *shape, uint64_t size, pgmb_error *err)
{
    if (size == 0)
        return pgmb_fail(err, PGMB_ERROR, "a variable has no states");
    if (shape->arity == PGMB_MAX_ARITY)
        return pgmb_fail(err, PGMB_ERROR, "a table has more variables than the limit of %zu",
                         PGMB_MAX_ARITY);
    if (size > PGMB_MAX_TABLE_ENTRIES || size * shape->n_entries > PGMB_MAX_TABLE_ENTRIES)
        return pgmb_fail(err, PGMB_ERROR, "a table has more entries than the limit of %zu",
                         PGMB_MAX_TABLE_ENTRIES);
    shape->sizes[shape->arity++] = (uint32_t)size;
    shape->n_entries *= size;
    return PGMB_OK;
}

bool pgmb_shape_next(const pgmb_table_shape *shape, uint32_t *states)
{
    for (uint32_t axis = shape->arity; axis-- > 0;) {
        if (++states[axis] < shape->sizes[axis])
            return true;
        states[axis] = 0;
    }
    return false;
}

void pgmb_reverse_scope(uint32_t *scope, size_t arity)
{
    for (size_t i = 0; i < arity / 2; i++) {
        uint32_t first = scope[i];
        scope[i] = scope[arity - 1 - i];
        scope[arity - 1 - i] = first;
    }
}

typedef struct axis {
    size_t size;
    size_t stride; /* in the table that is read */
} axis;

/* Appends the entries along the axes, the last fastest, and returns the end. */
static double *gather(const double *from, const axis *axes, size_t n_axes, double *to)
{
    if (n_axes == 0) {
        *to++ = *from;
    } else if (n_axes == 1) {
        for (size_t i = 0; i < axes->size; i++)
            *to++ = from[i * axes->stride];
    } else {
        for (size_t i = 0; i < axes->size; i++)
            to = gather(from + i * axes->stride, axes + 1, n_axes - 1, to);
    }
    return to;
}

void pgmb_table_from_first_fastest(const pgmb_table_shape *shape, const double *from, double *to)
{
    axis axes[PGMB_MAX_ARITY];
    size_t n_axes = 0;
    size_t stride = 1;
    for (uint32_t i = 0; i < shape->arity; i++) {
        if (shape->sizes[i] > 1)
            axes[n_axes++] = (axis){shape->sizes[i], stride};
        stride *= shape->sizes[i];
    }
    gather(from, axes, n_axes, to);
}

void pgmb_table_to_first_fastest(const pgmb_model *model, const pgmb_factor *factor,
                                 const uint32_t *order, double *to)
{
    axis axes[PGMB_MAX_ARITY];
    size_t n_axes = 0;
    for (uint32_t i = factor->arity; i-- > 0;) {
        axis next = {model->cardinalities[order[i]], 1};
        for (uint32_t j = factor->arity - 1; factor->scope[j] != order[i]; j--)
            next.stride *= model->cardinalities[factor->scope[j]];
        if (next.size > 1)
            axes[n_axes++] = next;
    }
    gather(factor->table, axes, n_axes, to);
}

pgmb_status pgmb_check_expansion(const pgmb_source *source, size_t n_entries, pgmb_error *err)
{
    size_t most = PGMB_MAX_EXPANDED_ENTRIES + PGMB_MAX_EXPANSION_PER_BYTE * source->size;
    most = PGMB_MIN(most, PGMB_MAX_STORED_ENTRIES);
    if (n_entries > most)
        return pgmb_fail(
            err, PGMB_ERROR,
            "the model expands to more than %zu MiB, the limit for a file of this size",
            most * sizeof(double) >> 20);
    if (source->memory_bytes > 0 && n_entries > source->memory_bytes / sizeof(double))
        return pgmb_fail(
            err, PGMB_TOO_LARGE,
            "%s: the model expands to more than the %zu bytes that it may take; raise %s",
            source->name, source->memory_bytes, pgmb_option_name("memory_bytes"));
    return PGMB_OK;
}

pgmb_status pgmb_check_held(const pgmb_scanner *scanner, size_t bytes)
{
    pgmb_status status =
        pgmb_check_expansion(scanner->source, bytes / sizeof(double), scanner->err);
    return pgmb_scan_locate(scanner, scanner->token.text, status);
}

pgmb_status pgmb_new_expanded_table(const pgmb_source *source, pgmb_model *model, size_t n_entries,
                                    double **table, pgmb_error *err)
{
    /* The scanner polls by the bytes that it reads, which says nothing of the work here. */
    const size_t entries_per_poll = 1 << 20;
    size_t before = model->total.stored_entries;
    if (before / entries_per_poll != (before + n_entries) / entries_per_poll)
        PGMB_TRY(pgmb_source_poll(source, err));
    PGMB_TRY(pgmb_check_expansion(source, before + n_entries, err));
    return pgmb_model_new_table(model, n_entries, table, err);
}

bool pgmb_names_are_numbers(const pgmb_model *model)
{
    const size_t most_digits = 15; /* exact even as a double */
    for (uint32_t v = 0; model->variable_names && v < model->n_variables; v++) {
        const char *name = model->variable_names[v];
        size_t n_digits = strspn(name, "0123456789");
        if (name[n_digits] != '\0' || n_digits > most_digits || (name[0] == '0' && n_digits > 1))
            return false;
    }
    return model->variable_names != NULL;
}

uint64_t pgmb_name_number(const pgmb_model *model, uint32_t variable)
{
    const char *name = model->variable_names[variable];
    uint64_t number = 0;
    pgmb_parse_unsigned(name, strlen(name), &number);
    return number;
}
