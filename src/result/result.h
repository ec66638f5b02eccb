// What an analysis returns: tables, findings about the traced program, and warnings about the input.
// Adding to a result cannot fail: want of memory is remembered, and result_check reports it once.
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/damage.h"
#include "base/error.h"

// Hints for the text renderer. JSON and CSV have every column.
enum {
    COLUMN_FLEXIBLE = 1, // text that may be shortened to fit
    COLUMN_OPTIONAL = 2, // left out when space is short, rightmost first
    COLUMN_BAR = 4,      // a share, or a part of the COLUMN_WHOLE
    COLUMN_WHOLE = 8,
    COLUMN_HEADING = 16, // names its row's panel
    COLUMN_GRID_ONLY = 32,
    COLUMN_DEPTH = 64,  // makes the rows a tree, drawn before the flexible column
    COLUMN_HEAT = 128,  // a share that colours the first column shown
    COLUMN_CHART = 256, // digits from 0 to 8, drawn as bars of that height
};

typedef struct Column {
    const char *name;
    ws_type type;
    const char *title; // NULL: not shown in text
    unsigned hints;
} Column;

// A table with more rows than its layout suits is shown as a grid. A picture is for the report to draw: it keeps
// itself small, and a part of it is of no use, so it is never cut.
typedef enum Layout { LAYOUT_GRID, LAYOUT_FACTS, LAYOUT_PANELS, LAYOUT_HIDDEN, LAYOUT_PICTURE } Layout;

typedef struct TableKind {
    const char *name, *title;
    const Column *columns;
    size_t column_count;
    Layout layout;
    size_t screenful; // the rows that text shows; 0: all, and --top does not apply
    bool is_answer;   // to a statement: text shows every column
    bool closes_text; // it is hidden in its place; text ends with the rows of all such tables, each once
} TableKind;

#define COLUMNS(array) array, COUNT_OF(array)

typedef struct Cell {
    union {
        int64_t integer;
        double share;
        const char *text;
    };
    uint32_t length;
    bool is_known, is_text;
    bool is_real; // `share` holds a real number that is no share
} Cell;

// As the input of a table or a finding: it is about all of them together.
#define ALL_INPUTS SIZE_MAX

struct ws_table {
    const TableKind *kind;
    ws_result *result;
    size_t input;
    ARRAY(Cell) cells;
    ARRAY(const char *) notes; // why a cell is not available, or what a figure rests on
};

typedef struct Input {
    Text path;
    const char *format, *title, *compression;
    ws_kind kind;
    uint64_t records;
    const char *role; // such as "A"; or NULL
    bool is_indexed;  // the answer came from its index
} Input;

typedef struct Finding {
    const char *code;
    ws_severity severity;
    const char *message, *advice; // `advice` may be NULL
    const ws_table *table;        // the evidence; may be NULL
    size_t row, input;
    double weight; // if not 0, only the heaviest of several inputs' findings with this code need be told
} Finding;

typedef struct Warning {
    const char *code, *message;
    uint64_t count;
    size_t input;
} Warning;

struct ws_result {
    const char *command;
    Arena arena;
    ARRAY(Input) inputs;
    ARRAY(ws_table *) tables;
    ARRAY(Finding) findings;
    ARRAY(Warning) warnings;
    bool is_about_all; // tables and findings that are added get ALL_INPUTS
    bool failed;
};

ws_result *result_new(const char *command, ws_error *error);
// Returns `result` if it is whole. Otherwise frees it.
ws_result *result_check(ws_result *result, ws_error *error);
// Comes last: tables, findings and warnings belong to the input that is added after them.
void result_add_input(ws_result *result, Input input, const Damage *damage);
void result_add_warning(ws_result *result, Text code, Text message, uint64_t count);
// The first warning that records or whole files are missing, or NULL.
const Warning *result_first_loss(const ws_result *result);
// Says so beside the verdicts, if there is one. It comes after the inputs.
void result_note_loss(ws_result *result, ws_severity severity, const char *consequence);
// Too far apart for one finding to stand for both without saying so.
static inline bool is_much_lighter(double weight, double than) {
    return 2 * weight < than;
}

// Makes one of equal findings that have a weight, and puts the heaviest first.
void result_merge_findings(ws_result *result);
// NULL if memory is short, which the other table functions accept.
ws_table *result_add_table(ws_result *result, const TableKind *kind);
void result_add_finding(ws_result *result, Finding finding, const char *format, ...) PRINTF_LIKE(3);
void table_add_row(ws_table *table, const Cell *cells, size_t count);
void table_add_note(ws_table *table, const char *format, ...) PRINTF_LIKE(2);

#define TABLE_ADD(table, ...) table_add_row(table, (Cell[]){__VA_ARGS__}, COUNT_OF(((Cell[]){__VA_ARGS__})))
#define CELL_UNKNOWN ((Cell){.is_known = false})

static inline Cell cell_int(int64_t value) {
    return (Cell){.integer = value, .is_known = true};
}

static inline Cell cell_uint(uint64_t value) {
    return cell_int((int64_t)value);
}

static inline Cell cell_if(bool is_known, Cell cell) {
    return is_known ? cell : CELL_UNKNOWN;
}

// From add_saturating.
static inline Cell cell_sum(int64_t sum) {
    return cell_if(sum != INT64_MAX, cell_int(sum));
}

static inline Cell cell_share(int64_t part, int64_t whole) {
    if (whole <= 0 || whole == INT64_MAX) return CELL_UNKNOWN;
    return (Cell){.share = (double)part / (double)whole, .is_known = true};
}

static inline Cell cell_real(double value) {
    return (Cell){.share = value, .is_known = true, .is_real = true};
}

// An amount for each second.
static inline Cell cell_rate(int64_t amount, int64_t nanoseconds) {
    if (amount < 0 || amount == INT64_MAX || nanoseconds <= 0 || nanoseconds == INT64_MAX) return CELL_UNKNOWN;
    __extension__ __int128 rate = (__int128)amount * 1000000000 / nanoseconds;
    return cell_if(rate < INT64_MAX, cell_int((int64_t)rate));
}

// A negative number is not available.
static inline Cell cell_known(int64_t value) {
    return cell_if(value >= 0, cell_sum(value));
}

// The table takes a copy. Text without data is not available.
static inline Cell cell_text(Text text) {
    return (Cell){.text = text.data, .length = (uint32_t)text.length, .is_known = text.data != NULL, .is_text = true};
}

static inline Cell cell_string(const char *string) {
    return string ? cell_text(text_of(string)) : CELL_UNKNOWN;
}

static inline Text text_of_cell(const Cell *cell) {
    return (Text){cell->text, cell->length};
}

static inline const Cell *table_row(const ws_table *table, size_t row) {
    return &table->cells.items[row * table->kind->column_count];
}

// Whether rows and findings have to say which input they are about.
static inline bool result_names_inputs(const ws_result *result) {
    return result->inputs.count > 1 && !result->is_about_all;
}

const char *severity_name(ws_severity severity);
