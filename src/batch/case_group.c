#include "batch/case_group.h"

#include "base/hash.h"
#include "batch/resume.h"
#include "batch/stand_in.h"
#include "results/format.h"
#include "results/pack.h"

#include <math.h>

/* A group in progress. Its arrays have an item per case. */
typedef struct work {
    pgmb_worker *worker;
    pgmb_model_run *model;
    pgmb_case_group group;
    pgmb_case *cases;
    pgmb_record *records;
    uint64_t hash;
    pgmb_hex hash_text;
} work;

void pgmb_worker_release(pgmb_worker *worker)
{
    pgmb_workspace *workspace = &worker->workspace;
    pgmb_workspace shared = {.budget = workspace->budget, .plans = workspace->plans};
    pgmb_workspace_free(workspace);
    *workspace = shared;
    pgmb_arena_free(&worker->arena);
    pgmb_piece_free(&worker->piece);
    pgmb_sink_free(&worker->packed);
}

/* ---- Inference ---- */

typedef struct timing {
    double seconds;
    double spread_seconds;
} timing;

/* Returns the seconds taken. Waiting for memory is no part of them, or of the answers' times. */
static double timed_infer(work *job, pgmb_case_block block, pgmb_answer *answers)
{
    pgmb_batch_item *item = &job->model->item;
    const double postponed_before = item->postponed_seconds;
    _Atomic double postponed = postponed_before;
    block.deadline.postponed_seconds = &postponed;
    double started = pgmb_now();
    pgmb_solver_answer(&item->solver, &job->worker->workspace, &block, answers);
    pgmb_deadline_postpone(&item->deadline, postponed - postponed_before);
    /* A deadline that has passed is postponed by minus infinity, which is no time waited. */
    double waited = fmax(postponed - postponed_before, 0);
    for (size_t i = 0; i < block.count && waited > 0; i++) {
        double *solving = &answers[i].effort.solve_seconds;
        *solving = PGMB_MAX(*solving - waited / (double)block.count, 0);
    }
    return pgmb_now() - started - waited;
}

/* Each repeat plans afresh, and none counts against the deadline. */
static pgmb_status infer_again(work *job, pgmb_case_block block, pgmb_answer *answers,
                               double *seconds, pgmb_error *err)
{
    pgmb_workspace *workspace = &job->worker->workspace;
    pgmb_batch_item *item = &job->model->item;
    pgmb_plan_cache *fresh = pgmb_plan_cache_new();
    if (!fresh)
        return pgmb_fail_memory(err);
    workspace->plans = fresh;
    block.deadline.at_seconds = 0;
    *seconds = timed_infer(job, block, answers);
    pgmb_deadline_postpone(&item->deadline, *seconds);
    workspace->plans = item->batch->plans;
    pgmb_plan_cache_free(fresh);
    return PGMB_OK;
}

static pgmb_status repeat(work *job, pgmb_case_block block, pgmb_answer *answers, timing *taken,
                          pgmb_error *err)
{
    size_t count = block.count;
    size_t repeats = job->model->item.batch->settings.repeats;
    double *totals = pgmb_arena_alloc(&job->worker->arena, 3 * repeats, sizeof *totals);
    if (!totals)
        return pgmb_fail_memory(err);
    double *planning = totals + repeats;
    double *solving = planning + repeats;
    for (size_t r = 0; r < repeats; r++) {
        totals[r] = taken->seconds;
        if (r > 0)
            PGMB_TRY(infer_again(job, block, answers, &totals[r], err));
        planning[r] = solving[r] = 0;
        for (size_t i = 0; i < count; i++) {
            planning[r] += answers[i].effort.plan_seconds / (double)count;
            solving[r] += answers[i].effort.solve_seconds / (double)count;
        }
    }
    taken->seconds = pgmb_median(totals, repeats);
    taken->spread_seconds = totals[repeats - 1] - totals[0];
    double plan_seconds = pgmb_median(planning, repeats);
    double solve_seconds = pgmb_median(solving, repeats);
    for (size_t i = 0; i < count; i++) {
        answers[i].effort.plan_seconds = plan_seconds;
        answers[i].effort.solve_seconds = solve_seconds;
    }
    return PGMB_OK;
}

static pgmb_status infer(work *job, pgmb_answer *answers, timing *taken, pgmb_error *err)
{
    pgmb_batch_item *item = &job->model->item;
    pgmb_workspace *workspace = &job->worker->workspace;
    size_t count = job->group.n_cases;
    pgmb_case_block block = {job->cases, count, job->group.first_case, item->cases.count,
                             item->deadline};
    *taken = (timing){.seconds = timed_infer(job, block, answers)};

    bool is_worth_repeating = item->batch->settings.repeats > 1;
    for (size_t i = 0; i < count && is_worth_repeating; i++)
        is_worth_repeating = job->cases[i].fault || pgmb_status_is_answer(answers[i].status);
    if (is_worth_repeating)
        PGMB_TRY(repeat(job, block, answers, taken, err));
    return pgmb_item_claim_answers(item, workspace->answers.total_bytes, err);
}

static pgmb_status solve(work *job, pgmb_error *err)
{
    const pgmb_stand_in *stand_in = job->model->item.batch->settings.stand_in;
    if (stand_in) {
        stand_in->answer(stand_in->context, &job->model->item, job->cases, &job->worker->workspace,
                         &job->worker->arena, job->records);
        return PGMB_OK;
    }
    size_t count = job->group.n_cases;
    pgmb_answer *answers = pgmb_arena_alloc(&job->worker->arena, count, sizeof *answers);
    if (!answers)
        return pgmb_fail_memory(err);
    timing taken = {0};
    PGMB_TRY(infer(job, answers, &taken, err));
    for (size_t i = 0; i < count; i++) {
        pgmb_record *record = &job->records[i];
        record->answer = answers[i];
        record->seconds += taken.seconds / (double)count;
        record->run.spread_seconds = taken.spread_seconds / (double)count;
    }
    return PGMB_OK;
}

/* ---- Output ---- */

/* What a piece says beyond the answers. */
static uint64_t piece_key(const work *job, uint64_t hash)
{
    const pgmb_output *output = &job->model->plan->output;
    const pgmb_record *record = &job->model->record;
    pgmb_hash_text(&hash, output->format->name);
    pgmb_hash_count(&hash, 2U * output->compression + output->wide);
    pgmb_hash_text(&hash, record->model);
    pgmb_hash_text(&hash, record->run.path);
    pgmb_hash_text(&hash, record->run.evidence_file);
    pgmb_hash_text(&hash, record->run.label);
    pgmb_hash_text(&hash, record->run.batch_hash);
    pgmb_hash_count(&hash, record->run.shard);
    pgmb_hash_count(&hash, record->run.n_cases);
    return hash;
}

static pgmb_spool_frame frame_of(const work *job)
{
    pgmb_spool_frame frame = {.key = piece_key(job, job->hash),
                              .size = job->worker->piece.bytes.size};
    for (size_t i = 0; i < job->group.n_cases; i++) {
        pgmb_status status = job->records[i].answer.status;
        if (pgmb_status_is_answer(status))
            frame.counts[status]++;
        else
            frame.key = 0;
    }
    return frame;
}

static pgmb_status prepare(work *job, const pgmb_deadline *deadline, pgmb_error *err)
{
    job->worker->piece.deadline = deadline;
    job->hash_text = pgmb_hex_of(job->hash);
    return pgmb_piece_prepare(&job->worker->piece, &job->model->plan->output, job->records,
                              job->group.n_cases, err);
}

static void count_answers(pgmb_model_run *model, pgmb_spool_frame frame)
{
    for (size_t status = 0; status < PGMB_N_ANSWER_STATUSES; status++)
        model->n_answers += frame.counts[status];
}

static void tally(const work *job, pgmb_spool_frame frame)
{
    count_answers(job->model, frame);
    for (size_t i = 0; i < job->group.n_cases && frame.key == 0; i++) {
        pgmb_status status = job->records[i].answer.status;
        if (!pgmb_status_is_answer(status) && status != PGMB_ERROR)
            job->model->has_met_limit = true;
    }
}

static pgmb_status deliver(work *job, bool is_reused, pgmb_error *err)
{
    const pgmb_observer *observer = &job->model->plan->observer;
    pgmb_spool_frame frame = frame_of(job);
    /* What was cut short by a signal has not timed out. */
    if (frame.key == 0 && pgmb_batch_is_cancelled(job->model->item.batch))
        return PGMB_TIMEOUT;
    PGMB_TRY(pgmb_scoring_add(&job->model->scoring, job->records, job->group.n_cases,
                              job->model->reorder->spool, frame.key, err));
    const char *bytes = job->worker->piece.bytes.bytes;
    PGMB_TRY(
        pgmb_reorder_put(job->model->reorder, job->group.place, frame, bytes ? bytes : "", err));
    tally(job, frame);
    if (is_reused)
        observer->reused(observer->context, frame.counts);
    else
        observer->finished(observer->context, job->group.place.model, job->records,
                           job->group.n_cases);
    return PGMB_OK;
}

static pgmb_status start_records(work *job, pgmb_error *err)
{
    job->records = pgmb_arena_alloc(&job->worker->arena, job->group.n_cases, sizeof *job->records);
    if (!job->records)
        return pgmb_fail_memory(err);
    for (size_t i = 0; i < job->group.n_cases; i++) {
        pgmb_record *record = &job->records[i];
        *record = job->model->record;
        record->case_index = job->group.first_case + i;
        if (job->cases) {
            pgmb_record_set_case(record, &job->cases[i]);
            record->run.input_hash = job->hash_text.digits;
        }
    }
    return PGMB_OK;
}

static pgmb_status deliver_failure(work *job, pgmb_status status, pgmb_error *err)
{
    const pgmb_error cause = *err;
    PGMB_TRY(start_records(job, err));
    for (size_t i = 0; i < job->group.n_cases; i++)
        job->records[i].answer = (pgmb_answer){.status = status, .message = cause.message};
    PGMB_TRY(prepare(job, NULL, err));
    return deliver(job, false, err);
}

pgmb_status pgmb_group_fail(pgmb_worker *worker, pgmb_model_run *model, pgmb_case_group group,
                            pgmb_status status, pgmb_error *err)
{
    work job = {.worker = worker, .model = model, .group = group};
    pgmb_arena_reset(&worker->arena);
    return deliver_failure(&job, status, err);
}

/* ---- Work of an earlier run ---- */

static pgmb_status replay(work *job, size_t offset, pgmb_error *err)
{
    pgmb_spool_frame frame;
    PGMB_TRY(pgmb_spool_read(job->model->reorder->spool, offset, &frame, NULL, err));
    count_answers(job->model, frame);
    job->model->plan->observer.reused(job->model->plan->observer.context, frame.counts);
    return pgmb_reorder_put_spooled(job->model->reorder, job->group.place, offset, err);
}

/* The answers, and how they were got, are the old ones; where they belong is new. */
static void adopt(pgmb_record *record, const pgmb_record *old)
{
    pgmb_run *run = &record->run;
    record->answer = old->answer;
    record->seconds = old->seconds;
    run->read_seconds = old->run.read_seconds;
    run->spread_seconds = old->run.spread_seconds;
    run->solver = old->run.solver;
    run->host = old->run.host;
    run->cpu = old->run.cpu;
    run->isa = old->run.isa;
    run->threads = old->run.threads;
    run->options = old->run.options;
}

static bool adopt_imported(work *job, size_t offset)
{
    pgmb_worker *worker = job->worker;
    pgmb_spool_frame frame;
    pgmb_record *old = NULL;
    size_t count = 0;
    pgmb_error ignored;
    if (pgmb_spool_read(job->model->reorder->spool, offset, &frame, &worker->packed, &ignored) ||
        pgmb_unpack(worker->packed.bytes, frame.size, &worker->arena, &old, &count, &ignored) ||
        count != job->group.n_cases)
        return false;
    for (size_t i = 0; i < count; i++)
        adopt(&job->records[i], &old[i]);
    return true;
}

/* ---- A group from start to end ---- */

static bool is_approximate(const work *job)
{
    for (size_t i = 0; i < job->group.n_cases; i++)
        if (job->records[i].answer.status == PGMB_APPROXIMATE)
            return true;
    return false;
}

/* Makes the piece, or else sets the offset at which the spool has it. */
static pgmb_status make_piece(work *job, size_t *offset, bool *is_reused, pgmb_error *err)
{
    const pgmb_batch_item *item = &job->model->item;
    const pgmb_spool *spool = job->model->reorder->spool;
    pgmb_case_group group = job->group;
    pgmb_case *cases = pgmb_arena_alloc(&job->worker->arena, group.n_cases, sizeof *cases);
    if (!cases)
        return pgmb_fail_memory(err);
    PGMB_TRY(pgmb_solver_cases(&item->solver, &item->cases, group.first_case, group.n_cases,
                               &job->worker->arena, cases, err));
    job->cases = cases;
    PGMB_TRY(start_records(job, err));

    uint64_t exact = pgmb_hash_of_group(job->model->hash, group.first_case, cases, group.n_cases);
    const uint64_t hashes[] = {exact, pgmb_hash_with_limits(exact, &item->batch->settings)};
    for (size_t i = 0; i < PGMB_COUNT(hashes) && spool->index.count > 0 && !*is_reused; i++) {
        job->hash = hashes[i];
        uint64_t key = piece_key(job, job->hash);
        *offset = pgmb_spool_find(spool, key);
        if (*offset && pgmb_scoring_replay(&job->model->scoring, spool, key, &job->worker->packed))
            return PGMB_OK;
        *offset = 0;
        size_t imported = pgmb_spool_find(spool, job->hash);
        *is_reused = imported && adopt_imported(job, imported);
    }
    if (!*is_reused) {
        PGMB_TRY(solve(job, err));
        job->hash = hashes[is_approximate(job)];
    }
    /* An approximation may use all of its time, and what an earlier run answered is never lost. */
    bool is_timed = !*is_reused && !is_approximate(job);
    return prepare(job, is_timed ? &item->deadline : NULL, err);
}

pgmb_status pgmb_group_run(pgmb_worker *worker, pgmb_model_run *model, pgmb_case_group group,
                           pgmb_error *err)
{
    work job = {.worker = worker, .model = model, .group = group};
    size_t offset = 0;
    bool is_reused = false;
    pgmb_arena_reset(&worker->arena);
    pgmb_status status = make_piece(&job, &offset, &is_reused, err);
    if (status != PGMB_OK)
        status = deliver_failure(&job, status, err);
    else if (offset)
        status = replay(&job, offset, err);
    else
        status = deliver(&job, is_reused, err);

    /* What a large model left is no longer covered by its claim. */
    const pgmb_batch_item *item = &model->item;
    const pgmb_memory *memory = &item->batch->memory;
    size_t kept = worker->workspace.answers.total_bytes + worker->arena.total_bytes +
                  worker->piece.bytes.capacity + worker->piece.plain.capacity;
    size_t share = memory->most_threads / item->solver.request.n_threads * PGMB_THREAD_BYTES;
    if (kept + item->needs.scratch_bytes > share)
        pgmb_worker_release(worker);
    return status;
}
