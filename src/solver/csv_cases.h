/* Evidence cases and samples from a spreadsheet: a header of variable names, and a row per case. */
#ifndef PGMB_SOLVER_CSV_CASES_H
#define PGMB_SOLVER_CSV_CASES_H

#include "io/csv.h"
#include "io/source.h"
#include "model/model.h"

/* A CSV file's columns as one model's variables. It borrows both, and threads may share it. */
typedef struct pgmb_binding {
    const pgmb_csv *csv;
    const pgmb_model *model;
    struct pgmb_bound_column *columns;
    size_t n_variables; /* that have a column */
} pgmb_binding;

/* Fails on a column that is not a variable, the id or ignored; and on a variable with two. */
pgmb_status pgmb_bind(pgmb_binding *binding, const pgmb_csv *csv, const pgmb_model *model,
                      pgmb_arena *arena, pgmb_error *err);

/* Writes a note of the columns that binding passes over as unknown. False if there are none. */
bool pgmb_name_unknown_columns(const pgmb_csv *csv, const pgmb_model *model, pgmb_error *note);

bool pgmb_has_column(const pgmb_binding *binding, uint32_t variable);
/* Of all the variables that have a column. The binding may be zeroed. */
size_t pgmb_bound_states(const pgmb_binding *binding);

/* What a row says. The caller gives the arrays, each with room for binding->n_variables. */
typedef struct pgmb_row_evidence {
    pgmb_observation *observations; /* by ascending variable */
    size_t n_observations;
    pgmb_likelihood *likelihoods; /* NULL to take only plain states */
    size_t n_likelihoods;
    pgmb_arena *arena; /* for their weights */
    const char *id;    /* points into the row, or is NULL; it is set even for a bad row */
} pgmb_row_evidence;

pgmb_status pgmb_read_row(const pgmb_binding *binding, const pgmb_csv_row *row,
                          pgmb_row_evidence *found, pgmb_error *err);

/* Whether a sample may hold the cell in this column. With `err` it says why not. */
bool pgmb_is_sample_cell(const pgmb_binding *binding, size_t column, pgmb_span cell,
                         pgmb_error *err);

/* Fills a state per variable for each of `count` rows. The first bad row fails the call. */
pgmb_status pgmb_read_sample_rows(const pgmb_binding *binding, size_t first, size_t count,
                                  pgmb_arena *arena, uint32_t *states, pgmb_error *err);

/* A file of samples ("-" for stdin; it may be compressed): a CSV file, or lines of state indices. A
 * zeroed one may be closed. */
typedef struct pgmb_sample_file {
    pgmb_input input; /* closed if the file is surely a CSV file */
    pgmb_csv csv;     /* without rows if it is surely not */
} pgmb_sample_file;

pgmb_status pgmb_sample_file_open(pgmb_sample_file *file, const char *path,
                                  const pgmb_column_options *options, pgmb_error *err);
/* Replaces the model's samples. The first bad row fails the call. Threads may share the file. */
pgmb_status pgmb_sample_file_apply(const pgmb_sample_file *file, pgmb_model *model,
                                   pgmb_error *err);
void pgmb_sample_file_close(pgmb_sample_file *file);

#endif
