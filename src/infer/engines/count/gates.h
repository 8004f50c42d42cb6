/* Summing out the gates of a circuit whose outputs nothing depends on. */
#ifndef PGMB_INFER_ENGINES_COUNT_GATES_H
#define PGMB_INFER_ENGINES_COUNT_GATES_H

#include "infer/core/allowance.h"

/* A formula spreads a gate's table over several clauses, which hides that its output is barren.
 * This drops, repeatedly, each variable that has exactly one state allowed whatever its neighbours
 * are, by factors that hold only zeros and ones. The result has the same Z, and is scratch memory
 * of the job. In it, such a variable has one state and is in no factor. */
pgmb_model pgmb_without_idle_gates(pgmb_job *job, const pgmb_model *model,
                                   pgmb_allowance *allowance);

#endif
