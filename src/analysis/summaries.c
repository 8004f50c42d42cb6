#include "analysis/summaries.h"

#include "base/error.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    N_STATUSES = PGMB_ERROR + 1
};

/* A summary of one measure, over the trials that have it. */
typedef struct statistic {
    size_t count;
    double sum;
    double largest;
} statistic;

typedef struct tally {
    size_t by_status[N_STATUSES];
    size_t by_rank[PGMB_N_RANKS];
    size_t n_models;
    size_t n_run;
    size_t n_proven;
    size_t n_answered;
    size_t n_disagreeing;
    size_t n_refuted;
    double proven_seconds;
    double penalised_seconds;
    statistic measures[PGMB_N_MEASURES]; /* of the answered models */
} tally;

/* Some of the models. */
typedef struct family {
    const char *name;
    const pgmb_benchmark_model *const *members;
    size_t count;
} family;

typedef struct writer {
    pgmb_table_writer table;
    const pgmb_benchmark *benchmark;
    family all; /* sorted by family */
} writer;

static void count_trial(tally *total, const pgmb_benchmark *benchmark, const pgmb_trial *trial)
{
    bool is_answered = pgmb_is_answered(benchmark, trial);
    total->n_models++;
    total->n_run += trial->was_run;
    total->by_status[trial->status] += trial->was_run;
    total->by_rank[trial->rank]++;
    total->n_disagreeing += trial->outcome == PGMB_DISAGREE;
    total->n_refuted += trial->is_refuted;
    total->penalised_seconds += pgmb_penalised_seconds(benchmark, trial);
    total->n_answered += is_answered;
    if (pgmb_is_proven(benchmark, trial)) {
        total->n_proven++;
        total->proven_seconds += trial->seconds;
    }
    for (size_t k = 0; k < PGMB_N_MEASURES && is_answered; k++) {
        statistic *so_far = &total->measures[k];
        if (trial->measures[k].present)
            *so_far = (statistic){so_far->count + 1, so_far->sum + trial->measures[k].value,
                                  fmax(so_far->largest, trial->measures[k].value)};
    }
}

static tally tally_of(const pgmb_benchmark *benchmark, size_t r, family models)
{
    tally total = {0};
    for (size_t i = 0; i < models.count; i++) {
        size_t model = (size_t)(models.members[i] - benchmark->models.items);
        count_trial(&total, benchmark, pgmb_trial_of(&benchmark->runs.items[r], model));
    }
    return total;
}

/* The family of the model at a place in the sorted list, which is its first. */
static family family_at(const writer *to, size_t first)
{
    family found = {to->all.members[first]->family, to->all.members + first, 0};
    while (first + found.count < to->all.count &&
           strcmp(found.members[found.count]->family, found.name) == 0)
        found.count++;
    return found;
}

static pgmb_run_label label_of(const writer *to, size_t r)
{
    return (pgmb_run_label){to->benchmark->runs.items[r].label, r};
}

static void add_text_column(writer *to, const char *title)
{
    pgmb_table_add_column(&to->table, (pgmb_table_column){title, .is_text = true});
}

static void add_column(writer *to, const char *title)
{
    pgmb_table_add_column(&to->table, (pgmb_table_column){.title = title});
}

/* ---- Runs and families, by their times ---- */

static void add_time_columns(writer *to, pgmb_run_label run)
{
    static const char *const titles[] = {"proven", "seconds", "PAR2", "answered"};
    for (size_t i = 0; i < PGMB_COUNT(titles); i++)
        pgmb_table_add_column(&to->table, (pgmb_table_column){titles[i], .run = run});
}

static void put_times(pgmb_table_writer *table, const tally *total)
{
    pgmb_table_put_count(table, total->n_proven);
    pgmb_table_put_number(table, pgmb_real_of(total->proven_seconds));
    pgmb_table_put_number(table, pgmb_real_of(total->penalised_seconds / (double)total->n_models));
    pgmb_table_put_count(table, total->n_answered);
}

static void put_runs(writer *to)
{
    const pgmb_benchmark *benchmark = to->benchmark;
    add_text_column(to, "run");
    add_time_columns(to, (pgmb_run_label){0});
    for (pgmb_status status = PGMB_OK; status <= PGMB_ERROR; status++)
        add_column(to, pgmb_status_name(status));
    add_column(to, "not run");
    if (benchmark->reference_path)
        add_column(to, "disagree");
    for (size_t r = 0; r < benchmark->runs.count; r++) {
        tally total = tally_of(benchmark, r, to->all);
        pgmb_table_put_run(&to->table, label_of(to, r));
        put_times(&to->table, &total);
        for (size_t status = 0; status < N_STATUSES; status++)
            pgmb_table_put_count(&to->table, total.by_status[status]);
        pgmb_table_put_count(&to->table, total.n_models - total.n_run);
        if (benchmark->reference_path)
            pgmb_table_put_number(&to->table, (pgmb_real){(double)total.n_disagreeing,
                                                          benchmark->runs.items[r].setting});
    }
}

static void put_families(writer *to)
{
    size_t n_runs = to->benchmark->runs.count;
    add_text_column(to, "family");
    add_column(to, "models");
    for (size_t r = 0; r < n_runs; r++)
        add_time_columns(to, label_of(to, r));
    for (size_t first = 0; first < to->all.count;) {
        family models = family_at(to, first);
        pgmb_table_put_text(&to->table, models.name, false);
        pgmb_table_put_count(&to->table, models.count);
        for (size_t r = 0; r < n_runs; r++) {
            tally total = tally_of(to->benchmark, r, models);
            put_times(&to->table, &total);
        }
        first += models.count;
    }
}

/* ---- Quality ---- */

static const struct {
    const char *title;
    pgmb_measure measure;
    bool is_mean; /* or else the largest */
} qualities[] = {
    {"mean gap", PGMB_MEASURE_GAP, true},
    {"max gap", PGMB_MEASURE_GAP, false},
    {"mean error", PGMB_MEASURE_MEAN_ERROR, true},
    {"max error", PGMB_MEASURE_MAX_ERROR, false},
    {"Hellinger", PGMB_MEASURE_HELLINGER, true},
    {"mean log Z error", PGMB_MEASURE_LOG_Z_ERROR, true},
    {"max log Z error", PGMB_MEASURE_LOG_Z_ERROR, false},
};

static bool shows_quality(const pgmb_benchmark *benchmark, size_t q)
{
    for (size_t r = 0; r < benchmark->runs.count; r++)
        if (benchmark->runs.items[r].has_measure[qualities[q].measure])
            return true;
    return false;
}

static void put_quality_row(writer *to, family models, size_t r)
{
    pgmb_table_writer *table = &to->table;
    const pgmb_benchmark *benchmark = to->benchmark;
    tally total = tally_of(benchmark, r, models);
    pgmb_table_put_text(table, models.name, false);
    pgmb_table_put_run(table, label_of(to, r));
    pgmb_table_put_count(table, models.count);
    pgmb_table_put_count(table, total.n_proven);
    pgmb_table_put_count(table, total.n_answered);
    for (size_t rank = PGMB_RANK_WIN; rank < PGMB_N_RANKS && benchmark->has_ranks; rank++)
        pgmb_table_put_number(
            table, (pgmb_real){(double)total.by_rank[rank], benchmark->runs.items[r].is_ranked});
    if (benchmark->has_refuted)
        pgmb_table_put_count(table, total.n_refuted);
    for (size_t q = 0; q < PGMB_COUNT(qualities); q++) {
        statistic of = total.measures[qualities[q].measure];
        double value = qualities[q].is_mean ? of.sum / (double)PGMB_MAX(of.count, 1) : of.largest;
        if (shows_quality(benchmark, q))
            pgmb_table_put_number(table, (pgmb_real){value, of.count > 0});
    }
}

static void put_quality(writer *to)
{
    static const char *const rank_titles[] = {"wins", "ties", "losses"};
    const pgmb_benchmark *benchmark = to->benchmark;
    add_text_column(to, "family");
    add_text_column(to, "run");
    add_column(to, "models");
    add_column(to, "proven");
    add_column(to, "answered");
    for (size_t i = 0; i < PGMB_COUNT(rank_titles) && benchmark->has_ranks; i++)
        add_column(to, rank_titles[i]);
    if (benchmark->has_refuted)
        add_column(to, "refuted");
    for (size_t q = 0; q < PGMB_COUNT(qualities); q++)
        if (shows_quality(benchmark, q))
            add_column(to, qualities[q].title);

    bool has_several = family_at(to, 0).count < to->all.count;
    for (size_t r = 0; r < benchmark->runs.count && has_several; r++)
        put_quality_row(to, to->all, r);
    for (size_t first = 0; first < to->all.count;) {
        family models = family_at(to, first);
        for (size_t r = 0; r < benchmark->runs.count; r++)
            put_quality_row(to, models, r);
        first += models.count;
    }
}

/* ---- Models ---- */

/* The measures without a title are only summed up. */
static const char *const measure_titles[PGMB_N_MEASURES] = {
    [PGMB_MEASURE_SPREAD] = "spread", [PGMB_MEASURE_CPU] = "CPU seconds",
    [PGMB_MEASURE_WIDTH] = "width",   [PGMB_MEASURE_WORK] = "work",
    [PGMB_MEASURE_BYTES] = "bytes",   [PGMB_MEASURE_GAP] = "gap",
    [PGMB_MEASURE_ERROR] = "error",
};

static void put_trial(pgmb_table_writer *table, const pgmb_benchmark_run *run, size_t model)
{
    const pgmb_trial *trial = pgmb_trial_of(run, model);
    const char *flaw = trial->outcome == PGMB_DISAGREE ? ", disagrees" : "";
    if (trial->is_refuted)
        flaw = ", refuted";
    char status[sizeof "approximate, disagrees"];
    snprintf(status, sizeof status, "%s%s", trial->was_run ? pgmb_status_name(trial->status) : "",
             flaw);
    pgmb_table_put_text(table, status, *flaw || !pgmb_status_is_answer(trial->status));
    pgmb_table_put_number(table, (pgmb_real){trial->seconds, trial->was_run});
    for (size_t k = 0; k < PGMB_N_MEASURES; k++)
        if (measure_titles[k] && run->has_measure[k])
            pgmb_table_put_number(table, trial->measures[k]);
}

static void add_trial_columns(writer *to, size_t r)
{
    pgmb_run_label run = label_of(to, r);
    pgmb_table_add_column(&to->table, (pgmb_table_column){"status", true, run});
    pgmb_table_add_column(&to->table, (pgmb_table_column){"seconds", false, run});
    for (size_t k = 0; k < PGMB_N_MEASURES; k++)
        if (measure_titles[k] && to->benchmark->runs.items[r].has_measure[k])
            pgmb_table_add_column(&to->table, (pgmb_table_column){measure_titles[k], false, run});
}

static void put_models(writer *to)
{
    const pgmb_benchmark *benchmark = to->benchmark;
    add_text_column(to, "model");
    add_column(to, "variables");
    add_column(to, "factors");
    if (benchmark->has_maxima)
        add_column(to, "best known");
    for (size_t r = 0; r < benchmark->runs.count; r++)
        add_trial_columns(to, r);
    for (size_t m = 0; m < benchmark->models.count; m++) {
        const pgmb_benchmark_model *model = &benchmark->models.items[m];
        pgmb_table_put_text(&to->table, model->name, false);
        pgmb_table_put_number(&to->table, model->n_variables);
        pgmb_table_put_number(&to->table, model->n_factors);
        pgmb_case_sum best = model->known[benchmark->maximum];
        if (benchmark->has_maxima)
            pgmb_table_put_log(&to->table, (pgmb_real){best.sum, best.n_cases > 0});
        for (size_t r = 0; r < benchmark->runs.count; r++)
            put_trial(&to->table, &benchmark->runs.items[r], m);
    }
}

/* ---- Any of them ---- */

static const struct {
    const char *name;
    void (*put)(writer *to);
} summaries[PGMB_N_SUMMARIES] = {{"runs", put_runs},
                                 {"quality", put_quality},
                                 {"families", put_families},
                                 {"models", put_models}};

const char *pgmb_summary_name(pgmb_summary summary)
{
    return summaries[summary].name;
}

bool pgmb_has_summary(const pgmb_benchmark *benchmark, pgmb_summary summary)
{
    return summary != PGMB_SUMMARY_QUALITY || benchmark->has_maxima || benchmark->reference_path;
}

static int compare_families(const void *a, const void *b)
{
    const pgmb_benchmark_model *first = *(const pgmb_benchmark_model *const *)a;
    const pgmb_benchmark_model *second = *(const pgmb_benchmark_model *const *)b;
    int order = strcmp(first->family, second->family);
    return order != 0 ? order : (first > second) - (first < second);
}

pgmb_status pgmb_summary_write(pgmb_sink *out, pgmb_table_style style, pgmb_summary summary,
                               const pgmb_benchmark *benchmark, pgmb_error *err)
{
    size_t count = benchmark->models.count;
    const pgmb_benchmark_model **sorted = calloc(count, sizeof *sorted);
    if (!sorted)
        return pgmb_fail_memory(err);
    for (size_t m = 0; m < count; m++)
        sorted[m] = &benchmark->models.items[m];
    qsort(sorted, count, sizeof *sorted, compare_families);
    writer to = {{out, style, .id = summaries[summary].name}, benchmark, {"(all)", sorted, count}};
    summaries[summary].put(&to);
    free(sorted);
    return pgmb_table_finish(&to.table, err);
}
