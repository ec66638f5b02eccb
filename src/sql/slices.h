// Finding slices and what belongs to them, by the orders that a timeline has. Failures are as in store.h.
#pragma once

#include "sql/store.h"

// What a statement's conditions leave of a table. Both ends belong to it.
typedef struct Window {
    int64_t first_start, last_start;
    int64_t first_track, last_track;
} Window;

// Appends, in order, all rows that may lie in the window. False if there would be more than `most`, or if the order
// that finds them is not at hand; a scan is faster then.
typedef bool WindowSearch(Store *store, Window window, size_t most, Indexes *rows);
WindowSearch slices_in_window, activities_in_window;

// These give NONE if there is none.
uint32_t parent_of_slice(Store *store, uint32_t slice);
uint32_t activity_of_slice(Store *store, uint32_t slice);
// The slice of the operator that an activity belongs to.
uint32_t operator_of_activity(Store *store, uint32_t activity);

// From its parent outwards.
bool ancestors_of_slice(Store *store, uint32_t slice, Indexes *slices);
Cell self_time_of_slice(Store *store, uint32_t slice);
// In the workspace's text.
Cell arguments_of_slice(Store *store, uint32_t slice);
