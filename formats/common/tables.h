/* What the formats of general factor graphs share: tables that are sparse, that list their first
 * variable fastest, or that serve several factors. */
#ifndef PGMB_FORMATS_COMMON_TABLES_H
#define PGMB_FORMATS_COMMON_TABLES_H

#include "base/compare.h"
#include "io/scanner.h"
#include "model/limits.h"
#include "model/structure.h"

typedef struct pgmb_table_shape {
    uint32_t arity;
    uint32_t sizes[PGMB_MAX_ARITY];
    size_t n_entries;
} pgmb_table_shape;

/* The shape of a constant, to which axes are added. */
void pgmb_shape_clear(pgmb_table_shape *shape);
/* Fails, with a bare cause, on an empty axis or past the limits. */
pgmb_status pgmb_shape_add_axis(pgmb_table_shape *shape, uint64_t size, pgmb_error *err);
/* Steps to the next assignment, the last axis fastest. False, and all zeros, after the last. */
bool pgmb_shape_next(const pgmb_table_shape *shape, uint32_t *states);

/* A table with its first variable fastest is, entry for entry, one over the reversed scope. */
void pgmb_reverse_scope(uint32_t *scope, size_t arity);
/* Copies a table that lists its first axis fastest to one that lists its last axis fastest. */
void pgmb_table_from_first_fastest(const pgmb_table_shape *shape, const double *from, double *to);
/* Lists a factor's entries with the first variable of `order`, a permutation of its scope, fastest.
 */
void pgmb_table_to_first_fastest(const pgmb_model *model, const pgmb_factor *factor,
                                 const uint32_t *order, double *to);

/* Checks that a source may expand to this many 8-byte numbers. Fails, with a bare cause, with
 * PGMB_ERROR past the fixed limit or PGMB_TOO_LARGE past the memory that the reader may take. */
pgmb_status pgmb_check_expansion(const pgmb_source *source, size_t n_entries, pgmb_error *err);
/* The same for what a reader holds until the end of the file, failing at the last token. */
pgmb_status pgmb_check_held(const pgmb_scanner *scanner, size_t bytes);
#define PGMB_BYTES_OF(array) ((array).count * sizeof *(array).items)
/* pgmb_model_new_table, for a table whose entries the source does not spell out. */
pgmb_status pgmb_new_expanded_table(const pgmb_source *source, pgmb_model *model, size_t n_entries,
                                    double **table, pgmb_error *err);

/* Whether the variables have names, and each is a whole number as printf would write it. */
bool pgmb_names_are_numbers(const pgmb_model *model);
/* That number. */
uint64_t pgmb_name_number(const pgmb_model *model, uint32_t variable);

#endif
