#include "io/spool.h"

#include <errno.h>

#include "io/temporary.h"

enum { MOST_IN_MEMORY = 8 << 20 };

static FILE *open_temporary(void) {
    Buffer path = {0};
    FILE *file = temporary_create(&path, NULL) ? fopen(path.data, "w+e") : NULL;
    temporary_remove(&path);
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
    return ok || fail_temporary(error);
}

bool spool_next(Spool *spool, Text *text, ws_error *error) {
    size_t length;
    if (!spool->is_rewound && !buffer_seal(&spool->memory)) return fail_memory(error);
    if (!spool->is_rewound && spool->file && fseek(spool->file, 0, SEEK_SET)) return fail_temporary(error);
    spool->is_rewound = true;
    if (spool->taken < spool->memory.length) {
        memcpy(&length, spool->memory.data + spool->taken, sizeof length);
        *text = (Text){spool->memory.data + spool->taken + sizeof length, length};
        spool->taken += sizeof length + length;
        return true;
    }
    if (!spool->file) return false;
    if (fread(&length, sizeof length, 1, spool->file) != 1) return ferror(spool->file) && fail_temporary(error);
    spool->item.length = 0;
    if (!buffer_reserve(&spool->item, length)) return fail_memory(error);
    spool->item.length = fread(spool->item.data, 1, length, spool->file);
    buffer_seal(&spool->item);
    *text = buffer_view(&spool->item);
    return text->length == length || fail_temporary(error);
}

void spool_free(Spool *spool) {
    if (spool->file) fclose(spool->file);
    buffer_free(&spool->memory);
    buffer_free(&spool->item);
    *spool = (Spool){0};
}
