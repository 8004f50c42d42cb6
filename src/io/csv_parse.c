/* From a spreadsheet's text to rows of cells: lines, the header and its separator, and quotes. */
#include "io/csv.h"

#include "base/hash.h"
#include "io/encoding.h"
#include "io/path.h"
#include "io/source.h"

#include <csv.h>
#include <stdlib.h>

enum {
    CHUNK_BYTES = 64 << 10,
    MAX_TITLE_LINES = 8
};

static const char SEPARATORS[] = "\t;|"; /* besides the comma, which wins a tie */
/* Below a line of one cell, "a|b" is a set of states in a table of one column. */
static const char LATER_SEPARATORS[] = "\t;";
static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

typedef struct parser {
    pgmb_csv *csv;
    const pgmb_column_options *options;
    pgmb_error *err;

    pgmb_sink line;
    size_t line_number;      /* of the last whole line */
    size_t last_filled_line; /* the last that went into a row */
    bool after_return;       /* the last byte was a carriage return */

    char separator;     /* 0 until the header is found */
    pgmb_sink prologue; /* lines of one cell, as rows: titles, or the start of a single column */
    size_t n_prologue_lines;

    struct csv_parser quoting;
    pgmb_csv_row row; /* that libcsv is putting together in `cells`; line 0 if none */
    pgmb_sink cells;
    bool is_row_complete;
    pgmb_csv_row unclosed;  /* what that row is, if the quote on its first line is a mistake */
    pgmb_sink continuation; /* its later lines, which are then rows of their own */
} parser;

static bool is_blank(const char *text, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if (text[i] != ' ' && text[i] != '\0')
            return false;
    return true;
}

static pgmb_status take_row(parser *parse, pgmb_csv_row row, const char *cells)
{
    pgmb_csv *csv = parse->csv;
    pgmb_hash_bytes(&csv->hash, cells, row.size);
    if (!csv->columns)
        return pgmb_csv_set_header(csv, row, cells, parse->options, parse->err);
    bool is_empty = !row.is_unclosed && is_blank(cells, row.size);
    if (is_empty && csv->id_column != SIZE_MAX)
        return PGMB_OK;
    csv->n_empty_at_end = is_empty ? csv->n_empty_at_end + 1 : 0;
    return pgmb_csv_add_row(csv, row, cells, parse->err);
}

/* Keeps a line in a sink, with room for a byte after it. */
static pgmb_status hold_line(parser *parse, pgmb_sink *held, const char *text, size_t length,
                             size_t line)
{
    pgmb_csv_row heading = {.line = line, .size = (uint32_t)length};
    pgmb_sink_write(held, &heading, sizeof heading);
    pgmb_sink_write(held, text, length);
    pgmb_sink_char(held, '\n');
    return pgmb_sink_check(held, parse->err);
}

/* Returns the text of the line that is held at *at, and moves on to the next. */
static char *next_held_line(const pgmb_sink *held, size_t *at, pgmb_csv_row *heading)
{
    memcpy(heading, held->bytes + *at, sizeof *heading);
    char *text = held->bytes + *at + sizeof *heading;
    *at += sizeof *heading + heading->size + 1;
    return text;
}

static void on_cell(void *text, size_t size, void *context)
{
    parser *parse = context;
    pgmb_sink_write(&parse->cells, text, size);
    pgmb_sink_char(&parse->cells, '\0');
    parse->row.n_cells++;
}

static void on_row_end(int terminator, void *context)
{
    (void)terminator;
    parser *parse = context;
    parse->is_row_complete = true;
}

static pgmb_status split_line(parser *parse, char *text, size_t length, size_t line);

static void forget_row(parser *parse)
{
    parse->row = (pgmb_csv_row){0};
    parse->is_row_complete = false;
    parse->cells.size = 0;
}

static pgmb_status end_as_unclosed(parser *parse)
{
    if (!parse->csv->columns)
        return pgmb_fail_at(parse->err, parse->csv->name, parse->row.line,
                            "a quote in the header is never closed");
    csv_fini(&parse->quoting, NULL, NULL, NULL);
    forget_row(parse);
    parse->last_filled_line = parse->unclosed.line;
    return take_row(parse, parse->unclosed, parse->cells.bytes);
}

/* The open row is its first line alone. So is each line that it took in, so that none is read a
 * third time. */
static pgmb_status give_up_quote(parser *parse)
{
    pgmb_sink held = parse->continuation;
    parse->continuation = (pgmb_sink){0};
    pgmb_status status = end_as_unclosed(parse);
    for (size_t at = 0; at < held.size && status == PGMB_OK;) {
        pgmb_csv_row heading;
        char *text = next_held_line(&held, &at, &heading);
        status = split_line(parse, text, heading.size, heading.line);
        if (status == PGMB_OK && parse->row.line)
            status = end_as_unclosed(parse);
    }
    pgmb_sink_free(&held);
    return status;
}

/* A cell may hold line breaks, but only if its quotes are in order: the next row's opening quote
 * must not pass for its closing one. */
static pgmb_status split_quoted(parser *parse, char *text, size_t length, size_t line)
{
    bool continues = parse->row.line != 0;
    if (!continues)
        parse->row.line = line;
    text[length] = '\n';
    struct csv_parser *quoting = &parse->quoting;
    csv_set_opts(quoting, continues ? CSV_STRICT : 0);
    csv_set_delim(quoting, (unsigned char)parse->separator);
    csv_set_blk_size(quoting, csv_get_buffer_size(quoting) + length + 1);
    bool is_parsed = csv_parse(quoting, text, length + 1, on_cell, on_row_end, parse) > length;
    if (parse->cells.failure || (!is_parsed && csv_error(quoting) != CSV_EPARSE))
        return pgmb_fail_memory(parse->err);
    if (!is_parsed || parse->continuation.size > PGMB_MAX_ROW_BYTES) {
        PGMB_TRY(give_up_quote(parse));
        return split_line(parse, text, length, line);
    }

    pgmb_csv_row row = {parse->row.line, parse->row.n_cells, (uint32_t)parse->cells.size,
                        !parse->is_row_complete};
    if (parse->is_row_complete) {
        forget_row(parse);
        parse->continuation.size = 0;
        return take_row(parse, row, parse->cells.bytes);
    }
    if (continues)
        return hold_line(parse, &parse->continuation, text, length, line);
    parse->unclosed = row;
    return PGMB_OK;
}

/* A spreadsheet of one column saves an empty cell as a blank line. Those after the last row are
 * never reached, and so are no rows. */
static pgmb_status take_blank_lines(parser *parse, size_t next_line)
{
    if (parse->csv->n_columns == 1)
        for (size_t line = parse->last_filled_line + 1; line < next_line; line++)
            PGMB_TRY(take_row(parse, (pgmb_csv_row){line, 1, 1, false}, ""));
    return PGMB_OK;
}

/* There is room for a byte after the text. Most lines have no quote, and need no parser. */
static pgmb_status split_line(parser *parse, char *text, size_t length, size_t line)
{
    if (!parse->row.line) {
        if (is_blank(text, length))
            return PGMB_OK;
        PGMB_TRY(take_blank_lines(parse, line));
    }
    parse->last_filled_line = line;
    if (parse->row.line || memchr(text, '"', length))
        return split_quoted(parse, text, length, line);
    const char separator = parse->separator;
    uint32_t n_cells = 1;
#pragma omp simd reduction(+ : n_cells)
    for (size_t i = 0; i < length; i++) {
        n_cells += text[i] == separator;
        text[i] = (char)(text[i] == separator ? '\0' : text[i]);
    }
    text[length] = '\0';
    return take_row(parse, (pgmb_csv_row){line, n_cells, (uint32_t)length + 1, false}, text);
}

/* How a line would split at one separator. */
typedef struct layout {
    char separator;
    size_t n_separators;
    size_t last_filled; /* the last cell that holds something, counted from 1; or 0 */
} layout;

static layout layout_with(char separator, const char *text, size_t length)
{
    layout found = {.separator = separator};
    bool is_quoted = false;
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"')
            is_quoted = !is_quoted;
        else if (text[i] == separator && !is_quoted)
            found.n_separators++;
        else if (text[i] != ' ')
            found.last_filled = found.n_separators + 1;
    }
    return found;
}

static layout best_layout(const char *separators, const char *text, size_t length)
{
    layout best = layout_with(',', text, length);
    for (const char *separator = separators; *separator; separator++) {
        layout other = layout_with(*separator, text, length);
        if (other.n_separators > best.n_separators)
            best = other;
    }
    return best;
}

/* No wider line came, so the lines that were held back are a table of one column. */
static pgmb_status replay_prologue(parser *parse)
{
    for (size_t at = 0; at < parse->prologue.size;) {
        pgmb_csv_row held;
        char *text = next_held_line(&parse->prologue, &at, &held);
        if (!parse->separator)
            parse->separator = best_layout(SEPARATORS, text, held.size).separator;
        PGMB_TRY(split_line(parse, text, held.size, held.line));
    }
    return PGMB_OK;
}

/* The header is the first line that reaches a second column, if one comes soon. */
static pgmb_status seek_header(parser *parse, char *text, size_t length)
{
    layout found =
        best_layout(parse->n_prologue_lines == 0 ? SEPARATORS : LATER_SEPARATORS, text, length);
    if (found.last_filled > 1) {
        parse->separator = found.separator;
        return split_line(parse, text, length, parse->line_number);
    }
    if (is_blank(text, length) || (found.last_filled == 0 && parse->n_prologue_lines == 0))
        return PGMB_OK;
    PGMB_TRY(hold_line(parse, &parse->prologue, text, length, parse->line_number));
    return ++parse->n_prologue_lines > MAX_TITLE_LINES ? replay_prologue(parse) : PGMB_OK;
}

static pgmb_status end_line(parser *parse)
{
    size_t length = parse->line.size;
    pgmb_sink_char(&parse->line, '\n');
    PGMB_TRY(pgmb_sink_check(&parse->line, parse->err));
    char *text = parse->line.bytes;
    const size_t mark_length = sizeof BYTE_ORDER_MARK - 1;
    parse->line.size = 0;
    if (++parse->line_number == 1 && length >= mark_length &&
        memcmp(text, BYTE_ORDER_MARK, mark_length) == 0) {
        text += mark_length;
        length -= mark_length;
    }
    if (memchr(text, '\0', length))
        return pgmb_fail_at(
            parse->err, parse->csv->name, parse->line_number,
            "a NUL byte, as in an .xlsx workbook or in UTF-16; save it as CSV in UTF-8");
    if (!parse->separator)
        return seek_header(parse, text, length);
    return split_line(parse, text, length, parse->line_number);
}

/* Takes the next piece of the text, which has a NUL after it. */
static pgmb_status feed(parser *parse, const char *text, size_t size)
{
    for (const char *end = text + size; text < end;) {
        text += parse->after_return && *text == '\n';
        size_t length = strcspn(text, "\r\n");
        bool ends_line = text[length] != '\0';
        if (!ends_line && text + length < end)
            length++; /* a NUL in the text */
        pgmb_sink_write(&parse->line, text, length);
        PGMB_TRY(pgmb_sink_check(&parse->line, parse->err));
        if (parse->line.size > PGMB_MAX_ROW_BYTES)
            return pgmb_fail_at(parse->err, parse->csv->name, parse->line_number + 1,
                                "the line is longer than the limit of %d MiB",
                                PGMB_MAX_ROW_BYTES >> 20);
        parse->after_return = ends_line && text[length] == '\r';
        text += length + ends_line;
        if (ends_line)
            PGMB_TRY(end_line(parse));
    }
    return PGMB_OK;
}

static pgmb_status end_text(parser *parse)
{
    const pgmb_csv *csv = parse->csv;
    if (parse->line.size > 0)
        PGMB_TRY(end_line(parse));
    if (!parse->separator)
        PGMB_TRY(replay_prologue(parse));
    if (parse->row.line)
        PGMB_TRY(give_up_quote(parse));
    if (!csv->columns)
        return pgmb_fail_at(parse->err, csv->name, 0,
                            "it is empty: expected a header of variable names, then rows");
    if (csv->n_rows == 0)
        return pgmb_fail_at(parse->err, csv->name, csv->header_line,
                            "there are no rows below the header");
    return PGMB_OK;
}

static parser start(pgmb_csv *csv, const char *name, const pgmb_column_options *options,
                    pgmb_error *err)
{
    *csv = (pgmb_csv){.name = name};
    parser parse = {.csv = csv, .options = options, .err = err};
    csv_init(&parse.quoting, 0);
    return parse;
}

static pgmb_status finish(parser *parse, pgmb_status status)
{
    if (status == PGMB_OK)
        status = end_text(parse);
    csv_free(&parse->quoting);
    pgmb_sink_free(&parse->line);
    pgmb_sink_free(&parse->prologue);
    pgmb_sink_free(&parse->cells);
    pgmb_sink_free(&parse->continuation);
    return status;
}

static pgmb_status blame_file(const parser *parse, pgmb_status status)
{
    if (status == PGMB_ERROR)
        pgmb_error_format(parse->err, parse->csv->name, 0, "%s", parse->err->message);
    return status;
}

static pgmb_status feed_stream(parser *parse, pgmb_stream *stream, pgmb_recoder *recoder)
{
    char chunk[CHUNK_BYTES + 1];
    for (bool is_last = false; !is_last;) {
        size_t size;
        PGMB_TRY(
            blame_file(parse, pgmb_stream_read(stream, chunk, CHUNK_BYTES, &size, parse->err)));
        is_last = size < CHUNK_BYTES;
        chunk[size] = '\0';
        const char *text = chunk;
        PGMB_TRY(pgmb_recode(recoder, &text, &size, is_last, parse->err));
        PGMB_TRY(feed(parse, text, size));
    }
    return PGMB_OK;
}

pgmb_status pgmb_csv_open(pgmb_csv *csv, const char *path, const pgmb_column_options *options,
                          pgmb_error *err)
{
    parser parse = start(csv, pgmb_path_is_stream(path) ? "stdin" : path, options, err);
    pgmb_recoder recoder = {.name = csv->name, .encoding = options->encoding};
    pgmb_stream *stream;
    pgmb_status status = blame_file(&parse, pgmb_stream_open(path, NULL, &stream, err));
    if (status == PGMB_OK)
        status = feed_stream(&parse, stream, &recoder);
    pgmb_stream_close(stream);
    pgmb_recoder_free(&recoder);
    return finish(&parse, status);
}

pgmb_status pgmb_csv_parse(pgmb_csv *csv, const char *name, const char *text, size_t size,
                           const pgmb_column_options *options, pgmb_error *err)
{
    parser parse = start(csv, name, options, err);
    return finish(&parse, feed(&parse, text, size));
}
