// The text that `nvdisasm -g` or `-gi` prints: each function's instructions, with their source lines.
#pragma once

#include "base/sort.h"
#include "instr/instr.h"

typedef struct Listed {
    uint64_t pc;
    Text text;
    Text markers; // the lines that name its place, the innermost first; or without data
} Listed;

typedef struct ListedFunction {
    Text name;
    size_t first, end;
    uint32_t architecture; // or 0
} ListedFunction;

// It borrows its text. Begins zeroed.
typedef struct Listing {
    ARRAY(ListedFunction) functions;
    ARRAY(Listed) instructions;
} Listing;

typedef enum ListingFit { FIT_NO_MEMORY, FIT_NO_FUNCTION, FIT_OTHER_CODE, FIT_NO_LINES, FIT_WHOLE } ListingFit;

bool listing_parse(Listing *listing, Text text) MUST_CHECK;
// Gives these sites, which are of one kernel, their lines; but only if the listing has the same instructions there.
// It also notes what each NOP of that kernel stands for.
ListingFit listing_apply(const Listing *listing, InstrTrace *trace, const Keyed *sites, size_t count);
void listing_free(Listing *listing);
