#include "clp.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"

typedef ARRAY(char *) Variables;

// Preloaded into clp-s, the tracer would start there too.
static bool copy_environment(Variables *variables) {
    for (char **each = environ; *each; each++)
        if (!text_starts(text_of(*each), "LD_PRELOAD=") && !ARRAY_ADD(*variables, *each)) return false;
    return ARRAY_ADD(*variables, NULL);
}

// 0, or the error's number. The program's own input and output are kept out of it.
static int start(const char *const *words, pid_t *child) {
    Variables variables = {0};
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&files);
    int error = copy_environment(&variables) ? 0 : ENOMEM;
    if (!error) error = posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (!error) error = posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    if (!error) error = posix_spawnp(child, words[0], &files, &attributes, (char *const *)words, variables.items);
    posix_spawn_file_actions_destroy(&files);
    posix_spawnattr_destroy(&attributes);
    ARRAY_FREE(variables);
    return error;
}

static int run(const char *const *words, int *status) {
    pid_t child;
    int error = start(words, &child);
    while (!error && waitpid(child, status, 0) < 0)
        if (errno != EINTR) error = errno;
    return error;
}

void clp_pack(const MainLog *log, const char *path, size_t base_length) {
    static atomic_bool is_known_missing;
    Buffer archive = {0};
    buffer_format(&archive, "%.*s" CLP_ENDING, (int)base_length, path);
    int status = 0, error = ENOMEM;
    if (buffer_seal(&archive))
        error = run((const char *[]){"clp-s", "c", "--single-file-archive", archive.data, path, NULL}, &status);
    if (error == ENOENT) {
        if (!atomic_exchange(&is_known_missing, true))
            main_log_warn(log, "clp-s is not on the PATH, so the traces stay NDJSON. It comes with CLP.");
    } else if (error) {
        main_log_warn(log, "running clp-s: %s. %s stays as it is.", strerror(error), path);
    } else if (status || access(archive.data, F_OK)) {
        main_log_warn(log, "clp-s failed with %s %d. %s stays as it is.", WIFEXITED(status) ? "exit status" : "signal",
                      WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), path);
    } else {
        unlink(path);
    }
    buffer_free(&archive);
}
