/* The most probable assignment, proven. */
#ifndef PGMB_INFER_ENGINES_EXACT_MAP_H
#define PGMB_INFER_ENGINES_EXACT_MAP_H

#include "infer/core/job.h"

/* Writes a maximiser, a state per variable, and returns the log of its product. */
double pgmb_exact_map(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                      uint32_t *assignment);

#endif
