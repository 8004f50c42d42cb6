#ifndef PGMB_TESTS_FUZZ_SOURCE_H
#define PGMB_TESTS_FUZZ_SOURCE_H

#include "io/source.h"

#include <stdlib.h>
#include <string.h>

/* A copy of the bytes with the NUL that readers expect. Close it with pgmb_input_close. */
static inline pgmb_input input_of(const char *name, const void *bytes, size_t size)
{
    char *copy = calloc(size + 1, 1);
    if (!copy)
        abort();
    if (size > 0)
        memcpy(copy, bytes, size);
    return (pgmb_input){.source = {.name = name, .bytes = copy, .size = size}, .buffer = copy};
}

#endif
