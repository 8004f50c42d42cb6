/* What particles draw, and from which tables of the mini-buckets.
 *
 * Only the core is drawn: the variables whose buckets were split, and those that they depend on.
 * The others were summed out exactly, into messages that the core sees as its own tables. */
#ifndef PGMB_INFER_ENGINES_ESTIMATE_PROPOSAL_H
#define PGMB_INFER_ENGINES_ESTIMATE_PROPOSAL_H

#include "infer/bounds/buckets.h"
#include "infer/engines/estimate/particles.h"

typedef struct pgmb_core_step {
    uint32_t variable;
    pgmb_draw draw;  /* given the earlier steps, with messages standing in for the later ones */
    pgmb_draw gibbs; /* given all the other steps */
    const pgmb_lookup *messages; /* that stood in for this step, if its bucket is split */
    size_t n_messages;
    uint32_t last_reader; /* the last step to look at its column */
} pgmb_core_step;

/* A message that the rest sends to the core. */
typedef struct pgmb_border {
    pgmb_lookup lookup;
    const pgmb_minibucket *sender;
} pgmb_border;

typedef struct pgmb_proposal {
    const pgmb_buckets *buckets;
    bool *is_core;         /* per variable */
    uint32_t *columns;     /* per variable of the core: its step */
    pgmb_core_step *steps; /* step i fills column i */
    uint32_t n_steps;
    pgmb_border *borders;
    size_t n_borders;
    pgmb_lookup *tables; /* whose product is the true distribution of the core */
    size_t n_tables;
    uint32_t most_states; /* of a variable of the core */
    double log_states;    /* of all the assignments of the core */
    size_t n_tallies;     /* the states of the core, and the entries of the borders */
    double work_outside;  /* entries of the buckets outside the core */

    /* What each particle costs. */
    double drawing_ticks;
    double gibbs_ticks;
    double tallying_ticks;
    double valuing_ticks;
} pgmb_proposal;

/* It is scratch memory. The mini-buckets need not be laid out yet, and their messages may change.
 */
pgmb_proposal pgmb_proposal_of(pgmb_job *job, const pgmb_buckets *buckets);

#endif
