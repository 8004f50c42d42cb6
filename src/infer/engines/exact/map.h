/* The most probable assignments, proven. */
#ifndef PGMB_INFER_ENGINES_EXACT_MAP_H
#define PGMB_INFER_ENGINES_EXACT_MAP_H

#include "infer/reduce/simplify.h"

/* Writes a maximiser, a state per variable, and returns the log of its product. */
double pgmb_exact_map(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                      uint32_t *assignment);

/* The same if that takes no search: for a model without loops, or a narrow one. Otherwise it is
 * false, and writes the reduction to search. */
bool pgmb_map_without_search(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                             pgmb_reduction *reduction, uint32_t *assignment);

/* Fills the answer's best assignments, as many as the request asks for and the model has. It must
 * have a maximiser already. */
pgmb_solve pgmb_task_top;

#endif
