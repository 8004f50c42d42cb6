#include "results/jsonl_record.h"

#include "base/array.h"
#include "base/error.h"
#include "io/json.h"
#include "io/sink.h"
#include "results/fields.h"

#include <math.h>
#include <stdlib.h>

typedef struct parser {
    pgmb_scanner scanner;
    pgmb_record *record;
    pgmb_arena *arena;
    const char *object; /* the key of the inner object that is being read, or NULL */
    size_t field;       /* that is being read, or was last */
    bool has_status;
    const char *bad_key; /* of a field whose value is well-formed JSON, but of the wrong form */

    pgmb_sink elements; /* of the field */
    size_t n_elements;
    PGMB_ARRAY(size_t) offsets;
} parser;

static bool is_key(pgmb_token token, const char *key)
{
    return pgmb_name_is(key, (pgmb_span){token.text, token.length});
}

/* ---- Values. One of the wrong form is a PGMB_ERROR, whose message does not matter. ---- */

static bool accept_word(pgmb_scanner *scanner, const char *word)
{
    if (pgmb_scan_peek(scanner) != *word || strncmp(scanner->cursor, word, strlen(word)) != 0)
        return false;
    scanner->cursor += strlen(word);
    return true;
}

static pgmb_status read_number(pgmb_scanner *scanner, double *number)
{
    *number = -INFINITY;
    if (accept_word(scanner, "null"))
        return PGMB_OK;
    PGMB_TRY(pgmb_scan_double(scanner, "a number", number));
    return isfinite(*number) && scanner->token.kind == PGMB_TOKEN_WORD ? PGMB_OK : PGMB_ERROR;
}

static pgmb_status read_element(parser *in, pgmb_field_element element, void *to)
{
    pgmb_scanner *scanner = &in->scanner;
    if (element == PGMB_ELEMENT_REAL)
        return read_number(scanner, to);
    if (element == PGMB_ELEMENT_TEXT) {
        PGMB_TRY(pgmb_scan(scanner));
        bool is_text = scanner->token.kind == PGMB_TOKEN_STRING;
        return is_text ? pgmb_json_copy(scanner, in->arena, (const char **)to) : PGMB_ERROR;
    }
    double number = 0;
    PGMB_TRY(read_number(scanner, &number));
    double most = element == PGMB_ELEMENT_INDEX ? UINT32_MAX : 0x1p53;
    if (number < 0 || number > most || number != floor(number))
        return PGMB_ERROR;
    if (element == PGMB_ELEMENT_INDEX)
        *(uint32_t *)to = (uint32_t)number;
    else
        *(uint64_t *)to = (uint64_t)number;
    return PGMB_OK;
}

static pgmb_status read_array(parser *in, pgmb_json_visitor *visit)
{
    if (pgmb_scan_peek(&in->scanner) != '[')
        return PGMB_ERROR;
    return pgmb_json_elements(&in->scanner, visit, in);
}

static pgmb_status add_element(void *context, pgmb_token key)
{
    (void)key;
    parser *in = context;
    pgmb_field_element element = pgmb_fields[in->field].element;
    size_t size = pgmb_element_size(element);
    char *room = pgmb_sink_reserve(&in->elements, size);
    if (!room)
        return pgmb_fail_memory(in->scanner.err);
    in->elements.size += size;
    in->n_elements++;
    return read_element(in, element, room);
}

/* A keyed row is [key, [rest]]. */
static pgmb_status add_key_or_rest(void *context, pgmb_token key)
{
    parser *in = context;
    return pgmb_scan_peek(&in->scanner) == '[' ? read_array(in, add_element) : add_element(in, key);
}

/* A keyed pair is a member of an object. */
static pgmb_status add_member(void *context, pgmb_token key)
{
    parser *in = context;
    const char *name = NULL;
    in->scanner.token = key;
    PGMB_TRY(pgmb_json_copy(&in->scanner, in->arena, &name));
    pgmb_sink_write(&in->elements, (const void *)&name, sizeof name);
    in->n_elements++;
    return add_element(in, key);
}

static pgmb_status add_row(void *context, pgmb_token key)
{
    (void)key;
    parser *in = context;
    size_t start = in->n_elements;
    bool is_keyed = pgmb_fields[in->field].storage == PGMB_STORED_KEYED;
    PGMB_TRY(read_array(in, is_keyed ? add_key_or_rest : add_element));
    if (pgmb_fields[in->field].shape == PGMB_SHAPE_PAIRS && in->n_elements - start != 2)
        return PGMB_ERROR;
    return pgmb_array_push(&in->offsets, in->n_elements) ? PGMB_OK
                                                         : pgmb_fail_memory(in->scanner.err);
}

static pgmb_status add_row_if_named(void *context, pgmb_token key)
{
    parser *in = context;
    return is_key(key, pgmb_fields[in->field].key) ? add_row(in, key)
                                                   : pgmb_json_skip(&in->scanner);
}

/* Each object of a list, such as a clique, has one row of the field. */
static pgmb_status add_row_of_object(void *context, pgmb_token key)
{
    (void)key;
    parser *in = context;
    size_t before = in->offsets.count;
    PGMB_TRY(pgmb_json_members(&in->scanner, add_row_if_named, in));
    return in->offsets.count == before + 1 ? PGMB_OK : PGMB_ERROR;
}

static pgmb_status read_list(parser *in, const pgmb_field *field, pgmb_field_value *value)
{
    in->elements.size = in->n_elements = in->offsets.count = 0;
    if (!pgmb_array_push(&in->offsets, 0))
        return pgmb_fail_memory(in->scanner.err);
    if (field->shape == PGMB_SHAPE_LIST)
        PGMB_TRY(read_array(in, add_element));
    else if (field->shape == PGMB_SHAPE_PAIRS && field->storage == PGMB_STORED_KEYED)
        PGMB_TRY(pgmb_json_members(&in->scanner, add_member, in));
    else
        PGMB_TRY(read_array(in, field->list ? add_row_of_object : add_row));
    *value = (pgmb_field_value){
        .elements = pgmb_arena_copy(in->arena, in->elements.bytes, in->elements.size, 1),
        .n_elements = in->n_elements,
        .offsets = pgmb_arena_copy(in->arena, in->offsets.items, in->offsets.count, sizeof(size_t)),
        .n_rows = in->offsets.count - 1};
    return value->elements && value->offsets ? PGMB_OK : pgmb_fail_memory(in->scanner.err);
}

static pgmb_status read_value(parser *in, const pgmb_field *field)
{
    pgmb_field_value value = {0};
    bool is_flag = field->storage == PGMB_STORED_FLAG;
    bool is_index = field->element == PGMB_ELEMENT_INDEX;
    if (is_flag && accept_word(&in->scanner, "true"))
        value.single.real = 1;
    else if (is_flag && accept_word(&in->scanner, "false"))
        value.single.real = 0;
    else if (field->shape == PGMB_SHAPE_SINGLE)
        PGMB_TRY(read_element(in, is_index ? PGMB_ELEMENT_COUNT : field->element, &value.single));
    else
        PGMB_TRY(read_list(in, field, &value));
    return pgmb_field_set(field, in->record, &value) ? PGMB_OK : PGMB_ERROR;
}

/* ---- Objects ---- */

/* The fields of a list of objects all come from the one value, which each reads in turn. */
static pgmb_status read_fields(parser *in)
{
    const char *start = in->scanner.cursor;
    for (;; in->field++) {
        const pgmb_field *field = &pgmb_fields[in->field];
        in->has_status |= field->storage == PGMB_STORED_STATUS;
        pgmb_status status = read_value(in, field);
        if (status == PGMB_ERROR) {
            in->bad_key = field->key;
            in->scanner.cursor = start;
            return pgmb_json_skip(&in->scanner);
        }
        if (status != PGMB_OK || !field->list || !field[1].list)
            return status;
        in->scanner.cursor = start;
    }
}

static pgmb_status read_member(void *context, pgmb_token key);

static pgmb_status read_inner_object(parser *in, const char *object)
{
    in->object = object;
    pgmb_status status = pgmb_json_members(&in->scanner, read_member, in);
    in->object = NULL;
    return status;
}

/* Keys mostly come in the order of the table, so the search starts after the last one found. */
static pgmb_status read_member(void *context, pgmb_token key)
{
    parser *in = context;
    for (size_t step = 1; step <= PGMB_N_FIELDS; step++) {
        size_t f = (in->field + step) % PGMB_N_FIELDS;
        const pgmb_field *field = &pgmb_fields[f];
        if (!in->object && field->object && is_key(key, field->object))
            return read_inner_object(in, field->object);
        if (!in->object != !field->object || !is_key(key, field->list ? field->list : field->key) ||
            (in->object && strcmp(in->object, field->object) != 0))
            continue;
        in->field = f;
        return read_fields(in);
    }
    return pgmb_json_skip(&in->scanner);
}

static pgmb_status read_record(parser *in, pgmb_error *err)
{
    pgmb_status status = pgmb_json_members(&in->scanner, read_member, in);
    if (status == PGMB_OK)
        status = pgmb_scan_end(&in->scanner);
    if (status == PGMB_ERROR)
        return pgmb_fail(err, status, "the record is damaged or cut short: %s", err->message);
    PGMB_TRY(status);
    if (!in->record->model || !in->has_status)
        return pgmb_fail(err, PGMB_ERROR,
                         "not a result record, which has the keys 'model' and 'status'");
    if (in->bad_key)
        return pgmb_fail(err, PGMB_ERROR, "'%s' has a value that it cannot have", in->bad_key);
    return PGMB_OK;
}

pgmb_status pgmb_parse_json_record(const char *text, size_t length, pgmb_record *record,
                                   pgmb_arena *arena, pgmb_error *err)
{
    const pgmb_source source = {.bytes = text, .size = length};
    parser in = {.record = record, .arena = arena, .field = PGMB_N_FIELDS - 1};
    pgmb_scanner_init(&in.scanner, &source, &pgmb_json_syntax, err);
    pgmb_status status = read_record(&in, err);
    pgmb_sink_free(&in.elements);
    free(in.offsets.items);
    return status;
}
