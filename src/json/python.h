// JSON values spelled as Python spells them, which is how CUTracer's tools print them.
#pragma once

#include "json/value.h"

void python_repr_text(Buffer *out, Text text);
void python_repr(Buffer *out, Value value);
// Like python_repr, but a string stands without quotes. An absent value is None.
void python_str(Buffer *out, Value value);
// A table or CSV cell of `query`.
void python_cell(Buffer *out, Value value);
