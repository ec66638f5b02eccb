#include "code.h"

#include <cstring>

namespace warpsight {

using InstrType::MemorySpace;
using InstrType::OperandType;

static_assert(int(MemorySpace::SHARED) == MEM_SPACE_SHARED &&
              int(MemorySpace::GLOBAL_TO_SHARED) == MEM_SPACE_GLOBAL_TO_SHARED &&
              int(MemorySpace::DISTRIBUTED_SHARED) == MEM_SPACE_DISTRIBUTED_SHARED && InstrType::RZ == ZERO_REGISTER);

static Operand describe(const InstrType::operand_t &operand) {
    auto as = [&](OperandKind kind, int number) {
        return Operand{kind, operand.str, number, {NO_REGISTER, NO_REGISTER, NO_REGISTER, NO_REGISTER}};
    };
    switch (operand.type) {
    case OperandType::REG: return as(OPERAND_REGISTER, operand.u.reg.num);
    case OperandType::UREG: return as(OPERAND_UNIFORM, operand.u.reg.num);
    case OperandType::PRED: return as(OPERAND_PREDICATE, operand.u.pred.num);
    case OperandType::UPRED: return as(OPERAND_UNIFORM_PREDICATE, operand.u.pred.num);
    case OperandType::MEM_DESC: return as(OPERAND_DESCRIPTOR, operand.u.mem_desc.ureg_num);
    case OperandType::GENERIC: {
        Operand generic = as(OPERAND_GENERIC, NO_REGISTER);
        generic.text = operand.u.generic.array;
        return generic;
    }
    case OperandType::MREF: {
        const auto &reference = operand.u.mref;
        Operand memory = as(OPERAND_MEMORY, reference.has_ra ? reference.ra_num : NO_REGISTER);
        if (reference.has_ur) memory.uniforms[0] = reference.ur_num;
        if (reference.has_desc) memory.uniforms[1] = reference.desc_ureg_num;
        return memory;
    }
#ifdef NVBIT_HAS_TMA
    case OperandType::TMA_PARAM_HANDLE: {
        // An unused slot holds URZ's number, which on Blackwell is also that of a real register.
        Operand handle = as(OPERAND_TMA_HANDLE, NO_REGISTER);
        static_assert(InstrType::MAX_TMA_REGS <= sizeof handle.uniforms / sizeof(int));
        for (int slot = 0; slot < InstrType::MAX_TMA_REGS; slot++) {
            int number = operand.u.tma_param_handle.ureg_num[slot];
            if (number >= 0 && number < ZERO_REGISTER && (number != InstrType::URZ || strstr(operand.str, "UR63")))
                handle.uniforms[slot] = number;
        }
        return handle;
    }
#endif
    default: return as(OPERAND_OTHER, NO_REGISTER);
    }
}

static Instruction describe(Instr &instr) {
    Instruction instruction{};
    instruction.offset = instr.getOffset();
    instruction.size = uint32_t(std::max(instr.getSize(), 0));
    instruction.memory_space = uint32_t(instr.getMemorySpace());
    instruction.is_load = instr.isLoad();
    if (instr.hasPred()) {
        instruction.guard.kind = instr.isPredUniform() ? OPERAND_UNIFORM_PREDICATE : OPERAND_PREDICATE;
        instruction.guard.number = instr.getPredNum();
    }
#ifdef NVBIT_HAS_TMA
    instruction.is_tma = instr.isTMAMem() || instr.isTMATensor();
    instr.getSassBinary(
        [](uint8_t byte, void *to) {
            auto &described = *static_cast<Instruction *>(to);
            if (described.binary_size < sizeof described.binary) described.binary[described.binary_size++] = byte;
        },
        &instruction);
#endif
    return instruction;
}

Code::Code(CUcontext context, CUfunction function)
    : context_(context), name_(nvbit_get_func_name(context, function, true)),
      instrs_(nvbit_get_instrs(context, function)), sass_(instrs_.size()), operands_(instrs_.size()) {
    for (size_t i = 0; i < instrs_.size(); i++) {
        Instr &instr = *instrs_[i];
        for (int position = 0; position < instr.getNumOperands(); position++)
            operands_[i].push_back(describe(*instr.getOperand(position)));
        sass_[i] = instr.getSass();
        Instruction &instruction = instructions_.emplace_back(describe(instr));
        instruction.sass = sass_[i].c_str();
        instruction.operands = operands_[i].data();
        instruction.operand_count = operands_[i].size();
    }
    code_ = {name_.c_str(), instructions_.data(), instructions_.size()};
}

uint64_t Code::checksum() const {
    return function_checksum(&code_);
}

TracedFunction *Code::instrument(Channel *channel) {
    return function_instrument(channel, &code_, {this, insert});
}

void Code::insert(void *self, size_t index, const ProbeCall *call) {
    const Code &code = *static_cast<Code *>(self);
    const Instr *instr = code.instrs_[index];
    nvbit_insert_call(instr, call->probe, call->is_after ? IPOINT_AFTER : IPOINT_BEFORE);
    for (size_t i = 0; i < call->count; i++) {
        uint64_t value = call->arguments[i].value;
        bool is_variadic = i >= call->fixed_count;
        switch (call->arguments[i].kind) {
        case ARGUMENT_GUARD: nvbit_add_call_arg_guard_pred_val(instr, is_variadic); break;
        case ARGUMENT_32: nvbit_add_call_arg_const_val32(instr, uint32_t(value), is_variadic); break;
        case ARGUMENT_64: nvbit_add_call_arg_const_val64(instr, value, is_variadic); break;
        case ARGUMENT_LAUNCH: nvbit_add_call_arg_launch_val64(instr, 0, is_variadic); break;
        case ARGUMENT_REGISTER: nvbit_add_call_arg_reg_val(instr, int(value), is_variadic); break;
        case ARGUMENT_UNIFORM: nvbit_add_call_arg_ureg_val(instr, int(value), is_variadic); break;
        case ARGUMENT_PREDICATE: nvbit_add_call_arg_pred_val_at(instr, int(value), is_variadic); break;
        case ARGUMENT_UNIFORM_PREDICATE: nvbit_add_call_arg_upred_val_at(instr, int(value), is_variadic); break;
        case ARGUMENT_CONSTANT: nvbit_add_call_arg_cbank_val(instr, int(value >> 32), int(value), is_variadic); break;
        case ARGUMENT_ADDRESS: nvbit_add_call_arg_mref_addr64(instr, int(value), is_variadic); break;
        case ARGUMENT_TMA_HANDLE:
#ifdef NVBIT_HAS_TMA
            nvbit_add_call_arg_tma_param_handle_and_size(instr, code.context_, is_variadic);
#endif
            break;
        }
    }
}

} // namespace warpsight
