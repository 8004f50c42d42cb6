/* Folding one value after another into a 64-bit key. */
#ifndef PGMB_BASE_HASH_H
#define PGMB_BASE_HASH_H

#include "base/digest.h"
#include "base/random.h"

#include <string.h>

static inline void pgmb_hash_bytes(uint64_t *hash, const void *bytes, size_t size)
{
    *hash = pgmb_digest(bytes, size, *hash);
}

static inline void pgmb_hash_count(uint64_t *hash, uint64_t count)
{
    *hash = pgmb_mix(pgmb_mix(*hash + 1) + count);
}

static inline void pgmb_hash_real(uint64_t *hash, double real)
{
    pgmb_hash_bytes(hash, &real, sizeof real);
}

/* The text may be NULL. */
static inline void pgmb_hash_text(uint64_t *hash, const char *text)
{
    pgmb_hash_bytes(hash, text, text ? strlen(text) + 1 : 0);
}

#endif
