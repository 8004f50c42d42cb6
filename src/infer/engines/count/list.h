/* Lists that grow in a job's scratch memory. A zeroed one is empty. */
#ifndef PGMB_INFER_ENGINES_COUNT_LIST_H
#define PGMB_INFER_ENGINES_COUNT_LIST_H

#include "base/array.h"
#include "infer/core/job.h"

#include <string.h>

#define PGMB_LIST(type)                                                                            \
    struct {                                                                                       \
        type *items;                                                                               \
        uint32_t count;                                                                            \
        uint32_t capacity;                                                                         \
    }

typedef PGMB_LIST(uint32_t) pgmb_index_list;

/* Returns a copy of the items with twice the room. */
static inline void *pgmb_list_grow(pgmb_job *job, const void *items, uint32_t *capacity,
                                   size_t item_size)
{
    const uint32_t least = 4;
    uint32_t count = *capacity;
    if (count > UINT32_MAX / 4)
        pgmb_job_unwind(job, pgmb_fail_memory(&job->error));
    *capacity = PGMB_MAX(2 * count, least);
    void *room = pgmb_job_alloc(job, &job->workspace->scratch, *capacity, item_size);
    return items ? memcpy(room, items, count * item_size) : room;
}

#define pgmb_list_push(job, list, ...)                                                             \
    do {                                                                                           \
        if ((list)->count == (list)->capacity)                                                     \
            (list)->items =                                                                        \
                pgmb_list_grow(job, (list)->items, &(list)->capacity, sizeof *(list)->items);      \
        (list)->items[(list)->count] = (__VA_ARGS__);                                              \
        (list)->count++;                                                                           \
    } while (0)

#endif
