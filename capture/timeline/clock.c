#include "clock.h"

#include <fcntl.h>
#include <unistd.h>

// The first is about 50 us. That bounds the error, even where the ticks jump.
enum { TRUSTED_TICKS = 1 << 17, SLOWEST_READING_TICKS = 1000, SHORTEST_BASE = 1000000, LONGEST_BASE = 1 << 30 };

static bool has_steady_ticks;

// The kernel keeps time by the ticks only if it has found them steady, and alike on all processors.
void clock_prepare(void) {
    char name[8] = "";
    int file = open("/sys/devices/system/clocksource/clocksource0/current_clocksource", O_RDONLY | O_CLOEXEC);
    has_steady_ticks = file >= 0 && read(file, name, sizeof name - 1) > 0 && !strcmp(name, "tsc\n") && clock_ticks();
    if (file >= 0) close(file);
}

int64_t warpsight_clock_read(ThreadClock *clock) {
    if (!has_steady_ticks) return spool_now();
    uint64_t before = clock_ticks();
    int64_t time = spool_now();
    uint64_t taken = clock_ticks() - before, ticks = before + taken / 2;
    if (taken > SLOWEST_READING_TICKS) return time; // it was interrupted
    int64_t base = time - clock->earlier_time;
    if (base >= SHORTEST_BASE) {
        if (base < LONGEST_BASE && ticks > clock->earlier_ticks)
            clock->tick_length = ((uint64_t)base << 32) / (ticks - clock->earlier_ticks);
        clock->earlier_ticks = ticks;
        clock->earlier_time = time;
    }
    clock->ticks = ticks;
    clock->time = time;
    clock->trusted_ticks = clock->tick_length ? TRUSTED_TICKS : 0;
    return time;
}
