/* Peeling a factor graph from its leaves inward. A variable can be eliminated at no cost once only
 * one of its factors has other variables left. That takes all of a tree, in linear time. */
#ifndef PGMB_INFER_PLAN_PEEL_H
#define PGMB_INFER_PLAN_PEEL_H

#include "infer/core/job.h"

/* A factor of which only one variable, its head, is left. */
typedef struct pgmb_link {
    uint32_t factor;
    uint32_t head;
} pgmb_link;

typedef struct pgmb_peeling {
    uint32_t *order;
    uint32_t n_peeled;
    pgmb_link *links; /* the factors of several variables, in the order in which they got a head */
    uint32_t n_links;
} pgmb_peeling;

/* Starts `order`, which has room for every variable, with the peeled ones. The links are scratch
 * memory of the job. */
pgmb_peeling pgmb_peel(pgmb_job *job, const pgmb_model *model, uint32_t *order);

#endif
