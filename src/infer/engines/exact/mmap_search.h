/* Marginal MAP where some hidden variables cannot be summed out first.
 *
 * Taking their maximum instead gives a good assignment. It also gives a bound, as a sum is at most
 * its largest term times the number of terms. So a better assignment of the query is part of a
 * whole one that comes within that factor of the best so far, and branch and bound lists those. */
#ifndef PGMB_INFER_ENGINES_EXACT_MMAP_SEARCH_H
#define PGMB_INFER_ENGINES_EXACT_MMAP_SEARCH_H

#include "infer/core/best.h"
#include "infer/engines/exact/summation.h"

typedef struct pgmb_mmap_search {
    pgmb_job *job;
    pgmb_mixed_model mixed; /* what is left after the cheap sums */
    double log_terms;       /* of the hidden variables' joint states */
    pgmb_best *best;        /* with a state per variable; the hidden ones mean nothing */
    pgmb_best *relaxed;     /* likewise, with the hidden variables maximised */
} pgmb_mmap_search;

/* The two records outlast the rest. */
pgmb_mmap_search pgmb_mmap_search_of(pgmb_job *job, uint32_t n_variables);

/* Does the sums that are cheap. */
void pgmb_mmap_start(pgmb_mmap_search *search, const pgmb_mixed_model *mixed,
                     pgmb_allowance *allowance);

/* Passes on the bounds that the relaxed record gives. */
void pgmb_mmap_follow_relaxed(pgmb_mmap_search *search);

/* The evidence, and the query variables as assigned, but for those that are free (or NULL). */
pgmb_evidence pgmb_mmap_holding(const pgmb_mmap_search *search, const uint32_t *assignment,
                                const bool *is_free);

/* Sums over the hidden variables, and offers the result. False if that is past the allowance. */
bool pgmb_mmap_score(pgmb_mmap_search *search, const uint32_t *assignment,
                     pgmb_allowance *allowance);

/* Scores every assignment that may be better than the best. Returns whether it got to the end. */
bool pgmb_mmap_prove(pgmb_mmap_search *search, pgmb_allowance *allowance);

/* Sets the answer's assignment from a state per variable. */
void pgmb_answer_mmap(pgmb_job *job, const pgmb_model *model, const uint32_t *assignment,
                      pgmb_answer *answer);

#endif
