#include "cli/scratch_folder.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/pages.h"
#include "io/temporary.h"

enum { MOST_OPEN_FOLDERS = 8 };

bool scratch_folder_make(Buffer *path, ws_error *error) {
    buffer_format(path, "%s/warpsight-XXXXXX", temporary_folder());
    bool ok = buffer_seal(path) ? mkdtemp(path->data) || fail_temporary(error) : fail_memory(error);
    if (!ok) buffer_free(path);
    return ok;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place) {
    (void)about, (void)kind, (void)place;
    remove(path);
    return 0;
}

void scratch_folder_remove(Buffer *path) {
    if (path->length) nftw(path->data, remove_entry, MOST_OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    buffer_free(path);
}
