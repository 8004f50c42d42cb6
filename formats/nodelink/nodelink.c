/* From a parsed node-link graph to a model: a variable per node, in the order of the list; then a
 * factor per unary potential, and one per edge. */
#include "formats/nodelink/nodelink.h"

#include "base/error.h"
#include "formats/common/registry.h"
#include "formats/common/tables.h"
#include "formats/common/training.h"
#include "io/numbers.h"
#include "model/names.h"

#include <string.h>

typedef struct nodelink_reader {
    pgmb_nodelink graph;
    pgmb_model *model;
    uint32_t *cardinalities;
} nodelink_reader;

/* ---- Variables ---- */

static pgmb_status read_graph_attributes(nodelink_reader *reader, uint32_t *n_states)
{
    pgmb_scanner *scanner = &reader->graph.scanner;
    if (reader->graph.name && reader->graph.name[0] == '"') {
        const char *name = NULL;
        scanner->cursor = reader->graph.name;
        PGMB_TRY(pgmb_scan(scanner));
        PGMB_TRY(pgmb_json_copy(scanner, &reader->graph.arena, &name));
        PGMB_TRY(pgmb_scan_locate(scanner, reader->graph.name,
                                  pgmb_model_set_name(reader->model, name, scanner->err)));
    }
    if (!reader->graph.n_states)
        return PGMB_OK;
    scanner->cursor = reader->graph.n_states;
    const char *what = "a number of states, K";
    double number = 0;
    PGMB_TRY(pgmb_scan_double(scanner, what, &number));
    if (!pgmb_is_position(number - 1, PGMB_MAX_STATES))
        return pgmb_scan_unexpected(scanner, what);
    *n_states = (uint32_t)number;
    return PGMB_OK;
}

/* Gives each node a cardinality, or 0: from K, its own attributes, or else an edge. Whatever
 * disagrees with it is refused later. */
static pgmb_status find_cardinalities(nodelink_reader *reader)
{
    pgmb_nodelink *graph = &reader->graph;
    uint32_t n_states = 0;
    PGMB_TRY(read_graph_attributes(reader, &n_states));
    uint32_t *sizes = pgmb_arena_alloc(&graph->arena, graph->nodes.count, sizeof *sizes);
    if (!sizes)
        return pgmb_fail_memory(graph->scanner.err);
    for (size_t v = 0; v < graph->nodes.count; v++) {
        const pgmb_nodelink_node *node = &graph->nodes.items[v];
        uint32_t own = node->potential.at ? node->potential.count : node->state_names.count;
        sizes[v] = n_states ? n_states : own;
    }
    for (size_t e = 0; e < graph->edges.count; e++) {
        pgmb_nodelink_attribute potential = graph->edges.items[e].potential;
        const uint32_t *ends = reader->graph.edges.items[e].nodes;
        if (potential.n_rows > 0 && sizes[ends[0]] == 0)
            sizes[ends[0]] = potential.n_rows;
        if (potential.n_rows > 0 && sizes[ends[1]] == 0)
            sizes[ends[1]] = potential.count / potential.n_rows;
    }
    reader->cardinalities = sizes;
    return PGMB_OK;
}

static pgmb_status add_variable(const nodelink_reader *reader, uint32_t v)
{
    const pgmb_nodelink *graph = &reader->graph;
    const pgmb_nodelink_node *node = &graph->nodes.items[v];
    uint32_t size = reader->cardinalities[v];
    if (!node->potential.at && node->misspelt)
        return pgmb_nodelink_fail(&reader->graph, node->misspelt,
                                  "this node has '%.*s', but no 'unary_potential'",
                                  (int)strcspn(node->misspelt, "\""), node->misspelt);
    if (size == 0)
        return pgmb_nodelink_fail(
            &reader->graph, node->at,
            "nothing tells how many states this node has; give it a unary_potential");
    pgmb_nodelink_attribute names = node->state_names;
    if (names.at && names.count != size)
        return pgmb_nodelink_fail(&reader->graph, names.at,
                                  "there are %u state_names for a node of %u states", names.count,
                                  size);
    pgmb_status status = pgmb_model_add_variable(
        reader->model, reader->graph.names ? reader->graph.names[v] : NULL, size,
        names.at ? graph->state_names.items + names.start : NULL, graph->scanner.err);
    return pgmb_scan_locate(&graph->scanner, node->at, status);
}

/* ---- Factors ---- */

static pgmb_status add_factor(const nodelink_reader *reader, pgmb_nodelink_attribute potential,
                              const uint32_t *scope, uint32_t arity)
{
    const pgmb_scanner *scanner = &reader->graph.scanner;
    pgmb_factor factor = {.scope = scope, .arity = arity, .n_entries = potential.count};
    if (!potential.at)
        return pgmb_scan_locate(
            scanner, NULL,
            pgmb_add_placeholder(scanner->source, reader->model, &factor, scanner->err));
    factor.table = reader->graph.entries.items + potential.start;
    return pgmb_scan_locate(scanner, potential.at,
                            pgmb_model_add_factor(reader->model, &factor, scanner->err));
}

static pgmb_status add_unary_factor(const nodelink_reader *reader, uint32_t v)
{
    pgmb_nodelink_attribute potential = reader->graph.nodes.items[v].potential;
    /* A bare graph, which only training takes, gets every potential. */
    if (!potential.at)
        return reader->graph.has_potentials ? PGMB_OK : add_factor(reader, potential, &v, 1);
    if (potential.count != reader->cardinalities[v])
        return pgmb_nodelink_fail(&reader->graph, potential.at,
                                  "this unary_potential has %u entries, but K is %u",
                                  potential.count, reader->cardinalities[v]);
    if (potential.n_rows > 1 && potential.n_rows < potential.count)
        return pgmb_nodelink_fail(&reader->graph, potential.at,
                                  "a unary_potential is a list, not a matrix");
    return add_factor(reader, potential, &v, 1);
}

static pgmb_status add_binary_factor(const nodelink_reader *reader, size_t e)
{
    pgmb_nodelink_attribute potential = reader->graph.edges.items[e].potential;
    const uint32_t *ends = reader->graph.edges.items[e].nodes;
    uint32_t n_rows = reader->cardinalities[ends[0]];
    uint32_t n_columns = reader->cardinalities[ends[1]];
    bool fits = potential.count == (size_t)n_rows * n_columns &&
                (potential.n_rows == 0 || potential.n_rows == n_rows);
    if (potential.at && !fits)
        return pgmb_nodelink_fail(
            &reader->graph, potential.at,
            "this binary_potential needs %u rows, for the lower node %s, of %u entries, "
            "for node %s",
            n_rows, pgmb_variable_label(reader->model, ends[0]).text, n_columns,
            pgmb_variable_label(reader->model, ends[1]).text);
    return add_factor(reader, potential, ends, 2);
}

/* ---- Samples ---- */

/* A state is an index, a name in quotes, or null. */
static pgmb_status read_state(nodelink_reader *reader, uint32_t v, uint32_t *state)
{
    pgmb_scanner *scanner = &reader->graph.scanner;
    PGMB_TRY(pgmb_scan(scanner));
    *state = PGMB_NONE;
    if (pgmb_token_is(scanner->token, "null"))
        return PGMB_OK;
    pgmb_span text;
    PGMB_TRY(pgmb_json_text(scanner, &reader->graph.arena, &text));
    if (scanner->token.kind == PGMB_TOKEN_STRING)
        return pgmb_scan_locate(
            scanner, scanner->token.text,
            pgmb_resolve_state(reader->model, v, text.text, text.length, state, scanner->err));
    double number = 0;
    if (pgmb_parse_double(text.text, text.length, &number) != PGMB_PARSED ||
        !pgmb_is_position(number, reader->cardinalities[v]))
        return pgmb_scan_fail(scanner, "the assignment '%.*s' is not a state from 0 to %u",
                              PGMB_TOKEN_TEXT(scanner->token), reader->cardinalities[v] - 1);
    *state = (uint32_t)number;
    return PGMB_OK;
}

/* An assignment is one state, or a list with one for each sample. This reads every node's next and
 * moves its `assignment` on, to NULL after the last. */
static pgmb_status read_sample(nodelink_reader *reader, const uint32_t *assigned, size_t n_assigned,
                               uint32_t *states)
{
    pgmb_scanner *scanner = &reader->graph.scanner;
    const pgmb_nodelink_node *first = &reader->graph.nodes.items[assigned[0]];
    for (size_t i = 0; i < n_assigned; i++) {
        pgmb_nodelink_node *node = &reader->graph.nodes.items[assigned[i]];
        scanner->cursor = node->assignment;
        bool is_list = pgmb_scan_accept(scanner, '[') || pgmb_scan_accept(scanner, ',');
        PGMB_TRY(read_state(reader, assigned[i], &states[assigned[i]]));
        node->assignment = is_list && pgmb_scan_peek(scanner) == ',' ? scanner->cursor : NULL;
        if (!node->assignment != !first->assignment)
            return pgmb_scan_fail(scanner, "the nodes' assignments differ in length");
    }
    return pgmb_scan_locate(scanner, scanner->token.text,
                            pgmb_model_add_sample(reader->model, states, scanner->err));
}

static pgmb_status add_samples(nodelink_reader *reader)
{
    pgmb_nodelink *graph = &reader->graph;
    uint32_t *states = pgmb_arena_alloc(&graph->arena, graph->nodes.count, sizeof *states);
    uint32_t *assigned = pgmb_arena_alloc(&graph->arena, graph->nodes.count, sizeof *assigned);
    if (!states || !assigned)
        return pgmb_fail_memory(graph->scanner.err);
    size_t n_assigned = 0;
    for (uint32_t v = 0; v < graph->nodes.count; v++) {
        states[v] = PGMB_NONE;
        if (graph->nodes.items[v].assignment)
            assigned[n_assigned++] = v;
    }
    while (n_assigned > 0 && graph->nodes.items[assigned[0]].assignment)
        PGMB_TRY(read_sample(reader, assigned, n_assigned, states));
    return PGMB_OK;
}

/* ---- The format ---- */

static pgmb_status build_model(nodelink_reader *reader)
{
    const pgmb_nodelink *graph = &reader->graph;
    if (!graph->has_potentials && !graph->scanner.source->training)
        return pgmb_fail(graph->scanner.err, PGMB_NOT_A_MODEL,
                         "%s: no model: no node has a unary_potential, and no edge a "
                         "binary_potential",
                         graph->scanner.source->name);
    if (graph->objection)
        return pgmb_nodelink_fail(&reader->graph, graph->objection_at, "%s", graph->objection);
    if (!graph->edge_list.text)
        return pgmb_nodelink_fail(&reader->graph, NULL, "there is no list of 'edges' or 'links'");
    PGMB_TRY(pgmb_nodelink_link(&reader->graph));
    PGMB_TRY(find_cardinalities(reader));
    for (uint32_t v = 0; v < graph->nodes.count; v++) {
        PGMB_TRY(add_variable(reader, v));
        PGMB_TRY(add_unary_factor(reader, v));
    }
    for (size_t e = 0; e < graph->edges.count; e++)
        PGMB_TRY(add_binary_factor(reader, e));
    return add_samples(reader);
}

static pgmb_status nodelink_read(const pgmb_source *source, const pgmb_read_options *options,
                                 pgmb_model *model, pgmb_error *err)
{
    (void)options;
    nodelink_reader reader = {.model = model};
    pgmb_status status = pgmb_nodelink_parse(&reader.graph, source, err);
    if (status == PGMB_OK)
        status = build_model(&reader);
    pgmb_nodelink_free(&reader.graph);
    return status;
}

/* An object whose first key is one of NetworkX's. */
static int nodelink_probe(const pgmb_source *source)
{
    static const char *const keys[] = {"directed", "multigraph", "graph",
                                       "nodes",    "edges",      "links"};
    pgmb_error ignored;
    pgmb_scanner scanner;
    pgmb_scanner_init(&scanner, source, &pgmb_json_syntax, &ignored);
    if (!pgmb_scan_accept(&scanner, '{') || pgmb_scan(&scanner) != PGMB_OK)
        return PGMB_PROBE_NO;
    for (size_t i = 0; i < PGMB_COUNT(keys); i++)
        if (pgmb_json_is(scanner.token, keys[i]))
            return PGMB_PROBE_CERTAIN;
    return PGMB_PROBE_NO;
}

const pgmb_format pgmb_format_nodelink = {
    .name = "nodelink",
    .summary = "NetworkX node-link JSON with potentials",
    .suffixes = {".json"},
    .keeps =
        PGMB_KEEPS_VALUES | PGMB_KEEPS_VARIABLE_NAMES | PGMB_KEEPS_STATE_NAMES | PGMB_KEEPS_SAMPLES,
    .probe = nodelink_probe,
    .read = nodelink_read,
    .write = pgmb_nodelink_write,
};
