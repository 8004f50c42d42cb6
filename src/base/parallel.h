/* Spreading one job over the threads that have nothing else to do. */
#ifndef PGMB_BASE_PARALLEL_H
#define PGMB_BASE_PARALLEL_H

#include <stddef.h>

/* `worker` is below n_threads, and no two calls that run at once have the same one. */
typedef void pgmb_parallel_body(void *context, size_t index, size_t worker);

/* Calls body for every index below count, on up to n_threads threads, and waits for them all.
 * Inside an OpenMP team the helpers are tasks, which the threads idle at its barrier pick up;
 * outside of one it starts a team. */
void pgmb_parallel_for(size_t count, size_t n_threads, pgmb_parallel_body *body, void *context);

/* Calls body once on each thread of a new team of up to n_threads. Those that finish early help
 * with the parallel loops of the others. */
void pgmb_parallel_team(size_t n_threads, void (*body)(void *context), void *context);

#endif
