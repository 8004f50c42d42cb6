/* A benchmark as one HTML page that needs no other file. */
#ifndef PGMB_ANALYSIS_PAGE_H
#define PGMB_ANALYSIS_PAGE_H

#include "analysis/figures.h"

/* Fails only if memory runs out; the sink keeps its own failures. */
pgmb_status pgmb_page_write(pgmb_sink *out, const char *title, const pgmb_benchmark *benchmark,
                            const pgmb_figures *figures, pgmb_error *err);

/* The text of page.css and page.js. */
extern const unsigned char pgmb_page_css[], pgmb_page_js[];

#endif
