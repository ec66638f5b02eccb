// The rarer events. What their fields do not give is read from their own text.
#include "timeline/formats/chrome/loading.h"

bool chrome_add_instant(const Event *event) {
    bool is_allocation = event->roles & (ROLE_ALLOC | ROLE_FREE);
    if (event->roles & ROLE_ALLOCATOR && !chrome_add_allocator_event(event, &is_allocation)) return false;
    return is_allocation ||
           ARRAY_ADD(event->builder->timeline.instants, (Instant){event->time, event->record, event->label});
}

// Counters with an id are counters of their own.
static uint32_t counter_label(const Event *event) {
    Value id = event_field(event, KEY_ID);
    if (id.kind <= VALUE_NULL) return event->label;
    Buffer *name = &event->into->key;
    name->length = 0;
    buffer_text(name, builder_text(event->builder, event_label(event)->name));
    buffer_char(name, ' ');
    buffer_text(name, value_inside(id));
    return name->failed ? NONE
                        : builder_point_label(event->builder, builder_name(event->builder, buffer_view(name)),
                                              event_label(event)->category, event_label(event)->track);
}

bool chrome_add_counters(const Event *event) {
    Counter counter = {event->time, .record = event->record, .label = counter_label(event)};
    Value key, value;
    for (Cursor series = cursor_of_object(event_args(event)); cursor_member(&series, &key, &value);) {
        double number;
        if (!value_to_real(value, &number)) continue;
        counter.value = number;
        counter.series = event_name(event, key);
        if (counter.label == NONE || counter.series == NONE || !ARRAY_ADD(event->builder->timeline.counters, counter))
            return false;
    }
    return true;
}

// `record` samples what the driver sees as "GPU memory used", with a series such as "device 0" for each device.
bool chrome_find_gpu_uses(Builder *builder) {
    const Symbol *name = symbols_find(&builder->names, TEXT("GPU memory used"));
    for (size_t i = 0; name && i < builder->timeline.counters.count; i++) {
        Counter sample = builder->timeline.counters.items[i];
        Text series = builder_text(builder, sample.series);
        int64_t index;
        if (timeline_label(&builder->timeline, sample.label)->name == name->id && text_skip(&series, "device ") &&
            text_to_int(series, &index) && sample.value >= 0 && sample.value < (double)TIME_LIMIT &&
            !builder_add_gpu_use(builder, index, (int64_t)sample.value))
            return false;
    }
    return true;
}

bool chrome_add_bound_flow(const Event *event) {
    bool comes_in = value_is_true(value_member(event->source, "flow_in")),
         goes_out = value_is_true(value_member(event->source, "flow_out"));
    if (!comes_in && !goes_out) return true;
    FlowPoint point = {event->time, .record = event->record,
                       .label = builder_point_label(event->builder, NO_NAME, NO_NAME, event_label(event)->track),
                       .role = !comes_in  ? FLOW_START
                               : goes_out ? FLOW_STEP
                                          : FLOW_END};
    return point.label != NONE && event_id(event, event_field(event, KEY_BIND_ID), &point.id) &&
           ARRAY_ADD(event->builder->timeline.flows, point);
}

// Nestable events match by category, scope and id; the older kind by category, name and id.
bool chrome_add_async_mark(const Event *event) {
    Value id2 = event_field(event, KEY_ID2), local = value_member(id2, "local");
    bool is_nestable = event->phase == 'b' || event->phase == 'e';
    SpanMark mark = {event->time,
                     event->record,
                     event->label,
                     event->phase == 'b' || event->phase == 'S',
                     .category = event_label(event)->category,
                     .scope = is_nestable ? event_name(event, value_member(event->source, "scope"))
                                          : event_label(event)->name,
                     .process = local.kind ? builder_process_of(event->builder, event_label(event)->track) : NONE,
                     .family = is_nestable};
    if (id2.kind)
        mark.id = id_of_name(event_name(event, local.kind ? local : value_member(id2, "global")));
    else if (!event_id(event, event_field(event, KEY_ID), &mark.id))
        return false;
    return mark.scope != NONE && mark.id != id_of_name(NONE) && ARRAY_ADD(event->builder->span_marks, mark);
}
