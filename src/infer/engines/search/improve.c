#include "infer/engines/search/improve.h"

#include "base/parallel.h"
#include "infer/engines/search/anneal.h"
#include "infer/engines/search/moves.h"

#include <string.h>

static const double FIRST_PATCH_SIZE = 10;

static const double FIRST_PARENTS = 4;
static const double PARENT_GROWTH = 0.25;
static const double SWEEPS_IN_FIRST_WALK = 50;
static const double WALK_GROWTH = 1.1; /* from round to round */
/* Of a walk's ticks. Patches get what annealing leaves, and a fusion comes on top. */
static const double SHARE_OF_ANNEALING = 0.7;
static const double SHARE_OF_FUSION = 0.5;
/* Two assignments are close if they differ in no more than this share of the variables. */
static const double CLOSE_SHARE = 0.1;

enum {
    POOL_SIZE = 12,
    LEAST_WALKERS = 4,
    MOST_WALKERS = 64
};

typedef enum method {
    FRESH_START, /* anneals from hot */
    REHEATING,   /* anneals one of the pool from lukewarm */
    POLISHING,   /* searches patches of one of the best */
    METHODS
} method;

typedef struct walker {
    method method;
    pgmb_random random;
    pgmb_candidate candidate;
    double patch_size;
    double spent;
} walker;

struct pgmb_improver {
    pgmb_search_goal *goal;
    pgmb_landscape landscape;
    pgmb_random random;
    pgmb_candidate pool[POOL_SIZE]; /* the best first */
    size_t pool_size;
    walker walkers[MOST_WALKERS];
    size_t n_walkers;
    pgmb_candidate child;
    double walk_ticks;
    double patch_size;
    size_t n_walks;
    double n_parents[2]; /* of a strict fusion, and of one that mixes freely */
};

pgmb_improver *pgmb_improver_of(pgmb_search_goal *goal)
{
    pgmb_job *job = goal->job;
    uint32_t n = goal->top->n_variables;
    pgmb_improver *m = PGMB_ZEROED(job, pgmb_improver, 1);
    m->goal = goal;
    m->landscape = pgmb_landscape_of(job, goal->top);
    m->random = pgmb_random_stream(job->request->seed, 1);
    m->n_walkers = LEAST_WALKERS;
    if (!isinf(goal->allowance->until))
        m->n_walkers = PGMB_MIN(PGMB_MAX(job->request->n_threads, LEAST_WALKERS), MOST_WALKERS);
    for (size_t i = 0; i < POOL_SIZE; i++)
        m->pool[i].assignment = PGMB_SCRATCH(job, uint32_t, n);
    for (size_t i = 0; i < m->n_walkers; i++)
        m->walkers[i].candidate.assignment = PGMB_ZEROED(job, uint32_t, n);
    m->child.assignment = PGMB_SCRATCH(job, uint32_t, n);
    m->walk_ticks = SWEEPS_IN_FIRST_WALK * m->landscape.sweep_ticks;
    m->patch_size = FIRST_PATCH_SIZE;
    m->n_parents[0] = m->n_parents[1] = FIRST_PARENTS;
    return m;
}

static void copy_candidate(const pgmb_improver *m, const pgmb_candidate *from, pgmb_candidate *to)
{
    memcpy(to->assignment, from->assignment, m->goal->top->n_variables * sizeof(uint32_t));
    to->cost = from->cost;
}

static uint32_t distance(const pgmb_improver *m, const pgmb_candidate *a, const pgmb_candidate *b)
{
    uint32_t count = 0;
    for (uint32_t v = 0; v < m->goal->top->n_variables; v++)
        count += a->assignment[v] != b->assignment[v];
    return count;
}

/* Which of the pool a candidate would replace: one that is close to it, so that the pool stays
 * varied, or else the worst. */
static size_t rival_of(const pgmb_improver *m, const pgmb_candidate *candidate)
{
    double close = CLOSE_SHARE * m->goal->top->n_variables;
    for (size_t i = 0; i < m->pool_size; i++)
        if (distance(m, candidate, &m->pool[i]) <= close)
            return i;
    return PGMB_MIN(m->pool_size, POOL_SIZE - 1);
}

static void admit(pgmb_improver *m, const pgmb_candidate *candidate)
{
    if (candidate->cost == INFINITY)
        return;
    pgmb_goal_offer(m->goal, m->goal->top, candidate->assignment);
    size_t place = rival_of(m, candidate);
    if (place == m->pool_size)
        m->pool_size++;
    else if (candidate->cost > m->pool[place].cost)
        return;
    pgmb_candidate room = m->pool[place];
    copy_candidate(m, candidate, &room);
    for (; place > 0 && m->pool[place - 1].cost >= room.cost; place--)
        m->pool[place] = m->pool[place - 1];
    m->pool[place] = room;
}

typedef struct walk {
    const pgmb_improver *improver;
    walker *walker;
    pgmb_allowance allowance;
} walk;

static void take_walk(pgmb_job *job, void *context)
{
    walk *w = context;
    const pgmb_improver *m = w->improver;
    pgmb_candidate *candidate = &w->walker->candidate;
    if (w->walker->method != POLISHING) {
        pgmb_allowance share =
            pgmb_allowance_slice(&w->allowance, SHARE_OF_ANNEALING * w->allowance.ticks);
        double heat =
            w->walker->method == FRESH_START ? 1 : pgmb_random_uniform(&w->walker->random);
        candidate->cost = INFINITY;
        pgmb_anneal_assignment(job, &m->landscape, heat, &share, &w->walker->random,
                               candidate->assignment);
        candidate->cost = pgmb_network_cost(m->goal->top, candidate->assignment);
    }
    pgmb_search_goal like = *m->goal;
    like.job = job;
    like.allowance = &w->allowance;
    if (candidate->cost < INFINITY)
        pgmb_search_patches(&like, &w->walker->random, &w->walker->patch_size, candidate);
}

/* A walk is a job of its own, with its own scratch memory. One that fails keeps what it had. */
static void run_walker(void *context, size_t index, size_t worker)
{
    (void)worker;
    pgmb_improver *m = context;
    const pgmb_job *outer = m->goal->job;
    pgmb_workspace workspace = {.budget = outer->workspace->budget,
                                .plans = outer->workspace->plans};
    pgmb_request request = *outer->request;
    request.n_threads = 1;
    request.most_job_bytes /= m->n_walkers;
    pgmb_job job = {.workspace = &workspace, .request = &request};
    walk w = {m, &m->walkers[index], {m->walk_ticks, .until = m->goal->allowance->until}};
    pgmb_job_run(&job, take_walk, &w);
    m->walkers[index].spent = w.allowance.spent;
    pgmb_workspace_free(&workspace);
}

static void prepare_walker(pgmb_improver *m, walker *w)
{
    w->random = pgmb_random_stream(pgmb_random_bits(&m->random), 0);
    w->patch_size = m->patch_size;
    w->method = m->pool_size == 0 ? FRESH_START : (method)(m->n_walks++ % METHODS);
    if (w->method == FRESH_START)
        return;
    uint32_t rank = pgmb_random_below(&m->random, (uint32_t)m->pool_size);
    copy_candidate(m, &m->pool[pgmb_random_below(&m->random, rank + 1)], &w->candidate);
}

/* Fuses a walker's result with some of the pool, more of them while that is quick. */
static void fuse_with_pool(pgmb_improver *m, const pgmb_candidate *found)
{
    if (found->cost == INFINITY || m->pool_size == 0)
        return;
    bool mixes_freely = pgmb_random_below(&m->random, 2);
    double *n_parents = &m->n_parents[mixes_freely];
    pgmb_candidate parents[POOL_SIZE + 1] = {*found};
    size_t count = 1;
    const pgmb_candidate *best = found;
    for (size_t i = 0; i < m->pool_size; i++) {
        if (pgmb_random_uniform(&m->random) * (double)(m->pool_size - i) >=
            *n_parents - (double)count)
            continue;
        parents[count++] = m->pool[i];
        best = m->pool[i].cost < best->cost ? &m->pool[i] : best;
    }
    copy_candidate(m, best, &m->child);
    pgmb_allowance slice =
        pgmb_allowance_slice(m->goal->allowance, SHARE_OF_FUSION * m->walk_ticks);
    pgmb_search_goal like = *m->goal;
    like.allowance = &slice;
    double before = m->child.cost;
    pgmb_fuse(&like, parents, count, mixes_freely, &m->child);
    *n_parents =
        slice.ticks > 0 ? fmin(*n_parents + PARENT_GROWTH, POOL_SIZE) : fmax(*n_parents - 1, 2);
    if (m->child.cost < before)
        admit(m, &m->child);
}

static void take_round(pgmb_improver *m)
{
    pgmb_job *job = m->goal->job;
    for (size_t i = 0; i < m->n_walkers; i++)
        prepare_walker(m, &m->walkers[i]);
    pgmb_parallel_for(m->n_walkers, job->request->n_threads, run_walker, m);
    m->patch_size = 0;
    for (walker *w = m->walkers; w < m->walkers + m->n_walkers; w++) {
        m->patch_size += w->patch_size / (double)m->n_walkers;

        pgmb_goal_offer(m->goal, m->goal->top, w->candidate.assignment);

        if (pgmb_allowance_spend(job, m->goal->allowance, w->spent))
            fuse_with_pool(m, &w->candidate);
        admit(m, &w->candidate);
    }
    m->walk_ticks *= WALK_GROWTH;
}

void pgmb_improve(pgmb_improver *improver, double ticks)
{
    pgmb_search_goal *goal = improver->goal;
    if (goal->cost < (improver->pool_size > 0 ? improver->pool[0].cost : INFINITY))
        admit(improver, &(pgmb_candidate){goal->assignment, goal->cost});
    double end = goal->allowance->spent + ticks;
    while (pgmb_allowance_spend(goal->job, goal->allowance, 0) && goal->allowance->spent < end)
        take_round(improver);
}
