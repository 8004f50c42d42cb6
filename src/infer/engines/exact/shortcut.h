/* For the other engines: asking the exact one where that is quick, and filling an answer. */
#ifndef PGMB_INFER_ENGINES_EXACT_SHORTCUT_H
#define PGMB_INFER_ENGINES_EXACT_SHORTCUT_H

#include "infer/bounds/decode.h"
#include "infer/core/allowance.h"

/* The share of its time after which an engine wraps up. */
#define PGMB_SHARE_BEFORE_LATE 0.7

/* Whether the engine stands in for the exact one, which has found the model too large. */
static inline bool pgmb_is_fallback(const pgmb_job *job, pgmb_engine engine)
{
    return job->request->engine != engine;
}

/* For where an approximation reduces to exact elimination. Answers those of pr, mar, map and maxmar
 * that are in `tasks` by the exact engine, and returns false if that finds the model too large, or
 * is late. */
bool pgmb_answer_exactly(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                         unsigned tasks, pgmb_answer *answer);

/* The same for all the request's tasks, if that takes no more than `work`. The effort is in the
 * answer, and not added to the job's. */
bool pgmb_answer_exactly_within(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                                double work, pgmb_answer *answer);

/* Sets the MAP assignment, and its true value in the source model. */
void pgmb_answer_incumbent(pgmb_job *job, const pgmb_log_graph *graph, const pgmb_incumbent *best,
                           pgmb_answer *answer);

#endif
