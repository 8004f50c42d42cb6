/* DIMACS formulas. A clause is a list of literals that ends in 0, and a line that starts with c is
 * a comment. Variable n is our n - 1, and its state 1 is true.
 *
 *     p cnf VARIABLES CLAUSES          every clause must hold; literals may have weights
 *     p wcnf VARIABLES CLAUSES [TOP]   a clause starts with its cost, and must hold from TOP on
 *     (no header)                      MaxSAT since 2022: a clause starts with its cost, or with h
 */
#include "formats/common/registry.h"
#include "formats/common/tables.h"
#include "formats/dimacs/clauses.h"
#include "formats/dimacs/literal_weights.h"
#include "formats/dimacs/writers.h"
#include "io/path.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const pgmb_syntax syntax = {0};

typedef enum formula_kind {
    CNF,
    WCNF,
    WCNF_2022
} formula_kind;

typedef struct reader {
    pgmb_scanner scanner;
    pgmb_model *model;
    formula_kind kind;
    uint32_t n_variables; /* at most */
    uint64_t n_clauses;   /* that the header promises */
    bool has_top;
    uint64_t top;

    PGMB_ARRAY(const char *) weight_lines;
    pgmb_clauses clauses;
} reader;

static bool is_letter(char byte, char lower_case)
{
    return (byte | ('a' - 'A')) == lower_case;
}

/* Leaves the cursor at the next token that is not in a comment or a line of weights. */
static pgmb_status skip_other_lines(reader *in)
{
    pgmb_scanner *scanner = &in->scanner;
    while (pgmb_scan_peek(scanner) > '9') {
        const char *line = scanner->cursor;
        if (pgmb_is_weight_line(line)) {
            if (in->model && !pgmb_array_push(&in->weight_lines, line))
                return pgmb_fail_memory(scanner->err);
        } else if (!is_letter(*line, 'c')) {
            break;
        }
        scanner->cursor += strcspn(line, "\r\n");
    }
    return PGMB_OK;
}

/* ---- The header ---- */

/* The counting competition of 2020 wrote `p wcnf` for a formula with weighted literals. */
static bool has_literal_weights(const pgmb_scanner *scanner)
{
    return memmem(scanner->source->bytes, scanner->source->size, "\nw ", strlen("\nw ")) != NULL;
}

static pgmb_status read_header(reader *in)
{
    pgmb_scanner *scanner = &in->scanner;
    PGMB_TRY(skip_other_lines(in));
    if (!is_letter(*scanner->cursor, 'p')) {
        in->kind = WCNF_2022;
        in->n_variables = PGMB_MAX_VARIABLES;
        return PGMB_OK;
    }
    PGMB_TRY(pgmb_scan(scanner));
    if (pgmb_token_is(scanner->token, "p"))
        PGMB_TRY(pgmb_scan(scanner));
    in->kind = pgmb_token_is(scanner->token, "wcnf") ? WCNF : CNF;
    if (in->kind == CNF && !pgmb_token_is(scanner->token, "cnf"))
        return pgmb_scan_unexpected(scanner, "'p cnf' or 'p wcnf'");
    PGMB_TRY(pgmb_scan_u32(scanner, "a number of variables", PGMB_MAX_VARIABLES, &in->n_variables));
    PGMB_TRY(pgmb_scan_unsigned(scanner, "a number of clauses", PGMB_MAX_FACTORS, &in->n_clauses));
    in->has_top =
        in->kind == WCNF && !strchr("\r\n", scanner->cursor[strspn(scanner->cursor, " \t")]);
    if (in->has_top)
        return pgmb_scan_unsigned(scanner, "the cost of a hard clause", UINT64_MAX, &in->top);
    if (in->kind == WCNF && has_literal_weights(scanner))
        in->kind = CNF;
    return PGMB_OK;
}

/* ---- Clauses ---- */

/* The log of a clause's entry where it is false. */
static pgmb_status read_penalty(reader *in, double *log_value)
{
    *log_value = -INFINITY;
    if (in->kind == CNF)
        return PGMB_OK;
    const char *text = in->scanner.cursor;
    if (in->kind == WCNF_2022 && is_letter(text[0], 'h') && (text[1] == ' ' || text[1] == '\t')) {
        in->scanner.cursor++;
        return PGMB_OK;
    }
    uint64_t cost = 0;
    PGMB_TRY(pgmb_scan_unsigned(&in->scanner, "a clause's cost (a whole number, not negative)",
                                UINT64_MAX, &cost));
    if (!in->has_top || cost < in->top)
        *log_value = 0 - (double)cost;
    return PGMB_OK;
}

static pgmb_status read_literals(reader *in, bool is_last)
{
    pgmb_scanner *scanner = &in->scanner;
    for (in->clauses.literals.count = 0;;) {
        PGMB_TRY(skip_other_lines(in));
        /* The first description of the format lets the last clause end with its line. */
        if (is_last && scanner->cursor == scanner->end && scanner->end[-1] == '\n')
            return PGMB_OK;
        bool is_negated = *scanner->cursor == '-';
        scanner->cursor += is_negated;
        uint64_t number = 0;
        PGMB_TRY(pgmb_scan_unsigned(scanner, "a literal", in->n_variables, &number));
        if (number == 0)
            return PGMB_OK;
        if (!pgmb_array_push(&in->clauses.literals, (uint32_t)(2 * (number - 1) + is_negated)))
            return pgmb_fail_memory(scanner->err);
    }
}

/* SATLIB's files end with a line of %, and then a stray 0. */
static bool has_clause(const pgmb_scanner *scanner)
{
    return scanner->cursor < scanner->end && *scanner->cursor != '%';
}

static pgmb_status read_clauses(reader *in)
{
    pgmb_scanner *scanner = &in->scanner;
    bool is_counted = in->kind != WCNF_2022;
    uint64_t count = 0;
    PGMB_TRY(skip_other_lines(in));
    while (has_clause(scanner)) {
        const char *at = scanner->cursor;
        double log_penalty = 0;
        PGMB_TRY(read_penalty(in, &log_penalty));
        PGMB_TRY(read_literals(in, ++count == in->n_clauses));
        if (is_counted && count > in->n_clauses)
            return pgmb_source_fail(scanner->source, at, scanner->err,
                                    "there are more clauses than the header's %" PRIu64,
                                    in->n_clauses);
        PGMB_TRY(pgmb_scan_locate(scanner, at, pgmb_clauses_add(&in->clauses, log_penalty)));
        PGMB_TRY(skip_other_lines(in));
    }
    if (count < in->n_clauses)
        return pgmb_scan_fail(scanner, "the file ends after %" PRIu64 " of its %" PRIu64 " clauses",
                              count, in->n_clauses);
    if (!is_counted && count == 0)
        return pgmb_scan_fail(scanner, "the file has neither a header nor a clause");
    return PGMB_OK;
}

/* ---- The formats ---- */

static pgmb_status read_formula(reader *in, bool needs_header)
{
    pgmb_scanner *scanner = &in->scanner;
    PGMB_TRY(read_header(in));
    if (needs_header && in->kind == WCNF_2022) {
        PGMB_TRY(pgmb_scan(scanner));
        return pgmb_scan_unexpected(scanner, "the header 'p cnf VARIABLES CLAUSES'");
    }
    in->clauses = (pgmb_clauses){in->model, scanner->err, .is_log = in->kind != CNF};
    PGMB_TRY(pgmb_clauses_start(&in->clauses));
    PGMB_TRY(pgmb_clauses_add_variables(&in->clauses, in->kind == WCNF_2022 ? 0 : in->n_variables));
    size_t most_clauses = PGMB_MIN(in->n_clauses, pgmb_scan_most_tokens(scanner));
    if (!PGMB_MODEL_RESERVE(in->model, factors, most_clauses))
        return pgmb_fail_memory(scanner->err);
    PGMB_TRY(read_clauses(in));
    return pgmb_add_literal_weights(scanner, in->weight_lines.items, in->weight_lines.count,
                                    in->model);
}

static pgmb_status read_source(const pgmb_source *source, bool needs_header, pgmb_model *model,
                               pgmb_error *err)
{
    reader in = {.model = model};
    pgmb_scanner_init(&in.scanner, source, &syntax, err);
    pgmb_status status = read_formula(&in, needs_header);
    free((void *)in.weight_lines.items);
    pgmb_clauses_free(&in.clauses);
    return status;
}

static pgmb_status read_cnf(const pgmb_source *source, const pgmb_read_options *options,
                            pgmb_model *model, pgmb_error *err)
{
    (void)options;
    return read_source(source, true, model, err);
}

static pgmb_status read_wcnf(const pgmb_source *source, const pgmb_read_options *options,
                             pgmb_model *model, pgmb_error *err)
{
    (void)options;
    return read_source(source, false, model, err);
}

/* With no header, only a hard clause marks the file: a line that goes from h to 0. */
static bool has_hard_clause(const pgmb_scanner *scanner)
{
    const size_t most_searched = 4096;
    const char *line = scanner->cursor;
    if (*line != 'h') {
        line = memmem(line, PGMB_MIN((size_t)(scanner->end - line), most_searched), "\nh ", 3);
        if (!line)
            return false;
        line++;
        if (strspn(scanner->cursor, "0123456789- \t\r\n") < (size_t)(line - scanner->cursor))
            return false;
    }
    size_t length = 1 + strspn(line + 1, "0123456789- \t");
    return line[1] == ' ' && line[length - 1] == '0' && strchr("\r\n", line[length]);
}

static int probe_kind(const pgmb_source *source, formula_kind kind)
{
    pgmb_error ignored;
    reader in = {0};
    pgmb_scanner_init(&in.scanner, source, &syntax, &ignored);
    if (read_header(&in) != PGMB_OK || in.kind != kind)
        return PGMB_PROBE_NO;
    if (kind != WCNF_2022)
        return PGMB_PROBE_CERTAIN;
    if (has_hard_clause(&in.scanner))
        return PGMB_PROBE_LIKELY;
    return pgmb_path_has_suffix(source->name, ".wcnf") ? PGMB_PROBE_POSSIBLE : PGMB_PROBE_NO;
}

static int probe_cnf(const pgmb_source *source)
{
    return probe_kind(source, CNF);
}

static int probe_wcnf(const pgmb_source *source)
{
    return probe_kind(source, WCNF);
}

static int probe_wcnf_2022(const pgmb_source *source)
{
    return probe_kind(source, WCNF_2022);
}

const pgmb_format pgmb_format_cnf = {
    .name = "cnf",
    .summary = "DIMACS CNF formula, with weighted literals",
    .suffixes = {".cnf"},
    .keeps = PGMB_KEEPS_VALUES | PGMB_KEEPS_SPARSE,
    .probe = probe_cnf,
    .read = read_cnf,
    .write = pgmb_write_cnf,
};

const pgmb_format pgmb_format_wcnf = {
    .name = "wcnf",
    .summary = "DIMACS weighted MaxSAT formula",
    .suffixes = {".wcnf"},
    .keeps = PGMB_KEEPS_LOGS | PGMB_KEEPS_SPARSE,
    .probe = probe_wcnf,
    .read = read_wcnf,
    .write = pgmb_write_wcnf,
};

const pgmb_format pgmb_format_wcnf_2022 = {
    .name = "wcnf-2022",
    .summary = "weighted MaxSAT formula without a header, as since 2022",
    .suffixes = {".wcnf"},
    .keeps = PGMB_KEEPS_LOGS | PGMB_KEEPS_SPARSE,
    .probe = probe_wcnf_2022,
    .read = read_wcnf,
    .write = pgmb_write_wcnf_2022,
};
