/* From files to what learning takes: a model with its samples, and their weights. */
#ifndef PGMB_LEARN_INPUTS_H
#define PGMB_LEARN_INPUTS_H

#include "formats/common/load.h"
#include "learn/bad_cells.h"

typedef struct pgmb_learning_files {
    const char *model_path;
    const char *samples_path; /* NULL for the model's own */
    pgmb_load_options load;   /* but for the sidecars */
    pgmb_column_options columns;
    bool needs_tables;                       /* otherwise they may be absent, or placeholders */
    pgmb_bad_cell_reporter *report_bad_cell; /* without one, the first bad cell is the failure */
} pgmb_learning_files;

typedef struct pgmb_learning_inputs {
    pgmb_model *model;     /* the caller's to free */
    const double *weights; /* of its samples, in its arena; or NULL */
    /* For the user; each may be empty. */
    pgmb_error found_states;
    pgmb_error unknown_columns;
} pgmb_learning_inputs;

/* Fills a weight for each row. */
pgmb_status pgmb_read_weights(const pgmb_csv *csv, double *weights, pgmb_error *err);

/* On failure there is no model. */
pgmb_status pgmb_read_learning_inputs(const pgmb_learning_files *files,
                                      pgmb_learning_inputs *inputs, pgmb_error *err);

#endif
