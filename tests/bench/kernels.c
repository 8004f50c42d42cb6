/* The contraction kernel against what the core can do. Prints work, figures and share. */
#include "base/array.h"
#include "base/budget.h"
#include "infer/infer.h"
#include "infer/kernels/contract.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    RUNS = 7,
    CHAINS = 12, /* of dependent multiply-adds: enough to fill two pipelines */
    ROUNDS = 4 << 20,
    TABLE_ENTRIES = 1 << 24
};

static const double GIGA = 1e9;

#ifdef __x86_64__
#include <immintrin.h>

#define PEAK_LOOP(name, instructions, type, splat, multiply_add)                                   \
    __attribute__((target(instructions))) static double name(void)                                 \
    {                                                                                              \
        type sums[CHAINS];                                                                         \
        for (int i = 0; i < CHAINS; i++)                                                           \
            sums[i] = splat(i);                                                                    \
        for (int round = 0; round < ROUNDS; round++) {                                             \
            _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++) sums[i] =                    \
                multiply_add(sums[i], splat(0.5), splat(1));                                       \
        }                                                                                          \
        for (int i = 1; i < CHAINS; i++)                                                           \
            sums[0] += sums[i];                                                                    \
        return sums[0][0];                                                                         \
    }

PEAK_LOOP(peak_avx512, "avx512f", __m512d, _mm512_set1_pd, _mm512_fmadd_pd)
PEAK_LOOP(peak_avx2, "avx2,fma", __m256d, _mm256_set1_pd, _mm256_fmadd_pd)
#endif

static const struct isa {
    const char *name;
    double width;
    double (*volatile peak_loop)(void);
} ISAS[] = {
#ifdef __x86_64__
    {"avx512", 8, peak_avx512},
    {"avx2", 4, peak_avx2},
#endif
    {NULL, 0, NULL},
};

static double peak_rate(const struct isa *isa)
{
    double best = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        double start = pgmb_now();
        isa->peak_loop();
        best = fmin(best, pgmb_now() - start);
    }
    return isa->width * CHAINS * ROUNDS / best;
}

/* Bytes read and written a second, by the C library's copy. */
static double copy_rate(const pgmb_contraction *c)
{
    double best = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        double start = pgmb_now();
        memcpy(c->z, c->x, TABLE_ENTRIES * sizeof(double));
        best = fmin(best, pgmb_now() - start);
    }
    return 2.0 * TABLE_ENTRIES * sizeof(double) / best;
}

/* A letter per binary variable, innermost first: m in x and z, n in y and z, k in x and y, b in
 * all. Returns the seconds of the contraction. */
static double time_step(pgmb_contraction *c, const char *variables)
{
    static const char *const HAS[PGMB_TABLES] = {"mkb", "nkb", "mnb"};
    size_t strides[PGMB_TABLES] = {1, 1, 1};
    pgmb_nest_clear(&c->nest);
    for (const char *v = variables; *v; v++) {
        pgmb_loop loop = {2, {0, 0, 0}};
        for (int t = 0; t < PGMB_TABLES; t++) {
            loop.stride[t] = strchr(HAS[t], *v) ? strides[t] : 0;
            strides[t] *= loop.stride[t] ? 2 : 1;
        }
        pgmb_nest_add(&c->nest, loop);
    }
    double best = INFINITY;
    for (int run = 0; run < RUNS; run++) {
        double start = pgmb_now();
        pgmb_contract(c);
        best = fmin(best, pgmb_now() - start);
    }
    return best;
}

static void report(const struct isa *isa, pgmb_contraction *c)
{
    static const char *const PRODUCTS[][2] = {
        {"512-cubed matrix product", "mmmmmmmmmnnnnnnnnnkkkkkkkkk"},
        {"the same, variables interleaved", "mnmnmnmnmnmnmnmnmnkkkkkkkkk"},
    };
    double peak = peak_rate(isa);
    for (size_t i = 0; i < PGMB_COUNT(PRODUCTS); i++) {
        double seconds = time_step(c, PRODUCTS[i][1]);
        double rate = (double)c->nest.count / seconds;
        printf("%s: %s, of the peak\t%.1f of %.1f G multiply-adds/s\t%g\n", isa->name,
               PRODUCTS[i][0], rate / GIGA, peak / GIGA, rate / peak);
    }
    double bandwidth = copy_rate(c);
    double rate = 2.0 * TABLE_ENTRIES * sizeof(double) / time_step(c, "mmmmmmmmmmmmbmmmmmmmmmmnk");
    printf("%s: 2^24 entries against a small table, of memcpy\t%.1f of %.1f GB/s\t%g\n", isa->name,
           rate / GIGA, bandwidth / GIGA, rate / bandwidth);
}

int main(void)
{
    size_t bytes = PGMB_TABLES * sizeof(double) * TABLE_ENTRIES + PGMB_KERNEL_SCRATCH_BYTES;
    pgmb_budget *budget = pgmb_budget_new(bytes);
    pgmb_block block;
    pgmb_error err;
    if (!budget || pgmb_budget_take(budget, bytes, NULL, &block, &err) != PGMB_OK)
        return 1;
    double *entries = block.bytes;
    for (size_t i = 0; i < bytes / sizeof(double); i++)
        entries[i] = 1;
    pgmb_contraction c = {.numbers = PGMB_DOUBLES, .scale = 1, .n_threads = 1};
    c.x = entries;
    c.y = entries + TABLE_ENTRIES;
    c.z = entries + 2 * TABLE_ENTRIES;
    c.scratch = (char *)(entries + PGMB_TABLES * TABLE_ENTRIES);
    for (const struct isa *isa = ISAS; isa->name; isa++) {
        if (pgmb_isa_select(isa->name))
            report(isa, &c);
    }
    pgmb_budget_give(budget, block);
    pgmb_budget_free(budget);
    return 0;
}
