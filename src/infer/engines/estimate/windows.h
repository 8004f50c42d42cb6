/* Correcting belief propagation by the loops that it ignores.
 *
 * The variables are covered by small tiles. A tile's window is all that lies within some radius of
 * it, and is solved exactly, with the messages of the other factors as its boundary. Where
 * correlations fade with distance, the error falls exponentially with the radius, and the time is
 * linear in the size of the model. */
#ifndef PGMB_INFER_ENGINES_ESTIMATE_WINDOWS_H
#define PGMB_INFER_ENGINES_ESTIMATE_WINDOWS_H

#include "infer/core/allowance.h"
#include "infer/engines/bp/propagation.h"

typedef struct pgmb_windows {
    pgmb_propagation propagation; /* which has converged */
    double *marginals;            /* the caller's, per state; each tile overwrites its own */

    uint32_t radius;   /* of the last sweep over all the tiles; 0 before the first */
    double correction; /* to Bethe's log Z, by that sweep, or by as much as was done of the first */
} pgmb_windows;

/* Sweeps with ever wider windows, until the allowance is spent or a window is too large for it. */
void pgmb_widen_windows(pgmb_job *job, pgmb_windows *windows, pgmb_allowance *allowance);

#endif
