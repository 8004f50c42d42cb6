#include "batch/lineup.h"

#include <stdbool.h>

pgmb_lineup pgmb_lineup_of(const size_t *sizes, size_t first, size_t count, size_t n_threads)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += (double)sizes[i];
    pgmb_lineup lineup = {0};
    double after = 0;
    for (size_t i = count; i-- > 0 && lineup.n_stragglers < PGMB_MOST_STRAGGLERS;) {
        double size = (double)sizes[i];
        bool stands_out = size > 2 * total / (double)count;
        if (stands_out && size * (double)(n_threads - 1) > after)
            lineup.stragglers[lineup.n_stragglers++] = first + i;
        after += size;
    }
    return lineup;
}

size_t pgmb_lineup_position(const pgmb_lineup *lineup, size_t turn)
{
    if (turn < lineup->n_stragglers)
        return lineup->stragglers[lineup->n_stragglers - 1 - turn];
    size_t position = turn - lineup->n_stragglers;
    for (size_t i = lineup->n_stragglers; i-- > 0;)
        position += lineup->stragglers[i] <= position;
    return position;
}
