/* The part of a run's summary that --target adds. */
#ifndef PGMB_CLI_SCORES_H
#define PGMB_CLI_SCORES_H

#include "results/scores.h"

/* Keeps the scores of the model at a position, whose records have `common` in common. Any thread
 * may call it. */
void cli_scores_add(size_t position, const pgmb_record *common, const pgmb_score_totals *totals);

/* Prints them in the order of the models, and forgets them. */
void cli_scores_print(void);

#endif
