// An output file that appears whole or not at all, or standard output.
#pragma once

#include "io/source.h"

typedef struct Output Output;

// Frames of this size, which CUTracer writes too, can be decoded in parallel.
enum { PARALLEL_FRAME_BYTES = 1 << 20 };

typedef struct OutputOptions {
    bool make_folders;
    Compression compression; // if the name asks for none
    bool is_styled;          // it holds escapes of our own, and text from traces only in a visible form
    const char *title;       // what messages call it, if not by its path
    size_t frame_bytes;      // of zstd: a frame ends with the first write that takes it past this; 0: one frame
} OutputOptions;

// What the end of a file's name asks for. `stem`, if given, receives the name without that ending.
Compression compression_of_name(const char *path, Text *stem);

// NULL or "-" is standard output. A path that is a pipe, a device or a file without a name is written in place. A name
// that ends in .gz or .zst is compressed so, and on a terminal what could command it is spelled out.
Output *output_open(const char *path, OutputOptions options, ws_error *error);
// A failure is remembered, and later writes do nothing.
bool output_write(Output *output, Text text);
// Whether the failure was that the reader went away.
bool output_is_broken_pipe(const Output *output);
// Puts the file in its place, or reports the first failure.
bool output_commit(Output *output, ws_error *error) MUST_CHECK;
// Without a commit, whatever was at the path stays as it was.
void output_close(Output *output);
