#include "infer/contract/program/heap.h"

#include "base/array.h"

#include <string.h>

pgmb_heap pgmb_heap_of(pgmb_job *job, size_t most_tables)
{
    pgmb_heap heap = {PGMB_SCRATCH(job, pgmb_hole, most_tables + 2), 1, 0};
    heap.holes[0] = (pgmb_hole){0, SIZE_MAX};
    return heap;
}

static void remove_hole(pgmb_heap *heap, pgmb_hole *gone)
{
    heap->n_holes--;
    memmove(gone, gone + 1, (size_t)(heap->holes + heap->n_holes - gone) * sizeof *gone);
}

size_t pgmb_heap_take(pgmb_heap *heap, size_t entries)
{
    pgmb_hole *best = &heap->holes[heap->n_holes - 1];
    for (pgmb_hole *h = heap->holes; h < heap->holes + heap->n_holes; h++) {
        if (h->end - h->start >= entries && h->end - h->start < best->end - best->start)
            best = h;
    }
    size_t start = best->start;
    best->start += entries;
    heap->size = PGMB_MAX(heap->size, best->start);
    if (best->start == best->end)
        remove_hole(heap, best);
    return start;
}

void pgmb_heap_give(pgmb_heap *heap, size_t start, size_t entries)
{
    pgmb_hole freed = {start, start + entries};
    pgmb_hole *h = &heap->holes[heap->n_holes - 1];
    while (h > heap->holes && h[-1].start > freed.start)
        h--;
    if (h->start == freed.end) {
        h->start = freed.start;
    } else {
        memmove(h + 1, h, (size_t)(heap->holes + heap->n_holes++ - h) * sizeof *h);
        *h = freed;
    }
    if (h > heap->holes && h[-1].end == h->start) {
        h[-1].end = h->end;
        remove_hole(heap, h);
    }
}
