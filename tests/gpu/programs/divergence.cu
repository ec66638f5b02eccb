// A partial warp whose odd lanes call a function, and a chain of loads that each overwrite their address.
#include "check.h"

extern "C" __device__ __noinline__ int triple(int value) {
    return 3 * value;
}

extern "C" __global__ void diverge(int *values) {
    if (threadIdx.x % 2) values[threadIdx.x] = triple(values[threadIdx.x]);
}

extern "C" __global__ void chase(void **link, void **last) {
#pragma unroll 1
    while (*link)
        link = (void **)*link;
    *last = link;
}

int main() {
    int *values = numbers(40, 1);
    void **links = (void **)numbers(32, 0);
    for (int i = 0; i < 8; i++)
        links[i] = links + i + 1;
    diverge<<<1, 40>>>(values);
    chase<<<1, 1>>>(links, links + 15);
    CHECK(cudaDeviceSynchronize());
    printf("arrays %p %p\n", (void *)values, (void *)links);
    return verdict(values[38] == 38 && values[39] == 117 && links[15] == links + 8);
}
