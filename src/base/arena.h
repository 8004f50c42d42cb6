/* Memory that is released all at once. A zeroed arena is empty. One thread uses it at a time. */
#ifndef PGMB_BASE_ARENA_H
#define PGMB_BASE_ARENA_H

#include <stddef.h>

typedef struct pgmb_arena {
    struct pgmb_arena_chunk *chunk; /* the newest; each points to the one before */
    struct pgmb_arena_chunk *spare; /* released, and kept for reuse */
    size_t used;                    /* bytes handed out of the newest chunk */
    size_t total_bytes;             /* in all chunks but the spare ones */
} pgmb_arena;

typedef struct pgmb_arena_mark {
    struct pgmb_arena_chunk *chunk;
    size_t used;
} pgmb_arena_mark;

/* Uninitialised room for `count` items, or NULL if memory runs out or the size overflows. */
void *pgmb_arena_alloc(pgmb_arena *arena, size_t count, size_t item_size);
void *pgmb_arena_copy(pgmb_arena *arena, const void *items, size_t count, size_t item_size);
/* A NUL-terminated copy of `length` bytes. */
char *pgmb_arena_text(pgmb_arena *arena, const char *text, size_t length);
/* Copies of `count` texts, which lie `stride` apart in their array. */
const char **pgmb_arena_texts(pgmb_arena *arena, const char *const *texts, size_t count,
                              size_t stride);

/* Rewinding to a mark releases what was allocated after it. */
pgmb_arena_mark pgmb_arena_tell(const pgmb_arena *arena);
void pgmb_arena_rewind(pgmb_arena *arena, pgmb_arena_mark mark);
/* Releases everything, keeping a few small chunks for reuse. */
void pgmb_arena_reset(pgmb_arena *arena);
void pgmb_arena_free(pgmb_arena *arena);

#endif
