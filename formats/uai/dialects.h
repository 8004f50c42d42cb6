/* pgmpy and aGrUM write UAI files whose tables list their entries in orders of their own. */
#ifndef PGMB_FORMATS_UAI_DIALECTS_H
#define PGMB_FORMATS_UAI_DIALECTS_H

#include "io/scanner.h"
#include "model/model.h"

/* In pgmpy's BAYES files the first variable of a scope is fastest, and so the child slowest.
 * Whether every row sums to 1 in that order. The tables hold values. */
bool pgmb_has_pgmpy_order(const pgmb_model *model);
/* Rearranges the tables, which the model owns and does not share, and remarks on it. */
pgmb_status pgmb_undo_pgmpy_order(pgmb_model *model, pgmb_error *err);

/* These two take a scanner that has just read the header. */

/* Whether every scope has a comment, where aGrUM names the child, and the order of some table's
 * parents matters. */
bool pgmb_may_be_agrum_bayes(pgmb_scanner *scanner);
bool pgmb_is_agrum_markov(pgmb_scanner *scanner);

/* In aGrUM's MARKOV files a scope comes in any order, and the comment after a table's size lists it
 * with the fastest variable first. Given a scanner that has just read the size, this puts the scope
 * in the order that has the fastest last. */
pgmb_status pgmb_agrum_order_scope(pgmb_scanner *scanner, uint32_t *scope, uint32_t arity);

#endif
