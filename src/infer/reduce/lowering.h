/* From a model as its file gave it to the model that the engines work on. */
#ifndef PGMB_INFER_REDUCE_LOWERING_H
#define PGMB_INFER_REDUCE_LOWERING_H

#include "model/model.h"

/* In the lowered model, `is_conditional` marks just the tables whose rows add up to 1: rounded rows
 * have been divided by their sums, and other tables have lost the mark. It borrows from the source
 * and the arena, and is not freed. Fails with the model's refusal, if it has one. */
pgmb_status pgmb_lower(const pgmb_model *source, pgmb_arena *arena, pgmb_model *lowered,
                       pgmb_error *err);

#endif
