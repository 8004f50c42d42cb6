#include "analysis/figures.h"

#include "analysis/progress.h"
#include "base/error.h"

#include <stdio.h>
#include <stdlib.h>

#define LEAST_SECONDS 1e-6
#define LEAST_ERROR 1e-10 /* below what `ok` promises, so that rounding takes none of the axis */
#define LEAST_DISTANCE 1e-6

typedef struct painter {
    const pgmb_benchmark *benchmark;
    pgmb_figures *figures;
    const char **labels;
    pgmb_point *points; /* room for every trial */
} painter;

/* Places a trial that was answered, or returns false to leave it out. */
typedef bool placement(const pgmb_benchmark_model *model, const pgmb_trial *trial,
                       pgmb_point *point);

static bool by_time(const pgmb_benchmark_model *model, const pgmb_trial *trial, pgmb_point *point)
{
    (void)model;
    point->y = trial->seconds;
    return true;
}

static bool by_time_to_prove(const pgmb_benchmark_model *model, const pgmb_trial *trial,
                             pgmb_point *point)
{
    return by_time(model, trial, point) && trial->status != PGMB_APPROXIMATE;
}

static bool by_work(const pgmb_benchmark_model *model, const pgmb_trial *trial, pgmb_point *point)
{
    pgmb_real work = trial->measures[PGMB_MEASURE_WORK];
    point->x = work.value;
    return by_time(model, trial, point) && work.present;
}

static bool by_size(const pgmb_benchmark_model *model, const pgmb_trial *trial, pgmb_point *point)
{
    point->x = model->n_variables.value;
    return by_time(model, trial, point) && model->n_variables.present;
}

static bool by_error(const pgmb_benchmark_model *model, const pgmb_trial *trial, pgmb_point *point)
{
    (void)model;
    point->x = trial->seconds;
    point->y = trial->measures[PGMB_MEASURE_ERROR].value;
    return trial->measures[PGMB_MEASURE_ERROR].present;
}

static const struct {
    const char *name;
    const char *caption;
    placement *place;
    pgmb_plot plot;
} kinds[] = {
    {"cactus",
     "Each run's times in rising order: lower and longer is better.",
     by_time_to_prove,
     {.title = "Cactus plot",
      .x = {"models proven", 0},
      .y = {"seconds per model", LEAST_SECONDS},
      .is_curve = true}},
    {"cactus-answered",
     "Each run's times in rising order, approximate answers included.",
     by_time,
     {.title = "Cactus plot of all answers",
      .x = {"models answered", 0},
      .y = {"seconds per model", LEAST_SECONDS},
      .is_curve = true}},
    {"time-work",
     "Work is the multiply-adds that the plan predicts for one upward pass.",
     by_work,
     {.title = "Time against predicted work",
      .x = {"multiply-adds", 1},
      .y = {"seconds", LEAST_SECONDS}}},
    {"time-size",
     "A point for each answered model.",
     by_size,
     {.title = "Time against size", .x = {"variables", 1}, .y = {"seconds", LEAST_SECONDS}}},
    {"error",
     "The largest error of a probability; without marginals, of log Z or the MAP log value. "
     "An error under 1e-10 is drawn there.",
     by_error,
     {.title = "Error against the reference",
      .x = {"seconds", LEAST_SECONDS},
      .y = {"largest error", LEAST_ERROR}}},
};

static int compare_heights(const void *a, const void *b)
{
    double first = ((const pgmb_point *)a)->y;
    double second = ((const pgmb_point *)b)->y;
    return (first > second) - (first < second);
}

static void rank(pgmb_point *points, size_t count)
{
    qsort(points, count, sizeof *points, compare_heights);
    for (size_t i = 0; i < count; i++)
        points[i].x = (double)(i + 1);
}

static size_t place_run(const pgmb_benchmark *benchmark, size_t r, placement *place,
                        pgmb_point *points)
{
    size_t count = 0;
    for (size_t m = 0; m < benchmark->models.count; m++) {
        const pgmb_benchmark_model *model = &benchmark->models.items[m];
        const pgmb_trial *trial = pgmb_trial_of(&benchmark->runs.items[r], m);
        points[count] = (pgmb_point){.name = model->name, .series = r};
        count += pgmb_is_answered(benchmark, trial) && place(model, trial, &points[count]);
    }
    return count;
}

static pgmb_status add_figure(pgmb_figures *figures, const char *name, const char *caption,
                              const pgmb_plot *plot, pgmb_error *err)
{
    if (plot->n_points == 0)
        return PGMB_OK;
    if (!pgmb_array_push(figures, (pgmb_figure){.caption = caption}))
        return pgmb_fail_memory(err);
    pgmb_figure *figure = &figures->items[figures->count - 1];
    snprintf(figure->name, sizeof figure->name, "%s", name);
    pgmb_plot_draw(&figure->svg, plot);
    return pgmb_sink_check(&figure->svg, err);
}

static pgmb_status draw_kind(const painter *paint, size_t k, pgmb_error *err)
{
    pgmb_plot plot = kinds[k].plot;
    plot.labels = paint->labels;
    plot.points = paint->points;
    for (size_t r = 0; r < paint->benchmark->runs.count; r++) {
        pgmb_point *points = paint->points + plot.n_points;
        size_t count = place_run(paint->benchmark, r, kinds[k].place, points);
        if (plot.is_curve)
            rank(points, count);
        plot.n_points += count;
    }
    return add_figure(paint->figures, kinds[k].name, kinds[k].caption, &plot, err);
}

static pgmb_status draw_duel(const painter *paint, size_t r, pgmb_error *err)
{
    const pgmb_benchmark *benchmark = paint->benchmark;
    pgmb_plot plot = {.title = "Run against run, in seconds",
                      .x = {paint->labels[0], LEAST_SECONDS},
                      .y = {paint->labels[r], LEAST_SECONDS},
                      .has_diagonal = true,
                      .points = paint->points};
    for (size_t m = 0; m < benchmark->models.count; m++) {
        const pgmb_trial *first = pgmb_trial_of(&benchmark->runs.items[0], m);
        const pgmb_trial *other = pgmb_trial_of(&benchmark->runs.items[r], m);
        if (first->was_run && other->was_run)
            paint->points[plot.n_points++] = (pgmb_point){pgmb_penalised_seconds(benchmark, first),
                                                          pgmb_penalised_seconds(benchmark, other),
                                                          benchmark->models.items[m].name, r};
    }
    char name[sizeof paint->figures->items->name];
    snprintf(name, sizeof name, "run-1-%zu", r + 1);
    return add_figure(paint->figures, name,
                      "Above the diagonal, the run on the horizontal axis is faster. A model that "
                      "a run did not prove is drawn at twice the timeout.",
                      &plot, err);
}

static pgmb_status draw_progress(const painter *paint, pgmb_objective objective, pgmb_error *err)
{
    bool is_sum = objective == PGMB_OBJECTIVE_LOG_Z;
    pgmb_points points = {0};
    bool has_room = true;
    for (size_t r = 0; r < paint->benchmark->runs.count && has_room; r++) {
        const bool *has_measure = paint->benchmark->runs.items[r].has_measure;
        if (has_measure[is_sum ? PGMB_MEASURE_LOG_Z_ERROR : PGMB_MEASURE_GAP])
            has_room = pgmb_add_progress(paint->benchmark, r, objective, &points);
    }
    pgmb_plot plot = {.title = is_sum ? "Error of log Z against time"
                                      : "Gap to the best known against time",
                      .x = {"seconds", LEAST_SECONDS},
                      .y = {is_sum ? "mean relative error" : "mean relative gap", LEAST_DISTANCE},
                      .is_curve = true,
                      .is_history = true,
                      .labels = paint->labels,
                      .points = points.items,
                      .n_points = has_room ? points.count : 0};
    pgmb_status status = add_figure(paint->figures, is_sum ? "error-time" : "gap-time",
                                    "Lower and sooner is better. A model counts as 1 until it has "
                                    "an answer, and never as more. "
                                    "A mean under 1e-6 is drawn there.",
                                    &plot, err);
    free(points.items);
    if (!has_room)
        return pgmb_fail_memory(err);
    return status;
}

static bool has_approximate_answers(const pgmb_benchmark *benchmark)
{
    for (size_t r = 0; r < benchmark->runs.count; r++)
        for (size_t m = 0; m < benchmark->models.count; m++)
            if (pgmb_trial_of(&benchmark->runs.items[r], m)->status == PGMB_APPROXIMATE)
                return true;
    return false;
}

static pgmb_status draw_all(const painter *paint, pgmb_error *err)
{
    for (size_t r = 0; r < paint->benchmark->runs.count; r++)
        paint->labels[r] = paint->benchmark->runs.items[r].label;
    PGMB_TRY(draw_progress(paint, paint->benchmark->maximum, err));
    PGMB_TRY(draw_progress(paint, PGMB_OBJECTIVE_LOG_Z, err));
    /* Without approximate answers, the second cactus plot would repeat the first. */
    for (size_t k = 0; k < PGMB_COUNT(kinds); k++)
        if (kinds[k].place != by_time || has_approximate_answers(paint->benchmark))
            PGMB_TRY(draw_kind(paint, k, err));
    for (size_t r = 1; r < paint->benchmark->runs.count; r++)
        PGMB_TRY(draw_duel(paint, r, err));
    return PGMB_OK;
}

pgmb_status pgmb_figures_draw(pgmb_figures *figures, const pgmb_benchmark *benchmark,
                              pgmb_error *err)
{
    painter paint = {benchmark, figures, calloc(benchmark->runs.count, sizeof *paint.labels),
                     calloc(benchmark->runs.count * benchmark->models.count, sizeof *paint.points)};
    pgmb_status status;
    if (paint.labels && paint.points)
        status = draw_all(&paint, err);
    else
        status = pgmb_fail_memory(err);
    free(paint.labels);
    free(paint.points);
    return status;
}

void pgmb_figures_free(pgmb_figures *figures)
{
    for (size_t i = 0; i < figures->count; i++)
        pgmb_sink_free(&figures->items[i].svg);
    free(figures->items);
}
