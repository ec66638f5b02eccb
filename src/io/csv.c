#include "io/csv.h"

// The most frequent outside quotes.
static char separator_of(Text line) {
    static const char CANDIDATES[] = ",;\t";
    size_t counts[sizeof CANDIDATES] = {0}, best = 0;
    bool is_quoted = false;
    for (size_t i = 0; i < line.length; i++) {
        const char *candidate = memchr(CANDIDATES, line.data[i], sizeof CANDIDATES - 1);
        is_quoted ^= line.data[i] == '"';
        if (candidate && !is_quoted && ++counts[candidate - CANDIDATES] > counts[best])
            best = (size_t)(candidate - CANDIDATES);
    }
    return CANDIDATES[best];
}

bool csv_split(Text line, CsvRow *row) {
    char separator = separator_of(line);
    bool is_quoted = false;
    row->count = 0;
    for (size_t at = 0, start = 0, field = 0; at <= line.length && field < MOST_CSV_FIELDS; at++) {
        if (at < line.length) is_quoted ^= line.data[at] == '"';
        if (at < line.length && (is_quoted || line.data[at] != separator)) continue;
        Text text = text_trim(text_between(line.data + start, line.data + at));
        if (text.length >= 2 && text.data[0] == '"' && text_ends(text, "\""))
            text = text_trim((Text){text.data + 1, text.length - 2});
        row->fields[field++] = text;
        if (text.length) row->count = (int)field;
        start = at + 1;
    }
    return row->count && !text_is(row->fields[0], "sep=");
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
