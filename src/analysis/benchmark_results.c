/* A run of ours. */
#include "analysis/benchmark.h"

#include "base/error.h"
#include "io/sink.h"
#include "results/reader.h"

#include <math.h>
#include <string.h>

static void add_words(pgmb_sink *setting, const char *before, const char *text)
{
    if (text && *text)
        pgmb_sink_printf(setting, "%s%s", before, text);
}

static pgmb_status describe_run(pgmb_benchmark *benchmark, pgmb_benchmark_run *run,
                                const pgmb_run *facts, pgmb_error *err)
{
    pgmb_sink setting = {0};
    pgmb_sink_text(&setting, "pgm-batch");
    add_words(&setting, " ", facts->version);
    add_words(&setting, " ", facts->options);
    add_words(&setting, "; on ", facts->host);
    add_words(&setting, ", ", facts->cpu);
    add_words(&setting, ", ", facts->isa);
    if (facts->threads > 0)
        pgmb_sink_printf(&setting, ", %u thread%s", facts->threads, facts->threads > 1 ? "s" : "");
    if (!setting.failure)
        run->setting = pgmb_arena_text(&benchmark->arena, setting.bytes, setting.size);
    pgmb_sink_free(&setting);
    if (facts->label)
        run->label = pgmb_arena_text(&benchmark->arena, facts->label, strlen(facts->label));
    return run->setting && run->label ? PGMB_OK : pgmb_fail_memory(err);
}

/* Statuses are in order of gravity, but that `impossible` is proven and `approximate` is not. */
static pgmb_status worse_of(pgmb_status a, pgmb_status b)
{
    if (PGMB_MIN(a, b) == PGMB_APPROXIMATE && PGMB_MAX(a, b) == PGMB_IMPOSSIBLE)
        return PGMB_APPROXIMATE;
    return PGMB_MAX(a, b);
}

static void add_case(pgmb_trial *trial, pgmb_benchmark_model *model, const pgmb_record *record)
{
    const pgmb_effort *effort = &record->answer.effort;
    trial->status = worse_of(trial->status, record->answer.status);
    trial->seconds += fmax(record->seconds, 0);
    if (record->run.repeats > 1)
        trial->spread_seconds =
            pgmb_real_of(trial->spread_seconds.value + record->run.spread_seconds);
    if (effort->work > 0) {
        trial->work = pgmb_real_of(trial->work.value + effort->work);
        trial->width = pgmb_real_of(fmax(trial->width.value, effort->width));
        trial->memory_bytes = pgmb_real_of(fmax(trial->memory_bytes.value, effort->memory_bytes));
    }
    if (record->n_variables > 0) {
        model->n_variables = pgmb_real_of(record->n_variables);
        model->n_factors = pgmb_real_of(record->n_factors);
    }
}

static void add_errors(pgmb_trial *trial, const pgmb_compared_model *compared)
{
    const pgmb_errors *errors = &compared->errors;
    trial->outcome = compared->outcome;
    trial->error = errors->largest;
    if (!trial->error.present)
        trial->error = errors->log_z.present ? errors->log_z : errors->map_value;
}

static pgmb_status read_records(pgmb_benchmark *benchmark, pgmb_benchmark_run *run,
                                pgmb_result_reader *reader, const pgmb_comparison *comparison,
                                pgmb_error *err)
{
    const pgmb_record *record;
    PGMB_TRY(pgmb_result_reader_next(reader, &record, err));
    if (record)
        PGMB_TRY(describe_run(benchmark, run, &record->run, err));
    pgmb_sink path = {0};
    pgmb_status status = PGMB_OK;
    for (size_t position = 0; status == PGMB_OK && record; position++) {
        size_t model;
        path.size = 0;
        pgmb_sink_write(&path, pgmb_record_path(record), strlen(pgmb_record_path(record)) + 1);
        status = pgmb_sink_check(&path, err);
        if (status == PGMB_OK)
            status =
                pgmb_benchmark_add_trial(benchmark, run, path.bytes, record->model, &model, err);
        if (status != PGMB_OK)
            break;
        if (position < comparison->models.count)
            add_errors(&run->trials.items[model], &comparison->models.items[position]);
        do {
            add_case(&run->trials.items[model], &benchmark->models.items[model], record);
            status = pgmb_result_reader_next(reader, &record, err);
        } while (record && pgmb_record_continues(record, path.bytes));
    }
    pgmb_sink_free(&path);
    return status;
}

pgmb_status pgmb_benchmark_read_results(pgmb_benchmark *benchmark, pgmb_benchmark_run *run,
                                        pgmb_comparison *comparison, pgmb_error *err)
{
    /* The reference's own errors are all zero, and would only flatten the plot. */
    comparison->models.count = 0;
    if (benchmark->reference_path && strcmp(benchmark->reference_path, run->path) != 0)
        PGMB_TRY(pgmb_compare(comparison, run->path, benchmark->reference_path, err));
    pgmb_result_reader *reader;
    PGMB_TRY(pgmb_result_reader_open(run->path, &reader, err));
    pgmb_status status = read_records(benchmark, run, reader, comparison, err);
    pgmb_result_reader_free(reader);
    return status;
}
