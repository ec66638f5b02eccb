// Labels by the JSON that events spell them with. One look finds an event's name, category, track and kind of args.
#pragma once

#include "timeline/builder.h"
#include "timeline/formats/chrome/worker.h"

typedef uint64_t Spelling16 __attribute__((vector_size(16), aligned(1), may_alias));
typedef uint64_t Spelling32 __attribute__((vector_size(32), aligned(1), may_alias));

// A spelling has zeros after its end. No key is all zeros: it has a phase.
typedef struct LabelKey {
    Spelling32 name_start, category;
    Spelling16 pid, tid;
    uint64_t length_and_kind, stack_and_device, location_and_inputs;
} LabelKey;

typedef struct KnownLabel {
    LabelKey key;
    const char *name; // for the rest of a long one
    uint32_t label, roles;
} KnownLabel;

enum { KNOWN_LABEL_BITS = 10, KNOWN_LABELS = 1 << KNOWN_LABEL_BITS };
#define SPELT_FIELDS (BIT(KEY_NAME) | BIT(KEY_CATEGORY) | BIT(KEY_PID) | BIT(KEY_TID))

// As many ones as `length`, which is at most 32, and then zeros.
ALWAYS_INLINE const void *spelling_mask(size_t length) {
    static const uint64_t MASKS[8] = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    return (const char *)MASKS + sizeof(Spelling32) - length;
}

#define SPELLING(Type, text, length) (*(const Type *)(text) & *(const Type *)spelling_mask(length))

// `values` has the SPELT_FIELDS, and `label` all else. False if a field is too long for a key.
ALWAYS_INLINE bool label_key_make(LabelKey *key, const Value *values, const Label *label, char phase) {
    Value name = values[KEY_NAME], category = values[KEY_CATEGORY], pid = values[KEY_PID], tid = values[KEY_TID];
    if (UNLIKELY(pid.length > sizeof key->pid || tid.length > sizeof key->tid ||
                 category.length > sizeof key->category))
        return false;
    key->name_start = SPELLING(Spelling32, name.data, MIN(name.length, sizeof key->name_start));
    key->category = SPELLING(Spelling32, category.data, category.length);
    key->pid = SPELLING(Spelling16, pid.data, pid.length);
    key->tid = SPELLING(Spelling16, tid.data, tid.length);
    key->length_and_kind = key_pair(name.length, (uint32_t)label->flags << 8 | (uint8_t)phase);
    key->stack_and_device = key_pair(label->stack, (uint32_t)label->device_id);
    key->location_and_inputs = key_pair(label->location, label->inputs);
    return true;
}

// The one entry that can hold the key. Long names that differ in few places may have to take turns in it.
ALWAYS_INLINE KnownLabel *known_label_place(KnownLabel *known, const LabelKey *key, Value name) {
    Spelling32 wide = key->name_start + key->category;
    Spelling16 sum =
        (Spelling16){wide[0], wide[1]} + ((Spelling16){wide[2], wide[3]} << 1) + (key->pid << 2) + key->tid;
    uint64_t hash =
        sum[0] + 5 * sum[1] + key->length_and_kind + key->location_and_inputs + (key->stack_and_device >> 29);
    if (name.length > sizeof key->name_start)
        hash += load64(name.data + name.length / 2) + 3 * load64(name.data + name.length - 8);
    return &known[(hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - KNOWN_LABEL_BITS)];
}

// Adds to `differing` the bits in which a long name differs, past its start, from one of the same length that is kept
// without its quotes. False if it has escapes, so that the two cannot be compared.
ALWAYS_INLINE bool compare_rest_of_name(const char *kept, Value name, Spelling32 *differing) {
    if (UNLIKELY(name.kind != VALUE_PLAIN)) return false;
    if (name.length < 2 + sizeof *differing) return true;
    // The last comparison may overlap the one before.
    const char *inside = name.data + 1;
    size_t last = name.length - 2 - sizeof *differing;
    for (size_t at = sizeof *differing - 1; at < last; at += sizeof *differing)
        *differing |= *(const Spelling32 *)(kept + at) ^ *(const Spelling32 *)(inside + at);
    *differing |= *(const Spelling32 *)(kept + last) ^ *(const Spelling32 *)(inside + last);
    return true;
}

ALWAYS_INLINE bool known_label_is(const KnownLabel *known, const LabelKey *key, Value name) {
    const LabelKey *old = &known->key;
    if (UNLIKELY(old->length_and_kind != key->length_and_kind || old->stack_and_device != key->stack_and_device ||
                 old->location_and_inputs != key->location_and_inputs))
        return false;
    Spelling32 wide = (old->name_start ^ key->name_start) | (old->category ^ key->category);
    if (name.length > sizeof wide && UNLIKELY(!compare_rest_of_name(known->name, name, &wide))) return false;
    Spelling16 differing =
        (Spelling16){wide[0], wide[1]} | (Spelling16){wide[2], wide[3]} | (old->pid ^ key->pid) | (old->tid ^ key->tid);
    return !(differing[0] | differing[1]);
}

// Whether the label's own text can stand for the spelling of its name, where a key does not hold all of that.
static inline bool label_can_be_known(Value name) {
    return name.length <= sizeof(Spelling32) || name.kind == VALUE_PLAIN;
}
