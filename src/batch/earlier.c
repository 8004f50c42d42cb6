#include "batch/earlier.h"

#include "base/error.h"
#include "base/option_name.h"
#include "io/path.h"
#include "io/source.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef pgmb_earlier_model model;

pgmb_status pgmb_earlier_add(pgmb_earlier *earlier, const pgmb_record *record, pgmb_error *err)
{
    size_t count = earlier->models.count;
    if (count == 0 || strcmp(earlier->models.items[count - 1].name, record->model) != 0) {
        const char *path = pgmb_record_path(record);
        model next = {.name =
                          pgmb_arena_text(&earlier->arena, record->model, strlen(record->model)),
                      .path = pgmb_arena_text(&earlier->arena, path, strlen(path))};
        if (!next.name || !next.path || !pgmb_array_push(&earlier->models, next))
            return pgmb_fail_memory(err);
    }
    model *last = &earlier->models.items[earlier->models.count - 1];
    last->n_answers += pgmb_status_is_answer(record->answer.status);
    if (record->run.model_hash)
        last->content = strtoull(record->run.model_hash, NULL, 16);
    return PGMB_OK;
}

/* A model under one of the names that it goes by. */
typedef struct alias {
    const char *text;
    model *model;
    size_t n_taken; /* of those with the same text, in the first of them */
} alias;

typedef PGMB_ARRAY(alias) aliases;

static int compare_aliases(const void *a, const void *b)
{
    return strcmp(((const alias *)a)->text, ((const alias *)b)->text);
}

static bool list_unmatched(pgmb_earlier *earlier, bool by_path, aliases *list)
{
    list->count = 0;
    for (size_t i = 0; i < earlier->models.count; i++) {
        model *next = &earlier->models.items[i];
        if (!next->is_matched &&
            !pgmb_array_push(list, (alias){by_path ? next->path : next->name, next, 0}))
            return false;
    }
    if (list->count > 0)
        qsort(list->items, list->count, sizeof(alias), compare_aliases);
    return true;
}

/* The next model with the text that has not been taken; or NULL. */
static model *take(aliases *list, const char *text)
{
    size_t first = 0;
    for (size_t end = list->count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (strcmp(list->items[middle].text, text) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    size_t next = first < list->count ? first + list->items[first].n_taken : first;
    if (next >= list->count || strcmp(list->items[next].text, text) != 0)
        return NULL;
    list->items[first].n_taken++;
    list->items[next].model->is_matched = true;
    return list->items[next].model;
}

/* A link whose target has gone is listed, but holds no model. */
static bool exists(const pgmb_entry *entry)
{
    const char *path = entry->file->path;
    return entry->bundle || pgmb_path_is_stream(path) || access(path, F_OK) == 0 ||
           pgmb_input_is_file(path, NULL);
}

static bool match_by(pgmb_earlier *earlier, const pgmb_inputs *inputs, bool by_path)
{
    aliases list = {0};
    pgmb_arena arena = {0};
    bool has_memory = list_unmatched(earlier, by_path, &list);
    for (size_t position = 0; position < inputs->count && list.count && has_memory; position++) {
        pgmb_entry entry;
        has_memory = pgmb_inputs_entry(inputs, position, &arena, &entry);
        if (!earlier->by_position[position] && exists(&entry))
            earlier->by_position[position] = take(&list, by_path ? entry.path : entry.name);
        pgmb_arena_reset(&arena);
    }
    pgmb_arena_free(&arena);
    free(list.items);
    return has_memory;
}

pgmb_status pgmb_earlier_match(pgmb_earlier *earlier, const pgmb_inputs *inputs, const char *output,
                               pgmb_error *err)
{
    earlier->by_position = (const model **)calloc(inputs->count, sizeof *earlier->by_position);
    if (!earlier->by_position || !match_by(earlier, inputs, false) ||
        !match_by(earlier, inputs, true))
        return pgmb_fail_memory(err);
    const model *first_gone = NULL;
    size_t n_gone = 0;
    for (size_t i = 0; i < earlier->models.count; i++) {
        const model *next = &earlier->models.items[i];
        if (!next->is_matched && next->n_answers > 0 && n_gone++ == 0)
            first_gone = next;
    }
    if (!first_gone)
        return PGMB_OK;
    return pgmb_fail_at(err, output, 0,
                        "kept as it was, since it has answers for %zu model%s no longer among the "
                        "inputs, such as %s; add %s to drop those",
                        n_gone, n_gone == 1 ? "" : "s", first_gone->name,
                        pgmb_option_name("force"));
}

size_t pgmb_earlier_answers(const pgmb_earlier *earlier, size_t position, uint64_t content)
{
    const model *found = earlier->by_position ? earlier->by_position[position] : NULL;
    if (!found || (content && found->content && content != found->content))
        return 0;
    return found->n_answers;
}

void pgmb_earlier_free(pgmb_earlier *earlier)
{
    free(earlier->models.items);
    free((void *)earlier->by_position);
    pgmb_arena_free(&earlier->arena);
}
