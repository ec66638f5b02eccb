#include "arrow/slice_arguments.h"

#include "timeline/arguments.h"
#include "timeline/operator_inputs.h"

const VectorField DIMENSION_FIELD = {"item", VECTOR_INT64}, SHAPE_FIELD = {"item", VECTOR_LIST, &DIMENSION_FIELD};

static bool is_list_of_integers(Value list) {
    Value item;
    int64_t number;
    for (Cursor items = cursor_of_list(list); cursor_item(&items, &item);)
        if (!value_to_int(item, &number)) return false;
    return value_is_list(list);
}

// Anything else is null, such as the shapes of a list of tensors.
static void add_integers(Vector *to, Value list) {
    if (!is_list_of_integers(list)) {
        vector_null(to);
        return;
    }
    Value item;
    int64_t number;
    for (Cursor items = cursor_of_list(list); cursor_item(&items, &item) && value_to_int(item, &number);)
        vector_int(to->items, number);
    vector_end_list(to);
}

void add_shapes(Vector *to, const Timeline *timeline, uint32_t inputs, Buffer *scratch) {
    Value shapes = inputs == NO_NAME ? (Value){0}
                                     : operator_inputs_read(timeline_text(timeline, inputs), scratch).dimensions,
          shape;
    if (!value_is_list(shapes)) {
        vector_null(to);
        return;
    }
    for (Cursor items = cursor_of_list(shapes); cursor_item(&items, &shape);)
        add_integers(to->items, shape);
    vector_end_list(to);
}

void add_arguments(Vector *to, TextReader *reader, uint32_t slice, Buffer *scratch) {
    scratch->length = 0;
    write_compact_slice_arguments(reader, slice, scratch);
    Value all = buffer_seal(scratch) ? value_parse(buffer_view(scratch)) : (Value){0};
    Value key, value, grid = {0}, block = {0}, bytes = {0};
    for (Cursor members = cursor_of_object(all); cursor_member(&members, &key, &value);) {
        if (value_is(key, "grid")) grid = value;
        if (value_is(key, "block")) block = value;
        if (value_is(key, "bytes")) bytes = value;
    }
    int64_t size = 0;
    bool has_size = value_to_int(bytes, &size);
    add_integers(to++, grid);
    add_integers(to++, block);
    vector_int_if(to++, has_size, size);
    vector_text(to, buffer_view(scratch));
}
