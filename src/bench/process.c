/* Memory is limited by watching it. A limit on the address space would stop solvers that only
 * reserve much of it, as Java's do, and would not tell a lack of memory from a crash. */
#include "bench/process.h"

#include "base/array.h"
#include "base/deadline.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const double WATCH_SECONDS = 0.01; /* between two measurements of memory and output */
static const double GRACE_SECONDS = 0.5;

enum {
    PROC_PATH_SIZE = 64,
    BYTES_PER_RUSAGE_UNIT = 1024
};

typedef PGMB_ARRAY(pid_t) pid_list;

typedef struct running {
    const pgmb_launch *launch;
    pid_t leader; /* also the number of its process group */
    bool has_leader_ended;
    double started;
    pgmb_process_end end;
} running;

/* ---- What /proc says ---- */

/* Each thread lists the children that it started. */
static void add_children(pid_t parent, pid_list *list)
{
    char pattern[PROC_PATH_SIZE];
    snprintf(pattern, sizeof pattern, "/proc/%d/task/*/children", parent);
    glob_t threads = {0};
    glob(pattern, GLOB_NOSORT, NULL, &threads);
    char *word = NULL;
    size_t room = 0;
    for (size_t i = 0; i < threads.gl_pathc; i++) {
        FILE *file = fopen(threads.gl_pathv[i], "re");
        for (bool is_open = file; is_open && getdelim(&word, &room, ' ', file) > 0;) {
            pid_t child = (pid_t)strtol(word, NULL, 10);
            is_open = child > 0 && pgmb_array_push(list, child);
        }
        if (file)
            fclose(file);
    }
    free(word);
    globfree(&threads);
}

static size_t resident_bytes(pid_t process)
{
    char path[PROC_PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/statm", process);
    size_t pages = 0;
    FILE *file = fopen(path, "re");
    if (!file)
        return 0;
    bool is_read = fscanf(file, "%*u %zu", &pages) == 1;
    fclose(file);
    return is_read ? pages * (size_t)getpagesize() : 0;
}

static size_t resident_bytes_of_descendants(void)
{
    pid_list descendants = {0};
    add_children(getpid(), &descendants);
    size_t total = 0;
    for (size_t i = 0; i < descendants.count; i++) {
        total += resident_bytes(descendants.items[i]);
        add_children(descendants.items[i], &descendants);
    }
    free(descendants.items);
    return total;
}

/* ---- Starting and ending ---- */

void pgmb_process_prepare(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    /* If this were inherited as ignored, children would vanish without a status. */
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

/* In a process group of its own, with no signal blocked or ignored. Returns an errno, or 0. */
static int start(const pgmb_launch *launch, pid_t *leader)
{
    const int writing = O_WRONLY | O_CREAT | O_APPEND;
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, launch->stdout_path, writing,
                                     DEFFILEMODE);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, launch->stderr_path, writing,
                                     DEFFILEMODE);
    sigset_t signals;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    int error = posix_spawnp(leader, launch->words[0], &files, &attributes, launch->words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

/* As waitpid, and adds up what the child and its own children used. */
static pid_t reap(running *run, pid_t which, int options)
{
    int status = 0;
    struct rusage used;
    pid_t child = wait4(which, &status, options, &used);
    if (child <= 0)
        return child;
    pgmb_process_end *end = &run->end;
    end->cpu_seconds += seconds_of(used.ru_utime) + seconds_of(used.ru_stime);
    end->peak_bytes = PGMB_MAX(end->peak_bytes, (size_t)used.ru_maxrss * BYTES_PER_RUSAGE_UNIT);
    if (child == run->leader) {
        run->has_leader_ended = true;
        end->wait_status = status;
    }
    return child;
}

/* False once no process is left. */
static bool reap_ended(running *run)
{
    pid_t child = 0;
    do
        child = reap(run, -1, WNOHANG);
    while (child > 0);
    return child == 0;
}

/* A process that left the group becomes our child when its parent dies, and so has its turn. */
static void kill_all(running *run)
{
    pid_list children = {0};
    while (reap_ended(run)) {
        kill(-run->leader, SIGKILL);
        children.count = 0;
        add_children(getpid(), &children);
        size_t n_killed = 0;
        for (size_t i = 0; i < children.count; i++)
            if (kill(children.items[i], SIGKILL) == 0)
                n_killed += reap(run, children.items[i], 0) > 0;
        if (n_killed == 0 && reap(run, -run->leader, 0) < 0)
            break;
    }
    free(children.items);
}

/* ---- Watching ---- */

static size_t file_bytes(const char *path)
{
    struct stat info;
    return stat(path, &info) == 0 ? (size_t)info.st_size : 0;
}

static pgmb_stop check_sizes(running *run)
{
    const pgmb_launch *launch = run->launch;
    size_t resident = resident_bytes_of_descendants();
    run->end.peak_bytes = PGMB_MAX(run->end.peak_bytes, resident);
    if (resident > launch->most_bytes)
        return PGMB_STOP_MEMORY;
    size_t written = file_bytes(launch->stdout_path) + file_bytes(launch->stderr_path) +
                     file_bytes(launch->answer_path);
    return written > PGMB_MOST_OUTPUT_BYTES ? PGMB_STOP_OUTPUT : PGMB_STOP_NONE;
}

/* Sleeps until a child ends, or for at most so long. False if the run is cancelled. */
static bool wait_for_child(int child_signals, int cancel_descriptor, double seconds)
{
    struct pollfd events[] = {{.fd = child_signals, .events = POLLIN},
                              {.fd = cancel_descriptor, .events = POLLIN}};
    poll(events, PGMB_COUNT(events), (int)ceil(fmax(seconds, 0) * 1e3));
    struct signalfd_siginfo ignored;
    while (read(child_signals, &ignored, sizeof ignored) > 0)
        continue;
    return events[1].revents == 0;
}

/* After SIGTERM it waits for every process, since a wrapper dies before the solver that it ran. */
static pgmb_stop watch(running *run, int child_signals, int cancel_descriptor)
{
    double most_seconds = run->launch->most_seconds;
    double limit = most_seconds > 0 ? run->started + most_seconds : INFINITY;
    pgmb_stop stop = PGMB_STOP_NONE;
    for (;;) {
        if (!wait_for_child(child_signals, cancel_descriptor,
                            fmin(WATCH_SECONDS, limit - pgmb_now())))
            return PGMB_STOP_CANCELLED;
        if (!reap_ended(run) || (run->has_leader_ended && stop == PGMB_STOP_NONE))
            return stop;
        pgmb_stop excess = check_sizes(run);
        if (excess != PGMB_STOP_NONE)
            return excess;
        if (pgmb_now() < limit)
            continue;
        if (stop == PGMB_STOP_TIME)
            return stop;
        stop = PGMB_STOP_TIME;
        kill(-run->leader, SIGTERM);
        limit += GRACE_SECONDS;
    }
}

pgmb_process_end pgmb_process_run(const pgmb_launch *launch, int cancel_descriptor)
{
    sigset_t child_signal;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    int child_signals = signalfd(-1, &child_signal, SFD_NONBLOCK | SFD_CLOEXEC);
    if (child_signals < 0)
        return (pgmb_process_end){.start_error = errno};

    running run = {launch, .started = pgmb_now()};
    run.end.start_error = start(launch, &run.leader);
    if (run.end.start_error == 0) {
        run.end.stop = watch(&run, child_signals, cancel_descriptor);
        run.end.wall_seconds = pgmb_now() - run.started;
        kill_all(&run);
    }
    close(child_signals);
    return run.end;
}
