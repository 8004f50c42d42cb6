/* Local search: finding good assignments without proof.
 *
 * It goes in rounds. In each, several walkers anneal or search patches, on as many threads as are
 * idle, and what they find is fused with a pool of the best so far. Their number is fixed unless
 * there is a timeout, so the threads change no result. */
#ifndef PGMB_INFER_ENGINES_SEARCH_IMPROVE_H
#define PGMB_INFER_ENGINES_SEARCH_IMPROVE_H

#include "infer/engines/search/goal.h"

typedef struct pgmb_improver pgmb_improver;

/* For the goal's top network. */
pgmb_improver *pgmb_improver_of(pgmb_search_goal *goal);

/* Goes on for about so many ticks, and offers what it finds to the goal. */
void pgmb_improve(pgmb_improver *improver, double ticks);

#endif
