/* What to do about a refusal, in the command's options. Inference itself names no option. */
#ifndef PGMB_BATCH_ADVICE_H
#define PGMB_BATCH_ADVICE_H

#include "infer/infer.h"

/* Extends the answer's message, in the arena, with what would help. False if memory runs out. */
bool pgmb_advise(const pgmb_request *request, pgmb_answer *answer, pgmb_arena *arena);

/* "--memory", say; or NULL. */
const char *pgmb_limit_option(pgmb_limit limit);

#endif
