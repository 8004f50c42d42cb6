#include "io/encoding.h"

#include "base/error.h"
#include "base/option_name.h"
#include "base/utf8.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    STEP_BYTES = 64 << 10
};

/* NULL if iconv does not know it. */
static iconv_t open_converter(const char *encoding)
{
    /* After a slash come iconv's own options, such as to drop what it cannot convert. */
    if (!*encoding || strchr(encoding, '/'))
        return NULL;
    iconv_t converter = iconv_open("UTF-8", encoding);
    return (intptr_t)converter == -1 ? NULL : converter;
}

static pgmb_status fail_unknown(const char *file, const char *encoding, pgmb_error *err)
{
    return pgmb_fail_at(err, file, 0,
                        "the encoding '%s' is unknown; give %s one that iconv -l lists", encoding,
                        pgmb_option_name("encoding"));
}

pgmb_status pgmb_check_encoding(const char *encoding, pgmb_error *err)
{
    iconv_t converter = open_converter(encoding);
    if (!converter)
        return fail_unknown(NULL, encoding, err);
    iconv_close(converter);
    return PGMB_OK;
}

/* The encoding that a byte order mark gives, or NULL. */
static const char *marked_encoding(const char *text, size_t size)
{
    static const struct {
        const char *bytes;
        size_t size;
        const char *encoding;
    } marks[] = {{"\xff\xfe\0\0", 4, "UTF-32"},
                 {"\0\0\xfe\xff", 4, "UTF-32"},
                 {"\xff\xfe", 2, "UTF-16"},
                 {"\xfe\xff", 2, "UTF-16"}};
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
        if (size >= marks[i].size && memcmp(text, marks[i].bytes, marks[i].size) == 0)
            return marks[i].encoding;
    return NULL;
}

bool pgmb_has_wide_mark(const char *text, size_t size)
{
    return marked_encoding(text, size);
}

const char *pgmb_xml_encoding(const char *start, char name[PGMB_ENCODING_NAME_SIZE])
{
    if (strncmp(start, "<?xml", strlen("<?xml")) != 0)
        return NULL;
    const char *at = memmem(start, strcspn(start, ">"), "encoding", strlen("encoding"));
    if (!at)
        return NULL;
    at += strlen("encoding");
    at += strspn(at, " \t\r\n=\"'");
    snprintf(name, PGMB_ENCODING_NAME_SIZE, "%.*s", (int)strcspn(at, "\"'?>"), at);
    /* This much was readable as ASCII, so it is in no other form of Unicode. */
    return strncasecmp(name, "UTF", strlen("UTF")) == 0 ? NULL : name;
}

/* ISO 2022 spells every character in ASCII, after an escape. */
static bool is_ascii(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if ((unsigned char)text[i] >= PGMB_ASCII_END || text[i] == '\0' || text[i] == '\033')
            return false;
    return true;
}

static bool is_utf8(const char *text, size_t size, bool is_last)
{
    size_t n_left = size - (size_t)(pgmb_utf8_end(text) - text);
    return !memchr(text, '\033', size) && n_left < (is_last ? 1 : PGMB_MOST_UTF8_BYTES);
}

/* ASCII reads alike in UTF-8 and in the encoding, so it leaves the question open. */
static pgmb_status decide(pgmb_recoder *recoder, const char *text, size_t size, bool is_last,
                          pgmb_error *err)
{
    const char *marked = recoder->has_started ? NULL : marked_encoding(text, size);
    recoder->has_started = true;
    if (marked)
        recoder->encoding = marked;
    if (recoder->encoding && is_ascii(text, size))
        return PGMB_OK;
    recoder->is_decided = true;
    if (!recoder->encoding || is_utf8(text, size, is_last))
        return PGMB_OK;
    recoder->converter = open_converter(recoder->encoding);
    return recoder->converter ? PGMB_OK : fail_unknown(recoder->name, recoder->encoding, err);
}

static void count_lines(pgmb_recoder *recoder, const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        recoder->n_lines += text[i] == '\n';
}

/* Converts as much as it can, and returns the errno of what stopped it, or 0. */
static int convert(pgmb_recoder *recoder, char **text, size_t *size)
{
    for (;;) {
        char *start = pgmb_sink_reserve(&recoder->utf8, STEP_BYTES), *end = start;
        if (!start)
            return ENOMEM;
        size_t room = STEP_BYTES;
        int failure = iconv(recoder->converter, text, size, &end, &room) == SIZE_MAX ? errno : 0;
        recoder->utf8.size += (size_t)(end - start);
        count_lines(recoder, start, (size_t)(end - start));
        if (failure != E2BIG)
            return failure;
    }
}

static pgmb_status convert_piece(pgmb_recoder *recoder, const char *piece, size_t size,
                                 bool is_last, pgmb_error *err)
{
    pgmb_sink *rest = &recoder->rest;
    pgmb_sink_write(rest, piece, size);
    char *text = rest->bytes;
    recoder->utf8.size = 0;
    int failure = rest->size > 0 ? convert(recoder, &text, &rest->size) : 0;
    if (rest->size > 0)
        memmove(rest->bytes, text, rest->size);
    /* Some converters hold a letter back, in case an accent follows. */
    if (is_last && !failure)
        failure = convert(recoder, NULL, NULL);
    if (failure == EILSEQ || (failure == EINVAL && is_last))
        return pgmb_fail_at(err, recoder->name, recoder->n_lines + 1,
                            "the text is not in the encoding %s", recoder->encoding);
    pgmb_sink_char(&recoder->utf8, '\0');
    return rest->failure || recoder->utf8.failure ? pgmb_fail_memory(err) : PGMB_OK;
}

pgmb_status pgmb_recode(pgmb_recoder *recoder, const char **piece, size_t *size, bool is_last,
                        pgmb_error *err)
{
    if (!recoder->is_decided)
        PGMB_TRY(decide(recoder, *piece, *size, is_last, err));
    if (!recoder->is_decided && !is_last)
        count_lines(recoder, *piece, *size);
    if (!recoder->converter)
        return PGMB_OK;
    PGMB_TRY(convert_piece(recoder, *piece, *size, is_last, err));
    *piece = recoder->utf8.bytes;
    *size = recoder->utf8.size - 1;
    return PGMB_OK;
}

void pgmb_recoder_free(pgmb_recoder *recoder)
{
    if (recoder->converter)
        iconv_close(recoder->converter);
    pgmb_sink_free(&recoder->rest);
    pgmb_sink_free(&recoder->utf8);
    *recoder = (pgmb_recoder){0};
}
