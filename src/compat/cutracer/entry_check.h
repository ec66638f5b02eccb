// Checks entries on the worker threads, and words their faults.
#pragma once

#include "compat/cutracer/schema.h"
#include "compat/cutracer/validator.h"

enum { SHOWN_SCHEMA_FAULTS = 10, SHOWN_SYNTAX_FAULTS = 1000 };

// A schema by slot, for entries whose keys all have one.
typedef struct SlotRules {
    uint64_t required, allowed;
    const Rule *of[OTHER_SLOT];
} SlotRules;

typedef struct EntryChecker {
    FieldList fields;
    SlotRules by_schema[ENTRY_TMA + 1];
    uint8_t trace_index, timestamp, source_type; // slots
    const ScanCode *code;
    FileKind kind;
    bool gives_entries;
} EntryChecker;

// What stood on a line, and what was wrong with it.
typedef struct LineFault {
    uint32_t line;
    bool is_syntax;
    size_t start, length; // of its words
} LineFault;

typedef struct CheckedBatch {
    uint64_t entries, records, syntax_faults, schema_faults;
    EntryType first_type; // of the first record, or ENTRY_TYPES
    Buffer first_type_name;
    ARRAY(LineFault) faults; // the first ones
    Buffer words;
    ARRAY(CheckedEntry) checked;
    SchemaCheck check;
} CheckedBatch;

EntryHandler entry_checker_init(EntryChecker *checker, FileKind kind, bool portable, bool gives_entries);
