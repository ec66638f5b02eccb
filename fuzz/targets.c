// Each target runs the program's own commands on the input, in this process, so that all that follows a parser is
// tried with it.
#include "targets.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/checksum.h"
#include "record/folder.h"
#include "record/format.h"
#include "timeline/index/layout.h"
#include "warpsight/warpsight.h"
#include "json/scan.h"

#define TIMELINE                                                                                                       \
    "=summary @ --json", "summary @", "tree @", "analyze allocations @", "lint @", "sql -f fuzz/inputs/tables.sql @"
#define PRODUCER TIMELINE, "analyze ops @", "convert @ -o - --to chrome", "convert @ -o - --to perfetto"
#define INSTRUCTIONS "=summary @ --json", "summary @", "analyze histogram @", "=analyze kernel @ --json", "diff @ @"
#define ENTRIES                                                                                                        \
    "=query @ -a --format ndjson", "query @ -g warp", "analyze warp-summary @", "convert @ -o - --to text",            \
        "convert @ -o - --to ndjson"

static void check_scanners(Text input);
static void use_as_filter(Text input);
static void repeat_events(Buffer *input);
static void seal_index(Buffer *input);
static const char *unpack_spool(Text input);

static const Target TARGETS[] = {
    {"json", .check = check_scanners, .commands = {"gpu-memtrace-lint --trace-file @", "validate @ --format json"}},
    {"chrome",
     "chrome",
     {TIMELINE, "analyze ops @ --by-shape", "analyze idle @ --step 1", "analyze critical-path @", "analyze ranks @",
      "diff @ @", "=convert @ -o - --to chrome", "convert @ @ -o - --to chrome --start 1us", "query @ -g name",
      "convert @ -o - --to perfetto", "report @ -o -", "analyze ops @ --by module",
      "analyze efficiency @ --capture @ --peaks H100",
      "what-if @ --scale *=0.5 --no-straggler --overlap-communication -o -"},
     .is_viewed = true},
    {"repeats",
     "chrome",
     {"=summary @ --json", "=analyze critical-path @ --json", "=tree @ --json"},
     .mend = repeat_events},
    {"ndjson", "cutracer", {INSTRUCTIONS, ENTRIES, "=validate @ --format json --deep --json"}},
    {"text", "cutracer-text", {INSTRUCTIONS, ENTRIES, "=validate @ --format text --deep --json"}},
    {"accelsim", "accelsim", {INSTRUCTIONS, "analyze warp-summary @"}},
    {"cubin", "cubin", {"summary @"}},
    {"ascend", "ascend-log", {TIMELINE, "convert @ -o - --to chrome"}},
    {"pickle", "snapshot", {TIMELINE, "convert @ -o - --to chrome"}},
    {"xplane", "xplane", {PRODUCER}},
    {"perfetto", "perfetto", {PRODUCER}},
    {"rocprof-json", "rocprof-json", {PRODUCER}},
    {"rocprof-csv", "rocprof-csv", {PRODUCER}},
    {"rocpd", "rocpd", {PRODUCER}},
    {"nsys", "nsys", {PRODUCER}},
    {"nvprof", "nvprof", {PRODUCER}},
    {"torchtracer", "torchtracer", {TIMELINE}},
    {"export", "warpsight-sqlite", {TIMELINE}},
    {"archive", .commands = {"summary @", "analyze ranks @", "diff @ @", "summary @/a.json"}},
    {"saved-tree", "torchtracer-tree", {TIMELINE}},
    {"index",
     "warpsight-index",
     {TIMELINE, "analyze ops @ --by-shape", "analyze ops @ --start 1us", "analyze idle @ --step 1",
      "analyze critical-path @", "analyze ranks @", "convert @ -o - --to chrome",
      "convert @ -o - --to chrome --start 1us", "report @ -o -"},
     .mend = seal_index,
     .is_viewed = true},
    {"ranks", "warpsight-ranks", {"analyze ranks @"}},
    {"dump", "flight-recorder", {"analyze hang @ --json", "analyze hang fuzz/inputs/dump_0 fuzz/inputs/dump_1 @"}},
    {"spool",
     "chrome",
     {TIMELINE, "analyze ops @ --by-shape", "analyze critical-path @", "convert @ -o - --to chrome"},
     .unpack = unpack_spool},
    {"listing", .commands = {"analyze kernel fuzz/inputs/kernel.ndjson --cubin @"}},
    {"sanitizer", .commands = {"analyze sanitizer @", "analyze sanitizer @ @ --json"}},
    {"view", .check = ask_viewer},
    {"filter", .check = use_as_filter},
    {"csv", .commands = {"lint fuzz/inputs/memory.json --nvml @", "ipc --cutracer-trace @ --output -",
                         "ipc --chrome-trace fuzz/inputs/proton.json --cutracer-trace fuzz/inputs/hist.csv "
                         "--cutracer-log @ --kernel-hash 7fa --output -"}},
    {0},
};

int program_main(int argc, char **argv);

void require(bool holds, const char *what) {
    if (holds) return;
    // A fuzzer keeps the input that led here.
    fprintf(stderr, "Fault: %s\n", what);
    abort();
}

static void rewrite(int descriptor, Text text) {
    require(!ftruncate(descriptor, 0) && pwrite(descriptor, text.data, text.length, 0) == (ssize_t)text.length &&
                !lseek(descriptor, 0, SEEK_SET),
            "cannot write");
}

// Appends what it prints. `words` ends with NULL.
static int run_words(char **words, Buffer *printed) {
    int count = 0;
    while (words[count])
        count++;
    rewrite(STDOUT_FILENO, TEXT(""));
    int status = program_main(count, words);
    size_t length = (size_t)lseek(STDOUT_FILENO, 0, SEEK_END);
    require(buffer_reserve(printed, length) && pread(STDOUT_FILENO, printed->data, length, 0) == (ssize_t)length,
            "cannot read");
    printed->length = length;
    require(buffer_seal(printed), "out of memory");
    return status;
}

static int run_line(const char *command, const char *more, const char *path, Buffer *printed) {
    enum { MOST_WORDS = 24 };
    char line[256], member[64], *words[MOST_WORDS] = {"warpsight"}, *rest = line;
    snprintf(line, sizeof line, "%s%s", command, more);
    for (size_t i = 1; rest; i++) {
        words[i] = strsep(&rest, " ");
        if (*words[i] != '@') continue;
        snprintf(member, sizeof member, "%s%s", path, words[i] + 1);
        words[i] = words[i][1] ? member : (char *)path;
    }
    return run_words(words, printed);
}

static void run_command(const char *command, const char *path) {
    bool must_agree = *command == '=';
    Buffer usual = {0}, split = {0};
    int status = run_line(command + must_agree, "", path, &usual);
    require(status != 2, "a target's command line is wrong");
    if (!status && text_ends(text_of(command), "--json"))
        require(value_parse(buffer_view(&usual)).kind, "the output is not JSON");
    if (must_agree)
        require(run_line(command + 1, " -j 1 --no-simd --chunk-bytes 37", path, &split) == status &&
                    (status || text_equal(buffer_view(&usual), buffer_view(&split))),
                "the answer depends on how the input is split or scanned");
    buffer_free(&usual);
    buffer_free(&split);
}

static void check_scanners(Text input) {
    Buffer text = {0};
    buffer_text(&text, input);
    require(buffer_seal(&text), "out of memory");
    Scanner portable = scanner_make(true, false), fastest = scanner_make(false, false);
    portable.end = fastest.end = text.data + text.length;
    Value value;
    const char *after = scan_value(&portable, text.data, &value);
    require(after == scan_value(&fastest, text.data, &value) &&
                (after || (portable.fault == fastest.fault && portable.fault_at == fastest.fault_at)),
            "the scanners disagree");
    buffer_free(&text);
}

static void use_as_filter(Text input) {
    Buffer printed = {0};
    char *filter = strndup(input.data, input.length);
    run_words((char *[]){"warpsight", "query", "fuzz/inputs/kernel.ndjson", "-j", "1", "-f", filter, NULL}, &printed);
    free(filter);
    buffer_free(&printed);
}

// The input is some events. The scanner's leaps and the loader's shortcut serve only what they have met before.
static void repeat_events(Buffer *input) {
    Buffer trace = {0};
    for (int time = 0; time < 4; time++) {
        buffer_string(&trace, time ? "," : "{\"traceEvents\":[");
        buffer_text(&trace, buffer_view(input));
    }
    buffer_string(&trace, "]}");
    buffer_free(input);
    *input = trace;
}

// Checksums would stop every mutation before the checks behind them.
static void seal_index(Buffer *input) {
    IndexFoot foot;
    if (input->length < sizeof foot) return;
    memcpy(&foot, input->data + input->length - sizeof foot, sizeof foot);
    size_t blocks = blocks_in(foot.body_size), end = input->length - sizeof foot.checksum;
    if (foot.body_size > end || foot.body_size + blocks * sizeof(uint64_t) > end) return;
    for (size_t block = 0; block < blocks; block++) {
        uint64_t sum = checksum_of(
            (Text){input->data + block * INDEX_BLOCK, MIN(foot.body_size - block * INDEX_BLOCK, (size_t)INDEX_BLOCK)});
        memcpy(input->data + foot.body_size + block * sizeof sum, &sum, sizeof sum);
    }
    foot.checksum = checksum_of((Text){input->data + foot.body_size, end - foot.body_size});
    memcpy(input->data + end, &foot.checksum, sizeof foot.checksum);
}

static char spool_folder[] = "/tmp/warpsight-fuzz-XXXXXX";

static void remove_spool(void) {
    spool_folder_remove(spool_folder);
}

// The input is the start of the session, with its first switches, and then one process's file.
static const char *unpack_spool(Text input) {
    enum { SESSION_START = offsetof(SpoolSession, switch_times[8]) };
    static int session = -1, process;
    if (session < 0) {
        require(mkdtemp(spool_folder) && !atexit(remove_spool), "cannot set up");
        int folder = open(spool_folder, O_PATH);
        session = openat(folder, SPOOL_SESSION_NAME, O_CREAT | O_WRONLY, 0600);
        process = openat(folder, "0" SPOOL_SUFFIX, O_CREAT | O_WRONLY, 0600);
        close(folder);
    }
    size_t split = MIN(input.length, (size_t)SESSION_START);
    rewrite(session, (Text){input.data, split});
    require(!ftruncate(session, sizeof(SpoolSession)), "cannot write");
    rewrite(process, (Text){input.data + split, input.length - split});
    return spool_folder;
}

static bool has_format(const char *path, const char *format) {
    ws_trace *trace = ws_trace_open(path, NULL, NULL);
    bool has_it = trace && !strcmp(ws_trace_format(trace), format);
    ws_trace_close(trace);
    return has_it;
}

const Target *target_named(const char *name) {
    const Target *target = TARGETS;
    while (target->name && strcmp(target->name, name) != 0)
        target++;
    require(target->name, "no target has that name");
    return target;
}

bool target_run(const Target *target, Text input) {
    static int file = -1;
    static char path[32];
    if (file < 0) {
        file = memfd_create("input", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
        // No input may make a command start another program.
        require(file >= 0 && dup2(memfd_create("output", 0), STDOUT_FILENO) >= 0 && !setenv("PATH", "/nowhere", 1),
                "cannot set up");
    }
    Buffer mended = {0};
    buffer_text(&mended, input);
    if (target->mend) target->mend(&mended);
    rewrite(file, buffer_view(&mended));
    buffer_free(&mended);
    const char *given = target->unpack ? target->unpack(input) : path;
    if (target->format && !has_format(given, target->format)) return false;
    if (target->check) target->check(input);
    if (target->is_viewed) view_trace(path);
    for (const char *const *command = target->commands; *command; command++)
        run_command(*command, given);
    return true;
}
