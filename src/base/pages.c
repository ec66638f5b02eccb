#include "base/pages.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    HUGE_PAGE = 2 << 20,
    FILE_HEAD = 64 << 10, // holds the descriptor, and keeps the array off the boundary that arrays in memory start on
    SHARE_OF_MEMORY = 32, // a timeline and its analysis have a dozen large arrays, each up to twice the size it needs
    ALWAYS_FITS = 4 << 20,
};

static _Thread_local size_t largest;

size_t pages_largest(void) {
    return largest;
}

void pages_set_largest(size_t bytes) {
    largest = bytes;
}

const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

static size_t read_text(const char *path, char *text, size_t size) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    if (file >= 0) close(file);
    text[MAX(length, 0)] = '\0';
    return (size_t)MAX(length, 0);
}

// A scheduler may put the limit on any group above the process's own.
static uint64_t limit_of_groups(const char *root, char *group, const char *file) {
    uint64_t least = UINT64_MAX;
    for (char *slash = group + strlen(group); slash; slash = strrchr(group, '/')) {
        char path[PATH_MAX], digits[32];
        *slash = '\0';
        snprintf(path, sizeof path, "%s%s/%s", root, group, file);
        uint64_t limit = read_text(path, digits, sizeof digits) ? strtoull(digits, NULL, 10) : 0;
        if (limit) least = MIN(least, limit);
    }
    return least;
}

static uint64_t memory_limit(void) {
    uint64_t least = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    struct rlimit data;
    if (!getrlimit(RLIMIT_DATA, &data)) least = MIN(least, data.rlim_cur);
    char groups[2048], *rest = groups;
    read_text("/proc/self/cgroup", groups, sizeof groups);
    for (char *line, *group; (line = strsep(&rest, "\n"));) {
        uint64_t limit = !strncmp(line, "0::", 3) ? limit_of_groups("/sys/fs/cgroup", line + 3, "memory.max")
                         : (group = strstr(line, ":memory:"))
                             ? limit_of_groups("/sys/fs/cgroup/memory", group + 8, "memory.limit_in_bytes")
                             : UINT64_MAX;
        least = MIN(least, limit);
    }
    return least;
}

static bool belongs_in_memory(size_t bytes) {
    return bytes <= ALWAYS_FITS || bytes <= (largest ? largest : memory_limit() / SHARE_OF_MEMORY);
}

static size_t whole_pages(size_t bytes) {
    return (bytes + HUGE_PAGE - 1) & ~(size_t)(HUGE_PAGE - 1);
}

static bool is_in_file(const void *memory, size_t bytes) {
    return bytes >= HUGE_PAGE && (uintptr_t)memory % HUGE_PAGE;
}

// The kernel uses huge pages only for aligned ranges, and mmap does not align.
static char *map_aligned(size_t bytes, int protection) {
    char *wide = mmap(NULL, bytes + HUGE_PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (wide == MAP_FAILED) return NULL;
    size_t before = whole_pages((uintptr_t)wide) - (uintptr_t)wide;
    if (before) munmap(wide, before);
    munmap(wide + before + bytes, HUGE_PAGE - before);
    return wide + before;
}

static void *grow_in_memory(void *old, size_t old_bytes, size_t bytes) {
    char *grown = map_aligned(bytes, PROT_READ | PROT_WRITE);
    if (!grown) return NULL;
    madvise(grown, bytes, MADV_HUGEPAGE);
    if (old_bytes < HUGE_PAGE) {
        if (old_bytes) memcpy(grown, old, old_bytes);
        free(old);
    } else if (mremap(old, whole_pages(old_bytes), bytes, MREMAP_MAYMOVE | MREMAP_FIXED, grown) == MAP_FAILED) {
        munmap(grown, bytes);
        return NULL;
    }
    return grown;
}

// The disk's room is taken now, since a write to a mapping has no way to fail.
static char *map_file(int file, size_t bytes) {
    char *head =
        posix_fallocate(file, 0, (off_t)(FILE_HEAD + bytes)) ? NULL : map_aligned(FILE_HEAD + bytes, PROT_NONE);
    if (!head) return NULL;
    if (mmap(head, FILE_HEAD + bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED) {
        munmap(head, FILE_HEAD + bytes);
        return NULL;
    }
    memcpy(head, &file, sizeof file);
    return head + FILE_HEAD;
}

static int file_of(const char *memory) {
    int file;
    memcpy(&file, memory - FILE_HEAD, sizeof file);
    return file;
}

static void *grow_in_file(char *old, size_t old_bytes, size_t bytes) {
    char *grown = map_file(file_of(old), bytes);
    if (grown) munmap(old - FILE_HEAD, FILE_HEAD + whole_pages(old_bytes));
    return grown;
}

static void *move_to_file(void *old, size_t old_bytes, size_t bytes) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/warpsight-XXXXXX", temporary_folder());
    int file = mkostemp(path, O_CLOEXEC);
    if (file < 0) return NULL;
    unlink(path);
    char *moved = map_file(file, bytes);
    if (!moved) {
        close(file);
        return NULL;
    }
    if (old_bytes) memcpy(moved, old, old_bytes);
    pages_free(old, old_bytes);
    return moved;
}

void *pages_grow(void *old, size_t old_bytes, size_t bytes) {
    if (bytes < HUGE_PAGE) return realloc(old, bytes);
    bytes = whole_pages(bytes);
    if (is_in_file(old, old_bytes)) return grow_in_file(old, old_bytes, bytes);
    bool prefers_memory = belongs_in_memory(bytes);
    void *grown = (prefers_memory ? grow_in_memory : move_to_file)(old, old_bytes, bytes);
    return grown ? grown : (prefers_memory ? move_to_file : grow_in_memory)(old, old_bytes, bytes);
}

void pages_free(void *memory, size_t bytes) {
    if (bytes < HUGE_PAGE) {
        free(memory);
    } else if (is_in_file(memory, bytes)) {
        close(file_of(memory));
        munmap((char *)memory - FILE_HEAD, FILE_HEAD + whole_pages(bytes));
    } else {
        munmap(memory, whole_pages(bytes));
    }
}
