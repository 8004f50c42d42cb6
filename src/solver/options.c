#include "solver/options.h"

#include "base/error.h"
#include "base/option_name.h"

#include <string.h>

enum {
    MOST_THREADS = 4096
};

const char *const pgmb_task_names[] = {"pr",   "mar",     "map",        "maxmar",
                                       "grad", "cliques", "maxcliques", "joint",
                                       "mmap", "sample",  "maxjoint",   NULL};

enum {
    N_TASKS = PGMB_COUNT(pgmb_task_names) - 1
};

const char *pgmb_task_name(pgmb_task task)
{
    for (unsigned bit = 0; bit < N_TASKS; bit++)
        if (task == 1U << bit)
            return pgmb_task_names[bit];
    return NULL;
}

bool pgmb_task_named(const char *name, pgmb_task *task)
{
    for (unsigned bit = 0; bit < N_TASKS; bit++) {
        if (strcmp(name, pgmb_task_names[bit]) == 0) {
            *task = (pgmb_task)(1U << bit);
            return true;
        }
    }
    return false;
}

pgmb_status pgmb_request_within(const pgmb_limits *limits, pgmb_request *request, pgmb_error *err)
{
    if (!(limits->max_work >= 0 && limits->timeout_seconds >= 0))
        return pgmb_fail(err, PGMB_ERROR, "max_work and timeout_seconds must not be negative");
    if (limits->n_threads > MOST_THREADS)
        return pgmb_fail(err, PGMB_ERROR, "n_threads must be at most %d", MOST_THREADS);
    *request = pgmb_default_request();
    if (limits->n_threads)
        request->n_threads = limits->n_threads;
    if (limits->memory_bytes)
        request->memory_bytes = limits->memory_bytes;
    if (limits->max_work > 0)
        request->max_work = limits->max_work;
    return PGMB_OK;
}

static pgmb_status check_pairs(const char *option, const char *const *texts, size_t count,
                               pgmb_error *err)
{
    for (size_t i = 0; i < count; i++)
        if (!strchr(texts[i], '='))
            return pgmb_fail(err, PGMB_ERROR, "%s %s: expected VARIABLE=STATE",
                             pgmb_option_name(option), texts[i]);
    return PGMB_OK;
}

static pgmb_status check_top(const pgmb_solver_options *options, pgmb_error *err)
{
    const char *top = pgmb_option_name("top");
    if (options->top > PGMB_MOST_TOP)
        return pgmb_fail(err, PGMB_ERROR, "%s must be at most %d", top, PGMB_MOST_TOP);
    if (!(options->tasks & PGMB_TASK_MAP))
        return pgmb_fail(err, PGMB_ERROR, "%s is for the task map, which was not asked for", top);
    if (options->engine > PGMB_ENGINE_BRUTE || options->fallback != PGMB_ENGINE_EXACT)
        return pgmb_fail(err, PGMB_ERROR,
                         "%s is exact, so it needs the engine exact or brute, and no fallback",
                         top);
    return PGMB_OK;
}

pgmb_status pgmb_request_of(const pgmb_solver_options *options, pgmb_request *request,
                            pgmb_error *err)
{
    if (options->tasks >= 1U << N_TASKS || !pgmb_engine_spec_of(options->engine) ||
        !pgmb_engine_spec_of(options->fallback))
        return pgmb_fail(err, PGMB_ERROR, "unknown task or engine");
    if (!(options->damping >= 0 && options->damping < 1))
        return pgmb_fail(err, PGMB_ERROR, "%s must be at least 0, and below 1",
                         pgmb_option_name("damping"));
    PGMB_TRY(check_pairs("observations", options->observations, options->n_observations, err));
    PGMB_TRY(check_pairs("interventions", options->interventions, options->n_interventions, err));
    if (options->top > 0)
        PGMB_TRY(check_top(options, err));
    PGMB_TRY(pgmb_request_within(&options->limits, request, err));
    if (options->tasks)
        request->tasks = options->tasks;
    if (options->target)
        request->tasks |= PGMB_TASK_MAR;
    request->damping = options->damping;
    request->engine = options->engine;
    request->fallback = options->fallback;
    request->sample_count = PGMB_MAX(options->n_draws, 1);
    request->top = options->top;
    request->seed = options->seed;
    request->ibound = options->ibound;
    request->max_iterations = options->max_iterations;
    return PGMB_OK;
}

pgmb_deadline pgmb_deadline_within(const pgmb_limits *limits)
{
    if (limits->timeout_seconds > 0)
        return (pgmb_deadline){.at_seconds = pgmb_now() + limits->timeout_seconds,
                               .allowed_seconds = limits->timeout_seconds};
    return (pgmb_deadline){0};
}

pgmb_status pgmb_choose_samples(const pgmb_model *model, const uint32_t *states, size_t count,
                                pgmb_samples *samples, pgmb_error *err)
{
    for (size_t i = 0; states && i < count; i++)
        if (pgmb_sample_check(model, states + i * model->n_variables, err) != PGMB_OK)
            return pgmb_fail(err, PGMB_ERROR, "sample %zu: %s", i, err->message);
    *samples = states ? (pgmb_samples){states, count} : model->samples;
    if (samples->count > 0)
        return PGMB_OK;
    return pgmb_fail(err, PGMB_ERROR,
                     "there are no samples: give %s, put them in MODEL.samples beside the model, "
                     "or list them in the model under `samples`",
                     pgmb_option_name("samples"));
}

pgmb_status pgmb_workspace_open(pgmb_workspace *workspace, size_t memory_bytes, pgmb_error *err)
{
    workspace->budget = pgmb_budget_new(memory_bytes);
    workspace->plans = pgmb_plan_cache_new();
    return workspace->budget && workspace->plans ? PGMB_OK : pgmb_fail_memory(err);
}

void pgmb_workspace_close(pgmb_workspace *workspace)
{
    pgmb_budget *budget = workspace->budget;
    pgmb_plan_cache *plans = workspace->plans;
    pgmb_workspace_free(workspace);
    pgmb_plan_cache_free(plans);
    pgmb_budget_free(budget);
}
