/* Keys come in any order, so this only collects what the text says. Nothing but a potential is
 * checked here: until one turns up, the file may be any other JSON. */
#include "formats/nodelink/nodelink.h"

#include "base/error.h"
#include "formats/common/tables.h"
#include "io/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const pgmb_node_id no_id = {.number = NAN};

/* Follows a push onto one of the graph's arrays. */
static pgmb_status check_push(const pgmb_nodelink *graph, bool succeeded)
{
    if (!succeeded)
        return pgmb_fail_memory(graph->scanner.err);
    return pgmb_check_held(&graph->scanner,
                           PGMB_BYTES_OF(graph->nodes) + PGMB_BYTES_OF(graph->edges) +
                               PGMB_BYTES_OF(graph->entries) + PGMB_BYTES_OF(graph->state_names) +
                               graph->arena.total_bytes);
}

/* Notes where the next value is, and passes over it. */
static pgmb_status remember(pgmb_scanner *scanner, const char **at)
{
    pgmb_scan_peek(scanner);
    *at = scanner->cursor;
    return pgmb_json_skip(scanner);
}

/* Goes over a tuple that has just been passed again: [0, "a"] is named 0_a. */
static pgmb_status name_tuple(pgmb_nodelink *graph, const char *at, pgmb_span *name)
{
    pgmb_scanner *scanner = &graph->scanner;
    const char *end = scanner->cursor;
    char *joined = pgmb_arena_alloc(&graph->arena, (size_t)(end - at), 1);
    if (!joined)
        return pgmb_fail_memory(scanner->err);
    size_t length = 0;
    for (scanner->cursor = at; scanner->cursor < end;) {
        PGMB_TRY(pgmb_scan(scanner));
        pgmb_span part;
        PGMB_TRY(pgmb_json_text(scanner, &graph->arena, &part));
        if (scanner->token.kind != PGMB_TOKEN_PUNCTUATION) {
            memcpy(joined + length, part.text, part.length);
            length += part.length;
        } else if (part.text[0] == ',') {
            joined[length++] = '_';
        }
    }
    *name = (pgmb_span){joined, length};
    return PGMB_OK;
}

static pgmb_status parse_id(pgmb_nodelink *graph, pgmb_node_id *id)
{
    const char *at = NULL;
    PGMB_TRY(remember(&graph->scanner, &at));
    pgmb_token token = graph->scanner.token;
    *id = no_id;
    if (token.kind == PGMB_TOKEN_PUNCTUATION)
        return name_tuple(graph, at, &id->name);
    if (token.kind == PGMB_TOKEN_WORD &&
        pgmb_parse_double(token.text, token.length, &id->number) != PGMB_PARSED)
        id->number = NAN;
    return pgmb_json_text(&graph->scanner, &graph->arena, &id->name);
}

/* Reads `[1, 2, ...]` onto the end of the entries. */
static pgmb_status parse_row(pgmb_nodelink *graph)
{
    pgmb_scanner *scanner = &graph->scanner;
    do {
        double entry = 0;
        PGMB_TRY(pgmb_scan_entries(scanner, 1, false, &entry));
        if (graph->entries.count < graph->entries.capacity)
            graph->entries.items[graph->entries.count++] = entry;
        else
            PGMB_TRY(check_push(graph, pgmb_array_push(&graph->entries, entry)));
    } while (pgmb_scan_accept(scanner, ','));
    return pgmb_scan_expect(scanner, ']');
}

static pgmb_status parse_rows(pgmb_nodelink *graph, pgmb_nodelink_attribute *potential)
{
    pgmb_scanner *scanner = &graph->scanner;
    size_t width = 0;
    do {
        size_t row_start = graph->entries.count;
        PGMB_TRY(pgmb_scan_expect(scanner, '['));
        PGMB_TRY(parse_row(graph));
        size_t length = graph->entries.count - row_start;
        if (potential->n_rows++ > 0 && length != width)
            return pgmb_scan_fail(scanner, "this row has %zu entries, but the first has %zu",
                                  length, width);
        width = length;
    } while (pgmb_scan_accept(scanner, ','));
    return pgmb_scan_expect(scanner, ']');
}

/* A list of numbers, or of rows of them. */
static pgmb_status parse_potential(pgmb_nodelink *graph, pgmb_nodelink_attribute *potential)
{
    pgmb_scanner *scanner = &graph->scanner;
    if (potential->at)
        return pgmb_scan_fail(scanner, "this potential is given twice");
    graph->has_potentials = true;
    if (!pgmb_scan_accept(scanner, '[')) {
        PGMB_TRY(pgmb_scan(scanner));
        return pgmb_scan_unexpected(scanner, "a list of numbers (from an array's tolist())");
    }
    *potential =
        (pgmb_nodelink_attribute){.at = scanner->token.text, .start = graph->entries.count};
    PGMB_TRY(pgmb_scan_peek(scanner) == '[' ? parse_rows(graph, potential) : parse_row(graph));
    potential->count = (uint32_t)(graph->entries.count - potential->start);
    return PGMB_OK;
}

static pgmb_status parse_state_name(void *context, pgmb_token key)
{
    (void)key;
    pgmb_nodelink *graph = context;
    pgmb_node_id state;
    PGMB_TRY(parse_id(graph, &state));
    const char *name = pgmb_arena_text(&graph->arena, state.name.text, state.name.length);
    return check_push(graph, name && pgmb_array_push(&graph->state_names, name));
}

static pgmb_status parse_node_member(void *context, pgmb_token key)
{
    pgmb_nodelink *graph = context;
    pgmb_nodelink_node *node = &graph->nodes.items[graph->nodes.count - 1];
    if (pgmb_json_is(key, "id"))
        return parse_id(graph, &node->id);
    if (pgmb_json_is(key, "unary_potential"))
        return parse_potential(graph, &node->potential);
    if (pgmb_json_is(key, "assignment"))
        return remember(&graph->scanner, &node->assignment);
    if (pgmb_json_is(key, "state_names")) {
        size_t start = graph->state_names.count;
        PGMB_TRY(pgmb_json_elements(&graph->scanner, parse_state_name, graph));
        uint32_t count = (uint32_t)(graph->state_names.count - start);
        node->state_names = (pgmb_nodelink_attribute){count > 0 ? key.text : NULL, start, count, 0};
        return PGMB_OK;
    }
    /* Without its first letter, which may be a capital. */
    if (memmem(key.text, key.length, "otential", strlen("otential")))
        node->misspelt = key.text;
    return pgmb_json_skip(&graph->scanner);
}

static pgmb_status parse_edge_member(void *context, pgmb_token key)
{
    pgmb_nodelink *graph = context;
    pgmb_nodelink_edge *edge = &graph->edges.items[graph->edges.count - 1];
    if (pgmb_json_is(key, "source"))
        return parse_id(graph, &edge->ends[0]);
    if (pgmb_json_is(key, "target"))
        return parse_id(graph, &edge->ends[1]);
    if (pgmb_json_is(key, "binary_potential"))
        return parse_potential(graph, &edge->potential);
    return pgmb_json_skip(&graph->scanner);
}

/* Passes over an item that rules out a model, and keeps the first such objection. */
static pgmb_status object_to(pgmb_nodelink *graph, const char *objection)
{
    if (graph->objection)
        return pgmb_json_skip(&graph->scanner);
    graph->objection = objection;
    return remember(&graph->scanner, &graph->objection_at);
}

static pgmb_status parse_node(void *context, pgmb_token key)
{
    (void)key;
    pgmb_nodelink *graph = context;
    if (pgmb_scan_peek(&graph->scanner) != '{')
        return object_to(graph, "a node must be an object");
    pgmb_nodelink_node node = {.at = graph->scanner.cursor, .id = no_id};
    PGMB_TRY(check_push(graph, pgmb_array_push(&graph->nodes, node)));
    return pgmb_json_members(&graph->scanner, parse_node_member, graph);
}

static pgmb_status parse_edge(void *context, pgmb_token key)
{
    (void)key;
    pgmb_nodelink *graph = context;
    if (graph->objection || pgmb_scan_peek(&graph->scanner) != '{')
        return object_to(graph, "an edge must be an object");
    pgmb_nodelink_edge edge = {.at = graph->scanner.cursor, .ends = {no_id, no_id}};
    PGMB_TRY(check_push(graph, pgmb_array_push(&graph->edges, edge)));
    PGMB_TRY(pgmb_json_members(&graph->scanner, parse_edge_member, graph));
    if (!graph->edges.items[graph->edges.count - 1].potential.at &&
        !graph->scanner.source->training) {
        graph->objection = "this edge has no binary_potential";
        graph->objection_at = edge.at;
    }
    return PGMB_OK;
}

/* Reads the next value if it has the tokens of an earlier one, whatever lies between them. */
static bool accept_repeat(pgmb_scanner *scanner, pgmb_span earlier)
{
    if (strncmp(scanner->cursor, earlier.text, earlier.length) == 0) {
        scanner->cursor += earlier.length;
        return true;
    }
    pgmb_scanner first = *scanner, second = *scanner;
    for (first.cursor = earlier.text; first.cursor < earlier.text + earlier.length;) {
        if (pgmb_scan(&first) != PGMB_OK || pgmb_scan(&second) != PGMB_OK ||
            first.token.kind != second.token.kind || first.token.length != second.token.length ||
            memcmp(first.token.text, second.token.text, first.token.length) != 0)
            return false;
    }
    *scanner = second;
    return true;
}

/* "edges" and "links" may both be there, as in our own files, but then they must be the same. */
static pgmb_status parse_edges(pgmb_nodelink *graph)
{
    pgmb_scanner *scanner = &graph->scanner;
    if (pgmb_scan_peek(scanner) != '[')
        return object_to(graph, "the edges must be a list");
    const char *start = scanner->cursor;
    pgmb_span first = graph->edge_list;
    if (!first.text) {
        PGMB_TRY(pgmb_json_elements(scanner, parse_edge, graph));
        graph->edge_list = (pgmb_span){start, (size_t)(scanner->cursor - start)};
        return PGMB_OK;
    }
    if (accept_repeat(scanner, first))
        return PGMB_OK;
    return object_to(graph, "'edges' and 'links' differ; remove one of them");
}

static pgmb_status parse_graph_member(void *context, pgmb_token key)
{
    pgmb_nodelink *graph = context;
    if (key.length == 1 && key.text[0] == 'K')
        return remember(&graph->scanner, &graph->n_states);
    if (pgmb_json_is(key, "name"))
        return remember(&graph->scanner, &graph->name);
    return pgmb_json_skip(&graph->scanner);
}

static pgmb_status parse_member(void *context, pgmb_token key)
{
    pgmb_nodelink *graph = context;
    pgmb_scanner *scanner = &graph->scanner;
    if (pgmb_json_is(key, "nodes"))
        return pgmb_json_elements(scanner, parse_node, graph);
    if (pgmb_json_is(key, "edges") || pgmb_json_is(key, "links")) {
        graph->may_use_positions = !graph->edge_list.text && pgmb_json_is(key, "links");
        return parse_edges(graph);
    }
    if (pgmb_json_is(key, "adjacency"))
        return object_to(graph, "this is adjacency_data; save the graph with node_link_data");
    if (pgmb_json_is(key, "graph")) {
        graph->uses_positions = pgmb_scan_peek(scanner) == '[';
        return pgmb_json_members(scanner, parse_graph_member, graph);
    }
    PGMB_TRY(pgmb_json_skip(scanner));
    if (pgmb_json_is(key, "directed"))
        graph->is_directed = pgmb_token_is(scanner->token, "true");
    if (pgmb_json_is(key, "multigraph"))
        graph->is_multigraph = pgmb_token_is(scanner->token, "true");
    return PGMB_OK;
}

pgmb_status pgmb_nodelink_parse(pgmb_nodelink *graph, const pgmb_source *source, pgmb_error *err)
{
    *graph = (pgmb_nodelink){0};
    pgmb_scanner_init(&graph->scanner, source, &pgmb_json_syntax, err);
    /* Other JSON is only checked, so that it takes no memory however large it is. */
    if (source->training || strcasestr(source->bytes, "ary_potential"))
        PGMB_TRY(pgmb_json_members(&graph->scanner, parse_member, graph));
    else
        PGMB_TRY(pgmb_json_skip(&graph->scanner));
    return pgmb_scan_end(&graph->scanner);
}

void pgmb_nodelink_free(pgmb_nodelink *graph)
{
    free(graph->nodes.items);
    free(graph->edges.items);
    free(graph->entries.items);
    free(graph->state_names.items);
    pgmb_name_index_free(&graph->index);
    pgmb_arena_free(&graph->arena);
}
