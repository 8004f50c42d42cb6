#include "io/json.h"

#include "base/error.h"
#include "io/numbers.h"
#include "model/limits.h"

#include <jansson.h>
#include <string.h>

const pgmb_syntax pgmb_json_syntax = {.punctuation = "{}[]:,", .strings = true, .escapes = true};

/* Reads the rest of an object or array that has been opened. */
static pgmb_status visit_items(pgmb_scanner *scanner, char closing, pgmb_json_visitor *visit,
                               void *context)
{
    if (pgmb_scan_accept(scanner, closing))
        return PGMB_OK;
    do {
        pgmb_token key = {0};
        if (closing == '}') {
            PGMB_TRY(pgmb_scan(scanner));
            key = scanner->token;
            if (key.kind != PGMB_TOKEN_STRING)
                return pgmb_scan_unexpected(scanner, "a key in double quotes");
            PGMB_TRY(pgmb_scan_expect(scanner, ':'));
        }
        PGMB_TRY(visit(context, key));
    } while (pgmb_scan_accept(scanner, ','));
    if (pgmb_scan_accept(scanner, closing))
        return PGMB_OK;
    PGMB_TRY(pgmb_scan(scanner));
    return pgmb_scan_unexpected(scanner, closing == '}' ? "',' or '}'" : "',' or ']'");
}

pgmb_status pgmb_json_members(pgmb_scanner *scanner, pgmb_json_visitor *visit, void *context)
{
    if (!pgmb_scan_accept(scanner, '{'))
        return pgmb_json_skip(scanner);
    return visit_items(scanner, '}', visit, context);
}

pgmb_status pgmb_json_elements(pgmb_scanner *scanner, pgmb_json_visitor *visit, void *context)
{
    if (!pgmb_scan_accept(scanner, '['))
        return pgmb_json_skip(scanner);
    return visit_items(scanner, ']', visit, context);
}

static bool is_scalar(pgmb_token token)
{
    double number = 0;
    return token.kind == PGMB_TOKEN_STRING || pgmb_token_is(token, "true") ||
           pgmb_token_is(token, "false") || pgmb_token_is(token, "null") ||
           pgmb_parse_double(token.text, token.length, &number) != PGMB_MALFORMED;
}

typedef struct nesting {
    pgmb_scanner *scanner;
    size_t depth;
} nesting;

static pgmb_status skip_value(void *context, pgmb_token key)
{
    (void)key;
    const nesting *outer = context;
    pgmb_scanner *scanner = outer->scanner;
    char first = pgmb_scan_peek(scanner);
    PGMB_TRY(pgmb_scan(scanner));
    if (first != '{' && first != '[')
        return is_scalar(scanner->token) ? PGMB_OK : pgmb_scan_unexpected(scanner, "a JSON value");
    if (outer->depth == PGMB_MAX_NESTING)
        return pgmb_scan_fail(scanner, "brackets are nested deeper than the limit of %zu",
                              PGMB_MAX_NESTING);
    nesting inner = {scanner, outer->depth + 1};
    return visit_items(scanner, first == '{' ? '}' : ']', skip_value, &inner);
}

pgmb_status pgmb_json_skip(pgmb_scanner *scanner)
{
    return skip_value(&(nesting){scanner, 0}, (pgmb_token){0});
}

bool pgmb_json_is(pgmb_token token, const char *word)
{
    token.kind = PGMB_TOKEN_WORD;
    return pgmb_token_is(token, word);
}

pgmb_status pgmb_json_text(const pgmb_scanner *scanner, pgmb_arena *arena, pgmb_span *text)
{
    pgmb_token token = scanner->token;
    *text = (pgmb_span){token.text, token.length};
    if (token.kind != PGMB_TOKEN_STRING || !memchr(token.text, '\\', token.length))
        return PGMB_OK;
    json_error_t error;
    json_t *string = json_loadb(token.text - 1, token.length + 2, JSON_DECODE_ANY, &error);
    if (!string && json_error_code(&error) == json_error_null_character)
        return pgmb_scan_fail(scanner, "a name cannot hold the character \\u0000");
    if (!string)
        return pgmb_scan_fail(scanner, "%s", error.text);
    text->length = json_string_length(string);
    text->text = pgmb_arena_text(arena, json_string_value(string), text->length);
    json_decref(string);
    return text->text ? PGMB_OK : pgmb_fail_memory(scanner->err);
}

pgmb_status pgmb_json_copy(const pgmb_scanner *scanner, pgmb_arena *arena, const char **text)
{
    pgmb_span span;
    PGMB_TRY(pgmb_json_text(scanner, arena, &span));
    *text = pgmb_arena_text(arena, span.text, span.length);
    return *text ? PGMB_OK : pgmb_fail_memory(scanner->err);
}
