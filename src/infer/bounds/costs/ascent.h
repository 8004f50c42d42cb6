/* Raising a network's lower bound by sweeps of cost shifting: Kolmogorov's sequential
 * tree-reweighted message passing, for tables of any arity, by turns with sweeps along chains. */
#ifndef PGMB_INFER_BOUNDS_COSTS_ASCENT_H
#define PGMB_INFER_BOUNDS_COSTS_ASCENT_H

#include "infer/bounds/costs/chains.h"

/* A sweep forwards and one backwards, which take about the network's `sweep_ticks` together. States
 * whose bound reaches the limit are removed. It stops early if the constant does.  */
void pgmb_ascend(pgmb_job *job, pgmb_shifted *shifted, const pgmb_chains *chains, double limit);

/* After a sweep, chooses each variable's best state in turn, given those chosen before it. */
void pgmb_decode_costs(pgmb_job *job, const pgmb_shifted *shifted, uint32_t *assignment);

#endif
