// NVBit's interface. It stays visible where all else of the library is hidden, since NVBit must find the callbacks.
#pragma once

#pragma GCC visibility push(default)
#include "nvbit.h"
#pragma GCC visibility pop
