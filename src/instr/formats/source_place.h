// The comments by which a listing names an instruction's source line, and the lines that it was inlined at.
#pragma once

#include "instr/instr.h"

#define PLACE_MARKER "//## File \""

// Sets all that a site says of its source. False if memory is short.
bool source_place_set(InstrTrace *trace, Site *site, Text markers, Buffer *scratch) MUST_CHECK;
NopMeaning source_place_of_nop(Text markers);
