// NVTX ranges, marks and names. Each executable or library that uses NVTX calls in once, and gets our functions.
#include "nvtx.h"

#include <pthread.h>
#include <wchar.h>

#include "base/symbols.h"
#include "base/utf8.h"

enum { COUNTED_DOMAINS = 64, LONGEST_WIDE_TEXT = 1024 };

// The handle of a domain or a string is its symbol, which lasts as long as the process.
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static Symbols domains, strings;
static _Atomic uint64_t domain_names[COUNTED_DOMAINS]; // a generation and an id
static _Thread_local int depths[COUNTED_DOMAINS + 1];

typedef struct WideText {
    char bytes[LONGEST_WIDE_TEXT + 16];
} WideText;

static void lock(void) {
    pthread_mutex_lock(&mutex);
}

static void unlock(void) {
    pthread_mutex_unlock(&mutex);
}

static void *intern(Symbols *symbols, Text text) {
    lock();
    Symbol *symbol = symbols_intern(symbols, text);
    unlock();
    return symbol;
}

static Text narrow(const char *text) {
    return text_of(text ? text : "");
}

static Text wide(const wchar_t *text, WideText *room) {
    Buffer out = {room->bytes, 0, sizeof room->bytes}; // it never needs to grow
    for (; text && *text && out.length < LONGEST_WIDE_TEXT; text++)
        utf8_append(&out, (uint32_t)*text > 0x10ffff ? REPLACEMENT_CHARACTER : (uint32_t)*text);
    return buffer_view(&out);
}

Text nvtx_registered_text(nvtxStringHandle_t handle) {
    return handle ? symbol_text((const Symbol *)handle) : TEXT("");
}

static Text message_of(const nvtxEventAttributes_t *attributes, WideText *room) {
    if (!attributes || attributes->size < offsetof(nvtxEventAttributes_t, message) + sizeof attributes->message)
        return TEXT("");
    if (attributes->messageType == NVTX_MESSAGE_TYPE_ASCII) return narrow(attributes->message.ascii);
    if (attributes->messageType == NVTX_MESSAGE_TYPE_UNICODE) return wide(attributes->message.unicode, room);
    bool is_registered = attributes->messageType == NVTX_MESSAGE_TYPE_REGISTERED;
    return nvtx_registered_text(is_registered ? attributes->message.registered : NULL);
}

static uint32_t name_of(nvtxDomainHandle_t handle) {
    const Symbol *domain = (const Symbol *)handle;
    if (!domain) return 0;
    if (domain->id >= COUNTED_DOMAINS) return recorder_name(symbol_text(domain));
    uint64_t known = domain_names[domain->id], generation = recorder_generation();
    if (known >> 32 != generation)
        domain_names[domain->id] = known = generation << 32 | recorder_name(symbol_text(domain));
    return (uint32_t)known;
}

// Domains beyond those counted share the last count.
static int *depth_of(nvtxDomainHandle_t domain) {
    return &depths[domain ? MIN(((const Symbol *)domain)->id + 1, COUNTED_DOMAINS) : 0];
}

static bool is_on(void) {
    return recorder_epoch() && recorder_wants(SOURCE_NVTX);
}

static void note(SpoolKind kind, nvtxDomainHandle_t domain, Text message) {
    if (!is_on()) return;
    SpoolRecord record = {(uint8_t)kind, .id = name_of(domain), .time = recorder_now()};
    recorder_write(&record, sizeof record, message);
}

static nvtxRangeId_t note_span(SpoolKind kind, nvtxDomainHandle_t domain, nvtxRangeId_t key, Text message) {
    if (!is_on()) return key;
    SpoolSpan span = {{(uint8_t)kind, .id = name_of(domain), .time = recorder_now()}, key};
    recorder_write(&span, sizeof span, message);
    return key;
}

int nvtx_push(nvtxDomainHandle_t domain, Text message) {
    note(SPOOL_PUSH, domain, message);
    return (*depth_of(domain))++;
}

int nvtx_pop(nvtxDomainHandle_t domain) {
    int *depth = depth_of(domain);
    if (!*depth) return -1;
    note(SPOOL_POP, domain, TEXT(""));
    return --*depth;
}

void nvtx_mark(nvtxDomainHandle_t domain, Text message) {
    note(SPOOL_MARK, domain, message);
}

nvtxRangeId_t nvtx_start(nvtxDomainHandle_t domain, Text message) {
    return note_span(SPOOL_RANGE_START, domain, recorder_new_span_key(), message);
}

void nvtx_end(nvtxDomainHandle_t domain, nvtxRangeId_t id) {
    note_span(SPOOL_SPAN_END, domain, id, TEXT(""));
}

// NVTX has four spellings of each call that takes a message.
#define SPELLINGS(type, give, action)                                                                                  \
    static type action##_narrow(const char *text) {                                                                    \
        give nvtx_##action(NULL, narrow(text));                                                                        \
    }                                                                                                                  \
    static type action##_wide(const wchar_t *text) {                                                                   \
        WideText room;                                                                                                 \
        give nvtx_##action(NULL, wide(text, &room));                                                                   \
    }                                                                                                                  \
    static type action##_in_domain(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *attributes) {               \
        WideText room;                                                                                                 \
        give nvtx_##action(domain, message_of(attributes, &room));                                                     \
    }                                                                                                                  \
    static type action##_with(const nvtxEventAttributes_t *attributes) {                                               \
        give action##_in_domain(NULL, attributes);                                                                     \
    }

SPELLINGS(int, return, push)
SPELLINGS(nvtxRangeId_t, return, start)
SPELLINGS(void, , mark)

static int pop(void) {
    return nvtx_pop(NULL);
}

static void end(nvtxRangeId_t id) {
    nvtx_end(NULL, id);
}

static void name_thread(uint32_t thread, Text name) {
    if (recorder_wants(SOURCE_NVTX))
        recorder_describe(&(SpoolRecord){SPOOL_THREAD_NAME, .id = thread}, sizeof(SpoolRecord), name);
}

static void name_thread_narrow(uint32_t thread, const char *name) {
    name_thread(thread, narrow(name));
}

static void name_thread_wide(uint32_t thread, const wchar_t *name) {
    name_thread(thread, wide(name, &(WideText){0}));
}

static nvtxDomainHandle_t create_narrow(const char *name) {
    return intern(&domains, narrow(name));
}

static nvtxDomainHandle_t create_wide(const wchar_t *name) {
    return intern(&domains, wide(name, &(WideText){0}));
}

static nvtxStringHandle_t register_narrow(nvtxDomainHandle_t domain, const char *text) {
    (void)domain;
    return intern(&strings, narrow(text));
}

static nvtxStringHandle_t register_wide(nvtxDomainHandle_t domain, const wchar_t *text) {
    (void)domain;
    return intern(&strings, wide(text, &(WideText){0}));
}

// The inner cast has the compiler check the function against NVTX's own type.
#define HOOK(module, name, function)                                                                                   \
    {                                                                                                                  \
        NVTX_CB_MODULE_##module, NVTX_CBID_##module##_##name,                                                          \
            (NvtxFunctionPointer)(1 ? function : (nvtx##name##_impl_fntype)0)                                          \
    }

static const struct {
    NvtxCallbackModule module;
    unsigned slot;
    NvtxFunctionPointer function;
} HOOKS[] = {
    HOOK(CORE, MarkEx, mark_with),
    HOOK(CORE, MarkA, mark_narrow),
    HOOK(CORE, MarkW, mark_wide),
    HOOK(CORE, RangeStartEx, start_with),
    HOOK(CORE, RangeStartA, start_narrow),
    HOOK(CORE, RangeStartW, start_wide),
    HOOK(CORE, RangeEnd, end),
    HOOK(CORE, RangePushEx, push_with),
    HOOK(CORE, RangePushA, push_narrow),
    HOOK(CORE, RangePushW, push_wide),
    HOOK(CORE, RangePop, pop),
    HOOK(CORE, NameOsThreadA, name_thread_narrow),
    HOOK(CORE, NameOsThreadW, name_thread_wide),
    HOOK(CORE2, DomainMarkEx, mark_in_domain),
    HOOK(CORE2, DomainRangeStartEx, start_in_domain),
    HOOK(CORE2, DomainRangeEnd, nvtx_end),
    HOOK(CORE2, DomainRangePushEx, push_in_domain),
    HOOK(CORE2, DomainRangePop, nvtx_pop),
    HOOK(CORE2, DomainRegisterStringA, register_narrow),
    HOOK(CORE2, DomainRegisterStringW, register_wide),
    HOOK(CORE2, DomainCreateA, create_narrow),
    HOOK(CORE2, DomainCreateW, create_wide),
};

static void guard_forks(void) {
    pthread_atfork(lock, unlock, unlock);
}

EXPORTED int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    if (!callbacks || !recorder_session()) return 0;
    pthread_once(&once, guard_forks);
    for (size_t i = 0; i < COUNT_OF(HOOKS); i++) {
        NvtxFunctionTable table;
        unsigned size;
        if (callbacks->GetModuleFunctionTable(HOOKS[i].module, &table, &size) && HOOKS[i].slot < size &&
            table[HOOKS[i].slot])
            *table[HOOKS[i].slot] = HOOKS[i].function;
    }
    recorder_status(SOURCE_NVTX, "");
    return 1;
}
