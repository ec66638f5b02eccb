#include "instr/code.h"

#include "instr/operands.h"

enum { NEIGHBOURHOOD = 40 }; // instructions

unsigned code_traits(const Sass *sass) {
    switch (sass->role) {
    case ROLE_BULK_COPY: return CODE_BULK_COPIES | (sass_has_modifier(sass, "MULTICAST") ? CODE_CLUSTER : 0);
    case ROLE_HIDDEN_READ: return CODE_DESCRIPTORS;
    case ROLE_FENCE: return CODE_FENCES | (sass_has_modifier(sass, "CTA") ? 0 : CODE_GRID_FENCES);
    case ROLE_CLUSTER_ARRIVE:
    case ROLE_CLUSTER_STORE: return CODE_CLUSTER;
    case ROLE_ACCESS: return sass->space == SPACE_GLOBAL && sass->access != ACCESS_LOAD ? CODE_GLOBAL_WRITES : 0;
    default:
        if (text_find(sass->operands, "SR_SMEMSZ")) return CODE_RESERVED_SHARED;
        return text_find(sass->mnemonic, "MOV") && text_is(sass_last_operand(sass), "0x400") ? CODE_SHARED_AT_1K : 0;
    }
}

uint32_t code_of_site(const InstrTrace *trace, uint32_t site, Code *code) {
    const Site *about = &trace->sites.items[site];
    if (about->code == NONE || about->sass == NONE || !about->has_pc || about->pc > UINT32_MAX) return NONE;
    *code = (Code){trace, &trace->kernels.items[about->code]};
    uint32_t index = (uint32_t)about->pc / INSTRUCTION_BYTES;
    return map_get(&code->kernel->instructions, index) == about->sass ? index : NONE;
}

const Sass *code_at(Code code, uint32_t index) {
    uint32_t sass = map_get(&code.kernel->instructions, index);
    return sass == NONE ? NULL : &code.trace->sass.items[sass];
}

uint32_t branch_target(const Sass *sass) {
    Text last = sass_last_operand(sass);
    uint64_t pc;
    bool is_direct = sass->role == ROLE_BRANCH && text_is(sass_family(sass), "BRA") && text_skip(&last, "0x") &&
                     text_to_uint(last, 16, &pc) && pc <= UINT32_MAX;
    return is_direct ? (uint32_t)pc / INSTRUCTION_BYTES : NONE;
}

bool branch_is_conditional(const Sass *sass) {
    return sass->is_guarded || sass_operand(sass, 1).length;
}

// What is inside the last brackets, without the ".64" that only some opcodes spell out.
static bool have_same_address(const Sass *a, const Sass *b) {
    Text parts[2][2] = {0};
    for (int side = 0; side < 2; side++) {
        Text operands = (side ? b : a)->operands;
        const char *open = memrchr(operands.data, '[', operands.length),
                   *close = memrchr(operands.data, ']', operands.length);
        if (!open || !close || close < open) return false;
        const char *size = text_find(text_between(open, close), ".64");
        parts[side][0] = text_between(open, size ? size : close);
        parts[side][1] = text_between(size ? size + 3 : close, close);
    }
    return text_equal(parts[0][0], parts[1][0]) && text_equal(parts[0][1], parts[1][1]);
}

static bool changes_address(const Sass *sass, const Operands *load) {
    Operands own = operands_decode(sass);
    FOR_EACH_RESULT (result, &own)
        FOR_EACH_OPERAND (operand, load)
            if (operand->is_address && !is_zero_register(operand->number) && operand_holds(result, operand->number))
                return true;
    return false;
}

static bool only_waits(const Sass *sass) {
    return sass->role == ROLE_PLAIN || sass->role == ROLE_BRANCH || sass->role == ROLE_NOP ||
           sass->role == ROLE_FENCE || sass->role == ROLE_EXIT || sass->role == ROLE_WARP_SYNC;
}

static bool is_polling_loop(Code code, uint32_t first, uint32_t last, const Sass *load) {
    Operands operands = operands_decode(load);
    bool has_load = false;
    for (uint32_t index = first; index <= last; index++) {
        const Sass *sass = code_at(code, index);
        if (!sass) return false;
        bool is_poll = sass->role == ROLE_ACCESS && sass->access == load->access && have_same_address(sass, load);
        if (!(is_poll || only_waits(sass)) || changes_address(sass, &operands)) return false;
        has_load |= is_poll;
    }
    return has_load;
}

// The loop may also follow it, since the compiler often takes the first turn out.
bool code_polls(Code code, uint32_t index) {
    const Sass *load = code_at(code, index), *sass;
    if (load->role != ROLE_ACCESS || (load->access != ACCESS_LOAD && load->access != ACCESS_ATOMIC) || load->matrices ||
        load->width > 8 || sass_has_modifier(load, "CAS CAST EXCH"))
        return false;
    for (uint32_t last = index + 1; last < index + NEIGHBOURHOOD && (sass = code_at(code, last)); last++) {
        uint32_t first = branch_target(sass);
        if (first <= last) return last - first < NEIGHBOURHOOD && is_polling_loop(code, MIN(first, index), last, load);
        if (!only_waits(sass) && !(sass->role == ROLE_ACCESS && have_same_address(sass, load))) return false;
    }
    return false;
}

bool code_feeds_swap(Code code, uint32_t index) {
    const Sass *load = code_at(code, index), *sass;
    if (load->role != ROLE_ACCESS || load->access != ACCESS_LOAD) return false;
    for (uint32_t next = index + 1; next < index + NEIGHBOURHOOD && (sass = code_at(code, next)); next++) {
        if (sass->access == ACCESS_ATOMIC && sass_has_modifier(sass, "CAS CAST")) return have_same_address(sass, load);
        if (!only_waits(sass)) return false;
    }
    return false;
}
