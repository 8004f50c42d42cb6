/* Adding clauses over Boolean variables to a model, each as a factor. */
#ifndef PGMB_FORMATS_DIMACS_CLAUSES_H
#define PGMB_FORMATS_DIMACS_CLAUSES_H

#include "model/model.h"

/* Set the first three fields, and zero the rest. Failures have a bare cause. */
typedef struct pgmb_clauses {
    pgmb_model *model;
    pgmb_error *err;
    bool is_log; /* without logs, every clause must hold */

    /* Of the next clause: twice the variable, plus the state that falsifies the literal. */
    PGMB_ARRAY(uint32_t) literals;

    PGMB_ARRAY(uint32_t) states;
    const double *lone_zero; /* in the middle of ones: each short hard clause is a window on them */
} pgmb_clauses;

pgmb_status pgmb_clauses_start(pgmb_clauses *clauses);
void pgmb_clauses_free(pgmb_clauses *clauses);

/* Until the model has so many. */
pgmb_status pgmb_clauses_add_variables(pgmb_clauses *clauses, uint32_t count);

/* Adds the clause of `literals`, and any variables that it needs. The penalty is the log of its
 * entry where it is false. */
pgmb_status pgmb_clauses_add(pgmb_clauses *clauses, double log_penalty);

#endif
