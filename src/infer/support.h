/* Indexing and bookkeeping that several tasks need. Arrays come from the job's scratch memory,
 * unless an arena is given. */
#ifndef PGMB_INFER_SUPPORT_H
#define PGMB_INFER_SUPPORT_H

#include "base/array.h"
#include "infer/job.h"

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

/* Writes the logs of a factor's entries. Returns whether any entry is zero. */
bool pgmb_write_logs(const pgmb_factor *factor, double *logs);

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

/* Writes an elimination order by minimum fill, with no search. Returns log2 of the entries of its
 * largest clique, or -inf if the model has no loop. */
double pgmb_quick_order(pgmb_job *job, const pgmb_model *model, uint32_t *order);

/* Orders uint32_t values, for qsort. */
int pgmb_compare_indices(const void *a, const void *b);

/* Fails the job as too large if `what` would take more memory than the request allows. */
void pgmb_require_room(pgmb_job *job, const char *what, double bytes);

/* Runs body as pgmb_job_run does. False if it fails as too large; other failures fail the job. */
bool pgmb_try_within_limits(pgmb_job *job, pgmb_job_body *body, void *context);

/* The same, but also false if the job becomes late meanwhile. */
bool pgmb_try_before_late(pgmb_job *job, pgmb_job_body *body, void *context);

/* The same for a side task: under its own limit of work, and without counting in the job's effort.
 */
bool pgmb_try_within_work(pgmb_job *job, double max_work, pgmb_job_body *body, void *context);

/* Fails the job as impossible. */
noreturn void pgmb_fail_impossible(pgmb_job *job);

#endif
