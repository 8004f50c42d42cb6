/* What to do about a refusal. Inference itself names no option. */
#ifndef PGMB_SOLVER_ADVICE_H
#define PGMB_SOLVER_ADVICE_H

#include "infer/infer.h"

/* Extends the answer's message, in the arena, with what would help, unless memory runs out. Given
 * a request, that includes other engines. */
void pgmb_advise(const pgmb_request *request, pgmb_answer *answer, pgmb_arena *arena);

/* Extends a cause with the option that raises the limit, if there is one. */
void pgmb_advise_raising(pgmb_limit limit, pgmb_error *cause);

#endif
