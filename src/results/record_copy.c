#include "results/record_copy.h"

#include "base/error.h"
#include "results/fields.h"

#include <string.h>

/* Each of these returns the earlier value if it is equal, and otherwise a copy; or NULL if memory
 * runs out. */

static const char *keep_text(pgmb_arena *arena, const char *text, const char *earlier)
{
    if (earlier && strcmp(text, earlier) == 0)
        return earlier;
    return pgmb_arena_text(arena, text, strlen(text));
}

static const void *keep_items(pgmb_arena *arena, const void *items, size_t count, size_t item_size,
                              const void *earlier)
{
    if (earlier && count > 0 && memcmp(items, earlier, count * item_size) == 0)
        return earlier;
    return pgmb_arena_copy(arena, items, count, item_size);
}

static const char *const *keep_texts(pgmb_arena *arena, const char *const *texts, size_t count,
                                     const char *const *earlier)
{
    size_t n_equal = 0;
    while (earlier && n_equal < count && strcmp(texts[n_equal], earlier[n_equal]) == 0)
        n_equal++;
    return earlier && n_equal == count ? earlier : pgmb_arena_texts(arena, texts, count, 1);
}

static bool keep_offsets(pgmb_arena *arena, pgmb_field_value *value, const pgmb_field_value *before)
{
    static const size_t no_rows[] = {0};
    const size_t *earlier = before->n_rows == value->n_rows ? before->offsets : NULL;
    value->offsets = value->n_rows == 0 ? no_rows
                                        : keep_items(arena, value->offsets, value->n_rows + 1,
                                                     sizeof(size_t), earlier);
    return value->offsets != NULL;
}

/* Makes the value point into the arena. False if memory runs out. */
static bool keep_value(pgmb_arena *arena, const pgmb_field *field, pgmb_field_value *value,
                       const pgmb_field_value *before)
{
    if (field->shape == PGMB_SHAPE_SINGLE) {
        value->single.text = keep_text(arena, value->single.text, before->single.text);
        return value->single.text != NULL;
    }
    if (field->shape == PGMB_SHAPE_ROWS && !keep_offsets(arena, value, before))
        return false;
    const void *earlier = before->n_elements == value->n_elements ? before->elements : NULL;
    if (field->element == PGMB_ELEMENT_TEXT)
        value->elements = keep_texts(arena, value->elements, value->n_elements, earlier);
    else
        value->elements = keep_items(arena, value->elements, value->n_elements,
                                     pgmb_element_size(field->element), earlier);
    return value->elements != NULL;
}

pgmb_status pgmb_record_copy(const pgmb_record *record, const pgmb_record *earlier,
                             pgmb_arena *arena, pgmb_record *copy, pgmb_error *err)
{
    *copy = (pgmb_record){0};
    for (const pgmb_field *field = pgmb_fields; field < pgmb_fields + PGMB_N_FIELDS; field++) {
        pgmb_field_value value;
        if (!pgmb_field_get(field, record, &value))
            continue;
        if (field->shape != PGMB_SHAPE_SINGLE || field->element == PGMB_ELEMENT_TEXT) {
            pgmb_field_value before;
            if (!earlier || !pgmb_field_get(field, earlier, &before))
                before = (pgmb_field_value){0};
            if (!keep_value(arena, field, &value, &before))
                return pgmb_fail_memory(err);
        }
        /* It came from a record, so a record can hold it. */
        (void)pgmb_field_set(field, copy, &value);
    }
    return PGMB_OK;
}
