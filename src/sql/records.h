// An instruction trace's records, as they stream past. Each scan of the table reads the file anew.
#pragma once

#include "sql/table.h"

typedef struct RecordScan RecordScan;

// NULL on failure, which is as in store.h.
RecordScan *record_scan_open(Store *store, unsigned wants);
// The next row of RECORDS_TABLE, valid until the next call. NULL at the end, or on failure.
const Row *record_scan_next(RecordScan *scan);
void record_scan_close(RecordScan *scan);
