// Prints the nanoseconds that an NVTX range takes, and those of two clock reads: the best of several rounds of each.
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <time.h>

enum { ROUNDS = 7, RANGES = 200000 };

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

int main(void) {
    double range = 1e9, clocks = 1e9;
    struct timespec unused;
    for (int round = 0; round < ROUNDS; round++) {
        double start = now();
        for (int i = 0; i < RANGES; i++) {
            nvtxRangePushA("forward pass");
            nvtxRangePop();
        }
        double middle = now();
        for (int i = 0; i < 2 * RANGES; i++)
            clock_gettime(CLOCK_MONOTONIC, &unused);
        double end = now();
        if (middle - start < range * RANGES) range = (middle - start) / RANGES;
        if (end - middle < clocks * RANGES) clocks = (end - middle) / RANGES;
    }
    printf("%.1f %.1f %d\n", range, clocks, ROUNDS * RANGES);
    return 0;
}
