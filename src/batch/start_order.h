/* The order in which a team starts its models: as they are listed, but for stragglers.
 *
 * A straggler is so large, and comes so late, that the other threads would run out of work long
 * before it ends. It is started first. Only its size can tell before it is read; a small file that
 * is hard to solve needs no head start, since idle threads join in its steps. */
#ifndef PGMB_BATCH_START_ORDER_H
#define PGMB_BATCH_START_ORDER_H

#include <stddef.h>

enum {
    PGMB_WEIGHED_MODELS = 256, /* at the end of a batch; weighing one takes a system call */
    PGMB_MOST_STRAGGLERS = 32
};

/* A zeroed one is the order of the list. */
typedef struct pgmb_start_order {
    size_t stragglers[PGMB_MOST_STRAGGLERS]; /* their positions, from the last back */
    size_t n_stragglers;
} pgmb_start_order;

/* Given the sizes of the models from position `first` to the end. */
pgmb_start_order pgmb_start_order_of(const size_t *sizes, size_t first, size_t count,
                                     size_t n_threads);
/* The position of the model to start at a turn, counted from 0. */
size_t pgmb_start_order_position(const pgmb_start_order *start_order, size_t turn);

#endif
