// What each kernel takes of a multiprocessor, and how many of its warps fit on one.
#include <inttypes.h>

#include "analysis/instr/passes.h"
#include "analysis/instr/places.h"
#include "base/cxx_name.h"
#include "instr/occupancy.h"

// clang-format off
#define RESOURCE_COLUMNS(code_title) { \
    {"short_name", WS_TYPE_TEXT, "kernel", COLUMN_FLEXIBLE}, \
    {"architecture", WS_TYPE_ID, "sm", COLUMN_OPTIONAL}, \
    {"threads", WS_TYPE_COUNT, "threads", COLUMN_OPTIONAL}, \
    {"registers", WS_TYPE_COUNT, "registers", 0}, \
    {"shared_bytes", WS_TYPE_BYTES, "shared", 0}, \
    {"stack_bytes", WS_TYPE_BYTES, code_title("stack"), COLUMN_OPTIONAL}, \
    {"spill_store_bytes", WS_TYPE_BYTES, code_title("spilled"), 0}, \
    {"spill_load_bytes", WS_TYPE_BYTES, NULL, 0}, \
    {"blocks_per_sm", WS_TYPE_COUNT, "blocks", COLUMN_OPTIONAL}, \
    {"warps_per_sm", WS_TYPE_COUNT, NULL, 0}, \
    {"occupancy", WS_TYPE_SHARE, "occupancy", 0}, \
    {"limit", WS_TYPE_TEXT, "limited by", 0}, \
    KERNEL_COLUMN}
// clang-format on
#define SHOWN(title) title
#define HIDDEN(title) NULL
static const Column CODE_COLUMNS[] = RESOURCE_COLUMNS(SHOWN), TRACE_COLUMNS[] = RESOURCE_COLUMNS(HIDDEN);
static const TableKind OF_CODE = {"resources", "Kernels", COLUMNS(CODE_COLUMNS), LAYOUT_GRID, 30};
static const TableKind OF_TRACE = {"resources", "Occupancy", COLUMNS(TRACE_COLUMNS), LAYOUT_GRID, 10};

enum { USUAL_THREADS = 256 };

static const struct {
    const char *name, *remedy;
} LIMIT_WORDS[LIMITS] = {
    [LIMIT_WARPS] = {"warps", "Choose a block size that divides the multiprocessor's threads."},
    [LIMIT_REGISTERS] =
        {"registers",
         "If it waits for memory, use fewer registers: __launch_bounds__, less unrolling or smaller tiles."},
    [LIMIT_SHARED] = {"shared memory",
                      "If it waits for memory, use smaller tiles or fewer stages, or more threads in each block."},
    [LIMIT_BLOCKS] = {"blocks", "Use more threads in each block."},
};

typedef struct Worst {
    const Kernel *kernel;
    Occupancy occupancy;
    size_t row, count;
} Worst;

static void add_findings(const Worst *low, const Worst *spilling, ws_table *table, ws_result *result) {
    Buffer name = {0};
    if (spilling->kernel) {
        cxx_short_name(&name, spilling->kernel->name);
        Finding finding = {
            "register-spills", WS_SEVERITY_WARNING, .table = table, .row = spilling->row,
            .advice = "Allow it more registers (__launch_bounds__, -maxrregcount), or keep fewer values alive."};
        result_add_finding(result, finding,
                           "%.*s has only %" PRId64
                           " registers, and its code spills %s bytes to local memory. %s kernel%s in all.",
                           TEXT_ARGS(buffer_view(&name)), spilling->kernel->registers,
                           figure_count(spilling->kernel->compiled.spill_stores).text,
                           figure_count((int64_t)spilling->count).text, spilling->count == 1 ? " spills" : "s spill");
    }
    if (low->kernel) {
        name.length = 0;
        cxx_short_name(&name, low->kernel->name.data ? low->kernel->name : TEXT("The kernel"));
        Finding finding = {"low-occupancy", WS_SEVERITY_INFO, .advice = LIMIT_WORDS[low->occupancy.limit].remedy,
                           .table = table, .row = low->row};
        result_add_finding(result, finding, "%.*s can have only %u of %u warps on a multiprocessor, for want of %s.",
                           TEXT_ARGS(buffer_view(&name)), low->occupancy.warps, low->occupancy.most_warps,
                           low->occupancy.limit == LIMIT_BLOCKS ? "room for more blocks"
                                                                : LIMIT_WORDS[low->occupancy.limit].name);
    }
    result->failed |= name.failed;
    buffer_free(&name);
}

static void add_row(ws_table *table, const Kernel *kernel, bool is_code, uint64_t threads, Occupancy occupancy) {
    Buffer name = {0};
    if (kernel->name.data) cxx_short_name(&name, kernel->name);
    bool is_known = occupancy.most_warps;
    TABLE_ADD(table, cell_text(buffer_view(&name)), cell_int(kernel->architecture), cell_uint(threads),
              cell_known(kernel->registers), cell_known(kernel->shared_bytes),
              cell_if(is_code, cell_known(kernel->compiled.stack)),
              cell_if(is_code, cell_known(kernel->compiled.spill_stores)),
              cell_if(is_code, cell_known(kernel->compiled.spill_loads)), cell_if(is_known, cell_int(occupancy.blocks)),
              cell_if(is_known, cell_int(occupancy.warps)), cell_share(occupancy.warps, occupancy.most_warps),
              cell_if(is_known, cell_string(LIMIT_WORDS[occupancy.limit].name)), cell_text(kernel->name));
    if (table) table->result->failed |= name.failed;
    buffer_free(&name);
}

static bool finish(void *state, const InstrTrace *trace, ws_result *result) {
    (void)state;
    ws_table *table = result_add_table(result, trace->is_code ? &OF_CODE : &OF_TRACE);
    Symbols shapes = {0};
    Worst low = {0}, spilling = {0};
    bool ok = true;
    for (size_t i = 0, rows = 0; ok && i < trace->kernels.count; i++) {
        const Kernel *kernel = &trace->kernels.items[i];
        uint64_t threads = !trace->is_code            ? kernel->block[0] * kernel->block[1] * kernel->block[2]
                           : kernel->compiled.threads ? kernel->compiled.threads
                                                      : USUAL_THREADS;
        Occupancy occupancy =
            kernel_occupancy(kernel, trace->is_code ? (threads + LANES - 1) / LANES : kernel_warps_per_block(kernel));
        if (!trace->is_code && !occupancy.most_warps) continue;
        uint64_t shape[] = {kernel->code, threads, (uint64_t)kernel->shared_bytes};
        uint32_t id = symbols_id(&shapes, (Text){(const char *)shape, sizeof shape});
        ok = id != NONE;
        if (id != rows) continue;
        add_row(table, kernel, trace->is_code, threads, occupancy);
        // Pipelines of bulk copies and matrix products hide their waits without many warps, and one block needs no room
        // for more.
        bool needs_warps =
            !(kernel->traits & (CODE_BULK_COPIES | CODE_DESCRIPTORS)) && kernel_warps(kernel) > occupancy.warps;
        if (needs_warps && 4 * occupancy.warps <= occupancy.most_warps &&
            (!low.kernel || occupancy.warps < low.occupancy.warps))
            low = (Worst){kernel, occupancy, rows};
        spilling.count += kernel->compiled.spill_stores > 0;
        if (kernel->compiled.spill_stores > (spilling.kernel ? spilling.kernel->compiled.spill_stores : 0))
            spilling = (Worst){kernel, occupancy, rows, spilling.count};
        rows++;
    }
    if (trace->is_code)
        table_add_note(table,
                       trace->kernels.count ? "A cubin does not say how it is launched: occupancy is for the kernel's "
                                              "launch bounds, or else %d threads, and no dynamic shared memory."
                                            : "The cubin holds no kernels.",
                       USUAL_THREADS);
    add_findings(&low, &spilling, table, result);
    symbols_free(&shapes);
    return ok;
}

static bool feed(void *state, const InstrTrace *trace, InstrBatch batch) {
    (void)state, (void)trace, (void)batch;
    return true;
}

static void release(void *state) {
    (void)state;
}

const InstrPass KERNEL_RESOURCES = {1, feed, finish, release};
const InstrPass CODE_RESOURCES = {1, feed, finish, release, WANTS_CODE};
