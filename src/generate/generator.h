/* What the families of test graphs share.
 *
 * A seed must give the same bits everywhere. So this directory uses only arithmetic that IEEE 754
 * defines exactly (no exp or log from libm, and no inference engine), never fuses a multiply with
 * an add, and never draws twice in one expression, where C leaves the order open. */
#ifndef PGMB_GENERATE_GENERATOR_H
#define PGMB_GENERATE_GENERATOR_H

#include "base/error.h"
#include "base/random.h"
#include "model/model.h"

/* GCC does not fuse under -std=c11, and does not know the pragma. */
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#endif

#define PGMB_MAX_STRENGTH 50.0 /* of coupling and field: products of a few tables stay finite */

enum {
    PGMB_MAX_GENERATED_DEGREE = 200 /* also of width and parents */
};

/* In the order of their enumerations, and then NULL. */
extern const char *const pgmb_family_names[];
extern const char *const pgmb_potential_names[];

typedef struct pgmb_generator {
    const pgmb_generate_options *options;
    pgmb_model *model;
    pgmb_random random;
    PGMB_ARRAY(uint32_t) observable; /* the variables that cases may observe; empty for all */
    pgmb_error *err;
} pgmb_generator;

/* Fails if the options describe no model, or one past the limits. Builds nothing. */
pgmb_status pgmb_generate_check(const pgmb_generate_options *options, pgmb_error *err);

/* Each adds the variables and factors of its family. */
typedef pgmb_status pgmb_family_builder(pgmb_generator *generator);
pgmb_family_builder pgmb_build_tree, pgmb_build_grid, pgmb_build_regular, pgmb_build_ktree,
    pgmb_build_bayes, pgmb_build_pedigree;

/* Adds a variable. If names are wanted it gets this one, and the states s0, s1... */
pgmb_status pgmb_generator_variable(pgmb_generator *generator, size_t cardinality,
                                    const char *name_format, ...) PGMB_PRINTF(3, 4);
/* Adds a factor, and lends its table for the caller to fill. */
pgmb_status pgmb_generator_factor(pgmb_generator *generator, const uint32_t *scope, size_t arity,
                                  bool is_conditional, double **table);

/* Draws whole assignments from a generated model. */
typedef struct pgmb_sampler pgmb_sampler;

pgmb_status pgmb_sampler_new(const pgmb_model *model, pgmb_sampler **sampler, pgmb_error *err);
void pgmb_sampler_free(pgmb_sampler *sampler);
/* Whether draws are exact and independent, rather than steps of a Gibbs chain. */
bool pgmb_sampler_is_exact(const pgmb_sampler *sampler);
/* Makes the next draw independent of the earlier ones. */
void pgmb_sampler_restart(pgmb_sampler *sampler);
/* A state per variable, lent until the next draw. */
const uint32_t *pgmb_sampler_draw(pgmb_sampler *sampler, pgmb_random *random);

#endif
