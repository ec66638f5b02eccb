// Usage: host_gpu SM_FAMILY < SCRIPT
// Drives the tracer's core as an adapter would, with the made-up GPU in place of NVBit and CUDA.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "machine.h"

enum { MOST_FUNCTIONS = 16 };

static Tracer *tracer;
static Channel *channel;
static Ring ring;
static void *ring_memory;
static TracedFunction *functions[MOST_FUNCTIONS];
static TracedKernel *kernels[MOST_FUNCTIONS];
static bool are_traced[MOST_FUNCTIONS];

static void insert(void *function, size_t instruction, const ProbeCall *call) {
    machine_insert(*(size_t *)function, instruction, call);
}

static TracedFunction *instrumented(size_t index) {
    if (!functions[index])
        functions[index] = function_instrument(channel, &machine_function(index)->code, (Inserter){&index, insert});
    machine_require(functions[index], "memory");
    return functions[index];
}

static bool dump(void *name, const char *path) {
    FILE *file = fopen(path, "w");
    return file && (fputs(name, file) < 0) + fclose(file) == 0;
}

static TracedKernel *prepare(size_t index) {
    const MachineFunction *function = machine_function(index);
    const char *name = function->code.mangled_name;
    uint64_t checksum = tracer_wants_checksum(tracer, name, name) ? function_checksum(&function->code) : 0;
    bool is_traced = are_traced[index] = tracer_instruments(tracer) && tracer_wants_code(tracer, name, name, checksum);
    TracedFunction *all[1 + MOST_CALLEES];
    size_t count = is_traced ? 1 + function->callee_count : 0;
    for (size_t i = 0; i < count; i++)
        all[i] = instrumented(i ? function->callees[i - 1] : index);
    TracedKernel *kernel = kernel_new(channel, &(KernelFacts){name, name, 0x7000, checksum, 32, 128}, all, count);
    machine_require(kernel, "memory");
    if (is_traced) kernel_dump_cubin(kernel, dump, (void *)name);
    return kernel;
}

// A "node" is a launch whose files stay open until the next "launch" ends, as in a graph.
static void launch(const MachineOrder *order) {
    if (!kernels[order->function]) kernels[order->function] = prepare(order->function);
    uint64_t id = tracer_number_launch(tracer);
    bool is_node = !strcmp(order->verb, "node");
    bool is_traced = are_traced[order->function] && (is_node || tracer_probes_launch(tracer, id));
    CallStack *stack = tracer_call_stack(tracer, is_traced);
    LaunchFacts facts = {.dynamic_shared_bytes = 64, .stream = 7, .is_graph_node = is_node, .stack = stack};
    memcpy(facts.grid, order->grid, sizeof facts.grid);
    memcpy(facts.block, order->block, sizeof facts.block);
    kernel_launch(kernels[order->function], &facts, id);
    call_stack_free(stack);
    bool has_failed = !machine_run(is_traced, strcmp(order->verb, "stray") ? id : id + 100);
    if (!facts.is_graph_node) channel_finish_launches(channel, has_failed);
}

// Exported, so that Python can call it as a library and have its frames recorded.
__attribute__((visibility("default"))) int main(int argc, char **argv) {
    machine_require(argc == 2, "usage");
    if (!(tracer = tracer_start(machine_decode_tma))) return 1;
    channel = channel_new(tracer, 0x5a1100, (uint32_t)strtoul(argv[1], NULL, 10));
    ring.capacity = tracer_ring_capacity(tracer);
    ring.host_memory = (uintptr_t)(ring_memory = calloc(1, ring.capacity + RING_OVERHEAD));
    pthread_t receiver;
    machine_require(channel && ring_memory && channel_start(channel, ring_memory, (uintptr_t)&ring, &receiver),
                    "memory");
    for (MachineOrder order; machine_next_order(&order);) {
        if (strcmp(order.verb, "ignore_sigterm") != 0)
            launch(&order);
        else
            signal(SIGTERM, SIG_IGN);
    }
    tracer_stop(tracer);
    return puts("done") < 0;
}
