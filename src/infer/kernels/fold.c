/* Moving a block of z out of its panel, and summing the lanes that z lacks. */
#include "base/inline.h"
#include "infer/kernels/panel.h"

/* A few of the lanes that z keeps, which are folded side by side. */
typedef struct strands {
    size_t count;
    bool maximise;
    const double *sources[PGMB_LANES_MOVED];
    double *targets[PGMB_LANES_MOVED];
    double peaks[PGMB_LANES_MOVED];
} strands;

PGMB_INLINE void fold_run(const pgmb_panel_maps *maps, const pgmb_contraction *c, strands *s,
                          size_t from, size_t to)
{
    double totals[PGMB_LANES_MOVED];
#pragma GCC unroll 4
    for (size_t i = 0; i < s->count; i++)
        totals[i] = s->sources[i][from];
    for (size_t k = 1; k < maps->n_summed_lanes; k++) {
        size_t term = from + maps->summed_lanes[k].in[PGMB_X];
#pragma GCC unroll 4
        for (size_t i = 0; i < s->count; i++)
            totals[i] = pgmb_combine(totals[i], s->sources[i][term], s->maximise);
    }
    double scale = s->maximise ? 1 : c->scale;
#pragma GCC unroll 4
    for (size_t i = 0; i < s->count; i++) {
        if (c->continues)
            totals[i] = pgmb_combine(totals[i], s->targets[i][to], s->maximise);
        totals[i] *= scale;
        s->targets[i][to] = totals[i];
        s->peaks[i] = PGMB_MAX(s->peaks[i], totals[i]);
    }
}

PGMB_INLINE double fold_runs(const pgmb_panel_maps *maps, const pgmb_contraction *c,
                             pgmb_panel_runs runs, const double *panel, double *z, bool maximise)
{
    strands s = {.maximise = maximise};
    size_t first = 0;
#pragma GCC unroll 4
    for (size_t count = PGMB_LANES_MOVED; count > 0; count /= 2) {
        s.count = count;
        for (; first + count <= maps->n_kept_lanes; first += count) {
#pragma GCC unroll 4
            for (size_t i = 0; i < count; i++) {
                s.sources[i] = panel + maps->kept_lanes[first + i].in[PGMB_X];
                s.targets[i] = z + maps->kept_lanes[first + i].in[PGMB_Z];
            }
            for (size_t k = 0; k < runs.count; k++)
                fold_run(maps, c, &s, runs.in_panel[k].in[PGMB_Z], runs.in_table[k].in[PGMB_Z]);
        }
    }
    double peak = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < PGMB_LANES_MOVED; i++)
        peak = PGMB_MAX(peak, s.peaks[i]);
    return peak;
}

static void fold_wide_run(const pgmb_panel_maps *maps, const pgmb_contraction *c,
                          const pgmb_wide *run, pgmb_wide *z)
{
    for (size_t i = 0; i < maps->n_kept_lanes; i++) {
        const pgmb_wide *terms = run + maps->kept_lanes[i].in[PGMB_X];
        pgmb_wide total = terms[0];
        for (size_t k = 1; k < maps->n_summed_lanes; k++)
            total = pgmb_wide_add(total, terms[maps->summed_lanes[k].in[PGMB_X]]);
        pgmb_wide *entry = z + maps->kept_lanes[i].in[PGMB_Z];
        *entry = c->continues ? pgmb_wide_add(total, *entry) : total;
    }
}

/* The runs start so many numbers into the panel and into z. */
static double fold_group(const pgmb_panel_maps *maps, const pgmb_contraction *c,
                         pgmb_panel_runs runs, const double *panel, size_t from, size_t to)
{
    if (c->numbers == PGMB_DOUBLES)
        return fold_runs(maps, c, runs, panel + from, (double *)c->z + to, false);
    if (c->numbers == PGMB_LOGS)
        return fold_runs(maps, c, runs, panel + from, (double *)c->z + to, true);
    for (size_t k = 0; k < runs.count; k++)
        fold_wide_run(maps, c, (const pgmb_wide *)panel + from + runs.in_panel[k].in[PGMB_Z],
                      (pgmb_wide *)c->z + to + runs.in_table[k].in[PGMB_Z]);
    return 0;
}

double pgmb_panel_fold(const pgmb_panel_maps *maps, const pgmb_block_span *span,
                       const pgmb_contraction *contraction, const double *panel)
{
    pgmb_panel_walk w = pgmb_panel_walk_of(maps, span, PGMB_Z);
    double peak = 0;
    for (size_t i = 0; i < w.of[0].count; i++) {
        for (size_t j = 0; j < w.of[1].count; j++) {
            size_t from = w.of[0].in_panel[i].in[PGMB_Z] + w.of[1].in_panel[j].in[PGMB_Z];
            size_t to = w.of[0].in_table[i].in[PGMB_Z] + w.of[1].in_table[j].in[PGMB_Z];
            double largest = fold_group(maps, contraction, w.of[2], panel, from, to);
            peak = PGMB_MAX(peak, largest);
        }
    }
    return peak;
}
