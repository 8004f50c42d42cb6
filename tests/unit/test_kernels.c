/* The vector kernels against the scalar reference, and that against a sum written out here. */
#include "base/array.h"
#include "base/random.h"
#include "infer/infer.h"
#include "infer/kernels/contract.h"
#include "tests/unit/harness.h"

#include <fenv.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    N_THREADS = 3,
    MOST_WORK = 1 << 20,
    N_TRIALS = 120
};

static const char *const ISAS[] = {"portable", "avx2", "avx512"};

typedef struct tables {
    pgmb_contraction contraction;
    size_t sizes[PGMB_TABLES];
    double *entries[PGMB_TABLES];
} tables;

/* Odd extents, a long prime one, and variables in any one, two or three of the tables. */
static void add_random_loops(pgmb_random *random, pgmb_nest *nest)
{
    static const size_t EXTENTS[] = {2, 2, 2, 2, 2, 3, 3, 4, 5, 7, 15, 21, 40, 67, 1031};
    size_t most_work = (size_t)MOST_WORK >> pgmb_random_below(random, 11);
    pgmb_nest_clear(nest);
    for (int i = 0; i < 40; i++) {
        pgmb_loop loop = {EXTENTS[pgmb_random_below(random, PGMB_COUNT(EXTENTS))], {1, 1, 1}};
        for (int removed = pgmb_random_below(random, 8) ? 1 : 2; removed > 0; removed--) {
            uint32_t table = pgmb_random_below(random, PGMB_TABLES + 1);
            if (table < PGMB_TABLES)
                loop.stride[table] = 0;
        }
        if (nest->count * loop.extent <= most_work)
            pgmb_nest_add(nest, loop);
    }
}

/* Like a factor, a table may have its axes in another order than the nest. */
static size_t assign_strides(pgmb_random *random, pgmb_nest *nest, int table)
{
    bool is_reversed = pgmb_random_below(random, 4) == 0;
    size_t size = 1;
    for (size_t i = 0; i < nest->n_loops; i++) {
        pgmb_loop *loop = &nest->loops[is_reversed ? nest->n_loops - 1 - i : i];
        loop->stride[table] *= size;
        size *= loop->stride[table] ? loop->extent : 1;
    }
    return size;
}

/* Small whole numbers: every order of summing gives the same result, and there are many ties. */
static tables random_tables(uint64_t seed, pgmb_numbers numbers)
{
    pgmb_random random = pgmb_random_stream(seed, 0);
    double zero = numbers == PGMB_LOGS ? -INFINITY : 0;
    double sign = numbers == PGMB_LOGS ? -1 : 1; /* an idle lane's 0 must not win a maximum */
    tables t = {.contraction = {.numbers = numbers, .seed = zero, .scale = 0.5}};
    t.contraction.continues = seed % 3 == 0;
    add_random_loops(&random, &t.contraction.nest);
    for (int i = 0; i < PGMB_TABLES; i++) {
        t.sizes[i] = assign_strides(&random, &t.contraction.nest, i);
        t.entries[i] = malloc(t.sizes[i] * sizeof(double));
        for (size_t j = 0; j < t.sizes[i]; j++) {
            uint32_t value = pgmb_random_below(&random, 50);
            t.entries[i][j] = value > 5 ? sign * value : zero;
        }
    }
    t.contraction.x = t.entries[PGMB_X];
    t.contraction.y = t.entries[PGMB_Y];
    t.contraction.z = t.entries[PGMB_Z];
    t.contraction.n_threads = seed % 2 ? 1 : N_THREADS;
    t.contraction.scratch = aligned_alloc(64, (size_t)N_THREADS * PGMB_KERNEL_SCRATCH_BYTES);
    return t;
}

static void free_tables(tables *t)
{
    for (int i = 0; i < PGMB_TABLES; i++)
        free(t->entries[i]);
    free(t->contraction.scratch);
}

static void compare_with_reference(uint64_t seed, pgmb_numbers numbers)
{
    tables t = random_tables(seed, numbers);
    size_t bytes = t.sizes[PGMB_Z] * sizeof(double);
    pgmb_contraction reference = t.contraction;
    reference.z = memcpy(malloc(bytes), t.entries[PGMB_Z], bytes);
    double *before = memcpy(malloc(bytes), t.entries[PGMB_Z], bytes);
    double peak = pgmb_contract_scalar(&reference);
    for (size_t i = 0; i < PGMB_COUNT(ISAS); i++) {
        if (!pgmb_isa_select(ISAS[i]))
            continue;
        memcpy(t.contraction.z, before, bytes);
        CU_ASSERT(pgmb_contract(&t.contraction) == peak || numbers == PGMB_LOGS);
        CU_ASSERT_EQUAL(memcmp(t.contraction.z, reference.z, bytes), 0);
    }
    free(before);
    free(reference.z);
    free_tables(&t);
}

static void test_every_instruction_set_sums_like_the_reference(void)
{
    for (uint64_t seed = 0; seed < N_TRIALS; seed++)
        compare_with_reference(seed, PGMB_DOUBLES);
}

static void test_every_instruction_set_maximises_like_the_reference(void)
{
    for (uint64_t seed = 0; seed < N_TRIALS; seed++)
        compare_with_reference(N_TRIALS + seed, PGMB_LOGS);
}

/* Exponents are far apart, close together, or equal, and some sums have only zeros. */
static pgmb_wide *widen(const double *entries, size_t count, pgmb_random *random)
{
    pgmb_wide *wides = malloc(count * sizeof *wides);
    for (size_t i = 0; i < count; i++) {
        double exponent = -5000.0 * pgmb_random_below(random, 3) - pgmb_random_below(random, 70);
        wides[i] = pgmb_wide_for_table(pgmb_wide_of(entries[i], exponent));
    }
    return wides;
}

/* The order of summing changes the last few digits. */
static bool is_nearly(pgmb_wide got, pgmb_wide want)
{
    if (want.mantissa == 0)
        return got.mantissa == 0 && got.exponent == -INFINITY;
    return got.mantissa >= 0.5 && got.mantissa < 1 && fabs(pgmb_wide_ratio(got, want) - 1) < 1e-12;
}

static void compare_wides_with_reference(uint64_t seed)
{
    tables t = random_tables(seed, PGMB_WIDES);
    pgmb_random random = pgmb_random_stream(seed, 1);
    pgmb_wide *wides[PGMB_TABLES];
    for (int i = 0; i < PGMB_TABLES; i++)
        wides[i] = widen(t.entries[i], t.sizes[i], &random);
    size_t bytes = t.sizes[PGMB_Z] * sizeof(pgmb_wide);
    pgmb_wide *want = memcpy(malloc(bytes), wides[PGMB_Z], bytes);
    pgmb_wide *got = malloc(bytes);
    t.contraction.x = wides[PGMB_X];
    t.contraction.y = wides[PGMB_Y];
    t.contraction.z = want;
    pgmb_contract_scalar(&t.contraction);
    for (size_t i = 0; i < PGMB_COUNT(ISAS); i++) {
        if (!pgmb_isa_select(ISAS[i]))
            continue;
        t.contraction.z = memcpy(got, wides[PGMB_Z], bytes);
        pgmb_contract(&t.contraction);
        size_t n_wrong = 0;
        for (size_t j = 0; j < t.sizes[PGMB_Z]; j++)
            n_wrong += !is_nearly(got[j], want[j]);
        CU_ASSERT_EQUAL(n_wrong, 0);
    }
    free(got);
    free(want);
    for (int i = 0; i < PGMB_TABLES; i++)
        free(wides[i]);
    free_tables(&t);
}

static void test_every_instruction_set_sums_wide_numbers_like_the_reference(void)
{
    for (uint64_t seed = 0; seed < N_TRIALS; seed++)
        compare_wides_with_reference(2 * N_TRIALS + seed);
}

static void test_reference_multiplies_matrices(void)
{
    const double x[] = {1, 2, 3, 4, 5, 6};    /* 2 by 3 */
    const double y[] = {7, 8, 9, 10, 11, 12}; /* 3 by 2 */
    const double want[] = {58, 64, 139, 154};
    double z[4];
    pgmb_contraction c = {.numbers = PGMB_DOUBLES, .x = x, .y = y, .z = z, .scale = 1};
    pgmb_nest_clear(&c.nest);
    pgmb_nest_add(&c.nest, (pgmb_loop){2, {0, 1, 1}});
    pgmb_nest_add(&c.nest, (pgmb_loop){3, {1, 2, 0}});
    pgmb_nest_add(&c.nest, (pgmb_loop){2, {3, 0, 2}});
    CU_ASSERT_EQUAL(pgmb_contract_scalar(&c), 154);
    for (size_t i = 0; i < PGMB_COUNT(want); i++)
        CU_ASSERT_EQUAL(z[i], want[i]);
}

static void test_an_underflow_on_any_thread_is_reported(void)
{
    static double x[MOST_WORK], z[MOST_WORK];
    const double y = 1e-200;
    pgmb_contraction c = {.x = x, .y = &y, .z = z, .scale = 1, .n_threads = N_THREADS};
    c.scratch = aligned_alloc(64, (size_t)N_THREADS * PGMB_KERNEL_SCRATCH_BYTES);
    pgmb_nest_clear(&c.nest);
    pgmb_nest_add(&c.nest, (pgmb_loop){MOST_WORK, {1, 0, 1}});
    for (size_t at = 0; at < MOST_WORK; at += MOST_WORK / 16) {
        feclearexcept(FE_UNDERFLOW);
        pgmb_contract(&c);
        CU_ASSERT_FALSE(fetestexcept(FE_UNDERFLOW));
        x[at] = 1e-200;
        pgmb_contract(&c);
        CU_ASSERT(fetestexcept(FE_UNDERFLOW));
        x[at] = 0;
    }
    free(c.scratch);
}

CU_TestInfo pgmb_tests[] = {
    PGMB_TEST(test_reference_multiplies_matrices),
    PGMB_TEST(test_every_instruction_set_sums_like_the_reference),
    PGMB_TEST(test_every_instruction_set_maximises_like_the_reference),
    PGMB_TEST(test_every_instruction_set_sums_wide_numbers_like_the_reference),
    PGMB_TEST(test_an_underflow_on_any_thread_is_reported),
    CU_TEST_INFO_NULL,
};
