#include "base/parallel.h"

#include "base/array.h"
#include "base/cgroup.h"
#include "base/float_mode.h"
#include "pgmbatch.h"

#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>

size_t pgmb_usable_threads(void)
{
    size_t count = (size_t)omp_get_max_threads();
    return getenv("OMP_NUM_THREADS") ? count : PGMB_MIN(count, pgmb_cgroup_of_process().n_cpus);
}

typedef struct loop {
    atomic_size_t next;
    size_t count;
    pgmb_parallel_body *body;
    void *context;
} loop;

static void drain(loop *shared, size_t worker)
{
    for (size_t i = shared->next++; i < shared->count; i = shared->next++)
        shared->body(shared->context, i, worker);
}

/* OpenMP's threads may also be the host's. */
static void drain_in_own_mode(loop *shared, size_t worker)
{
    PGMB_USE_OWN_FLOAT_MODE();
    drain(shared, worker);
}

static void drain_with_tasks(loop *shared, size_t n_workers)
{
#pragma omp taskgroup
    {
        for (size_t worker = 1; worker < n_workers; worker++) {
#pragma omp task firstprivate(worker)
            drain_in_own_mode(shared, worker);
        }
        drain_in_own_mode(shared, 0);
    }
}

/* A forked child has none of its parent's threads, but libgomp would wait for them. */
static bool has_lost_its_team;

static void note_fork(void)
{
    has_lost_its_team = true;
}

static void register_fork_handler(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

static void watch_for_forks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_fork_handler);
}

void pgmb_parallel_team(size_t n_threads, void (*body)(void *context), void *context)
{
    watch_for_forks();
#pragma omp parallel num_threads(has_lost_its_team ? 1 : (int)n_threads)
    {
        PGMB_USE_OWN_FLOAT_MODE();
        body(context);
    }
}

void pgmb_parallel_for(size_t count, size_t n_threads, pgmb_parallel_body *body, void *context)
{
    loop shared = {0, count, body, context};
    size_t n_workers = PGMB_MIN(count, n_threads);
    if (n_workers <= 1 || has_lost_its_team) {
        drain(&shared, 0);
    } else if (omp_in_parallel()) {
        drain_with_tasks(&shared, n_workers);
    } else {
        watch_for_forks();
#pragma omp parallel num_threads((int)n_threads)
#pragma omp single
        drain_with_tasks(&shared, n_workers);
    }
}
