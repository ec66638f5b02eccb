#include "result/render.h"

#include "json/emit.h"

size_t rows_within(const ws_table *table, size_t top) {
    size_t rows = ws_table_row_count(table);
    return top && table->kind->screenful ? MIN(rows, top) : rows;
}

void render_exact(Buffer *out, ws_type type, const Cell *cell) {
    if (type == WS_TYPE_SHARE || cell->is_real)
        emit_real(out, cell->share);
    else if (type == WS_TYPE_ADDRESS)
        buffer_hex(out, (uint64_t)cell->integer, 1);
    else
        buffer_int(out, cell->integer);
}

static bool render(const ws_result *result, ws_output output, const ws_render_options *options, Buffer *out,
                   ws_error *error) {
    if (output == WS_OUTPUT_TEXT)
        render_text(result, options, out);
    else if (output == WS_OUTPUT_JSON)
        render_json(result, options, out);
    else if (output != WS_OUTPUT_CSV)
        return FAIL(error, WS_ERROR_ARGUMENT, "no such output format");
    else if (!render_csv(result, options, out, error))
        return false;
    return buffer_seal(out) || fail_memory(error);
}

char *ws_result_render(const ws_result *result, ws_output output, const ws_render_options *options, size_t *length,
                       ws_error *error) {
    if (error) error->status = WS_OK;
    ws_render_options known;
    Buffer out = {0};
    if (!options_copy(&known, sizeof known, options, error) || !render(result, output, &known, &out, error))
        buffer_free(&out);
    if (length) *length = out.length;
    return out.data;
}
