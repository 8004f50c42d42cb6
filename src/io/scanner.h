/* The tokenizer of the text formats. It allocates nothing; tokens point into the source, and line
 * numbers are worked out from those pointers when a message needs one.
 *
 * Functions that return a status fill scanner->err with file, line and cause, and stop with
 * PGMB_TIMEOUT at the source's deadline. `what` completes "expected ...": "a variable's name". */
#ifndef PGMB_IO_SCANNER_H
#define PGMB_IO_SCANNER_H

#include "io/source.h"

/* White space always separates tokens. Any string here may be NULL. */
typedef struct pgmb_syntax {
    const char *punctuation;  /* each of these bytes is a token by itself */
    const char *separators;   /* each of these counts as white space */
    const char *line_comment; /* a byte that starts a comment, outside strings */
    bool slash_comments;      /* // starts one too */
    bool dimacs_comments;     /* and so does the word c */
    bool block_comments;      /* as in C */
    bool strings;             /* "..." is one token */
    bool escapes;             /* in a string, a backslash protects the next byte */
} pgmb_syntax;

typedef enum pgmb_token_kind {
    PGMB_TOKEN_END,
    PGMB_TOKEN_WORD,   /* numbers too */
    PGMB_TOKEN_STRING, /* the text is what lies between the quotes, escapes undecoded */
    PGMB_TOKEN_PUNCTUATION
} pgmb_token_kind;

typedef struct pgmb_token {
    const char *text; /* not NUL-terminated; at the end, the end of the last token */
    size_t length;
    pgmb_token_kind kind;
} pgmb_token;

typedef struct pgmb_scanner {
    const pgmb_source *source;
    const pgmb_syntax *syntax;
    pgmb_error *err;
    pgmb_token token;   /* the last one read */
    const char *cursor; /* may be saved and restored, to look ahead or to skip raw text */
    const char *end;
    const char *next_poll;
    bool has_probabilities; /* pgmb_scan_entries then takes a negative rounding residue for 0 */
    unsigned char classes[256];
} pgmb_scanner;

/* Borrows all three. */
void pgmb_scanner_init(pgmb_scanner *scanner, const pgmb_source *source, const pgmb_syntax *syntax,
                       pgmb_error *err);

/* Reads the next token into scanner->token. The end of the input is a token, not an error. */
pgmb_status pgmb_scan(pgmb_scanner *scanner);
/* The first byte of the next token, which is left unread at the cursor; '\0' at the end. */
char pgmb_scan_peek(pgmb_scanner *scanner);
/* Reads the next token only if it is this punctuation. */
bool pgmb_scan_accept(pgmb_scanner *scanner, char punctuation);
bool pgmb_scan_is_punctuation(const pgmb_scanner *scanner, char byte);

/* These read the next token, and fail unless it is of the kind asked for. */
pgmb_status pgmb_scan_expect(pgmb_scanner *scanner, char punctuation);
pgmb_status pgmb_scan_name(pgmb_scanner *scanner, const char *what); /* a word or a string */
pgmb_status pgmb_scan_unsigned(pgmb_scanner *scanner, const char *what, uint64_t most,
                               uint64_t *value);
pgmb_status pgmb_scan_u32(pgmb_scanner *scanner, const char *what, uint32_t most, uint32_t *value);
/* Any double, inf and nan included. */
pgmb_status pgmb_scan_double(pgmb_scanner *scanner, const char *what, double *value);
/* How -inf is spelt for programs that crash on the word, as toulbar2 does. */
#define PGMB_LOG_OF_ZERO "-1e999"
/* `count` entries of a table: finite and not negative, or if `is_log`, finite or -inf. */
pgmb_status pgmb_scan_entries(pgmb_scanner *scanner, size_t count, bool is_log, double *entries);
pgmb_status pgmb_scan_end(pgmb_scanner *scanner);

/* The most tokens that the rest could hold: check a declared count before allocating for it. */
size_t pgmb_scan_most_tokens(const pgmb_scanner *scanner);

/* Whether the token is this word, in any letter case. */
bool pgmb_token_is(pgmb_token token, const char *word);
/* For printing a token, or its start, with "%.*s". */
#define PGMB_TOKEN_TEXT(token) (int)((token).length < 60 ? (token).length : 60), (token).text

/* Both fail at the line of the last token; the second with "expected WHAT, but found 'TOKEN'". */
#define pgmb_scan_fail(scanner, ...)                                                               \
    pgmb_source_fail((scanner)->source, (scanner)->token.text, (scanner)->err, __VA_ARGS__)
#define pgmb_scan_unexpected(scanner, what) (pgmb_scan_explain(scanner, what), PGMB_ERROR)
void pgmb_scan_explain(const pgmb_scanner *scanner, const char *what);

/* Adds the file, and the line of the byte `at`, to the message of a PGMB_ERROR, such as one from
 * the model builder. Returns the status that it is given. */
pgmb_status pgmb_scan_locate(const pgmb_scanner *scanner, const char *at, pgmb_status status);

#endif
