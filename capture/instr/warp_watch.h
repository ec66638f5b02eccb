// Tells a warp that is stuck from one that works, by its register records.
//
// A warp is looping if one lap of a loop is just like the last, in its instructions, lanes and values. A counter that
// moves is progress. Laps are measured from an anchor record, which is chosen anew, ever more seldom, until they match.
#pragma once

#include "site.h"

enum { RECENT_SITES = 32 };

typedef enum WarpStatus { WARP_FINISHED, WARP_LOOPING, WARP_BARRIER, WARP_PROGRESSING, WARP_STATUSES } WarpStatus;

// Begins zeroed.
typedef struct WarpWatch {
    uint64_t anchor, lap, last_lap; // hashes
    uint64_t records, repeats;
    uint32_t lap_length, period, tried, patience;
    uint32_t lanes, exited;
    uint32_t cta[3];
    uint32_t recent[RECENT_SITES];
    bool is_at_barrier, was_seen, has_moved; // the last two: since it was last judged

    WarpStatus status;
    uint64_t seen_ms, moved_ms;
} WarpWatch;

void warp_watch_see(WarpWatch *warp, const Arrival *arrival);
// Sets the status, from what the warp has done since the last call.
void warp_watch_judge(WarpWatch *warp, uint64_t now_ms);
// The site of an earlier record. The newest is 0 back.
uint32_t warp_watch_site(const WarpWatch *warp, uint32_t back);
