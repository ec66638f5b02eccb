// The addresses, registers, copies and barriers in CUTracer's records.
#pragma once

#include "instr/details.h"
#include "instr/formats/entries.h"

typedef struct DetailSlots {
    uint64_t types; // a bit for each EntryType that has something wanted
    unsigned wants;
    uint8_t addresses, space, is_load, size, values, issuer_rank, target_ranks, reading;
    uint8_t registers, numbers, uniform, uniform_numbers;
    uint8_t sync, objects, operands, passed, bytes, transfer;
} DetailSlots;

enum { LARGEST_DETAIL = sizeof(Registers) + (MOST_REGISTERS + 1) * sizeof(LaneWords) };

// The detail of a record of registers, unless all of those are wanted: only the consumer knows its instruction.
typedef struct RegisterLists {
    Value values, numbers, uniform, uniform_numbers;
} RegisterLists;

// Gives the size of what it wrote, or 0 if the lists are unusable.
size_t cutracer_parse_registers(const RegisterLists *lists, Registers *registers);
// Adds the fields that `wants` needs.
DetailSlots detail_slots_make(FieldList *fields, unsigned wants);
// Sets `place` if the entry has a usable detail, and notes damage if it has another. False if memory is short.
bool cutracer_parse_detail(const DetailSlots *slots, const Entry *entry, DetailPool *pool, uint32_t *place) MUST_CHECK;
