/* Telling of every bad cell of a spreadsheet at once, so that one round of edits mends it. */
#ifndef PGMB_LEARN_BAD_CELLS_H
#define PGMB_LEARN_BAD_CELLS_H

#include "io/csv.h"
#include "model/model.h"

typedef void pgmb_bad_cell_reporter(const char *message);

/* For samples that failed to be read. Reports each distinct cell of a column that is no state, with
 * its first line. If there is any, replaces the message by advice. */
void pgmb_report_bad_cells(const pgmb_csv *csv, const pgmb_model *model,
                           pgmb_bad_cell_reporter *report, pgmb_error *err);

#endif
