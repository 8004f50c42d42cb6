#include "formats/netica/nodes.h"

#include "formats/common/bayesian/spelling.h"
#include "formats/common/tables.h"

#include <string.h>

const pgmb_syntax pgmb_netica_syntax = {.punctuation = "{};=",
                                        .separators = "(),",
                                        .slash_comments = true,
                                        .block_comments = true,
                                        .strings = true,
                                        .escapes = true};

static const char *const FIELD_NAMES[PGMB_NETICA_FIELDS] = {
    "kind",   "discrete", "states",    "statetitles", "levels",   "numstates", "parents",
    "delays", "probs",    "functable", "equation",    "evidence", "likelihood"};

/* Moves past the ';' that ends a value or a block. Tables are most of a file, so only the bytes
 * that can end or hide something are looked at. */
static pgmb_status skip_statement(pgmb_scanner *scanner)
{
    for (size_t depth = 0;;) {
        scanner->cursor += strcspn(scanner->cursor, "{};\"/");
        char next = pgmb_scan_peek(scanner);
        if (!strchr("{};\"/", next))
            continue;
        if (depth == 0 && next == '}')
            return PGMB_OK;
        PGMB_TRY(pgmb_scan(scanner));
        if (scanner->token.kind == PGMB_TOKEN_END)
            return pgmb_scan_unexpected(scanner, depth > 0 ? "'}'" : "';'");
        depth = depth + (next == '{') - (next == '}');
        if (depth == 0 && (next == ';' || next == '}'))
            return PGMB_OK;
    }
}

/* Reads the first word of a block's next statement, or its closing brace. */
static pgmb_status next_statement(pgmb_scanner *scanner, bool *is_closed)
{
    while (pgmb_scan_accept(scanner, ';'))
        continue;
    *is_closed = pgmb_scan_accept(scanner, '}');
    return *is_closed ? PGMB_OK : pgmb_scan_name(scanner, "a field or '}'");
}

static pgmb_status find_fields(pgmb_scanner *scanner, pgmb_netica_node *node)
{
    for (;;) {
        bool is_closed = false;
        PGMB_TRY(next_statement(scanner, &is_closed));
        if (is_closed)
            return PGMB_OK;
        pgmb_token name = scanner->token;
        size_t field = pgmb_scan_accept(scanner, '=') ? 0 : PGMB_NETICA_FIELDS;
        while (field < PGMB_NETICA_FIELDS && !pgmb_token_is(name, FIELD_NAMES[field]))
            field++;
        if (field < PGMB_NETICA_FIELDS && node->values[field])
            return pgmb_scan_fail(scanner, "node '%.*s' has a second field '%s'",
                                  PGMB_TOKEN_TEXT(node->name), FIELD_NAMES[field]);
        if (field < PGMB_NETICA_FIELDS)
            node->values[field] = scanner->cursor;
        PGMB_TRY(skip_statement(scanner));
    }
}

static pgmb_status find_node(pgmb_scanner *scanner, pgmb_netica_net *net)
{
    PGMB_TRY(pgmb_scan_name(scanner, "a node's name"));
    pgmb_netica_node node = {.name = scanner->token};
    if (pgmb_scan_peek(scanner) && strspn(scanner->cursor, PGMB_LETTERS) > 0)
        return pgmb_scan_fail(scanner,
                              "node '%.*s' inherits from a class, which is not supported; save "
                              "the net again from Netica",
                              PGMB_TOKEN_TEXT(node.name));
    PGMB_TRY(pgmb_scan_expect(scanner, '{'));
    PGMB_TRY(find_fields(scanner, &node));
    PGMB_TRY(pgmb_check_held(scanner, PGMB_BYTES_OF(net->nodes)));
    return pgmb_array_push(&net->nodes, node) ? PGMB_OK : pgmb_fail_memory(scanner->err);
}

pgmb_status pgmb_netica_find_nodes(pgmb_scanner *scanner, pgmb_netica_net *net)
{
    PGMB_TRY(pgmb_scan(scanner));
    if (!pgmb_token_is(scanner->token, "bnet"))
        return pgmb_scan_unexpected(scanner, "'bnet'");
    PGMB_TRY(pgmb_scan_name(scanner, "the net's name"));
    net->name = scanner->token;
    PGMB_TRY(pgmb_scan_expect(scanner, '{'));
    for (;;) {
        bool is_closed = false;
        PGMB_TRY(next_statement(scanner, &is_closed));
        if (is_closed)
            break;
        /* A parameter stands for a node of another net. */
        if (pgmb_token_is(scanner->token, "node") || pgmb_token_is(scanner->token, "param"))
            PGMB_TRY(find_node(scanner, net));
        else
            PGMB_TRY(skip_statement(scanner));
    }
    pgmb_scan_accept(scanner, ';');
    return pgmb_scan_end(scanner);
}
