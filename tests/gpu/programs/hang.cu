// Usage: hang spin|work
// One warp spins on a flag that is never set, or counts for 6 s. The other waits for it at a barrier.
#include <cstring>
#include <thread>
#include <unistd.h>

#include "check.h"

extern "C" __global__ void spin(volatile int *flag) {
    while (threadIdx.x < 32 && !*flag) {
    }
    __syncthreads();
}

extern "C" __global__ void work(volatile int *flag, int *laps) {
    int count = 0;
    while (threadIdx.x < 32 && !*flag) {
        count++;
        __nanosleep(100000);
    }
    __syncthreads();
    if (!threadIdx.x) *laps = count;
}

int main(int, char **argv) {
    int *flag, *laps = numbers(1, 0);
    CHECK(cudaHostAlloc(&flag, sizeof *flag, cudaHostAllocMapped));
    *flag = 0;
    // A thread, since the tracer makes the launch wait for the kernel.
    std::thread release([flag] {
        sleep(6);
        *(volatile int *)flag = 1;
    });
    int *never = numbers(1, 0);
    if (!strcmp(argv[1], "spin"))
        spin<<<1, 64>>>(never);
    else
        work<<<1, 64>>>(flag, laps);
    CHECK(cudaDeviceSynchronize());
    release.join();
    return verdict(*laps > 0);
}
