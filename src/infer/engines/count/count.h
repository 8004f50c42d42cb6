/* Exact sums by search, for models with zeros. */
#ifndef PGMB_INFER_ENGINES_COUNT_COUNT_H
#define PGMB_INFER_ENGINES_COUNT_COUNT_H

#include "infer/core/allowance.h"

/* Search gains nothing over contraction on a model without zeros. */
bool pgmb_has_zeros(const pgmb_model *model);

/* Whether nearly every joint table only forbids. Search mostly wins on such a model. */
bool pgmb_is_mostly_constraints(const pgmb_model *model);

typedef struct pgmb_count {
    double log_z;      /* if the search did not finish, a proven lower bound, which may be -inf */
    double *marginals; /* set by the caller: room for a probability per state, or NULL */

    /* For tests, which set them to force the rarer paths on small models. Zero is the default. */
    size_t cache_bytes;
    double eagerness; /* to contract; a component's search counts this many times */

    /* What it took. */
    bool lacked_memory;
    uint64_t n_decisions;
    uint64_t n_contracted;
    uint64_t n_emptied; /* times that the cache was full */
} pgmb_count;

/* Finds log Z(e), and the marginals if there is room for them. False if the allowance or the memory
 * runs out, or if the search is plainly not going to finish within it. Fails the job as impossible
 * if Z(e) is zero. The job must hold no block. */
bool pgmb_count_by_search(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                          pgmb_allowance *allowance, pgmb_count *count);

/* As pgmb_exact_marginals, or with NULL `marginals` pgmb_exact_log_z. But where contraction is
 * costly, search first gets a share of that time; and where it is refused, the allowance for a
 * proof. */
double pgmb_contract_or_count(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                              double *marginals);

/* Writes a state per variable that agrees with the evidence and has a weight above zero. False if
 * the allowance runs out. Fails the job as impossible if there is no such assignment. */
bool pgmb_find_possible(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                        pgmb_allowance *allowance, uint32_t *assignment);

#endif
