#include "infer/plan/anneal.h"

#include "base/array.h"
#include "base/parallel.h"
#include "infer/kernels/isa.h"
#include "infer/plan/region.h"

#include <float.h>
#include <math.h>
#include <stdalign.h>
#include <string.h>

enum {
    N_CHAINS = 2,
    SWEEP_STRIDE = 4, /* so that a move seldom waits for the one before */
    FLOAT_FRACTION_BITS = FLT_MANT_DIG - 1,
    FLOAT_BIAS = FLT_MAX_EXP - 1,
    MOST_BITS = 120, /* costs are floats */
    MOVES_PER_POLL = 1 << 16,
    LEAST_PARALLEL_MOVES = 1 << 13
};

/* The last sweeps are nearly greedy. */
static const double QUENCH_SHARE = 0.05;
static const double QUENCH_BETA = 100;

typedef struct step_cost {
    float work;
    float size;
} step_cost;

typedef struct chain {
    alignas(64) pgmb_step *steps;
    uint64_t **sets;   /* per node */
    uint64_t **spares; /* per step: room for the set that a rotation proposes */
    step_cost *costs;
    pgmb_random random;
    double cost;
} chain;

typedef struct race {
    const pgmb_region *region;
    const pgmb_deadline *deadline;
    pgmb_annealing annealing;
    size_t n_sweeps;
    chain chains[N_CHAINS];
} race;

/* 2 to the power in a field, at most 6% too high: the bits of a float are nearly its logarithm. */
static inline float size_in_field(uint64_t measure, int field)
{
    const uint32_t one = 1U << PGMB_WEIGHT_BITS;
    uint32_t weight = (uint32_t)(measure >> field * PGMB_MEASURE_BITS) % (1U << PGMB_MEASURE_BITS);
    weight = PGMB_MIN(weight, MOST_BITS * one);
    uint32_t bits = (weight + FLOAT_BIAS * one) << (FLOAT_FRACTION_BITS - PGMB_WEIGHT_BITS);
    float size;
    memcpy(&size, &bits, sizeof size);
    return size;
}

/* About 2^FLOAT_FRACTION_BITS * (log2(a) - log2(b)). */
static inline float log_ratio(float a, float b)
{
    int32_t bits[2];
    memcpy(&bits[0], &a, sizeof a);
    memcpy(&bits[1], &b, sizeof b);
    return (float)(bits[0] - bits[1]);
}

/* Metropolis: a rise of d doublings passes with probability exp(-beta d). */
static inline bool accepts(float before, float after, float temperature, uint32_t random_bits)
{
    const float most_bits = 0x1p32F;
    return log_ratio(after, before) <= temperature * log_ratio(most_bits, (float)(random_bits | 1));
}

static double chain_cost(const race *r, const chain *c)
{
    double cost = 0;
    for (uint32_t i = 0; i < r->region->n_steps; i++)
        cost += c->costs[i].work + PGMB_ENTRY_COST * c->costs[i].size;
    return cost;
}

/* Rotates below a step, if a child is a step too. Whether that is accepted cannot be predicted, so
 * it is applied without a branch, and to places that are known beforehand. */
static inline void try_rotation(const pgmb_region *region, chain *c, uint32_t top, uint64_t bits,
                                float temperature, const pgmb_isa *isa)
{
    const float entry_cost = (float)PGMB_ENTRY_COST;
    uint32_t *children = c->steps[top].child;
    unsigned side = bits & 1;
    side ^= children[side] >= region->n_steps;
    uint32_t middle = children[side];
    if (middle >= region->n_steps)
        return;
    uint32_t *raised = &c->steps[middle].child[bits >> 1 & 1];
    uint32_t stays = c->steps[middle].child[~bits >> 1 & 1];
    uint32_t swapped[2] = {*raised, children[!side]};
    uint64_t *table = c->spares[middle];
    uint64_t measure =
        isa->measure(&(pgmb_rotation){c->sets[stays], c->sets[swapped[0]], c->sets[swapped[1]],
                                      c->sets[top], table, region->weights, region->n_words});
    step_cost lower = {size_in_field(measure, PGMB_LOWER_STEP),
                       size_in_field(measure, PGMB_LOWER_TABLE)};
    float upper = size_in_field(measure, PGMB_UPPER_STEP);
    float before = c->costs[top].work + c->costs[middle].work + entry_cost * c->costs[middle].size;
    float after = upper + lower.work + entry_cost * lower.size;
    uint32_t taken = accepts(before, after, temperature, (uint32_t)(bits >> 32));
    uint64_t *const sets[2] = {c->sets[middle], table};
    const step_cost lowers[2] = {c->costs[middle], lower};
    const float uppers[2] = {c->costs[top].work, upper};
    c->sets[middle] = sets[taken];
    c->spares[middle] = sets[!taken];
    c->costs[middle] = lowers[taken];
    c->costs[top].work = uppers[taken];
    *raised = swapped[taken];
    children[!side] = swapped[!taken];
}

static void sweep(const pgmb_region *region, chain *c, float temperature)
{
    const pgmb_isa *isa = pgmb_isa_current();
    const pgmb_region own_region = *region; /* copies that the rotations' stores cannot alias */
    chain own = *c;
    for (uint32_t first = 0; first < SWEEP_STRIDE; first++) {
        for (uint32_t top = first; top < own_region.n_steps; top += SWEEP_STRIDE)
            try_rotation(&own_region, &own, top, pgmb_random_bits(&own.random), temperature, isa);
    }
    *c = own;
}

static void run_chain(void *context, size_t index, size_t thread)
{
    (void)thread;
    race *r = context;
    chain *c = &r->chains[index];
    const double *beta = r->annealing.beta;
    size_t sweeps_per_poll = MOVES_PER_POLL / r->region->n_steps;
    for (size_t i = 0; i < r->n_sweeps; i++) {
        if (i % sweeps_per_poll == 0 && pgmb_deadline_passed(r->deadline))
            break;
        double progress = (double)(i + 1) / (double)r->n_sweeps / (1 - QUENCH_SHARE);
        double now = progress > 1 ? QUENCH_BETA : beta[0] * pow(beta[1] / beta[0], progress);
        sweep(r->region, c, (float)(M_LN2 / now));
    }
    c->cost = chain_cost(r, c);
}

static chain new_chain(pgmb_job *job, const pgmb_region *region, const pgmb_shapes *shapes,
                       pgmb_random *random)
{
    size_t n_words = region->n_nodes * region->pitch;
    size_t n_spare_words = region->n_steps * region->pitch;
    chain c = {.random = {pgmb_random_bits(random)}};
    c.steps = PGMB_SCRATCH(job, pgmb_step, region->n_steps);
    c.sets = PGMB_SCRATCH(job, uint64_t *, region->n_nodes + region->n_steps);
    c.spares = c.sets + region->n_nodes;
    c.costs = PGMB_SCRATCH(job, step_cost, region->n_steps);
    memcpy(c.steps, region->steps, region->n_steps * sizeof *c.steps);
    uint64_t *words = pgmb_job_lines(job, (n_words + n_spare_words) * sizeof *words);
    memset(words + n_words, 0, n_spare_words * sizeof *words);
    memcpy(words, region->sets, n_words * sizeof *words);
    for (uint32_t i = 0; i < region->n_nodes + region->n_steps; i++)
        c.sets[i] = words + i * region->pitch;
    for (uint32_t i = 0; i < region->n_steps; i++) {
        const pgmb_node_shape *shape = &shapes->of[region->nodes[i]];
        c.costs[i].work = (float)fmin(shape->work, exp2(MOST_BITS));
        c.costs[i].size = (float)fmin(shape->size, exp2(MOST_BITS));
    }
    return c;
}

/* A region gets its share of the moves, by cost, and keeps the best chain's result. */
static void anneal_region(pgmb_job *job, const pgmb_partition *partition, uint32_t top,
                          pgmb_annealing annealing, pgmb_random *random)
{
    pgmb_region region = pgmb_region_of(job, partition, top);
    race r = {.region = &region, .deadline = &job->request->deadline, .annealing = annealing};
    for (int i = 0; i < N_CHAINS; i++)
        r.chains[i] = new_chain(job, &region, partition->shapes, random);
    double moves =
        annealing.moves * chain_cost(&r, &r.chains[0]) / pgmb_tree_cost(partition->shapes);
    r.n_sweeps = (size_t)(moves / N_CHAINS / region.n_steps);
    size_t n_threads = moves < LEAST_PARALLEL_MOVES ? 1 : job->request->n_threads;
    pgmb_parallel_for(N_CHAINS, n_threads, run_chain, &r);
    pgmb_job_poll(job);

    const chain *best = &r.chains[0];
    for (int i = 1; i < N_CHAINS; i++)
        best = r.chains[i].cost < best->cost ? &r.chains[i] : best;
    for (uint32_t i = 0; i < region.n_steps; i++) {
        const uint32_t *child = best->steps[i].child;
        partition->tree.steps[region.nodes[i] - partition->tree.n_leaves] =
            (pgmb_step){{region.nodes[child[0]], region.nodes[child[1]]}};
    }
}

void pgmb_anneal(pgmb_job *job, const pgmb_model *model, pgmb_tree tree, const pgmb_shapes *shapes,
                 pgmb_annealing annealing, pgmb_random *random)
{
    pgmb_arena_mark start = pgmb_job_mark(job);
    double least_cost = annealing.detail * pgmb_tree_cost(shapes);
    pgmb_partition partition = pgmb_partition_of(job, model, tree, shapes, least_cost);
    pgmb_arena_mark mark = pgmb_job_mark(job);
    for (uint32_t node = tree.n_leaves; node < pgmb_tree_n_nodes(tree); node++) {
        if (!partition.is_top[node])
            continue;
        anneal_region(job, &partition, node, annealing, random);
        pgmb_job_rewind(job, mark);
    }
    pgmb_tree_renumber(job, tree);
    pgmb_job_rewind(job, start);
}
