#include "analysis/plot.h"

#include "io/escape.h"

#include <math.h>
#include <string.h>

/* In pixels. */
enum {
    WIDTH = 460,
    LEFT = 62,
    RIGHT = WIDTH - 18,
    TOP = 34,
    BOTTOM = 290,
    TICK_LABEL_GAP = 7,
    FONT = 14,
    LINE = 19,
    LEGEND_TOP = BOTTOM + 66,
    CELL = 2 /* a series has at most one point in each square of this side */
};

enum {
    MOST_TICKS = 7,
    MOST_NAMED_POINTS = 1500,
    MOST_LABEL_BYTES = 52,
    MOST_PLAIN_EXPONENT = 3
};

#define LARGEST_VALUE 1e300
#define HEADROOM 1.03 /* keeps the largest count off the frame */

/* On a logarithmic axis, all of these are exponents of ten. */
typedef struct scale {
    const pgmb_plot_axis *axis;
    double low;
    double high;
    double step;
} scale;

const char *pgmb_series_colour(size_t series)
{
    /* Okabe and Ito's colours, which colour-blind readers can tell apart. */
    static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                          "#e69f00", "#56b4e9", "#000000"};
    return colours[series % PGMB_COUNT(colours)];
}

static double transformed(const pgmb_plot_axis *axis, double value)
{
    value = fmin(fmax(value, axis->least), LARGEST_VALUE);
    return axis->least > 0 ? log10(value) : value;
}

/* The least of 1, 2, 5, 10, 20... that is no less than `wanted`. */
static double round_step(double wanted)
{
    double power = pow(10, floor(log10(fmax(wanted, 1))));
    double ratio = wanted / power;
    if (ratio <= 2)
        return power * (ratio <= 1 ? 1 : 2);
    return power * (ratio <= 5 ? 5 : 10);
}

static scale scale_of(const pgmb_plot *plot, const pgmb_plot_axis *axis)
{
    double low = axis->least > 0 ? INFINITY : 0;
    double high = -INFINITY;
    for (size_t i = 0; i < plot->n_points; i++) {
        const pgmb_point *point = &plot->points[i];
        double own = axis == &plot->x ? point->x : point->y;
        low = fmin(low, transformed(axis, plot->has_diagonal ? fmin(point->x, point->y) : own));
        high = fmax(high, transformed(axis, plot->has_diagonal ? fmax(point->x, point->y) : own));
    }
    if (axis->least == 0) {
        double step = round_step(high / (MOST_TICKS - 1));
        return (scale){axis, 0, fmax(high, 1) * HEADROOM, step};
    }
    low = floor(low);
    high = fmax(ceil(high), low + 1);
    return (scale){axis, low, high, round_step((high - low) / MOST_TICKS)};
}

static double x_at(const scale *x, double position)
{
    return LEFT + (position - x->low) / (x->high - x->low) * (RIGHT - LEFT);
}

static double y_at(const scale *y, double position)
{
    return BOTTOM - (position - y->low) / (y->high - y->low) * (BOTTOM - TOP);
}

static void put_tick_label(pgmb_sink *out, const scale *along, double tick)
{
    if (along->axis->least == 0)
        pgmb_sink_printf(out, "%.0f", tick);
    else if (fmax(-along->low, along->high) <= MOST_PLAIN_EXPONENT)
        pgmb_sink_printf(out, "%g", pow(10, tick));
    else
        pgmb_sink_printf(out, "10<tspan dy=\"-6\" font-size=\"10\">%s%.0f</tspan>",
                         tick < 0 ? "\u2212" : "", fabs(tick));
    pgmb_sink_text(out, "</text>\n");
}

static void put_ticks(pgmb_sink *out, const scale *along, bool is_x)
{
    long last = lround(floor(along->high / along->step));
    for (long i = lround(ceil(along->low / along->step)); i <= last; i++) {
        double tick = (double)i * along->step;
        if (is_x)
            pgmb_sink_printf(out,
                             "<path d=\"M%.1f %dV%d\" stroke=\"#e2e2e2\"/>"
                             "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">",
                             x_at(along, tick), TOP, BOTTOM, x_at(along, tick),
                             BOTTOM + TICK_LABEL_GAP + FONT);
        else
            pgmb_sink_printf(out,
                             "<path d=\"M%d %.1fH%d\" stroke=\"#e2e2e2\"/>"
                             "<text x=\"%d\" y=\"%.1f\" text-anchor=\"end\">",
                             LEFT, y_at(along, tick), RIGHT, LEFT - TICK_LABEL_GAP,
                             y_at(along, tick) + FONT / 3.0);
        put_tick_label(out, along, tick);
    }
}

/* Ends the text element. A long text loses its start, since paths differ at their ends. */
static void put_words(pgmb_sink *out, const char *text)
{
    size_t length = strlen(text);
    if (length > MOST_LABEL_BYTES) {
        for (text += length - MOST_LABEL_BYTES; (*text & 0xc0) == 0x80;)
            text++;
        pgmb_sink_text(out, "\u2026");
    }
    pgmb_write_escaped(out, text, PGMB_ESCAPE_MARKUP);
    pgmb_sink_text(out, "</text>\n");
}

static void put_frame(pgmb_sink *out, const pgmb_plot *plot, const scale *x, const scale *y)
{
    put_ticks(out, x, true);
    put_ticks(out, y, false);
    pgmb_sink_printf(out, "<path d=\"M%d %dV%dH%dV%dZ\" fill=\"none\" stroke=\"#555\"/>\n", LEFT,
                     TOP, BOTTOM, RIGHT, TOP);
    if (plot->has_diagonal)
        pgmb_sink_printf(out, "<path d=\"M%d %dL%d %d\" stroke=\"#555\" stroke-dasharray=\"4\"/>\n",
                         LEFT, BOTTOM, RIGHT, TOP);
    pgmb_sink_printf(out, "<text x=\"%d\" y=\"%d\" font-weight=\"bold\">", LEFT, TOP - FONT);
    put_words(out, plot->title);
    pgmb_sink_printf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">", (LEFT + RIGHT) / 2,
                     LEGEND_TOP - LINE - TICK_LABEL_GAP / 2);
    put_words(out, plot->x.title);
    pgmb_sink_printf(out,
                     "<text transform=\"translate(%d %d) rotate(-90)\" text-anchor=\"middle\">",
                     FONT, (TOP + BOTTOM) / 2);
    put_words(out, plot->y.title);
}

/* Series differ in shape as well as colour, for print. */
static void put_marker(pgmb_sink *out, size_t series, bool is_small, double x, double y)
{
    static const char *const shapes[][2] = {
        {"m-3 0a3 3 0 0 0 6 0a3 3 0 0 0-6 0", "m-1 0a1 1 0 0 0 2 0a1 1 0 0 0-2 0"},
        {"m0-4l3.6 6.5h-7.2z", "m0-1.5l1.4 2.5h-2.8z"},
        {"m-2.7-2.7h5.4v5.4h-5.4z", "m-1-1h2v2h-2z"},
        {"m0-4l4 4-4 4-4-4z", "m0-1.5l1.5 1.5-1.5 1.5-1.5-1.5z"},
    };
    pgmb_sink_printf(out, "M%.1f %.1f%s", x, y, shapes[series % PGMB_COUNT(shapes)][is_small]);
}

static void start_series(pgmb_sink *out, const pgmb_plot *plot, size_t series)
{
    static const char *const dashes[] = {"none", "7 3", "2 2", "8 3 2 3"};
    if (plot->is_curve)
        pgmb_sink_printf(
            out, "<g fill=\"none\" stroke=\"%s\" stroke-width=\"2\" stroke-dasharray=\"%s\">",
            pgmb_series_colour(series), dashes[series % PGMB_COUNT(dashes)]);
    else
        pgmb_sink_printf(out, "<g fill=\"%s\" fill-opacity=\"0.7\">", pgmb_series_colour(series));
}

static void put_named_point(pgmb_sink *out, const pgmb_point *point, double x, double y)
{
    pgmb_sink_text(out, "<path d=\"");
    put_marker(out, point->series, false, x, y);
    pgmb_sink_text(out, "\"><title>");
    pgmb_write_escaped(out, point->name ? point->name : "", PGMB_ESCAPE_MARKUP);
    pgmb_sink_printf(out, ": %.3g, %.3g</title></path>\n", point->x, point->y);
}

static void put_series(pgmb_sink *out, const pgmb_plot *plot, const scale *x, const scale *y,
                       const pgmb_point *points, size_t count)
{
    bool taken[RIGHT / CELL + 1][BOTTOM / CELL + 1] = {0};
    bool has_names = !plot->is_curve && plot->n_points <= MOST_NAMED_POINTS;
    start_series(out, plot, points->series);
    pgmb_sink_text(out, has_names ? "" : "<path d=\"");
    for (size_t i = 0; i < count; i++) {
        double left = x_at(x, transformed(x->axis, points[i].x));
        double top = y_at(y, transformed(y->axis, points[i].y));
        bool *cell = &taken[(size_t)left / CELL][(size_t)top / CELL];
        if (*cell && i + 1 < count)
            continue;
        *cell = true;
        if (has_names)
            put_named_point(out, &points[i], left, top);
        else if (!plot->is_curve)
            put_marker(out, points->series, true, left, top);
        else if (plot->is_history)
            pgmb_sink_printf(out, i == 0 ? "M%.1f %.1f" : "H%.1fV%.1f", left, top);
        else if (i == 0)
            pgmb_sink_printf(out, "M%.1f %.1fH%.1f", x_at(x, 0), top, left);
        else
            pgmb_sink_printf(out, "V%.1fH%.1f", top, left);
    }
    pgmb_sink_text(out, has_names ? "</g>\n" : "\"/></g>\n");
}

static void put_legend_entry(pgmb_sink *out, const pgmb_plot *plot, size_t series, size_t row)
{
    double middle = (double)(LEGEND_TOP + row * LINE);
    start_series(out, plot, series);
    pgmb_sink_text(out, "<path d=\"");
    if (plot->is_curve)
        pgmb_sink_printf(out, "M%d %.1fh%d", LEFT - 2 * FONT - TICK_LABEL_GAP, middle, 2 * FONT);
    else
        put_marker(out, series, false, LEFT - FONT, middle);
    pgmb_sink_printf(out, "\"/></g><text x=\"%d\" y=\"%.1f\">", LEFT, middle + FONT / 3.0);
    put_words(out, plot->labels[series]);
}

static size_t series_end(const pgmb_plot *plot, size_t first)
{
    size_t end = first;
    while (end < plot->n_points && plot->points[end].series == plot->points[first].series)
        end++;
    return end;
}

void pgmb_plot_draw(pgmb_sink *out, const pgmb_plot *plot)
{
    size_t height = LEGEND_TOP - LINE / 2;
    for (size_t first = 0; plot->labels && first < plot->n_points; first = series_end(plot, first))
        height += LINE;
    pgmb_sink_printf(
        out,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 %d %zu\" width=\"%d\" "
        "height=\"%zu\" role=\"img\" font-family=\"Helvetica, Arial, sans-serif\" "
        "font-size=\"%d\" fill=\"#222\"><title>%s</title>\n"
        "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
        WIDTH, height, WIDTH, height, FONT, plot->title);
    scale x = scale_of(plot, &plot->x);
    scale y = scale_of(plot, &plot->y);
    put_frame(out, plot, &x, &y);
    for (size_t first = 0, row = 0; first < plot->n_points; row++) {
        size_t end = series_end(plot, first);
        put_series(out, plot, &x, &y, plot->points + first, end - first);
        if (plot->labels)
            put_legend_entry(out, plot, plot->points[first].series, row);
        first = end;
    }
    pgmb_sink_text(out, "</svg>\n");
}
