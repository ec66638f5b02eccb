#include "sql/functions.h"

#include <math.h>
#include <stdlib.h>

#include "base/cxx_name.h"
#include "base/sort.h"
#include "base/symbols.h"

enum { MOST_REMEMBERED_NAMES = 1 << 16 };

typedef struct Intervals {
    KeyedArray starts;
    ARRAY(int64_t) ends;
} Intervals;

static void add_interval(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    int start_type = sqlite3_value_numeric_type(values[0]), length_type = sqlite3_value_numeric_type(values[1]);
    if (start_type == SQLITE_NULL || length_type == SQLITE_NULL) return;
    int64_t start = sqlite3_value_int64(values[0]), length = sqlite3_value_int64(values[1]), end;
    if (start_type != SQLITE_INTEGER || length_type != SQLITE_INTEGER) {
        sqlite3_result_error(context, "union_length() takes integers: a start and a duration", -1);
        return;
    }
    if (length <= 0) return;
    if (__builtin_add_overflow(start, length, &end)) {
        sqlite3_result_error(context, "integer overflow in union_length(), which takes a duration and not an end", -1);
        return;
    }
    Intervals *all = sqlite3_aggregate_context(context, sizeof *all);
    if (!all || all->ends.count == NONE || !ARRAY_ADD(all->ends, end) ||
        !ARRAY_ADD(all->starts, (Keyed){start, (uint32_t)all->ends.count - 1}))
        sqlite3_result_error_nomem(context);
}

static uint64_t covered_by(const Intervals *sorted) {
    uint64_t length = 0;
    int64_t reached = INT64_MIN;
    for (const Keyed *each = sorted->starts.items; each < sorted->starts.items + sorted->starts.count; each++) {
        int64_t start = MAX(each->key, reached);
        reached = MAX(reached, sorted->ends.items[each->index]);
        length += (uint64_t)reached - (uint64_t)start;
    }
    return length;
}

static void finish_union(sqlite3_context *context) {
    Intervals none = {0}, *all = sqlite3_aggregate_context(context, 0);
    if (!all) all = &none;
    bool is_sorted = sort_keyed(&all->starts);
    uint64_t length = is_sorted ? covered_by(all) : 0;
    if (!is_sorted)
        sqlite3_result_error_nomem(context);
    else if (length > INT64_MAX)
        sqlite3_result_error(context, "integer overflow", -1);
    else
        sqlite3_result_int64(context, (int64_t)length);
    ARRAY_FREE(all->starts);
    ARRAY_FREE(all->ends);
}

typedef struct Sample {
    ARRAY(double) values;
    double percent;
} Sample;

static bool is_number(sqlite3_value *value) {
    int type = sqlite3_value_numeric_type(value);
    return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

static void add_to_sample(sqlite3_context *context, int count, sqlite3_value **values) {
    Sample *sample = sqlite3_aggregate_context(context, sizeof *sample);
    double percent = count == 1 ? 50 : is_number(values[1]) ? sqlite3_value_double(values[1]) : -1;
    if (percent < 0 || percent > 100 || (sample && sample->values.count && percent != sample->percent))
        sqlite3_result_error(context, "percentile() takes a percentage from 0 to 100, the same for all rows", -1);
    else if (sqlite3_value_type(values[0]) == SQLITE_NULL)
        return;
    else if (!is_number(values[0]) || !isfinite(sqlite3_value_double(values[0])))
        sqlite3_result_error(context, "percentile() and median() take finite numbers", -1);
    else if (sample && ARRAY_ADD(sample->values, sqlite3_value_double(values[0])))
        sample->percent = percent;
    else
        sqlite3_result_error_nomem(context);
}

static int compare_reals(const void *left, const void *right) {
    return COMPARE(*(const double *)left, *(const double *)right);
}

// Between two values it is on the line that joins them, as in NumPy and in SQLite's own extension.
static void finish_percentile(sqlite3_context *context) {
    Sample *sample = sqlite3_aggregate_context(context, 0);
    if (!sample) return;
    if (sample->values.count) {
        ARRAY_SORT(sample->values, compare_reals);
        double place = sample->percent * (double)(sample->values.count - 1) / 100, share = place - floor(place);
        const double *below = &sample->values.items[(size_t)place];
        sqlite3_result_double(context, share > 0 ? below[0] + (below[1] - below[0]) * share : below[0]);
    }
    ARRAY_FREE(sample->values);
}

// Demangling is slow, and a trace has few names.
typedef struct ShortNames {
    Symbols whole, shortened; // each whole name links to its short one
    Buffer scratch;
} ShortNames;

static void forget_names(ShortNames *names) {
    symbols_free(&names->whole);
    symbols_free(&names->shortened);
    buffer_free(&names->scratch);
    *names = (ShortNames){0};
}

static void free_names(void *names) {
    forget_names(names);
    free(names);
}

static void shorten_name(sqlite3_context *context, int count, sqlite3_value **values) {
    (void)count;
    if (sqlite3_value_type(values[0]) == SQLITE_NULL) return;
    ShortNames *names = sqlite3_user_data(context);
    if (names->whole.by_id.count == MOST_REMEMBERED_NAMES) forget_names(names);
    const char *text = (const char *)sqlite3_value_text(values[0]);
    Symbol *name = text ? symbols_intern(&names->whole, (Text){text, (size_t)sqlite3_value_bytes(values[0])}) : NULL;
    if (name && name->link == NONE) {
        names->scratch.length = 0;
        cxx_short_name(&names->scratch, symbol_text(name));
        if (buffer_seal(&names->scratch)) name->link = symbols_id(&names->shortened, buffer_view(&names->scratch));
    }
    if (!name || name->link == NONE) {
        sqlite3_result_error_nomem(context);
        return;
    }
    Text shortened = symbols_text(&names->shortened, name->link);
    sqlite3_result_text(context, shortened.data, (int)shortened.length, SQLITE_TRANSIENT);
}

const SqlFunction SQL_FUNCTIONS[] = {
    {"union_length", "start, duration", "The time that a group's intervals cover, with overlaps counted once", 2,
     add_interval, finish_union},
    {"percentile", "value, percent", "The value below which so many percent of a group lie", 2, add_to_sample,
     finish_percentile},
    {"median", "value", "The 50th percentile", 1, add_to_sample, finish_percentile},
    {"short_name", "name", "A kernel's name demangled, without return type, namespaces and parameters", 1,
     shorten_name},
    {0},
};

bool functions_add(sqlite3 *handle) {
    for (const SqlFunction *function = SQL_FUNCTIONS; function->name; function++) {
        ShortNames *names = function->call == shorten_name ? calloc(1, sizeof *names) : NULL;
        if ((function->call == shorten_name && !names) ||
            sqlite3_create_function_v2(
                handle, function->name, function->argument_count, SQLITE_UTF8 | SQLITE_DETERMINISTIC, names,
                function->finish ? NULL : function->call, function->finish ? function->call : NULL, function->finish,
                names ? free_names : NULL) != SQLITE_OK)
            return false;
    }
    return true;
}
