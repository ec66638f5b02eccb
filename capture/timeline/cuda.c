// Starts and stops CUPTI's activity tracing, and has its buffers delivered a few times a second.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cupti_library.h"
#include "sources.h"

// Beyond so many buffers CUPTI drops records, and counts them.
enum { BUFFER_BYTES = 1 << 20, MOST_BUFFERS = 256, FLUSH_MS = 250 };

// Work that a graph launches comes as these kinds too. Tracing graphs as wholes would hide it.
static const CUpti_ActivityKind KINDS[] = {
    CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
    CUPTI_ACTIVITY_KIND_RUNTIME,
    CUPTI_ACTIVITY_KIND_DRIVER,
    CUPTI_ACTIVITY_KIND_MEMCPY,
    CUPTI_ACTIVITY_KIND_MEMCPY2,
    CUPTI_ACTIVITY_KIND_MEMSET,
    CUPTI_ACTIVITY_KIND_MEMORY2,
};

static CuptiLibrary cupti;
static _Atomic int buffers_out;
static _Atomic pid_t owner; // calling CUPTI in a forked child hangs

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static SpoolSession *traced; // NULL when stopped
static CUpti_SubscriberHandle subscriber;
static bool is_enabled;

static uint64_t CUPTIAPI read_clock(void) {
    return (uint64_t)spool_now();
}

static void CUPTIAPI ignore_callback(void *context, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                     const void *data) {
    (void)context, (void)domain, (void)id, (void)data;
}

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *most_records) {
    *buffer = ++buffers_out <= MOST_BUFFERS ? malloc(BUFFER_BYTES) : NULL;
    if (!*buffer) buffers_out--;
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void count_dropped(CUcontext context, uint32_t stream) {
    size_t dropped = 0;
    if (!cupti.cuptiActivityGetNumDroppedRecords(context, stream, &dropped)) recorder_count_dropped(dropped);
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size, size_t used) {
    (void)size;
    if (owner != getpid()) return;
    cupti_write_records(&cupti, buffer, used);
    count_dropped(context, stream);
    buffers_out -= buffer != NULL;
    free(buffer);
}

static bool succeeds(CUptiResult result, const char *what) {
    if (result == CUPTI_SUCCESS) return true;
    const char *words = NULL;
    char reason[200];
    cupti.cuptiGetResultString(result, &words);
    snprintf(reason, sizeof reason, "CUPTI could not %s: %s", what, words ? words : "unknown error");
    bool is_taken = result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    recorder_status(SOURCE_CUDA, is_taken ? "another profiler is using CUPTI" : reason);
    return false;
}

// A kind that is refused does not keep the others from being traced.
static void set_enabled(bool is_wanted) {
    if (is_enabled == is_wanted) return;
    is_enabled = is_wanted;
    size_t enabled = 0;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if (is_wanted)
            enabled += succeeds(cupti.cuptiActivityEnable(KINDS[i]), "enable a kind of activity");
        else
            cupti.cuptiActivityDisable(KINDS[i]);
    if (enabled) recorder_status(SOURCE_CUDA, "");
}

static void *follow_session(void *session) {
    for (bool is_current = true; is_current;) {
        uint32_t switches = ((SpoolSession *)session)->switches;
        pthread_mutex_lock(&mutex);
        is_current = traced == session;
        if (is_current) set_enabled(switches & 1);
        if (is_current && buffers_out) cupti.cuptiActivityFlushAll(0);
        pthread_mutex_unlock(&mutex);
        if (is_current) session_wait(session, switches, FLUSH_MS);
    }
    return NULL;
}

void cuda_stop(void) {
    if (owner != getpid()) return;
    pthread_mutex_lock(&mutex);
    if (traced) {
        cupti.cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
        count_dropped(NULL, 0);
        set_enabled(false);
        cupti.cuptiActivityDisable(CUPTI_ACTIVITY_KIND_DEVICE);
        cupti.cuptiUnsubscribe(subscriber);
    }
    traced = NULL;
    pthread_mutex_unlock(&mutex);
}

// Subscribing comes first, since it is what tells that another profiler is there. The clock precedes every kind.
static bool subscribe(void) {
    const char *reason = owner ? NULL : cupti_load(&cupti);
    if (reason) recorder_status(SOURCE_CUDA, reason);
    if (reason || !succeeds(cupti.cuptiSubscribe(&subscriber, ignore_callback, NULL), "start")) return false;
    if (!owner) atexit(cuda_stop);
    owner = getpid();
    if (succeeds(cupti.cuptiSetThreadIdType(CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM), "use the system's thread ids") &&
        succeeds(cupti.cuptiActivityRegisterTimestampCallback(read_clock), "use our clock") &&
        succeeds(cupti.cuptiActivityRegisterCallbacks(give_buffer, take_buffer), "take our buffers"))
        return true;
    cupti.cuptiUnsubscribe(subscriber);
    return false;
}

// Subscribing can initialise the driver, which then calls in again.
void cuda_start(bool may_be_initialized) {
    static _Thread_local bool is_starting;
    if (is_starting || (owner && owner != getpid())) return;
    is_starting = true;
    pthread_mutex_lock(&mutex);
    if (!traced && subscribe()) {
        traced = recorder_session();
        (may_be_initialized ? cupti.cuptiActivityEnableAndDump : cupti.cuptiActivityEnable)(CUPTI_ACTIVITY_KIND_DEVICE);
        set_enabled(session_is_on(traced));
        if (!recorder_start_thread(follow_session, traced))
            recorder_status(SOURCE_CUDA, "no thread could be started to flush CUPTI's buffers");
    }
    pthread_mutex_unlock(&mutex);
    is_starting = false;
}

// The driver calls this as it initialises. Anything but 1 could fail the program.
EXPORTED int InitializeInjection(void);

int InitializeInjection(void) {
    if (recorder_wants(SOURCE_CUDA)) cuda_start(false);
    return 1;
}
