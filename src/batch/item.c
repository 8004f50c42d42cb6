#include "batch/item.h"

#include "base/compare.h"
#include "base/size_label.h"
#include "formats/yaml/skeleton.h"
#include "solver/advice.h"
#include "solver/options.h"

#include <stdlib.h>

double pgmb_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, pgmb_compare_reals);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* ---- What the options add ---- */

static pgmb_status choose_cases(pgmb_batch_item *item, pgmb_arena *arena, pgmb_error *err)
{
    const pgmb_batch *batch = item->batch;
    const pgmb_settings *settings = &batch->settings;
    pgmb_model *model = item->loaded.model;
    item->evidence_file = item->loaded.evidence_path;
    if (settings->cases_path) {
        item->evidence_file = settings->cases_path;
        item->cases.count = batch->cases.n_rows;
        return pgmb_bind(&item->cases.binding, &batch->cases, model, arena, err);
    }
    if (settings->no_evidence)
        model->n_cases = 0;
    if (settings->evidence_path) {
        item->evidence_file = settings->evidence_path;
        PGMB_TRY(
            pgmb_read_evidence(&batch->evidence.source, model, &item->loaded.case_faults, err));
    }
    if (model->n_cases > 0)
        item->cases = (pgmb_case_source){model->n_cases, .listed = model->cases,
                                         .likelihoods = model->likelihoods,
                                         .faults = item->loaded.case_faults};
    return PGMB_OK;
}

static pgmb_status open_solver(pgmb_batch_item *item, pgmb_error *err)
{
    const pgmb_batch *batch = item->batch;
    pgmb_solver_options options = batch->settings.solver;
    if (batch->settings.samples_path)
        PGMB_TRY(pgmb_sample_file_apply(&batch->samples, item->loaded.model, err));
    if (batch->settings.skeleton_path)
        PGMB_TRY(
            pgmb_skeleton_parse(&batch->skeleton.source, item->loaded.model, &item->skeleton, err));
    options.skeleton = item->skeleton;
    if (options.n_query == 0) {
        options.query = item->loaded.query.values;
        options.n_query = item->loaded.query.count;
    }
    PGMB_TRY(pgmb_solver_open(&item->solver, item->entry.name, item->loaded.model, &options, err));
    return pgmb_check_target_column(&item->solver, &item->cases.binding, err);
}

void pgmb_item_note_columns(const pgmb_batch_item *item, void (*noted)(void *, const char *),
                            void *context)
{
    const pgmb_csv *const files[] = {&item->batch->cases, &item->batch->samples.csv};
    pgmb_error note;
    for (size_t i = 0; noted && i < PGMB_COUNT(files); i++)
        if (pgmb_name_unknown_columns(files[i], item->loaded.model, &note))
            noted(context, note.message);
    if (noted && pgmb_name_observed_query(&item->solver, &item->cases.binding, &note))
        noted(context, note.message);
}

/* ---- Memory ---- */

static pgmb_status refuse_size(const pgmb_batch_item *item, const char *what, size_t bytes,
                               pgmb_error *err)
{
    size_t limit = item->batch->settings.solver.limits.memory_bytes;
    pgmb_error_format(err, item->entry.name, 0, "%s %s %s, more than the limit of %s leaves", what,
                      bytes < PGMB_MOST_FOOTPRINT_BYTES ? "about" : "over",
                      pgmb_size_label((double)bytes).text, pgmb_size_label((double)limit).text);
    pgmb_advise_raising(pgmb_limit_worth_raising(PGMB_LIMIT_MEMORY, (double)bytes), err);
    return PGMB_TOO_LARGE;
}

static size_t group_bytes_of(const pgmb_batch_item *item)
{
    size_t n_cases = PGMB_MIN(item->group_cases, item->cases.count);
    return item->needs.scratch_bytes + n_cases * item->needs.case_bytes;
}

static pgmb_status claim_memory(pgmb_batch_item *item, pgmb_error *err)
{
    pgmb_memory *memory = &item->batch->memory;
    pgmb_footprint needs = pgmb_footprint_of(&item->solver.lowered, &item->solver.request);
    needs.model_bytes += item->solver.arena.total_bytes;
    /* A cell as short as !a becomes a weight for every state. */
    needs.case_bytes +=
        pgmb_bound_states(&item->cases.binding) * sizeof(double) * PGMB_WRITTEN_BYTES_PER_BYTE;
    item->needs = needs;
    /* Several groups should fit in the allowance, for the threads to share the cases. */
    const size_t group_share = memory->allowance_bytes / 4;
    item->most_groups = 1;
    item->group_cases = needs.is_open_ended || item->batch->settings.stand_in ? 1 : PGMB_CASE_BLOCK;
    while (item->group_cases > 1 && item->group_cases * needs.case_bytes > group_share)
        item->group_cases /= 2;

    /* The scratch memory is a guess, ten times too high for a forest. So it only makes a model
     * wait its turn, and inference gives up if it really does pass the limit. */
    size_t likely = needs.model_bytes + group_bytes_of(item);
    size_t least = likely - needs.scratch_bytes;
    size_t room = pgmb_memory_for_tables(memory, least);
    if (room == 0)
        return refuse_size(item, "the model and its answers need", least, err);
    pgmb_request *request = &item->solver.request;
    request->memory_bytes = PGMB_MAX(pgmb_memory_for_tables(memory, likely), room / 4);
    request->most_job_bytes = memory->table_bytes + memory->allowance_bytes - needs.model_bytes;
    pgmb_memory_claim(memory, &item->claim_bytes, likely, &item->deadline);
    return PGMB_OK;
}

/* In multiply-adds, going by the first case. */
static pgmb_status predict_cost(const pgmb_batch_item *item, pgmb_workspace *workspace,
                                pgmb_arena *arena, double *cost, pgmb_error *err)
{
    const double work_per_factor = 64; /* what it costs to visit one, however small */
    *cost = work_per_factor * item->solver.lowered.n_factors;
    if (item->solver.request.engine != PGMB_ENGINE_EXACT || item->batch->settings.stand_in)
        return PGMB_OK;
    pgmb_case first = {0};
    pgmb_answer answer;
    PGMB_TRY(pgmb_solver_cases(&item->solver, &item->cases, 0, 1, arena, &first, err));
    first.fault = NULL; /* a bad case counts as one without evidence */
    pgmb_solver marginals = item->solver;
    marginals.request.tasks = PGMB_TASK_MAR;
    pgmb_solver_plan(&marginals, workspace, &first, item->deadline, &answer);
    *cost += answer.effort.work;
    return answer.status == PGMB_NO_MEMORY ? pgmb_fail_memory(err) : PGMB_OK;
}

pgmb_status pgmb_item_divide(pgmb_batch_item *item, pgmb_workspace *workspace, pgmb_arena *arena,
                             pgmb_error *err)
{
    const double group_work = 0x1p28; /* a fraction of a second */
    if (item->cases.count == 1 || item->needs.is_open_ended)
        return PGMB_OK;
    double cost = 0;
    PGMB_TRY(predict_cost(item, workspace, arena, &cost, err));
    while (item->group_cases > 1 && (double)item->group_cases * cost > group_work)
        item->group_cases /= 2;

    pgmb_memory *memory = &item->batch->memory;
    size_t group_bytes = group_bytes_of(item);
    size_t least = item->needs.model_bytes + group_bytes;
    size_t room = memory->allowance_bytes - PGMB_MIN(least, memory->allowance_bytes);
    size_t n_more = PGMB_MIN((item->cases.count - 1) / item->group_cases, room / group_bytes);
    n_more = PGMB_MIN(n_more, item->solver.request.n_threads - 1);
    item->most_groups = 1 + n_more;
    pgmb_memory_claim(memory, &item->claim_bytes, least + n_more * group_bytes, &item->deadline);
    return PGMB_OK;
}

pgmb_status pgmb_item_claim_answers(pgmb_batch_item *item, size_t answer_bytes, pgmb_error *err)
{
    pgmb_memory *memory = &item->batch->memory;
    size_t wanted = item->needs.model_bytes + item->needs.case_bytes +
                    answer_bytes * PGMB_WRITTEN_BYTES_PER_BYTE;
    if (!item->needs.is_open_ended || wanted <= item->claim_bytes)
        return PGMB_OK;
    if (pgmb_memory_for_tables(memory, wanted) == 0)
        return refuse_size(item, "writing the answers needs", wanted, err);
    pgmb_memory_claim(memory, &item->claim_bytes, wanted, &item->deadline);
    return PGMB_OK;
}

/* ---- Opening ---- */

/* Only the first reading counts against the deadline. */
static pgmb_status load(pgmb_batch_item *item, pgmb_load_options options, size_t repeats,
                        pgmb_arena *arena, pgmb_error *err)
{
    const pgmb_deadline only_cancelled = {.cancelled = item->deadline.cancelled,
                                          .cancellation = item->deadline.cancellation};
    double *seconds = pgmb_arena_alloc(arena, repeats, sizeof *seconds);
    if (!seconds)
        return pgmb_fail_memory(err);
    for (size_t i = 0; i < repeats; i++) {
        pgmb_model_free(item->loaded.model);
        options.deadline = i == 0 ? &item->deadline : &only_cancelled;
        double started = pgmb_now();
        pgmb_status status =
            pgmb_entry_load(&item->entry, &item->batch->pairing, &options, &item->loaded, err);
        item->read_seconds = seconds[i] = pgmb_now() - started;
        PGMB_TRY(status);
        if (i > 0)
            pgmb_deadline_postpone(&item->deadline, seconds[i]);
    }
    item->read_seconds = pgmb_median(seconds, repeats);
    return PGMB_OK;
}

/* A sparse or well compressed file needs more than its size suggests. So the reader is held to the
 * guess that was claimed, and a model that passes it is read again, with nothing else running. */
static pgmb_status claim_and_load(pgmb_batch_item *item, pgmb_arena *arena, pgmb_error *err)
{
    const size_t claimed_per_read_byte = 3; /* its text, its tables, and arrays that grow */
    const pgmb_settings *settings = &item->batch->settings;
    const pgmb_deadline *deadline = &item->deadline;
    pgmb_memory *memory = &item->batch->memory;
    size_t guess = pgmb_entry_load_bytes(&item->entry);
    size_t claim =
        PGMB_MAX(guess, memory->allowance_bytes / (2 * settings->solver.limits.n_threads));
    pgmb_memory_claim(memory, &item->claim_bytes, claim, deadline);
    if (guess == 0)
        return load(item, settings->load, 1, arena, err);

    if (claim <= memory->allowance_bytes) {
        pgmb_load_options held = settings->load;
        held.memory_bytes = claim / claimed_per_read_byte;
        pgmb_status status = load(item, held, settings->repeats, arena, err);
        if (status != PGMB_TOO_LARGE)
            return status;
        pgmb_memory_claim(memory, &item->claim_bytes, memory->allowance_bytes + 1, deadline);
    }
    return load(item, settings->load, settings->repeats, arena, err);
}

pgmb_status pgmb_item_open(pgmb_batch_item *item, pgmb_batch *batch, size_t position,
                           pgmb_arena *arena, pgmb_error *err)
{
    *item = (pgmb_batch_item){.batch = batch, .cases.count = 1};
    item->deadline = pgmb_deadline_within(&batch->settings.solver.limits);
    item->deadline.cancelled = &batch->cancelled;
    item->deadline.cancellation = batch->settings.cancellation;
    item->deadline.postponed_seconds = &item->postponed_seconds;
    if (!pgmb_inputs_entry(&batch->inputs, position, arena, &item->entry))
        return pgmb_fail_memory(err);

    PGMB_TRY(claim_and_load(item, arena, err));
    PGMB_TRY(choose_cases(item, arena, err));
    PGMB_TRY(open_solver(item, err));
    return claim_memory(item, err);
}

void pgmb_item_close(pgmb_batch_item *item)
{
    pgmb_solver_close(&item->solver);
    pgmb_skeleton_free(item->skeleton);
    pgmb_model_free(item->loaded.model);
    pgmb_memory_claim(&item->batch->memory, &item->claim_bytes, 0, NULL);
}
