/* From evidence in any of its forms to the cases that a solver answers. */
#ifndef PGMB_SOLVER_CASES_H
#define PGMB_SOLVER_CASES_H

#include "model/answer.h"
#include "solver/csv_cases.h"

/* Where the cases come from: the rows of a CSV file if `binding.csv` is set, and otherwise a list.
 * It borrows all that it points to, and threads may share it. */
typedef struct pgmb_case_source {
    size_t count;
    pgmb_binding binding;
    const pgmb_evidence *listed;         /* NULL for cases without evidence */
    const pgmb_likelihoods *likelihoods; /* of the listed cases; may be NULL */
    const char *const *faults; /* of the listed cases, as their reader found them; may be NULL */
} pgmb_case_source;

/* One case, checked against the model. */
typedef struct pgmb_case {
    pgmb_evidence evidence; /* each variable at most once; none if there is a fault */
    const char *id;         /* or NULL */
    const char *fault;      /* why it cannot be answered, or NULL */
    pgmb_likelihoods likelihoods;
    pgmb_real_rows likelihood_rows;  /* the same, each as its variable and then its weights */
    pgmb_real truth;                 /* the target's state */
    const char *const *kept_columns; /* the name and the cell of each */
    size_t n_kept_columns;
} pgmb_case;

/* Fills cases[0..count), each with the solver's common evidence added. They point into the arena.
 * A bad case gets its fault, and is no failure of the call. */
pgmb_status pgmb_solver_cases(const pgmb_solver *solver, const pgmb_case_source *source,
                              size_t first, size_t count, pgmb_arena *arena, pgmb_case *cases,
                              pgmb_error *err);

/* These two take a binding that may be zeroed. */

/* Fails if the solver has a target, and the CSV file has no column for it. */
pgmb_status pgmb_check_target_column(const pgmb_solver *solver, const pgmb_binding *binding,
                                     pgmb_error *err);
/* Writes a note if a column is evidence on a variable of the query. False if none is. */
bool pgmb_name_observed_query(const pgmb_solver *solver, const pgmb_binding *binding,
                              pgmb_error *note);

#endif
