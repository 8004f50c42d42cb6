/* Watching over a count as it goes on. */
#ifndef PGMB_INFER_ENGINES_COUNT_STEER_H
#define PGMB_INFER_ENGINES_COUNT_STEER_H

#include "infer/engines/count/narrow.h"

/* Runs the counter to its end, contracting what is due, and improving the tree that it branches
 * along in step with the time spent. A hopeless count ends as out of effort. */
pgmb_counting pgmb_steer(pgmb_counter *counter, pgmb_branching *branching,
                         pgmb_contractor *contractor);

#endif
