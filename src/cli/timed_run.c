#include "cli/timed_run.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cli/child.h"
#include "cli/console.h"

enum { GRACE_MS = 2000, GRACE_STEP_MS = 10, READ_BYTES = 64 << 10, LAST_READS = 64, SHOWN_LINES = 10 };
enum { OUTPUT, ERRORS, SIGNALS, WATCHED };

typedef struct Watch {
    struct pollfd files[WATCHED];
    pid_t child;
    bool has_exited;
    int interruption;
    TimedRun *run;
} Watch;

// One that we were started to ignore, as by nohup, is none.
static sigset_t interruptions(void) {
    static const int NUMBERS[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++) {
        struct sigaction action;
        if (!sigaction(NUMBERS[i], NULL, &action) && action.sa_handler != SIG_IGN) sigaddset(&set, NUMBERS[i]);
    }
    return set;
}

void interruptions_hold(void) {
    sigset_t set = interruptions();
    sigprocmask(SIG_BLOCK, &set, NULL);
}

void interruptions_release(void) {
    sigset_t set = interruptions();
    sigprocmask(SIG_UNBLOCK, &set, NULL);
}

static void read_pipe(struct pollfd *end, Buffer *into) {
    char bytes[READ_BYTES];
    ssize_t count = read(end->fd, bytes, sizeof bytes);
    if (count > 0) buffer_add(into, bytes, (size_t)count);
    if (count > 0 || (count < 0 && errno == EINTR)) return;
    close(end->fd);
    end->fd = -1;
}

// False if nothing happened in that time.
static bool attend(Watch *watch, int64_t milliseconds) {
    if (poll(watch->files, WATCHED, (int)MIN(milliseconds, INT32_MAX)) <= 0) return false;
    if (watch->files[OUTPUT].revents) read_pipe(&watch->files[OUTPUT], &watch->run->output);
    if (watch->files[ERRORS].revents) read_pipe(&watch->files[ERRORS], &watch->run->errors);
    struct signalfd_siginfo event;
    while (read(watch->files[SIGNALS].fd, &event, sizeof event) > 0)
        if (event.ssi_signo != SIGCHLD) watch->interruption = (int)event.ssi_signo;
    siginfo_t end = {0};
    if (!watch->has_exited && !waitid(P_PID, (id_t)watch->child, &end, WEXITED | WNOHANG | WNOWAIT) && end.si_pid) {
        watch->run->status = child_wait(watch->child);
        watch->has_exited = true;
    }
    return true;
}

// The grace lets a traced program flush its files.
static void end_group(Watch *watch, int first_signal) {
    kill(-watch->child, first_signal);
    for (int64_t due = now_ms() + GRACE_MS; !kill(-watch->child, 0) && now_ms() < due;)
        attend(watch, GRACE_STEP_MS);
    kill(-watch->child, SIGKILL);
    if (watch->has_exited) return;
    kill(watch->child, SIGKILL); // it may have left its group
    watch->run->status = child_wait(watch->child);
    watch->has_exited = true;
}

static void watch_to_end(Watch *watch, int64_t seconds) {
    int64_t left = MIN(seconds, INT32_MAX) * 1000, due = now_ms() + left;
    for (; !watch->has_exited && !watch->interruption && left > 0; left = due - now_ms())
        attend(watch, left);
    watch->run->has_timed_out = !watch->has_exited && !watch->interruption;
    if (!watch->has_exited || watch->interruption)
        end_group(watch, watch->interruption ? watch->interruption : SIGTERM);
    // What it left running may keep the pipes open, and even go on writing.
    for (int reads = 0; reads < LAST_READS && attend(watch, 0); reads++)
        continue;
    watch->run->was_interrupted = watch->interruption != 0;
    if (watch->interruption) raise(watch->interruption);
}

static bool open_pipe(struct pollfd *ours, int *theirs) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC)) return false;
    ours->fd = ends[0];
    *theirs = ends[1];
    return true;
}

bool timed_run(const char *const *words, int64_t seconds, RunOutput output, TimedRun *run, ws_error *error) {
    *run = (TimedRun){0};
    sigset_t watched = interruptions(), before;
    sigaddset(&watched, SIGCHLD);
    signal(SIGCHLD, SIG_DFL); // were it ignored, exit statuses would be thrown away
    sigprocmask(SIG_BLOCK, &watched, &before);
    Watch watch = {{{-1, POLLIN}, {-1, POLLIN}, {signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK), POLLIN}},
                   .run = run};
    ChildOptions options = {.words = words, .has_own_group = true, .has_no_input = true};
    if (watch.files[SIGNALS].fd >= 0 &&
        (output == RUN_SHOWS_OUTPUT ||
         (open_pipe(&watch.files[OUTPUT], &options.output) && open_pipe(&watch.files[ERRORS], &options.errors))))
        watch.child = child_start(options, error);
    else
        fail_system(error, errno, "cannot watch a program");
    if (options.output) close(options.output);
    if (options.errors) close(options.errors);
    if (watch.child) watch_to_end(&watch, seconds);
    for (size_t i = 0; i < WATCHED; i++)
        if (watch.files[i].fd >= 0) close(watch.files[i].fd);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return watch.child && (!(run->output.failed || run->errors.failed) || fail_memory(error));
}

void timed_run_show_ending(const TimedRun *run) {
    Text all = text_trim(buffer_view(run->errors.length ? &run->errors : &run->output));
    size_t start = all.length;
    for (int lines = 0; start && (all.data[start - 1] != '\n' || ++lines < SHOWN_LINES);)
        start--;
    for (Text rest = text_from(all, start), line; all.length && text_split(&rest, '\n', &line);)
        console_say("  ", "%.*s", TEXT_ARGS(line));
}

Text timed_run_last_complaint(const TimedRun *run) {
    Text last = TEXT("");
    for (Text rest = buffer_view(&run->errors), line; text_split(&rest, '\n', &line);)
        if (text_trim(line).length) last = text_trim(line);
    return last;
}

void timed_run_free(TimedRun *run) {
    buffer_free(&run->output);
    buffer_free(&run->errors);
}
