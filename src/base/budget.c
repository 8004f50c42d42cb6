#include "base/budget.h"

#include "base/array.h"
#include "base/cgroup.h"
#include "base/error.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    HUGE_PAGE_BYTES = 2 << 20,
    SMALL_STEP_BYTES = 64 << 10, /* blocks below a huge page come in multiples of this */
    MOST_IDLE_BLOCKS = 256
};

struct pgmb_budget {
    pthread_mutex_t lock;
    pthread_cond_t returned;
    size_t capacity_bytes;
    size_t out_bytes;
    size_t idle_bytes;
    size_t n_idle;
    pgmb_block idle[MOST_IDLE_BLOCKS];
};

/* ---- What the system allows ---- */

static size_t default_bytes;

static void find_default_bytes(void)
{
    size_t least = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t group = pgmb_cgroup_of_process().memory_bytes;
    least = PGMB_MIN(least, group);
    struct rlimit address_space;
    if (getrlimit(RLIMIT_AS, &address_space) == 0)
        least = PGMB_MIN(least, address_space.rlim_cur);
    default_bytes = least / 4 * 3;
}

size_t pgmb_default_memory_bytes(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_default_bytes);
    return default_bytes;
}

/* ---- Blocks ---- */

/* The kernel gives huge pages only to aligned ranges, so map more and cut off the ends. */
static void *map_block(size_t size)
{
    size_t slack = size >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : 0;
    char *start =
        mmap(NULL, size + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    if (slack == 0)
        return start;
    size_t before = pgmb_round_up((uintptr_t)start, slack) - (uintptr_t)start;
    if (before > 0)
        munmap(start, before);
    munmap(start + before + size, slack - before);
    pgmb_ask_for_huge_pages(start + before, size);
    return start + before;
}

static pgmb_block remove_idle(pgmb_budget *budget, size_t index)
{
    pgmb_block block = budget->idle[index];
    budget->idle[index] = budget->idle[--budget->n_idle];
    budget->idle_bytes -= block.size;
    return block;
}

static void unmap_one_idle(pgmb_budget *budget)
{
    pgmb_block block = remove_idle(budget, 0);
    munmap(block.bytes, block.size);
}

/* The smallest idle block that is large enough, or a zeroed one. A block that fills much of the
 * budget is cut to size, so that a small model does not keep a large one waiting. */
static pgmb_block reuse(pgmb_budget *budget, size_t size)
{
    size_t best = SIZE_MAX;
    for (size_t i = 0; i < budget->n_idle; i++)
        if (budget->idle[i].size >= size &&
            (best == SIZE_MAX || budget->idle[i].size < budget->idle[best].size))
            best = i;
    if (best == SIZE_MAX)
        return (pgmb_block){0};
    pgmb_block block = remove_idle(budget, best);
    if (block.size - size > budget->capacity_bytes / 4) {
        munmap((char *)block.bytes + size, block.size - size);
        block.size = size;
    }
    return block;
}

static pgmb_block map_within_budget(pgmb_budget *budget, size_t size)
{
    /* One block that was too small makes way, so there are never more blocks than threads. */
    if (budget->n_idle > 0)
        unmap_one_idle(budget);
    while (budget->n_idle > 0 &&
           budget->out_bytes + budget->idle_bytes + size > budget->capacity_bytes)
        unmap_one_idle(budget);
    void *bytes = map_block(size);
    return (pgmb_block){bytes, bytes ? size : 0};
}

pgmb_budget *pgmb_budget_new(size_t capacity_bytes)
{
    pgmb_budget *budget = malloc(sizeof *budget);
    if (budget)
        *budget = (pgmb_budget){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                                .capacity_bytes = capacity_bytes};
    return budget;
}

void pgmb_budget_trim(pgmb_budget *budget)
{
    pthread_mutex_lock(&budget->lock);
    while (budget->n_idle > 0)
        unmap_one_idle(budget);
    pthread_mutex_unlock(&budget->lock);
}

void pgmb_budget_free(pgmb_budget *budget)
{
    if (budget)
        pgmb_budget_trim(budget);
    free(budget);
}

pgmb_status pgmb_budget_take(pgmb_budget *budget, size_t size, const pgmb_deadline *deadline,
                             pgmb_block *block, pgmb_error *err)
{
    PGMB_TRY(pgmb_deadline_check(deadline, err));
    if (size > PTRDIFF_MAX / 2)
        return pgmb_fail_memory(err);
    size =
        pgmb_round_up(size + !size, size >= HUGE_PAGE_BYTES ? HUGE_PAGE_BYTES : SMALL_STEP_BYTES);

    pthread_mutex_lock(&budget->lock);
    /* Whoever holds a block has a deadline too, so this wait needs none. */
    while (budget->out_bytes > 0 && budget->out_bytes + size > budget->capacity_bytes) {
        double started = pgmb_now();
        pthread_cond_wait(&budget->returned, &budget->lock);
        pgmb_deadline_postpone(deadline, pgmb_now() - started);
    }
    *block = reuse(budget, size);
    if (!block->bytes)
        *block = map_within_budget(budget, size);
    budget->out_bytes += block->size;
    pthread_mutex_unlock(&budget->lock);
    return block->bytes ? PGMB_OK : pgmb_fail_memory(err);
}

void pgmb_budget_give(pgmb_budget *budget, pgmb_block block)
{
    pthread_mutex_lock(&budget->lock);
    budget->out_bytes -= block.size;
    if (budget->n_idle == MOST_IDLE_BLOCKS)
        unmap_one_idle(budget);
    budget->idle[budget->n_idle++] = block;
    budget->idle_bytes += block.size;
    pthread_cond_broadcast(&budget->returned);
    pthread_mutex_unlock(&budget->lock);
}
