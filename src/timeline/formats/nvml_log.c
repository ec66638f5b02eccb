#include "timeline/formats/nvml_log.h"

#include "io/csv.h"
#include "io/lines.h"

enum { MOST_GPUS = 4096, ABSENT = -1 };

typedef struct Columns {
    int index, used;
} Columns;

// Without a header, the columns are taken to end with the index and the memory in use.
static bool read_header(const CsvRow *row, Columns *columns) {
    Columns found = {csv_find(row, "index", true), csv_find(row, "memory.used", false)};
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

static void read_line(Lines *lines, const CsvRow *row, Columns *known, GpuUses *gpus, ws_error *error) {
    if (read_header(row, known)) return;
    Columns columns = known->used != ABSENT
                          ? *known
                          : (Columns){csv_count(row, row->count - 2, "") < 0 ? ABSENT : row->count - 2, row->count - 1};
    if (columns.used < row->count && text_starts(row->fields[columns.used], "["))
        return; // "[N/A]" and "[Not Supported]"
    int64_t mebibytes = csv_count(row, columns.used, "MiB"),
            index = columns.index == ABSENT ? 0 : csv_count(row, columns.index, "");
    if (mebibytes < 0 || mebibytes > UINT32_MAX || index < 0 || index >= MOST_GPUS)
        damage_note(&lines->damage, DAMAGE_BAD_LINE, AT_LINE, lines->number);
    else if (!add_sample(gpus, index, mebibytes << 20))
        fail_memory(error);
}

bool nvml_log_read(const char *path, GpuUses *gpus, Damage *damage, ws_error *error) {
    Lines lines;
    Columns columns = {ABSENT, ABSENT};
    CsvRow row = {0};
    Text line;
    for (bool is_open = lines_open(&lines, path, error); is_open && lines_next(&lines, &line, error);)
        if (csv_split(line, &row)) read_line(&lines, &row, &columns, gpus, error);
    if (row.text.failed) fail_memory(error);
    csv_row_free(&row);
    *damage = lines.damage;
    lines_close(&lines);
    if (!gpus->count)
        error_set(error, WS_ERROR_FORMAT,
                  "no sample of memory in use; record it with `nvidia-smi --query-gpu=timestamp,index,memory.used "
                  "--format=csv -lms 100`");
    error_name_file(error, path);
    return error->status == WS_OK;
}
