/* The parts of a drawing for Graphviz that drawings of results share. Variable i is the node vi. */
#ifndef PGMB_FORMATS_DOT_H
#define PGMB_FORMATS_DOT_H

#include "pgmbatch_format.h"

/* Opens the graph. Returns whether it is a directed one. */
bool pgmb_dot_open(const pgmb_model *model, pgmb_sink *sink);

/* A conditional table is an arrow from each parent. Any other factor is a line between its two
 * variables or, with more, a small square joined to each. Smaller factors join nothing. */
void pgmb_dot_write_factor(const pgmb_model *model, uint32_t index, bool is_directed,
                           pgmb_sink *sink);

#endif
