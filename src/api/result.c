/* A result's memory, and its records by field. */
#include "api/result.h"

#include "base/error.h"
#include "results/fields.h"
#include "results/scores.h"

#include <stdlib.h>

pgmb_status pgmb_result_new(pgmb_result **result, pgmb_error *err)
{
    *result = calloc(1, sizeof **result);
    return *result ? PGMB_OK : pgmb_fail_memory(err);
}

static void free_arenas(pgmb_arenas *arenas)
{
    for (size_t i = 0; i < arenas->count; i++)
        pgmb_arena_free(&arenas->items[i]);
    free(arenas->items);
}

void pgmb_result_free(pgmb_result *result)
{
    if (!result)
        return;
    free(result->answers.items);
    free(result->cases.items);
    free_arenas(&result->case_arenas);
    free_arenas(&result->kept);
    free_arenas(&result->scratch);
    pgmb_arena_free(&result->arena);
    pgmb_record_list_free(&result->stored);
    free(result);
}

void pgmb_result_clear(pgmb_result *result)
{
    result->answers.count = 0;
    pgmb_arena_reset(&result->arena);
    pgmb_record_list_clear(&result->stored);
    result->stored.drops_shard_marks = false;
}

size_t pgmb_result_count(const pgmb_result *result)
{
    return result->answers.count + result->stored.records.count;
}

const pgmb_answer *pgmb_result_answer(const pgmb_result *result, size_t index)
{
    if (index < result->stored.records.count)
        return &result->stored.records.items[index].answer;
    return index < result->answers.count ? &result->answers.items[index] : NULL;
}

pgmb_status pgmb_result_status(const pgmb_result *result, size_t index)
{
    const pgmb_answer *answer = pgmb_result_answer(result, index);
    return answer ? answer->status : PGMB_ERROR;
}

const char *pgmb_result_message(const pgmb_result *result, size_t index)
{
    const pgmb_answer *answer = pgmb_result_answer(result, index);
    if (!answer)
        return "the result has no such case";
    return answer->message ? answer->message : "";
}

const pgmb_record *pgmb_result_record(const pgmb_result *result, size_t index, pgmb_record *room)
{
    if (index < result->stored.records.count)
        return &result->stored.records.items[index];
    *room = result->common;
    room->case_index = index;
    pgmb_record_set_case(room, &result->cases.items[index]);
    room->answer = result->answers.items[index];
    room->seconds = room->answer.effort.plan_seconds + room->answer.effort.solve_seconds;
    return room;
}

pgmb_scores pgmb_result_scores(const pgmb_result *result, size_t *confusion, uint32_t n_states)
{
    pgmb_score_totals totals = {.confusion = confusion, .n_states = n_states};
    if (confusion)
        memset(confusion, 0, (size_t)n_states * n_states * sizeof *confusion);
    for (size_t i = 0; i < pgmb_result_count(result); i++) {
        pgmb_record room;
        pgmb_score_add(&totals, pgmb_score_case(pgmb_result_record(result, i, &room)));
    }
    return pgmb_score_means(&totals);
}

/* ---- Fields ---- */

uint32_t pgmb_field_count(void)
{
    return PGMB_N_FIELDS;
}

pgmb_field_info pgmb_field_describe(uint32_t field)
{
    if (field >= PGMB_N_FIELDS)
        return (pgmb_field_info){0};
    const pgmb_field *found = &pgmb_fields[field];
    return (pgmb_field_info){found->object, found->key, found->element, found->shape};
}

uint32_t pgmb_field_named(const char *name)
{
    const char *dot = strchr(name, '.');
    pgmb_span object = {name, dot ? (size_t)(dot - name) : 0};
    for (uint32_t f = 0; f < PGMB_N_FIELDS; f++) {
        const pgmb_field *field = &pgmb_fields[f];
        if (pgmb_name_is(field->object ? field->object : "", object) &&
            strcmp(field->key, dot ? dot + 1 : name) == 0)
            return f;
    }
    return PGMB_NONE;
}

static bool lies_in(const pgmb_field *field, size_t offset, size_t size)
{
    return field->offset >= offset && field->offset < offset + size;
}

/* Where a query keeps most fields, which spares putting its record together. Otherwise NULL. */
static const void *member_in_query(const pgmb_result *result, size_t index, const pgmb_field *field)
{
    const size_t answer_at = offsetof(pgmb_record, answer);
    if (index >= result->answers.count || field->is_known)
        return NULL;
    if (lies_in(field, answer_at, sizeof(pgmb_answer)))
        return (const char *)&result->answers.items[index] + (field->offset - answer_at);
    if (lies_in(field, offsetof(pgmb_record, run), sizeof(pgmb_run)))
        return (const char *)&result->common + field->offset;
    return NULL;
}

bool pgmb_result_field(const pgmb_result *result, size_t index, uint32_t field,
                       pgmb_field_value *value)
{
    *value = (pgmb_field_value){0};
    if (index >= pgmb_result_count(result) || field >= PGMB_N_FIELDS)
        return false;
    const void *member = member_in_query(result, index, &pgmb_fields[field]);
    if (member)
        return pgmb_field_get_member(&pgmb_fields[field], member, value);
    pgmb_record room;
    return pgmb_field_get(&pgmb_fields[field], pgmb_result_record(result, index, &room), value);
}
