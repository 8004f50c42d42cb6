/* Barren variables: those that no sum depends on.
 *
 * A variable is barren if it is neither observed nor asked about, lies in one factor only, and that
 * factor has the same sum over it whatever the other variables are. The factor then goes, which may
 * make its other variables barren. In a Bayesian network, what is left is the ancestors of the
 * evidence and the query. Maxima have no such rule. */
#ifndef PGMB_INFER_REDUCE_BARREN_H
#define PGMB_INFER_REDUCE_BARREN_H

#include "base/random.h"
#include "infer/core/job.h"

/* All of it is scratch memory of the job, or borrowed from the source. */
typedef struct pgmb_barren {
    const pgmb_model *source;
    /* The same variables and the same Z. A barren variable has one state, and is in no factor. */
    pgmb_model rest;
    uint32_t *variables; /* the barren ones, children before their parents */
    uint32_t count;
    uint32_t *table_of; /* per variable: the factor that went with it, or PGMB_NONE */
} pgmb_barren;

/* Keeps the variables that any of the cases observes, and those listed. */
pgmb_barren pgmb_find_barren(pgmb_job *job, const pgmb_model *model, const pgmb_evidence *cases,
                             size_t n_cases, pgmb_indices kept);

/* What is left of a model for one case and a query. */
static inline pgmb_model pgmb_without_barren(pgmb_job *job, const pgmb_model *model,
                                             pgmb_evidence evidence, pgmb_indices query)
{
    return pgmb_find_barren(job, model, &evidence, 1, query).rest;
}

/* What the marginals of the request's query depend on, in any of the cases. */
static inline pgmb_model pgmb_model_for_query(pgmb_job *job, const pgmb_model *model,
                                              const pgmb_evidence *cases, size_t n_cases)
{
    pgmb_indices query = job->request->query;
    return query.count ? pgmb_find_barren(job, model, cases, n_cases, query).rest : *model;
}

/* What all of the request's tasks depend on, if they are among pr, mar, map and maxmar. */
pgmb_model pgmb_model_for_tasks(pgmb_job *job, const pgmb_model *model, const pgmb_evidence *cases,
                                size_t n_cases);

/* Completes samples of the rest, a row of states each, by drawing the barren variables. */
void pgmb_draw_barren(pgmb_job *job, const pgmb_barren *barren, pgmb_random *random,
                      uint32_t *samples, size_t count);

/* Whether the factors are conditional tables, one for each variable, with no directed cycle. */
bool pgmb_is_bayesian(pgmb_job *job, const pgmb_model *model);

#endif
