/* `pgm-batch convert` of a directory or a bundle. A model that fails does not stop the others. */
#include "cli/convert.h"

#include "batch/guard.h"
#include "batch/inputs.h"
#include "cli/cli.h"
#include "formats/common/bundle.h"
#include "formats/common/registry.h"
#include "io/path.h"
#include "io/source.h"
#include "model/model.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MOST_NOTES = 5, /* that are shown; a tree of one kind of model repeats the same one */
    /* A turn at the bundle for every small model would cost more than loading it. */
    BLOCK_MODELS = 256,
    BLOCK_BYTES = 4 << 20
};

typedef struct item {
    const char *path;
    const pgmb_bundle *bundle; /* at that path, or NULL */
    size_t member;
    const char *origin;      /* for messages: the path, or "bundle.h5:name" */
    const char *name;        /* below the input: "sub/a.uai" */
    const char *destination; /* "out/sub/a.yaml"; in a bundle, the name */
    const char *refusal;     /* why a model here may not be written, or NULL */
} item;

typedef struct identity {
    dev_t device;
    ino_t inode;
} identity;

typedef struct batch {
    const cli_conversion *job;
    pgmb_listing listing;
    PGMB_ARRAY(item) items;
    PGMB_ARRAY(pgmb_bundle *) bundles;
    PGMB_ARRAY(identity) inputs; /* sorted */
    pgmb_bundle_writer *writer;  /* NULL for a tree */
    size_t largest_bytes;        /* of an input file, or of a bundle's average member */
    atomic_bool writer_failed;
    atomic_size_t n_converted, n_failed, n_notes;
    pgmb_error err;
} batch;

/* Formatted text that lives as long as the batch; NULL if memory runs out. */
static PGMB_PRINTF(2, 3) const char *keep(batch *all, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return NULL;
    const char *kept = pgmb_arena_text(&all->listing.arena, text, (size_t)length);
    free(text);
    return kept;
}

/* ---- Listing the models ---- */

/* A bundle within a directory becomes a subdirectory. */
static pgmb_status add_members(batch *all, pgmb_found file, pgmb_bundle *bundle)
{
    if (!pgmb_array_push(&all->bundles, bundle)) {
        pgmb_bundle_close(bundle);
        return pgmb_fail_memory(&all->err);
    }
    const char *below = file.path + file.below;
    for (size_t i = 0; i < pgmb_bundle_count(bundle); i++) {
        const char *name = pgmb_bundle_name(bundle, i);
        item member = {file.path, bundle, i, keep(all, "%s:%s", file.path, name), .name = name};
        if (!file.is_named)
            member.name = keep(all, "%.*s/%s", (int)pgmb_path_stem_length(below), below, name);
        if (!member.origin || !member.name || !pgmb_array_push(&all->items, member))
            return pgmb_fail_memory(&all->err);
    }
    return PGMB_OK;
}

static pgmb_status add_file(batch *all, pgmb_found file)
{
    if (file.fault) {
        cli_message("%s: %s", file.path, file.fault);
        all->n_failed++;
        return PGMB_OK;
    }
    size_t size = 0;
    pgmb_input_is_file(file.path, &size);
    struct stat status;
    if (stat(file.path, &status) == 0 &&
        !pgmb_array_push(&all->inputs, (identity){status.st_dev, status.st_ino}))
        return pgmb_fail_memory(&all->err);

    /* A bundle that does not open is loaded as a model, which reports the damage. */
    pgmb_bundle *bundle = NULL;
    if (file.is_named || pgmb_format_of_path(file.path) == &pgmb_format_hdf5)
        pgmb_bundle_open(file.path, &bundle, &all->err);
    size_t n_models = bundle ? PGMB_MAX(pgmb_bundle_count(bundle), 1) : 1;
    all->largest_bytes = PGMB_MAX(all->largest_bytes, size / n_models);
    if (bundle)
        return add_members(all, file, bundle);
    item model = {.path = file.path, .origin = file.path, .name = file.path + file.below};
    return pgmb_array_push(&all->items, model) ? PGMB_OK : pgmb_fail_memory(&all->err);
}

static int compare_identities(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(identity));
}

static bool is_input(const batch *all, const char *path)
{
    struct stat status;
    return all->inputs.count > 0 && stat(path, &status) == 0 &&
           bsearch(&(identity){status.st_dev, status.st_ino}, all->inputs.items, all->inputs.count,
                   sizeof(identity), compare_identities);
}

static pgmb_status list_models(batch *all)
{
    PGMB_TRY(pgmb_walk(&all->listing, all->job->input, pgmb_judge_model_name, &all->err));
    for (size_t i = 0; i < all->listing.files.count; i++)
        PGMB_TRY(add_file(all, all->listing.files.items[i]));
    if (all->inputs.count > 0)
        qsort(all->inputs.items, all->inputs.count, sizeof(identity), compare_identities);
    return PGMB_OK;
}

static pgmb_status load(const batch *all, const item *model, pgmb_loaded *loaded, pgmb_error *err)
{
    const pgmb_load_options *options = &all->job->load;
    PGMB_TRY(model->bundle ? pgmb_bundle_load(model->bundle, model->member, options, loaded, err)
                           : pgmb_load(model->path, options, loaded, err));
    if (all->job->no_evidence)
        loaded->model->n_cases = 0;
    return PGMB_OK;
}

/* ---- Where each goes ---- */

/* Whether every part of the path is an ordinary name: not empty, "." or "..". */
static bool stays_below(const char *name)
{
    for (;; name++) {
        size_t length = strcspn(name, "/");
        if (length <= 2 && strspn(name, ".") == length)
            return false;
        name += length;
        if (!*name)
            return true;
    }
}

static pgmb_status place_in_tree(batch *all, item *model)
{
    const cli_conversion *job = all->job;
    const char *name = model->name;
    size_t length = pgmb_format_of_path(name) ? pgmb_path_stem_length(name) : strlen(name);
    model->destination =
        keep(all, "%s%s%.*s%s%s", job->output, *pgmb_path_base(job->output) ? "/" : "", (int)length,
             name, job->save.format->suffixes[0], pgmb_codecs[job->save.compression].suffix);
    if (!model->destination)
        return pgmb_fail_memory(&all->err);
    if (!stays_below(name))
        model->refusal = "its name is not a path below the output directory";
    else if (is_input(all, model->destination))
        model->refusal = "its output would replace an input";
    return PGMB_OK;
}

static int compare_destinations(const void *left, const void *right)
{
    const item *a = *(item *const *)left, *b = *(item *const *)right;
    int order = strcmp(a->destination, b->destination);
    return order ? order : (a > b) - (a < b);
}

/* notes.json, if it is no model, is no rival to notes.uai. */
static bool is_model(const batch *all, const item *candidate)
{
    pgmb_error ignored;
    pgmb_loaded loaded;
    pgmb_status status = load(all, candidate, &loaded, &ignored);
    pgmb_model_free(loaded.model);
    return status != PGMB_NOT_A_MODEL;
}

static pgmb_status refuse_pair(batch *all, item *a, item *b)
{
    a->refusal = keep(all, "%s would be written as %s too", b->origin, b->destination);
    b->refusal = keep(all, "%s would be written as %s too", a->origin, a->destination);
    return a->refusal && b->refusal ? PGMB_OK : pgmb_fail_memory(&all->err);
}

static pgmb_status refuse_rivals(batch *all)
{
    size_t count = all->items.count;
    item **sorted = (item **)pgmb_arena_alloc(&all->listing.arena, count, sizeof *sorted);
    if (!sorted)
        return pgmb_fail_memory(&all->err);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &all->items.items[i];
    qsort((void *)sorted, count, sizeof *sorted, compare_destinations);

    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && strcmp(sorted[first]->destination, sorted[end]->destination) == 0)
            end++;
        item *rival = NULL;
        for (size_t i = first; end - first > 1 && i < end; i++) {
            if (!is_model(all, sorted[i]))
                continue;
            if (rival)
                PGMB_TRY(refuse_pair(all, rival, sorted[i]));
            rival = sorted[i];
        }
    }
    return PGMB_OK;
}

static pgmb_status plan(batch *all, bool to_bundle)
{
    const char *output = all->job->output;
    PGMB_TRY(list_models(all));
    for (size_t i = 0; i < all->items.count; i++) {
        item *model = &all->items.items[i];
        model->destination = model->name;
        if (!to_bundle)
            PGMB_TRY(place_in_tree(all, model));
    }
    PGMB_TRY(refuse_rivals(all));
    if (!to_bundle)
        return PGMB_OK;
    if (is_input(all, output))
        return pgmb_fail_at(&all->err, output, 0, "this is an input; it is never overwritten");
    if (all->job->save.compression && all->job->save.compression != pgmb_path_compression(output))
        return pgmb_fail_at(&all->err, output, 0,
                            "a bundle is compressed by its name, as in .h5.gz");
    return pgmb_bundle_writer_new(output, &all->writer, &all->err);
}

/* ---- Converting ---- */

static bool is_stopped(const batch *all)
{
    return all->writer_failed || pgmb_deadline_passed(all->job->load.deadline);
}

static pgmb_status fetch(const batch *all, const item *model, pgmb_loaded *loaded, pgmb_error *err)
{
    *loaded = (pgmb_loaded){0};
    if (is_stopped(all))
        return PGMB_TIMEOUT;
    PGMB_TRY(load(all, model, loaded, err));
    if (model->refusal)
        return pgmb_fail_at(err, model->origin, 0, "not converted: %s", model->refusal);
    return PGMB_OK;
}

static void tally(batch *all, const item *model, pgmb_status status, const pgmb_error *err)
{
    bool is_skipped = status == PGMB_NOT_A_MODEL && strcmp(model->path, all->job->input) != 0;
    bool has_failed = status != PGMB_OK && status != PGMB_TIMEOUT && !is_skipped;
    if (is_skipped) {
#pragma omp critical(cli_convert_skipped)
        pgmb_skipped_add(&all->listing.skipped, model->path);
    }
    if (has_failed)
        cli_message("%s", err->message);
    all->n_failed += has_failed;
    all->n_converted += status == PGMB_OK;
    cli_progress_advance(1, has_failed);
}

static void show_notes(batch *all, const item *model, const pgmb_loaded *loaded, const char *note)
{
    pgmb_error line;
    if (cli_describe_conversion(all->job, model->origin, loaded->model, note, &line) &&
        all->n_notes++ < MOST_NOTES)
        cli_message("%s", line.message);
}

static pgmb_status save_in_tree(batch *all, const item *model, const pgmb_loaded *loaded,
                                pgmb_error *err)
{
    pgmb_error note;
    PGMB_TRY(pgmb_check_not_results(model->destination, err));
    PGMB_TRY(pgmb_path_make_parents(model->destination, err));
    PGMB_TRY(cli_convert_model(all->job, model->origin, loaded, model->destination, &note, err));
    show_notes(all, model, loaded, note.message);
    return PGMB_OK;
}

static void fill_tree(batch *all)
{
#pragma omp parallel for schedule(dynamic) num_threads((int)all->job->n_threads)
    for (size_t i = 0; i < all->items.count; i++) {
        const item *model = &all->items.items[i];
        pgmb_error err;
        pgmb_loaded loaded;
        pgmb_status status = fetch(all, model, &loaded, &err);
        if (status == PGMB_OK)
            status = save_in_tree(all, model, &loaded, &err);
        pgmb_model_free(loaded.model);
        tally(all, model, status, &err);
    }
}

/* Threads load a block each, and take turns to add it. */
static void add_block(batch *all, const item *models, size_t count)
{
    pgmb_loaded loaded[BLOCK_MODELS];
    for (size_t i = 0; i < count; i++) {
        pgmb_error err;
        pgmb_status status = fetch(all, &models[i], &loaded[i], &err);
        if (status == PGMB_OK)
            show_notes(all, &models[i], &loaded[i], "");
        tally(all, &models[i], status, &err);
    }
#pragma omp ordered
#pragma omp critical(cli_convert_bundle)
    for (size_t i = 0; i < count && !all->writer_failed; i++)
        if (loaded[i].model && !models[i].refusal)
            all->writer_failed = pgmb_bundle_add(all->writer, models[i].name, loaded[i].model,
                                                 loaded[i].query, &all->err) != PGMB_OK;
    for (size_t i = 0; i < count; i++)
        pgmb_model_free(loaded[i].model);
}

static void fill_bundle(batch *all)
{
    size_t count = all->items.count;
    size_t length = PGMB_MAX(PGMB_MIN(BLOCK_BYTES / (all->largest_bytes + 1), BLOCK_MODELS), 1);
#pragma omp parallel for ordered schedule(dynamic) num_threads((int)all->job->n_threads)
    for (size_t first = 0; first < count; first += length)
        add_block(all, all->items.items + first, PGMB_MIN(length, count - first));
}

static pgmb_status convert_all(batch *all, bool to_bundle)
{
    PGMB_TRY(plan(all, to_bundle));
    if (!all->job->is_quiet)
        cli_progress_start(all->items.count, "models");
    if (to_bundle)
        fill_bundle(all);
    else
        fill_tree(all);
    cli_progress_finish();
    if (all->n_notes > MOST_NOTES)
        cli_message("there are notes like these on %zu more models", all->n_notes - MOST_NOTES);
    if (all->writer_failed)
        return PGMB_ERROR;
    if (is_stopped(all))
        return pgmb_fail(&all->err, PGMB_TIMEOUT, "interrupted");
    if (all->n_converted + all->n_failed == 0)
        return pgmb_fail_at(&all->err, all->job->input, 0, "found no model");
    if (to_bundle && all->n_converted > 0)
        return pgmb_bundle_commit(all->writer, &all->err);
    return PGMB_OK;
}

static void summarize(const batch *all)
{
    char failed[64] = "", skipped[PGMB_MESSAGE_SIZE] = "";
    if (all->n_failed)
        snprintf(failed, sizeof failed, "; %zu failed", atomic_load(&all->n_failed));
    if (all->listing.skipped.total)
        pgmb_skipped_describe(&all->listing.skipped, skipped, sizeof skipped);
    cli_message("converted %zu model%s%s%s%s", atomic_load(&all->n_converted),
                all->n_converted == 1 ? "" : "s", failed, *skipped ? "; " : "", skipped);
}

int cli_convert_many(const cli_conversion *job, bool to_bundle)
{
    batch all = {.job = job};
    pgmb_status status = convert_all(&all, to_bundle);
    if (status != PGMB_OK)
        cli_fail(&all.err);
    else if (!job->is_quiet)
        summarize(&all);

    pgmb_bundle_writer_free(all.writer);
    for (size_t i = 0; i < all.bundles.count; i++)
        pgmb_bundle_close(all.bundles.items[i]);
    free((void *)all.bundles.items);
    free(all.items.items);
    free(all.inputs.items);
    pgmb_listing_free(&all.listing);
    return status == PGMB_OK && all.n_failed == 0 ? CLI_SUCCESS : CLI_FAILURE;
}
