// Which instructions are delayed: drawn at random and perhaps dumped, or replayed from a dump.
#pragma once

#include "base/map.h"
#include "capture.h"
#include "files.h"
#include "main_log.h"
#include "settings.h"

typedef struct PlannedDelay {
    uint32_t nanoseconds, cluster_seed;
    bool is_on;
} PlannedDelay;

// Begins zeroed but for the first two fields.
typedef struct DelayPlan {
    const DelaySettings *settings;
    const MainLog *log;
    uint64_t seed;
    Map functions; // checksum to a number
    Map points;    // that number and a pc to an index
    ARRAY(PlannedDelay) delays;
    Buffer dump_path;
    int dump;
    size_t dumped; // functions
    bool is_dumping, has_failed;
} DelayPlan;

// False, with a reason, if there is a dump to replay that cannot be used.
bool delay_plan_start(DelayPlan *plan, Buffer *reason);
// Settles the delays of instructions `first` to `end`. They are dumped at once, as the program may be about to crash.
void delay_plan_add(DelayPlan *plan, const FunctionCode *code, uint64_t checksum, size_t first, size_t end);
// NULL if the instruction is not delayed.
const PlannedDelay *delay_plan_find(const DelayPlan *plan, uint64_t checksum, uint32_t pc);
void delay_plan_finish(DelayPlan *plan);
void delay_plan_free(DelayPlan *plan);
