#include "tracer.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "call_stack.h"

enum { USUAL_RING_BYTES = 4 << 20, LARGEST_RING_BYTES = 1 << 30 };

static void fail(Settings *settings, const char *what, Text why) {
    buffer_format(&settings->complaints, "FATAL: %s: %.*s\n", what, TEXT_ARGS(why));
    settings->is_fatal = true;
}

static void open_files(Tracer *tracer) {
    Settings *settings = &tracer->settings;
    if (!(tracer->folder = file_make_folder(settings->folder))) {
        fail(settings, settings->folder, text_of(strerror(errno)));
        return;
    }
    tracer->log.file = file_open_dated(tracer->folder, "main", ".log");
    if (tracer->log.file < 0)
        main_log_warn(&tracer->log, "no log can be made in %s: %s", tracer->folder, strerror(errno));
    if (settings->events && (tracer->events = file_open_dated(tracer->folder, "kernel_events", ".ndjson")) < 0)
        main_log_warn(&tracer->log, "no kernel events can be written in %s: %s", tracer->folder, strerror(errno));

    Buffer reason = {0};
    if (settings->has_mode[MODE_DELAY] && !delay_plan_start(&tracer->delays, &reason))
        fail(settings, settings->delay.load_path, buffer_view(&reason));
    buffer_free(&reason);
}

static void discard(Tracer *tracer) {
    if (tracer->log.file >= 0) close(tracer->log.file);
    if (tracer->events >= 0) close(tracer->events);
    delay_plan_free(&tracer->delays);
    arena_free(&tracer->settings.texts);
    free(tracer->folder);
    free(tracer);
}

Tracer *tracer_start(TmaDecoder *decode_tma) {
    Tracer *tracer = malloc(sizeof *tracer);
    if (!tracer) {
        file_write_all(STDERR_FILENO, TEXT("FATAL: out of memory\n"));
        return NULL;
    }
    *tracer = (Tracer){.decode_tma = decode_tma, .process = getpid(), .lock = PTHREAD_MUTEX_INITIALIZER, .events = -1};
    Settings *settings = &tracer->settings;
    settings_read(settings);
    tracer->log = (MainLog){-1, settings->verbosity};
    tracer->delays = (DelayPlan){&settings->delay, &tracer->log};
    if (settings->has_mode[MODE_TMA] && !decode_tma) {
        buffer_string(&settings->complaints,
                      "WARNING: tma_trace is off; it needs a library built with NVBit 1.8 or later\n");
        settings->has_mode[MODE_TMA] = false;
    }
    if (!settings->is_fatal) open_files(tracer);
    file_write_all(STDERR_FILENO, buffer_view(&settings->complaints));
    if (tracer->log.file >= 0) file_write_all(tracer->log.file, buffer_view(&settings->complaints));
    buffer_free(&settings->complaints);
    if (!settings->is_fatal) return tracer;
    discard(tracer);
    return NULL;
}

void tracer_stop(Tracer *tracer) {
    for (size_t i = 0;; i++) {
        pthread_mutex_lock(&tracer->lock);
        Channel *channel = i < tracer->channels.count ? tracer->channels.items[i] : NULL;
        if (!channel) delay_plan_finish(&tracer->delays);
        pthread_mutex_unlock(&tracer->lock);
        if (!channel) return;
        channel_stop(channel);
    }
}

bool tracer_is_of_this_process(const Tracer *tracer) {
    return tracer->process == getpid();
}

void tracer_warn(Tracer *tracer, const char *format, ...) {
    va_list args;
    va_start(args, format);
    main_log_vwarn(&tracer->log, format, args);
    va_end(args);
}

bool tracer_instruments(const Tracer *tracer) {
    return memchr(tracer->settings.has_mode, true, MODES);
}

bool tracer_wants_kernel(const Tracer *tracer, const char *mangled_name, const char *name) {
    const char *filters = tracer->settings.kernel_filters, *exact = tracer->settings.focus.kernel_name;
    if (*exact) return !strcmp(exact, mangled_name) || !strcmp(exact, name);
    return !*filters || contains_listed(mangled_name, filters) || contains_listed(name, filters);
}

bool tracer_wants_code(Tracer *tracer, const char *mangled_name, const char *name, uint64_t checksum) {
    const Focus *focus = &tracer->settings.focus;
    if (!tracer_wants_kernel(tracer, mangled_name, name)) return false;
    if (!*focus->kernel_name || checksum == focus->kernel_checksum) return true;
    main_log_warn(&tracer->log, "%s is not traced: its checksum is %" PRIx64 ", not the %" PRIx64 " that was chosen",
                  name, checksum, focus->kernel_checksum);
    return false;
}

uint64_t tracer_number_launch(Tracer *tracer) {
    pthread_mutex_lock(&tracer->lock);
    uint64_t id = tracer->launches++;
    pthread_mutex_unlock(&tracer->lock);
    return id;
}

// The choice of a launch narrows what is written, not what is delayed or watched.
bool tracer_probes_launch(const Tracer *tracer, uint64_t id) {
    const Settings *settings = &tracer->settings;
    return focus_has_launch(&settings->focus, id) || settings->has_mode[MODE_DELAY] || settings->detects_hangs;
}

bool tracer_wants_checksum(const Tracer *tracer, const char *mangled_name, const char *name) {
    return tracer->settings.events || tracer_wants_kernel(tracer, mangled_name, name);
}

uint64_t tracer_ring_capacity(const Tracer *tracer) {
    uint64_t records = tracer->settings.ring_records, capacity = SMALLEST_RING;
    while (capacity < (records ? records * LARGEST_RECORD : USUAL_RING_BYTES) && capacity < LARGEST_RING_BYTES)
        capacity *= 2;
    return capacity;
}

CallStack *tracer_call_stack(const Tracer *tracer, bool is_traced) {
    const Settings *settings = &tracer->settings;
    bool is_for_events = settings->events == EVENTS_DEDUP || settings->events == EVENTS_FULL;
    return is_for_events || (is_traced && settings->format != TRACE_TEXT) ? call_stack_take(settings->stacks) : NULL;
}
