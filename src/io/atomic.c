#include "io/atomic.h"

#include "base/error.h"
#include "io/path.h"
#include "io/temporaries.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

static pgmb_status fail_and_discard(pgmb_atomic_file *file, pgmb_error *err)
{
    pgmb_error_format(err, file->name, 0, "cannot write: %s", strerror(errno));
    pgmb_atomic_discard(file);
    return PGMB_ERROR;
}

/* /dev/stdout may lead to a regular file that the shell opened, perhaps for appending. */
static bool is_stdout(const struct stat *target)
{
    struct stat output;
    return fstat(STDOUT_FILENO, &output) == 0 && output.st_dev == target->st_dev &&
           output.st_ino == target->st_ino;
}

typedef struct name_prefix {
    char text[sizeof ".pgm-batch-0123456789abcdef-"];
} name_prefix;

/* How the temporary names for a file start. Its own name might leave no room for the rest. */
static name_prefix prefix_for(const char *base)
{
    name_prefix prefix;
    snprintf(prefix.text, sizeof prefix.text, ".pgm-batch-%016" PRIx64 "-",
             XXH3_64bits(base, strlen(base)));
    return prefix;
}

/* Returns its descriptor, or -1 with errno set. */
static int create_temporary(pgmb_atomic_file *file)
{
    static atomic_uint serial;
    const char *base = pgmb_path_base(file->final_path);
    for (;;) {
        char *path;
        if (asprintf(&path, "%.*s%s%d-%u.tmp", (int)(base - file->final_path), file->final_path,
                     prefix_for(base).text, (int)getpid(), serial++) < 0)
            return -1;
        int descriptor = pgmb_temporary_create(path);
        if (descriptor >= 0) {
            file->temporary_path = path;
            return descriptor;
        }
        free(path);
        if (errno != EEXIST)
            return -1;
    }
}

static int open_target(pgmb_atomic_file *file, const char *path)
{
    struct stat target;
    bool exists = stat(path, &target) == 0;
    if (pgmb_path_is_stream(path) || (exists && is_stdout(&target)))
        return fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (exists && !S_ISREG(target.st_mode))
        return open(path, O_WRONLY | O_CLOEXEC);
    if (exists ? access(path, W_OK) != 0 : errno != ENOENT)
        return -1;

    char followed[PATH_MAX];
    file->final_path = strdup(pgmb_path_follow_links(path, followed));
    int descriptor = file->final_path ? create_temporary(file) : -1;
    /* Some file systems have no permissions to keep. */
    if (descriptor >= 0 && exists)
        (void)fchmod(descriptor, target.st_mode & ACCESSPERMS);
    return descriptor;
}

pgmb_status pgmb_atomic_open(pgmb_atomic_file *file, const char *path, pgmb_error *err)
{
    *file = (pgmb_atomic_file){.name = strdup(pgmb_path_is_stream(path) ? "stdout" : path)};
    if (!file->name)
        return pgmb_fail_memory(err);
    file->descriptor = open_target(file, path);
    return file->descriptor < 0 ? fail_and_discard(file, err) : PGMB_OK;
}

void pgmb_atomic_write_back(const pgmb_atomic_file *file)
{
    if (file->temporary_path)
        sync_file_range(file->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
}

pgmb_status pgmb_atomic_commit(pgmb_atomic_file *file, pgmb_error *err)
{
    if (file->temporary_path && fsync(file->descriptor) != 0)
        return fail_and_discard(file, err);
    int closed = close(file->descriptor);
    file->descriptor = -1;
    if (closed != 0 || (file->temporary_path && rename(file->temporary_path, file->final_path)))
        return fail_and_discard(file, err);
    pgmb_temporary_forget(file->temporary_path);
    free(file->temporary_path);
    file->temporary_path = NULL;
    pgmb_atomic_discard(file);
    return PGMB_OK;
}

void pgmb_atomic_discard(pgmb_atomic_file *file)
{
    if (file->name && file->descriptor >= 0)
        close(file->descriptor);
    if (file->temporary_path)
        unlink(file->temporary_path);
    pgmb_temporary_forget(file->temporary_path);
    free(file->name);
    free(file->final_path);
    free(file->temporary_path);
    *file = (pgmb_atomic_file){0};
}

void pgmb_atomic_remove_stale(const char *path)
{
    char followed[PATH_MAX], parent[PATH_MAX];
    path = pgmb_path_follow_links(path, followed);
    const char *base = pgmb_path_base(path);
    snprintf(parent, sizeof parent, "%.*s.", (int)(base - path), path);
    DIR *directory = opendir(parent);
    if (!directory)
        return;
    name_prefix prefix = prefix_for(base);
    for (const struct dirent *entry; (entry = readdir(directory));)
        if (strncmp(entry->d_name, prefix.text, strlen(prefix.text)) == 0)
            unlinkat(dirfd(directory), entry->d_name, 0);
    closedir(directory);
}
