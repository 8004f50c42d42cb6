/* Growable arrays on the heap: `PGMB_ARRAY(double) values = {0};`, and `free(values.items)`. */
#ifndef PGMB_BASE_ARRAY_H
#define PGMB_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

#define PGMB_COUNT(fixed_array) (sizeof(fixed_array) / sizeof *(fixed_array))
#define PGMB_MIN(a, b) ((a) < (b) ? (a) : (b))
#define PGMB_MAX(a, b) ((a) > (b) ? (a) : (b))

/* How many parts of `size` cover `count`. */
static inline size_t pgmb_divide_up(size_t count, size_t size)
{
    return (count + size - 1) / size;
}

static inline size_t pgmb_round_up(size_t count, size_t step)
{
    return pgmb_divide_up(count, step) * step;
}

#define PGMB_ARRAY(type)                                                                           \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Both are false if memory runs out, and then leave the array as it was. */
#define pgmb_array_reserve(array, wanted)                                                          \
    ((wanted) <= (array)->capacity ||                                                              \
     pgmb_array_grow(&(array)->items, &(array)->capacity, wanted, sizeof *(array)->items))
#define pgmb_array_push(array, ...)                                                                \
    (pgmb_array_reserve(array, (array)->count + 1) &&                                              \
     ((array)->items[(array)->count++] = (__VA_ARGS__), true))

bool pgmb_array_grow(void *items_pointer, size_t *capacity, size_t wanted, size_t item_size);

/* They take fewer faults to fill, and fewer misses in the TLB to jump about in. */
void pgmb_ask_for_huge_pages(void *start, size_t size);

/* As realloc, but asks for huge pages if the block is large. */
void *pgmb_realloc_huge(void *block, size_t size);

#endif
