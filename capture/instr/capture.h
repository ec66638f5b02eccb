// What the core of the tracer offers to an instrumenting framework. It knows neither NVBit nor CUDA.
//
// A Tracer serves the process, and a Channel one GPU context. Functions and kernels live as long as the process.
// Running out of memory or disk costs records, with a message; it never ends the program.
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "ring.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Tracer Tracer;
typedef struct Channel Channel;
typedef struct TracedFunction TracedFunction;
typedef struct TracedKernel TracedKernel;
typedef struct CallStack CallStack;

// As NVBit numbers them, and traces record them.
enum { MEM_SPACE_SHARED = 4, MEM_SPACE_GLOBAL_TO_SHARED = 6, MEM_SPACE_DISTRIBUTED_SHARED = 9 };
enum { NO_REGISTER = -1, ZERO_REGISTER = 255, MOST_ARGUMENTS = 6 + 2 * MOST_REGISTERS };

typedef enum OperandKind {
    OPERAND_OTHER,
    OPERAND_REGISTER,
    OPERAND_UNIFORM,
    OPERAND_PREDICATE,
    OPERAND_UNIFORM_PREDICATE,
    OPERAND_MEMORY,
    OPERAND_DESCRIPTOR,
    OPERAND_GENERIC,
    OPERAND_TMA_HANDLE,
} OperandKind;

typedef struct Operand {
    OperandKind kind;
    const char *text;
    int number;      // of the register or predicate; of memory, the base register or NO_REGISTER
    int uniforms[4]; // of memory, the offset and the descriptor; of a TMA handle, its own; or NO_REGISTER
} Operand;

typedef struct Instruction {
    const char *sass;
    uint32_t offset, size, memory_space;
    bool is_load, is_tma;
    Operand guard; // OPERAND_OTHER if there is none
    const Operand *operands;
    size_t operand_count;
    uint8_t binary[16];
    size_t binary_size;
} Instruction;

typedef struct FunctionCode {
    const char *mangled_name;
    const Instruction *instructions;
    size_t count;
} FunctionCode;

typedef enum ArgumentKind {
    ARGUMENT_GUARD,
    ARGUMENT_32,
    ARGUMENT_64,
    ARGUMENT_LAUNCH,
    ARGUMENT_REGISTER,
    ARGUMENT_UNIFORM,
    ARGUMENT_PREDICATE,
    ARGUMENT_UNIFORM_PREDICATE,
    ARGUMENT_CONSTANT,   // `value` has the bank in its high half, and the offset in its low half
    ARGUMENT_ADDRESS,    // `value` counts the instruction's memory operands
    ARGUMENT_TMA_HANDLE, // two parameters: a pointer and a size
} ArgumentKind;

typedef struct Argument {
    ArgumentKind kind;
    uint64_t value;
} Argument;

typedef struct ProbeCall {
    const char *probe;
    bool is_after;
    size_t count, fixed_count; // the rest are variadic
    Argument arguments[MOST_ARGUMENTS];
} ProbeCall;

typedef struct Inserter {
    void *context;
    void (*insert)(void *context, size_t instruction, const ProbeCall *call);
} Inserter;

typedef struct KernelFacts {
    const char *mangled_name, *name;
    uint64_t address;
    uint64_t checksum; // 0 if the kernel was not inspected
    uint32_t registers, static_shared_bytes;
} KernelFacts;

typedef enum ClusterSource { CLUSTER_UNKNOWN, CLUSTER_OF_LAUNCH, CLUSTER_OF_FUNCTION } ClusterSource;

typedef struct ClusterShape {
    ClusterSource source;
    uint32_t size[3];
} ClusterShape;

typedef struct LaunchFacts {
    uint32_t grid[3], block[3], dynamic_shared_bytes;
    ClusterShape cluster;
    uint64_t stream;
    bool is_graph_node;
    const CallStack *stack; // or NULL
} LaunchFacts;

// Gives a record's last members as JSON, each after a comma. The text lasts until the thread's next call.
typedef const char *TmaDecoder(uint64_t context, const char *mnemonic, const uint8_t *handle, size_t size);

// Reads the environment. NULL, after a line that starts with "FATAL:", if that is wrong. `decode_tma` may be NULL.
Tracer *tracer_start(TmaDecoder *decode_tma);
void tracer_stop(Tracer *tracer);
// False in a forked child, which must leave the tracer alone.
bool tracer_is_of_this_process(const Tracer *tracer);
void tracer_warn(Tracer *tracer, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool tracer_instruments(const Tracer *tracer);
bool tracer_wants_kernel(const Tracer *tracer, const char *mangled_name, const char *name);
// The same, once the kernel's checksum is known.
bool tracer_wants_code(Tracer *tracer, const char *mangled_name, const char *name, uint64_t checksum);
// Gives each launch its id, which is also the value that its probes need.
uint64_t tracer_number_launch(Tracer *tracer);
// False if a traced kernel had better run without its probes this time. A graph's node keeps them all the same.
bool tracer_probes_launch(const Tracer *tracer, uint64_t id);
// Disassembling is slow and has been seen to hang, so it is spared where the filters allow.
bool tracer_wants_checksum(const Tracer *tracer, const char *mangled_name, const char *name);
// A power of two. The host memory of a ring is RING_OVERHEAD larger.
uint64_t tracer_ring_capacity(const Tracer *tracer);
// NULL if none is wanted. It may wait for Python's lock, so the caller must hold no other.
CallStack *tracer_call_stack(const Tracer *tracer, bool is_traced);
void call_stack_free(CallStack *stack);

Channel *channel_new(Tracer *tracer, uint64_t context, uint32_t sm_family);
// Starts the thread that reads `host_memory`, which is zeroed. `ring` is the device's address of its Ring.
bool channel_start(Channel *channel, void *host_memory, uint64_t ring, pthread_t *receiver);
// Call when no kernel is running any more: returns once the files of all launches are whole. `has_failed`: some
// kernel was stopped by a fault.
void channel_finish_launches(Channel *channel, bool has_failed);
// The ring is not touched after this. Other calls on the channel stay safe.
void channel_stop(Channel *channel);

uint64_t function_checksum(const FunctionCode *code);
// Chooses the probes. Once for each function, on a started channel. NULL if memory is short.
TracedFunction *function_instrument(Channel *channel, const FunctionCode *code, Inserter inserter);
// `functions` are the kernel itself and then all that it may call; none if it is not traced. NULL if memory is short.
TracedKernel *kernel_new(Channel *channel, const KernelFacts *facts, TracedFunction *const *functions, size_t count);
// `dump` writes the kernel's cubin, if that is wanted.
void kernel_dump_cubin(TracedKernel *kernel, bool (*dump)(void *context, const char *path), void *context);
// Logs the launch, and begins its trace and its timeouts.
void kernel_launch(TracedKernel *kernel, const LaunchFacts *facts, uint64_t id);

#ifdef __cplusplus
}
#endif
