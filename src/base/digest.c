#include "base/digest.h"

#include <xxhash.h>

uint64_t pgmb_digest(const void *bytes, size_t size, uint64_t seed)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return pgmb_digest_avx2(bytes, size, seed);
#endif
    return XXH3_64bits_withSeed(bytes, size, seed);
}
