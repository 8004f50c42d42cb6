/* The plots of a benchmark. */
#ifndef PGMB_ANALYSIS_FIGURES_H
#define PGMB_ANALYSIS_FIGURES_H

#include "analysis/benchmark.h"
#include "io/sink.h"

typedef struct pgmb_figure {
    char name[32]; /* for its file, without ".svg" */
    const char *caption;
    pgmb_sink svg;
} pgmb_figure;

/* Zeroed, there are none. */
typedef PGMB_ARRAY(pgmb_figure) pgmb_figures;

/* Adds each plot for which the benchmark has any data. Free them even after a failure. */
pgmb_status pgmb_figures_draw(pgmb_figures *figures, const pgmb_benchmark *benchmark,
                              pgmb_error *err);
void pgmb_figures_free(pgmb_figures *figures);

#endif
