/* Making a formula easier to count, with the same solutions and weights. */
#ifndef PGMB_INFER_ENGINES_COUNT_TIGHTEN_H
#define PGMB_INFER_ENGINES_COUNT_TIGHTEN_H

#include "infer/engines/count/sat.h"

/* Removes the atoms that are the same in all solutions, merges equivalent ones, and shortens
 * clauses. It keeps what it has gained when the allowance runs
 * out. Fails the job as impossible if there is no solution. */
void pgmb_tighten(pgmb_job *job, pgmb_formula *formula, pgmb_allowance *allowance);

/* Starts a solver. False if the allowance runs out first. Fails the job as impossible if there is
 * no solution; else leaves one in the formula's hints. */
bool pgmb_find_witness(pgmb_sat *sat, pgmb_job *job, pgmb_formula *formula,
                       pgmb_allowance *allowance);

#endif
