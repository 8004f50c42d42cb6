/* From evidence in any of its forms to the cases that a solver answers. */
#ifndef PGMB_SOLVER_CASES_H
#define PGMB_SOLVER_CASES_H

#include "solver/csv_cases.h"

/* Where the cases come from: the rows of a CSV file if `binding.csv` is set, and otherwise a list.
 * It borrows all that it points to, and threads may share it. */
typedef struct pgmb_case_source {
    size_t count;
    pgmb_binding binding;
    const pgmb_evidence *listed; /* NULL for cases without evidence */
    const char *const *faults;   /* of the listed cases, as their reader found them; may be NULL */
} pgmb_case_source;

/* One case, checked against the model. */
typedef struct pgmb_case {
    pgmb_evidence evidence; /* each variable at most once; none if there is a fault */
    const char *id;         /* or NULL */
    const char *fault;      /* why it cannot be answered, or NULL */
} pgmb_case;

/* Fills cases[0..count), each with the solver's common evidence added. They point into the arena.
 * A bad case gets its fault, and is no failure of the call. */
pgmb_status pgmb_solver_cases(const pgmb_solver *solver, const pgmb_case_source *source,
                              size_t first, size_t count, pgmb_arena *arena, pgmb_case *cases,
                              pgmb_error *err);

#endif
