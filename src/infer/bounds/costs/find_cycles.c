/* Finding frustrated cycles that are denied too little: a tree of shortest paths grows from a root,
 * and each edge that closes a cycle in it is checked. */
#include "infer/bounds/costs/cycles.h"

#include "base/random.h"

#include <string.h>

static const double TICKS_PER_NODE = 50;
static const double TICKS_PER_EDGE = 8;
static const double TICKS_PER_STEP = 4;
/* Added to each edge's denial, so that of two paths the one with fewer edges is the shorter. */
static const double EDGE_LENGTH = 0.01;
/* A cycle is added if its denials add up to less. */
static const double MOST_DENIAL = 0.995;

enum {
    SMALLEST_TREE = 16,
    TREE_SIZES = 4,      /* each four times the last */
    NODES_PER_CYCLE = 4, /* that a tree may add */
    MOST_LENGTH = 128
};

typedef struct tree_node {
    double distance;
    uint32_t tree; /* the last that reached it */
    uint32_t parent;
    uint32_t edge; /* to the parent */
    uint32_t depth;
    bool is_settled;
    bool is_apart; /* from the root, if the path's edges are all granted */
} tree_node;

typedef struct heap_item {
    double distance;
    uint32_t node;
} heap_item;

typedef struct pgmb_cycle_finder {
    tree_node *nodes;
    heap_item *heap;
    size_t heap_size;
    uint32_t tree;
    uint64_t *known; /* hashes of cycles, each at the place that it picks; collisions overwrite */
    size_t n_known;
    pgmb_random random;
    double ticks;
} finder;

struct pgmb_cycle_finder *pgmb_cycle_finder_of(pgmb_job *job, const pgmb_cut_graph *graph)
{
    const size_t known_per_edge = 8;
    finder *f = PGMB_SCRATCH(job, finder, 1);
    *f = (finder){.nodes = PGMB_ZEROED(job, tree_node, (size_t)graph->anchor + 1),
                  .heap = PGMB_SCRATCH(job, heap_item, (size_t)graph->n_edges + 1),
                  .known = PGMB_SCRATCH(job, uint64_t, known_per_edge * graph->n_edges),
                  .n_known = known_per_edge * graph->n_edges,
                  .random = pgmb_random_stream(job->request->seed, 0)};
    return f;
}

static void push(finder *f, heap_item item)
{
    size_t place = f->heap_size++;
    for (; place > 0 && f->heap[(place - 1) / 2].distance > item.distance; place = (place - 1) / 2)
        f->heap[place] = f->heap[(place - 1) / 2];
    f->heap[place] = item;
}

static uint32_t pop(finder *f)
{
    uint32_t nearest = f->heap[0].node;
    heap_item last = f->heap[--f->heap_size];
    size_t place = 0;
    for (size_t child = 1; child < f->heap_size; place = child, child = 2 * place + 1) {
        child += child + 1 < f->heap_size && f->heap[child + 1].distance < f->heap[child].distance;
        if (f->heap[child].distance >= last.distance)
            break;
        f->heap[place] = f->heap[child];
    }
    f->heap[place] = last;
    return nearest;
}

/* Notes a cycle, and returns whether it is new. */
static bool remember(finder *f, const uint32_t *edges, uint32_t length)
{
    uint64_t hash = 0;
    for (uint32_t i = 0; i < length; i++)
        hash += pgmb_mix(edges[i] + 1);
    uint64_t *place = &f->known[hash % f->n_known];
    bool is_new = *place != hash;
    *place = hash;
    return is_new;
}

/* Adds the cycle that an edge closes in the tree, if it is denied too little and is new. */
static bool close_cycle(pgmb_packing *p, uint32_t edge)
{
    finder *f = p->finder;
    uint32_t *members = p->members + p->n_members;
    uint32_t room = PGMB_MIN(MOST_LENGTH, p->most_members - p->n_members);
    uint32_t ends[2] = {p->graph.edges[edge].ends[0], p->graph.edges[edge].ends[1]};
    uint32_t length = 0;
    double denial = 0;
    for (;; f->ticks += TICKS_PER_STEP) {
        denial += pgmb_denial(p, edge);
        if (length == room || denial >= MOST_DENIAL)
            return false;
        members[length++] = edge;
        if (ends[0] == ends[1])
            break;
        uint32_t *deeper = &ends[f->nodes[ends[1]].depth > f->nodes[ends[0]].depth];
        edge = f->nodes[*deeper].edge;
        *deeper = f->nodes[*deeper].parent;
    }
    if (length < 3 || !remember(f, members, length))
        return false;
    p->cycles[p->n_cycles++] = (pgmb_cycle){p->n_members, length, 0};
    p->n_members += length;
    return true;
}

/* Returns how many cycles it closed. The anchor is next to every node, so it is only ever a root.
 */
static uint32_t settle_node(pgmb_packing *p, uint32_t node)
{
    finder *f = p->finder;
    tree_node *here = &f->nodes[node];
    pgmb_indices ends = pgmb_row(p->graph.ends_at, node);
    uint32_t n_closed = 0;
    here->is_settled = true;
    f->ticks += TICKS_PER_NODE + TICKS_PER_EDGE * (double)ends.count;
    for (size_t i = 0; i < ends.count; i++) {
        uint32_t e = ends.values[i] / 2;
        const pgmb_cut_edge *edge = &p->graph.edges[e];
        uint32_t next = edge->ends[1 - ends.values[i] % 2];
        tree_node *there = &f->nodes[next];
        double denial = pgmb_denial(p, e);
        double distance = here->distance + denial + EDGE_LENGTH;
        bool is_apart = here->is_apart != edge->wants_apart;
        bool is_reached = there->tree == f->tree;
        if (denial >= MOST_DENIAL)
            continue;
        if (is_reached && there->is_settled) {
            n_closed += there->is_apart != is_apart && close_cycle(p, e);
        } else if (next != p->graph.anchor && (!is_reached || distance < there->distance)) {
            *there = (tree_node){distance, f->tree, node, e, here->depth + 1, false, is_apart};
            push(f, (heap_item){distance, next});
        }
    }
    return n_closed;
}

static void grow_tree(pgmb_packing *p, uint32_t root, uint32_t most_nodes, uint32_t most_cycles)
{
    finder *f = p->finder;
    pgmb_poll_at(p->job, f->tree);
    f->nodes[root] = (tree_node){.tree = ++f->tree};
    f->heap_size = 0;
    push(f, (heap_item){0, root});
    for (uint32_t n_nodes = 0, n_cycles = 0;
         f->heap_size > 0 && n_nodes < most_nodes && n_cycles < most_cycles;) {
        uint32_t node = pop(f);
        if (!f->nodes[node].is_settled) {
            n_cycles += settle_node(p, node);
            n_nodes++;
        }
    }
}

/* Trees of each size cover the graph about once. Larger ones join in as the rounds go by. */
double pgmb_find_cycles(pgmb_packing *p)
{
    finder *f = p->finder;
    uint32_t n = p->graph.anchor;
    f->ticks = TICKS_PER_STEP * p->n_members;
    memset(f->known, 0, f->n_known * sizeof *f->known);
    for (const pgmb_cycle *cycle = p->cycles; cycle < p->cycles + p->n_cycles; cycle++)
        remember(f, p->members + cycle->first, cycle->length);
    uint32_t size = SMALLEST_TREE;
    for (uint32_t kind = 0; kind < TREE_SIZES && kind <= p->n_rounds; kind++, size *= 4)
        for (uint32_t i = 0; i <= n / size; i++)
            grow_tree(p, pgmb_random_below(&f->random, n), size, size / NODES_PER_CYCLE);
    grow_tree(p, n, n + 1, n);
    return f->ticks;
}
