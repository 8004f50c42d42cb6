/* Answering for a model's own variables, when lowering has added auxiliary ones. */
#ifndef PGMB_INFER_AUXILIARY_H
#define PGMB_INFER_AUXILIARY_H

#include "infer/engines/engines.h"

/* Calls `solve`, which is the engine's, so that no task is about an auxiliary variable, and so that
 * those of a noisy-max are always summed over. */
void pgmb_solve_for_own_variables(pgmb_job *job, pgmb_engine engine, pgmb_solve *solve,
                                  const pgmb_model *model, pgmb_evidence evidence,
                                  pgmb_answer *answer);

/* Cuts the auxiliary variables from each part of the answer that covers all variables. */
void pgmb_drop_auxiliary(const pgmb_model *model, pgmb_answer *answer);

#endif
