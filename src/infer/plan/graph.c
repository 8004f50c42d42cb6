#include "infer/plan/graph.h"

#include "base/array.h"

#include <math.h>
#include <string.h>

enum {
    LARGEST_MATRIX_SIDE = 4096,
    FIRST_SLOTS = 1 << 14,
    FIRST_NEIGHBOURS = 8,
    WORD_BITS = 64,
    OPERATIONS_PER_POLL = 1 << 18
};

/* An edge is stored as its greater end. Given that, the hash tells the lesser. */
static uint32_t edge_hash(uint32_t a, uint32_t b)
{
    return pgmb_mix_32(pgmb_mix_32(PGMB_MAX(a, b)) + PGMB_MIN(a, b));
}

static bool has_hashed_edge(const pgmb_graph *g, uint32_t a, uint32_t b)
{
    pgmb_hash_search search = pgmb_hash_table_search(&g->edges, edge_hash(a, b));
    while (pgmb_hash_next(&search))
        if (search.value == PGMB_MAX(a, b))
            return true;
    return false;
}

static inline bool has_edge(const pgmb_graph *g, uint32_t a, uint32_t b)
{
    if (!g->matrix_side)
        return has_hashed_edge(g, a, b);
    size_t bit = a * g->matrix_side + b;
    return g->matrix[bit / WORD_BITS] >> (bit % WORD_BITS) & 1;
}

static void resize_edges(pgmb_graph *g, size_t n_slots)
{
    pgmb_hash_table_move(&g->edges, PGMB_ZEROED(g->job, pgmb_hash_slot, n_slots), n_slots);
}

static void record_edge(pgmb_graph *g, uint32_t a, uint32_t b)
{
    if (g->matrix_side) {
        size_t bits[] = {a * g->matrix_side + b, b * g->matrix_side + a};
        for (int i = 0; i < 2; i++)
            g->matrix[bits[i] / WORD_BITS] |= UINT64_C(1) << (bits[i] % WORD_BITS);
        return;
    }
    if (!pgmb_hash_table_has_room(&g->edges, 1))
        resize_edges(g, 2 * g->edges.n_slots);
    pgmb_hash_table_add(&g->edges, edge_hash(a, b), PGMB_MAX(a, b));
}

static void drop_gone_neighbours(const pgmb_graph *g, pgmb_vertex *vertex)
{
    if (vertex->n_listed == vertex->degree)
        return;
    uint32_t n_kept = 0;
    for (uint32_t i = 0; i < vertex->n_listed; i++) {
        vertex->neighbours[n_kept] = vertex->neighbours[i];
        n_kept += !g->vertices[vertex->neighbours[i]].is_gone;
    }
    vertex->n_listed = n_kept;
}

static void add_neighbour(pgmb_graph *g, pgmb_vertex *vertex, uint32_t neighbour)
{
    if (vertex->n_listed == vertex->capacity) {
        vertex->capacity = PGMB_MAX(2 * vertex->capacity, FIRST_NEIGHBOURS);
        uint32_t *longer = PGMB_SCRATCH(g->job, uint32_t, vertex->capacity);
        if (vertex->n_listed)
            memcpy(longer, vertex->neighbours, vertex->n_listed * sizeof *longer);
        vertex->neighbours = longer;
    }
    vertex->neighbours[vertex->n_listed++] = neighbour;
    vertex->degree++;
    vertex->clique_bits += g->vertices[neighbour].bits;
}

static void note_change(pgmb_graph *g, uint32_t v)
{
    if (g->vertices[v].changed_by != g->eliminating && v != g->eliminating)
        g->changed[g->n_changed++] = v;
    g->vertices[v].changed_by = g->eliminating;
}

static void add_edge(pgmb_graph *g, uint32_t a, uint32_t b)
{
    bool a_is_lesser = g->vertices[a].degree < g->vertices[b].degree;
    pgmb_vertex *lesser = &g->vertices[a_is_lesser ? a : b];
    uint32_t greater = a_is_lesser ? b : a;
    drop_gone_neighbours(g, lesser);
    uint64_t n_common = 0;
    for (uint32_t i = 0; i < lesser->n_listed; i++) {
        uint32_t third = lesser->neighbours[i];
        if (has_edge(g, greater, third)) {
            n_common++;
            g->vertices[third].triangles++;
            note_change(g, third);
        }
    }
    g->vertices[a].triangles += n_common;
    g->vertices[b].triangles += n_common;
    record_edge(g, a, b);
    add_neighbour(g, &g->vertices[a], b);
    add_neighbour(g, &g->vertices[b], a);
    g->operations += lesser->n_listed;
}

static void link_all(pgmb_graph *g, const uint32_t *vertices, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (g->vertices[vertices[i]].is_gone)
            continue;
        for (uint32_t j = 0; j < i; j++) {
            if (!has_edge(g, vertices[i], vertices[j]) && !g->vertices[vertices[j]].is_gone)
                add_edge(g, vertices[i], vertices[j]);
        }
        g->operations += i;
        if (g->operations > g->next_poll) {
            g->next_poll = g->operations + OPERATIONS_PER_POLL;
            pgmb_job_poll(g->job);
        }
    }
}

pgmb_graph pgmb_graph_of(pgmb_job *job, const pgmb_model *model, const uint32_t *gone,
                         uint32_t n_gone)
{
    size_t n = model->n_variables;
    pgmb_graph g = {.job = job, .eliminating = PGMB_NONE, .next_poll = OPERATIONS_PER_POLL};
    g.vertices = PGMB_SCRATCH(job, pgmb_vertex, n);
    g.changed = PGMB_SCRATCH(job, uint32_t, n);
    g.matrix_side = n <= LARGEST_MATRIX_SIDE ? n : 0;
    if (g.matrix_side)
        g.matrix = PGMB_ZEROED(job, uint64_t, n * n / WORD_BITS + 1);
    else
        resize_edges(&g, FIRST_SLOTS);
    for (size_t v = 0; v < n; v++) {
        double bits = log2(model->cardinalities[v]);
        g.vertices[v] = (pgmb_vertex){.changed_by = PGMB_NONE, .bits = bits, .clique_bits = bits};
    }
    for (uint32_t i = 0; i < n_gone; i++)
        g.vertices[gone[i]].is_gone = true;
    for (uint32_t f = 0; f < model->n_factors; f++)
        link_all(&g, model->factors[f].scope, model->factors[f].arity);
    return g;
}

void pgmb_graph_eliminate(pgmb_graph *graph, uint32_t v)
{
    pgmb_vertex *vertex = &graph->vertices[v];
    graph->eliminating = v;
    graph->n_changed = 0;
    drop_gone_neighbours(graph, vertex);
    if (pgmb_vertex_fill(vertex) > 0)
        link_all(graph, vertex->neighbours, vertex->degree);
    vertex->is_gone = true;
    for (uint32_t i = 0; i < vertex->degree; i++) {
        pgmb_vertex *neighbour = &graph->vertices[vertex->neighbours[i]];
        neighbour->degree--;
        neighbour->triangles -= vertex->degree - 1;
        neighbour->clique_bits -= vertex->bits;
        note_change(graph, vertex->neighbours[i]);
    }
    graph->operations += vertex->degree;
}
