/* The Bethe approximation to log Z: exact on a forest, and elsewhere no bound. */
#ifndef PGMB_INFER_ENGINES_BP_BETHE_H
#define PGMB_INFER_ENGINES_BP_BETHE_H

#include "infer/engines/bp/propagation.h"

/* After sum-product. It includes the graph's constant. */
double pgmb_bethe_log_z(pgmb_job *job, pgmb_propagation *propagation);

#endif
