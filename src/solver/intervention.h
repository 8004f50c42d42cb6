/* Setting a variable of a Bayesian network from outside, as Pearl's do-operator does. */
#ifndef PGMB_SOLVER_INTERVENTION_H
#define PGMB_SOLVER_INTERVENTION_H

#include "model/model.h"

/* Fails with the bare reason unless the model is a Bayesian network: one conditional table for each
 * variable, whose rows are distributions, no other factor, and no cycle. */
pgmb_status pgmb_check_bayesian(const pgmb_model *model, pgmb_error *err);

/* Changes `view`, a shallow copy of a Bayesian network. Each variable that is set loses its
 * parents, and is certain to have its state. What is new is in the arena. */
pgmb_status pgmb_intervene(pgmb_model *view, pgmb_evidence interventions, pgmb_arena *arena,
                           pgmb_error *err);

#endif
