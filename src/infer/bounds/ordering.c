/* Minimum degree lists no edges. Eliminating a variable merges the scopes that hold it into one,
 * and a variable's neighbours are those of its scopes (George and Liu's quotient graph). Scopes
 * that would grow too wide stay apart, as mini-buckets do. Variables wait under a lower bound on
 * their degree, which is counted only when that bound is the least. */
#include "infer/bounds/ordering.h"
#include "infer/plan/anneal.h"
#include "infer/plan/order.h"

#include <string.h>

enum {
    MOST_FOR_MIN_FILL = 4096, /* variables */
    WIDEST_MERGE = 64,
    TURNS_PER_POLL = 4096
};

typedef struct scope {
    const uint32_t *variables; /* some may be gone */
    uint32_t count;
    uint32_t merged_into; /* or its own index */
} scope;

typedef struct vertex {
    uint32_t bound;    /* on its degree; PGMB_NONE once it is gone */
    uint32_t previous; /* among those with the same bound */
    uint32_t next;
    uint32_t listed_in; /* the last turn that found it as a neighbour */
} vertex;

typedef struct quotient {
    const pgmb_log_graph *graph;
    scope *scopes; /* per factor */
    vertex *vertices;
    uint32_t *first_with; /* per bound */
    uint32_t least_bound; /* or less */
    uint32_t *neighbours; /* of the variable whose turn it is */
    uint32_t turn;
} quotient;

static void enqueue(quotient *q, uint32_t v, uint32_t bound)
{
    uint32_t next = q->first_with[bound];
    q->vertices[v] = (vertex){bound, PGMB_NONE, next, q->vertices[v].listed_in};
    if (next != PGMB_NONE)
        q->vertices[next].previous = v;
    q->first_with[bound] = v;
    q->least_bound = PGMB_MIN(q->least_bound, bound);
}

/* Returns the bound that it had. */
static uint32_t dequeue(quotient *q, uint32_t v)
{
    vertex leaving = q->vertices[v];
    if (leaving.next != PGMB_NONE)
        q->vertices[leaving.next].previous = leaving.previous;
    if (leaving.previous != PGMB_NONE)
        q->vertices[leaving.previous].next = leaving.next;
    else
        q->first_with[leaving.bound] = leaving.next;
    q->vertices[v].bound = PGMB_NONE;
    return leaving.bound;
}

/* The scope that an edge's factor is now part of. */
static uint32_t scope_at(quotient *q, uint32_t edge)
{
    uint32_t s = q->graph->edges[edge].factor;
    while (q->scopes[s].merged_into != s) {
        q->scopes[s].merged_into = q->scopes[q->scopes[s].merged_into].merged_into;
        s = q->scopes[s].merged_into;
    }
    return s;
}

/* Lists the neighbours of a variable that has left the queue, and returns their number. */
static uint32_t list_neighbours(quotient *q, pgmb_indices edges)
{
    uint32_t count = 0;
    for (size_t i = 0; i < edges.count; i++) {
        scope s = q->scopes[scope_at(q, edges.values[i])];
        for (uint32_t j = 0; j < s.count; j++) {
            vertex *other = &q->vertices[s.variables[j]];
            if (other->bound != PGMB_NONE && other->listed_in != q->turn)
                q->neighbours[count++] = s.variables[j];
            other->listed_in = q->turn;
        }
    }
    return count;
}

static void eliminate(pgmb_job *job, quotient *q, pgmb_indices edges, uint32_t degree)
{
    bool is_merged = degree > 0 && degree <= WIDEST_MERGE;
    if (is_merged) {
        uint32_t merged = scope_at(q, edges.values[0]);
        for (size_t i = 1; i < edges.count; i++)
            q->scopes[scope_at(q, edges.values[i])].merged_into = merged;
        uint32_t *variables = PGMB_SCRATCH(job, uint32_t, degree);
        memcpy(variables, q->neighbours, degree * sizeof *variables);
        q->scopes[merged] = (scope){variables, degree, merged};
    }
    for (uint32_t i = 0; i < degree; i++) {
        uint32_t bound = dequeue(q, q->neighbours[i]);
        enqueue(q, q->neighbours[i], PGMB_MAX(bound, is_merged ? degree : 1) - 1);
    }
}

static quotient quotient_of(pgmb_job *job, const pgmb_log_graph *graph)
{
    const pgmb_model *model = &graph->model;
    quotient q = {.graph = graph,
                  .scopes = PGMB_SCRATCH(job, scope, graph->n_joint),
                  .vertices = PGMB_ZEROED(job, vertex, model->n_variables),
                  .first_with = pgmb_unset_indices(job, model->n_variables),
                  .neighbours = PGMB_SCRATCH(job, uint32_t, model->n_variables)};
    for (uint32_t f = 0; f < graph->n_joint; f++)
        q.scopes[f] = (scope){model->factors[f].scope, model->factors[f].arity, f};
    for (uint32_t v = 0; v < model->n_variables; v++)
        enqueue(&q, v, 0);
    return q;
}

/* Returns log2 of the entries of the largest clique that it met. */
static double order_by_degree(pgmb_job *job, const pgmb_log_graph *graph, uint32_t *order)
{
    const pgmb_model *model = &graph->model;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    quotient q = quotient_of(job, graph);
    double largest = 1;
    for (uint32_t n_done = 0; n_done < model->n_variables;) {
        pgmb_job_poll_every(job, q.turn++, TURNS_PER_POLL);
        while (q.first_with[q.least_bound] == PGMB_NONE)
            q.least_bound++;
        uint32_t v = q.first_with[q.least_bound];
        uint32_t bound = dequeue(&q, v);
        pgmb_indices edges = pgmb_row(graph->edges_of_variable, v);
        uint32_t degree = list_neighbours(&q, edges);
        if (degree > bound) {
            enqueue(&q, v, degree);
            continue;
        }
        order[n_done++] = v;
        double others =
            pgmb_scope_entries(model->cardinalities, (pgmb_indices){q.neighbours, degree});
        largest = PGMB_MAX(largest, others * model->cardinalities[v]);
        eliminate(job, &q, edges, degree);
    }
    pgmb_job_rewind(job, mark);
    return log2(largest);
}

pgmb_ordering pgmb_ordering_of(pgmb_job *job, const pgmb_log_graph *graph)
{
    uint32_t *order = PGMB_SCRATCH(job, uint32_t, graph->model.n_variables);
    if (graph->model.n_variables <= MOST_FOR_MIN_FILL)
        return (pgmb_ordering){order, pgmb_quick_order(job, &graph->model, order)};
    return (pgmb_ordering){order, order_by_degree(job, graph, order)};
}

/* Per variable, its parent in the elimination tree or PGMB_NONE, by Liu's algorithm. */
static uint32_t *find_parents(pgmb_job *job, const pgmb_log_graph *graph, const uint32_t *order)
{
    uint32_t n = graph->model.n_variables;
    uint32_t *parents = pgmb_unset_indices(job, n);
    uint32_t *ancestors = pgmb_unset_indices(job, n);
    uint32_t *latest = pgmb_unset_indices(job, graph->n_joint); /* of each factor's variables */
    for (uint32_t step = 0; step < n; step++) {
        uint32_t v = order[step];
        pgmb_indices edges = pgmb_row(graph->edges_of_variable, v);
        for (size_t i = 0; i < edges.count; i++) {
            uint32_t f = graph->edges[edges.values[i]].factor;
            for (uint32_t below = latest[f], next; below != PGMB_NONE && below != v; below = next) {
                next = ancestors[below];
                ancestors[below] = v;
                if (next == PGMB_NONE)
                    parents[below] = v;
            }
            latest[f] = v;
        }
    }
    return parents;
}

void pgmb_order_depth_first(pgmb_job *job, const pgmb_log_graph *graph, uint32_t *order)
{
    uint32_t n = graph->model.n_variables;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    const uint32_t *parents = find_parents(job, graph, order);
    uint32_t *sizes = PGMB_ZEROED(job, uint32_t, n);
    for (uint32_t step = 0; step < n; step++) {
        uint32_t v = order[step];
        sizes[v]++;
        if (parents[v] != PGMB_NONE)
            sizes[parents[v]] += sizes[v];
    }
    /* Each subtree takes the end of what its parent, or the whole order, has left. */
    uint32_t *rearranged = PGMB_SCRATCH(job, uint32_t, n);
    uint32_t *ends = PGMB_SCRATCH(job, uint32_t, n);
    for (uint32_t step = n, end_of_roots = n; step-- > 0;) {
        uint32_t v = order[step];
        uint32_t *end = parents[v] == PGMB_NONE ? &end_of_roots : &ends[parents[v]];
        ends[v] = *end - 1;
        rearranged[ends[v]] = v;
        *end -= sizes[v];
    }
    memcpy(order, rearranged, n * sizeof *order);
    pgmb_job_rewind(job, mark);
}

void pgmb_anneal_order(pgmb_job *job, const pgmb_log_graph *graph, double ticks,
                       pgmb_random *random, uint32_t *order)
{
    const double move_ticks = 12;
    const pgmb_model *model = &graph->model;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_tree tree = pgmb_tree_from_order(job, model, pgmb_incidence_of(job, model), order);
    pgmb_shapes shapes = pgmb_shapes_of(job, model, tree, model->cardinalities, NULL);
    pgmb_annealing annealing = {ticks / move_ticks, {PGMB_HOT_BETA, PGMB_COOL_BETA}, 0};
    pgmb_anneal(job, model, tree, &shapes, annealing, random);
    shapes = pgmb_shapes_of(job, model, tree, model->cardinalities, NULL);
    pgmb_shapes_order(job, model, &shapes, order);
    pgmb_job_rewind(job, mark);
}
