#include "infer/core/best.h"

#include <math.h>
#include <string.h>

double pgmb_log_tolerance(double log_value)
{
    const double tolerance = 5e-10; /* relative above 1 */
    return tolerance * fmax(1, fabs(log_value));
}

pgmb_best *pgmb_best_new(pgmb_job *job, size_t n_variables)
{
    pgmb_best *best = PGMB_KEPT(job, pgmb_best, 1);
    *best = (pgmb_best){
        .value = -INFINITY,
        .lower = -INFINITY,
        .upper = INFINITY,
        .assignment = PGMB_KEPT(job, uint32_t, n_variables),
        .n_variables = n_variables,
        .started = job->started,
        .trace = PGMB_KEPT(job, double, (size_t)PGMB_MOST_TRACE_ROWS *PGMB_TRACE_COLUMNS)};
    memset(best->assignment, 0, n_variables * sizeof *best->assignment);
    return best;
}

static double *trace_row(const pgmb_best *best, size_t row)
{
    return best->trace + row * PGMB_TRACE_COLUMNS;
}

/* The ratio of the times before and after a row. */
static double span_around(const pgmb_best *best, size_t row)
{
    return trace_row(best, row + 1)[0] / trace_row(best, row - 1)[0];
}

/* Drops the row that would be missed least. */
static void thin_trace(pgmb_best *best)
{
    size_t least = 1;
    for (size_t row = 2; row + 1 < best->n_rows; row++)
        if (span_around(best, row) < span_around(best, least))
            least = row;
    best->n_rows--;
    memmove(trace_row(best, least), trace_row(best, least + 1),
            (best->n_rows - least) * PGMB_TRACE_COLUMNS * sizeof *best->trace);
}

static void note_improvement(pgmb_best *best)
{
    if (best->n_rows == PGMB_MOST_TRACE_ROWS)
        thin_trace(best);
    double row[PGMB_TRACE_COLUMNS] = {pgmb_now() - best->started, best->value, best->lower,
                                      best->upper};
    memcpy(trace_row(best, best->n_rows++), row, sizeof row);
}

bool pgmb_best_offer(pgmb_best *best, const uint32_t *assignment, double value)
{
    if (value < best->value)
        return false;
    memmove(best->assignment, assignment, best->n_variables * sizeof *assignment);
    if (value == best->value)
        return false;
    best->value = value;
    best->lower = fmax(best->lower, value);
    best->upper = fmax(best->upper, value);
    note_improvement(best);
    return true;
}

void pgmb_best_estimate(pgmb_best *best, double value)
{
    best->value = fmin(fmax(value, best->lower), best->upper);
    note_improvement(best);
}

void pgmb_best_bound(pgmb_best *best, double lower, double upper)
{
    if (lower <= best->lower && upper >= best->upper)
        return;
    best->lower = fmax(best->lower, lower);
    /* Rounding must not make the gap negative. */
    best->upper = fmax(fmin(best->upper, upper), best->lower);
    if (best->n_variables == 0 && isfinite(best->value))
        best->value = fmin(fmax(best->value, best->lower), best->upper);
    note_improvement(best);
}

pgmb_real_rows pgmb_best_trace(pgmb_job *job, const pgmb_best *best)
{
    size_t *offsets = PGMB_KEPT(job, size_t, best->n_rows + 1);
    for (size_t row = 0; row <= best->n_rows; row++)
        offsets[row] = row * PGMB_TRACE_COLUMNS;
    return (pgmb_real_rows){best->trace, offsets, best->n_rows};
}
