/* Sharing the effort of a search among the proof, local search and contraction.
 *
 * The proof pauses now and then. At each pause contraction may be tried, local search gets the
 * share that it has earned, and a proof that is getting nowhere may be given up. */
#ifndef PGMB_INFER_ENGINES_SEARCH_PACING_H
#define PGMB_INFER_ENGINES_SEARCH_PACING_H

#include "infer/engines/search/improve.h"

typedef struct pgmb_pacing {
    bool needs_proof;  /* a hopeless proof ends the search, instead of yielding to local search */
    bool may_contract; /* one best assignment is all that is wanted */
    pgmb_improver *improver;

    /* In ticks. */
    double improving;   /* spent in local search */
    double proving;     /* spent on the proof, up to the last turn */
    double resumed_at;  /* spent in all, after the last turn */
    double credit;      /* that local search is owed */
    double improved_at; /* `improving`, when it last found something */
    double judged_at;   /* `proving`, when the gap was last noted */
    double contract_at; /* `proving`, at the next try; 0 until that is guessed */

    double judged_gap;
    bool is_stalled;
    bool is_contracted; /* contraction has finished the goal's search */
} pgmb_pacing;

pgmb_pacing pgmb_pacing_new(const pgmb_allowance *allowance, bool needs_proof, bool may_contract);

/* Sets the first pause of a goal whose top network has variables. The accounts carry on from any
 * earlier goal. */
void pgmb_pacing_start(pgmb_pacing *p, pgmb_search_goal *goal);

/* Does the work of a pause, and sets the next one. */
void pgmb_pacing_pause(pgmb_pacing *p, pgmb_search_goal *goal);

#endif
