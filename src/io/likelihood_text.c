#include "io/likelihood_text.h"

#include "base/float_mode.h"
#include "io/decimal.h"
#include "io/numbers.h"
#include "model/names.h"

#include <math.h>
#include <string.h>

bool pgmb_states_have(const pgmb_model *model, uint32_t variable, const char *marks)
{
    pgmb_name_list states = pgmb_state_list(model, variable);
    for (uint32_t s = 0; states.names && s < states.count; s++)
        if (strpbrk(states.names[s], marks))
            return true;
    return false;
}

/* The text from `start` up to the next such mark, or to the end. */
static pgmb_span up_to(char mark, const char *start, const char *end)
{
    const char *found = memchr(start, mark, (size_t)(end - start));
    return (pgmb_span){start, (size_t)((found ? found : end) - start)};
}

static double *new_weights(const pgmb_model *model, uint32_t variable, pgmb_arena *arena,
                           pgmb_likelihood *likelihood)
{
    double *weights = pgmb_arena_alloc(arena, model->cardinalities[variable], sizeof *weights);
    *likelihood = (pgmb_likelihood){variable, weights};
    return weights;
}

/* ---- Weights ---- */

/* Returns the weight's end, or NULL if it is none. */
static const char *read_weight(const char *start, const char *end, double *weight)
{
    const char *after = pgmb_parse_short_decimal(start, end, weight);
    if (!after || (after < end && *after != ':')) {
        pgmb_span word = up_to(':', start, end);
        after = start + word.length;
        word = pgmb_span_trim(word);
        if (pgmb_parse_double(word.text, word.length, weight) != PGMB_PARSED)
            return NULL;
    }
    return *weight >= 0 && *weight < INFINITY ? after : NULL;
}

static pgmb_status refuse_weights(const pgmb_model *model, uint32_t variable, pgmb_span text,
                                  pgmb_error *err)
{
    return pgmb_fail(err, PGMB_ERROR,
                     "variable %s has no state %s, and a likelihood for it is %u numbers from 0, "
                     "with ':' between them%s",
                     pgmb_variable_label(model, variable).text,
                     pgmb_quote(text.text, text.length).text, model->cardinalities[variable],
                     memchr(text.text, ',', text.length) ? "; write decimals with a point" : "");
}

pgmb_status pgmb_parse_weights(const pgmb_model *model, uint32_t variable, pgmb_span text,
                               pgmb_arena *arena, pgmb_likelihood *likelihood, pgmb_error *err)
{
    double *weights = new_weights(model, variable, arena, likelihood);
    if (!weights)
        return pgmb_fail_memory(err);
    uint32_t n_states = model->cardinalities[variable];
    const char *end = text.text + text.length;
    const char *at = read_weight(text.text, end, weights);
    uint32_t count = 1;
    for (; at && at < end && count < n_states; count++)
        at = read_weight(at + 1, end, &weights[count]);
    if (at != end || count < n_states)
        return refuse_weights(model, variable, text, err);
    return PGMB_OK;
}

/* ---- Sets ---- */

/* A state's own name may hold a bar, so a member that is no state is tried with the next ones. */
static pgmb_status read_member(const pgmb_model *model, uint32_t variable, const char *end,
                               pgmb_span *member, uint32_t *state, pgmb_error *err)
{
    const int most_bars_in_a_name = 8;
    pgmb_span shortest = *member;
    for (int i = 0; i <= most_bars_in_a_name; i++) {
        *state = pgmb_match_state(model, variable, member->text, member->length);
        if (*state != PGMB_NONE)
            return PGMB_OK;
        if (member->text + member->length == end)
            break;
        member->length += 1 + up_to('|', member->text + member->length + 1, end).length;
    }
    return pgmb_resolve_state(model, variable, shortest.text, shortest.length, state, err);
}

static pgmb_status parse_set(const pgmb_model *model, uint32_t variable, pgmb_span text,
                             bool is_negated, double *weights, pgmb_error *err)
{
    for (uint32_t s = 0; s < model->cardinalities[variable]; s++)
        weights[s] = is_negated;
    uint32_t state = pgmb_match_state(model, variable, text.text, text.length);
    if (state != PGMB_NONE) {
        weights[state] = !is_negated;
        return PGMB_OK;
    }
    const char *end = text.text + text.length;
    for (const char *at = text.text;; at++) {
        pgmb_span member = up_to('|', at, end);
        PGMB_TRY(read_member(model, variable, end, &member, &state, err));
        weights[state] = !is_negated;
        at += member.length;
        if (at == end)
            return PGMB_OK;
    }
}

pgmb_status pgmb_parse_negation(const pgmb_model *model, uint32_t variable, pgmb_span text,
                                pgmb_arena *arena, pgmb_likelihood *likelihood, pgmb_error *err)
{
    double *weights = new_weights(model, variable, arena, likelihood);
    if (!weights)
        return pgmb_fail_memory(err);
    return parse_set(model, variable, (pgmb_span){text.text + 1, text.length - 1}, true, weights,
                     err);
}

/* A set may start with a state whose own name starts with the mark. */
static bool is_negation(const pgmb_model *model, uint32_t variable, pgmb_span text)
{
    pgmb_span first = up_to('|', text.text, text.text + text.length);
    return first.length > 0 && first.text[0] == '!' &&
           pgmb_match_state(model, variable, first.text, first.length) == PGMB_NONE;
}

pgmb_status pgmb_parse_likelihood(const pgmb_model *model, uint32_t variable, pgmb_span text,
                                  pgmb_arena *arena, pgmb_likelihood *likelihood, pgmb_error *err)
{
    if (memchr(text.text, ':', text.length) && !pgmb_states_have(model, variable, ":"))
        return pgmb_parse_weights(model, variable, text, arena, likelihood, err);
    pgmb_span bare = pgmb_span_trim(text);
    if (is_negation(model, variable, bare))
        return pgmb_parse_negation(model, variable, bare, arena, likelihood, err);
    double *weights = new_weights(model, variable, arena, likelihood);
    if (!weights)
        return pgmb_fail_memory(err);
    return parse_set(model, variable, text, false, weights, err);
}

pgmb_status pgmb_model_weigh(const pgmb_model *model, uint32_t variable, const char *text,
                             double *weights, pgmb_error *err)
{
    PGMB_USE_OWN_FLOAT_MODE();
    pgmb_span span = {text, strlen(text)};
    if (pgmb_match_state(model, variable, span.text, span.length) != PGMB_NONE)
        return parse_set(model, variable, span, false, weights, err);
    pgmb_arena arena = {0};
    pgmb_likelihood found;
    pgmb_status status = pgmb_parse_likelihood(model, variable, span, &arena, &found, err);
    if (status == PGMB_OK)
        memcpy(weights, found.weights, model->cardinalities[variable] * sizeof *weights);
    pgmb_arena_free(&arena);
    return status;
}
