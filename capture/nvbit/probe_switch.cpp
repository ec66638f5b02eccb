#include "probe_switch.h"

#include "driver.h"

namespace warpsight {

std::recursive_mutex using_nvbit;
std::atomic<unsigned> ProbeSwitch::captures_;

void ProbeSwitch::wait_unless_capturing() {
    if (!captures_) wait_for_context(context_);
}

// It waits only if something changes, since a kernel on another stream may itself be waiting for this launch. The
// second wait is for the new code, which a launch on a non-blocking stream could overtake.
template <class Exchange> void ProbeSwitch::exchange(const Functions &functions, bool is_on, Exchange work) {
    bool changes = false;
    for (CUfunction function : functions)
        changes |= is_on ? on_.insert(function).second : on_.erase(function) > 0;
    if (changes) wait_unless_capturing();
    {
        std::lock_guard lock(using_nvbit);
        work();
    }
    if (changes) wait_unless_capturing();
}

void ProbeSwitch::turn_on_kernel(const Functions &code) {
    exchange(code, true, [&] { nvbit_enable_instrumented(context_, code.front(), true); });
}

void ProbeSwitch::turn(const Functions &functions, bool is_on) {
    exchange(functions, is_on, [&] {
        for (CUfunction function : functions)
            nvbit_enable_instrumented(context_, function, is_on, false);
    });
}

void ProbeSwitch::turn_off(const Functions &functions) {
    turn(functions, false);
}

void ProbeSwitch::pause(const Functions &functions) {
    turn(functions, false);
    std::lock_guard lock(using_nvbit);
    paused_.insert(functions.begin(), functions.end());
}

void ProbeSwitch::resume() {
    std::unique_lock lock(using_nvbit);
    Functions paused(paused_.begin(), paused_.end());
    paused_.clear();
    lock.unlock();
    turn(paused, true);
}

void ProbeSwitch::begin_capture() {
    wait_unless_capturing();
    captures_++;
}

void ProbeSwitch::end_capture() {
    for (unsigned count = captures_; count && !captures_.compare_exchange_weak(count, count - 1);) {
    }
}

} // namespace warpsight
