#include "batch/spool.h"

#include "base/error.h"
#include "base/hash.h"
#include "base/option_name.h"
#include "io/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

/* Raise the version whenever a frame, or what one holds, changes its layout. */
#define NAME "pgm-batch spool"
static const char SIGNATURE[] = NAME " version 2\n";

enum {
    NAME_BYTES = sizeof NAME - 1,
    FIRST_OFFSET = sizeof SIGNATURE - 1,
    PADDING_BYTES = 256 << 10
};

static pgmb_status fail(const pgmb_spool *spool, const char *action, pgmb_error *err)
{
    return pgmb_fail_at(err, spool->path ? spool->path : pgmb_scratch_directory(), 0,
                        "cannot %s: %s", action, strerror(errno));
}

static uint64_t checksum_of(pgmb_spool_frame frame, const void *bytes)
{
    uint64_t checksum = frame.checksum = 0;
    pgmb_hash_bytes(&checksum, &frame, sizeof frame);
    pgmb_hash_bytes(&checksum, bytes, frame.size);
    return checksum;
}

/* The system finds room for one large write in a third of the time that it takes for many small
 * ones. So a spool that has grown gets zeros ahead of its frames; if that fails, so be it. */
static void pad(pgmb_spool *spool, size_t frame_size)
{
    static char zeros[PADDING_BYTES]; /* not const, to stay out of the program's file */
    size_t start = PGMB_MAX(spool->size, spool->padded_size);
    if (start < PADDING_BYTES || frame_size > PADDING_BYTES / 4 ||
        spool->size + frame_size <= start)
        return;
    spool->padded_size = (start / PADDING_BYTES + 1) * PADDING_BYTES;
    (void)pgmb_write_at(spool->descriptor, zeros, spool->padded_size - start, start);
}

/* In one system call, or if that falls short, again part by part. */
static bool write_frame(const pgmb_spool *spool, pgmb_spool_frame *frame, const void *bytes,
                        size_t offset)
{
    const struct iovec parts[] = {{frame, sizeof *frame}, {(void *)bytes, frame->size}};
    ssize_t count = pwritev(spool->descriptor, parts, PGMB_COUNT(parts), (off_t)offset);
    if (count == (ssize_t)(sizeof *frame + frame->size))
        return true;
    return pgmb_write_at(spool->descriptor, frame, sizeof *frame, offset) &&
           pgmb_write_at(spool->descriptor, bytes, frame->size, offset + sizeof *frame);
}

pgmb_status pgmb_spool_append(pgmb_spool *spool, pgmb_spool_frame frame, const void *bytes,
                              size_t *offset, pgmb_error *err)
{
    frame.checksum = checksum_of(frame, bytes);
    pthread_mutex_lock(&spool->lock);
    if (spool->descriptor < 0)
        spool->descriptor = pgmb_scratch_open();
    *offset = PGMB_MAX(spool->size, FIRST_OFFSET);
    pad(spool, sizeof frame + frame.size);
    bool is_written = spool->descriptor >= 0 && write_frame(spool, &frame, bytes, *offset);
    if (is_written) {
        spool->size = *offset + sizeof frame + frame.size;
        spool->has_keys |= frame.key != 0;
    }
    pthread_mutex_unlock(&spool->lock);
    return is_written ? PGMB_OK : fail(spool, "write", err);
}

pgmb_status pgmb_spool_read(const pgmb_spool *spool, size_t offset, pgmb_spool_frame *frame,
                            pgmb_sink *bytes, pgmb_error *err)
{
    if (!pgmb_read_at(spool->descriptor, frame, sizeof *frame, offset))
        return fail(spool, "read", err);
    if (!bytes)
        return PGMB_OK;
    bytes->size = 0;
    if (!pgmb_sink_reserve(bytes, frame->size)) {
        pgmb_sink_free(bytes);
        return pgmb_fail_memory(err);
    }
    if (!pgmb_read_at(spool->descriptor, bytes->bytes, frame->size, offset + sizeof *frame))
        return fail(spool, "read", err);
    bytes->size = frame->size;
    return PGMB_OK;
}

/* ---- What earlier runs left ---- */

static int compare_keys(const void *a, const void *b)
{
    uint64_t first = ((const pgmb_spool_entry *)a)->key;
    uint64_t second = ((const pgmb_spool_entry *)b)->key;
    return (first > second) - (first < second);
}

size_t pgmb_spool_find(const pgmb_spool *spool, uint64_t key)
{
    if (spool->index.count == 0)
        return 0;
    const pgmb_spool_entry wanted = {.key = key};
    const pgmb_spool_entry *found =
        bsearch(&wanted, spool->index.items, spool->index.count, sizeof wanted, compare_keys);
    return found ? found->offset : 0;
}

/* Passes over a damaged frame, and ends the spool after the last sound one. */
static pgmb_status scan(pgmb_spool *spool, pgmb_sink *bytes, pgmb_error *err)
{
    size_t end = spool->size;
    size_t sound_end = FIRST_OFFSET;
    pgmb_spool_frame frame;
    spool->index.count = 0;
    for (size_t at = FIRST_OFFSET; end - at >= sizeof frame; at += sizeof frame + frame.size) {
        PGMB_TRY(pgmb_spool_read(spool, at, &frame, NULL, err));
        if (frame.size > end - at - sizeof frame)
            break;
        PGMB_TRY(pgmb_spool_read(spool, at, &frame, bytes, err));
        if (frame.checksum != checksum_of(frame, bytes->bytes))
            continue;
        sound_end = at + sizeof frame + frame.size;
        if (frame.key && !pgmb_array_push(&spool->index, (pgmb_spool_entry){frame.key, at}))
            return pgmb_fail_memory(err);
    }
    spool->size = sound_end;
    return PGMB_OK;
}

pgmb_status pgmb_spool_reindex(pgmb_spool *spool, pgmb_error *err)
{
    pgmb_sink bytes = {0};
    pgmb_status status = scan(spool, &bytes, err);
    pgmb_sink_free(&bytes);
    if (status != PGMB_OK)
        return status;
    spool->has_keys = spool->index.count > 0;
    if (spool->has_keys)
        qsort(spool->index.items, spool->index.count, sizeof *spool->index.items, compare_keys);
    return PGMB_OK;
}

/* A run that ends removes its journal, so the file that we got to lock may have lost its name. */
static pgmb_status lock_journal(pgmb_spool *spool, pgmb_error *err)
{
    for (;;) {
        spool->descriptor = open(spool->path, O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE);
        if (spool->descriptor < 0)
            return fail(spool, "write", err);
        /* Some network file systems have no locks; a run there goes without. */
        if (flock(spool->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
            return pgmb_fail_at(err, spool->path, 0,
                                "another run is writing this output; wait, or choose another");
        struct stat file;
        if (fstat(spool->descriptor, &file) != 0)
            return fail(spool, "read", err);
        spool->size = (size_t)file.st_size;
        if (file.st_nlink > 0)
            return PGMB_OK;
        close(spool->descriptor);
    }
}

static pgmb_status read_leftovers(pgmb_spool *spool, bool is_resuming, bool may_discard,
                                  pgmb_error *err)
{
    char start[FIRST_OFFSET];
    size_t length = PGMB_MIN(spool->size, sizeof start);
    if (!pgmb_read_at(spool->descriptor, start, length, 0))
        return fail(spool, "read", err);
    if (memcmp(start, SIGNATURE, PGMB_MIN(length, NAME_BYTES)) != 0)
        return pgmb_fail_at(err, spool->path, 0,
                            "the run needs this name for its spool; move the file away");
    bool is_other_version = spool->size > sizeof start && memcmp(start, SIGNATURE, length) != 0;
    if (is_other_version && !may_discard)
        return pgmb_fail_at(err, spool->path, 0,
                            "another version of pgm-batch left this unfinished run; finish it with "
                            "that version, or start over with %s",
                            pgmb_option_name("force"));
    if (is_other_version || length < sizeof start || (may_discard && !is_resuming))
        spool->size = FIRST_OFFSET;
    PGMB_TRY(pgmb_spool_reindex(spool, err));
    if (spool->has_keys && !is_resuming)
        return pgmb_fail_at(
            err, spool->path, 0,
            "this holds the work of an unfinished run; continue it with %s, or start over with %s",
            pgmb_option_name("resume"), pgmb_option_name("force"));
    return PGMB_OK;
}

pgmb_status pgmb_spool_open_journal(pgmb_spool *spool, const char *path, bool is_resuming,
                                    bool may_discard, pgmb_error *err)
{
    spool->path = strdup(path);
    if (!spool->path)
        return pgmb_fail_memory(err);
    pgmb_status status = lock_journal(spool, err);
    if (status == PGMB_OK)
        status = read_leftovers(spool, is_resuming, may_discard, err);
    if (status != PGMB_OK) {
        /* The file is not ours to remove. */
        free(spool->path);
        spool->path = NULL;
        return status;
    }
    if (!pgmb_write_at(spool->descriptor, SIGNATURE, FIRST_OFFSET, 0) ||
        ftruncate(spool->descriptor, (off_t)spool->size) != 0)
        return fail(spool, "write", err);
    return PGMB_OK;
}

void pgmb_spool_close(pgmb_spool *spool, bool is_spent)
{
    if (spool->path && is_spent)
        unlink(spool->path);
    if (spool->descriptor >= 0)
        close(spool->descriptor);
    free(spool->path);
    free(spool->index.items);
}
