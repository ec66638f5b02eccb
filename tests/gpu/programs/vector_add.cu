// Usage: vector_add COUNT direct|streams|capture|graph
#include <string>

#include "check.h"

extern "C" __global__ void vector_add(const int *a, const int *b, int *sum, int count) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) sum[i] = a[i] + b[i];
}

int main(int, char **argv) {
    int count = atoi(argv[1]), *a = numbers(count, 1), *b = numbers(count, 2), *sum = numbers(count, 0);
    std::string how = argv[2];
    dim3 grid((count + 127) / 128), block(128);
    cudaStream_t streams[2];
    for (cudaStream_t &stream : streams)
        CHECK(cudaStreamCreate(&stream));
    cudaGraph_t graph = nullptr;
    if (how == "direct") vector_add<<<grid, block>>>(a, b, sum, count);
    for (int i = 0; how == "streams" && i < 2; i++)
        vector_add<<<grid, block, 0, streams[i]>>>(a, b, sum, count);
    if (how == "capture") {
        CHECK(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal));
        vector_add<<<grid, block, 0, streams[0]>>>(a, b, sum, count);
        CHECK(cudaStreamEndCapture(streams[0], &graph));
    } else if (how == "graph") {
        void *arguments[] = {&a, &b, &sum, &count};
        cudaKernelNodeParams parameters{(void *)vector_add, grid, block, 0, arguments, nullptr};
        cudaGraphNode_t node;
        CHECK(cudaGraphCreate(&graph, 0));
        CHECK(cudaGraphAddKernelNode(&node, graph, nullptr, 0, &parameters));
    }
    cudaGraphExec_t ready;
    if (graph) CHECK(cudaGraphInstantiate(&ready, graph, 0));
    for (int i = 0; graph && i < 2; i++)
        CHECK(cudaGraphLaunch(ready, streams[0]));
    CHECK(cudaDeviceSynchronize());
    printf("arrays %p %p %p\n", (void *)a, (void *)b, (void *)sum);
    bool is_right = true;
    for (int i = 0; i < count; i++)
        is_right &= sum[i] == 3 * i;
    return verdict(is_right);
}
