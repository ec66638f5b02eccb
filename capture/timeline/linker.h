// Changes to what the dynamic linker has loaded. `library` is a handle from dlopen.
#pragma once

#include "base/common.h"

typedef void AnyFunction(void);

// Has the library's own calls of `name` go to `replacement`. False if it makes none that can be reached.
bool linker_redirect(void *library, const char *name, AnyFunction *replacement);
// From now on, asking for the library's soname finds whichever file it would have found had we not loaded this one.
bool linker_hide_name(void *library);
