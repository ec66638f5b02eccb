// Known work for `record`: one of each kind, and a graph that is launched twice. An argument makes it kill itself.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <nvtx3/nvToolsExt.h>
#include <sys/wait.h>
#include <unistd.h>

constexpr size_t COUNT = 1 << 26, BYTES = COUNT * sizeof(int);

extern "C" __global__ void add_one(int *values) {
    values[blockIdx.x * blockDim.x + threadIdx.x]++;
}

static void check(cudaError_t result) {
    if (result == cudaSuccess) return;
    fprintf(stderr, "%s\n", cudaGetErrorString(result));
    exit(1);
}

int main(int argc, char **) {
    int *values, first[16];
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t runnable;
    check(cudaMalloc(&values, BYTES));
    check(cudaStreamCreate(&stream));
    check(cudaMemsetAsync(values, 0, BYTES, stream));
    nvtxRangePushA("direct");
    add_one<<<COUNT / 256, 256, 0, stream>>>(values);
    nvtxRangePop();

    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    add_one<<<1, 32, 0, stream>>>(values);
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiate(&runnable, graph, 0));
    for (int i = 0; i < 2; i++)
        check(cudaGraphLaunch(runnable, stream));
    check(cudaMemcpyAsync(first, values, sizeof first, cudaMemcpyDeviceToHost, stream));
    check(cudaStreamSynchronize(stream));

    if (!fork()) exit(0);
    wait(nullptr);
    usleep(300000); // for the memory samples
    check(cudaFree(values));
    printf("%d\n", first[0]);
    fflush(stdout);
    if (argc > 1) {
        sleep(1);
        raise(SIGKILL);
    }
}
