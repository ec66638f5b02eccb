#include "rank.h"

#include <stdlib.h>

#include "base/text.h"

// The one that is nearest to the program comes first, since the others' variables are inherited.
static const struct {
    const char *rank, *world_size;
    SpoolAuthority authority;
} LAUNCHERS[] = {
    {"RANK", "WORLD_SIZE", RANK_OF_TORCH},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", RANK_OF_MPI},
    {"PMI_RANK", "PMI_SIZE", RANK_OF_MPI},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", RANK_OF_SLURM},
};

static bool read_number(const char *variable, uint64_t *number) {
    const char *text = getenv(variable);
    return text && text_to_uint(text_of(text), 10, number) && *number <= INT32_MAX;
}

SpoolRank rank_from_environment(void) {
    uint64_t rank, size;
    for (size_t i = 0; i < COUNT_OF(LAUNCHERS); i++)
        if (read_number(LAUNCHERS[i].rank, &rank) && read_number(LAUNCHERS[i].world_size, &size) && rank < size)
            return (SpoolRank){{SPOOL_RANK, .id = (uint32_t)rank}, LAUNCHERS[i].authority, (uint32_t)size};
    return (SpoolRank){0};
}
