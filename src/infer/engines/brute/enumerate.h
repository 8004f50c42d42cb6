/* Visiting every assignment of a model. */
#ifndef PGMB_INFER_ENGINES_BRUTE_ENUMERATE_H
#define PGMB_INFER_ENGINES_BRUTE_ENUMERATE_H

#include "base/sum.h"
#include "infer/core/job.h"

/* A product of table entries. The log carries twice a double's digits, so that small terms survive
 * beside huge ones, and zeros are counted apart from it, so that they can be divided out again. */
typedef struct pgmb_log_product {
    pgmb_sum log; /* of the entries that are not zero */
    uint32_t n_zeros;
} pgmb_log_product;

typedef struct pgmb_enumeration {
    const pgmb_model *model;
    const size_t *entry_offsets; /* per factor, into `logs` */
    const double *logs;
    double work; /* so far, counted against the limit */

    uint32_t *states; /* per variable: the assignment being visited */
    size_t *entries;  /* per factor: the entry of `logs` that it selects */
} pgmb_enumeration;

typedef void pgmb_visitor(const pgmb_enumeration *at, pgmb_log_product product, void *context);

pgmb_enumeration pgmb_prepare_enumeration(pgmb_job *job, const pgmb_model *model);

/* Visits the assignments that agree with `fixed` (a state or PGMB_NONE per variable) and select at
 * most `most_zeros` zeros, last variable fastest. Fails the job if they are too many. */
void pgmb_enumerate(pgmb_job *job, pgmb_enumeration *all, const uint32_t *fixed,
                    uint32_t most_zeros, pgmb_visitor *visit, void *context);

/* log(a / b) */
static inline double pgmb_log_ratio(pgmb_sum a, pgmb_sum b)
{
    return (a.rounded - b.rounded) + (a.lost - b.lost);
}

#endif
