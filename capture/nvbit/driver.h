// The adapter's own calls to the driver, made so that they disturb neither the program's contexts nor its captures.
#pragma once

#include <string>

#include "api.h"

namespace warpsight {

// While it lives, `context` is this thread's, and the thread's calls cannot spoil a capture that is under way. A
// graph's node, or a launch's stream, may belong to another context than the thread's.
class Visit {
  public:
    explicit Visit(CUcontext context);
    Visit(const Visit &) = delete;
    ~Visit();
    CUresult status;

  private:
    CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
    bool is_relaxed_;
};

// False if the stream is being captured. If the driver cannot tell, a launch on it is about to fail.
bool runs_now(CUstream stream);
CUresult wait_for_stream(CUcontext context, CUstream stream);
void wait_for_context(CUcontext context);
// The driver takes a CUkernel wherever it takes a function, but NVBit knows only functions. Null if it is neither.
CUfunction resolve_function(CUcontext context, CUfunction given);
uint32_t function_attribute(CUfunction function, CUfunction_attribute which);

struct FunctionNames {
    std::string mangled, plain;
};
// Without asking NVBit.
FunctionNames names_from_driver(CUfunction function);

} // namespace warpsight
