/* A group is its number of records, then for each a mask of the fields that differ from the record
 * before it, a mask of those among them that are present, and their values. Everything is padded to
 * whole words, so that tables are used where they lie. */
#include "results/pack.h"

#include "base/array.h"
#include "base/error.h"
#include "results/fields.h"

#include <string.h>

enum {
    WORD = sizeof(uint64_t),
    MASK_WORDS = (PGMB_N_FIELDS + 63) / 64
};

typedef struct masks {
    uint64_t changed[MASK_WORDS];
    uint64_t present[MASK_WORDS];
} masks;

/* In place of the number of rows and their offsets, if the record before has the same. */
static const uint64_t SAME_ROWS = UINT64_MAX;

static bool has_bit(const uint64_t *mask, size_t bit)
{
    return mask[bit / 64] >> bit % 64 & 1;
}

static void set_bit(uint64_t *mask, size_t bit)
{
    mask[bit / 64] |= UINT64_C(1) << bit % 64;
}

static size_t padding_after(size_t size)
{
    return (WORD - size % WORD) % WORD;
}

static void put_word(pgmb_sink *out, uint64_t word)
{
    pgmb_sink_write(out, &word, sizeof word);
}

static void put_padded(pgmb_sink *out, const void *data, size_t size)
{
    static const char zeros[WORD];
    pgmb_sink_write(out, data, size);
    pgmb_sink_write(out, zeros, padding_after(size));
}

static void put_text(pgmb_sink *out, const char *text)
{
    put_padded(out, text, strlen(text) + 1);
}

static void put_offsets(pgmb_sink *out, const pgmb_field *field, const pgmb_field_value *value,
                        const pgmb_record *last)
{
    static const size_t no_rows[] = {0};
    size_t size = (value->n_rows + 1) * sizeof(size_t);
    pgmb_field_value before;
    if (value->n_rows > 0 && pgmb_field_get(field, last, &before) &&
        before.n_rows == value->n_rows && memcmp(before.offsets, value->offsets, size) == 0) {
        put_word(out, SAME_ROWS);
        return;
    }
    put_word(out, value->n_rows);
    put_padded(out, value->n_rows > 0 ? value->offsets : no_rows, size);
}

static void put_value(pgmb_sink *out, const pgmb_field *field, const pgmb_field_value *value,
                      const pgmb_record *last)
{
    if (field->shape == PGMB_SHAPE_SINGLE) {
        if (field->element == PGMB_ELEMENT_TEXT)
            put_text(out, value->single.text);
        else
            put_word(out, value->single.count);
        return;
    }
    put_word(out, value->n_elements);
    if (field->shape == PGMB_SHAPE_ROWS)
        put_offsets(out, field, value, last);
    if (field->element != PGMB_ELEMENT_TEXT) {
        put_padded(out, value->elements, value->n_elements * pgmb_element_size(field->element));
        return;
    }
    for (size_t i = 0; i < value->n_elements; i++)
        put_text(out, ((const char *const *)value->elements)[i]);
}

/* What a group's first record is told apart from. */
static const pgmb_record blank;

static void put_record(pgmb_sink *out, const pgmb_record *record, const pgmb_record *last)
{
    masks mask = {0};
    size_t mask_at = out->size;
    pgmb_sink_write(out, &mask, sizeof mask);
    for (size_t f = 0; f < PGMB_N_FIELDS; f++) {
        pgmb_field_value value;
        if (pgmb_field_is_shared(&pgmb_fields[f], record, last))
            continue;
        set_bit(mask.changed, f);
        if (pgmb_field_get(&pgmb_fields[f], record, &value)) {
            set_bit(mask.present, f);
            put_value(out, &pgmb_fields[f], &value, last);
        }
    }
    if (!out->failure)
        memcpy(out->bytes + mask_at, &mask, sizeof mask);
}

void pgmb_pack(const pgmb_record *records, size_t count, pgmb_sink *out)
{
    put_word(out, count);
    for (size_t i = 0; i < count; i++)
        put_record(out, &records[i], i > 0 ? &records[i - 1] : &blank);
}

typedef struct unpacker {
    const char *next;
    size_t left;
    pgmb_arena *arena;
    bool out_of_memory;
} unpacker;

/* NULL if so many items are not there. */
static const void *take(unpacker *in, size_t count, size_t item_size)
{
    size_t size;
    if (__builtin_mul_overflow(count, item_size, &size) || size > in->left)
        return NULL;
    const void *items = in->next;
    size = PGMB_MIN(size + padding_after(size), in->left);
    in->next += size;
    in->left -= size;
    return items;
}

static bool take_size(unpacker *in, size_t *size)
{
    const uint64_t *word = take(in, 1, WORD);
    *size = word ? (size_t)*word : 0;
    return word && *word <= in->left;
}

static const char *take_text(unpacker *in)
{
    return take(in, strnlen(in->next, in->left) + 1, 1);
}

static const char **take_texts(unpacker *in, size_t count)
{
    const char **texts = pgmb_arena_alloc(in->arena, count, sizeof *texts);
    in->out_of_memory = !texts;
    for (size_t i = 0; texts && i < count; i++) {
        texts[i] = take_text(in);
        if (!texts[i])
            return NULL;
    }
    return texts;
}

static bool take_offsets(unpacker *in, const pgmb_field *field, const pgmb_record *last,
                         pgmb_field_value *value)
{
    const uint64_t *n_rows = take(in, 1, WORD);
    if (n_rows && *n_rows == SAME_ROWS) {
        size_t n_elements = value->n_elements;
        return pgmb_field_get(field, last, value) && value->n_elements == n_elements;
    }
    if (!n_rows || *n_rows > in->left)
        return false;
    value->n_rows = (size_t)*n_rows;
    value->offsets = take(in, value->n_rows + 1, sizeof(size_t));
    if (!value->offsets)
        return false;
    bool ascending = value->offsets[0] == 0;
    for (size_t row = 0; row < value->n_rows; row++)
        ascending &= value->offsets[row] <= value->offsets[row + 1];
    return ascending && value->offsets[value->n_rows] == value->n_elements;
}

static bool take_value(unpacker *in, const pgmb_field *field, const pgmb_record *last,
                       pgmb_field_value *value)
{
    bool is_text = field->element == PGMB_ELEMENT_TEXT;
    *value = (pgmb_field_value){0};
    if (field->shape == PGMB_SHAPE_SINGLE) {
        const void *data = is_text ? take_text(in) : take(in, 1, WORD);
        if (is_text)
            value->single.text = data;
        else if (data)
            value->single.count = *(const uint64_t *)data;
        return data != NULL;
    }
    if (!take_size(in, &value->n_elements))
        return false;
    if (field->shape == PGMB_SHAPE_ROWS && !take_offsets(in, field, last, value))
        return false;
    if (is_text)
        value->elements = take_texts(in, value->n_elements);
    else
        value->elements = take(in, value->n_elements, pgmb_element_size(field->element));
    return value->elements != NULL;
}

/* The record starts as a copy of the one before it. */
static bool take_changes(unpacker *in, pgmb_record *record)
{
    const masks *mask = take(in, 1, sizeof *mask);
    for (size_t f = 0; mask && f < PGMB_N_FIELDS; f++) {
        const pgmb_field *field = &pgmb_fields[f];
        pgmb_field_value value;
        if (!has_bit(mask->changed, f))
            continue;
        if (!has_bit(mask->present, f))
            memset((char *)record + field->offset, 0, field->size);
        else if (!take_value(in, field, record, &value) || !pgmb_field_set(field, record, &value))
            return false;
    }
    return mask != NULL;
}

pgmb_status pgmb_unpack(const void *bytes, size_t size, pgmb_arena *arena, pgmb_record **records,
                        size_t *count, pgmb_error *err)
{
    unpacker in = {bytes, size, arena, false};
    size_t n_records;
    bool sound = take_size(&in, &n_records);
    pgmb_record *group = pgmb_arena_alloc(arena, sound ? n_records : 0, sizeof *group);
    for (size_t i = 0; group && sound && i < n_records; i++) {
        group[i] = i > 0 ? group[i - 1] : blank;
        sound = take_changes(&in, &group[i]);
    }
    if (!group || in.out_of_memory)
        return pgmb_fail_memory(err);
    if (!sound || in.left > 0)
        return pgmb_fail(err, PGMB_ERROR, "the spooled records are damaged");
    *records = group;
    *count = n_records;
    return PGMB_OK;
}
