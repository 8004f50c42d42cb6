/* An upper bound on the MAP value, by shifting costs between factors and variables (Kolmogorov's
 * sequential tree-reweighted message passing, for factors of any arity).
 *
 * A shift moves a log per state out of a factor and into a variable, which changes no assignment's
 * value. Every shifted factor is kept at or below 0, so the sum of the variables' largest totals
 * bounds the best value; and with one variable's total taken at another state, it bounds the
 * assignments that have that state. Values leave out the graph's constant. */
#ifndef PGMB_INFER_BOUNDS_SHIFT_H
#define PGMB_INFER_BOUNDS_SHIFT_H

#include "base/sum.h"
#include "infer/bounds/decode.h"

typedef struct pgmb_shifting {
    pgmb_messenger messenger;
    double *shifts;       /* per edge and state */
    double *totals;       /* per state: its unary entry and its shifts */
    double *state_bounds; /* per state: the least so far */
    double *peaks;        /* per variable: its largest total */
    pgmb_sum bound;
    double rounding; /* adding this makes any of the bounds certain */
    uint32_t n_sweeps;
    uint8_t *neighbours; /* per edge: whether its factor has earlier variables, and later ones */
} pgmb_shifting;

pgmb_shifting pgmb_shifting_of(pgmb_job *job, const pgmb_log_graph *graph);

/* A sweep forwards and one backwards. Returns by how much the bound fell. */
double pgmb_shift(pgmb_job *job, pgmb_shifting *shifting);

/* Per state, whether no assignment worth `log_value` or more can have it. */
bool *pgmb_states_below(pgmb_job *job, const pgmb_shifting *shifting, double log_value);

/* The graph's model with its costs shifted, and without those states. Its constant leaves out the
 * first graph's, and its rounding includes that of the shifts. */
pgmb_log_graph pgmb_shifted_graph(pgmb_job *job, const pgmb_shifting *shifting, double log_value);

#endif
