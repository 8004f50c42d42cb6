#include "io/path.h"

#include "base/array.h"
#include "base/error.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

static bool ends_with(const char *path, size_t length, const char *suffix)
{
    size_t suffix_length = strlen(suffix);
    return length >= suffix_length &&
           strncasecmp(path + length - suffix_length, suffix, suffix_length) == 0;
}

bool pgmb_path_is_stream(const char *path)
{
    return strcmp(path, "-") == 0;
}

pgmb_compression pgmb_path_compression(const char *path)
{
    const char *dot = strrchr(path, '.');
    for (pgmb_compression kind = PGMB_GZIP; dot && kind < PGMB_N_COMPRESSIONS; kind++)
        if (strcasecmp(dot, pgmb_codecs[kind].suffix) == 0)
            return kind;
    return PGMB_PLAIN;
}

bool pgmb_path_names_archive(const char *path)
{
    static const char *const suffixes[] = {".zip", ".tar",  ".tgz", ".txz",
                                           ".tbz", ".tbz2", ".tzst"};
    size_t length = pgmb_path_plain_length(path);
    for (size_t i = 0; i < PGMB_COUNT(suffixes); i++)
        if (ends_with(path, length, suffixes[i]))
            return true;
    return false;
}

size_t pgmb_path_plain_length(const char *path)
{
    return strlen(path) - strlen(pgmb_codecs[pgmb_path_compression(path)].suffix);
}

size_t pgmb_path_stem_length(const char *path)
{
    size_t length = pgmb_path_plain_length(path);
    const char *base = pgmb_path_base(path);
    const char *dot = memrchr(base, '.', length - (size_t)(base - path));
    return dot && dot > base ? (size_t)(dot - path) : length;
}

bool pgmb_path_has_suffix(const char *path, const char *suffix)
{
    return ends_with(path, pgmb_path_plain_length(path), suffix);
}

const char *pgmb_path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool look_up(const char *path, struct stat *file)
{
    return !pgmb_path_is_stream(path) && stat(path, file) == 0;
}

bool pgmb_path_is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return look_up(a, &first) && look_up(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool pgmb_path_is_directory(const char *path)
{
    struct stat file;
    return look_up(path, &file) && S_ISDIR(file.st_mode);
}

const char *pgmb_path_follow_links(const char *path, char room[PATH_MAX])
{
    for (int n_followed = 0; n_followed < MAXSYMLINKS; n_followed++) {
        char target[PATH_MAX];
        ssize_t length = readlink(path, target, sizeof target);
        if (length <= 0)
            break;
        size_t kept = *target == '/' ? 0 : (size_t)(pgmb_path_base(path) - path);
        if (kept + (size_t)length >= PATH_MAX)
            break;
        memmove(room, path, kept);
        memcpy(room + kept, target, (size_t)length);
        room[kept + (size_t)length] = '\0';
        path = room;
    }
    return path;
}

pgmb_status pgmb_path_make_parents(const char *path, pgmb_error *err)
{
    char *prefix = strdup(path);
    if (!prefix)
        return pgmb_fail_memory(err);
    pgmb_status status = PGMB_OK;
    for (char *slash = strchr(prefix, '/'); slash && status == PGMB_OK;
         slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (slash > prefix && mkdir(prefix, ACCESSPERMS) != 0 && errno != EEXIST)
            status = pgmb_fail_at(err, prefix, 0, "cannot create: %s", strerror(errno));
        *slash = '/';
    }
    free(prefix);
    return status;
}
