/* Our HDF5 model file, as pgm-batch-hdf5(5) describes it: a flat dataset for each column below. A
 * bundle lays its models end to end in the same columns, and adds their names and offsets. */
#ifndef PGMB_FORMATS_HDF5_LAYOUT_H
#define PGMB_FORMATS_HDF5_LAYOUT_H

#include "formats/common/load.h"
#include "io/hdf5.h"
#include "io/sink.h"

#define PGMB_HDF5_MODELS_MARK "pgm-batch models"
#define PGMB_HDF5_MEMBERS "members"
#define PGMB_HDF5_OFFSETS "offsets/%s"

enum {
    PGMB_HDF5_MODELS_VERSION = 2, /* the latest; a file has the first that can hold its models */
    PGMB_HDF5_PATH_SIZE = 32
};

/* In `table_kinds`. */
enum {
    PGMB_TABLE_IS_CONDITIONAL = 1,
    PGMB_TABLE_IS_LOG = 2
};

static inline uint8_t pgmb_table_kind(const pgmb_factor *factor)
{
    return (uint8_t)((factor->is_conditional ? PGMB_TABLE_IS_CONDITIONAL : 0) |
                     (factor->is_log ? PGMB_TABLE_IS_LOG : 0));
}

typedef enum pgmb_model_column {
    PGMB_COLUMN_CARDINALITIES,
    PGMB_COLUMN_ARITIES,
    PGMB_COLUMN_SCOPES,
    PGMB_COLUMN_TABLES,
    /* The rest may be missing, or empty for a model. */
    PGMB_FIRST_OPTIONAL_COLUMN,
    PGMB_COLUMN_TABLE_KINDS = PGMB_FIRST_OPTIONAL_COLUMN,
    PGMB_COLUMN_TABLE_OWNERS,
    PGMB_COLUMN_NAME,
    PGMB_COLUMN_VARIABLE_NAMES,
    PGMB_COLUMN_STATE_NAMES,
    PGMB_COLUMN_CASE_SIZES,
    PGMB_COLUMN_OBSERVATIONS,
    PGMB_COLUMN_SAMPLES,
    PGMB_COLUMN_QUERY,
    /* The rest need version 2. */
    PGMB_FIRST_COLUMN_OF_VERSION_2,
    PGMB_COLUMN_LOG_CUTOFF = PGMB_FIRST_COLUMN_OF_VERSION_2,
    PGMB_COLUMN_FACTOR_KINDS,
    PGMB_COLUMN_TUPLE_COUNTS,
    PGMB_COLUMN_TUPLES,
    PGMB_COLUMN_LIKELIHOOD_COUNTS,
    PGMB_COLUMN_LIKELIHOOD_VARIABLES,
    PGMB_COLUMN_LIKELIHOODS,
    PGMB_MODEL_COLUMNS
} pgmb_model_column;

typedef struct pgmb_column_layout {
    const char *name;
    pgmb_hdf5_type type;
} pgmb_column_layout;

extern const pgmb_column_layout pgmb_model_columns[PGMB_MODEL_COLUMNS];

/* One model's part of a column. A NUL follows the items of a column of bytes. */
typedef struct pgmb_slice {
    const void *items;
    size_t count;
} pgmb_slice;

/* Appends a model to the sinks of its columns. False if memory runs out. */
bool pgmb_encode_model(const pgmb_model *model, pgmb_indices query,
                       pgmb_sink columns[PGMB_MODEL_COLUMNS]);
/* Checks the slices and fills an empty model, which owns the scopes and tables already. A message
 * starts with the name of a column. */
pgmb_status pgmb_decode_model(const pgmb_slice slices[PGMB_MODEL_COLUMNS], pgmb_model *model,
                              pgmb_indices *query, pgmb_error *err);

/* The `write` of the format. */
pgmb_status pgmb_write_hdf5_model(const pgmb_model *model, const pgmb_write_options *options,
                                  pgmb_sink *sink, pgmb_error *err);

#endif
