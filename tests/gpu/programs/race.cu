// Usage: race [unchecked]
// The second warp reads what the first writes, with only a pause between them where a barrier belongs.
#include "check.h"

extern "C" __global__ void race(int *seen) {
    __shared__ volatile int box;
    if (threadIdx.x == 0) box = 0;
    __syncthreads();
    if (threadIdx.x == 0) box = 1;
    if (threadIdx.x == 32) {
        for (long long end = clock64() + 200000; clock64() < end;) {
        }
        *seen = box;
    }
}

int main(int argc, char **) {
    int *seen = numbers(1, 0);
    race<<<1, 64>>>(seen);
    CHECK(cudaDeviceSynchronize());
    return verdict(argc > 1 || *seen == 1);
}
