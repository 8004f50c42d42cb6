#include "infer/plan/peel.h"

/* What a variable or a factor is still joined to. The xor of a single neighbour is that one. */
typedef struct neighbours {
    uint32_t count;
    uint32_t xored;
} neighbours;

static void remove_neighbour(neighbours *n, uint32_t gone)
{
    n->count--;
    n->xored ^= gone;
}

/* Returns the variable that this makes ready, or PGMB_NONE. */
static uint32_t peel_variable(pgmb_peeling *p, neighbours *of_variable, neighbours *of_factor,
                              uint32_t v)
{
    p->order[p->n_peeled++] = v;
    if (of_variable[v].count == 0)
        return PGMB_NONE;
    uint32_t f = of_variable[v].xored;
    remove_neighbour(&of_factor[f], v);
    if (of_factor[f].count > 1)
        return PGMB_NONE;
    uint32_t head = of_factor[f].xored;
    p->links[p->n_links++] = (pgmb_link){f, head};
    remove_neighbour(&of_variable[head], f);
    return of_variable[head].count == 1 ? head : PGMB_NONE;
}

pgmb_peeling pgmb_peel(pgmb_job *job, const pgmb_model *model, uint32_t *order)
{
    pgmb_peeling p = {order, 0, PGMB_SCRATCH(job, pgmb_link, model->n_variables), 0};
    pgmb_arena_mark mark = pgmb_job_mark(job);
    neighbours *of_variable = PGMB_ZEROED(job, neighbours, model->n_variables);
    neighbours *of_factor = PGMB_SCRATCH(job, neighbours, model->n_factors);
    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *factor = &model->factors[f];
        of_factor[f] = (neighbours){factor->arity, 0};
        for (uint32_t i = 0; factor->arity > 1 && i < factor->arity; i++) {
            of_factor[f].xored ^= factor->scope[i];
            of_variable[factor->scope[i]].count++;
            of_variable[factor->scope[i]].xored ^= f;
        }
    }
    /* Files tend to list parents first, so going backward keeps to the order of the tables in
     * memory. A variable that becomes ready is taken at once only if the scan has passed it. */
    for (uint32_t scanned = model->n_variables; scanned-- > 0;) {
        uint32_t v = of_variable[scanned].count <= 1 ? scanned : PGMB_NONE;
        while (v != PGMB_NONE && v >= scanned)
            v = peel_variable(&p, of_variable, of_factor, v);
    }
    pgmb_job_rewind(job, mark);
    return p;
}
