// A TMA transfer, as NVBit 1.8 decodes it and CUTracer records it.
#include <cinttypes>
#include <cstring>

#include "code.h"

namespace warpsight {

#ifndef NVBIT_HAS_TMA
TmaDecoder *const TMA_DECODER = nullptr;
#else
using namespace InstrType;

namespace {

// Members of JSON objects. All texts are NVBit's constants, which need no escapes.
struct Members {
    std::string text;

    void put(const char *key, const std::string &value) {
        text += (!text.empty() && text.back() == '{' ? "\"" : ",\"") + std::string(key) + "\":" + value;
    }
    void flag(const char *key, bool value) {
        put(key, value ? "true" : "false");
    }
    void number(const char *key, uint64_t value) {
        put(key, std::to_string(value));
    }
    void address(const char *key, uint64_t value) {
        char digits[24];
        snprintf(digits, sizeof digits, "\"0x%" PRIx64 "\"", value);
        put(key, digits);
    }
    template <class Choice, size_t COUNT> void name(const char *key, const char *const (&names)[COUNT], Choice choice) {
        put(key, '"' + std::string(size_t(choice) < COUNT ? names[size_t(choice)] : "UNKNOWN") + '"');
    }
    template <class Number, size_t COUNT> void list(const char *key, const Number (&values)[COUNT]) {
        put(key, "[");
        for (size_t i = 0; i < COUNT; i++)
            text += std::to_string(values[i]) + (i + 1 < COUNT ? "," : "]");
    }
};

void add_side(Members &out, const char *key, MemorySpace space, const TMAAddress_t &side) {
    if (space != MemorySpace::SHARED && space != MemorySpace::DISTRIBUTED_SHARED) return;
    out.put(key, "{");
    out.number("data_address", side.shared.data_address);
    out.number("data_address_offset", side.shared.data_address_offset);
    out.number("data_address_cluster_cta_id", side.shared.data_address_cluster_cta_id);
    out.flag("is_mbar_valid", side.shared.is_mbar_valid);
    if (side.shared.is_mbar_valid) {
        out.number("mbar_address", side.shared.mbar_address);
        out.number("mbar_address_offset", side.shared.mbar_address_offset);
        out.number("mbar_address_cluster_cta_id", side.shared.mbar_address_cluster_cta_id);
    }
    out.text += '}';
}

void add_tensor(Members &out, const TMATransferInfo_t &info) {
    out.put("tensor", "{");
    out.number("dim", info.tensor.dim);
    out.name("mode", TMALoadModeStr, info.tensor.mode);
    out.list("coords", info.tensor.coords);
    out.number("intended_transfer_count", info.tensor.intended_transfer_count);
    out.number("oob_transfer_count", info.tensor.oob_transfer_count);
    if (info.tensor.mode == TMALoadMode::TILED) {
        const auto &map = info.tensor.map.tiled;
        out.put("tiled", "{");
        out.name("data_type", CUtensorMapDataTypeStr, map.tensorDataType);
        out.number("data_type_id", map.tensorDataType);
        out.number("rank", map.tensorRank);
        out.address("global_address", uintptr_t(map.globalAddress));
        out.list("global_dim", map.globalDim);
        out.list("global_strides", map.globalStrides);
        out.list("box_dim", map.boxDim);
        out.list("element_strides", map.elementStrides);
        out.name("interleave", CUtensorMapInterleaveStr, map.interleave);
        out.number("interleave_id", map.interleave);
        out.name("swizzle", CUtensorMapSwizzleStr, map.swizzle);
        out.number("swizzle_id", map.swizzle);
        out.name("l2_promotion", CUtensorMapL2promotionStr, map.l2Promotion);
        out.name("oob_fill", CUtensorMapFloatOOBfillStr, map.oobFill);
        out.text += '}';
    }
    out.text += '}';
}

void add_transfer(Members &out, const TMATransferInfo_t &info) {
    out.put("tma_transfer_info", "{");
    out.flag("is_bulk", info.is_bulk);
    out.flag("is_tensor", info.is_tensor);
    out.flag("is_prefetch", info.is_prefetch);
    out.flag("is_multicast", info.is_multicast);
    out.number("transfer_count", info.transfer_count);
    out.number("transfer_size", info.transfer_size);
    out.number("byte_count", info.byte_count);
    out.number("multicast_cta_mask", info.multicast_cta_mask);
    out.name("src_memspace", MemorySpaceStr, info.src_memspace);
    out.name("dst_memspace", MemorySpaceStr, info.dst_memspace);
    add_side(out, "dst", info.dst_memspace, info.dst);
    add_side(out, "src", info.src_memspace, info.src);
    if (info.is_tensor) add_tensor(out, info);
    out.text += '}';
    // Of a bulk copy, the address is that of the side in global memory.
    const TMAAddress_t &global = info.dst_memspace == MemorySpace::GLOBAL ? info.dst : info.src;
    if (info.is_tensor && info.tensor.mode == TMALoadMode::TILED)
        out.address("desc_addr", uintptr_t(info.tensor.map.tiled.globalAddress));
    else if (info.is_bulk && (info.src_memspace == MemorySpace::GLOBAL || info.dst_memspace == MemorySpace::GLOBAL))
        out.address("desc_addr", global.global.bulk_copy_address);
}

const char *decode(uint64_t context, const char *mnemonic, const uint8_t *handle, size_t size) try {
    thread_local Members out;
    alignas(16) uint8_t copy[MOST_TMA_BYTES];
    memcpy(copy, handle, size);
    out.text.clear();
    add_transfer(out, nvbit_parse_tma_transfer_info(reinterpret_cast<CUcontext>(context), mnemonic, copy, size));
    return out.text.c_str();
} catch (const std::exception &) {
    return "";
}

} // namespace

TmaDecoder *const TMA_DECODER = decode;
#endif

} // namespace warpsight
