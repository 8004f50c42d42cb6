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
/* Annealing has this many particles for each of its steps. Its strides usually add up to this, for
 * each root of the entropy that it starts with. */
#define PARTICLES_PER_STEP 10.0
#define USUAL_LENGTH 1.8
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

    const pgmb_series *series; /* that is being run */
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

/* Adds 1 in all to each table of the tallies. */
static bool tally(pgmb_population *p, pgmb_method method)
{
    if (p->spread < LEAST_SPREAD_TO_SWEEP && p->n_resamplings == 0) {
        pgmb_population_complete(p, p->size);
        pgmb_population_tally(p, 1);
        return true;
    }
    if (method == PGMB_SEQUENTIAL)
        pgmb_population_complete(p, whole_chunks((double)p->size / THINNING));
    size_t n_sweeps =
        (size_t)fmax(LEAST_SWEEPS, SWEEPING_SHARE * (double)p->size / (double)p->n_kept);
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
    replicate *one = &s->replicates[index];
    pgmb_population *p = &one->population;
    pgmb_method method = s->series->method;
    if (s->series->pool.marginals)
        pgmb_fill(p->tallies, s->proposal.n_tallies, 0);
    for (size_t i = 0; i < s->series->n_populations; i++) {
        if (!(method == PGMB_ANNEALING ? pgmb_population_anneal(p, s->series->stride)
                                       : pgmb_population_draw(p)))
            return;
        if (!isfinite(p->log_mean))
            continue;
        one->log_mean =
            pgmb_log_add(one->log_mean, p->log_mean - log((double)s->series->n_populations));
        one->spread = fmin(one->spread, p->spread);
        if (s->series->pool.marginals && !tally(p, method))
            return;
    }
    one->is_finished = true;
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
static double log_of_unweighed(const pgmb_monte_carlo *s)
{
    const pgmb_buckets *buckets = s->proposal.buckets;
    pgmb_sum total = {buckets->graph->log_constant, 0};
    for (uint32_t v = 0; v < buckets->graph->model.n_variables; v++) {
        bool is_weighed = s->series->method == PGMB_ANNEALING ? s->proposal.is_core[v]
                                                              : buckets->of_variable[v].n_parts > 1;
        if (!is_weighed)
            pgmb_sum_add(&total, buckets->of_variable[v].parts->taken);
    }
    return pgmb_sum_value(total);
}

/* Returns the ticks that the replicate took. */
static double pool_replicate(pgmb_job *job, const pgmb_monte_carlo *s, const replicate *one,
                             pgmb_pool *pool)
{
    const pgmb_buckets *buckets = s->proposal.buckets;
    double ticks = one->population.ticks;
    if (s->series->pool.marginals && one->log_mean > -INFINITY) {
        take_tallies_down(job, s, one->population.tallies);
        ticks += ENTRY_TICKS * s->proposal.work_outside +
                 VARIABLE_TICKS * buckets->graph->model.n_variables;
    }
    pgmb_pool_add(pool, log_of_unweighed(s) + one->log_mean, s->marginals);
    pool->n_particles += (double)(s->series->n_populations * one->population.size);
    pool->spread = fmin(pool->spread, one->spread);
    pool->ticks += ticks;
    return ticks;
}

/* Runs the next few side by side, and returns how many. */
static size_t run_replicates(pgmb_job *job, pgmb_monte_carlo *s, const pgmb_deadline *deadline)
{
    const pgmb_series *series = s->series;
    size_t bytes = pgmb_population_bytes(&s->proposal, s->most_particles);
    size_t count = PGMB_MIN(s->n_replicates, series->most_replicates - series->pool.n_replicates);
    for (size_t i = 0; i < count; i++) {
        replicate *one = &s->replicates[i];
        *one = (replicate){pgmb_population_in(s->room + i * bytes, &s->proposal, series->size),
                           false, -INFINITY, INFINITY};
        one->population.random = pgmb_random_stream(series->seed, series->pool.n_replicates + i);
        one->population.deadline = deadline;
    }
    pgmb_parallel_for(count, job->request->n_threads, run_replicate, s);
    return count;
}

pgmb_series pgmb_series_of(pgmb_job *job, const pgmb_monte_carlo *s, pgmb_method method,
                           double ticks, bool wants_marginals, uint64_t seed)
{
    const pgmb_proposal *proposal = &s->proposal;
    pgmb_series series = {method, .n_populations = 1, .seed = seed,
                          .pool = pgmb_pool_of(job, proposal->buckets->graph, wants_marginals),
                          .most_replicates = SIZE_MAX};
    if (method == PGMB_SEQUENTIAL) {
        double n_particles = ticks / REPLICATES / particle_ticks(proposal, wants_marginals);
        series.n_populations = (size_t)fmax(1, ceil(n_particles / (double)s->most_particles));
        series.size = whole_chunks(n_particles / (double)series.n_populations);
        return series;
    }
    double n_moves = ticks / REPLICATES / (proposal->gibbs_ticks + 2 * proposal->valuing_ticks);
    series.size = whole_chunks(fmin(sqrt(PARTICLES_PER_STEP * n_moves), (double)s->most_particles));
    series.stride = USUAL_LENGTH * sqrt(proposal->log_states) * (double)series.size / n_moves;
    return series;
}

void pgmb_monte_carlo_run(pgmb_job *job, pgmb_monte_carlo *s, pgmb_series *series,
                          pgmb_allowance *allowance)
{
    s->series = series;
    pgmb_deadline deadline = job->request->deadline;
    if (isfinite(allowance->until))
        deadline = (pgmb_deadline){allowance->until, .cancelled = deadline.cancelled,
                                   .cancellation = deadline.cancellation};
    bool goes_on = true;
    while (goes_on && series->pool.n_replicates < series->most_replicates) {
        size_t count = run_replicates(job, s, &deadline);
        for (const replicate *one = s->replicates; one < s->replicates + count && goes_on; one++) {
            if (!one->is_finished) {
                pgmb_job_poll(job);
                return;
            }
            goes_on =
                pgmb_allowance_spend(job, allowance, pool_replicate(job, s, one, &series->pool));
            if (series->watcher)
                series->watcher(series->context, &series->pool);
        }
    }
}
