// The file in which random delays are recorded for replay. Its validation is declared in validation.h.
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "json/value.h"

typedef struct DelayPoint {
    Value kernel_key, kernel_name, pc, sass; // strings
    Value on;
    uint64_t delay_ns;
} DelayPoint;

typedef struct DelayConfig {
    Buffer text;
    uint64_t delay_ns;        // the file's own, or else the longest of any point
    ARRAY(DelayPoint) points; // those that are on, in file order
    bool has_cluster_seeds;
} DelayConfig;

// Ascending positions in DelayConfig.points.
typedef struct PointSet {
    size_t *indices;
    size_t count;
} PointSet;

// Free the config whatever this returns.
bool delay_config_load(DelayConfig *config, const char *path, bool checks_schema, ws_error *error) MUST_CHECK;
// The file with all other points switched off. No other byte changes, so keys that only the library knows stay.
void delay_config_write(const DelayConfig *config, PointSet kept, Buffer *out);
void delay_config_free(DelayConfig *config);
