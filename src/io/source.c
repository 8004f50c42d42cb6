#include "io/source.h"

#include "base/array.h"
#include "base/error.h"
#include "base/option_name.h"
#include "io/path.h"
#include "model/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

static const char HDF5_SIGNATURE[] = "\211HDF\r\n\032\n";

enum {
    SIGNATURE_BYTES = sizeof HDF5_SIGNATURE - 1,
    HEAD_BUFFER_BYTES = 512,
    FIRST_BUFFER_BYTES = 64 << 10,
    /* The deadline is checked between reads of this size. */
    LARGEST_READ_BYTES = 16 << 20,
    PIPE_WAIT_MILLISECONDS = 50,
    /* Deflate's best: a match of 258 bytes in two bits. */
    BEST_DEFLATE_RATIO = 1032
};

static bool starts_with(const pgmb_source *source, const char *prefix)
{
    size_t length = strlen(prefix);
    return source->size >= length && memcmp(source->bytes, prefix, length) == 0;
}

bool pgmb_source_is_hdf5(const pgmb_source *source)
{
    return starts_with(source, HDF5_SIGNATURE);
}

pgmb_source pgmb_path_head(const char *path, char *room, size_t room_size)
{
    struct stat status;
    bool is_regular =
        !pgmb_path_is_stream(path) && stat(path, &status) == 0 && S_ISREG(status.st_mode);
    gzFile file = is_regular ? gzopen(path, "rbe") : NULL;
    gzbuffer(file, HEAD_BUFFER_BYTES);
    int size = gzread(file, room, (unsigned)room_size - 1);
    gzclose(file);
    pgmb_source head = {.name = path, .bytes = room, .size = (size_t)PGMB_MAX(size, 0)};
    room[head.size] = '\0';
    return head;
}

bool pgmb_path_is_hdf5(const char *path)
{
    char room[SIGNATURE_BYTES + 1];
    pgmb_source head = pgmb_path_head(path, room, sizeof room);
    return pgmb_source_is_hdf5(&head);
}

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

/* Makes room for `capacity` bytes and the NUL after them. */
static pgmb_status resize(pgmb_input *input, size_t capacity, pgmb_error *err)
{
    size_t memory_bytes = input->source.memory_bytes;
    if (memory_bytes && capacity > memory_bytes)
        return pgmb_fail(err, PGMB_TOO_LARGE,
                         "%s: reading it needs %zu bytes or more, but the limit is %zu; raise %s",
                         input->source.name, capacity, memory_bytes,
                         pgmb_option_name("memory_bytes"));
    char *buffer = pgmb_realloc_huge(input->buffer, capacity + 1);
    if (!buffer)
        return pgmb_fail_memory(err);
    input->source.bytes = input->buffer = buffer;
    return PGMB_OK;
}

/* For an input whose size is not known in advance. */
static pgmb_status grow(pgmb_input *input, size_t *capacity, pgmb_error *err)
{
    if (*capacity >= PGMB_MAX_INFLATED_BYTES)
        return pgmb_source_fail(&input->source, NULL, err,
                                "gzipped or piped input is limited to %zu bytes; use a plain file",
                                (size_t)PGMB_MAX_INFLATED_BYTES);
    size_t memory_bytes = input->source.memory_bytes;
    size_t wanted = PGMB_MIN(2 * *capacity + FIRST_BUFFER_BYTES, PGMB_MAX_INFLATED_BYTES);
    *capacity = *capacity < memory_bytes ? PGMB_MIN(wanted, memory_bytes) : wanted;
    return resize(input, *capacity, err);
}

static pgmb_status fail_system(const pgmb_input *input, pgmb_error *err)
{
    return pgmb_source_fail(&input->source, NULL, err, "cannot read: %s", strerror(errno));
}

static pgmb_status read_stream(pgmb_input *input, int descriptor, pgmb_error *err)
{
    pgmb_source *source = &input->source;
    for (size_t capacity = 0;;) {
        PGMB_TRY(pgmb_source_poll(source, err));
        if (source->size == capacity)
            PGMB_TRY(grow(input, &capacity, err));
        if (poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, PIPE_WAIT_MILLISECONDS) <= 0)
            continue;
        ssize_t got = read(descriptor, input->buffer + source->size, capacity - source->size);
        if (got == 0)
            return PGMB_OK;
        if (got > 0)
            source->size += (size_t)got;
        else if (errno != EINTR && errno != EAGAIN)
            return fail_system(input, err);
    }
}

static pgmb_status read_file(pgmb_input *input, int descriptor, size_t size, pgmb_error *err)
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
            return fail_system(input, err);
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
        return fail_system(input, err);
    return PGMB_OK;
}

static pgmb_status read_path(pgmb_input *input, int descriptor, pgmb_error *err)
{
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return fail_system(input, err);
    if (!S_ISREG(status.st_mode) || status.st_size == 0)
        return read_stream(input, descriptor, err);

    input->source.path = input->source.name;
    size_t size = (size_t)status.st_size;
    char head[SIGNATURE_BYTES];
    if (size > FIRST_BUFFER_BYTES && pread(descriptor, head, sizeof head, 0) == sizeof head &&
        memcmp(head, HDF5_SIGNATURE, sizeof head) == 0)
        return map_file(input, descriptor, size, err);
    return read_file(input, descriptor, size, err);
}

/* A gzip file ends with the inflated size of its last member, which is usually its only one. */
static size_t guess_inflated_size(const pgmb_source *packed)
{
    size_t size = 0;
    for (size_t i = 1; i <= sizeof(uint32_t) && i <= packed->size; i++)
        size = size << 8 | (unsigned char)packed->bytes[packed->size - i];
    return size / BEST_DEFLATE_RATIO > packed->size ? 0 : PGMB_MIN(size, PGMB_MAX_INFLATED_BYTES);
}

/* Tapes and tar pad a gzip file with zeros. */
static bool is_padding(const pgmb_source *rest)
{
    return rest->bytes[0] == '\0' && memcmp(rest->bytes, rest->bytes + 1, rest->size) == 0;
}

static pgmb_status inflate_members(struct libdeflate_decompressor *inflater, pgmb_source packed,
                                   pgmb_input *input, pgmb_error *err)
{
    pgmb_source *source = &input->source;
    size_t capacity = guess_inflated_size(&packed);
    if (source->memory_bytes)
        capacity = PGMB_MIN(capacity, source->memory_bytes);
    PGMB_TRY(resize(input, capacity, err));
    while (!is_padding(&packed)) {
        PGMB_TRY(pgmb_source_poll(source, err));
        size_t taken, given;
        enum libdeflate_result result = libdeflate_gzip_decompress_ex(
            inflater, packed.bytes, packed.size, input->buffer + source->size,
            capacity - source->size, &taken, &given);
        if (result == LIBDEFLATE_SUCCESS) {
            packed.bytes += taken;
            packed.size -= taken;
            source->size += given;
        } else if (result == LIBDEFLATE_INSUFFICIENT_SPACE) {
            PGMB_TRY(grow(input, &capacity, err));
        } else {
            return pgmb_source_fail(source, NULL, err, "the gzip data is damaged or cut short");
        }
    }
    return PGMB_OK;
}

static pgmb_status inflate_input(pgmb_input *input, pgmb_error *err)
{
    pgmb_input packed = *input;
    input->buffer = NULL;
    input->source.path = NULL;
    input->source.size = 0;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    pgmb_status status;
    if (inflater)
        status = inflate_members(inflater, packed.source, input, err);
    else
        status = pgmb_fail_memory(err);
    libdeflate_free_decompressor(inflater);
    pgmb_input_close(&packed);
    return status;
}

/* From the bytes as stored to the bytes that a reader sees. */
static pgmb_status decode(pgmb_input *input, pgmb_error *err)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    pgmb_source *source = &input->source;
    if (input->mapped_size)
        return PGMB_OK;
    input->buffer[source->size] = '\0';
    if (starts_with(source, "\x1f\x8b")) {
        PGMB_TRY(inflate_input(input, err));
        input->buffer[source->size] = '\0';
    }
    if (starts_with(source, "\xff\xfe") || starts_with(source, "\xfe\xff"))
        return pgmb_source_fail(source, NULL, err, "the text is UTF-16; save it as UTF-8");
    if (starts_with(source, byte_order_mark)) {
        source->bytes += strlen(byte_order_mark);
        source->size -= strlen(byte_order_mark);
        source->path = NULL;
    }
    return PGMB_OK;
}

pgmb_status pgmb_input_open(pgmb_input *input, const char *path, size_t memory_bytes,
                            const pgmb_deadline *deadline, pgmb_error *err)
{
    *input =
        (pgmb_input){.source = {.name = path, .memory_bytes = memory_bytes, .deadline = deadline}};
    pgmb_status status;
    if (pgmb_path_is_stream(path)) {
        input->source.name = "stdin";
        status = read_stream(input, STDIN_FILENO, err);
    } else {
        /* Without O_NONBLOCK, opening a FIFO could outlast the deadline. */
        int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (descriptor < 0)
            return fail_system(input, err);
        status = read_path(input, descriptor, err);
        close(descriptor);
    }
    if (status == PGMB_OK)
        status = decode(input, err);
    if (status != PGMB_OK)
        pgmb_input_close(input);
    return status;
}

pgmb_status pgmb_input_of_bytes(pgmb_input *input, const void *bytes, size_t size, const char *name,
                                size_t memory_bytes, const pgmb_deadline *deadline, pgmb_error *err)
{
    *input = (pgmb_input){
        .source = {.name = name, .size = size, .memory_bytes = memory_bytes, .deadline = deadline}};
    PGMB_TRY(resize(input, size, err));
    if (size > 0)
        memcpy(input->buffer, bytes, size);
    pgmb_status status = decode(input, err);
    if (status != PGMB_OK)
        pgmb_input_close(input);
    return status;
}

void pgmb_input_close(pgmb_input *input)
{
    if (input->mapped_size)
        munmap(input->buffer, input->mapped_size);
    else
        free(input->buffer);
    *input = (pgmb_input){0};
}
