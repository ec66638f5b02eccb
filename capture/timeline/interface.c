#include "interface.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "sources.h"

static SpoolSession *own_session;
static pid_t owner;

// A library asks for its tool at its first NVTX call, so the variable stays set for later recordings too.
static void offer_nvtx(void) {
#ifdef WITH_NVTX
    Dl_info library;
    const char *other = getenv(NVTX_VARIABLE);
    if (!dladdr(&WARPSIGHT_RECORDER, &library)) return;
    if (other && *other && !text_ends(text_of(other), "/" RECORDER_LIBRARY))
        recorder_status(SOURCE_NVTX, "another tool has set " NVTX_VARIABLE);
    else
        setenv(NVTX_VARIABLE, library.dli_fname, true);
#else
    recorder_status(SOURCE_NVTX, NOT_BUILT_FOR("NVTX's headers"));
#endif
}

static bool start(const char *folder, SessionOptions options) {
    const SpoolSession *current = recorder_session();
    errno = EALREADY;
    if (current && (current != own_session || session_is_on(current))) return false;
    SpoolSession *session = session_create(folder, options);
    if (!session) return false;
    recorder_attach(own_session = session, folder);
    owner = getpid();
    session_switch(session, true);
    if (recorder_wants(SOURCE_NVTX)) offer_nvtx();
    if (recorder_wants(SOURCE_CUDA)) cuda_start(true);
    return true;
}

static void stop(void) {
    if (!own_session || owner != getpid() || !session_is_on(own_session)) return;
    session_switch(own_session, false);
    cuda_stop();
    recorder_note_alive();
}

const RecorderInterface WARPSIGHT_RECORDER = {
    recorder_session,
    recorder_epoch,
    recorder_state,
    recorder_thread,
    recorder_write_call,
    recorder_write,
    recorder_function,
    recorder_start_thread,
    session_wait,
    torch_attach,
    start,
    stop,
};

void warpsight_recorder_status(SpoolSource source, const char *reason) {
    recorder_status(source, reason);
}
