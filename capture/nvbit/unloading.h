// Which handles end with a module or a library. Older drivers cannot tell a kernel's library, so the calls that hand
// them out are watched.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "api.h"

namespace warpsight {

using Handles = std::unordered_set<const void *>; // of modules, kernels and functions

class Unloading {
  public:
    static bool follows(nvbit_api_cuda_t id);
    // After a call that succeeded.
    void see_handles(nvbit_api_cuda_t id, const void *parameters);
    void add_part(const void *whole, const void *part) {
        parts_[whole].insert(part);
    }
    // Before a call: what it will unload.
    Handles take_unloaded(nvbit_api_cuda_t id, const void *parameters);

  private:
    std::unordered_map<const void *, Handles> parts_; // of a library, and of a kernel
};

} // namespace warpsight
