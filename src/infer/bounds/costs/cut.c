#include "infer/bounds/costs/cut.h"

static void add_edge(pgmb_cut_graph *graph, uint32_t a, uint32_t b, uint32_t table, double if_apart)
{
    graph->edges[graph->n_edges++] = (pgmb_cut_edge){{a, b}, table, if_apart < 0, fabs(if_apart)};
    graph->constant += fmin(if_apart, 0);
    graph->magnitude += fabs(if_apart);
}

/* `if_far` has, per variable, what it costs to be apart from the anchor. */
static void add_pair(pgmb_cut_graph *graph, uint32_t t, double cap, double *if_far)
{
    const pgmb_cost_table *table = &graph->network->tables[t];
    uint32_t x = table->scope[0];
    uint32_t y = table->scope[1];
    double least[2][2] = {{cap, cap}, {cap, cap}};
    const double *cost = table->costs;
    for (uint32_t a = 0; a < graph->network->cardinalities[x]; a++) {
        for (uint32_t b = 0; b < graph->network->cardinalities[y]; b++, cost++) {
            double *block = &least[a != graph->singled[x]][b != graph->singled[y]];
            *block = PGMB_MIN(*block, *cost);
        }
    }
    graph->constant += least[0][0];
    graph->magnitude += least[0][0] + least[0][1] + least[1][0] + least[1][1];
    if_far[x] += (least[1][0] + least[1][1] - least[0][0] - least[0][1]) / 2;
    if_far[y] += (least[0][1] + least[1][1] - least[0][0] - least[1][0]) / 2;
    add_edge(graph, x, y, t, (least[0][1] + least[1][0] - least[0][0] - least[1][1]) / 2);
}

static void add_unary(pgmb_cut_graph *graph, uint32_t v, double cap, double if_far)
{
    const double *unary = graph->network->unary + graph->network->first_state[v];
    double least[2] = {cap, cap};
    for (uint32_t state = 0; state < graph->network->cardinalities[v]; state++) {
        double *side = &least[state != graph->singled[v]];
        *side = PGMB_MIN(*side, unary[state]);
    }
    graph->constant += least[0];
    graph->magnitude += least[0] + least[1];
    add_edge(graph, v, graph->anchor, PGMB_NONE, if_far + least[1] - least[0]);
}

pgmb_cut_graph pgmb_cut_graph_of(pgmb_job *job, const pgmb_cost_network *network,
                                 const uint32_t *singled, double limit)
{
    uint32_t n = network->n_variables;
    pgmb_cut_graph graph = {network,
                            singled,
                            n,
                            PGMB_SCRATCH(job, pgmb_cut_edge, (size_t)network->n_tables + n),
                            .constant = network->constant,
                            .magnitude = network->constant};
    double cap = limit - network->constant;
    double *if_far = PGMB_ZEROED(job, double, n);
    for (uint32_t t = 0; t < network->n_tables; t++)
        if (network->tables[t].arity == 2)
            add_pair(&graph, t, cap, if_far);
    for (uint32_t v = 0; v < n; v++)
        add_unary(&graph, v, cap, if_far[v]);

    size_t n_ends = 2 * (size_t)graph.n_edges;
    uint32_t *nodes = PGMB_SCRATCH(job, uint32_t, n_ends);
    for (size_t i = 0; i < n_ends; i++)
        nodes[i] = graph.edges[i / 2].ends[i % 2];
    graph.ends_at = pgmb_group_by(job, &job->workspace->scratch, nodes, n_ends, (size_t)n + 1);
    return graph;
}

void pgmb_forbid_in_cut(pgmb_job *job, const pgmb_cut_graph *graph, uint32_t e, bool apart,
                        pgmb_cost_network *copy)
{
    const pgmb_cut_edge *edge = &graph->edges[e];
    uint32_t x = edge->ends[0];
    uint32_t y = edge->ends[1];
    bool is_unary = edge->table == PGMB_NONE;
    double *cost = is_unary ? copy->unary + copy->first_state[x]
                            : pgmb_own_costs(job, &copy->tables[edge->table]);
    uint32_t n_columns = is_unary ? 1 : copy->cardinalities[y];
    uint32_t singled_column = is_unary ? 0 : graph->singled[y];
    for (uint32_t a = 0; a < copy->cardinalities[x]; a++)
        for (uint32_t b = 0; b < n_columns; b++, cost++)
            if (((a == graph->singled[x]) != (b == singled_column)) == apart)
                *cost = INFINITY;
}
