#include "infer/plan/order.h"

#include "base/array.h"
#include "infer/plan/cache.h"
#include "infer/plan/graph.h"
#include "infer/plan/peel.h"

#include <math.h>

/* Once hopeless, the order goes on for this long, so that a refusal can say what is needed; unless
 * the job has a rival to hand over to. */
static const double OPERATIONS_WHEN_HOPELESS = 5e7;

/* A binary heap of the variables that are left, by score. */
typedef struct queue {
    const pgmb_graph *graph;
    pgmb_heuristic heuristic;
    const double *tie_breaks;
    double *scores;
    uint32_t *heap;
    uint32_t *places;
    uint32_t count;
} queue;

static double score_of(const queue *q, uint32_t v)
{
    const double minor = 1e-3; /* the weight of what only breaks ties */
    const pgmb_vertex *vertex = &q->graph->vertices[v];
    double fill = (double)pgmb_vertex_fill(vertex);
    if (q->heuristic == PGMB_MIN_FILL)
        return fill + minor * (vertex->clique_bits + q->tie_breaks[v]);
    return vertex->clique_bits + minor * (fill + q->tie_breaks[v]);
}

static void put(queue *q, uint32_t v, uint32_t place)
{
    q->heap[place] = v;
    q->places[v] = place;
}

/* Moves v from the given place to where its score belongs. */
static void sift(queue *q, uint32_t v, uint32_t place)
{
    double score = q->scores[v];
    while (place > 0 && score < q->scores[q->heap[(place - 1) / 2]]) {
        put(q, q->heap[(place - 1) / 2], place);
        place = (place - 1) / 2;
    }
    for (uint32_t child; (child = 2 * place + 1) < q->count; place = child) {
        child += child + 1 < q->count && q->scores[q->heap[child + 1]] < q->scores[q->heap[child]];
        if (q->scores[q->heap[child]] >= score)
            break;
        put(q, q->heap[child], place);
    }
    put(q, v, place);
}

static uint32_t pop(queue *q)
{
    uint32_t best = q->heap[0];
    if (--q->count > 0)
        sift(q, q->heap[q->count], 0);
    return best;
}

static queue queue_of(pgmb_job *job, const pgmb_graph *graph, uint32_t n_variables,
                      pgmb_heuristic heuristic, pgmb_random *random)
{
    double *tie_breaks = PGMB_SCRATCH(job, double, n_variables);
    queue q = {graph,
               heuristic,
               tie_breaks,
               PGMB_SCRATCH(job, double, n_variables),
               PGMB_SCRATCH(job, uint32_t, n_variables),
               PGMB_SCRATCH(job, uint32_t, n_variables),
               0};
    for (uint32_t v = 0; v < n_variables; v++) {
        if (graph->vertices[v].is_gone)
            continue;
        tie_breaks[v] = pgmb_random_uniform(random);
        q.scores[v] = score_of(&q, v);
        sift(&q, v, q.count++);
    }
    return q;
}

static pgmb_greedy_result order_greedily(pgmb_job *job, const pgmb_model *model,
                                         pgmb_heuristic heuristic, pgmb_random *random,
                                         uint32_t *order, uint32_t n_done,
                                         double operations_when_hopeless)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_graph graph = pgmb_graph_of(job, model, order, n_done);
    queue q = queue_of(job, &graph, model->n_variables, heuristic, random);
    pgmb_greedy_result result = {0, 0, 0};
    double most_operations = INFINITY;
    while (q.count > 0) {
        uint32_t v = pop(&q);
        order[n_done++] = v;
        if ((double)graph.operations > most_operations)
            continue;
        result.log2_largest = PGMB_MAX(result.log2_largest, graph.vertices[v].clique_bits);
        result.entries += exp2(graph.vertices[v].clique_bits);
        if (result.log2_largest > PGMB_HOPELESS_BITS && isinf(most_operations))
            most_operations = (double)graph.operations + operations_when_hopeless;
        pgmb_graph_eliminate(&graph, v);
        for (uint32_t i = 0; i < graph.n_changed; i++) {
            uint32_t changed = graph.changed[i];
            q.scores[changed] = score_of(&q, changed);
            sift(&q, changed, q.places[changed]);
        }
    }
    result.operations = (double)graph.operations;
    pgmb_job_rewind(job, mark);
    return result;
}

pgmb_greedy_result pgmb_order_greedy(pgmb_job *job, const pgmb_model *model,
                                     pgmb_heuristic heuristic, pgmb_random *random, uint32_t *order,
                                     uint32_t n_done)
{
    double operations = job->rival ? 0 : OPERATIONS_WHEN_HOPELESS;
    return order_greedily(job, model, heuristic, random, order, n_done, operations);
}

pgmb_greedy_result pgmb_glance_at_order(pgmb_job *job, const pgmb_model *model, uint32_t *order)
{
    uint32_t n_peeled = pgmb_peel(job, model, order).n_peeled;
    if (n_peeled == model->n_variables)
        return (pgmb_greedy_result){-INFINITY, 0, 0};
    pgmb_random random = pgmb_random_stream(job->request->seed, 0);
    return order_greedily(job, model, PGMB_MIN_FILL, &random, order, n_peeled, 0);
}

double pgmb_annealed_cost(double log2_largest)
{
    const double cost_per_clique_entry = 16;
    /* Past this cost the planner searches in earnest, and soon leaves a greedy order far behind. */
    const double searched_cost = 0x1p22;
    double greedy = cost_per_clique_entry * exp2(fmin(log2_largest, 2 * PGMB_HOPELESS_BITS));
    return fmin(greedy, sqrt(greedy * searched_cost));
}

pgmb_cost_guess pgmb_guess_cost(pgmb_job *job, const pgmb_model *model)
{
    const double cost_per_factor = 4000;
    pgmb_cost_guess guess = {cost_per_factor * model->n_factors, 0};
    pgmb_plan_key key = pgmb_plan_key_of(job, model, 0);
    if (pgmb_plan_cache_find_guess(job->workspace->plans, key, &guess.contracting))
        return guess;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    uint32_t *order = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    guess.contracting = pgmb_annealed_cost(pgmb_glance_at_order(job, model, order).log2_largest);
    pgmb_job_rewind(job, mark);
    pgmb_plan_cache_add_guess(job->workspace->plans, key, guess.contracting);
    return guess;
}

/* Fills `order` from its end, breadth first. Returns where the neighbourhood starts. */
static uint32_t list_nearby(const pgmb_model *model, pgmb_incidence incidence, uint32_t count,
                            uint32_t *order, bool *is_near)
{
    uint32_t first = model->n_variables - 1;
    for (uint32_t next = first + 1; next-- > first && model->n_variables - first < count;) {
        for (size_t i = incidence.offsets[order[next]]; i < incidence.offsets[order[next] + 1];
             i++) {
            const pgmb_factor *factor = &model->factors[incidence.factors[i]];
            for (const uint32_t *v = factor->scope; v < factor->scope + factor->arity; v++) {
                if (!is_near[*v])
                    order[--first] = *v;
                is_near[*v] = true;
            }
        }
    }
    return first;
}

pgmb_greedy_result pgmb_order_nearby(pgmb_job *job, const pgmb_model *model,
                                     pgmb_incidence incidence, uint32_t centre, uint32_t count)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    uint32_t *order = PGMB_SCRATCH(job, uint32_t, model->n_variables);
    bool *is_near = PGMB_ZEROED(job, bool, model->n_variables);
    order[model->n_variables - 1] = centre;
    is_near[centre] = true;
    uint32_t n_far = list_nearby(model, incidence, count, order, is_near);
    for (uint32_t v = 0, i = 0; v < model->n_variables; v++) {
        if (!is_near[v])
            order[i++] = v;
    }
    pgmb_random random = pgmb_random_stream(job->request->seed, 0);
    pgmb_greedy_result result = pgmb_order_greedy(job, model, PGMB_MIN_FILL, &random, order, n_far);
    pgmb_job_rewind(job, mark);
    return result;
}

double pgmb_quick_order(pgmb_job *job, const pgmb_model *model, uint32_t *order)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    uint32_t n_peeled = pgmb_peel(job, model, order).n_peeled;
    pgmb_random random = pgmb_random_stream(job->request->seed, 0);
    double log2_largest = -INFINITY;
    if (n_peeled < model->n_variables)
        log2_largest =
            pgmb_order_greedy(job, model, PGMB_MIN_FILL, &random, order, n_peeled).log2_largest;
    pgmb_job_rewind(job, mark);
    return log2_largest;
}
