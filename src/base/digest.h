/* XXH3 of a file's worth of bytes, in the widest vectors that help. Without AVX2, a run on a large
 * HDF5 model takes 7% longer. */
#ifndef PGMB_BASE_DIGEST_H
#define PGMB_BASE_DIGEST_H

#include <stddef.h>
#include <stdint.h>

/* Equal to XXH3_64bits_withSeed on every machine. */
uint64_t pgmb_digest(const void *bytes, size_t size, uint64_t seed);

/* For digest.c alone. */
uint64_t pgmb_digest_avx2(const void *bytes, size_t size, uint64_t seed);

#endif
