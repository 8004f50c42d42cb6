#include "io/archive.h"

#include "base/error.h"
#include "io/archive_cursor.h"
#include "io/path.h"
#include "model/limits.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    /* For the models of all open archives. Small sets then take one pass, in any order. */
    HELD_BYTES = 32 << 20,
    /* Each has a descriptor, and for xz megabytes of dictionary. */
    MOST_IDLE_CURSORS = 16
};

struct pgmb_archive {
    pgmb_archive *next;
    char *path;
    struct stat file;
    size_t n_users;
    pgmb_archive_index index;
};

typedef struct idle_cursor {
    const pgmb_archive *archive;
    pgmb_archive_cursor *cursor;
} idle_cursor;

/* The lock guards these, and each archive's `next` and `n_users`. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pgmb_archive *archives;
static idle_cursor idle[MOST_IDLE_CURSORS]; /* the longest idle first */
static size_t n_idle;

/* ---- Cursors ----
 *
 * A cursor that has read a file waits for a later one. So while files are read in about the order
 * of the archive, each thread goes through it at most once. */

static pgmb_archive_cursor *remove_idle(size_t index)
{
    pgmb_archive_cursor *cursor = idle[index].cursor;
    memmove(&idle[index], &idle[index + 1], (--n_idle - index) * sizeof *idle);
    return cursor;
}

/* The nearest that has not passed the entry, or NULL. */
static pgmb_archive_cursor *take_cursor(const pgmb_archive *archive, size_t entry)
{
    pthread_mutex_lock(&lock);
    size_t best = n_idle, best_position = 0;
    for (size_t i = 0; i < n_idle; i++) {
        size_t position = pgmb_archive_cursor_position(idle[i].cursor);
        if (idle[i].archive == archive && position <= entry && position >= best_position) {
            best = i;
            best_position = position;
        }
    }
    pgmb_archive_cursor *cursor = best < n_idle ? remove_idle(best) : NULL;
    pthread_mutex_unlock(&lock);
    return cursor;
}

static void return_cursor(const pgmb_archive *archive, pgmb_archive_cursor *cursor)
{
    pthread_mutex_lock(&lock);
    if (n_idle == MOST_IDLE_CURSORS)
        pgmb_archive_cursor_close(remove_idle(0));
    idle[n_idle++] = (idle_cursor){archive, cursor};
    pthread_mutex_unlock(&lock);
}

/* ---- Open archives ---- */

static size_t locate_archive(const char *path, char prefix[PATH_MAX], struct stat *file)
{
    for (size_t length = 0; path[length];) {
        length += 1 + strcspn(path + length + 1, "/");
        if (length >= PATH_MAX)
            break;
        memcpy(prefix, path, length);
        prefix[length] = '\0';
        if (pgmb_path_names_archive(prefix) && stat(prefix, file) == 0 && S_ISREG(file->st_mode))
            return length;
    }
    return 0;
}

size_t pgmb_archive_path_length(const char *path)
{
    char prefix[PATH_MAX];
    struct stat file;
    return locate_archive(path, prefix, &file);
}

static bool is_unchanged(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino && a->st_size == b->st_size &&
           a->st_ctim.tv_sec == b->st_ctim.tv_sec && a->st_ctim.tv_nsec == b->st_ctim.tv_nsec;
}

static void free_archive(pgmb_archive *archive)
{
    for (size_t i = n_idle; i-- > 0;)
        if (idle[i].archive == archive)
            pgmb_archive_cursor_close(remove_idle(i));
    pgmb_archive_index_free(&archive->index);
    free(archive->path);
    free(archive);
}

static void free_unused_but(const pgmb_archive *spared)
{
    for (pgmb_archive **place = &archives; *place;) {
        pgmb_archive *archive = *place;
        if (archive->n_users > 0 || archive == spared) {
            place = &archive->next;
        } else {
            *place = archive->next;
            free_archive(archive);
        }
    }
}

static pgmb_status add_archive(const char *path, const struct stat *file, pgmb_walk_filter *filter,
                               pgmb_archive **added, pgmb_error *err)
{
    free_unused_but(NULL);
    size_t room_bytes = HELD_BYTES;
    for (const pgmb_archive *other = archives; other; other = other->next)
        room_bytes -= other->index.taken_bytes;
    pgmb_archive *archive = malloc(sizeof *archive);
    if (!archive)
        return pgmb_fail_memory(err);
    *archive = (pgmb_archive){archives, realpath(path, NULL), .file = *file};
    pgmb_status status = pgmb_archive_index_build(&archive->index, path, filter, room_bytes, err);
    if (status == PGMB_OK && !archive->path)
        status = pgmb_fail_memory(err);
    if (status == PGMB_OK)
        *added = archives = archive;
    else
        free_archive(archive);
    return status;
}

/* Opens the archive that a path leads into, and sets `length` to that of the archive's own path. */
static pgmb_status open_archive(const char *path, pgmb_walk_filter *filter, pgmb_archive **opened,
                                size_t *length, pgmb_error *err)
{
    char prefix[PATH_MAX];
    struct stat file;
    *opened = NULL;
    *length = locate_archive(path, prefix, &file);
    if (*length == 0)
        return pgmb_fail(err, PGMB_ERROR, "cannot read: %s", strerror(ENOTDIR));
    pthread_mutex_lock(&lock);
    pgmb_archive *archive = archives;
    while (archive && !is_unchanged(&archive->file, &file))
        archive = archive->next;
    pgmb_status status = archive ? PGMB_OK : add_archive(prefix, &file, filter, &archive, err);
    if (status == PGMB_OK)
        archive->n_users++;
    pthread_mutex_unlock(&lock);
    *opened = archive;
    return status;
}

pgmb_status pgmb_archive_open(const char *path, pgmb_walk_filter *filter, pgmb_archive **archive,
                              pgmb_error *err)
{
    size_t length;
    return open_archive(path, filter, archive, &length, err);
}

/* The last to be closed stays indexed, since the next path will likely lead into it too. */
void pgmb_archive_close(pgmb_archive *archive)
{
    if (!archive)
        return;
    pthread_mutex_lock(&lock);
    if (--archive->n_users == 0)
        free_unused_but(archive);
    pthread_mutex_unlock(&lock);
}

const pgmb_archive_index *pgmb_archive_contents(const pgmb_archive *archive)
{
    return &archive->index;
}

/* ---- Their files ---- */

typedef struct member_reader {
    pgmb_archive *archive;
    const pgmb_member *member;
    size_t n_read;               /* of its held bytes */
    pgmb_archive_cursor *cursor; /* if it has none */
    bool has_failed;
} member_reader;

static pgmb_status find_member(const char *path, member_reader *reader, pgmb_error *err)
{
    size_t length;
    PGMB_TRY(open_archive(path, NULL, &reader->archive, &length, err));
    reader->member = pgmb_archive_index_find(&reader->archive->index, path + length);
    return reader->member ? PGMB_OK : pgmb_fail(err, PGMB_ERROR, "the archive has no such file");
}

bool pgmb_member_size(const char *path, size_t *size)
{
    member_reader reader = {0};
    pgmb_error ignored;
    bool exists = find_member(path, &reader, &ignored) == PGMB_OK;
    *size = exists && reader.member->size != SIZE_MAX ? reader.member->size : 0;
    pgmb_archive_close(reader.archive);
    return exists;
}

static pgmb_status reach_member(member_reader *reader, const pgmb_deadline *deadline,
                                pgmb_error *err)
{
    const pgmb_member *member = reader->member;
    if (member->link)
        return pgmb_fail(err, PGMB_ERROR, "this is a link to no file of the archive");
    if (member->size != SIZE_MAX && member->size > PGMB_MAX_INFLATED_BYTES)
        return pgmb_fail(err, PGMB_ERROR, "a file in an archive is limited to %zu bytes; unpack it",
                         PGMB_MAX_INFLATED_BYTES);
    if (member->bytes)
        return PGMB_OK;
    reader->cursor = take_cursor(reader->archive, member->entry);
    pgmb_status status = PGMB_OK;
    if (!reader->cursor)
        status = pgmb_archive_cursor_open(reader->archive->path, &reader->cursor, err);
    while (status == PGMB_OK && pgmb_archive_cursor_position(reader->cursor) <= member->entry) {
        PGMB_TRY(pgmb_deadline_check(deadline, err));
        pgmb_archive_header header;
        status = pgmb_archive_cursor_next(reader->cursor, &header, err);
        if (status == PGMB_OK && !header.name)
            status = pgmb_fail(err, PGMB_ERROR, "the archive has changed since it was listed");
    }
    reader->has_failed = status != PGMB_OK;
    return status;
}

static pgmb_status read_member(void *context, char *room, size_t size, size_t *n_read,
                               pgmb_error *err)
{
    member_reader *reader = context;
    if (reader->cursor) {
        pgmb_status status = pgmb_archive_cursor_read(reader->cursor, room, size, n_read, err);
        reader->has_failed = status != PGMB_OK;
        return status;
    }
    *n_read = PGMB_MIN(size, reader->member->size - reader->n_read);
    memcpy(room, reader->member->bytes + reader->n_read, *n_read);
    reader->n_read += *n_read;
    return PGMB_OK;
}

static void close_member(void *context)
{
    member_reader *reader = context;
    if (reader->has_failed)
        pgmb_archive_cursor_close(reader->cursor);
    else if (reader->cursor)
        return_cursor(reader->archive, reader->cursor);
    pgmb_archive_close(reader->archive);
    free(reader);
}

pgmb_status pgmb_member_open(const char *path, const pgmb_deadline *deadline,
                             pgmb_supplier *supplier, pgmb_error *err)
{
    member_reader *reader = calloc(1, sizeof *reader);
    if (!reader)
        return pgmb_fail_memory(err);
    pgmb_status status = find_member(path, reader, err);
    if (status == PGMB_OK)
        status = reach_member(reader, deadline, err);
    if (status == PGMB_OK)
        *supplier = (pgmb_supplier){read_member, close_member, reader};
    else
        close_member(reader);
    return status;
}
