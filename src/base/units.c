#include "base/units.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct Unit {
    uint64_t size;
    const char *name;
    unsigned below; // from here on, the next unit is used
} Unit;

static uint64_t size_of(int64_t value) {
    return value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
}

Figure figure_count(int64_t count) {
    Figure figure = {""};
    char digits[24], *to = figure.text;
    int length = snprintf(digits, sizeof digits, "%" PRIu64, size_of(count));
    if (count < 0) *to++ = '-';
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0) *to++ = ',';
        *to++ = digits[i];
    }
    return figure;
}

// `value` times `scale` in `unit`s, rounded. Integers keep a host program's locale out of the text.
static uint64_t scaled(uint64_t value, unsigned scale, const Unit *unit) {
    return value / unit->size * scale + (value % unit->size * scale + unit->size / 2) / unit->size;
}

// The last unit has a `below` of 0.
static Figure in_best_unit(int64_t value, const Unit *unit) {
    uint64_t size = size_of(value);
    while (unit->below && scaled(size, 1, unit) >= unit->below)
        unit++;
    int decimals = unit->size == 1 || scaled(size, 10, unit) >= 1000 ? 0 : scaled(size, 100, unit) >= 1000 ? 1 : 2;
    unsigned scale = decimals == 2 ? 100 : decimals ? 10 : 1;
    uint64_t digits = scaled(size, scale, unit);
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%s%" PRIu64 "%s%.*u %s", value < 0 ? "-" : "", digits / scale,
             decimals ? "." : "", decimals, (unsigned)(digits % scale), unit->name);
    return figure;
}

Figure figure_time(int64_t nanoseconds) {
    static const Unit UNITS[] = {{1, "ns", 1000},         {1000, "us", 1000},        {1000000, "ms", 1000},
                                 {1000000000, "s", 1000}, {60000000000, "min", 120}, {3600000000000, "h", 0}};
    return nanoseconds ? in_best_unit(nanoseconds, UNITS) : (Figure){"0"};
}

Figure figure_bytes(int64_t bytes) {
    static const Unit UNITS[] = {
        {1, "B", 1024}, {BIT(10), "KiB", 1024}, {BIT(20), "MiB", 1024}, {BIT(30), "GiB", 1024}, {BIT(40), "TiB", 0}};
    return in_best_unit(bytes, UNITS);
}

Figure figure_quantity(int64_t quantity) {
    static const Unit UNITS[] = {{1, " ", 1000},          {1000, "k", 1000},          {1000000, "M", 1000},
                                 {1000000000, "G", 1000}, {1000000000000, "T", 1000}, {1000000000000000, "P", 0}};
    return in_best_unit(quantity, UNITS);
}

Figure figure_share(double share) {
    double size = share < 0 ? -share : share;
    uint64_t tenths = (uint64_t)(MIN(size, 1e15) * 1000 + 0.5);
    // Rounding must not make some look like none, or most like all.
    if (!tenths && size > 0) return (Figure){"<0.1%"};
    if (tenths == 1000 && share > 0 && share < 1) return (Figure){">99.9%"};
    Figure figure;
    snprintf(figure.text, sizeof figure.text, "%s%" PRIu64 ".%" PRIu64 "%%", share < 0 ? "-" : "", tenths / 10,
             tenths % 10);
    return figure;
}
