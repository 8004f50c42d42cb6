/* Reading BIF's names. The format has words and quoted strings, but pgmpy and bnlearn write any
 * text raw: high risk, (0.0, 2.5] or _35_45]. */
#ifndef PGMB_FORMATS_BIF_NAMES_H
#define PGMB_FORMATS_BIF_NAMES_H

#include "formats/common/bayesian/blocks.h"

/* What stands between a keyword and the '{' of its block. */
pgmb_status pgmb_bif_read_block_name(pgmb_block_reader *reader, const char *what, pgmb_span *name);
/* Gives the network `count` states, read from after a '{' to after its '}'. */
pgmb_status pgmb_bif_read_states(pgmb_block_reader *reader, pgmb_span variable, uint32_t count);
/* Replaces the state that the parent had in the last row. */
pgmb_status pgmb_bif_read_parent_state(pgmb_block_reader *reader, uint32_t parent, uint32_t *state);

#endif
