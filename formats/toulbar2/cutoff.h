/* toulbar2's bound on the total cost of an assignment, which separate tables cannot express. */
#ifndef PGMB_FORMATS_TOULBAR2_CUTOFF_H
#define PGMB_FORMATS_TOULBAR2_CUTOFF_H

#include "model/model.h"

/* The tables hold logs, in multiples of `unit`, and a total at or below `log_bound` is forbidden.
 * Gives the model a cutoff if a finite total can be that low. */
pgmb_status pgmb_set_cutoff(pgmb_model *model, double log_bound, double unit, pgmb_error *err);

#endif
