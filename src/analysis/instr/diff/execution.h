// One executed instruction with the values of all its records, kept until the other trace has come as far.
#pragma once

#include "instr/instr.h"

enum { MOST_MEMORY_OPERANDS = 2 };

// Its details follow it. Each offset is in words from its start, or 0.
typedef struct Execution {
    uint32_t site, mask;
    uint16_t size, registers, addresses[MOST_MEMORY_OPERANDS];
    uint8_t spaces[MOST_MEMORY_OPERANDS];
    bool has_mask, ends_lanes;
    bool is_whole; // no more records can add to it
    uint32_t address_lanes;
} Execution;

// Begins zeroed.
typedef struct ExecutionQueue {
    DetailPool words;
    size_t head, last;
} ExecutionQueue;

bool executions_add(ExecutionQueue *queue, const InstrTrace *trace, const InstrRecord *record) MUST_CHECK;
// NULL if there is none, or if more records may add to it and the trace `has_ended` not.
const Execution *executions_head(const ExecutionQueue *queue, bool has_ended);
void executions_pop(ExecutionQueue *queue);
void executions_free(ExecutionQueue *queue);

static inline const void *execution_detail(const Execution *execution, uint16_t offset) {
    return offset ? (const uint64_t *)(const void *)execution + offset : NULL;
}
