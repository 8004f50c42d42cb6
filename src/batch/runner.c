/* One team of threads. Each pulls the next model; one with many cases shares them out as tasks, as
 * the engine does with large steps. A thread that finds no model left waits at the team's barrier,
 * where it picks up those tasks. */
#include "batch/runner.h"

#include "base/array.h"
#include "base/option_name.h"
#include "base/parallel.h"
#include "batch/answered.h"
#include "batch/case_group.h"
#include "batch/resume.h"
#include "batch/start_order.h"
#include "io/atomic.h"
#include "io/path.h"
#include "io/source.h"
#include "results/format.h"

#include <errno.h>
#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

typedef struct runner {
    pgmb_batch *batch;
    const pgmb_run_plan *plan;
    pgmb_spool spool;
    pgmb_reorder_buffer reorder;
    pgmb_worker *workers; /* by thread number */
    uint64_t options_hash;
    pgmb_hex batch_hash;

    pgmb_start_order start_order;
    atomic_size_t next_turn;
    atomic_size_t n_skipped;
    atomic_bool has_failed;
    pgmb_error failure;

    bool has_unfinished_work; /* in the journal, from an earlier run */
    pgmb_earlier earlier;
    atomic_bool has_answers;
    atomic_bool loses_answers;
    pgmb_error loss;
} runner;

/* ---- Shards: the models, or with --cases their blocks of cases, are dealt out in turn ---- */

/* The blocks of one model that are this shard's: first, first + step, ... */
typedef struct share {
    size_t first_block;
    size_t step;
} share;

static share share_of(const runner *run, size_t position)
{
    const pgmb_run *about = &run->plan->about;
    size_t n_rows = run->batch->cases.n_rows;
    size_t n_shards = about->n_shards;
    if (n_shards == 0)
        return (share){0, 1};
    if (n_rows == 0)
        return (share){position % n_shards == about->shard - 1 ? 0 : SIZE_MAX, 1};
    size_t dealt = position * pgmb_divide_up(n_rows, PGMB_CASE_BLOCK) % n_shards;
    return (share){(about->shard - 1 + n_shards - dealt) % n_shards, n_shards};
}

/* Counts the items in our share, when `count` of them are dealt out in blocks of `size`. */
static size_t count_in_share(share ours, size_t count, size_t size)
{
    size_t n_blocks = pgmb_divide_up(count, size);
    if (ours.first_block >= n_blocks)
        return 0;
    size_t span = n_blocks - 1 - ours.first_block;
    size_t lacking = span % ours.step == 0 ? n_blocks * size - count : 0;
    return (span / ours.step + 1) * size - lacking;
}

/* Until it is read, a model counts as one case, unless --cases says how many it has. */
static size_t expected_records(const runner *run, size_t position)
{
    size_t n_cases = PGMB_MAX(run->batch->cases.n_rows, 1);
    return count_in_share(share_of(run, position), n_cases, PGMB_CASE_BLOCK);
}

/* ---- One model ---- */

typedef struct model_job {
    runner *run;
    pgmb_model_run model;
    size_t position;
    share ours;
    size_t n_groups;
    pgmb_hex content;
} model_job;

/* The first failure is the run's, and stops the rest. */
static void check(runner *run, pgmb_status status, const pgmb_error *err)
{
    if (status == PGMB_OK || status == PGMB_TIMEOUT)
        return;
    if (!atomic_exchange(&run->has_failed, true))
        run->failure = *err;
    run->batch->cancelled = true;
}

static void run_group(void *context, size_t index, size_t helper)
{
    (void)helper;
    model_job *job = context;
    const pgmb_batch_item *item = &job->model.item;
    if (pgmb_batch_is_cancelled(item->batch))
        return;
    size_t per_block = PGMB_CASE_BLOCK / item->group_cases;
    size_t block = job->ours.first_block + index / per_block * job->ours.step;
    size_t first = block * PGMB_CASE_BLOCK + index % per_block * item->group_cases;
    pgmb_case_group group = {{job->position, (uint32_t)index, index + 1 == job->n_groups},
                             first,
                             PGMB_MIN(item->group_cases, item->cases.count - first)};

    /* A task of its own: while the engine waits inside it, OpenMP lets this thread run only the
     * task's descendants, and so not another group with the same worker. It copies nothing: where
     * LLVM's runtime stands in for GCC's, as in conda, such a task gets no copy of a struct. */
#pragma omp task if (0) default(shared)
    {
        pgmb_error err;
        pgmb_worker *worker = &job->run->workers[omp_get_thread_num()];
        check(job->run, pgmb_group_run(worker, &job->model, group, &err), &err);
    }
}

static pgmb_status open_model(model_job *job, pgmb_arena *arena, pgmb_error *err)
{
    runner *run = job->run;
    pgmb_batch_item *item = &job->model.item;
    pgmb_record *record = &job->model.record;
    pgmb_status status = pgmb_item_open(item, run->batch, job->position, arena, err);
    size_t n_cases = status == PGMB_OK ? item->cases.count : 1;
    *record = (pgmb_record){.model = item->entry.name, .run = run->plan->about};
    record->seconds = record->run.read_seconds = item->read_seconds / (double)n_cases;
    record->run.path = item->entry.path;
    record->run.evidence_file = item->evidence_file;
    record->run.n_cases = n_cases;
    if (record->run.n_shards > 0) {
        record->run.position = job->position;
        record->run.batch_hash = run->batch_hash.digits;
    }
    if (item->loaded.model) {
        record->n_variables = item->loaded.model->n_variables;
        record->n_factors = item->loaded.model->n_factors;
        job->content = pgmb_hex_of(item->loaded.hash);
        record->run.model_hash = job->content.digits;
    }
    PGMB_TRY(status);
    item->solver.request.wants_log_z =
        run->plan->output.format == &pgmb_results_text &&
        item->solver.request.tasks & (PGMB_TASK_MAP | PGMB_TASK_MMAP);
    const pgmb_solver *solver = &item->solver;
    if (!pgmb_record_set_solver(record, solver, arena) ||
        !pgmb_record_set_model(record, solver->model, arena))
        return pgmb_fail_memory(err);
    if (solver->target != PGMB_NONE)
        PGMB_TRY(pgmb_scoring_open(&job->model.scoring,
                                   solver->model->cardinalities[solver->target], arena, err));
    pgmb_item_note_columns(item, run->plan->observer.noted, run->plan->observer.context);
    job->model.hash = pgmb_hash_of_item(run->options_hash, item);

    double started = pgmb_now();
    status = pgmb_item_divide(item, &run->workers[omp_get_thread_num()].workspace, arena, err);
    record->seconds += (pgmb_now() - started) / (double)n_cases;
    return status;
}

static void run_groups(model_job *job, size_t n_expected)
{
    const pgmb_batch_item *item = &job->model.item;
    size_t n_cases = count_in_share(job->ours, item->cases.count, PGMB_CASE_BLOCK);
    if (n_cases > n_expected)
        job->run->plan->observer.expect(job->run->plan->observer.context, n_cases - n_expected);
    job->n_groups = pgmb_divide_up(n_cases, item->group_cases);
    pgmb_parallel_for(job->n_groups, item->most_groups, run_group, job);
    const pgmb_observer *observer = &job->run->plan->observer;
    if (job->model.scoring.is_open && observer->scored)
        observer->scored(observer->context, job->position, &job->model.record,
                         &job->model.scoring.totals);
}

/* A model that cannot be answered gets one record, however many cases it has. Bad input is bad in
 * every shard, so only the one with its first case says so. */
static pgmb_status give_up(model_job *job, pgmb_status status, size_t n_expected, pgmb_error *err)
{
    runner *run = job->run;
    pgmb_place place = {.model = job->position, .is_last = true};
    if (status == PGMB_NOT_A_MODEL) {
        run->n_skipped++;
        run->plan->observer.skipped(run->plan->observer.context, job->model.item.entry.name,
                                    n_expected);
    } else if (job->ours.first_block == 0 || status != PGMB_ERROR) {
        job->model.record.run.n_cases = 1;
        pgmb_case_group group = {place, job->ours.first_block * PGMB_CASE_BLOCK, 1};
        return pgmb_group_fail(&run->workers[omp_get_thread_num()], &job->model, group, status,
                               err);
    }
    return pgmb_reorder_put_spooled(&run->reorder, place, 0, err);
}

/* A limit must not cost a model the answers that it had, unless the model has changed. */
static void weigh_answers(const model_job *job)
{
    runner *run = job->run;
    const pgmb_model_run *model = &job->model;
    if (model->n_answers > 0)
        run->has_answers = true;
    size_t n_before = pgmb_earlier_answers(&run->earlier, job->position, model->item.loaded.hash);
    if (model->has_met_limit && model->n_answers < n_before &&
        !atomic_exchange(&run->loses_answers, true))
        pgmb_error_format(&run->loss, run->plan->output.path, 0,
                          "kept as it was, since it has answers for %s that the limits of this run "
                          "did not allow; %s replaces it",
                          model->item.entry.name, pgmb_option_name("force"));
}

static pgmb_status run_model(runner *run, size_t position, pgmb_arena *arena, pgmb_error *err)
{
    size_t n_expected = expected_records(run, position);
    if (n_expected == 0)
        return pgmb_reorder_put_spooled(&run->reorder, (pgmb_place){position, 0, true}, 0, err);
    model_job job = {
        run, {run->plan, .reorder = &run->reorder}, position, .ours = share_of(run, position)};
    pgmb_status status = open_model(&job, arena, err);
    if (status == PGMB_OK)
        run_groups(&job, n_expected);
    else
        status = give_up(&job, status, n_expected, err);
    weigh_answers(&job);
    pgmb_scoring_close(&job.model.scoring);
    pgmb_item_close(&job.model.item);
    pgmb_arena_reset(arena);
    return status;
}

/* ---- The whole run ---- */

static pgmb_start_order choose_start_order(const runner *run, size_t n_threads)
{
    const pgmb_inputs *inputs = &run->batch->inputs;
    if (n_threads == 1 || inputs->count <= n_threads)
        return (pgmb_start_order){0};
    size_t count = PGMB_MIN(inputs->count, PGMB_WEIGHED_MODELS);
    size_t first = inputs->count - count;
    size_t sizes[PGMB_WEIGHED_MODELS] = {0};
    pgmb_arena arena = {0};
    for (size_t i = 0; i < count; i++) {
        pgmb_entry entry;
        if (expected_records(run, first + i) > 0 &&
            pgmb_inputs_entry(inputs, first + i, &arena, &entry))
            sizes[i] = pgmb_entry_load_bytes(&entry);
    }
    pgmb_arena_free(&arena);
    return pgmb_start_order_of(sizes, first, count, n_threads);
}

static void pull_models(void *context)
{
    runner *run = context;
    pgmb_arena arena = {0};
    pgmb_error err;
    while (!pgmb_batch_is_cancelled(run->batch)) {
        size_t turn = run->next_turn++;
        if (turn >= run->batch->inputs.count)
            break;
        size_t position = pgmb_start_order_position(&run->start_order, turn);
        check(run, run_model(run, position, &arena, &err), &err);
    }
    pgmb_arena_free(&arena);
}

static pgmb_status run_team(runner *run, pgmb_error *err)
{
    pgmb_batch *batch = run->batch;
    size_t n_threads = batch->settings.solver.limits.n_threads;
    run->workers = calloc(n_threads, sizeof *run->workers);
    if (!run->workers)
        return pgmb_fail_memory(err);
    for (size_t i = 0; i < n_threads; i++)
        run->workers[i].workspace = (pgmb_workspace){batch->memory.budget, .plans = batch->plans};
    size_t n_expected = 0;
    for (size_t position = 0; position < batch->inputs.count; position++)
        n_expected += expected_records(run, position);
    run->plan->observer.expect(run->plan->observer.context, n_expected);
    run->start_order = choose_start_order(run, n_threads);

    /* A small model alone is done before a team could start; a large one starts its own. */
    if (batch->inputs.count == 1 && !omp_in_parallel())
        pull_models(run);
    else
        pgmb_parallel_team(n_threads, pull_models, run);

    for (size_t i = 0; i < n_threads; i++)
        pgmb_worker_release(&run->workers[i]);
    free(run->workers);
    if (run->has_failed) {
        *err = run->failure;
        return PGMB_ERROR;
    }
    if (pgmb_batch_is_cancelled(batch))
        return pgmb_fail(err, PGMB_TIMEOUT, "interrupted");
    return run->n_skipped == batch->inputs.count ? pgmb_batch_fail_empty(batch, err) : PGMB_OK;
}

/* ---- What an earlier run left ---- */

static pgmb_status check_roots(const runner *run, pgmb_error *err)
{
    const pgmb_listing *listing = &run->batch->inputs.listing;
    const pgmb_output *output = &run->plan->output;
    for (size_t i = 0; i < listing->files.count; i++) {
        const pgmb_found *file = &listing->files.items[i];
        if (!file->is_named || pgmb_path_is_stream(file->path) ||
            pgmb_input_is_file(file->path, NULL) || access(file->path, F_OK) == 0)
            continue;
        const char *cause = strerror(errno);
        if (!run->has_unfinished_work && !pgmb_output_has_answers(output))
            break;
        return pgmb_fail_at(err, file->path, 0,
                            "%s; the earlier answers for %s are kept, unless you add %s", cause,
                            output->path, pgmb_option_name("force"));
    }
    return PGMB_OK;
}

static pgmb_status open_journal(runner *run, pgmb_error *err)
{
    const pgmb_output *output = &run->plan->output;
    if (output->format == &pgmb_results_uai)
        PGMB_TRY(pgmb_path_make_parents(run->plan->journal_path, err));
    PGMB_TRY(pgmb_spool_open_journal(&run->spool, run->plan->journal_path, output->resuming,
                                     output->force, err));
    run->has_unfinished_work = run->spool.has_keys;
    pgmb_atomic_remove_stale(output->path);
    if (!output->force)
        PGMB_TRY(check_roots(run, err));
    if (!output->resuming || !output->is_readable || access(output->path, F_OK) != 0)
        return PGMB_OK;
    if (pgmb_import_results(&run->spool, output->path, &run->earlier, err) != PGMB_OK)
        return pgmb_fail(err, PGMB_ERROR, "cannot resume: %s", err->message);
    if (output->force)
        return PGMB_OK;
    return pgmb_earlier_match(&run->earlier, &run->batch->inputs, output->path, err);
}

static pgmb_status check_nothing_is_lost(const runner *run, pgmb_error *err)
{
    const pgmb_run_plan *plan = run->plan;
    if (!plan->has_journal || plan->output.force)
        return PGMB_OK;
    if (run->loses_answers)
        return pgmb_fail(err, PGMB_ERROR, "%s", run->loss.message);
    if (run->has_answers)
        return PGMB_OK;
    if (run->has_unfinished_work)
        return pgmb_fail_at(err, plan->journal_path, 0,
                            "kept, since it has answers and no new record has one; %s discards it",
                            pgmb_option_name("force"));
    return pgmb_spare_answers(&plan->output, err);
}

pgmb_status pgmb_run_models(pgmb_batch *batch, pgmb_run_plan *plan, pgmb_run_ending *ending,
                            pgmb_error *err)
{
    plan->about.threads = (uint32_t)batch->settings.solver.limits.n_threads;
    plan->output.kept_columns = (pgmb_texts){batch->cases.kept_names, batch->cases.n_kept};
    runner run = {.batch = batch, .plan = plan, .spool = PGMB_SCRATCH_SPOOL};
    run.reorder = (pgmb_reorder_buffer){&run.spool, .lock = PTHREAD_MUTEX_INITIALIZER};
    run.options_hash = pgmb_hash_of_options(&batch->settings);
    if (plan->about.n_shards > 0)
        run.batch_hash = pgmb_hex_of(pgmb_hash_of_batch(batch, plan->about.n_shards));

    *ending = (pgmb_run_ending){0};
    pgmb_status status = plan->has_journal ? open_journal(&run, err) : PGMB_OK;
    if (status == PGMB_OK)
        status = pgmb_result_writer_open(&plan->output, &run.reorder.writer, err);
    if (status == PGMB_OK)
        status = run_team(&run, err);
    if (status == PGMB_OK) {
        status = check_nothing_is_lost(&run, err);
        ending->is_withheld = status != PGMB_OK;
    }
    if (status == PGMB_OK)
        status = pgmb_result_writer_finish(run.reorder.writer, err);

    /* What was only copied from the output is no reason to keep the journal. */
    ending->is_resumable = status != PGMB_OK && run.spool.path && run.spool.has_keys &&
                           (run.has_unfinished_work || run.has_answers);
    ending->write_error = pgmb_result_writer_errno(run.reorder.writer);
    pgmb_result_writer_free(run.reorder.writer);
    pgmb_reorder_free(&run.reorder);
    pgmb_earlier_free(&run.earlier);
    pgmb_spool_close(&run.spool, !ending->is_resumable);
    return status;
}
