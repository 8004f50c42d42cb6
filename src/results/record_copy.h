/* Copies of records that own what they point to. */
#ifndef PGMB_RESULTS_RECORD_COPY_H
#define PGMB_RESULTS_RECORD_COPY_H

#include "results/record.h"

/* Copies the record's fields, and all that they point to, into the arena. `earlier` is NULL, or a
 * copy that lasts as long: a text, a list or offsets that it has too are shared with it. */
pgmb_status pgmb_record_copy(const pgmb_record *record, const pgmb_record *earlier,
                             pgmb_arena *arena, pgmb_record *copy, pgmb_error *err);

#endif
