#include "infer/engines/estimate/pool.h"

/* A variable's difference is taken for real once its square is this many times that of the noise,
 * whatever the other variables show. */
#define CLEAR_DIFFERENCE 16.0
/* The same for all of them together; and for log Z, in standard errors. */
#define CLEAR_USUAL_DIFFERENCE 1.5
#define CLEAR_LOG_Z_DIFFERENCE 2.0
/* A state that no particle took may still have about this share of one particle. */
#define UNSEEN_SHARE 0.01
/* Replicates are erratic if their logs of Z have a larger standard deviation. */
#define MOST_STEADY_DEVIATION 1.0

pgmb_pool pgmb_pool_of(pgmb_job *job, const pgmb_log_graph *graph, bool wants_marginals)
{
    pgmb_pool pool = {graph, .log_total = -INFINITY, .spread = INFINITY};
    if (wants_marginals)
        pool.marginals = PGMB_ZEROED(job, pgmb_moments, graph->n_states);
    return pool;
}

static double variance_of_mean(const pgmb_pool *pool, pgmb_moments moments)
{
    double count = (double)pool->n_alive;
    return count > 1 ? moments.squares / (count - 1) / count : NAN;
}

void pgmb_pool_add(pgmb_pool *pool, double log_z, const double *marginals)
{
    pool->n_replicates++;
    if (!isfinite(log_z))
        return;
    pool->n_alive++;
    pool->log_total = pgmb_log_add(pool->log_total, log_z);
    pgmb_moments_add(&pool->log_z, log_z, pool->n_alive);
    for (size_t i = 0; pool->marginals && i < pool->graph->n_states; i++)
        pgmb_moments_add(&pool->marginals[i], marginals[i], pool->n_alive);
}

double pgmb_pool_log_z(const pgmb_pool *pool)
{
    return pool->log_total - log((double)pool->n_replicates);
}

double pgmb_pool_log_z_error(const pgmb_pool *pool)
{
    double of_deaths = 1 / (double)pool->n_alive - 1 / (double)pool->n_replicates;
    double of_unseen = pow(pool->n_particles, -2); /* what no particle met may weigh as one does */
    return sqrt(variance_of_mean(pool, pool->log_z) + of_deaths + of_unseen);
}

double pgmb_pool_blend_log_z(const pgmb_pool *pool, double other)
{
    double own = pgmb_pool_log_z(pool);
    double share = pow(CLEAR_LOG_Z_DIFFERENCE * pgmb_pool_log_z_error(pool) / (other - own), 4);
    return isfinite(share) && isfinite(other) ? own + fmin(share, 1) * (other - own) : own;
}

double pgmb_pool_merit(const pgmb_pool *pool)
{
    if (pool->n_alive < 2)
        return -INFINITY;
    return pool->log_z.mean - 2 * pgmb_pool_log_z_error(pool) * sqrt((double)pool->n_alive);
}

bool pgmb_pool_is_erratic(const pgmb_pool *pool)
{
    return pgmb_pool_log_z_error(pool) * sqrt((double)pool->n_alive) > MOST_STEADY_DEVIATION;
}

double pgmb_pool_distance(const pgmb_pool *pool, const double *marginals)
{
    const pgmb_log_graph *graph = pool->graph;
    double total = 0;
    for (uint32_t v = 0; v < graph->model.n_variables; v++) {
        double overlap = 0;
        for (size_t i = graph->state_offsets[v]; i < graph->state_offsets[v + 1]; i++)
            overlap += sqrt(pool->marginals[i].mean * marginals[i]);
        total += sqrt(fabs(1 - overlap));
    }
    return total / graph->model.n_variables;
}

double pgmb_pool_surprise(const pgmb_pool *pool, const double *marginals)
{
    double total = 0;
    for (size_t i = 0; i < pool->graph->n_states; i++)
        if (pool->marginals[i].mean > 0)
            total += pow(pool->marginals[i].mean - marginals[i], 2) / marginals[i];
    return total;
}

/* Both are squared, and in the metric of chi-squared. */
typedef struct comparison {
    double difference;
    double noise;
    double largest_variance; /* of a probability */
} comparison;

static comparison compare(const pgmb_pool *pool, const double *others, uint32_t variable)
{
    const size_t *states = pool->graph->state_offsets + variable;
    comparison c = {.noise = pow(UNSEEN_SHARE / pool->n_particles, 2)};
    for (size_t i = states[0]; i < states[1]; i++) {
        double scale = pool->marginals[i].mean + others[i];
        double variance = pool->n_alive > 1 ? variance_of_mean(pool, pool->marginals[i])
                                            : scale / pool->n_particles * (1 + pool->spread);
        if (scale > 0) {
            c.difference += pow(pool->marginals[i].mean - others[i], 2) / scale;
            c.noise += variance / scale;
        }
        c.largest_variance = fmax(c.largest_variance, variance);
    }
    return c;
}

/* This is empirical Bayes. What the differences have beyond the noise is the error of the others,
 * and each side is weighted by the inverse of its squared error. */
double pgmb_pool_blend(const pgmb_pool *pool, const double *others, double *blended)
{
    const pgmb_log_graph *graph = pool->graph;
    comparison all = {0};
    double errors = 0;
    for (uint32_t v = 0; v < graph->model.n_variables; v++) {
        comparison c = compare(pool, others, v);
        all.difference += c.difference;
        all.noise += c.noise;
        errors += sqrt(c.largest_variance);
    }
    double usual = all.difference / all.noise;
    double usual_excess = usual > CLEAR_USUAL_DIFFERENCE ? usual - 1 : 0;
    for (uint32_t v = 0; v < graph->model.n_variables; v++) {
        comparison c = compare(pool, others, v);
        double share = 1 / (1 + fmax(usual_excess, c.difference / c.noise - CLEAR_DIFFERENCE));
        for (size_t i = graph->state_offsets[v]; i < graph->state_offsets[v + 1]; i++)
            blended[i] = share * others[i] + (1 - share) * pool->marginals[i].mean;
    }
    return pool->n_alive > 1 ? errors / graph->model.n_variables : NAN;
}
