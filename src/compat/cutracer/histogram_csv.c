#include "compat/cutracer/histogram_csv.h"

#include <inttypes.h>

#include "io/lines.h"

void histogram_csv_write(const ws_table *regions, Buffer *out) {
    size_t warp = ws_table_find_column(regions, "warp"), region = ws_table_find_column(regions, "region");
    size_t instruction = ws_table_find_column(regions, "instruction"), count = ws_table_find_column(regions, "count");
    buffer_string(out, "warp_id,region_id,instruction,count\n");
    for (size_t i = 0; i < ws_table_row_count(regions); i++) {
        const Cell *row = table_row(regions, i);
        buffer_format(out, "%" PRId64 ",%" PRId64 ",\"", row[warp].integer, row[region].integer);
        for (Text rest = text_of_cell(&row[instruction]), piece; text_split(&rest, '"', &piece);) {
            buffer_text(out, piece);
            if (rest.data) buffer_string(out, "\"\"");
        }
        buffer_format(out, "\",%" PRId64 "\n", row[count].integer);
    }
}

enum { WARP, REGION, COUNT, NEEDED };
static const char *const NAMES[NEEDED] = {"warp_id", "region_id", "count"};

// Gives the field without the quotes around it.
static bool next_field(Text *rest, Text *field) {
    if (!rest->data) return false;
    size_t length = 0;
    for (bool is_quoted = false; length < rest->length && (is_quoted || rest->data[length] != ','); length++)
        is_quoted ^= rest->data[length] == '"';
    *field = text_trim((Text){rest->data, length});
    if (field->length >= 2 && field->data[0] == '"') *field = (Text){field->data + 1, field->length - 2};
    *rest = length < rest->length ? text_from(*rest, length + 1) : (Text){0};
    return true;
}

static bool find_columns(Text header, size_t columns[NEEDED]) {
    unsigned found = 0;
    Text field;
    for (size_t column = 0; next_field(&header, &field); column++) {
        for (unsigned i = 0; i < NEEDED; i++) {
            if (!text_is(field, NAMES[i])) continue;
            columns[i] = column;
            found |= 1U << i;
        }
    }
    return found == (1U << NEEDED) - 1;
}

static bool parse_row(Text line, const size_t columns[NEEDED], RegionTotal *row) {
    int64_t numbers[NEEDED] = {-1, -1, -1};
    Text field;
    for (size_t column = 0; next_field(&line, &field); column++)
        for (int i = 0; i < NEEDED; i++)
            if (column == columns[i]) text_to_int(field, &numbers[i]);
    *row = (RegionTotal){numbers[WARP], numbers[REGION], numbers[COUNT]};
    return row->warp >= 0 && row->region >= 0 && row->instructions >= 0;
}

int region_totals_order(const void *left, const void *right) {
    const RegionTotal *a = left, *b = right;
    return a->warp != b->warp ? COMPARE(a->warp, b->warp) : COMPARE(a->region, b->region);
}

// Adds `row` to the last total if that is of the same region.
static bool absorb(RegionTotals *totals, RegionTotal row) {
    RegionTotal *last = totals->count ? &totals->items[totals->count - 1] : NULL;
    if (!last || region_totals_order(last, &row)) return false;
    last->instructions = add_saturating(last->instructions, row.instructions);
    return true;
}

static void read_rows(Lines *lines, RegionTotals *totals, ws_error *error) {
    size_t columns[NEEDED] = {0};
    Text line;
    if (!lines_next(lines, &line, error) || !find_columns(line, columns))
        error_set(error, WS_ERROR_FORMAT,
                  "not a histogram: its first line must name the columns warp_id, region_id and count");
    for (RegionTotal row; error->status == WS_OK && lines_next(lines, &line, error);) {
        if (!text_trim(line).length) continue;
        if (!parse_row(line, columns, &row))
            damage_note(&lines->damage, DAMAGE_JUNK, AT_LINE, lines->number);
        else if (!absorb(totals, row) && !ARRAY_ADD(*totals, row))
            fail_memory(error);
    }
}

bool histogram_csv_read(const char *path, RegionTotals *totals, Damage *damage, ws_error *error) {
    Lines lines;
    if (lines_open(&lines, path, error)) read_rows(&lines, totals, error);
    *damage = lines.damage;
    lines_close(&lines);
    ARRAY_SORT(*totals, region_totals_order);
    size_t count = totals->count;
    totals->count = 0;
    for (size_t i = 0; i < count; i++)
        if (!absorb(totals, totals->items[i])) totals->items[totals->count++] = totals->items[i];
    error_name_file(error, path);
    return error->status == WS_OK;
}
