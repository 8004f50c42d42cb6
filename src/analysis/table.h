/* Writing a table as HTML, CSV or LaTeX. Add every column, then the rows' cells in order. */
#ifndef PGMB_ANALYSIS_TABLE_H
#define PGMB_ANALYSIS_TABLE_H

#include "base/array.h"
#include "io/sink.h"
#include "model/answer.h"

typedef enum pgmb_table_style {
    PGMB_TABLE_HTML,
    PGMB_TABLE_CSV,
    PGMB_TABLE_LATEX /* a tabular, with the rules of booktabs */
} pgmb_table_style;

/* A run's name, which on a page has its colour. */
typedef struct pgmb_run_label {
    const char *text;
    size_t series;
} pgmb_run_label;

typedef struct pgmb_table_column {
    const char *title;
    bool is_text;
    pgmb_run_label run; /* that it is about; no text if none */
} pgmb_table_column;

/* Set the first three members and zero the rest. */
typedef struct pgmb_table_writer {
    pgmb_sink *out;
    pgmb_table_style style;
    const char *id;

    PGMB_ARRAY(pgmb_table_column) columns;
    size_t n_cells;
    bool is_out_of_memory;
} pgmb_table_writer;

/* Borrows the texts. */
void pgmb_table_add_column(pgmb_table_writer *table, pgmb_table_column column);

void pgmb_table_put_text(pgmb_table_writer *table, const char *text, bool is_bad);
void pgmb_table_put_run(pgmb_table_writer *table, pgmb_run_label run);
void pgmb_table_put_count(pgmb_table_writer *table, size_t count);
/* CSV has every digit; the others have whole numbers up to a million, and else three digits. */
void pgmb_table_put_number(pgmb_table_writer *table, pgmb_real number);

/* With three decimals, for logs, which differ in those. */
void pgmb_table_put_log(pgmb_table_writer *table, pgmb_real number);

/* After at least one row. Frees the writer; the sink keeps its own failures. */
pgmb_status pgmb_table_finish(pgmb_table_writer *table, pgmb_error *err);

void pgmb_write_run_label(pgmb_sink *page, pgmb_run_label run);

#endif
