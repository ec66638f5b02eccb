// One GPU context: its sites, its ring, and the launches whose records may still come.
#pragma once

#include "base/symbols.h"
#include "launch.h"
#include "ring_reader.h"
#include "tracer.h"
#include "watchdog.h"

struct Channel {
    Tracer *tracer;
    uint64_t context, ring;
    uint32_t sm_family;

    pthread_mutex_t lock; // guards the rest; see channel_lock
    pthread_cond_t has_news;
    atomic_uint waiting;
    pthread_t receiver;
    bool is_running;

    Arena arena;
    Symbols mnemonics;
    ARRAY(Site) sites;
    uint32_t functions;
    ARRAY(TracedKernel *) kernels;

    RingReader reader;
    Sink *sink;
    ARRAY(TracedLaunch *) open;
    Map open_by_id;
    Timestamp time;
    Watchdog watchdog;
    uint64_t strays; // records that belong to no site or launch
};

// The receiver gives way to a thread that locks like this.
void channel_lock(Channel *channel);
void channel_unlock(Channel *channel);
// Takes over `launch`.
void channel_add_launch(Channel *channel, TracedLaunch *launch, bool is_graph_node);
