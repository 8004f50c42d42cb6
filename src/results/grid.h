/* One field of an answer as rows of labelled cells, for the formats that show names. Any record is
 * safe here, even one whose fields do not fit each other. */
#ifndef PGMB_RESULTS_GRID_H
#define PGMB_RESULTS_GRID_H

#include "io/sink.h"
#include "results/fields.h"

/* A name, or else a number; or neither, if the number is PGMB_NO_CAPTION. */
typedef struct pgmb_caption {
    const char *name;
    size_t number;
} pgmb_caption;

#define PGMB_NO_CAPTION SIZE_MAX

typedef struct pgmb_cell {
    pgmb_caption variable;
    pgmb_caption state;
    double value;
} pgmb_cell;

typedef struct pgmb_grid {
    const pgmb_field *field;
    const pgmb_record *record;
    pgmb_field_value value;
    size_t n_rows; /* 1 unless the field has rows */
} pgmb_grid;

pgmb_caption pgmb_variable_caption(const pgmb_record *record, size_t variable);
pgmb_caption pgmb_state_caption(const pgmb_record *record, size_t variable, size_t state);
/* The ith variable of the query, or of the model if there is no query. */
size_t pgmb_query_variable(const pgmb_record *record, size_t i);
/* Unescaped. */
void pgmb_write_caption(pgmb_sink *out, pgmb_caption caption);
/* Escaped for a terminal, and how many characters that takes. */
void pgmb_write_terminal_caption(pgmb_sink *out, pgmb_caption caption);
size_t pgmb_caption_width(pgmb_caption caption);

/* False if the field is not part of the answer, or the record lacks it. */
bool pgmb_grid_open(pgmb_grid *grid, const pgmb_field *field, const pgmb_record *record);
size_t pgmb_grid_row_length(const pgmb_grid *grid, size_t row);
/* Whether its cells choose a state, rather than give a number to one. */
bool pgmb_grid_is_assignment(const pgmb_grid *grid);
/* The element itself. */
double pgmb_grid_value(const pgmb_grid *grid, size_t row, size_t column);
/* Captions may point into `scratch`, a sink in memory, until its next use. */
pgmb_cell pgmb_grid_cell(const pgmb_grid *grid, size_t row, size_t column, pgmb_sink *scratch);

#endif
