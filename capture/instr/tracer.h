// What all contexts of a process share.
#pragma once

#include "capture.h"
#include "delay_plan.h"

struct Tracer {
    Settings settings;
    MainLog log;
    char *folder;
    TmaDecoder *decode_tma;
    int process;

    pthread_mutex_t lock; // guards the rest, and is taken after a channel's
    ARRAY(Channel *) channels;
    DelayPlan delays;
    uint64_t launches;
    Map iterations; // a kernel's checksum to its launches so far
    int events;     // a file, or -1
    Map defined_stacks;
};
