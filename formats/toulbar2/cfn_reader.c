#include "formats/toulbar2/cfn_reader.h"

#include "io/json.h"

#include <stdio.h>
#include <stdlib.h>

bool pgmb_cfn_accept_opening(pgmb_scanner *scanner)
{
    return pgmb_scan_accept(scanner, '{') || pgmb_scan_accept(scanner, '[');
}

bool pgmb_cfn_accept_closing(pgmb_scanner *scanner)
{
    return pgmb_scan_accept(scanner, '}') || pgmb_scan_accept(scanner, ']');
}

pgmb_status pgmb_cfn_expect_opening(pgmb_scanner *scanner)
{
    return pgmb_scan_accept(scanner, '[') ? PGMB_OK : pgmb_scan_expect(scanner, '{');
}

pgmb_status pgmb_cfn_expect_closing(pgmb_scanner *scanner)
{
    return pgmb_scan_accept(scanner, ']') ? PGMB_OK : pgmb_scan_expect(scanner, '}');
}

bool pgmb_cfn_starts_number(pgmb_scanner *scanner)
{
    bool is_quoted = pgmb_scan_peek(scanner) == '"';
    char first = scanner->cursor[is_quoted];
    return pgmb_cfn_is_digit(first) || first == '-' || first == '+' || first == '.';
}

bool pgmb_cfn_accept_word(pgmb_scanner *scanner, const char *word)
{
    const char *cursor = scanner->cursor;
    if (pgmb_scan(scanner) == PGMB_OK && pgmb_json_is(scanner->token, word))
        return true;
    scanner->cursor = cursor;
    return false;
}

pgmb_status pgmb_cfn_expect_tag(pgmb_cfn_reader *reader, const char *tag)
{
    pgmb_scanner *scanner = &reader->scanner;
    if (!reader->has_tags)
        return PGMB_OK;
    PGMB_TRY(pgmb_scan(scanner));
    if (pgmb_json_is(scanner->token, tag))
        return PGMB_OK;
    char what[64];
    snprintf(what, sizeof what, "'%s' (the order of fields is fixed)", tag);
    return pgmb_scan_unexpected(scanner, what);
}

/* Counts the decimals of a number that has been parsed: 1.25 has two, and so has 125e-2. */
void pgmb_cfn_count_decimals(pgmb_cfn_reader *reader, pgmb_token number)
{
    const int base = 10;
    const char *end = number.text + number.length, *at = number.text;
    while (at < end && *at != '.' && *at != 'e' && *at != 'E')
        at++;
    double count = 0;
    if (at < end && *at == '.')
        while (++at < end && pgmb_cfn_is_digit(*at))
            count++;
    if (at < end)
        count -= (double)strtol(at + 1, NULL, base);
    reader->n_decimals = PGMB_MAX(reader->n_decimals, count);
}
