#include "base/hash.h"

#include "base/hash_avx2.h"
#include "base/machine.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t hash_bytes(const void *data, size_t size, uint64_t seed) {
#ifdef __x86_64__
    enum { WORTH_ASKING = 1024 };
    if (size >= WORTH_ASKING && machine_simd_level() >= SIMD_AVX2)
        return hash_bytes_avx2(data, size, seed);
#endif
    return XXH3_64bits_withSeed(data ? data : "", data ? size : 0, seed);
}
