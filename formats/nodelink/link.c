/* Which nodes each edge of a parsed graph joins, and which of them has the rows of its potential.
 */
#include "formats/nodelink/nodelink.h"

#include "base/compare.h"
#include "base/error.h"
#include "formats/common/tables.h"
#include "io/numbers.h"
#include "model/names.h"

#include <stdlib.h>
#include <string.h>

static pgmb_status name_node(pgmb_nodelink *graph, uint32_t position)
{
    pgmb_nodelink_node *node = &graph->nodes.items[position];
    pgmb_span name = node->id.name;
    if (!name.text)
        return pgmb_nodelink_fail(graph, node->at, "this node has no id");
    pgmb_name_list earlier = {graph->names, position, 0};
    if (pgmb_name_index_find(&graph->index, earlier, name) != PGMB_NONE)
        return pgmb_nodelink_fail(graph, node->at, "two nodes have the id %s",
                                  pgmb_quote(name.text, name.length).text);
    graph->names[position] = pgmb_arena_text(&graph->arena, name.text, name.length);
    if (!graph->names[position])
        return pgmb_fail_memory(graph->scanner.err);
    pgmb_name_index_add(&graph->index, (pgmb_name_list){graph->names, position + 1, 0});
    return PGMB_OK;
}

static pgmb_status name_nodes(pgmb_nodelink *graph)
{
    size_t count = graph->nodes.count;
    bool are_positions = true;
    for (size_t i = 0; i < count && are_positions; i++) {
        pgmb_node_id id = graph->nodes.items[i].id;
        are_positions = !id.name.text || id.number == (double)i;
    }
    if (are_positions)
        return PGMB_OK;
    graph->names = pgmb_arena_alloc(&graph->arena, count, sizeof *graph->names);
    if (!graph->names || !pgmb_name_index_reserve(&graph->index, 0, count))
        return pgmb_fail_memory(graph->scanner.err);
    for (uint32_t i = 0; i < count; i++)
        PGMB_TRY(name_node(graph, i));
    return PGMB_OK;
}

/* The node with this id, where 7 is not "7"; or PGMB_NONE. */
static uint32_t find_node(const pgmb_nodelink *graph, pgmb_node_id id, bool by_position)
{
    uint32_t count = (uint32_t)graph->nodes.count;
    if (by_position || !graph->names)
        return pgmb_is_position(id.number, count) ? (uint32_t)id.number : PGMB_NONE;
    if (!id.name.text)
        return PGMB_NONE;
    uint32_t found =
        pgmb_name_index_find(&graph->index, (pgmb_name_list){graph->names, count, 0}, id.name);
    if (found == PGMB_NONE || !isnan(graph->nodes.items[found].id.number) != !isnan(id.number))
        return PGMB_NONE;
    return found;
}

static pgmb_status link_edges(pgmb_nodelink *graph, bool by_position)
{
    for (size_t e = 0; e < graph->edges.count; e++) {
        pgmb_nodelink_edge *edge = &graph->edges.items[e];
        for (int end = 0; end < 2; end++) {
            pgmb_span name = edge->ends[end].name;
            const char *role = end == 0 ? "source" : "target";
            if (!name.text)
                return pgmb_nodelink_fail(graph, edge->at, "this edge has no %s", role);
            edge->nodes[end] = find_node(graph, edge->ends[end], by_position);
            if (edge->nodes[end] == PGMB_NONE)
                return pgmb_nodelink_fail(graph, edge->at, "the %s %s is not among the nodes", role,
                                          pgmb_quote(name.text, name.length).text);
        }
    }
    return PGMB_OK;
}

/* In NetworkX 1, an edge gave its nodes' positions in the list rather than their ids. Most such
 * files show it only by ends that are no ids. */
static pgmb_status link_by_id_or_position(pgmb_nodelink *graph)
{
    if (graph->may_use_positions &&
        (graph->uses_positions || link_edges(graph, false) != PGMB_OK) &&
        link_edges(graph, true) == PGMB_OK)
        return PGMB_OK;
    return link_edges(graph, false);
}

static uint64_t edge_key(const pgmb_nodelink *graph, size_t edge)
{
    const uint32_t *ends = graph->edges.items[edge].nodes;
    bool swaps = !graph->is_directed && ends[0] > ends[1];
    return (uint64_t)ends[swaps] << 32 | ends[!swaps];
}

/* NetworkX would keep only the last of them, where we would multiply them all. */
static pgmb_status refuse_parallel_edges(pgmb_nodelink *graph)
{
    size_t count = graph->edges.count;
    bool ascends = true;
    for (size_t e = 1; e < count && ascends; e++)
        ascends = edge_key(graph, e - 1) < edge_key(graph, e);
    if (ascends || graph->is_multigraph)
        return PGMB_OK;
    uint64_t *keys = pgmb_arena_alloc(&graph->arena, count, sizeof *keys);
    if (!keys)
        return pgmb_fail_memory(graph->scanner.err);
    for (size_t e = 0; e < count; e++)
        keys[e] = edge_key(graph, e);
    qsort(keys, count, sizeof *keys, pgmb_compare_u64);
    for (size_t i = 1; i < count; i++) {
        if (keys[i] != keys[i - 1])
            continue;
        size_t last = count - 1;
        while (edge_key(graph, last) != keys[i])
            last--;
        return pgmb_nodelink_fail(graph, graph->edges.items[last].at,
                                  "this edge is listed twice, but the graph is no multigraph");
    }
    return PGMB_OK;
}

bool pgmb_nodelink_owns_rows(const char *const *names, uint32_t node, uint32_t other)
{
    double own = 0;
    double others = 0;
    if (names && pgmb_parse_double(names[node], strlen(names[node]), &own) == PGMB_PARSED &&
        pgmb_parse_double(names[other], strlen(names[other]), &others) == PGMB_PARSED &&
        islessgreater(own, others))
        return own < others;
    return node <= other;
}

/* Which end is the source says nothing, for NetworkX swaps them freely. */
static void orient_links(pgmb_nodelink *graph)
{
    for (size_t e = 0; e < graph->edges.count; e++) {
        uint32_t *ends = graph->edges.items[e].nodes;
        uint32_t source = ends[0], target = ends[1];
        if (!pgmb_nodelink_owns_rows(graph->names, source, target)) {
            ends[0] = target;
            ends[1] = source;
        }
    }
}

pgmb_status pgmb_nodelink_link(pgmb_nodelink *graph)
{
    PGMB_TRY(name_nodes(graph));
    PGMB_TRY(link_by_id_or_position(graph));
    PGMB_TRY(refuse_parallel_edges(graph));
    orient_links(graph);
    return PGMB_OK;
}
