/* Splitting a variable off a factor in which it only scales the rest.
 *
 * A noisy-OR whose child is observed to be off is a product of one term for each cause. As a table
 * it ties all of them together; split, it ties none. */
#ifndef PGMB_INFER_REDUCE_SEPARATION_H
#define PGMB_INFER_REDUCE_SEPARATION_H

#include "infer/core/job.h"

/* A model with the same product, to within a few roundings of each entry. Its factors are the
 * model's, some with fewer variables, and then one for each variable that was split off. It is the
 * model itself if none was, and otherwise scratch memory of the job. */
const pgmb_model *pgmb_separated(pgmb_job *job, const pgmb_model *model);

#endif
