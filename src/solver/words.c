#include "solver/words.h"

#include "base/option_name.h"
#include "io/likelihood_text.h"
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

typedef struct evidence_parser {
    const pgmb_model *model;
    pgmb_arena *arena;
    pgmb_observation *observations;
    size_t n_observations;
    pgmb_likelihood *likelihoods;
    size_t n_likelihoods;
} evidence_parser;

static pgmb_status parse_value(evidence_parser *in, uint32_t variable, pgmb_span value,
                               pgmb_error *err)
{
    uint32_t state = pgmb_match_state(in->model, variable, value.text, value.length);
    if (state != PGMB_NONE) {
        in->observations[in->n_observations++] = (pgmb_observation){variable, state};
        return PGMB_OK;
    }
    PGMB_TRY(pgmb_parse_likelihood(in->model, variable, value, in->arena,
                                   &in->likelihoods[in->n_likelihoods], err));
    in->n_likelihoods++;
    return PGMB_OK;
}

/* A state may hold '=', as in ">=7.5", and so may a variable. */
static pgmb_status parse_observation(evidence_parser *in, pgmb_span text, pgmb_error *err)
{
    const char *end = text.text + text.length;
    const char *sign = memchr(text.text, '=', text.length);
    if (!sign)
        return pgmb_fail(err, PGMB_ERROR, "expected VARIABLE=STATE");
    for (const char *at = sign; at; at = memchr(at + 1, '=', (size_t)(end - at - 1))) {
        if (pgmb_match_variable(in->model, text.text, (size_t)(at - text.text)) != PGMB_NONE) {
            sign = at;
            break;
        }
    }
    uint32_t variable = 0;
    if (pgmb_resolve_variable(in->model, text.text, (size_t)(sign - text.text), &variable, err))
        return pgmb_fail(err, PGMB_ERROR, "%s%s", err->message,
                         sign > text.text && sign[-1] == '!' ? "; write VARIABLE=!STATE" : "");
    return parse_value(in, variable, (pgmb_span){sign + 1, (size_t)(end - sign - 1)}, err);
}

/* One observation, or several with commas between them. */
static pgmb_status parse_observations(evidence_parser *in, const char *text, pgmb_error *err)
{
    for (;;) {
        size_t length = strcspn(text, ",");
        pgmb_status status = parse_observation(in, (pgmb_span){text, strlen(text)}, err);
        if (status == PGMB_OK || !strchr(text + length, '='))
            return status;
        PGMB_TRY(parse_observation(in, (pgmb_span){text, length}, err));
        text += length + 1;
    }
}

pgmb_status pgmb_parse_evidence(const pgmb_model *model, const char *option,
                                const char *const *texts, size_t count, pgmb_arena *arena,
                                pgmb_typed_evidence *evidence, pgmb_error *err)
{
    *evidence = (pgmb_typed_evidence){0};
    if (count == 0)
        return PGMB_OK;
    size_t most = 0;
    for (size_t i = 0; i < count; i++)
        most += strlen(texts[i]) + 1;
    evidence_parser in = {model, arena,
                          .observations = pgmb_arena_alloc(arena, most, sizeof *in.observations),
                          .likelihoods = pgmb_arena_alloc(arena, most, sizeof *in.likelihoods)};
    if (!in.observations || !in.likelihoods)
        return pgmb_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        if (parse_observations(&in, texts[i], err) != PGMB_OK)
            return pgmb_fail(err, PGMB_ERROR, "%s %s: %s", pgmb_option_name(option), texts[i],
                             err->message);
    *evidence = (pgmb_typed_evidence){{in.observations, in.n_observations},
                                      {in.likelihoods, in.n_likelihoods}};
    return PGMB_OK;
}
