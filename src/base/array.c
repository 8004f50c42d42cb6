#include "base/array.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LEAST_CAPACITY = 16,
    LEAST_HUGE_BYTES = 4 << 20 /* which is sure to span a huge page */
};

void pgmb_ask_for_huge_pages(void *start, size_t size)
{
    size_t into_page = (uintptr_t)start % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)start - into_page, into_page + size, MADV_HUGEPAGE);
}

void *pgmb_realloc_huge(void *block, size_t size)
{
    void *bytes = realloc(block, size);
    if (bytes && size >= LEAST_HUGE_BYTES)
        pgmb_ask_for_huge_pages(bytes, size);
    return bytes;
}

bool pgmb_array_grow(void *items_pointer, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t larger = PGMB_MAX(wanted, 2 * *capacity + LEAST_CAPACITY);
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    size_t size;
    if (__builtin_mul_overflow(larger, item_size, &size))
        return false;
    items = pgmb_realloc_huge(items, size);
    if (!items)
        return false;
    memcpy(items_pointer, &items, sizeof items);
    *capacity = larger;
    return true;
}
