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
    WAIT_MILLISECONDS = 50
};

typedef struct verdict {
    pgmb_status status;
    pgmb_error err;
} verdict;

static bool has_label_starting(const pgmb_source *source, const char *start)
{
    return pgmb_source_is_hdf5(source) && source->size > SUPERBLOCK_VERSION_OFFSET &&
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

static pgmb_status await_verdict(const pgmb_source *source, int descriptor, pgmb_error *err)
{
    while (poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, WAIT_MILLISECONDS) <= 0)
        PGMB_TRY(pgmb_source_poll(source, err));
    verdict heard;
    if (read(descriptor, &heard, sizeof heard) != sizeof heard)
        return pgmb_fail_at(err, source->name, 0, "the HDF5 file is damaged");
    *err = heard.err;
    return heard.status;
}

static pgmb_status try_in_child(const pgmb_source *source, pgmb_hdf5_reading *reading,
                                void *context, pgmb_error *err)
{
    /* Under the lock no thread is inside HDF5, and no other child inherits the writing end. */
    int ends[2] = {-1, -1};
    pgmb_hdf5_lock();
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    int failure = errno;
    if (child != 0 && ends[1] >= 0)
        close(ends[1]);
    pgmb_hdf5_unlock();

    if (child == 0) {
        prepare_child(source);
        verdict found = {0};
        found.status = reading(source, context, &found.err);
        _exit(write(ends[1], &found, sizeof found) != sizeof found);
    }
    pgmb_status status;
    if (child > 0) {
        status = await_verdict(source, ends[0], err);
        if (status == PGMB_TIMEOUT)
            kill(child, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    } else {
        status = pgmb_fail_at(err, source->name, 0, "cannot start a process to check the file: %s",
                              strerror(failure));
    }
    if (ends[0] >= 0)
        close(ends[0]);
    return status;
}

pgmb_status pgmb_hdf5_rehearse(const pgmb_source *source, pgmb_hdf5_reading *reading, void *context,
                               pgmb_error *err)
{
    if (!pgmb_source_is_hdf5(source) || is_checksummed(source))
        return PGMB_OK;
    return try_in_child(source, reading, context, err);
}

pgmb_status pgmb_hdf5_rehearse_opening(const pgmb_source *source, pgmb_hdf5_reading *opening,
                                       void *context, pgmb_error *err)
{
    if (source->size > MOST_SEARCHED_BYTES)
        return try_in_child(source, opening, context, err);
    return pgmb_hdf5_rehearse(source, opening, context, err);
}
