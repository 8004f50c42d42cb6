/* The part of a run's summary that --target adds. */
#ifndef PGMB_CLI_SCORES_H
#define PGMB_CLI_SCORES_H

#include "results/record_list.h"
#include "results/scores.h"

/* Keeps the scores of the model at a position, whose records have `common` in common. Any thread
 * may call it. */
void cli_scores_add(size_t position, const pgmb_record *common, const pgmb_score_totals *totals);

/* Scores stored records as they are read, a model at a time. Start from a zeroed one. */
typedef struct cli_score_reader {
    pgmb_record_list common; /* the first record of the model at hand, if that has a target */
    pgmb_score_totals totals;
    size_t n_models;
} cli_score_reader;

pgmb_status cli_scores_read(cli_score_reader *reader, const pgmb_record *record, pgmb_error *err);
/* Keeps the scores of the last model, and frees the reader. */
void cli_scores_end_reading(cli_score_reader *reader);

/* Prints them in the order of the models, and forgets them. */
void cli_scores_print(void);

#endif
