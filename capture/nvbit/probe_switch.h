// Switches a context's functions between their own code and the code with probes. No kernel may be running a function
// meanwhile, on any stream. The caller holds the context's `launching` lock.
#pragma once

#include <atomic>
#include <mutex>
#include <unordered_set>
#include <vector>

#include "api.h"

namespace warpsight {

using Functions = std::vector<CUfunction>;

// NVBit does not promise that two threads may use it at once. It may call nvbit_tool_init from within.
extern std::recursive_mutex using_nvbit;

class ProbeSwitch {
  public:
    explicit ProbeSwitch(CUcontext context) : context_(context) {
    }
    // `code` is a kernel, and then all that it may call. NVBit wants this for each launch.
    void turn_on_kernel(const Functions &code);
    void turn_off(const Functions &functions);
    // The same, until a launch wants them or `resume` is called. A graph may hold any of them.
    void pause(const Functions &functions);
    void resume();
    // It has been unloaded. For this the caller holds `using_nvbit` instead.
    void forget(CUfunction function) {
        paused_.erase(function);
    }

    // Waiting for a whole context spoils every stream capture in it, so the last chance is just before one begins.
    void begin_capture();
    static void end_capture();

  private:
    template <class Exchange> void exchange(const Functions &functions, bool is_on, Exchange work);
    void turn(const Functions &functions, bool is_on);
    void wait_unless_capturing();

    CUcontext context_;
    std::unordered_set<CUfunction> on_, paused_;
    static std::atomic<unsigned> captures_; // of all contexts, since a capture can spread to another's stream
};

} // namespace warpsight
