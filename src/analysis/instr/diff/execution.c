#include "analysis/instr/diff/execution.h"

#include "instr/memory_use.h"

static Execution *execution_at(const ExecutionQueue *queue, size_t word) {
    return (Execution *)(void *)(queue->words.items + word);
}

static bool append(ExecutionQueue *queue, const void *bytes, size_t size) {
    void *room = detail_room(&queue->words, size);
    if (!room) return false;
    memcpy(room, bytes, size);
    detail_keep(&queue->words, size);
    execution_at(queue, queue->last)->size = (uint16_t)(queue->words.count - queue->last);
    return true;
}

static bool begin(ExecutionQueue *queue, const InstrTrace *trace, const InstrRecord *record) {
    if (queue->head < queue->words.count) execution_at(queue, queue->last)->is_whole = true;
    if (queue->head > queue->words.count / 2) {
        queue->words.count -= queue->head;
        memmove(queue->words.items, queue->words.items + queue->head, queue->words.count * sizeof(uint64_t));
        queue->head = 0;
    }
    const Sass *sass = record_sass(trace, record);
    Execution execution = {record->site, record->mask, .has_mask = record->has_mask, .is_whole = sass && sass->is_exit,
                           .ends_lanes = record_ends_lanes(trace, record)};
    queue->last = queue->words.count;
    return append(queue, &execution, sizeof execution);
}

bool executions_add(ExecutionQueue *queue, const InstrTrace *trace, const InstrRecord *record) {
    if (record->is_execution && !begin(queue, trace, record)) return false;
    if (queue->head == queue->words.count || !record->detail || !record->mask) return true;
    Execution *execution = execution_at(queue, queue->last);
    if (execution->is_whole) return true;
    if (record->kind == RECORD_REGISTERS) {
        execution->registers = execution->size;
        return append(queue, record->registers, registers_size(record->registers));
    }
    if (!record_has_addresses(record) || record->operand >= MOST_MEMORY_OPERANDS) return true;
    if (record->is_repeat && !record->addresses->words) return true;
    MemoryUse use = memory_use(trace, record);
    execution->addresses[record->operand] = execution->size;
    execution->spaces[record->operand] = (uint8_t)use.space;
    execution->address_lanes = use.lanes;
    return append(queue, record->addresses, addresses_size(record->addresses));
}

const Execution *executions_head(const ExecutionQueue *queue, bool has_ended) {
    const Execution *head = queue->head < queue->words.count ? execution_at(queue, queue->head) : NULL;
    return head && (head->is_whole || has_ended) ? head : NULL;
}

void executions_pop(ExecutionQueue *queue) {
    queue->head += execution_at(queue, queue->head)->size;
}

void executions_free(ExecutionQueue *queue) {
    ARRAY_FREE(queue->words);
    queue->head = queue->last = 0;
}
