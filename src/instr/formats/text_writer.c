#include "instr/formats/text_writer.h"

#include <inttypes.h>

TextSlots text_slots(FieldList *fields) {
    TextSlots slots;
    slots.registers = field_list_slot(fields, "regs");
    slots.uniform = field_list_slot(fields, "uregs");
    slots.addresses = field_list_slot(fields, "addrs");
    return slots;
}

static bool add_registers(Buffer *out, Value operands, Value uniform) {
    Value item;
    uint64_t values[LANES], position = 0;
    for (Cursor items = cursor_of_list(operands); cursor_item(&items, &item); position++) {
        if (!value_to_uints(item, values, LANES)) return false;
        text_write_register(out, position, values);
    }
    position = 0;
    for (Cursor items = cursor_of_list(uniform); cursor_item(&items, &item); position++)
        if (position == LANES || !value_to_uint(item, &values[position])) return false;
    text_write_uniforms(out, values, position);
    return true;
}

static bool add_addresses(Buffer *out, Value list) {
    uint64_t addresses[LANES];
    if (!value_to_uints(list, addresses, LANES)) return false;
    text_write_addresses(out, addresses);
    return true;
}

static bool add_record(Buffer *out, const Entry *entry, const ParsedEntry *parsed, TextSlots slots, size_t *sass_at) {
    const Record *record = &entry->record;
    bool has_pc = entry->type != ENTRY_REGISTERS;
    uint64_t context, cta[3];
    if (!value_to_address(record_get(record, FIELD_CTX), &context) ||
        !value_to_uints(record_get(record, FIELD_CTA), cta, 3))
        return false;
    if (has_pc && (!parsed->has_pc || parsed->launch_id == NO_LAUNCH_ID)) return false;
    buffer_format(out, "CTX 0x%" PRIx64 " - ", context);
    if (has_pc) buffer_format(out, "kernel_launch_id %" PRIu64 " - ", parsed->launch_id);
    buffer_format(out, "CTA %" PRIu64 ",%" PRIu64 ",%" PRIu64 " - warp %u - ", cta[0], cta[1], cta[2], parsed->warp);
    if (has_pc) buffer_format(out, "PC %" PRIu64 " - ", parsed->pc);
    *sass_at = out->length;
    buffer_string(out, entry->type == ENTRY_OPCODE ? "\n" : ":\n");
    if (entry->type == ENTRY_REGISTERS)
        return add_registers(out, record_get(record, slots.registers), record_get(record, slots.uniform));
    return entry->type == ENTRY_OPCODE || add_addresses(out, record_get(record, slots.addresses));
}

bool text_write_record(Buffer *out, const Entry *entry, const ParsedEntry *parsed, TextSlots slots, size_t *sass_at) {
    size_t start = out->length;
    if (parsed->is_usable && entry_has_text_form(entry->type) && add_record(out, entry, parsed, slots, sass_at))
        return true;
    out->length = start;
    return false;
}
