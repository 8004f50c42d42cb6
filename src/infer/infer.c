/* Dispatching a request to its engine and tasks. */
#include "infer/infer.h"

#include "infer/auxiliary.h"
#include "infer/contract/exact.h"
#include "infer/contract/many_cases.h"
#include "infer/core/indexing.h"
#include "infer/engines/exact/tasks.h"
#include "infer/reduce/barren.h"
#include "infer/reduce/soft_evidence.h"
#include "model/likelihoods.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const unsigned MANY_CASE_TASKS =
    PGMB_TASK_PR | PGMB_TASK_MAR | PGMB_TASK_MAP | PGMB_TASK_MAXMAR;

/* Returns the largest of them. */
static double cut_off(const pgmb_model *model, const double *table, size_t count)
{
    double *maxima = (double *)table;
    double best = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        best = fmax(best, maxima[i]);
        maxima[i] = maxima[i] > model->log_cutoff ? maxima[i] : -INFINITY;
    }
    return best;
}

/* What lies at or below the model's cutoff is no maximum. */
static void apply_cutoff(const pgmb_model *model, pgmb_answer *answer)
{
    pgmb_real_rows maxima = answer->max_marginals;
    size_t n_maxima = maxima.values ? maxima.offsets[maxima.n_rows] : 0;
    if (!answer->map_log_value.present && n_maxima + answer->max_joint.count == 0)
        return;
    double best = answer->map_log_value.present ? answer->map_log_value.value : -INFINITY;
    best = fmax(best, cut_off(model, maxima.values, n_maxima));
    best = fmax(best, cut_off(model, answer->max_joint.values, answer->max_joint.count));
    pgmb_reals *top = &answer->top_log_values;
    while (top->count > 0 && top->values[top->count - 1] <= model->log_cutoff)
        answer->top_assignments.n_rows = --top->count;
    if (best > model->log_cutoff)
        return;
    pgmb_real upper = answer->map_log_upper;
    if (answer->status == PGMB_OK || (upper.present && upper.value <= model->log_cutoff)) {
        *answer = (pgmb_answer){
            PGMB_IMPOSSIBLE, .message = "every assignment costs at least the model's upper bound"};
    } else {
        answer->map_log_value.value = -INFINITY;
        answer->message = "no assignment was found that costs less than the model's upper bound";
    }
}

/* In a Bayesian network Z is a probability, whatever rounding or an estimate makes of it. */
static void cap_log_z(pgmb_job *job, const pgmb_model *model, pgmb_likelihoods likelihoods,
                      pgmb_answer *answer)
{
    if ((answer->log_z.value <= 0 && answer->log_z_upper.value <= 0 &&
         answer->mmap_log_upper.value <= 0) ||
        pgmb_has_large_weight(model, likelihoods))
        return;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    if (pgmb_is_bayesian(job, model)) {
        answer->log_z.value = fmin(answer->log_z.value, 0);
        answer->log_z_lower.value = fmin(answer->log_z_lower.value, 0);
        answer->log_z_upper.value = fmin(answer->log_z_upper.value, 0);
        double least = answer->mmap_log_value.present ? answer->mmap_log_value.value : 0;
        answer->mmap_log_upper.value = fmin(answer->mmap_log_upper.value, fmax(least, 0));
    }
    pgmb_job_rewind(job, mark);
}

/* Without evidence that probability is 1, which a sum of rounded terms can miss by a last digit. */
static void settle_certain_log_z(pgmb_job *job, const pgmb_model *model, pgmb_answer *answer)
{
    if (answer->status != PGMB_OK || answer->log_z.value == 0)
        return;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    if (pgmb_is_bayesian(job, model))
        answer->log_z.value = 0;
    pgmb_job_rewind(job, mark);
}

static const char *joined(pgmb_job *job, const char *first, const char *second)
{
    if (!first || !second)
        return first ? first : second;
    size_t size = strlen(first) + sizeof "; " + strlen(second);
    char *both = PGMB_KEPT(job, char, size);
    snprintf(both, size, "%s; %s", first, second);
    return both;
}

static void finish_answer(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                          pgmb_likelihoods likelihoods, pgmb_answer *answer)
{
    if (answer->status == PGMB_IMPOSSIBLE)
        *answer = (pgmb_answer){PGMB_IMPOSSIBLE, .message = PGMB_IMPOSSIBLE_MESSAGE};
    else if (model->has_cutoff)
        apply_cutoff(model, answer);
    cap_log_z(job, model, likelihoods, answer);
    if (evidence.count == 0 && likelihoods.count == 0)
        settle_certain_log_z(job, model, answer);
    if (likelihoods.count > 0)
        pgmb_drop_likelihood_factors(model, answer);
    if (model->n_auxiliary > 0)
        pgmb_drop_auxiliary(model, answer);
    if (job->was_late && answer->status == PGMB_APPROXIMATE)
        answer->message = joined(job, "stopped early by the timeout", answer->message);
    answer->message = joined(job, answer->message, model->remark);
}

/* One call of an engine, on one case or on several. */
typedef struct call {
    pgmb_engine engine;
    pgmb_solve *solve; /* NULL for several cases */
    const pgmb_model *model;
    const pgmb_evidence *cases;
    size_t n_cases;
    pgmb_answer *answers;
    double seconds; /* that it may take */
} call;

static void solve_one_case(pgmb_job *job, const call *c, const pgmb_model *model)
{
    pgmb_answer *answer = c->answers;
    if (model->n_auxiliary > 0)
        pgmb_solve_for_own_variables(job, c->engine, c->solve, model, c->cases[0], answer);
    else
        c->solve(job, model, c->cases[0], answer);
    answer->marginals = pgmb_query_rows(job, answer->marginals);
    answer->max_marginals = pgmb_query_rows(job, answer->max_marginals);
}

static void solve_cases(pgmb_job *job, void *context)
{
    const call *c = context;
    pgmb_job_poll(job);
    pgmb_job_pace(job, INFINITY);
    const pgmb_engine_spec *engine = pgmb_engine_spec_of(c->engine);
    if (!pgmb_engine_answers(c->engine, job->request->tasks))
        pgmb_job_fail(job, PGMB_ERROR, "the engine %s answers only %s", engine->name,
                      engine->task_names);
    const pgmb_likelihoods *likelihoods = job->request->likelihoods;
    pgmb_model whole = *c->model;
    if (c->solve)
        whole = pgmb_with_likelihoods(job, c->model, pgmb_likelihoods_at(likelihoods, 0));
    pgmb_model model =
        engine->wants_no_barren ? pgmb_model_for_tasks(job, &whole, c->cases, 1) : whole;
    if (c->solve)
        solve_one_case(job, c, &model);
    else if (!pgmb_many_cases_answer(job, &model, c->cases, c->n_cases, c->answers))
        pgmb_job_fail(job, PGMB_TOO_LARGE, "these cases share no plan");
    for (size_t i = 0; i < c->n_cases; i++)
        finish_answer(job, c->model, c->cases[i], pgmb_likelihoods_at(likelihoods, i),
                      &c->answers[i]);
}

static pgmb_answer failure(pgmb_workspace *workspace, pgmb_status status, const char *cause)
{
    const char *message = pgmb_arena_text(&workspace->answers, cause, strlen(cause));
    return (pgmb_answer){status, .message = message ? message : "out of memory"};
}

static pgmb_status run_call(pgmb_workspace *workspace, const pgmb_request *request, call c)
{
    pgmb_job job = {.workspace = workspace, .request = request, .started = pgmb_now()};
    pgmb_arena_mark mark = pgmb_arena_tell(&workspace->answers);
    memset(c.answers, 0, c.n_cases * sizeof *c.answers);
    pgmb_status status = pgmb_job_run_for(&job, c.seconds, solve_cases, &c);
    job.effort.engine = c.engine;
    job.effort.solve_seconds =
        (pgmb_now() - job.started - job.effort.plan_seconds) / (double)c.n_cases;
    job.effort.plan_seconds /= (double)c.n_cases;
    if (status != PGMB_OK) {
        pgmb_arena_rewind(&workspace->answers, mark);
        c.answers[0] = failure(workspace, status, job.error.message);
        c.answers[0].limit = job.limit;
    }
    for (size_t i = 0; i < c.n_cases; i++)
        c.answers[i].effort = job.effort;
    return status;
}

static bool has_fallback(const pgmb_request *request)
{
    return request->fallback != PGMB_ENGINE_EXACT &&
           pgmb_engine_answers(request->fallback, request->tasks);
}

/* What the first engine may take of a timeout. It leaves a fallback its usual time, or half. */
static double seconds_before_fallback(const pgmb_model *model, const pgmb_request *request)
{
    const double seconds_per_case = 2;
    const double seconds_per_variable = 2e-5;
    if (!has_fallback(request))
        return INFINITY;
    double usual = (double)PGMB_MAX(request->n_cases, 1) *
                   (seconds_per_case + seconds_per_variable * model->n_variables);
    return pgmb_deadline_seconds_left(&request->deadline) -
           fmin(usual, request->deadline.allowed_seconds / 2);
}

static void infer_case(pgmb_workspace *workspace, const pgmb_model *model,
                       const pgmb_request *request, const pgmb_evidence *evidence,
                       pgmb_answer *answer)
{
    call c = {request->engine, pgmb_engine_spec_of(request->engine)->solve, model, evidence, 1,
              answer,          seconds_before_fallback(model, request)};
    pgmb_status status = run_call(workspace, request, c);
    if ((status != PGMB_TOO_LARGE && status != PGMB_TIMEOUT) || !has_fallback(request))
        return;
    pgmb_effort wasted = answer->effort;
    c.engine = request->fallback;
    c.solve = pgmb_engine_spec_of(c.engine)->solve;
    c.seconds = INFINITY;
    run_call(workspace, request, c);
    answer->effort.plan_seconds += wasted.plan_seconds;
    answer->effort.solve_seconds += wasted.solve_seconds;
}

static void add_cheap_log_z(pgmb_workspace *workspace, const pgmb_model *model,
                            const pgmb_request *request, const pgmb_evidence *evidence,
                            pgmb_answer *answer)
{
    const double cheap_work = 0x1p26; /* a few hundredths of a second */
    if (answer->status != PGMB_OK || answer->log_z.present || answer->effort.work > cheap_work)
        return;
    pgmb_request summing = *request;
    summing.tasks = PGMB_TASK_PR;
    summing.max_work = fmin(cheap_work, request->max_work);
    pgmb_answer sum;
    call c = {
        PGMB_ENGINE_EXACT, pgmb_engine_spec_of(PGMB_ENGINE_EXACT)->solve, model, evidence, 1, &sum,
        INFINITY};
    if (run_call(workspace, &summing, c) == PGMB_OK && sum.status == PGMB_OK)
        answer->log_z = sum.log_z;
}

void pgmb_infer(pgmb_workspace *workspace, const pgmb_model *model, const pgmb_request *request,
                const pgmb_evidence *cases, size_t n_cases, pgmb_answer *answers)
{
    pgmb_arena_reset(&workspace->answers);
    call together = {PGMB_ENGINE_EXACT,
                     NULL,
                     model,
                     cases,
                     n_cases,
                     answers,
                     seconds_before_fallback(model, request)};
    pgmb_request shared = *request;
    shared.tasks |= request->wants_log_z ? PGMB_TASK_PR : 0;
    bool is_done = n_cases > 1 && request->engine == PGMB_ENGINE_EXACT &&
                   !(request->tasks & ~MANY_CASE_TASKS) && request->top == 0 &&
                   !(model->n_noisy_chains > 0 && request->tasks & PGMB_TASK_MAP) &&
                   run_call(workspace, &shared, together) == PGMB_OK;
    pgmb_request own = *request;
    for (size_t i = 0; i < n_cases; i++, own.first_case++) {
        own.likelihoods = request->likelihoods ? request->likelihoods + i : NULL;
        if (request->faults && request->faults[i])
            answers[i] = failure(workspace, PGMB_ERROR, request->faults[i]);
        else if (!is_done)
            infer_case(workspace, model, &own, &cases[i], &answers[i]);
        if (request->wants_log_z)
            add_cheap_log_z(workspace, model, &own, &cases[i], &answers[i]);
    }
}

void pgmb_predict(pgmb_workspace *workspace, const pgmb_model *model, const pgmb_request *request,
                  pgmb_evidence evidence, pgmb_answer *answer)
{
    pgmb_arena_reset(&workspace->answers);
    run_call(workspace, request,
             (call){PGMB_ENGINE_EXACT, pgmb_predict_exact, model, &evidence, 1, answer, INFINITY});
}
