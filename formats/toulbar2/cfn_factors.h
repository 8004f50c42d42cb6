/* From the cost functions of a .cfn file to factors. A function may borrow the table of a later
 * one, and what the bound forbids depends on them all, so this waits for the end of the file. */
#ifndef PGMB_FORMATS_TOULBAR2_CFN_FACTORS_H
#define PGMB_FORMATS_TOULBAR2_CFN_FACTORS_H

#include "io/scanner.h"

typedef struct pgmb_cfn_function {
    const char *at;
    pgmb_token name;   /* may be empty */
    pgmb_token lender; /* the name of the function whose table it shares, if it has none */
    const uint32_t *scope;
    double *table; /* of logs, from pgmb_model_new_table if it is full; or NULL */
    size_t n_entries;
    const uint32_t *tuples; /* or NULL. With them, the table is a default and their entries. */
    uint32_t arity;

    /* Set by pgmb_cfn_add_factors. */
    uint32_t factor;                 /* the first that has this table, or PGMB_NONE */
    struct pgmb_cfn_function *owner; /* of its table */
    double gain;                     /* the table's largest log, if that is positive */
} pgmb_cfn_function;

/* Adds a factor for each function, in order. A total log at or below `bound` is forbidden. Errors
 * are reported through the scanner. */
pgmb_status pgmb_cfn_add_factors(const pgmb_scanner *scanner, pgmb_cfn_function *functions,
                                 size_t count, double bound, pgmb_model *model);

#endif
