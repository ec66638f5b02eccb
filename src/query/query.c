#include "query/query.h"

bool query_begin(Query *query, QueryOptions options, Output *output, ws_error *error) {
    QueryFormat format = options.layout.format;
    bool shows_warp_summary = options.group_by && !strcmp(options.group_by, "warp") && !options.counts &&
                              (format == QUERY_TABLE || format == QUERY_JSON);
    *query = (Query){
        .options = options,
        .output = output,
        .sieve = {.filters = options.filters,
                  .group_by = options.group_by,
                  .wants_records = !options.counts,
                  .follows_warps = shows_warp_summary},
        .has_enough = !options.counts && !options.limit,
    };
    return sieve_prepare(&query->sieve, error) &&
           record_writer_begin(&query->writer, options.layout, output, 0, (Value){0}, error);
}

static size_t length_at(const Group *group, size_t at) {
    size_t length;
    memcpy(&length, group->records.data + at, sizeof length);
    return length;
}

static bool keep(Group *group, const Selected *selected, bool drops_oldest) {
    Buffer *records = &group->records;
    if (drops_oldest) group->first += sizeof(size_t) + length_at(group, group->first);
    if (group->first > records->length / 2) {
        buffer_drop_front(records, group->first);
        group->first = 0;
    }
    size_t start = records->length, length = 0;
    buffer_add(records, &length, sizeof length);
    selected_append(selected, records);
    if (records->failed) return false;
    length = records->length - start - sizeof length;
    memcpy(records->data + start, &length, sizeof length);
    return true;
}

bool group_write_records(const Group *group, RecordWriter *writer, ws_error *error) {
    for (size_t at = group->first; at < group->records.length; at += sizeof(size_t) + length_at(group, at))
        if (!record_writer_add(writer, (Text){group->records.data + at + sizeof(size_t), length_at(group, at)}, error))
            return false;
    return record_writer_end(writer, error);
}

static void write_at_once(Query *query, const Selected *selected, ws_error *error) {
    query->record.length = 0;
    selected_append(selected, &query->record);
    bool ok = buffer_seal(&query->record) ? record_writer_add(&query->writer, buffer_view(&query->record), error)
                                          : fail_memory(error);
    query->has_enough = !ok || query->writer.count == query->options.limit;
}

static void take_batch(Query *query, SelectedBatch batch, ws_error *error) {
    const QueryOptions *options = &query->options;
    if (!ARRAY_EXTEND(query->groups, query->sieve.groups.by_id.count + 1)) query->has_enough = !fail_memory(error);
    // Without groups, a tail needs only the end of each batch.
    size_t first = options->from_end && !options->group_by ? batch.count - MIN(batch.count, options->limit) : 0;
    for (size_t i = first; i < batch.count && !query->has_enough; i++) {
        Group *group = &query->groups.items[batch.items[i].group];
        bool is_full = group->count++ >= options->limit;
        if (options->counts || (is_full && !options->from_end)) continue;
        query->last_line = batch.first_line + batch.items[i].line;
        if (!options->group_by && !options->from_end)
            write_at_once(query, &batch.items[i], error);
        else if (!keep(group, &batch.items[i], is_full))
            query->has_enough = !fail_memory(error);
    }
}

// How far the reader has looked past the last row depends on the size of its chunks, and is no concern of the user's.
static void forget_damage_after(Damage *damage, uint64_t line) {
    damage->kinds &= ~BIT(DAMAGE_COMPRESSION_CUT);
    for (DamageKind kind = 0; kind < DAMAGE_KINDS; kind++)
        if (damage->of[kind].first.unit == AT_LINE && damage->of[kind].first.value > line) damage->kinds &= ~BIT(kind);
}

bool query_read(Query *query, Source *source, const EntrySyntax *syntax, const ReadOptions *options, Damage *damage,
                ws_error *error) {
    if (sieve_open(&query->sieve, source, syntax, options, damage, error))
        for (SelectedBatch batch; !query->has_enough && sieve_next(&query->sieve, &batch, error);)
            take_batch(query, batch, error);
    sieve_close(&query->sieve);
    if (query->has_enough) forget_damage_after(damage, query->last_line);
    return error->status == WS_OK;
}

bool query_end(Query *query, ws_error *error) {
    if (!ARRAY_EXTEND(query->groups, 1)) return fail_memory(error);
    for (size_t i = 0; i < query->groups.count; i++)
        if (query->groups.items[i].records.length) buffer_seal(&query->groups.items[i].records);
    if (query->options.counts)
        query_write_counts(query, error);
    else if (query->options.group_by)
        query_write_groups(query, error);
    else if (group_write_records(query->groups.items, &query->writer, error) &&
             query->options.layout.format == QUERY_JSON)
        output_write(query->output, TEXT("\n"));
    return error->status == WS_OK;
}

void query_free(Query *query) {
    for (size_t i = 0; i < query->groups.count; i++)
        buffer_free(&query->groups.items[i].records);
    ARRAY_FREE(query->groups);
    sieve_free(&query->sieve);
    record_writer_free(&query->writer);
    buffer_free(&query->record);
}
