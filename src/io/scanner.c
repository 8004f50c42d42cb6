#include "io/scanner.h"

#include "base/array.h"
#include "base/error.h"
#include "io/decimal.h"
#include "io/numbers.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* The classes of bytes. From SPACE on, each is sure to end a word. */
enum {
    WORD,
    MAYBE_COMMENT,
    SPACE,
    PUNCTUATION,
    QUOTE,
    NUL
};

enum {
    POLL_BYTES = 256 << 10
};

/* A program that takes 1 minus the rest of a row, in single precision, can end this far below 0. */
static const double LARGEST_RESIDUE = 1e-5;

static void classify(pgmb_scanner *scanner, const char *bytes, unsigned char class)
{
    for (; bytes && *bytes; bytes++)
        scanner->classes[(unsigned char)*bytes] = class;
}

void pgmb_scanner_init(pgmb_scanner *scanner, const pgmb_source *source, const pgmb_syntax *syntax,
                       pgmb_error *err)
{
    *scanner = (pgmb_scanner){.source = source,
                              .syntax = syntax,
                              .err = err,
                              .token = {.text = source->bytes},
                              .cursor = source->bytes,
                              .end = source->bytes + source->size,
                              .next_poll = source->bytes + PGMB_MIN(source->size, POLL_BYTES),
                              .classes = {[0] = NUL}};
    classify(scanner, " \t\n\v\f\r", SPACE);
    classify(scanner, syntax->separators, SPACE);
    classify(scanner, syntax->punctuation, PUNCTUATION);
    classify(scanner, syntax->strings ? "\"" : NULL, QUOTE);
    classify(scanner, syntax->block_comments || syntax->slash_comments ? "/" : NULL, MAYBE_COMMENT);
    classify(scanner, syntax->line_comment, MAYBE_COMMENT);
    classify(scanner, syntax->dimacs_comments ? "cC" : NULL, MAYBE_COMMENT);
}

static inline unsigned char class_at(const pgmb_scanner *scanner, const char *byte)
{
    return scanner->classes[(unsigned char)*byte];
}

static bool starts_line_comment(const pgmb_scanner *scanner, const char *text)
{
    const char *mark = scanner->syntax->line_comment;
    return (mark && text[0] == *mark) ||
           (scanner->syntax->slash_comments && text[0] == '/' && text[1] == '/');
}

static bool starts_block_comment(const pgmb_scanner *scanner, const char *text)
{
    return scanner->syntax->block_comments && text[0] == '/' && text[1] == '*';
}

/* Whether the word that starts at `text` is a lone "c", with which DIMACS opens a comment. */
static bool starts_dimacs_comment(const pgmb_scanner *scanner, const char *text)
{
    return scanner->syntax->dimacs_comments && (*text == 'c' || *text == 'C') &&
           class_at(scanner, text + 1) >= SPACE;
}

/* The end of the comment that starts here. `text` itself if there is none, or it never ends.
 * Inlined, it would take registers from the loop over a table. */
__attribute__((noinline)) static const char *skip_comment(const pgmb_scanner *scanner,
                                                          const char *text)
{
    if (starts_line_comment(scanner, text) || starts_dimacs_comment(scanner, text))
        return text + strcspn(text, "\r\n");
    if (!starts_block_comment(scanner, text))
        return text;
    const char *closing = memmem(text + 2, (size_t)(scanner->end - text - 2), "*/", 2);
    return closing ? closing + 2 : text;
}

static inline const char *skip_blanks(const pgmb_scanner *scanner, const char *text)
{
    for (;;) {
        while (class_at(scanner, text) == SPACE)
            text++;
        if (class_at(scanner, text) != MAYBE_COMMENT)
            return text;
        const char *after = skip_comment(scanner, text);
        if (after == text)
            return text;
        text = after;
    }
}

static inline const char *skip_word(const pgmb_scanner *scanner, const char *text)
{
    for (;; text++) {
        while (class_at(scanner, text) == WORD)
            text++;
        if (class_at(scanner, text) != MAYBE_COMMENT || starts_line_comment(scanner, text) ||
            starts_block_comment(scanner, text))
            return text;
    }
}

static pgmb_status scan_string(pgmb_scanner *scanner, const char *quote)
{
    const char *text = quote + 1;
    for (; *text != '"'; text++) {
        if (*text == '\\' && scanner->syntax->escapes)
            text++;
        if (*text == '\0')
            return pgmb_source_fail(scanner->source, quote, scanner->err,
                                    "this string is never closed");
    }
    scanner->token = (pgmb_token){quote + 1, (size_t)(text - quote - 1), PGMB_TOKEN_STRING};
    scanner->cursor = text + 1;
    return PGMB_OK;
}

static inline void take(pgmb_scanner *scanner, const char *start, const char *end,
                        pgmb_token_kind kind)
{
    scanner->token = (pgmb_token){start, (size_t)(end - start), kind};
    scanner->cursor = end;
}

pgmb_status pgmb_scan(pgmb_scanner *scanner)
{
    const char *start = skip_blanks(scanner, scanner->cursor);
    if (start > scanner->next_poll) {
        scanner->next_poll = start + PGMB_MIN(scanner->end - start, POLL_BYTES);
        PGMB_TRY(pgmb_source_poll(scanner->source, scanner->err));
    }
    switch (class_at(scanner, start)) {
    case PUNCTUATION:
        take(scanner, start, start + 1, PGMB_TOKEN_PUNCTUATION);
        return PGMB_OK;
    case QUOTE:
        return scan_string(scanner, start);
    case NUL:
        if (start < scanner->end)
            return pgmb_source_fail(scanner->source, start, scanner->err,
                                    "found a NUL byte; this is not UTF-8 text");
        scanner->token =
            (pgmb_token){scanner->token.text + scanner->token.length, 0, PGMB_TOKEN_END};
        scanner->cursor = start;
        return PGMB_OK;
    default:
        take(scanner, start, skip_word(scanner, start), PGMB_TOKEN_WORD);
        if (scanner->token.length == 0)
            return pgmb_scan_fail(scanner, "this comment is never closed");
        return PGMB_OK;
    }
}

char pgmb_scan_peek(pgmb_scanner *scanner)
{
    scanner->cursor = skip_blanks(scanner, scanner->cursor);
    return *scanner->cursor;
}

bool pgmb_scan_accept(pgmb_scanner *scanner, char punctuation)
{
    if (pgmb_scan_peek(scanner) != punctuation)
        return false;
    take(scanner, scanner->cursor, scanner->cursor + 1, PGMB_TOKEN_PUNCTUATION);
    return true;
}

bool pgmb_scan_is_punctuation(const pgmb_scanner *scanner, char byte)
{
    return class_at(scanner, &byte) == PUNCTUATION;
}

void pgmb_scan_explain(const pgmb_scanner *scanner, const char *what)
{
    pgmb_token token = scanner->token;
    /* Text pasted from a web page has them, and they look like spaces. */
    const char *hint =
        memmem(token.text, token.length, "\xc2\xa0", 2) ? ", which holds a no-break space" : "";
    if (token.kind == PGMB_TOKEN_END)
        pgmb_source_error(scanner->source, token.text, scanner->err,
                          "expected %s, but the file ends", what);
    else
        pgmb_source_error(scanner->source, token.text, scanner->err,
                          "expected %s, but found '%.*s'%s", what, PGMB_TOKEN_TEXT(token), hint);
}

pgmb_status pgmb_scan_locate(const pgmb_scanner *scanner, const char *at, pgmb_status status)
{
    if (status == PGMB_ERROR)
        pgmb_source_error(scanner->source, at, scanner->err, "%s", scanner->err->message);
    return status;
}

pgmb_status pgmb_scan_expect(pgmb_scanner *scanner, char punctuation)
{
    if (pgmb_scan_accept(scanner, punctuation))
        return PGMB_OK;
    PGMB_TRY(pgmb_scan(scanner));
    const char quoted[] = {'\'', punctuation, '\'', '\0'};
    return pgmb_scan_unexpected(scanner, quoted);
}

pgmb_status pgmb_scan_name(pgmb_scanner *scanner, const char *what)
{
    PGMB_TRY(pgmb_scan(scanner));
    if (scanner->token.kind != PGMB_TOKEN_WORD && scanner->token.kind != PGMB_TOKEN_STRING)
        return pgmb_scan_unexpected(scanner, what);
    return PGMB_OK;
}

/* Reads an ordinary whole number of at most `most` in one pass, or reads nothing. */
static inline bool scan_short_unsigned(pgmb_scanner *scanner, uint64_t most, uint64_t *value)
{
    const char *start = skip_blanks(scanner, scanner->cursor);
    uint64_t number = 0;
    const char *end = append_digits(start, scanner->end, &number);
    if (end == start || end - start > MOST_DIGITS || number > most ||
        class_at(scanner, end) < SPACE || start > scanner->next_poll)
        return false;
    take(scanner, start, end, PGMB_TOKEN_WORD);
    *value = number;
    return true;
}

pgmb_status pgmb_scan_unsigned(pgmb_scanner *scanner, const char *what, uint64_t most,
                               uint64_t *value)
{
    if (scan_short_unsigned(scanner, most, value))
        return PGMB_OK;
    PGMB_TRY(pgmb_scan(scanner));
    pgmb_parsed parsed = pgmb_parse_unsigned(scanner->token.text, scanner->token.length, value);
    if (parsed == PGMB_MALFORMED)
        return pgmb_scan_unexpected(scanner, what);
    if (parsed == PGMB_OUT_OF_RANGE || *value > most)
        return pgmb_scan_fail(scanner, "expected %s of at most %" PRIu64 ", but found %.*s", what,
                              most, PGMB_TOKEN_TEXT(scanner->token));
    return PGMB_OK;
}

pgmb_status pgmb_scan_u32(pgmb_scanner *scanner, const char *what, uint32_t most, uint32_t *value)
{
    uint64_t wide;
    PGMB_TRY(pgmb_scan_unsigned(scanner, what, most, &wide));
    *value = (uint32_t)wide;
    return PGMB_OK;
}

/* Reads an ordinary decimal in one pass, or reads nothing. */
static inline bool scan_short_decimal(pgmb_scanner *scanner, double *value)
{
    const char *start = skip_blanks(scanner, scanner->cursor);
    const char *end = pgmb_parse_short_decimal(start, scanner->end, value);
    if (!end || class_at(scanner, end) < SPACE || start > scanner->next_poll)
        return false;
    take(scanner, start, end, PGMB_TOKEN_WORD);
    return true;
}

static pgmb_status parse_token(const pgmb_scanner *scanner, const char *what, double *value)
{
    pgmb_parsed parsed = pgmb_parse_double(scanner->token.text, scanner->token.length, value);
    if (parsed == PGMB_MALFORMED)
        return pgmb_scan_unexpected(scanner, what);
    if (parsed == PGMB_OUT_OF_RANGE)
        return pgmb_scan_fail(scanner, "%.*s is beyond the range of a double",
                              PGMB_TOKEN_TEXT(scanner->token));
    return PGMB_OK;
}

pgmb_status pgmb_scan_double(pgmb_scanner *scanner, const char *what, double *value)
{
    if (scan_short_decimal(scanner, value))
        return PGMB_OK;
    PGMB_TRY(pgmb_scan(scanner));
    return parse_token(scanner, what, value);
}

/* Whether the `length` bytes before `text`, and the byte at it, come once more before the next
 * look at the deadline. */
static inline bool is_repeated(const pgmb_scanner *scanner, const char *text, size_t length)
{
    if (length >= 2 * WORD_BYTES || scanner->next_poll - text < 2 * WORD_BYTES)
        return false;
    uint64_t first = load_bytes(text) ^ load_bytes(text - length);
    if (length < WORD_BYTES)
        return first << CHAR_BIT * (WORD_BYTES - 1 - length) == 0;
    return first == 0 &&
           load_bytes(text + length + 1 - WORD_BYTES) == load_bytes(text + 1 - WORD_BYTES);
}

/* Reads up to `count` ordinary decimals of at least `least`, and returns how many. Most of a
 * model's bytes pass through this loop, which is why it keeps its position to itself. Conditional
 * tables are mostly runs of zeros, which are compared and not parsed. Inlined into its caller,
 * it is a sixth slower. */
__attribute__((noinline)) static size_t scan_usual_entries(pgmb_scanner *scanner, size_t count,
                                                           double least, double *entries)
{
    const char *start = NULL, *end = scanner->cursor;
    size_t i = 0;
    while (i < count && end <= scanner->next_poll) {
        double entry;
        const char *next = skip_blanks(scanner, end);
        const char *after = pgmb_parse_short_decimal(next, scanner->end, &entry);
        if (!after || class_at(scanner, after) < SPACE || entry < least)
            break;
        entries[i++] = entry;
        size_t stride = (size_t)(after - end);
        for (start = next, end = after; i < count && is_repeated(scanner, end, stride); i++) {
            entries[i] = entry;
            start += stride;
            end += stride;
        }
    }
    if (i > 0)
        take(scanner, start, end, PGMB_TOKEN_WORD);
    return i;
}

static pgmb_status scan_unusual_entry(pgmb_scanner *scanner, bool is_log, double *entry)
{
    PGMB_TRY(pgmb_scan(scanner));
    *entry = -INFINITY;
    if (!pgmb_token_is(scanner->token, PGMB_LOG_OF_ZERO))
        PGMB_TRY(parse_token(scanner, "a table entry", entry));
    if (is_log)
        return *entry < INFINITY ? PGMB_OK
                                 : pgmb_scan_unexpected(scanner, "a log that is finite or -inf");
    if (scanner->has_probabilities && *entry < 0 && *entry >= -LARGEST_RESIDUE)
        *entry = 0;
    if (!(*entry >= 0 && *entry < INFINITY))
        return pgmb_scan_unexpected(scanner, "an entry that is finite and not negative");
    return PGMB_OK;
}

pgmb_status pgmb_scan_entries(pgmb_scanner *scanner, size_t count, bool is_log, double *entries)
{
    double least = is_log ? -INFINITY : 0;
    for (size_t i = 0; (i += scan_usual_entries(scanner, count - i, least, entries + i)) < count;
         i++)
        PGMB_TRY(scan_unusual_entry(scanner, is_log, &entries[i]));
    return PGMB_OK;
}

pgmb_status pgmb_scan_end(pgmb_scanner *scanner)
{
    PGMB_TRY(pgmb_scan(scanner));
    if (scanner->token.kind != PGMB_TOKEN_END)
        return pgmb_scan_unexpected(scanner, "the end of the file");
    return PGMB_OK;
}

size_t pgmb_scan_most_tokens(const pgmb_scanner *scanner)
{
    return (size_t)(scanner->end - scanner->cursor + 1) / 2;
}

bool pgmb_token_is(pgmb_token token, const char *word)
{
    return token.kind == PGMB_TOKEN_WORD && token.length == strlen(word) &&
           strncasecmp(token.text, word, token.length) == 0;
}
