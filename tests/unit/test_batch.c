#include "harness.h"

#include "base/array.h"
#include "batch/memory.h"
#include "batch/start_order.h"

#include <sched.h>
#include <string.h>

static const size_t MIB = 1 << 20;

enum {
    N_THREADS = 4,
    N_ROUNDS = 100
};

static void test_budget_reuses_a_returned_block(void)
{
    pgmb_error err;
    pgmb_block first;
    pgmb_block second;
    pgmb_budget *budget = pgmb_budget_new(64 * MIB);
    CU_ASSERT_EQUAL_FATAL(pgmb_budget_take(budget, 3 * MIB, NULL, &first, &err), PGMB_OK);
    CU_ASSERT_EQUAL((uintptr_t)first.bytes % (2 * MIB), 0);
    memset(first.bytes, 'x', 3 * MIB);
    pgmb_budget_give(budget, first);
    CU_ASSERT_EQUAL_FATAL(pgmb_budget_take(budget, MIB, NULL, &second, &err), PGMB_OK);
    CU_ASSERT_EQUAL(*(char *)second.bytes, 'x');
    pgmb_budget_give(budget, second);
    pgmb_budget_free(budget);
}

static void test_budget_lends_more_than_it_has_to_a_lone_thread(void)
{
    pgmb_error err;
    pgmb_block block;
    pgmb_budget *budget = pgmb_budget_new(MIB);
    CU_ASSERT_EQUAL(pgmb_budget_take(budget, SIZE_MAX, NULL, &block, &err), PGMB_NO_MEMORY);
    CU_ASSERT_EQUAL_FATAL(pgmb_budget_take(budget, 5 * MIB, NULL, &block, &err), PGMB_OK);
    CU_ASSERT(block.size >= 5 * MIB);
    pgmb_budget_give(budget, block);
    pgmb_budget_free(budget);
}

static void test_budget_makes_threads_take_turns(void)
{
    pgmb_budget *budget = pgmb_budget_new(10 * MIB);
    atomic_size_t out_bytes = 0;
    atomic_int n_faults = 0;
#pragma omp parallel for num_threads(N_THREADS) schedule(dynamic)
    for (size_t round = 0; round < N_ROUNDS; round++) {
        pgmb_error err;
        pgmb_block block = {0};
        n_faults += pgmb_budget_take(budget, round % 9 * MIB, NULL, &block, &err) != PGMB_OK;
        n_faults += atomic_fetch_add(&out_bytes, block.size) + block.size > 10 * MIB;
        sched_yield();
        out_bytes -= block.size;
        pgmb_budget_give(budget, block);
    }
    CU_ASSERT_EQUAL(n_faults, 0);
    pgmb_budget_free(budget);
}

static void test_waiting_postpones_a_deadline(void)
{
    _Atomic double postponed = 0;
    pgmb_deadline deadline = {.at_seconds = pgmb_now() - 1, .postponed_seconds = &postponed};
    pgmb_deadline_postpone(&deadline, 3600);
    CU_ASSERT_FALSE(pgmb_deadline_passed(&deadline));
}

static void test_a_deadline_that_has_passed_stays_so(void)
{
    _Atomic double postponed = 0;
    pgmb_deadline deadline = {.at_seconds = pgmb_now() - 1, .postponed_seconds = &postponed};
    CU_ASSERT(pgmb_deadline_passed(&deadline));
    pgmb_deadline_postpone(&deadline, 3600);
    CU_ASSERT(pgmb_deadline_passed(&deadline));
}

/* Every claim starts small and grows past half of the allowance, so all threads may be waiting. */
static void test_growing_claims_neither_deadlock_nor_overlap(void)
{
    pgmb_error err;
    pgmb_memory memory;
    CU_ASSERT_EQUAL_FATAL(pgmb_memory_init(&memory, 256 * MIB, &err), PGMB_OK);
    atomic_int n_large = 0;
    atomic_int n_overlaps = 0;
#pragma omp parallel for num_threads(N_THREADS) schedule(dynamic)
    for (size_t round = 0; round < N_ROUNDS; round++) {
        size_t claim = 0;
        pgmb_memory_claim(&memory, &claim, MIB, NULL);
        sched_yield();
        pgmb_memory_claim(&memory, &claim, memory.allowance_bytes / 3 * (2 + round % 3), NULL);
        n_overlaps += ++n_large > 1;
        sched_yield();
        n_large--;
        pgmb_memory_claim(&memory, &claim, 0, NULL);
    }
    CU_ASSERT_EQUAL(n_overlaps, 0);
    CU_ASSERT_EQUAL(memory.claimed_bytes, 0);
    pgmb_memory_free(&memory);
}

static void test_only_stragglers_start_early(void)
{
    /* Plenty follows the first 50, which is why it keeps its place. */
    const size_t sizes[] = {1, 50, 1, 1, 1, 70, 1, 1, 50, 1, 1, 2};
    const size_t first = 2, expected[] = {7, 10, 0, 1, 2, 3, 4, 5, 6, 8, 9, 11, 12, 13};
    pgmb_start_order start_order = pgmb_start_order_of(sizes, first, PGMB_COUNT(sizes), 2);
    for (size_t turn = 0; turn < PGMB_COUNT(expected); turn++)
        CU_ASSERT_EQUAL(pgmb_start_order_position(&start_order, turn), expected[turn]);
    CU_ASSERT_EQUAL(pgmb_start_order_of((size_t[]){9, 8, 9, 10}, 0, 4, 2).n_stragglers, 0);
}

CU_TestInfo pgmb_tests[] = {
    PGMB_TEST(test_budget_reuses_a_returned_block),
    PGMB_TEST(test_budget_lends_more_than_it_has_to_a_lone_thread),
    PGMB_TEST(test_budget_makes_threads_take_turns),
    PGMB_TEST(test_waiting_postpones_a_deadline),
    PGMB_TEST(test_a_deadline_that_has_passed_stays_so),
    PGMB_TEST(test_growing_claims_neither_deadlock_nor_overlap),
    PGMB_TEST(test_only_stragglers_start_early),
    CU_TEST_INFO_NULL,
};
