#include "batch/inputs.h"

#include "base/error.h"
#include "base/hash.h"
#include "formats/common/registry.h"
#include "io/path.h"
#include "io/source.h"
#include "results/reader.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    /* The text, a parser's tree of it, and 8 bytes for a number that may take 2 in the text. */
    BYTES_PER_TEXT_BYTE = 12,
    USUAL_COMPRESSION_RATIO = 8,
    BYTES_PER_BUNDLE_BYTE = 3
};

pgmb_walk_verdict pgmb_judge_model_name(const char *name)
{
    if (pgmb_path_is_sidecar(name))
        return PGMB_WALK_IGNORE;
    const pgmb_format *format = pgmb_format_of_path(name);
    /* macOS leaves a file of attributes named "._a.uai" beside each one that it archives. */
    bool is_attributes = strncmp(name, "._", 2) == 0;
    return format && format->read && !is_attributes ? PGMB_WALK_TAKE : PGMB_WALK_SKIP;
}

/* Counts the models, opening each bundle and dropping each file of results. */
static pgmb_status open_bundles(pgmb_inputs *inputs, pgmb_error *err)
{
    pgmb_listing *listing = &inputs->listing;
    size_t n_kept = 0;
    for (size_t i = 0; i < listing->files.count; i++) {
        pgmb_found file = listing->files.items[i];
        pgmb_listed_bundle listed = {.file = n_kept, .position = inputs->count};
        bool may_be_hdf5 = file.is_named || pgmb_path_has_suffix(file.path, ".h5") ||
                           pgmb_format_of_path(file.path) == &pgmb_format_hdf5;
        /* Shards may write into the directory that they read, and must all list the same models. */
        if (may_be_hdf5 && !file.is_named && pgmb_path_is_hdf5_results(file.path)) {
            pgmb_skipped_add(&listing->skipped, file.path);
            continue;
        }
        if (may_be_hdf5 && pgmb_bundle_open(file.path, &listed.bundle, err) == PGMB_NO_MEMORY)
            return PGMB_NO_MEMORY;
        if (listed.bundle && !pgmb_array_push(&inputs->bundles, listed)) {
            pgmb_bundle_close(listed.bundle);
            return pgmb_fail_memory(err);
        }
        inputs->count += listed.bundle ? pgmb_bundle_count(listed.bundle) : 1;
        listing->files.items[n_kept++] = file;
    }
    listing->files.count = n_kept;
    return PGMB_OK;
}

pgmb_status pgmb_inputs_find(pgmb_inputs *inputs, char *const *roots, size_t n_roots,
                             pgmb_error *err)
{
    for (size_t i = 0; i < n_roots; i++)
        PGMB_TRY(pgmb_walk(&inputs->listing, roots[i], pgmb_judge_model_name, err));
    return open_bundles(inputs, err);
}

void pgmb_inputs_free(pgmb_inputs *inputs)
{
    for (size_t i = 0; i < inputs->bundles.count; i++)
        pgmb_bundle_close(inputs->bundles.items[i].bundle);
    free(inputs->bundles.items);
    pgmb_listing_free(&inputs->listing);
}

uint64_t pgmb_inputs_hash(const pgmb_inputs *inputs)
{
    uint64_t hash = inputs->count;
    for (size_t i = 0; i < inputs->listing.files.count; i++) {
        const pgmb_found *file = &inputs->listing.files.items[i];
        pgmb_hash_text(&hash, file->path + file->below);
    }
    for (size_t i = 0; i < inputs->bundles.count; i++) {
        const pgmb_bundle *bundle = inputs->bundles.items[i].bundle;
        for (size_t member = 0; member < pgmb_bundle_count(bundle); member++)
            pgmb_hash_text(&hash, pgmb_bundle_name(bundle, member));
    }
    return hash;
}

/* The last bundle that starts at the position or before it, or NULL. */
static const pgmb_listed_bundle *bundle_before(const pgmb_inputs *inputs, size_t position)
{
    size_t low = 0;
    for (size_t high = inputs->bundles.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (inputs->bundles.items[middle].position <= position)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? &inputs->bundles.items[low - 1] : NULL;
}

/* Below a directory, a bundle stands for a subdirectory named like it. */
static bool name_member(pgmb_entry *entry, pgmb_arena *arena)
{
    const char *member = pgmb_bundle_name(entry->bundle, entry->member);
    size_t size = strlen(entry->name) + strlen(member) + sizeof ":";
    char *name = pgmb_arena_alloc(arena, 2, size);
    if (!name)
        return false;
    char *path = name + size;
    snprintf(name, size, "%s:%s", entry->name, member);
    snprintf(path, size, "%.*s/%s", (int)pgmb_path_stem_length(entry->path), entry->path, member);
    entry->name = name;
    entry->path = entry->file->is_named ? member : path;
    return true;
}

bool pgmb_inputs_entry(const pgmb_inputs *inputs, size_t position, pgmb_arena *arena,
                       pgmb_entry *entry)
{
    *entry = (pgmb_entry){0};
    size_t index = position;
    const pgmb_listed_bundle *listed = bundle_before(inputs, position);
    if (listed) {
        size_t n_members = pgmb_bundle_count(listed->bundle);
        entry->member = position - listed->position;
        entry->bundle = entry->member < n_members ? listed->bundle : NULL;
        index = listed->file + (entry->bundle ? 0 : 1 + entry->member - n_members);
    }
    entry->file = &inputs->listing.files.items[index];
    entry->name = entry->file->path;
    entry->path = entry->file->path + entry->file->below;
    return !entry->bundle || name_member(entry, arena);
}

size_t pgmb_entry_load_bytes(const pgmb_entry *entry)
{
    if (entry->bundle)
        return (pgmb_bundle_member_bytes(entry->bundle, entry->member) + 1) * BYTES_PER_BUNDLE_BYTE;
    const char *path = entry->file->path;
    size_t size;
    if (!pgmb_input_is_file(path, &size))
        return 0;
    if (pgmb_path_compression(path) != PGMB_PLAIN)
        size *= USUAL_COMPRESSION_RATIO;
    return size * BYTES_PER_TEXT_BYTE;
}

pgmb_status pgmb_entry_load(const pgmb_entry *entry, const pgmb_pairing *pairing,
                            const pgmb_load_options *options, pgmb_loaded *loaded, pgmb_error *err)
{
    const pgmb_found *file = entry->file;
    *loaded = (pgmb_loaded){0};
    if (file->fault)
        return pgmb_fail_at(err, file->path, 0, "%s", file->fault);
    /* Looking for sidecars that are not there costs a small model as much as reading it. */
    pgmb_load_options own = *options;
    if (file->is_alone && !entry->bundle)
        own.sidecars = 0;
    pgmb_status status =
        pgmb_pairing_load(pairing, file->path, entry->bundle, entry->member, &own, loaded, err);
    return status == PGMB_NOT_A_MODEL && file->is_named ? PGMB_ERROR : status;
}
