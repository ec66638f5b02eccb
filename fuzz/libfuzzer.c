// libFuzzer's entry. FUZZ_TARGET chooses the target, so that one link serves them all.
#include <stdlib.h>

#include "targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *name = getenv("FUZZ_TARGET");
    target_run(target_named(name ? name : ""), (Text){(const char *)data, size});
    return 0;
}
