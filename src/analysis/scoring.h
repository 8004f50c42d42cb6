/* The true value of an assignment, whatever a solver says of it. */
#ifndef PGMB_ANALYSIS_SCORING_H
#define PGMB_ANALYSIS_SCORING_H

#include "solver/solver.h"

/* What is scored. With no variables, the states are those of 0, 1, 2... */
typedef struct pgmb_scored {
    pgmb_case given;
    pgmb_indices variables;
    pgmb_indices states;
    pgmb_deadline deadline;
} pgmb_scored;

/* The log of the model's product, summed over the assignments that agree with the case and the
 * states. The solver's task is pr. */
pgmb_status pgmb_score(const pgmb_solver *solver, pgmb_workspace *workspace,
                       const pgmb_scored *scored, double *log_value, pgmb_error *err);

/* Those of an assignment of `count` states, sorted. No values if memory runs out. */
pgmb_indices pgmb_ascending_variables(pgmb_indices variables, size_t count, pgmb_arena *arena);
bool pgmb_indices_equal(pgmb_indices a, pgmb_indices b);

#endif
