/* The HDF5 library trusts its files: of those with a few damaged bytes, about one in fifty makes it
 * crash or loop for ever. That must cost one model, not the batch. */
#include "io/hdf5_internal.h"

#include "base/array.h"
#include "io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    SUPERBLOCK_VERSION_OFFSET = 8,
    FIRST_CHECKSUMMED_VERSION = 2,
    ROOT_HEADER_BYTES = 1024,
    /* Searching more for a global heap takes longer than opening the file in a child. */
    MOST_SEARCHED_BYTES = 8 << 20,
    /* Far more CPU time than any sound file of its size needs. */
    LEAST_CPU_SECONDS = 5,
    BYTES_PER_CPU_SECOND = 5 << 20,
    WAITS_PER_CPU_SECOND = 60, /* seconds by the clock, for a child that is stuck without working */
    WAIT_MILLISECONDS = 50,
    MOST_ATTEMPTS = 10
};

/* For a child to enter HDF5. It doubles with each attempt, in case the machine is only slow. */
static const double FIRST_START_SECONDS = 0.2;

typedef struct verdict {
    pgmb_status status;
    pgmb_error err;
} verdict;

static bool has_label_starting(const pgmb_source *source, const char *start)
{
    pgmb_source signature = {.bytes = source->bytes, .size = SUPERBLOCK_VERSION_OFFSET};
    return source->size > SUPERBLOCK_VERSION_OFFSET && pgmb_source_is_hdf5(&signature) &&
           source->bytes[SUPERBLOCK_VERSION_OFFSET] >= FIRST_CHECKSUMMED_VERSION &&
           memmem(source->bytes, PGMB_MIN(source->size, ROOT_HEADER_BYTES), start, strlen(start));
}

bool pgmb_hdf5_path_has_label(const char *path, const char *text)
{
    char room[ROOT_HEADER_BYTES];
    pgmb_source head = pgmb_path_head(path, room, sizeof room);
    return has_label_starting(&head, text);
}

/* A file from pgmb_hdf5_create with a label has a checksum on everything that HDF5 interprets,
 * unless it has since gained text of variable length, which goes in a global heap. */
static bool is_checksummed(const pgmb_source *source)
{
    static const char global_heap[] = "GCOL";
    return has_label_starting(source, "pgm-batch") &&
           !memmem(source->bytes, source->size, global_heap, strlen(global_heap));
}

/* The child must die quietly, without the parent's handlers or a core file. */
static void prepare_child(const pgmb_source *source)
{
    const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGALRM};
    for (size_t i = 0; i < PGMB_COUNT(fatal); i++)
        signal(fatal[i], SIG_DFL);
    rlim_t seconds = LEAST_CPU_SECONDS + source->size / BYTES_PER_CPU_SECOND;
    setrlimit(RLIMIT_CPU, &(struct rlimit){seconds, seconds});
    alarm((unsigned)seconds * WAITS_PER_CPU_SECOND);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
}

typedef struct trial {
    const pgmb_source *source;
    pgmb_hdf5_reading *reading;
    void *context;
    pid_t child; /* negative if there is none, and then `failure` is the errno */
    int failure;
    int ends[2]; /* of the pipe that brings a byte once the child has started, and then its verdict
                  */
} trial;

static _Noreturn void run_child(const trial *test)
{
    pgmb_hdf5_unlock(); /* which calls HDF5 */
    if (write(test->ends[1], "", 1) != 1)
        _exit(1);
    pgmb_hdf5_claim();
    prepare_child(test->source);
    verdict found = {0};
    found.status = test->reading(test->source, test->context, &found.err);
    _exit(write(test->ends[1], &found, sizeof found) != sizeof found);
}

static herr_t fork_inside_hdf5(hid_t list, const char *property, void *context)
{
    (void)list, (void)property;
    trial *test = context;
    test->child = fork();
    test->failure = errno;
    if (test->child == 0)
        run_child(test);
    return 1; /* ends the iteration */
}

/* A thread of the host program may be inside HDF5, and the child would wait for it for ever. HDF5
 * lets no other thread in while it calls back, so the fork is made from a callback. Under our own
 * lock, no other child inherits the writing end of the pipe. */
static void start_child(trial *test)
{
    test->child = -1;
    pgmb_hdf5_lock();
    if (pipe2(test->ends, O_CLOEXEC) == 0) {
        test->failure = ENOMEM;
        H5Piterate(H5P_LINK_ACCESS_DEFAULT, NULL, fork_inside_hdf5, test);
        close(test->ends[1]);
        if (test->child < 0)
            close(test->ends[0]);
    } else {
        test->failure = errno;
    }
    pgmb_hdf5_unlock();
}

static bool can_read(const trial *test)
{
    return poll(&(struct pollfd){test->ends[0], POLLIN, 0}, 1, WAIT_MILLISECONDS) > 0;
}

/* A thread that was just queueing for HDF5 at the fork can still leave the child locked out. */
static bool has_started(const trial *test, double seconds)
{
    double end = pgmb_now() + seconds;
    while (!can_read(test))
        if (pgmb_now() > end)
            return false;
    char byte;
    return read(test->ends[0], &byte, 1) == 1;
}

static pgmb_status await_verdict(const trial *test, pgmb_error *err)
{
    while (!can_read(test))
        PGMB_TRY(pgmb_source_poll(test->source, err));
    verdict heard;
    if (read(test->ends[0], &heard, sizeof heard) != sizeof heard)
        return pgmb_fail_at(err, test->source->name, 0, "the HDF5 file is damaged");
    *err = heard.err;
    return heard.status;
}

static void end_child(const trial *test, bool is_running)
{
    if (is_running)
        kill(test->child, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(test->child, NULL, 0));
    close(test->ends[0]);
}

static pgmb_status try_in_child(const pgmb_source *source, pgmb_hdf5_reading *reading,
                                void *context, pgmb_error *err)
{
    trial test = {source, reading, context, .child = -1};
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        start_child(&test);
        if (test.child < 0)
            break;
        if (has_started(&test, FIRST_START_SECONDS * (1 << attempt))) {
            pgmb_status status = await_verdict(&test, err);
            end_child(&test, status == PGMB_TIMEOUT);
            return status;
        }
        end_child(&test, true);
        test.failure = ETIMEDOUT;
        PGMB_TRY(pgmb_source_poll(source, err));
    }
    return pgmb_fail_at(err, source->name, 0, "cannot start a process to check the file: %s",
                        strerror(test.failure));
}

pgmb_status pgmb_hdf5_try_reading(const pgmb_source *source, pgmb_hdf5_reading *reading,
                                  void *context, pgmb_error *err)
{
    if (!pgmb_source_is_hdf5(source) || is_checksummed(source))
        return PGMB_OK;
    return try_in_child(source, reading, context, err);
}

pgmb_status pgmb_hdf5_try_opening(const pgmb_source *source, pgmb_hdf5_reading *opening,
                                  void *context, pgmb_error *err)
{
    if (source->size > MOST_SEARCHED_BYTES)
        return try_in_child(source, opening, context, err);
    return pgmb_hdf5_try_reading(source, opening, context, err);
}
