// The timeline formats other than Chrome's. Each fills a timeline, or gives false with `error` set.
#pragma once

#include "io/database.h"
#include "timeline/timeline.h"

bool nsys_recognize(const Database *database);
bool nsys_load(const Database *database, Timeline *timeline, ws_error *error) MUST_CHECK;

bool nvprof_recognize(const Database *database);
bool nvprof_load(const Database *database, Timeline *timeline, ws_error *error) MUST_CHECK;

// If the timeline already holds the same run's nvprof database, the Python frames join the thread of its first range.
bool torchtracer_recognize(const Database *database);
bool torchtracer_load(const Database *database, Timeline *timeline, ws_error *error) MUST_CHECK;

// What `aggregate` writes.
bool saved_tree_recognize(Text start);
bool saved_tree_load(Source *source, Timeline *timeline, ws_error *error) MUST_CHECK;

bool ascend_log_recognize(Text start);
bool ascend_log_load(Source *source, Timeline *timeline, ws_error *error) MUST_CHECK;

bool snapshot_recognize(Text start);
bool snapshot_load(Source *source, Timeline *timeline, ws_error *error) MUST_CHECK;
