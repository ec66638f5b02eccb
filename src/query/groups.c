// The layouts of grouped and counted results.
#include <inttypes.h>

#include "base/utf8.h"
#include "query/query.h"
#include "result/render.h"
#include "json/emit.h"
#include "json/python.h"

typedef struct Named {
    const Group *group;
    Value key;
    Text name; // the key as text
} Named;

typedef struct Listing {
    Query *query;
    ARRAY(Named) groups;
    Arena names;
    Buffer out, cell;
} Listing;

static int by_name(const void *left, const void *right) {
    const Named *a = left, *b = right;
    int order = text_compare(a->name, b->name);
    return order ? order : COMPARE(a->group, b->group);
}

static int by_count(const void *left, const void *right) {
    const Named *a = left, *b = right;
    return a->group->count != b->group->count ? COMPARE(b->group->count, a->group->count) : by_name(a, b);
}

static Listing list_groups(Query *query, int (*order)(const void *, const void *)) {
    Listing listing = {.query = query};
    for (uint32_t id = 0; id < MIN(query->sieve.groups.by_id.count, query->groups.count); id++) {
        Named named = {&query->groups.items[id], value_parse(symbols_text(&query->sieve.groups, id))};
        listing.cell.length = 0;
        (named.key.kind >= VALUE_LIST ? python_cell : python_str)(&listing.cell, named.key);
        named.name = arena_copy(&listing.names, buffer_view(&listing.cell));
        listing.out.failed |= !named.name.data || !ARRAY_ADD(listing.groups, named);
    }
    ARRAY_SORT(listing.groups, order);
    return listing;
}

static bool flush(Listing *listing, ws_error *error) {
    Text text = buffer_view(&listing->out);
    listing->out.length = 0;
    return listing->out.failed || listing->cell.failed ? fail_memory(error)
                                                       : output_write(listing->query->output, text);
}

static void finish(Listing *listing, ws_error *error) {
    static const char *const WHEN_EMPTY[] = {"No records found.\n", "{}\n", "\n", "\n"};
    if (!listing->groups.count) buffer_string(&listing->out, WHEN_EMPTY[listing->query->options.layout.format]);
    flush(listing, error);
    ARRAY_FREE(listing->groups);
    arena_free(&listing->names);
    buffer_free(&listing->out);
    buffer_free(&listing->cell);
}

// In a table or CSV of counts, the missing key is blank.
static Text count_key(const Named *named) {
    return named->key.kind == VALUE_NULL ? TEXT("") : named->name;
}

static Text visible(Listing *listing, Text text) {
    listing->cell.length = 0;
    utf8_append_visible(&listing->cell, text);
    return buffer_view(&listing->cell);
}

static void add_padded(Buffer *out, Text text, size_t width, bool is_right_aligned) {
    if (is_right_aligned) buffer_repeat(out, " ", width - MIN(utf8_length(text), width));
    size_t length = add_shortened(out, text, width);
    if (!is_right_aligned) buffer_repeat(out, " ", width - length);
}

static void add_count_table(Listing *listing) {
    const QueryOptions *options = &listing->query->options;
    Buffer *out = &listing->out;
    size_t key_width = options->layout.has_header ? utf8_length(visible(listing, text_of(options->group_by))) + 2 : 0;
    int count_width = snprintf(NULL, 0, "%" PRIu64, listing->groups.items[0].group->count);
    if (options->layout.has_header) count_width = MAX(count_width, (int)strlen("COUNT") + 2);
    bool has_number = false, has_text = false;
    for (size_t i = 0; i < listing->groups.count; i++) {
        const Named *named = &listing->groups.items[i];
        int64_t integer;
        size_t width = utf8_length(visible(listing, count_key(named)));
        bool is_number = value_is_number(named->key) || value_to_int(named->key, &integer);
        key_width = MAX(key_width, width);
        has_number |= is_number;
        has_text |= !is_number && named->key.kind != VALUE_NULL;
    }
    size_t room = options->layout.width - MIN(options->layout.width, (size_t)count_width + 2);
    if (options->layout.width) key_width = MIN(key_width, MAX(room, (size_t)NARROWEST_QUERY_COLUMN));
    if (options->layout.has_header) {
        Text title = visible(listing, text_of(options->group_by));
        for (size_t i = 0; i < title.length; i++)
            if (is_letter(title.data[i])) listing->cell.data[i] &= 0x5f;
        add_padded(out, title, key_width, has_number && !has_text);
        buffer_format(out, "  %*s\n", count_width, "COUNT");
    }
    for (size_t i = 0; i < listing->groups.count; i++) {
        add_padded(out, visible(listing, count_key(&listing->groups.items[i])), key_width, has_number && !has_text);
        buffer_format(out, "  %*" PRIu64 "\n", count_width, listing->groups.items[i].group->count);
    }
}

static void add_count(Listing *listing, size_t index) {
    const QueryOptions *options = &listing->query->options;
    const Named *named = &listing->groups.items[index];
    Buffer *out = &listing->out;
    if (options->layout.format == QUERY_JSON) {
        buffer_string(out, index ? ",\n  " : "{\n  ");
        emit_string(out, named->name);
        buffer_format(out, ": %" PRIu64 "%s", named->group->count, index + 1 == listing->groups.count ? "\n}\n" : "");
    } else if (options->layout.format == QUERY_NDJSON) {
        buffer_char(out, '{');
        emit_string(out, text_of(options->group_by));
        buffer_format(out, ":%.*s,\"count\":%" PRIu64 "}\n", TEXT_ARGS(value_source(named->key)), named->group->count);
    } else {
        if (!index && options->layout.has_header) {
            csv_field(out, text_of(options->group_by));
            buffer_string(out, ",count\n");
        }
        csv_field(out, count_key(named));
        buffer_format(out, ",%" PRIu64 "\n", named->group->count);
    }
}

void query_write_counts(Query *query, ws_error *error) {
    Listing listing = list_groups(query, by_count);
    if (query->options.top) listing.groups.count = MIN(listing.groups.count, query->options.top);
    if (query->options.layout.format == QUERY_TABLE && listing.groups.count) add_count_table(&listing);
    for (size_t i = 0; query->options.layout.format != QUERY_TABLE && i < listing.groups.count; i++)
        add_count(&listing, i);
    finish(&listing, error);
}

static bool write_group(Listing *listing, size_t index, size_t level, ws_error *error) {
    const QueryOptions *options = &listing->query->options;
    const Named *named = &listing->groups.items[index];
    QueryFormat format = options->layout.format;
    if (format == QUERY_JSON) {
        buffer_char(&listing->out, index ? ',' : '{');
        emit_line_break(&listing->out, level);
        emit_string(&listing->out, named->name);
        buffer_string(&listing->out, ": ");
    } else if (format != QUERY_NDJSON) {
        Text name = visible(listing, named->name);
        buffer_format(&listing->out, "\n=== Group: %.*s (%" PRIu64 " records) ===\n", TEXT_ARGS(name),
                      MIN(named->group->count, options->limit));
    }
    RecordWriter writer;
    bool ok = record_writer_begin(&writer, options->layout, listing->query->output, level,
                                  format == QUERY_NDJSON ? named->key : (Value){0}, error) &&
              flush(listing, error) && group_write_records(named->group, &writer, error);
    record_writer_free(&writer);
    return ok;
}

void query_write_groups(Query *query, ws_error *error) {
    const Sieve *sieve = &query->sieve;
    Listing listing = list_groups(query, by_name);
    Buffer *out = &listing.out;
    WarpSummary summary;
    out->failed |= !warp_summary_make(&summary, &sieve->trace, &sieve->warps, &sieve->chosen_warps);
    bool is_json = query->options.layout.format == QUERY_JSON && listing.groups.count;
    size_t level = summary.observed ? 2 : 1;
    if (is_json && summary.observed) buffer_string(out, "{\n  \"groups\": ");
    for (size_t i = 0; i < listing.groups.count && write_group(&listing, i, level, error);)
        i++;
    if (is_json) {
        emit_line_break(out, level - 1);
        buffer_string(out, summary.observed ? "},\n  \"warp_summary\": " : "");
        if (summary.observed) warp_summary_as_json(&summary, 1, out);
        buffer_string(out, summary.observed ? "\n}\n" : "}\n");
    } else if (summary.observed) {
        warp_summary_as_text(&summary, out);
        buffer_char(out, '\n');
    }
    warp_summary_free(&summary);
    finish(&listing, error);
}
