// Prints cases for test_compiled.py: architecture, threads, registers, shared bytes, and the blocks that CUDA says fit.
#include <cuda_occupancy.h>

#include <cstdio>
#include <initializer_list>

int main() {
    // The calculator takes these from the driver.
    static const struct {
        int architecture, threads, shared_kibibytes;
    } DEVICES[] = {{75, 1024, 64},  {80, 2048, 164},  {86, 1536, 100}, {89, 1536, 100},
                   {90, 2048, 228}, {100, 2048, 228}, {120, 1536, 100}};
    for (const auto &known : DEVICES) {
        cudaOccDeviceProp device;
        device.computeMajor = known.architecture / 10;
        device.computeMinor = known.architecture % 10;
        device.maxThreadsPerBlock = 1024;
        device.maxThreadsPerMultiprocessor = known.threads;
        device.regsPerBlock = device.regsPerMultiprocessor = 65536;
        device.warpSize = 32;
        device.numSms = 1;
        device.reservedSharedMemPerBlock = known.architecture >= 80 ? 1024 : 0;
        device.sharedMemPerBlock = 48 << 10;
        device.sharedMemPerMultiprocessor = known.shared_kibibytes << 10;
        device.sharedMemPerBlockOptin = device.sharedMemPerMultiprocessor - device.reservedSharedMemPerBlock;
        for (int threads : {32, 96, 200, 384, 1024}) {
            for (int registers : {16, 33, 72, 168, 255}) {
                for (int shared : {0, 3000, 20000, 49152}) {
                    cudaOccFuncAttributes kernel;
                    kernel.maxThreadsPerBlock = 1024;
                    kernel.numRegs = registers;
                    cudaOccDeviceState state;
                    cudaOccResult result;
                    if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, threads, shared))
                        return 1;
                    printf("%d %d %d %d %d\n", known.architecture, threads, registers, shared,
                           result.activeBlocksPerMultiprocessor);
                }
            }
        }
    }
}
