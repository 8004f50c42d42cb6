/* pgm-batch generate: seeded test graphs. */
#include "base/parallel.h"
#include "batch/guard.h"
#include "cli/cli.h"
#include "cli/format_options.h"
#include "formats/common/bundle.h"
#include "formats/common/registry.h"
#include "formats/common/save.h"
#include "generate/generator.h"
#include "io/path.h"
#include "model/limits.h"

#include <limits.h>
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_SIDES = 3,
    MOST_SIZES = 10000,
    NAME_BYTES = 128
};

typedef struct shape {
    size_t sides[MOST_SIDES];
} shape;

typedef struct generation {
    pgmb_generate_options options;
    PGMB_ARRAY(shape) shapes;
    size_t count; /* of each shape */
    size_t dimensions;
    size_t n_threads;
    bool is_quiet;
    int side_digits; /* names are padded, so that they sort by size */

    const char *output;
    const char *format_name;
    pgmb_save_options save;
    bool is_directory;
    pgmb_bundle_writer *bundle;

    atomic_bool has_failed, has_said_inexact, has_said_note;
} generation;

/* ---- Sizes ---- */

/* Takes a positive number off the front of *text. */
static bool take_number(const char **text, size_t *number)
{
    char *end = NULL;
    if (**text < '0' || **text > '9')
        return false;
    *number = strtoul(*text, &end, 10);
    *text = end;
    return *number > 0 && *number <= UINT32_MAX;
}

static bool take_word(const char **text, const char *word)
{
    if (strncmp(*text, word, strlen(word)) != 0)
        return false;
    *text += strlen(word);
    return true;
}

/* N, AxB, AxBxC, FIRST..LAST or FIRST..LAST:STEP. */
static bool take_size(const char **text, shape *first, size_t *last, size_t *step)
{
    if (!take_number(text, &first->sides[0]))
        return false;
    *last = first->sides[0];
    *step = 1;
    if (take_word(text, ".."))
        return take_number(text, last) && *last >= first->sides[0] &&
               (!take_word(text, ":") || take_number(text, step));
    for (size_t axis = 1; axis < MOST_SIDES && take_word(text, "x"); axis++)
        if (!take_number(text, &first->sides[axis]))
            return false;
    return true;
}

static pgmb_status parse_sizes(const char *text, void *context, pgmb_error *err)
{
    generation *run = context;
    const char *rest = text;
    do {
        shape next = {{0}};
        size_t last = 0;
        size_t step = 0;
        if (!take_size(&rest, &next, &last, &step) || (*rest && *rest != ','))
            return pgmb_fail(err, PGMB_ERROR,
                             "'%s' is not a list of sizes such as 50,100 or 5..22 or 10..90:20 or "
                             "4x8,5x5x5",
                             text);
        for (; next.sides[0] <= last; next.sides[0] += step) {
            if (run->shapes.count == MOST_SIZES)
                return pgmb_fail(err, PGMB_ERROR, "more sizes than the limit of %d", MOST_SIZES);
            if (!pgmb_array_push(&run->shapes, next))
                return pgmb_fail_memory(err);
        }
    } while (take_word(&rest, ","));
    return PGMB_OK;
}

static pgmb_generate_options options_of(const generation *run, size_t model)
{
    pgmb_generate_options options = run->options;
    memcpy(options.size, run->shapes.items[model / run->count].sides, sizeof options.size);
    options.index = model % run->count;
    return options;
}

static int count_digits(size_t number)
{
    return snprintf(NULL, 0, "%zu", number);
}

/* Squares a grid's lone sides, and checks every size before anything is written. */
static pgmb_status settle_sizes(generation *run, pgmb_error *err)
{
    if (run->shapes.count == 0 && !pgmb_array_push(&run->shapes, (shape){{run->options.size[0]}}))
        return pgmb_fail_memory(err);
    for (size_t i = 0; i < run->shapes.count; i++) {
        size_t *sides = run->shapes.items[i].sides;
        bool is_lone = run->options.family == PGMB_FAMILY_GRID && sides[1] == 0;
        for (size_t axis = 0; axis < MOST_SIDES; axis++) {
            if (is_lone && axis < run->dimensions)
                sides[axis] = sides[0];
            run->side_digits = PGMB_MAX(run->side_digits, count_digits(sides[axis]));
        }
        for (size_t j = 0; j < i; j++)
            if (memcmp(sides, run->shapes.items[j].sides, sizeof(shape)) == 0)
                return pgmb_fail(err, PGMB_ERROR, "--size lists %zu twice", sides[0]);
        pgmb_generate_options options = options_of(run, i * run->count);
        PGMB_TRY(pgmb_generate_check(&options, err));
    }
    return PGMB_OK;
}

/* ---- Output ---- */

static pgmb_status settle_output(generation *run, pgmb_error *err)
{
    const pgmb_format *by_suffix = pgmb_format_of_path(run->output);
    bool is_stream = pgmb_path_is_stream(run->output);
    run->is_directory = !is_stream && (pgmb_path_is_directory(run->output) || !by_suffix);
    run->save.format = by_suffix && !run->is_directory ? by_suffix : &pgmb_format_uai;
    if (is_stream && (run->options.n_cases > 0 || run->options.n_samples > 0))
        run->save.format = &pgmb_format_yaml; /* nothing can lie beside a stream */
    if (run->format_name)
        PGMB_TRY(
            pgmb_format_to_write(run->format_name, &run->save.format, &run->save.compression, err));
    bool can_be_bundle = !is_stream && run->save.format == &pgmb_format_hdf5 &&
                         !run->save.compression && !pgmb_path_compression(run->output);
    if (!run->is_directory && run->shapes.count * run->count > 1 && !can_be_bundle)
        return pgmb_fail(err, PGMB_ERROR, "several models need -o DIR or -o BUNDLE.h5");
    return pgmb_check_not_results(run->output, err);
}

/* As in grid_05x05_0. */
static void name_model(const generation *run, const pgmb_generate_options *options,
                       char name[NAME_BYTES])
{
    int used = snprintf(name, NAME_BYTES, "%s", pgmb_family_names[options->family]);
    for (size_t axis = 0; axis < MOST_SIDES && options->size[axis]; axis++)
        used += snprintf(name + used, NAME_BYTES - (size_t)used, "%c%0*zu", axis ? 'x' : '_',
                         run->side_digits, options->size[axis]);
    snprintf(name + used, NAME_BYTES - (size_t)used, "_%0*zu", count_digits(run->count - 1),
             (size_t)options->index);
}

static pgmb_status save_file(generation *run, const pgmb_model *model, const char *name,
                             pgmb_error *err)
{
    char *path = NULL;
    if (run->is_directory &&
        asprintf(&path, "%s/%s%s%s", run->output, name, run->save.format->suffixes[0],
                 pgmb_codecs[run->save.compression].suffix) < 0)
        return pgmb_fail_memory(err);
    pgmb_error note = {""};
    pgmb_save_options options = run->save;
    options.write.note = &note;
    pgmb_status status = pgmb_path_make_parents(path ? path : run->output, err);
    if (status == PGMB_OK)
        status = pgmb_save(model, path ? path : run->output, &options, err);
    if (status == PGMB_OK && note.message[0] && !atomic_exchange(&run->has_said_note, true))
        cli_message("%s", note.message);
    free(path);
    return status;
}

static void make_model(void *context, size_t index, size_t worker)
{
    (void)worker;
    generation *run = context;
    if (run->has_failed)
        return;
    pgmb_generate_options options = options_of(run, index);
    char name[NAME_BYTES];
    name_model(run, &options, name);
    pgmb_model *model = NULL;
    pgmb_error err;
    pgmb_status status = pgmb_generate(&options, &model, &err);
    if (status != PGMB_OK)
        pgmb_error_format(&err, name, 0, "%s", err.message);
    if (status == PGMB_APPROXIMATE && !atomic_exchange(&run->has_said_inexact, true))
        cli_message("%s", err.message);

    if (model && run->bundle)
        status = pgmb_bundle_add(run->bundle, name, model, (pgmb_indices){0}, &err);
    else if (model)
        status = save_file(run, model, name, &err);
    pgmb_model_free(model);
    if (status != PGMB_OK && !atomic_exchange(&run->has_failed, true))
        cli_fail(&err);
    cli_progress_advance(1, status != PGMB_OK);
}

static int make_models(generation *run)
{
    pgmb_error err;
    size_t total = run->shapes.count * run->count;
    if (!run->is_directory && total > 1 &&
        (pgmb_path_make_parents(run->output, &err) != PGMB_OK ||
         pgmb_bundle_writer_new(run->output, &run->bundle, &err) != PGMB_OK))
        return cli_fail(&err);

    if (!run->is_quiet)
        cli_progress_start(total, "models");
    /* A bundle takes its models in order, and threads that wait their turn cost more than they
     * save. */
    pgmb_parallel_for(total, run->bundle ? 1 : run->n_threads, make_model, run);
    cli_progress_finish();

    int status = run->has_failed ? CLI_FAILURE : CLI_SUCCESS;
    if (status == CLI_SUCCESS && run->bundle && pgmb_bundle_commit(run->bundle, &err) != PGMB_OK)
        status = cli_fail(&err);
    pgmb_bundle_writer_free(run->bundle);
    return status;
}

/* ---- Options ---- */

/* What the user gave of the options whose default or meaning depends on the family. Counts are 0,
 * and reals NaN, where they gave nothing. */
typedef struct family_choices {
    int potential;
    bool is_attractive;
    double coupling, field, deterministic, observed;
    size_t dimensions, degree, width, parents, loci;
} family_choices;

static pgmb_status check_choices(const family_choices *given, pgmb_family family, pgmb_error *err)
{
    bool is_bayes = family == PGMB_FAMILY_BAYES;
    bool is_markov = !is_bayes && family != PGMB_FAMILY_PEDIGREE;
    const struct {
        const char *name;
        bool is_given, applies;
    } uses[] = {
        {"potential", given->potential != PGMB_POTENTIAL_AUTO, is_markov},
        {"attractive", given->is_attractive, is_markov},
        {"coupling", !isnan(given->coupling), is_markov},
        {"field", !isnan(given->field), is_markov},
        {"dimensions", given->dimensions > 0, family == PGMB_FAMILY_GRID},
        {"degree", given->degree > 0, family == PGMB_FAMILY_REGULAR},
        {"width", given->width > 0, family == PGMB_FAMILY_KTREE || is_bayes},
        {"parents", given->parents > 0, is_bayes},
        {"deterministic", !isnan(given->deterministic), is_bayes},
        {"loci", given->loci > 0, family == PGMB_FAMILY_PEDIGREE},
    };
    for (size_t i = 0; i < PGMB_COUNT(uses); i++)
        if (uses[i].is_given && !uses[i].applies)
            return pgmb_fail(err, PGMB_ERROR, "--%s does not apply to the family '%s'",
                             uses[i].name, pgmb_family_names[family]);
    return PGMB_OK;
}

static pgmb_status settle_family(generation *run, const char *name, const family_choices *given,
                                 pgmb_error *err)
{
    int family = 0;
    PGMB_TRY(cli_parse_choice(name, pgmb_family_names, &family, err));
    PGMB_TRY(check_choices(given, (pgmb_family)family, err));
    pgmb_generate_options usual = pgmb_generate_defaults((pgmb_family)family);
    pgmb_generate_options *options = &run->options;
    options->family = usual.family;
    options->size[0] = usual.size[0];
    options->potential = (pgmb_potential)given->potential;
    options->is_attractive = given->is_attractive;
    options->coupling = isnan(given->coupling) ? usual.coupling : given->coupling;
    options->field = isnan(given->field) ? usual.field : given->field;
    options->deterministic = isnan(given->deterministic) ? 0 : given->deterministic;
    options->observed = isnan(given->observed) ? usual.observed : given->observed;
    options->degree = given->degree ? given->degree : usual.degree;
    options->width = given->width ? given->width : usual.width;
    options->parents = given->parents ? given->parents : usual.parents;
    options->loci = given->loci ? given->loci : usual.loci;
    run->dimensions = given->dimensions ? given->dimensions : 2;
    if (options->n_cases == 0 && !isnan(given->observed))
        options->n_cases = 1;
    if (options->n_samples == 0 && options->missing > 0)
        return pgmb_fail(err, PGMB_ERROR, "--missing needs --samples");
    return PGMB_OK;
}

static cli_operands parse(generation *run, family_choices *given, int argc, char **argv)
{
    pgmb_generate_options *model = &run->options;
    size_t seed = 0;
    // clang-format off
    const cli_option options[] = {
        {"output", 'o', "PATH", "a directory, a bundle (.h5), or one model's file (default: standard output)", .text = &run->output},
        {"to", 0, "FORMAT[.gz]", "the format (default: by the suffix of PATH, or uai)", .text = &run->format_name},
        {"size", 'n', "LIST", "variables, people or sides: 50,100 or 5..22 or 10..90:20 or 4x8,5x5x5 (default: by family)", .parse = parse_sizes, .context = run},
        {"count", 0, "N", "models of each size (default: 1)", .count = &run->count, .least = 1, .most = PGMB_MAX_BUNDLE_MEMBERS},
        {"seed", 0, "N", "the same seed gives the same models (default: 0)", .count = &seed},
        {"states", 0, "N", "states of each variable; a pedigree's alleles (default: 2)", .count = &model->states, .least = 1, .most = PGMB_MAX_STATES},
        {"names", 0, NULL, "name the variables and states", .flag = &model->has_names},
        {"potential", 0, "NAME", "the tables of a Markov network (default: auto)", .choice = &given->potential, .choices = pgmb_potential_names},
        {"coupling", 0, "X", "log-potentials of edges lie within +-X (default: 1)", .real = &given->coupling, .most = PGMB_MAX_STRENGTH},
        {"field", 0, "X", "those of variables lie within +-X (default: 1)", .real = &given->field, .most = PGMB_MAX_STRENGTH},
        {"attractive", 0, NULL, "Ising or Potts couplings are never negative", .flag = &given->is_attractive},
        {"dimensions", 0, "N", "grid: 2 makes size N a square (the default), 3 a cube", .count = &given->dimensions, .least = 2, .most = MOST_SIDES},
        {"degree", 0, "N", "regular: neighbours of each variable (default: 3)", .count = &given->degree, .least = 1},
        {"width", 0, "N", "ktree: k (default: 3); bayes: parents are among the N variables before (default: 16)", .count = &given->width, .least = 1},
        {"parents", 0, "N", "bayes: the most parents of a variable (default: 3)", .count = &given->parents, .least = 1},
        {"deterministic", 0, "SHARE", "bayes: the share of rows with one certain state (default: 0)", .real = &given->deterministic, .most = 1},
        {"loci", 0, "N", "pedigree: linked loci (default: 3)", .count = &given->loci, .least = 1},
        {"cases", 0, "N", "draw N evidence cases (default: 0; 1 with --observed)", .count = &model->n_cases},
        {"observed", 0, "SHARE", "the share of variables that a case observes (default: 0.1; 0.7 of a pedigree's genotypes)", .real = &given->observed, .most = 1},
        {"samples", 0, "N", "draw N samples, for grad and learn (default: 0)", .count = &model->n_samples},
        {"missing", 0, "SHARE", "the chance that a sample lacks a value (default: 0)", .real = &model->missing, .most = 1},
        cli_force_option(&run->save),
        {.group = cli_format_options + 2}, /* all but --from and --encoding, since nothing is read */
        cli_threads_option(&run->n_threads),
        {"quiet", 'q', NULL, "no progress, and no notes", .flag = &run->is_quiet},
        {0},
    };
    // clang-format on
    const cli_syntax syntax = {
        "generate FAMILY [options] -o DIR",
        "Make seeded test graphs, the same on every machine. FAMILY is a Markov network\n"
        "(tree, chain, star, grid, regular, ktree) or a Bayesian one (bayes, pedigree).",
        options, .min_operands = 1, .max_operands = 1};
    cli_operands operands = cli_parse(&syntax, argc, argv);
    pgmb_load_options format = {0};
    cli_apply_format_options(&format);
    run->save.write.factors_multiply = format.read.factors_multiply;
    model->seed = seed;
    run->has_said_inexact = run->has_said_note = run->is_quiet;
    return operands;
}

int pgmb_command_generate(int argc, char **argv)
{
    generation run = {pgmb_generate_defaults(PGMB_FAMILY_TREE), .count = 1, .output = "-"};
    family_choices given = {.coupling = NAN, .field = NAN, .deterministic = NAN, .observed = NAN};
    run.save.rewrites_sidecars = true;
    cli_operands operands = parse(&run, &given, argc, argv);
    pgmb_error err;
    bool is_settled = settle_family(&run, operands.items[0], &given, &err) == PGMB_OK &&
                      settle_sizes(&run, &err) == PGMB_OK && settle_output(&run, &err) == PGMB_OK;
    int status = is_settled ? make_models(&run) : cli_usage_error("%s", err.message);
    free(run.shapes.items);
    return status;
}
