// The text of an NVTX range. PyTorch writes "NAME[, seq = N][, op_id = M][, sizes = ...]".
#pragma once

#include "base/text.h"

typedef struct RangeText {
    Text name;
    Text sizes;       // a list, unchecked; or empty
    bool is_operator; // it had one of PyTorch's parts
    bool has_sequence, is_backward;
    uint64_t sequence;
} RangeText;

RangeText range_text_parse(Text text);
