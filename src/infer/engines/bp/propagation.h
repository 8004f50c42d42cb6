/* Passing messages around a graph until its beliefs settle. */
#ifndef PGMB_INFER_ENGINES_BP_PROPAGATION_H
#define PGMB_INFER_ENGINES_BP_PROPAGATION_H

#include "infer/bounds/message.h"
#include "infer/engines/bp/beliefs.h"

/* A sum below this may have lost terms to underflow, and is redone in logs. */
#define PGMB_LEAST_SAFE_SUM 1e-280

typedef struct pgmb_propagation {
    pgmb_beliefs beliefs;
    pgmb_messenger messenger;
    double *probabilities; /* per state: the belief after the last iteration; as a log, for
                            * max-product on a forest */
    bool has_converged;

    /* For sum-product alone. */
    const double **tables; /* per factor: as values, with a largest entry that is not far from 1 */
    double log_scale;      /* what making them so took out */
    double *logs;          /* room for one table */
} pgmb_propagation;

/* Runs with the request's damping, for one iteration at least, and at most for the request's and
 * for `affordable`. Sum-product needs only the outline
 * of a graph. Max-product needs its logs, and keeps all beliefs in logs. */
pgmb_propagation pgmb_propagate(pgmb_job *job, const pgmb_log_graph *graph, bool maximise,
                                double affordable);

/* Each fills the messenger's `in` and `out` for a factor by sum-product, and delivers nothing.
 * The first writes values, with rows of `in` that add up to 1; `out` may have underflowed.
 * The second writes logs, with rows of `in` whose peaks are 0; its variables then keep logs. */
void pgmb_exchange_values(const pgmb_propagation *propagation, uint32_t factor);
void pgmb_exchange_logs(pgmb_propagation *propagation, uint32_t factor);

#endif
