/* Replacing a structured factor by a chain of small tables, linked by auxiliary variables. Summing
 * those out gives the factor back. In the chain of a sparse factor they are moreover functions of
 * its own variables, so maximising over them gives it back too. */
#ifndef PGMB_INFER_REDUCE_DECOMPOSITION_H
#define PGMB_INFER_REDUCE_DECOMPOSITION_H

#include "model/structure.h"

/* A chain has at most as many factors, and as many auxiliary variables, as its factor has
 * variables. This bounds the entries of its tables. The factor has at least two variables. */
double pgmb_chain_entries(const pgmb_model *source, uint32_t factor);

/* Appends the chain to `lowered`, whose arrays have room. The rows of a noisy-max must sum to 1.
 * False if memory runs out. */
bool pgmb_decompose(const pgmb_model *source, uint32_t factor, pgmb_model *lowered,
                    pgmb_arena *arena);

/* Gives the auxiliary variables of sparse factors the states that the others determine, unless one
 * of those factors is zero there. It takes no memory, and time linear in the chains. */
void pgmb_settle_chains(const pgmb_model *lowered, uint32_t *assignment);

#endif
