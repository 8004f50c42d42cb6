#include "formats/common/bayesian/blocks.h"

#include "base/error.h"
#include "formats/common/training.h"
#include "model/limits.h"

#include <stdlib.h>
#include <string.h>

typedef struct heading {
    pgmb_span names[PGMB_MAX_ARITY]; /* the child, then its parents */
    size_t count;
} heading;

uint32_t pgmb_scan_raw_name(pgmb_block_reader *reader, pgmb_name_list list, const char *delimiters)
{
    const int most_delimiters = 16; /* in a name; this keeps a long line from being slow */
    pgmb_scanner *scanner = &reader->scanner;
    if (!reader->has_raw_names || !list.names || !pgmb_scan_peek(scanner))
        return PGMB_NONE;
    const char *start = scanner->cursor;
    uint32_t longest = PGMB_NONE;
    int n_tried = 0;
    for (size_t length = 0; length <= PGMB_MAX_NAME_BYTES && n_tried < most_delimiters &&
                            !strchr(PGMB_NOT_IN_RAW_NAMES, start[length]);
         length++) {
        if (!strchr(delimiters, start[length]))
            continue;
        n_tried++;
        pgmb_span name = pgmb_span_trim((pgmb_span){start, length});
        uint32_t index = pgmb_name_index_find(&reader->network.model->names, list, name);
        if (index != PGMB_NONE) {
            longest = index;
            scanner->token = (pgmb_token){name.text, name.length, PGMB_TOKEN_WORD};
            scanner->cursor = start + length;
        }
    }
    return longest;
}

static pgmb_status read_heading(pgmb_block_reader *reader, heading *head)
{
    pgmb_scanner *scanner = &reader->scanner;
    bool may_have_parents = reader->grammar->is_bar_optional;
    head->count = 0;
    PGMB_TRY(pgmb_scan_expect(scanner, '('));
    do {
        if (pgmb_scan_raw_name(reader, pgmb_variable_list(reader->network.model), ",|)") ==
            PGMB_NONE)
            PGMB_TRY(pgmb_scan_name(scanner, "a variable's name"));
        if (head->count == PGMB_MAX_ARITY)
            return pgmb_scan_fail(scanner, "a table over more variables than the limit of %zu",
                                  PGMB_MAX_ARITY);
        head->names[head->count++] = pgmb_span_of_token(scanner->token);
        bool has_bar = pgmb_scan_accept(scanner, '|');
        if (head->count > 1 && (has_bar || !may_have_parents))
            return pgmb_scan_fail(scanner, "a joint table of several variables is not supported");
        may_have_parents |= has_bar;
    } while (!pgmb_scan_accept(scanner, ')'));
    return pgmb_scan_expect(scanner, '{');
}

static bool is_declared(const pgmb_model *model, const heading *head)
{
    for (size_t i = 0; i < head->count; i++)
        if (pgmb_model_find_variable(model, head->names[i].text, head->names[i].length) ==
            PGMB_NONE)
            return false;
    return true;
}

static pgmb_status read_table(pgmb_block_reader *reader, bool may_postpone)
{
    pgmb_network *network = &reader->network;
    const char *at = reader->scanner.cursor;
    heading head;
    PGMB_TRY(read_heading(reader, &head));
    if (pgmb_network_is_utility(network, head.names[0]))
        return reader->grammar->skip_table(reader);
    if (may_postpone && (reader->postponed.count > 0 || !is_declared(network->model, &head))) {
        if (reader->postponed.count == PGMB_MAX_VARIABLES)
            return pgmb_network_fail(network, at, "more tables than the limit of %zu",
                                     PGMB_MAX_VARIABLES);
        if (!pgmb_array_push(&reader->postponed, at))
            return pgmb_fail_memory(network->err);
        return reader->grammar->skip_table(reader);
    }
    for (size_t i = 1; i <= head.count; i++) {
        pgmb_span name = head.names[i % head.count];
        PGMB_TRY(pgmb_network_add_to_scope(network, name, name.text));
    }
    reader->block_at = at;
    PGMB_TRY(pgmb_network_start_table(network, at));
    const char *body = reader->scanner.cursor;
    pgmb_status status = reader->grammar->read_table(reader);
    if (pgmb_is_placeholder(network->source, status)) {
        reader->scanner.cursor = body;
        PGMB_TRY(reader->grammar->skip_table(reader));
    }
    return pgmb_network_end_table(network, status, at);
}

static pgmb_status read_all(pgmb_block_reader *reader)
{
    pgmb_scanner *scanner = &reader->scanner;
    PGMB_TRY(pgmb_scan(scanner));
    while (scanner->token.kind != PGMB_TOKEN_END) {
        reader->block_at = scanner->token.text;
        if (pgmb_token_is(scanner->token, reader->grammar->table_keyword))
            PGMB_TRY(read_table(reader, true));
        else if (reader->is_in_wrapper && scanner->token.kind == PGMB_TOKEN_PUNCTUATION &&
                 *scanner->token.text == '}')
            reader->is_in_wrapper = false;
        else
            PGMB_TRY(reader->grammar->read_other(reader));
        pgmb_scan_accept(scanner, ';');
        PGMB_TRY(pgmb_scan(scanner));
    }
    if (reader->is_in_wrapper)
        return pgmb_scan_unexpected(scanner, "'}'");
    for (size_t i = 0; i < reader->postponed.count; i++) {
        scanner->cursor = reader->postponed.items[i];
        PGMB_TRY(pgmb_source_poll(scanner->source, scanner->err));
        PGMB_TRY(read_table(reader, false));
    }
    return PGMB_OK;
}

pgmb_status pgmb_read_blocks(const pgmb_block_grammar *grammar, const pgmb_source *source,
                             pgmb_model *model, pgmb_error *err)
{
    pgmb_block_reader reader = {.network = {.source = source,
                                            .model = model,
                                            .err = err,
                                            .rows_may_be_weights = grammar->rows_may_be_weights},
                                .grammar = grammar};
    pgmb_scanner_init(&reader.scanner, source, &grammar->syntax, err);
    pgmb_status status = read_all(&reader);
    free((void *)reader.postponed.items);
    return pgmb_network_finish(&reader.network, status);
}

int pgmb_probe_blocks(const pgmb_block_grammar *grammar, const pgmb_source *source,
                      const char *const *keywords)
{
    const int tokens_to_bracket = 3; /* as in `discrete node X {` */
    pgmb_error ignored;
    pgmb_scanner scanner;
    pgmb_scanner_init(&scanner, source, &grammar->syntax, &ignored);
    if (pgmb_scan(&scanner) != PGMB_OK)
        return PGMB_PROBE_NO;
    while (*keywords && !pgmb_token_is(scanner.token, *keywords))
        keywords++;
    if (!*keywords)
        return PGMB_PROBE_NO;
    for (int i = 0; i < tokens_to_bracket && pgmb_scan(&scanner) == PGMB_OK; i++)
        if (scanner.token.kind == PGMB_TOKEN_PUNCTUATION && strchr("{(", *scanner.token.text))
            return PGMB_PROBE_CERTAIN;
    return PGMB_PROBE_POSSIBLE;
}
