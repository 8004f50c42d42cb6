#include "tests/unit/trials.h"

#include "base/array.h"
#include "base/sum.h"
#include "infer/core/indexing.h"
#include "tests/unit/harness.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_VARIABLES = 24,
    MOST_QUERIED = 5
};

typedef enum table_style {
    STYLE_SMOOTH,
    STYLE_TIED,
    STYLE_CONSTANT_AXIS,
    STYLE_LOG,
    N_MILD_STYLES,
    STYLE_WIDE = N_MILD_STYLES,
    STYLE_TINY_OR_ONE,
    STYLE_HUGE_COSTS,
    N_STYLES
} table_style;

void *trial_alloc(trial *t, size_t count, size_t item_size)
{
    void *room = pgmb_arena_alloc(&t->model.arena, count, item_size);
    if (!room)
        abort();
    return memset(room, 0, count * item_size);
}

static uint32_t between(trial *t, uint32_t least, uint32_t most)
{
    return least + pgmb_random_below(&t->random, most - least + 1);
}

static bool chance(trial *t, double probability)
{
    return pgmb_random_uniform(&t->random) < probability;
}

/* Every variable, in random order. */
static uint32_t *shuffled_variables(trial *t)
{
    uint32_t *variables = trial_alloc(t, t->model.n_variables, sizeof *variables);
    for (uint32_t v = 0; v < t->model.n_variables; v++) {
        uint32_t other = between(t, 0, v);
        variables[v] = variables[other];
        variables[other] = v;
    }
    return variables;
}

static double random_entry(trial *t, table_style style)
{
    double uniform = pgmb_random_uniform(&t->random);
    switch (style) {
    case STYLE_TIED:
        return between(t, 1, 2);
    case STYLE_LOG:
        return 6 * uniform - 3;
    case STYLE_WIDE:
        return pow(10, 628 * uniform - 320);
    case STYLE_TINY_OR_ONE:
        return chance(t, 0.5) ? 1e-200 * (1 + uniform) : 1;
    case STYLE_HUGE_COSTS:
        return chance(t, 0.5) ? uniform - 1e6 : uniform;
    default:
        return 0.1 + 2 * uniform;
    }
}

static void add_factor(trial *t, const trial_recipe *recipe, const uint32_t *scope, uint32_t arity)
{
    table_style style = between(t, 0, (recipe->is_extreme ? N_STYLES : N_MILD_STYLES) - 1);
    if (style == STYLE_CONSTANT_AXIS && recipe->shape == SHAPE_COMPLETE)
        style = STYLE_SMOOTH;
    bool is_log = style == STYLE_LOG || style == STYLE_HUGE_COSTS;
    double zero = is_log ? -INFINITY : 0;
    double zero_share = recipe->has_zeros && chance(t, 0.3) ? 0.25 : 0;
    size_t n_entries =
        (size_t)pgmb_scope_entries(t->model.cardinalities, (pgmb_indices){scope, arity});
    size_t period = n_entries;
    if (style == STYLE_CONSTANT_AXIS && arity)
        period /= t->model.cardinalities[scope[0]];

    double *table = trial_alloc(t, n_entries, sizeof *table);
    for (size_t i = 0; i < period; i++)
        table[i] = chance(t, zero_share) ? zero : random_entry(t, style);
    for (size_t i = period; i < n_entries; i++)
        table[i] = table[i - period];
    t->model.factors[t->model.n_factors++] =
        (pgmb_factor){scope, table, n_entries, arity, .is_log = is_log};
}

static void add_variables(trial *t, const trial_recipe *recipe)
{
    uint32_t most = recipe->shape == SHAPE_COMPLETE ? MOST_VARIABLES : between(t, 0, 16);
    t->model.cardinalities = trial_alloc(t, MOST_VARIABLES, sizeof(uint32_t));
    double assignments = 1;
    while (t->model.n_variables < most) {
        uint32_t cardinality = between(t, recipe->least_states, recipe->most_states);
        assignments *= cardinality;
        if (assignments > recipe->most_assignments)
            break;
        t->model.cardinalities[t->model.n_variables++] = cardinality;
    }
}

static void add_pairs(trial *t, const trial_recipe *recipe)
{
    const uint32_t *variables = shuffled_variables(t);
    for (uint32_t i = 0; i < t->model.n_variables; i++) {
        for (uint32_t j = 0; j < i; j++) {
            uint32_t *scope = trial_alloc(t, 2, sizeof *scope);
            scope[0] = variables[i];
            scope[1] = variables[j];
            add_factor(t, recipe, scope, 2);
        }
    }
}

/* Keeps the variables that no factor joins yet, and joins them. Returns how many. */
static uint32_t avoid_loops(const trial *t, uint32_t *components, uint32_t *scope, uint32_t arity)
{
    uint32_t kept = arity > 0;
    for (uint32_t i = 1; i < arity; i++) {
        uint32_t merged = components[scope[i]];
        if (merged == components[scope[0]])
            continue;
        scope[kept++] = scope[i];
        for (uint32_t v = 0; v < t->model.n_variables; v++)
            if (components[v] == merged)
                components[v] = components[scope[0]];
    }
    return kept;
}

/* The child is the last of the scope, or else the first. */
static void add_distributions(trial *t, const trial_recipe *recipe, const uint32_t *scope,
                              uint32_t arity, bool child_is_last)
{
    size_t n_entries =
        (size_t)pgmb_scope_entries(t->model.cardinalities, (pgmb_indices){scope, arity});
    size_t length = t->model.cardinalities[scope[child_is_last ? arity - 1 : 0]];
    size_t stride = child_is_last ? 1 : n_entries / length;
    bool is_marked = child_is_last && chance(t, 0.7);
    double total = is_marked ? 1 : 1 + pgmb_random_uniform(&t->random);
    double *table = trial_alloc(t, n_entries, sizeof *table);
    for (size_t row = 0; row < n_entries / length; row++) {
        double *first = table + (child_is_last ? row * length : row);
        size_t certain = between(t, 0, (uint32_t)length - 1);
        double sum = 0;
        for (size_t s = 0; s < length; s++) {
            bool is_zero = s != certain && recipe->has_zeros && chance(t, 0.2);
            sum += first[s * stride] = is_zero ? 0 : random_entry(t, STYLE_SMOOTH);
        }
        for (size_t s = 0; s < length; s++)
            first[s * stride] *= total / sum;
    }
    t->model.factors[t->model.n_factors++] =
        (pgmb_factor){scope, table, n_entries, arity, .is_conditional = is_marked};
}

static void add_network(trial *t, const trial_recipe *recipe)
{
    const uint32_t *order = shuffled_variables(t);
    for (uint32_t i = 0; i < t->model.n_variables; i++) {
        uint32_t *scope = trial_alloc(t, i + 1, sizeof *scope);
        bool child_is_last = chance(t, 0.8);
        uint32_t n_parents = 0;
        for (uint32_t j = 0; j < i && n_parents + 1 < recipe->most_arity; j++)
            if (chance(t, 2.0 / i))
                scope[!child_is_last + n_parents++] = order[j];
        scope[child_is_last ? n_parents : 0] = order[i];
        add_distributions(t, recipe, scope, n_parents + 1, child_is_last);
    }
}

static void add_cancelling_pair(trial *t, const uint32_t *scope, uint32_t arity)
{
    size_t n_entries =
        (size_t)pgmb_scope_entries(t->model.cardinalities, (pgmb_indices){scope, arity});
    double *tables = trial_alloc(t, 2 * n_entries, sizeof *tables);
    for (size_t i = 0; i < n_entries; i++) {
        double huge = 1e12 * ((double)between(t, 0, 2) - 1);
        tables[i] = huge + 1e-3 * random_entry(t, STYLE_LOG);
        tables[n_entries + i] = -huge + 1e-3 * random_entry(t, STYLE_LOG);
    }
    for (size_t i = 0; i < 2; i++)
        t->model.factors[t->model.n_factors++] =
            (pgmb_factor){scope, tables + i * n_entries, n_entries, arity, .is_log = true};
}

static void add_factors(trial *t, const trial_recipe *recipe)
{
    t->model.factors = trial_alloc(t, recipe->most_factors + MOST_VARIABLES * MOST_VARIABLES / 2,
                                   sizeof(pgmb_factor));
    if (recipe->shape == SHAPE_COMPLETE)
        add_pairs(t, recipe);
    if (recipe->shape == SHAPE_BAYESIAN)
        add_network(t, recipe);
    uint32_t *components = shuffled_variables(t);
    for (uint32_t left = between(t, 0, recipe->most_factors); left > 0; left--) {
        uint32_t *scope = shuffled_variables(t);
        uint32_t arity = chance(t, 0.05) ? 0 : between(t, 1, recipe->most_arity);
        arity = PGMB_MIN(arity, t->model.n_variables);
        if (recipe->shape == SHAPE_FOREST)
            arity = avoid_loops(t, components, scope, arity);
        if (recipe->shape == SHAPE_CANCELLING && chance(t, 0.5))
            add_cancelling_pair(t, scope, arity);
        else
            add_factor(t, recipe, scope, arity);
    }
}

static void add_cases(trial *t, const trial_recipe *recipe)
{
    t->model.n_cases = recipe->n_cases;
    t->model.cases = trial_alloc(t, recipe->n_cases, sizeof(pgmb_evidence));
    for (size_t c = 1; c < recipe->n_cases; c++) {
        const uint32_t *variables = shuffled_variables(t);
        pgmb_observation *seen = trial_alloc(t, t->model.n_variables, sizeof *seen);
        size_t count = 0;
        for (uint32_t i = 0; i < t->model.n_variables; i++) {
            uint32_t state = between(t, 0, t->model.cardinalities[variables[i]] - 1);
            if (chance(t, recipe->observed_share))
                seen[count++] = (pgmb_observation){variables[i], state};
        }
        t->model.cases[c] = (pgmb_evidence){seen, count};
    }
}

void trial_run(trial_recipe recipe, size_t count, void (*check)(trial *))
{
    const char *multiple = getenv("PGMB_TRIALS");
    count *= multiple ? strtoul(multiple, NULL, 10) : 1;
    pgmb_request request = pgmb_default_request();
    pgmb_workspace fresh = {pgmb_budget_new(request.memory_bytes), .plans = pgmb_plan_cache_new()};
    if (!fresh.budget || !fresh.plans)
        abort();
    for (uint64_t seed = 0; seed < count; seed++) {
        trial t = {seed, pgmb_random_stream(seed, 0), .request = request, fresh, fresh};
        add_variables(&t, &recipe);
        add_factors(&t, &recipe);
        add_cases(&t, &recipe);
        uint32_t n_queried = between(&t, 0, PGMB_MIN(t.model.n_variables, MOST_QUERIED));
        t.request.query = (pgmb_indices){shuffled_variables(&t), n_queried};
        t.request.seed = seed;
        check(&t);
        pgmb_workspace_free(&t.reference);
        pgmb_workspace_free(&t.tested);
        pgmb_arena_free(&t.model.arena);
    }
    pgmb_plan_cache_free(fresh.plans);
    pgmb_budget_free(fresh.budget);
}

static const pgmb_answer *answer_cases(trial *t, pgmb_workspace *workspace, pgmb_request request)
{
    pgmb_answer *answers = trial_alloc(t, t->model.n_cases, sizeof *answers);
    pgmb_infer(workspace, &t->model, &request, t->model.cases, t->model.n_cases, answers);
    return answers;
}

const pgmb_answer *trial_enumerate(trial *t)
{
    pgmb_request request = t->request;
    request.engine = PGMB_ENGINE_BRUTE;
    return answer_cases(t, &t->reference, request);
}

const pgmb_answer *trial_infer(trial *t)
{
    return answer_cases(t, &t->tested, t->request);
}

bool trial_expect(const trial *t, bool condition, const char *what)
{
    if (!condition)
        printf("\n    seed %zu, %s, %zu threads, %s: %s", (size_t)t->seed, pgmb_isa_name(),
               t->request.n_threads, t->setting ? t->setting : "defaults", what);
    CU_ASSERT(condition);
    return condition;
}

bool trial_expect_status(const trial *t, const pgmb_answer *got, pgmb_status want)
{
    if (got->status != want)
        printf("\n    status is %d, not %d: %s", got->status, want,
               got->message ? got->message : "");
    return trial_expect(t, got->status == want, "status");
}

static bool is_close(double got, double want)
{
    return got == want || (isfinite(want) && fabs(got - want) <= 1e-9 * fmax(1, fabs(want)));
}

bool trial_expect_close(const trial *t, const char *what, double got, double want)
{
    if (!is_close(got, want))
        printf("\n    %s is %.17g, not %.17g", what, got, want);
    return trial_expect(t, is_close(got, want), what);
}

bool trial_expect_rows(const trial *t, const char *what, pgmb_real_rows got, pgmb_real_rows want)
{
    if (!trial_expect(t, got.n_rows == want.n_rows, what))
        return false;
    if (want.n_rows == 0)
        return true;
    size_t offset_bytes = (want.n_rows + 1) * sizeof *want.offsets;
    if (!trial_expect(t, memcmp(got.offsets, want.offsets, offset_bytes) == 0, what))
        return false;
    for (size_t i = 0; i < want.offsets[want.n_rows]; i++)
        if (!is_close(got.values[i], want.values[i]))
            return trial_expect_close(t, what, got.values[i], want.values[i]);
    return true;
}

double trial_log_value(const trial *t, pgmb_evidence evidence, const uint32_t *assignment)
{
    for (uint32_t v = 0; v < t->model.n_variables; v++)
        if (assignment[v] >= t->model.cardinalities[v])
            return -INFINITY;
    for (size_t i = 0; i < evidence.count; i++)
        if (assignment[evidence.observations[i].variable] != evidence.observations[i].state)
            return -INFINITY;
    pgmb_sum total = {0};
    for (uint32_t f = 0; f < t->model.n_factors; f++) {
        const pgmb_factor *factor = &t->model.factors[f];
        pgmb_sum_add(&total,
                     pgmb_log_entry(factor, pgmb_entry_at(t->model.cardinalities,
                                                          pgmb_scope_of(factor), assignment)));
    }
    return pgmb_sum_value(total);
}
