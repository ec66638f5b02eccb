// Decides when a hung or overlong kernel ends the process.
#pragma once

#include "launch.h"

// Begins zeroed but for the first two fields. Times are of a steady clock.
typedef struct Watchdog {
    const Settings *settings;
    const MainLog *log;
    uint64_t launch; // the one that began last
    uint64_t now_ms, began_ms, data_ms, checked_ms;
    uint64_t kill_ms;    // not 0 once SIGTERM has been sent
    uint64_t stalled_ms; // the first of the hits
    uint32_t hits;
} Watchdog;

void watchdog_restart(Watchdog *watchdog, const TracedLaunch *launch, uint64_t now_ms);
// Call when records of `launch` arrive.
void watchdog_see_launch(Watchdog *watchdog, TracedLaunch *launch);
// True, after a report, if the process must end. Close the files, and then call watchdog_end_process.
bool watchdog_check(Watchdog *watchdog, TracedLaunch *const *launches, size_t count, uint64_t now_ms, bool has_data);
// Sends SIGTERM. A later check sends SIGKILL.
void watchdog_end_process(Watchdog *watchdog, uint64_t now_ms);
