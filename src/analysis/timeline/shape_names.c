#include "analysis/timeline/ops.h"
#include "timeline/operator_inputs.h"
#include "json/emit.h"

uint32_t shape_of(ShapeNames *names, const Timeline *timeline, uint32_t inputs) {
    uint32_t shape = map_get(&names->by_inputs, inputs);
    if (LIKELY(shape != NONE)) return shape;
    if (symbols_id(&names->shapes, TEXT("")) == NONE) return NONE;
    Value dimensions;
    names->text.length = 0;
    for (Cursor all = cursor_of_list(operator_inputs_read(timeline_text(timeline, inputs), &names->scratch).dimensions);
         cursor_item(&all, &dimensions);) {
        Cursor sizes = cursor_of_list(dimensions);
        if (!cursor_item(&sizes, &(Value){0})) continue;
        if (names->text.length) buffer_char(&names->text, ' ');
        emit_compact(&names->text, dimensions);
    }
    shape = symbols_id(&names->shapes, buffer_view(&names->text));
    return shape != NONE && !names->text.failed && !names->scratch.failed && map_put(&names->by_inputs, inputs, shape)
               ? shape
               : NONE;
}

Cell cell_shape(const ShapeNames *names, uint32_t shape) {
    return shape ? cell_text(symbols_text(&names->shapes, shape)) : CELL_UNKNOWN;
}

void shape_names_free(ShapeNames *names) {
    symbols_free(&names->shapes);
    map_free(&names->by_inputs);
    buffer_free(&names->scratch);
    buffer_free(&names->text);
}

bool has_shapes(const Timeline *timeline) {
    for (size_t i = 0; i < timeline->labels.count; i++)
        if (timeline->labels.items[i].inputs != NO_NAME) return true;
    return false;
}
