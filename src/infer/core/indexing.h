/* Finding entries in tables, and states and factors in models. Arrays come from the job's scratch
 * memory, unless an arena is given. */
#ifndef PGMB_INFER_CORE_INDEXING_H
#define PGMB_INFER_CORE_INDEXING_H

#include "base/array.h"
#include "base/compare.h"
#include "infer/core/job.h"

#include <math.h>

static inline pgmb_indices pgmb_row(pgmb_index_rows rows, size_t row)
{
    return (pgmb_indices){rows.values + rows.offsets[row],
                          rows.offsets[row + 1] - rows.offsets[row]};
}

static inline pgmb_indices pgmb_scope_of(const pgmb_factor *factor)
{
    return (pgmb_indices){factor->scope, factor->arity};
}

static inline double pgmb_log_entry(const pgmb_factor *factor, size_t entry)
{
    return factor->is_log ? factor->table[entry] : log(factor->table[entry]);
}

/* The entry of a table over `scope` that a state per variable selects. */
static inline size_t pgmb_entry_at(const uint32_t *cardinalities, pgmb_indices scope,
                                   const uint32_t *states)
{
    size_t entry = 0;
    for (size_t i = 0; i < scope.count; i++)
        entry = entry * cardinalities[scope.values[i]] + states[scope.values[i]];
    return entry;
}

/* How far apart a variable's states lie in such a table; 0 if the scope lacks it. */
static inline size_t pgmb_stride(const uint32_t *cardinalities, pgmb_indices scope,
                                 uint32_t variable)
{
    size_t stride = 1;
    for (size_t i = scope.count; i-- > 0;) {
        if (scope.values[i] == variable)
            return stride;
        stride *= cardinalities[scope.values[i]];
    }
    return 0;
}

/* The inverse of pgmb_entry_at: sets the states of the scope's variables. */
void pgmb_states_at(const uint32_t *cardinalities, pgmb_indices scope, size_t entry,
                    uint32_t *states);

/* The size of a table, as a double so that it cannot wrap around. */
double pgmb_scope_entries(const uint32_t *cardinalities, pgmb_indices scope);

static inline double *pgmb_fill(double *values, size_t count, double value)
{
#pragma omp simd
    for (size_t i = 0; i < count; i++)
        values[i] = value;
    return values;
}

/* Of at least one value. Two running maxima, since each comparison waits for the one before. */
static inline double pgmb_largest(const double *values, size_t count)
{
    double even = values[0];
    double odd = values[count - 1];
    for (size_t i = 0; i + 1 < count; i += 2) {
        even = PGMB_MAX(even, values[i]);
        odd = PGMB_MAX(odd, values[i + 1]);
    }
    return PGMB_MAX(even, odd);
}

static inline double pgmb_least(const double *values, size_t count)
{
    double least = values[0];
    for (size_t i = 1; i < count; i++)
        least = PGMB_MIN(least, values[i]);
    return least;
}

/* `count` copies of PGMB_NONE. */
uint32_t *pgmb_unset_indices(pgmb_job *job, size_t count);

/* 0, 1, and so on below `count`. */
uint32_t *pgmb_all_indices(pgmb_job *job, uint32_t count);

/* Per variable, the one state that it can take (observed, or its only one), or PGMB_NONE. */
uint32_t *pgmb_fixed_states(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence);

/* Where each variable's states, or each factor's entries, start; and after them the total. */
size_t *pgmb_state_offsets(pgmb_job *job, pgmb_arena *arena, const pgmb_model *model);
size_t *pgmb_entry_offsets(pgmb_job *job, pgmb_arena *arena, const pgmb_model *model);

/* The request's query, or every variable if it has none. */
pgmb_indices pgmb_query_variables(pgmb_job *job, const pgmb_model *model);

/* Row g lists, in order, each i with groups[i] == g. PGMB_NONE is in no row. */
pgmb_index_rows pgmb_group_by(pgmb_job *job, pgmb_arena *arena, const uint32_t *groups,
                              size_t count, size_t n_groups);

/* Where each variable's factors are: `factors[offsets[v]]` up to `factors[offsets[v + 1]]`. */
typedef struct pgmb_incidence {
    size_t *offsets;
    uint32_t *factors;
} pgmb_incidence;

pgmb_incidence pgmb_incidence_of(pgmb_job *job, const pgmb_model *model);

/* The log of the product of the tables at a whole assignment. Needs no job. */
double pgmb_assignment_log_value(const pgmb_model *model, const uint32_t *assignment);

/* Of a row for each variable, a kept copy of those of the request's query. Without a query, or
 * without rows, it is the same rows. */
pgmb_real_rows pgmb_query_rows(pgmb_job *job, pgmb_real_rows rows);

#endif
