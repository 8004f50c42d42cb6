/* Our HDF5 result file, which pgm-batch-results(5) describes. A field that is a single element is
 * a dataset with an entry per record. Any other is a group of the datasets below. Text is stored as
 * an index into the group "text", whose entry 0 stands for none. */
#ifndef PGMB_RESULTS_HDF5_LAYOUT_H
#define PGMB_RESULTS_HDF5_LAYOUT_H

#include "io/hdf5.h"
#include "results/fields.h"

#define PGMB_RESULTS_MARK "pgm-batch results"

enum {
    PGMB_RESULTS_VERSION = 1,
    PGMB_DATASET_PATH_SIZE = 64,
    /* A text is used again only within so many entries and bytes, so that reading needs no more. */
    PGMB_TEXT_REACH_ENTRIES = 1 << 14,
    PGMB_TEXT_REACH_BYTES = 1 << 18
};

typedef enum pgmb_dataset_part {
    PGMB_PART_VALUES,
    PGMB_PART_OFFSETS, /* where each record's values, or else rows, start; and the end */
    PGMB_PART_ROWS,    /* where each row's values start; and the end */
    PGMB_PART_PRESENT, /* whether each record has the field, which may be empty */
    PGMB_N_PARTS
} pgmb_dataset_part;

typedef struct pgmb_dataset {
    char path[PGMB_DATASET_PATH_SIZE];
    pgmb_hdf5_type type;
} pgmb_dataset;

/* Each text ends with a NUL. */
extern const pgmb_dataset pgmb_text_values, pgmb_text_offsets;

/* False if the field has no such part. */
bool pgmb_dataset_of(const pgmb_field *field, pgmb_dataset_part part, pgmb_dataset *dataset);

#endif
