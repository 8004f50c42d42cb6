#include "infer/bounds/costs/shifted.h"

pgmb_shifted pgmb_shifted_of(pgmb_job *job, const pgmb_cost_network *network)
{
    return (pgmb_shifted){network, network->constant,
                          PGMB_COPY(job, network->unary, pgmb_n_states(network)),
                          PGMB_ZEROED(job, double, network->n_shifts),
                          PGMB_SCRATCH(job, double, network->largest_table + 2)};
}

/* Widens a table of sums by one more axis, which becomes its fastest. Returns its new size. */
static inline size_t add_axis(double *sums, size_t count, const double *unary, const double *shifts,
                              size_t cardinality, bool with_unary)
{
    for (size_t i = count; i-- > 0;) {
        double sum = sums[i];
        for (size_t state = 0; state < cardinality; state++) {
            bool counts = with_unary || unary[state] == INFINITY;
            sums[i * cardinality + state] = sum + (counts ? unary[state] : 0) - shifts[state];
        }
    }
    return count * cardinality;
}

/* The table is a block of `n_before` x `cardinality` x `n_after` entries. */
static inline void minimise(const double *costs, const double *before, size_t n_before,
                            const double *after, size_t n_after, size_t cardinality, double *least)
{
    pgmb_fill(least, cardinality, INFINITY);
    for (size_t i = 0; i < n_before; i++, costs += cardinality * n_after) {
        double first = before[i];
        if (first == INFINITY)
            continue;
        if (n_after == 1) {
            first += after[0];
#pragma omp simd
            for (size_t state = 0; state < cardinality; state++)
                least[state] = PGMB_MIN(least[state], first + costs[state]);
            continue;
        }
        for (size_t state = 0; state < cardinality; state++) {
            double cost = first + pgmb_least_sum(costs + state * n_after, after, n_after);
            least[state] = PGMB_MIN(least[state], cost);
        }
    }
}

void pgmb_least_costs(const pgmb_shifted *shifted, const pgmb_cost_table *table, uint32_t axis,
                      uint64_t with_unary, double *least)
{
    const uint32_t *cardinalities = shifted->network->cardinalities;
    const double *shifts = shifted->shifts + table->first_shift;
    const double *own_shifts = shifts;
    double *sums = shifted->room;
    size_t count = 1;
    size_t n_before = 1;
    sums[0] = 0;
    for (uint32_t i = 0; i < table->arity; i++) {
        uint32_t variable = table->scope[i];
        const double *unary = pgmb_unary_of(shifted, variable);
        if (i == axis) {
            own_shifts = shifts;
            n_before = count;
            sums += count;
            sums[0] = 0;
            count = 1;
        } else if (cardinalities[variable] == 2) {
            count = add_axis(sums, count, unary, shifts, 2, with_unary >> i & 1);
        } else {
            count =
                add_axis(sums, count, unary, shifts, cardinalities[variable], with_unary >> i & 1);
        }
        shifts += cardinalities[variable];
    }
    size_t cardinality = cardinalities[table->scope[axis]];
    if (cardinality == 2)
        minimise(table->costs, shifted->room, n_before, sums, count, 2, least);
    else
        minimise(table->costs, shifted->room, n_before, sums, count, cardinality, least);
    for (size_t state = 0; state < cardinality; state++)
        least[state] -= own_shifts[state];
}
