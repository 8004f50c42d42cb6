#include "bench/supervisor.h"

#include "base/error.h"
#include "io/scratch.h"

#include <errno.h>
#include <ftw.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_OPEN_DIRECTORIES = 16
};

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place)
{
    (void)info, (void)kind;
    if (place->level > 0)
        remove(path);
    return 0;
}

void pgmb_supervisor_empty_directory(const pgmb_supervisor *supervisor)
{
    nftw(supervisor->directory, remove_entry, MOST_OPEN_DIRECTORIES,
         FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static void remove_directory(const pgmb_supervisor *supervisor)
{
    pgmb_supervisor_empty_directory(supervisor);
    rmdir(supervisor->directory);
}

pgmb_status pgmb_supervisor_open(pgmb_supervisor *supervisor, pgmb_error *err)
{
    /* The path is absolute, since a solver's script may change its directory. */
    char *parent = realpath(pgmb_scratch_directory(), NULL);
    char *path = NULL;
    if (parent && asprintf(&path, "%s/pgm-batch-XXXXXX", parent) < 0)
        path = NULL;
    supervisor->directory = path ? mkdtemp(path) : NULL;
    int cause = errno;
    free(parent);
    if (supervisor->directory)
        return PGMB_OK;
    free(path);
    return pgmb_fail_at(err, pgmb_scratch_directory(), 0,
                        "cannot make a directory for the solver's files: %s", strerror(cause));
}

/* Runs the solver once for each byte that comes, until the other end is closed. */
static _Noreturn void serve(const pgmb_supervisor *supervisor, const pgmb_launch *launch,
                            int socket)
{
    pgmb_process_prepare();
    /* What ends our whole process group must not end the one that cleans up. */
    setpgid(0, 0);
    setenv("TMPDIR", supervisor->directory, true);
    for (char request = 0; recv(socket, &request, 1, 0) == 1;) {
        pgmb_process_end end = pgmb_process_run(launch, socket);
        send(socket, &end, sizeof end, MSG_NOSIGNAL);
    }
    remove_directory(supervisor);
    _exit(EXIT_SUCCESS);
}

pgmb_status pgmb_supervisor_fork(pgmb_supervisor *supervisor, const pgmb_launch *launch,
                                 const pgmb_supervisor *earlier, size_t n_earlier, pgmb_error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return pgmb_fail(err, PGMB_ERROR, "cannot start a process: %s", strerror(errno));
    pid_t process = fork();
    if (process == 0) {
        close(ends[0]);
        for (size_t i = 0; i < n_earlier; i++)
            close(earlier[i].socket);
        serve(supervisor, launch, ends[1]);
    }
    int cause = errno;
    close(ends[1]);
    if (process < 0) {
        close(ends[0]);
        return pgmb_fail(err, PGMB_ERROR, "cannot start a process: %s", strerror(cause));
    }
    supervisor->process = process;
    supervisor->socket = ends[0];
    return PGMB_OK;
}

void pgmb_supervisor_start_solver(const pgmb_supervisor *supervisor)
{
    /* If this fails, the supervisor is gone, and waiting for it says so. */
    send(supervisor->socket, "", 1, MSG_NOSIGNAL);
}

bool pgmb_supervisor_wait(const pgmb_supervisor *supervisor, double seconds, pgmb_process_end *end)
{
    struct pollfd reply = {.fd = supervisor->socket, .events = POLLIN};
    if (poll(&reply, 1, (int)ceil(seconds * 1e3)) <= 0)
        return false;
    if (recv(supervisor->socket, end, sizeof *end, 0) != sizeof *end)
        *end = (pgmb_process_end){.start_error = ECHILD};
    return true;
}

void pgmb_supervisor_cancel(const pgmb_supervisor *supervisor)
{
    shutdown(supervisor->socket, SHUT_WR);
}

void pgmb_supervisor_close(pgmb_supervisor *supervisor)
{
    if (supervisor->process > 0) {
        close(supervisor->socket);
        while (waitpid(supervisor->process, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    if (supervisor->directory)
        remove_directory(supervisor);
    free(supervisor->directory);
}
