#include "cli/unpack.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/child.h"
#include "cli/launch.h"
#include "cli/scratch_folder.h"
#include "cli/timed_run.h"

enum { MOST_SECONDS = 24 * 60 * 60 };

// Without --ordered, records would come grouped by their keys.
static bool extract(const char *archive, const char *folder, ws_error *error) {
    TimedRun run;
    const char *words[] = {"clp-s", "x", "--ordered", archive, folder, NULL};
    bool ok = timed_run(words, MOST_SECONDS, RUN_COLLECTS_OUTPUT, &run, error);
    Text complaint = timed_run_last_complaint(&run);
    if (ok && (run.has_timed_out || run.was_interrupted))
        ok = FAIL(error, WS_ERROR_IO, "clp-s was stopped");
    else if (ok && run.status)
        ok = FAIL(error, WS_ERROR_IO, "clp-s failed with exit status %d: %.*s", run.status, TEXT_ARGS(complaint));
    timed_run_free(&run);
    return ok;
}

// Each archive gives one file, unless it is empty. Their names are random, and tell no order.
static int open_only_file(const char *folder, ws_error *error) {
    DIR *listing = opendir(folder);
    int file = -1;
    size_t count = 0;
    for (struct dirent *entry; listing && (entry = readdir(listing));)
        if (*entry->d_name != '.' && !count++) file = openat(dirfd(listing), entry->d_name, O_RDONLY | O_CLOEXEC);
    if (count > 1)
        error_set(error, WS_ERROR_IO, "it holds %zu archives, whose order is not known; name one of them", count);
    else if (listing && !count)
        error_set(error, WS_ERROR_FORMAT, "clp-s found no records in it");
    else if (file < 0)
        fail_system(error, errno, "cannot open what clp-s wrote");
    if (listing) closedir(listing);
    if (count > 1 && file >= 0) close(file);
    return count == 1 ? file : -1;
}

int unpack_archive(void *context, const char *archive, ws_error *error) {
    (void)context;
    if (!child_exists("clp-s")) {
        error_set(error, WS_ERROR_IO, "reading a CLP archive needs clp-s on the PATH; " CLP_SOURCE);
        return -1;
    }
    char path[PATH_MAX]; // absolute, or clp-s could take it for a flag or a URL
    Buffer folder = {0};
    interruptions_hold();
    bool ok = (realpath(archive, path) || fail_system(error, errno, "cannot open")) &&
              scratch_folder_make(&folder, error) && extract(path, folder.data, error);
    int file = ok ? open_only_file(folder.data, error) : -1;
    scratch_folder_remove(&folder);
    interruptions_release();
    return file;
}
