/* Each round frees patches of variables all over the graph, holds the variables around them, and
 * solves what is left. Patches grow while that stays easy, and shrink when it does not. */
#include "infer/engines/wmb/neighbourhood.h"

#include "base/array.h"
#include "base/random.h"

#include "infer/core/attempt.h"
#include "infer/engines/exact/map.h"

#include <string.h>

/* The multiply-adds that one round may take: a fixed part, and a part for each table entry. */
#define ROUND_WORK 0x1p19
#define WORK_PER_ENTRY 8
/* Rounds, times the entries of the graph's tables. */
#define SEARCH_WORK 0x1p22
#define GROWTH 1.2

enum {
    FIRST_PATCH_SIZE = 16,
    LEAST_ROUNDS = 4,
    MOST_ROUNDS = 200
};

typedef enum role {
    UNTOUCHED,
    FREED,
    HELD
} role;

typedef struct patchwork {
    const pgmb_log_graph *graph;
    pgmb_random random;
    double patch_size;
    const uint32_t *current;
    uint32_t *found;
} patchwork;

/* Frees variables outwards from a seed, in random order, and holds the frontier that is left. */
static void grow_patch(patchwork *r, uint32_t seed, uint8_t *roles, uint32_t *frontier)
{
    const pgmb_log_graph *graph = r->graph;
    uint32_t n_frontier = 0;
    frontier[n_frontier++] = seed;
    for (size_t size = 0; n_frontier && (double)size < r->patch_size; size++) {
        uint32_t pick = pgmb_random_below(&r->random, n_frontier);
        uint32_t variable = frontier[pick];
        frontier[pick] = frontier[--n_frontier];
        roles[variable] = FREED;
        pgmb_indices edges = pgmb_row(graph->edges_of_variable, variable);
        for (size_t i = 0; i < edges.count; i++) {
            const pgmb_factor *factor = &graph->model.factors[graph->edges[edges.values[i]].factor];
            for (uint32_t axis = 0; axis < factor->arity; axis++) {
                if (roles[factor->scope[axis]] == UNTOUCHED) {
                    roles[factor->scope[axis]] = HELD;
                    frontier[n_frontier++] = factor->scope[axis];
                }
            }
        }
    }
}

static void solve_patches(pgmb_job *job, void *context)
{
    patchwork *r = context;
    uint32_t n = r->graph->model.n_variables;
    uint8_t *roles = PGMB_ZEROED(job, uint8_t, n);
    uint32_t *frontier = PGMB_SCRATCH(job, uint32_t, n);
    pgmb_observation *held = PGMB_SCRATCH(job, pgmb_observation, n);
    size_t n_held = 0;
    uint32_t v = pgmb_random_below(&r->random, n);
    for (uint32_t i = 0; i < n; i++, v = (v + 1) % n) {
        if (roles[v] == UNTOUCHED)
            grow_patch(r, v, roles, frontier);
        if (roles[v] == HELD)
            held[n_held++] = (pgmb_observation){v, r->current[v]};
    }
    pgmb_exact_map(job, &r->graph->model, (pgmb_evidence){held, n_held}, r->found);
}

void pgmb_search_neighbourhoods(pgmb_job *job, const pgmb_log_graph *graph, double enough,
                                pgmb_incumbent *best)
{
    uint32_t n = graph->model.n_variables;
    if (best->log_value == -INFINITY || n == 0)
        return;
    double max_work = ROUND_WORK + WORK_PER_ENTRY * graph->sweep_work;
    patchwork r = {graph, pgmb_random_stream(job->request->seed, 0), FIRST_PATCH_SIZE,
                   best->assignment, .found = PGMB_SCRATCH(job, uint32_t, n)};
    double n_rounds = fmin(MOST_ROUNDS, LEAST_ROUNDS + SEARCH_WORK / (graph->sweep_work + 1));
    for (int i = 0; i < n_rounds && best->log_value < enough && !pgmb_job_is_late(job); i++) {
        if (!pgmb_try_within_work(job, max_work, solve_patches, &r)) {
            r.patch_size /= GROWTH * GROWTH;
            continue;
        }
        /* Moving between equals lets later rounds cross a plateau. */
        pgmb_incumbent_offer(best, graph, r.found);
        if (r.patch_size >= n)
            return;
        r.patch_size *= GROWTH;
    }
}
