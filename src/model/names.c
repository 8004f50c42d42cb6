#include "model/names.h"

#include "base/array.h"
#include "base/error.h"
#include "base/option_name.h"
#include "base/utf8.h"
#include "model/suggest.h"

#include <stdio.h>
#include <string.h>

pgmb_label pgmb_quote(const char *text, size_t length)
{
    pgmb_label label;
    char shown[sizeof label.text] = "";
    snprintf(shown, sizeof shown, "%.*s", (int)PGMB_MIN(length, sizeof shown), length ? text : "");
    char *end = stpcpy(label.text, "'");
    const char *next = shown;
    while (*next && end + sizeof "\\xNN...'" <= label.text + sizeof label.text) {
        size_t size = (unsigned char)*next < PGMB_ASCII_END ? 1 : pgmb_utf8_length(next);
        if (size > 0)
            end = mempcpy(end, next, size);
        else
            end += snprintf(end, sizeof "\\xNN", "\\x%02x", (unsigned char)*next);
        next += PGMB_MAX(size, 1);
    }
    stpcpy(end, *next ? "...'" : "'");
    return label;
}

static pgmb_label label_of(pgmb_name_list list, uint32_t index)
{
    if (list.names && index < list.count)
        return pgmb_quote(list.names[index], strlen(list.names[index]));
    pgmb_label label;
    snprintf(label.text, sizeof label.text, "%u", index);
    return label;
}

pgmb_label pgmb_variable_label(const pgmb_model *model, uint32_t variable)
{
    return label_of(pgmb_variable_list(model), variable);
}

pgmb_label pgmb_state_label(const pgmb_model *model, uint32_t variable, uint32_t state)
{
    return label_of(pgmb_state_list(model, variable), state);
}

static uint32_t find(const pgmb_model *model, pgmb_name_list list, pgmb_span name)
{
    return list.names ? pgmb_name_index_find(&model->names, list, name) : PGMB_NONE;
}

uint32_t pgmb_model_find_variable(const pgmb_model *model, const char *name, size_t length)
{
    return find(model, pgmb_variable_list(model), (pgmb_span){name, length});
}

uint32_t pgmb_model_find_state(const pgmb_model *model, uint32_t variable, const char *name,
                               size_t length)
{
    return find(model, pgmb_state_list(model, variable), (pgmb_span){name, length});
}

static uint32_t parse_index(pgmb_span token, uint32_t count)
{
    uint64_t index = 0;
    for (size_t at = 0; at < token.length; at++) {
        if (token.text[at] < '0' || token.text[at] > '9')
            return PGMB_NONE;
        index = index * 10 + (uint64_t)(token.text[at] - '0');
        if (index >= count)
            return PGMB_NONE;
    }
    return token.length > 0 ? (uint32_t)index : PGMB_NONE;
}

static uint32_t match(const pgmb_model *model, pgmb_name_list list, pgmb_span token)
{
    if (!list.names)
        return parse_index(pgmb_without_zero_fraction(pgmb_span_trim(token)), list.count);
    uint32_t index = pgmb_name_index_match(&model->names, list, token);
    if (index == PGMB_NONE) {
        pgmb_span whole = pgmb_without_zero_fraction(pgmb_span_trim(token));
        index = whole.length < token.length ? find(model, list, whole) : PGMB_NONE;
    }
    return index == PGMB_AMBIGUOUS ? PGMB_NONE : index;
}

uint32_t pgmb_match_variable(const pgmb_model *model, const char *token, size_t length)
{
    return match(model, pgmb_variable_list(model), (pgmb_span){token, length});
}

uint32_t pgmb_match_state(const pgmb_model *model, uint32_t variable, const char *token,
                          size_t length)
{
    return match(model, pgmb_state_list(model, variable), (pgmb_span){token, length});
}

/* Whether the part of the token that a message would show is valid UTF-8. */
static bool is_utf8(pgmb_span token)
{
    pgmb_label start;
    snprintf(start.text, sizeof start.text, "%.*s", (int)PGMB_MIN(token.length, sizeof start.text),
             token.length ? token.text : "");
    const char *end = pgmb_utf8_end(start.text);
    return !*end || end + PGMB_MOST_UTF8_BYTES >= start.text + sizeof start.text;
}

/* Adds to the message why nothing in the list matches, and what would. */
static pgmb_status explain_miss(const pgmb_model *model, pgmb_name_list list, pgmb_span token,
                                const char *plural, pgmb_error *err)
{
    if (list.count == 0)
        return pgmb_fail(err, PGMB_ERROR, "%s: there are no %s", err->message, plural);
    if (!list.names)
        return pgmb_fail(err, PGMB_ERROR, "%s: its %s have no names, and count from 0 to %u",
                         err->message, plural, list.count - 1);
    if (!is_utf8(token))
        return pgmb_fail(err, PGMB_ERROR,
                         "%s, which is not UTF-8; give the file's encoding with %s", err->message,
                         pgmb_option_name("encoding"));
    if (pgmb_name_index_match(&model->names, list, token) == PGMB_AMBIGUOUS)
        pgmb_error_format(err, NULL, 0, "%s: several differ from it only in case or spaces",
                          err->message);
    token = pgmb_span_trim(token);
    pgmb_error_suggest(err, token.text, token.length, list.names, list.count);
    return PGMB_ERROR;
}

pgmb_status pgmb_resolve_variable(const pgmb_model *model, const char *token, size_t length,
                                  uint32_t *variable, pgmb_error *err)
{
    *variable = pgmb_match_variable(model, token, length);
    if (*variable != PGMB_NONE)
        return PGMB_OK;
    pgmb_error_format(err, NULL, 0, "the model has no variable %s", pgmb_quote(token, length).text);
    return explain_miss(model, pgmb_variable_list(model), (pgmb_span){token, length}, "variables",
                        err);
}

pgmb_status pgmb_resolve_state(const pgmb_model *model, uint32_t variable, const char *token,
                               size_t length, uint32_t *state, pgmb_error *err)
{
    *state = pgmb_match_state(model, variable, token, length);
    if (*state != PGMB_NONE)
        return PGMB_OK;
    pgmb_error_format(err, NULL, 0, "variable %s has no state %s",
                      pgmb_variable_label(model, variable).text, pgmb_quote(token, length).text);
    return explain_miss(model, pgmb_state_list(model, variable), (pgmb_span){token, length},
                        "states", err);
}

pgmb_status pgmb_model_variable_named(const pgmb_model *model, const char *text, uint32_t *variable,
                                      pgmb_error *err)
{
    return pgmb_resolve_variable(model, text, strlen(text), variable, err);
}

pgmb_status pgmb_model_observe(const pgmb_model *model, const char *variable, const char *state,
                               pgmb_observation *observation, pgmb_error *err)
{
    pgmb_observation found;
    PGMB_TRY(pgmb_model_variable_named(model, variable, &found.variable, err));
    PGMB_TRY(pgmb_resolve_state(model, found.variable, state, strlen(state), &found.state, err));
    *observation = found;
    return PGMB_OK;
}

bool pgmb_same_states(const pgmb_model *model, const uint32_t *a, const uint32_t *b, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        pgmb_name_list first = pgmb_state_list(model, a[i]);
        pgmb_name_list second = pgmb_state_list(model, b[i]);
        if (first.count != second.count || !first.names != !second.names)
            return false;
        for (uint32_t s = 0; first.names && s < first.count; s++)
            if (strcmp(first.names[s], second.names[s]) != 0)
                return false;
    }
    return true;
}
