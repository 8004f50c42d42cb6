/* Random models through every format of the registry: each must refuse a model, or give back the
 * same distribution, evidence and samples. */
#include "base/random.h"
#include "formats/common/load.h"
#include "formats/common/registry.h"
#include "formats/common/save.h"
#include "io/source.h"
#include "model/structure.h"
#include "tests/unit/harness.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    N_MODELS = 160,
    MOST_VARIABLES = 5,
    MOST_STATES = 3,
    MOST_ARITY = 3,
    MOST_ENTRIES = MOST_STATES * MOST_STATES * MOST_STATES
};

typedef enum family {
    BAYESIAN,
    PAIRWISE, /* a tree in which every variable has the same states */
    WILD,     /* any scopes, logs, shared tables, and entries of any size */
    FORMULA,  /* clauses, and whole costs on single variables */
    N_FAMILIES
} family;

static const char *const names[] = {"yes",
                                    "007",
                                    "1e3",
                                    "a b",
                                    "null",
                                    "<5",
                                    "caf\xc3\xa9",
                                    "\"q\" \\ # : ,",
                                    "&amp;",
                                    "two\nlines",
                                    "\xe2\x80\xa8\xc2\x85",
                                    "\xf0\x9f\x98\x80",
                                    "node",
                                    "~"};

static pgmb_random random_state;
static pgmb_error err;

static uint32_t below(uint32_t bound)
{
    return pgmb_random_below(&random_state, bound);
}

static void must(pgmb_status status)
{
    if (status != PGMB_OK)
        fprintf(stderr, "%s\n", err.message);
    CU_ASSERT_EQUAL_FATAL(status, PGMB_OK);
}

static void add_variables(pgmb_model *model, family kind)
{
    uint32_t count = 1 + below(MOST_VARIABLES), naming = below(4);
    uint32_t first_name = below(PGMB_COUNT(names) - MOST_VARIABLES + 1);
    for (uint32_t v = 0; v < count; v++) {
        uint32_t cardinality = kind == PAIRWISE ? MOST_STATES : 1 + below(MOST_STATES);
        cardinality = kind == FORMULA ? 2 : cardinality;
        const char *const *states = names + below(PGMB_COUNT(names) - MOST_STATES + 1);
        must(pgmb_model_add_variable(model, naming & 1 ? names[first_name + v] : NULL, cardinality,
                                     naming & 2 && below(4) ? states : NULL, &err));
    }
}

static void fill_table(const pgmb_model *model, family kind, const pgmb_factor *factor,
                       double *table)
{
    bool is_extreme = kind == WILD && below(4) == 0;
    for (size_t i = 0; i < factor->n_entries; i++) {
        double value = pgmb_random_uniform(&random_state) + 0x1p-60;
        if (kind != BAYESIAN && below(6) == 0)
            value = below(3);
        if (factor->is_log)
            table[i] = log(value) * (is_extreme ? 1e4 : 1);
        else
            table[i] = is_extreme ? ldexp(value, (int)below(2090) - 1070) : value;
    }
    size_t row = kind == BAYESIAN ? model->cardinalities[factor->scope[factor->arity - 1]] : 0;
    for (size_t start = 0; row && start < factor->n_entries; start += row) {
        double sum = 0;
        for (size_t i = start; i < start + row; i++)
            sum += table[i];
        for (size_t i = start; i < start + row; i++)
            table[i] /= sum;
    }
}

/* A clause; or in a wild model, any two tuples. */
static void add_sparse(pgmb_model *model, family kind, const uint32_t *scope, uint32_t arity)
{
    uint32_t tuples[2 * MOST_VARIABLES];
    for (uint32_t i = 0; i < 2 * arity; i++)
        tuples[i] = below(model->cardinalities[scope[i % arity]]);
    double entry = kind == WILD ? -pgmb_random_uniform(&random_state) : -INFINITY;
    pgmb_sparse_factor sparse = {scope, arity, true, 0, 2, tuples, (double[]){entry, entry}};
    if (kind == WILD)
        sparse.default_entry = below(2) ? 1 : -INFINITY;
    else if (arity == 1)
        sparse.default_entry = -(double)below(MOST_ENTRIES);
    must(pgmb_model_add_sparse_factor(model, &sparse, &err));
}

/* The last state of each parent has no effect, as XDSL needs. */
static void add_noisy_max(pgmb_model *model, const uint32_t *scope, uint32_t arity)
{
    const double half = 0.5;
    double effects[MOST_ENTRIES] = {0};
    pgmb_noisy_max noisy = {scope, arity, below(2), .effects = effects};
    uint32_t n_states = model->cardinalities[scope[arity - 1]];
    uint32_t weakest = noisy.is_min ? n_states - 1 : 0;
    for (uint32_t i = 0; i < arity; i++) {
        uint32_t n_causes = i + 1 < arity ? model->cardinalities[scope[i]] : 1;
        for (uint32_t cause = 0; cause < n_causes; cause++, noisy.n_effects += n_states) {
            effects[noisy.n_effects + weakest] += half;
            effects[noisy.n_effects + (cause + 1 < n_causes ? below(n_states) : weakest)] += half;
        }
    }
    must(pgmb_model_add_noisy_max(model, &noisy, &err));
}

static void add_factor(pgmb_model *model, family kind, const uint32_t *scope, uint32_t arity)
{
    double table[MOST_ENTRIES];
    pgmb_factor factor = {.scope = scope,
                          .arity = arity,
                          .table = table,
                          .is_conditional =
                              kind == BAYESIAN || (kind == WILD && arity && !below(4)),
                          .is_log = kind == WILD && below(3) == 0};
    must(pgmb_model_table_size(model, scope, arity, &factor.n_entries, &err));
    for (uint32_t f = 0; kind == WILD && arity && f < model->n_factors; f++) {
        bool fits = pgmb_kind_of(model, f) == PGMB_DENSE
                        ? model->factors[f].n_entries == factor.n_entries
                        : pgmb_same_shape(model, &model->factors[f], &factor);
        if (fits && below(2)) {
            must(pgmb_model_share_factor(model, f, scope, arity, &err));
            return;
        }
    }
    fill_table(model, kind, &factor, table);
    must(pgmb_model_add_factor(model, &factor, &err));
}

static void shuffle(uint32_t *order, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++) {
        uint32_t other = below(i + 1), moved = order[i];
        order[i] = order[other];
        order[other] = moved;
    }
}

static void add_factors(pgmb_model *model, family kind)
{
    uint32_t order[MOST_VARIABLES] = {0, 1, 2, 3, 4}, count = model->n_variables;
    shuffle(order, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t arity = 1 + below(PGMB_MIN(i + 1, MOST_ARITY));
        if (kind == PAIRWISE && i > 0)
            add_factor(model, kind, (uint32_t[]){order[i], order[below(i)]}, 2);
        if (kind == WILD)
            shuffle(order, count);
        if (kind == WILD && below(5) == 0)
            arity = 0;
        if (kind == PAIRWISE)
            arity = 1;
        const uint32_t *scope = order + i + 1 - arity;
        if (kind == FORMULA || (kind == WILD && below(4) == 0))
            add_sparse(model, kind, scope, arity);
        else if (kind == BAYESIAN && below(4) == 0)
            add_noisy_max(model, scope, arity);
        else
            add_factor(model, kind, scope, arity);
    }
}

static void add_data(pgmb_model *model)
{
    for (uint32_t n_cases = below(4); n_cases > 0; n_cases--) {
        pgmb_observation seen[MOST_VARIABLES];
        size_t count = 0;
        for (uint32_t v = model->n_variables; v-- > 0;)
            if (below(2) || (v == 0 && n_cases == 1 && count == 0))
                seen[count++] = (pgmb_observation){v, below(model->cardinalities[v])};
        must(pgmb_model_add_case(model, (pgmb_evidence){seen, count}, &err));
    }
    for (uint32_t n_samples = below(3); n_samples > 0; n_samples--) {
        uint32_t states[MOST_VARIABLES];
        for (uint32_t v = 0; v < model->n_variables; v++)
            states[v] = below(8) ? below(model->cardinalities[v]) : PGMB_NONE;
        must(pgmb_model_add_sample(model, states, &err));
    }
}

static pgmb_model *random_model(uint64_t seed)
{
    random_state = pgmb_random_stream(seed, 0);
    pgmb_model *model;
    must(pgmb_model_new(&model, &err));
    must(pgmb_model_set_name(model, below(2) ? names[below(PGMB_COUNT(names))] : NULL, &err));
    add_variables(model, seed % N_FAMILIES);
    add_factors(model, seed % N_FAMILIES);
    add_data(model);
    return model;
}

/* ---- Comparing ---- */

static double log_product(const pgmb_model *model, const uint32_t *states)
{
    double sum = 0;
    for (uint32_t f = 0; f < model->n_factors; f++) {
        const pgmb_factor *factor = pgmb_model_factor(model, f);
        size_t index = 0;
        for (uint32_t i = 0; i < factor->arity; i++)
            index = index * model->cardinalities[factor->scope[i]] + states[factor->scope[i]];
        sum += factor->is_log ? factor->table[index] : log(factor->table[index]);
    }
    return sum;
}

static bool same_bytes(const void *a, const void *b, size_t size)
{
    return size == 0 || memcmp(a, b, size) == 0;
}

/* How the logs of a copy give back those of its model. */
typedef struct rescaling {
    double offset;
    double scale;
    double tolerance;
} rescaling;

/* A writer of costs says this in its note. Otherwise the tolerance is for sums of logs near 1e4,
 * taken in another order. */
static rescaling rescaling_of(const char *note)
{
    const int base = 10;
    rescaling found = {.scale = 1, .tolerance = 1e-10};
    const char *rounding = strstr(note, "round the logs to ");
    if (rounding)
        found.tolerance +=
            MOST_VARIABLES * pow(base, -strtod(strpbrk(rounding, "0123456789"), NULL));
    const char *formula = strstr(note, "log value is ");
    if (formula) {
        found.offset = strtod(formula + strlen("log value is "), NULL);
        found.scale = strtod(strchr(formula, '/') + 1, NULL);
    }
    return found;
}

static bool same_distribution(const pgmb_model *a, const pgmb_model *b, rescaling by)
{
    if (a->n_variables != b->n_variables ||
        !same_bytes(a->cardinalities, b->cardinalities, a->n_variables * sizeof(uint32_t)))
        return false;
    uint32_t states[MOST_VARIABLES] = {0};
    for (uint32_t v = 0; v < a->n_variables;) {
        double first = log_product(a, states),
               second = by.offset + log_product(b, states) / by.scale;
        if (first != second && !(fabs(first - second) < by.tolerance))
            return false;
        for (v = 0; v < a->n_variables && ++states[v] == a->cardinalities[v]; v++)
            states[v] = 0;
    }
    return true;
}

static bool same_data(const pgmb_model *a, const pgmb_model *b)
{
    bool same = a->n_cases == b->n_cases && a->samples.count == b->samples.count &&
                same_bytes(a->samples.states, b->samples.states,
                           a->samples.count * a->n_variables * sizeof(uint32_t));
    for (size_t c = 0; same && c < a->n_cases; c++)
        same = a->cases[c].count == b->cases[c].count &&
               same_bytes(a->cases[c].observations, b->cases[c].observations,
                          a->cases[c].count * sizeof(pgmb_observation));
    return same;
}

static bool has_entry(const pgmb_model *model, double entry)
{
    for (uint32_t f = 0; f < model->n_factors; f++)
        for (size_t i = 0; i < pgmb_model_factor(model, f)->n_entries; i++)
            if (pgmb_model_factor(model, f)->table[i] == entry)
                return true;
    return false;
}

/* Whatever order the format gives its tables, no entry is rounded. */
static bool keeps_every_bit(const pgmb_model *a, const pgmb_model *b)
{
    for (uint32_t f = 0; f < a->n_factors; f++)
        for (size_t i = 0; i < pgmb_model_factor(a, f)->n_entries; i++)
            if (!has_entry(b, pgmb_model_factor(a, f)->table[i]))
                return false;
    return true;
}

static bool same_name(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* YAML with names puts a conditional table that inference would refuse under `scope`. */
static bool identical(const pgmb_model *a, const pgmb_model *b, bool may_unmark)
{
    bool same = same_name(a->name, b->name) && a->n_factors == b->n_factors;
    for (uint32_t v = 0; same && v < a->n_variables; v++) {
        same = same_name(pgmb_model_variable_name(a, v), pgmb_model_variable_name(b, v));
        for (uint32_t s = 0; same && s < a->cardinalities[v]; s++)
            same = same_name(pgmb_model_state_name(a, v, s), pgmb_model_state_name(b, v, s));
    }
    for (uint32_t f = 0; same && f < a->n_factors; f++) {
        const pgmb_factor *x = &a->factors[f], *y = &b->factors[f];
        same = pgmb_kind_of(a, f) == pgmb_kind_of(b, f) && x->arity == y->arity &&
               x->is_log == y->is_log &&
               (x->is_conditional == y->is_conditional || (may_unmark && x->is_conditional)) &&
               same_bytes(x->scope, y->scope, x->arity * sizeof *x->scope) &&
               same_bytes(x->table, y->table, x->n_entries * sizeof *x->table);
    }
    return same;
}

static bool is_lossless(const pgmb_format *format)
{
    return format == &pgmb_format_yaml || format == &pgmb_format_hdf5;
}

/* With no suffix to help, only LG may be taken for another format. */
static bool is_recognised(const char *path, const pgmb_format *format)
{
    pgmb_input input;
    must(pgmb_input_open(&input, path, 0, NULL, &err));
    input.source.name = "nameless";
    const pgmb_format *found = NULL;
    pgmb_model *model;
    pgmb_status status =
        pgmb_read_source(&input.source, &(pgmb_read_options){0}, &found, &model, &err);
    pgmb_model_free(model);
    pgmb_input_close(&input);
    return format == &pgmb_format_lg || (status == PGMB_OK && found == format);
}

/* Every model goes to the same path, so stale sidecars would show too. False if it is refused. */
static bool round_trip(const pgmb_format *format, const char *path, uint64_t seed)
{
    pgmb_model *model = random_model(seed);
    pgmb_error note = {0};
    bool is_written =
        pgmb_save(model, path,
                  &(pgmb_save_options){
                      format, .compression = seed % 4 ? PGMB_PLAIN : seed / 4 % PGMB_N_COMPRESSIONS,
                      .force = true, .write.note = &note},
                  &err) == PGMB_OK;
    CU_ASSERT(is_written || (!is_lossless(format) && strstr(err.message, "can hold it")));
    if (is_written) {
        pgmb_loaded loaded;
        must(pgmb_load(path, &(pgmb_load_options){.sidecars = PGMB_SIDECAR_ALL}, &loaded, &err));
        const pgmb_model *copy = loaded.model;
        bool is_rounded = seed % N_FAMILIES >= WILD || !(format->keeps & PGMB_KEEPS_VALUES) ||
                          format == &pgmb_format_cnf ||
                          (copy->n_factors && copy->factors[0].is_log);
        bool may_unmark =
            format == &pgmb_format_yaml && model->variable_names && seed % N_FAMILIES == WILD;
        bool is_faithful = same_distribution(model, copy, rescaling_of(note.message)) &&
                           same_data(model, copy) && (is_rounded || keeps_every_bit(model, copy)) &&
                           (!is_lossless(format) || identical(model, copy, may_unmark));
        if (!is_faithful || !is_recognised(path, format)) {
            fprintf(stderr, "%s: model %d is %s\n", format->name, (int)seed,
                    is_faithful ? "not recognised" : "changed");
            CU_FAIL("a round trip");
        }
        pgmb_model_free(loaded.model);
    }
    pgmb_model_free(model);
    return is_written;
}

static void remove_with_sidecars(const char *path, const pgmb_format *format)
{
    char sidecar[PATH_MAX];
    for (pgmb_sidecar kind = 1; kind < PGMB_SIDECAR_ALL; kind *= 2)
        if (pgmb_sidecar_find(path, format, kind, 0, sidecar))
            unlink(sidecar);
    unlink(path);
}

static void test_every_format_keeps_or_refuses_random_models(void)
{
    char directory[] = "round-trip-XXXXXX", path[PATH_MAX];
    CU_ASSERT_PTR_NOT_NULL_FATAL(mkdtemp(directory));
    const pgmb_format *format;
    for (size_t i = 0; (format = pgmb_format_at(i)); i++) {
        if (!format->read || !format->write)
            continue;
        snprintf(path, sizeof path, "%s/model%s", directory, format->suffixes[0]);
        size_t n_written = 0;
        for (uint64_t seed = 0; seed < N_MODELS; seed++)
            n_written += round_trip(format, path, seed);
        CU_ASSERT(n_written >= N_MODELS / N_FAMILIES);
        remove_with_sidecars(path, format);
    }
    /* It is empty only if no temporary file was left. */
    CU_ASSERT_EQUAL(rmdir(directory), 0);
}

CU_TestInfo pgmb_tests[] = {
    PGMB_TEST(test_every_format_keeps_or_refuses_random_models),
    CU_TEST_INFO_NULL,
};
