/* The best few distinct assignments so far, the best first. It lives with the answers. */
#ifndef PGMB_INFER_CORE_RANKING_H
#define PGMB_INFER_CORE_RANKING_H

#include "infer/core/job.h"

typedef struct pgmb_ranking {
    size_t capacity;
    size_t count;
    size_t n_variables;
    double *values;
    uint32_t **rows;
} pgmb_ranking;

/* With room for as many as the request asks for. */
pgmb_ranking pgmb_ranking_of(pgmb_job *job, const pgmb_model *model);

/* What an assignment must beat to be ranked: -inf until it is full. */
double pgmb_ranking_threshold(const pgmb_ranking *ranking);

/* An assignment that is offered again must come with the same value. Ties keep their order. */
void pgmb_ranking_offer(pgmb_ranking *ranking, const uint32_t *assignment, double log_value);

/* Sets the answer's best assignments, and makes the first its MAP. */
void pgmb_ranking_answer(pgmb_job *job, const pgmb_ranking *ranking, pgmb_answer *answer);

#endif
