#include "delay_plan.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "json/emit.h"

static const char DUMP_END[] = "\n  }\n}\n";

static uint64_t draw(uint64_t *state) {
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

static uint32_t number_function(DelayPlan *plan, uint64_t checksum) {
    uint32_t number = map_get(&plan->functions, checksum), next = (uint32_t)plan->functions.count;
    return number == NONE && map_put(&plan->functions, checksum, next) ? next : number;
}

static bool keep_point(DelayPlan *plan, uint32_t function, uint32_t pc, PlannedDelay delay) {
    return function != NONE && ARRAY_ADD(plan->delays, delay) &&
           map_put(&plan->points, key_pair(function, pc), (uint32_t)plan->delays.count - 1);
}

static bool load_points(DelayPlan *plan, uint64_t checksum, Value points) {
    uint32_t function = number_function(plan, checksum);
    Value key, point;
    for (Cursor members = cursor_of_object(points); cursor_member(&members, &key, &point);) {
        uint64_t pc, nanoseconds, seed = 0;
        Value is_on = value_member(point, "on");
        value_to_uint(value_member(point, "cluster_seed"), &seed);
        if (!text_to_uint(value_inside(key), 10, &pc) || !value_to_uint(value_member(point, "delay"), &nanoseconds) ||
            (pc | nanoseconds | seed) > UINT32_MAX || is_on.kind != VALUE_BOOLEAN)
            return false;
        PlannedDelay delay = {(uint32_t)nanoseconds, (uint32_t)seed, value_is_true(is_on)};
        if (!keep_point(plan, function, (uint32_t)pc, delay)) return false;
    }
    return points.kind == VALUE_OBJECT;
}

static void load(DelayPlan *plan, Text text, Buffer *reason) {
    text_skip(&text, "\xef\xbb\xbf");
    Value kernels = value_member(value_parse(text), "kernels"), key, kernel;
    if (kernels.kind != VALUE_OBJECT) buffer_string(reason, "not JSON with an object called 'kernels'");
    for (Cursor members = cursor_of_object(kernels); !reason->length && cursor_member(&members, &key, &kernel);) {
        uint64_t checksum;
        if (!text_to_uint(value_inside(value_member(kernel, "kernel_checksum")), 16, &checksum))
            main_log_warn(plan->log, "%.*s has no kernel_checksum, so its delays cannot be replayed",
                          TEXT_ARGS(value_source(key)));
        else if (!load_points(plan, checksum, value_member(kernel, "instrumentation_points")))
            buffer_format(reason, "each point of %.*s needs a pc as its key, 'delay' and 'on'",
                          TEXT_ARGS(value_source(key)));
    }
}

bool delay_plan_start(DelayPlan *plan, Buffer *reason) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    plan->seed = (uint64_t)now.tv_nsec ^ (uint64_t)now.tv_sec << 30 ^ (uint64_t)getpid() << 40;
    if (plan->settings->has_seed) plan->seed = plan->settings->seed;
    if (!*plan->settings->load_path) main_log_note(plan->log, "CUTRACER_DELAY_SEED=%" PRIu64, plan->seed);
    // The program may change its directory.
    char *folder = *plan->settings->dump_path == '/' ? NULL : getcwd(NULL, 0);
    if (*plan->settings->dump_path)
        buffer_format(&plan->dump_path, "%s%s%s", folder ? folder : "", folder ? "/" : "", plan->settings->dump_path);
    free(folder);
    if (!*plan->settings->load_path) return true;

    enum { STEP = 1 << 16 };
    Buffer text = {0};
    int file = open(plan->settings->load_path, O_RDONLY | O_CLOEXEC);
    ssize_t got = file < 0 ? -1 : 1;
    while (got > 0 && buffer_reserve(&text, STEP) && (got = read(file, text.data + text.length, STEP)) > 0)
        text.length += (size_t)got;
    if (got || !buffer_seal(&text))
        buffer_string(reason, strerror(errno));
    else
        load(plan, buffer_view(&text), reason);
    if (file >= 0) close(file);
    buffer_free(&text);
    return !reason->length;
}

// The dump is whole after each write. A write that fails is taken back.
static int write_dump(DelayPlan *plan, Text text) {
    off_t at = lseek(plan->dump, -(off_t)strlen(DUMP_END), SEEK_END);
    int error = at < 0 ? errno : file_write_all(plan->dump, text);
    if (error && at >= 0 && !ftruncate(plan->dump, at) && lseek(plan->dump, at, SEEK_SET) == at)
        file_write_all(plan->dump, text_of(DUMP_END));
    return error;
}

// A process holds a lock on its dump while it lives. One that finds the lock taken writes beside it.
static int open_dump(DelayPlan *plan, int flags) {
    plan->dump = open(plan->dump_path.data, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
    if (plan->dump >= 0 && flock(plan->dump, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
        close(plan->dump);
        buffer_format(&plan->dump_path, ".%d", (int)getpid());
        main_log_warn(plan->log, "another process is dumping its delays, so these go to %s", plan->dump_path.data);
        plan->dump = open(plan->dump_path.data, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    }
    if (plan->dump < 0 || ftruncate(plan->dump, 0)) return errno;
    plan->is_dumping = true;
    Buffer text = {0};
    buffer_format(&text, "{\n  \"version\": \"1.0\",\n  \"delay_ns\": %u,\n  \"kernels\": {%s", plan->settings->most_ns,
                  DUMP_END);
    int error = file_write_all(plan->dump, buffer_view(&text));
    buffer_free(&text);
    return error;
}

static void dump_function(DelayPlan *plan, const char *name, uint64_t checksum, Text points) {
    struct timespec now;
    struct tm local;
    char time[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(time, sizeof time, "%Y-%m-%dT%H:%M:%S", localtime_r(&now.tv_sec, &local));
    Buffer key = {0}, text = {0};
    buffer_format(&key, "%s_%" PRIx64, name, checksum);
    buffer_string(&text, plan->dumped++ ? ",\n    " : "\n    ");
    emit_string(&text, buffer_view(&key));
    buffer_string(&text, ": {\n      \"kernel_name\": ");
    emit_string(&text, text_of(name));
    buffer_format(&text,
                  ",\n      \"kernel_checksum\": \"%" PRIx64 "\",\n      \"timestamp\": \"%s.%03ld\",\n"
                  "      \"instrumentation_points\": {%.*s\n      }\n    }%s",
                  checksum, time, now.tv_nsec / 1000000, TEXT_ARGS(points), DUMP_END);
    int error = plan->is_dumping ? 0 : open_dump(plan, 0);
    if (!error) error = text.failed ? ENOMEM : write_dump(plan, buffer_view(&text));
    if (error) main_log_warn(plan->log, "%s: %s. No more delays are dumped.", plan->dump_path.data, strerror(error));
    plan->has_failed = error;
    buffer_free(&key);
    buffer_free(&text);
}

static void add_point(Buffer *points, const DelayPlan *plan, const Instruction *instruction, PlannedDelay delay) {
    buffer_format(points,
                  "%s\n        \"%u\": {\n          \"pc\": %u,\n          \"sass\": ", points->length ? "," : "",
                  instruction->offset, instruction->offset);
    emit_string(points, text_of(instruction->sass));
    buffer_format(points, ",\n          \"delay\": %u,\n          \"on\": %s", delay.nanoseconds,
                  delay.is_on ? "true" : "false");
    if (plan->settings->is_for_one_block)
        buffer_format(points, ",\n          \"cluster_seed\": %u", delay.cluster_seed);
    buffer_string(points, "\n        }");
}

// By the seed and the place alone, so that neither the order of launches nor the other points matter.
static PlannedDelay choose(const DelayPlan *plan, uint64_t checksum, uint32_t pc) {
    uint64_t state = plan->seed;
    state = draw(&state) ^ checksum;
    state = draw(&state) ^ pc;
    uint32_t cluster_seed = (uint32_t)draw(&state);
    return (PlannedDelay){plan->settings->most_ns, cluster_seed,
                          (double)(draw(&state) >> 11) * 0x1p-53 < plan->settings->probability};
}

void delay_plan_add(DelayPlan *plan, const FunctionCode *code, uint64_t checksum, size_t first, size_t end) {
    const DelaySettings *settings = plan->settings;
    // The same code in another context keeps its delays, since a dump has room for only one choice.
    if (map_get(&plan->functions, checksum) != NONE) return;
    if (*settings->load_path) {
        main_log_note(plan->log, "Replay: %s has no delays for %s", settings->load_path, code->mangled_name);
        return;
    }
    uint32_t function = number_function(plan, checksum);
    bool takes_all = text_is(text_trim(text_of(settings->patterns)), "*");
    Buffer points = {0};
    for (size_t i = first; i < MIN(end, code->count); i++) {
        const Instruction *instruction = &code->instructions[i];
        if (!takes_all && !contains_listed(instruction->sass, settings->patterns)) continue;
        PlannedDelay delay = choose(plan, checksum, instruction->offset);
        if (keep_point(plan, function, instruction->offset, delay)) add_point(&points, plan, instruction, delay);
    }
    if (plan->dump_path.length && !plan->has_failed && !points.failed)
        dump_function(plan, code->mangled_name, checksum, buffer_view(&points));
    buffer_free(&points);
}

const PlannedDelay *delay_plan_find(const DelayPlan *plan, uint64_t checksum, uint32_t pc) {
    uint32_t index = map_get(&plan->points, key_pair(map_get(&plan->functions, checksum), pc));
    return index != NONE && plan->delays.items[index].is_on ? &plan->delays.items[index] : NULL;
}

// A process that ran no kernel leaves an empty dump, but not in place of another's.
void delay_plan_finish(DelayPlan *plan) {
    if (plan->dump_path.length && !plan->is_dumping && !plan->has_failed) open_dump(plan, O_EXCL);
}

void delay_plan_free(DelayPlan *plan) {
    if (plan->is_dumping) close(plan->dump);
    map_free(&plan->functions);
    map_free(&plan->points);
    ARRAY_FREE(plan->delays);
    buffer_free(&plan->dump_path);
}
