/* The engine that always answers: exactly if it can, else with the best that it has in time. */
#ifndef PGMB_INFER_ENGINES_ANYTIME_ANYTIME_H
#define PGMB_INFER_ENGINES_ANYTIME_ANYTIME_H

#include "infer/core/allowance.h"
#include "infer/core/best.h"

pgmb_solve pgmb_engine_anytime;

/* Its tasks. Each fills its own fields of the answer and the trace within the allowance, and sets
 * the status to PGMB_APPROXIMATE unless it has a proof. */
typedef void pgmb_anytime_task(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                               pgmb_allowance *allowance, pgmb_answer *answer);

pgmb_anytime_task pgmb_anytime_sums; /* pr and mar */
pgmb_anytime_task pgmb_anytime_map;
pgmb_anytime_task pgmb_anytime_mmap;

/* Improves `best` within the allowance, and never fails for want of time or memory. Returns whether
 * it is proven. */
bool pgmb_anytime_maximise(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                           pgmb_allowance *allowance, pgmb_best *best);

#endif
