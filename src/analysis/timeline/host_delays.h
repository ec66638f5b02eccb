// Splits stretches of host time by what delays the thread, such as loading data. The outermost such slice decides.
#pragma once

#include "analysis/timeline/frames.h"

typedef struct Delay {
    HostSpans spans;
    int64_t time, calls, longest; // the last is of one call, within one stretch
    uint32_t last_place;
} Delay;

// Begins with only the timeline of its walk set.
typedef struct HostDelays {
    SpanWalk walk;
    Delay of[DELAYING_ROLES]; // DOES_ANYTHING has the rest
    Map main_tracks;          // plus 1, by process
    HostSpans silences;
} HostDelays;

// These give false if memory is short.
// While a helper thread has nothing open, as before backward work reaches it, the process's main thread counts.
bool host_delays_add(HostDelays *delays, HostSpan span) MUST_CHECK;
// The same for time whose role is known.
bool host_delays_add_as(HostDelays *delays, HostRole role, HostSpan span, uint32_t place) MUST_CHECK;
// Makes that time part of the rest.
bool host_delays_dissolve(HostDelays *delays, HostRole role) MUST_CHECK;
void host_delays_free(HostDelays *delays);
