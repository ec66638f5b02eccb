// NVTX's payload extension. Its calls share their stacks with the plain ones: NCCL pushes with one and pops with the
// other. CUDA 12's toolkits have no header for it, so its few types are declared here, after nvToolsExtPayload.h.
#include <stdio.h>
#include <stdlib.h>

#include "nvtx.h"

enum { PAYLOAD_MODULE = 2, KNOWN_MAJOR_VERSION = 1, LONGEST_NAME = 128 };
enum { SLOT_REGISTER = 0, SLOT_MARK = 2, SLOT_PUSH, SLOT_POP, SLOT_START, SLOT_END, SLOTS };
enum { HAS_NAME = 1 << 1, HAS_ENTRIES = 1 << 4, HAS_COUNT = 1 << 5, HAS_ID = 1 << 8 };
enum { TYPE_STRING = 75, TYPE_UTF8 = 76, TYPE_REGISTERED = 80 };
enum { IS_POINTER = 1 << 1, IS_FIXED = 1 << 4, IS_TERMINATED = 2 << 4, HINTS = 3 << 8, IS_MESSAGE = 1 << 10 };

typedef struct Module {
    uint16_t nvtx_version, size, id, version;
    size_t segment_count;
    struct {
        size_t id, slot_count;
        intptr_t *slots;
    } * segments;
} Module;

typedef struct Entry {
    uint64_t flags, type;
    const char *name, *description;
    uint64_t length, offset;
    const void *semantics, *reserved;
} Entry;

typedef struct SchemaAttributes {
    uint64_t fields;
    const char *name;
    uint64_t type, flags;
    const Entry *entries;
    size_t entry_count, static_size, alignment;
    uint64_t id;
} SchemaAttributes;

typedef struct Payload {
    uint64_t schema;
    size_t size;
    const char *bytes;
} Payload;

typedef struct Schema {
    struct Schema *next;
    nvtxDomainHandle_t domain;
    uint64_t id;
    Entry message; // of type 0 if there is none
    char name[LONGEST_NAME];
} Schema;

static _Atomic(Schema *) schemas;

// An entry that follows others and has no offset could only be found by decoding them all.
static Entry find_message(const SchemaAttributes *given) {
    size_t count = given->fields & HAS_COUNT && given->entry_count ? given->entry_count : SIZE_MAX;
    for (size_t i = 0; given->fields & HAS_ENTRIES && given->entries && i < count && given->entries[i].type; i++)
        if (given->entries[i].flags & IS_MESSAGE && (!i || given->entries[i].offset)) return given->entries[i];
    return (Entry){0};
}

static uint64_t register_schema(nvtxDomainHandle_t domain, const SchemaAttributes *given) {
    static _Atomic uint64_t next_id = BIT(32);
    Schema *schema = given ? malloc(sizeof *schema) : NULL;
    if (!schema) return 0;
    *schema =
        (Schema){schemas, domain, given->fields & HAS_ID && given->id ? given->id : next_id++, find_message(given)};
    snprintf(schema->name, sizeof schema->name, "%s", given->fields & HAS_NAME && given->name ? given->name : "");
    while (!atomic_compare_exchange_weak(&schemas, &schema->next, schema))
        continue;
    return schema->id;
}

static Text read_message(const Entry *entry, const Payload *payload) {
    if (!payload->bytes || entry->offset >= payload->size) return TEXT("");
    const char *at = payload->bytes + entry->offset;
    size_t room = MIN(payload->size - entry->offset, SPOOL_LONGEST_TEXT);
    uint64_t form = entry->flags & ~(uint64_t)(IS_MESSAGE | HINTS);
    bool is_string = entry->type == TYPE_STRING || entry->type == TYPE_UTF8;
    if (is_string && entry->length && (!form || form == IS_FIXED))
        return (Text){at, strnlen(at, MIN(room, entry->length))};
    if (is_string && !entry->length && form == IS_TERMINATED) return (Text){at, strnlen(at, room)};
    void *pointer = NULL;
    if (!entry->length && room >= sizeof pointer) memcpy(&pointer, at, sizeof pointer);
    if (pointer && entry->type == TYPE_REGISTERED && !form) return nvtx_registered_text(pointer);
    return pointer && is_string && (form & ~(uint64_t)IS_TERMINATED) == IS_POINTER ? text_of(pointer) : TEXT("");
}

// Where there is no message, the name of a schema says most.
static Text message_of(nvtxDomainHandle_t domain, const Payload *payloads, size_t count) {
    Text name = TEXT("");
    for (size_t i = 0; payloads && i < count; i++) {
        const Schema *schema = schemas;
        while (schema && (schema->domain != domain || schema->id != payloads[i].schema))
            schema = schema->next;
        if (!schema) continue;
        Text message = read_message(&schema->message, &payloads[i]);
        if (message.length) return message;
        if (!name.length) name = text_of(schema->name);
    }
    return name;
}

static void mark(nvtxDomainHandle_t domain, const Payload *payloads, size_t count) {
    nvtx_mark(domain, message_of(domain, payloads, count));
}

static int push(nvtxDomainHandle_t domain, const Payload *payloads, size_t count) {
    return nvtx_push(domain, message_of(domain, payloads, count));
}

static int pop(nvtxDomainHandle_t domain, const Payload *payloads, size_t count) {
    (void)payloads, (void)count;
    return nvtx_pop(domain);
}

static nvtxRangeId_t start(nvtxDomainHandle_t domain, const Payload *payloads, size_t count) {
    return nvtx_start(domain, message_of(domain, payloads, count));
}

static void end(nvtxDomainHandle_t domain, nvtxRangeId_t id, const Payload *payloads, size_t count) {
    (void)payloads, (void)count;
    nvtx_end(domain, id);
}

// Called for each extension. The slots that are left alone do nothing.
EXPORTED int InitializeInjectionNvtxExtension(const Module *module);

int InitializeInjectionNvtxExtension(const Module *module) {
    const intptr_t hooks[SLOTS] = {
        [SLOT_REGISTER] = (intptr_t)register_schema,
        [SLOT_MARK] = (intptr_t)mark,
        [SLOT_PUSH] = (intptr_t)push,
        [SLOT_POP] = (intptr_t)pop,
        [SLOT_START] = (intptr_t)start,
        [SLOT_END] = (intptr_t)end,
    };
    if (!recorder_session()) return 0;
    if (module->id != PAYLOAD_MODULE || module->version >> 8 != KNOWN_MAJOR_VERSION || !module->segment_count) return 1;
    for (size_t i = 0; i < MIN(SLOTS, module->segments->slot_count); i++)
        if (hooks[i]) module->segments->slots[i] = hooks[i];
    return 1;
}
