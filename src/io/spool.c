#include "io/spool.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_IN_MEMORY = 8 << 20 };

static bool fail_file(ws_error *error) {
    return fail_system(error, errno, "cannot use a temporary file (TMPDIR chooses the folder)");
}

static FILE *open_temporary(void) {
    const char *folder = getenv("TMPDIR");
    Buffer path = {0};
    buffer_format(&path, "%s/warpsight-XXXXXX", folder && *folder ? folder : "/tmp");
    int descriptor = buffer_seal(&path) ? mkstemp(path.data) : -1;
    if (descriptor >= 0) unlink(path.data);
    buffer_free(&path);
    FILE *file = descriptor >= 0 ? fdopen(descriptor, "w+") : NULL;
    if (descriptor >= 0 && !file) close(descriptor);
    return file;
}

bool spool_add(Spool *spool, Text text, ws_error *error) {
    if (spool->memory.length < MOST_IN_MEMORY) {
        buffer_add(&spool->memory, &text.length, sizeof text.length);
        buffer_text(&spool->memory, text);
        return !spool->memory.failed || fail_memory(error);
    }
    if (!spool->file) spool->file = open_temporary();
    bool ok = spool->file && fwrite(&text.length, sizeof text.length, 1, spool->file) == 1 &&
              fwrite(text.data, 1, text.length, spool->file) == text.length;
    return ok || fail_file(error);
}

bool spool_next(Spool *spool, Text *text, ws_error *error) {
    size_t length;
    if (!spool->is_rewound && !buffer_seal(&spool->memory)) return fail_memory(error);
    if (!spool->is_rewound && spool->file && fseek(spool->file, 0, SEEK_SET)) return fail_file(error);
    spool->is_rewound = true;
    if (spool->taken < spool->memory.length) {
        memcpy(&length, spool->memory.data + spool->taken, sizeof length);
        *text = (Text){spool->memory.data + spool->taken + sizeof length, length};
        spool->taken += sizeof length + length;
        return true;
    }
    if (!spool->file) return false;
    if (fread(&length, sizeof length, 1, spool->file) != 1) return ferror(spool->file) && fail_file(error);
    spool->item.length = 0;
    if (!buffer_reserve(&spool->item, length)) return fail_memory(error);
    spool->item.length = fread(spool->item.data, 1, length, spool->file);
    buffer_seal(&spool->item);
    *text = buffer_view(&spool->item);
    return text->length == length || fail_file(error);
}

void spool_free(Spool *spool) {
    if (spool->file) fclose(spool->file);
    buffer_free(&spool->memory);
    buffer_free(&spool->item);
    *spool = (Spool){0};
}
