#include "convert/chrome_writer.h"

#include <inttypes.h>

#include "convert/merge.h"
#include "record/folder.h"
#include "json/emit.h"

// A time past 2001, or an origin that is, is taken to be on the wall clock.
#define YEAR_2001 INT64_C(978307200000000000)

typedef struct Writer {
    ChromeJob *job;
    Output *output;
    int64_t origin; // the start of the whole, on the output's clock; NO_TIME if there is only one input
    int64_t epoch;  // of the output, if merged
    Merge merge;
    Symbols member_keys;
    Buffer text, members, merged_from;
    bool has_event, has_output_failed, is_piece;
} Writer;

static bool open_input(const ChromeJob *job, WrittenInput *input, ws_error *error) {
    ws_open_options options = job->options;
    options.companion = input->companion;
    Source *source = input->trace ? NULL : source_open_trace(input->path, error);
    if (source) input->trace = trace_of_source(source, input->path, &options, error);
    if (input->trace && ws_trace_kind(input->trace) != WS_TIMELINE)
        return FAIL(error, WS_ERROR_ARGUMENT, "an instruction trace cannot be merged with timelines");
    return input->trace != NULL;
}

// A pipe stays open, so that its second reading fails with the right words.
static void close_input(WrittenInput *input, bool is_for_good) {
    if (!is_for_good && input->trace && !input->trace->can_reopen) return;
    ws_trace_close(input->trace);
    input->trace = NULL;
}

static bool find_clock(const ChromeJob *job, WrittenInput *input, ws_error *error) {
    const Timeline *timeline = open_input(job, input, error) ? trace_timeline(input->trace, error) : NULL;
    if (timeline) {
        input->start = timeline->start;
        input->epoch = timeline->start >= YEAR_2001                                    ? 0
                       : timeline->epoch >= YEAR_2001 && timeline->epoch <= TIME_LIMIT ? timeline->epoch
                                                                                       : NO_TIME;
    }
    close_input(input, false);
    error_name_file(error, input->path);
    return timeline != NULL;
}

static bool align(Writer *writer, ws_error *error) {
    ChromeJob *job = writer->job;
    WrittenInput *inputs = job->inputs, *end = inputs + job->input_count;
    int64_t first_start = NO_TIME;
    writer->epoch = writer->origin = INT64_MAX;
    for (WrittenInput *input = inputs; input < end; input++) {
        if (!find_clock(job, input, error)) return false;
        if (input->start == NO_TIME) continue;
        if (first_start == NO_TIME) first_start = input->start;
        if (input->epoch == NO_TIME && job->alignment == ALIGN_BY_CLOCK) job->alignment = ALIGN_BY_START;
        writer->epoch = MIN(writer->epoch, input->epoch);
    }
    if (first_start == NO_TIME) job->alignment = ALIGN_NOT;
    if (job->alignment != ALIGN_BY_CLOCK) writer->epoch = 0;
    for (WrittenInput *input = inputs; input < end; input++) {
        if (input->start == NO_TIME) continue;
        input->shift = job->alignment == ALIGN_BY_CLOCK   ? input->epoch - writer->epoch
                       : job->alignment == ALIGN_BY_START ? first_start - input->start
                                                          : 0;
        input->shift = MAX(MIN(input->shift, TIME_LIMIT), -TIME_LIMIT);
        writer->origin = MIN(writer->origin, MIN(input->start + input->shift, TIME_LIMIT));
    }
    if (first_start == NO_TIME) writer->origin = 0;
    return true;
}

static bool flush(Writer *writer, Buffer *text, ws_error *error) {
    if (text->failed) return fail_memory(error);
    writer->has_output_failed = !output_write(writer->output, buffer_view(text));
    text->length = 0;
    return !writer->has_output_failed;
}

static void add_member_text(Buffer *out, const ChromeMember *member) {
    buffer_char(out, ',');
    buffer_text(out, value_source(member->key));
    buffer_char(out, ':');
    buffer_text(out, value_source(member->value));
}

// What is true of one input only is kept under its entry in "mergedFrom".
static void add_member(Writer *writer, const ChromeMember *member) {
    bool is_merged = writer->job->input_count > 1;
    if (is_merged && merge_member(&writer->merge, member)) return;
    if (value_is(member->key, "isPiece")) {
        writer->is_piece |= value_is_true(member->value);
        return;
    }
    if (is_merged) add_member_text(&writer->merged_from, member);
    if (is_merged && !value_is(member->key, "deviceProperties") && !value_is(member->key, "schemaVersion") &&
        !value_is(member->key, "displayTimeUnit") && !value_is(member->key, "droppedRecords"))
        return;
    if (value_is(member->key, "traceEvents") || symbols_find(&writer->member_keys, value_inside(member->key))) return;
    writer->members.failed |= !symbols_intern(&writer->member_keys, value_inside(member->key));
    add_member_text(&writer->members, member);
}

static void add_event(Writer *writer, const ChromeEvent *event) {
    Buffer *text = &writer->text;
    size_t before = text->length;
    if (writer->has_event) buffer_string(text, ",\n");
    size_t start = text->length;
    if (writer->job->input_count > 1)
        merge_event(&writer->merge, event, text);
    else
        buffer_text(text, value_source(event->source));
    writer->has_event |= text->length > start;
    writer->job->events += event->phase != 'M';
    if (text->length == start) text->length = before;
}

static void copy_events(Writer *writer, WrittenInput *input, Cut *cut, ws_error *error) {
    Source *source = trace_events(input->trace, &input->damage, error);
    ChromeReader *reader = source ? chrome_open(source, &input->trace->options, &input->damage, error) : NULL;
    uint64_t record = 0;
    bool has_phase = false, has_other = false;
    for (const ChromeBatch *batch; reader && (batch = chrome_next(reader, error));) {
        for (size_t i = 0; i < batch->members.count; i++)
            add_member(writer, &batch->members.items[i]);
        for (size_t i = 0; i < batch->events.count; i++, record++) {
            const ChromeEvent *event = &batch->events.items[i];
            has_phase |= event->phase != 0;
            has_other |= !event->phase && !(event->flags & EVENT_IS_EMPTY);
            if (!cut || cut_keeps(cut, event, record)) add_event(writer, event);
        }
        if (!flush(writer, &writer->text, error)) break;
    }
    if (has_other && !has_phase)
        error_set(error, WS_ERROR_FORMAT, "not a trace: this JSON list holds no whole trace event");
    chrome_close(reader);
    source_close(source);
}

// The timeline is freed before the events are copied, so the two never take memory together.
static bool prepare_cut(const Writer *writer, const WrittenInput *input, Cut *cut, ws_error *error) {
    Timeline timeline;
    bool ok = trace_load_events(input->trace, &timeline, error);
    int64_t origin = writer->origin != NO_TIME   ? writer->origin - input->shift
                     : timeline.start == NO_TIME ? 0
                                                 : timeline.start;
    ok = ok && cut_prepare(cut, &timeline, &writer->job->cut, MAX(MIN(origin, TIME_LIMIT), -TIME_LIMIT), error);
    timeline_free(&timeline);
    return ok;
}

static void write_input(Writer *writer, size_t index, ws_error *error) {
    WrittenInput *input = &writer->job->inputs[index];
    bool is_cut = cut_is_wanted(&writer->job->cut);
    Cut cut = {0};
    merge_begin_input(&writer->merge, index, input->shift);
    buffer_format(&writer->merged_from, "%s{\"shiftNanoseconds\":%" PRId64 ",\"input\":", index ? ",\n" : "",
                  input->shift);
    emit_string(&writer->merged_from, text_of(input->path));
    if (open_input(writer->job, input, error) && (!is_cut || prepare_cut(writer, input, &cut, error)))
        copy_events(writer, input, is_cut ? &cut : NULL, error);
    buffer_char(&writer->merged_from, '}');
    if (writer->has_event) merge_end_input(&writer->merge, text_of(basename(input->path)), &writer->text);
    cut_free(&cut);
    close_input(input, true);
    error_name_file(error, input->path);
}

static void write_end(Writer *writer, ws_error *error) {
    Buffer *text = &writer->text;
    buffer_string(text, "\n]");
    buffer_text(text, buffer_view(&writer->members));
    if (writer->epoch) buffer_format(text, ",\"baseTimeNanoseconds\":%" PRId64, writer->epoch);
    if (writer->is_piece || cut_is_wanted(&writer->job->cut)) buffer_string(text, ",\"isPiece\":true");
    if (writer->merge.stack_frames.length)
        buffer_format(text, ",\n\"stackFrames\":{%.*s}", TEXT_ARGS(buffer_view(&writer->merge.stack_frames)));
    if (writer->job->input_count > 1) {
        buffer_string(text, ",\n\"mergedFrom\":[");
        buffer_text(text, buffer_view(&writer->merged_from));
        buffer_char(text, ']');
    }
    buffer_string(text, "}\n");
    text->failed |= writer->members.failed || writer->merged_from.failed || writer->merge.stack_frames.failed;
    flush(writer, text, error);
}

bool chrome_write(ChromeJob *job, Output *output, ws_error *error) {
    Writer writer = {job, output, NO_TIME};
    if (job->input_count == 1 || align(&writer, error)) buffer_string(&writer.text, "{\"traceEvents\":[\n");
    for (size_t i = 0; i < job->input_count && error->status == WS_OK && !writer.has_output_failed; i++)
        write_input(&writer, i, error);
    if (error->status == WS_OK) write_end(&writer, error);
    for (size_t i = 0; i < job->input_count; i++)
        close_input(&job->inputs[i], true);
    merge_free(&writer.merge);
    symbols_free(&writer.member_keys);
    buffer_free(&writer.text);
    buffer_free(&writer.members);
    buffer_free(&writer.merged_from);
    return error->status == WS_OK;
}
