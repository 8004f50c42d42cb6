/* The door to inference: a model, a request and cases in; an answer per case out. */
#ifndef PGMB_INFER_INFER_H
#define PGMB_INFER_INFER_H

#include "infer/core/request.h"
#include "infer/engines/engines.h"
#include "infer/kernels/isa_choice.h"

/* The model is a lowered one. Fills answers[0..n_cases). Failures are in each answer's status.
 * Observations must be in range. What the answers point to lives in the workspace until its next
 * use. */
void pgmb_infer(pgmb_workspace *workspace, const pgmb_model *model, const pgmb_request *request,
                const pgmb_evidence *cases, size_t n_cases, pgmb_answer *answers);

/* Plans the request's tasks without running them. Fills the answer's effort, and its status as
 * pgmb_infer would have before contracting: OK, TOO_LARGE, or IMPOSSIBLE where simplification shows
 * it. */
void pgmb_predict(pgmb_workspace *workspace, const pgmb_model *model, const pgmb_request *request,
                  pgmb_evidence evidence, pgmb_answer *answer);

#endif
