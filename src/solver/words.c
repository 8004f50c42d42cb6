#include "solver/words.h"

#include "base/option_name.h"
#include "model/names.h"

#include <string.h>

pgmb_status pgmb_parse_query(const pgmb_model *model, const char *text, pgmb_arena *arena,
                             pgmb_indices *query, pgmb_error *err)
{
    uint32_t *variables = pgmb_arena_alloc(arena, strlen(text) + 1, sizeof *variables);
    bool *is_listed = pgmb_arena_alloc(arena, model->n_variables, sizeof *is_listed);
    if (!variables || !is_listed)
        return pgmb_fail_memory(err);
    memset(is_listed, 0, model->n_variables * sizeof *is_listed);
    *query = (pgmb_indices){variables, 0};
    do {
        size_t length = strcspn(text, ",");
        uint32_t variable = 0;
        PGMB_TRY(pgmb_resolve_variable(model, text, length, &variable, err));
        if (is_listed[variable])
            return pgmb_fail(err, PGMB_ERROR, "variable %s is listed twice",
                             pgmb_variable_label(model, variable).text);
        is_listed[variable] = true;
        variables[query->count++] = variable;
        text += length;
    } while (*text++);
    return PGMB_OK;
}

/* A state may hold '=', as in ">=7.5", and so may a variable. */
static pgmb_status parse_observation(const pgmb_model *model, pgmb_span text,
                                     pgmb_observation *seen, pgmb_error *err)
{
    const char *end = text.text + text.length;
    const char *sign = memchr(text.text, '=', text.length);
    if (!sign)
        return pgmb_fail(err, PGMB_ERROR, "expected VARIABLE=STATE");
    for (const char *at = sign; at; at = memchr(at + 1, '=', (size_t)(end - at - 1))) {
        if (pgmb_match_variable(model, text.text, (size_t)(at - text.text)) != PGMB_NONE) {
            sign = at;
            break;
        }
    }
    PGMB_TRY(
        pgmb_resolve_variable(model, text.text, (size_t)(sign - text.text), &seen->variable, err));
    return pgmb_resolve_state(model, seen->variable, sign + 1, (size_t)(end - sign - 1),
                              &seen->state, err);
}

/* One observation, or several with commas between them. */
static pgmb_status parse_observations(const pgmb_model *model, const char *text,
                                      pgmb_observation *observations, size_t *count,
                                      pgmb_error *err)
{
    for (;;) {
        pgmb_observation *seen = &observations[(*count)++];
        size_t length = strcspn(text, ",");
        pgmb_status status = parse_observation(model, (pgmb_span){text, strlen(text)}, seen, err);
        if (status == PGMB_OK || !strchr(text + length, '='))
            return status;
        PGMB_TRY(parse_observation(model, (pgmb_span){text, length}, seen, err));
        text += length + 1;
    }
}

pgmb_status pgmb_parse_evidence(const pgmb_model *model, const char *const *texts, size_t count,
                                pgmb_arena *arena, pgmb_evidence *evidence, pgmb_error *err)
{
    *evidence = (pgmb_evidence){0};
    if (count == 0)
        return PGMB_OK;
    size_t most = 0;
    for (size_t i = 0; i < count; i++)
        most += strlen(texts[i]) + 1;
    pgmb_observation *observations = pgmb_arena_alloc(arena, most, sizeof *observations);
    if (!observations)
        return pgmb_fail_memory(err);
    evidence->observations = observations;
    for (size_t i = 0; i < count; i++)
        if (parse_observations(model, texts[i], observations, &evidence->count, err) != PGMB_OK)
            return pgmb_fail(err, PGMB_ERROR, "%s %s: %s", pgmb_option_name("observations"),
                             texts[i], err->message);
    return PGMB_OK;
}
