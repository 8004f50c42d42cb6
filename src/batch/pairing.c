#include "batch/pairing.h"

#include "base/digest.h"
#include "base/error.h"
#include "base/option_name.h"
#include "io/path.h"
#include "io/source.h"
#include "model/model.h"
#include "model/name_index.h"

#include <stdlib.h>
#include <string.h>

enum {
    N_NAMES = 3
};

typedef struct pgmb_named_sidecar {
    pgmb_sidecar kind;
    pgmb_span name;      /* "x.uai" for sub/x.uai.evid.gz */
    pgmb_span directory; /* "sub/" */
    const char *path;
    bool is_claimed;    /* by a model in a matching directory */
    size_t n_namesakes; /* models of its name without one that matches */
} sidecar;

/* ---- Lists ---- */

static int compare_spans(pgmb_span a, pgmb_span b)
{
    int order = memcmp(a.text, b.text, PGMB_MIN(a.length, b.length));
    return order != 0 ? order : (a.length > b.length) - (a.length < b.length);
}

static int compare_names(const sidecar *a, const sidecar *b)
{
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : compare_spans(a->name, b->name);
}

static int compare_places(const sidecar *a, const sidecar *b)
{
    int order = compare_names(a, b);
    return order != 0 ? order : compare_spans(a->directory, b->directory);
}

/* A plain file comes before its compressed twin, and so wins. */
static int compare_sidecars(const void *a, const void *b)
{
    int order = compare_places(a, b);
    return order != 0 ? order : strcmp(((const sidecar *)a)->path, ((const sidecar *)b)->path);
}

typedef int comparison(const sidecar *a, const sidecar *b);

/* The first that compares equal, or NULL. */
static sidecar *find(const pgmb_sidecar_list *list, sidecar wanted, comparison *compare)
{
    size_t first = 0;
    for (size_t end = list->count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (compare(&list->items[middle], &wanted) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    bool is_found = first < list->count && compare(&list->items[first], &wanted) == 0;
    return is_found ? &list->items[first] : NULL;
}

/* The one after `item`, if it compares equal; else NULL. */
static sidecar *next_equal(const pgmb_sidecar_list *list, sidecar *item, comparison *compare)
{
    return item + 1 < list->items + list->count && compare(item, item + 1) == 0 ? item + 1 : NULL;
}

static pgmb_span directory_of(const char *path)
{
    return (pgmb_span){path, (size_t)(pgmb_path_base(path) - path)};
}

static pgmb_sidecar kind_of(const char *path)
{
    if (pgmb_path_has_suffix(path, ".evid"))
        return PGMB_SIDECAR_EVIDENCE;
    if (pgmb_path_has_suffix(path, ".samples"))
        return PGMB_SIDECAR_SAMPLES;
    return pgmb_path_has_suffix(path, ".query") ? PGMB_SIDECAR_QUERY : 0;
}

/* Adds the file if it is of one of the kinds. Its directory is counted from path + below. */
static bool add(pgmb_sidecar_list *list, const char *path, size_t below, unsigned kinds)
{
    const char *base = pgmb_path_base(path);
    sidecar added = {kind_of(base),
                     {base, pgmb_path_stem_length(base)},
                     directory_of(path + below),
                     .path = path};
    return !(added.kind & kinds) || pgmb_array_push(list, added);
}

static void sort(pgmb_sidecar_list *list)
{
    if (list->count > 0)
        qsort(list->items, list->count, sizeof *list->items, compare_sidecars);
}

static void drop_claimed(pgmb_sidecar_list *list)
{
    size_t n_kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (!list->items[i].is_claimed)
            list->items[n_kept++] = list->items[i];
    list->count = n_kept;
}

/* ---- A model's sidecars ---- */

/* What one would be called, as beside the model: after "x.uai.gz", else "x.uai", else "x". */
static sidecar wanted_by(const char *model, pgmb_sidecar kind, size_t choice)
{
    const char *base = pgmb_path_base(model);
    size_t length = choice == 0 ? strlen(base) : pgmb_path_plain_length(base);
    if (choice == N_NAMES - 1 && kind == PGMB_SIDECAR_EVIDENCE)
        length = pgmb_path_stem_length(base);
    return (sidecar){kind, {base, length}, .directory = directory_of(model)};
}

static sidecar *find_namesake(const pgmb_sidecar_list *list, const char *model, pgmb_sidecar kind)
{
    sidecar *found = NULL;
    for (size_t choice = 0; choice < N_NAMES && !found; choice++)
        found = find(list, wanted_by(model, kind, choice), compare_names);
    return found;
}

/* The evidence whose subdirectory is the longest ending of the model's directory. */
static sidecar *find_mirrored(const pgmb_sidecar_list *list, const char *model)
{
    for (const char *tail = model;; tail = strchr(tail, '/') + 1) {
        sidecar *found = NULL;
        for (size_t choice = 0; choice < N_NAMES && !found; choice++)
            found = find(list, wanted_by(tail, PGMB_SIDECAR_EVIDENCE, choice), compare_places);
        if (found || !strchr(tail, '/'))
            return found;
    }
}

static void claim(const pgmb_sidecar_list *list, sidecar *first)
{
    for (sidecar *twin = first; twin; twin = next_equal(list, twin, compare_places))
        twin->is_claimed = true;
}

/* ---- Opening ---- */

static bool list_strays(pgmb_sidecar_list *strays, const pgmb_listing *models, unsigned kinds)
{
    for (size_t i = 0; i < models->ignored.count; i++)
        if (!add(strays, models->ignored.items[i], 0, kinds))
            return false;
    for (size_t i = 0; i < models->files.count; i++)
        if (models->files.items[i].is_named && !add(strays, models->files.items[i].path, 0, kinds))
            return false;
    sort(strays);
    for (size_t i = 0; i < models->files.count && strays->count > 0; i++) {
        const pgmb_found *model = &models->files.items[i];
        if (model->is_alone || kind_of(model->path))
            continue;
        for (unsigned kind = 1; kind <= kinds; kind *= 2)
            for (size_t choice = 0; choice < N_NAMES && (kind & kinds); choice++)
                claim(strays, find(strays, wanted_by(model->path, kind, choice), compare_places));
    }
    drop_claimed(strays);
    return true;
}

static pgmb_walk_verdict judge_evidence_name(const char *name)
{
    return kind_of(name) == PGMB_SIDECAR_EVIDENCE ? PGMB_WALK_TAKE : PGMB_WALK_SKIP;
}

static pgmb_status list_evidence(pgmb_pairing *pairing, pgmb_error *err)
{
    PGMB_TRY(pgmb_walk(&pairing->listing, pairing->directory, judge_evidence_name, err));
    for (size_t i = 0; i < pairing->listing.files.count; i++) {
        const pgmb_found *file = &pairing->listing.files.items[i];
        if (file->fault)
            return pgmb_fail_at(err, file->path, 0, "%s", file->fault);
        if (!add(&pairing->evidence, file->path, file->below, PGMB_SIDECAR_EVIDENCE))
            return pgmb_fail_memory(err);
    }
    sort(&pairing->evidence);
    return PGMB_OK;
}

static pgmb_status pair_evidence(pgmb_pairing *pairing, const pgmb_listing *models, pgmb_error *err)
{
    const pgmb_sidecar_list *all = &pairing->evidence;
    bool may_have_pairs = false;
    for (size_t i = 0; i < models->files.count; i++) {
        const char *model = models->files.items[i].path;
        claim(all, find_mirrored(all, model));
        /* A bundle's members have names of their own. */
        may_have_pairs |= find_namesake(all, model, PGMB_SIDECAR_EVIDENCE) ||
                          (all->count > 0 && pgmb_path_is_hdf5(model));
    }
    if (!may_have_pairs)
        return pgmb_fail_at(err, pairing->directory, 0,
                            "no file here is named after a model, as x.uai.evid is after x.uai");
    for (size_t i = 0; i < all->count; i++)
        if (!all->items[i].is_claimed && !pgmb_array_push(&pairing->loose, all->items[i]))
            return pgmb_fail_memory(err);
    for (size_t i = 0; i < models->files.count && pairing->loose.count > 0; i++) {
        const char *model = models->files.items[i].path;
        sidecar *loose = find_namesake(&pairing->loose, model, PGMB_SIDECAR_EVIDENCE);
        if (loose && !find_mirrored(all, model))
            loose->n_namesakes++;
    }
    return PGMB_OK;
}

pgmb_status pgmb_pairing_open(pgmb_pairing *pairing, const pgmb_listing *models, unsigned sidecars,
                              const char *directory, pgmb_error *err)
{
    pairing->directory = directory;
    if (directory) {
        sidecars &= ~(unsigned)PGMB_SIDECAR_EVIDENCE;
        PGMB_TRY(list_evidence(pairing, err));
        PGMB_TRY(pair_evidence(pairing, models, err));
    }
    return list_strays(&pairing->strays, models, sidecars) ? PGMB_OK : pgmb_fail_memory(err);
}

void pgmb_pairing_free(pgmb_pairing *pairing)
{
    free(pairing->strays.items);
    free(pairing->evidence.items);
    free(pairing->loose.items);
    pgmb_listing_free(&pairing->listing);
}

/* ---- Loading ---- */

/* Whatever its subdirectory, a file serves the model if neither shares its name with another. The
 * members of bundles are not counted, so they might. */
static pgmb_status find_evidence(const pgmb_pairing *pairing, const char *model, bool is_member,
                                 const sidecar **found, pgmb_error *err)
{
    *found = find_mirrored(&pairing->evidence, model);
    sidecar *loose = *found ? NULL : find_namesake(&pairing->loose, model, PGMB_SIDECAR_EVIDENCE);
    if (!loose)
        return PGMB_OK;
    if (is_member || loose->n_namesakes > 1 || next_equal(&pairing->loose, loose, compare_names))
        return pgmb_fail_at(
            err, model, 0,
            "%s may be its evidence, but the name alone does not settle it; give %s "
            "the subdirectories that the models have",
            loose->path, pairing->directory);
    *found = loose;
    return PGMB_OK;
}

static pgmb_status read_evidence(const char *path, const pgmb_load_options *options,
                                 pgmb_loaded *loaded, pgmb_error *err)
{
    pgmb_input input;
    PGMB_TRY(pgmb_input_open(&input, path, options->memory_bytes, options->deadline, err));
    loaded->evidence_path = path;
    loaded->hash = pgmb_digest(input.source.bytes, input.source.size, loaded->hash);
    pgmb_case_faults *faults = options->notes_case_faults ? &loaded->case_faults : NULL;
    pgmb_status status = pgmb_read_evidence(&input.source, loaded->model, faults, err);
    pgmb_input_close(&input);
    return status;
}

static pgmb_status refuse_strays(const pgmb_pairing *pairing, const char *model,
                                 const pgmb_loaded *loaded, pgmb_error *err)
{
    const pgmb_sidecar_list *strays = &pairing->strays;
    const sidecar *stray = NULL;
    if (loaded->model->n_cases == 0 && !loaded->evidence_path)
        stray = find_namesake(strays, model, PGMB_SIDECAR_EVIDENCE);
    if (stray)
        return pgmb_fail_at(
            err, model, 0,
            "it has no evidence, but %s has its name; pair them with %s %.*s, or give %s",
            stray->path, pgmb_option_name("evidence_path"),
            (int)PGMB_MAX(stray->directory.length, 1),
            stray->directory.length > 0 ? stray->path : ".", pgmb_option_name("no_evidence"));
    if (loaded->model->samples.count == 0)
        stray = find_namesake(strays, model, PGMB_SIDECAR_SAMPLES);
    if (!stray && !loaded->query.values)
        stray = find_namesake(strays, model, PGMB_SIDECAR_QUERY);
    if (stray)
        return pgmb_fail_at(err, model, 0,
                            "%s has its name, but is read only beside it; move that file there, or "
                            "out of the inputs",
                            stray->path);
    return PGMB_OK;
}

pgmb_status pgmb_pairing_load(const pgmb_pairing *pairing, const char *path,
                              const pgmb_bundle *bundle, size_t member,
                              const pgmb_load_options *options, pgmb_loaded *loaded,
                              pgmb_error *err)
{
    const char *name = bundle ? pgmb_bundle_name(bundle, member) : path;
    const sidecar *evidence = NULL;
    pgmb_error doubt;
    bool is_in_doubt =
        pairing->directory && find_evidence(pairing, name, bundle, &evidence, &doubt);
    pgmb_load_options own = *options;
    if (evidence)
        own.sidecars &= ~(unsigned)PGMB_SIDECAR_EVIDENCE;
    PGMB_TRY(bundle ? pgmb_bundle_load(bundle, member, &own, loaded, err)
                    : pgmb_load(path, &own, loaded, err));

    pgmb_status status = PGMB_OK;
    if (is_in_doubt)
        status = pgmb_fail(err, PGMB_ERROR, "%s", doubt.message);
    else if (evidence)
        status = read_evidence(evidence->path, options, loaded, err);
    if (status == PGMB_OK && pairing->strays.count > 0)
        status = refuse_strays(pairing, name, loaded, err);
    if (status != PGMB_OK) {
        pgmb_model_free(loaded->model);
        *loaded = (pgmb_loaded){0};
    }
    return status;
}
