/* DIMACS formulas. A clause is a list of literals that ends in 0, and a line that starts with c is
 * a comment. Variable n is our n - 1, and its state 1 is true.
 *
 *     p cnf VARIABLES CLAUSES          every clause must hold; literals may have weights
 *     p wcnf VARIABLES CLAUSES [TOP]   a clause starts with its cost, and must hold from TOP on
 *     (no header)                      MaxSAT since 2022: a clause starts with its cost, or with h
 */
#include "formats/common/registry.h"
#include "formats/common/tables.h"
#include "formats/dimacs/literal_weights.h"
#include "formats/dimacs/writers.h"
#include "io/path.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* Longer clauses are sparse factors. The hard ones share their tables, and so may be longer. */
    LONGEST_DENSE_HARD = 8,
    LONGEST_DENSE_SOFT = 3,
    LARGEST_HARD_TABLE = 1 << LONGEST_DENSE_HARD
};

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
    PGMB_ARRAY(uint32_t) literals; /* twice the variable, plus the state that falsifies it */
    PGMB_ARRAY(uint32_t) states;
    const double *lone_zero; /* in the middle of ones: each short hard clause is a window on them */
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

static pgmb_status add_variables(reader *in, uint32_t count)
{
    while (in->model->n_variables < count)
        PGMB_TRY(pgmb_model_add_variable(in->model, NULL, 2, NULL, in->scanner.err));
    return PGMB_OK;
}

/* ---- Clauses ---- */

/* The log of a clause's entry where it is false. */
static pgmb_status read_penalty(reader *in, double *log_value)
{
    *log_value = -INFINITY;
    if (in->kind == CNF || (is_letter(*in->scanner.cursor, 'h') && in->kind == WCNF_2022)) {
        in->scanner.cursor += in->kind != CNF;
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
    for (in->literals.count = 0;;) {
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
        if (!pgmb_array_push(&in->literals, (uint32_t)(2 * (number - 1) + is_negated)))
            return pgmb_fail_memory(scanner->err);
    }
}

static int compare_literals(const void *left, const void *right)
{
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void sort_literals(uint32_t *literals, size_t count)
{
    const size_t longest_by_insertion = 32;
    if (count > longest_by_insertion)
        qsort(literals, count, sizeof *literals, compare_literals);
    for (size_t i = 1; i < count; i++) {
        uint32_t literal = literals[i];
        size_t at = i;
        for (; at > 0 && literals[at - 1] > literal; at--)
            literals[at] = literals[at - 1];
        literals[at] = literal;
    }
}

/* Turns sorted literals into a scope, in place, and the states that falsify them. Repeats go. False
 * if a variable has both signs, so that the clause always holds. */
static bool split_literals(reader *in)
{
    uint32_t *scope = in->literals.items;
    size_t arity = 0;
    for (size_t i = 0; i < in->literals.count; i++) {
        uint32_t variable = scope[i] / 2;
        uint32_t state = scope[i] % 2;
        if (arity == 0 || scope[arity - 1] != variable) {
            scope[arity] = variable;
            in->states.items[arity++] = state;
        } else if (in->states.items[arity - 1] != state) {
            return false;
        }
    }
    in->literals.count = arity;
    return true;
}

static pgmb_status make_lone_zero(reader *in)
{
    bool is_log = in->kind != CNF;
    double *ones = NULL;
    PGMB_TRY(
        pgmb_model_new_table(in->model, 2 * (size_t)LARGEST_HARD_TABLE, &ones, in->scanner.err));
    for (size_t i = 0; i < 2 * (size_t)LARGEST_HARD_TABLE; i++)
        ones[i] = is_log ? 0 : 1;
    ones[LARGEST_HARD_TABLE] = is_log ? -INFINITY : 0;
    in->lone_zero = ones + LARGEST_HARD_TABLE;
    return PGMB_OK;
}

static pgmb_status add_dense_clause(reader *in, double log_penalty)
{
    pgmb_model *model = in->model;
    uint32_t arity = (uint32_t)in->literals.count;
    size_t falsified = 0;
    for (uint32_t i = 0; i < arity; i++)
        falsified = 2 * falsified + in->states.items[i];
    pgmb_factor factor = {
        .scope = pgmb_arena_copy(&model->arena, in->literals.items, arity, sizeof(uint32_t)),
        .table = in->lone_zero - falsified,
        .n_entries = (size_t)1 << arity,
        .arity = arity,
        .is_log = in->kind != CNF};
    if (!factor.scope)
        return pgmb_fail_memory(in->scanner.err);
    if (log_penalty > -INFINITY) {
        double *table = NULL;
        PGMB_TRY(pgmb_model_new_table(model, factor.n_entries, &table, in->scanner.err));
        for (size_t i = 0; i < factor.n_entries; i++)
            table[i] = i == falsified ? log_penalty : 0;
        factor.table = table;
    }
    return pgmb_model_append_factor(model, factor, in->scanner.err);
}

static pgmb_status add_clause(reader *in, double log_penalty)
{
    size_t count = in->literals.count;
    if (!pgmb_array_reserve(&in->states, count))
        return pgmb_fail_memory(in->scanner.err);
    sort_literals(in->literals.items, count);
    if (count > 0)
        PGMB_TRY(add_variables(in, in->literals.items[count - 1] / 2 + 1));
    if (!split_literals(in))
        return PGMB_OK;
    if (in->literals.count <= (log_penalty > -INFINITY ? LONGEST_DENSE_SOFT : LONGEST_DENSE_HARD))
        return add_dense_clause(in, log_penalty);
    bool is_log = in->kind != CNF;
    pgmb_sparse_factor sparse = {.scope = in->literals.items,
                                 .arity = (uint32_t)in->literals.count,
                                 .is_log = is_log,
                                 .default_entry = is_log ? 0 : 1,
                                 .n_tuples = 1,
                                 .tuples = in->states.items,
                                 .entries = &(double){is_log ? log_penalty : 0}};
    return pgmb_model_add_sparse_factor(in->model, &sparse, in->scanner.err);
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
        PGMB_TRY(pgmb_scan_locate(scanner, at, add_clause(in, log_penalty)));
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
    PGMB_TRY(add_variables(in, in->kind == WCNF_2022 ? 0 : in->n_variables));
    size_t most_clauses = PGMB_MIN(in->n_clauses, pgmb_scan_most_tokens(scanner));
    if (!PGMB_MODEL_RESERVE(in->model, factors, most_clauses))
        return pgmb_fail_memory(scanner->err);
    PGMB_TRY(make_lone_zero(in));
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
    free(in.literals.items);
    free(in.states.items);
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
