// A TMA load behind an mbarrier, and a read of another block's shared memory. Both need sm_90.
#include <cooperative_groups.h>
#include <cuda.h>

#include "check.h"

extern "C" __global__ void tma_copy(const __grid_constant__ CUtensorMap map, int *out) {
    __shared__ alignas(128) int tile[32];
    __shared__ unsigned long long ready;
    unsigned to = __cvta_generic_to_shared(tile), barrier = __cvta_generic_to_shared(&ready), has_passed;
    if (!threadIdx.x) asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(barrier) : "memory");
    __syncthreads();
    if (!threadIdx.x) {
        asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 128;" ::"r"(barrier) : "memory");
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     " [%0], [%1, {0, 0}], [%2];" ::"r"(to),
                     "l"(&map), "r"(barrier)
                     : "memory");
    }
    do
        asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, 1, 0, p;}"
                     : "=r"(has_passed)
                     : "r"(barrier)
                     : "memory");
    while (!has_passed);
    out[threadIdx.x] = tile[threadIdx.x];
}

extern "C" __global__ void __cluster_dims__(2) swap_ranks(int *out) {
    __shared__ int rank;
    cooperative_groups::cluster_group cluster = cooperative_groups::this_cluster();
    rank = cluster.block_rank();
    cluster.sync();
    out[blockIdx.x] = *cluster.map_shared_rank(&rank, 1 - cluster.block_rank());
    cluster.sync();
}

int main() {
    int *in = numbers(32, 5), *out = numbers(32, 0), *ranks = numbers(2, 0);
    cuuint64_t size[] = {16, 2}, strides[] = {64};
    cuuint32_t box[] = {16, 2}, steps[] = {1, 1};
    CUtensorMap map;
    CHECK(cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_INT32, 2, in, size, strides, box, steps,
                                 CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                                 CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE));
    tma_copy<<<1, 32>>>(map, out);
    swap_ranks<<<2, 1>>>(ranks);
    CHECK(cudaDeviceSynchronize());
    printf("arrays %p\n", (void *)in);
    return verdict(out[31] == 155 && ranks[0] == 1 && ranks[1] == 0);
}
