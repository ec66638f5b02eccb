#include "record/session.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "record/writer.h"

static void read_boot_id(SpoolSession *session) {
    int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (file < 0) return;
    if (read(file, session->boot_id, sizeof session->boot_id - 1) < 0) session->boot_id[0] = '\0';
    close(file);
}

static bool name_session(const char *folder, char path[static PATH_MAX]) {
    errno = ENAMETOOLONG;
    return snprintf(path, PATH_MAX, "%s/" SPOOL_SESSION_NAME, folder) < PATH_MAX;
}

SpoolSession *session_create(const char *folder, SessionOptions options) {
    char path[PATH_MAX];
    if (!name_session(folder, path) || mkdir(folder, 0777)) return NULL;
    SpoolSession *session = spool_map_new(path, 0, sizeof *session, false);
    if (!session) {
        int cause = errno;
        unlink(path);
        rmdir(folder);
        errno = cause;
        return NULL;
    }
    session->version = SPOOL_VERSION;
    session->sources = options.sources;
    session->shortest_call = options.shortest_call;
    session->details = options.details;
    session->has_windows = options.has_windows;
    session->started = spool_now();
    session->wall_clock_at_start = spool_clock(CLOCK_REALTIME);
    read_boot_id(session);
    memcpy(session->magic, SPOOL_SESSION_MAGIC, sizeof session->magic);
    return session;
}

static bool can_join(const SpoolSession *session) {
    SpoolSession here = {0};
    read_boot_id(&here);
    return !memcmp(session->magic, SPOOL_SESSION_MAGIC, sizeof session->magic) && session->version == SPOOL_VERSION &&
           (!*here.boot_id || !*session->boot_id || !memcmp(here.boot_id, session->boot_id, sizeof here.boot_id));
}

SpoolSession *session_join(const char *folder) {
    char path[PATH_MAX];
    int file = name_session(folder, path) ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (file < 0) return NULL;
    struct stat about;
    SpoolSession *session = !fstat(file, &about) && about.st_size >= (off_t)sizeof *session
                                ? mmap(NULL, sizeof *session, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                                : MAP_FAILED;
    close(file);
    if (session != MAP_FAILED && can_join(session)) return session;
    if (session != MAP_FAILED) session_close(session);
    errno = EINVAL;
    return NULL;
}

void session_close(SpoolSession *session) {
    if (session) munmap(session, sizeof *session);
}

bool session_switch(SpoolSession *session, bool is_on) {
    uint32_t count = atomic_load(&session->switches);
    if ((count & 1) == is_on) return true;
    if (count >= SPOOL_MOST_SWITCHES) return false;
    session->switch_times[count] = spool_now();
    atomic_store(&session->switches, count + 1);
    session_wake(session);
    return true;
}

void session_wake(SpoolSession *session) {
    syscall(SYS_futex, &session->switches, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

void session_wait(SpoolSession *session, uint32_t seen, int milliseconds) {
    struct timespec limit = {milliseconds / 1000, milliseconds % 1000 * 1000000L};
    syscall(SYS_futex, &session->switches, FUTEX_WAIT, seen, &limit, NULL, 0);
}
