#include "base/arena.h"
#include "base/array.h"
#include "base/cgroup.h"
#include "base/digest.h"
#include "base/error.h"
#include "base/hash_table.h"
#include "base/parallel.h"
#include "base/random.h"
#include "base/sum.h"
#include "io/path.h"
#include "tests/unit/harness.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

static void test_arena_rewind_keeps_earlier_allocations(void)
{
    pgmb_arena arena = {0};
    const char *kept = pgmb_arena_text(&arena, "kept!", 4);
    pgmb_arena_mark mark = pgmb_arena_tell(&arena);
    size_t before = arena.total_bytes;
    CU_ASSERT_PTR_NOT_NULL(pgmb_arena_alloc(&arena, 1 << 20, sizeof(double)));
    pgmb_arena_rewind(&arena, mark);
    CU_ASSERT_EQUAL(arena.total_bytes, before);
    CU_ASSERT_STRING_EQUAL(kept, "kept");
    pgmb_arena_free(&arena);
}

static void test_arena_refuses_a_size_that_overflows(void)
{
    pgmb_arena arena = {0};
    CU_ASSERT_PTR_NULL(pgmb_arena_alloc(&arena, SIZE_MAX / 2, sizeof(double)));
}

static void test_array_keeps_its_items_as_it_grows(void)
{
    PGMB_ARRAY(int) numbers = {0};
    for (int i = 0; i < 1000; i++)
        CU_ASSERT(pgmb_array_push(&numbers, i));
    for (size_t i = 0; i < numbers.count; i++)
        CU_ASSERT_EQUAL(numbers.items[i], (int)i);
    free(numbers.items);
}

static void test_error_can_quote_itself(void)
{
    pgmb_error err;
    CU_ASSERT_EQUAL(pgmb_fail(&err, PGMB_TOO_LARGE, "needs %d", 7), PGMB_TOO_LARGE);
    CU_ASSERT_EQUAL(pgmb_fail_at(&err, "a.uai", 3, "%s", err.message), PGMB_ERROR);
    CU_ASSERT_STRING_EQUAL(err.message, "a.uai:3: needs 7");
}

static void count_visit(void *visits, size_t index, size_t worker)
{
    ((int *)visits)[index] += worker < 3 ? 1 : 100;
}

static void test_parallel_for_visits_each_index_once(void)
{
    int visits[500] = {0};
    pgmb_parallel_for(PGMB_COUNT(visits), 3, count_visit, visits);
    for (size_t i = 0; i < PGMB_COUNT(visits); i++)
        CU_ASSERT_EQUAL(visits[i], 1);
}

static void test_random_is_splitmix64(void)
{
    pgmb_random random = {0};
    CU_ASSERT_EQUAL(pgmb_random_bits(&random), 0xe220a8397b1dcdaf);
}

static void test_sum_keeps_what_rounding_loses(void)
{
    pgmb_sum sum = {0};
    pgmb_sum_add(&sum, 1);
    pgmb_sum_add(&sum, 1e100);
    pgmb_sum_add(&sum, -1e100);
    CU_ASSERT_EQUAL(pgmb_sum_value(sum), 1);
}

/* Three values share each hash, and the table grows many times. */
static void test_a_hash_table_gives_every_value_of_a_hash(void)
{
    const uint32_t n_hashes = 1000;
    pgmb_hash_table table = {0};
    for (uint32_t value = 0; value < 3 * n_hashes; value++) {
        CU_ASSERT_FATAL(pgmb_hash_table_reserve(&table, 1));
        pgmb_hash_table_add(&table, pgmb_mix_32(value % n_hashes), value);
    }
    for (uint32_t key = 0; key < 2 * n_hashes; key++) {
        uint32_t sum = 0;
        pgmb_hash_search search = pgmb_hash_table_search(&table, pgmb_mix_32(key));
        while (pgmb_hash_next(&search))
            sum += search.value;
        CU_ASSERT_EQUAL(sum, key < n_hashes ? 3 * (key + n_hashes) : 0);
    }
    free(table.slots);
}

static void test_digest_is_xxh3(void)
{
    uint64_t words[600];
    for (size_t i = 0; i < PGMB_COUNT(words); i++)
        words[i] = pgmb_mix(i);
    for (size_t size = 0; size < sizeof words; size += 7)
        CU_ASSERT_EQUAL(pgmb_digest(words, size, size % 3),
                        XXH3_64bits_withSeed(words, size, size % 3));
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *place)
{
    (void)about, (void)type, (void)place;
    return remove(path);
}

/* The files are pairs of name and content, ending with NULL. The first says what groups we are in.
 */
static pgmb_cgroup read_mock_cgroup(const char *const *files)
{
    char mount[] = "/tmp/pgmb-cgroup-XXXXXX";
    char path[PATH_MAX];
    CU_ASSERT_PTR_NOT_NULL_FATAL(mkdtemp(mount));
    for (const char *const *next = files; *next; next += 2) {
        pgmb_error err;
        snprintf(path, sizeof path, "%s/%s", mount, next[0]);
        CU_ASSERT_EQUAL(pgmb_path_make_parents(path, &err), PGMB_OK);
        FILE *file = fopen(path, "w");
        CU_ASSERT(file && fputs(next[1], file) >= 0 && fclose(file) == 0);
    }
    snprintf(path, sizeof path, "%s/%s", mount, files[0]);
    pgmb_cgroup limits = pgmb_cgroup_read(path, mount);
    nftw(mount, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    return limits;
}

static void test_cgroup_takes_the_least_limits_above_it(void)
{
    // clang-format off
    pgmb_cgroup limits = read_mock_cgroup((const char *[]){
        "self", "0::/a/b\n",
        "a/b/memory.max", "max\n",
        "a/b/memory.high", "3000\n",
        "a/b/cpu.max", "max 100000\n",
        "a/memory.max", "4000\n",
        "a/cpu.max", "250000 100000\n",
        "other/cpu.max", "1000 100000\n", NULL});
    CU_ASSERT(limits.memory_bytes == 3000 && limits.n_cpus == 3);

    limits = read_mock_cgroup((const char *[]){
        "self", "0::/\n",
        "cpu.max", "50000 100000\n", NULL});
    CU_ASSERT(limits.memory_bytes == SIZE_MAX && limits.n_cpus == 1);

    limits = read_mock_cgroup((const char *[]){
        "self", "5:cpuset:/x\n4:memory:/job\n3:cpu,cpuacct:/job\nnonsense\n",
        "memory/job/memory.limit_in_bytes", "5000\n",
        "cpu/job/cpu.cfs_quota_us", "-1\n",
        "cpu/job/cpu.cfs_period_us", "100000\n",
        "cpu/cpu.cfs_quota_us", "200000\n",
        "cpu/cpu.cfs_period_us", "100000\n", NULL});
    CU_ASSERT(limits.memory_bytes == 5000 && limits.n_cpus == 2);
    // clang-format on
}

CU_TestInfo pgmb_tests[] = {
    PGMB_TEST(test_arena_rewind_keeps_earlier_allocations),
    PGMB_TEST(test_arena_refuses_a_size_that_overflows),
    PGMB_TEST(test_array_keeps_its_items_as_it_grows),
    PGMB_TEST(test_cgroup_takes_the_least_limits_above_it),
    PGMB_TEST(test_a_hash_table_gives_every_value_of_a_hash),
    PGMB_TEST(test_digest_is_xxh3),
    PGMB_TEST(test_error_can_quote_itself),
    PGMB_TEST(test_parallel_for_visits_each_index_once),
    PGMB_TEST(test_random_is_splitmix64),
    PGMB_TEST(test_sum_keeps_what_rounding_loses),
    CU_TEST_INFO_NULL,
};
