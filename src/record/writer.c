#include "record/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { USUAL_CHUNK = 256 << 10, SPACE_LEFT_TO_OTHERS = 64 << 20, LONGEST_COMMAND = 256 };

// The program needs the disk too. Passing the limit on file size would kill it with SIGXFSZ.
static bool has_space(int file, uint64_t end, bool leaves_space) {
    struct rlimit limit;
    struct statvfs disk;
    if (!getrlimit(RLIMIT_FSIZE, &limit) && end > limit.rlim_cur) {
        errno = EFBIG;
        return false;
    }
    if (!leaves_space || fstatvfs(file, &disk)) return true;
    errno = ENOSPC;
    return disk.f_bavail * disk.f_frsize >= MIN(disk.f_blocks * disk.f_frsize / 8, SPACE_LEFT_TO_OTHERS);
}

// A store to a mapped page for which the disk has no block raises SIGBUS. So blocks are claimed first, by writing, and
// a file system that copies on write is asked not to.
static bool claim_blocks(int file, uint64_t offset, size_t size) {
    static char zeros[USUAL_CHUNK];
    int flags = 0;
    if (!offset && !ioctl(file, FS_IOC_GETFLAGS, &flags)) ioctl(file, FS_IOC_SETFLAGS, &(int){flags | FS_NOCOW_FL});
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(file, zeros, MIN(size - done, sizeof zeros), (off_t)(offset + done));
        if (written < 0 && errno != EINTR) return false;
        if (written > 0) done += (size_t)written;
    }
    return true;
}

void *spool_map_new(const char *path, uint64_t offset, size_t size, bool leaves_space) {
    int file = open(path, O_RDWR | O_CLOEXEC | (offset ? 0 : O_CREAT), 0666);
    if (file < 0) return NULL;
    void *memory = has_space(file, offset + size, leaves_space) && claim_blocks(file, offset, size)
                       ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, (off_t)offset)
                       : MAP_FAILED;
    int cause = errno;
    close(file);
#ifdef MADV_POPULATE_WRITE
    if (memory != MAP_FAILED) madvise(memory, size, MADV_POPULATE_WRITE); // cheaper than a fault for each page
#endif
    errno = cause;
    return memory == MAP_FAILED ? NULL : memory;
}

static bool fail(SpoolFile *file, int cause) {
    atomic_compare_exchange_strong(&file->session->failure, &(int32_t){0}, cause);
    file->has_failed = true;
    return false;
}

// Chunks start small, so that a short-lived thread costs little.
bool spool_stream_renew(SpoolFile *file, SpoolStream *stream, size_t size) {
    if (file->has_failed) return false;
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size = MAX(size + sizeof(SpoolChunk), MIN(2 * stream->size, USUAL_CHUNK));
    size = (size + page - 1) / page * page;
    SpoolChunk *chunk = spool_map_new(file->path, file->size, size, true);
    if (!chunk) return fail(file, errno);
    file->size += size;
    if (!stream->is_numbered) *stream = (SpoolStream){NULL, 0, 0, file->streams++, (uint32_t)gettid(), true};
    if (stream->chunk) munmap(stream->chunk, stream->size);
    chunk->size = stream->size = (uint32_t)size;
    chunk->header_size = sizeof *chunk;
    chunk->stream = stream->number;
    chunk->thread = stream->thread;
    stream->chunk = chunk;
    spool_stream_set_used(stream, sizeof *chunk);
    atomic_signal_fence(memory_order_seq_cst); // a kill must not find the magic before the rest
    chunk->magic = SPOOL_CHUNK_MAGIC;
    return true;
}

// Smaller records would still fit, but after a gap they would be paired wrongly.
void spool_stream_drop(SpoolFile *file, SpoolStream *stream) {
    atomic_fetch_add_explicit(&file->session->dropped, 1, memory_order_relaxed);
    if (stream->chunk) stream->chunk->is_cut = true;
    spool_stream_close(stream);
}

void spool_stream_close(SpoolStream *stream) {
    if (stream->chunk) munmap(stream->chunk, stream->size);
    *stream = (SpoolStream){0};
}

void spool_write(SpoolFile *file, SpoolStream *stream, const void *fields, size_t field_bytes, Text text) {
    size_t size = spool_record_size(field_bytes, text);
    if (spool_stream_has_room(stream, size) || spool_stream_renew(file, stream, size))
        spool_stream_put(stream, fields, field_bytes, text);
    else
        spool_stream_drop(file, stream);
}

static Text read_command_line(char line[static LONGEST_COMMAND]) {
    int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, line, LONGEST_COMMAND);
    if (file >= 0) close(file);
    for (ssize_t i = 0; i < length; i++)
        if (!line[i]) line[i] = ' ';
    return text_trim((Text){line, (size_t)MAX(length, 0)});
}

// The lock is taken while the file is empty, so one that has bytes and no lock is of a process that has gone.
static void create(SpoolFile *file) {
    int descriptor = open(file->path, O_RDWR | O_CLOEXEC | O_CREAT | O_EXCL, 0666);
    if (descriptor < 0) {
        fail(file, errno);
        return;
    }
    flock(descriptor, LOCK_EX | LOCK_NB);
    void *mapping = mmap(NULL, SPOOL_CHUNK_ALIGNMENT, PROT_NONE, MAP_SHARED, descriptor, 0);
    if (mapping != MAP_FAILED) madvise(file->life_sign = mapping, SPOOL_CHUNK_ALIGNMENT, MADV_DONTFORK);
    close(descriptor);
}

void spool_file_end(SpoolFile *file) {
    if (file->life_sign) munmap(file->life_sign, SPOOL_CHUNK_ALIGNMENT);
    file->life_sign = NULL;
}

void spool_file_begin(SpoolFile *file, SpoolStream *first, SpoolSession *session, const char *folder) {
    char line[LONGEST_COMMAND];
    *file = (SpoolFile){session, .number = atomic_fetch_add(&session->files, 1)};
    if (snprintf(file->path, PATH_MAX, "%s/%u" SPOOL_SUFFIX, folder, file->number) < PATH_MAX)
        create(file);
    else
        fail(file, ENAMETOOLONG);
    SpoolRecord process = {SPOOL_PROCESS, .id = (uint32_t)getpid(), .time = spool_now()};
    spool_write(file, first, &process, sizeof process, read_command_line(line));
}
