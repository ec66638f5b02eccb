// These calls end a program without its exit handlers. multiprocessing's workers end so.
#include <dlfcn.h>
#include <stdlib.h>
#include <unistd.h>

#include "linker.h"
#include "sources.h"

static void on_exit_at_once(int status) {
    cuda_deliver();
    _exit(status);
}

static int on_execv(const char *path, char *const *words) {
    cuda_deliver();
    return execv(path, words);
}

static int on_execvp(const char *name, char *const *words) {
    cuda_deliver();
    return execvp(name, words);
}

static int on_execve(const char *path, char *const *words, char *const *variables) {
    cuda_deliver();
    return execve(path, words, variables);
}

static void watch(void *library) {
    linker_redirect(library, "_exit", (AnyFunction *)on_exit_at_once);
    linker_redirect(library, "_Exit", (AnyFunction *)on_exit_at_once);
    linker_redirect(library, "execv", (AnyFunction *)on_execv);
    linker_redirect(library, "execvp", (AnyFunction *)on_execvp);
    linker_redirect(library, "execve", (AnyFunction *)on_execve);
}

void sudden_exits_watch(void) {
    Dl_info python;
    void *function = dlsym(RTLD_DEFAULT, "Py_Initialize");
    watch(dlopen(NULL, RTLD_LAZY));
    if (function && dladdr(function, &python)) watch(dlopen(python.dli_fname, RTLD_LAZY | RTLD_NOLOAD));
}
