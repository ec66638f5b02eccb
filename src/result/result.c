// Building results.
#include "result/result.h"

#include <assert.h>
#include <stdlib.h>

#include "base/units.h"

const char *severity_name(ws_severity severity) {
    static const char *const NAMES[] = {"info", "warning", "error"};
    return NAMES[severity];
}

ws_result *result_new(const char *command, ws_error *error) {
    ws_result *result = calloc(1, sizeof *result);
    if (result)
        result->command = command;
    else
        fail_memory(error);
    return result;
}

ws_result *result_check(ws_result *result, ws_error *error) {
    if (result && result->failed) fail_memory(error);
    if (error->status == WS_OK) return result;
    ws_result_free(result);
    return NULL;
}

void ws_result_free(ws_result *result) {
    if (!result) return;
    for (size_t i = 0; i < result->tables.count; i++) {
        ARRAY_FREE(result->tables.items[i]->cells);
        ARRAY_FREE(result->tables.items[i]->notes);
    }
    ARRAY_FREE(result->inputs);
    ARRAY_FREE(result->tables);
    ARRAY_FREE(result->findings);
    ARRAY_FREE(result->warnings);
    arena_free(&result->arena);
    free(result);
}

static Text keep(ws_result *result, Text text) {
    Text copy = arena_copy(&result->arena, text);
    result->failed |= !copy.data;
    return copy.data ? copy : TEXT("");
}

static const char *keep_and_free(ws_result *result, Buffer *words) {
    const char *kept = keep(result, buffer_view(words)).data;
    result->failed |= words->failed;
    buffer_free(words);
    return kept;
}

void result_add_warning(ws_result *result, Text code, Text message, uint64_t count) {
    Warning warning = {keep(result, code).data, keep(result, message).data, count, result->inputs.count};
    result->failed |= !ARRAY_ADD(result->warnings, warning);
}

void result_add_input(ws_result *result, Input input, const Damage *damage) {
    for (DamageWarning warning = {0}; damage && damage_next(damage, &warning);)
        result_add_warning(result, text_of(warning.code), text_of(warning.words), warning.count);
    input.path = keep(result, input.path);
    input.format = keep(result, text_of(input.format)).data;
    input.title = keep(result, text_of(input.title)).data;
    input.compression = keep(result, text_of(input.compression)).data;
    result->failed |= !ARRAY_ADD(result->inputs, input);
}

static size_t current_input(const ws_result *result) {
    return result->is_about_all ? ALL_INPUTS : result->inputs.count;
}

ws_table *result_add_table(ws_result *result, const TableKind *kind) {
    ws_table *table = arena_alloc(&result->arena, sizeof *table);
    if (!table || !ARRAY_ADD(result->tables, table)) {
        result->failed = true;
        return NULL;
    }
    *table = (ws_table){.kind = kind, .result = result, .input = current_input(result)};
    return table;
}

void result_add_finding(ws_result *result, Finding finding, const char *format, ...) {
    Buffer words = {0};
    va_list args;
    va_start(args, format);
    buffer_vformat(&words, format, args);
    va_end(args);
    finding.message = keep_and_free(result, &words);
    finding.input = current_input(result);
    if (finding.advice) finding.advice = keep(result, text_of(finding.advice)).data;
    result->failed |= !ARRAY_ADD(result->findings, finding);
}

static void merge_into(ws_result *result, Finding *kept, const Finding *end) {
    size_t others = 0;
    Finding lightest = *kept;
    for (Finding *other = kept + 1; other < end; other++) {
        if (other->weight == 0 || !other->code || strcmp(other->code, kept->code) != 0) continue;
        if (other->weight < lightest.weight) lightest = *other;
        if (other->severity != kept->severity ? other->severity > kept->severity : other->weight > kept->weight)
            *kept = *other;
        other->code = NULL;
        others++;
    }
    if (!others) return;
    Buffer words = {0};
    buffer_format(&words, "%s The same goes for %zu more of the %zu traces", kept->message, others,
                  result->inputs.count);
    if (is_much_lighter(lightest.weight, kept->weight) && lightest.input < result->inputs.count)
        buffer_format(&words, ", but %s has only %s as much at stake", result->inputs.items[lightest.input].path.data,
                      figure_share(lightest.weight / kept->weight).text);
    buffer_string(&words, ".");
    kept->message = keep_and_free(result, &words);
}

void result_merge_findings(ws_result *result) {
    Finding *findings = result->findings.items;
    size_t kept = 0;
    for (size_t i = 0; i < result->findings.count; i++) {
        if (!findings[i].code) continue;
        if (findings[i].weight != 0) merge_into(result, &findings[i], findings + result->findings.count);
        Finding finding = findings[i];
        size_t at = kept++;
        for (; at && finding.weight != 0 && findings[at - 1].weight != 0 &&
               finding.severity >= findings[at - 1].severity && findings[at - 1].weight < finding.weight;
             at--)
            findings[at] = findings[at - 1];
        findings[at] = finding;
    }
    result->findings.count = kept;
}

void table_add_row(ws_table *table, const Cell *cells, size_t count) {
    if (!table) return;
    assert(count == table->kind->column_count);
    if (!ARRAY_RESERVE(table->cells, table->cells.count + count)) {
        table->result->failed = true;
        return;
    }
    for (size_t i = 0; i < count; i++) {
        Cell cell = cells[i];
        assert(!cell.is_known || table->kind->columns[i].type == WS_TYPE_ANY ||
               cell.is_text == (table->kind->columns[i].type == WS_TYPE_TEXT));
        if (cell.is_known && cell.is_text) cell = cell_text(keep(table->result, text_of_cell(&cell)));
        table->cells.items[table->cells.count++] = cell;
    }
}

void table_add_note(ws_table *table, const char *format, ...) {
    if (!table) return;
    Buffer words = {0};
    va_list args;
    va_start(args, format);
    buffer_vformat(&words, format, args);
    va_end(args);
    const char *note = keep_and_free(table->result, &words);
    table->result->failed |= !ARRAY_ADD(table->notes, note);
}

static bool reserve_for(ws_result *result, const ws_result *other) {
    return ARRAY_RESERVE(result->inputs, result->inputs.count + other->inputs.count) &&
           ARRAY_RESERVE(result->tables, result->tables.count + other->tables.count) &&
           ARRAY_RESERVE(result->findings, result->findings.count + other->findings.count) &&
           ARRAY_RESERVE(result->warnings, result->warnings.count + other->warnings.count);
}

bool ws_result_append(ws_result *result, ws_result *other, ws_error *error) {
    if (error) error->status = WS_OK;
    if (!reserve_for(result, other)) {
        ws_result_free(other);
        return fail_memory(error);
    }
    size_t shift = result->inputs.count;
    for (size_t i = 0; i < other->inputs.count; i++)
        result->inputs.items[result->inputs.count++] = other->inputs.items[i];
    for (size_t i = 0; i < other->tables.count; i++) {
        ws_table *table = result->tables.items[result->tables.count++] = other->tables.items[i];
        table->result = result;
        if (table->input != ALL_INPUTS) table->input += shift;
    }
    for (size_t i = 0; i < other->findings.count; i++) {
        if (other->findings.items[i].input != ALL_INPUTS) other->findings.items[i].input += shift;
        result->findings.items[result->findings.count++] = other->findings.items[i];
    }
    for (size_t i = 0; i < other->warnings.count; i++) {
        other->warnings.items[i].input += shift;
        result->warnings.items[result->warnings.count++] = other->warnings.items[i];
    }
    result->is_about_all &= other->is_about_all;
    other->tables.count = 0;
    arena_adopt(&result->arena, &other->arena);
    ws_result_free(other);
    return true;
}
