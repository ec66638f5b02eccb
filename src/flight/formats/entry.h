// One entry of a dump.
#pragma once

#include "flight/flight.h"
#include "flight/formats/tree.h"

typedef struct Entry {
    Text group, about, backend, operation;
    LaneKind kind;
    uint32_t own, peer;
    int64_t record, group_id; // or -1
    int64_t collective_number, message_number;
    int64_t time, end_time; // or 0
    int64_t inputs, outputs;
    bool is_retired, is_of_messages, closes_batch;
    CallState state;               // as it is written; never CALL_FAILED or CALL_ENDED
    uint32_t sizes, types, frames; // objects
} Entry;

// False if it has no group, number or name.
bool entry_read(Tree *tree, uint32_t object, Entry *entry);
Text entry_type(Tree *tree, const Entry *entry);
// Such as "[8, 1024]".
void entry_write_shapes(Tree *tree, const Entry *entry, Buffer *out);
// The two innermost frames of the user's code, since the first is often a helper that every path goes through.
void entry_write_place(Tree *tree, const Entry *entry, Buffer *out);
