#include "io/json.h"

#include "base/error.h"
#include "base/utf8.h"
#include "io/numbers.h"
#include "model/limits.h"

#include <stdlib.h>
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

/* ---- Strings ---- */

enum {
    UNIT_LENGTH = sizeof "\\u0000" - 1,
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATE_BITS = 10,
    FIRST_PAIRED_CODE = 0x10000
};

/* The value of an escape such as \u00e9, or 0 if there is none here. */
static uint32_t unit_at(const char *text)
{
    char digits[] = "0000";
    if (strncmp(text, "\\u", 2) != 0 || strspn(text + 2, "0123456789abcdefABCDEF") < strlen(digits))
        return 0;
    memcpy(digits, text + 2, sizeof digits - 1);
    return (uint32_t)strtoul(digits, NULL, 16);
}

static bool is_surrogate(uint32_t unit, uint32_t kind)
{
    return unit >> SURROGATE_BITS == kind >> SURROGATE_BITS;
}

/* Moves past an escape, and returns its character; 0 if it is malformed, or a NUL. */
static uint32_t read_escape(const char **text)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    const char *letter = strchr(letters, (*text)[1]);
    uint32_t code = letter ? (uint32_t)meanings[letter - letters] : unit_at(*text);
    if (code == 0)
        return 0;
    *text += letter ? 2 : UNIT_LENGTH;
    if (!is_surrogate(code, HIGH_SURROGATE))
        return is_surrogate(code, LOW_SURROGATE) ? 0 : code;
    uint32_t low = unit_at(*text);
    if (!is_surrogate(low, LOW_SURROGATE))
        return 0;
    *text += UNIT_LENGTH;
    return FIRST_PAIRED_CODE + ((code - HIGH_SURROGATE) << SURROGATE_BITS) + (low - LOW_SURROGATE);
}

pgmb_status pgmb_json_text(const pgmb_scanner *scanner, pgmb_arena *arena, pgmb_span *text)
{
    pgmb_token token = scanner->token;
    *text = (pgmb_span){token.text, token.length};
    if (token.kind != PGMB_TOKEN_STRING || !memchr(token.text, '\\', token.length))
        return PGMB_OK;
    /* No escape is shorter than its character. */
    char *start = pgmb_arena_alloc(arena, token.length + 1, 1), *end = start;
    if (!start)
        return pgmb_fail_memory(scanner->err);
    for (const char *next = token.text; next < token.text + token.length;) {
        if (*next != '\\') {
            *end++ = *next++;
            continue;
        }
        if (strncmp(next, "\\u0000", UNIT_LENGTH) == 0)
            return pgmb_scan_fail(scanner, "a name cannot hold the character \\u0000");
        uint32_t code = read_escape(&next);
        if (code == 0)
            return pgmb_scan_fail(scanner, "this string has an invalid escape");
        end = pgmb_utf8_write(end, code);
    }
    *end = '\0';
    *text = (pgmb_span){start, (size_t)(end - start)};
    return PGMB_OK;
}

pgmb_status pgmb_json_copy(const pgmb_scanner *scanner, pgmb_arena *arena, const char **text)
{
    pgmb_span span;
    PGMB_TRY(pgmb_json_text(scanner, arena, &span));
    *text = pgmb_arena_text(arena, span.text, span.length);
    return *text ? PGMB_OK : pgmb_fail_memory(scanner->err);
}
