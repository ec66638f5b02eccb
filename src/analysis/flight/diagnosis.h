// Which rank hung a job, from the dumps of its flight recorders.
#pragma once

#include "analysis/flight/waits.h"

// The result's inputs must be there already, since some dumps get warnings.
bool flight_diagnose(const Flight *flight, ws_result *result) MUST_CHECK;

// The rest are its parts.
// The ranks in the same state as one row each.
bool flight_list_states(const Waits *waits, ws_result *result, const ws_table **table) MUST_CHECK;
// Adds the findings. `culprits` has a row for each, in the order of their ranks.
bool flight_conclude(const Waits *waits, const ws_table *culprits, const ws_table *states,
                     ws_result *result) MUST_CHECK;
// Who calls last. The table is empty unless `is_running`: in a hung job it would distract.
bool flight_list_arrivals(const Roster *roster, bool is_running, ws_result *result) MUST_CHECK;

const char *reason_name(Reason reason);
// "0 (default_pg)".
void write_group(const Roster *roster, uint32_t group, Buffer *out);
// "all_reduce", or "send to rank 3".
void write_operation(const Waits *waits, const Lane *lane, const Call *call, Buffer *out);
// "Float [1024]"; nothing if it has no tensors.
void write_size(const Flight *flight, const Call *call, Buffer *out);

static inline Cell cell_of_name(const Flight *flight, uint32_t name) {
    return cell_if(name != UNNAMED, cell_text(flight_text(flight, name)));
}
