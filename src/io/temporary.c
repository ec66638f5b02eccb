#include "io/temporary.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

bool fail_temporary(ws_error *error) {
    return fail_system(error, errno, "cannot use a temporary file (TMPDIR chooses the folder)");
}

bool temporary_create(Buffer *path, ws_error *error) {
    const char *folder = getenv("TMPDIR");
    buffer_format(path, "%s/warpsight-XXXXXX", folder && *folder ? folder : "/tmp");
    int descriptor = buffer_seal(path) ? mkstemp(path->data) : -1;
    if (descriptor >= 0) return !close(descriptor);
    path->length = 0;
    return fail_temporary(error);
}

void temporary_remove(Buffer *path) {
    int cause = errno;
    if (path->length) unlink(path->data);
    buffer_free(path);
    errno = cause;
}
