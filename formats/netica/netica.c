/* Reading Netica's DNET files:
 *
 *     bnet NAME { node X { kind = NATURE; states = (yes, no); parents = (P, Q); probs = (...); };
 * };
 *
 * A table has the child fastest, and then the last parent. */
#include "formats/common/bayesian/export.h"
#include "formats/common/bayesian/network.h"
#include "formats/common/registry.h"
#include "formats/common/remarks.h"
#include "formats/netica/nodes.h"
#include "formats/netica/writer.h"
#include "io/numbers.h"
#include "model/limits.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct reader {
    pgmb_scanner scanner;
    pgmb_network network;
    pgmb_netica_net net;
    size_t n_findings;
    bool is_incomplete; /* the table being read */
    size_t n_incomplete;
    pgmb_token first_incomplete;
} reader;

#define fail_at_node(in, node, format, ...)                                                        \
    pgmb_network_fail(&(in)->network, (node)->name.text, "node '%.*s' " format,                    \
                      PGMB_TOKEN_TEXT((node)->name), __VA_ARGS__)

/* Puts the scanner at the start of a field's value. False if the node has no such field. */
static bool go_to(reader *in, const pgmb_netica_node *node, pgmb_netica_field field)
{
    if (!node->values[field])
        return false;
    in->scanner.token = (pgmb_token){.text = node->values[field]};
    in->scanner.cursor = node->values[field];
    return true;
}

static bool has_more(pgmb_scanner *scanner)
{
    char next = pgmb_scan_peek(scanner);
    return next != '\0' && !pgmb_scan_is_punctuation(scanner, next);
}

static bool has_items(reader *in, const pgmb_netica_node *node, pgmb_netica_field field)
{
    return go_to(in, node, field) && has_more(&in->scanner);
}

/* The field's first word becomes the scanner's token. */
static bool field_is(reader *in, const pgmb_netica_node *node, pgmb_netica_field field,
                     const char *word)
{
    if (!has_items(in, node, field))
        return false;
    pgmb_scanner *scanner = &in->scanner;
    scanner->token =
        (pgmb_token){scanner->cursor, strspn(scanner->cursor, PGMB_WORD_BYTES), PGMB_TOKEN_WORD};
    return pgmb_token_is(scanner->token, word);
}

/* ---- Variables ---- */

static pgmb_status read_state_names(reader *in)
{
    while (has_more(&in->scanner)) {
        PGMB_TRY(pgmb_scan(&in->scanner));
        pgmb_token name = in->scanner.token;
        PGMB_TRY(pgmb_network_add_state(&in->network, pgmb_span_of_token(name), name.text));
    }
    return PGMB_OK;
}

/* The levels of a continuous node are the ends of its states. */
static pgmb_status read_intervals(reader *in)
{
    pgmb_scanner *scanner = &in->scanner;
    PGMB_TRY(pgmb_scan(scanner));
    while (has_more(scanner)) {
        pgmb_token low = scanner->token;
        PGMB_TRY(pgmb_scan(scanner));
        char name[PGMB_MAX_NAME_BYTES];
        int length = snprintf(name, sizeof name, "%.*s to %.*s", PGMB_TOKEN_TEXT(low),
                              PGMB_TOKEN_TEXT(scanner->token));
        PGMB_TRY(pgmb_network_add_state(&in->network, (pgmb_span){name, (size_t)length}, low.text));
    }
    return PGMB_OK;
}

static pgmb_status read_states(reader *in, const pgmb_netica_node *node)
{
    bool is_continuous = field_is(in, node, PGMB_NETICA_DISCRETE, "FALSE");
    if (has_items(in, node, PGMB_NETICA_STATES) || has_items(in, node, PGMB_NETICA_STATE_TITLES))
        return read_state_names(in);
    if (has_items(in, node, PGMB_NETICA_LEVELS))
        return is_continuous ? read_intervals(in) : read_state_names(in);
    if (is_continuous)
        return fail_at_node(in, node, "is %s",
                            "continuous, with no levels; discretize it in Netica");
    uint32_t count = 0;
    /* A table must give a number for each state but one, so a short file has few. */
    uint32_t most = (uint32_t)PGMB_MIN(PGMB_MAX_STATES, in->scanner.source->size);
    if (go_to(in, node, PGMB_NETICA_STATE_COUNT))
        PGMB_TRY(pgmb_scan_u32(&in->scanner, "a number of states", most, &count));
    for (uint32_t s = 0; s < count; s++)
        PGMB_TRY(pgmb_network_add_state(&in->network, (pgmb_span){"", 0}, node->name.text));
    return PGMB_OK;
}

/* Constants are mostly captions. Like utilities, they move no belief unless they are parents. */
static bool is_left_out(reader *in, const pgmb_netica_node *node)
{
    return field_is(in, node, PGMB_NETICA_KIND, "CONSTANT") ||
           field_is(in, node, PGMB_NETICA_KIND, "UTILITY");
}

static pgmb_status declare_node(reader *in, const pgmb_netica_node *node)
{
    pgmb_scanner *scanner = &in->scanner;
    if (field_is(in, node, PGMB_NETICA_KIND, "UTILITY"))
        return pgmb_network_drop_utility(&in->network, pgmb_span_of_token(node->name));
    if (is_left_out(in, node))
        return PGMB_OK;
    if (field_is(in, node, PGMB_NETICA_KIND, "DISCONNECTED"))
        return fail_at_node(in, node, "is of kind %s",
                            "DISCONNECTED: it stands for a node of another net, so this is only "
                            "a fragment; connect it in Netica, and save the whole net");
    if (node->values[PGMB_NETICA_KIND] && !field_is(in, node, PGMB_NETICA_KIND, "NATURE"))
        return fail_at_node(in, node, "is of kind %.*s; only NATURE is supported",
                            PGMB_TOKEN_TEXT(scanner->token));
    if (go_to(in, node, PGMB_NETICA_DELAYS) &&
        scanner->cursor[strspn(scanner->cursor, "(0,) \t\r\n")] != ';')
        return fail_at_node(in, node, "has %s", "a delay; expand the dynamic net in Netica");
    in->n_findings += node->values[PGMB_NETICA_EVIDENCE] || node->values[PGMB_NETICA_LIKELIHOOD];
    PGMB_TRY(read_states(in, node));
    return pgmb_network_add_variable(&in->network, pgmb_span_of_token(node->name), node->name.text);
}

/* ---- Tables ---- */

static void fill_uniform(const pgmb_network *network, size_t first_row, size_t n_rows)
{
    for (size_t i = 0; i < n_rows * network->n_states; i++)
        network->entries[first_row * network->n_states + i] = 1.0 / network->n_states;
}

/* A row of @undef has not been filled in, and one of @imposs is thought never to apply. */
static pgmb_status skip_missing_row(reader *in, size_t row, uint32_t n_given)
{
    for (uint32_t s = 0; s < n_given; s++) {
        PGMB_TRY(pgmb_scan(&in->scanner));
        if (*in->scanner.token.text != '@')
            return pgmb_scan_unexpected(&in->scanner, "the rest of a missing row, such as @undef");
    }
    fill_uniform(&in->network, row, 1);
    in->is_incomplete = true;
    return PGMB_OK;
}

/* Older files leave out the last probability of every row. */
static pgmb_status read_row(reader *in, size_t row, uint32_t n_given)
{
    const pgmb_network *network = &in->network;
    if (n_given > 0 && pgmb_scan_peek(&in->scanner) == '@')
        return skip_missing_row(in, row, n_given);
    double *entries = network->entries + row * network->n_states;
    PGMB_TRY(pgmb_scan_entries(&in->scanner, n_given, false, entries));
    if (n_given < network->n_states) {
        double rest = 1 - pgmb_sum_of_values(entries, n_given);
        entries[n_given] = rest > n_given * DBL_EPSILON ? rest : 0;
    }
    return pgmb_network_check_row(network, &in->scanner, row, in->scanner.token.text);
}

static pgmb_status read_probabilities(reader *in, const pgmb_netica_node *node)
{
    const pgmb_network *network = &in->network;
    size_t count = 0;
    for (; has_more(&in->scanner); count++)
        PGMB_TRY(pgmb_scan(&in->scanner));
    go_to(in, node, PGMB_NETICA_PROBABILITIES);
    size_t needed = network->table.n_entries;
    if (count != needed && count != needed - network->n_rows)
        return pgmb_scan_fail(&in->scanner,
                              "the table of node '%.*s' has %zu entries, but needs %zu",
                              PGMB_TOKEN_TEXT(node->name), count, needed);
    for (size_t row = 0; row < network->n_rows; row++)
        PGMB_TRY(read_row(in, row, network->n_states - (count < needed)));
    return PGMB_OK;
}

/* A state is given by its name, or by # and its index. */
static pgmb_status read_result(reader *in, uint32_t *state)
{
    pgmb_scanner *scanner = &in->scanner;
    if (pgmb_scan_accept(scanner, '#'))
        return pgmb_scan_u32(scanner, "a state's index", in->network.n_states - 1, state);
    PGMB_TRY(pgmb_scan_name(scanner, "a state for each row"));
    pgmb_token name = scanner->token;
    return pgmb_scan_locate(scanner, name.text,
                            pgmb_resolve_state(in->network.model, pgmb_child_of(&in->network.table),
                                               name.text, name.length, state, scanner->err));
}

static pgmb_status read_function(reader *in, const pgmb_netica_node *node)
{
    const pgmb_network *network = &in->network;
    for (size_t row = 0; row < network->n_rows; row++) {
        uint32_t result = 0;
        PGMB_TRY(read_result(in, &result));
        for (uint32_t s = 0; s < network->n_states; s++)
            network->entries[row * network->n_states + s] = s == result;
    }
    if (has_more(&in->scanner))
        return fail_at_node(in, node, "has more results than its %zu rows", network->n_rows);
    return PGMB_OK;
}

static pgmb_status read_entries(reader *in, const pgmb_netica_node *node)
{
    if (go_to(in, node, PGMB_NETICA_PROBABILITIES))
        return read_probabilities(in, node);
    if (go_to(in, node, PGMB_NETICA_FUNCTION))
        return read_function(in, node);
    if (node->values[PGMB_NETICA_EQUATION])
        return fail_at_node(in, node, "has %s", "only an equation; use Netica's Equation to Table");
    fill_uniform(&in->network, 0, in->network.n_rows);
    in->is_incomplete = true;
    return PGMB_OK;
}

static pgmb_status read_table(reader *in, const pgmb_netica_node *node)
{
    pgmb_network *network = &in->network;
    const char *at = node->name.text;
    bool has_parents = go_to(in, node, PGMB_NETICA_PARENTS);
    while (has_parents && has_more(&in->scanner)) {
        PGMB_TRY(pgmb_scan(&in->scanner));
        pgmb_token parent = in->scanner.token;
        if (pgmb_model_find_variable(network->model, parent.text, parent.length) == PGMB_NONE)
            return fail_at_node(in, node, "has the parent '%.*s', which is no nature node",
                                PGMB_TOKEN_TEXT(parent));
        PGMB_TRY(pgmb_network_add_to_scope(network, pgmb_span_of_token(parent), parent.text));
    }
    PGMB_TRY(pgmb_network_add_to_scope(network, pgmb_span_of_token(node->name), at));
    PGMB_TRY(pgmb_network_start_table(network, at));
    in->is_incomplete = false;
    PGMB_TRY(pgmb_network_end_table(network, read_entries(in, node), at));
    if (in->is_incomplete && network->n_states > 1 && in->n_incomplete++ == 0)
        in->first_incomplete = node->name;
    return PGMB_OK;
}

/* ---- The net ---- */

static pgmb_status add_remarks(const reader *in)
{
    pgmb_model *model = in->network.model;
    if (in->n_incomplete > 0)
        PGMB_TRY(pgmb_add_remark(model, in->scanner.err,
                                 "missing probabilities are taken as uniform, as in Netica, in %zu "
                                 "%s '%.*s'",
                                 in->n_incomplete,
                                 in->n_incomplete == 1 ? "node," : "nodes, the first",
                                 PGMB_TOKEN_TEXT(in->first_incomplete)));
    if (in->n_findings > 0)
        PGMB_TRY(pgmb_add_remark(model, in->scanner.err,
                                 "the findings that the file has on %zu node%s are not applied",
                                 in->n_findings, in->n_findings == 1 ? "" : "s"));
    return PGMB_OK;
}

static pgmb_status read_net(reader *in)
{
    PGMB_TRY(pgmb_netica_find_nodes(&in->scanner, &in->net));
    PGMB_TRY(
        pgmb_network_set_name(&in->network, pgmb_span_of_token(in->net.name), in->net.name.text));
    const pgmb_netica_node *nodes = in->net.nodes.items;
    /* Each pass looks at the deadline as it goes. */
    in->scanner.next_poll = in->scanner.source->bytes;
    for (size_t i = 0; i < in->net.nodes.count; i++)
        PGMB_TRY(declare_node(in, &nodes[i]));
    in->scanner.next_poll = in->scanner.source->bytes;
    for (size_t i = 0; i < in->net.nodes.count; i++)
        if (!is_left_out(in, &nodes[i]))
            PGMB_TRY(read_table(in, &nodes[i]));
    return add_remarks(in);
}

static pgmb_status netica_read(const pgmb_source *source, const pgmb_read_options *options,
                               pgmb_model *model, pgmb_error *err)
{
    (void)options;
    reader in = {.network = {.source = source, .model = model, .err = err}};
    pgmb_scanner_init(&in.scanner, source, &pgmb_netica_syntax, err);
    pgmb_status status = read_net(&in);
    free(in.net.nodes.items);
    return pgmb_network_finish(&in.network, status);
}

static int netica_probe(const pgmb_source *source)
{
    pgmb_error ignored;
    pgmb_scanner scanner;
    pgmb_scanner_init(&scanner, source, &pgmb_netica_syntax, &ignored);
    bool fits = pgmb_scan(&scanner) == PGMB_OK && pgmb_token_is(scanner.token, "bnet") &&
                pgmb_scan(&scanner) == PGMB_OK && pgmb_scan_accept(&scanner, '{');
    return fits ? PGMB_PROBE_CERTAIN : PGMB_PROBE_NO;
}

const pgmb_format pgmb_format_netica = {
    .name = "netica",
    .summary = "Netica DNET",
    .suffixes = {".dne", ".dnet"},
    .keeps = PGMB_KEEPS_NETWORK,
    .probe = netica_probe,
    .read = netica_read,
    .write = pgmb_write_netica,
};
