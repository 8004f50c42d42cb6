/* Reading the Bayesian Interchange Format, as JavaBayes, bnlearn, pgmpy and aGrUM write it. */
#include "base/error.h"
#include "formats/bif/names.h"
#include "formats/bif/writer.h"
#include "formats/common/bayesian/export.h"
#include "formats/common/bayesian/rows.h"
#include "formats/common/registry.h"
#include "model/limits.h"

#include <stdlib.h>
#include <string.h>

/* ---- Variables ---- */

/* A property is free text up to a semicolon, which some files leave out before a closing brace.
 * A quotation mark that is not closed on its line is plain text, unless it opens the property. */
static void skip_property(pgmb_scanner *scanner)
{
    pgmb_scan_peek(scanner);
    const char *text = scanner->cursor;
    for (size_t depth = 0; *text && *text != ';' && (*text != '}' || depth > 0); text++) {
        if (*text == '"') {
            size_t length = strcspn(text + 1, text == scanner->cursor ? "\"" : "\"\r\n");
            text += text[length + 1] == '"' ? length + 1 : 0;
        } else if (*text == '{') {
            depth++;
        } else if (*text == '}') {
            depth--;
        }
    }
    scanner->cursor = text;
}

/* Reads the first token of a block's next statement, past any properties; or its closing brace. */
static pgmb_status next_statement(pgmb_scanner *scanner, bool *is_closed)
{
    for (;;) {
        *is_closed = pgmb_scan_accept(scanner, '}');
        if (*is_closed)
            return PGMB_OK;
        if (pgmb_scan_accept(scanner, ';'))
            continue;
        PGMB_TRY(pgmb_scan(scanner));
        if (!pgmb_token_is(scanner->token, "property"))
            return PGMB_OK;
        skip_property(scanner);
    }
}

static pgmb_status read_type(pgmb_block_reader *reader, pgmb_span variable)
{
    pgmb_scanner *scanner = &reader->scanner;
    PGMB_TRY(pgmb_scan_name(scanner, "'discrete'"));
    if (!pgmb_token_is(scanner->token, "discrete"))
        return pgmb_scan_fail(scanner, "variable %s is of type '%.*s'; only discrete is supported",
                              pgmb_quote(variable.text, variable.length).text,
                              PGMB_TOKEN_TEXT(scanner->token));
    uint32_t declared = 0;
    PGMB_TRY(pgmb_scan_expect(scanner, '['));
    PGMB_TRY(pgmb_scan_u32(scanner, "a number of states", PGMB_MAX_STATES, &declared));
    PGMB_TRY(pgmb_scan_expect(scanner, ']'));
    PGMB_TRY(pgmb_scan_expect(scanner, '{'));

    return pgmb_bif_read_states(reader, variable, declared);
}

static pgmb_status read_variable(pgmb_block_reader *reader)
{
    pgmb_scanner *scanner = &reader->scanner;
    pgmb_span name;
    PGMB_TRY(pgmb_bif_read_block_name(reader, "a variable's name", &name));
    PGMB_TRY(pgmb_scan_expect(scanner, '{'));

    bool is_closed = false;
    PGMB_TRY(next_statement(scanner, &is_closed));
    if (!pgmb_token_is(scanner->token, "type"))
        return pgmb_scan_unexpected(scanner, "'type' or 'property'");
    PGMB_TRY(read_type(reader, name));
    PGMB_TRY(next_statement(scanner, &is_closed));
    if (!is_closed)
        return pgmb_scan_unexpected(scanner, "'property' or '}'");
    return pgmb_network_add_variable(&reader->network, name, reader->block_at);
}

static pgmb_status read_network(pgmb_block_reader *reader)
{
    pgmb_scanner *scanner = &reader->scanner;
    if (pgmb_scan_peek(scanner) != '{') {
        pgmb_span name;
        PGMB_TRY(pgmb_bif_read_block_name(reader, "the network's name", &name));
        PGMB_TRY(pgmb_network_set_name(&reader->network, name, name.text));
    }
    bool is_closed = false;
    PGMB_TRY(pgmb_scan_expect(scanner, '{'));
    PGMB_TRY(next_statement(scanner, &is_closed));
    if (is_closed)
        return PGMB_OK;
    if (!pgmb_token_is(scanner->token, "variable") && !pgmb_token_is(scanner->token, "probability"))
        return pgmb_scan_unexpected(scanner, "'property' or '}'");
    /* Some programs put all the other blocks inside this one. */
    reader->is_in_wrapper = true;
    scanner->cursor = scanner->token.text;
    return PGMB_OK;
}

static pgmb_status read_declaration(pgmb_block_reader *reader)
{
    if (pgmb_token_is(reader->scanner.token, "variable"))
        return read_variable(reader);
    if (pgmb_token_is(reader->scanner.token, "network"))
        return read_network(reader);
    if (reader->is_in_wrapper && pgmb_token_is(reader->scanner.token, "property")) {
        skip_property(&reader->scanner);
        return PGMB_OK;
    }
    return pgmb_scan_unexpected(&reader->scanner, "'network', 'variable' or 'probability'");
}

/* ---- Tables ---- */

typedef struct table_body {
    pgmb_rows rows;
    uint32_t states[PGMB_MAX_ARITY]; /* of the parents, in the last row */
} table_body;

static pgmb_status read_row(pgmb_block_reader *reader, table_body *body)
{
    const pgmb_network *network = &reader->network;
    size_t row = 0;
    for (uint32_t i = 0; i + 1 < network->table.arity; i++) {
        uint32_t parent = network->table.scope[i];
        PGMB_TRY(pgmb_bif_read_parent_state(reader, parent, &body->states[i]));
        row = row * network->model->cardinalities[parent] + body->states[i];
    }
    PGMB_TRY(pgmb_scan_expect(&reader->scanner, ')'));
    PGMB_TRY(pgmb_rows_claim(&body->rows, reader, row));
    return pgmb_network_scan_rows(network, &reader->scanner, row, 1);
}

/* A flat table has the child slowest: it is our table transposed. */
static pgmb_status read_flat_table(pgmb_block_reader *reader, table_body *body)
{
    const pgmb_network *network = &reader->network;
    pgmb_scanner *scanner = &reader->scanner;
    const char *at = scanner->token.text;
    for (size_t row = 0; row < network->n_rows; row++)
        PGMB_TRY(pgmb_rows_claim(&body->rows, reader, row));

    return pgmb_network_scan_transposed(network, scanner, at);
}

static pgmb_status read_statements(pgmb_block_reader *reader, table_body *body)
{
    pgmb_scanner *scanner = &reader->scanner;
    for (;;) {
        while (pgmb_scan_accept(scanner, '(')) {
            PGMB_TRY(read_row(reader, body));
            pgmb_scan_accept(scanner, ';');
        }
        bool is_closed = false;
        PGMB_TRY(next_statement(scanner, &is_closed));
        if (is_closed)
            return pgmb_rows_finish(&body->rows, reader);
        if (scanner->token.kind == PGMB_TOKEN_PUNCTUATION && *scanner->token.text == '(')
            PGMB_TRY(read_row(reader, body));
        else if (pgmb_token_is(scanner->token, "table"))
            PGMB_TRY(read_flat_table(reader, body));
        else if (pgmb_token_is(scanner->token, "default"))
            PGMB_TRY(pgmb_rows_read_default(&body->rows, reader));
        else
            return pgmb_scan_unexpected(scanner, "a row, 'table', 'default', 'property' or '}'");
    }
}

static pgmb_status read_table(pgmb_block_reader *reader)
{
    table_body body = {0};
    pgmb_status status = pgmb_rows_start(&body.rows, reader);
    if (status == PGMB_OK)
        status = read_statements(reader, &body);
    pgmb_rows_free(&body.rows);
    return status;
}

static pgmb_status skip_table(pgmb_block_reader *reader)
{
    pgmb_scanner *scanner = &reader->scanner;
    for (;;) {
        bool is_closed = false;
        PGMB_TRY(next_statement(scanner, &is_closed));
        if (is_closed)
            return PGMB_OK;
        if (scanner->token.kind == PGMB_TOKEN_END)
            return pgmb_scan_unexpected(scanner, "'}'");
        while (!strchr(";}", pgmb_scan_peek(scanner)))
            PGMB_TRY(pgmb_scan(scanner));
    }
}

static const pgmb_block_grammar grammar = {
    .syntax = {.punctuation = "(){};|[]",
               .separators = ",",
               .slash_comments = true,
               .block_comments = true,
               .strings = true},
    .is_bar_optional = true,
    .table_keyword = "probability",
    .read_table = read_table,
    .skip_table = skip_table,
    .read_other = read_declaration,
};

static int bif_probe(const pgmb_source *source)
{
    static const char *const keywords[] = {"network", "variable", "probability", NULL};
    return pgmb_probe_blocks(&grammar, source, keywords);
}

static pgmb_status bif_read(const pgmb_source *source, const pgmb_read_options *options,
                            pgmb_model *model, pgmb_error *err)
{
    (void)options;
    return pgmb_read_blocks(&grammar, source, model, err);
}

const pgmb_format pgmb_format_bif = {
    .name = "bif",
    .summary = "Bayesian Interchange Format",
    .suffixes = {".bif"},
    .keeps = PGMB_KEEPS_NETWORK,
    .probe = bif_probe,
    .read = bif_read,
    .write = pgmb_write_bif,
};
