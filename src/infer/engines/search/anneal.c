/* A move is slice sampling: it draws a threshold above the present cost, and takes any other state
 * below it. That needs no exponential for each state. */
#include "infer/engines/search/anneal.h"

#include "base/compare.h"

#include <stdlib.h>
#include <string.h>

static const double TICKS_PER_VISIT = 4;
static const double TICKS_PER_STATE = 0.7;
static const double TICKS_PER_LINK = 3;

/* What is forbidden costs this times the largest cost. */
static const double PENALTY = 2;
/* Of a large and of a small rise out of a local minimum: those at the ninth and the first decile.
 */
static const double HOT_SHARE = 0.5;
static const double COLD_SHARE = 0.15;

enum {
    N_THRESHOLDS = 4096,
    QUENCHING_SWEEPS = 4,
    SETTLING_SWEEPS = 12,
    MOST_RISES = 4096
};

typedef struct annealer {
    const pgmb_cost_network *network;
    uint32_t *assignment;
    double *
        fields; /* per state: its unary cost, and that in every table with the others as they are */
    size_t *entries; /* per table of more than two variables: the present one */
    double cost;
    double ticks;
} annealer;

static void add_row(double *restrict fields, const double *gained, const double *lost, size_t count)
{
#pragma omp simd
    for (size_t state = 0; state < count; state++)
        fields[state] += gained[state] - lost[state];
}

/* Adds a table's costs around one entry to the fields of all its axes but one. */
static void add_slices(annealer *a, const pgmb_cost_table *table, size_t entry, uint32_t skipped,
                       double sign)
{
    size_t stride = 1;
    for (uint32_t axis = table->arity; axis-- > 0;) {
        uint32_t v = table->scope[axis];
        size_t cardinality = a->network->cardinalities[v];
        double *fields = a->fields + a->network->first_state[v];
        const double *costs = table->costs + entry - a->assignment[v] * stride;
        for (size_t state = 0; axis != skipped && state < cardinality; state++)
            fields[state] += sign * costs[state * stride];
        stride *= cardinality;
        a->ticks += TICKS_PER_LINK + TICKS_PER_STATE * (double)cardinality;
    }
}

static annealer annealer_of(pgmb_job *job, const pgmb_cost_network *network,
                            const uint32_t *assignment)
{
    annealer a = {network, PGMB_COPY(job, assignment, network->n_variables),
                  PGMB_COPY(job, network->unary, pgmb_n_states(network)),
                  PGMB_SCRATCH(job, size_t, network->n_tables),
                  .cost = pgmb_network_cost(network, assignment)};
    for (uint32_t t = 0; t < network->n_tables; t++) {
        a.entries[t] = pgmb_cost_entry(network, &network->tables[t], assignment);
        add_slices(&a, &network->tables[t], a.entries[t], PGMB_NONE, 1);
    }
    return a;
}

static void move(annealer *a, uint32_t v, uint32_t state)
{
    const pgmb_cost_network *network = a->network;
    size_t old = a->assignment[v];
    const double *own = a->fields + network->first_state[v];
    a->cost += own[state] - own[old];
    double ticks = 0;
    PGMB_EACH_LINK (link, network, v) {
        if (link->other != PGMB_NONE) {
            size_t count = network->cardinalities[link->other];
            add_row(a->fields + network->first_state[link->other], link->rows + state * count,
                    link->rows + old * count, count);
            ticks += TICKS_PER_LINK + TICKS_PER_STATE / 2 * (double)count;
            continue;
        }
        const pgmb_cost_table *table = &network->tables[link->table];
        size_t stride =
            pgmb_stride(network->cardinalities, (pgmb_indices){table->scope, table->arity}, v);
        size_t *entry = &a->entries[link->table];
        add_slices(a, table, *entry, link->axis, -1);
        *entry += state * stride - old * stride;
        add_slices(a, table, *entry, link->axis, 1);
    }
    a->assignment[v] = state;
    a->ticks += ticks;
}

/* One of the other states that cost less than the threshold, or PGMB_NONE. */
static inline uint32_t pick_state(const double *fields, uint32_t cardinality, uint32_t present,
                                  double threshold, uint32_t chance, uint32_t *below)
{
    if (cardinality == 2)
        return fields[1 - present] < threshold ? 1 - present : PGMB_NONE;
    uint32_t count = 0;
    for (uint32_t state = 0; state < cardinality; state++) {
        below[count] = state;
        count += (fields[state] < threshold) & (state != present);
    }
    return count > 0 ? below[(uint64_t)chance * count >> 32] : PGMB_NONE;
}

static void sweep(annealer *a, const float *thresholds, double temperature, pgmb_random *random,
                  uint32_t *room)
{
    const pgmb_cost_network *network = a->network;
    for (uint32_t v = 0; v < network->n_variables; v++) {
        const double *fields = a->fields + network->first_state[v];
        uint64_t bits = pgmb_random_bits(random);
        double threshold = fields[a->assignment[v]] + temperature * thresholds[bits % N_THRESHOLDS];
        uint32_t state = pick_state(fields, network->cardinalities[v], a->assignment[v], threshold,
                                    (uint32_t)(bits >> 32), room);
        if (state != PGMB_NONE)
            move(a, v, state);
    }
    a->ticks += TICKS_PER_VISIT * network->n_variables + TICKS_PER_STATE * pgmb_n_states(network);
}

void pgmb_anneal_assignment(pgmb_job *job, const pgmb_landscape *landscape, double heat,
                            pgmb_allowance *allowance, pgmb_random *random, uint32_t *assignment)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    const pgmb_cost_network *network = landscape->network;
    annealer a = annealer_of(job, network, assignment);
    uint32_t *room = PGMB_SCRATCH(job, uint32_t, network->most_states + 1);
    double ticks = allowance->ticks;
    double best = INFINITY;
    for (int n_cold = 0; n_cold < QUENCHING_SWEEPS;) {
        bool has_time = pgmb_allowance_spend(job, allowance, a.ticks);
        double warmth = heat * allowance->ticks / ticks;
        double temperature = landscape->cold * pow(landscape->hot / landscape->cold, warmth);
        a.ticks = 0;
        sweep(&a, landscape->thresholds, has_time ? temperature : 0, random, room);
        n_cold += !has_time;
        if (a.cost < best) {
            best = a.cost;
            memcpy(assignment, a.assignment, network->n_variables * sizeof *assignment);
        }
    }
    pgmb_job_rewind(job, mark);
}

static double largest_finite(const double *costs, size_t count, double largest)
{
    for (size_t i = 0; i < count; i++)
        largest = costs[i] > largest && costs[i] < INFINITY ? costs[i] : largest;
    return largest;
}

static void cap_costs(double *costs, size_t count, double cap)
{
    for (size_t i = 0; i < count; i++)
        costs[i] = PGMB_MIN(costs[i], cap);
}

static bool has_forbidden(const pgmb_cost_network *network)
{
    for (uint32_t t = 0; t < network->n_tables; t++)
        if (pgmb_largest(network->tables[t].costs, network->tables[t].n_entries) == INFINITY)
            return true;
    return pgmb_largest(network->unary, pgmb_n_states(network)) == INFINITY;
}

static const pgmb_cost_network *with_penalties(pgmb_job *job, const pgmb_cost_network *network)
{
    double largest = largest_finite(network->unary, pgmb_n_states(network), 1);
    for (uint32_t t = 0; t < network->n_tables; t++)
        largest = largest_finite(network->tables[t].costs, network->tables[t].n_entries, largest);
    double penalty = PENALTY * largest;
    if (!has_forbidden(network))
        return network;
    pgmb_cost_network *soft = pgmb_network_copy(job, network);
    cap_costs(soft->unary, pgmb_n_states(soft), penalty);
    for (pgmb_cost_table *table = soft->tables; table < soft->tables + soft->n_tables; table++)
        if (pgmb_largest(table->costs, table->n_entries) == INFINITY)
            cap_costs(pgmb_own_costs(job, table), table->n_entries, penalty);
    pgmb_link_network(job, soft);
    return soft;
}

/* At a local minimum, each variable's cheapest move that costs anything shows the scale of costs.
 */
static void choose_temperatures(pgmb_job *job, pgmb_landscape *landscape)
{
    const pgmb_cost_network *network = landscape->network;
    uint32_t n = network->n_variables;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_random random = pgmb_random_stream(job->request->seed, 0);
    annealer a = annealer_of(job, network, PGMB_ZEROED(job, uint32_t, n));
    uint32_t *room = PGMB_SCRATCH(job, uint32_t, network->most_states + 1);
    for (int i = 0; i < SETTLING_SWEEPS; i++) {
        pgmb_job_poll(job);
        sweep(&a, landscape->thresholds, 1, &random, room);
    }
    double *rises = PGMB_SCRATCH(job, double, n);
    size_t count = 0;
    for (uint32_t v = 0; v < n; v += 1 + n / MOST_RISES) {
        const double *fields = a.fields + network->first_state[v];
        rises[count] = INFINITY;
        for (uint32_t state = 0; state < network->cardinalities[v]; state++)
            if (fields[state] > fields[a.assignment[v]])
                rises[count] = fmin(rises[count], fields[state] - fields[a.assignment[v]]);
        count += rises[count] < INFINITY;
    }
    qsort(rises, count, sizeof *rises, pgmb_compare_reals);
    landscape->hot = count ? HOT_SHARE * rises[count * 9 / 10] : 1;
    landscape->cold = count ? COLD_SHARE * rises[count / 10] : 1;
    landscape->sweep_ticks = a.ticks / SETTLING_SWEEPS;
    pgmb_job_rewind(job, mark);
}

pgmb_landscape pgmb_landscape_of(pgmb_job *job, const pgmb_cost_network *network)
{
    float *thresholds = PGMB_SCRATCH(job, float, N_THRESHOLDS);
    for (int i = 0; i < N_THRESHOLDS; i++)
        thresholds[i] = (float)-log((i + 0.5) / N_THRESHOLDS);
    pgmb_landscape landscape = {with_penalties(job, network), .thresholds = thresholds};
    choose_temperatures(job, &landscape);
    return landscape;
}
