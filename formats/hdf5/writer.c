/* Writing our HDF5 files. Datasets are contiguous, which makes them quick to read but needs their
 * lengths in advance; so a bundle's columns gather in scratch files first. */
#include "formats/common/bundle.h"

#include "base/array.h"
#include "base/compare.h"
#include "base/error.h"
#include "base/float_mode.h"
#include "formats/hdf5/layout.h"
#include "io/path.h"
#include "io/sink.h"
#include "model/limits.h"

#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    COPY_BYTES = 1 << 20
};

struct pgmb_bundle_writer {
    pgmb_sink output;
    pgmb_sink columns[PGMB_MODEL_COLUMNS];
    pgmb_sink offsets[PGMB_MODEL_COLUMNS];
    pgmb_sink names;
    void *taken_names; /* by pgmb_bundle_write: a tree for tsearch */
    size_t count;
};

static size_t length_of(const pgmb_sink *items, pgmb_hdf5_type type)
{
    return (items->flushed_size + items->size) / pgmb_hdf5_item_size(type);
}

static pgmb_status copy_flushed(const pgmb_sink *items, pgmb_hdf5_column *column, char *buffer,
                                pgmb_error *err)
{
    size_t item_size = pgmb_hdf5_item_size(column->type);
    for (size_t done = 0; done < items->flushed_size; done += COPY_BYTES) {
        size_t size = PGMB_MIN(items->flushed_size - done, COPY_BYTES);
        if (pread(items->file.descriptor, buffer, size, (off_t)done) != (ssize_t)size)
            return pgmb_fail_at(err, column->file_name, 0, "cannot read back a scratch file");
        PGMB_TRY(pgmb_hdf5_write(column, done / item_size, size / item_size, buffer, err));
    }
    return PGMB_OK;
}

static pgmb_status store_column(const pgmb_hdf5 *file, const char *path, pgmb_hdf5_type type,
                                const pgmb_sink *items, pgmb_error *err)
{
    PGMB_TRY(pgmb_sink_check(items, err));
    pgmb_hdf5_column column;
    PGMB_TRY(pgmb_hdf5_create_column(file, path, type, length_of(items, type), 0, &column, err));
    if (items->flushed_size > 0) {
        char *buffer = malloc(COPY_BYTES);
        if (!buffer)
            return pgmb_fail_memory(err);
        pgmb_status status = copy_flushed(items, &column, buffer, err);
        free(buffer);
        PGMB_TRY(status);
    }
    size_t item_size = pgmb_hdf5_item_size(type);
    return pgmb_hdf5_write(&column, items->flushed_size / item_size, items->size / item_size,
                           items->bytes, err);
}

static int version_needed(const pgmb_bundle_writer *writer)
{
    for (size_t c = PGMB_FIRST_COLUMN_OF_VERSION_2; c < PGMB_MODEL_COLUMNS; c++)
        if (length_of(&writer->columns[c], pgmb_model_columns[c].type) > 0)
            return 2;
    return 1;
}

static pgmb_status store_columns(const pgmb_hdf5 *file, const pgmb_bundle_writer *writer,
                                 bool is_bundle, pgmb_error *err)
{
    PGMB_TRY(pgmb_hdf5_set_label(file, "format", PGMB_HDF5_MODELS_MARK, err));
    PGMB_TRY(pgmb_hdf5_set_integer_attribute(file, "version", version_needed(writer), err));
    if (is_bundle)
        PGMB_TRY(store_column(file, PGMB_HDF5_MEMBERS, PGMB_HDF5_U8, &writer->names, err));
    for (size_t c = 0; c < PGMB_MODEL_COLUMNS; c++) {
        pgmb_column_layout layout = pgmb_model_columns[c];
        PGMB_TRY(pgmb_sink_check(&writer->columns[c], err));
        if (c >= PGMB_FIRST_OPTIONAL_COLUMN && length_of(&writer->columns[c], layout.type) == 0)
            continue;
        PGMB_TRY(store_column(file, layout.name, layout.type, &writer->columns[c], err));
        char path[PGMB_HDF5_PATH_SIZE];
        snprintf(path, sizeof path, PGMB_HDF5_OFFSETS, layout.name);
        if (is_bundle)
            PGMB_TRY(store_column(file, path, PGMB_HDF5_U64, &writer->offsets[c], err));
    }
    return PGMB_OK;
}

static pgmb_status store(const pgmb_bundle_writer *writer, bool is_bundle, pgmb_sink *output,
                         pgmb_error *err)
{
    /* HDF5 seeks, so what goes to a stream or is compressed is made in memory. So is a file in a
     * program that may use HDF5 too: see pgmb_hdf5_claim. */
    bool is_in_memory = output->compression != PGMB_PLAIN || !pgmb_hdf5_is_claimed();
    const char *path = is_in_memory ? NULL : output->file.temporary_path;
    pgmb_hdf5 file;
    pgmb_hdf5_lock();
    pgmb_status status = pgmb_hdf5_create(&file, path, output->file.name, err);
    if (status == PGMB_OK)
        status = store_columns(&file, writer, is_bundle, err);
    if (status == PGMB_OK && !path)
        status = pgmb_hdf5_to_sink(&file, output, err);
    if (status == PGMB_ERROR && !output->failure)
        output->failure = errno ? errno : EIO;
    if (!pgmb_hdf5_close(&file) && !output->failure)
        output->failure = errno ? errno : EIO;
    pgmb_hdf5_unlock();
    return status;
}

static void free_sinks(pgmb_bundle_writer *writer)
{
    for (size_t c = 0; c < PGMB_MODEL_COLUMNS; c++) {
        pgmb_sink_free(&writer->columns[c]);
        pgmb_sink_free(&writer->offsets[c]);
    }
    pgmb_sink_free(&writer->names);
    tdestroy(writer->taken_names, free);
    pgmb_sink_free(&writer->output);
}

pgmb_status pgmb_write_hdf5_model(const pgmb_model *model, const pgmb_write_options *options,
                                  pgmb_sink *sink, pgmb_error *err)
{
    (void)options;
    pgmb_bundle_writer writer = {0};
    pgmb_status status;
    if (pgmb_encode_model(model, (pgmb_indices){0}, writer.columns))
        status = store(&writer, false, sink, err);
    else
        status = pgmb_fail_memory(err);
    free_sinks(&writer);
    return status;
}

static void add_offsets(pgmb_bundle_writer *writer)
{
    for (size_t c = 0; c < PGMB_MODEL_COLUMNS; c++) {
        uint64_t offset = length_of(&writer->columns[c], pgmb_model_columns[c].type);
        pgmb_sink_write(&writer->offsets[c], &offset, sizeof offset);
    }
}

/* A scratch file lies beside the output, where there must be room, and has no name to leave. */
static pgmb_status open_scratch(pgmb_sink *scratch, const char *path, pgmb_error *err)
{
    PGMB_TRY(pgmb_sink_open(scratch, path, PGMB_PLAIN, err));
    unlink(scratch->file.temporary_path);
    return PGMB_OK;
}

static pgmb_status open_files(pgmb_bundle_writer *writer, const char *path, pgmb_error *err)
{
    PGMB_TRY(pgmb_sink_open(&writer->output, path, pgmb_path_compression(path), err));
    for (size_t c = 0; c < PGMB_MODEL_COLUMNS && writer->output.file.temporary_path; c++) {
        PGMB_TRY(open_scratch(&writer->columns[c], path, err));
        PGMB_TRY(open_scratch(&writer->offsets[c], path, err));
    }
    add_offsets(writer);
    return PGMB_OK;
}

pgmb_status pgmb_bundle_writer_new(const char *path, pgmb_bundle_writer **writer, pgmb_error *err)
{
    *writer = calloc(1, sizeof **writer);
    if (!*writer)
        return pgmb_fail_memory(err);
    pgmb_status status = open_files(*writer, path, err);
    if (status != PGMB_OK) {
        pgmb_bundle_writer_free(*writer);
        *writer = NULL;
    }
    return status;
}

pgmb_status pgmb_bundle_add(pgmb_bundle_writer *writer, const char *name, const pgmb_model *model,
                            pgmb_indices query, pgmb_error *err)
{
    if (writer->count++ == PGMB_MAX_BUNDLE_MEMBERS)
        return pgmb_fail_at(err, writer->output.file.name, 0, "more models than the limit of %zu",
                            PGMB_MAX_BUNDLE_MEMBERS);
    if (!pgmb_encode_model(model, query, writer->columns))
        return pgmb_fail_memory(err);
    pgmb_sink_write(&writer->names, name, strlen(name) + 1);
    add_offsets(writer);
    for (size_t c = 0; c < PGMB_MODEL_COLUMNS; c++)
        PGMB_TRY(pgmb_sink_check(&writer->columns[c], err));
    return PGMB_OK;
}

pgmb_status pgmb_bundle_write(pgmb_bundle_writer *writer, const char *name, const pgmb_model *model,
                              pgmb_error *err)
{
    PGMB_USE_OWN_FLOAT_MODE();
    if (!*name || tfind(name, &writer->taken_names, pgmb_compare_texts))
        return pgmb_fail_at(err, writer->output.file.name, 0,
                            "each model needs a name of its own, which '%s' is not", name);
    char *copy = strdup(name);
    if (!copy || !tsearch(copy, &writer->taken_names, pgmb_compare_texts)) {
        free(copy);
        return pgmb_fail_memory(err);
    }
    return pgmb_bundle_add(writer, name, model, (pgmb_indices){0}, err);
}

pgmb_status pgmb_bundle_commit(pgmb_bundle_writer *writer, pgmb_error *err)
{
    PGMB_TRY(store(writer, true, &writer->output, err));
    return pgmb_sink_commit(&writer->output, err);
}

void pgmb_bundle_writer_free(pgmb_bundle_writer *writer)
{
    if (writer)
        free_sinks(writer);
    free(writer);
}
