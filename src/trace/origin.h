// Whether a trace's files are still what a timeline or an index was made from. Their sizes and stamps (inode and
// times) settle that at once in the usual case. After a copy or a touch, a checksum of their content does.
#pragma once

#include "trace/trace.h"

// Seals it. False if memory is short.
bool index_path_of(const char *trace, Buffer *path) MUST_CHECK;

// Notes the stamp until there is a timeline, and fails afterwards if the content may have changed.
bool origin_is_unchanged(ws_trace *trace, ws_error *error) MUST_CHECK;
// As JSON for an index, before the trace is read for it.
bool origin_describe(const ws_trace *trace, Buffer *out, ws_error *error) MUST_CHECK;
// Whether the trace is what that describes. False also with `error` set.
bool origin_matches(const ws_trace *trace, Value described, ws_error *error);
