/* Linked into a copy of the command with ld's --wrap, so that it sees our own calls and not those
 * of libraries. The environment says which call goes wrong, counting from 1:
 *
 *     PGMB_FAIL_ALLOCATION  that allocation alone fails
 *     PGMB_FAIL_WRITE       the disk is full from that write, sync or rename on
 *     PGMB_KILL_AT_WRITE    the process is killed half way through it
 *     PGMB_SIGNAL_AT_WRITE  the process gets the signal PGMB_SIGNAL there
 *
 * With PGMB_COUNT_CALLS set, the last line of stderr gives the numbers of allocations and writes.
 */
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

static atomic_long n_allocations;
static atomic_long n_writes;

static long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

static bool allocation_fails(void)
{
    if (++n_allocations != setting("PGMB_FAIL_ALLOCATION"))
        return false;
    errno = ENOMEM;
    return true;
}

typedef enum fate {
    SUCCEEDS,
    FAILS,
    IS_TORN
} fate;

static fate next_write(void)
{
    long number = ++n_writes;
    long first_failure = setting("PGMB_FAIL_WRITE");
    if (number == setting("PGMB_SIGNAL_AT_WRITE"))
        raise((int)setting("PGMB_SIGNAL"));
    if (number == setting("PGMB_KILL_AT_WRITE"))
        return IS_TORN;
    if (first_failure == 0 || number < first_failure)
        return SUCCEEDS;
    errno = ENOSPC;
    return FAILS;
}

static ssize_t conclude(fate outcome, ssize_t result)
{
    if (outcome == IS_TORN)
        raise(SIGKILL);
    return result;
}

__attribute__((destructor)) static void report_calls(void)
{
    if (setting("PGMB_COUNT_CALLS"))
        fprintf(stderr, "%ld %ld\n", (long)n_allocations, (long)n_writes);
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);
void *__real_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset);
ssize_t __real_write(int file, const void *bytes, size_t size);
ssize_t __real_pwrite(int file, const void *bytes, size_t size, off_t offset);
ssize_t __real_pwritev(int file, const struct iovec *parts, int count, off_t offset);
int __real_fsync(int file);
int __real_rename(const char *from, const char *to);

void *__wrap_malloc(size_t size)
{
    return allocation_fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return allocation_fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *old, size_t size)
{
    return allocation_fails() ? NULL : __real_realloc(old, size);
}

void *__wrap_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    return allocation_fails() ? MAP_FAILED
                              : __real_mmap(address, size, protection, flags, file, offset);
}

ssize_t __wrap_write(int file, const void *bytes, size_t size)
{
    fate outcome = next_write();
    size_t part = outcome == IS_TORN ? size / 2 : size;
    return outcome == FAILS ? -1 : conclude(outcome, __real_write(file, bytes, part));
}

ssize_t __wrap_pwrite(int file, const void *bytes, size_t size, off_t offset)
{
    fate outcome = next_write();
    size_t part = outcome == IS_TORN ? size / 2 : size;
    return outcome == FAILS ? -1 : conclude(outcome, __real_pwrite(file, bytes, part, offset));
}

ssize_t __wrap_pwritev(int file, const struct iovec *parts, int count, off_t offset)
{
    fate outcome = next_write();
    int n_parts = outcome == IS_TORN ? count / 2 : count;
    return outcome == FAILS ? -1 : conclude(outcome, __real_pwritev(file, parts, n_parts, offset));
}

int __wrap_fsync(int file)
{
    fate outcome = next_write();
    return outcome == SUCCEEDS ? __real_fsync(file) : (int)conclude(outcome, -1);
}

int __wrap_rename(const char *from, const char *to)
{
    fate outcome = next_write();
    return outcome == SUCCEEDS ? __real_rename(from, to) : (int)conclude(outcome, -1);
}
// NOLINTEND(bugprone-reserved-identifier)
