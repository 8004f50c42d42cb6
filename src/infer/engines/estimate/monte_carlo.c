#include "infer/engines/estimate/monte_carlo.h"

#include "base/parallel.h"
#include "base/sum.h"
#include "infer/bounds/passes.h"
#include "infer/engines/estimate/population.h"

#include <string.h>

/* Enough replicates to measure their scatter, since larger ones are less biased. */
#define REPLICATES 12.0
/* Beyond this size, a replicate has several populations, which stay in cache. */
#define MOST_PARTICLES 0x1p17
/* Where the weights have spread, many particles are copies. Marginals then gain more from a few
 * particles that Gibbs sampling moves apart: one in so many, at this share of the cost of all. */
#define LEAST_SPREAD_TO_SWEEP 0.5
#define THINNING 16
#define SWEEPING_SHARE 0.75
/* What taking a replicate's tallies down costs, for each entry and for each variable. */
#define ENTRY_TICKS 2.5
#define VARIABLE_TICKS 400.0

enum {
    LEAST_SWEEPS = 4,
    SWEEPS_PER_UNTALLIED = 4
};

typedef struct replicate {
    pgmb_population population;
    bool is_finished;
    double log_mean;
    double spread;
} replicate;

struct pgmb_monte_carlo {
    pgmb_proposal proposal;
    size_t most_particles; /* of a population */
    char *room;
    replicate *replicates; /* that run side by side */
    size_t n_replicates;
    double *marginals; /* of one replicate */

    /* Of the run. */
    size_t n_populations; /* of a replicate */
    bool wants_marginals;
};

static double particle_ticks(const pgmb_proposal *proposal, bool wants_marginals)
{
    double sweeping = SWEEPING_SHARE * (proposal->gibbs_ticks + proposal->tallying_ticks);
    return proposal->drawing_ticks + (wants_marginals ? sweeping : 0);
}

static size_t whole_chunks(double n_particles)
{
    return PGMB_CHUNK * (size_t)fmax(1, n_particles / PGMB_CHUNK);
}

/* The size of a population does not depend on the number of threads; how many there are does. */
static size_t fit_populations(pgmb_job *job, pgmb_monte_carlo *s, double ticks)
{
    const pgmb_proposal *proposal = &s->proposal;
    const pgmb_buckets *buckets = proposal->buckets;
    double room = (double)job->request->memory_bytes - buckets->graph->bytes -
                  buckets->n_entries * PGMB_SUM_ENTRY_BYTES;
    size_t size = whole_chunks(fmin(MOST_PARTICLES, ticks / REPLICATES / proposal->drawing_ticks));
    while (size > PGMB_CHUNK && (double)pgmb_population_bytes(proposal, size) > room / 4)
        size = whole_chunks((double)size / 2);
    size_t bytes = pgmb_population_bytes(proposal, size);
    if ((double)bytes > room || proposal->most_states > PGMB_MOST_PARTICLE_STATES)
        return 0;
    s->most_particles = size;
    s->n_replicates =
        (size_t)fmax(1, fmin((double)job->request->n_threads, room / 2 / (double)bytes));
    return s->n_replicates * bytes;
}

pgmb_monte_carlo *pgmb_monte_carlo_new(pgmb_job *job, const pgmb_buckets *buckets, double ticks)
{
    pgmb_monte_carlo *s = PGMB_ZEROED(job, pgmb_monte_carlo, 1);
    s->proposal = pgmb_proposal_of(job, buckets);
    size_t bytes = buckets->is_split ? fit_populations(job, s, ticks) : 0;
    s->room = pgmb_lay_out_buckets(job, buckets, false, bytes);
    s->replicates = PGMB_SCRATCH(job, replicate, s->n_replicates);
    s->marginals = PGMB_SCRATCH(job, double, buckets->graph->n_states);
    return bytes ? s : NULL;
}

size_t pgmb_monte_carlo_splits(const pgmb_monte_carlo *sampler)
{
    return sampler->proposal.n_splits;
}

/* Adds 1 in all to each table of the tallies. */
static bool tally(pgmb_population *p)
{
    if (p->spread < LEAST_SPREAD_TO_SWEEP && p->n_resamplings == 0) {
        pgmb_population_complete(p, p->size);
        pgmb_population_tally(p, 1);
        return true;
    }
    pgmb_population_complete(p, whole_chunks((double)p->size / THINNING));
    size_t n_sweeps = (size_t)fmax(LEAST_SWEEPS, SWEEPING_SHARE * (double)p->size / (double)p->n_kept);
    size_t n_untallied = n_sweeps / SWEEPS_PER_UNTALLIED - 1;
    for (size_t sweep = 0; sweep < n_sweeps; sweep++) {
        if (!pgmb_population_sweep(p))
            return false;
        if (sweep >= n_untallied)
            pgmb_population_tally(p, 1 / (double)(n_sweeps - n_untallied));
    }
    return true;
}

static void run_replicate(void *context, size_t index, size_t worker)
{
    (void)worker;
    const pgmb_monte_carlo *s = context;
    replicate *b = &s->replicates[index];
    pgmb_population *p = &b->population;
    if (s->wants_marginals)
        pgmb_fill(p->tallies, s->proposal.n_tallies, 0);
    for (size_t i = 0; i < s->n_populations; i++) {
        if (!pgmb_population_draw(p))
            return;
        if (!isfinite(p->log_mean))
            continue;
        b->log_mean = pgmb_log_add(b->log_mean, p->log_mean - log((double)s->n_populations));
        b->spread = fmin(b->spread, p->spread);
        if (s->wants_marginals && !tally(p))
            return;
    }
    b->is_finished = true;
}

/* Writes the marginal of every variable, from a replicate's tallies. */
static void take_tallies_down(pgmb_job *job, const pgmb_monte_carlo *s, const double *tallies)
{
    const pgmb_proposal *proposal = &s->proposal;
    const size_t *offsets = proposal->buckets->graph->state_offsets;
    for (const pgmb_core_step *step = proposal->steps; step < proposal->steps + proposal->n_steps;
         step++) {
        memcpy(s->marginals + offsets[step->variable], tallies,
               step->draw.n_states * sizeof *tallies);
        tallies += step->draw.n_states;
    }
    for (size_t i = 0; i < proposal->n_borders; i++) {
        const pgmb_minibucket *sender = proposal->borders[i].sender;
        memcpy(sender->message.marginal, tallies, sender->n_entries * sizeof *tallies);
        tallies += sender->n_entries;
    }
    pgmb_pass_backwards(job, proposal->buckets, proposal->is_core, s->marginals);
}

/* The part of log Z that no particle's weight has. */
static double log_of_unsplit(const pgmb_buckets *buckets)
{
    pgmb_sum total = {buckets->graph->log_constant, 0};
    for (uint32_t v = 0; v < buckets->graph->model.n_variables; v++)
        if (buckets->of_variable[v].n_parts == 1)
            pgmb_sum_add(&total, buckets->of_variable[v].parts->taken);
    return pgmb_sum_value(total);
}

/* Returns the ticks that the replicate took. */
static double pool_replicate(pgmb_job *job, const pgmb_monte_carlo *s, const replicate *b,
                             pgmb_pool *pool)
{
    const pgmb_buckets *buckets = s->proposal.buckets;
    double ticks = b->population.ticks;
    if (s->wants_marginals && b->log_mean > -INFINITY) {
        take_tallies_down(job, s, b->population.tallies);
        ticks += ENTRY_TICKS * s->proposal.work_outside +
                 VARIABLE_TICKS * buckets->graph->model.n_variables;
    }
    pgmb_pool_add(pool, log_of_unsplit(buckets) + b->log_mean, s->marginals);
    pool->n_particles += (double)(s->n_populations * b->population.size);
    pool->spread = fmin(pool->spread, b->spread);
    pool->ticks += ticks;
    return ticks;
}

static void run_replicates(pgmb_job *job, pgmb_monte_carlo *s, size_t size, uint64_t seed,
                           size_t first, const pgmb_deadline *deadline)
{
    size_t bytes = pgmb_population_bytes(&s->proposal, s->most_particles);
    for (size_t i = 0; i < s->n_replicates; i++) {
        replicate *b = &s->replicates[i];
        *b = (replicate){pgmb_population_in(s->room + i * bytes, &s->proposal, size), false,
                         -INFINITY, INFINITY};
        b->population.random = pgmb_random_stream(seed, first + i);
        b->population.deadline = deadline;
    }
    pgmb_parallel_for(s->n_replicates, job->request->n_threads, run_replicate, s);
}

void pgmb_monte_carlo_run(pgmb_job *job, pgmb_monte_carlo *s, pgmb_random *random,
                          pgmb_allowance *allowance, pgmb_pool *pool, pgmb_pool_watcher *watcher,
                          void *context)
{
    s->wants_marginals = pool->marginals != NULL;
    double n_particles = pgmb_allowance_left(allowance) / REPLICATES /
                         particle_ticks(&s->proposal, s->wants_marginals);
    s->n_populations = (size_t)fmax(1, ceil(n_particles / (double)s->most_particles));
    size_t size = whole_chunks(n_particles / (double)s->n_populations);
    uint64_t seed = pgmb_random_bits(random);
    pgmb_deadline deadline = job->request->deadline;
    if (isfinite(allowance->until))
        deadline = (pgmb_deadline){allowance->until, .cancelled = deadline.cancelled};
    for (bool goes_on = true; goes_on;) {
        run_replicates(job, s, size, seed, pool->n_replicates, &deadline);
        for (const replicate *b = s->replicates; b < s->replicates + s->n_replicates && goes_on;
             b++) {
            if (!b->is_finished) {
                pgmb_job_poll(job);
                return;
            }
            goes_on = pgmb_allowance_spend(job, allowance, pool_replicate(job, s, b, pool));
            if (watcher)
                watcher(context, pool);
        }
    }
}
