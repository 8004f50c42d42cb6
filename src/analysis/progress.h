/* How far a run is from the known values as time goes on. */
#ifndef PGMB_ANALYSIS_PROGRESS_H
#define PGMB_ANALYSIS_PROGRESS_H

#include "analysis/benchmark.h"
#include "analysis/plot.h"

/* Adds a point at each time when the mean over the models changes. A model's distance is that of
 * its value from the known one, relative above 1. It is at most 1, and is 1 until there is a value.
 * Without a trace, a trial's value comes at its end. False if memory runs out. */
bool pgmb_add_progress(const pgmb_benchmark *benchmark, size_t r, pgmb_objective objective,
                       pgmb_points *points);

#endif
