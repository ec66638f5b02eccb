// The strict JSON scanner. It checks everything that it passes over, and allocates nothing.
//
// Text must be sealed: a NUL stands at `end`, with PADDING readable bytes after it. No token accepts a NUL, so the
// scanner needs no bounds checks, and text that merely ends early shows as a fault at `end`.
#pragma once

#include "json/value.h"

enum { DEEPEST_NESTING = 512 };

typedef enum Fault {
    FAULT_VALUE,
    FAULT_KEY,
    FAULT_COLON,
    FAULT_COMMA,
    FAULT_NUMBER,
    FAULT_ESCAPE,
    FAULT_CONTROL_BYTE,
    FAULT_UTF8,
    FAULT_TRAILING_TEXT,
    FAULT_DEPTH,
} Fault;

typedef struct Scanner Scanner;
struct Record;
struct Shapes;

// Of a VALUE_DIGIT_LIST. `shortest` and `longest` are the lengths of its inner lists, or 0 if it is flat.
typedef struct ListShape {
    size_t count, shortest, longest;
} ListShape;

static inline void list_shape_add(ListShape *shape, size_t inner_length) {
    shape->shortest = shape->count++ ? MIN(shape->shortest, inner_length) : inner_length;
    shape->longest = MAX(shape->longest, inner_length);
}

typedef struct ScanCode {
    ListShape (*measure_list)(Value digit_list);
    const char *(*value)(Scanner *scanner, const char *at, Value *value);
    const char *(*known_shape)(Scanner *scanner, struct Shapes *shapes, const char *at, struct Record *record);
} ScanCode;

struct Scanner {
    const ScanCode *code;
    const char *end;
    bool one_line;  // a line feed is not white space
    unsigned depth; // levels that enclose the value being scanned
    Fault fault;    // these two are set when a scan returns NULL
    const char *fault_at;
};

extern const ScanCode SCAN_PORTABLE, SCAN_AVX2, SCAN_NEON;

static inline Scanner scanner_make(bool portable, bool one_line) {
    Scanner scanner = {.code = &SCAN_PORTABLE, .one_line = one_line};
#ifdef __x86_64__
    if (!portable && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2"))
        scanner.code = &SCAN_AVX2;
#elif defined(__aarch64__)
    if (!portable) scanner.code = &SCAN_NEON;
#else
    (void)portable;
#endif
    return scanner;
}

// Scans the value that starts at `at`. Returns the byte after it, or NULL.
static inline const char *scan_value(Scanner *scanner, const char *at, Value *value) {
    return scanner->code->value(scanner, at, value);
}

static inline const char *scan_space(const Scanner *scanner, const char *at) {
    while (is_space(*at) && !(*at == '\n' && scanner->one_line))
        at++;
    return at;
}

static inline const char *scan_fail(Scanner *scanner, Fault fault, const char *at) {
    scanner->fault = fault;
    scanner->fault_at = at;
    return NULL;
}

// Whether the last fault is only that the text ended.
static inline bool scan_ran_out(const Scanner *scanner) {
    return scanner->fault_at >= scanner->end;
}

// Scans a key and its colon, and returns where the value starts.
const char *scan_key(Scanner *scanner, const char *at, Value *key);
const char *fault_words(Fault fault);
// Refuses input for its nesting.
struct ws_error;
bool fail_depth_limit(struct ws_error *error);

// The slow parts of the scanner, which both versions share.
const char *scan_escape_or_rune(Scanner *scanner, const char *at);
const char *scan_any_number(Scanner *scanner, const char *at);
const char *scan_word(Scanner *scanner, const char *at, ValueKind *kind);
