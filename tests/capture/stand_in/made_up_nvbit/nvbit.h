// Made-up declarations of what the adapter uses of NVBit 1.8.1, so that it can be tested where NVBit is absent. The
// names are NVBit's; layouts and numbers are not, so nothing built with this can be linked to the real library.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "driver_calls.h"

#define NVBIT_VERSION "made up"

// clang-format off
namespace InstrType {
constexpr int RZ = 255, URZ = 63, MAX_CHARS = 256, MAX_TMA_REGS = 4;
enum class MemorySpace { GLOBAL = 3, SHARED, GLOBAL_TO_SHARED = 6, DISTRIBUTED_SHARED = 9 };
enum class OperandType { IMM_UINT64, REG, UREG, PRED, UPRED, MREF, MEM_DESC, GENERIC, TMA_PARAM_HANDLE };
enum TMALoadMode { TILED };
constexpr const char *MemorySpaceStr[] = {"", "", "", "GLOBAL", "SHARED"}, *TMALoadModeStr[] = {"TILED"},
    *CUtensorMapDataTypeStr[] = {"", "", "", "", "", "", "", "CU_TENSOR_MAP_DATA_TYPE_FLOAT32"},
    *CUtensorMapInterleaveStr[] = {""}, *CUtensorMapSwizzleStr[] = {""}, *CUtensorMapL2promotionStr[] = {""},
    *CUtensorMapFloatOOBfillStr[] = {""};

struct operand_t {
    OperandType type;
    char str[MAX_CHARS];
    union {
        struct { char array[MAX_CHARS]; } generic;
        struct { int num; } reg, pred;
        struct { bool has_ra, has_ur, has_desc; int ra_num, ur_num, desc_ureg_num; } mref;
        struct { int ureg_num; } mem_desc;
        struct { int ureg_num[MAX_TMA_REGS]; } tma_param_handle;
    } u;
};
} // namespace InstrType

struct Instr {
    using perBytesCallBack_t = void(uint8_t, void *);
    Instr(const char *);
    const char *getSass();
    void getSassBinary(perBytesCallBack_t, void *);
    uint32_t getOffset();
    bool hasPred(), isPredUniform(), isLoad(), isTMAMem(), isTMATensor();
    int getPredNum(), getSize(), getNumOperands();
    InstrType::MemorySpace getMemorySpace();
    const InstrType::operand_t *getOperand(int);
    const void *reserved;
};

struct func_config_t {
    uint32_t blockDimX, blockDimY, blockDimZ, gridDimX, gridDimY, gridDimZ;
    uint32_t shmem_static_nbytes, shmem_dynamic_nbytes, num_registers;
};

struct TMAAddress_t {
    struct {
        uint32_t data_address, data_address_offset, data_address_cluster_cta_id;
        uint32_t mbar_address, mbar_address_offset, mbar_address_cluster_cta_id;
        bool is_mbar_valid;
    } shared;
    struct { uint64_t bulk_copy_address; } global;
};

struct TMATransferInfo_t {
    bool is_bulk, is_tensor, is_prefetch, is_multicast;
    uint64_t transfer_count, transfer_size, byte_count, multicast_cta_mask;
    InstrType::MemorySpace src_memspace, dst_memspace;
    TMAAddress_t src, dst;
    struct {
        uint32_t dim, intended_transfer_count, oob_transfer_count;
        InstrType::TMALoadMode mode;
        int32_t coords[5];
        struct {
            struct {
                uint32_t tensorDataType, tensorRank;
                void *globalAddress;
                uint64_t globalDim[5], globalStrides[4], boxDim[5], elementStrides[5];
                uint32_t interleave, swizzle, l2Promotion, oobFill;
            } tiled;
        } map;
    } tensor;
};

enum ipoint_t { IPOINT_BEFORE, IPOINT_AFTER };

extern "C" {
void nvbit_at_init(), nvbit_at_term();
void nvbit_at_ctx_init(CUcontext), nvbit_tool_init(CUcontext), nvbit_at_ctx_term(CUcontext);
void nvbit_at_cuda_event(CUcontext, int, nvbit_api_cuda_t, const char *, void *, CUresult *);
void nvbit_at_graph_node_launch(CUcontext, CUfunction, CUstream, uint64_t);

uint32_t nvbit_get_sm_family(CUcontext);
uint64_t nvbit_get_func_addr(CUcontext, CUfunction);
const char *nvbit_get_func_name(CUcontext, CUfunction, bool = false);
void nvbit_get_func_config(CUcontext, CUfunction, func_config_t *);
std::vector<CUfunction> nvbit_get_related_functions(CUcontext, CUfunction);
const std::vector<Instr *> &nvbit_get_instrs(CUcontext, CUfunction);
bool nvbit_dump_cubin(CUcontext, CUfunction, const char *);
TMATransferInfo_t nvbit_parse_tma_transfer_info(CUcontext, const char *, uint8_t *, size_t);

void nvbit_insert_call(const Instr *, const char *, ipoint_t);
using NumberedArgument = void(const Instr *, int, bool);
NumberedArgument nvbit_add_call_arg_launch_val64, nvbit_add_call_arg_reg_val, nvbit_add_call_arg_ureg_val,
    nvbit_add_call_arg_pred_val_at, nvbit_add_call_arg_upred_val_at, nvbit_add_call_arg_mref_addr64;
void nvbit_add_call_arg_guard_pred_val(const Instr *, bool);
void nvbit_add_call_arg_const_val32(const Instr *, uint32_t, bool);
void nvbit_add_call_arg_const_val64(const Instr *, uint64_t, bool);
void nvbit_add_call_arg_cbank_val(const Instr *, int, int, bool);
void nvbit_add_call_arg_tma_param_handle_and_size(const Instr *, CUcontext, bool);

void nvbit_enable_instrumented(CUcontext, CUfunction, bool, bool = true);
void nvbit_set_at_launch(CUcontext, CUfunction, uint64_t, CUstream = nullptr, uint64_t = 0);
void nvbit_set_tool_thread(uint64_t), nvbit_unset_tool_thread(uint64_t);
}
// clang-format on
