/* OpenGM's function types. The functions of one type lie end to end in two arrays, one of indices
 * and one of values; only reading them in turn tells where each starts. */
#ifndef PGMB_FORMATS_OPENGM_FUNCTIONS_H
#define PGMB_FORMATS_OPENGM_FUNCTIONS_H

#include "formats/common/tables.h"
#include "formats/common/tuples.h"

typedef enum pgmb_opengm_type {
    PGMB_OPENGM_EXPLICIT = 16000,
    PGMB_OPENGM_SPARSE = 16001,
    PGMB_OPENGM_ABSOLUTE = 16002,
    PGMB_OPENGM_TRUNCATED_ABSOLUTE = 16003,
    PGMB_OPENGM_SQUARED = 16004,
    PGMB_OPENGM_TRUNCATED_SQUARED = 16005,
    PGMB_OPENGM_POTTS = 16006,
    PGMB_OPENGM_POTTS_N = 16007,
    PGMB_OPENGM_CONSTANT = 16008,
    PGMB_OPENGM_GENERALISED_POTTS = 16011
} pgmb_opengm_type;

bool pgmb_opengm_type_is_known(uint64_t id);

/* The functions of one type that are still to be read. */
typedef struct pgmb_opengm_stream {
    pgmb_opengm_type type;
    const uint64_t *indices;
    size_t n_indices;
    const double *values;
    size_t n_values;
} pgmb_opengm_stream;

/* It points into the stream's arrays. */
typedef struct pgmb_opengm_function {
    pgmb_opengm_type type;
    uint32_t arity;
    const uint64_t *sizes; /* a sparse function's keys follow, after their count */
    const double *values;
} pgmb_opengm_function;

/* Both fail with a bare cause. */
pgmb_status pgmb_opengm_next(pgmb_opengm_stream *stream, pgmb_opengm_function *function,
                             pgmb_error *err);

/* SIZE_MAX unless the function is a default with tuples: sparse, constant or Potts on n variables.
 */
size_t pgmb_opengm_count_tuples(const pgmb_opengm_function *function);
/* Gives those to a list that has only its scope. False if memory runs out. */
bool pgmb_opengm_list_tuples(const pgmb_opengm_function *function, pgmb_tuples *tuples);
/* Fills a table with every value of any other function, the last axis fastest. */
pgmb_status pgmb_opengm_expand(const pgmb_opengm_function *function, double *table,
                               pgmb_error *err);

#endif
