// Writes records in CUTracer's text format.
#pragma once

#include "instr/formats/cutracer.h"
#include "instr/formats/text_lines.h"

typedef struct TextSlots {
    uint8_t registers, uniform, addresses;
} TextSlots;

// Adds the fields that the writer needs.
TextSlots text_slots(FieldList *fields);
// Appends a record without the blank line that ends it, and without its SASS, which belongs at `*sass_at`.
// False, with nothing appended, if the format cannot hold the record.
bool text_write_record(Buffer *out, const Entry *entry, const ParsedEntry *parsed, TextSlots slots, size_t *sass_at);
