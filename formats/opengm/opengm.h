/* The layout of OpenGM's HDF5 files, which the reader and the writer share. A model is a group of
 * one-dimensional datasets:
 *
 *     header              the fields below, an (id, count) pair per function type, the value type
 *     numbers-of-states   the cardinalities
 *     factors             for each: function, position of its type in the header, arity, variables
 *     function-id-ID/     `indices` and `values`: see functions.h */
#ifndef PGMB_FORMATS_OPENGM_OPENGM_H
#define PGMB_FORMATS_OPENGM_OPENGM_H

#include "pgmbatch_format.h"

enum {
    PGMB_OPENGM_MAJOR_VERSION,
    PGMB_OPENGM_MINOR_VERSION,
    PGMB_OPENGM_N_VARIABLES,
    PGMB_OPENGM_N_FACTORS,
    PGMB_OPENGM_N_TYPES,
    PGMB_OPENGM_N_FIELDS
};

#define PGMB_OPENGM_VERSION 2

/* OpenGM does not record whether factors add or multiply. Our files do, in this attribute of the
 * root, which is 0 or 1 and which OpenGM ignores. */
#define PGMB_OPENGM_MULTIPLY_ATTRIBUTE "factors-multiply"

pgmb_status pgmb_opengm_write(const pgmb_model *model, const pgmb_write_options *options,
                              pgmb_sink *sink, pgmb_error *err);

#endif
