/* Elimination orders that sweep across a model, breadth first. */
#include "base/array.h"
#include "infer/plan/order.h"

#include <math.h>

typedef struct sweep {
    const pgmb_model *model;
    uint32_t *order;
    bool *is_listed; /* per variable */
    bool *is_used;   /* per factor */
    uint32_t n_listed;
    double log2_front; /* of the variables that are listed and not yet eliminated */
} sweep;

static void list(sweep *s, uint32_t variable)
{
    if (s->is_listed[variable])
        return;
    s->is_listed[variable] = true;
    s->order[s->n_listed++] = variable;
    s->log2_front += log2(s->model->cardinalities[variable]);
}

static void list_neighbours(sweep *s, pgmb_incidence incidence, uint32_t variable)
{
    for (size_t i = incidence.offsets[variable]; i < incidence.offsets[variable + 1]; i++) {
        uint32_t f = incidence.factors[i];
        for (uint32_t j = 0; !s->is_used[f] && j < s->model->factors[f].arity; j++)
            list(s, s->model->factors[f].scope[j]);
        s->is_used[f] = true;
    }
}

double pgmb_order_sweep(pgmb_job *job, const pgmb_model *model, pgmb_incidence incidence,
                        uint32_t start, uint32_t *order, uint32_t n_done)
{
    pgmb_arena_mark mark = pgmb_job_mark(job);
    sweep s = {model, order, PGMB_ZEROED(job, bool, model->n_variables),
               PGMB_ZEROED(job, bool, model->n_factors), .n_listed = n_done};
    for (uint32_t i = 0; i < n_done; i++)
        s.is_listed[order[i]] = true;
    double log2_largest = 0;
    for (uint32_t next = n_done; next < model->n_variables; next++) {
        for (; s.n_listed == next; start = (start + 1) % model->n_variables)
            list(&s, start);
        list_neighbours(&s, incidence, order[next]);
        log2_largest = PGMB_MAX(log2_largest, s.log2_front);
        s.log2_front -= log2(model->cardinalities[order[next]]);
    }
    pgmb_job_rewind(job, mark);
    return log2_largest;
}
