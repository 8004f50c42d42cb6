#include "batch/item.h"

#include "infer/reduce/lowering.h"
#include "model/names.h"

#include <stdlib.h>

static int compare_reals(const void *a, const void *b)
{
    double first = *(const double *)a;
    double second = *(const double *)b;
    return (first > second) - (first < second);
}

double pgmb_median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_reals);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

/* ---- Options that name variables ---- */

/* A state may hold '=', as in ">=7.5", and so may a variable. */
static pgmb_status parse_observation(const pgmb_model *model, pgmb_span text,
                                     pgmb_observation *seen, pgmb_error *err)
{
    const char *end = text.text + text.length;
    const char *sign = memchr(text.text, '=', text.length);
    if (!sign)
        return pgmb_fail(err, PGMB_ERROR, "expected VARIABLE=STATE");
    for (const char *at = sign; at; at = memchr(at + 1, '=', (size_t)(end - at - 1))) {
        if (pgmb_match_variable(model, text.text, (size_t)(at - text.text)) != PGMB_NONE) {
            sign = at;
            break;
        }
    }
    PGMB_TRY(
        pgmb_resolve_variable(model, text.text, (size_t)(sign - text.text), &seen->variable, err));
    return pgmb_resolve_state(model, seen->variable, sign + 1, (size_t)(end - sign - 1),
                              &seen->state, err);
}

/* One observation, or several with commas between them. */
static pgmb_status parse_observations(const pgmb_model *model, const char *text,
                                      pgmb_observation *observations, size_t *count,
                                      pgmb_error *err)
{
    for (;;) {
        pgmb_observation *seen = &observations[(*count)++];
        size_t length = strcspn(text, ",");
        pgmb_status status = parse_observation(model, (pgmb_span){text, strlen(text)}, seen, err);
        if (status == PGMB_OK || !strchr(text + length, '='))
            return status;
        PGMB_TRY(parse_observation(model, (pgmb_span){text, length}, seen, err));
        text += length + 1;
    }
}

static pgmb_status resolve_observations(pgmb_batch_item *item, pgmb_arena *arena, pgmb_error *err)
{
    const pgmb_settings *settings = &item->batch->settings;
    size_t most = 0;
    for (size_t i = 0; i < settings->n_observations; i++)
        most += strlen(settings->observations[i]) + 1;
    pgmb_observation *observations = pgmb_arena_alloc(arena, most, sizeof *observations);
    if (!observations)
        return pgmb_fail_memory(err);
    item->added.observations = observations;
    for (size_t i = 0; i < settings->n_observations; i++) {
        const char *text = settings->observations[i];
        if (parse_observations(item->loaded.model, text, observations, &item->added.count, err) !=
            PGMB_OK)
            return pgmb_fail_at(err, item->entry.name, 0, "-e %s: %s", text, err->message);
    }
    return PGMB_OK;
}

static pgmb_status parse_query(const pgmb_model *model, const char *text, pgmb_arena *arena,
                               pgmb_indices *query, pgmb_error *err)
{
    uint32_t *variables = pgmb_arena_alloc(arena, strlen(text) + 1, sizeof *variables);
    bool *is_listed = pgmb_arena_alloc(arena, model->n_variables, sizeof *is_listed);
    if (!variables || !is_listed)
        return pgmb_fail_memory(err);
    memset(is_listed, 0, model->n_variables * sizeof *is_listed);
    *query = (pgmb_indices){variables, 0};
    do {
        size_t length = strcspn(text, ",");
        uint32_t variable = 0;
        PGMB_TRY(pgmb_resolve_variable(model, text, length, &variable, err));
        if (is_listed[variable])
            return pgmb_fail(err, PGMB_ERROR, "variable %s is listed twice",
                             pgmb_variable_label(model, variable).text);
        is_listed[variable] = true;
        variables[query->count++] = variable;
        text += length;
    } while (*text++);
    return PGMB_OK;
}

static pgmb_status resolve_cases(pgmb_batch_item *item, pgmb_arena *arena, pgmb_error *err)
{
    const pgmb_batch *batch = item->batch;
    const pgmb_settings *settings = &batch->settings;
    pgmb_model *model = item->loaded.model;
    item->evidence_file = item->loaded.evidence_path;
    if (settings->cases_path) {
        item->evidence_file = settings->cases_path;
        item->n_cases = batch->cases.n_rows;
        return pgmb_bind(&item->binding, &batch->cases, model, arena, err);
    }
    if (settings->no_evidence)
        model->n_cases = 0;
    if (settings->evidence_path) {
        item->evidence_file = settings->evidence_path;
        PGMB_TRY(
            pgmb_read_evidence(&batch->evidence.source, model, &item->loaded.case_faults, err));
    }
    item->n_cases = PGMB_MAX(model->n_cases, 1);
    return PGMB_OK;
}

static pgmb_status apply_options(pgmb_batch_item *item, pgmb_arena *arena, pgmb_error *err)
{
    const pgmb_settings *settings = &item->batch->settings;
    pgmb_model *model = item->loaded.model;
    pgmb_request *request = &item->request;
    PGMB_TRY(resolve_cases(item, arena, err));
    PGMB_TRY(resolve_observations(item, arena, err));
    if (settings->samples_path)
        PGMB_TRY(pgmb_sample_file_apply(&item->batch->samples, model, err));
    if (request->tasks & PGMB_TASK_GRAD)
        request->samples = model->samples;
    request->query = item->loaded.query;
    if (settings->query && parse_query(model, settings->query, arena, &request->query, err))
        return pgmb_fail_at(err, item->entry.name, 0, "--query: %s", err->message);
    return PGMB_OK;
}

/* ---- Memory ---- */

static pgmb_status refuse_size(const pgmb_batch_item *item, const char *what, size_t bytes,
                               pgmb_error *err)
{
    pgmb_error_format(err, item->entry.name, 0,
                      "%s about %zuM, more than the limit of %zuM leaves; raise --memory", what,
                      (bytes >> 20) + 1, item->batch->settings.memory_bytes >> 20);
    return PGMB_TOO_LARGE;
}

static size_t group_bytes_of(const pgmb_batch_item *item)
{
    size_t n_cases = PGMB_MIN(item->group_cases, item->n_cases);
    return item->needs.scratch_bytes + n_cases * item->needs.case_bytes;
}

static pgmb_status claim_memory(pgmb_batch_item *item, pgmb_error *err)
{
    pgmb_memory *memory = &item->batch->memory;
    pgmb_footprint needs = pgmb_footprint_of(item->loaded.model, &item->request);
    item->needs = needs;
    /* Several groups should fit in the allowance, for the threads to share the cases. */
    const size_t group_share = memory->allowance_bytes / 4;
    item->most_groups = 1;
    item->group_cases = needs.is_open_ended ? 1 : PGMB_CASE_BLOCK;
    while (item->group_cases > 1 && item->group_cases * needs.case_bytes > group_share)
        item->group_cases /= 2;

    size_t least = needs.model_bytes + group_bytes_of(item);
    item->request.memory_bytes = pgmb_memory_for_tables(memory, least);
    if (item->request.memory_bytes == 0)
        return refuse_size(item, "the model and its answers need", least, err);
    pgmb_memory_claim(memory, &item->claim_bytes, least, &item->request.deadline);
    return PGMB_OK;
}

/* In multiply-adds, going by the first case. */
static pgmb_status predict_cost(const pgmb_batch_item *item, pgmb_workspace *workspace,
                                pgmb_arena *arena, double *cost, pgmb_error *err)
{
    const double work_per_factor = 64; /* what it costs to visit one, however small */
    const pgmb_model *model = &item->lowered;
    *cost = work_per_factor * model->n_factors;
    if (item->request.engine != PGMB_ENGINE_EXACT)
        return PGMB_OK;
    pgmb_case first = {0};
    pgmb_answer answer;
    PGMB_TRY(pgmb_item_cases(item, 0, 1, arena, &first, err));
    pgmb_predict(workspace, model, &item->request, first.evidence, &answer);
    *cost += answer.effort.work;
    return answer.status == PGMB_NO_MEMORY ? pgmb_fail_memory(err) : PGMB_OK;
}

pgmb_status pgmb_item_divide(pgmb_batch_item *item, pgmb_workspace *workspace, pgmb_arena *arena,
                             pgmb_error *err)
{
    const double group_work = 0x1p28; /* a fraction of a second */
    if (item->n_cases == 1 || item->needs.is_open_ended)
        return PGMB_OK;
    double cost = 0;
    PGMB_TRY(predict_cost(item, workspace, arena, &cost, err));
    while (item->group_cases > 1 && (double)item->group_cases * cost > group_work)
        item->group_cases /= 2;

    pgmb_memory *memory = &item->batch->memory;
    size_t group_bytes = group_bytes_of(item);
    size_t least = item->needs.model_bytes + group_bytes;
    size_t room = memory->allowance_bytes - PGMB_MIN(least, memory->allowance_bytes);
    size_t n_more = PGMB_MIN((item->n_cases - 1) / item->group_cases, room / group_bytes);
    n_more = PGMB_MIN(n_more, item->request.n_threads - 1);
    item->most_groups = 1 + n_more;
    pgmb_memory_claim(memory, &item->claim_bytes, least + n_more * group_bytes,
                      &item->request.deadline);
    return PGMB_OK;
}

pgmb_status pgmb_item_claim_answers(pgmb_batch_item *item, size_t answer_bytes, pgmb_error *err)
{
    pgmb_memory *memory = &item->batch->memory;
    size_t wanted =
        item->needs.model_bytes + group_bytes_of(item) + answer_bytes * PGMB_WRITTEN_BYTES_PER_BYTE;
    if (!item->needs.is_open_ended || wanted <= item->claim_bytes)
        return PGMB_OK;
    if (pgmb_memory_for_tables(memory, wanted) == 0)
        return refuse_size(item, "writing the answers needs", wanted, err);
    pgmb_memory_claim(memory, &item->claim_bytes, wanted, &item->request.deadline);
    return PGMB_OK;
}

/* ---- Opening ---- */

/* Only the first reading counts against the deadline. */
static pgmb_status load(pgmb_batch_item *item, pgmb_load_options options, size_t repeats,
                        pgmb_arena *arena, pgmb_error *err)
{
    const pgmb_deadline only_cancelled = {.cancelled = &item->batch->cancelled};
    double *seconds = pgmb_arena_alloc(arena, repeats, sizeof *seconds);
    if (!seconds)
        return pgmb_fail_memory(err);
    for (size_t i = 0; i < repeats; i++) {
        pgmb_model_free(item->loaded.model);
        options.deadline = i == 0 ? &item->request.deadline : &only_cancelled;
        double started = pgmb_now();
        pgmb_status status =
            pgmb_entry_load(&item->entry, &item->batch->pairing, &options, &item->loaded, err);
        item->read_seconds = seconds[i] = pgmb_now() - started;
        PGMB_TRY(status);
        if (i > 0)
            pgmb_deadline_postpone(&item->request.deadline, seconds[i]);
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
    const pgmb_deadline *deadline = &item->request.deadline;
    pgmb_memory *memory = &item->batch->memory;
    size_t guess = pgmb_entry_load_bytes(&item->entry);
    size_t claim = PGMB_MAX(guess, memory->allowance_bytes / (2 * settings->request.n_threads));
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
    const pgmb_settings *settings = &batch->settings;
    *item = (pgmb_batch_item){.batch = batch, .request = settings->request, .n_cases = 1};
    pgmb_deadline *deadline = &item->request.deadline;
    deadline->cancelled = &batch->cancelled;
    deadline->postponed_seconds = &item->postponed_seconds;
    deadline->allowed_seconds = settings->timeout_seconds;
    if (settings->timeout_seconds > 0)
        deadline->at_seconds = pgmb_now() + settings->timeout_seconds;
    if (!pgmb_inputs_entry(&batch->inputs, position, arena, &item->entry))
        return pgmb_fail_memory(err);

    PGMB_TRY(claim_and_load(item, arena, err));
    PGMB_TRY(apply_options(item, arena, err));
    item->request.n_cases = item->n_cases;
    pgmb_model *model = item->loaded.model;
    PGMB_TRY(pgmb_lower(model, &model->arena, &item->lowered, err));
    return claim_memory(item, err);
}

void pgmb_item_close(pgmb_batch_item *item)
{
    pgmb_model_free(item->loaded.model);
    pgmb_memory_claim(&item->batch->memory, &item->claim_bytes, 0, NULL);
}

/* ---- Cases ---- */

/* Reads a row, or else takes the model's own case, and adds the observations of -e. */
static pgmb_status make_case(const pgmb_batch_item *item, size_t index, const pgmb_csv_row *row,
                             pgmb_arena *arena, pgmb_case *made, pgmb_error *err)
{
    const pgmb_model *model = item->loaded.model;
    pgmb_evidence added = item->added;
    pgmb_evidence own = !row && index < model->n_cases ? model->cases[index] : (pgmb_evidence){0};
    *made = (pgmb_case){.evidence = own};
    pgmb_case_faults faults = item->loaded.case_faults;
    if (faults && faults[index])
        return pgmb_fail(err, PGMB_ERROR, "%s", faults[index]);
    if (!row && added.count == 0)
        return PGMB_OK;

    size_t count = row ? item->binding.n_variables : own.count;
    pgmb_observation *seen = pgmb_arena_alloc(arena, count + added.count, sizeof *seen);
    if (!seen)
        return pgmb_fail_memory(err);
    if (row)
        PGMB_TRY(pgmb_read_row(&item->binding, row, seen, &count, &made->id, err));
    else if (count > 0)
        memcpy(seen, own.observations, count * sizeof *seen);
    if (added.count > 0) {
        memcpy(seen + count, added.observations, added.count * sizeof *seen);
        count += added.count;
        if (pgmb_evidence_tidy(model, seen, &count, err) != PGMB_OK)
            return pgmb_fail_at(err, row ? item->binding.csv->name : item->entry.name,
                                row ? row->line : 0, "with -e, %s", err->message);
    }
    made->evidence = (pgmb_evidence){count > 0 ? seen : NULL, count};
    return PGMB_OK;
}

pgmb_status pgmb_item_cases(const pgmb_batch_item *item, size_t first, size_t count,
                            pgmb_arena *arena, pgmb_case *cases, pgmb_error *err)
{
    const pgmb_csv_row *row = NULL;
    if (item->binding.csv)
        PGMB_TRY(pgmb_csv_rows(item->binding.csv, first, count, arena, &row, err));
    for (size_t i = 0; i < count; i++) {
        if (make_case(item, first + i, row, arena, &cases[i], err) != PGMB_OK) {
            cases[i].evidence = (pgmb_evidence){0};
            cases[i].fault = pgmb_arena_text(arena, err->message, strlen(err->message));
            if (!cases[i].fault)
                return pgmb_fail_memory(err);
        }
        row = row ? pgmb_row_next(row) : NULL;
    }
    return PGMB_OK;
}
