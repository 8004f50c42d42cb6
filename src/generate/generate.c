/* Seeded test graphs: the options, and the cases and samples that any family may have. */
#include "base/deadline.h"
#include "base/float_mode.h"
#include "generate/generator.h"
#include "model/limits.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NAME_BYTES = 64,
    STATE_NAME_BYTES = 12
};

/* Asking for cases changes neither the model nor its samples. */
enum stream {
    MODEL_STREAM,
    CASE_STREAM,
    SAMPLE_STREAM,
    MISSING_STREAM
};

static const struct {
    pgmb_family_builder *build;
    size_t default_size;
} families[] = {
    [PGMB_FAMILY_TREE] = {pgmb_build_tree, 200},
    [PGMB_FAMILY_CHAIN] = {pgmb_build_tree, 200},
    [PGMB_FAMILY_STAR] = {pgmb_build_tree, 200},
    [PGMB_FAMILY_GRID] = {pgmb_build_grid, 10},
    [PGMB_FAMILY_REGULAR] = {pgmb_build_regular, 50},
    [PGMB_FAMILY_KTREE] = {pgmb_build_ktree, 50},
    [PGMB_FAMILY_BAYES] = {pgmb_build_bayes, 50},
    [PGMB_FAMILY_PEDIGREE] = {pgmb_build_pedigree, 20},
};

pgmb_generate_options pgmb_generate_defaults(pgmb_family family)
{
    size_t size = (size_t)family < PGMB_COUNT(families) ? families[family].default_size : 0;
    return (pgmb_generate_options){
        .family = family,
        .size = {size, family == PGMB_FAMILY_GRID ? size : 0},
        .states = 2,
        .coupling = 1,
        .field = 1,
        .degree = 3,
        .width = family == PGMB_FAMILY_BAYES ? 16 : 3,
        .parents = 3,
        .loci = 3,
        .observed = family == PGMB_FAMILY_PEDIGREE ? 0.7 : 0.1,
    };
}

/* ---- Checking the options ---- */

static pgmb_status check_ranges(const pgmb_generate_options *options, pgmb_error *err)
{
    const struct {
        const char *name;
        double value, least, most;
    } ranges[] = {
        {"family", options->family, 0, PGMB_FAMILY_PEDIGREE},
        {"potential", options->potential, 0, PGMB_POTENTIAL_POTTS},
        {"size", (double)options->size[0], 1, PGMB_MAX_VARIABLES},
        {"states", (double)options->states, 1, PGMB_MAX_STATES},
        {"coupling", options->coupling, 0, PGMB_MAX_STRENGTH},
        {"field", options->field, 0, PGMB_MAX_STRENGTH},
        {"degree", (double)options->degree, 1, PGMB_MAX_GENERATED_DEGREE},
        {"width", (double)options->width, 1, PGMB_MAX_VARIABLES},
        {"parents", (double)options->parents, 1, PGMB_MAX_GENERATED_DEGREE},
        {"deterministic", options->deterministic, 0, 1},
        {"loci", (double)options->loci, 1, PGMB_MAX_VARIABLES},
        {"cases", (double)options->n_cases, 0, PGMB_MAX_CASES},
        {"observed", options->observed, 0, 1},
        {"missing", options->missing, 0, 1},
    };
    for (size_t i = 0; i < PGMB_COUNT(ranges); i++)
        if (!(ranges[i].value >= ranges[i].least && ranges[i].value <= ranges[i].most))
            return pgmb_fail(err, PGMB_ERROR, "%s must be from %.0f to %.0f, not %.15g",
                             ranges[i].name, ranges[i].least, ranges[i].most, ranges[i].value);
    return PGMB_OK;
}

static double edges_per_variable(const pgmb_generate_options *options)
{
    switch (options->family) {
    case PGMB_FAMILY_GRID:
        return (options->size[0] > 1) + (options->size[1] > 1) + (options->size[2] > 1);
    case PGMB_FAMILY_REGULAR:
        return (double)options->degree / 2;
    case PGMB_FAMILY_KTREE:
        return (double)options->width;
    case PGMB_FAMILY_BAYES:
    case PGMB_FAMILY_PEDIGREE:
        return 0;
    default:
        return 1;
    }
}

/* Refuses at once most of what the model builder would refuse after a gigabyte of work. */
static pgmb_status check_totals(const pgmb_generate_options *options, pgmb_error *err)
{
    const double most_per_locus = 5; /* a child's two meioses, two alleles and genotype */
    double variables =
        options->family == PGMB_FAMILY_PEDIGREE ? most_per_locus * (double)options->loci : 1;
    for (size_t axis = 0; axis < PGMB_COUNT(options->size); axis++)
        variables *= (double)PGMB_MAX(options->size[axis], 1);
    double states = (double)options->states;
    double edges = variables * edges_per_variable(options);
    const struct {
        const char *name;
        double value;
        size_t limit;
    } totals[] = {
        {"variables", variables, PGMB_MAX_VARIABLES},
        {"factors", variables + edges, PGMB_MAX_FACTORS},
        {"table entries", (variables + edges * states) * states, PGMB_MAX_STORED_ENTRIES},
        {"sample values", variables * (double)options->n_samples, PGMB_MAX_SAMPLE_VALUES},
    };
    for (size_t i = 0; i < PGMB_COUNT(totals); i++)
        if (totals[i].value > (double)totals[i].limit)
            return pgmb_fail(err, PGMB_ERROR,
                             "the model would have about %.3g %s, more than the limit of %zu",
                             totals[i].value, totals[i].name, totals[i].limit);
    return PGMB_OK;
}

pgmb_status pgmb_generate_check(const pgmb_generate_options *options, pgmb_error *err)
{
    PGMB_TRY(check_ranges(options, err));
    size_t size = options->size[0];
    if (options->family != PGMB_FAMILY_GRID && (options->size[1] || options->size[2]))
        return pgmb_fail(err, PGMB_ERROR, "only a grid's size has several sides");
    if (options->potential == PGMB_POTENTIAL_ISING && options->states != 2)
        return pgmb_fail(err, PGMB_ERROR, "Ising potentials need 2 states; Potts take any number");
    if (options->family == PGMB_FAMILY_REGULAR &&
        (options->degree >= size || size * options->degree % 2 != 0))
        return pgmb_fail(err, PGMB_ERROR,
                         "no graph of %zu variables has degree %zu: the size must be the larger, "
                         "and one of the two even",
                         size, options->degree);
    if (options->family == PGMB_FAMILY_KTREE &&
        (options->width >= size || options->width > PGMB_MAX_GENERATED_DEGREE))
        return pgmb_fail(err, PGMB_ERROR, "a k-tree's width must be below its size, and at most %d",
                         PGMB_MAX_GENERATED_DEGREE);
    return check_totals(options, err);
}

/* ---- For the families ---- */

static pgmb_status check_cancellation(const pgmb_generator *generator)
{
    pgmb_deadline deadline = {.cancellation = generator->options->cancellation};
    return pgmb_deadline_check(&deadline, generator->err);
}

pgmb_status pgmb_generator_variable(pgmb_generator *generator, size_t cardinality,
                                    const char *name_format, ...)
{
    PGMB_TRY(check_cancellation(generator));
    uint32_t n_states = (uint32_t)PGMB_MIN(cardinality, UINT32_MAX);
    if (!generator->options->has_names || cardinality > PGMB_MAX_STATES)
        return pgmb_model_add_variable(generator->model, NULL, n_states, NULL, generator->err);

    char name[NAME_BYTES];
    va_list arguments;
    va_start(arguments, name_format);
    vsnprintf(name, sizeof name, name_format, arguments);
    va_end(arguments);

    const char **states = (const char **)calloc(n_states, sizeof *states + STATE_NAME_BYTES);
    if (!states)
        return pgmb_fail_memory(generator->err);
    char *text = (char *)(states + n_states);
    for (uint32_t s = 0; s < n_states; s++, text += STATE_NAME_BYTES) {
        snprintf(text, STATE_NAME_BYTES, "s%u", s);
        states[s] = text;
    }
    pgmb_status status =
        pgmb_model_add_variable(generator->model, name, n_states, states, generator->err);
    free((void *)states);
    return status;
}

pgmb_status pgmb_generator_factor(pgmb_generator *generator, const uint32_t *scope, size_t arity,
                                  bool is_conditional, double **table)
{
    pgmb_model *model = generator->model;
    size_t n_entries = 0;
    PGMB_TRY(check_cancellation(generator));
    PGMB_TRY(pgmb_model_table_size(model, scope, arity, &n_entries, generator->err));
    PGMB_TRY(pgmb_model_new_table(model, n_entries, table, generator->err));
    memset(*table, 0, n_entries * sizeof **table);
    pgmb_factor factor = {scope, *table, n_entries, (uint32_t)arity, is_conditional, false};
    return pgmb_model_adopt_factor(model, &factor, generator->err);
}

/* ---- Cases and samples ---- */

static pgmb_random stream_of(const pgmb_generate_options *options, enum stream stream)
{
    uint64_t key = pgmb_mix(options->index + 1) + options->family;
    for (size_t axis = 0; axis < PGMB_COUNT(options->size); axis++)
        key = pgmb_mix(key) + options->size[axis];
    return pgmb_random_stream(options->seed, pgmb_mix(key) + stream);
}

/* Each case shows part of one draw, so it is never impossible. */
static pgmb_status add_cases(pgmb_generator *generator, pgmb_sampler *sampler)
{
    const pgmb_generate_options *options = generator->options;
    const uint32_t *observable = generator->observable.items;
    uint32_t n_candidates =
        observable ? (uint32_t)generator->observable.count : generator->model->n_variables;
    uint32_t n_observed = (uint32_t)(options->observed * n_candidates + 1.0 / 2);
    if (n_observed == 0 && options->observed > 0)
        n_observed = 1;
    pgmb_observation *observations = calloc((size_t)n_observed + 1, sizeof *observations);
    pgmb_status status = observations ? PGMB_OK : pgmb_fail_memory(generator->err);

    pgmb_random random = stream_of(options, CASE_STREAM);
    for (size_t c = 0; c < options->n_cases && status == PGMB_OK; c++) {
        const uint32_t *states = pgmb_sampler_draw(sampler, &random);
        uint32_t count = 0;
        for (uint32_t i = 0; count < n_observed; i++) {
            uint32_t variable = observable ? observable[i] : i;
            if (pgmb_random_below(&random, n_candidates - i) < n_observed - count)
                observations[count++] = (pgmb_observation){variable, states[variable]};
        }
        status = pgmb_model_add_case(generator->model, (pgmb_evidence){observations, count},
                                     generator->err);
        if (status == PGMB_OK)
            status = check_cancellation(generator);
    }
    free(observations);
    return status;
}

static pgmb_status add_samples(pgmb_generator *generator, pgmb_sampler *sampler)
{
    const pgmb_generate_options *options = generator->options;
    uint32_t n_variables = generator->model->n_variables;
    uint32_t *row = calloc(n_variables, sizeof *row);
    pgmb_status status = row ? PGMB_OK : pgmb_fail_memory(generator->err);

    pgmb_random random = stream_of(options, SAMPLE_STREAM);
    pgmb_random gaps = stream_of(options, MISSING_STREAM);
    for (size_t i = 0; i < options->n_samples && status == PGMB_OK; i++) {
        const uint32_t *states = pgmb_sampler_draw(sampler, &random);
        for (uint32_t v = 0; v < n_variables; v++)
            row[v] = pgmb_random_uniform(&gaps) < options->missing ? PGMB_NONE : states[v];
        status = pgmb_model_add_sample(generator->model, row, generator->err);
        if (status == PGMB_OK)
            status = check_cancellation(generator);
    }
    free(row);
    return status;
}

static pgmb_status add_draws(pgmb_generator *generator)
{
    if (generator->options->n_cases == 0 && generator->options->n_samples == 0)
        return PGMB_OK;
    pgmb_sampler *sampler = NULL;
    PGMB_TRY(pgmb_sampler_new(generator->model, &sampler, generator->err));
    pgmb_status status = add_cases(generator, sampler);
    pgmb_sampler_restart(sampler);
    if (status == PGMB_OK)
        status = add_samples(generator, sampler);
    if (status == PGMB_OK && !pgmb_sampler_is_exact(sampler))
        status = pgmb_fail(generator->err, PGMB_APPROXIMATE,
                           "too wide to sample exactly: cases and samples come from a Gibbs chain");
    pgmb_sampler_free(sampler);
    return status;
}

pgmb_status pgmb_generate(const pgmb_generate_options *options, pgmb_model **model, pgmb_error *err)
{
    PGMB_USE_OWN_FLOAT_MODE();
    *model = NULL;
    PGMB_TRY(pgmb_generate_check(options, err));
    pgmb_generator generator = {options, .random = stream_of(options, MODEL_STREAM), .err = err};
    PGMB_TRY(pgmb_model_new(&generator.model, err));
    pgmb_status status = families[options->family].build(&generator);
    if (status == PGMB_OK)
        status = add_draws(&generator);
    free(generator.observable.items);
    if (status == PGMB_OK || status == PGMB_APPROXIMATE)
        *model = generator.model;
    else
        pgmb_model_free(generator.model);
    return status;
}
