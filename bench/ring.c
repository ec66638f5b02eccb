// Usage: bench_ring FOLDER
// Times the tracer from a full ring to a whole file, beside a plain fprintf writer of the same made-up records.
#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "capture.h"
#include "probes.h"
#include "ring_reader.h"

enum { RUNS = 5, INSTRUCTIONS = 64, REGISTERS = 3, WARPS = 2048, WARPS_PER_BLOCK = 8, WANTED_RATIO = 4 };
static const uint64_t CONTEXT = 0x55d1c0de1000;

typedef struct Case {
    const char *mode, *format;
    uint32_t records;
} Case;

typedef struct Timing {
    double seconds;
    long bytes;
} Timing;

static void require(bool holds, const char *what) {
    if (holds) return;
    fprintf(stderr, "bench_ring: %s\n", what);
    exit(2);
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// Removes the files of the run, and gives the size of its trace.
static long take_trace(void) {
    long bytes = 0;
    DIR *folder = opendir(".");
    require(folder, "cannot list the folder");
    for (struct dirent *entry; (entry = readdir(folder));) {
        struct stat facts;
        if (strstr(entry->d_name, ".ndjson") && !stat(entry->d_name, &facts)) bytes = facts.st_size;
        unlink(entry->d_name);
    }
    closedir(folder);
    return bytes;
}

static void insert_nothing(void *context, size_t instruction, const ProbeCall *call) {
    (void)context, (void)instruction, (void)call;
}

static TracedKernel *made_up_kernel(Channel *channel) {
    static const Operand OPERANDS[REGISTERS] = {
        {OPERAND_REGISTER, "R4", 4}, {OPERAND_REGISTER, "R5", 5}, {OPERAND_REGISTER, "R6", 6}};
    Instruction code[INSTRUCTIONS];
    for (uint32_t i = 0; i < INSTRUCTIONS; i++)
        code[i] = (Instruction){"FADD R4, R5, R6 ;", i * 16, 4, .operands = OPERANDS, .operand_count = REGISTERS};
    TracedFunction *function =
        function_instrument(channel, &(FunctionCode){"k", code, INSTRUCTIONS}, (Inserter){NULL, insert_nothing});
    require(function, "out of memory");
    return kernel_new(channel, &(KernelFacts){"k", "k", 1, 1}, &function, 1);
}

// Each record has a register of random bits, one of indices, and one that all lanes share.
static void fill(const Case *test, Ring *ring, uint64_t launch) {
    uint32_t guard[WARP_LANES], values[REGISTERS][WARP_LANES], random = 1;
    memset(guard, 1, sizeof guard);
    for (uint32_t i = 0; i < test->records; i++) {
        uint32_t warp = i * 7 % WARPS, site = i / WARPS % INSTRUCTIONS;
        host_warp = (HostWarp){UINT32_MAX, {warp / WARPS_PER_BLOCK}, warp};
        if (*test->mode == 'o') {
            warpsight_opcode(guard, site, (uintptr_t)ring, launch);
            continue;
        }
        for (uint32_t lane = 0; lane < WARP_LANES; lane++) {
            values[0][lane] = random = random * 1664525 + 1013904223;
            values[1][lane] = warp * WARP_LANES + lane;
            values[2][lane] = site * 4096;
        }
        warpsight_registers(guard, site, (uintptr_t)ring, launch, REGISTERS, 0, values[0], values[1], values[2]);
    }
}

static void print_registers(FILE *file, const uint32_t *words) {
    fprintf(file, ",\"regs\":[");
    for (int i = 0; i < REGISTERS; i++) {
        for (int lane = 0; lane < WARP_LANES; lane++)
            fprintf(file, lane ? ",%u" : "[%u", *words++);
        fprintf(file, i + 1 < REGISTERS ? "]," : "]],\"regs_indices\":[4,5,6]");
    }
}

static Timing time_fprintf(const Case *test, const RingReader *reader, uint32_t bytes, uint64_t launch) {
    double start = seconds();
    uint64_t timestamp = (uint64_t)time(NULL) * 1000000000;
    FILE *file = fopen("plain.ndjson", "w");
    require(file, "cannot write");
    for (uint32_t i = 0; i < test->records; i++) {
        const RingRecord *record = (const RingRecord *)ring_at(reader, (uint64_t)i * bytes);
        fprintf(file,
                "{\"active_mask\":\"0x%x\",\"cta\":[%u,%u,%u],\"ctx\":\"0x%" PRIx64 "\",\"grid_launch_id\":%" PRIu64
                ",\"opcode_id\":%u,\"pc\":\"0x%x\"",
                record->mask, record->cta_x, record->cta_y, record->cta_z, CONTEXT, launch, record->site,
                record->site * 16);
        if (bytes > RING_UNIT) print_registers(file, (const uint32_t *)(record + 1));
        fprintf(file, ",\"timestamp\":%" PRIu64 ",\"trace_index\":%u,\"type\":\"%s\",\"warp\":%u}\n", timestamp, i,
                test->mode, record->warp);
    }
    long written = ftell(file);
    require(!fclose(file), "cannot write");
    Timing timing = {seconds() - start, written};
    unlink("plain.ndjson");
    return timing;
}

// The first record is made aside and stamped last. The tracer waits for it, so the filling of the ring is not timed.
static void run(const Case *test, Timing *ours, Timing *plain) {
    Tracer *tracer = tracer_start(NULL);
    require(tracer, "the tracer did not start");
    RingReader reader = {.capacity = tracer_ring_capacity(tracer)};
    char *first = calloc(1, SMALLEST_RING + RING_OVERHEAD);
    reader.memory = calloc(1, reader.capacity + RING_OVERHEAD);
    Ring ring = {.capacity = reader.capacity, .host_memory = (uintptr_t)reader.memory};
    Ring aside = {.capacity = SMALLEST_RING, .host_memory = (uintptr_t)first};
    Channel *channel = channel_new(tracer, CONTEXT, 90);
    pthread_t receiver;
    require(first && reader.memory && channel && channel_start(channel, reader.memory, 0, &receiver), "out of memory");
    LaunchFacts facts = {{WARPS / WARPS_PER_BLOCK, 1, 1}, {WARPS_PER_BLOCK * WARP_LANES, 1, 1}};
    uint64_t launch = tracer_number_launch(tracer);
    kernel_launch(made_up_kernel(channel), &facts, launch);
    fill(&(Case){test->mode, .records = 1}, &aside, launch);
    uint32_t bytes = (uint32_t)(ring.reserved = aside.reserved);
    fill(&(Case){test->mode, .records = test->records - 1}, &ring, launch);
    memcpy(ring_at(&reader, 8), first + RING_RECORDS_OFFSET + 8, bytes - 8);

    Timing timing = time_fprintf(test, &reader, bytes, launch);
    if (timing.seconds < plain->seconds) *plain = timing;
    double start = seconds();
    __atomic_store_n((uint64_t *)ring_at(&reader, 0), ring_stamp(0, bytes), __ATOMIC_RELEASE);
    channel_finish_launches(channel, false);
    timing.seconds = seconds() - start;
    tracer_stop(tracer);
    timing.bytes = take_trace();
    if (timing.seconds < ours->seconds) *ours = timing;
    free(reader.memory);
    free(first);
}

int main(int argc, char **argv) {
    static const Case CASES[] = {{"opcode_only", "ndjson", 1000000},
                                 {"reg_trace", "ndjson", 150000},
                                 {"opcode_only", "zstd", 250000},
                                 {"reg_trace", "zstd", 25000}};
    char folder[] = "bench_ring.XXXXXX";
    require(argc == 2 && !chdir(argv[1]) && mkdtemp(folder) && !chdir(folder), "give it a folder to write in");
    FILE *report = fdopen(dup(STDOUT_FILENO), "w");
    require(report && freopen("/dev/null", "w", stdout), "cannot print"); // the tracer logs each launch there
    setenv("CUTRACER_CHANNEL_RECORDS", "30000", 1);                       // 64 MiB
    setenv("CUTRACER_OUTPUT_DIR", ".", 1);
    fprintf(report, "Best of %d runs.\n%-12s %-7s %12s %12s %6s %10s\n", RUNS, "records", "format", "records/s",
            "fprintf's", "ratio", "bytes each");
    bool is_fast = true;
    for (const Case *test = CASES; test < CASES + COUNT_OF(CASES); test++) {
        setenv("CUTRACER_INSTRUMENT", test->mode, 1);
        setenv("CUTRACER_TRACE_FORMAT", test->format, 1);
        Timing ours = {1e9}, plain = {1e9};
        for (int i = 0; i < RUNS; i++)
            run(test, &ours, &plain);
        bool is_plain = *test->format == 'n';
        require(!is_plain || labs(ours.bytes - plain.bytes) < 8192, "the two files differ by more than a header");
        is_fast &= !is_plain || plain.seconds >= WANTED_RATIO * ours.seconds;
        fprintf(report, "%-12s %-7s %12.0f %12.0f %6.1f %10.1f\n", test->mode, test->format,
                test->records / ours.seconds, test->records / plain.seconds, plain.seconds / ours.seconds,
                (double)ours.bytes / test->records);
    }
    if (!is_fast) fprintf(report, "NDJSON should be written at least %d times as fast as by fprintf.\n", WANTED_RATIO);
    require(!fclose(report) && !chdir("..") && !rmdir(folder), "cannot clean up");
    return !is_fast;
}
