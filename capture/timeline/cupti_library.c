#include "cupti_library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define PATH_VARIABLE "WARPSIGHT_CUPTI"

// CUPTI's own version numbers, for CUDA 12.0 and 14.0.
enum { OLDEST_VERSION = 18, FIRST_UNKNOWN_VERSION = 140000, OLDEST_MAJOR = 12, NEWEST_MAJOR = 13 };

static void *open_in(const char *root, const char *folder, int major, int flags) {
    char path[PATH_MAX];
    bool fits = root && snprintf(path, sizeof path, "%s%slibcupti.so.%d", root, folder, major) < PATH_MAX;
    return fits ? dlopen(path, RTLD_LAZY | flags) : NULL;
}

static void *search(int major) {
    static const char *const FOLDERS[] = {"/extras/CUPTI/lib64/", "/lib64/", "/lib/"};
    const char *roots[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), getenv("CONDA_PREFIX"), "/usr/local/cuda"};
    void *library = open_in("", "", major, 0);
    for (size_t i = 0; !library && i < COUNT_OF(roots) * COUNT_OF(FOLDERS); i++)
        library = open_in(roots[i / COUNT_OF(FOLDERS)], FOLDERS[i % COUNT_OF(FOLDERS)], major, 0);
    return library;
}

// CUPTI does not start on a driver of an older major release.
static int newest_usable_major(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    __typeof__(cuDriverGetVersion) *get_version = driver ? dlsym(driver, "cuDriverGetVersion") : NULL;
    int version = 0;
    return get_version && !get_version(&version) && version ? MIN(version / 1000, NEWEST_MAJOR) : NEWEST_MAJOR;
}

// The program's own copy comes first: PyTorch brings one, and two in a process do not work.
static void *find(void) {
    void *library = NULL;
    for (int major = NEWEST_MAJOR; !library && major >= OLDEST_MAJOR; major--)
        library = open_in("", "", major, RTLD_NOLOAD);
    for (int major = library ? 0 : newest_usable_major(); !library && major >= OLDEST_MAJOR; major--)
        library = search(major);
    return library;
}

const char *cupti_load(CuptiLibrary *cupti) {
    const char *named = getenv(PATH_VARIABLE);
    bool is_named = named && *named;
    void *library = is_named ? dlopen(named, RTLD_LAZY) : find();
    if (!library)
        return is_named ? PATH_VARIABLE " names no library that can be loaded"
                        : "no libcupti.so.12 or .13 that suits the driver was found; name one in " PATH_VARIABLE;
    bool is_whole = true;
#define LOAD(name) is_whole &= (cupti->name = dlsym(library, #name)) != NULL;
    CUPTI_FUNCTIONS(LOAD)
    uint32_t version = 0;
    if (is_whole) cupti->cuptiGetVersion(&version);
    return version >= OLDEST_VERSION && version < FIRST_UNKNOWN_VERSION ? NULL
                                                                        : "this libcupti is not of CUDA 12 or 13";
}
