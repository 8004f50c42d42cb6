#include "analysis/model_finder.h"

#include "base/error.h"
#include "infer/reduce/lowering.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Records name a bundle's member "bundle.h5:name". NULL if the path is not of that form. */
static const char *member_name(const char *path)
{
    struct stat info;
    if (stat(path, &info) == 0)
        return NULL;
    for (const char *colon = strchr(path, ':'); colon; colon = strchr(colon + 1, ':')) {
        char *file = strndup(path, (size_t)(colon - path));
        bool is_file = file && stat(file, &info) == 0 && S_ISREG(info.st_mode);
        free(file);
        if (is_file)
            return colon + 1;
    }
    return NULL;
}

static pgmb_status open_bundle(pgmb_model_finder *finder, const char *path, size_t length,
                               pgmb_error *err)
{
    if (finder->bundle && strlen(finder->bundle_path) == length &&
        memcmp(finder->bundle_path, path, length) == 0)
        return PGMB_OK;
    pgmb_bundle_close(finder->bundle);
    finder->bundle = NULL;
    free(finder->bundle_path);
    finder->bundle_path = strndup(path, length);
    if (!finder->bundle_path)
        return pgmb_fail_memory(err);
    PGMB_TRY(pgmb_bundle_open(finder->bundle_path, &finder->bundle, err));
    return finder->bundle ? PGMB_OK : pgmb_fail_at(err, finder->bundle_path, 0, "not a bundle");
}

/* Records come in the bundle's order, so the search starts after the last member found. */
static pgmb_status load_member(pgmb_model_finder *finder, const char *name, pgmb_error *err)
{
    size_t count = pgmb_bundle_count(finder->bundle);
    for (size_t tried = 0; tried < count; tried++) {
        size_t index = finder->next_member++ % count;
        if (strcmp(pgmb_bundle_name(finder->bundle, index), name) == 0)
            return pgmb_bundle_load(finder->bundle, index, &finder->load, &finder->loaded, err);
    }
    return pgmb_fail_at(err, finder->bundle_path, 0, "holds no model called %s", name);
}

static pgmb_status load_model(pgmb_model_finder *finder, const pgmb_record *record, pgmb_error *err)
{
    struct stat info;
    const char *root = finder->models_root;
    bool is_bundle = root && stat(root, &info) == 0 && !S_ISDIR(info.st_mode);
    char *path;
    if ((root ? asprintf(&path, "%s%c%s", root, is_bundle ? ':' : '/', pgmb_record_path(record))
              : asprintf(&path, "%s", record->model)) < 0)
        return pgmb_fail_memory(err);
    bool is_loaded = finder->loaded.model && strcmp(finder->loaded_path, path) == 0;
    free(finder->loaded_path);
    finder->loaded_path = path;
    if (is_loaded)
        return PGMB_OK;

    pgmb_model_free(finder->loaded.model);
    finder->loaded.model = NULL;
    if (strcmp(path, "-") == 0)
        return pgmb_fail(err, PGMB_ERROR, "the model came from standard input");
    const char *member = member_name(path);
    if (member) {
        PGMB_TRY(open_bundle(finder, path, (size_t)(member - 1 - path), err));
        PGMB_TRY(load_member(finder, member, err));
    } else {
        PGMB_TRY(pgmb_load(path, &finder->load, &finder->loaded, err));
    }
    pgmb_model *model = finder->loaded.model;
    pgmb_request sums = pgmb_default_request();
    pgmb_status status = pgmb_lower(model, &sums, &model->arena, &finder->lowered, err);
    if (status != PGMB_OK) {
        pgmb_model_free(model);
        finder->loaded.model = NULL;
    }
    return status;
}

typedef struct fixing {
    const pgmb_model *model;
    uint32_t *states; /* of each variable, or PGMB_NONE */
    pgmb_observation *observations;
    size_t count;
    bool has_conflict;
} fixing;

static pgmb_status fix(fixing *fixed, uint32_t variable, uint32_t state, pgmb_error *err)
{
    if (variable >= fixed->model->n_variables || state >= fixed->model->cardinalities[variable])
        return pgmb_fail(err, PGMB_ERROR, "the model has no variable %u with a state %u", variable,
                         state);
    if (fixed->states[variable] == PGMB_NONE) {
        fixed->states[variable] = state;
        fixed->observations[fixed->count++] = (pgmb_observation){variable, state};
    }
    fixed->has_conflict |= fixed->states[variable] != state;
    return PGMB_OK;
}

static pgmb_status sum_the_rest(pgmb_model_finder *finder, const fixing *fixed, double *log_value,
                                pgmb_error *err)
{
    pgmb_workspace *workspace = &finder->workspace;
    pgmb_request request = pgmb_default_request();
    request.tasks = PGMB_TASK_PR;
    if (!workspace->budget)
        workspace->budget = pgmb_budget_new(request.memory_bytes);
    if (!workspace->plans)
        workspace->plans = pgmb_plan_cache_new();
    if (!workspace->budget || !workspace->plans)
        return pgmb_fail_memory(err);

    pgmb_answer answer = {.status = PGMB_IMPOSSIBLE};
    pgmb_evidence evidence = {fixed->observations, fixed->count};
    if (!fixed->has_conflict)
        pgmb_infer(workspace, &finder->lowered, &request, &evidence, 1, &answer);
    if (!pgmb_status_is_answer(answer.status))
        return pgmb_fail(err, answer.status, "%s", answer.message);
    *log_value = answer.status == PGMB_IMPOSSIBLE ? -INFINITY : answer.log_z.value;
    return PGMB_OK;
}

static pgmb_status fix_all(fixing *fixed, pgmb_evidence evidence, pgmb_indices variables,
                           pgmb_indices states, pgmb_error *err)
{
    for (uint32_t variable = 0; variable < fixed->model->n_variables; variable++)
        fixed->states[variable] = PGMB_NONE;
    for (size_t i = 0; i < evidence.count; i++)
        PGMB_TRY(
            fix(fixed, evidence.observations[i].variable, evidence.observations[i].state, err));
    for (size_t i = 0; i < states.count; i++) {
        uint32_t variable = i < variables.count ? variables.values[i] : (uint32_t)i;
        PGMB_TRY(fix(fixed, variable, states.values[i], err));
    }
    return PGMB_OK;
}

pgmb_status pgmb_model_finder_value(pgmb_model_finder *finder, const pgmb_record *record,
                                    pgmb_indices variables, pgmb_indices states, double *log_value,
                                    pgmb_error *err)
{
    pgmb_status status = load_model(finder, record, err);
    const pgmb_model *model = finder->loaded.model;
    if (!model)
        return pgmb_fail(err, status, "%s (--models says where the models are)", err->message);
    size_t room = (size_t)model->n_variables + 1;
    fixing fixed = {.model = model,
                    .states = calloc(room, sizeof *fixed.states),
                    .observations = calloc(room, sizeof *fixed.observations)};
    if (fixed.states && fixed.observations)
        status = fix_all(&fixed, record->evidence, variables, states, err);
    else
        status = pgmb_fail_memory(err);
    if (status == PGMB_OK)
        status = sum_the_rest(finder, &fixed, log_value, err);
    free(fixed.states);
    free(fixed.observations);
    return status;
}

void pgmb_model_finder_free(pgmb_model_finder *finder)
{
    pgmb_budget *budget = finder->workspace.budget;
    pgmb_plan_cache *plans = finder->workspace.plans;
    pgmb_workspace_free(&finder->workspace);
    if (plans)
        pgmb_plan_cache_free(plans);
    if (budget)
        pgmb_budget_free(budget);
    pgmb_model_free(finder->loaded.model);
    pgmb_bundle_close(finder->bundle);
    free(finder->loaded_path);
    free(finder->bundle_path);
}
