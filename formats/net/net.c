/* Hugin's NET language, as far as it describes a discrete Bayesian network. */
#include "base/error.h"
#include "formats/common/bayesian/blocks.h"
#include "formats/common/bayesian/export.h"
#include "formats/common/registry.h"
#include "formats/net/writer.h"

#include <stdio.h>
#include <string.h>

/* A token's text, with \" and \\ decoded into the network's scratch memory. */
static pgmb_status decode(pgmb_network *network, pgmb_token token, pgmb_span *text)
{
    *text = pgmb_span_of_token(token);
    if (token.kind != PGMB_TOKEN_STRING || !memchr(token.text, '\\', token.length))
        return PGMB_OK;
    char *copy = pgmb_arena_alloc(&network->scratch, token.length, 1);
    if (!copy)
        return pgmb_fail_memory(network->err);
    *text = (pgmb_span){copy, 0};
    for (size_t i = 0; i < token.length; i++) {
        i += token.text[i] == '\\' && strchr("\"\\", token.text[i + 1]);
        copy[text->length++] = token.text[i];
    }
    return PGMB_OK;
}

/* Reads `name =`, or the block's closing brace, for which the name is an END token. */
static pgmb_status next_attribute(pgmb_scanner *scanner, pgmb_token *name)
{
    while (pgmb_scan_accept(scanner, ';'))
        continue;
    *name = (pgmb_token){.kind = PGMB_TOKEN_END};
    if (pgmb_scan_accept(scanner, '}'))
        return PGMB_OK;
    PGMB_TRY(pgmb_scan_name(scanner, "an attribute or '}'"));
    *name = scanner->token;
    return pgmb_scan_expect(scanner, '=');
}

/* Outside brackets, an equals sign means that the value has run into the next attribute. */
static pgmb_status skip_value(pgmb_scanner *scanner)
{
    for (size_t depth = 0; !strchr(";}", pgmb_scan_peek(scanner));) {
        PGMB_TRY(pgmb_scan(scanner));
        int mark = scanner->token.kind == PGMB_TOKEN_PUNCTUATION ? *scanner->token.text : ' ';
        if (mark == '{' || (depth == 0 && (mark == '=' || mark == ')')))
            return pgmb_scan_unexpected(scanner, "';'");
        depth += mark == '(';
        depth -= mark == ')';
    }
    return PGMB_OK;
}

static pgmb_status read_net(pgmb_block_reader *reader)
{
    pgmb_scanner *scanner = &reader->scanner;
    PGMB_TRY(pgmb_scan_expect(scanner, '{'));
    for (;;) {
        pgmb_token attribute;
        PGMB_TRY(next_attribute(scanner, &attribute));
        if (attribute.kind == PGMB_TOKEN_END)
            return PGMB_OK;
        if (pgmb_token_is(attribute, "name") && !strchr("(;}", pgmb_scan_peek(scanner))) {
            pgmb_span name;
            PGMB_TRY(pgmb_scan_name(scanner, "the network's name"));
            PGMB_TRY(decode(&reader->network, scanner->token, &name));
            PGMB_TRY(pgmb_network_set_name(&reader->network, name, attribute.text));
        }
        PGMB_TRY(skip_value(scanner));
    }
}

/* Where the values of a node's attributes start, or NULL. */
typedef struct node_values {
    const char *states;
    const char *state_values;
    bool is_interval;
} node_values;

/* Hugin leaves the labels of a numbered or interval node empty, and shows its values instead.
 * `values` has read up to the value of the state before, which for an interval is its lower end. */
static pgmb_status name_by_value(pgmb_network *network, pgmb_scanner *values, bool is_interval,
                                 pgmb_span *name)
{
    pgmb_token low = values->token;
    PGMB_TRY(pgmb_scan_name(values, "a value for each state"));
    if (name->length > 0)
        return PGMB_OK;
    *name = pgmb_span_of_token(values->token);
    if (!is_interval)
        return PGMB_OK;
    pgmb_row_label range;
    snprintf(range.text, sizeof range.text, "%.*s - %.*s", PGMB_TOKEN_TEXT(low),
             PGMB_TOKEN_TEXT(values->token));
    name->length = strlen(range.text);
    name->text = pgmb_arena_text(&network->scratch, range.text, name->length);
    return name->text ? PGMB_OK : pgmb_fail_memory(network->err);
}

static pgmb_status read_states(pgmb_block_reader *reader, node_values node)
{
    pgmb_scanner labels = reader->scanner;
    pgmb_scanner values = reader->scanner;
    labels.cursor = node.states;
    values.cursor = node.state_values;
    bool has_values =
        node.state_values && pgmb_scan_accept(&values, '(') && pgmb_scan_peek(&values) != ')';
    if (has_values && node.is_interval)
        PGMB_TRY(pgmb_scan(&values));

    PGMB_TRY(pgmb_scan_expect(&labels, '('));
    while (!pgmb_scan_accept(&labels, ')')) {
        pgmb_span name;
        PGMB_TRY(pgmb_scan_name(&labels, "a state's name or ')'"));
        PGMB_TRY(decode(&reader->network, labels.token, &name));
        if (has_values)
            PGMB_TRY(name_by_value(&reader->network, &values, node.is_interval, &name));
        PGMB_TRY(pgmb_network_add_state(&reader->network, name, labels.token.text));
    }
    return PGMB_OK;
}

static pgmb_status read_node(pgmb_block_reader *reader)
{
    pgmb_scanner *scanner = &reader->scanner;
    PGMB_TRY(pgmb_scan_name(scanner, "a node's name"));
    pgmb_span name = pgmb_span_of_token(scanner->token);
    PGMB_TRY(pgmb_scan_expect(scanner, '{'));

    node_values node = {0};
    pgmb_token attribute;
    PGMB_TRY(next_attribute(scanner, &attribute));
    while (attribute.kind != PGMB_TOKEN_END) {
        if (pgmb_token_is(attribute, "states") && node.states)
            return pgmb_scan_fail(scanner, "a second list of states in one node");
        if (pgmb_token_is(attribute, "states"))
            node.states = scanner->cursor;
        if (pgmb_token_is(attribute, "state_values"))
            node.state_values = scanner->cursor;
        PGMB_TRY(skip_value(scanner));
        if (pgmb_token_is(attribute, "subtype"))
            node.is_interval = pgmb_token_is(scanner->token, "interval");
        PGMB_TRY(next_attribute(scanner, &attribute));
    }
    if (node.states)
        PGMB_TRY(read_states(reader, node));
    return pgmb_network_add_variable(&reader->network, name, reader->block_at);
}

static pgmb_status skip_attributes(pgmb_block_reader *reader)
{
    for (;;) {
        pgmb_token attribute;
        PGMB_TRY(next_attribute(&reader->scanner, &attribute));
        if (attribute.kind == PGMB_TOKEN_END)
            return PGMB_OK;
        PGMB_TRY(skip_value(&reader->scanner));
    }
}

static pgmb_status read_utility(pgmb_block_reader *reader)
{
    pgmb_scanner *scanner = &reader->scanner;
    PGMB_TRY(pgmb_scan_name(scanner, "a node's name"));
    PGMB_TRY(pgmb_network_drop_utility(&reader->network, pgmb_span_of_token(scanner->token)));
    PGMB_TRY(pgmb_scan_expect(scanner, '{'));
    return skip_attributes(reader);
}

/* Hugin saves even a plain network as a class. Only instances would need a second one. */
static pgmb_status open_class(pgmb_block_reader *reader)
{
    pgmb_scanner *scanner = &reader->scanner;
    if (reader->is_in_wrapper || reader->network.model->n_variables > 0)
        return pgmb_scan_fail(
            scanner, "a second 'class' is not supported, only one network without instances");
    PGMB_TRY(pgmb_scan_name(scanner, "the name of the class"));
    PGMB_TRY(pgmb_network_set_name(&reader->network, pgmb_span_of_token(scanner->token),
                                   reader->block_at));
    reader->is_in_wrapper = true;
    return pgmb_scan_expect(scanner, '{');
}

static pgmb_status read_declaration(pgmb_block_reader *reader)
{
    static const char *const unsupported[] = {"continuous", "decision", "function", "temporal",
                                              "instance"};
    pgmb_scanner *scanner = &reader->scanner;
    if (reader->is_in_wrapper && pgmb_scan_accept(scanner, '='))
        return skip_value(scanner);
    if (pgmb_token_is(scanner->token, "net"))
        return read_net(reader);
    if (pgmb_token_is(scanner->token, "class"))
        return open_class(reader);
    if (pgmb_token_is(scanner->token, "utility"))
        return read_utility(reader);
    if (pgmb_token_is(scanner->token, "discrete"))
        PGMB_TRY(pgmb_scan(scanner));
    if (pgmb_token_is(scanner->token, "node"))
        return read_node(reader);
    for (size_t i = 0; i < PGMB_COUNT(unsupported); i++)
        if (pgmb_token_is(scanner->token, unsupported[i]))
            return pgmb_scan_fail(scanner,
                                  "'%s' is not supported, only a network of discrete chance nodes",
                                  unsupported[i]);
    return pgmb_scan_unexpected(scanner, "'net', 'node' or 'potential'");
}

/* How many rows to expect before the next bracket: one, unless the file leaves out some brackets.
 */
static size_t rows_in_list(const pgmb_block_reader *reader, size_t depth, size_t n_rows_read)
{
    const pgmb_network *network = &reader->network;
    if (depth >= network->table.arity)
        return 1;
    pgmb_scanner ahead = reader->scanner;
    size_t n_words = 0;
    while (pgmb_scan(&ahead) == PGMB_OK && ahead.token.kind == PGMB_TOKEN_WORD)
        n_words++;
    size_t n_rows = n_words / network->n_states;
    size_t n_rows_left = network->n_rows - n_rows_read;
    if (n_rows > 0 && n_rows <= n_rows_left && n_words % network->n_states == 0)
        return n_rows;
    return depth == 1 ? n_rows_left : 1;
}

/* Brackets only group rows. One inside a row is refused: the table is probably transposed, and
 * taking its rows for weights would hide that. */
static pgmb_status read_data(pgmb_block_reader *reader)
{
    const pgmb_network *network = &reader->network;
    pgmb_scanner *scanner = &reader->scanner;
    size_t n_rows_read = 0;
    PGMB_TRY(pgmb_scan_expect(scanner, '('));
    for (size_t depth = 1; depth > 0;) {
        if (pgmb_scan_accept(scanner, '(')) {
            depth++;
        } else if (pgmb_scan_accept(scanner, ')')) {
            depth--;
        } else if (n_rows_read == network->n_rows || strchr(";{}=|", *scanner->cursor)) {
            PGMB_TRY(pgmb_scan(scanner));
            return pgmb_scan_unexpected(
                scanner, n_rows_read == network->n_rows ? "')' after the last row" : "another row");
        } else {
            size_t n_rows = rows_in_list(reader, depth, n_rows_read);
            PGMB_TRY(pgmb_network_scan_rows(network, scanner, n_rows_read, n_rows));
            n_rows_read += n_rows;
        }
    }
    if (n_rows_read < network->n_rows)
        return pgmb_scan_fail(scanner, "the probabilities of %s are missing",
                              pgmb_label_row(network->model, &network->table, n_rows_read).text);
    return PGMB_OK;
}

static pgmb_status read_potential(pgmb_block_reader *reader)
{
    const pgmb_network *network = &reader->network;
    pgmb_scanner *scanner = &reader->scanner;
    bool has_data = false;
    bool has_expressions = false;
    pgmb_token attribute;
    PGMB_TRY(next_attribute(scanner, &attribute));
    while (attribute.kind != PGMB_TOKEN_END) {
        bool is_data = pgmb_token_is(attribute, "data");
        if (is_data && has_data)
            return pgmb_scan_fail(scanner, "a second 'data' in one potential");
        PGMB_TRY(is_data ? read_data(reader) : skip_value(scanner));
        has_data |= is_data;
        has_expressions |= pgmb_token_is(attribute, "model_data");
        PGMB_TRY(next_attribute(scanner, &attribute));
    }
    if (has_data)
        return PGMB_OK;
    return pgmb_network_fail(
        network, reader->block_at, "the potential of %s has no data%s",
        pgmb_variable_label(network->model, pgmb_child_of(&network->table)).text,
        has_expressions ? "; expressions in 'model_data' are not supported" : "");
}

static const pgmb_block_grammar grammar = {
    .syntax = {.punctuation = "(){};|=",
               .separators = ",",
               .line_comment = "%",
               .strings = true,
               .escapes = true},
    .rows_may_be_weights = true,
    .table_keyword = "potential",
    .read_table = read_potential,
    .skip_table = skip_attributes,
    .read_other = read_declaration,
};

static int net_probe(const pgmb_source *source)
{
    static const char *const keywords[] = {
        "net", "node", "discrete", "continuous", "class", "decision", "utility", "potential", NULL};
    return pgmb_probe_blocks(&grammar, source, keywords);
}

static pgmb_status net_read(const pgmb_source *source, const pgmb_read_options *options,
                            pgmb_model *model, pgmb_error *err)
{
    (void)options;
    /* Pajek's graphs and circuit netlists have the same suffix. */
    bool is_foreign = source->size > 0 && net_probe(source) == PGMB_PROBE_NO &&
                      !(strstr(source->bytes, "states") && strstr(source->bytes, "potential"));
    if (!is_foreign)
        return pgmb_read_blocks(&grammar, source, model, err);
    pgmb_source_error(source, NULL, err, "not a model: it has none of Hugin's nodes or potentials");
    return PGMB_NOT_A_MODEL;
}

const pgmb_format pgmb_format_net = {
    .name = "net",
    .summary = "Hugin NET",
    .suffixes = {".net", ".oobn"},
    .keeps = PGMB_KEEPS_NETWORK,
    .probe = net_probe,
    .read = net_read,
    .write = pgmb_write_net,
};
