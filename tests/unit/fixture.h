/* Building a model by hand and inferring on it, for the tests of the exact engine. */
#ifndef PGMB_TESTS_FIXTURE_H
#define PGMB_TESTS_FIXTURE_H

#include "infer/infer.h"

enum {
    FIXTURE_MOST_FACTORS = 1 << 14
};

/* Every variable has the same number of states. Tables are borrowed. */
typedef struct fixture {
    pgmb_model model;
    pgmb_request request;
    pgmb_workspace workspace;
} fixture;

fixture fixture_new(uint32_t n_variables, uint32_t n_states);
void fixture_free(fixture *f);

pgmb_factor *fixture_factor(fixture *f, const uint32_t *scope, uint32_t arity, const double *table);
pgmb_factor *fixture_unary(fixture *f, uint32_t variable, const double *table);
pgmb_factor *fixture_pair(fixture *f, uint32_t a, uint32_t b, const double *table);
/* Links each variable of a grid, numbered by rows, to its neighbours. */
void fixture_grid(fixture *f, uint32_t n_columns, const double *table);

/* Valid until the next call. */
pgmb_answer fixture_infer(fixture *f, pgmb_evidence evidence);

#endif
