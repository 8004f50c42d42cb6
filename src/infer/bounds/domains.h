/* The states that each variable of a graph can still take, kept consistent with the zeros of its
 * tables (generalised arc consistency). Removals can be undone, latest first. */
#ifndef PGMB_INFER_BOUNDS_DOMAINS_H
#define PGMB_INFER_BOUNDS_DOMAINS_H

#include "infer/bounds/message.h"

typedef struct pgmb_domains {
    pgmb_messenger messenger;
    double *mask;    /* per state: 0, or -inf once removed */
    uint32_t *sizes; /* per variable */
    pgmb_observation *removed;
    size_t n_removed;
    double work; /* entries read so far */

    uint32_t *pending; /* a stack of the factors to revise */
    size_t n_pending;
    bool *is_pending;
} pgmb_domains;

/* With every state. */
pgmb_domains pgmb_domains_of(pgmb_job *job, const pgmb_log_graph *graph);

static inline bool pgmb_domains_have(const pgmb_domains *domains, uint32_t variable, uint32_t state)
{
    return domains->mask[domains->messenger.graph->state_offsets[variable] + state] == 0;
}

/* The variable must keep another state. */
void pgmb_domains_remove(pgmb_domains *domains, uint32_t variable, uint32_t state);
/* Removes all the variable's other states. */
void pgmb_domains_fix(pgmb_domains *domains, uint32_t variable, uint32_t state);

/* Removes what follows from the removals so far. False if a variable would have no state left. */
bool pgmb_domains_propagate(pgmb_job *job, pgmb_domains *domains);

/* Goes back to when there were this many removals. */
void pgmb_domains_undo(pgmb_domains *domains, size_t n_removed);

#endif
