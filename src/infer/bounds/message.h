/* The messages that a factor sends: for each state of one of its variables, the sum or maximum over
 * the others of its table times the messages that they send it. */
#ifndef PGMB_INFER_BOUNDS_MESSAGE_H
#define PGMB_INFER_BOUNDS_MESSAGE_H

#include "infer/bounds/graph.h"

/* Room for any one factor of a graph. `in` and `out` have a row per axis, one after another. */
typedef struct pgmb_messenger {
    const pgmb_log_graph *graph;
    double *in;
    double *out;
    double *room;
} pgmb_messenger;

pgmb_messenger pgmb_messenger_of(pgmb_job *job, const pgmb_log_graph *graph);

/* Each reads `in` and writes every row of `out`, in time linear in the table whatever its arity.
 * The first takes values, and the factor's table as values; the others take logs. */
void pgmb_send_sums(const pgmb_messenger *messenger, uint32_t factor, const double *table);
void pgmb_send_log_sums(const pgmb_messenger *messenger, uint32_t factor, const double *table);
void pgmb_send_maxima(const pgmb_messenger *messenger, uint32_t factor);

/* Writes one axis's row alone, and returns it. That axis's row of `in` is not read. */
double *pgmb_send_maximum(const pgmb_messenger *messenger, uint32_t factor, uint32_t axis);

/* Sets `in` to the logs that a factor's variables send it: each one's belief (a value per state)
 * less what the factor told it (a value per edge and state; NULL for nothing). */
static inline void pgmb_receive(const pgmb_messenger *messenger, uint32_t factor,
                                const double *beliefs, const double *messages)
{
    const pgmb_log_graph *graph = messenger->graph;
    pgmb_indices scope = pgmb_scope_of(&graph->model.factors[factor]);
    double *in = messenger->in;
    const double *told = messages ? messages + pgmb_message_offset(graph, factor, 0) : NULL;
    for (size_t axis = 0; axis < scope.count; axis++) {
        const size_t *states = graph->state_offsets + scope.values[axis];
        for (size_t i = states[0]; i < states[1]; i++)
            *in++ = told ? beliefs[i] - *told++ : beliefs[i];
    }
}

#endif
