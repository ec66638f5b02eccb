#include "timeline/formats/pickle.h"

#include "io/chunks.h"

#include "base/map.h"

typedef enum Action {
    REFUSE,
    SKIP,
    STOP,
    NOTHING,
    CONSTANT,
    UNSIGNED,
    SIGNED,
    LONG,
    REAL,
    STRING,
    LIST,
    DICT,
    TUPLE,
    MARK,
    APPEND,
    SET,
    PUT,
    GET
} Action;

enum { TO_MARK = -1 };

typedef struct Opcode {
    const char *name;
    Action action;
    uint8_t operand_bytes;
    int8_t count; // of objects that it takes, or its constant
} Opcode;

static const Opcode OPCODES[256] = {
    [0x80] = {"PROTO", SKIP, 1},
    [0x95] = {"FRAME", SKIP, 8},
    [0x2e] = {"STOP", STOP},
    [0x4e] = {"NONE", NOTHING},
    [0x88] = {"NEWTRUE", CONSTANT, 0, 1},
    [0x89] = {"NEWFALSE", CONSTANT, 0, 0},
    [0x47] = {"BINFLOAT", REAL, 8},
    [0x4b] = {"BININT1", UNSIGNED, 1},
    [0x4d] = {"BININT2", UNSIGNED, 2},
    [0x4a] = {"BININT", SIGNED, 4},
    [0x8a] = {"LONG1", LONG, 1},
    [0x8c] = {"SHORT_BINUNICODE", STRING, 1},
    [0x58] = {"BINUNICODE", STRING, 4},
    [0x8d] = {"BINUNICODE8", STRING, 8},
    [0x7d] = {"EMPTY_DICT", DICT},
    [0x5d] = {"EMPTY_LIST", LIST},
    [0x29] = {"EMPTY_TUPLE", LIST},
    [0x28] = {"MARK", MARK},
    [0x61] = {"APPEND", APPEND, 0, 1},
    [0x65] = {"APPENDS", APPEND, 0, TO_MARK},
    [0x73] = {"SETITEM", SET, 0, 2},
    [0x75] = {"SETITEMS", SET, 0, TO_MARK},
    [0x85] = {"TUPLE1", TUPLE, 0, 1},
    [0x86] = {"TUPLE2", TUPLE, 0, 2},
    [0x87] = {"TUPLE3", TUPLE, 0, 3},
    [0x74] = {"TUPLE", TUPLE, 0, TO_MARK},
    [0x94] = {"MEMOIZE", PUT},
    [0x71] = {"BINPUT", PUT, 1},
    [0x72] = {"LONG_BINPUT", PUT, 4},
    [0x68] = {"BINGET", GET, 1},
    [0x6a] = {"LONG_BINGET", GET, 4},
    // These import or call.
    [0x63] = {"GLOBAL"},
    [0x93] = {"STACK_GLOBAL"},
    [0x52] = {"REDUCE"},
    [0x62] = {"BUILD"},
    [0x81] = {"NEWOBJ"},
    [0x92] = {"NEWOBJ_EX"},
    [0x69] = {"INST"},
    [0x6f] = {"OBJ"},
    [0x50] = {"PERSID"},
    [0x51] = {"BINPERSID"},
    [0x82] = {"EXT1"},
    [0x83] = {"EXT2"},
    [0x84] = {"EXT4"},
    // No snapshot needs these.
    [0x30] = {"POP"},
    [0x31] = {"POP_MARK"},
    [0x32] = {"DUP"},
    [0x42] = {"BINBYTES"},
    [0x43] = {"SHORT_BINBYTES"},
    [0x46] = {"FLOAT"},
    [0x49] = {"INT"},
    [0x4c] = {"LONG"},
    [0x53] = {"STRING"},
    [0x54] = {"BINSTRING"},
    [0x55] = {"SHORT_BINSTRING"},
    [0x56] = {"UNICODE"},
    [0x64] = {"DICT"},
    [0x67] = {"GET"},
    [0x6c] = {"LIST"},
    [0x70] = {"PUT"},
    [0x8b] = {"LONG4"},
    [0x8e] = {"BINBYTES8"},
    [0x8f] = {"EMPTY_SET"},
    [0x90] = {"ADDITEMS"},
    [0x91] = {"FROZENSET"},
    [0x96] = {"BYTEARRAY8"},
    [0x97] = {"NEXT_BUFFER"},
    [0x98] = {"READONLY_BUFFER"},
};

typedef enum Outcome { GO_ON, DONE, CUT, GARBLED, TOO_LONG, NO_MEMORY } Outcome;

typedef struct Machine {
    Pickle *pickle;
    Text rest;
    ARRAY(uint32_t) stack;
    ARRAY(size_t) marks;
    Map memo;
} Machine;

static bool take_bytes(Machine *machine, uint64_t count, Text *bytes) {
    if (count > machine->rest.length) return false;
    *bytes = (Text){machine->rest.data, count};
    machine->rest = text_from(machine->rest, count);
    return true;
}

static uint64_t little_endian(Text bytes, bool is_signed) {
    uint64_t value = is_signed && bytes.length && bytes.data[bytes.length - 1] & 0x80 ? UINT64_MAX : 0;
    if (bytes.length) memcpy(&value, bytes.data, MIN(bytes.length, sizeof value));
    return value;
}

static Outcome push(Machine *machine, Object object) {
    Pickle *pickle = machine->pickle;
    bool ok = pickle->objects.count < NONE && ARRAY_ADD(machine->stack, (uint32_t)pickle->objects.count) &&
              ARRAY_ADD(pickle->objects, object);
    return ok ? GO_ON : NO_MEMORY;
}

static Outcome push_integer(Machine *machine, uint64_t value) {
    return push(machine, (Object){OBJECT_INTEGER, .integer = (int64_t)value});
}

static Outcome push_sized(Machine *machine, Action action, uint64_t size) {
    Text bytes;
    if (!take_bytes(machine, size, &bytes)) return CUT;
    if (action == STRING) return push(machine, (Object){OBJECT_TEXT, .text = bytes});
    bool fits = size <= 8 || (size == 9 && !bytes.data[8]);
    return fits ? push_integer(machine, little_endian(bytes, true)) : push(machine, (Object){.type = OBJECT_OTHER});
}

// Moves objects from the stack into the container below them, or into a new tuple.
static Outcome fill(Machine *machine, const Opcode *opcode) {
    size_t count = (size_t)opcode->count, end = machine->stack.count;
    if (opcode->count == TO_MARK)
        count = machine->marks.count ? end - machine->marks.items[--machine->marks.count] : SIZE_MAX;
    if (count > end || (opcode->action != TUPLE && (count == end || !machine->stack.items)) ||
        (opcode->action == SET && count % 2))
        return GARBLED;
    size_t first = end - count;
    if (opcode->action == TUPLE && push(machine, (Object){OBJECT_LIST, .parts = {0}}) != GO_ON) return NO_MEMORY;
    uint32_t index = machine->stack.items[opcode->action == TUPLE ? end : first - 1];
    Object *container = &machine->pickle->objects.items[index];
    if (container->type != (opcode->action == SET ? OBJECT_DICT : OBJECT_LIST)) return GARBLED;
    if (!ARRAY_RESERVE(container->parts, container->parts.count + count)) return NO_MEMORY;
    memcpy(container->parts.items + container->parts.count, machine->stack.items + first, count * sizeof(uint32_t));
    container->parts.count += count;
    machine->stack.count = first;
    if (opcode->action == TUPLE) machine->stack.items[machine->stack.count++] = index;
    return GO_ON;
}

static Outcome use_memo(Machine *machine, const Opcode *opcode, uint64_t key) {
    if (opcode->action == GET) {
        uint32_t object = map_get(&machine->memo, key);
        return object == NONE ? GARBLED : ARRAY_ADD(machine->stack, object) ? GO_ON : NO_MEMORY;
    }
    if (!machine->stack.count) return GARBLED;
    return map_put(&machine->memo, opcode->operand_bytes ? key : machine->memo.count,
                   machine->stack.items[machine->stack.count - 1])
               ? GO_ON
               : NO_MEMORY;
}

static Outcome execute(Machine *machine, const Opcode *opcode) {
    Text operand;
    if (!take_bytes(machine, opcode->operand_bytes, &operand)) return CUT;
    uint64_t value = little_endian(operand, opcode->action == SIGNED);
    switch (opcode->action) {
    case STOP:
        if (machine->stack.count) machine->pickle->root = machine->stack.items[machine->stack.count - 1];
        return machine->stack.count ? DONE : GARBLED;
    case NOTHING: return ARRAY_ADD(machine->stack, 0) ? GO_ON : NO_MEMORY;
    case CONSTANT: return push_integer(machine, opcode->count != 0);
    case UNSIGNED:
    case SIGNED: return push_integer(machine, value);
    case REAL: return push(machine, (Object){.type = OBJECT_OTHER});
    case LONG:
    case STRING: return value > LONGEST_RECORD ? TOO_LONG : push_sized(machine, opcode->action, value);
    case LIST:
    case DICT: return push(machine, (Object){opcode->action == LIST ? OBJECT_LIST : OBJECT_DICT, .parts = {0}});
    case MARK: return ARRAY_ADD(machine->marks, machine->stack.count) ? GO_ON : NO_MEMORY;
    case TUPLE:
    case APPEND:
    case SET: return fill(machine, opcode);
    case PUT:
    case GET: return use_memo(machine, opcode, value);
    default: return GO_ON;
    }
}

static bool run(Machine *machine, Text bytes, ws_error *error) {
    for (;;) {
        size_t at = bytes.length - machine->rest.length;
        Text code;
        if (!take_bytes(machine, 1, &code))
            return FAIL(error, WS_ERROR_FORMAT, "byte %zu: the pickle is cut short", at);
        const Opcode *opcode = &OPCODES[(uint8_t)code.data[0]];
        if (opcode->action == REFUSE)
            return FAIL(
                error, WS_ERROR_FORMAT,
                "byte %zu: refused the pickle opcode %s (0x%02x); snapshots and dumps are plain data, and nothing "
                "is imported or called",
                at, opcode->name ? opcode->name : "without a name", (uint8_t)code.data[0]);
        Outcome outcome = execute(machine, opcode);
        if (outcome == DONE) return true;
        if (outcome == NO_MEMORY) return fail_memory(error);
        if (outcome == TOO_LONG)
            return FAIL(error, WS_ERROR_LIMIT, "byte %zu: the pickle claims a value longer than the limit of %d MiB",
                        at, LONGEST_RECORD >> 20);
        if (outcome != GO_ON)
            return FAIL(error, WS_ERROR_FORMAT, "byte %zu: the pickle is %s at the opcode %s", at,
                        outcome == CUT ? "cut short" : "garbled", opcode->name);
    }
}

bool pickle_read(Pickle *pickle, Text bytes, ws_error *error) {
    Machine machine = {pickle, bytes};
    bool ok = ARRAY_EXTEND(pickle->objects, 1) ? run(&machine, bytes, error) : fail_memory(error);
    ARRAY_FREE(machine.stack);
    ARRAY_FREE(machine.marks);
    map_free(&machine.memo);
    return ok;
}

void pickle_free(Pickle *pickle) {
    for (size_t i = 0; i < pickle->objects.count; i++)
        if (pickle->objects.items[i].type >= OBJECT_LIST) ARRAY_FREE(pickle->objects.items[i].parts);
    ARRAY_FREE(pickle->objects);
}

uint32_t pickle_get(const Pickle *pickle, uint32_t dict, const char *key) {
    const Object *objects = pickle->objects.items;
    for (size_t at = objects[dict].type == OBJECT_DICT ? objects[dict].parts.count : 0; at; at -= 2) {
        const Object *name = &objects[objects[dict].parts.items[at - 2]];
        if (name->type == OBJECT_TEXT && text_is(name->text, key)) return objects[dict].parts.items[at - 1];
    }
    return 0;
}

size_t pickle_length(const Pickle *pickle, uint32_t list) {
    return pickle->objects.items[list].type == OBJECT_LIST ? pickle->objects.items[list].parts.count : 0;
}

int64_t pickle_integer(const Pickle *pickle, uint32_t dict, const char *key, int64_t fallback) {
    const Object *value = &pickle->objects.items[pickle_get(pickle, dict, key)];
    return value->type == OBJECT_INTEGER ? value->integer : fallback;
}

Text pickle_text(const Pickle *pickle, uint32_t dict, const char *key) {
    const Object *value = &pickle->objects.items[pickle_get(pickle, dict, key)];
    return value->type == OBJECT_TEXT ? value->text : TEXT("");
}
