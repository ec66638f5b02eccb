#include "io/csv.h"

#include <csv.h>

static void take_field(void *bytes, size_t length, void *context) {
    CsvRow *row = context;
    if (row->parsed == MOST_CSV_FIELDS) return;
    Text field = text_trim((Text){length ? bytes : "", length});
    row->fields[row->parsed++] = (Text){row->text.data + row->text.length, field.length};
    buffer_text(&row->text, field);
    if (field.length) row->count = row->parsed;
}

bool csv_split(Text line, CsvRow *row) {
    for (size_t i = 0; !row->separator && i < line.length; i++)
        if (line.data[i] && strchr(",;\t", line.data[i])) row->separator = line.data[i];
    struct csv_parser parser;
    row->text.length = 0;
    row->count = row->parsed = 0;
    if (!buffer_reserve(&row->text, line.length) || csv_init(&parser, 0)) return false;
    csv_set_delim(&parser, (unsigned char)(row->separator ? row->separator : ','));
    csv_set_blk_size(&parser, line.length + 2);
    row->text.failed |= csv_parse(&parser, line.data, line.length, take_field, NULL, row) != line.length ||
                        csv_fini(&parser, take_field, NULL, row);
    csv_free(&parser);
    return !row->text.failed && row->count && !text_is(row->fields[0], "sep=");
}

void csv_row_free(CsvRow *row) {
    buffer_free(&row->text);
}

int csv_find(const CsvRow *row, const char *name, bool is_whole_name) {
    for (int column = 0; column < row->count; column++) {
        Text field = row->fields[column];
        size_t at = 0;
        for (; name[at] && at < field.length; at++) {
            char c = field.data[at];
            if ((is_letter(c) ? c | 0x20 : c == ' ' ? '_' : c) != name[at]) break;
        }
        if (!name[at] && (!is_whole_name || at == field.length)) return column;
    }
    return -1;
}

int64_t csv_count(const CsvRow *row, int column, const char *unit) {
    if (column < 0 || column >= row->count) return -1;
    Text rest = row->fields[column];
    int64_t count;
    if (!text_to_int(text_take_digits(&rest, 10), &count)) return -1;
    // Three zeros could as well be thousands.
    if (!text_starts(rest, ".000") && text_skip(&rest, ".0")) text_skip(&rest, "0");
    return !rest.length || text_is_any_case(text_trim(rest), unit) ? count : -1;
}
