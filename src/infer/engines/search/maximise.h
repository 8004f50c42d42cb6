/* The most probable assignments, by a proof and a local search that take turns. */
#ifndef PGMB_INFER_ENGINES_SEARCH_MAXIMISE_H
#define PGMB_INFER_ENGINES_SEARCH_MAXIMISE_H

#include "infer/core/allowance.h"
#include "infer/core/best.h"
#include "infer/reduce/simplify.h"

/* Takes an assignment and its log value, perhaps not for the first time. Returns the value that
 * others must now beat to be of interest. */
typedef double pgmb_listener(void *context, const uint32_t *assignment, double log_value);

typedef struct pgmb_search {
    const pgmb_reduction *reduction; /* assignments and values are those of its source */
    pgmb_allowance *allowance;
    /* Gives up early if the proof gets nowhere, where otherwise local search would go on. */
    bool needs_proof;
    /* Without a proof, contracts what is left within the request's limits, or fails the job. */
    bool ends_by_contracting;

    /* Gets the bounds, and without a listener the assignments too. */
    pgmb_best *best;

    /* If it is not NULL, it is given every assignment above the threshold, and sets that anew. */
    pgmb_listener *listen;
    void *context;
    double threshold;
} pgmb_search;

/* Returns whether no assignment of interest was missed. That can also be in doubt because huge logs
 * cancel. Fails the job as impossible if it shows that every assignment has a zero. */
bool pgmb_maximise(pgmb_job *job, pgmb_search search);

#endif
