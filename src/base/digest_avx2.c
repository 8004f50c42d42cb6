/* The library is built for any x86-64, but its header compiles for the instructions allowed here.
 */
#include "base/digest.h"

#define XXH_INLINE_ALL
#include <immintrin.h>
#include <xxhash.h>

uint64_t pgmb_digest_avx2(const void *bytes, size_t size, uint64_t seed)
{
    uint64_t digest = XXH3_64bits_withSeed(bytes, size, seed);
    /* GCC leaves this out after xxHash's code, and all later SSE code is then up to 3 times slower.
     */
    _mm256_zeroupper();
    return digest;
}
