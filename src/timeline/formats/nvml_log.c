#include "timeline/formats/nvml_log.h"

#include "io/lines.h"

enum { MOST_FIELDS = 64, MOST_GPUS = 4096, ABSENT = -1 };

typedef struct Columns {
    int index, used;
} Columns;

static int split_fields(Text line, Text fields[MOST_FIELDS]) {
    int count = 0;
    for (Text field; count < MOST_FIELDS && text_split(&line, ',', &field);)
        fields[count++] = text_trim(field);
    return count;
}

// Without a header, the columns are taken to end with the index and the memory in use.
static bool read_header(const Text *fields, int count, Columns *columns) {
    Columns found = {ABSENT, ABSENT};
    for (int i = 0; i < count; i++) {
        if (text_is(fields[i], "index")) found.index = i;
        if (text_starts(fields[i], "memory.used")) found.used = i;
    }
    if (found.used != ABSENT) *columns = found;
    return found.used != ABSENT;
}

static bool add_sample(GpuUses *gpus, int64_t index, int64_t bytes) {
    for (size_t i = 0; i < gpus->count; i++) {
        GpuUse *gpu = &gpus->items[i];
        if (gpu->index != index) continue;
        *gpu = (GpuUse){index, MIN(gpu->lowest, bytes), MAX(gpu->highest, bytes)};
        return true;
    }
    return ARRAY_ADD(*gpus, (GpuUse){index, bytes, bytes});
}

static void read_line(Lines *lines, Text line, Columns *known, GpuUses *gpus, ws_error *error) {
    Text fields[MOST_FIELDS];
    int count = split_fields(line, fields);
    if (!text_trim(line).length || read_header(fields, count, known)) return;
    int64_t index = 0;
    Columns columns =
        known->used != ABSENT
            ? *known
            : (Columns){count > 1 && text_to_int(fields[count - 2], &index) ? count - 2 : ABSENT, count - 1};
    Text used = columns.used < count ? fields[columns.used] : TEXT("");
    if (text_starts(used, "[")) return; // "[N/A]" and "[Not Supported]"
    uint64_t mebibytes;
    bool is_good = text_to_uint(text_take_digits(&used, 10), 10, &mebibytes) && mebibytes < BIT(32) &&
                   (!used.length || text_is(used, " MiB")) &&
                   (columns.index == ABSENT || (columns.index < count && text_to_int(fields[columns.index], &index) &&
                                                index >= 0 && index < MOST_GPUS));
    if (!is_good)
        damage_note(&lines->damage, DAMAGE_BAD_LINE, AT_LINE, lines->number);
    else if (!add_sample(gpus, index, (int64_t)(mebibytes << 20)))
        fail_memory(error);
}

bool nvml_log_read(const char *path, GpuUses *gpus, Damage *damage, ws_error *error) {
    Lines lines;
    Columns columns = {ABSENT, ABSENT};
    Text line;
    for (bool is_open = lines_open(&lines, path, error); is_open && lines_next(&lines, &line, error);)
        read_line(&lines, line, &columns, gpus, error);
    *damage = lines.damage;
    lines_close(&lines);
    if (!gpus->count)
        error_set(error, WS_ERROR_FORMAT,
                  "no sample of memory in use; record it with `nvidia-smi --query-gpu=timestamp,index,memory.used "
                  "--format=csv -lms 100`");
    error_name_file(error, path);
    return error->status == WS_OK;
}
