#include "base/checksum.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t checksum_of(Text bytes) {
    return XXH3_64bits(bytes.data, bytes.length);
}
