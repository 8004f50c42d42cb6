/* A table whose rows are given in any order, with a default for the rest, as in BIF and DSC. */
#ifndef PGMB_FORMATS_COMMON_BAYESIAN_ROWS_H
#define PGMB_FORMATS_COMMON_BAYESIAN_ROWS_H

#include "formats/common/bayesian/blocks.h"

typedef struct pgmb_rows {
    bool *is_given; /* for each row */
    double *default_row;
    const char *default_at;
} pgmb_rows;

/* For the table that the reader's network has started. Free them even after a failure. */
pgmb_status pgmb_rows_start(pgmb_rows *rows, const pgmb_block_reader *reader);
void pgmb_rows_free(pgmb_rows *rows);

/* Fails if the row has been given before. */
pgmb_status pgmb_rows_claim(pgmb_rows *rows, const pgmb_block_reader *reader, size_t row);
pgmb_status pgmb_rows_read_default(pgmb_rows *rows, pgmb_block_reader *reader);
/* Gives the default to the rows that are left, or fails if there is none. */
pgmb_status pgmb_rows_finish(const pgmb_rows *rows, pgmb_block_reader *reader);

#endif
