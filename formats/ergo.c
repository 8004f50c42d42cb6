/* Ergo's networks: cardinalities, parents and tables, and then, if the file goes on, names and
 * labels. Comments mark the sections. A row may have any sum, as in a UAI file. */
#include "base/error.h"
#include "formats/common/bayesian/export.h"
#include "formats/common/bayesian/network.h"
#include "formats/common/registry.h"
#include "formats/common/remarks.h"
#include "model/limits.h"

#include <string.h>

static const pgmb_syntax syntax = {.block_comments = true};

/* The names come last, so variables and tables wait here until the model can take them. */
typedef struct node {
    uint32_t cardinality;
    pgmb_factor table;
    const char *parents_at;
} node;

typedef struct ergo_reader {
    pgmb_scanner scanner;
    pgmb_network network;
    pgmb_arena arena;
    uint32_t n_nodes;
    node *nodes;
} ergo_reader;

static pgmb_status read_cardinalities(ergo_reader *reader)
{
    pgmb_scanner *scanner = &reader->scanner;
    PGMB_TRY(pgmb_scan_u32(scanner, "a number of variables", PGMB_MAX_VARIABLES, &reader->n_nodes));
    if (reader->n_nodes > pgmb_scan_most_tokens(scanner))
        return pgmb_scan_fail(scanner, "the file is too short for %u variables", reader->n_nodes);
    reader->nodes = pgmb_arena_alloc(&reader->arena, reader->n_nodes, sizeof *reader->nodes);
    if (!reader->nodes)
        return pgmb_fail_memory(scanner->err);
    for (uint32_t v = 0; v < reader->n_nodes; v++) {
        uint32_t *cardinality = &reader->nodes[v].cardinality;
        PGMB_TRY(pgmb_scan_u32(scanner, "a cardinality", PGMB_MAX_STATES, cardinality));
        if (*cardinality == 0)
            return pgmb_scan_fail(scanner, "variable %u has no states", v);
    }
    return PGMB_OK;
}

static pgmb_status read_parents(ergo_reader *reader, uint32_t child)
{
    pgmb_scanner *scanner = &reader->scanner;
    node *own = &reader->nodes[child];
    uint32_t n_parents = 0;
    PGMB_TRY(pgmb_scan_u32(scanner, "a number of parents", PGMB_MAX_ARITY - 1, &n_parents));
    own->parents_at = scanner->token.text;
    uint32_t *scope = pgmb_arena_alloc(&reader->arena, n_parents + 1, sizeof *scope);
    if (!scope)
        return pgmb_fail_memory(scanner->err);

    size_t n_entries = own->cardinality;
    for (uint32_t i = 0; i < n_parents; i++) {
        PGMB_TRY(pgmb_scan_u32(scanner, "a parent's index", reader->n_nodes - 1, &scope[i]));
        n_entries *= reader->nodes[scope[i]].cardinality;
        if (n_entries > PGMB_MAX_TABLE_ENTRIES)
            return pgmb_scan_fail(scanner,
                                  "the table of variable %u has more entries than the limit of %zu",
                                  child, PGMB_MAX_TABLE_ENTRIES);
    }
    scope[n_parents] = child;
    own->table = (pgmb_factor){
        .scope = scope, .arity = n_parents + 1, .n_entries = n_entries, .is_conditional = true};
    return PGMB_OK;
}

static pgmb_status read_entries(ergo_reader *reader, uint32_t child)
{
    pgmb_scanner *scanner = &reader->scanner;
    pgmb_factor *table = &reader->nodes[child].table;
    uint32_t count = 0;
    char next = pgmb_scan_peek(scanner);
    bool is_training = scanner->source->training;
    if (!is_training || (next && strchr(PGMB_DIGITS, next)))
        PGMB_TRY(pgmb_scan_u32(scanner, "a number of entries", PGMB_MAX_TABLE_ENTRIES, &count));
    if (count == 0 && is_training)
        return PGMB_OK;
    if (count != table->n_entries)
        return pgmb_scan_fail(scanner, "the table of variable %u has %u entries, but needs %zu",
                              child, count, table->n_entries);
    double *entries = NULL;
    PGMB_TRY(pgmb_scan_locate(
        scanner, scanner->token.text,
        pgmb_model_new_table(reader->network.model, count, &entries, scanner->err)));
    table->table = entries;
    scanner->has_probabilities = true;
    return pgmb_scan_entries(scanner, count, false, entries);
}

/* Takes names from the reader's scanner and, in step, labels from another that runs ahead. */
static pgmb_status declare_named(ergo_reader *reader)
{
    pgmb_scanner *names = &reader->scanner;
    pgmb_scanner labels = *names;
    for (uint32_t v = 0; v < reader->n_nodes; v++)
        PGMB_TRY(pgmb_scan_name(&labels, "a name for each variable"));
    bool has_labels = pgmb_scan_peek(&labels) != '\0';

    for (uint32_t v = 0; v < reader->n_nodes; v++) {
        for (uint32_t s = 0; s < reader->nodes[v].cardinality; s++) {
            pgmb_span label = {"", 0};
            if (has_labels) {
                PGMB_TRY(pgmb_scan_name(&labels, "a label for each state"));
                label = pgmb_span_of_token(labels.token);
            }
            PGMB_TRY(pgmb_network_add_state(&reader->network, label, labels.token.text));
        }
        PGMB_TRY(pgmb_scan(names));
        PGMB_TRY(pgmb_network_add_variable(&reader->network, pgmb_span_of_token(names->token),
                                           names->token.text));
    }
    PGMB_TRY(pgmb_scan(&labels));
    if (labels.token.kind != PGMB_TOKEN_END)
        return pgmb_scan_fail(&labels, "more names and labels than variables and states; "
                                       "each must be a single word");
    return PGMB_OK;
}

static pgmb_status declare_unnamed(ergo_reader *reader)
{
    pgmb_scanner *scanner = &reader->scanner;
    for (uint32_t v = 0; v < reader->n_nodes; v++) {
        const node *own = &reader->nodes[v];
        PGMB_TRY(pgmb_scan_locate(scanner, own->parents_at,
                                  pgmb_model_add_variable(reader->network.model, NULL,
                                                          own->cardinality, NULL, scanner->err)));
    }
    return pgmb_scan_end(scanner);
}

/* In training, a node may have been left without entries. */
static pgmb_status add_table(pgmb_network *network, const node *own)
{
    if (own->table.table)
        return pgmb_network_add_table(network, &own->table, own->parents_at);
    for (uint32_t i = 0; i < own->table.arity; i++)
        if (!pgmb_array_push(&network->scope, own->table.scope[i]))
            return pgmb_fail_memory(network->err);
    PGMB_TRY(pgmb_network_start_table(network, own->parents_at));
    return pgmb_network_end_table(network, PGMB_ERROR, own->parents_at);
}

static pgmb_status read_all(ergo_reader *reader)
{
    pgmb_scanner *scanner = &reader->scanner;
    PGMB_TRY(read_cardinalities(reader));
    for (uint32_t v = 0; v < reader->n_nodes; v++)
        PGMB_TRY(read_parents(reader, v));
    for (uint32_t v = 0; v < reader->n_nodes; v++)
        PGMB_TRY(read_entries(reader, v));

    /* A number that no comment sets apart is an entry too many, not a name. */
    const char *gap = scanner->cursor;
    char next = pgmb_scan_peek(scanner);
    if (next && strchr(PGMB_DIGITS ".", next) &&
        !memchr(gap, '*', (size_t)(scanner->cursor - gap))) {
        PGMB_TRY(pgmb_scan(scanner));
        return pgmb_scan_unexpected(scanner, "/* Names */ after the last table");
    }
    PGMB_TRY(next ? declare_named(reader) : declare_unnamed(reader));
    for (uint32_t v = 0; v < reader->n_nodes; v++)
        PGMB_TRY(add_table(&reader->network, &reader->nodes[v]));
    return pgmb_remark_on_stray_table(reader->network.model, scanner->err);
}

/* There is no magic word: only a number first, and a comment before the tables. */
static int ergo_probe(const pgmb_source *source)
{
    const size_t probed_bytes = 1 << 20;
    pgmb_error ignored;
    pgmb_scanner scanner;
    uint32_t n_variables = 0;
    pgmb_scanner_init(&scanner, source, &syntax, &ignored);
    if (pgmb_scan_u32(&scanner, "", PGMB_MAX_VARIABLES, &n_variables) != PGMB_OK)
        return PGMB_PROBE_NO;
    return memmem(source->bytes, PGMB_MIN(source->size, probed_bytes), "/*", 2) ? PGMB_PROBE_LIKELY
                                                                                : PGMB_PROBE_NO;
}

static pgmb_status ergo_read(const pgmb_source *source, const pgmb_read_options *options,
                             pgmb_model *model, pgmb_error *err)
{
    (void)options;
    ergo_reader reader = {.network = {.source = source, .model = model, .err = err}};
    pgmb_scanner_init(&reader.scanner, source, &syntax, err);
    pgmb_status status = read_all(&reader);
    pgmb_arena_free(&reader.arena);
    return pgmb_network_finish(&reader.network, status);
}

const pgmb_format pgmb_format_ergo = {
    .name = "ergo",
    .summary = "Ergo network",
    .suffixes = {".erg", ".ergo"},
    .keeps = PGMB_KEEPS_NETWORK,
    .has_stem_evidence = true,
    .probe = ergo_probe,
    .read = ergo_read,
};
