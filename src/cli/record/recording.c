#include "cli/record/recording.h"
#include "convert/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_NAMES = 1000 };

// What a killed run has left is not ours to remove, nor may it keep the next run from starting.
bool recording_begin(Recording *recording, const char *name, bool may_rename, SessionOptions options) {
    char path[PATH_MAX + 16];
    snprintf(path, sizeof path, "%s", name);
    for (int number = 2; !(recording->session = session_create(path, options)); number++) {
        if (errno != EEXIST || !may_rename || number > MOST_NAMES) return false;
        snprintf(path, sizeof path, "%s.%d", name, number);
    }
    if (!realpath(path, recording->folder)) return false;
    spool_file_begin(&recording->file, &recording->descriptions, recording->session, recording->folder);
    recording->next_file = recording->session->files;
    return true;
}

void recording_note_status(Recording *recording, SpoolSource source, const char *reason) {
    if (recording->session->sources & BIT(source))
        spool_write(&recording->file, &recording->descriptions, &(SpoolRecord){SPOOL_STATUS, .id = source},
                    sizeof(SpoolRecord), text_of(reason));
}

typedef enum Life { LIFE_UNKNOWN, LIFE_GOES_ON, LIFE_ENDED } Life;

static Life life_of(const Recording *recording, uint32_t number) {
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/%u" SPOOL_SUFFIX, recording->folder, number);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0) return LIFE_UNKNOWN;
    struct stat about;
    Life life = fstat(file, &about) || !about.st_size ? LIFE_UNKNOWN
                : !flock(file, LOCK_SH | LOCK_NB)     ? LIFE_ENDED
                : errno == EWOULDBLOCK                ? LIFE_GOES_ON
                                                      : LIFE_UNKNOWN;
    close(file);
    return life;
}

void recording_poll(Recording *recording) {
    SpoolSession *session = recording->session;
    int64_t now = spool_now();
    while (recording->next_file < session->files && ARRAY_ADD(recording->living, recording->next_file))
        recording->next_file++;
    size_t kept = 0;
    for (size_t i = 0; i < recording->living.count; i++) {
        SpoolRecord exit = {SPOOL_EXIT, .id = recording->living.items[i], .time = session->watched_until};
        if (life_of(recording, exit.id) == LIFE_ENDED)
            spool_write(&recording->file, &recording->descriptions, &exit, sizeof exit, TEXT(""));
        else
            recording->living.items[kept++] = exit.id;
    }
    recording->living.count = kept;
    session->watched_until = now;
    if (recording->nvml && session_is_on(session)) nvml_sample(recording->nvml, recording);
}

// The sources are read to the end even if the output fails, since the report is still wanted.
static bool write_trace(Recording *recording) {
    ws_error error = {WS_OK};
    Damage damage = {0};
    Output *output = open_output(NULL, recording->output, (OutputOptions){.frame_bytes = PARALLEL_FRAME_BYTES});
    bool ok = recording_write(recording->folder, recording->output, output, &recording->report, &damage, &error);
    console_damage(recording->folder, &damage);
    int status = ok ? EXIT_RAN : console_error(&error);
    recording->keeps_spool |= damage.kinds != 0;
    return output && finish_output(output, status) == EXIT_RAN;
}

// Helpers such as multiprocessing's resource tracker end just after the command, so this waits until the trace is
// written.
static size_t count_outliving(const Recording *recording) {
    size_t count = 0;
    for (size_t i = 0; i < recording->living.count; i++)
        count += life_of(recording, recording->living.items[i]) == LIFE_GOES_ON;
    return count;
}

void recording_finish(Recording *recording, bool has_command_ended) {
    if (recording->is_finished) return;
    recording->is_finished = true;
    recording_poll(recording);
    bool is_cut_short = has_command_ended && session_is_on(recording->session);
    session_switch(recording->session, false);
    recording->is_written = write_trace(recording);
    if (is_cut_short) recording->outliving = count_outliving(recording);
}

void recording_free(Recording *recording) {
    nvml_close(recording->nvml);
    spool_stream_close(&recording->descriptions);
    spool_stream_close(&recording->samples);
    spool_file_end(&recording->file);
    session_close(recording->session);
    ARRAY_FREE(recording->living);
    bool is_needed = recording->is_finished && (recording->keeps_spool || !recording->is_written);
    if (*recording->folder && !is_needed) spool_folder_remove(recording->folder);
}
