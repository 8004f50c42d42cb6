/* For each entry of a table, the matching entry of a table over some of its variables.
 *
 * The larger table is cut into rows of equal length. Entry j of row i matches entry
 * row_offsets[i] + column_offsets[j] of the smaller one, so loops need no index arithmetic, and the
 * two arrays are far smaller than the table. */
#ifndef PGMB_INFER_CORE_PROJECTION_H
#define PGMB_INFER_CORE_PROJECTION_H

#include "infer/core/job.h"

typedef struct pgmb_projection {
    size_t n_rows;
    size_t n_columns;
    const size_t *row_offsets;
    const size_t *column_offsets;
} pgmb_projection;

/* The cut depends on `from` alone. Variables of `onto` that `from` lacks are taken at state 0.
 * The arrays are scratch memory. */
pgmb_projection pgmb_project(pgmb_job *job, const uint32_t *cardinalities, pgmb_indices from,
                             pgmb_indices onto);

/* Adds a table of logs over `part` to one over `whole`, which has all of its variables. */
void pgmb_add_logs(pgmb_job *job, const uint32_t *cardinalities, pgmb_indices part,
                   const double *logs, pgmb_indices whole, double *sums);

#endif
