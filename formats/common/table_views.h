/* Giving a writer the tables that its format can hold. Each function changes `view`, a shallow copy
 * of a model, and puts new factors and tables in the arena. Shared tables stay shared. */
#ifndef PGMB_FORMATS_COMMON_TABLE_VIEWS_H
#define PGMB_FORMATS_COMMON_TABLE_VIEWS_H

#include "base/arena.h"
#include "pgmbatch_format.h"

/* Gives full tables to the structured factors that `keeps` lacks. Fails if they are too large. */
pgmb_status pgmb_expand_tables(pgmb_model *view, unsigned keeps, pgmb_arena *arena,
                               pgmb_error *err);

/* Turns the tables into a kind that `keeps` has. Fails if a log has no value that a double can
 * hold. */
pgmb_status pgmb_convert_tables(pgmb_model *view, unsigned keeps, pgmb_arena *arena,
                                pgmb_error *err);

/* Divides the rows of rounded conditional tables by their sums, as inference does. The model then
 * means the same in a file that does not say which tables are conditional. */
pgmb_status pgmb_divide_tables(pgmb_model *view, pgmb_arena *arena, pgmb_error *err);

#endif
