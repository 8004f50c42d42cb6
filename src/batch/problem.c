#include "batch/problem.h"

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

static pgmb_status resolve_observations(pgmb_problem *problem, pgmb_arena *arena, pgmb_error *err)
{
    const pgmb_settings *settings = &problem->batch->settings;
    size_t most = 0;
    for (size_t i = 0; i < settings->n_observations; i++)
        most += strlen(settings->observations[i]) + 1;
    pgmb_observation *observations = pgmb_arena_alloc(arena, most, sizeof *observations);
    if (!observations)
        return pgmb_fail_memory(err);
    problem->added.observations = observations;
    for (size_t i = 0; i < settings->n_observations; i++) {
        const char *text = settings->observations[i];
        if (parse_observations(problem->loaded.model, text, observations, &problem->added.count,
                               err) != PGMB_OK)
            return pgmb_fail_at(err, problem->entry.name, 0, "-e %s: %s", text, err->message);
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

static pgmb_status resolve_cases(pgmb_problem *problem, pgmb_arena *arena, pgmb_error *err)
{
    const pgmb_batch *batch = problem->batch;
    const pgmb_settings *settings = &batch->settings;
    pgmb_model *model = problem->loaded.model;
    problem->evidence_file = problem->loaded.evidence_path;
    if (settings->cases_path) {
        problem->evidence_file = settings->cases_path;
        problem->n_cases = batch->cases.n_rows;
        return pgmb_bind(&problem->binding, &batch->cases, model, arena, err);
    }
    if (settings->no_evidence)
        model->n_cases = 0;
    if (settings->evidence_path) {
        problem->evidence_file = settings->evidence_path;
        PGMB_TRY(
            pgmb_read_evidence(&batch->evidence.source, model, &problem->loaded.case_faults, err));
    }
    problem->n_cases = PGMB_MAX(model->n_cases, 1);
    return PGMB_OK;
}

static pgmb_status apply_options(pgmb_problem *problem, pgmb_arena *arena, pgmb_error *err)
{
    const pgmb_settings *settings = &problem->batch->settings;
    pgmb_model *model = problem->loaded.model;
    pgmb_request *request = &problem->request;
    PGMB_TRY(resolve_cases(problem, arena, err));
    PGMB_TRY(resolve_observations(problem, arena, err));
    if (settings->samples_path)
        PGMB_TRY(pgmb_sample_file_apply(&problem->batch->samples, model, err));
    if (request->tasks & PGMB_TASK_GRAD)
        request->samples = model->samples;
    request->query = problem->loaded.query;
    if (settings->query && parse_query(model, settings->query, arena, &request->query, err))
        return pgmb_fail_at(err, problem->entry.name, 0, "--query: %s", err->message);
    return PGMB_OK;
}

/* ---- Memory ---- */

static pgmb_status refuse_size(const pgmb_problem *problem, const char *what, size_t bytes,
                               pgmb_error *err)
{
    pgmb_error_format(err, problem->entry.name, 0,
                      "%s about %zuM, more than the limit of %zuM leaves; raise --memory", what,
                      (bytes >> 20) + 1, problem->batch->settings.memory_bytes >> 20);
    return PGMB_TOO_LARGE;
}

static size_t unit_bytes_of(const pgmb_problem *problem)
{
    size_t n_cases = PGMB_MIN(problem->unit_cases, problem->n_cases);
    return problem->needs.scratch_bytes + n_cases * problem->needs.case_bytes;
}

static pgmb_status claim_memory(pgmb_problem *problem, pgmb_error *err)
{
    pgmb_memory *memory = &problem->batch->memory;
    pgmb_footprint needs = pgmb_footprint_of(problem->loaded.model, &problem->request);
    problem->needs = needs;
    /* Several units should fit in the allowance, for the threads to share the cases. */
    const size_t unit_share = memory->allowance_bytes / 4;
    problem->most_units = 1;
    problem->unit_cases = needs.is_open_ended ? 1 : PGMB_CASE_BLOCK;
    while (problem->unit_cases > 1 && problem->unit_cases * needs.case_bytes > unit_share)
        problem->unit_cases /= 2;

    size_t least = needs.model_bytes + unit_bytes_of(problem);
    problem->request.memory_bytes = pgmb_memory_for_tables(memory, least);
    if (problem->request.memory_bytes == 0)
        return refuse_size(problem, "the model and its answers need", least, err);
    pgmb_memory_claim(memory, &problem->claim_bytes, least, &problem->request.deadline);
    return PGMB_OK;
}

/* In multiply-adds, going by the first case. */
static pgmb_status predict_cost(const pgmb_problem *problem, pgmb_workspace *workspace,
                                pgmb_arena *arena, double *cost, pgmb_error *err)
{
    const double work_per_factor = 64; /* what it costs to visit one, however small */
    const pgmb_model *model = &problem->lowered;
    *cost = work_per_factor * model->n_factors;
    if (problem->request.engine != PGMB_ENGINE_EXACT)
        return PGMB_OK;
    pgmb_case first = {0};
    pgmb_answer answer;
    PGMB_TRY(pgmb_problem_cases(problem, 0, 1, arena, &first, err));
    pgmb_predict(workspace, model, &problem->request, first.evidence, &answer);
    *cost += answer.effort.work;
    return answer.status == PGMB_NO_MEMORY ? pgmb_fail_memory(err) : PGMB_OK;
}

pgmb_status pgmb_problem_divide(pgmb_problem *problem, pgmb_workspace *workspace, pgmb_arena *arena,
                                pgmb_error *err)
{
    const double unit_work = 0x1p28; /* a fraction of a second */
    if (problem->n_cases == 1 || problem->needs.is_open_ended)
        return PGMB_OK;
    double cost = 0;
    PGMB_TRY(predict_cost(problem, workspace, arena, &cost, err));
    while (problem->unit_cases > 1 && (double)problem->unit_cases * cost > unit_work)
        problem->unit_cases /= 2;

    pgmb_memory *memory = &problem->batch->memory;
    size_t unit_bytes = unit_bytes_of(problem);
    size_t least = problem->needs.model_bytes + unit_bytes;
    size_t room = memory->allowance_bytes - PGMB_MIN(least, memory->allowance_bytes);
    size_t n_more = PGMB_MIN((problem->n_cases - 1) / problem->unit_cases, room / unit_bytes);
    n_more = PGMB_MIN(n_more, problem->request.n_threads - 1);
    problem->most_units = 1 + n_more;
    pgmb_memory_claim(memory, &problem->claim_bytes, least + n_more * unit_bytes,
                      &problem->request.deadline);
    return PGMB_OK;
}

pgmb_status pgmb_problem_claim_answers(pgmb_problem *problem, size_t answer_bytes, pgmb_error *err)
{
    pgmb_memory *memory = &problem->batch->memory;
    size_t wanted = problem->needs.model_bytes + unit_bytes_of(problem) +
                    answer_bytes * PGMB_WRITTEN_BYTES_PER_BYTE;
    if (!problem->needs.is_open_ended || wanted <= problem->claim_bytes)
        return PGMB_OK;
    if (pgmb_memory_for_tables(memory, wanted) == 0)
        return refuse_size(problem, "writing the answers needs", wanted, err);
    pgmb_memory_claim(memory, &problem->claim_bytes, wanted, &problem->request.deadline);
    return PGMB_OK;
}

/* ---- Opening ---- */

/* Only the first reading counts against the deadline. */
static pgmb_status load(pgmb_problem *problem, pgmb_load_options options, size_t repeats,
                        pgmb_arena *arena, pgmb_error *err)
{
    const pgmb_deadline only_cancelled = {.cancelled = &problem->batch->cancelled};
    double *seconds = pgmb_arena_alloc(arena, repeats, sizeof *seconds);
    if (!seconds)
        return pgmb_fail_memory(err);
    for (size_t i = 0; i < repeats; i++) {
        pgmb_model_free(problem->loaded.model);
        options.deadline = i == 0 ? &problem->request.deadline : &only_cancelled;
        double started = pgmb_now();
        pgmb_status status = pgmb_entry_load(&problem->entry, &problem->batch->pairing, &options,
                                             &problem->loaded, err);
        problem->read_seconds = seconds[i] = pgmb_now() - started;
        PGMB_TRY(status);
        if (i > 0)
            pgmb_deadline_postpone(&problem->request.deadline, seconds[i]);
    }
    problem->read_seconds = pgmb_median(seconds, repeats);
    return PGMB_OK;
}

/* A sparse or well compressed file needs more than its size suggests. So the reader is held to the
 * guess that was claimed, and a model that passes it is read again, with nothing else running. */
static pgmb_status claim_and_load(pgmb_problem *problem, pgmb_arena *arena, pgmb_error *err)
{
    const size_t claimed_per_read_byte = 3; /* its text, its tables, and arrays that grow */
    const pgmb_settings *settings = &problem->batch->settings;
    const pgmb_deadline *deadline = &problem->request.deadline;
    pgmb_memory *memory = &problem->batch->memory;
    size_t guess = pgmb_entry_load_bytes(&problem->entry);
    size_t claim = PGMB_MAX(guess, memory->allowance_bytes / (2 * settings->request.n_threads));
    pgmb_memory_claim(memory, &problem->claim_bytes, claim, deadline);
    if (guess == 0)
        return load(problem, settings->load, 1, arena, err);

    if (claim <= memory->allowance_bytes) {
        pgmb_load_options held = settings->load;
        held.memory_bytes = claim / claimed_per_read_byte;
        pgmb_status status = load(problem, held, settings->repeats, arena, err);
        if (status != PGMB_TOO_LARGE)
            return status;
        pgmb_memory_claim(memory, &problem->claim_bytes, memory->allowance_bytes + 1, deadline);
    }
    return load(problem, settings->load, settings->repeats, arena, err);
}

pgmb_status pgmb_problem_open(pgmb_problem *problem, pgmb_batch *batch, size_t position,
                              pgmb_arena *arena, pgmb_error *err)
{
    const pgmb_settings *settings = &batch->settings;
    *problem = (pgmb_problem){.batch = batch, .request = settings->request, .n_cases = 1};
    pgmb_deadline *deadline = &problem->request.deadline;
    deadline->cancelled = &batch->cancelled;
    deadline->postponed_seconds = &problem->postponed_seconds;
    deadline->allowed_seconds = settings->timeout_seconds;
    if (settings->timeout_seconds > 0)
        deadline->at_seconds = pgmb_now() + settings->timeout_seconds;
    if (!pgmb_inputs_entry(&batch->inputs, position, arena, &problem->entry))
        return pgmb_fail_memory(err);

    PGMB_TRY(claim_and_load(problem, arena, err));
    PGMB_TRY(apply_options(problem, arena, err));
    problem->request.n_cases = problem->n_cases;
    pgmb_model *model = problem->loaded.model;
    PGMB_TRY(pgmb_lower(model, &model->arena, &problem->lowered, err));
    return claim_memory(problem, err);
}

void pgmb_problem_close(pgmb_problem *problem)
{
    pgmb_model_free(problem->loaded.model);
    pgmb_memory_claim(&problem->batch->memory, &problem->claim_bytes, 0, NULL);
}

/* ---- Cases ---- */

/* Reads a row, or else takes the model's own case, and adds the observations of -e. */
static pgmb_status make_case(const pgmb_problem *problem, size_t index, const pgmb_sheet_row *row,
                             pgmb_arena *arena, pgmb_case *made, pgmb_error *err)
{
    const pgmb_model *model = problem->loaded.model;
    pgmb_evidence added = problem->added;
    pgmb_evidence own = !row && index < model->n_cases ? model->cases[index] : (pgmb_evidence){0};
    *made = (pgmb_case){.evidence = own};
    pgmb_case_faults faults = problem->loaded.case_faults;
    if (faults && faults[index])
        return pgmb_fail(err, PGMB_ERROR, "%s", faults[index]);
    if (!row && added.count == 0)
        return PGMB_OK;

    size_t count = row ? problem->binding.n_variables : own.count;
    pgmb_observation *seen = pgmb_arena_alloc(arena, count + added.count, sizeof *seen);
    if (!seen)
        return pgmb_fail_memory(err);
    if (row)
        PGMB_TRY(pgmb_read_row(&problem->binding, row, seen, &count, &made->id, err));
    else if (count > 0)
        memcpy(seen, own.observations, count * sizeof *seen);
    if (added.count > 0) {
        memcpy(seen + count, added.observations, added.count * sizeof *seen);
        count += added.count;
        if (pgmb_evidence_tidy(model, seen, &count, err) != PGMB_OK)
            return pgmb_fail_at(err, row ? problem->binding.sheet->name : problem->entry.name,
                                row ? row->line : 0, "with -e, %s", err->message);
    }
    made->evidence = (pgmb_evidence){count > 0 ? seen : NULL, count};
    return PGMB_OK;
}

pgmb_status pgmb_problem_cases(const pgmb_problem *problem, size_t first, size_t count,
                               pgmb_arena *arena, pgmb_case *cases, pgmb_error *err)
{
    const pgmb_sheet_row *row = NULL;
    if (problem->binding.sheet)
        PGMB_TRY(pgmb_sheet_rows(problem->binding.sheet, first, count, arena, &row, err));
    for (size_t i = 0; i < count; i++) {
        if (make_case(problem, first + i, row, arena, &cases[i], err) != PGMB_OK) {
            cases[i].evidence = (pgmb_evidence){0};
            cases[i].fault = pgmb_arena_text(arena, err->message, strlen(err->message));
            if (!cases[i].fault)
                return pgmb_fail_memory(err);
        }
        row = row ? pgmb_row_next(row) : NULL;
    }
    return PGMB_OK;
}
