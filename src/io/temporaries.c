#include "io/temporaries.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct temporary {
    const char *path;
    struct temporary *next;
} temporary;

static pid_t owner; /* 0 if there is no list */
static temporary *first;
static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;

/* A handler cannot take the lock. So a thread changes the list only while it is counted here, and
 * meanwhile takes no signal and does not allocate; a handler waits until none is counted. */
static atomic_int n_changing;
static atomic_bool is_ending;

static void begin_change(sigset_t *usual_mask)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, usual_mask);
    n_changing++;
    if (!is_ending)
        return;
    n_changing--;
    for (;;)
        pause();
}

static void end_change(const sigset_t *usual_mask)
{
    n_changing--;
    pthread_sigmask(SIG_SETMASK, usual_mask, NULL);
}

static int create(const char *path)
{
    return open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
}

void pgmb_temporaries_track(void)
{
    owner = getpid();
}

int pgmb_temporary_create(const char *path)
{
    if (!owner)
        return create(path);
    temporary *entry = malloc(sizeof *entry);
    if (!entry)
        return -1;
    sigset_t mask;
    begin_change(&mask);
    int descriptor = create(path);
    int cause = errno;
    if (descriptor >= 0) {
        pthread_mutex_lock(&list_lock);
        *entry = (temporary){path, first};
        first = entry;
        pthread_mutex_unlock(&list_lock);
    }
    end_change(&mask);
    if (descriptor < 0)
        free(entry);
    errno = cause;
    return descriptor;
}

void pgmb_temporary_forget(const char *path)
{
    if (!owner || !path)
        return;
    sigset_t mask;
    begin_change(&mask);
    pthread_mutex_lock(&list_lock);
    temporary **link = &first;
    while (*link && (*link)->path != path)
        link = &(*link)->next;
    temporary *entry = *link;
    if (entry)
        *link = entry->next;
    pthread_mutex_unlock(&list_lock);
    end_change(&mask);
    free(entry);
}

void pgmb_temporaries_remove(void)
{
    /* A forked child has a copy of the list, but the files are its parent's. */
    if (getpid() != owner)
        return;
    is_ending = true;
    while (n_changing > 0)
        continue;
    for (const temporary *entry = first; entry; entry = entry->next)
        unlink(entry->path);
}
