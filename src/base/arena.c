#include "base/arena.h"

#include "base/array.h"

#include <sanitizer/asan_interface.h>
#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = alignof(max_align_t),
    FIRST_CHUNK_BYTES = 32 << 10,
    /* Chunks double up to this size. A larger request has a chunk to itself. */
    LARGEST_CHUNK_BYTES = 1 << 20,
    MOST_SPARE_CHUNKS = 8
};

struct pgmb_arena_chunk {
    struct pgmb_arena_chunk *previous;
    size_t capacity;
    alignas(ALIGNMENT) char bytes[];
};
typedef struct pgmb_arena_chunk chunk;

static chunk *take_spare(pgmb_arena *arena, size_t bytes)
{
    for (chunk **link = &arena->spare; *link; link = &(*link)->previous) {
        chunk *found = *link;
        if (found->capacity >= bytes) {
            *link = found->previous;
            return found;
        }
    }
    return NULL;
}

static chunk *new_chunk(const pgmb_arena *arena, size_t bytes)
{
    size_t capacity = arena->total_bytes + FIRST_CHUNK_BYTES;
    if (capacity > LARGEST_CHUNK_BYTES)
        capacity = LARGEST_CHUNK_BYTES;
    if (capacity < bytes)
        capacity = bytes;
    chunk *fresh = pgmb_realloc_huge(NULL, sizeof *fresh + capacity);
    if (fresh) {
        fresh->capacity = capacity;
        ASAN_POISON_MEMORY_REGION(fresh->bytes, capacity);
    }
    return fresh;
}

void *pgmb_arena_alloc(pgmb_arena *arena, size_t count, size_t item_size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, item_size, &bytes) || bytes > PTRDIFF_MAX / 2)
        return NULL;
    size_t padded = pgmb_round_up(bytes, ALIGNMENT);
    if (!arena->chunk || padded > arena->chunk->capacity - arena->used) {
        chunk *next = take_spare(arena, padded);
        if (!next)
            next = new_chunk(arena, padded);
        if (!next)
            return NULL;
        next->previous = arena->chunk;
        arena->chunk = next;
        arena->used = 0;
        arena->total_bytes += next->capacity;
    }
    void *room = arena->chunk->bytes + arena->used;
    arena->used += padded;
    ASAN_UNPOISON_MEMORY_REGION(room, bytes);
    return room;
}

void *pgmb_arena_copy(pgmb_arena *arena, const void *items, size_t count, size_t item_size)
{
    void *copy = pgmb_arena_alloc(arena, count, item_size);
    if (copy && count)
        memcpy(copy, items, count * item_size);
    return copy;
}

char *pgmb_arena_text(pgmb_arena *arena, const char *text, size_t length)
{
    char *copy = pgmb_arena_alloc(arena, length + 1, 1);
    if (copy) {
        memcpy(copy, text, length);
        copy[length] = '\0';
    }
    return copy;
}

const char **pgmb_arena_texts(pgmb_arena *arena, const char *const *texts, size_t count,
                              size_t stride)
{
    const char **copies = (const char **)pgmb_arena_alloc(arena, count, sizeof *copies);
    for (size_t i = 0; copies && i < count; i++) {
        copies[i] = pgmb_arena_text(arena, texts[i * stride], strlen(texts[i * stride]));
        if (!copies[i])
            return NULL;
    }
    return copies;
}

pgmb_arena_mark pgmb_arena_tell(const pgmb_arena *arena)
{
    return (pgmb_arena_mark){arena->chunk, arena->used};
}

static void release_newest(pgmb_arena *arena)
{
    chunk *newest = arena->chunk;
    arena->chunk = newest->previous;
    arena->total_bytes -= newest->capacity;

    size_t n_spare = 0;
    for (const chunk *spare = arena->spare; spare; spare = spare->previous)
        n_spare++;
    if (n_spare >= MOST_SPARE_CHUNKS || newest->capacity > LARGEST_CHUNK_BYTES) {
        free(newest);
        return;
    }
    ASAN_POISON_MEMORY_REGION(newest->bytes, newest->capacity);
    newest->previous = arena->spare;
    arena->spare = newest;
}

void pgmb_arena_rewind(pgmb_arena *arena, pgmb_arena_mark mark)
{
    while (arena->chunk != mark.chunk)
        release_newest(arena);
    arena->used = mark.used;
    if (mark.chunk)
        ASAN_POISON_MEMORY_REGION(mark.chunk->bytes + mark.used, mark.chunk->capacity - mark.used);
}

void pgmb_arena_reset(pgmb_arena *arena)
{
    pgmb_arena_rewind(arena, (pgmb_arena_mark){NULL, 0});
}

void pgmb_arena_free(pgmb_arena *arena)
{
    pgmb_arena_reset(arena);
    while (arena->spare) {
        chunk *spare = arena->spare;
        arena->spare = spare->previous;
        free(spare);
    }
}
