// Usage: twins NAME
// Each kernel comes twice: NAME_right is correct, and NAME_wrong differs from it by one fault. A block has 128 threads.
#include <cuda_fp16.h>

#include <cstdint>
#include <cstring>

#include "check.h"

#define PARAMETERS const float *in, float *out, int *flag, int count
#define TWINS(name)                                                                                                    \
    template <bool IS_WRONG> __device__ __forceinline__ void name(PARAMETERS, int thread);                             \
    extern "C" __global__ void name##_right(PARAMETERS) { name<false>(in, out, flag, count, threadIdx.x); }            \
    extern "C" __global__ void name##_wrong(PARAMETERS) { name<true>(in, out, flag, count, threadIdx.x); }             \
    template <bool IS_WRONG> __device__ __forceinline__ void name(PARAMETERS, int thread)

enum { THREADS = 128 };

TWINS(rotate) {
    __shared__ float ring[THREADS];
    ring[thread] = in[thread];
    if (!IS_WRONG) __syncthreads();
    out[thread] = ring[(thread + 32) % THREADS];
}

TWINS(neighbours) {
    __shared__ volatile float row[THREADS];
    row[thread] = in[thread];
    if (!IS_WRONG) __syncwarp();
    out[thread] = row[thread ^ 3];
}

TWINS(message) {
    __shared__ volatile float letter;
    __shared__ volatile int is_sent;
    if (!thread) is_sent = 0;
    __syncthreads();
    if (thread == 64) {
        letter = in[0];
        if (!IS_WRONG) __threadfence_block();
        is_sent = 1;
    } else if (!thread) {
        while (!is_sent) {
        }
        __threadfence_block();
        out[0] = letter;
    }
}

TWINS(total) {
    if (IS_WRONG)
        *out += in[thread];
    else
        atomicAdd(out, in[thread]);
}

TWINS(halo) {
    __shared__ float row[THREADS + 1];
    row[thread] = in[thread];
    if (!IS_WRONG && !thread) row[THREADS] = 0;
    __syncthreads();
    out[thread] = row[thread] + row[thread + 1];
}

// Allocations are rounded up, so that a GPU does not notice this one.
TWINS(overrun) {
    __shared__ volatile float row[THREADS + 1];
    row[thread + (IS_WRONG ? 2 * count : 1)] = in[thread];
}

TWINS(columns) {
    __shared__ float tile[32][IS_WRONG ? 32 : 33];
    for (int column = thread / 32; column < 32; column += 4)
        tile[thread % 32][column] = in[thread];
    __syncthreads();
    out[thread] = tile[thread / 32][thread % 32];
}

TWINS(deviation) {
    float variance = in[thread] - 1000;
    out[thread] = rsqrtf(IS_WRONG ? variance : fmaxf(variance, 1));
}

TWINS(narrowing) {
    float large = (in[thread] + 1) * 70000;
    ((__half *)out)[thread] = __float2half(IS_WRONG ? large : fminf(large, 65504));
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
#define PTX(text, ...) asm volatile(text ::__VA_ARGS__ : "memory")
#else
#define PTX(...)
#endif
#define SHARED(pointer) "r"(uint32_t(__cvta_generic_to_shared(pointer)))
#define AWAIT(barrier) PTX("{.reg .pred p; again: mbarrier.try_wait.parity.shared.b64 p, [%0], 0; @!p bra again;}", SHARED(barrier))

TWINS(bulk_store) {
    __shared__ alignas(128) float tile[THREADS];
    tile[thread] = in[thread];
    if (!IS_WRONG) PTX("fence.proxy.async.shared::cta;");
    __syncthreads();
    if (thread) return;
    PTX("cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], 512;", "l"(out), SHARED(tile));
    PTX("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;");
}

TWINS(elected) {
    __shared__ float row[THREADS];
    [[maybe_unused]] __shared__ uint64_t ready;
    if (!thread) PTX("mbarrier.init.shared.b64 [%0], 4;", SHARED(&ready));
    __syncthreads();
    row[thread] = in[thread];
    if (!IS_WRONG) __syncwarp();
    if (thread % 32 == 0) PTX("mbarrier.arrive.shared.b64 _, [%0];", SHARED(&ready));
    AWAIT(&ready);
    out[thread] = row[(thread + 33) % THREADS];
}

TWINS(bulk_load) {
    __shared__ alignas(128) float tile[THREADS];
    [[maybe_unused]] __shared__ uint64_t ready;
    if (!thread) PTX("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;", SHARED(&ready));
    __syncthreads();
    if (!thread) {
        PTX("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;", SHARED(&ready), "r"(IS_WRONG ? 1024 : 512));
        PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], 512, [%2];", SHARED(tile), "l"(in), SHARED(&ready));
    }
    AWAIT(&ready);
    out[thread] = tile[thread];
}

#define BOTH(name) {#name "_right", name##_right}, {#name "_wrong", name##_wrong}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*kernel)(PARAMETERS);
    } KERNELS[] = {BOTH(rotate),  BOTH(neighbours), BOTH(message),   BOTH(total),      BOTH(halo),    BOTH(overrun),
                   BOTH(columns), BOTH(deviation),  BOTH(narrowing), BOTH(bulk_store), BOTH(elected), BOTH(bulk_load)};
    for (const auto &[name, kernel] : KERNELS) {
        if (argc != 2 || strcmp(argv[1], name)) continue;
        kernel<<<1, THREADS>>>((float *)numbers(THREADS, 0), (float *)numbers(THREADS, 0), numbers(1, 0), 4);
        CHECK(cudaDeviceSynchronize());
        return 0;
    }
    return 2;
}
