/* Microsoft's belief networks, as MSBN, GeNIe and bnlearn write them:
 *
 *     belief network "NAME"
 *     node X { type : discrete [ 2 ] = { "yes", "no" }; }
 *     probability ( X | P, Q ) { (0, 1) : 0.9, 0.1; default : 0.5, 0.5; }
 *
 * A row is named by the indices of its parents' states. */
#include "formats/common/bayesian/export.h"
#include "formats/common/bayesian/rows.h"
#include "formats/common/registry.h"
#include "model/limits.h"

#include <string.h>

/* ---- Reading ---- */

/* Skips to after the end of a statement or, if a brace has been read, of that block. */
static pgmb_status skip_past(pgmb_scanner *scanner, char end)
{
    for (size_t depth = 0; depth > 0 || !pgmb_scan_accept(scanner, end);) {
        char next = pgmb_scan_peek(scanner);
        if (depth == 0 && (next == '}' || next == '\0'))
            return pgmb_scan_expect(scanner, end);
        PGMB_TRY(pgmb_scan(scanner));
        if (scanner->token.kind == PGMB_TOKEN_END)
            return pgmb_scan_unexpected(scanner, "'}'");
        depth = depth + (next == '{') - (next == '}');
    }
    return PGMB_OK;
}

static pgmb_status skip_block(pgmb_block_reader *reader)
{
    return skip_past(&reader->scanner, '}');
}

/* A field's name is followed by a colon, an equals sign or `is`. */
static void accept_link(pgmb_scanner *scanner)
{
    if (pgmb_scan_accept(scanner, ':') || pgmb_scan_accept(scanner, '='))
        return;
    if (strncmp(scanner->cursor, "is ", strlen("is ")) == 0)
        scanner->cursor += strlen("is ");
}

static pgmb_status read_states(pgmb_block_reader *reader, uint32_t count)
{
    pgmb_scanner *scanner = &reader->scanner;
    if (pgmb_scan_peek(scanner) == ';') {
        /* States without names are named by their indices. A table must give each a number. */
        if (count >
            pgmb_scan_most_tokens(scanner) + (size_t)(scanner->cursor - scanner->source->bytes))
            return pgmb_scan_fail(scanner, "the file is too short for %u states", count);
        for (uint32_t s = 0; s < count; s++)
            PGMB_TRY(pgmb_network_add_state(&reader->network, (pgmb_span){"", 0}, scanner->cursor));
        return PGMB_OK;
    }
    accept_link(scanner);
    PGMB_TRY(pgmb_scan_expect(scanner, '{'));
    while (!pgmb_scan_accept(scanner, '}')) {
        PGMB_TRY(pgmb_scan_name(scanner, "a state's name or '}'"));
        PGMB_TRY(pgmb_network_add_state(&reader->network, pgmb_span_of_token(scanner->token),
                                        scanner->token.text));
    }
    return PGMB_OK;
}

static pgmb_status read_type(pgmb_block_reader *reader, pgmb_label node)
{
    pgmb_scanner *scanner = &reader->scanner;
    accept_link(scanner);
    PGMB_TRY(pgmb_scan_name(scanner, "'discrete'"));
    if (!pgmb_token_is(scanner->token, "discrete"))
        return pgmb_scan_fail(scanner, "node %s is of type '%.*s'; only discrete is supported",
                              node.text, PGMB_TOKEN_TEXT(scanner->token));
    uint32_t declared = 0;
    PGMB_TRY(pgmb_scan_expect(scanner, '['));
    PGMB_TRY(pgmb_scan_u32(scanner, "a number of states", PGMB_MAX_STATES, &declared));
    PGMB_TRY(pgmb_scan_expect(scanner, ']'));
    PGMB_TRY(read_states(reader, declared));
    if (reader->network.states.count != declared)
        return pgmb_scan_fail(scanner, "node %s declares %u states, but lists %zu", node.text,
                              declared, reader->network.states.count);
    return PGMB_OK;
}

static pgmb_status read_node(pgmb_block_reader *reader)
{
    pgmb_scanner *scanner = &reader->scanner;
    PGMB_TRY(pgmb_scan_name(scanner, "a node's name"));
    pgmb_span name = pgmb_span_of_token(scanner->token);
    PGMB_TRY(pgmb_scan_expect(scanner, '{'));
    while (!pgmb_scan_accept(scanner, '}')) {
        if (pgmb_scan_accept(scanner, ';'))
            continue;
        PGMB_TRY(pgmb_scan_name(scanner, "a field or '}'"));
        if (pgmb_token_is(scanner->token, "type"))
            PGMB_TRY(read_type(reader, pgmb_quote(name.text, name.length)));
        else
            PGMB_TRY(skip_past(scanner, ';'));
    }
    return pgmb_network_add_variable(&reader->network, name, reader->block_at);
}

static pgmb_status read_declaration(pgmb_block_reader *reader)
{
    pgmb_scanner *scanner = &reader->scanner;
    if (pgmb_token_is(scanner->token, "node"))
        return read_node(reader);
    if (pgmb_token_is(scanner->token, "belief"))
        PGMB_TRY(pgmb_scan(scanner));
    if (pgmb_token_is(scanner->token, "network")) {
        PGMB_TRY(pgmb_scan_name(scanner, "the network's name"));
        PGMB_TRY(pgmb_network_set_name(&reader->network, pgmb_span_of_token(scanner->token),
                                       scanner->token.text));
    } else if (!pgmb_token_is(scanner->token, "properties")) {
        return pgmb_scan_unexpected(scanner, "'belief network', 'node' or 'probability'");
    }
    return pgmb_scan_accept(scanner, '{') ? skip_block(reader) : PGMB_OK;
}

/* Reads from after the opening bracket. */
static pgmb_status read_row_name(pgmb_block_reader *reader, size_t *row)
{
    const pgmb_network *network = &reader->network;
    for (uint32_t i = 0; i + 1 < network->table.arity; i++) {
        uint32_t n_states = network->model->cardinalities[network->table.scope[i]];
        uint32_t state = 0;
        PGMB_TRY(pgmb_scan_u32(&reader->scanner, "a parent's state", n_states - 1, &state));
        *row = *row * n_states + state;
    }
    return pgmb_scan_expect(&reader->scanner, ')');
}

static pgmb_status read_statement(pgmb_block_reader *reader, pgmb_rows *rows)
{
    pgmb_scanner *scanner = &reader->scanner;
    size_t row = 0;
    if (pgmb_scan_accept(scanner, '(')) {
        PGMB_TRY(read_row_name(reader, &row));
        accept_link(scanner);
    } else if (reader->network.table.arity > 1 || strspn(scanner->cursor, PGMB_LETTERS) > 0) {
        PGMB_TRY(pgmb_scan(scanner));
        if (pgmb_token_is(scanner->token, "function"))
            return pgmb_scan_fail(scanner, "a table given by a function is not supported");
        if (!pgmb_token_is(scanner->token, "default"))
            return pgmb_scan_unexpected(scanner, "a row, 'default' or '}'");
        accept_link(scanner);
        return pgmb_rows_read_default(rows, reader);
    }
    PGMB_TRY(pgmb_rows_claim(rows, reader, row));
    return pgmb_network_scan_rows(&reader->network, scanner, row, 1);
}

static pgmb_status read_table(pgmb_block_reader *reader)
{
    pgmb_rows rows;
    pgmb_status status = pgmb_rows_start(&rows, reader);
    while (status == PGMB_OK && !pgmb_scan_accept(&reader->scanner, '}')) {
        status = read_statement(reader, &rows);
        pgmb_scan_accept(&reader->scanner, ';');
    }
    if (status == PGMB_OK)
        status = pgmb_rows_finish(&rows, reader);
    pgmb_rows_free(&rows);
    return status;
}

static const pgmb_block_grammar grammar = {
    .syntax = {.punctuation = "(){};|[]:=",
               .separators = ",",
               .slash_comments = true,
               .block_comments = true,
               .strings = true},
    .table_keyword = "probability",
    .read_table = read_table,
    .skip_table = skip_block,
    .read_other = read_declaration,
};

static int dsc_probe(const pgmb_source *source)
{
    pgmb_error ignored;
    pgmb_scanner scanner;
    pgmb_scanner_init(&scanner, source, &grammar.syntax, &ignored);
    bool fits = pgmb_scan(&scanner) == PGMB_OK && pgmb_token_is(scanner.token, "belief") &&
                pgmb_scan(&scanner) == PGMB_OK && pgmb_token_is(scanner.token, "network");
    if (fits)
        return PGMB_PROBE_CERTAIN;
    /* BIF and NET start with these words too, so only the suffix makes such a file ours. */
    static const char *const keywords[] = {"network", "node", NULL};
    return pgmb_probe_blocks(&grammar, source, keywords) ? PGMB_PROBE_POSSIBLE : PGMB_PROBE_NO;
}

static pgmb_status dsc_read(const pgmb_source *source, const pgmb_read_options *options,
                            pgmb_model *model, pgmb_error *err)
{
    (void)options;
    return pgmb_read_blocks(&grammar, source, model, err);
}

/* ---- Writing ---- */

static bool is_identifier(const char *name)
{
    static const char *const keywords[] = {"belief", "network", "node", "probability", NULL};
    return pgmb_name_is_identifier(name, PGMB_WORD_BYTES ".-", keywords);
}

static void write_table(const pgmb_export *out, const pgmb_factor *table)
{
    pgmb_sink *sink = out->sink;
    size_t n_states = pgmb_row_length(out->model, table);
    pgmb_sink_text(sink, "probability ");
    pgmb_export_family(out, table, ", ");
    pgmb_sink_text(sink, " {\n");
    uint32_t states[PGMB_MAX_ARITY] = {0};
    for (size_t first = 0; first < table->n_entries; first += n_states) {
        pgmb_sink_text(sink, table->arity > 1 ? "  (" : "   ");
        pgmb_sink_indices(sink, states, table->arity - 1, ", ");
        pgmb_sink_text(sink, table->arity > 1 ? ") : " : "");
        pgmb_sink_doubles(sink, table->table + first, n_states, ", ");
        pgmb_sink_text(sink, ";\n");
        pgmb_next_row(out->model, table, states);
    }
    pgmb_sink_text(sink, "}\n");
}

static void write_network(const pgmb_export *out)
{
    const pgmb_model *model = out->model;
    pgmb_sink_printf(out->sink, "belief network \"%s\"\n", out->names.network);
    for (uint32_t v = 0; v < model->n_variables; v++) {
        pgmb_sink_printf(out->sink, "node %s {\n  type : discrete [ %u ] = { \"",
                         out->names.variables[v], model->cardinalities[v]);
        pgmb_export_states(out, v, "\", \"");
        pgmb_sink_text(out->sink, "\" };\n}\n");
    }
    for (uint32_t f = 0; f < model->n_factors; f++)
        write_table(out, &model->factors[f]);
}

static pgmb_status dsc_write(const pgmb_model *model, const pgmb_write_options *options,
                             pgmb_sink *sink, pgmb_error *err)
{
    static const pgmb_name_rules rules = {.network = pgmb_name_is_quotable,
                                          .variable = is_identifier,
                                          .state = pgmb_name_is_quotable};
    return pgmb_export_network(model, &rules, write_network, options, sink, err);
}

const pgmb_format pgmb_format_dsc = {
    .name = "dsc",
    .summary = "Microsoft belief network",
    .suffixes = {".dsc"},
    .keeps = PGMB_KEEPS_NETWORK,
    .probe = dsc_probe,
    .read = dsc_read,
    .write = dsc_write,
};
