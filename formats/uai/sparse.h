/* The tables of sparse UAI files: a default, a count, and so many tuples of states and an entry. */
#ifndef PGMB_FORMATS_UAI_SPARSE_H
#define PGMB_FORMATS_UAI_SPARSE_H

#include "formats/common/tuples.h"
#include "io/sink.h"

/* Adds the factor, of which only the scope and is_conditional are set, and the scope checked.
 * `tuples` is working memory. */
pgmb_status pgmb_read_sparse_table(pgmb_scanner *scanner, const pgmb_factor *heading,
                                   pgmb_tuples *tuples, pgmb_model *model);

void pgmb_write_sparse_table(const pgmb_model *model, uint32_t factor, pgmb_sink *sink);

#endif
