// What one thread needs to turn the text of events into ChromeEvents.
#pragma once

#include "timeline/formats/chrome_events.h"
#include "json/record.h"
#include "json/repair.h"

typedef struct ChromeWorker {
    _Alignas(64) Scanner scanner; // aligned, so that two threads never share a cache line
    Shapes *shapes;               // NULL until the thread's first piece
    Record record;
    Repair repair;
    Symbols names, tracks;
    Symbol *last_track;
    Buffer scratch, track_key;
    bool reads_details;
    Symbol *last_category;
} ChromeWorker;

bool chrome_worker_prepare(ChromeWorker *worker, bool portable, Text text, bool is_last) MUST_CHECK;
void chrome_worker_free(ChromeWorker *worker);
// Scans any value as an element of the event list. Returns the byte after it, or NULL.
const char *chrome_scan_element(ChromeWorker *worker, const char *at, Value *element);
// Fills `event` from the element that was last scanned. False if memory is short.
bool chrome_take_event(ChromeWorker *worker, Value element, ChromeEvent *event) MUST_CHECK;
// If the element that was last scanned is a whole document, where its event list starts. Otherwise NULL.
const char *chrome_inner_list(const ChromeWorker *worker);
Verdict chrome_starts_event(void *context, const char *at);
