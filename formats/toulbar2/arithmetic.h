/* toulbar2's arithmetic cost functions, which compare the indices of two variables' states. */
#ifndef PGMB_FORMATS_TOULBAR2_ARITHMETIC_H
#define PGMB_FORMATS_TOULBAR2_ARITHMETIC_H

#include "io/scanner.h"
#include "model/model.h"

typedef struct pgmb_arithmetic_function pgmb_arithmetic_function;

/* The function that the last token names. Refuses any other, as a global cost function. */
pgmb_status pgmb_find_arithmetic(const pgmb_scanner *scanner,
                                 const pgmb_arithmetic_function **function);

/* Reads the parameters, and gives `factor`, which has its scope, a new table of logs. A cost that
 * reaches `bound` is forbidden. */
pgmb_status pgmb_read_arithmetic(pgmb_scanner *scanner, const pgmb_arithmetic_function *function,
                                 double bound, pgmb_model *model, pgmb_factor *factor);

#endif
