#include "io/source.h"

#include "base/array.h"
#include "base/error.h"
#include "base/option_name.h"
#include "io/archive.h"
#include "io/encoding.h"
#include "io/path.h"
#include "model/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static const char HDF5_SIGNATURE[] = "\211HDF\r\n\032\n";

enum {
    SIGNATURE_BYTES = sizeof HDF5_SIGNATURE - 1,
    /* A user block has this size, or twice that, and so on. */
    LEAST_USER_BLOCK_BYTES = 512,
    HDF5_HEAD_BYTES = 2 * LEAST_USER_BLOCK_BYTES,
    FIRST_BUFFER_BYTES = 64 << 10,
    USUAL_RATIO = 4, /* of compression */
    /* The deadline is checked between reads of this size. */
    LARGEST_READ_BYTES = 16 << 20
};

/* ---- Files ---- */

/* A path that leads into an archive fails with ENOTDIR, so no other pays for looking. */
bool pgmb_input_is_file(const char *path, size_t *size)
{
    struct stat file;
    size_t unused;
    size = size ? size : &unused;
    if (pgmb_path_is_stream(path))
        return false;
    if (stat(path, &file) != 0)
        return errno == ENOTDIR && pgmb_member_size(path, size);
    *size = (size_t)file.st_size;
    return S_ISREG(file.st_mode);
}

bool pgmb_input_exists(const char *path)
{
    struct stat file;
    size_t size;
    return lstat(path, &file) == 0 || (errno == ENOTDIR && pgmb_member_size(path, &size));
}

static pgmb_status fail_system(pgmb_error *err)
{
    return pgmb_fail(err, PGMB_ERROR, "cannot read: %s", strerror(errno));
}

/* Without O_NONBLOCK, opening a FIFO could outlast the deadline. */
static int open_descriptor(const char *path)
{
    if (pgmb_path_is_stream(path))
        return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* Takes over the descriptor that has just been opened, or failed to be. */
static pgmb_status start_stream(const char *path, int descriptor, const pgmb_deadline *deadline,
                                pgmb_stream **stream, pgmb_error *err)
{
    *stream = NULL;
    if (descriptor >= 0)
        return pgmb_stream_from_descriptor(descriptor, deadline, stream, err);
    if (errno != ENOTDIR)
        return fail_system(err);
    pgmb_supplier member;
    PGMB_TRY(pgmb_member_open(path, deadline, &member, err));
    return pgmb_stream_from_supplier(member, deadline, stream, err);
}

pgmb_status pgmb_stream_open(const char *path, const pgmb_deadline *deadline, pgmb_stream **stream,
                             pgmb_error *err)
{
    return start_stream(path, open_descriptor(path), deadline, stream, err);
}

pgmb_source pgmb_path_head(const char *path, char *room, size_t room_size)
{
    pgmb_source head = {.name = path, .bytes = room};
    pgmb_stream *stream = NULL;
    pgmb_error ignored;
    if (pgmb_input_is_file(path, NULL) &&
        pgmb_stream_open(path, NULL, &stream, &ignored) == PGMB_OK)
        pgmb_stream_read(stream, room, room_size - 1, &head.size, &ignored);
    pgmb_stream_close(stream);
    room[head.size] = '\0';
    return head;
}

/* ---- HDF5's signature ---- */

static size_t next_signature_place(size_t offset)
{
    return offset > 0 ? 2 * offset : LEAST_USER_BLOCK_BYTES;
}

bool pgmb_source_is_hdf5(const pgmb_source *source)
{
    for (size_t at = 0; at + SIGNATURE_BYTES <= source->size; at = next_signature_place(at))
        if (memcmp(source->bytes + at, HDF5_SIGNATURE, SIGNATURE_BYTES) == 0)
            return true;
    return false;
}

static bool file_is_hdf5(int descriptor)
{
    char found[SIGNATURE_BYTES];
    for (size_t at = 0; pread(descriptor, found, sizeof found, (off_t)at) == sizeof found;
         at = next_signature_place(at))
        if (memcmp(found, HDF5_SIGNATURE, sizeof found) == 0)
            return true;
    return false;
}

bool pgmb_path_is_hdf5(const char *path)
{
    char room[HDF5_HEAD_BYTES];
    pgmb_source head = pgmb_path_head(path, room, sizeof room);
    if (pgmb_source_is_hdf5(&head))
        return true;
    int descriptor = head.size + 1 == sizeof room ? open_descriptor(path) : -1;
    bool has_long_user_block = descriptor >= 0 && file_is_hdf5(descriptor);
    if (descriptor >= 0)
        close(descriptor);
    return has_long_user_block;
}

/* ---- Sources ---- */

size_t pgmb_count_line_breaks(const char *start, const char *end)
{
    size_t count = 0;
    for (const char *byte = start; byte < end; byte++)
        count += *byte == '\n' || (*byte == '\r' && byte[1] != '\n');
    return count;
}

size_t pgmb_source_line(const pgmb_source *source, const char *at)
{
    return 1 + pgmb_count_line_breaks(source->bytes, at);
}

void pgmb_source_error(const pgmb_source *source, const char *at, pgmb_error *err,
                       const char *format, ...)
{
    pgmb_error cause;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause.message, sizeof cause.message, format, arguments);
    va_end(arguments);
    pgmb_error_format(err, source->name, at ? pgmb_source_line(source, at) : 0, "%s",
                      cause.message);
}

pgmb_status pgmb_source_poll(const pgmb_source *source, pgmb_error *err)
{
    return pgmb_deadline_check(source->deadline, err);
}

/* ---- Reading a whole input. The static functions fail with bare causes. ---- */

/* Makes room for `capacity` bytes and the NUL after them. */
static pgmb_status resize(pgmb_input *input, size_t capacity, pgmb_error *err)
{
    size_t memory_bytes = input->source.memory_bytes;
    if (memory_bytes && capacity > memory_bytes)
        return pgmb_fail(err, PGMB_TOO_LARGE,
                         "reading it needs %zu bytes or more, but the limit is %zu; raise %s",
                         capacity, memory_bytes, pgmb_option_name("memory_bytes"));
    char *buffer = pgmb_realloc_huge(input->buffer, capacity + 1);
    if (!buffer)
        return pgmb_fail_memory(err);
    input->source.bytes = input->buffer = buffer;
    return PGMB_OK;
}

static pgmb_status grow(pgmb_input *input, size_t *capacity, size_t least, pgmb_error *err)
{
    if (*capacity >= PGMB_MAX_INFLATED_BYTES)
        return pgmb_fail(err, PGMB_ERROR,
                         "compressed or piped input is limited to %zu bytes; use a plain file",
                         PGMB_MAX_INFLATED_BYTES);
    size_t memory_bytes = input->source.memory_bytes;
    size_t wanted = PGMB_MIN(2 * *capacity + least, PGMB_MAX_INFLATED_BYTES);
    *capacity = *capacity < memory_bytes ? PGMB_MIN(wanted, memory_bytes) : wanted;
    return resize(input, *capacity, err);
}

/* Closes the stream. */
static pgmb_status read_stream(pgmb_input *input, pgmb_stream *stream, size_t likely_size,
                               pgmb_error *err)
{
    pgmb_source *source = &input->source;
    pgmb_status status = PGMB_OK;
    for (size_t capacity = 0; status == PGMB_OK && source->size == capacity;) {
        size_t n_read = 0;
        status = grow(input, &capacity, likely_size + FIRST_BUFFER_BYTES, err);
        if (status == PGMB_OK)
            status = pgmb_stream_read(stream, input->buffer + source->size, capacity - source->size,
                                      &n_read, err);
        source->size += n_read;
    }
    pgmb_stream_close(stream);
    return status;
}

static pgmb_status read_plain_file(pgmb_input *input, int descriptor, size_t size, pgmb_error *err)
{
    pgmb_source *source = &input->source;
    PGMB_TRY(resize(input, size, err));
    while (source->size < size) {
        PGMB_TRY(pgmb_source_poll(source, err));
        ssize_t got = read(descriptor, input->buffer + source->size,
                           PGMB_MIN(size - source->size, LARGEST_READ_BYTES));
        if (got == 0)
            break;
        if (got > 0)
            source->size += (size_t)got;
        else if (errno != EINTR)
            return fail_system(err);
    }
    return PGMB_OK;
}

/* Lays the file over zeroed pages, which supply the NUL. */
static pgmb_status map_file(pgmb_input *input, int descriptor, size_t size, pgmb_error *err)
{
    char *pages = mmap(NULL, size + 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return pgmb_fail_memory(err);
    input->source.bytes = input->buffer = pages;
    input->source.size = size;
    input->mapped_size = size + 1;
    if (mmap(pages, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, descriptor, 0) == MAP_FAILED)
        return fail_system(err);
    return PGMB_OK;
}

static pgmb_status decompress(pgmb_input *input, pgmb_error *err)
{
    pgmb_input packed = *input;
    input->buffer = NULL;
    input->mapped_size = 0;
    input->source.path = NULL;
    input->source.size = 0;
    pgmb_stream *stream;
    pgmb_status status = pgmb_stream_from_memory(packed.source.bytes, packed.source.size,
                                                 packed.source.deadline, &stream, err);
    if (status == PGMB_OK)
        status = read_stream(input, stream, USUAL_RATIO * packed.source.size, err);
    pgmb_input_close(&packed);
    return status;
}

/* Closes the descriptor. */
static pgmb_status read_file(pgmb_input *input, int descriptor, size_t size, pgmb_error *err)
{
    pgmb_source *source = &input->source;
    source->path = source->name;
    pgmb_status status = size > FIRST_BUFFER_BYTES && file_is_hdf5(descriptor)
                             ? map_file(input, descriptor, size, err)
                             : read_plain_file(input, descriptor, size, err);
    close(descriptor);
    if (status == PGMB_OK && pgmb_compression_of(source->bytes, source->size) != PGMB_PLAIN)
        return decompress(input, err);
    return status;
}

static pgmb_status read_path(pgmb_input *input, const char *path, pgmb_error *err)
{
    int descriptor = open_descriptor(path);
    struct stat file;
    if (descriptor >= 0 && !pgmb_path_is_stream(path) && fstat(descriptor, &file) == 0 &&
        S_ISREG(file.st_mode) && file.st_size > 0)
        return read_file(input, descriptor, (size_t)file.st_size, err);
    pgmb_stream *stream;
    PGMB_TRY(start_stream(path, descriptor, input->source.deadline, &stream, err));
    return read_stream(input, stream, 0, err);
}

pgmb_status pgmb_input_recode(pgmb_input *input, const char *encoding, pgmb_error *err)
{
    pgmb_source *source = &input->source;
    pgmb_recoder recoder = {.name = source->name, .encoding = encoding};
    pgmb_status status = pgmb_recode(&recoder, &source->bytes, &source->size, true, err);
    if (status == PGMB_OK && recoder.converter) {
        free(input->buffer);
        input->buffer = recoder.utf8.bytes;
        recoder.utf8.bytes = NULL;
        source->path = NULL;
    }
    pgmb_recoder_free(&recoder);
    return status;
}

/* Ends the text, and acts on its byte order mark. */
static pgmb_status finish_text(pgmb_input *input, pgmb_error *err)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    pgmb_source *source = &input->source;
    input->buffer[source->size] = '\0';
    if (pgmb_has_wide_mark(source->bytes, source->size))
        return pgmb_input_recode(input, NULL, err);
    if (strncmp(source->bytes, byte_order_mark, strlen(byte_order_mark)) == 0) {
        source->bytes += strlen(byte_order_mark);
        source->size -= strlen(byte_order_mark);
        source->path = NULL;
    }
    return PGMB_OK;
}

/* Goes on from reading the bytes, with that status. */
static pgmb_status finish_input(pgmb_input *input, pgmb_status status, pgmb_error *err)
{
    if (status == PGMB_ERROR || status == PGMB_TOO_LARGE)
        pgmb_error_format(err, input->source.name, 0, "%s", err->message);
    if (status == PGMB_OK && !input->mapped_size)
        status = finish_text(input, err);
    if (status != PGMB_OK)
        pgmb_input_close(input);
    return status;
}

pgmb_status pgmb_input_open(pgmb_input *input, const char *path, size_t memory_bytes,
                            const pgmb_deadline *deadline, pgmb_error *err)
{
    const char *name = pgmb_path_is_stream(path) ? "stdin" : path;
    *input =
        (pgmb_input){.source = {.name = name, .memory_bytes = memory_bytes, .deadline = deadline}};
    return finish_input(input, read_path(input, path, err), err);
}

pgmb_status pgmb_input_of_bytes(pgmb_input *input, const void *bytes, size_t size, const char *name,
                                size_t memory_bytes, const pgmb_deadline *deadline, pgmb_error *err)
{
    *input =
        (pgmb_input){.source = {.name = name, .memory_bytes = memory_bytes, .deadline = deadline}};
    pgmb_stream *stream;
    pgmb_status status = pgmb_stream_from_memory(bytes, size, deadline, &stream, err);
    if (status == PGMB_OK)
        status = read_stream(input, stream, size, err);
    return finish_input(input, status, err);
}

void pgmb_input_close(pgmb_input *input)
{
    if (input->mapped_size)
        munmap(input->buffer, input->mapped_size);
    else
        free(input->buffer);
    *input = (pgmb_input){0};
}
