/* The weights of literals, as model counters' files give them:
 *
 *     c p weight LITERAL WEIGHT 0    the competitions since 2021; a lone weight w has 1 - w beside
 * it w LITERAL WEIGHT 0             the competition of 2020; a missing weight is 1 w VARIABLE
 * PROBABILITY         Cachet; -1 is no weight, and a missing one is 0.5 c weights W1 W-1 W2 W-2 ...
 * miniC2D */
#ifndef PGMB_FORMATS_DIMACS_LITERAL_WEIGHTS_H
#define PGMB_FORMATS_DIMACS_LITERAL_WEIGHTS_H

#include "io/scanner.h"
#include "model/model.h"

/* Whether the line that starts here bears on the count: it gives weights, or a projection. */
bool pgmb_is_weight_line(const char *line);

/* Reads those lines, and adds a factor for each variable that has weights. */
pgmb_status pgmb_add_literal_weights(pgmb_scanner *scanner, const char *const *lines, size_t count,
                                     pgmb_model *model);

#endif
