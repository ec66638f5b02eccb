// From CUTracer's entries to the instruction model, in two steps: a worker parses an entry's fields, and the consumer
// resolves them against the headers that came before.
#pragma once

#include "instr/formats/entries.h"
#include "instr/instr.h"

typedef struct ParsedEntry {
    Value source; // of a warp that is local to its block: the `cta` instead
    uint64_t pc, launch_id;
    Symbol *sass; // if it is inline
    uint32_t warp, opcode_id, mask, line;
    uint32_t detail; // its place in the batch's DetailPool, or NONE
    uint8_t type;
    bool has_pc, has_mask, is_local;
    bool is_usable; // a record of a warp, with all that the model needs
} ParsedEntry;

typedef struct Resolver {
    InstrTrace *trace;
    uint32_t kernel, code, launch; // the current ones, or NONE
    Map launches;                  // by id, since the last header
    Buffer scratch;
} Resolver;

// These give false if memory is short.
bool cutracer_parse(const Entry *entry, ParsedEntry *parsed) MUST_CHECK;
// For an entry that is not an instruction.
bool cutracer_resolve_other(Resolver *resolver, EntryType type, Value source) MUST_CHECK;
bool cutracer_resolve(Resolver *resolver, const ParsedEntry *parsed, InstrRecord *record) MUST_CHECK;
// The instruction that the current header lists under this index, or NONE.
uint32_t cutracer_listed_sass(const Resolver *resolver, uint64_t opcode_id);
Resolver resolver_make(InstrTrace *trace);
void resolver_free(Resolver *resolver);

InstrReader *cutracer_open(Source *source, const EntrySyntax *syntax, const ReadOptions *options, InstrTrace *trace,
                           ws_error *error);
