/* The part of lowering that leaves only dense factors. */
#ifndef PGMB_INFER_REDUCE_STRUCTURED_H
#define PGMB_INFER_REDUCE_STRUCTURED_H

#include "infer/core/request.h"

/* Expands each structured factor of a shallow copy, or decomposes it where that is much smaller and
 * the request allows. The rows of conditional tables have been divided already. */
pgmb_status pgmb_lower_structured(pgmb_model *model, const pgmb_request *request, pgmb_arena *arena,
                                  pgmb_error *err);

#endif
