#include "cupti_library.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "linker.h"

#define PATH_VARIABLE "WARPSIGHT_CUPTI"

// CUPTI's own version numbers, for CUDA 12.0 and 14.0.
enum { OLDEST_VERSION = 18, FIRST_UNKNOWN_VERSION = 140000, OLDEST_MAJOR = 12, NEWEST_MAJOR = 13 };

// A program may bring a newer libcupti of the same name and load it later, as importing PyTorch does. It must then get
// its own. So ours is opened by its path, which keeps the bare name free, and gives up its soname.
static void *open_unseen(const char *path) {
    void *library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    if (!library && (library = dlopen(path, RTLD_LAZY))) linker_hide_name(library);
    return library;
}

static void *open_in(const char *root, const char *folder, const char *name) {
    char path[PATH_MAX];
    return root && snprintf(path, sizeof path, "%s%s%s", root, folder, name) < PATH_MAX ? open_unseen(path) : NULL;
}

static void *search_library_path(const char *name) {
    void *program = dlopen(NULL, RTLD_LAZY), *library = NULL;
    Dl_serinfo size;
    Dl_serinfo *path = program && !dlinfo(program, RTLD_DI_SERINFOSIZE, &size) ? malloc(size.dls_size) : NULL;
    if (path && !dlinfo(program, RTLD_DI_SERINFOSIZE, path) && !dlinfo(program, RTLD_DI_SERINFO, path))
        for (const Dl_serpath *entry = path->dls_serpath; !library && path->dls_cnt--; entry++)
            library = open_in(entry->dls_name, "/", name);
    free(path);
    return library;
}

// Whatever its version, ldconfig's cache holds each path as a C string.
static void *search_linker_cache(const char *name) {
    FILE *cache = fopen("/etc/ld.so.cache", "rbe");
    void *library = NULL;
    char *path = NULL;
    for (size_t room = 0; cache && !library && getdelim(&path, &room, '\0', cache) > 0;)
        if (*path == '/' && !strcmp(strrchr(path, '/') + 1, name)) library = open_unseen(path);
    free(path);
    if (cache) fclose(cache);
    return library;
}

static void *search(const char *name) {
    static const char *const FOLDERS[] = {"/extras/CUPTI/lib64/", "/lib64/", "/lib/"};
    const char *roots[] = {getenv("CUDA_HOME"), getenv("CUDA_PATH"), getenv("CONDA_PREFIX"), "/usr/local/cuda"};
    void *library = search_library_path(name);
    if (!library) library = search_linker_cache(name);
    for (size_t i = 0; !library && i < COUNT_OF(roots) * COUNT_OF(FOLDERS); i++)
        library = open_in(roots[i / COUNT_OF(FOLDERS)], FOLDERS[i % COUNT_OF(FOLDERS)], name);
    return library;
}

// CUPTI does not start on a driver of an older major release.
static int newest_usable_major(void) {
    void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    __typeof__(cuDriverGetVersion) *get_version = driver ? dlsym(driver, "cuDriverGetVersion") : NULL;
    int version = 0;
    return get_version && !get_version(&version) && version ? MIN(version / 1000, NEWEST_MAJOR) : NEWEST_MAJOR;
}

// The program's own copy comes first: PyTorch brings one, and only one in a process can trace.
static void *find(void) {
    static const char *const NAMES[NEWEST_MAJOR - OLDEST_MAJOR + 1] = {"libcupti.so.12", "libcupti.so.13"};
    void *library = NULL;
    for (int major = NEWEST_MAJOR; !library && major >= OLDEST_MAJOR; major--)
        library = dlopen(NAMES[major - OLDEST_MAJOR], RTLD_LAZY | RTLD_NOLOAD);
    for (int major = library ? 0 : newest_usable_major(); !library && major >= OLDEST_MAJOR; major--)
        library = search(NAMES[major - OLDEST_MAJOR]);
    return library;
}

const char *cupti_load(CuptiLibrary *cupti) {
    const char *named = getenv(PATH_VARIABLE);
    bool is_named = named && *named;
    void *library = !is_named ? find() : strchr(named, '/') ? open_unseen(named) : search(named);
    if (!library)
        return is_named ? PATH_VARIABLE " names no library that can be loaded"
                        : "no libcupti.so.12 or .13 that suits the driver was found; name one in " PATH_VARIABLE;
    bool is_whole = true;
#define LOAD(name) is_whole &= (cupti->name = dlsym(library, #name)) != NULL;
    CUPTI_FUNCTIONS(LOAD)
    cupti->enable_all_sync_records = dlsym(library, "cuptiActivityEnableAllSyncRecords");
    uint32_t version = 0;
    if (is_whole) cupti->cuptiGetVersion(&version);
    return version >= OLDEST_VERSION && version < FIRST_UNKNOWN_VERSION ? NULL
                                                                        : "this libcupti is not of CUDA 12 or 13";
}
