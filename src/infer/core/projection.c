#include "infer/core/projection.h"

#include "infer/core/indexing.h"

enum {
    /* A row takes variables until it has this many entries: enough to hide the cost of starting a
     * loop, and few enough that several rows stay in the first-level cache. */
    LEAST_COLUMNS = 128
};

static size_t *list_offsets(pgmb_job *job, const uint32_t *cardinalities, pgmb_indices axes,
                            pgmb_indices onto, size_t count)
{
    size_t *offsets = PGMB_SCRATCH(job, size_t, count);
    offsets[0] = 0;
    size_t filled = 1;
    for (size_t i = axes.count; i-- > 0;) {
        size_t cardinality = cardinalities[axes.values[i]];
        if (cardinality == 1)
            continue;
        size_t stride = pgmb_stride(cardinalities, onto, axes.values[i]);
        for (size_t state = 1; state < cardinality; state++)
            for (size_t j = 0; j < filled; j++)
                offsets[state * filled + j] = offsets[j] + state * stride;
        filled *= cardinality;
    }
    return offsets;
}

pgmb_projection pgmb_project(pgmb_job *job, const uint32_t *cardinalities, pgmb_indices from,
                             pgmb_indices onto)
{
    pgmb_indices outer = from;
    size_t n_columns = 1;
    while (outer.count && n_columns < LEAST_COLUMNS)
        n_columns *= cardinalities[outer.values[--outer.count]];
    pgmb_indices inner = {from.values + outer.count, from.count - outer.count};
    size_t n_rows = (size_t)pgmb_scope_entries(cardinalities, outer);
    return (pgmb_projection){
        .n_rows = n_rows,
        .n_columns = n_columns,
        .row_offsets = list_offsets(job, cardinalities, outer, onto, n_rows),
        .column_offsets = list_offsets(job, cardinalities, inner, onto, n_columns),
    };
}

void pgmb_add_logs(pgmb_job *job, const uint32_t *cardinalities, pgmb_indices part,
                   const double *logs, pgmb_indices whole, double *sums)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_projection onto = pgmb_project(job, cardinalities, whole, part);
    for (size_t i = 0; i < onto.n_rows; i++)
        for (size_t j = 0; j < onto.n_columns; j++)
            *sums++ += logs[onto.row_offsets[i] + onto.column_offsets[j]];
    pgmb_job_rewind(job, mark);
}
