// A cubin, read as a trace in which each kernel is launched once and executes nothing.
#include <elf.h>
#include <stdlib.h>

#include "base/cxx_name.h"
#include "instr/formats/readers.h"
#include "instr/memory_use.h"

enum { MACHINE_CUDA = 190, SYMBOL_IS_KERNEL = 0x10, FIRST_NEW_ABI = 8 };
enum {
    ATTRIBUTE_MOST_THREADS = 0x05,
    ATTRIBUTE_THREADS = 0x10,
    ATTRIBUTE_FRAME = 0x11,
    ATTRIBUTE_STACK = 0x12,
    ATTRIBUTE_REGISTERS = 0x2f,
    ATTRIBUTE_ANNOTATIONS = 0x55
};

typedef struct Cubin {
    Text file;
    Elf64_Ehdr header;
    Symbols sections; // by name; the link is the index
    Map facts;        // by symbol and attribute
    Buffer name;
} Cubin;

bool is_cubin(const Reading *reading) {
    Elf64_Ehdr header;
    if (reading->start.length < sizeof header || !text_starts(reading->start, ELFMAG)) return false;
    memcpy(&header, reading->start.data, sizeof header);
    return header.e_machine == MACHINE_CUDA && header.e_ident[EI_CLASS] == ELFCLASS64;
}

// All zeros if there is none.
static Elf64_Shdr section_at(const Cubin *cubin, size_t index) {
    Elf64_Shdr section = {0};
    if (index < cubin->header.e_shnum)
        memcpy(&section, cubin->file.data + cubin->header.e_shoff + index * sizeof section, sizeof section);
    return section;
}

static Text contents_of(const Cubin *cubin, Elf64_Shdr section) {
    bool fits = section.sh_offset <= cubin->file.length && section.sh_size <= cubin->file.length - section.sh_offset;
    return fits ? (Text){cubin->file.data + section.sh_offset, section.sh_size} : TEXT("");
}

static Text string_at(Text table, size_t offset) {
    Text rest = text_from(table, MIN(offset, table.length));
    return (Text){rest.data, strnlen(rest.data, rest.length)};
}

static Elf64_Shdr section_named(Cubin *cubin, const char *prefix, Text name) {
    cubin->name.length = 0;
    buffer_format(&cubin->name, "%s%.*s", prefix, TEXT_ARGS(name));
    const Symbol *symbol = symbols_intern(&cubin->sections, buffer_view(&cubin->name));
    cubin->name.failed |= !symbol;
    return section_at(cubin, symbol ? symbol->link : NONE);
}

static uint32_t word_at(Text text, size_t index) {
    uint32_t word = 0;
    if (index < text.length / sizeof word) memcpy(&word, text.data + index * sizeof word, sizeof word);
    return word;
}

// Each has a format, an id and 16 bits, which in one format are the length of what follows.
static bool take_attribute(Text *rest, unsigned *id, Text *value) {
    enum { HEAD = 4, FORMAT_SIZED = 4 };
    uint32_t head = word_at(*rest, 0);
    size_t length = (head & 0xff) == FORMAT_SIZED ? head >> 16 : 0;
    if (rest->length < HEAD + length) return false;
    *id = head >> 8 & 0xff;
    *value = (Text){rest->data + HEAD, length};
    *rest = text_from(*rest, HEAD + length);
    return true;
}

// The compiler marks the instructions that spill and refill with pairs of a kind and an offset.
static void count_spills(Text marks, Text code, Kernel *kernel) {
    enum { KIND_SPILL = 1, OPCODE_BITS = 0xfff, OPCODE_STL = 0x387, OPCODE_LDL = 0x983 };
    static const uint8_t WIDTHS[] = {1, 1, 2, 2, 4, 8, 16, 16};
    for (size_t i = 0; 2 * i < marks.length / sizeof(uint32_t); i++) {
        size_t word = word_at(marks, 2 * i + 1) / sizeof(uint32_t);
        unsigned opcode = word_at(code, word) & OPCODE_BITS, width = WIDTHS[word_at(code, word + 2) >> 9 & 7];
        if (word_at(marks, 2 * i) != KIND_SPILL) continue;
        if (opcode == OPCODE_STL) kernel->compiled.spill_stores += width;
        if (opcode == OPCODE_LDL) kernel->compiled.spill_loads += width;
    }
}

static int64_t fact_of(const Cubin *cubin, uint32_t symbol, unsigned attribute) {
    uint32_t value = map_get(&cubin->facts, key_pair(symbol, attribute));
    return value == NONE ? -1 : (int64_t)value;
}

static void describe(Cubin *cubin, uint32_t symbol, Kernel *kernel) {
    bool is_new = cubin->header.e_ident[EI_ABIVERSION] >= FIRST_NEW_ABI, has_marks = is_new;
    kernel->architecture = cubin->header.e_flags >> (is_new ? 8 : 0) & 0xff;
    kernel->registers = fact_of(cubin, symbol, ATTRIBUTE_REGISTERS);
    kernel->compiled.stack = MAX(fact_of(cubin, symbol, ATTRIBUTE_STACK), fact_of(cubin, symbol, ATTRIBUTE_FRAME));
    kernel->shared_bytes =
        (int64_t)MIN(section_named(cubin, ".nv.shared.", kernel->mangled).sh_size, (uint64_t)SHARED_WINDOW);
    // Until it is linked, the system's part has not been added.
    if (kernel->architecture >= FIRST_RESERVED_AT_START && cubin->header.e_type != ET_REL &&
        kernel->shared_bytes >= RESERVED_SHARED_BYTES)
        kernel->shared_bytes -= RESERVED_SHARED_BYTES;
    Text code = contents_of(cubin, section_named(cubin, ".text.", kernel->mangled)), value;
    unsigned id;
    for (Text rest = contents_of(cubin, section_named(cubin, ".nv.info.", kernel->mangled));
         take_attribute(&rest, &id, &value);) {
        if (id == ATTRIBUTE_MOST_THREADS || id == ATTRIBUTE_THREADS)
            kernel->compiled.threads = word_at(value, 0) * word_at(value, 1) * word_at(value, 2);
        if (id == ATTRIBUTE_ANNOTATIONS) count_spills(value, code, kernel);
        has_marks |= id == ATTRIBUTE_ANNOTATIONS;
    }
    if (!has_marks && kernel->compiled.stack) kernel->compiled.spill_stores = kernel->compiled.spill_loads = -1;
}

static bool add_kernel(Cubin *cubin, InstrTrace *trace, uint32_t symbol, Text name) {
    Kernel kernel = {.mangled = arena_copy(&trace->arena, name), .code = (uint32_t)trace->kernels.count};
    if (!kernel.mangled.data) return false;
    describe(cubin, symbol, &kernel);
    char *demangled = cxx_demangle(kernel.mangled);
    kernel.name = demangled ? arena_copy(&trace->arena, text_of(demangled)) : kernel.mangled;
    free(demangled);
    return kernel.name.data && !cubin->name.failed && ARRAY_ADD(trace->kernels, kernel) &&
           ARRAY_ADD(trace->launches, (Launch){kernel.code, NO_LAUNCH_ID});
}

static bool read_kernels(Cubin *cubin, InstrTrace *trace) {
    Text names = contents_of(cubin, section_at(cubin, cubin->header.e_shstrndx)), value;
    for (uint32_t index = 0; index < cubin->header.e_shnum; index++) {
        Symbol *name = symbols_intern(&cubin->sections, string_at(names, section_at(cubin, index).sh_name));
        if (!name) return false;
        name->link = index;
    }
    unsigned id;
    for (Text rest = contents_of(cubin, section_named(cubin, ".nv.info", TEXT("")));
         take_attribute(&rest, &id, &value);)
        if (word_at(value, 1) != NONE && !map_put(&cubin->facts, key_pair(word_at(value, 0), id), word_at(value, 1)))
            return false;
    Elf64_Shdr table = section_named(cubin, ".symtab", TEXT(""));
    Text symbols = contents_of(cubin, table), strings = contents_of(cubin, section_at(cubin, table.sh_link));
    for (uint32_t index = 0; index < symbols.length / sizeof(Elf64_Sym); index++) {
        Elf64_Sym symbol;
        memcpy(&symbol, symbols.data + index * sizeof symbol, sizeof symbol);
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_other & SYMBOL_IS_KERNEL && symbol.st_shndx &&
            !add_kernel(cubin, trace, index, string_at(strings, symbol.st_name)))
            return false;
    }
    return !cubin->name.failed;
}

static bool has_sections(Cubin *cubin) {
    if (cubin->file.length < sizeof cubin->header) return false;
    memcpy(&cubin->header, cubin->file.data, sizeof cubin->header);
    return cubin->header.e_shoff <= cubin->file.length &&
           cubin->header.e_shnum <= (cubin->file.length - cubin->header.e_shoff) / sizeof(Elf64_Shdr);
}

static bool no_batch(InstrReader *reader, InstrBatch *batch, ws_error *error) {
    (void)reader, (void)batch, (void)error;
    return false;
}

static void close_reader(InstrReader *reader) {
    free(reader);
}

InstrReader *open_cubin(const Reading *reading, InstrTrace *trace, ws_error *error) {
    if (!(trace->wants & WANTS_CODE)) {
        error_set(error, WS_ERROR_FORMAT,
                  "a cubin is code and no trace; `summary` lists its kernels, and --cubin gives a trace its lines");
        return NULL;
    }
    Buffer file = {0};
    Cubin cubin = {0};
    trace->is_code = true;
    bool ok = source_read_all(reading->source, &file, &trace->damage, error) && (!file.failed || fail_memory(error));
    cubin.file = buffer_view(&file);
    ok = ok &&
         (has_sections(&cubin) ||
          FAIL(error, WS_ERROR_FORMAT, "the cubin is cut short: its table of sections is missing")) &&
         (read_kernels(&cubin, trace) || fail_memory(error));
    InstrReader *reader = ok ? malloc(sizeof *reader) : NULL;
    if (reader) *reader = (InstrReader){no_batch, close_reader};
    if (ok && !reader) fail_memory(error);
    symbols_free(&cubin.sections);
    map_free(&cubin.facts);
    buffer_free(&cubin.name);
    buffer_free(&file);
    return reader;
}
