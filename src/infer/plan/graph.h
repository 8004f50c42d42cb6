/* The graph that links variables which share a table, as variables are eliminated from it.
 * An edge costs time in the lesser degree of its ends, so hubs cost no more than other vertices. */
#ifndef PGMB_INFER_PLAN_GRAPH_H
#define PGMB_INFER_PLAN_GRAPH_H

#include "base/hash_table.h"
#include "infer/core/job.h"

typedef struct pgmb_vertex {
    uint32_t *neighbours; /* some may be gone */
    uint32_t n_listed;
    uint32_t capacity;
    uint32_t degree;
    uint32_t changed_by; /* the last elimination that listed it as changed */
    uint64_t triangles;  /* edges among its neighbours */
    double bits;         /* log2 of its cardinality */
    double clique_bits;  /* the same, summed over itself and its neighbours */
    bool is_gone;
} pgmb_vertex;

typedef struct pgmb_graph {
    pgmb_job *job;
    pgmb_vertex *vertices;
    uint32_t *changed; /* the vertices whose fill or clique the last elimination changed */
    uint32_t n_changed;
    uint32_t eliminating;
    size_t operations;
    size_t next_poll;

    /* The edges: a matrix of bits for few variables, else a hash table. */
    uint64_t *matrix;
    size_t matrix_side; /* 0 for a hash table */
    pgmb_hash_table edges;
} pgmb_graph;

/* The edges that eliminating a vertex would add. */
static inline uint64_t pgmb_vertex_fill(const pgmb_vertex *vertex)
{
    uint64_t degree = vertex->degree;
    return degree * (degree - 1) / 2 - vertex->triangles;
}

/* The graph of a model without the `n_gone` variables listed, in the job's scratch memory. */
pgmb_graph pgmb_graph_of(pgmb_job *job, const pgmb_model *model, const uint32_t *gone,
                         uint32_t n_gone);

/* Links the vertex's neighbours to each other, and removes it. */
void pgmb_graph_eliminate(pgmb_graph *graph, uint32_t v);

#endif
