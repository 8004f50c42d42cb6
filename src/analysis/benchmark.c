#include "analysis/benchmark.h"

#include "analysis/model_key.h"
#include "base/error.h"
#include "io/path.h"

#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef enum alias_kind {
    BY_PATH, /* below the input root */
    BY_WALKED_PATH,
    BY_FILE_NAME
} alias_kind;

/* Models that share an alias, such as a.uai and a.bif, are a chain. */
typedef struct alias {
    alias_kind kind;
    pgmb_model_key key;
    size_t model;
    struct alias *next;
    struct alias *last; /* in the first of the chain */
} alias;

static int compare_aliases(const void *first, const void *second)
{
    const alias *a = first;
    const alias *b = second;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind
                              : pgmb_model_key_compare(a->key, b->key);
}

static bool add_alias(pgmb_benchmark *benchmark, alias_kind kind, const char *name, size_t model)
{
    alias fresh = {.kind = kind, .key = pgmb_model_key_of(name), .model = model};
    fresh.key.text = pgmb_arena_text(&benchmark->arena, name, fresh.key.length);
    alias *added = pgmb_arena_copy(&benchmark->arena, &fresh, 1, sizeof fresh);
    alias **first =
        fresh.key.text && added ? tsearch(added, &benchmark->aliases, compare_aliases) : NULL;
    if (!first)
        return false;
    if (*first != added)
        (*first)->last->next = added;
    (*first)->last = added;
    return true;
}

/* The first model of that name that the run has not had yet; SIZE_MAX if there is none. */
static size_t find_model(const pgmb_benchmark *benchmark, const pgmb_benchmark_run *run,
                         alias_kind kind, const char *name)
{
    alias wanted = {.kind = kind, .key = pgmb_model_key_of(name)};
    alias **first = tfind(&wanted, &benchmark->aliases, compare_aliases);
    if (!first || (kind == BY_FILE_NAME && (*first)->next))
        return SIZE_MAX;
    for (const alias *next = *first; next; next = next->next) {
        if (!pgmb_trial_of(run, next->model)->was_run)
            return next->model;
    }
    return SIZE_MAX;
}

bool pgmb_benchmark_has_model(const pgmb_benchmark *benchmark, const char *name)
{
    const pgmb_benchmark_run without_trials = {0};
    return find_model(benchmark, &without_trials, BY_PATH, name) != SIZE_MAX ||
           find_model(benchmark, &without_trials, BY_FILE_NAME, name) != SIZE_MAX;
}

/* A model's family is its directory below the root, or else its name up to the first digit. */
static const char *family_of(const char *name, pgmb_arena *arena)
{
    size_t length = (size_t)(pgmb_path_base(name) - name);
    if (length == 0)
        length = PGMB_MIN(strcspn(name, "0123456789"), pgmb_model_key_of(name).length);
    while (length > 0 && strchr("/_-. ", name[length - 1]))
        length--;
    return length > 0 ? pgmb_arena_text(arena, name, length) : "(numbered)";
}

static bool add_model(pgmb_benchmark *benchmark, const char *name, const char *walked)
{
    size_t index = benchmark->models.count;
    pgmb_benchmark_model model = {.name = pgmb_arena_text(&benchmark->arena, name, strlen(name)),
                                  .family = family_of(name, &benchmark->arena)};
    return model.name && model.family && pgmb_array_push(&benchmark->models, model) &&
           add_alias(benchmark, BY_PATH, name, index) &&
           (!walked || (add_alias(benchmark, BY_WALKED_PATH, walked, index) &&
                        add_alias(benchmark, BY_FILE_NAME, pgmb_path_base(name), index)));
}

pgmb_status pgmb_benchmark_add_trial(pgmb_benchmark *benchmark, pgmb_benchmark_run *run,
                                     const char *name, const char *walked, size_t *model,
                                     pgmb_error *err)
{
    *model = find_model(benchmark, run, BY_PATH, name);
    if (*model == SIZE_MAX && !walked)
        *model = find_model(benchmark, run, BY_WALKED_PATH, name);
    if (*model == SIZE_MAX && !walked)
        *model = find_model(benchmark, run, BY_FILE_NAME, pgmb_path_base(name));
    if (*model == SIZE_MAX) {
        *model = benchmark->models.count;
        if (!add_model(benchmark, name, walked))
            return pgmb_fail_memory(err);
    }
    while (run->trials.count <= *model) {
        if (!pgmb_array_push(&run->trials, (pgmb_trial){0}))
            return pgmb_fail_memory(err);
    }
    run->trials.items[*model].was_run = true;
    return PGMB_OK;
}

const pgmb_trial *pgmb_trial_of(const pgmb_benchmark_run *run, size_t model)
{
    static const pgmb_trial not_run;
    return model < run->trials.count ? &run->trials.items[model] : &not_run;
}

bool pgmb_is_in_time(const pgmb_benchmark *benchmark, double seconds)
{
    const double grace_seconds = 1.1; /* `bench` may take a whole second to stop a solver */
    return seconds <= benchmark->timeout_seconds.value + grace_seconds;
}

bool pgmb_is_answered(const pgmb_benchmark *benchmark, const pgmb_trial *trial)
{
    if (trial->status == PGMB_APPROXIMATE)
        return pgmb_is_in_time(benchmark, trial->seconds);
    return pgmb_is_proven(benchmark, trial);
}

bool pgmb_is_proven(const pgmb_benchmark *benchmark, const pgmb_trial *trial)
{
    return trial->was_run && (trial->status == PGMB_OK || trial->status == PGMB_IMPOSSIBLE) &&
           trial->seconds <= benchmark->timeout_seconds.value;
}

double pgmb_penalised_seconds(const pgmb_benchmark *benchmark, const pgmb_trial *trial)
{
    return pgmb_is_proven(benchmark, trial) ? trial->seconds : 2 * benchmark->timeout_seconds.value;
}

static bool is_table(const char *path)
{
    return pgmb_path_has_suffix(path, ".csv") || pgmb_path_has_suffix(path, ".tsv");
}

static double longest_seconds(const pgmb_benchmark *benchmark)
{
    double longest = 0;
    for (size_t r = 0; r < benchmark->runs.count; r++) {
        for (size_t model = 0; model < benchmark->models.count; model++)
            longest = fmax(longest, pgmb_trial_of(&benchmark->runs.items[r], model)->seconds);
    }
    return longest;
}

/* Runs that would have one label go by their paths instead. */
static void tell_labels_apart(pgmb_benchmark *benchmark)
{
    pgmb_benchmark_run *runs = benchmark->runs.items;
    for (size_t r = 0; r < benchmark->runs.count; r++) {
        const char *label = runs[r].label;
        for (size_t later = r + 1; later < benchmark->runs.count; later++) {
            if (strcmp(runs[later].label, label) == 0) {
                runs[r].label = runs[r].path;
                runs[later].label = runs[later].path;
            }
        }
    }
}

pgmb_status pgmb_benchmark_read(pgmb_benchmark *benchmark, char *const *paths, size_t count,
                                pgmb_comparison *comparison, pgmb_error *err)
{
    for (size_t r = 0; r < count; r++) {
        const char *base = pgmb_path_base(paths[r]);
        pgmb_benchmark_run run = {
            .path = paths[r],
            .label = pgmb_arena_text(&benchmark->arena, base, pgmb_path_stem_length(base))};
        if (!run.label || !pgmb_array_push(&benchmark->runs, run))
            return pgmb_fail_memory(err);
    }
    /* Results go first, since they know every name that a table may use for a model. */
    for (size_t r = 0; r < count; r++) {
        if (!is_table(paths[r]))
            PGMB_TRY(
                pgmb_benchmark_read_results(benchmark, &benchmark->runs.items[r], comparison, err));
    }
    for (size_t r = 0; r < count; r++) {
        if (is_table(paths[r]))
            PGMB_TRY(pgmb_benchmark_read_times(benchmark, &benchmark->runs.items[r], err));
    }
    if (benchmark->models.count == 0)
        return pgmb_fail(err, PGMB_ERROR, "nothing to report: there are no records");
    if (!benchmark->timeout_seconds.present)
        benchmark->timeout_seconds.value = longest_seconds(benchmark);
    tell_labels_apart(benchmark);
    pgmb_benchmark_rank(benchmark);
    return PGMB_OK;
}

static void leave_in_arena(void *node)
{
    (void)node;
}

void pgmb_benchmark_free(pgmb_benchmark *benchmark)
{
    for (size_t r = 0; r < benchmark->runs.count; r++)
        free(benchmark->runs.items[r].trials.items);
    tdestroy(benchmark->aliases, leave_in_arena);
    free(benchmark->runs.items);
    free(benchmark->models.items);
    pgmb_arena_free(&benchmark->arena);
}
