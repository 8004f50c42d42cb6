/* Opening our HDF5 files: their marks, their members' names, and where each column lies. */
#include "formats/hdf5/open.h"

#include "base/compare.h"
#include "base/error.h"
#include "model/limits.h"
#include "model/names.h"
#include "model/suggest.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pgmb_status check_mark(pgmb_bundle *bundle, pgmb_error *err)
{
    const char *name = bundle->file.name;
    const char *mark = pgmb_hdf5_text_attribute(&bundle->file, "format", &bundle->arena);
    bool is_marked = mark && strcmp(mark, PGMB_HDF5_MODELS_MARK) == 0;
    bool has_columns =
        pgmb_hdf5_has(&bundle->file, "cardinalities") && pgmb_hdf5_has(&bundle->file, "arities");
    if (!is_marked && has_columns)
        return pgmb_fail_at(err, name, 0, "the attribute 'format' must be '%s'",
                            PGMB_HDF5_MODELS_MARK);
    if (!mark)
        return pgmb_fail(err, PGMB_NOT_A_MODEL, "%s: this HDF5 file holds no model", name);
    if (!is_marked)
        return pgmb_fail(err, PGMB_NOT_A_MODEL, "%s: this HDF5 file holds %s, and no model", name,
                         pgmb_quote(mark, strlen(mark)).text);
    int64_t version;
    if (!pgmb_hdf5_integer_attribute(&bundle->file, "version", &version))
        return pgmb_fail_at(err, name, 0, "the integer attribute 'version' is missing");
    if (version < 1 || version > PGMB_HDF5_MODELS_VERSION)
        return pgmb_fail_at(err, name, 0,
                            "the file has version %lld, but this program reads 1 to %d",
                            (long long)version, PGMB_HDF5_MODELS_VERSION);
    return PGMB_OK;
}

/* A misspelt optional dataset, if ignored, would give another model. */
static herr_t find_stranger(hid_t group, const char *name, const H5L_info_t *link, void *err)
{
    (void)group, (void)link;
    const char *known[PGMB_MODEL_COLUMNS + 2] = {PGMB_HDF5_MEMBERS, "offsets"};
    for (size_t c = 0; c < PGMB_MODEL_COLUMNS; c++)
        known[c + 2] = pgmb_model_columns[c].name;
    for (size_t i = 0; i < PGMB_COUNT(known); i++)
        if (strcmp(name, known[i]) == 0)
            return 0;
    pgmb_error_format(err, NULL, 0, "%s: a model has no such dataset", name);
    pgmb_error_suggest(err, name, strlen(name), known, PGMB_COUNT(known));
    return 1;
}

static pgmb_status check_contents(const pgmb_bundle *bundle, pgmb_error *err)
{
    herr_t found =
        H5Literate(bundle->file.id, H5_INDEX_NAME, H5_ITER_NATIVE, NULL, find_stranger, err);
    if (found == 0)
        return PGMB_OK;
    return pgmb_fail_at(err, bundle->file.name, 0, "%s",
                        found > 0 ? err->message : "the HDF5 file is damaged");
}

static pgmb_status check_distinct(pgmb_bundle *bundle, pgmb_error *err)
{
    pgmb_arena_mark mark = pgmb_arena_tell(&bundle->arena);
    const char **sorted = (const char **)pgmb_arena_copy(&bundle->arena, (void *)bundle->names,
                                                         bundle->count, sizeof *sorted);
    if (!sorted)
        return pgmb_fail_memory(err);
    qsort((void *)sorted, bundle->count, sizeof *sorted, pgmb_compare_text_pointers);
    for (size_t i = 1; i < bundle->count; i++)
        if (strcmp(sorted[i - 1], sorted[i]) == 0)
            return pgmb_fail_at(err, bundle->file.name, 0, "members: two are named %s",
                                pgmb_quote(sorted[i], strlen(sorted[i])).text);
    pgmb_arena_rewind(&bundle->arena, mark);
    return PGMB_OK;
}

static pgmb_status read_names(pgmb_bundle *bundle, size_t most_bytes, pgmb_error *err)
{
    const char *text;
    size_t size;
    PGMB_TRY(pgmb_hdf5_read_all(&bundle->file, PGMB_HDF5_MEMBERS, PGMB_HDF5_U8, most_bytes,
                                &bundle->arena, (void *)&text, &size, err));
    if (size > 0 && text[size - 1] != '\0')
        return pgmb_fail_at(err, bundle->file.name, 0, "members: each name must end with a NUL");
    bundle->count = 0;
    for (size_t i = 0; i < size; i++)
        bundle->count += text[i] == '\0';
    if (bundle->count > PGMB_MAX_BUNDLE_MEMBERS)
        return pgmb_fail_at(err, bundle->file.name, 0, "members: more than the limit of %zu",
                            PGMB_MAX_BUNDLE_MEMBERS);
    bundle->names = (const char **)pgmb_arena_alloc(&bundle->arena, bundle->count, sizeof(char *));
    if (!bundle->names)
        return pgmb_fail_memory(err);
    for (size_t i = 0; i < bundle->count; i++, text += strlen(text) + 1)
        bundle->names[i] = text;
    return check_distinct(bundle, err);
}

static pgmb_status read_offsets(pgmb_bundle *bundle, pgmb_stored_column *column, pgmb_error *err)
{
    char path[sizeof column->dataset.path + PGMB_HDF5_PATH_SIZE];
    snprintf(path, sizeof path, PGMB_HDF5_OFFSETS, column->dataset.path);
    size_t count;
    PGMB_TRY(pgmb_hdf5_read_all(&bundle->file, path, PGMB_HDF5_U64, bundle->count + 1,
                                &bundle->arena, (void *)&column->offsets, &count, err));
    const uint64_t *offsets = column->offsets;
    bool is_valid = count == bundle->count + 1 && offsets[0] == 0 &&
                    offsets[count - 1] == column->dataset.length;
    for (size_t i = 1; is_valid && i < count; i++)
        is_valid = offsets[i - 1] <= offsets[i];
    if (!is_valid)
        return pgmb_fail_at(err, bundle->file.name, 0,
                            "%s: must hold %zu offsets that rise from 0 to %zu", path,
                            bundle->count + 1, column->dataset.length);
    return PGMB_OK;
}

static pgmb_status open_columns(pgmb_bundle *bundle, const pgmb_source *source, pgmb_error *err)
{
    PGMB_TRY(check_contents(bundle, err));
    bundle->count = 1;
    /* Names are small beside the models, unless the file only claims to have them. */
    const size_t most_compression = 64;
    if (pgmb_hdf5_has(&bundle->file, PGMB_HDF5_MEMBERS))
        PGMB_TRY(read_names(
            bundle, PGMB_MIN(most_compression * source->size, PGMB_MAX_INFLATED_BYTES), err));
    else if (pgmb_hdf5_has(&bundle->file, "offsets"))
        return pgmb_fail_at(err, source->name, 0, "members: is missing");

    for (size_t c = 0; c < PGMB_MODEL_COLUMNS; c++) {
        pgmb_column_layout layout = pgmb_model_columns[c];
        pgmb_stored_column *column = &bundle->columns[c];
        if (c >= PGMB_FIRST_OPTIONAL_COLUMN && !pgmb_hdf5_has(&bundle->file, layout.name))
            continue;
        PGMB_TRY(
            pgmb_hdf5_open_column(&bundle->file, layout.name, layout.type, &column->dataset, err));
        column->address = pgmb_hdf5_address(&column->dataset, source->size);
        if (bundle->names)
            PGMB_TRY(read_offsets(bundle, column, err));
    }
    return PGMB_OK;
}

pgmb_status pgmb_bundle_open_source(pgmb_bundle *bundle, const pgmb_source *source, pgmb_error *err)
{
    bundle->bytes = source->bytes;
    if (source->path && (bundle->descriptor = open(source->path, O_RDONLY | O_CLOEXEC)) < 0)
        return pgmb_fail_at(err, source->name, 0, "cannot read: %s", strerror(errno));
    pgmb_hdf5_lock();
    pgmb_status status = pgmb_hdf5_open(&bundle->file, source, err);
    if (status == PGMB_OK)
        status = check_mark(bundle, err);
    if (status == PGMB_OK)
        status = open_columns(bundle, source, err);
    pgmb_hdf5_unlock();
    return status;
}

void pgmb_bundle_release(pgmb_bundle *bundle)
{
    pgmb_hdf5_lock();
    pgmb_hdf5_close(&bundle->file);
    pgmb_hdf5_unlock();
    if (bundle->descriptor >= 0)
        close(bundle->descriptor);
    pgmb_input_close(&bundle->input);
    pgmb_arena_free(&bundle->arena);
}

/* Opens a bundle, and reads whatever loading its members will ask of HDF5. That a read fails is for
 * its member to report. */
static pgmb_status try_bundle(const pgmb_source *source, void *context, pgmb_error *err)
{
    pgmb_bundle *bundle = context;
    PGMB_TRY(pgmb_bundle_open_source(bundle, source, err));
    if (!bundle->names)
        return PGMB_NOT_A_MODEL;
    void *items = pgmb_arena_alloc(&bundle->arena, PGMB_PIECE_LENGTH, sizeof(double));
    if (!items)
        return pgmb_fail_memory(err);
    pgmb_hdf5_lock();
    for (size_t c = 0; c < PGMB_MODEL_COLUMNS; c++) {
        const pgmb_hdf5_column *dataset = &bundle->columns[c].dataset;
        size_t length = bundle->columns[c].address ? 0 : dataset->length;
        for (size_t done = 0; done < length; done += PGMB_PIECE_LENGTH)
            pgmb_hdf5_read(dataset, done, PGMB_MIN(length - done, PGMB_PIECE_LENGTH), items, err);
    }
    pgmb_hdf5_unlock();
    return PGMB_OK;
}

/* Spares a directory of small files from going through HDF5 twice. */
static bool may_be_bundle(const pgmb_source *source)
{
    const size_t most_searched = 256 << 10;
    return source->size > most_searched ||
           memmem(source->bytes, source->size, PGMB_HDF5_MEMBERS, strlen(PGMB_HDF5_MEMBERS));
}

static pgmb_status open_path(pgmb_bundle *bundle, const char *path, pgmb_error *err)
{
    const char *name = pgmb_arena_text(&bundle->arena, path, strlen(path));
    if (!name)
        return pgmb_fail_memory(err);
    PGMB_TRY(pgmb_input_open(&bundle->input, name, 0, NULL, err));
    if (!may_be_bundle(&bundle->input.source))
        return PGMB_NOT_A_MODEL;
    PGMB_TRY(pgmb_hdf5_try_opening(&bundle->input.source, try_bundle, bundle, err));
    PGMB_TRY(pgmb_bundle_open_source(bundle, &bundle->input.source, err));
    if (bundle->descriptor >= 0)
        pgmb_input_close(&bundle->input);
    return PGMB_OK;
}

pgmb_status pgmb_bundle_open(const char *path, pgmb_bundle **bundle, pgmb_error *err)
{
    *bundle = NULL;
    if (!pgmb_path_is_hdf5(path))
        return PGMB_OK;
    pgmb_bundle *opened = malloc(sizeof *opened);
    if (!opened)
        return pgmb_fail_memory(err);
    *opened = (pgmb_bundle){.descriptor = -1};
    pgmb_status status = open_path(opened, path, err);
    if (status == PGMB_OK && opened->names)
        *bundle = opened;
    else
        pgmb_bundle_close(opened);
    return status == PGMB_NOT_A_MODEL ? PGMB_OK : status;
}

void pgmb_bundle_close(pgmb_bundle *bundle)
{
    if (bundle)
        pgmb_bundle_release(bundle);
    free(bundle);
}

size_t pgmb_bundle_count(const pgmb_bundle *bundle)
{
    return bundle->count;
}

const char *pgmb_bundle_name(const pgmb_bundle *bundle, size_t index)
{
    return bundle->names[index];
}
