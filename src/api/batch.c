/* The public way to run a batch. */
#include "api/files.h"
#include "api/monitor.h"
#include "api/result.h"
#include "base/float_mode.h"
#include "batch/runner.h"

typedef struct batch_call {
    pgmb_batch batch;
    pgmb_run_plan plan;
    pgmb_progress progress;
    atomic_size_t n_records;
    atomic_size_t n_failed;
    atomic_size_t n_reused;
    atomic_size_t n_skipped;
} batch_call;

static void on_expected(void *context, size_t count)
{
    batch_call *call = context;
    pgmb_progress_expect(&call->progress, (ptrdiff_t)count);
}

static void on_finished(void *context, size_t position, const pgmb_record *records, size_t count)
{
    (void)position;
    batch_call *call = context;
    call->n_records += count;
    for (size_t i = 0; i < count; i++)
        if (!pgmb_status_is_answer(records[i].answer.status))
            call->n_failed++;
    pgmb_progress_advance(&call->progress, count);
}

static void on_reused(void *context, const uint64_t counts[PGMB_N_ANSWER_STATUSES])
{
    batch_call *call = context;
    size_t count = 0;
    for (size_t status = 0; status < PGMB_N_ANSWER_STATUSES; status++)
        count += counts[status];
    call->n_records += count;
    call->n_reused += count;
    pgmb_progress_advance(&call->progress, count);
}

static void on_skipped(void *context, const char *path, size_t count)
{
    (void)path;
    batch_call *call = context;
    call->n_skipped++;
    pgmb_progress_expect(&call->progress, -(ptrdiff_t)count);
}

static pgmb_status check_options(const pgmb_batch_options *options, const pgmb_result *result,
                                 pgmb_error *err)
{
    if ((options->output.path != NULL) == (result != NULL))
        return pgmb_fail(err, PGMB_ERROR, "give either output.path or a result");
    if (options->solver.samples || options->solver.skeleton)
        return pgmb_fail(err, PGMB_ERROR, "a batch takes samples_path and skeleton_path");
    if (options->shard > options->n_shards || (options->shard == 0 && options->n_shards > 0) ||
        options->n_shards > PGMB_MOST_SHARDS)
        return pgmb_fail(err, PGMB_ERROR, "shard must be from 1 to n_shards, at most %d",
                         PGMB_MOST_SHARDS);
    return PGMB_OK;
}

static pgmb_status run(batch_call *call, char *const *paths, size_t n_paths,
                       const pgmb_batch_options *options, pgmb_error *err)
{
    pgmb_settings *settings = &call->batch.settings;
    *settings = (pgmb_settings){.solver = options->solver,
                                .repeats = PGMB_MAX(options->repeats, 1),
                                .evidence_path = options->evidence_path,
                                .cases_path = options->cases_path,
                                .samples_path = options->samples_path,
                                .skeleton_path = options->skeleton_path,
                                .columns = options->columns,
                                .no_evidence = options->no_evidence,
                                .cancellation = options->monitor.cancellation};
    PGMB_TRY(pgmb_choose_reader(&options->files, &settings->load, err));
    PGMB_TRY(pgmb_settings_check(settings, paths, n_paths, options->output.path, err));
    PGMB_TRY(pgmb_run_plan_complete(&call->plan, settings, err));
    PGMB_TRY(pgmb_batch_open(&call->batch, paths, n_paths, err));
    pgmb_run_ending ending;
    return pgmb_run_models(&call->batch, &call->plan, &ending, err);
}

pgmb_status pgmb_batch_run(const char *const *paths, size_t n_paths,
                           const pgmb_batch_options *options, pgmb_result *result,
                           pgmb_batch_report *report, pgmb_error *err)
{
    PGMB_USE_OWN_FLOAT_MODE();
    static const pgmb_batch_options defaults;
    options = options ? options : &defaults;
    batch_call call = {
        .plan = {.output = pgmb_output_of(&options->output),
                 .about = {.shard = options->shard,
                           .n_shards = options->n_shards,
                           .label = options->label},
                 .observer = {on_expected, on_finished, on_reused, on_skipped, .context = &call}},
        .progress = {options->monitor, &call.batch.cancelled, .lock = PTHREAD_MUTEX_INITIALIZER}};
    if (result) {
        pgmb_result_clear(result);
        call.plan.output.kept = &result->stored;
    }
    pgmb_status status = check_options(options, result, err);
    if (status == PGMB_OK)
        status = run(&call, (char *const *)paths, n_paths, options, err);
    if (report)
        *report = (pgmb_batch_report){call.n_records, call.n_failed, call.n_reused,
                                      call.n_skipped + call.batch.inputs.listing.skipped.total};
    pgmb_batch_close(&call.batch);
    return status;
}
