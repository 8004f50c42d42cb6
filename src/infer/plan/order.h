/* Elimination orders, from which contraction trees start. */
#ifndef PGMB_INFER_PLAN_ORDER_H
#define PGMB_INFER_PLAN_ORDER_H

#include "base/random.h"
#include "infer/plan/tree.h"

typedef enum pgmb_heuristic {
    PGMB_MIN_FILL, /* the variable whose neighbours lack the fewest edges */
    PGMB_MIN_SIZE, /* the one whose elimination makes the smallest table */
    PGMB_HEURISTICS
} pgmb_heuristic;

/* Annealing cannot bring a clique of more than 2^this entries within reach. Soon after a greedy
 * order meets one, it lists the remaining variables by their scores as they stand. */
#define PGMB_HOPELESS_BITS 90

typedef struct pgmb_greedy_result {
    double log2_largest; /* of the cliques' entries */
    double operations;   /* that the heuristic took */
    double entries;      /* of all cliques */
} pgmb_greedy_result;

/* Completes an order of which `n_done` variables are given, breaking ties at random. */
pgmb_greedy_result pgmb_order_greedy(pgmb_job *job, const pgmb_model *model,
                                     pgmb_heuristic heuristic, pgmb_random *random, uint32_t *order,
                                     uint32_t n_done);

/* The same for a neighbourhood of so many variables, as if the others were not there. A whole model
 * is no narrower than its parts. */
pgmb_greedy_result pgmb_order_nearby(pgmb_job *job, const pgmb_model *model,
                                     pgmb_incidence incidence, uint32_t centre, uint32_t count);

/* Completes an order breadth first from `start`, which is not among the given variables. On a
 * lattice, such a sweep is far better than a greedy order. Returns log2 of the most entries that
 * its front has, which bounds its tables. */
double pgmb_order_sweep(pgmb_job *job, const pgmb_model *model, pgmb_incidence incidence,
                        uint32_t start, uint32_t *order, uint32_t n_done);

/* Writes one order by minimum fill, which stops as soon as it is hopeless. Without loops, the
 * largest clique is -inf. */
pgmb_greedy_result pgmb_glance_at_order(pgmb_job *job, const pgmb_model *model, uint32_t *order);

/* A guess at what a plan will cost, from the largest clique of a greedy order. */
double pgmb_annealed_cost(double log2_largest);

/* In the time of a multiply-add. */
typedef struct pgmb_cost_guess {
    double setting_up;  /* simplifying and planning */
    double contracting; /* 0 without loops */
} pgmb_cost_guess;

/* From one greedy order, in a small share of the time that a plan takes to find. */
pgmb_cost_guess pgmb_guess_cost(pgmb_job *job, const pgmb_model *model);

/* Writes an elimination order by minimum fill, with no search. Returns log2 of the entries of its
 * largest clique, or -inf if the model has no loop. */
double pgmb_quick_order(pgmb_job *job, const pgmb_model *model, uint32_t *order);

#endif
