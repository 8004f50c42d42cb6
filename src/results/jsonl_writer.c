/* JSON Lines: an object per record. */
#include "io/escape.h"
#include "io/numbers.h"
#include "results/fields.h"
#include "results/format.h"

#include <string.h>

/* Items are followed by a comma, and closing a list or an object takes back the last one. */
static void close_with(pgmb_sink *out, char bracket)
{
    if (out->size > 0 && out->bytes[out->size - 1] == ',')
        out->size--;
    pgmb_sink_char(out, bracket);
    pgmb_sink_char(out, ',');
}

static void put_key(pgmb_sink *out, const char *key)
{
    pgmb_sink_char(out, '"');
    pgmb_sink_text(out, key);
    pgmb_sink_char(out, '"');
    pgmb_sink_char(out, ':');
}

static void put_element(pgmb_sink *out, pgmb_field_element element, const void *elements, size_t i)
{
    if (element == PGMB_ELEMENT_TEXT) {
        pgmb_write_json_string(out, ((const char *const *)elements)[i]);
        pgmb_sink_char(out, ',');
        return;
    }
    char *text = pgmb_sink_reserve(out, PGMB_NUMBER_SIZE + 1);
    if (!text)
        return;
    if (element == PGMB_ELEMENT_REAL)
        text = pgmb_print_json_real(text, ((const double *)elements)[i]);
    else if (element == PGMB_ELEMENT_INDEX)
        text = pgmb_print_unsigned(text, ((const uint32_t *)elements)[i]);
    else
        text = pgmb_print_unsigned(text, ((const uint64_t *)elements)[i]);
    *text++ = ',';
    out->size = (size_t)(text - out->bytes);
}

static void put_list(pgmb_sink *out, const pgmb_field *field, const pgmb_field_value *value,
                     size_t start, size_t end)
{
    pgmb_sink_char(out, '[');
    for (size_t i = start; i < end && pgmb_sink_goes_on(out); i++)
        put_element(out, field->element, value->elements, i);
    close_with(out, ']');
}

static void put_whole(pgmb_sink *out, double real)
{
    put_element(out, PGMB_ELEMENT_COUNT, &(uint64_t){(uint64_t)real}, 0);
}

/* As [[key, [rest]], ...] */
static void put_keyed_rows(pgmb_sink *out, const pgmb_field *field, const pgmb_field_value *value)
{
    pgmb_sink_char(out, '[');
    for (size_t row = 0; row < value->n_rows; row++) {
        pgmb_sink_char(out, '[');
        put_whole(out, ((const double *)value->elements)[value->offsets[row]]);
        put_list(out, field, value, value->offsets[row] + 1, value->offsets[row + 1]);
        close_with(out, ']');
    }
    close_with(out, ']');
}

/* As an object. */
static void put_keyed_pairs(pgmb_sink *out, const pgmb_field *field, const pgmb_field_value *value)
{
    pgmb_sink_char(out, '{');
    for (size_t i = 0; i < value->n_elements; i += 2) {
        pgmb_write_json_string(out, ((const char *const *)value->elements)[i]);
        pgmb_sink_char(out, ':');
        put_element(out, field->element, value->elements, i + 1);
    }
    close_with(out, '}');
}

static void put_value(pgmb_sink *out, const pgmb_field *field, const pgmb_field_value *value)
{
    if (field->storage == PGMB_STORED_FLAG) {
        pgmb_sink_text(out, value->single.real != 0 ? "true," : "false,");
    } else if (field->storage == PGMB_STORED_WHOLE) {
        put_whole(out, value->single.real);
    } else if (field->storage == PGMB_STORED_KEYED) {
        (field->shape == PGMB_SHAPE_ROWS ? put_keyed_rows : put_keyed_pairs)(out, field, value);
    } else if (field->shape == PGMB_SHAPE_SINGLE) {
        bool is_index = field->element == PGMB_ELEMENT_INDEX;
        put_element(out, is_index ? PGMB_ELEMENT_COUNT : field->element, &value->single, 0);
    } else if (field->shape == PGMB_SHAPE_LIST) {
        put_list(out, field, value, 0, value->n_elements);
    } else {
        pgmb_sink_char(out, '[');
        for (size_t row = 0; row < value->n_rows; row++)
            put_list(out, field, value, value->offsets[row], value->offsets[row + 1]);
        for (size_t i = 0; field->shape == PGMB_SHAPE_PAIRS && i < value->n_elements; i += 2)
            put_list(out, field, value, i, i + 2);
        close_with(out, ']');
    }
}

/* Writes the list of objects that `first` begins, and returns its last field. */
static const pgmb_field *put_objects(pgmb_sink *out, const pgmb_field *first, size_t count,
                                     const pgmb_record *record)
{
    const pgmb_field *last = first;
    while (last[1].list)
        last++;
    put_key(out, first->list);
    pgmb_sink_char(out, '[');
    for (size_t row = 0; row < count; row++) {
        pgmb_sink_char(out, '{');
        for (const pgmb_field *field = first; field <= last; field++) {
            pgmb_field_value value;
            if (pgmb_field_get(field, record, &value) && row < value.n_rows) {
                put_key(out, field->key);
                put_list(out, field, &value, value.offsets[row], value.offsets[row + 1]);
            }
        }
        close_with(out, '}');
    }
    close_with(out, ']');
    return last;
}

/* Moves from one inner object to another; NULL is the record itself. */
static void change_object(pgmb_sink *out, const char *from, const char *to)
{
    if (from == to || (from && to && strcmp(from, to) == 0))
        return;
    if (from)
        close_with(out, '}');
    if (to) {
        put_key(out, to);
        pgmb_sink_char(out, '{');
    }
}

static void put_record(pgmb_sink *out, const pgmb_record *record)
{
    const char *object = NULL;
    pgmb_sink_char(out, '{');
    for (const pgmb_field *field = pgmb_fields; field < pgmb_fields + PGMB_N_FIELDS; field++) {
        pgmb_field_value value;
        if (!pgmb_field_get_stored(field, record, &value))
            continue;
        change_object(out, object, field->object);
        object = field->object;
        if (field->list) {
            field = put_objects(out, field, value.n_rows, record);
        } else {
            put_key(out, field->key);
            put_value(out, field, &value);
        }
    }
    change_object(out, object, NULL);
    close_with(out, '}');
    if (!out->failure)
        out->bytes[out->size - 1] = '\n';
}

static void render_jsonl(const pgmb_render *render, const pgmb_record *records, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put_record(render->out, &records[i]);
}

const pgmb_result_format pgmb_results_jsonl = {
    .name = "jsonl",
    .suffixes = {".jsonl", ".ndjson"},
    .is_readable = true,
    .render = render_jsonl,
};
