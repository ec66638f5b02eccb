// Compiled and never run: as many kinds of memory, barrier and floating-point instruction as plain CUDA gives.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include <cstdio>

#define KERNEL extern "C" __global__ void
namespace groups = cooperative_groups;
__constant__ float table[64];

template <class Type> __device__ void through_memory(void *memory, int index) {
    __shared__ Type tile[64];
    Type own[40], *global = (Type *)memory;
    for (int i = 0; i < 40; i++)
        own[i] = global[i * index];
    tile[threadIdx.x] = own[index];
    __syncthreads();
    Type *either = index & 1 ? tile : global;
    either[index] = either[threadIdx.x];
    global[threadIdx.x] = tile[index];
}

KERNEL widths(void *memory, int index) {
    through_memory<signed char>(memory, index);
    through_memory<unsigned short>(memory, index);
    through_memory<float>(memory, index);
    through_memory<double>(memory, index);
    through_memory<float4>(memory, index);
}

template <class Type> __device__ void add_everywhere(void *memory, void *generic, Type value) {
    __shared__ Type sum;
    atomicAdd((Type *)memory, value);
    atomicAdd(&sum, atomicAdd((Type *)memory + 1, value));
    ((Type *)memory)[2] = atomicAdd(*(Type **)generic, sum);
}

KERNEL atomics(int *memory, void *generic) {
    __shared__ unsigned word;
    add_everywhere<int>(memory, generic, 3);
    add_everywhere<unsigned long long>(memory, generic, 3);
    add_everywhere<float>(memory, generic, 3);
    add_everywhere<double>(memory, generic, 3);
    add_everywhere<__half2>(memory, generic, __float2half2_rn(3));
    add_everywhere<__nv_bfloat162>(memory, generic, __float2bfloat162_rn(3));
    atomicAdd(&word, 1);
    memory[0] = atomicCAS(memory + 1, 0, 1) + atomicExch(&word, 2) + atomicMax(memory, 4) + atomicInc(&word, 9);
    cuda::atomic_ref<int, cuda::thread_scope_device> flag(memory[9]);
    flag.store(flag.load(cuda::memory_order_acquire) + 1, cuda::memory_order_release);
    __threadfence_block();
    memory[3] = __ldg(memory + 7) + __ldcv(memory + 8);
    __threadfence_system();
}

KERNEL barriers(int *memory, int count) {
    __shared__ alignas(16) int tile[256];
#pragma nv_diag_suppress static_var_with_dynamic_init
    __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
    if (!threadIdx.x) init(&barrier, count);
    int value = __syncthreads_count(memory[0]) + __syncthreads_or(memory[1]);
    cuda::memcpy_async(tile, memory, cuda::aligned_size_t<4>(4), barrier);
    barrier.arrive_and_wait();
    __pipeline_memcpy_async(tile + 4 * threadIdx.x, memory, 16, 8);
    __pipeline_commit();
    __pipeline_wait_prior(0);
    asm volatile("bar.arrive %0, 64; bar.sync 2, %0;" ::"r"(count));
    if (value > count) {
        __syncwarp(count);
        value = __shfl_xor_sync(count, value, 1) + __match_any_sync(count, value) + __reduce_add_sync(count, value);
        __nanosleep(value);
    }
    barrier.arrive_and_drop();
    groups::this_grid().sync();
    memory[2] = tile[value] + __ballot_sync(~0U, value) + clock();
}

template <class Type> __device__ Type functions(Type x, Type y) {
    return x / y + sqrt(x) + rsqrt(y) + exp(x) + log(y) + sin(x) + tanh(y) + pow(x, y) + fmax(fmax(x, y), x * y) +
           floor(x) + (x < y) + Type(int(x)) + Type((long long)y) + erf(x);
}

template <class Pair> __device__ Pair halves(Pair x, Pair y) {
    return __hfma2_relu(x, y, x + y) * __hmax2(x, y) + __hlt2(x, y) + h2exp(x) + h2sqrt(y) + (__hbeq2(x, y) ? x : x / y);
}

KERNEL arithmetic(float *f, double *d, __half2 *h, __nv_bfloat162 *b, __nv_fp8x2_e4m3 *q) {
    f += threadIdx.x, d += threadIdx.x, h += threadIdx.x, b += threadIdx.x, q += threadIdx.x;
    f[0] = functions(f[1], f[2]) + float(d[3]) + __low2float(h[3]) + __high2float(b[3]) + table[int(f[3])];
    d[0] = functions(d[1], d[2]) + f[4];
    h[0] = halves(h[1], h[2]) + __floats2half2_rn(f[5], f[6]) + __half2(q[1]);
    b[0] = halves(b[1], b[2]) + __floats2bfloat162_rn(f[5], f[6]);
    q[0] = __nv_fp8x2_e4m3(make_float2(f[7], __saturatef(f[8] * table[1] + table[2])));
}

template <class Input, class Sum, int M, int N, int K, class Stored = Input> __device__ void product(void *memory) {
    using namespace nvcuda::wmma;
    __shared__ alignas(32) Stored tile[1024];
    tile[threadIdx.x] = ((Stored *)memory)[threadIdx.x];
    __syncthreads();
    fragment<matrix_a, M, N, K, Input, row_major> a;
    fragment<matrix_b, M, N, K, Input, row_major> b;
    fragment<accumulator, M, N, K, Sum> sum;
    load_matrix_sync(a, tile, 32);
    load_matrix_sync(b, (Stored *)memory, 32);
    load_matrix_sync(sum, (Sum *)memory, 32, mem_row_major);
    mma_sync(sum, a, b, sum);
    store_matrix_sync((Sum *)memory, sum, 32, mem_col_major);
}

KERNEL matrices(void *memory) {
    product<__half, float, 16, 16, 16>(memory);
    product<__half, __half, 16, 16, 16>(memory);
    product<__nv_bfloat16, float, 16, 16, 16>(memory);
    product<nvcuda::wmma::precision::tf32, float, 16, 16, 8, float>(memory);
    product<signed char, int, 16, 16, 16>(memory);
    product<double, double, 8, 8, 4>(memory);
}

KERNEL textures(cudaTextureObject_t texture, cudaSurfaceObject_t surface, float *out) {
    float value = tex2D<float>(texture, out[0], out[1]) + tex1Dfetch<float>(texture, threadIdx.x) +
                  tex2Dgather<float4>(texture, out[2], 0).x + tex2DGrad<float>(texture, 0, 0, {out[3], 0}, {0, 1});
    surf2Dwrite(value + surf2Dread<float>(surface, 0, threadIdx.x), surface, 4, 4);
    asm volatile("prefetch.global.L2 [%0]; discard.global.L2 [%0], 128;" ::"l"(out));
    printf("%f\n", value);
}
