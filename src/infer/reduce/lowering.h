/* From a model as its file gave it to the model that the engines work on. */
#ifndef PGMB_INFER_REDUCE_LOWERING_H
#define PGMB_INFER_REDUCE_LOWERING_H

#include "infer/core/request.h"

/* In the lowered model, `is_conditional` marks just the tables whose rows add up to 1: rounded rows
 * have been divided by their sums, and other tables have lost the mark. Every factor is dense. A
 * large structured one has become a chain, with auxiliary variables after the model's own; so the
 * lowered model serves only the request's tasks and engine.
 *
 * It borrows from the source and the arena, and is not freed. Fails with the model's refusal, if it
 * has one, or as too large. */
pgmb_status pgmb_lower(const pgmb_model *source, const pgmb_request *request, pgmb_arena *arena,
                       pgmb_model *lowered, pgmb_error *err);

#endif
