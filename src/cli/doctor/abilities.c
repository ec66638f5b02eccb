// The parts that were found, how to get the others, and what each command can do with them.
#include "cli/doctor/doctor.h"
#include "cli/launch.h"

#define FROM_TOOLKIT(package) "Put the CUDA toolkit's bin folder on the PATH, or install conda-forge's " package "."
#define ON_GPU (BIT(PART_DRIVER) | BIT(PART_GPU))

static const struct {
    const char *name, *remedy;
} PARTS_KNOWN[PARTS] = {
    [PART_DRIVER] = {"CUDA driver", "Install NVIDIA's driver. A container also needs `docker run --gpus all`."},
    [PART_GPU] = {"GPU", "See whether nvidia-smi lists one, and whether CUDA_VISIBLE_DEVICES hides it."},
    [PART_CUPTI] = {"CUPTI", "It comes with the CUDA toolkit and with PyTorch. Set CUDA_HOME, or WARPSIGHT_CUPTI to "
                             "the file."},
    [PART_NVBIT] = {"NVBit tracer", "Unpack a release from github.com/NVlabs/NVBit, and run `make capture NVBIT=DIR` "
                                    "in warpsight's source. CUTRACER_LIB_PATH names a folder that has the library."},
    [PART_PYTHON] = {"Python", "Put CPython 3.10 or later on the PATH, or name it with --python."},
    [PART_TORCH] = {"PyTorch", "Run `pip install torch`, or name a Python that has it with --python."},
    [PART_NVDISASM] = {"nvdisasm", FROM_TOOLKIT("cuda-nvdisasm")},
    [PART_CUOBJDUMP] = {"cuobjdump", FROM_TOOLKIT("cuda-cuobjdump")},
    [PART_NVCC] = {"nvcc", FROM_TOOLKIT("cuda-nvcc")},
    [PART_SANITIZER] = {"compute-sanitizer", FROM_TOOLKIT("cuda-sanitizer-api")},
    [PART_CLP] = {"clp-s", "Put it on the PATH; " CLP_SOURCE "."},
};

#ifdef WITH_PYTHON
#define PYTHON_HEADERS NULL
#else
#define PYTHON_HEADERS "Python's headers"
#endif
#ifdef WITH_NVTX
#define NVTX_HEADERS NULL
#else
#define NVTX_HEADERS "NVTX's headers"
#endif
#ifdef WITH_CUPTI
#define CUPTI_HEADERS NULL
#else
#define CUPTI_HEADERS "CUPTI's headers"
#endif

static const struct {
    const char *name;
    uint64_t parts;
    const char *missing_headers; // when warpsight was built
} ABILITIES[ABILITY_COUNT] = {
    [ABILITY_READ] = {"reading and analysing traces"},
    [ABILITY_RECORD_PYTHON] = {"record: Python calls", BIT(PART_PYTHON), PYTHON_HEADERS},
    [ABILITY_RECORD_TORCH] = {"record --torch", BIT(PART_PYTHON) | BIT(PART_TORCH), PYTHON_HEADERS},
    [ABILITY_RECORD_NVTX] = {"record: NVTX ranges", 0, NVTX_HEADERS},
    [ABILITY_RECORD_GPU] = {"record: GPU work", ON_GPU | BIT(PART_CUPTI), CUPTI_HEADERS},
    [ABILITY_TRACE] = {"trace, stress, reduce", ON_GPU | BIT(PART_NVBIT) | BIT(PART_NVDISASM) | BIT(PART_CUOBJDUMP)},
    [ABILITY_SANITIZE] = {"compute-sanitizer", ON_GPU | BIT(PART_SANITIZER)},
    [ABILITY_DISASSEMBLE] = {"sass, source lines from cubins", BIT(PART_NVDISASM)},
    [ABILITY_CLP] = {"CLP archives", BIT(PART_CLP)},
    [ABILITY_BUILD_TRACER] = {"make capture", BIT(PART_NVCC)},
};

static const Column PART_COLUMNS[] = {
    {"name", WS_TYPE_TEXT, "Part"},
    {"state", WS_TYPE_TEXT, "State"},
    {"detail", WS_TYPE_TEXT, "Detail", COLUMN_FLEXIBLE},
    {"path", WS_TYPE_TEXT, "Path", COLUMN_OPTIONAL},
    {"remedy", WS_TYPE_TEXT},
};
static const Column ABILITY_COLUMNS[] = {
    {"name", WS_TYPE_TEXT, "Command"},
    {"state", WS_TYPE_TEXT, "State"},
    {"lacks", WS_TYPE_TEXT, "Lacks", COLUMN_FLEXIBLE},
};
static const TableKind PART_TABLE = {"parts", "This machine", COLUMNS(PART_COLUMNS)};
static const TableKind ABILITY_TABLE = {"commands", "What can run", COLUMNS(ABILITY_COLUMNS)};

static uint64_t missing_parts(const Doctor *doctor, Ability ability) {
    uint64_t missing = ABILITIES[ability].parts;
    for (PartId id = 0; id < PARTS; id++)
        if (doctor->parts[id].is_there) missing &= ~BIT(id);
    return missing;
}

bool doctor_can(const Doctor *doctor, Ability ability) {
    return !missing_parts(doctor, ability) && !ABILITIES[ability].missing_headers;
}

static void add_parts(const Doctor *doctor) {
    ws_table *table = result_add_table(doctor->result, &PART_TABLE);
    TABLE_ADD(table, cell_string("warpsight"), cell_string("found"), cell_string(ws_version()),
              cell_string(doctor->program), CELL_UNKNOWN);
    for (PartId id = 0; id < PARTS; id++) {
        const MachinePart *part = &doctor->parts[id];
        const char *name = PARTS_KNOWN[id].name, *remedy = part->is_there ? NULL : PARTS_KNOWN[id].remedy;
        const char *state = part->is_there ? "found" : part->path ? "unusable" : "missing";
        TABLE_ADD(table, cell_string(name), cell_string(state), cell_string(part->detail), cell_string(part->path),
                  cell_string(remedy));
        if (!remedy || (id == PART_GPU && !doctor->parts[PART_DRIVER].is_there)) continue;
        result_add_finding(doctor->result, (Finding){"missing-part", WS_SEVERITY_INFO, NULL, remedy, table, id + 1},
                           "%s is %s%s%s.", name, state, part->detail ? ": " : "", part->detail ? part->detail : "");
    }
}

static void add_abilities(Doctor *doctor) {
    ws_table *table = result_add_table(doctor->result, &ABILITY_TABLE);
    for (Ability ability = 0; ability < ABILITY_COUNT; ability++) {
        const char *headers = ABILITIES[ability].missing_headers;
        const char *lacks = headers ? doctor_format(doctor, "a build with %s", headers) : "";
        for (PartId id = 0; id < PARTS; id++)
            if (missing_parts(doctor, ability) & BIT(id))
                lacks = doctor_format(doctor, "%s%s%s", lacks, *lacks ? ", " : "", PARTS_KNOWN[id].name);
        TABLE_ADD(table, cell_string(ABILITIES[ability].name), cell_string(*lacks ? "no" : "ready"),
                  cell_string(lacks));
        if (headers && ability != ABILITY_RECORD_TORCH)
            result_add_finding(doctor->result,
                               (Finding){"not-built", WS_SEVERITY_INFO, NULL,
                                         "Install them and build warpsight again; see docs/recording.md.", table,
                                         ability},
                               "This warpsight was built without %s.", headers);
    }
    table_add_note(table, "Ready means that the parts are there. Only a trial shows that they work together.");
}

void describe_parts(Doctor *doctor) {
    add_parts(doctor);
    add_abilities(doctor);
}
