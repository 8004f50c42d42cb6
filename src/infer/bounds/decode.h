/* Turning an engine's preferences into a good assignment of a graph. */
#ifndef PGMB_INFER_BOUNDS_DECODE_H
#define PGMB_INFER_BOUNDS_DECODE_H

#include "infer/bounds/graph.h"

/* Writes a score for each state of a variable; higher is better. `assignment` has the choices so
 * far, and PGMB_NONE for every other variable. */
typedef void pgmb_scorer(const void *context, const uint32_t *assignment, uint32_t variable,
                         double *scores);

/* For scorers: adds a table's entry for each state of a variable, the others being as assigned. */
void pgmb_add_slice(const pgmb_log_graph *graph, pgmb_indices scope, const double *logs,
                    const uint32_t *assignment, uint32_t variable, double *scores);

typedef struct pgmb_guide {
    pgmb_scorer *score;
    const void *context;
    const uint32_t *order; /* in which to choose */
} pgmb_guide;

/* The best assignment so far. Values leave out the graph's constant. */
typedef struct pgmb_incumbent {
    uint32_t *assignment;
    double log_value; /* -inf until one without a zero is found */
} pgmb_incumbent;

pgmb_incumbent pgmb_incumbent_of(pgmb_job *job, const pgmb_log_graph *graph);

/* Copies the assignment if it is no worse. */
void pgmb_incumbent_offer(pgmb_incumbent *best, const pgmb_log_graph *graph,
                          const uint32_t *assignment);

/* Chooses states greedily, and then changes single variables while that helps. Keeps the result if
 * it beats the incumbent. It may have a zero. */
void pgmb_decode(pgmb_job *job, const pgmb_log_graph *graph, pgmb_guide guide,
                 pgmb_incumbent *best);

/* The same, guided by max-sum messages to the variables and the beliefs that go with them. */
void pgmb_decode_messages(pgmb_job *job, const pgmb_log_graph *graph, const double *beliefs,
                          const double *messages, pgmb_incumbent *best);

#endif
