#include "analysis/progress.h"

#include <math.h>
#include <stdlib.h>

static double distance(double value, double known)
{
    return isfinite(value) ? fmin(1, fabs(value - known) / fmax(1, fabs(known))) : 1;
}

/* For now, a point's height is the change that it makes to the sum of the distances. */
static bool add_changes(const pgmb_benchmark *benchmark, const pgmb_trial *trial,
                        pgmb_objective objective, pgmb_case_sum known, pgmb_points *points)
{
    pgmb_case_sum own = trial->values[objective];
    if (own.n_cases != known.n_cases)
        return true;
    pgmb_moment last = {trial->seconds, own.sum};
    size_t n_traced = trial->traced == objective ? trial->n_moments : 0;
    double before = 1;
    for (size_t i = 0; i <= n_traced; i++) {
        pgmb_moment moment = i < n_traced ? trial->moments[i] : last;
        double now = distance(moment.value, known.sum);
        if (now == before || !pgmb_is_in_time(benchmark, moment.seconds))
            continue;
        if (!pgmb_array_push(points, (pgmb_point){.x = moment.seconds, .y = now - before}))
            return false;
        before = now;
    }
    return true;
}

static int compare_times(const void *a, const void *b)
{
    double first = ((const pgmb_point *)a)->x;
    double second = ((const pgmb_point *)b)->x;
    return (first > second) - (first < second);
}

bool pgmb_add_progress(const pgmb_benchmark *benchmark, size_t r, pgmb_objective objective,
                       pgmb_points *points)
{
    size_t first = points->count;
    size_t n_models = 0;
    /* The curve comes down from the top at the first change, and goes on until the timeout. */
    if (!pgmb_array_push(points, (pgmb_point){0}))
        return false;
    for (size_t m = 0; m < benchmark->models.count; m++) {
        pgmb_case_sum known = benchmark->models.items[m].known[objective];
        const pgmb_trial *trial = pgmb_trial_of(&benchmark->runs.items[r], m);
        n_models += known.n_cases > 0;
        if (known.n_cases > 0 && !add_changes(benchmark, trial, objective, known, points))
            return false;
    }
    if (points->count == first + 1) {
        points->count = first;
        return true;
    }
    if (!pgmb_array_push(points, (pgmb_point){.x = benchmark->timeout_seconds.value}))
        return false;
    pgmb_point *curve = points->items + first;
    size_t count = points->count - first;
    qsort(curve + 1, count - 1, sizeof *curve, compare_times);
    curve[0].x = curve[1].x;
    double sum = (double)n_models;
    for (size_t i = 0; i < count; i++) {
        sum += curve[i].y;
        curve[i] = (pgmb_point){curve[i].x, fmin(sum / (double)n_models, 1), .series = r};
    }
    return true;
}
