#include "batch/start_order.h"

#include <stdbool.h>

pgmb_start_order pgmb_start_order_of(const size_t *sizes, size_t first, size_t count,
                                     size_t n_threads)
{
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += (double)sizes[i];
    pgmb_start_order start_order = {0};
    double after = 0;
    for (size_t i = count; i-- > 0 && start_order.n_stragglers < PGMB_MOST_STRAGGLERS;) {
        double size = (double)sizes[i];
        bool stands_out = size > 2 * total / (double)count;
        if (stands_out && size * (double)(n_threads - 1) > after)
            start_order.stragglers[start_order.n_stragglers++] = first + i;
        after += size;
    }
    return start_order;
}

size_t pgmb_start_order_position(const pgmb_start_order *start_order, size_t turn)
{
    if (turn < start_order->n_stragglers)
        return start_order->stragglers[start_order->n_stragglers - 1 - turn];
    size_t position = turn - start_order->n_stragglers;
    for (size_t i = start_order->n_stragglers; i-- > 0;)
        position += start_order->stragglers[i] <= position;
    return position;
}
