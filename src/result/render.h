// Renderers. They know only results.
#pragma once

#include "result/result.h"

void render_text(const ws_result *result, const ws_render_options *options, Buffer *out);
void render_json(const ws_result *result, const ws_render_options *options, Buffer *out);
bool render_csv(const ws_result *result, const ws_render_options *options, Buffer *out, ws_error *error);

// For a table that is too long to hold, and comes as the only table of one result after another. `rows_before` is how
// many the earlier ones had. JSON takes its inputs and warnings from the last.
void render_json_piece(const ws_result *piece, uint64_t rows_before, bool is_last, Buffer *out);
void render_csv_piece(const ws_result *piece, uint64_t rows_before, Buffer *out);

// How many rows of `table` a limit of `top` leaves. 0 is no limit.
size_t rows_within(const ws_table *table, size_t top);
// A known cell that is not text, exactly, as JSON and CSV spell it.
void render_exact(Buffer *out, ws_type type, const Cell *cell);
// One CSV field, quoted only if it must be.
void csv_field(Buffer *out, Text text);
