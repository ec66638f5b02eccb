// The lines of CUTracer's text format that hold values. Both `convert` and the tracer write them.
#pragma once

#include "base/buffer.h"

// `values` and `addresses` are one for each lane.
void text_write_register(Buffer *out, uint64_t position, const uint64_t *values);
void text_write_addresses(Buffer *out, const uint64_t *addresses);
void text_write_uniforms(Buffer *out, const uint64_t *values, size_t count);
void text_write_sass(Buffer *out, Text sass);
