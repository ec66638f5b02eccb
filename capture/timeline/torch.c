// PyTorch's operators, through the observer interface that its own profiler uses (ATen/record_function.h). That is
// C++, and each release has its own binary layout. So functions are found by their mangled names, and the two fields
// that have no accessor are found by looking at fresh objects. If either fails, nothing is attached.
#include <dlfcn.h>
#include <stdlib.h>

#include "linker.h"
#include "sources.h"
#include "torch.h"

enum {
    TORCH_FUNCTION = 0,
    TORCH_BACKWARD = 1,
    TORCH_SCRIPT = 2,
    TORCH_USER = 7,
    TORCH_SCOPES = 10,
    LARGEST_OBJECT = 4096
};

// Passes for an at::ObserverContext, which PyTorch deletes through its virtual destructor.
typedef struct Observed {
    void (*const *virtual_table)(void *);
    uint64_t key, sequence;
} Observed;

// at::RecordFunctionCallback. Flags follow the scopes; the first asks for the inputs.
typedef struct Callback {
    Observed **(*start)(Observed **result, const RecordFunction *function);
    void (*end)(const RecordFunction *function, Observed *observed);
    double probability;
    bool scopes[64];
} Callback;

static const char *(*name_of)(const RecordFunction *);
static size_t scope_offset, sequence_offset;
static _Atomic bool has_inputs;
static void (*set_rank_plainly)(int64_t rank);
// The engine's slice around a backward node. It takes the node's number, as in PyTorch's own traces.
static _Thread_local Observed *evaluation;

static void destroy(void *observed) {
    (void)observed;
}

static void destroy_and_free(void *observed) {
    if (evaluation == observed) evaluation = NULL;
    free(observed);
}

// A std::unique_ptr is returned through a hidden first argument.
static Observed **on_start(Observed **result, const RecordFunction *function) {
    static void (*const DESTRUCTORS[])(void *) = {destroy, destroy_and_free};
    *result = torch_is_on() ? malloc(sizeof **result) : NULL;
    if (!*result) return result;
    **result = (Observed){DESTRUCTORS, recorder_new_span_key()};
    const char *name = name_of(function);
    Text text = text_of(name ? name : "");
    uint8_t theirs = ((const uint8_t *)function)[scope_offset];
    SpoolScope scope = theirs == TORCH_BACKWARD ? SCOPE_BACKWARD : theirs == TORCH_USER ? SCOPE_USER : SCOPE_FORWARD;
    uint64_t sequence = load64((const char *)function + sequence_offset) + 1;
    if (scope == SCOPE_BACKWARD && evaluation && !evaluation->sequence) evaluation->sequence = sequence;
    if (scope == SCOPE_FORWARD && text_starts(text, "autograd::engine::evaluate_function")) evaluation = *result;
    uint32_t inputs = has_inputs ? torch_inputs_name(function) : 0;
    SpoolOperator record = {{{SPOOL_OPERATOR, .id = scope, .time = recorder_now()}, (*result)->key, sequence}, inputs};
    recorder_write(&record, inputs ? sizeof record : sizeof record.span, text);
    return result;
}

static void on_end(const RecordFunction *function, Observed *observed) {
    (void)function;
    if (!observed || !recorder_epoch()) return;
    SpoolSpan span = {{SPOOL_SPAN_END, .time = recorder_now()}, observed->key, observed->sequence};
    recorder_write(&span, sizeof span, TEXT(""));
}

// A fresh object holds its scope, and then just two words of -1: the sequence number and the debug handle.
static bool find_fields(void *library) {
    static _Alignas(64) uint8_t objects[2][LARGEST_OBJECT];
    void (*construct)(void *, uint8_t) = dlsym(library, "_ZN2at14RecordFunctionC1ENS_11RecordScopeE");
    void (*destruct)(void *) = dlsym(library, "_ZN2at14RecordFunctionD1Ev");
    if (!construct || !destruct) return false;
    construct(objects[0], TORCH_BACKWARD);
    construct(objects[1], TORCH_USER);
    size_t scopes = 0, unset_words = 0;
    for (size_t at = 0; at < LARGEST_OBJECT; at += sizeof(uint64_t)) {
        if (objects[0][at] == TORCH_BACKWARD && objects[1][at] == TORCH_USER && !scopes++) scope_offset = at;
        if (scopes && load64(objects[0] + at) == UINT64_MAX && !unset_words++) sequence_offset = at;
    }
    destruct(objects[0]);
    destruct(objects[1]);
    return scopes == 1 && unset_words == 2;
}

// Gives the reason if it cannot do all. It takes the place of the last one.
static const char *set_observer(void *library, bool wants_inputs) {
#ifndef __x86_64__
    return "PyTorch's operators can be recorded only on x86-64";
#endif
    static uint64_t handle;
    uint64_t (*add)(Callback) = dlsym(library, "_ZN2at17addGlobalCallbackENS_22RecordFunctionCallbackE");
    void (*remove)(uint64_t) = dlsym(library, "_ZN2at14removeCallbackEm");
    name_of = dlsym(library, "_ZNK2at14RecordFunction4nameEv");
    if (!add || !remove || !name_of || (!handle && !find_fields(library)))
        return "this release of PyTorch has an unknown observer interface";
    if (handle) remove(handle);
    has_inputs = wants_inputs && torch_inputs_prepare(library, sequence_offset + sizeof(uint64_t));
    handle = add((Callback){on_start,
                            on_end,
                            1,
                            {[TORCH_FUNCTION] = true,
                             [TORCH_BACKWARD] = true,
                             [TORCH_SCRIPT] = true,
                             [TORCH_USER] = true,
                             [TORCH_SCOPES] = has_inputs}});
    return has_inputs == wants_inputs ? "" : "shapes need PyTorch 2.2 or later, built with the C++11 ABI";
}

static void on_rank(int64_t rank) {
    if (rank >= 0 && rank <= INT32_MAX) recorder_note_rank((uint32_t)rank);
    set_rank_plainly(rank);
}

// torch.distributed tells PyTorch's log its rank, also where no launcher has set a variable.
static bool watch_rank(void) {
    static const char NAME[] = "_ZN3c1013SetGlobalRankEl";
    void *bindings = dlopen("libtorch_python.so", RTLD_LAZY | RTLD_NOLOAD);
    if (bindings && (set_rank_plainly = dlsym(bindings, NAME))) linker_redirect(bindings, NAME, (AnyFunction *)on_rank);
    return bindings != NULL;
}

// Callers hold Python's lock.
bool torch_attach(void) {
    static const char *reason;
    static bool had_shapes, is_whole;
    void *library = dlopen("libtorch_cpu.so", RTLD_LAZY | RTLD_NOLOAD);
    if (!library) return false;
    bool wants_shapes = recorder_session()->details & BIT(DETAIL_SHAPES);
    if (!reason || wants_shapes != had_shapes) reason = set_observer(library, had_shapes = wants_shapes);
    // PyTorch may load its libraries one by one, and this one last.
    if (!is_whole && (is_whole = watch_rank())) torch_memory_watch();
    if (is_whole) recorder_status(SOURCE_TORCH, reason);
    return is_whole;
}
