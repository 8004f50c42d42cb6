#include "analysis/model_finder.h"

#include "analysis/model_key.h"
#include "analysis/scoring.h"
#include "formats/common/registry.h"
#include "io/path.h"
#include "io/source.h"
#include "io/walk.h"
#include "solver/options.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Records name a bundle's member "bundle.h5:name". NULL if the path is not of that form. */
static const char *member_name(const char *path)
{
    if (pgmb_input_exists(path))
        return NULL;
    for (const char *colon = strchr(path, ':'); colon; colon = strchr(colon + 1, ':')) {
        char *file = strndup(path, (size_t)(colon - path));
        bool is_file = file && pgmb_input_is_file(file, NULL);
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

static void unload(pgmb_model_finder *finder)
{
    pgmb_solver_close(&finder->summing);
    pgmb_model_free(finder->loaded.model);
    finder->loaded.model = NULL;
}

static pgmb_status load_path(pgmb_model_finder *finder, const char *path, pgmb_error *err)
{
    if (strcmp(path, "-") == 0)
        return pgmb_fail(err, PGMB_ERROR, "the model came from standard input");
    const char *member = member_name(path);
    if (member) {
        PGMB_TRY(open_bundle(finder, path, (size_t)(member - 1 - path), err));
        PGMB_TRY(load_member(finder, member, err));
    } else {
        PGMB_TRY(pgmb_load(path, &finder->load, &finder->loaded, err));
    }
    pgmb_solver_options options = {.tasks = PGMB_TASK_PR};
    return pgmb_solver_open(&finder->summing, NULL, finder->loaded.model, &options, err);
}

/* Takes the path, which is from malloc. */
static pgmb_status load_once(pgmb_model_finder *finder, char *path, pgmb_error *err)
{
    bool is_loaded = finder->loaded.model && strcmp(finder->loaded_path, path) == 0;
    free(finder->loaded_path);
    finder->loaded_path = path;
    if (is_loaded)
        return PGMB_OK;
    unload(finder);
    pgmb_status status = load_path(finder, path, err);
    if (status == PGMB_OK)
        return PGMB_OK;
    unload(finder);
    return pgmb_fail(err, status, "%s (--models says where the models are)", err->message);
}

static pgmb_status load_model(pgmb_model_finder *finder, const pgmb_record *record, pgmb_error *err)
{
    if (record == &finder->described)
        return PGMB_OK;
    const char *root = finder->models_root;
    char separator = root && pgmb_input_exists(root) && !pgmb_can_walk(root) ? ':' : '/';
    char *path;
    if ((root ? asprintf(&path, "%s%c%s", root, separator, pgmb_record_path(record))
              : asprintf(&path, "%s", record->model)) < 0)
        return pgmb_fail_memory(err);
    return load_once(finder, path, err);
}

pgmb_status pgmb_model_finder_value(pgmb_model_finder *finder, const pgmb_record *record,
                                    pgmb_indices variables, pgmb_indices states, double *log_value,
                                    pgmb_error *err)
{
    if (record->likelihoods.n_rows + record->interventions.count > 0)
        return pgmb_fail(err, PGMB_ERROR, "the reference has likelihoods or interventions");
    PGMB_TRY(load_model(finder, record, err));
    if (!finder->workspace.budget)
        PGMB_TRY(pgmb_workspace_open(&finder->workspace, pgmb_default_memory_bytes(), err));
    pgmb_scored scored = {{.evidence = record->evidence}, variables, .states = states};
    return pgmb_score(&finder->summing, &finder->workspace, &scored, log_value, err);
}

/* ---- Models that only answer files name ---- */

static bool exists_in_any_compression(char *path)
{
    size_t length = strlen(path);
    for (pgmb_compression kind = PGMB_PLAIN; kind < PGMB_N_COMPRESSIONS; kind++) {
        snprintf(path + length, PATH_MAX - length, "%s", pgmb_codecs[kind].suffix);
        if (pgmb_input_exists(path))
            return true;
    }
    return false;
}

/* Below the first `length` bytes of `root`: by the name itself, or else with another suffix. */
static bool find_below(const char *root, size_t length, const char *name, char path[PATH_MAX])
{
    pgmb_model_key key = pgmb_model_key_of(name);
    snprintf(path, PATH_MAX, "%.*s/%s", (int)length, root, name);
    if (pgmb_format_of_path(name) && exists_in_any_compression(path))
        return true;
    const pgmb_format *format;
    for (size_t f = 0; (format = pgmb_format_at(f)); f++) {
        for (size_t i = 0; format->read && i < PGMB_MOST_SUFFIXES && format->suffixes[i]; i++) {
            snprintf(path, PATH_MAX, "%.*s/%.*s%s", (int)length, root, (int)key.length, key.text,
                     format->suffixes[i]);
            if (exists_in_any_compression(path))
                return true;
        }
    }
    return false;
}

static bool find_beside(const char *answers, const char *name, char path[PATH_MAX])
{
    if (pgmb_can_walk(answers))
        return find_below(answers, strlen(answers), name, path);
    size_t length = (size_t)(pgmb_path_base(answers) - answers);
    return length > 0 ? find_below(answers, length, name, path) : find_below(".", 1, name, path);
}

static bool find_model(const pgmb_model_finder *finder, const char *name, char path[PATH_MAX])
{
    const char *root = finder->models_root;
    if (!root)
        return find_beside(finder->answer_paths[0], name, path) ||
               find_beside(finder->answer_paths[1], name, path);
    if (pgmb_can_walk(root))
        return find_below(root, strlen(root), name, path);
    snprintf(path, PATH_MAX, "%s:%s", root, name);
    return true;
}

pgmb_status pgmb_model_finder_describe(pgmb_model_finder *finder, const char *name,
                                       uint64_t case_index, const pgmb_record **record,
                                       pgmb_error *err)
{
    char found[PATH_MAX];
    if (!find_model(finder, name, found))
        return pgmb_fail(err, PGMB_ERROR,
                         "found no model for %s (--models says where the models are)", name);
    char *path = strdup(found);
    if (!path)
        return pgmb_fail_memory(err);
    finder->load.sidecars = PGMB_SIDECAR_EVIDENCE | PGMB_SIDECAR_QUERY;
    PGMB_TRY(load_once(finder, path, err));
    const pgmb_model *model = finder->loaded.model;
    finder->described = (pgmb_record){.query = finder->loaded.query};
    if (case_index < model->n_cases && pgmb_model_case_likelihoods(model, case_index).count > 0)
        return pgmb_fail_at(err, path, 0,
                            "its case has likelihoods, which answer files are not scored under");
    if (case_index < model->n_cases)
        finder->described.evidence = model->cases[case_index];
    *record = &finder->described;
    return PGMB_OK;
}

void pgmb_model_finder_free(pgmb_model_finder *finder)
{
    if (finder->workspace.budget)
        pgmb_workspace_close(&finder->workspace);
    unload(finder);
    pgmb_bundle_close(finder->bundle);
    free(finder->loaded_path);
    free(finder->bundle_path);
}
