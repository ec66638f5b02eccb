// Between NVBit's instructions and the core's.
#pragma once

#include <vector>

#include "api.h"
#include "capture.h"

namespace warpsight {

// One function, disassembled.
class Code {
  public:
    Code(CUcontext context, CUfunction function);
    Code(const Code &) = delete;
    uint64_t checksum() const;
    // Null if memory is short.
    TracedFunction *instrument(Channel *channel);

  private:
    static void insert(void *self, size_t index, const ProbeCall *call);

    CUcontext context_;
    std::string name_;
    std::vector<Instr *> instrs_;
    std::vector<std::string> sass_;
    std::vector<std::vector<Operand>> operands_;
    std::vector<Instruction> instructions_;
    FunctionCode code_;
};

// Null unless NVBit can decode TMA transfers.
extern TmaDecoder *const TMA_DECODER;

} // namespace warpsight
