/* Nested loops that step through three tables at once. */
#ifndef PGMB_INFER_KERNELS_NEST_H
#define PGMB_INFER_KERNELS_NEST_H

#include <stddef.h>

enum {
    PGMB_X,
    PGMB_Y,
    PGMB_Z,
    PGMB_TABLES
};

enum {
    /* Each loop at least doubles the count of a nest, which a size_t holds. */
    PGMB_MOST_LOOPS = 64
};

typedef struct pgmb_loop {
    size_t extent;              /* at least 2 */
    size_t stride[PGMB_TABLES]; /* in entries; 0 for a table without this variable */
} pgmb_loop;

/* The first loop is the innermost. */
typedef struct pgmb_nest {
    size_t count; /* the product of the extents */
    size_t n_loops;
    pgmb_loop loops[PGMB_MOST_LOOPS];
} pgmb_nest;

/* Where one iteration is in each table. */
typedef struct pgmb_offset {
    size_t in[PGMB_TABLES];
} pgmb_offset;

static inline pgmb_offset pgmb_offset_after(pgmb_offset at, const pgmb_loop *loop, size_t steps)
{
    return (pgmb_offset){{at.in[PGMB_X] + steps * loop->stride[PGMB_X],
                          at.in[PGMB_Y] + steps * loop->stride[PGMB_Y],
                          at.in[PGMB_Z] + steps * loop->stride[PGMB_Z]}};
}

static inline void pgmb_nest_clear(pgmb_nest *nest)
{
    nest->count = 1;
    nest->n_loops = 0;
}

/* Adds an outer loop. */
static inline void pgmb_nest_add(pgmb_nest *nest, pgmb_loop loop)
{
    nest->count *= loop.extent;
    nest->loops[nest->n_loops++] = loop;
}

/* The same, but lengthens the last loop if the new one just continues it in all three tables. */
void pgmb_nest_fuse(pgmb_nest *nest, const pgmb_loop *loop);

/* Exchanges the roles of two tables. */
static inline void pgmb_nest_swap(pgmb_nest *nest, int table, int other)
{
    for (size_t i = 0; i < nest->n_loops; i++) {
        size_t *stride = nest->loops[i].stride;
        size_t kept = stride[table];
        stride[table] = stride[other];
        stride[other] = kept;
    }
}

/* Lists the offsets of `count` iterations, starting at `first`. */
void pgmb_nest_offsets(const pgmb_nest *nest, size_t first, size_t count, pgmb_offset *offsets);

#endif
