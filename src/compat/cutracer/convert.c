#include "compat/cutracer/convert.h"

#include "instr/formats/cutracer.h"
#include "instr/formats/text_writer.h"

// For text, a worker lays out all of a record but its SASS, which may come from the header.
typedef struct Converted {
    ParsedEntry parsed;
    size_t sass_at, end; // in the batch's text
    bool is_written;
} Converted;

typedef struct Batch {
    ARRAY(Converted) entries;
    Buffer text;
} Batch;

typedef struct Converter {
    Conversion *conversion;
    FieldList fields;
    TextSlots slots;
    InstrTrace trace;
    Resolver resolver;
    Buffer record;
    bool has_header;
} Converter;

static void clear_batch(void *memory) {
    Batch *batch = memory;
    batch->entries.count = batch->text.length = 0;
}

static void release_batch(void *memory) {
    Batch *batch = memory;
    ARRAY_FREE(batch->entries);
    buffer_free(&batch->text);
}

static bool take_entry(void *context, void *memory, const Entry *entry) {
    const Converter *converter = context;
    Batch *batch = memory;
    Converted *converted = ARRAY_PUSH(batch->entries);
    if (!converted) return false;
    *converted = (Converted){.parsed = {.source = entry->source, .type = (uint8_t)entry->type}, .is_written = true};
    if (!converter->conversion->to_text) return true;
    if (!cutracer_parse(entry, &converted->parsed)) return false;
    converted->is_written =
        text_write_record(&batch->text, entry, &converted->parsed, converter->slots, &converted->sass_at);
    converted->end = batch->text.length;
    return !batch->text.failed;
}

static void add_text_record(Converter *converter, const Batch *batch, const Converted *converted, size_t start) {
    const ParsedEntry *parsed = &converted->parsed;
    uint32_t listed = cutracer_listed_sass(&converter->resolver, parsed->opcode_id);
    Text sass = parsed->sass     ? symbol_text(parsed->sass)
                : listed != NONE ? converter->trace.sass.items[listed].text
                                 : TEXT("");
    buffer_add(&converter->record, batch->text.data + start, converted->sass_at - start);
    converter->conversion->without_sass += !sass.length;
    text_write_sass(&converter->record, sass);
    buffer_add(&converter->record, batch->text.data + converted->sass_at, converted->end - converted->sass_at);
}

static bool write_batch(Converter *converter, const Batch *batch, ws_error *error) {
    Conversion *conversion = converter->conversion;
    for (size_t i = 0; i < batch->entries.count; i++) {
        const Converted *converted = &batch->entries.items[i];
        EntryType type = converted->parsed.type;
        *(converted->is_written ? &conversion->written : &conversion->left_out) += entry_is_record(type);
        if (conversion->to_text && type == ENTRY_HEADER &&
            !cutracer_resolve_other(&converter->resolver, type, converted->parsed.source))
            return fail_memory(error);
        if (type == ENTRY_HEADER) conversion->has_header = converter->has_header = true;
        conversion->adopted +=
            !conversion->to_text && entry_is_instruction(type) && conversion->has_header && !converter->has_header;
        if (!converted->is_written) continue;
        converter->record.length = 0;
        if (conversion->to_text)
            add_text_record(converter, batch, converted, i ? converted[-1].end : 0);
        else
            buffer_text(&converter->record, value_source(converted->parsed.source));
        buffer_char(&converter->record, '\n');
        if (converter->record.failed) return fail_memory(error);
        conversion->has_output_failed = !output_write(conversion->output, buffer_view(&converter->record));
        if (conversion->has_output_failed) return false;
    }
    return true;
}

// A footer says so in CUTracer's own way. The text format has none.
static void note_loss(Converter *converter, const Damage *damage) {
    Conversion *conversion = converter->conversion;
    conversion->has_forgotten_loss |= conversion->to_text;
    if (conversion->to_text) return;
    converter->record.length = 0;
    buffer_format(&converter->record,
                  "{\"type\":\"capture_completion\",\"version\":1,\"grid_launch_id\":0,\"status\":\"incomplete\","
                  "\"kernel_completed\":false,\"channel_drained\":false,\"trace_records_written\":0,"
                  "\"dropped_records\":%d,\"errors\":[\"converted from a damaged file\"]}\n",
                  damage_leaves_gaps(damage));
    output_write(conversion->output, buffer_view(&converter->record));
}

bool convert_trace(Conversion *conversion, Source *source, const EntrySyntax *syntax, const ReadOptions *options,
                   Damage *damage, ws_error *error) {
    Converter converter = {.conversion = conversion};
    converter.resolver = resolver_make(&converter.trace);
    field_list_init(&converter.fields);
    converter.slots = text_slots(&converter.fields);
    EntryHandler handler = {&converter, &converter.fields, sizeof(Batch), clear_batch, release_batch, take_entry, NULL};
    Entries *entries = entries_open(source, syntax, options, handler, damage, error);
    uint64_t first_line;
    for (const Batch *batch; entries && (batch = entries_next(entries, &first_line, error));)
        if (!write_batch(&converter, batch, error)) break;
    entries_close(entries);
    if (damage->kinds & DAMAGE_OF_LOSS) note_loss(&converter, damage);
    resolver_free(&converter.resolver);
    instr_trace_free(&converter.trace);
    buffer_free(&converter.record);
    return error->status == WS_OK;
}
