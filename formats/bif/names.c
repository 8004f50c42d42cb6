#include "formats/bif/names.h"

#include "base/error.h"

#include <string.h>

/* Reads one name or, as pgmpy writes them, bare words up to a comma or a bracket. */
static pgmb_status read_phrase(pgmb_scanner *scanner, const char *what, pgmb_span *phrase)
{
    PGMB_TRY(pgmb_scan_name(scanner, what));
    *phrase = pgmb_span_of_token(scanner->token);
    while (scanner->token.kind == PGMB_TOKEN_WORD && *scanner->cursor == ' ') {
        const char *next = scanner->cursor + strspn(scanner->cursor, " ");
        if (strchr(",{}()[];|\"", *next) || !pgmb_scan_peek(scanner) || scanner->cursor != next)
            break;
        PGMB_TRY(pgmb_scan(scanner));
        phrase->length = (size_t)(scanner->cursor - phrase->text);
    }
    return PGMB_OK;
}

pgmb_status pgmb_bif_read_block_name(pgmb_block_reader *reader, const char *what, pgmb_span *name)
{
    pgmb_scanner *scanner = &reader->scanner;
    pgmb_scan_peek(scanner);
    const char *start = scanner->cursor;
    size_t length = strcspn(start, PGMB_NOT_IN_RAW_NAMES);
    bool may_be_raw = length > 0 && start[length] == '{';
    if (!may_be_raw || !pgmb_scan_is_punctuation(scanner, *start)) {
        PGMB_TRY(read_phrase(scanner, what, name));
        reader->has_raw_names |= name->text != scanner->token.text;
        if (!may_be_raw || pgmb_scan_peek(scanner) == '{')
            return PGMB_OK;
    }
    *name = pgmb_span_trim((pgmb_span){start, length});
    scanner->cursor = start + length;
    reader->has_raw_names = true;
    return PGMB_OK;
}

/* ---- Lists of states ---- */

static pgmb_status read_states(pgmb_block_reader *reader, bool as_phrases)
{
    pgmb_scanner *scanner = &reader->scanner;
    reader->network.states.count = 0;
    while (!pgmb_scan_accept(scanner, '}')) {
        pgmb_span name;
        if (as_phrases) {
            PGMB_TRY(read_phrase(scanner, "a state's name", &name));
        } else {
            PGMB_TRY(pgmb_scan_name(scanner, "a state's name or '}'"));
            name = pgmb_span_of_token(scanner->token);
        }
        PGMB_TRY(pgmb_network_add_state(&reader->network, name, name.text));
    }
    return PGMB_OK;
}

static pgmb_status read_tokens(pgmb_block_reader *reader, pgmb_span variable, uint32_t declared)
{
    pgmb_scanner *scanner = &reader->scanner;
    /* Commas are optional, so only the count tells whether a space parts two states. */
    const char *list = scanner->cursor;
    PGMB_TRY(read_states(reader, false));
    size_t n_words = reader->network.states.count;
    if (n_words > declared &&
        (declared > 1 || !memchr(list, ',', (size_t)(scanner->cursor - list)))) {
        scanner->cursor = list;
        PGMB_TRY(read_states(reader, true));
    }
    if (reader->network.states.count != declared)
        return pgmb_network_fail(
            &reader->network, list, "variable %s declares %u states, but lists %zu",
            pgmb_quote(variable.text, variable.length).text, declared, n_words);
    return PGMB_OK;
}

/* Up to the next comma, or the next outside brackets. An interval may close with another kind of
 * bracket than it opened with. */
static size_t raw_name_length(const char *text, bool minds_brackets)
{
    size_t length = 0;
    for (size_t depth = 0; !strchr(PGMB_NOT_IN_RAW_NAMES, text[length]); length++) {
        if (text[length] == ',' && depth == 0)
            break;
        if (minds_brackets && strchr("([", text[length]))
            depth++;
        else if (depth > 0 && strchr(")]", text[length]))
            depth--;
    }
    return length;
}

/* Leaves the network without states if the text is no such list. */
static pgmb_status read_raw(pgmb_block_reader *reader, const char *text, bool minds_brackets)
{
    const char *const spaces = " \t\r\n";
    reader->network.states.count = 0;
    do {
        text += strspn(text, spaces);
        size_t length = raw_name_length(text, minds_brackets);
        if (length == 0)
            break;
        PGMB_TRY(pgmb_network_add_state(&reader->network, pgmb_span_trim((pgmb_span){text, length}),
                                        text));
        text += length + strspn(text + length, spaces);
        if (*text == '}') {
            reader->scanner.cursor = text + 1;
            return PGMB_OK;
        }
    } while (*text++ == ',');
    reader->network.states.count = 0;
    return PGMB_OK;
}

/* Whether the list has punctuation that no token may hold, and no comment that would explain it. */
static bool is_raw_list(const char *list)
{
    size_t length = strcspn(list, "}");
    return list[strcspn(list, "()[]|}")] != '}' && !memmem(list, length, "//", 2) &&
           !memmem(list, length, "/*", 2);
}

pgmb_status pgmb_bif_read_states(pgmb_block_reader *reader, pgmb_span variable, uint32_t count)
{
    const char *list = reader->scanner.cursor;
    if (count == 0 || !is_raw_list(list))
        return read_tokens(reader, variable, count);
    PGMB_TRY(read_raw(reader, list, true));
    if (reader->network.states.count != count)
        PGMB_TRY(read_raw(reader, list, false));
    if (reader->network.states.count == count) {
        reader->has_raw_names = true;
        return PGMB_OK;
    }
    reader->scanner.cursor = list;
    return read_tokens(reader, variable, count);
}

/* ---- Rows ---- */

/* Rows mostly come in order, so a parent has the state that it had in the last row, or the next. */
static uint32_t find_state(const pgmb_model *model, uint32_t parent, uint32_t last, pgmb_span name)
{
    const char *const *names = model->state_names[parent];
    uint32_t next = last + 1 < model->cardinalities[parent] ? last + 1 : 0;
    if (pgmb_name_is(names[last], name))
        return last;
    if (pgmb_name_is(names[next], name))
        return next;
    return pgmb_model_find_state(model, parent, name.text, name.length);
}

pgmb_status pgmb_bif_read_parent_state(pgmb_block_reader *reader, uint32_t parent, uint32_t *state)
{
    pgmb_scanner *scanner = &reader->scanner;
    const pgmb_model *model = reader->network.model;
    uint32_t raw = pgmb_scan_raw_name(reader, pgmb_state_list(model, parent), ",)");
    if (raw != PGMB_NONE) {
        *state = raw;
        return PGMB_OK;
    }
    const char *start = scanner->cursor;
    pgmb_span name;
    PGMB_TRY(read_phrase(scanner, "a state for each parent", &name));
    *state = find_state(model, parent, *state, name);
    if (*state != PGMB_NONE)
        return PGMB_OK;

    scanner->cursor = start;
    PGMB_TRY(pgmb_scan(scanner));
    pgmb_token word = scanner->token;
    return pgmb_scan_locate(
        scanner, word.text,
        pgmb_resolve_state(model, parent, word.text, word.length, state, scanner->err));
}
