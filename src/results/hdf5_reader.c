/* Each dataset is seen through a window that moves along it, so HDF5 is called rarely. */
#include "results/hdf5_layout.h"

#include "base/array.h"
#include "base/error.h"
#include "io/source.h"
#include "results/decoder.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    WINDOW_ITEMS = 1 << 11,
    BEST_DEFLATE_RATIO = 1032
};

typedef struct window {
    pgmb_hdf5_column column; /* its id is 0 if the file lacks the field */
    size_t item_size;
    size_t reach; /* how far before a wanted item a later one may lie */
    size_t start;
    size_t end;
    PGMB_ARRAY(char) bytes;
} window;

typedef struct hdf5_reader {
    const char *path;
    pgmb_input input;
    pgmb_hdf5 file;
    size_t n_records;
    size_t next_record;
    window windows[PGMB_N_FIELDS][PGMB_N_PARTS];
    window text_values;
    window text_offsets;
} hdf5_reader;

static pgmb_status fail_damaged(const window *in, pgmb_error *err)
{
    return pgmb_fail_at(err, in->column.file_name, 0, "%s: damaged: it does not fit the rest",
                        in->column.path);
}

/* Lends items from `start` up to `end`, until the window's next use; `items` is a `const T **`. */
static pgmb_status view(window *in, size_t start, size_t end, void *items, pgmb_error *err)
{
    if (start > end || end > in->column.length)
        return fail_damaged(in, err);
    if (start < in->start || end > in->end || !in->bytes.items) {
        size_t first = start - PGMB_MIN(start, in->reach);
        size_t last = PGMB_MIN(in->column.length, end + PGMB_MAX(in->reach, WINDOW_ITEMS));
        in->start = in->end = 0;
        if (!pgmb_array_reserve(&in->bytes, (last - first + 1) * in->item_size))
            return pgmb_fail_memory(err);
        pgmb_hdf5_lock();
        pgmb_status status = pgmb_hdf5_read(&in->column, first, last - first, in->bytes.items, err);
        pgmb_hdf5_unlock();
        PGMB_TRY(status);
        in->start = first;
        in->end = last;
    }
    *(const void **)items = in->bytes.items + (start - in->start) * in->item_size;
    return PGMB_OK;
}

static pgmb_status take_text(hdf5_reader *reader, size_t index, pgmb_arena *arena,
                             const char **text, pgmb_error *err)
{
    const uint64_t *span;
    const char *bytes;
    PGMB_TRY(view(&reader->text_offsets, index, index + 2, &span, err));
    PGMB_TRY(view(&reader->text_values, span[0], span[1], &bytes, err));
    *text = pgmb_arena_text(arena, bytes, span[1] - span[0]);
    return *text ? PGMB_OK : pgmb_fail_memory(err);
}

static pgmb_status take_single(hdf5_reader *reader, size_t f, pgmb_arena *arena,
                               pgmb_field_value *value, bool *present, pgmb_error *err)
{
    const void *item;
    size_t i = reader->next_record;
    PGMB_TRY(view(&reader->windows[f][PGMB_PART_VALUES], i, i + 1, &item, err));
    pgmb_field_element element = pgmb_fields[f].element;
    if (element == PGMB_ELEMENT_REAL) {
        value->single.real = *(const double *)item;
        *present = !isnan(value->single.real);
        return PGMB_OK;
    }
    uint64_t count =
        element == PGMB_ELEMENT_COUNT ? *(const uint64_t *)item : *(const uint32_t *)item;
    value->single.count = count;
    *present = count > 0;
    if (element == PGMB_ELEMENT_TEXT && count > 0)
        return take_text(reader, count, arena, &value->single.text, err);
    return PGMB_OK;
}

/* Turns a span of rows into the span of their values. */
static pgmb_status take_rows(window *rows, size_t span[2], pgmb_arena *arena,
                             pgmb_field_value *value, pgmb_error *err)
{
    const uint64_t *starts;
    if (span[0] > span[1] || span[1] >= rows->column.length)
        return fail_damaged(rows, err);
    PGMB_TRY(view(rows, span[0], span[1] + 1, &starts, err));
    value->n_rows = span[1] - span[0];
    size_t *offsets = pgmb_arena_alloc(arena, value->n_rows + 1, sizeof *offsets);
    if (!offsets)
        return pgmb_fail_memory(err);
    for (size_t row = 0; row <= value->n_rows; row++) {
        if (row > 0 && starts[row] < starts[row - 1])
            return fail_damaged(rows, err);
        offsets[row] = starts[row] - starts[0];
    }
    value->offsets = offsets;
    span[0] = starts[0];
    span[1] = starts[value->n_rows];
    return PGMB_OK;
}

static pgmb_status take_list(hdf5_reader *reader, size_t f, pgmb_arena *arena,
                             pgmb_field_value *value, bool *present, pgmb_error *err)
{
    window *parts = reader->windows[f];
    size_t i = reader->next_record;
    const uint8_t *flag;
    PGMB_TRY(view(&parts[PGMB_PART_PRESENT], i, i + 1, &flag, err));
    *present = *flag != 0;
    if (!*present)
        return PGMB_OK;

    const uint64_t *offsets;
    PGMB_TRY(view(&parts[PGMB_PART_OFFSETS], i, i + 2, &offsets, err));
    size_t span[2] = {offsets[0], offsets[1]};
    if (pgmb_fields[f].shape == PGMB_SHAPE_ROWS)
        PGMB_TRY(take_rows(&parts[PGMB_PART_ROWS], span, arena, value, err));
    PGMB_TRY(view(&parts[PGMB_PART_VALUES], span[0], span[1], &value->elements, err));
    value->n_elements = span[1] - span[0];
    if (pgmb_fields[f].element != PGMB_ELEMENT_TEXT)
        return PGMB_OK;

    const uint32_t *indices = value->elements;
    const char **texts = pgmb_arena_alloc(arena, value->n_elements, sizeof *texts);
    if (!texts)
        return pgmb_fail_memory(err);
    for (size_t t = 0; t < value->n_elements; t++)
        PGMB_TRY(take_text(reader, indices[t], arena, &texts[t], err));
    value->elements = texts;
    return PGMB_OK;
}

static pgmb_status next_hdf5(void *state, pgmb_record *record, pgmb_arena *arena, pgmb_error *err)
{
    hdf5_reader *reader = state;
    if (reader->next_record == reader->n_records)
        return PGMB_OK;
    for (size_t f = 0; f < PGMB_N_FIELDS; f++) {
        const window *values = &reader->windows[f][PGMB_PART_VALUES];
        pgmb_field_value value = {0};
        bool present = false;
        if (values->column.id <= 0)
            continue;
        if (pgmb_fields[f].shape == PGMB_SHAPE_SINGLE)
            PGMB_TRY(take_single(reader, f, arena, &value, &present, err));
        else
            PGMB_TRY(take_list(reader, f, arena, &value, &present, err));
        if (present ? !pgmb_field_set(&pgmb_fields[f], record, &value)
                    : pgmb_fields[f].storage == PGMB_STORED_STATUS)
            return fail_damaged(values, err);
    }
    if (!record->model)
        return pgmb_fail_at(err, reader->path, 0, "record %zu names no model", reader->next_record);
    reader->next_record++;
    return PGMB_OK;
}

/* A window is a cache already, and merging keeps every dataset of every shard open. Only chunks
 * that someone compressed are worth HDF5's own. */
static void drop_chunk_cache(const pgmb_hdf5 *file, pgmb_hdf5_column *column)
{
    hid_t creation = H5Dget_create_plist(column->id);
    hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    if (H5Pget_layout(creation) == H5D_CHUNKED && H5Pget_nfilters(creation) == 0 &&
        H5Pset_chunk_cache(access, 0, 0, 1) >= 0) {
        H5Dclose(column->id);
        column->id = H5Dopen2(file->id, column->path, access);
    }
    H5Pclose(access);
    H5Pclose(creation);
}

static pgmb_status open_window(hdf5_reader *reader, const pgmb_dataset *dataset, window *fresh,
                               pgmb_error *err)
{
    fresh->item_size = pgmb_hdf5_item_size(dataset->type);
    PGMB_TRY(
        pgmb_hdf5_open_column(&reader->file, dataset->path, dataset->type, &fresh->column, err));
    drop_chunk_cache(&reader->file, &fresh->column);
    /* A dataset can declare any length and store nothing. */
    if (fresh->column.id <= 0 ||
        fresh->column.length / BEST_DEFLATE_RATIO > reader->input.source.size)
        return fail_damaged(fresh, err);
    return PGMB_OK;
}

static pgmb_status open_field(hdf5_reader *reader, size_t f, pgmb_error *err)
{
    pgmb_dataset dataset;
    pgmb_dataset_of(&pgmb_fields[f], PGMB_PART_VALUES, &dataset);
    bool is_required = pgmb_fields[f].storage == PGMB_STORED_STATUS && reader->n_records > 0;
    if (!is_required && !pgmb_hdf5_has(&reader->file, dataset.path))
        return PGMB_OK;
    for (pgmb_dataset_part part = 0; part < PGMB_N_PARTS; part++) {
        if (pgmb_dataset_of(&pgmb_fields[f], part, &dataset))
            PGMB_TRY(open_window(reader, &dataset, &reader->windows[f][part], err));
    }
    const window *values = &reader->windows[f][PGMB_PART_VALUES];
    if (pgmb_fields[f].shape == PGMB_SHAPE_SINGLE && values->column.length != reader->n_records)
        return fail_damaged(values, err);
    return PGMB_OK;
}

static pgmb_status read_attributes(hdf5_reader *reader, pgmb_error *err)
{
    pgmb_arena arena = {0};
    const char *mark = pgmb_hdf5_text_attribute(&reader->file, "format", &arena);
    bool is_marked = mark && strcmp(mark, PGMB_RESULTS_MARK) == 0;
    pgmb_arena_free(&arena);
    int64_t version;
    if (!is_marked || !pgmb_hdf5_integer_attribute(&reader->file, "version", &version))
        return pgmb_fail_at(err, reader->path, 0, "this HDF5 file holds no results of pgm-batch");
    if (version != PGMB_RESULTS_VERSION)
        return pgmb_fail_at(err, reader->path, 0,
                            "results of format version %" PRId64 "; this program reads version %d",
                            version, PGMB_RESULTS_VERSION);
    int64_t n_records;
    if (!pgmb_hdf5_integer_attribute(&reader->file, "records", &n_records) || n_records < 0)
        return pgmb_fail_at(err, reader->path, 0, "damaged: the attribute 'records' is no count");
    reader->n_records = (size_t)n_records;
    return PGMB_OK;
}

static pgmb_status open_file(hdf5_reader *reader, pgmb_error *err)
{
    PGMB_TRY(pgmb_hdf5_open(&reader->file, &reader->input.source, err));
    PGMB_TRY(read_attributes(reader, err));
    PGMB_TRY(open_window(reader, &pgmb_text_values, &reader->text_values, err));
    PGMB_TRY(open_window(reader, &pgmb_text_offsets, &reader->text_offsets, err));
    /* The texts of a group of records are stored field by field, which spreads them further. */
    reader->text_values.reach = 2 * PGMB_TEXT_REACH_BYTES;
    reader->text_offsets.reach = 2 * PGMB_TEXT_REACH_ENTRIES;
    for (size_t f = 0; f < PGMB_N_FIELDS; f++)
        PGMB_TRY(open_field(reader, f, err));
    return PGMB_OK;
}

static pgmb_status open_source(const pgmb_source *source, void *state, pgmb_error *err)
{
    (void)source;
    pgmb_hdf5_lock();
    pgmb_status status = open_file(state, err);
    pgmb_hdf5_unlock();
    return status;
}

static pgmb_status open_hdf5(void *state, const char *path, pgmb_error *err)
{
    hdf5_reader *reader = state;
    reader->path = path;
    PGMB_TRY(pgmb_input_open(&reader->input, path, 0, NULL, err));
    PGMB_TRY(pgmb_hdf5_try_reading(&reader->input.source, open_source, reader, err));
    return open_source(&reader->input.source, reader, err);
}

static void release_hdf5(void *state)
{
    hdf5_reader *reader = state;
    pgmb_hdf5_lock();
    pgmb_hdf5_close(&reader->file);
    pgmb_hdf5_unlock();
    pgmb_input_close(&reader->input);
    for (size_t f = 0; f < PGMB_N_FIELDS; f++) {
        for (size_t part = 0; part < PGMB_N_PARTS; part++)
            free(reader->windows[f][part].bytes.items);
    }
    free(reader->text_values.bytes.items);
    free(reader->text_offsets.bytes.items);
}

const pgmb_decoder pgmb_decoder_hdf5 = {
    .state_size = sizeof(hdf5_reader),
    .open = open_hdf5,
    .next = next_hdf5,
    .release = release_hdf5,
};
