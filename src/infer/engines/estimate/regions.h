/* Belief propagation between mini-buckets, as regions that overlap in the variables that were split
 * (Mateescu, Kask, Gogate and Dechter's join graphs, with Wiegerinck and Heskes's fractions).
 *
 * The weights of a bucket add up to 1 for a bound, which treats its mini-buckets as if they were
 * fully correlated. Weights of 1 each treat them as independent, as belief propagation does. The
 * variable's own belief then takes the negative weight that is left over. */
#ifndef PGMB_INFER_ENGINES_ESTIMATE_REGIONS_H
#define PGMB_INFER_ENGINES_ESTIMATE_REGIONS_H

#include "infer/bounds/buckets.h"
#include "infer/core/allowance.h"

typedef struct pgmb_regions {
    const pgmb_buckets *buckets;
    double *beliefs; /* per state of a split variable: a log, up to a constant */
    double *saved;   /* the weights and shifts of the bound */
} pgmb_regions;

/* Takes over mini-buckets whose last passes gave these marginals. It weights each between an equal
 * share of its bucket, at an independence of 0, and 1. */
pgmb_regions pgmb_regions_of(pgmb_job *job, const pgmb_buckets *buckets, const double *marginals,
                             double independence);

/* Passes each way: at least one, and more until the beliefs settle or the allowance is spent.
 * Writes a marginal per state. May fail the job as impossible. */
void pgmb_regions_propagate(pgmb_job *job, const pgmb_regions *regions, pgmb_allowance *allowance,
                            double *marginals);

/* Gives the mini-buckets back the messages that they had. */
void pgmb_regions_undo(pgmb_job *job, const pgmb_regions *regions);

#endif
