// What this machine has, what that lets each command do, and whether recording really works here.
#pragma once

#include <limits.h>

#include "cli/command.h"
#include "cli/timed_run.h"
#include "result/result.h"

// Whatever loads NVIDIA's libraries runs in a child, this program again, since it can hang or crash.
#define CHILD_OPTION "as-child"
#define CHILD_ROLES "driver|cupti|sample"
#define CHILD_FLAG "--" CHILD_OPTION "="

typedef enum PartId {
    PART_DRIVER,
    PART_GPU,
    PART_CUPTI,
    PART_NVBIT,
    PART_PYTHON,
    PART_TORCH,
    PART_NVDISASM,
    PART_CUOBJDUMP,
    PART_NVCC,
    PART_SANITIZER,
    PART_CLP,
    PARTS
} PartId;

typedef struct MachinePart {
    bool is_there;
    const char *detail; // its version; or why it cannot be used; or NULL
    const char *path;   // or NULL
} MachinePart;

typedef struct Doctor {
    char program[PATH_MAX]; // our own
    const char *python, *library;
    int64_t seconds; // for each child
    MachinePart parts[PARTS];
    bool has_only_torchs_cupti;
    Arena texts;
    ws_result *result;
} Doctor;

// survey.c
const char *doctor_format(Doctor *doctor, const char *format, ...) PRINTF_LIKE(2);
// NULL if it ended with status 0; otherwise what went wrong. Free `run` either way.
const char *doctor_run(Doctor *doctor, const char *const *words, TimedRun *run);
void survey_machine(Doctor *doctor);

// abilities.c
typedef enum Ability {
    ABILITY_READ,
    ABILITY_RECORD_PYTHON,
    ABILITY_RECORD_TORCH,
    ABILITY_RECORD_NVTX,
    ABILITY_RECORD_GPU,
    ABILITY_TRACE,
    ABILITY_SANITIZE,
    ABILITY_DISASSEMBLE,
    ABILITY_CLP,
    ABILITY_BUILD_TRACER,
    ABILITY_COUNT
} Ability;

bool doctor_can(const Doctor *doctor, Ability ability);
void describe_parts(Doctor *doctor);

// trials.c
// Leaves their files in `folder`. False if one failed.
bool run_trials(Doctor *doctor, const char *folder);

// The children return an exit status. These two print lines of a key, a space and a value, and their errors last.
// libraries.c
int child_describe_driver(void);
int child_describe_cupti(void);

// sample.c
// In each launch every thread loads one word and stores one.
enum { SAMPLE_LAUNCHES = 3, SAMPLE_BLOCKS = 2, SAMPLE_BLOCK_THREADS = 64, SAMPLE_COPIES = 2 };
int child_run_sample(void);
