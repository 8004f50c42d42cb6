/* What readers and writers have to tell the user, short of an error. */
#ifndef PGMB_FORMATS_COMMON_REMARKS_H
#define PGMB_FORMATS_COMMON_REMARKS_H

#include "model/model.h"

/* Appends to the model's remark. */
pgmb_status pgmb_add_remark(pgmb_model *model, pgmb_error *err, const char *format, ...)
    PGMB_PRINTF(3, 4);

/* For the formats that use a conditional table as written, whatever its rows sum to. Remarks on the
 * first table that is more than rounding away from a set of distributions. */
pgmb_status pgmb_remark_on_stray_table(pgmb_model *model, pgmb_error *err);

/* Appends to a writer's note. */
void pgmb_add_note(pgmb_error *note, const char *format, ...) PGMB_PRINTF(2, 3);

#endif
