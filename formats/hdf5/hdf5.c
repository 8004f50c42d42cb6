/* Loading models from our HDF5 files.
 *
 * A dataset that is stored just as it lies in memory is read straight from the file, so threads do
 * not queue for the HDF5 library. */
#include "formats/hdf5/open.h"

#include "base/digest.h"
#include "base/error.h"
#include "base/option_name.h"
#include "formats/common/registry.h"
#include "model/limits.h"
#include "model/model.h"

#include <string.h>
#include <unistd.h>

static size_t slice_length(const pgmb_stored_column *column, size_t index)
{
    const uint64_t *offsets = column->offsets;
    return offsets ? offsets[index + 1] - offsets[index] : column->dataset.length;
}

static double slice_bytes(const pgmb_stored_column *column, size_t index)
{
    return (double)slice_length(column, index) * (double)pgmb_hdf5_item_size(column->dataset.type);
}

size_t pgmb_bundle_member_bytes(const pgmb_bundle *bundle, size_t index)
{
    const double most_bytes = 0x1p50; /* far above any memory, and far below overflow */
    double bytes = 0;
    for (size_t c = 0; c < PGMB_MODEL_COLUMNS; c++)
        bytes += slice_bytes(&bundle->columns[c], index);
    return (size_t)PGMB_MIN(bytes, most_bytes);
}

typedef struct member {
    const pgmb_bundle *bundle;
    size_t index;
    const pgmb_load_options *options;
    pgmb_slice slices[PGMB_MODEL_COLUMNS];
    pgmb_arena scratch;
} member;

/* Sets the slices' counts, and refuses a model that would take too much memory. */
static pgmb_status measure(member *in, pgmb_error *err)
{
    double decoded_bytes = 0;
    for (size_t c = 0; c < PGMB_MODEL_COLUMNS; c++) {
        const pgmb_stored_column *column = &in->bundle->columns[c];
        in->slices[c].count = slice_length(column, in->index);
        decoded_bytes += column->address ? 0 : slice_bytes(column, in->index);
    }
    if (decoded_bytes > (double)PGMB_MAX_INFLATED_BYTES)
        return pgmb_fail(err, PGMB_ERROR, "the datasets decode to more than the limit of %zu bytes",
                         PGMB_MAX_INFLATED_BYTES);
    size_t memory_bytes = in->options->memory_bytes;
    size_t bytes = pgmb_bundle_member_bytes(in->bundle, in->index);
    if (memory_bytes && bytes > memory_bytes)
        return pgmb_fail(err, PGMB_TOO_LARGE,
                         "reading it needs %zu bytes, but the limit is %zu; raise %s", bytes,
                         memory_bytes, pgmb_option_name("memory_bytes"));
    return PGMB_OK;
}

static pgmb_status read_items(const pgmb_bundle *bundle, const pgmb_stored_column *column,
                              size_t start, size_t count, void *items, pgmb_error *err)
{
    if (!column->address) {
        pgmb_hdf5_column unnamed = column->dataset;
        unnamed.file_name = NULL;
        pgmb_hdf5_lock();
        pgmb_status status = pgmb_hdf5_read(&unnamed, start, count, items, err);
        pgmb_hdf5_unlock();
        return status;
    }
    size_t item_size = pgmb_hdf5_item_size(column->dataset.type);
    size_t address = column->address + start * item_size, size = count * item_size;
    if (bundle->descriptor < 0)
        memcpy(items, bundle->bytes + address, size);
    else if (pread(bundle->descriptor, items, size, (off_t)address) != (ssize_t)size)
        return pgmb_fail_at(err, column->dataset.path, 0, "cannot be read");
    return PGMB_OK;
}

/* The scopes and tables go straight into the model. */
static pgmb_status allocate_slice(member *in, pgmb_model_column c, pgmb_model *model, void **items,
                                  pgmb_error *err)
{
    size_t count = in->slices[c].count, item_size = pgmb_hdf5_item_size(pgmb_model_columns[c].type);
    if (c == PGMB_COLUMN_TABLES) {
        double *tables;
        PGMB_TRY(pgmb_model_new_table(model, count, &tables, err));
        *items = tables;
        return PGMB_OK;
    }
    pgmb_arena *arena = c == PGMB_COLUMN_SCOPES ? &model->arena : &in->scratch;
    char *bytes = *items = pgmb_arena_alloc(arena, count + 1, item_size);
    if (!bytes)
        return pgmb_fail_memory(err);
    bytes[count * item_size] = '\0';
    return PGMB_OK;
}

static pgmb_status read_slice(member *in, pgmb_model_column c, pgmb_loaded *loaded, pgmb_error *err)
{
    const pgmb_stored_column *column = &in->bundle->columns[c];
    size_t start = column->offsets ? column->offsets[in->index] : 0;
    size_t count = in->slices[c].count, item_size = pgmb_hdf5_item_size(column->dataset.type);
    void *items;
    PGMB_TRY(allocate_slice(in, c, loaded->model, &items, err));
    in->slices[c].items = items;
    for (size_t done = 0; done < count; done += PGMB_PIECE_LENGTH) {
        PGMB_TRY(pgmb_deadline_check(in->options->deadline, err));
        PGMB_TRY(read_items(in->bundle, column, start + done,
                            PGMB_MIN(PGMB_PIECE_LENGTH, count - done),
                            (char *)items + done * item_size, err));
    }
    loaded->hash = pgmb_digest(items, count * item_size, loaded->hash + c);
    return PGMB_OK;
}

/* Fills loaded->model, which is empty. */
static pgmb_status load_member(const pgmb_bundle *bundle, size_t index,
                               const pgmb_load_options *options, pgmb_loaded *loaded,
                               pgmb_error *err)
{
    member in = {.bundle = bundle, .index = index, .options = options};
    pgmb_status status = measure(&in, err);
    if (!(options->sidecars & PGMB_SIDECAR_QUERY))
        in.slices[PGMB_COLUMN_QUERY].count = 0;
    for (pgmb_model_column c = 0; c < PGMB_MODEL_COLUMNS && status == PGMB_OK; c++)
        if (in.slices[c].count > 0)
            status = read_slice(&in, c, loaded, err);
    if (status == PGMB_OK)
        status = pgmb_decode_model(in.slices, loaded->model, &loaded->query, err);
    pgmb_arena_free(&in.scratch);
    if (status != PGMB_OK)
        pgmb_error_format(err, NULL, 0, "%s%s%s: %s", bundle->file.name, bundle->names ? ":" : "",
                          bundle->names ? bundle->names[index] : "", err->message);
    return status;
}

pgmb_status pgmb_bundle_load(const pgmb_bundle *bundle, size_t index,
                             const pgmb_load_options *options, pgmb_loaded *loaded, pgmb_error *err)
{
    *loaded = (pgmb_loaded){.format = &pgmb_format_hdf5};
    pgmb_status status = pgmb_model_new(&loaded->model, err);
    if (status == PGMB_OK)
        status = load_member(bundle, index, options, loaded, err);
    if (status != PGMB_OK) {
        pgmb_model_free(loaded->model);
        *loaded = (pgmb_loaded){0};
    }
    return status;
}

static pgmb_status read_model(const pgmb_source *source, const pgmb_read_options *options,
                              pgmb_model *model, pgmb_error *err)
{
    (void)options;
    pgmb_bundle bundle = {.descriptor = -1};
    pgmb_load_options limits = {.memory_bytes = source->memory_bytes, .deadline = source->deadline};
    pgmb_status status = pgmb_bundle_open_source(&bundle, source, err);
    if (status == PGMB_OK && bundle.count != 1)
        status =
            pgmb_fail_at(err, source->name, 0,
                         "this is a bundle of %zu models, where one model is wanted", bundle.count);
    if (status == PGMB_OK)
        status = load_member(&bundle, 0, &limits, &(pgmb_loaded){.model = model}, err);
    pgmb_bundle_release(&bundle);
    return status;
}

static int probe(const pgmb_source *source)
{
    return pgmb_source_is_hdf5(source) ? PGMB_PROBE_CERTAIN : PGMB_PROBE_NO;
}

const pgmb_format pgmb_format_hdf5 = {
    .name = "hdf5",
    .summary = "pgm-batch's HDF5: a model, or a bundle of them",
    .suffixes = {".h5", ".hdf5"},
    .keeps = PGMB_KEEPS_VALUES | PGMB_KEEPS_LOGS | PGMB_KEEPS_VARIABLE_NAMES |
             PGMB_KEEPS_STATE_NAMES | PGMB_KEEPS_EVIDENCE | PGMB_KEEPS_SAMPLES |
             PGMB_KEEPS_CONDITIONAL | PGMB_KEEPS_SPARSE | PGMB_KEEPS_NOISY_MAX,
    .probe = probe,
    .read = read_model,
    .write = pgmb_write_hdf5_model,
};
