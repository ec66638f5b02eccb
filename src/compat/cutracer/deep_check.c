#include "compat/cutracer/deep_check.h"

#include <inttypes.h>
#include <stdio.h>

enum { LONGEST_INSTRUCTION = 16 }; // bytes

static void PRINTF_LIKE(4) note(DeepCheck *deep, DeepFault fault, const CheckedEntry *entry, const char *format, ...) {
    if (deep->faults[fault].count++) return;
    deep->faults[fault].line = entry->line;
    va_list args;
    va_start(args, format);
    vsnprintf(deep->faults[fault].words, sizeof deep->faults[fault].words, format, args);
    va_end(args);
}

static void check_order(DeepCheck *deep, const CheckedEntry *entry) {
    LaunchOrder *order = &deep->launches.items[entry->record.launch];
    uint64_t index = entry->trace_index;
    if (index != NOT_RECORDED && index != order->next_index)
        note(deep, index > order->next_index ? DEEP_INDEX_GAP : DEEP_INDEX_REPEAT, entry,
             "%s: expected %" PRIu64 ", found %" PRIu64,
             index > order->next_index ? "Gap in trace_index" : "Repeated or out-of-order trace_index",
             order->next_index, index);
    if (index != NOT_RECORDED) order->next_index = MAX(order->next_index, index + 1);
    if (entry->timestamp == NOT_RECORDED) return;
    if (entry->timestamp < order->last_timestamp)
        note(deep, DEEP_TIME_BACKWARDS, entry, "Time runs backwards: timestamp %" PRIu64 " follows %" PRIu64,
             entry->timestamp, order->last_timestamp);
    order->last_timestamp = entry->timestamp;
}

static void check_warp(DeepCheck *deep, const Kernel *kernel, const CheckedEntry *entry) {
    const uint64_t *cta = entry->cta, *grid = kernel->grid;
    uint64_t per_block = kernel_warps_per_block(kernel),
             warps = entry->parsed.is_local ? per_block : kernel_warps(kernel);
    uint32_t warp = entry->parsed.warp;
    if (warp >= warps)
        note(deep, DEEP_OUTSIDE_GRID, entry, "warp %u is outside the %s, which has %" PRIu64 " warps", warp,
             entry->parsed.is_local ? "block" : "grid", warps);
    else if (cta[0] >= grid[0] || cta[1] >= grid[1] || cta[2] >= grid[2])
        note(deep, DEEP_OUTSIDE_GRID, entry, "cta [%" PRIu64 ",%" PRIu64 ",%" PRIu64 "] of warp %u is outside the grid",
             cta[0], cta[1], cta[2], warp);
    else if (!entry->parsed.is_local && (cta[2] * grid[1] + cta[1]) * grid[0] + cta[0] != warp / per_block)
        note(deep, DEEP_WRONG_BLOCK, entry, "warp %u does not belong to cta [%" PRIu64 ",%" PRIu64 ",%" PRIu64 "]",
             warp, cta[0], cta[1], cta[2]);
}

// The table is keyed by static index and holds no pcs. A pc is in it if its index is, and it lies within the code.
static bool check_instruction(DeepCheck *deep, const Kernel *kernel, const CheckedEntry *entry) {
    uint32_t index = entry->parsed.opcode_id, known = map_get(&deep->pc_of_instruction, index);
    uint64_t pc = entry->parsed.pc;
    if (map_get(&kernel->instructions, index) == NONE || pc > deep->highest_pc || pc >= NONE)
        note(deep, DEEP_NOT_IN_TABLE, entry,
             "pc 0x%" PRIx64 " (opcode_id %u) is missing from the header's instruction table", pc, index);
    else if (known == NONE)
        return map_put(&deep->pc_of_instruction, index, (uint32_t)pc);
    else if (known != pc)
        note(deep, DEEP_PC_CHANGES, entry, "opcode_id %u is at pc 0x%" PRIx64 ", but was at pc 0x%x", index, pc, known);
    return true;
}

static void begin_kernel(DeepCheck *deep, const Kernel *kernel) {
    const Map *table = &kernel->instructions;
    deep->records = deep->highest_pc = 0;
    map_free(&deep->pc_of_instruction);
    for (size_t i = 0; i < table->capacity; i++)
        if (table->entries[i].value != NONE)
            deep->highest_pc = MAX(deep->highest_pc, table->entries[i].key * LONGEST_INSTRUCTION);
}

static void check_footer(DeepCheck *deep, const CheckedEntry *entry) {
    uint64_t written = deep->records;
    value_to_uint(value_member(entry->source, "trace_records_written"), &written);
    if (!value_is(value_member(entry->source, "status"), "complete"))
        note(deep, DEEP_FOOTER, entry, "The footer says that the capture is incomplete");
    else if (written != deep->records)
        note(deep, DEEP_FOOTER, entry, "The footer counts %" PRIu64 " records, but the file has %" PRIu64, written,
             deep->records);
}

bool deep_check_entry(DeepCheck *deep, const InstrTrace *trace, const CheckedEntry *entry) {
    deep->records += entry_is_record(entry->parsed.type);
    if (entry->parsed.type == ENTRY_HEADER) begin_kernel(deep, &trace->kernels.items[trace->kernels.count - 1]);
    if (entry->parsed.type == ENTRY_COMPLETION) check_footer(deep, entry);
    if (!entry_is_instruction(entry->parsed.type)) return true;
    if (!entry->parsed.is_usable) {
        note(deep, DEEP_OUTSIDE_GRID, entry, "The warp, mask, pc or launch id is outside what any grid can have");
        return true;
    }
    if (!ARRAY_EXTEND(deep->launches, trace->launches.count)) return false;
    check_order(deep, entry);
    const Kernel *kernel = launch_kernel(trace, entry->record.launch);
    if (kernel && kernel_warps(kernel)) check_warp(deep, kernel, entry);
    return !kernel || !kernel->instructions.count || entry->parsed.opcode_id == NONE ||
           check_instruction(deep, kernel, entry);
}

void deep_check_report(const DeepCheck *deep, Messages *errors) {
    for (DeepFault fault = 0; fault < DEEP_FAULTS; fault++) {
        if (!deep->faults[fault].count) continue;
        Buffer text = {0};
        buffer_format(&text, "Line %" PRIu64 ": %s", deep->faults[fault].line, deep->faults[fault].words);
        if (deep->faults[fault].count > 1)
            buffer_format(&text, " (and %" PRIu64 " more like it)", deep->faults[fault].count - 1);
        messages_take(errors, &text);
    }
}

void deep_check_free(DeepCheck *deep) {
    ARRAY_FREE(deep->launches);
    map_free(&deep->pc_of_instruction);
}
