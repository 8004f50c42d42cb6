#include "infer/bounds/costs/ascent.h"

#include <string.h>

enum {
    HAS_EARLIER = 1,
    HAS_LATER = 2
};

/* Whether a link's table has variables before this one, and after it. */
static inline unsigned sides_of(const pgmb_cost_network *network, const pgmb_cost_link *link,
                                uint32_t v)
{
    if (link->other != PGMB_NONE)
        return link->other < v ? HAS_EARLIER : HAS_LATER;
    const pgmb_cost_table *table = &network->tables[link->table];
    unsigned sides = 0;
    for (uint32_t axis = 0; axis < table->arity; axis++)
        sides |=
            (table->scope[axis] < v ? HAS_EARLIER : 0U) | (table->scope[axis] > v ? HAS_LATER : 0U);
    return sides;
}

static inline void least_of_pair(const pgmb_shifted *s, const pgmb_cost_link *link,
                                 size_t cardinality, double *restrict least)
{
    const double *unary = pgmb_unary_of(s, link->other);
    const double *shifts = s->shifts + link->other_shifts;
    const double *own_shifts = s->shifts + link->shifts;
    const double *row = link->other_rows;
    size_t n_rows = s->network->cardinalities[link->other];
    pgmb_fill(least, cardinality, INFINITY);
    for (size_t i = 0; i < n_rows; i++, row += cardinality) {
        double shift = shifts[i];
        if (unary[i] == INFINITY)
            continue;
#pragma omp simd
        for (size_t state = 0; state < cardinality; state++)
            least[state] = PGMB_MIN(least[state], row[state] - shift);
    }
#pragma omp simd
    for (size_t state = 0; state < cardinality; state++)
        least[state] -= own_shifts[state];
}

/* The same with the two minima in registers, and without a branch. */
static inline void least_of_binary(const pgmb_shifted *s, const pgmb_cost_link *link, double *least)
{
    const double *unary = pgmb_unary_of(s, link->other);
    const double *shifts = s->shifts + link->other_shifts;
    const double *row = link->other_rows;
    size_t n_rows = s->network->cardinalities[link->other];
    double first = INFINITY;
    double second = INFINITY;
    for (size_t i = 0; i < n_rows; i++, row += 2) {
        double shift = unary[i] == INFINITY ? -INFINITY : shifts[i];
        first = PGMB_MIN(first, row[0] - shift);
        second = PGMB_MIN(second, row[1] - shift);
    }
    least[0] = first - s->shifts[link->shifts];
    least[1] = second - s->shifts[link->shifts + 1];
}

static inline void least_of(const pgmb_shifted *s, const pgmb_cost_link *link, size_t cardinality,
                            double *least)
{
    if (link->other == PGMB_NONE)
        pgmb_least_costs(s, &s->network->tables[link->table], link->axis, 0, least);
    else if (cardinality == 2)
        least_of_binary(s, link, least);
    else
        least_of_pair(s, link, cardinality, least);
}

static void collect(pgmb_shifted *s, const pgmb_cost_link *link, uint32_t v, double *least)
{
    size_t cardinality = s->network->cardinalities[v];
    double *unary = pgmb_unary_of(s, v);
    double *shifts = s->shifts + link->shifts;
    least_of(s, link, cardinality, least);
#pragma omp simd
    for (size_t state = 0; state < cardinality; state++) {
        double cost = least[state];
        double total = unary[state] + cost;
        unary[state] = total;
        shifts[state] += total != INFINITY ? cost : 0;
    }
}

static inline void give(double *shifts, const double *gifts, size_t cardinality)
{
#pragma omp simd
    for (size_t state = 0; state < cardinality; state++)
        shifts[state] -= gifts[state];
}

/* Collects from the tables that the sweep has changed, and shares the result among those that it
 * has yet to finish. */
static void visit(pgmb_shifted *s, uint32_t v, unsigned behind, double limit, double *room)
{
    const pgmb_cost_network *network = s->network;
    unsigned ahead = behind ^ (HAS_EARLIER | HAS_LATER);
    uint32_t n_behind = 0;
    uint32_t n_ahead = 0;
    PGMB_EACH_LINK (link, network, v) {
        unsigned sides = sides_of(network, link, v);
        n_ahead += (sides & ahead) != 0;
        n_behind += (sides & behind) != 0;
        if (sides & behind)
            collect(s, link, v, room);
    }
    size_t cardinality = network->cardinalities[v];
    double *unary = pgmb_unary_of(s, v);
    double least = pgmb_least(unary, cardinality);
    s->constant += least;
    if (s->constant >= limit)
        return;

    double share = 1.0 / PGMB_MAX(PGMB_MAX(n_behind, n_ahead), 1);
    double *gifts = room;
    for (size_t state = 0; state < cardinality; state++) {
        double cost = unary[state] - least;
        bool is_left = s->constant + cost < limit;
        gifts[state] = is_left ? (double)(int64_t)(share * cost) : 0;
        unary[state] = is_left ? cost - n_ahead * gifts[state] : INFINITY;
    }
    PGMB_EACH_LINK (link, network, v) {
        if (sides_of(network, link, v) & ahead)
            give(s->shifts + link->shifts, gifts, cardinality);
    }
}

void pgmb_ascend(pgmb_job *job, pgmb_shifted *shifted, const pgmb_chains *chains, double limit)
{
    uint32_t n = shifted->network->n_variables;
    pgmb_sweep_chains(job, chains, shifted, false, limit);
    for (uint32_t v = 0; v < n && shifted->constant < limit; v++) {
        pgmb_poll_at(job, v);
        visit(shifted, v, HAS_EARLIER, limit, chains->room);
    }
    pgmb_sweep_chains(job, chains, shifted, true, limit);
    for (uint32_t v = n; v-- > 0 && shifted->constant < limit;) {
        pgmb_poll_at(job, v);
        visit(shifted, v, HAS_LATER, limit, chains->room);
    }
}

void pgmb_decode_costs(pgmb_job *job, const pgmb_shifted *shifted, uint32_t *assignment)
{
    const pgmb_cost_network *network = shifted->network;
    pgmb_arena_mark mark = pgmb_job_mark(job);
    pgmb_shifted chosen = *shifted;
    chosen.unary = PGMB_COPY(job, shifted->unary, pgmb_n_states(network));
    double *least = PGMB_SCRATCH(job, double, network->most_states);
    for (uint32_t v = 0; v < network->n_variables; v++) {
        pgmb_poll_at(job, v);
        size_t cardinality = network->cardinalities[v];
        double *unary = pgmb_unary_of(&chosen, v);
        PGMB_EACH_LINK (link, network, v) {
            if (!(sides_of(network, link, v) & HAS_EARLIER))
                continue;
            least_of(&chosen, link, cardinality, least);
            for (size_t state = 0; state < cardinality; state++)
                unary[state] += least[state];
        }
        assignment[v] = 0;
        for (uint32_t state = 1; state < cardinality; state++)
            assignment[v] = unary[state] < unary[assignment[v]] ? state : assignment[v];
        pgmb_fill(unary, cardinality, INFINITY)[assignment[v]] = 0;
    }
    pgmb_job_rewind(job, mark);
}
