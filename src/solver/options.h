/* From a caller's options to what the engine takes. Queries and learning share it. */
#ifndef PGMB_SOLVER_OPTIONS_H
#define PGMB_SOLVER_OPTIONS_H

#include "infer/infer.h"

/* In the order of pgmb_task's bits, and then NULL. */
extern const char *const pgmb_task_names[];

/* Checks what can be without a model, and makes a request of all but the query, the samples and the
 * deadline. */
pgmb_status pgmb_request_of(const pgmb_solver_options *options, pgmb_request *request,
                            pgmb_error *err);
/* Checks the limits and sets them in a default request, all but the timeout. */
pgmb_status pgmb_request_within(const pgmb_limits *limits, pgmb_request *request, pgmb_error *err);
/* The deadline of a call that starts now. */
pgmb_deadline pgmb_deadline_within(const pgmb_limits *limits);

/* The given rows once checked, or if `states` is NULL the model's. Fails if there are none. */
pgmb_status pgmb_choose_samples(const pgmb_model *model, const uint32_t *states, size_t count,
                                pgmb_samples *samples, pgmb_error *err);

/* Gives a zeroed workspace a budget and a plan cache of its own. Close it even after a failure. */
pgmb_status pgmb_workspace_open(pgmb_workspace *workspace, size_t memory_bytes, pgmb_error *err);
void pgmb_workspace_close(pgmb_workspace *workspace);

#endif
