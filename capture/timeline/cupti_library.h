// CUPTI is loaded at run time, so that one build serves CUDA 12, CUDA 13 and machines with neither.
#pragma once

#include <cupti_activity.h>
#include <cupti_version.h>

#include "base/common.h"

#define CUPTI_FUNCTIONS(X)                                                                                             \
    X(cuptiGetVersion)                                                                                                 \
    X(cuptiGetResultString)                                                                                            \
    X(cuptiGetCallbackName)                                                                                            \
    X(cuptiGetTimestamp)                                                                                               \
    X(cuptiSubscribe)                                                                                                  \
    X(cuptiUnsubscribe)                                                                                                \
    X(cuptiSetThreadIdType)                                                                                            \
    X(cuptiActivityRegisterTimestampCallback)                                                                          \
    X(cuptiActivityRegisterCallbacks)                                                                                  \
    X(cuptiActivityEnable)                                                                                             \
    X(cuptiActivityEnableAndDump)                                                                                      \
    X(cuptiActivityDisable)                                                                                            \
    X(cuptiActivityFlushAll)                                                                                           \
    X(cuptiActivityGetNextRecord)                                                                                      \
    X(cuptiActivityGetNumDroppedRecords)

typedef struct CuptiLibrary {
#define MEMBER(name) __typeof__(name) *name;
    CUPTI_FUNCTIONS(MEMBER)
#undef MEMBER
    CUptiResult (*enable_all_sync_records)(uint8_t is_wanted); // or NULL, in older releases
    _Atomic int64_t clock_lead;                                // how far its times are ahead of the spool's
} CuptiLibrary;

// NULL if it worked; otherwise the reason.
const char *cupti_load(CuptiLibrary *cupti);
// Writes a buffer's records to the spool.
void cupti_write_records(const CuptiLibrary *cupti, uint8_t *buffer, size_t size);
