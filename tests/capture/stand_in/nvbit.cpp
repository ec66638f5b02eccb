#include <cstring>
#include <fstream>
#include <thread>

#include "stand_in.h"

using namespace InstrType;

namespace {

struct Decoded {
    Function *function;
    size_t index;
    const Instruction *instruction;
    std::vector<operand_t> operands;
};

std::map<const Instr *, Decoded> decoded;

operand_t to_nvbit(const Operand &given) {
    operand_t operand{};
    strncpy(operand.str, given.text, MAX_CHARS - 1);
    auto &reference = operand.u.mref;
    switch (given.kind) {
    case OPERAND_REGISTER: operand.type = OperandType::REG, operand.u.reg.num = given.number; break;
    case OPERAND_UNIFORM: operand.type = OperandType::UREG, operand.u.reg.num = given.number; break;
    case OPERAND_PREDICATE: operand.type = OperandType::PRED, operand.u.pred.num = given.number; break;
    case OPERAND_UNIFORM_PREDICATE: operand.type = OperandType::UPRED, operand.u.pred.num = given.number; break;
    case OPERAND_DESCRIPTOR: operand.type = OperandType::MEM_DESC, operand.u.mem_desc.ureg_num = given.number; break;
    case OPERAND_GENERIC: operand.type = OperandType::GENERIC, strcpy(operand.u.generic.array, operand.str); break;
    case OPERAND_MEMORY:
        operand.type = OperandType::MREF;
        reference.has_ra = given.number >= 0, reference.ra_num = std::max(given.number, 0);
        reference.has_ur = given.uniforms[0] >= 0, reference.ur_num = std::max(given.uniforms[0], 0);
        reference.has_desc = given.uniforms[1] >= 0, reference.desc_ureg_num = std::max(given.uniforms[1], 0);
        break;
    default: operand.type = OperandType::IMM_UINT64;
    }
    return operand;
}

const Instruction &source_of(const Instr *instr) {
    return *decoded.at(instr).instruction;
}

// The sizes of each probe's fixed parameters, in the order of probes.h. A handle is a pointer and a size.
const std::map<std::string, std::string> SIGNATURES = {
    {"warpsight_opcode", "4488"},   {"warpsight_registers", "448844"}, {"warpsight_memory", "448884"},
    {"warpsight_cluster", "44888"}, {"warpsight_tma", "4488H"},        {"warpsight_delay", "444444"}};

const Instr *probed;
ProbeCall call;
std::string sizes;

void add(const Instr *instr, ArgumentKind kind, uint64_t value, char size, bool is_variadic) {
    machine_require(instr == probed && call.count < MOST_ARGUMENTS, "an argument without its call");
    machine_require(is_variadic ? size == '4' : call.count == call.fixed_count, "a variadic argument out of place");
    call.arguments[call.count++] = {kind, value};
    if (!is_variadic) call.fixed_count++, sizes += size;
}

void require_inspectable() {
    machine_require(stand_in.phase == Phase::PROGRAM, "inspecting or instrumenting outside a launch");
}

std::set<uint64_t> &started_threads = *new std::set<uint64_t>;

uint64_t key_of(pthread_t thread) {
    return std::hash<std::thread::id>{}(std::thread::id(thread));
}

void add_tool_thread(uint64_t key) {
    machine_require(started_threads.count(key), "a tool thread that was never started");
    stand_in.tool_threads.insert(key);
}

void enable(CUfunction handle, bool is_enabled) {
    Function &function = function_of(handle);
    machine_require(!is_enabled || !function.is_stale, "the probes of unloaded code enabled");
    if (function.is_enabled != is_enabled) {
        machine_require(stand_in.queued.empty() && !stand_in.is_busy_elsewhere,
                        "code exchanged under a running kernel");
        stand_in.is_code_in_flight = !stand_in.capturing; // during a capture nothing could wait for it
    }
    function.is_enabled = is_enabled;
}

} // namespace

extern "C" decltype(pthread_create) __real_pthread_create, __wrap_pthread_create;

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*work)(void *),
                          void *context) noexcept {
    int error = __real_pthread_create(thread, attributes, work, context);
    if (!error) started_threads.insert(key_of(*thread));
    return error;
}

CUfunction handle_of(size_t index) {
    Function &function = stand_in.functions[index];
    function.index = index;
    if (!function.module) function.module = reinterpret_cast<CUmodule>(stand_in.newest_module);
    return reinterpret_cast<CUfunction>(&function);
}

void finish_probe() {
    if (!probed) return;
    machine_require(SIGNATURES.count(call.probe) && SIGNATURES.at(call.probe) == sizes,
                    "arguments that do not fit the probe");
    uint64_t announced = !strcmp(call.probe, "warpsight_registers") ? call.arguments[4].value + call.arguments[5].value
                         : !strcmp(call.probe, "warpsight_memory")  ? call.arguments[5].value
                                                                    : 0;
    machine_require(call.count - call.fixed_count == announced, "more or fewer values than the probe is told");
    machine_insert(decoded.at(probed).function->index, decoded.at(probed).index, &call);
    probed = nullptr;
}

// clang-format off
Instr::Instr(const char *sass) : reserved(sass) {}
const char *Instr::getSass() { return source_of(this).sass; }
uint32_t Instr::getOffset() { return source_of(this).offset; }
int Instr::getSize() { return int(source_of(this).size); }
MemorySpace Instr::getMemorySpace() { return MemorySpace(source_of(this).memory_space); }
bool Instr::isLoad() { return source_of(this).is_load; }
bool Instr::hasPred() { return source_of(this).guard.kind != OPERAND_OTHER; }
bool Instr::isPredUniform() { return source_of(this).guard.kind == OPERAND_UNIFORM_PREDICATE; }
int Instr::getPredNum() { return source_of(this).guard.number; }
int Instr::getNumOperands() { return int(decoded.at(this).operands.size()); }
const operand_t *Instr::getOperand(int position) { return &decoded.at(this).operands.at(size_t(position)); }

uint32_t nvbit_get_sm_family(CUcontext) { return 90; }
uint64_t nvbit_get_func_addr(CUcontext, CUfunction handle) { return 0x7000 + 0x1000 * function_of(handle).index; }
void nvbit_get_func_config(CUcontext, CUfunction handle, func_config_t *config) { *config = function_of(handle).config; }
bool nvbit_dump_cubin(CUcontext, CUfunction, const char *path) { return bool(std::ofstream(path) << "cubin"); }

#ifdef NVBIT_HAS_THREAD_KEYS
void nvbit_set_tool_thread(uint64_t key) { add_tool_thread(key); }
void nvbit_unset_tool_thread(uint64_t key) { stand_in.tool_threads.erase(key); }
#else
void nvbit_set_tool_pthread(pthread_t thread) { add_tool_thread(key_of(thread)); }
void nvbit_unset_tool_pthread(pthread_t thread) { stand_in.tool_threads.erase(key_of(thread)); }
#endif

void nvbit_add_call_arg_guard_pred_val(const Instr *at, bool more) { add(at, ARGUMENT_GUARD, 0, '4', more); }
void nvbit_add_call_arg_const_val32(const Instr *at, uint32_t n, bool more) { add(at, ARGUMENT_32, n, '4', more); }
void nvbit_add_call_arg_const_val64(const Instr *at, uint64_t n, bool more) { add(at, ARGUMENT_64, n, '8', more); }
void nvbit_add_call_arg_launch_val64(const Instr *at, int n, bool more) { add(at, ARGUMENT_LAUNCH, 0, n ? '?' : '8', more); }
void nvbit_add_call_arg_reg_val(const Instr *at, int n, bool more) { add(at, ARGUMENT_REGISTER, unsigned(n), '4', more); }
void nvbit_add_call_arg_ureg_val(const Instr *at, int n, bool more) { add(at, ARGUMENT_UNIFORM, unsigned(n), '4', more); }
void nvbit_add_call_arg_pred_val_at(const Instr *at, int n, bool more) { add(at, ARGUMENT_PREDICATE, unsigned(n), '4', more); }
void nvbit_add_call_arg_upred_val_at(const Instr *at, int n, bool more) { add(at, ARGUMENT_UNIFORM_PREDICATE, unsigned(n), '4', more); }
void nvbit_add_call_arg_cbank_val(const Instr *at, int bank, int n, bool more) { add(at, ARGUMENT_CONSTANT, uint64_t(bank) << 32 | unsigned(n), '4', more); }
void nvbit_add_call_arg_mref_addr64(const Instr *at, int n, bool more) { add(at, ARGUMENT_ADDRESS, unsigned(n), '8', more); }

#ifdef NVBIT_HAS_TMA
// The header does not say that either implies the other.
bool Instr::isTMATensor() { return source_of(this).is_tma && strstr(getSass(), "UTMA"); }
bool Instr::isTMAMem() { return source_of(this).is_tma && !isTMATensor(); }
void Instr::getSassBinary(perBytesCallBack_t take, void *to) { take(0x0a, to), take(0xbc, to); }
void nvbit_add_call_arg_tma_param_handle_and_size(const Instr *at, CUcontext, bool more) { add(at, ARGUMENT_TMA_HANDLE, 0, 'H', more); }
// clang-format on

TMATransferInfo_t nvbit_parse_tma_transfer_info(CUcontext, const char *opcode, uint8_t *handle, size_t) {
    machine_require(!strcmp(opcode, "UTMALDG.2D"), "a TMA opcode without its modifiers");
    TMATransferInfo_t info{};
    info.is_tensor = true;
    info.src_memspace = MemorySpace::GLOBAL;
    info.dst_memspace = MemorySpace::SHARED;
    info.dst.shared.data_address = handle[0];
    info.tensor.coords[1] = -2;
    info.tensor.map.tiled = {CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, reinterpret_cast<void *>(0xabc0), {64, 32}};
    return info;
}
#endif

const char *nvbit_get_func_name(CUcontext, CUfunction handle, bool is_mangled) {
    static std::string shared; // the adapter may not count on a name to last
    shared = machine_function(function_of(handle).index)->code.mangled_name + std::string(is_mangled ? "" : "(int)");
    return shared.c_str();
}

const std::vector<Instr *> &nvbit_get_instrs(CUcontext, CUfunction handle) {
    require_inspectable();
    Function &function = function_of(handle);
    machine_require(!function.is_stale, "the instructions of unloaded code");
    const FunctionCode &code = machine_function(function.index)->code;
    if (function.instrs.empty()) printf("disassembled %s\n", code.mangled_name);
    for (size_t i = function.instrs.size(); i < code.count; i++) {
        const Instruction &instruction = code.instructions[i];
        Decoded &made =
            decoded[function.instrs.emplace_back(new Instr(instruction.sass))] = {&function, i, &instruction, {}};
        for (size_t position = 0; position < instruction.operand_count; position++)
            made.operands.push_back(to_nvbit(instruction.operands[position]));
    }
    return function.instrs;
}

std::vector<CUfunction> nvbit_get_related_functions(CUcontext, CUfunction handle) {
    require_inspectable();
    const MachineFunction *function = machine_function(function_of(handle).index);
    std::vector<CUfunction> related;
    for (size_t i = 0; i < function->callee_count; i++)
        related.push_back(handle_of(function->callees[i]));
    return related;
}

void nvbit_insert_call(const Instr *instr, const char *name, ipoint_t point) {
    require_inspectable();
    finish_probe();
    Function &function = *decoded.at(instr).function;
    machine_require(!function.probed_in || function.probed_in == stand_in.call, "a function instrumented twice");
    function.probed_in = stand_in.call;
    probed = instr;
    call = {name, point == IPOINT_AFTER};
    sizes.clear();
}

void nvbit_enable_instrumented(CUcontext, CUfunction handle, bool is_enabled, bool with_related) {
    require_inspectable();
    finish_probe();
    for (CUfunction callee : with_related ? nvbit_get_related_functions(CONTEXT, handle) : std::vector<CUfunction>{})
        enable(callee, is_enabled);
    enable(handle, is_enabled);
    function_of(handle).enabled_in = stand_in.call;
}

void nvbit_set_at_launch(CUcontext, CUfunction handle, uint64_t value, CUstream stream, uint64_t launch) {
    bool is_node = stand_in.phase == Phase::NODE_LAUNCH;
    machine_require(launch == (is_node ? NODE_HANDLE : 0) && (!is_node || stream == STREAM),
                    "a node's stream or handle");
    machine_require(is_node || function_of(handle).enabled_in != stand_in.call, "a launch value set after enabling");
    function_of(handle).value = value;
    function_of(handle).value_in = stand_in.call;
}
