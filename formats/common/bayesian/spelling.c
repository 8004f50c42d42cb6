#include "formats/common/bayesian/spelling.h"

#include "base/error.h"
#include "formats/common/bayesian/network.h"
#include "io/numbers.h"
#include "model/limits.h"

#include <stdio.h>
#include <string.h>

typedef struct speller {
    const pgmb_model *model;
    pgmb_arena *arena;
    pgmb_name_rule *is_bare;
    size_t n_respelled;
    const char *example_before;
    const char *example_after;
} speller;

/* The new names of one list. */
typedef struct respelled {
    pgmb_name_index index;
    const char **names;
    uint32_t count;
    size_t last_suffix; /* never reused, so that many like names do not try the same ones */
} respelled;

bool pgmb_name_is_quotable(const char *name)
{
    for (; *name; name++)
        if ((unsigned char)*name < ' ' || *name == '"' || *name == '\\')
            return false;
    return true;
}

bool pgmb_name_is_identifier(const char *name, const char *bytes, const char *const *keywords)
{
    while (*keywords && strcmp(name, *keywords) != 0)
        keywords++;
    return !*keywords && strspn(name, PGMB_LETTERS "_") > 0 && name[strspn(name, bytes)] == '\0';
}

/* Reads one character of valid UTF-8. */
static uint32_t next_character(const char **text)
{
    unsigned char lead = (unsigned char)*(*text)++;
    uint32_t character = lead < 0x80 ? lead
                                     : lead & (lead < 0xe0   ? 0x1fU
                                               : lead < 0xf0 ? 0x0fU
                                                             : 7U);
    while ((**text & 0xc0) == 0x80)
        character = character << 6 | (*(*text)++ & 0x3f);
    return character;
}

/* States such as <5 and >5 differ only in a sign, so signs become words. */
static const char *word_for_sign(uint32_t character, bool is_first)
{
    switch (character) {
    case '<':
        return "lt";
    case '>':
        return "gt";
    case '=':
        return "eq";
    case '+':
        return "plus";
    case '%':
        return "pct";
    case '-':
        return is_first ? "minus" : "_";
    default:
        return "_";
    }
}

/* Writes an ASCII identifier to PGMB_MAX_NAME_BYTES of room, leaving enough for a suffix. */
static size_t transliterate(const char *name, char *word)
{
    const size_t longest_piece = sizeof "u10ffff";
    const size_t most = PGMB_MAX_NAME_BYTES - PGMB_NUMBER_SIZE - longest_piece;
    size_t length = 0;
    while (*name && length < most) {
        uint32_t character = next_character(&name);
        if (character >= 0x80)
            length += (size_t)snprintf(word + length, longest_piece, "u%04x", character & 0xffffff);
        else if (strchr(PGMB_WORD_BYTES, (int)character))
            word[length++] = (char)character;
        else
            length = (size_t)(stpcpy(word + length, word_for_sign(character, length == 0)) - word);
    }
    word[length] = '\0';
    if (strspn(word, PGMB_LETTERS) == 0) {
        memmove(word + 1, word, ++length);
        word[0] = 'x';
    }
    return length;
}

static bool is_taken(const speller *state, pgmb_name_list list, const respelled *fresh,
                     const char *word)
{
    pgmb_span name = {word, strlen(word)};
    pgmb_name_list fresh_list = {fresh->names, fresh->count, 0};
    return pgmb_name_index_find(&state->model->names, list, name) != PGMB_NONE ||
           pgmb_name_index_find(&fresh->index, fresh_list, name) != PGMB_NONE;
}

/* NULL if memory runs out. */
static const char *respell(speller *state, pgmb_name_list list, const char *name,
                           pgmb_name_rule *rule, respelled *fresh)
{
    char word[PGMB_MAX_NAME_BYTES];
    size_t length = transliterate(name, word);
    while (!rule(word) || is_taken(state, list, fresh, word))
        snprintf(word + length, sizeof word - length, "_%zu", ++fresh->last_suffix);

    const char *copy = pgmb_arena_text(state->arena, word, strlen(word));
    if (!copy || !pgmb_name_index_reserve(&fresh->index, fresh->count, 1))
        return NULL;
    fresh->names[fresh->count++] = copy;
    pgmb_name_index_add(&fresh->index, (pgmb_name_list){fresh->names, fresh->count, 0});
    if (state->n_respelled++ == 0) {
        state->example_before = name;
        state->example_after = copy;
    }
    return copy;
}

/* The list itself if all of it keeps the rule; NULL if memory runs out. */
static const char *const *spell_list(speller *state, pgmb_name_list list, pgmb_name_rule *rule)
{
    uint32_t n_kept = 0;
    while (n_kept < list.count && rule(list.names[n_kept]))
        n_kept++;
    if (n_kept == list.count)
        return list.names;

    const char **names = pgmb_arena_alloc(state->arena, 2 * (size_t)list.count, sizeof *names);
    if (!names)
        return NULL;
    respelled fresh = {.names = names + list.count};
    for (uint32_t i = 0; names && i < list.count; i++) {
        const char *name = list.names[i];
        names[i] = rule(name) ? name : respell(state, list, name, rule, &fresh);
        if (!names[i])
            names = NULL;
    }
    pgmb_name_index_free(&fresh.index);
    return names;
}

/* Spells the list, and then puts quotes where they are needed. NULL if memory runs out. */
static const char *const *spell_and_quote(speller *state, pgmb_name_list list, pgmb_name_rule *rule)
{
    const char *const *spelled = spell_list(state, list, rule);
    const char **quoted = NULL;
    for (uint32_t i = 0; spelled && state->is_bare && i < list.count; i++) {
        if (state->is_bare(spelled[i]))
            continue;
        if (!quoted)
            quoted = pgmb_arena_copy(state->arena, spelled, list.count, sizeof *quoted);
        size_t size = strlen(spelled[i]) + sizeof "\"\"";
        char *name = pgmb_arena_alloc(state->arena, size, 1);
        if (!quoted || !name)
            return NULL;
        snprintf(name, size, "\"%s\"", spelled[i]);
        quoted[i] = name;
    }
    return quoted ? quoted : spelled;
}

static const char *const *number_list(pgmb_arena *arena, const char *prefix, uint32_t count)
{
    const char **names = pgmb_arena_alloc(arena, count, sizeof *names);
    for (uint32_t i = 0; names && i < count; i++) {
        char name[2 * PGMB_NUMBER_SIZE];
        char *end = pgmb_print_unsigned(stpcpy(name, prefix), i);
        names[i] = pgmb_arena_text(arena, name, (size_t)(end - name));
        if (!names[i])
            return NULL;
    }
    return names;
}

static bool spell_states(speller *state, pgmb_spelling *spelling, pgmb_name_rule *rule)
{
    const pgmb_model *model = state->model;
    uint32_t most_unnamed = 0;
    for (uint32_t v = 0; v < model->n_variables; v++)
        if (!pgmb_state_list(model, v).names)
            most_unnamed = PGMB_MAX(most_unnamed, model->cardinalities[v]);
    const char *const *numbers = number_list(state->arena, "", most_unnamed);

    spelling->states = pgmb_arena_alloc(state->arena, model->n_variables, sizeof *spelling->states);
    for (uint32_t v = 0; spelling->states && v < model->n_variables; v++) {
        pgmb_name_list list = pgmb_state_list(model, v);
        spelling->states[v] = list.names ? spell_and_quote(state, list, rule) : numbers;
        if (!spelling->states[v])
            return false;
    }
    return spelling->states != NULL;
}

pgmb_status pgmb_spell(pgmb_spelling *spelling, const pgmb_model *model,
                       const pgmb_name_rules *rules, pgmb_arena *arena, pgmb_error *note,
                       pgmb_error *err)
{
    speller state = {.model = model, .arena = arena, .is_bare = rules->is_bare};
    spelling->variables = model->variable_names
                              ? spell_and_quote(&state, pgmb_variable_list(model), rules->variable)
                              : number_list(arena, "x", model->n_variables);
    if (!spelling->variables || !spell_states(&state, spelling, rules->state))
        return pgmb_fail_memory(err);

    const char *name = model->name ? model->name : PGMB_NAMELESS_NETWORK;
    const char *const *network = spell_list(&state, (pgmb_name_list){&name, 1, 0}, rules->network);
    if (!network)
        return pgmb_fail_memory(err);
    spelling->network = *network;

    if (state.n_respelled > 0)
        pgmb_error_format(note, NULL, 0, "respelled %zu %s %s as %s; yaml and hdf5 keep every name",
                          state.n_respelled, state.n_respelled == 1 ? "name:" : "names, the first",
                          pgmb_quote(state.example_before, strlen(state.example_before)).text,
                          pgmb_quote(state.example_after, strlen(state.example_after)).text);
    return PGMB_OK;
}
