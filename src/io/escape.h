/* Users' text, written so that it stays text wherever it lands. The output is always UTF-8: any
 * other byte is spelled as the four characters \xNN. */
#ifndef PGMB_IO_ESCAPE_H
#define PGMB_IO_ESCAPE_H

#include "io/sink.h"

typedef enum pgmb_escapes {
    PGMB_ESCAPE_NOTHING,
    PGMB_ESCAPE_TERMINAL, /* control characters as \xNN */
    PGMB_ESCAPE_JSON,     /* inside a string */
    PGMB_ESCAPE_CSV,      /* inside a quoted cell */
    PGMB_ESCAPE_LATEX,    /* in text, also at the start of a row of a table */
    PGMB_ESCAPE_GRAPHVIZ, /* inside an HTML-like label */
    PGMB_ESCAPE_MARKUP    /* HTML or SVG, also inside a quoted attribute */
} pgmb_escapes;

void pgmb_write_escaped(pgmb_sink *out, const char *text, pgmb_escapes escapes);
/* How many characters PGMB_ESCAPE_TERMINAL makes of it. */
size_t pgmb_text_width(const char *text);
/* With its quotes. */
void pgmb_write_json_string(pgmb_sink *out, const char *text);
/* Quoted if need be, and after an apostrophe if a spreadsheet would run it as a formula. */
void pgmb_write_cell(pgmb_sink *out, const char *text);

#endif
