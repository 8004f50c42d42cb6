/* Queries and observations as a user writes them. The causes of failure name no file. */
#ifndef PGMB_SOLVER_WORDS_H
#define PGMB_SOLVER_WORDS_H

#include "model/answer.h"
#include "model/model.h"

/* Distinct variables with commas between them. The query is in the arena. */
pgmb_status pgmb_parse_query(const pgmb_model *model, const char *text, pgmb_arena *arena,
                             pgmb_indices *query, pgmb_error *err);

typedef struct pgmb_typed_evidence {
    pgmb_evidence observed; /* may repeat or contradict itself */
    pgmb_likelihoods likelihoods;
} pgmb_typed_evidence;

/* Each text is VARIABLE=STATE, or several of those with commas between them; a likelihood may stand
 * for the state. The evidence is in the arena. A message starts with the option's name. */
pgmb_status pgmb_parse_evidence(const pgmb_model *model, const char *option,
                                const char *const *texts, size_t count, pgmb_arena *arena,
                                pgmb_typed_evidence *evidence, pgmb_error *err);

#endif
