#include "unloading.h"

#include <algorithm>

#pragma weak cuLibraryGetKernelCount // drivers have it from CUDA 12.4 on

namespace warpsight {

bool Unloading::follows(nvbit_api_cuda_t id) {
    return id == API_CUDA_cuLibraryGetKernel || id == API_CUDA_cuLibraryEnumerateKernels ||
           id == API_CUDA_cuLibraryGetModule || id == API_CUDA_cuKernelGetFunction || id == API_CUDA_cuLibraryUnload ||
           id == API_CUDA_cuModuleUnload;
}

void Unloading::see_handles(nvbit_api_cuda_t id, const void *parameters) {
    if (id == API_CUDA_cuLibraryGetKernel) {
        const auto &given = *static_cast<const cuLibraryGetKernel_params *>(parameters);
        parts_[given.library].insert(*given.pKernel);
    } else if (id == API_CUDA_cuLibraryEnumerateKernels) {
        const auto &given = *static_cast<const cuLibraryEnumerateKernels_params *>(parameters);
        unsigned count = 0; // the program may have given more room than there are kernels
        if (cuLibraryGetKernelCount && cuLibraryGetKernelCount(&count, given.lib) == CUDA_SUCCESS)
            parts_[given.lib].insert(given.kernels, given.kernels + std::min(count, given.numKernels));
    } else if (id == API_CUDA_cuLibraryGetModule) {
        const auto &given = *static_cast<const cuLibraryGetModule_params *>(parameters);
        parts_[given.library].insert(*given.pMod);
    } else if (id == API_CUDA_cuKernelGetFunction) {
        const auto &given = *static_cast<const cuKernelGetFunction_params *>(parameters);
        parts_[given.kernel].insert(*given.pFunc);
    }
}

Handles Unloading::take_unloaded(nvbit_api_cuda_t id, const void *parameters) {
    std::vector<const void *> unloaded;
    if (id == API_CUDA_cuModuleUnload) unloaded.push_back(static_cast<const cuModuleUnload_params *>(parameters)->hmod);
    if (id == API_CUDA_cuLibraryUnload)
        unloaded.push_back(static_cast<const cuLibraryUnload_params *>(parameters)->library);
    for (size_t i = 0; i < unloaded.size(); i++)
        if (auto found = parts_.extract(unloaded[i]))
            unloaded.insert(unloaded.end(), found.mapped().begin(), found.mapped().end());
    return {unloaded.begin(), unloaded.end()};
}

} // namespace warpsight
