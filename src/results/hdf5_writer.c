/* Each dataset has a buffer of one chunk, so HDF5 is called once per chunk and not per record. */
#include "results/hdf5_layout.h"

#include "base/array.h"
#include "base/error.h"
#include "base/option_name.h"
#include "io/escape.h"
#include "results/format.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

enum {
    CHUNK_BYTES = PGMB_HDF5_BLOCK_BYTES,
    CHUNKS_PER_WRITEBACK = 32,
    BLOCK_ITEMS = 256, /* that are made on the stack and added together */
    TEXT_SLOTS = 1 << 12
};

typedef struct column {
    pgmb_dataset dataset;
    pgmb_hdf5_column stored; /* created when the first chunk is full */
    size_t item_size;
    size_t length; /* stored and buffered */
    char *buffer;  /* NULL until a record has the field */
    size_t buffered_bytes;
} column;

typedef struct recent_text {
    XXH128_hash_t hash;
    uint32_t index; /* 0 for an unused slot */
    size_t offset;
} recent_text;

typedef struct hdf5_writer {
    pgmb_atomic_file target;
    pgmb_hdf5 file;
    size_t n_records;
    size_t n_chunks;
    column columns[PGMB_N_FIELDS][PGMB_N_PARTS];
    column text_values;
    column text_offsets;
    recent_text recent[TEXT_SLOTS];
    pgmb_sink escaped;
    pgmb_status status; /* the first failure, after which nothing is written */
    pgmb_error error;
} hdf5_writer;

static void store(hdf5_writer *writer, column *to, const void *bytes, size_t size)
{
    pgmb_hdf5_lock();
    if (writer->status == PGMB_OK && to->stored.id <= 0)
        writer->status =
            pgmb_hdf5_create_column(&writer->file, to->dataset.path, to->dataset.type, 0,
                                    CHUNK_BYTES / to->item_size, &to->stored, &writer->error);
    if (writer->status == PGMB_OK)
        writer->status = pgmb_hdf5_write(&to->stored, to->stored.length, size / to->item_size,
                                         bytes, &writer->error);
    pgmb_hdf5_unlock();
    if (++writer->n_chunks % CHUNKS_PER_WRITEBACK == 0)
        pgmb_atomic_write_back(&writer->target);
}

static void put(hdf5_writer *writer, column *to, const void *items, size_t count)
{
    const char *bytes = items;
    to->length += count;
    for (size_t left = count * to->item_size; left > 0 && writer->status == PGMB_OK;) {
        size_t size = PGMB_MIN(left, CHUNK_BYTES - to->buffered_bytes);
        memcpy(to->buffer + to->buffered_bytes, bytes, size);
        to->buffered_bytes += size;
        bytes += size;
        left -= size;
        if (to->buffered_bytes == CHUNK_BYTES) {
            store(writer, to, to->buffer, CHUNK_BYTES);
            to->buffered_bytes = 0;
        }
    }
}

static void put_offset(hdf5_writer *writer, column *to, uint64_t offset)
{
    put(writer, to, &offset, 1);
}

/* Each of them is `base` more in the file. */
static void put_offsets(hdf5_writer *writer, column *to, const size_t *offsets, size_t count,
                        size_t base)
{
    uint64_t block[BLOCK_ITEMS];
    for (size_t done = 0; done < count; done += BLOCK_ITEMS) {
        size_t length = PGMB_MIN(count - done, BLOCK_ITEMS);
        for (size_t i = 0; i < length; i++)
            block[i] = base + offsets[done + i];
        put(writer, to, block, length);
    }
}

static void put_repeated(hdf5_writer *writer, column *to, const void *item, size_t times)
{
    char block[BLOCK_ITEMS * sizeof(uint64_t)];
    size_t size = PGMB_MIN(times, BLOCK_ITEMS) * to->item_size;
    memcpy(block, item, to->item_size);
    for (size_t filled = to->item_size; filled < size; filled *= 2)
        memcpy(block + filled, block, PGMB_MIN(filled, size - filled));
    for (size_t done = 0; done < times; done += BLOCK_ITEMS)
        put(writer, to, block, PGMB_MIN(times - done, BLOCK_ITEMS));
}

static void start_column(hdf5_writer *writer, column *fresh, const pgmb_dataset *dataset)
{
    fresh->dataset = *dataset;
    fresh->item_size = pgmb_hdf5_item_size(dataset->type);
    fresh->buffer = malloc(CHUNK_BYTES);
    if (!fresh->buffer)
        writer->status = pgmb_fail_memory(&writer->error);
}

/* As UTF-8, until the next call; "" on failure. */
static const char *escape(hdf5_writer *writer, const char *text)
{
    writer->escaped.size = 0;
    pgmb_write_escaped(&writer->escaped, text, PGMB_ESCAPE_NOTHING);
    pgmb_sink_char(&writer->escaped, '\0');
    if (!writer->escaped.failure)
        return writer->escaped.bytes;
    writer->status = pgmb_fail_memory(&writer->error);
    return "";
}

static uint32_t add_text(hdf5_writer *writer, const char *text)
{
    size_t index = writer->text_offsets.length - 1;
    if (index > UINT32_MAX)
        writer->status =
            pgmb_fail_at(&writer->error, writer->target.name, 0,
                         "too many names for one file; use %s", pgmb_option_name("n_shards"));
    text = escape(writer, text);
    put(writer, &writer->text_values, text, strlen(text) + 1);
    put_offset(writer, &writer->text_offsets, writer->text_values.length);
    return (uint32_t)index;
}

static uint32_t index_of(hdf5_writer *writer, const char *text)
{
    XXH128_hash_t hash = XXH3_128bits(text, strlen(text));
    recent_text *slot = &writer->recent[hash.low64 % TEXT_SLOTS];
    size_t offset = writer->text_values.length;
    if (slot->index == 0 || !XXH128_isEqual(slot->hash, hash) ||
        offset - slot->offset > PGMB_TEXT_REACH_BYTES ||
        writer->text_offsets.length - slot->index > PGMB_TEXT_REACH_ENTRIES)
        *slot = (recent_text){hash, add_text(writer, text), offset};
    return slot->index;
}

static void put_single(hdf5_writer *writer, size_t f, const pgmb_field_value *value, size_t times)
{
    column *to = &writer->columns[f][PGMB_PART_VALUES];
    pgmb_field_element element = pgmb_fields[f].element;
    uint64_t count = value ? value->single.count : 0;
    if (element == PGMB_ELEMENT_TEXT && value)
        count = index_of(writer, value->single.text);
    if (element == PGMB_ELEMENT_REAL)
        put_repeated(writer, to, value ? &value->single.real : &(double){NAN}, times);
    else if (element == PGMB_ELEMENT_COUNT)
        put_repeated(writer, to, &count, times);
    else
        put_repeated(writer, to, &(uint32_t){(uint32_t)count}, times);
}

static void put_list(hdf5_writer *writer, size_t f, const pgmb_field_value *value)
{
    column *values = &writer->columns[f][PGMB_PART_VALUES];
    if (value->n_rows > 0)
        put_offsets(writer, &writer->columns[f][PGMB_PART_ROWS], value->offsets + 1, value->n_rows,
                    values->length);
    if (pgmb_fields[f].element != PGMB_ELEMENT_TEXT) {
        put(writer, values, value->elements, value->n_elements);
        return;
    }
    const char *const *texts = value->elements;
    for (size_t i = 0; i < value->n_elements; i++)
        put(writer, values, &(uint32_t){index_of(writer, texts[i])}, 1);
}

/* For so many records that have the same value; NULL if they lack the field. */
static void put_field(hdf5_writer *writer, size_t f, const pgmb_field_value *value, size_t times)
{
    if (pgmb_fields[f].shape == PGMB_SHAPE_SINGLE) {
        put_single(writer, f, value, times);
        return;
    }
    column *parts = writer->columns[f];
    for (size_t i = 0; i < times; i++) {
        if (value)
            put_list(writer, f, value);
        put_offset(writer, &parts[PGMB_PART_OFFSETS],
                   pgmb_fields[f].shape == PGMB_SHAPE_ROWS ? parts[PGMB_PART_ROWS].length - 1
                                                           : parts[PGMB_PART_VALUES].length);
    }
    put_repeated(writer, &parts[PGMB_PART_PRESENT], &(uint8_t){value != NULL}, times);
}

/* A field is in the file only if some record has it. */
static void start_field(hdf5_writer *writer, size_t f, size_t n_earlier)
{
    for (pgmb_dataset_part part = 0; part < PGMB_N_PARTS; part++) {
        pgmb_dataset dataset;
        if (!pgmb_dataset_of(&pgmb_fields[f], part, &dataset))
            continue;
        start_column(writer, &writer->columns[f][part], &dataset);
        if (part == PGMB_PART_OFFSETS || part == PGMB_PART_ROWS)
            put_offset(writer, &writer->columns[f][part], 0);
    }
    put_field(writer, f, NULL, n_earlier);
}

static void set_attribute(hdf5_writer *writer, const char *name, const char *text)
{
    text = escape(writer, text);
    pgmb_hdf5_lock();
    if (writer->status == PGMB_OK)
        writer->status = pgmb_hdf5_set_text_attribute(&writer->file, name, text, &writer->error);
    pgmb_hdf5_unlock();
}

static pgmb_status report(const hdf5_writer *writer, pgmb_error *err)
{
    if (writer->status != PGMB_OK)
        *err = writer->error;
    return writer->status;
}

static void append_field(hdf5_writer *writer, size_t f, const pgmb_record *records, size_t count)
{
    const pgmb_field *field = &pgmb_fields[f];
    const column *values = &writer->columns[f][PGMB_PART_VALUES];
    for (size_t first = 0, end = 1; first < count; first = end++) {
        pgmb_field_value value;
        bool present = pgmb_field_get_stored(field, &records[first], &value);
        while (end < count && field->meaning != PGMB_MEANS_NAMES &&
               pgmb_field_is_shared(field, &records[first], &records[end]))
            end++;
        if (present && !values->buffer)
            start_field(writer, f, writer->n_records + first);
        if (values->buffer)
            put_field(writer, f, present ? &value : NULL, end - first);
    }
}

static pgmb_status append_records(void *state, const pgmb_record *records, size_t count,
                                  pgmb_error *err)
{
    hdf5_writer *writer = state;
    if (writer->n_records == 0 && count > 0 && records->run.options)
        set_attribute(writer, "options", records->run.options);
    for (size_t f = 0; f < PGMB_N_FIELDS; f++)
        append_field(writer, f, records, count);
    writer->n_records += count;
    return report(writer, err);
}

static pgmb_status open_hdf5(void *state, const pgmb_output *output, pgmb_error *err)
{
    hdf5_writer *writer = state;
    PGMB_TRY(pgmb_atomic_open(&writer->target, output->path, err));
    if (!writer->target.temporary_path)
        return pgmb_fail_at(err, output->path, 0, "HDF5 can only be written to a regular file");
    pgmb_hdf5_lock();
    writer->status = pgmb_hdf5_create(&writer->file, writer->target.temporary_path, output->path,
                                      &writer->error);
    if (writer->status == PGMB_OK)
        writer->status =
            pgmb_hdf5_set_label(&writer->file, "format", PGMB_RESULTS_MARK, &writer->error);
    pgmb_hdf5_unlock();
    set_attribute(writer, "program_version", PACKAGE_VERSION);
    start_column(writer, &writer->text_values, &pgmb_text_values);
    start_column(writer, &writer->text_offsets, &pgmb_text_offsets);
    put_offset(writer, &writer->text_offsets, 0);
    add_text(writer, "");
    return report(writer, err);
}

/* A dataset that never filled a chunk is stored whole, which keeps small files small. */
static void finish_column(hdf5_writer *writer, column *last)
{
    if (!last->buffer || writer->status != PGMB_OK)
        return;
    if (last->stored.id > 0) {
        store(writer, last, last->buffer, last->buffered_bytes);
        return;
    }
    pgmb_hdf5_lock();
    writer->status = pgmb_hdf5_write_all(&writer->file, last->dataset.path, last->dataset.type,
                                         last->buffer, last->length, &writer->error);
    pgmb_hdf5_unlock();
}

static pgmb_status close_file(hdf5_writer *writer, pgmb_error *err)
{
    pgmb_hdf5 *file = &writer->file;
    PGMB_TRY(pgmb_hdf5_set_integer_attribute(file, "version", PGMB_RESULTS_VERSION, err));
    PGMB_TRY(pgmb_hdf5_set_integer_attribute(file, "records", (int64_t)writer->n_records, err));
    if (!pgmb_hdf5_close(file))
        return pgmb_fail_at(err, writer->target.name, 0, "writing failed; is the disk full?");
    return PGMB_OK;
}

static pgmb_status finish_hdf5(void *state, pgmb_error *err)
{
    hdf5_writer *writer = state;
    for (size_t f = 0; f < PGMB_N_FIELDS; f++) {
        for (size_t part = 0; part < PGMB_N_PARTS; part++)
            finish_column(writer, &writer->columns[f][part]);
    }
    finish_column(writer, &writer->text_values);
    finish_column(writer, &writer->text_offsets);
    PGMB_TRY(report(writer, err));
    pgmb_hdf5_lock();
    pgmb_status status = close_file(writer, err);
    pgmb_hdf5_unlock();
    return status == PGMB_OK ? pgmb_atomic_commit(&writer->target, err) : status;
}

static void release_hdf5(void *state)
{
    hdf5_writer *writer = state;
    pgmb_hdf5_lock();
    pgmb_hdf5_close(&writer->file);
    pgmb_hdf5_unlock();
    pgmb_atomic_discard(&writer->target);
    for (size_t f = 0; f < PGMB_N_FIELDS; f++) {
        for (size_t part = 0; part < PGMB_N_PARTS; part++)
            free(writer->columns[f][part].buffer);
    }
    free(writer->text_values.buffer);
    free(writer->text_offsets.buffer);
    pgmb_sink_free(&writer->escaped);
}

static const pgmb_assembler assembler = {
    .state_size = sizeof(hdf5_writer),
    .open = open_hdf5,
    .append_records = append_records,
    .finish = finish_hdf5,
    .release = release_hdf5,
};

const pgmb_result_format pgmb_results_hdf5 = {
    .name = "hdf5",
    .suffixes = {".h5", ".hdf5"},
    .is_readable = true,
    .assembler = &assembler,
};
