#include "batch/memory.h"

#include "base/array.h"
#include "base/error.h"

#include <malloc.h>
#include <sys/resource.h>

enum {
    /* Code and libraries, HDF5's caches, the output's buffers and the cache of plans. */
    PROGRAM_BYTES = 20 << 20,
    THREADS_SHARE = 16, /* one part in so many */
    /* Up to this, memory that is freed stays with malloc, which saves faulting it in again. */
    MOST_KEPT_BYTES = 32 << 20,
    KEPT_SHARE = 256,
    SMALL_HEAP_BYTES = 256 << 10
};

/* Faulting in fresh pages takes a third of the time of a run on one model, and a huge page costs as
 * much as 50 of the 512 that it stands for. The advice outlasts the block, which stays in the heap
 * for what is allocated next. A run that needs little never reaches it. */
static void prefer_huge_pages(size_t heap_bytes)
{
    if (heap_bytes <= SMALL_HEAP_BYTES)
        return;
    char *heap = malloc(heap_bytes);
    if (heap)
        pgmb_ask_for_huge_pages(heap + SMALL_HEAP_BYTES, heap_bytes - SMALL_HEAP_BYTES);
    free(heap);
}

void pgmb_tune_malloc(size_t total_bytes)
{
    int kept = (int)PGMB_MIN(total_bytes / KEPT_SHARE, MOST_KEPT_BYTES);
    mallopt(M_MMAP_THRESHOLD, kept);
    mallopt(M_TRIM_THRESHOLD, 2 * kept);
    /* Each further arena takes 64 MiB of address space. */
    struct rlimit address_space;
    if (getrlimit(RLIMIT_AS, &address_space) == 0 && address_space.rlim_cur != RLIM_INFINITY)
        mallopt(M_ARENA_MAX, 1);
    prefer_huge_pages((size_t)kept / 2);
}

pgmb_status pgmb_memory_init(pgmb_memory *memory, size_t total_bytes, pgmb_error *err)
{
    total_bytes = PGMB_MAX(total_bytes, PGMB_LEAST_MEMORY_BYTES);
    size_t thread_bytes = PGMB_MAX(total_bytes / THREADS_SHARE, 2 * (size_t)PGMB_THREAD_BYTES);
    size_t shared_bytes = total_bytes - PROGRAM_BYTES - thread_bytes;
    *memory = (pgmb_memory){
        .most_threads = thread_bytes / PGMB_THREAD_BYTES,
        .table_bytes = shared_bytes / 4 * 3,
        .allowance_bytes = shared_bytes / 4,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .released = PTHREAD_COND_INITIALIZER,
    };
    memory->budget = pgmb_budget_new(memory->table_bytes);
    return memory->budget ? PGMB_OK : pgmb_fail_memory(err);
}

void pgmb_memory_free(pgmb_memory *memory)
{
    pgmb_budget_free(memory->budget);
}

/* Models that are half way go before new ones, which would only add to what is held. */
static bool must_wait(const pgmb_memory *memory, size_t held, size_t wanted)
{
    if (held == 0 && memory->n_growing > 0)
        return true;
    return memory->n_running > 0 && memory->claimed_bytes - held + wanted > memory->allowance_bytes;
}

void pgmb_memory_claim(pgmb_memory *memory, size_t *claim_bytes, size_t wanted_bytes,
                       const pgmb_deadline *deadline)
{
    size_t held = *claim_bytes;
    if (held > memory->allowance_bytes && wanted_bytes == 0)
        malloc_trim(0);
    pthread_mutex_lock(&memory->lock);
    memory->n_running -= held > 0;
    memory->n_growing += held > 0;
    while (wanted_bytes > held && must_wait(memory, held, wanted_bytes)) {
        double started = pgmb_now();
        pthread_cond_wait(&memory->released, &memory->lock);
        pgmb_deadline_postpone(deadline, pgmb_now() - started);
    }
    memory->n_growing -= held > 0;
    memory->n_running += wanted_bytes > 0;
    memory->claimed_bytes += wanted_bytes - held;
    pthread_cond_broadcast(&memory->released);
    pthread_mutex_unlock(&memory->lock);

    *claim_bytes = wanted_bytes;
    if (wanted_bytes > memory->allowance_bytes)
        pgmb_budget_trim(memory->budget);
}

size_t pgmb_memory_for_tables(const pgmb_memory *memory, size_t claim_bytes)
{
    size_t excess = claim_bytes - PGMB_MIN(claim_bytes, memory->allowance_bytes);
    return memory->table_bytes - PGMB_MIN(excess, memory->table_bytes);
}
