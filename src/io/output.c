#include "io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/utf8.h"
#include "io/compressor.h"

enum { FLUSH_BYTES = 128 << 10, NAME_ATTEMPTS = 100 };

struct Output {
    OutputOptions options;
    int descriptor, failure; // `failure` is an errno
    Buffer name;             // as the user gave it
    char *target;            // NULL when writing in place
    Buffer temporary;        // empty while the file has no name, as which it vanishes if the process is killed
    Buffer pending, packed;
    Compressor *compressor;
    bool has_flushed, is_guarded;
};

static bool note_failure(Output *output, int number) {
    if (!output->failure) output->failure = number;
    return false;
}

static bool write_all(Output *output, Text text) {
    while (text.length && !output->failure) {
        ssize_t written = write(output->descriptor, text.data, text.length);
        if (written >= 0)
            text = text_from(text, (size_t)written);
        else if (errno != EINTR)
            note_failure(output, errno);
    }
    return !output->failure;
}

Compression compression_of_name(const char *path, Text *stem) {
    Text name = text_of(path);
    Compression compression = text_ends(name, ".zst")  ? COMPRESSION_ZSTD
                              : text_ends(name, ".gz") ? COMPRESSION_GZIP
                                                       : COMPRESSION_NONE;
    if (stem) *stem = compression ? text_between(path, strrchr(path, '.')) : name;
    return compression;
}

static bool has_frames(const Output *output) {
    return output->options.compression == COMPRESSION_ZSTD && output->options.frame_bytes;
}

// A line that is not whole yet waits, so that no character is split.
static bool flush_to_terminal(Output *output, bool is_last) {
    Text text = buffer_view(&output->pending);
    const char *feed = memrchr(text.data, '\n', text.length);
    if (!is_last) text.length = feed ? (size_t)(feed + 1 - text.data) : 0;
    output->packed.length = 0;
    utf8_append_harmless(&output->packed, text);
    buffer_drop_front(&output->pending, text.length);
    return output->pending.failed || output->packed.failed ? note_failure(output, ENOMEM)
                                                           : write_all(output, buffer_view(&output->packed));
}

static bool flush(Output *output, bool is_last) {
    if (output->is_guarded) return flush_to_terminal(output, is_last);
    Text text = buffer_view(&output->pending);
    output->pending.length = output->packed.length = 0;
    if (output->pending.failed) return note_failure(output, ENOMEM);
    if (!output->compressor) return write_all(output, text);
    if (has_frames(output) && !text.length && output->has_flushed) return true;
    output->has_flushed = true;
    if (!compressor_add(output->compressor, text, is_last || has_frames(output), &output->packed))
        return note_failure(output, ENOMEM);
    return write_all(output, buffer_view(&output->packed));
}

bool output_write(Output *output, Text text) {
    if (output->failure) return false;
    if (!output->compressor && !output->is_guarded && text.length >= FLUSH_BYTES)
        return flush(output, false) && write_all(output, text);
    buffer_text(&output->pending, text);
    size_t enough = has_frames(output) ? output->options.frame_bytes : FLUSH_BYTES;
    return output->pending.length < enough || flush(output, false);
}

bool output_is_broken_pipe(const Output *output) {
    return output->failure == EPIPE;
}

// Failures show when the file itself is made.
static void make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

static size_t folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

// Gives the file a hidden name beside its target, creating it if it is not open yet.
static bool name_temporary(Output *output) {
    char own_path[32];
    snprintf(own_path, sizeof own_path, "/proc/self/fd/%d", output->descriptor);
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        Buffer *name = &output->temporary;
        buffer_format(name, "%.*s.warpsight-%d-%d", (int)folder_length(output->target), output->target, getpid(),
                      attempt);
        if (!buffer_seal(name)) return note_failure(output, ENOMEM);
        if (output->descriptor >= 0) {
            if (!linkat(AT_FDCWD, own_path, AT_FDCWD, name->data, AT_SYMLINK_FOLLOW)) return true;
        } else {
            output->descriptor = open(name->data, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
            if (output->descriptor >= 0) return true;
        }
        name->length = 0;
        if (errno != EEXIST) break;
    }
    return note_failure(output, errno);
}

static bool open_path(Output *output, const char *path) {
    struct stat old;
    bool exists = !stat(path, &old);
    if (exists && (!S_ISREG(old.st_mode) || !old.st_nlink)) {
        output->descriptor = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
        return output->descriptor >= 0 || note_failure(output, errno);
    }
    output->target = exists ? realpath(path, NULL) : strdup(path);
    if (!output->target || (exists && access(path, W_OK))) return note_failure(output, errno);
    if (output->options.make_folders && *path) make_folders(output->target);
    char *folder = strndup(output->target, folder_length(output->target));
    if (folder && !access("/proc/self/fd", X_OK))
        output->descriptor = open(*folder ? folder : ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666);
    free(folder);
    if (output->descriptor < 0 && !name_temporary(output)) return false;
    if (exists) fchmod(output->descriptor, old.st_mode & 0777);
    return true;
}

static bool report_failure(const Output *output, ws_error *error) {
    fail_system(error, output->failure, "cannot write");
    error_name_file(error, buffer_view(&output->name).data);
    return false;
}

Output *output_open(const char *path, OutputOptions options, ws_error *error) {
    Output *output = calloc(1, sizeof *output);
    if (!output) {
        fail_memory(error);
        return NULL;
    }
    bool is_standard = !path || !strcmp(path, "-");
    if (!is_standard && compression_of_name(path, NULL)) options.compression = compression_of_name(path, NULL);
    output->options = options;
    buffer_string(&output->name, options.title ? options.title : is_standard ? "standard output" : path);
    output->descriptor = is_standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) : -1;
    if (is_standard && output->descriptor < 0) note_failure(output, errno);
    if (!is_standard) open_path(output, path);
    output->is_guarded =
        !options.is_styled && !options.compression && output->descriptor >= 0 && isatty(output->descriptor);
    if (options.compression) output->compressor = compressor_new(options.compression);
    if (!buffer_seal(&output->name) || (options.compression && !output->compressor)) note_failure(output, ENOMEM);
    if (!output->failure) return output;
    report_failure(output, error);
    output_close(output);
    return NULL;
}

bool output_commit(Output *output, ws_error *error) {
    if (!output->failure && flush(output, true) && output->target && !output->temporary.length) name_temporary(output);
    // Network file systems report a full disk only here.
    if (close(output->descriptor)) note_failure(output, errno);
    output->descriptor = -1;
    if (!output->failure && output->target && rename(output->temporary.data, output->target))
        note_failure(output, errno);
    if (output->failure) return report_failure(output, error);
    output->temporary.length = 0;
    return true;
}

void output_close(Output *output) {
    if (!output) return;
    if (output->descriptor >= 0) close(output->descriptor);
    if (output->temporary.length) unlink(output->temporary.data);
    compressor_free(output->compressor);
    buffer_free(&output->name);
    buffer_free(&output->temporary);
    buffer_free(&output->pending);
    buffer_free(&output->packed);
    free(output->target);
    free(output);
}
