/* A run from its records. */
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
    add_words(&setting, " ", facts->solver.command ? "bench" : NULL);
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

static void add_to(pgmb_real *sum, double more)
{
    *sum = pgmb_real_of(sum->value + more);
}

static void add_effort(pgmb_real *measures, const pgmb_record *record)
{
    const pgmb_effort *effort = &record->answer.effort;
    const pgmb_solver_process *process = &record->run.solver;
    if (record->run.repeats > 1)
        add_to(&measures[PGMB_MEASURE_SPREAD], record->run.spread_seconds);
    if (effort->work > 0)
        add_to(&measures[PGMB_MEASURE_WORK], effort->work);
    if (effort->memory_bytes > 0)
        pgmb_raise_to(&measures[PGMB_MEASURE_BYTES], effort->memory_bytes);
    if (effort->work > 0 && pgmb_answer_has_width(&record->answer))
        pgmb_raise_to(&measures[PGMB_MEASURE_WIDTH], effort->width);
    if (process->peak_bytes > 0) {
        add_to(&measures[PGMB_MEASURE_CPU], process->cpu_seconds);
        pgmb_raise_to(&measures[PGMB_MEASURE_BYTES], (double)process->peak_bytes);
    }
}

static void add_case(pgmb_trial *trial, pgmb_benchmark_model *model, const pgmb_record *record)
{
    const pgmb_answer *answer = &record->answer;
    trial->status = worse_of(trial->status, answer->status);
    trial->seconds += fmax(record->seconds, 0);
    trial->n_cases++;
    add_effort(trial->measures, record);
    pgmb_claim claim = pgmb_claim_of(record, true);
    for (pgmb_objective i = 0; i < PGMB_N_OBJECTIVES; i++) {
        pgmb_case_sum_add(&trial->values[i], pgmb_objective_value(answer, i));
        pgmb_case_sum_add(&trial->uppers[i], pgmb_real_of(claim.upper[i]));
    }
    trial->has_unscored |= answer->mmap_assignment.values && !answer->mmap_log_value.present;
    model->n_cases = PGMB_MAX(model->n_cases, trial->n_cases);
    if (record->n_variables > 0) {
        model->n_variables = pgmb_real_of(record->n_variables);
        model->n_factors = pgmb_real_of(record->n_factors);
    }
}

/* A record of several tasks has one trace: that of the task whose value it ends with. */
static pgmb_objective traced_objective(const pgmb_answer *answer, double last_value)
{
    for (pgmb_objective i = PGMB_N_OBJECTIVES; i-- > 0;) {
        pgmb_real value = pgmb_objective_value(answer, i);
        if (value.present &&
            fabs(value.value - last_value) <= pgmb_slack((pgmb_real){0}, last_value, 0))
            return i;
    }
    return PGMB_N_OBJECTIVES;
}

/* A trace starts once the model is read, but a record's time includes that. */
static pgmb_status take_trace(pgmb_trial *trial, const pgmb_record *record, pgmb_arena *arena,
                              pgmb_error *err)
{
    pgmb_real_rows trace = record->answer.trace;
    trial->n_moments = 0;
    if (trial->n_cases > 1 || record->run.n_cases > 1 || trace.n_rows == 0)
        return PGMB_OK;
    pgmb_moment *moments = pgmb_arena_alloc(arena, trace.n_rows, sizeof *moments);
    if (!moments)
        return pgmb_fail_memory(err);
    trial->moments = moments;
    for (size_t row = 0; row < trace.n_rows; row++) {
        if (trace.offsets[row + 1] - trace.offsets[row] < 2)
            continue;
        const double *cells = trace.values + trace.offsets[row];
        double seconds = fmin(fmax(record->run.read_seconds + cells[0], 0), trial->seconds);
        moments[trial->n_moments++] = (pgmb_moment){seconds, cells[1]};
    }
    if (trial->n_moments > 0)
        trial->traced = traced_objective(&record->answer, moments[trial->n_moments - 1].value);
    return PGMB_OK;
}

static void add_errors(pgmb_trial *trial, pgmb_benchmark_model *model,
                       const pgmb_compared_model *compared)
{
    const pgmb_errors *errors = &compared->errors;
    pgmb_real *measures = trial->measures;
    trial->outcome = compared->outcome;
    trial->is_refuted = compared->refuted & PGMB_REFUTED_OURS;
    measures[PGMB_MEASURE_MAX_ERROR] = measures[PGMB_MEASURE_ERROR] = errors->largest;
    measures[PGMB_MEASURE_MEAN_ERROR] = pgmb_mean_error(errors);
    measures[PGMB_MEASURE_HELLINGER] = pgmb_mean_hellinger(errors);
    measures[PGMB_MEASURE_LOG_Z_ERROR] = errors->log_z;
    if (!errors->largest.present)
        measures[PGMB_MEASURE_ERROR] = errors->log_z.present ? errors->log_z : errors->map_value;
    for (size_t i = 0; i < PGMB_N_OBJECTIVES; i++)
        if (compared->reference_values[i].n_cases > model->known[i].n_cases)
            model->known[i] = compared->reference_values[i];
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
        pgmb_trial *trial = &run->trials.items[model];
        if (position < comparison->models.count)
            add_errors(trial, &benchmark->models.items[model], &comparison->models.items[position]);
        do {
            add_case(trial, &benchmark->models.items[model], record);
            status = take_trace(trial, record, &benchmark->arena, err);
            if (status == PGMB_OK)
                status = pgmb_result_reader_next(reader, &record, err);
        } while (status == PGMB_OK && record && pgmb_record_continues(record, path.bytes));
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
