#include "watchdog.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

enum { SECOND_MS = 1000, GRACE_MS = 2000 };

void watchdog_restart(Watchdog *watchdog, const TracedLaunch *launch, uint64_t now_ms) {
    watchdog->launch = launch->id;
    watchdog->now_ms = watchdog->began_ms = watchdog->data_ms = watchdog->checked_ms = now_ms;
    watchdog->hits = 0;
}

void watchdog_see_launch(Watchdog *watchdog, TracedLaunch *launch) {
    if (!launch->has_begun) watchdog_restart(watchdog, launch, watchdog->now_ms);
    launch->has_begun = true;
}

// The nodes of a graph are judged together, since one may be waiting for another.
static bool is_deadlocked(Watchdog *watchdog, TracedLaunch *const *launches, size_t count) {
    size_t warps[WARP_STATUSES] = {0};
    for (size_t i = 0; i < count; i++) {
        if (!launches[i]->is_analysed) return false;
        for (size_t slot = 0; slot < launches[i]->watches.count; slot++) {
            WarpWatch *warp = &launches[i]->watches.items[slot];
            warp_watch_judge(warp, watchdog->now_ms);
            warps[warp->status]++;
        }
    }
    bool is_hit = !warps[WARP_PROGRESSING] && warps[WARP_LOOPING] + warps[WARP_BARRIER];
    watchdog->hits = is_hit ? watchdog->hits + 1 : 0;
    if (!is_hit) return false;
    const Settings *settings = watchdog->settings;
    if (watchdog->hits == 1) watchdog->stalled_ms = watchdog->now_ms;
    bool has_hung = watchdog->hits >= settings->hang_hits &&
                    (watchdog->now_ms - watchdog->stalled_ms) / SECOND_MS >= settings->hang_stall_s;
    if (!has_hung && watchdog->hits > settings->hang_hits) return false; // a long wait is not reported again and again
    main_log_warn(watchdog->log,
                  "Possible kernel hang: launch_id=%" PRIu64
                  " — state(looping=%zu, barrier=%zu, progressing=0) for %" PRIu64 " seconds.",
                  watchdog->launch, warps[WARP_LOOPING], warps[WARP_BARRIER],
                  (watchdog->now_ms - watchdog->began_ms) / SECOND_MS);
    for (size_t i = 0; i < count; i++)
        launch_report_warps(launches[i], watchdog->now_ms);
    if (!has_hung) return false;
    main_log_warn(watchdog->log, "Deadlock sustained for %u checks; sending SIGTERM.", watchdog->hits);
    return true;
}

static bool has_timed_out(const Watchdog *watchdog, TracedLaunch *const *launches, size_t count) {
    const Settings *settings = watchdog->settings;
    uint64_t running = (watchdog->now_ms - watchdog->began_ms) / SECOND_MS;
    uint64_t silent = (watchdog->now_ms - watchdog->data_ms) / SECOND_MS;
    if (settings->kernel_timeout_s && running >= settings->kernel_timeout_s) {
        main_log_warn(watchdog->log,
                      "Kernel timeout: running for %" PRIu64 " seconds (limit: %u seconds); sending SIGTERM.", running,
                      settings->kernel_timeout_s);
        return true;
    }
    if (!settings->silence_timeout_s || silent < settings->silence_timeout_s) return false;
    for (size_t i = 0; i < count; i++)
        if (!launches[i]->kernel->sends_records) return false;
    main_log_warn(watchdog->log,
                  "No-data hang detected: no trace data received for %" PRIu64 " seconds from launch %" PRIu64
                  "; sending SIGTERM. CUTRACER_NO_DATA_TIMEOUT_S=0 turns this off.",
                  silent, watchdog->launch);
    return true;
}

bool watchdog_check(Watchdog *watchdog, TracedLaunch *const *launches, size_t count, uint64_t now_ms, bool has_data) {
    // A long gap means that the process was stopped, or the disk slow. That is not the kernel's silence.
    if (has_data || now_ms - watchdog->now_ms > SECOND_MS) watchdog->data_ms = now_ms;
    watchdog->now_ms = now_ms;
    if (watchdog->kill_ms && now_ms >= watchdog->kill_ms) kill(getpid(), SIGKILL);
    if (!count) return false;
    if (watchdog->settings->detects_hangs && now_ms - watchdog->checked_ms >= watchdog->settings->hang_interval_ms) {
        watchdog->checked_ms = now_ms;
        if (is_deadlocked(watchdog, launches, count)) return true;
    }
    return has_timed_out(watchdog, launches, count);
}

void watchdog_end_process(Watchdog *watchdog, uint64_t now_ms) {
    watchdog->kill_ms = now_ms + GRACE_MS;
    kill(getpid(), SIGTERM);
}
