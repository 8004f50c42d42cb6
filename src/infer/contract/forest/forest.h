/* Models without loops, by passing messages straight over the model's tables: no simplifying, plan
 * or program, which would take several times longer than the arithmetic.
 *
 * Messages go up in doubles. What comes down is posterior probabilities, which need no care. Each
 * function returns false where doubles cannot vouch for the result, and then the general engine has
 * to answer. */
#ifndef PGMB_INFER_CONTRACT_FOREST_FOREST_H
#define PGMB_INFER_CONTRACT_FOREST_FOREST_H

#include "infer/core/semiring.h"
#include "infer/plan/peel.h"

/* All of it is scratch memory of the job. */
typedef struct pgmb_forest {
    pgmb_job *job;
    const pgmb_model *model;
    bool maximise;
    pgmb_peeling peeling;
    const size_t *state_offsets;
    const double **tables; /* per factor: as values; NULL if the model has no tables of logs */
    double *below;         /* per state: the weight of all below its variable, up to a scale */
    double *messages;      /* per link, in order: to its head */
    size_t n_messages;     /* entries */
    size_t largest_table;
    double *weights; /* room for the joint states of any link's children */
    bool *is_child;  /* per variable; the others are roots */
    bool is_lossy;   /* some weights were too small for a double, and too small to matter */
    double log_total;
} pgmb_forest;

/* Whether the model has no loop, and tables that are small enough. */
bool pgmb_forest_suits(pgmb_job *job, const pgmb_model *model);

/* The upward pass. Also false if the model has a loop. Fails the job if the total is zero. */
bool pgmb_forest_climb(pgmb_job *job, const pgmb_model *model, pgmb_evidence evidence,
                       pgmb_semiring semiring, pgmb_forest *forest);

/* Marginals per state, or under PGMB_MAX_SUM the unnormalised log max-marginals. */
bool pgmb_forest_marginals(const pgmb_forest *forest, double *per_state);

/* Under PGMB_MAX_SUM. */
void pgmb_forest_map(const pgmb_forest *forest, uint32_t *assignment);

/* Adds to the derivatives as pgmb_exact_derivatives does, or else leaves them alone. */
bool pgmb_forest_derivatives(const pgmb_forest *forest, double weight, double *derivatives);

#endif
