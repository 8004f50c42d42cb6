/* Plots as SVG that stands alone or inside a page. */
#ifndef PGMB_ANALYSIS_PLOT_H
#define PGMB_ANALYSIS_PLOT_H

#include "base/array.h"
#include "io/sink.h"

typedef struct pgmb_point {
    double x;
    double y;
    const char *name; /* shown on hovering; may be NULL */
    size_t series;
} pgmb_point;

typedef PGMB_ARRAY(pgmb_point) pgmb_points;

typedef struct pgmb_plot_axis {
    const char *title;
    /* A logarithmic axis draws smaller values, such as 0, here. If 0, the axis counts from 0. */
    double least;
} pgmb_plot_axis;

typedef struct pgmb_plot {
    const char *title;
    pgmb_plot_axis x;
    pgmb_plot_axis y;
    bool is_curve;     /* each series' points are joined */
    bool is_history;   /* in a curve, a height holds until the next point, not since the last */
    bool has_diagonal; /* the axes have one range, and a line shows where x is y */
    const char *const *labels; /* of each series, for the legend; NULL for none */
    const pgmb_point *points;  /* at least one; those of a series are neighbours */
    size_t n_points;
} pgmb_plot;

/* Points that would cover each other are drawn once, so the size is bounded. */
void pgmb_plot_draw(pgmb_sink *out, const pgmb_plot *plot);
const char *pgmb_series_colour(size_t series);

#endif
