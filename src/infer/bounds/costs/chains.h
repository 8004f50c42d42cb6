/* Shifting costs along chains of tables of three variables or more.
 *
 * Such tables often come in chains, as those of a long clause or a noisy OR do. A sweep takes them
 * one after another: each draws in its variables' unary costs, gives some back to the variables
 * that leave the chain, and passes the rest on to the next table. So every table in its turn holds
 * the least costs of the whole chain. */
#ifndef PGMB_INFER_BOUNDS_COSTS_CHAINS_H
#define PGMB_INFER_BOUNDS_COSTS_CHAINS_H

#include "infer/bounds/costs/shifted.h"

typedef struct pgmb_chain_step {
    uint32_t table;
    uint32_t exits[2]; /* the axis that leads on, going forwards and backwards; or PGMB_NONE */
} pgmb_chain_step;

typedef struct pgmb_chains {
    pgmb_chain_step *steps;
    uint32_t n_steps;
    double ticks; /* of a sweep each way */
    double *room;
} pgmb_chains;

pgmb_chains pgmb_chains_of(pgmb_job *job, const pgmb_cost_network *network);

/* States whose bound reaches the limit are removed. It stops early if the constant does. */
void pgmb_sweep_chains(pgmb_job *job, const pgmb_chains *chains, pgmb_shifted *shifted,
                       bool is_backwards, double limit);

#endif
